//! What the person is told before they hand over control of an app.

use deskhand_protocol::App;

const BROWSERS: &str = "chrom firefox safari brave edge vivaldi epiphany";

/// Why control of an app reaches far beyond its own windows, if it does.
pub(crate) fn wide_reach(app: &App) -> Option<String> {
    const KINDS: [(&str, &str); 4] = [
        (
            "term konsole alacritty kitty ghostty warp tilix rxvt console ptyxis guake yakuake hyper tabby",
            "This is a terminal. Control of it is a shell: the agent can run anything that you can, and go around Deskhand.",
        ),
        (
            "code codium cursor zed emacs vim jetbrains scripteditor automator shortcuts",
            "This app can run commands. With it the agent can do anything that you can, and go around Deskhand.",
        ),
        (
            BROWSERS,
            "This is a browser. It reaches every site that you are signed in to, and your local files.",
        ),
        (
            "finder nautilus dolphin thunar nemo pcmanfm systempreferences settings control-center",
            "This app can change your files or your system, and start other programs.",
        ),
    ];
    KINDS.iter().find(|(words, _)| is_among(app, words)).map(|(_, why)| (*why).into())
}

pub(crate) fn is_browser(app: &App) -> bool {
    is_among(app, BROWSERS)
}

/// Whether one of the words is part of an app's names.
fn is_among(app: &App, words: &str) -> bool {
    let mut names =
        [&app.name].into_iter().chain(&app.aliases).chain(&app.bundle_id).map(|name| name.to_lowercase());
    names.any(|name| words.split(' ').any(|word| name.contains(word)))
}
