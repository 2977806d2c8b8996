//! The live feed of calls, for the panel and `deskhand watch`. It is held in memory only.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};

use deskhand_protocol::person::{CallRecord, Event};
use parking_lot::Mutex;

const RECENT_CALLS: usize = 50;
/// Older calls lose their pictures once the newer ones' fill this.
const PICTURE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Feed(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    recent: VecDeque<CallRecord>,
    subscribers: Vec<Subscriber>,
}

struct Subscriber {
    events: SyncSender<Event>,
    pictures: bool,
}

impl Subscriber {
    /// Returns whether it is still there. One that does not read misses events; it never holds up a call.
    fn send(&self, event: Event) -> bool {
        !matches!(self.events.try_send(event), Err(TrySendError::Disconnected(_)))
    }

    fn send_call(&self, record: &CallRecord) -> bool {
        let mut record = record.clone();
        if !self.pictures {
            record.picture = None;
        }
        self.send(Event::Call(record))
    }
}

impl Feed {
    pub fn subscribe(&self, pictures: bool) -> Receiver<Event> {
        let (events, receiver) = sync_channel(2 * RECENT_CALLS);
        let subscriber = Subscriber { events, pictures };
        let mut inner = self.0.lock();
        for record in &inner.recent {
            subscriber.send_call(record);
        }
        inner.subscribers.push(subscriber);
        receiver
    }

    pub fn changed(&self) {
        self.0.lock().subscribers.retain(|subscriber| subscriber.send(Event::Changed));
    }

    pub fn call(&self, record: CallRecord) {
        let mut inner = self.0.lock();
        inner.subscribers.retain(|subscriber| subscriber.send_call(&record));
        if inner.recent.len() == RECENT_CALLS {
            inner.recent.pop_front();
        }
        inner.recent.push_back(record);
        let mut newer_bytes = 0;
        for record in inner.recent.iter_mut().rev() {
            if newer_bytes >= PICTURE_BYTES {
                record.picture = None;
            }
            newer_bytes += record.picture.as_ref().map_or(0, Vec::len);
        }
    }
}
