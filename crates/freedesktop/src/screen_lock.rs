//! Whether the session says that its screen is locked: by logind's hint, or by a screen saver's service.
//!
//! Both announce every change with a signal. So they are asked only after one, and the usual check is one
//! read of each socket that finds nothing.

use std::time::Instant;

use deskhand_core::Budget;
use deskhand_protocol::Result;
use parking_lot::Mutex;
use zbus::{Message, OwnedObjectPath, OwnedVariant};

use crate::bus::timing::{QUESTION, RETRY_AFTER};
use crate::bus::{Bus, DAEMON, Service, body};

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

pub struct ScreenLock {
    watches: Vec<Mutex<Watch>>,
}

enum Source {
    ScreenSavers,
    Logind { session_id: String },
}

struct Watch {
    source: Source,
    bus: Bus,
    is_locked: bool,
    failed_at: Option<Instant>,
}

impl ScreenLock {
    /// Logind is asked only about the session that the environment names. A private desktop has none, and
    /// goes on working while the person's own screen is locked.
    pub fn from_environment() -> Self {
        let watch = |source, bus| Mutex::new(Watch { source, bus, is_locked: false, failed_at: None });
        let mut watches = vec![watch(Source::ScreenSavers, Bus::session())];
        if let Ok(session_id) = std::env::var("XDG_SESSION_ID") {
            watches.push(watch(Source::Logind { session_id }, Bus::system()));
        }
        Self { watches }
    }

    pub fn is_locked(&self, budget: &Budget) -> Result<bool> {
        for watch in &self.watches {
            if watch.lock().is_locked(budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Watch {
    /// A source that cannot be asked keeps its last answer.
    fn is_locked(&mut self, budget: &Budget) -> Result<bool> {
        let is_resting = self.failed_at.is_some_and(|when| when.elapsed() < RETRY_AFTER);
        if is_resting || !self.bus.has_news() {
            return Ok(self.is_locked);
        }
        match self.ask(&budget.at_most(QUESTION)) {
            Ok(is_locked) => self.is_locked = is_locked,
            Err(error) => {
                budget.check()?;
                tracing::debug!(code = error.code.as_str(), "the session did not say whether it is locked");
                self.failed_at = Some(Instant::now());
            }
        }
        Ok(self.is_locked)
    }

    fn ask(&mut self, budget: &Budget) -> Result<bool> {
        if !self.bus.is_connected() {
            let subscribe = |rule: String| DAEMON.call("AddMatch", &(format!("type='signal',{rule}"),));
            let calls = self.source.signals().into_iter().map(subscribe).collect::<Result<Vec<_>>>()?;
            self.bus.call_all(&calls, budget)?;
        }
        match &self.source {
            Source::ScreenSavers => is_screen_saver_active(&mut self.bus, budget),
            Source::Logind { session_id } => has_locked_hint(&mut self.bus, session_id, budget),
        }
    }
}

impl Source {
    /// The match rules for the signals after which the answer may be another.
    fn signals(&self) -> Vec<String> {
        let comes_or_goes = |name: &str| format!("member='NameOwnerChanged',arg0='{name}'");
        match self {
            Self::ScreenSavers => {
                let changes = |name| format!("interface='{name}',member='ActiveChanged'");
                SCREEN_SAVERS.into_iter().flat_map(|name| [comes_or_goes(name), changes(name)]).collect()
            }
            Self::Logind { .. } => vec![
                comes_or_goes(LOGIND.name),
                "member='PropertiesChanged',arg0='org.freedesktop.login1.Session'".into(),
            ],
        }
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
    let session = Service { path: path.as_str(), interface: "org.freedesktop.login1.Session", ..LOGIND };
    let hint = bus.call::<OwnedVariant>(session.get("LockedHint")?, budget)?;
    Ok(hint.is_some_and(|hint| matches!(bool::try_from(hint), Ok(true))))
}
