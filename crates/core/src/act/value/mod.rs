//! `set_value`: by whichever route the element has, and then a look at whether the app took it.

mod choice;
mod number;
mod outcome;
mod text;
mod toggle;

use deskhand_protocol::{Result, Role, Value};

use crate::elements::Entry;
use crate::guard::Guard;
use outcome::{keeping_focus, no_value};

pub(super) fn set(guard: &Guard, entry: &Entry, value: &Value) -> Result<()> {
    use Role::*;
    let text = value.to_string();
    let is_tick = entry.node.value.is_none() && ["true", "false"].contains(&text.as_str());
    match entry.node.role {
        Checkbox | Switch | Radio | MenuItemCheckbox | MenuItemRadio => toggle::set(guard, entry, &text),
        Cell | ListItem | TreeItem if is_tick => toggle::set(guard, entry, &text),
        Slider | SpinButton => number::set(guard, entry, &text),
        Combobox | Listbox | List => keeping_focus(guard, entry, || choice::set(guard, entry, &text)),
        Cell if entry.node.value.is_some() => {
            keeping_focus(guard, entry, || text::set_cell(guard, entry, &text))
        }
        Textbox | Paragraph | Heading | Document | Cell => {
            keeping_focus(guard, entry, || text::set(guard, entry, &text))
        }
        role => Err(no_value(role)),
    }
}
