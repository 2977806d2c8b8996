//! What we know of one window's pixmap.

use std::time::Instant;

use x11rb::NONE;
use x11rb::connection::Connection as _;
use x11rb::protocol::xproto::{Rectangle, Window};
use x11rb::protocol::{damage, xfixes};

use crate::connection::Wire;
use crate::fault::Result;

/// A window whose drawing we follow.
pub struct Track {
    /// The child of the root that holds the window.
    pub top: Window,
    pub damage: damage::Damage,
    pub unpainted: xfixes::Region,
    /// What the server filled with the window's background: safe to show, but not yet the app's picture.
    pub cleared: xfixes::Region,
    scratch: xfixes::Region,
    /// The server reports damage once, until we collect it.
    pub has_damage: bool,
    /// The count of [`Changes`](crate::changes::Changes) at the last damage.
    pub damaged_at: u64,
    pub pixmap: Pixmap,
    /// Counts the times that the pixmap may have been replaced.
    pub generation: u64,
}

#[derive(Clone, Copy)]
pub enum Pixmap {
    /// Nothing in it can be trusted.
    New,
    /// A repaint was asked for at this size, and the app has until the deadline to draw more.
    Painting {
        size: (u16, u16),
        deadline: Instant,
    },
    Painted {
        size: (u16, u16),
    },
}

impl Track {
    /// The caller creates the damage object.
    pub fn new(x: &Wire, top: Window) -> Result<Self> {
        let region = || -> Result<_> {
            let id = x.generate_id()?;
            xfixes::create_region(x, id, &[])?;
            Ok(id)
        };
        Ok(Self {
            top,
            damage: x.generate_id()?,
            unpainted: region()?,
            cleared: region()?,
            scratch: region()?,
            has_damage: true,
            damaged_at: 0,
            pixmap: Pixmap::New,
            generation: 0,
        })
    }

    pub fn distrust(&mut self) {
        self.pixmap = Pixmap::New;
        self.generation += 1;
    }

    /// The window was given this size, and maybe a new place. A move keeps the pixmap, but the server
    /// reports it as damage, which would pass for painting.
    pub fn configured(&mut self, new_size: (u16, u16)) {
        if !matches!(self.pixmap, Pixmap::Painted { size } if size == new_size) {
            self.distrust();
        }
    }

    /// Takes the damage so far, so that the server reports the next.
    pub fn collect_damage(&mut self, x: &Wire) -> Result<()> {
        if std::mem::take(&mut self.has_damage) {
            damage::subtract(x, self.damage, NONE, self.scratch)?;
            xfixes::subtract_region(x, self.unpainted, self.scratch, self.unpainted)?;
        }
        Ok(())
    }

    /// Forgets the damage so far, and counts all of the window as unpainted.
    pub fn begin_painting(&mut self, x: &Wire, size: (u16, u16), deadline: Instant) -> Result<()> {
        self.pixmap = Pixmap::Painting { size, deadline };
        damage::subtract(x, self.damage, NONE, NONE)?;
        xfixes::set_region(x, self.unpainted, &[Rectangle { x: 0, y: 0, width: size.0, height: size.1 }])?;
        Ok(())
    }

    /// The server frees the damage object with the window.
    pub fn free(self, x: &Wire) -> Result<()> {
        for region in [self.unpainted, self.cleared, self.scratch] {
            xfixes::destroy_region(x, region)?;
        }
        Ok(())
    }
}
