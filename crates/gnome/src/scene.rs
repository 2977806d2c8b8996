//! The scene: the bridge's facts, with the app of each window and the holders of the grabs.

use std::sync::Arc;

use deskhand_atspi::{Desktop, WindowInput};
use deskhand_core::Budget;
use deskhand_core::platform::{Display, Grab, Grabs, Scene, Surface, SurfaceKind};
use deskhand_freedesktop::identity::{self, Identities};
use deskhand_freedesktop::sharing::{self, Browsers};
use deskhand_freedesktop::{Apps, Claims};
use deskhand_protocol::{Point, Rect, Result, Stale, WindowId};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;

use crate::bridge::Bridge;
use crate::facts::{Facts, Grabber, WindowFacts};
use crate::xwayland::XApps;

pub struct Scenes {
    bridge: Arc<Bridge>,
    x_apps: Arc<XApps>,
    apps: Arc<Apps>,
    browsers: Browsers,
    /// The process that got the press of a button which Deskhand still holds down.
    pressed_in: Mutex<Option<u32>>,
    /// The facts that were last read, which the bridge need not send again.
    known: Mutex<(u64, Arc<Facts>)>,
    built: Mutex<(Identities, Arc<Scene>)>,
}

/// The bridge's facts at one moment.
pub struct Moment {
    pub serial: u64,
    pub facts: Arc<Facts>,
    /// How many of the person's events the listener had been told of.
    pub heard: u64,
    /// The window at the point that was asked about.
    pub recipient: Option<WindowId>,
}

impl Scenes {
    pub fn new(bridge: Arc<Bridge>, x_apps: Arc<XApps>, apps: Arc<Apps>) -> Self {
        let (browsers, pressed_in, known, built) = Default::default();
        Self { bridge, x_apps, apps, browsers, pressed_in, known, built }
    }

    pub fn moment(&self, at: Option<Point>, budget: &Budget) -> Result<Moment> {
        #[derive(Deserialize)]
        struct Reply {
            serial: u64,
            facts: Option<Facts>,
            heard: u64,
            recipient: Option<WindowId>,
        }
        let (known_serial, known) = self.known.lock().clone();
        let request = json!({ "op": "scene", "known": known_serial, "at": at.map(|at| [at.x, at.y]) });
        let Reply { serial, facts, heard, recipient } = self.bridge.ask(request, budget)?;
        let facts = facts.map_or(known, Arc::new);
        let mut latest = self.known.lock();
        if serial > latest.0 {
            *latest = (serial, facts.clone());
        }
        Ok(Moment { serial, facts, heard, recipient })
    }

    /// A window's facts in the last scene.
    pub fn window(&self, id: WindowId) -> Result<WindowFacts> {
        Ok(self.known.lock().1.window(id).cloned().ok_or(Stale::Replaced)?)
    }

    pub fn set_pressed_in(&self, pid: Option<u32>) {
        *self.pressed_in.lock() = pid;
    }

    pub fn grabs(&self, facts: &Facts, budget: &Budget) -> Result<Grabs> {
        let pressed_in = *self.pressed_in.lock();
        let holder = match facts.grab {
            Grabber::Shell => Grab::Unknown,
            Grabber::App => {
                pressed_in.or_else(|| only_menu_owner(facts)).map_or(Grab::Unknown, Grab::Process)
            }
            Grabber::None if facts.windows.iter().any(|window| window.shown && window.x_window.is_some()) => {
                let grabs = self.x_apps.server(budget)?.grabs(pressed_in, budget)?;
                // Mutter may give an X app the keyboard that it grabs, but it never gives one the pointer.
                let focused = facts.focused.and_then(|id| facts.window(id));
                let is_in_x = focused.is_some_and(|window| window.x_window.is_some());
                return Ok(if is_in_x { grabs } else { Grabs { pointer: Grab::Nobody, ..grabs } });
            }
            Grabber::None => Grab::Nobody,
        };
        Ok(Grabs { keyboard: holder, pointer: holder })
    }

    /// The scene of a moment, but for its grabs and its flags.
    fn layout(&self, Moment { serial, facts, .. }: &Moment) -> Arc<Scene> {
        let (identities, last) = &mut *self.built.lock();
        if last.serial == *serial {
            return last.clone();
        }
        let listed: Vec<_> = facts.windows.iter().filter(|window| is_listed(window, facts)).collect();
        let claimants: Vec<_> = listed.iter().copied().map(claimant).collect();
        identities.update(&claimants, last.focused, |claims| self.apps.program(claims));
        let surface = |window: &&WindowFacts| {
            Some(Surface {
                id: window.id,
                kind: window.kind(),
                program: identities.of(window.id)?.clone(),
                parent: window.parent.filter(|parent| identities.of(*parent).is_some()),
                title: window.title.clone(),
                bounds: window.content,
                on_screen: window.shown,
                shows_other_apps: false,
            })
        };
        let displays = facts.displays.iter();
        *last = Arc::new(Scene {
            serial: *serial,
            displays: displays
                .map(|each| Display { id: each.id, bounds: each.bounds, scale: each.scale })
                .collect(),
            surfaces: listed.iter().filter_map(surface).collect(),
            focused: focused(facts),
            ..Scene::default()
        });
        last.clone()
    }
}

impl Desktop for Scenes {
    fn bus_address(&self) -> Option<String> {
        None
    }

    fn scene(&self, budget: &Budget) -> Result<Arc<Scene>> {
        let moment = self.moment(None, budget)?;
        let (mut scene, grabs) = (self.layout(&moment), self.grabs(&moment.facts, budget)?);
        let sharing = sharing::surfaces(&scene, &self.browsers.capturing(&scene).0, budget);
        if grabs != scene.grabs || !sharing.is_empty() {
            let scene = Arc::make_mut(&mut scene);
            scene.grabs = grabs;
            for surface in &mut scene.surfaces {
                surface.shows_other_apps = sharing.contains(&surface.id);
            }
        }
        Ok(scene)
    }

    fn drawn_area(&self, surface: &Surface) -> Option<Rect> {
        let window = self.window(surface.id).ok()?;
        Some(window.own_area().translate(-window.content.x, -window.content.y))
    }

    fn window_input(&self) -> Option<&dyn WindowInput> {
        None
    }
}

/// A hidden window that has the focus counts as none.
pub fn focused(facts: &Facts) -> Option<WindowId> {
    facts
        .focused
        .filter(|id| facts.window(*id).is_some_and(|window| window.shown && is_listed(window, facts)))
}

/// A new window has no size yet, and toolkits map popups that nobody can see, to hold a grab or a drag.
fn is_listed(window: &WindowFacts, facts: &Facts) -> bool {
    if window.kind() == SurfaceKind::Window {
        return !window.content.is_empty();
    }
    let is_on_display =
        facts.displays.iter().any(|display| display.bounds.intersection(&window.content).is_some());
    window.shown && is_on_display && window.content.area() > 1.0
}

fn claimant(window: &WindowFacts) -> identity::Facts {
    identity::Facts {
        window: window.id,
        kind: window.kind(),
        has_role: !["normal", "override_other"].contains(&window.role.as_str()),
        transient_for: window.parent,
        claims: Claims {
            instance: window.instance.clone(),
            class: window.class.clone(),
            application_id: window.application_id.clone(),
            pid: window.pid,
        },
    }
}

/// A Wayland app can grab only for a popup that it shows. If several apps show one, the holder is not known.
fn only_menu_owner(facts: &Facts) -> Option<u32> {
    let is_menu = |window: &&WindowFacts| window.x_window.is_none() && window.role == "dropdown_menu";
    let mut owners = facts.windows.iter().filter(is_menu).map(|window| window.pid);
    let first = owners.next()?;
    if owners.all(|other| other == first) { first } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grab_is_an_app_s_only_if_no_other_app_shows_a_popup() {
        let owner = |windows: &[(&str, u32)]| {
            let window = |&(role, pid): &(&str, u32)| WindowFacts {
                role: role.into(),
                pid: Some(pid),
                ..Default::default()
            };
            only_menu_owner(&Facts { windows: windows.iter().map(window).collect(), ..Facts::default() })
        };
        assert_eq!(owner(&[("dropdown_menu", 7), ("dropdown_menu", 7), ("normal", 8)]), Some(7));
        assert_eq!(owner(&[("dropdown_menu", 7), ("dropdown_menu", 8)]), None);
        assert_eq!(owner(&[("normal", 7)]), None);
    }
}
