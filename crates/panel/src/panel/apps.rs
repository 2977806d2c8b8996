//! Running and installed apps, each with its access.

use deskhand_protocol::person::{Edit, Overview};
use deskhand_protocol::settings::{Rule, Settings};
use deskhand_protocol::text::printable;
use deskhand_protocol::{Access, App, AppEntry, fold};
use eframe::egui::Ui;

use crate::widgets::{self, Icon, Tone};

const LEVELS: [(Access, &str, Tone); 4] = [
    (Access::Denied, "Denied", Tone::Danger),
    (Access::None, "None", Tone::Plain),
    (Access::Read, "Read", Tone::Good),
    (Access::Control, "Control", Tone::Accent),
];

pub fn show(ui: &mut Ui, overview: &Overview, search: &mut String) -> Option<Edit> {
    widgets::field(ui, "Search", "Search, or type the name of any app", search, f32::INFINITY);
    let typed = search.trim();
    let wanted = fold(typed);
    let matches = |app: &App| {
        [&app.name]
            .into_iter()
            .chain(&app.aliases)
            .chain(&app.bundle_id)
            .any(|name| fold(name).contains(&wanted))
    };
    let present = |running| overview.apps.iter().filter(|entry| entry.running == running).cloned().collect();
    let mut groups: [(_, Vec<AppEntry>); 3] = [
        ("Running", present(true)),
        ("Not running or installed", absent(overview)),
        ("Installed", present(false)),
    ];
    for (_, entries) in &mut groups {
        entries.retain(|entry| matches(&entry.app));
        // By name, so that no row moves under the pointer when the windows or the grants change.
        entries
            .sort_by_cached_key(|entry| (fold(&entry.app.name), entry.app.bundle_id.clone(), entry.app.pid));
        entries.dedup();
    }
    if !typed.is_empty() && groups.iter().all(|(_, entries)| entries.is_empty()) {
        groups[1].1.push(by_rules(App { name: typed.into(), ..App::default() }, &overview.settings));
    }
    let mut edit = None;
    for (heading, entries) in groups {
        widgets::list(ui, heading, &entries, |ui, entry| {
            edit = ui.push_id(&entry.app, |ui| row(ui, entry)).inner.or(edit.take());
        });
    }
    edit
}

/// Apps that a rule names, but that are neither running nor installed.
fn absent(overview: &Overview) -> Vec<AppEntry> {
    let settings = &overview.settings;
    let unmatched =
        |rule: &&Rule| rule.pid.is_none() && !overview.apps.iter().any(|entry| rule.matches(&entry.app));
    let entry = |rule: &Rule| {
        let name = rule.name.clone().or(rule.bundle_id.clone())?;
        Some(by_rules(App { name, bundle_id: rule.bundle_id.clone(), ..App::default() }, settings))
    };
    settings
        .read_rules()
        .iter()
        .chain(&settings.denied_app_identities)
        .filter(unmatched)
        .filter_map(entry)
        .collect()
}

fn by_rules(app: App, settings: &Settings) -> AppEntry {
    let (access, screenshots) = (settings.access(&app), settings.screenshots(&app));
    AppEntry { app, running: false, frontmost: false, access, screenshots }
}

fn row(ui: &mut Ui, entry: &AppEntry) -> Option<Edit> {
    let colors = widgets::palette(ui);
    let name = printable(&entry.app.name);
    let head = |ui: &mut Ui| {
        widgets::avatar(ui, &entry.app.name, 34.0);
        widgets::two_lines(ui, widgets::name(&entry.app.name), &widgets::identity(&entry.app));
    };
    widgets::row(ui, 308.0, head, |ui| {
        let access = widgets::segments(ui, &name, entry.access, &LEVELS);
        let (icon, color, tip) = if entry.screenshots {
            (Icon::Camera, colors.faint, "Agents that may read it get pictures. Click to exclude it.")
        } else {
            (Icon::NoCamera, colors.ink(Tone::Warning), "Excluded from screenshots. Click to allow them.")
        };
        let camera = widgets::icon_button(
            ui,
            icon,
            color,
            30.0,
            &format!("Screenshots: {name}"),
            Some(entry.screenshots),
        );
        if camera.on_hover_text(tip).clicked() {
            return Some(Edit::Screenshots { app: entry.app.clone(), allowed: !entry.screenshots });
        }
        access.map(|access| Edit::Access { app: entry.app.clone(), access })
    })
}
