//! Whether the session says that its screen is locked: by logind's hint, or by a screen saver's service.
//!
//! Both announce every change with a signal. So they are asked only after one.

use deskhand_core::Budget;
use deskhand_protocol::Result;
use parking_lot::Mutex;
use zbus::{Message, OwnedObjectPath, OwnedVariant};

use crate::bus::{Bus, Service, Watched, body, comes_or_goes};

/// Each has an interface of the same name, at the path that spells the name with slashes.
const SCREEN_SAVERS: [&str; 5] = [
    "org.freedesktop.ScreenSaver",
    "org.gnome.ScreenSaver",
    "org.cinnamon.ScreenSaver",
    "org.mate.ScreenSaver",
    "org.xfce.ScreenSaver",
];

const LOGIND: Service = Service {
    name: "org.freedesktop.login1",
    path: "/org/freedesktop/login1",
    interface: "org.freedesktop.login1.Manager",
};

const SESSION: &str = "org.freedesktop.login1.Session";

pub struct ScreenLock {
    screen_savers: Mutex<Watched<bool>>,
    /// With the id of the session to ask about.
    logind: Option<(String, Mutex<Watched<bool>>)>,
}

impl ScreenLock {
    /// Logind is asked only about the session that the environment names. A private desktop has none, and
    /// goes on working while the person's own screen is locked.
    pub fn from_environment() -> Self {
        let of_saver = |name| [comes_or_goes(name), format!("interface='{name}',member='ActiveChanged'")];
        let of_savers = SCREEN_SAVERS.into_iter().flat_map(of_saver).collect();
        let of_logind =
            vec![comes_or_goes(LOGIND.name), format!("member='PropertiesChanged',arg0='{SESSION}'")];
        Self {
            screen_savers: Watched::new(Bus::session(), of_savers).into(),
            logind: std::env::var("XDG_SESSION_ID")
                .ok()
                .map(|id| (id, Watched::new(Bus::system(), of_logind).into())),
        }
    }

    pub fn is_locked(&self, budget: &Budget) -> Result<bool> {
        if *self.screen_savers.lock().current(budget, |bus, _, budget| is_screen_saver_active(bus, budget))? {
            return Ok(true);
        }
        let Some((session_id, logind)) = &self.logind else { return Ok(false) };
        logind.lock().current(budget, |bus, _, budget| has_locked_hint(bus, session_id, budget)).copied()
    }
}

fn is_screen_saver_active(bus: &mut Bus, budget: &Budget) -> Result<bool> {
    let ask = |name: &str| {
        let path = format!("/{}", name.replace('.', "/"));
        Service { name, path: &path, interface: name }.call("GetActive", &())
    };
    let calls = SCREEN_SAVERS.into_iter().map(ask).collect::<Result<Vec<Message>>>()?;
    Ok(bus.call_all(&calls, budget)?.iter().any(|reply| body(reply) == Some(true)))
}

fn has_locked_hint(bus: &mut Bus, session_id: &str, budget: &Budget) -> Result<bool> {
    let Some(path) = bus.call::<OwnedObjectPath>(LOGIND.call("GetSession", &(session_id,))?, budget)? else {
        return Ok(false);
    };
    let session = Service { path: path.as_str(), interface: SESSION, ..LOGIND };
    let hint = bus.call::<OwnedVariant>(session.get("LockedHint")?, budget)?;
    Ok(hint.is_some_and(|hint| matches!(bool::try_from(hint), Ok(true))))
}
