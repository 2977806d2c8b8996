//! The tray icons that the desktop's shell draws for apps (the StatusNotifierItem protocol).
//!
//! Such an icon has no window, and its pixels are the shell's. So it becomes a surface that is never on
//! screen, whose elements are the icon and the entries of its menu. Only an app that has no other window
//! gets one, because an app that has a window is better named by that.

mod elements;
mod items;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Outcome, Program, Surface, SurfaceKind};
use deskhand_protocol::{Error, Rect, Result, Stale, WindowId};
use parking_lot::Mutex;
use zbus::Message;
use zbus::message::Type as MessageType;

use crate::bus::{Bus, Watched};
use crate::timing::QUESTION;
use crate::{Apps, Claims};
pub use elements::WithTrayIcons;
use items::Item;

/// The title of a tray icon's surface.
pub const TITLE: &str = "Tray icon";
/// The ids of these surfaces have only zeros in their low bits, so no window of the system has one.
const ID_SHIFT: u32 = 32;
/// They stay below 2^53, which is as far as JSON's readers count exactly.
const DISTINCT_IDS: u64 = (1 << 20) - 1;

pub struct Tray {
    items: Mutex<Watched<Vec<Arc<Item>>>>,
    ids: RandomState,
}

/// The icons that are registered at one moment.
#[derive(Clone, Default, PartialEq)]
pub struct Icons(Vec<(WindowId, Arc<Item>)>);

pub fn is_icon(surface: &Surface) -> bool {
    surface.id.trailing_zeros() >= ID_SHIFT
}

impl Default for Tray {
    fn default() -> Self {
        Self { items: Mutex::new(Watched::new(Bus::session(), items::signals())), ids: RandomState::new() }
    }
}

impl Tray {
    /// It is cheap while nothing has changed.
    pub fn icons(&self, budget: &Budget) -> Result<Icons> {
        let mut items = self.items.lock();
        let items = items.current(budget, |bus, known, budget| items::list(bus, known, budget))?;
        let with_id =
            |item: &Arc<Item>| ((1 + self.ids.hash_one(item) % DISTINCT_IDS) << ID_SHIFT, item.clone());
        Ok(Icons(items.iter().map(with_id).collect()))
    }

    /// Does what a click on the icon does, which for most apps is to show their window.
    pub fn activate(&self, surface: &Surface, budget: &Budget) -> Result<Outcome> {
        send(&mut Bus::session(), self.item(surface, budget)?.activation()?, budget)
    }

    fn item(&self, surface: &Surface, budget: &Budget) -> Result<Arc<Item>> {
        let is_it = |(id, item): &(WindowId, Arc<Item>)| {
            *id == surface.id && Some(item.pid) == surface.program.app.pid
        };
        Ok(self.icons(budget)?.0.into_iter().find(is_it).ok_or(Stale::Replaced)?.1)
    }
}

impl Icons {
    /// Adds a surface for the icon of each app that has no window among `surfaces`.
    pub fn add_to(&self, surfaces: &mut Vec<Surface>, apps: &Apps) {
        for (id, item) in &self.0 {
            let has_window = |is_app: &dyn Fn(&Program) -> bool| {
                surfaces.iter().any(|surface| surface.kind == SurfaceKind::Window && is_app(&surface.program))
            };
            if has_window(&|program| program.app.pid == Some(item.pid)) {
                continue;
            }
            let program =
                apps.program(&Claims { class: item.name.clone(), pid: Some(item.pid), ..Claims::default() });
            // A sandboxed app is on the bus through another process than the one that has its windows.
            if has_window(&|other| other.app.has_name(&program.app.name)) {
                continue;
            }
            surfaces.push(Surface {
                id: *id,
                kind: SurfaceKind::Window,
                program: program.into(),
                parent: None,
                title: TITLE.into(),
                bounds: Rect::new(0, 0, 1, 1),
                on_screen: false,
                shows_other_apps: false,
            });
        }
    }
}

fn send(bus: &mut Bus, call: Message, budget: &Budget) -> Result<Outcome> {
    let replies = bus.call_all(&[call], &budget.at_most(QUESTION));
    let is_unknown_method = |reply: &Message| {
        reply.header().error_name().is_some_and(|name| name.as_str().ends_with(".UnknownMethod"))
    };
    match replies.as_deref() {
        Ok([reply]) if reply.message_type() == MessageType::MethodReturn => Ok(Outcome::Done),
        Ok([reply]) if is_unknown_method(reply) => {
            Err(Error::failed("This tray icon has only a menu. Observe it, and press an entry."))
        }
        // The app may be inside a dialog that the call opened, or have quit as it was told to.
        _ => Ok(Outcome::Uncertain),
    }
}
