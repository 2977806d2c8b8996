//! A window's own pixels, through Composite.
//!
//! The server fills a window's new pixmap from the screen, so it starts out with other apps' pixels
//! in it. It makes a new one on redirection, mapping and resizing. After each of those we ask the
//! app to repaint, follow its damage, and black out whatever it has not painted since.

use std::time::{Duration, Instant};

use deskhand_core::Budget;
use deskhand_core::platform::{Frame, Surface};
use deskhand_protocol::{Code, Error, Stale};
use x11rb::NONE;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt as _, Rectangle, Window};
use x11rb::protocol::{composite, damage, xfixes};

use super::{Result, X11, xid};

/// How long an app gets to start repainting, and to go on once it has started.
const FIRST_PAINT: Duration = Duration::from_secs(2);
const NEXT_PAINT: Duration = Duration::from_millis(150);
/// As `FIRST_PAINT`, for a window with a background: its app may have nothing to draw on it.
const OVER_BACKGROUND: Duration = Duration::from_millis(300);
const MAX_SUBWINDOWS: usize = 2_000;

/// A window whose drawing we follow.
pub(super) struct Track {
    pub top: Window,
    damage: damage::Damage,
    unpainted: xfixes::Region,
    /// What the server filled with the window's background: safe to show, but not yet the app's picture.
    cleared: xfixes::Region,
    scratch: xfixes::Region,
    /// The server reports damage once, until we collect it.
    has_damage: bool,
    damaged_at: u64,
    state: Pixmap,
    /// Counts the times that the pixmap may have been replaced.
    generation: u64,
}

#[derive(Clone, Copy)]
enum Pixmap {
    /// Nothing in it can be trusted.
    New,
    /// A repaint was asked for at this size; the app has until the deadline to draw more.
    Painting {
        size: (u16, u16),
        deadline: Instant,
    },
    Painted {
        size: (u16, u16),
    },
}

impl Track {
    /// The window, or if not `own` its frame, was mapped, unmapped or given this size and maybe a new place.
    pub fn reshape(&mut self, new_size: Option<(u16, u16)>, own: bool) {
        // A move is reported as damage, which would pass for painting.
        let harmless = matches!(self.state, Pixmap::Painted { size } if new_size == Some(size))
            || !own && new_size.is_some();
        if !harmless {
            self.state = Pixmap::New;
            self.generation += 1;
        }
    }

    pub fn damage(&mut self, clock: u64) {
        (self.has_damage, self.damaged_at) = (true, clock);
    }

    /// Takes the damage so far, so that the next is reported. Returns when the last was.
    pub fn collect(&mut self, x11: &X11) -> Result<u64> {
        if std::mem::take(&mut self.has_damage) {
            damage::subtract(&x11.conn, self.damage, NONE, self.scratch)?;
            xfixes::subtract_region(&x11.conn, self.unpainted, self.scratch, self.unpainted)?;
        }
        Ok(self.damaged_at)
    }

    /// The server frees the rest with the window.
    pub fn free(self, x11: &X11) -> Result<()> {
        for region in [self.unpainted, self.cleared, self.scratch] {
            xfixes::destroy_region(&x11.conn, region)?;
        }
        Ok(())
    }
}

impl X11 {
    /// Starts to follow a window's drawing.
    pub(super) fn track(&self, surface: &Surface) -> Result<()> {
        let (window, top) = (xid(surface), self.top_of(surface));
        if let Some(track) = self.heard.lock().tracks.get_mut(&window) {
            track.top = top;
            return Ok(());
        }
        let id = || self.conn.generate_id();
        let [damage, unpainted, cleared, scratch] = [id()?, id()?, id()?, id()?];
        let created = {
            let mut heard = self.heard.lock();
            let std::collections::hash_map::Entry::Vacant(vacant) = heard.tracks.entry(window) else {
                return Ok(());
            };
            vacant.insert(Track {
                top,
                damage,
                unpainted,
                cleared,
                scratch,
                has_damage: true,
                damaged_at: 0,
                state: Pixmap::New,
                generation: 0,
            });
            for region in [unpainted, cleared, scratch] {
                xfixes::create_region(&self.conn, region, &[])?;
            }
            composite::redirect_window(&self.conn, window, composite::Redirect::AUTOMATIC)?;
            damage::create(&self.conn, damage, window, damage::ReportLevel::NON_EMPTY)?
        };
        if created.check().is_err() {
            let closed = self.heard.lock().tracks.remove(&window);
            closed.map(|track| track.free(self)).transpose()?;
        }
        Ok(())
    }

    pub fn capture(&self, surface: &Surface, budget: &Budget) -> Result<Frame> {
        let window = xid(surface);
        let size = (surface.bounds.width as u16, surface.bounds.height as u16);
        self.track(surface)?;
        loop {
            let (generation, holes) = self.await_paint(window, size, budget)?;
            let frame = self.read_pixels(window, size);
            self.barrier(budget)?;
            if self.with_track(window, |track| Ok(track.generation))? == generation {
                return frame.map(|frame| black_out(frame, &holes));
            }
        }
    }

    fn with_track<T>(&self, window: Window, act: impl FnOnce(&mut Track) -> Result<T>) -> Result<T> {
        act(self.heard.lock().tracks.get_mut(&window).ok_or(Error::from(Stale::Replaced))?)
    }

    /// Returns the pixmap's generation, and the parts of it that the app has not painted.
    fn await_paint(
        &self,
        window: Window,
        size: (u16, u16),
        budget: &Budget,
    ) -> Result<(u64, Vec<Rectangle>)> {
        let area = |holes: &[Rectangle]| {
            holes.iter().map(|hole| u64::from(hole.width) * u64::from(hole.height)).sum::<u64>()
        };
        let mut left = u64::from(size.0) * u64::from(size.1);
        loop {
            budget.check()?;
            let now = Instant::now();
            let (state, generation, region) = self.with_track(window, |track| {
                track.collect(self)?;
                if matches!(track.state, Pixmap::Painting { deadline, .. } if now >= deadline) {
                    xfixes::subtract_region(&self.conn, track.unpainted, track.cleared, track.unpainted)?;
                }
                Ok((track.state, track.generation, track.unpainted))
            })?;
            let deadline = match state {
                Pixmap::Painted { .. } => return Ok((generation, Vec::new())),
                Pixmap::Painting { deadline, .. } => deadline,
                Pixmap::New => {
                    self.ask_repaint(window, budget)?;
                    continue;
                }
            };
            let holes = xfixes::fetch_region(&self.conn, region)?.reply()?.rectangles;
            let progress = area(&holes) < left;
            left = left.min(area(&holes));
            self.with_track(window, |track| {
                if let (Pixmap::Painting { size, deadline }, true) =
                    (&mut track.state, track.generation == generation)
                {
                    if holes.is_empty() {
                        track.state = Pixmap::Painted { size: *size };
                    } else if progress && now < *deadline {
                        *deadline = Instant::now() + NEXT_PAINT;
                    }
                }
                Ok(())
            })?;
            if now >= deadline && left == u64::from(size.0) * u64::from(size.1) {
                return Err(not_drawn().into());
            }
            if holes.is_empty() || now >= deadline {
                return Ok((generation, holes));
            }
            let wait = budget.at_most(NEXT_PAINT.min(deadline.saturating_duration_since(Instant::now())));
            let _ = self.wait_until(&wait, |heard| {
                heard
                    .tracks
                    .get(&window)
                    .is_none_or(|track| track.has_damage || track.generation != generation)
            });
        }
    }

    /// A window and those inside it.
    fn subtree(&self, window: Window) -> Result<Vec<Window>> {
        let mut windows = vec![window];
        let mut next = 0;
        while next < windows.len() && windows.len() < MAX_SUBWINDOWS {
            let trees = windows[next..]
                .iter()
                .map(|each| self.conn.query_tree(*each))
                .collect::<std::result::Result<Vec<_>, _>>()?;
            next = windows.len();
            windows.extend(
                trees.into_iter().filter_map(|tree| tree.reply().ok()).flat_map(|tree| tree.children),
            );
        }
        Ok(windows)
    }

    fn ask_repaint(&self, window: Window, budget: &Budget) -> Result<()> {
        // A frozen app's window would be wiped, and stay so.
        self.ping(window, &budget.at_most(FIRST_PAINT))
            .map_err(|_| budget.check().err().unwrap_or_else(not_drawn))?;
        let (generation, cleared) = self.with_track(window, |track| Ok((track.generation, track.cleared)))?;
        let (geometry, windows) = (self.conn.get_geometry(window)?, self.subtree(window)?);
        let (width, height) = geometry.reply().map(|geometry| (geometry.width, geometry.height))?;
        let painting = |time| Pixmap::Painting { size: (width, height), deadline: Instant::now() + time };
        self.with_track(window, |track| {
            if track.generation == generation && matches!(track.state, Pixmap::New) {
                track.state = painting(FIRST_PAINT);
                damage::subtract(&self.conn, track.damage, NONE, NONE)?;
                xfixes::set_region(&self.conn, track.unpainted, &[Rectangle { x: 0, y: 0, width, height }])?;
                for each in windows {
                    self.conn.clear_area(true, each, 0, 0, 0, 0)?;
                }
                damage::subtract(&self.conn, track.damage, NONE, cleared)?;
            }
            Ok(())
        })?;
        let has_background = !xfixes::fetch_region(&self.conn, cleared)?.reply()?.rectangles.is_empty();
        self.with_track(window, |track| {
            if has_background
                && track.generation == generation
                && matches!(track.state, Pixmap::Painting { .. })
            {
                track.state = painting(OVER_BACKGROUND);
            }
            Ok(())
        })
    }
}

fn not_drawn() -> Error {
    Error::new(Code::TimedOut, "The app has not drawn its window. It may be frozen.")
}

fn black_out(mut frame: Frame, holes: &[Rectangle]) -> Frame {
    let width = frame.size.width as usize;
    for hole in holes {
        let (left, top) = (hole.x.max(0) as usize, hole.y.max(0) as usize);
        for row in frame.pixels.chunks_exact_mut(width * 4).skip(top).take(hole.height.into()) {
            row[left.min(width) * 4..(left + usize::from(hole.width)).min(width) * 4].fill(0);
        }
    }
    frame
}
