//! A window's own pixels, through Composite.
//!
//! The server fills a window's new pixmap from the screen, so it starts out with other apps' pixels
//! in it. It makes a new one on redirection, mapping and resizing. After each of those we ask the
//! app to repaint, follow its damage, and black out whatever it has not painted since.

mod pixels;
mod shared;
mod track;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use deskhand_core::Budget;
use deskhand_core::platform::{Capture, Frame, Readable, Surface};
use deskhand_protocol::{Code, Error, Stale};
use x11rb::NONE;
use x11rb::protocol::xproto::{ConnectionExt as _, Rectangle, Window};
use x11rb::protocol::{Event, composite, damage, xfixes};

use crate::changes::Changes;
use crate::connection::{Connection, Watched, xid};
use crate::fault::Result;
use crate::protocols::Protocols;
use crate::scene::Scenes;
use crate::timing::{deadline, tuned};
use shared::Segments;
use track::{Pixmap, Track};

const MAX_SUBWINDOWS: usize = 2_000;

pub struct Capturer {
    connection: Arc<Connection>,
    changes: Arc<Changes>,
    scenes: Arc<Scenes>,
    protocols: Arc<Protocols>,
    segments: Segments,
    tracks: Watched<HashMap<Window, Track>>,
}

/// A pixmap that is ready to be read.
struct Paint {
    generation: u64,
    /// The parts that the app has not painted.
    holes: Vec<Rectangle>,
}

impl Capturer {
    pub fn new(
        connection: Arc<Connection>,
        display: &str,
        changes: Arc<Changes>,
        scenes: Arc<Scenes>,
        protocols: Arc<Protocols>,
    ) -> Result<Self> {
        composite::query_version(&connection.x, 0, 4)?;
        damage::query_version(&connection.x, 1, 1)?;
        let segments = Segments::new(connection.clone(), display);
        Ok(Self { connection, changes, scenes, protocols, segments, tracks: Watched::default() })
    }

    /// Runs on the reading thread.
    pub fn hear(&self, event: &Event) -> Result<()> {
        let distrust = |tracks: &mut HashMap<Window, Track>, window| {
            for (_, track) in tracks.iter_mut().filter(|(id, track)| [**id, track.top].contains(&window)) {
                track.distrust();
            }
        };
        match event {
            Event::MapNotify(event) => self.tracks.update(|tracks| distrust(tracks, event.window)),
            Event::UnmapNotify(event) => self.tracks.update(|tracks| distrust(tracks, event.window)),
            Event::ReparentNotify(event) => self.tracks.update(|tracks| distrust(tracks, event.window)),
            Event::DestroyNotify(event) => {
                self.tracks.update(|tracks| distrust(tracks, event.window));
                self.forget(event.window)?;
            }
            Event::ConfigureNotify(event) => {
                self.update(event.window, |track| track.configured((event.width, event.height)));
            }
            Event::DamageNotify(event) => self.update(event.drawable, |track| {
                (track.has_damage, track.damaged_at) = (true, self.changes.count_redraw());
            }),
            _ => {}
        }
        Ok(())
    }

    /// Starts to follow a window's drawing.
    pub fn follow(&self, surface: &Surface, budget: &Budget) -> Result<()> {
        let (x, window, top) = (&self.connection.x, xid(surface), self.scenes.top_of(surface));
        let created = {
            let mut tracks = self.tracks.lock();
            if let Some(track) = tracks.get_mut(&window) {
                track.top = top;
                return Ok(());
            }
            let track = Track::new(x, top)?;
            composite::redirect_window(x, window, composite::Redirect::AUTOMATIC)?;
            let created = damage::create(x, track.damage, window, damage::ReportLevel::NON_EMPTY)?;
            tracks.insert(window, track);
            created
        };
        if !self.connection.accepted(created, budget)? {
            self.forget(window)?;
        }
        Ok(())
    }

    /// The count of [`Changes`] when a followed window was last redrawn.
    pub fn last_redraw(&self, surface: &Surface) -> Result<u64> {
        let mut tracks = self.tracks.lock();
        let Some(track) = tracks.get_mut(&xid(surface)) else { return Ok(0) };
        track.collect_damage(&self.connection.x)?;
        Ok(track.damaged_at)
    }

    fn forget(&self, window: Window) -> Result<()> {
        match self.tracks.update(|tracks| tracks.remove(&window)) {
            Some(track) => track.free(&self.connection.x),
            None => Ok(()),
        }
    }

    fn update(&self, window: Window, change: impl FnOnce(&mut Track)) {
        self.tracks.update(|tracks| tracks.get_mut(&window).map(change));
    }

    fn with_track<T>(&self, window: Window, act: impl FnOnce(&mut Track) -> Result<T>) -> Result<T> {
        act(self.tracks.lock().get_mut(&window).ok_or(Error::from(Stale::Replaced))?)
    }

    fn frame(&self, surface: &Surface, budget: &Budget) -> Result<Frame> {
        let (window, size) = (xid(surface), (surface.bounds.width as u16, surface.bounds.height as u16));
        self.follow(surface, budget)?;
        loop {
            let paint = self.await_paint(window, size, budget)?;
            // Its reply comes with a sync, so we have heard of any new pixmap before the one that it read.
            let frame = pixels::read(&self.connection, &self.segments, window, size, budget);
            if self.with_track(window, |track| Ok(track.generation))? == paint.generation {
                let mut frame = frame?;
                pixels::black_out(&mut frame, &paint.holes);
                return Ok(frame);
            }
        }
    }

    fn await_paint(&self, window: Window, size: (u16, u16), budget: &Budget) -> Result<Paint> {
        let x = &self.connection.x;
        let whole = u64::from(size.0) * u64::from(size.1);
        let mut least_unpainted = whole;
        loop {
            budget.check()?;
            let now = Instant::now();
            let (pixmap, generation, region) = self.with_track(window, |track| {
                track.collect_damage(x)?;
                if matches!(track.pixmap, Pixmap::Painting { deadline, .. } if now >= deadline) {
                    xfixes::subtract_region(x, track.unpainted, track.cleared, track.unpainted)?;
                }
                Ok((track.pixmap, track.generation, track.unpainted))
            })?;
            let (painted_size, deadline) = match pixmap {
                Pixmap::Painted { .. } => return Ok(Paint { generation, holes: Vec::new() }),
                Pixmap::Painting { size, deadline } => (size, deadline),
                Pixmap::New => {
                    self.ask_repaint(window, budget)?;
                    continue;
                }
            };
            let holes = self.connection.reply(xfixes::fetch_region(x, region)?, budget)?.rectangles;
            let unpainted = holes.iter().map(|hole| u64::from(hole.width) * u64::from(hole.height)).sum();
            let has_progressed = unpainted < least_unpainted;
            least_unpainted = least_unpainted.min(unpainted);
            if holes.is_empty() {
                self.advance(window, generation, Pixmap::Painted { size: painted_size });
                return Ok(Paint { generation, holes });
            }
            if now >= deadline && least_unpainted == whole {
                return Err(not_drawn().into());
            }
            if now >= deadline {
                return Ok(Paint { generation, holes });
            }
            if has_progressed {
                let deadline = Instant::now() + tuned::NEXT_PAINT;
                self.advance(window, generation, Pixmap::Painting { size: painted_size, deadline });
            }
            self.await_damage(window, generation, deadline, budget)?;
        }
    }

    /// Records how far a repaint has come, unless the pixmap was replaced meanwhile.
    fn advance(&self, window: Window, generation: u64, pixmap: Pixmap) {
        self.update(window, |track| {
            if track.generation == generation && matches!(track.pixmap, Pixmap::Painting { .. }) {
                track.pixmap = pixmap;
            }
        });
    }

    fn await_damage(
        &self,
        window: Window,
        generation: u64,
        deadline: Instant,
        budget: &Budget,
    ) -> Result<()> {
        let end = deadline.min(Instant::now() + tuned::NEXT_PAINT);
        self.connection.wait_for(&self.tracks, budget, |tracks| {
            let has_news =
                tracks.get(&window).is_none_or(|track| track.has_damage || track.generation != generation);
            (has_news || Instant::now() >= end).then_some(())
        })
    }

    /// A window and those inside it.
    fn subtree(&self, window: Window, budget: &Budget) -> Result<Vec<Window>> {
        let mut windows = vec![window];
        let mut next = 0;
        while next < windows.len() && windows.len() < MAX_SUBWINDOWS {
            let ask = |each: &Window| Ok(self.connection.x.query_tree(*each)?);
            let asked = windows[next..].iter().map(ask).collect::<Result<Vec<_>>>()?;
            next = windows.len();
            for tree in asked {
                windows.extend(
                    self.connection.try_reply(tree, budget)?.into_iter().flat_map(|tree| tree.children),
                );
            }
        }
        Ok(windows)
    }

    fn ask_repaint(&self, window: Window, budget: &Budget) -> Result<()> {
        let x = &self.connection.x;
        // A frozen app's window would be wiped, and stay so.
        if self.protocols.ping(window, &budget.at_most(deadline::FIRST_PAINT)).is_err() {
            budget.check()?;
            return Err(not_drawn().into());
        }
        let (generation, cleared) = self.with_track(window, |track| Ok((track.generation, track.cleared)))?;
        let (geometry, windows) = (x.get_geometry(window)?, self.subtree(window, budget)?);
        let geometry = self.connection.reply(geometry, budget)?;
        let size = (geometry.width, geometry.height);
        self.with_track(window, |track| {
            if track.generation == generation && matches!(track.pixmap, Pixmap::New) {
                track.begin_painting(x, size, Instant::now() + deadline::FIRST_PAINT)?;
                for each in windows {
                    x.clear_area(true, each, 0, 0, 0, 0)?;
                }
                damage::subtract(x, track.damage, NONE, cleared)?;
            }
            Ok(())
        })?;
        let background = self.connection.reply(xfixes::fetch_region(x, cleared)?, budget)?.rectangles;
        if !background.is_empty() {
            let deadline = Instant::now() + tuned::PAINT_OVER_BACKGROUND;
            self.advance(window, generation, Pixmap::Painting { size, deadline });
        }
        Ok(())
    }
}

impl Capture for Capturer {
    fn capture(&self, surface: Readable<'_>, budget: &Budget) -> deskhand_protocol::Result<Frame> {
        Ok(self.frame(&surface, budget)?)
    }
}

fn not_drawn() -> Error {
    Error::new(Code::TimedOut, "The app has not drawn its window. It may be frozen.")
}
