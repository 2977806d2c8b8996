//! Keeps Xwayland from serving its apps for a few milliseconds.
//!
//! Xwayland only pretends to honour a server grab from any client but the compositor. But an X server always serves
//! the most urgent client that has a request ready. So a connection of ours, more urgent than the apps and less than
//! the compositor, has a queue of idle *turns* of work. Each begins by waiting for a *switch*. While that is on, the
//! server works through the turns and serves no app, and between any two it still routes input and answers us.
//!
//! The queue is finite, so the apps are served again within moments even if this process hangs or dies.

use deskhand_core::Budget;
use x11rb::NONE;
use x11rb::connection::Connection as _;
use x11rb::protocol::sync::{self, Counter, Int64, TESTTYPE, Trigger, VALUETYPE, Waitcondition};
use x11rb::protocol::xfixes::{self, Region};
use x11rb::protocol::xproto::Rectangle;

use crate::connection::{self, Address, Connection, Wire};
use crate::fault::Result;

/// Apps have priority 0, and Mutter has 10.
const BUSY_PRIORITY: i32 = 9;
const OWN_PRIORITY: i32 = 11;
/// This many fit into the socket's buffer, so the server has them all whether or not this process gets to run.
const TURNS: i64 = 2_500;
/// A turn unites two regions of this many rectangles each, which takes some 50 microseconds and changes nothing.
const RECTANGLES: i16 = 4_096;

pub struct BusyClient {
    x: Wire,
    switch: Counter,
    /// It counts the turns that the server has finished.
    finished: Counter,
    regions: [Region; 3],
    queued: i64,
}

fn number(value: u32) -> Int64 {
    Int64 { hi: 0, lo: value }
}

impl BusyClient {
    /// `main` is the connection that works the switch. It waits for a frozen server.
    pub fn start(display: Address, main: &Connection) -> Result<Self> {
        sync::initialize(&main.x, 3, 1)?.reply()?;
        sync::set_priority(&main.x, NONE, OWN_PRIORITY)?.check()?;
        let (x, _) = connection::dial(display)?;
        sync::initialize(&x, 3, 1)?.reply()?;
        xfixes::query_version(&x, 4, 0)?.reply()?;
        let (switch, finished) = (x.generate_id()?, x.generate_id()?);
        let regions = [x.generate_id()?, x.generate_id()?, x.generate_id()?];
        for (region, left) in regions.into_iter().zip([0, 2, 4]) {
            let rectangles =
                (0..RECTANGLES).map(|row| Rectangle { x: left, y: 2 * row, width: 1, height: 1 });
            xfixes::create_region(&x, region, &rectangles.collect::<Vec<_>>())?.check()?;
        }
        for counter in [switch, finished] {
            sync::create_counter(&x, counter, number(0))?.check()?;
        }
        sync::set_priority(&x, NONE, BUSY_PRIORITY)?.check()?;
        let mut client = Self { x, switch, finished, regions, queued: 0 };
        client.queue_after(0)?;
        Ok(client)
    }

    /// It holds for every later request on `main`.
    pub fn set(&self, is_on: bool, main: &Connection) -> Result<()> {
        sync::set_counter(&main.x, self.switch, number(is_on.into()))?;
        main.flush()
    }

    /// Fills the queue again. Returns whether it had lasted until now.
    pub fn refill(&mut self, main: &Connection, budget: &Budget) -> Result<bool> {
        let Int64 { hi, lo } =
            main.reply(sync::query_counter(&main.x, self.finished)?, budget)?.counter_value;
        let finished = i64::from(hi) << 32 | i64::from(lo);
        let has_lasted = finished < self.queued;
        self.queue_after(finished)?;
        Ok(has_lasted)
    }

    fn queue_after(&mut self, finished: i64) -> Result<()> {
        let is_on = Trigger {
            counter: self.switch,
            wait_type: VALUETYPE::ABSOLUTE,
            wait_value: number(1),
            test_type: TESTTYPE::POSITIVE_COMPARISON,
        };
        // With this threshold the server sends no event when the wait ends.
        let wait = [Waitcondition { trigger: is_on, event_threshold: number(u32::MAX) }];
        let [one, other, union] = self.regions;
        while self.queued < finished + TURNS {
            sync::await_(&self.x, &wait)?;
            xfixes::union_region(&self.x, one, other, union)?;
            sync::change_counter(&self.x, self.finished, number(1))?;
            self.queued += 1;
        }
        self.x.flush()?;
        // Nothing else reads this connection, on which `x11rb` asks for a reply now and then.
        while self.x.poll_for_event()?.is_some() {}
        Ok(())
    }
}
