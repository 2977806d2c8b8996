//! The seam's [`Capture`]. The Shell keeps each window's own pixels, so nothing that covers one is in them.

use std::sync::Arc;
use std::time::Duration;

use deskhand_core::Budget;
use deskhand_core::platform::{Capture, Frame, Readable};
use deskhand_protocol::{Error, Result, Size, Stale, WindowId};
use serde::Deserialize;
use serde_json::json;

use crate::bridge::Bridge;
use crate::facts::Facts;
use crate::scene::Scenes;
use crate::timing::{deadline, tuned};
use crate::windows::GnomeWindows;

pub struct Capturer {
    pub bulk: Arc<Bridge>,
    pub scenes: Arc<Scenes>,
    pub windows: Arc<GnomeWindows>,
}

#[derive(Deserialize)]
struct Picture {
    size: Option<Size>,
}

impl Capturer {
    /// A covered window puts its drawing off, so its pixels may be old. It is woken, and gets time to draw.
    fn freshen(&self, id: WindowId, budget: &Budget) -> Result<()> {
        let mut seen = self.windows.await_activity(&[id], 0, Duration::ZERO, budget)?;
        if !self.windows.wake(&[id], budget)? || !is_overlapped(&self.scenes.moment(None, budget)?.facts, id)
        {
            return Ok(());
        }
        let paused = budget.poll_for(deadline::CATCHING_UP, || {
            let now = self.windows.await_activity(&[id], seen, tuned::WAKING, budget)?;
            Ok((std::mem::replace(&mut seen, now) == now).then_some(()))
        });
        paused.map(drop)
    }

    fn picture(&self, surface: Readable<'_>, budget: &Budget) -> Result<Option<Frame>> {
        let request = json!({ "op": "capture", "window": surface.id, "area": surface.bounds });
        let (Picture { size }, mut pixels) = self.bulk.exchange(request, &[], budget)?;
        let Some(size) = size else {
            return match self.scenes.moment(None, budget)?.facts.window(surface.id) {
                None => Err(Stale::Replaced.into()),
                Some(now) if now.content != surface.bounds => Err(Stale::Moved.into()),
                Some(_) => Ok(None),
            };
        };
        if pixels.is_empty() || pixels.len() as u64 != 4 * u64::from(size.width) * u64::from(size.height) {
            return Err(Error::failed("GNOME Shell gave a picture of another size than it named."));
        }
        let has_alpha = to_premultiplied_bgra(&mut pixels);
        Ok(Some(Frame { size, pixels: Box::new(pixels), has_alpha }))
    }
}

impl Capture for Capturer {
    fn capture(&self, surface: Readable<'_>, budget: &Budget) -> Result<Frame> {
        self.freshen(surface.id, budget)?;
        let frame = budget.poll_for(deadline::FIRST_PAINT, || self.picture(surface, budget))?;
        frame.ok_or_else(|| Error::failed("The window has drawn nothing yet. Look again."))
    }
}

fn is_overlapped(facts: &Facts, id: WindowId) -> bool {
    let Some(window) = facts.window(id) else { return false };
    let mut above = facts.windows.iter().take_while(|other| other.id != id);
    let is_off_displays =
        facts.displays.iter().all(|each| each.bounds.intersection(&window.content).is_none());
    is_off_displays || above.any(|other| other.shown && other.frame.intersection(&window.content).is_some())
}

/// Converts RGBA with straight alpha. Returns whether any pixel is not opaque.
fn to_premultiplied_bgra(pixels: &mut [u8]) -> bool {
    let mut has_alpha = false;
    for pixel in pixels.as_chunks_mut().0 {
        let [red, green, blue, alpha] = *pixel;
        *pixel = [blue, green, red, alpha];
        if alpha < u8::MAX {
            has_alpha = true;
            let scaled = |part: u8| ((u16::from(part) * u16::from(alpha) + 127) / 255) as u8;
            *pixel = [scaled(blue), scaled(green), scaled(red), alpha];
        }
    }
    has_alpha
}

#[cfg(test)]
mod tests {
    use super::to_premultiplied_bgra;

    #[test]
    fn colours_are_reordered_and_scaled_by_their_alpha() {
        let mut pixels = [1, 2, 3, 255, 255, 100, 0, 51];
        assert!(!to_premultiplied_bgra(&mut pixels[..4]));
        assert!(to_premultiplied_bgra(&mut pixels[4..]));
        assert_eq!(pixels, [3, 2, 1, 255, 0, 20, 51, 51]);
    }
}
