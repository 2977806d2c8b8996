//! The connections to one app, and the asking of many questions at once.

use std::path::Path;

use deskhand_core::Budget;
use deskhand_core::platform::Outcome;
use deskhand_protocol::Result;
use parking_lot::Mutex;
use zbus::Message;

use super::change::{self, ParkedConnections};
use super::fault::Fault;
use super::object::{self, Object, Query};
use deskhand_freedesktop::bus::{Connection, broken};

/// How a request for a change must reach an app.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeRoute {
    /// On the connection that also carries the questions.
    Shared,
    /// On a connection of its own, for the reason that [`ParkedConnections`] gives.
    Separate,
    /// As `Shared`, and the app is never asked for a socket of its own.
    BusOnly,
}

/// An app on the bus.
pub struct Peer {
    pub root: Object,
    /// The process that owns the app's windows. In a sandbox, that is not the one on the bus.
    pid: u32,
    bus_address: String,
    change_route: ChangeRoute,
    idle: Mutex<Option<Links>>,
    parked: ParkedConnections,
}

/// Calls go over the app's own socket where it has one. The bus connection stays open all the same,
/// because the app keeps its cache only while the client that asked for it is on the bus.
struct Links {
    bus: Connection,
    direct: Option<(String, Connection)>,
}

pub fn join_bus(address: &str, budget: &Budget) -> Result<Connection> {
    let mut bus = Connection::open(address, budget)?;
    ask_one(&mut bus, object::hello(), budget)?.ok_or_else(|| broken("the bus refused us"))?;
    Ok(bus)
}

/// Asks everything in one write. A question that meets a [`Fault`] has no answer.
pub fn ask<T>(connection: &mut Connection, queries: &[Query<T>], budget: &Budget) -> Result<Vec<Option<T>>> {
    let calls: Vec<&Message> = queries.iter().filter_map(|query| query.message.as_ref()).collect();
    let mut replies = connection.exchange(&calls, calls.len(), budget)?.into_iter().flatten();
    let mut last_fault = None;
    let mut answers = Vec::with_capacity(queries.len());
    for query in queries {
        let reply = if query.message.is_some() { replies.next() } else { None };
        let answer = reply.map_or(Err(Fault::Gone), |reply| query.read(&reply));
        if let Err(fault) = answer
            && fault != Fault::Empty
        {
            last_fault = Some((query.method, fault));
        }
        answers.push(answer.ok());
    }
    if let Some((method, fault)) = last_fault {
        tracing::debug!(method, %fault, batch = queries.len(), "an accessibility question has no answer");
    }
    Ok(answers)
}

pub fn ask_one<T>(connection: &mut Connection, query: Query<T>, budget: &Budget) -> Result<Option<T>> {
    Ok(ask(connection, &[query], budget)?.pop().flatten())
}

impl Peer {
    pub fn new(root: Object, pid: u32, bus_address: &str, change_route: ChangeRoute) -> Self {
        let bus_address = bus_address.to_owned();
        Self { root, pid, bus_address, change_route, idle: Mutex::default(), parked: Default::default() }
    }

    /// Borrows the idle connections, or makes others, so that no call ever waits for another.
    pub fn session<'a>(&'a self, budget: &'a Budget) -> Result<Session<'a>> {
        let idle = self.idle.lock().take();
        let links = match idle.and_then(|mut links| links.bus.is_ready().then_some(links)) {
            Some(links) => links,
            None => self.connect(budget)?,
        };
        Ok(Session { peer: self, budget, links: Some(links) })
    }

    /// Whether the app may still be inside the handler of a change.
    pub fn is_changing(&self, budget: &Budget) -> Result<bool> {
        if self.parked.is_empty() {
            return Ok(false);
        }
        let windows = self.session(budget)?.windows()?;
        Ok(self.parked.any_is_busy(&windows))
    }

    fn connect(&self, budget: &Budget) -> Result<Links> {
        let mut bus = join_bus(&self.bus_address, budget)?;
        if self.change_route == ChangeRoute::BusOnly {
            return Ok(Links { bus, direct: None });
        }
        let address = ask_one(&mut bus, self.root.direct_address(), budget)?.unwrap_or_default();
        if address.is_empty() {
            return Ok(Links { bus, direct: None });
        }
        match self.open_direct(&address, budget) {
            Ok(connection) => Ok(Links { bus, direct: Some((address, connection)) }),
            Err(error) => {
                tracing::debug!(code = ?error.code, "an app's own socket is out of reach, so the bus is used");
                Ok(Links { bus, direct: None })
            }
        }
    }

    /// A sandboxed app names a path in its own file system.
    fn open_direct(&self, address: &str, budget: &Budget) -> Result<Connection> {
        let own_root = format!("/proc/{}/root", self.pid);
        Connection::open_to_process(address, Path::new("/"), self.pid, budget)
            .or_else(|_| Connection::open_to_process(address, Path::new(&own_root), self.pid, budget))
    }
}

/// One call's use of an app's connections.
pub struct Session<'a> {
    peer: &'a Peer,
    pub budget: &'a Budget,
    links: Option<Links>,
}

impl Session<'_> {
    pub fn root(&self) -> &Object {
        &self.peer.root
    }

    /// The app's top-level objects.
    pub fn windows(&mut self) -> Result<Vec<Object>> {
        Ok(self.one(self.peer.root.children())?.unwrap_or_default())
    }

    /// Asks everything at once.
    pub fn all<T>(&mut self, queries: impl IntoIterator<Item = Query<T>>) -> Result<Vec<Option<T>>> {
        let (queries, budget): (Vec<_>, _) = (queries.into_iter().collect(), self.budget);
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        ask(self.connection_for(&queries)?, &queries, budget)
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
            if let Some(answer) = answer {
                take(item, answer);
            }
        }
        Ok(())
    }

    /// An object and those that enclose it, innermost first, up to `top` or the application.
    pub fn ancestry(&mut self, object: &Object, top: &Object) -> Result<Vec<Object>> {
        /// An app may tie its parents in a loop.
        const MAX_DEPTH: usize = 200;
        let mut line = vec![object.clone()];
        while let Some(last) = line.last().filter(|last| *last != top && line.len() < MAX_DEPTH) {
            let Some(parent) = self.one(last.parent())? else { break };
            line.push(parent);
        }
        Ok(line)
    }

    /// Asks for a change. An `Err` means that nothing was sent.
    pub fn change(&mut self, query: Query<bool>) -> Result<Outcome> {
        let (peer, budget) = (self.peer, self.budget);
        if peer.change_route == ChangeRoute::Separate
            && query.owner == peer.root.owner
            && let Some(address) = self.direct_address()
        {
            let windows = self.windows()?;
            return peer.parked.send(&query, windows, || peer.open_direct(&address, budget), budget);
        }
        let connection = self.connection_for(std::slice::from_ref(&query))?;
        change::send_with_probe(connection, &query, &peer.root, budget)
    }

    /// Whether an action, which may open a modal dialog, can be sent without the risk of a deadlock.
    pub fn can_act(&self) -> bool {
        self.peer.change_route != ChangeRoute::Separate || self.direct_address().is_some()
    }

    fn direct_address(&self) -> Option<String> {
        Some(self.links.as_ref()?.direct.as_ref()?.0.clone())
    }

    /// Objects of another process, such as an embedded web view, are reached only over the bus.
    fn connection_for<T>(&mut self, queries: &[Query<T>]) -> Result<&mut Connection> {
        let links = self.links.as_mut().ok_or_else(|| broken("it was closed"))?;
        if let Some((address, direct)) = &mut links.direct
            && queries.iter().all(|query| query.owner == self.peer.root.owner)
        {
            if !direct.is_ready() {
                *direct = self.peer.open_direct(address, self.budget)?;
            }
            return Ok(direct);
        }
        if !links.bus.is_ready() {
            links.bus = join_bus(&self.peer.bus_address, self.budget)?;
        }
        Ok(&mut links.bus)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        *self.peer.idle.lock() = self.links.take();
    }
}
