//! Draws a fake window, with a pattern of strokes for each character.

use deskhand_protocol::{Rect, Role, Size, State};

use super::ui::Ui;
use crate::platform::Frame;

const INK: u8 = 10;
const ADVANCE: f64 = 8.0;

pub struct Canvas {
    size: Size,
    scale: f64,
    pixels: Vec<u8>,
}

impl Canvas {
    pub fn new(bounds: Rect, scale: f64, ground: u8) -> Self {
        let size = Size { width: (bounds.width * scale) as u32, height: (bounds.height * scale) as u32 };
        Self { size, scale, pixels: vec![ground; (size.width * size.height * 4) as usize] }
    }

    /// A window without the focus is paler, and shows neither a ring nor a caret.
    pub fn draw(&mut self, ui: &Ui, is_active: bool, milliseconds: u64) {
        self.pixels.fill(if is_active { 230 } else { 246 });
        for (index, widget) in ui.widgets.iter().enumerate() {
            let Some(place) = ui.place(index) else { continue };
            let has_focus = is_active && ui.focus == Some(index);
            if widget.role.is_control() || matches!(widget.role, Role::Dialog | Role::Group) {
                let is_selected = widget.states.has(State::Selected);
                self.fill(place, if has_focus { 60 } else { 180 });
                let inner = Rect::new(place.x + 2.0, place.y + 2.0, place.width - 4.0, place.height - 4.0);
                self.fill(inner, if is_selected { 130 } else { 255 });
            }
            let mark = if widget.states.has(State::Checked) { "X" } else { "" };
            let text = widget.value.clone().unwrap_or_else(|| widget.name_at(milliseconds / 1000) + mark);
            for (column, c) in text.chars().take((place.width / ADVANCE) as usize - 1).enumerate() {
                self.glyph(c, place.x + 7.0 + ADVANCE * column as f64, place.y + 8.0);
            }
            if has_focus && widget.role == Role::Textbox && milliseconds % 1000 < 500 {
                let x = place.x + 7.0 + ADVANCE * text.len() as f64;
                self.fill(Rect::new(x.min(place.right() - 4.0), place.y + 5.0, 1, 15), INK);
            }
        }
    }

    /// Nine bits of the character choose nine short upright strokes.
    fn glyph(&mut self, c: char, x: f64, y: f64) {
        let bits = u32::from(c).wrapping_mul(0x9e37_79b9) >> 23;
        for bit in (0..9).filter(|bit| bits >> bit & 1 == 1) {
            self.fill(Rect::new(x + f64::from(bit % 3 * 2), y + f64::from(bit / 3 * 3), 1, 3), INK);
        }
    }

    fn fill(&mut self, area: Rect, shade: u8) {
        let scaled = Rect::new(
            area.x * self.scale,
            area.y * self.scale,
            area.width * self.scale,
            area.height * self.scale,
        );
        let Some(part) = scaled.intersection(&self.size.into()) else { return };
        for row in self
            .pixels
            .chunks_mut(self.size.width as usize * 4)
            .take(part.bottom() as usize)
            .skip(part.y as usize)
        {
            row[part.x as usize * 4..part.right() as usize * 4].fill(shade);
        }
    }

    pub fn into_frame(self) -> Frame {
        Frame { size: self.size, pixels: Box::new(self.pixels), has_alpha: false }
    }
}
