//! A private desktop with a setup's scale, window manager and input.

use std::path::Path;
use std::process::Stdio;

use deskhand_testkit::{Desktop, Process, until};

use super::setup::{Input, Setup, Toolkit, WindowManager};

/// Large enough for the form in a browser at scale 2.
const SIZE: (u32, u32) = (1600, 1000);

const FCITX_PROFILE: &str = "[Groups/0]\nName=Default\nDefault Layout=us\nDefaultIM=pinyin\n\
    [Groups/0/Items/0]\nName=keyboard-us\n[Groups/0/Items/1]\nName=pinyin\n[GroupOrder]\n0=Default\n";
const FCITX_CONFIG: &str = "[Behavior]\nActiveByDefault=True\nShowInputMethodInformation=False\n";

/// Returns the desktop, and the window manager and input method that must live as long as it does.
pub fn start(binary: &Path, setup: Setup) -> (Desktop, Vec<Process>) {
    let mut desktop = Desktop::with_size(binary, SIZE.0, SIZE.1);
    let manager = start_window_manager(&desktop, setup.manager);
    set_scale(&mut desktop, setup);
    let input_method = set_input(&mut desktop, setup.input);
    (desktop, manager.into_iter().chain(input_method).collect())
}

fn start_window_manager(desktop: &Desktop, manager: WindowManager) -> Option<Process> {
    let words: &[&str] = match manager {
        WindowManager::Openbox => return None,
        WindowManager::Mutter => &["mutter", "--x11", "--sm-disable"],
        WindowManager::Kwin => &["kwin_x11"],
        WindowManager::Xfwm4 => &["xfwm4", "--sm-client-disable"],
        WindowManager::I3 => {
            // Without a config file, i3 opens a wizard.
            desktop.write(".config/i3/config", "# i3 config file (v4)\nfont pango:DejaVu Sans 8\n");
            &["i3"]
        }
    };
    Some(desktop.replace_window_manager(desktop.command(words[0]).args(&words[1..])))
}

/// Sets what a desktop's display settings set. GTK and Swing scale only by whole numbers on X11, so at the
/// scales between only their text grows, if anything.
fn set_scale(desktop: &mut Desktop, setup: Setup) {
    let factor = setup.scale.factor();
    let resources = desktop.write(".Xresources", format!("Xft.dpi: {}\n", 96.0 * factor));
    desktop.run("xrdb", &["-nocpp", "-merge", &resources.to_string_lossy()]).ok();
    // Chromium would multiply the resolution by GTK's scale.
    if setup.toolkit != Toolkit::Chromium {
        desktop.set_variable("GDK_SCALE", &factor.floor().to_string());
        desktop.set_variable("GDK_DPI_SCALE", &factor.floor().recip().to_string());
    }
    desktop.set_variable("QT_SCALE_FACTOR", &factor.to_string());
    desktop.set_variable("QT_FONT_DPI", "96");
}

/// Returns the input method's process, if the setup has one.
fn set_input(desktop: &mut Desktop, input: Input) -> Option<Process> {
    match input {
        Input::Us => {}
        Input::French => drop(desktop.run("setxkbmap", &["fr"]).ok()),
        Input::LeftHanded => drop(desktop.run("xmodmap", &["-e", "pointer = 3 2 1"]).ok()),
        Input::Ibus => {
            let daemon = start_input_method(desktop, "ibus", &["ibus-daemon", "--xim", "--panel=disable"]);
            until("IBus has its Pinyin engine", || {
                desktop.run("ibus", &["engine", "libpinyin"]);
                desktop.run("ibus", &["engine"]).stdout.trim() == "libpinyin"
            });
            return Some(daemon);
        }
        Input::Fcitx5 => {
            desktop.write(".config/fcitx5/profile", FCITX_PROFILE);
            desktop.write(".config/fcitx5/config", FCITX_CONFIG);
            return Some(start_input_method(desktop, "fcitx", &["fcitx5", "--disable=cloudpinyin"]));
        }
    }
    None
}

/// Returns once the input method serves XIM, which Swing, Tk and SDL look for only as they start.
fn start_input_method(desktop: &mut Desktop, module: &str, words: &[&str]) -> Process {
    for name in ["GTK_IM_MODULE", "QT_IM_MODULE", "SDL_IM_MODULE"] {
        desktop.set_variable(name, module);
    }
    desktop.set_variable("XMODIFIERS", &format!("@im={module}"));
    let mut command = desktop.command(words[0]);
    let process = Process::spawn(command.args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null()));
    until("the input method serves XIM", || {
        desktop.run("xprop", &["-root", "XIM_SERVERS"]).stdout.contains(module)
    });
    process
}
