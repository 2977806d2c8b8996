//! The OS's permissions, the doctor's checks and the settings file's place.

use std::process;

use deskhand_protocol::Permission;
use deskhand_protocol::person::{Check, Command, Overview};
use deskhand_protocol::text::printable;
use eframe::egui::Ui;

use crate::widgets::{self, Icon, Tone, button, strong};

pub fn show(ui: &mut Ui, overview: &Overview, checks: &[Check]) -> Option<Command> {
    widgets::list(ui, "Permissions", &overview.permissions, permission);
    widgets::list(ui, "Settings file", [&overview.config_path], |ui, path| {
        widgets::two_lines(
            ui,
            strong(printable(path)),
            "The panel edits this file, and keeps your comments in it.",
        );
    });
    let mut run = false;
    widgets::list(ui, "Checks", [None].into_iter().chain(checks.iter().map(Some)), |ui, check| match check {
        Some(check) => _ = ui.horizontal(|ui| verdict(ui, check.ok, &check.name, &check.detail)),
        None => {
            let what = "Really captures a window, reads its elements and tries the stop key.";
            let head = |ui: &mut Ui| widgets::two_lines(ui, strong("Does it all work?"), what);
            run =
                widgets::row(ui, 110.0, head, |ui| ui.add(button("Run checks").size(110.0, 32.0))).clicked();
        }
    });
    if run { Some(Command::Diagnose) } else { None }
}

fn permission(ui: &mut Ui, permission: &Permission) {
    let remark = if permission.granted { "Granted" } else { &permission.remedy };
    let head = |ui: &mut Ui| verdict(ui, permission.granted, &permission.name, remark);
    widgets::row(ui, 124.0, head, |ui| {
        if let Some(url) = &permission.settings_url
            && ui.add(button("Open settings").size(124.0, 32.0)).clicked()
        {
            let mut open =
                process::Command::new(if cfg!(target_os = "macos") { "/usr/bin/open" } else { "xdg-open" });
            open.arg(url);
            std::thread::spawn(move || open.status());
        }
    });
}

fn verdict(ui: &mut Ui, ok: bool, name: &str, remark: &str) {
    let (icon, tone) = if ok { (Icon::Check, Tone::Good) } else { (Icon::Warning, Tone::Danger) };
    icon.show(ui, widgets::palette(ui).ink(tone));
    widgets::two_lines(ui, strong(name), &printable(remark));
}
