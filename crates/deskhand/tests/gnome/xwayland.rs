//! X11 apps, whose input Xwayland routes a second time.

use deskhand_conformance::stage::{notes, stage_with, typing};

use crate::desktop;

#[test]
fn an_x11_app_takes_clicks_and_text_in_any_script() {
    const TEXT: &str = "Café 日本語 Привет 😀";
    let stage = stage_with(desktop(), notes().xwayland(), "");
    assert!(stage.desktop.gnome().is_xwayland(stage.app.window()));
    stage.agent.act(&stage.look(), typing(TEXT)).ok();
    assert_eq!(stage.app.value("Name"), TEXT);
    stage.assert_works();
}
