//! Which app each window belongs to, given what it and the other windows of its process claim.

use std::collections::HashMap;
use std::sync::Arc;

use deskhand_core::platform::{Program, SurfaceKind};
use deskhand_protocol::WindowId;

use crate::Claims;

/// The classes that toolkits give their popups, whatever the app.
const GENERIC_CLASSES: [&str; 3] = ["", "Menu", "Toplevel"];

/// What is known of one window.
pub struct Facts {
    pub window: WindowId,
    pub kind: SurfaceKind,
    /// Whether it declares itself a menu, a tooltip or the like.
    pub has_role: bool,
    pub transient_for: Option<WindowId>,
    pub claims: Claims,
}

/// A window keeps its identity for as long as its claims stay the same.
#[derive(Default)]
pub struct Identities(HashMap<WindowId, (Claims, Arc<Program>)>);

impl Identities {
    /// The program of a window that was in the last [`Identities::update`].
    pub fn of(&self, window: WindowId) -> Option<&Arc<Program>> {
        self.0.get(&window).map(|(_, program)| program)
    }

    /// `last_focused` is the window that had the focus before any of the new ones appeared.
    pub fn update(
        &mut self,
        all: &[Facts],
        last_focused: Option<WindowId>,
        identify: impl Fn(&Claims) -> Program,
    ) {
        let mut old = std::mem::take(&mut self.0);
        let mut remembered = |facts: &Facts| {
            old.remove(&facts.window)
                .filter(|(claims, _)| *claims == facts.claims)
                .map(|(_, program)| program)
        };
        let (windows, popups): (Vec<_>, Vec<_>) =
            all.iter().partition(|facts| facts.kind == SurfaceKind::Window);
        let mut without_entry = Vec::new();
        for facts in &windows {
            match remembered(facts) {
                Some(program) => self.insert(facts, program),
                None => match identify(&facts.claims) {
                    program if program.app.bundle_id.is_some() => self.insert(facts, program.into()),
                    program => without_entry.push((facts, program)),
                },
            }
        }
        for (facts, own) in without_entry {
            let program = match self.installed_app_of(&own, last_focused) {
                Some(app) => join(app, own),
                None => own,
            };
            self.insert(facts, program.into());
        }
        for popup in popups {
            let opener = opener_of(popup, &windows).and_then(|opener| self.of(opener.window)).cloned();
            let program =
                opener.or_else(|| remembered(popup)).unwrap_or_else(|| identify(&popup.claims).into());
            self.insert(popup, program);
        }
    }

    fn insert(&mut self, facts: &Facts, program: Arc<Program>) {
        self.0.insert(facts.window, (facts.claims.clone(), program));
    }

    /// The installed app that opened a window whose class belongs to none, such as Impress's slide show.
    /// One process may be several apps, as LibreOffice is. Then only the one in use can have opened it.
    fn installed_app_of(&self, own: &Program, last_focused: Option<WindowId>) -> Option<&Program> {
        let is_candidate = |other: &Program| {
            own.process.is_some() && other.process == own.process && other.app.bundle_id.is_some()
        };
        if let Some(focused) = last_focused.and_then(|window| self.of(window))
            && is_candidate(focused)
        {
            return Some(focused);
        }
        let mut candidates =
            self.0.values().map(|(_, program)| &**program).filter(|other| is_candidate(other));
        let first = candidates.next()?;
        candidates.all(|other| other.app.bundle_id == first.app.bundle_id).then_some(first)
    }
}

/// The window's own names stay as aliases, so that a denial of any of them still holds.
fn join(app: &Program, own: Program) -> Program {
    let mut joined = app.clone();
    for name in [own.app.name].into_iter().chain(own.app.aliases) {
        if !name.is_empty() && !joined.app.has_name(&name) {
            joined.app.aliases.push(name);
        }
    }
    joined
}

/// The window of the same process whose identity a popup takes. One that names a class of its own keeps it.
fn opener_of<'a>(popup: &Facts, windows: &[&'a Facts]) -> Option<&'a Facts> {
    let pid = popup.claims.pid?;
    let of_process = || windows.iter().copied().filter(|window| window.claims.pid == Some(pid));
    if let Some(parent) = of_process().find(|window| popup.transient_for == Some(window.window)) {
        return Some(parent);
    }
    if let Some(same_class) = of_process().find(|window| window.claims.class == popup.claims.class) {
        return Some(same_class);
    }
    let is_anonymous =
        popup.has_role || popup.transient_for.is_some() || GENERIC_CLASSES.contains(&&*popup.claims.class);
    if is_anonymous { of_process().next() } else { None }
}

#[cfg(test)]
mod tests {
    use deskhand_core::platform::Process;
    use deskhand_protocol::App;

    use super::*;

    fn window(window: WindowId, pid: u32, class: &str) -> Facts {
        Facts {
            window,
            kind: SurfaceKind::Window,
            has_role: false,
            transient_for: None,
            claims: Claims { class: class.into(), pid: Some(pid), ..Claims::default() },
        }
    }

    /// Only `Calc` and `Impress` are installed.
    fn identify(claims: &Claims) -> Program {
        let bundle_id = ["Calc", "Impress"].contains(&&*claims.class).then(|| claims.class.clone());
        let process = claims.pid.map(|pid| Process { pid, started: 0 });
        Program {
            app: App { name: claims.class.clone(), bundle_id, ..App::default() },
            process,
            executable: None,
        }
    }

    fn app_of_last(all: &[Facts], last_focused: Option<WindowId>) -> App {
        let mut identities = Identities::default();
        identities.update(all, last_focused, identify);
        identities.of(all[all.len() - 1].window).unwrap().app.clone()
    }

    #[test]
    fn a_window_without_an_entry_joins_its_process_s_app_and_keeps_its_name() {
        let show = app_of_last(&[window(1, 7, "Impress"), window(2, 7, "Show")], None);
        assert_eq!((&*show.name, show.aliases), ("Impress", vec!["Show".to_owned()]));
        assert_eq!(app_of_last(&[window(1, 7, "Impress"), window(2, 8, "Show")], Some(1)).name, "Show");
        assert_eq!(app_of_last(&[window(1, 7, "Impress"), window(2, 7, "Calc")], Some(1)).name, "Calc");
    }

    #[test]
    fn of_several_apps_in_a_process_only_the_focused_one_is_joined() {
        let all = [window(1, 7, "Calc"), window(2, 7, "Impress"), window(3, 7, "Show")];
        assert_eq!([Some(2), None].map(|focused| app_of_last(&all, focused).name), ["Impress", "Show"]);
    }

    #[test]
    fn a_popup_takes_its_opener_s_identity_unless_it_names_its_own() {
        let popup = |class| Facts { kind: SurfaceKind::Popup, ..window(2, 7, class) };
        let name = |class| app_of_last(&[window(1, 7, "Calc"), popup(class)], None).name;
        assert_eq!(["Menu", "Vault"].map(name), ["Calc", "Vault"]);
    }
}
