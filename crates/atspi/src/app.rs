//! Finding the applications of a process on the accessibility bus, and talking to one.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use deskhand_core::Budget;
use deskhand_protocol::{Result, WindowId};
use parking_lot::Mutex;
use zbus::Message;

use super::atspi::{self, Object, Query};
use super::change::Parked;
use super::wire::{Connection, broken};

/// Whose implementation of AT-SPI an app has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolkit {
    /// GTK 3, Firefox, and whatever keeps to the protocol as they do.
    Atk,
    Chromium,
    Gtk4,
    /// LibreOffice: its own widgets and GTK 3's, mixed.
    Office,
    Qt,
}

impl Toolkit {
    pub fn is_atk(self) -> bool {
        matches!(self, Self::Atk | Self::Office)
    }
}

pub struct App {
    pub root: Object,
    pub toolkit: Toolkit,
    /// The top-level object of each window that has been recognised.
    pub windows: Mutex<HashMap<WindowId, Object>>,
    /// Whether it has too many objects for the bulk read to pay when only the screen is wanted.
    pub large: AtomicBool,
    /// The last page that did not finish loading in time.
    pub endless: Mutex<Option<Object>>,
    pub parked: Mutex<Vec<Parked>>,
    pid: u32,
    bus_address: String,
    idle: Mutex<Option<Links>>,
}

/// Calls go over the app's own socket where it has one. The bus connection stays open all the same,
/// as the app keeps its cache only while the client that asked for it is on the bus.
struct Links {
    bus: Connection,
    direct: Option<(String, Connection)>,
}

pub fn join_bus(address: &str, budget: &Budget) -> Result<Connection> {
    let mut bus = Connection::open(address, budget)?;
    ask_one(&mut bus, atspi::hello(), budget)?.ok_or_else(|| broken("the bus refused us"))?;
    Ok(bus)
}

fn ask<T>(connection: &mut Connection, queries: &[Query<T>], budget: &Budget) -> Result<Vec<Option<T>>> {
    let calls: Vec<&Message> = queries.iter().filter_map(|query| query.message.as_ref()).collect();
    let mut replies = connection.exchange(&calls, calls.len(), budget)?.into_iter();
    let answer = |query: &Query<T>| query.read(&query.message.as_ref().and_then(|_| replies.next()?)?);
    Ok(queries.iter().map(answer).collect())
}

pub fn ask_one<T>(connection: &mut Connection, query: Query<T>, budget: &Budget) -> Result<Option<T>> {
    Ok(ask(connection, &[query], budget)?.pop().flatten())
}

/// The application objects that a process has registered.
pub fn roots_of(pid: u32, bus: &mut Connection, budget: &Budget) -> Result<Vec<Object>> {
    let roots = ask_one(bus, atspi::applications(), budget)?.unwrap_or_default();
    let pids = ask(bus, &roots.iter().map(|root| atspi::pid_of(&root.owner)).collect::<Vec<_>>(), budget)?;
    Ok(roots.into_iter().zip(pids).filter_map(|(root, owner)| (owner == Some(pid)).then_some(root)).collect())
}

impl App {
    pub fn new(
        root: Object,
        pid: u32,
        bus_address: &str,
        bus: &mut Connection,
        budget: &Budget,
    ) -> Result<Self> {
        let toolkit = match ask_one(bus, root.toolkit(), budget)?.as_deref() {
            Some("Chromium") => Toolkit::Chromium,
            Some("GTK") => Toolkit::Gtk4,
            Some("Qt") => Toolkit::Qt,
            _ if ask_one(bus, root.name(), budget)?.as_deref() == Some("soffice") => Toolkit::Office,
            _ => Toolkit::Atk,
        };
        Ok(Self {
            root,
            toolkit,
            windows: Mutex::default(),
            endless: Mutex::default(),
            large: AtomicBool::new(toolkit == Toolkit::Chromium),
            parked: Mutex::default(),
            pid,
            bus_address: bus_address.to_owned(),
            idle: Mutex::default(),
        })
    }

    /// Borrows the idle connections, or makes others, so that no call ever waits for another.
    pub fn session<'a>(&'a self, budget: &'a Budget) -> Result<Session<'a>> {
        let idle = self.idle.lock().take();
        let links = match idle.and_then(|mut links| links.bus.is_ready().then_some(links)) {
            Some(links) => links,
            None => self.connect(budget)?,
        };
        Ok(Session { app: self, budget, links: Some(links) })
    }

    fn connect(&self, budget: &Budget) -> Result<Links> {
        let mut bus = join_bus(&self.bus_address, budget)?;
        let direct = ask_one(&mut bus, self.root.direct_address(), budget)?.and_then(|address| {
            let connection = Connection::open(&address, budget).ok()?;
            (connection.peer_pid() == Some(self.pid)).then_some((address, connection))
        });
        Ok(Links { bus, direct })
    }
}

/// One call's conversation with an app.
pub struct Session<'a> {
    pub app: &'a App,
    pub budget: &'a Budget,
    links: Option<Links>,
}

impl Session<'_> {
    /// Objects of another process, such as an embedded web view, are reached only over the bus.
    pub fn connection(&mut self, all_its_own: bool) -> Result<&mut Connection> {
        let links = self.links.as_mut().ok_or_else(|| broken("it was closed"))?;
        let (address, connection, on_bus) = match &mut links.direct {
            Some((address, connection)) if all_its_own => (&*address, connection, false),
            _ => (&self.app.bus_address, &mut links.bus, true),
        };
        if !connection.is_ready() {
            *connection = if on_bus { join_bus } else { Connection::open }(address, self.budget)?;
        }
        Ok(connection)
    }

    pub fn direct_address(&self) -> Option<String> {
        Some(self.links.as_ref()?.direct.as_ref()?.0.clone())
    }

    /// Asks everything at once.
    pub fn all<T>(&mut self, queries: impl IntoIterator<Item = Query<T>>) -> Result<Vec<Option<T>>> {
        let (queries, budget): (Vec<_>, _) = (queries.into_iter().collect(), self.budget);
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        let all_its_own = queries.iter().all(|query| query.owner == self.app.root.owner);
        ask(self.connection(all_its_own)?, &queries, budget)
    }

    pub fn one<T>(&mut self, query: Query<T>) -> Result<Option<T>> {
        Ok(self.all([query])?.pop().flatten())
    }

    /// Asks at once about each item for which `query` has a question, and hands the answers to `take`.
    pub fn fill<I, T>(
        &mut self,
        items: &mut [I],
        query: impl Fn(&I) -> Option<Query<T>>,
        mut take: impl FnMut(&mut I, T),
    ) -> Result<()> {
        let (asked, queries): (Vec<_>, Vec<_>) =
            items.iter_mut().filter_map(|item| query(item).map(|query| (item, query))).unzip();
        for (item, answer) in asked.into_iter().zip(self.all(queries)?) {
            answer.into_iter().for_each(|answer| take(item, answer));
        }
        Ok(())
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        *self.app.idle.lock() = self.links.take();
    }
}
