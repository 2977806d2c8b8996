//! Deskhand's back end for Linux: X11 and AT-SPI.
#![cfg(target_os = "linux")]

mod accessibility;
mod x11;

use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_atspi::AtSpi;
use deskhand_core::Budget;
use deskhand_core::platform::*;
use deskhand_protocol::keys::Chord;
use deskhand_protocol::{Code, Error, Permission, Point, Result, WindowId};
use parking_lot::Mutex;

use x11::X11;

/// Connects to the desktop that the environment names, and hands it to `serve`.
pub fn run(serve: impl FnOnce(Result<Platform>) + Send + 'static) {
    serve(connect());
}

fn connect() -> Result<Platform> {
    let x11 = X11::connect()?;
    let accessibility = Arc::new(AtSpi::new(x11.clone()));
    let linux = Arc::new(Linux { x11, accessibility: accessibility.clone(), bus_failure: Mutex::default() });
    Ok(Platform {
        session: linux.clone(),
        apps: linux.clone(),
        windows: linux.clone(),
        capture: linux.clone(),
        input: linux.clone(),
        listener: linux.clone(),
        clipboard: linux,
        accessibility,
    })
}

struct Linux {
    x11: Arc<X11>,
    accessibility: Arc<AtSpi>,
    bus_failure: Mutex<Option<(Instant, Error)>>,
}

impl Linux {
    /// Health is asked before every chunk of input, which must not wait for a dead bus each time.
    fn bus_status(&self) -> Result<()> {
        let recent = |(at, _): &(Instant, Error)| at.elapsed() < Duration::from_secs(2);
        if let Some((_, error)) = self.bus_failure.lock().clone().filter(recent) {
            return Err(error);
        }
        self.accessibility
            .status()
            .inspect_err(|error| *self.bus_failure.lock() = Some((Instant::now(), error.clone())))
    }
}

impl Session for Linux {
    fn permissions(&self) -> Result<Vec<Permission>> {
        if self.x11.is_lost() {
            return Err(Error::new(Code::Disabled, "The X display is gone."));
        }
        let bus = self.bus_status();
        Ok(vec![Permission {
            name: "Accessibility bus".into(),
            granted: bus.is_ok(),
            required: false,
            remedy: bus.err().map(|error| error.message).unwrap_or_default(),
            settings_url: None,
        }])
    }

    fn is_locked(&self, _: &Budget) -> Result<bool> {
        Ok(false)
    }

    fn must_stay_running(&self) -> bool {
        self.accessibility.is_changing()
    }
}

impl Apps for Linux {
    fn installed(&self, _: &Budget) -> Result<Vec<Installed>> {
        Ok(self.x11.apps.installed())
    }

    fn launch(&self, permit: Permit<Installed>, _: &Budget) -> Result<()> {
        self.x11.apps.launch(&permit.redeem()?)
    }
}

impl Windows for Linux {
    fn scene(&self, budget: &Budget) -> Result<Arc<Scene>> {
        Ok(self.x11.scene(budget)?)
    }

    fn recipient(&self, point: Point, _: &Scene, _: &Budget) -> Result<Option<WindowId>> {
        Ok(self.x11.recipient(point)?)
    }

    fn caught_up(&self, surface: &Surface, budget: &Budget) -> Result<bool> {
        let answered = self.x11.ping(x11::xid(surface), budget)?;
        self.x11.await_manager(budget)?;
        self.accessibility.await_page(surface, budget);
        Ok(answered)
    }

    fn activity(&self, surfaces: &[&Surface], seen: u64, wait: Duration, _: &Budget) -> Result<u64> {
        let activity = self.x11.activity(surfaces, seen, wait)?;
        if activity > seen && !wait.is_zero() {
            surfaces.iter().for_each(|surface| self.accessibility.refresh(surface));
        }
        Ok(activity)
    }

    fn arrange(&self, permit: Permit<(Surface, WindowRequest)>, _: &Budget) -> Result<Outcome> {
        let (surface, request) = permit.redeem()?;
        match request {
            WindowRequest::Activate { attempt } => self.x11.activate(&surface, attempt)?,
            WindowRequest::SetBounds(bounds) => self.x11.set_bounds(&surface, bounds)?,
            WindowRequest::SetState(state) => self.x11.set_state(&surface, state)?,
        }
        Ok(Outcome::Done)
    }
}

impl Capture for Linux {
    fn capture(&self, surface: Readable<'_>, budget: &Budget) -> Result<Frame> {
        Ok(self.x11.capture(&surface, budget)?)
    }
}

impl Input for Linux {
    fn pointer(&self, _: &Budget) -> Result<Point> {
        Ok(self.x11.pointer()?)
    }

    fn chord_use(&self, chord: &Chord, _: &Budget) -> Result<ChordUse> {
        Ok(self.x11.chord_use(chord)?)
    }

    fn send(&self, permit: InputPermit, budget: &Budget) -> Result<Outcome> {
        Ok(self.x11.send_input(permit, budget)?)
    }

    fn release(&self, held: &[Held]) -> Result<()> {
        Ok(self.x11.release(held)?)
    }
}

impl Listener for Linux {
    fn listen(&self, stop_key: &Chord, sink: Sink) -> Result<()> {
        Ok(self.x11.listen(stop_key, sink)?)
    }

    fn heartbeat(&self, budget: &Budget) -> Result<()> {
        Ok(self.x11.barrier(budget)?)
    }
}

impl Clipboard for Linux {
    fn abilities(&self) -> ClipboardAbilities {
        ClipboardAbilities { tells_readers_apart: true, keeps_offer_after_exit: false }
    }

    fn holding(&self, board: Board, _: &Budget) -> Result<Holding> {
        Ok(Holding { serial: 0, source: self.x11.clipboard_source(board)? })
    }

    fn save(&self, _: Board, _: &Budget) -> Result<Content> {
        Err(Error::failed("The clipboard cannot be copied."))
    }

    fn offer(&self, _: Board, _: Offer, _: u64, _: &Budget) -> Result<Option<u64>> {
        Err(Error::failed("The clipboard cannot be filled."))
    }

    fn empty_pastes(&self) -> u64 {
        0
    }

    fn text(&self, budget: &Budget) -> Result<Option<String>> {
        Ok(self.x11.clipboard_text(budget)?)
    }

    fn set_text(&self, permit: Permit<String>, _: &Budget) -> Result<()> {
        Ok(self.x11.set_clipboard(permit.redeem()?)?)
    }
}
