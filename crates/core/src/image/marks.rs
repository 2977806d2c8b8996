//! Draws refs on an image.

use deskhand_protocol::Rect;

use super::Strip;

const INK: [u8; 3] = [255, 255, 255];
const PAPER: [u8; 3] = [200, 0, 110];
/// Pixels per dot of a glyph.
const DOT: f64 = 2.0;

/// Three dots by five, a row in each octal digit. A ref is `e` and a number.
fn glyph(c: char) -> u16 {
    const DIGITS: [u16; 10] =
        [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717];
    c.to_digit(10).map_or(0o02743, |digit| DIGITS[digit as usize])
}

impl Strip {
    /// Outlines an element, and writes its ref at its top left corner.
    pub fn mark(&mut self, bounds: Rect, reference: &str) {
        let Some(bounds) = bounds.intersection(&self.size.into()) else { return };
        self.outline(bounds, PAPER);
        let (width, height) = ((reference.len() * 4 + 1) as f64 * DOT, 6.0 * DOT + 2.0);
        let tag = Rect::new(
            bounds.x.min(f64::from(self.size.width) - width),
            (bounds.y - height / 2.0).max(0.0),
            width,
            height,
        );
        self.fill(tag, PAPER);
        for (place, c) in reference.chars().enumerate() {
            for dot in (0..15).filter(|dot| glyph(c) >> (14 - dot) & 1 == 1) {
                let (column, row) = (place * 4 + 1 + dot % 3, 1 + dot / 3);
                self.fill(Rect::new(tag.x + column as f64 * DOT, tag.y + row as f64 * DOT, DOT, DOT), INK);
            }
        }
    }
}
