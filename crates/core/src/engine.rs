//! The state of one desktop's service, which all clients share.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};
use std::time::Duration;

use deskhand_protocol::{Code, Error, Result};
use parking_lot::Mutex;

use crate::approvals::Approvals;
use crate::clients::Clients;
use crate::feed::Feed;
use crate::guard::Trail;
use crate::platform::{Held, Platform, Signal};
use crate::policy::Known;
use crate::queue::Queue;
use crate::settle::Animated;
use crate::supervisor::Supervisor;
use crate::view::View;
use crate::{Budget, Cancel, Store};
use deskhand_store::{Grant, Policy};

/// What only the program around the engine can do.
pub trait Host: Send + Sync {
    /// Opens the prompt for an approval.
    fn prompt(&self, approval_id: &str);
    /// Returns once that prompt can no longer take the focus.
    fn dismiss(&self, approval_id: &str);
    /// Names what must be let go of if this process is killed.
    fn hold(&self, held: &[Held]) -> Result<()>;
    /// Ends the service.
    fn exit(&self);
}

/// No program at all, as in a test.
impl Host for () {
    fn prompt(&self, _: &str) {}

    fn dismiss(&self, _: &str) {}

    fn hold(&self, _: &[Held]) -> Result<()> {
        Ok(())
    }

    fn exit(&self) {}
}

pub struct Engine {
    pub(crate) platform: Platform,
    pub(crate) host: Box<dyn Host>,
    pub(crate) store: Store,
    pub(crate) supervisor: Supervisor,
    pub(crate) queue: Queue,
    pub(crate) trail: Trail,
    pub(crate) approvals: Approvals,
    pub(crate) clients: Clients,
    pub(crate) feed: Feed,
    pub(crate) animated: Animated,
    /// Why the last line of the audit log could not be written.
    pub(crate) audit_failure: Mutex<Option<Error>>,
    epoch: AtomicU64,
    pub(crate) known: Mutex<Known>,
    closing: Cancel,
}

impl Engine {
    pub fn new(platform: Platform, store: Store, host: Box<dyn Host>) -> Arc<Self> {
        let engine = Arc::new_cyclic(|engine: &Weak<Self>| {
            let engine = engine.clone();
            let sink =
                Arc::new(move |signal| engine.upgrade().into_iter().for_each(|engine| engine.hear(signal)));
            Self {
                supervisor: Supervisor::new(platform.clone(), store.clone(), sink),
                platform,
                host,
                store,
                queue: Queue::default(),
                trail: Trail::default(),
                approvals: Approvals::default(),
                clients: Clients::default(),
                feed: Feed::default(),
                animated: Animated::default(),
                audit_failure: Mutex::default(),
                epoch: AtomicU64::default(),
                known: Mutex::default(),
                closing: Cancel::default(),
            }
        });
        // The stop key works from the start. A failure here is reported by the first call.
        let _ = engine.require_live(&engine.last_good_policy());
        engine
    }

    /// Ends running input, and returns once its keys and buttons are released.
    pub fn shutdown(&self) {
        self.closing.cancel();
        drop(self.queue.enter(&Budget::of(Duration::from_secs(5))));
    }

    /// Whether ending the service now would cost no client and no app anything.
    pub fn is_idle(&self) -> bool {
        !self.approvals.block_input()
            && !self.clients.cli_has_live_observation(self.last_good_policy().observation_ttl())
            && !self.platform.session.must_stay_running()
    }

    fn hear(&self, signal: Signal) {
        match signal {
            Signal::StopKey => self.stop(),
            Signal::Key | Signal::Pointer => self.supervisor.touch(signal == Signal::Key),
            Signal::DisplayLost => self.host.exit(),
        }
    }

    pub(crate) fn stop(&self) {
        self.supervisor.stop();
        self.feed.changed();
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.epoch.load(SeqCst)
    }

    /// Makes every observation stale.
    pub(crate) fn advance(&self) {
        self.epoch.fetch_add(1, SeqCst);
    }

    pub(crate) fn announce(&self, approval_id: &str) {
        self.feed.changed();
        self.host.prompt(approval_id);
    }

    pub(crate) fn require_running(&self) -> Result<()> {
        if self.closing.is_cancelled() {
            return Err(Error::new(Code::Cancelled, "The service is ending. Call again to start a new one."));
        }
        self.supervisor.require_running()
    }

    pub(crate) fn require_live(&self, policy: &Policy) -> Result<()> {
        self.supervisor.require_live(policy.stop_key())
    }

    /// The desktop as it is now, with no question asked about who may look.
    pub(crate) fn view(&self, policy: Arc<Policy>, grants: Vec<Grant>, budget: &Budget) -> Result<View> {
        let scene = self.platform.windows.scene(budget)?;
        Ok(View { scene, policy, grants, shielded: self.store.shielded() })
    }
}
