//! Telling a browser's picker for sharing the screen, which shows other apps' windows, from its other dialogs, and
//! telling that a browser shares the screen.

use std::collections::VecDeque;

use deskhand_core::platform::Handle;
use deskhand_protocol::Rect;

use crate::ax::names::attribute as a;
use crate::ax::{Ax, Fault};
use crate::window_list::{WindowRecord, layer};

/// Chromium gives its views' C++ classes as their DOM classes, and Firefox's panels have DOM ids. Unlike a
/// title, these are the same in every language.
pub const MARKS: [&str; 2] = ["DesktopMedia", "webRTC-shareScreen"];
/// The picker's own view lies within a few wrappers of its window.
const MAX_ELEMENTS: usize = 24;
/// Chromium's picker is 600 points wide, plus its border.
const WIDTHS: std::ops::Range<f64> = 596.0..624.0;
const LEAST_HEIGHT: f64 = 400.0;

/// `None` when the window's elements have no classes or ids to tell by.
pub fn is_marked(ax: &Ax<'_>, window: &Handle) -> Result<Option<bool>, Fault> {
    let (mut queue, mut has_names) = (VecDeque::from([window.clone()]), false);
    for _ in 0..MAX_ELEMENTS {
        let Some(element) = queue.pop_front() else { break };
        let [classes, id, children] =
            ax.read(&element, [a::DOM_CLASS_LIST, a::DOM_IDENTIFIER, a::CHILDREN])?;
        for name in classes.list().iter().chain([&id]).map(|name| name.text()).filter(|name| !name.is_empty())
        {
            if MARKS.iter().any(|mark| name.starts_with(mark)) {
                return Ok(Some(true));
            }
            has_names = true;
        }
        queue.extend(children.elements());
    }
    Ok(has_names.then_some(false))
}

/// For a browser's dialog that cannot be asked, or not yet.
pub fn has_its_shape(bounds: Rect) -> bool {
    WIDTHS.contains(&bounds.width) && bounds.height >= LEAST_HEIGHT
}

/// While a page gets the screen's picture, its browser floats a titled strip that says so above all windows.
pub fn is_sharing_notice(window: &WindowRecord) -> bool {
    let is_strip = (200.0..800.0).contains(&window.bounds.width) && window.bounds.height < 100.0;
    let floats =
        (layer::FLOATING..=layer::STATUS).contains(&window.layer) && window.layer != layer::MODAL_PANEL;
    window.on_screen && is_strip && floats && !window.title.is_empty()
}
