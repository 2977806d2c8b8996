//! `set_value`: by whichever route the element has, and then a look at whether the app took it.

use std::cell::Cell;

use deskhand_protocol::keys::{Chord, Key, Modifier};
use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Error, Result, Role, Stale, State, Value, fold};

use super::element::{self, click};
use super::{keyboard, menu};
use crate::elements::{Entry, Wanted};
use crate::guard::Guard;
use crate::platform::rules::find_option;
use crate::platform::{Node, NodeOp};

pub(super) fn set(guard: &Guard, entry: &Entry, value: &Value) -> Result<()> {
    use Role::*;
    let text = value.to_string();
    match entry.node.role {
        Checkbox | Switch | Radio | MenuItemCheckbox | MenuItemRadio => set_checked(guard, entry, &text),
        Slider | SpinButton => set_number(guard, entry, &text),
        Combobox | Listbox | List => keeping_focus(guard, entry, || choose(guard, entry, &text)),
        Cell if entry.node.value.is_some() => keeping_focus(guard, entry, || set_cell(guard, entry, &text)),
        Textbox | Paragraph | Document | Cell => {
            keeping_focus(guard, entry, || set_text(guard, entry, &text))
        }
        role => Err(no_value(role)),
    }
}

/// Does something that may take the focus within the window, and then gives it back.
fn keeping_focus(guard: &Guard, entry: &Entry, visit: impl FnOnce() -> Result<()>) -> Result<()> {
    if !element::is_in_front(guard, entry) {
        return visit();
    }
    let elements = guard.read_elements(&Wanted::ON_SCREEN)?;
    let result = visit();
    let has_lost = |home: &&Entry| {
        element::is_in_front(guard, home)
            && guard.current(home).is_ok_and(|now| !now.states.has(State::Focused))
    };
    // The outcome is that of the value, whether or not the focus can return.
    if let Some(home) = elements.focused(entry.source).filter(has_lost)
        && let Err(error) = guard.request(home, NodeOp::Focus)
    {
        tracing::debug!(code = error.code.as_str(), "the focus was not given back");
    }
    result
}

fn no_value(role: Role) -> Error {
    let role = if role == Role::Generic { Role::Group } else { role };
    Error::invalid(format!("This {} has no value to set. Use click, press or type.", role.as_str()))
}

/// The element once it passes the test, or as it last was. `None` when the change made it go away.
fn await_node(guard: &Guard, entry: &Entry, test: impl Fn(&Node) -> bool) -> Result<Option<Node>> {
    let mut last = None;
    guard.eventually(|| {
        last = guard
            .baseline
            .nodes(&guard.view()?, entry.source, std::slice::from_ref(&entry.node.handle))?
            .pop()
            .flatten();
        Ok(last.as_ref().is_none_or(&test).then_some(()))
    })?;
    Ok(last)
}

fn confirm(guard: &Guard, entry: &Entry, taken: impl Fn(&Node) -> bool) -> Result<()> {
    let Some(node) = await_node(guard, entry, &taken)?.filter(|node| !taken(node)) else { return Ok(()) };
    let shown = node.value.map(|value| format!(" It shows {}.", excerpt(&value, 80))).unwrap_or_default();
    Err(Error::failed(format!("The app did not take the value as it was given.{shown}")))
}

fn set_checked(guard: &Guard, entry: &Entry, text: &str) -> Result<()> {
    let wanted = match text.to_lowercase().as_str() {
        "true" | "1" | "on" | "checked" => true,
        "false" | "0" | "off" | "unchecked" => false,
        _ => return Err(Error::invalid(format!("A {} takes true or false.", entry.node.role.as_str()))),
    };
    let state = |node: &Node| (node.states.has(State::Checked), node.states.has(State::Mixed));
    let before = state(&guard.current(entry)?);
    if before == (wanted, false) {
        return Ok(());
    }
    if !wanted && matches!(entry.node.role, Role::Radio | Role::MenuItemRadio) {
        return Err(Error::invalid("A radio button is turned off by setting another of its group."));
    }
    element::press(guard, entry, None)?;
    // From the mixed state, one press may lead either way.
    if before.1
        && await_node(guard, entry, |node| state(node) != before)?
            .is_some_and(|now| state(&now) != before && state(&now).0 != wanted)
    {
        element::press(guard, entry, None)?;
    }
    confirm(guard, entry, |node| state(node).0 == wanted)
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// The number in a display such as `1,5 cm`.
fn shown_number(shown: &str) -> [Option<f64>; 2] {
    let digits = shown.trim_matches(|c: char| !c.is_ascii_digit() && c != '-');
    [number(&digits.replace(',', "")), number(&digits.replace('.', "").replace(',', "."))]
}

fn set_number(guard: &Guard, entry: &Entry, text: &str) -> Result<()> {
    let wanted = number(text)
        .ok_or_else(|| Error::invalid(format!("A {} takes a number.", entry.node.role.as_str())))?;
    let range = guard.current(entry)?.range.filter(|(least, most)| least < most);
    if let Some((least, most)) = range.filter(|(least, most)| !(*least..=*most).contains(&wanted)) {
        return Err(Error::invalid(format!("value must be from {least} to {most}.")));
    }
    if !guard.request(entry, NodeOp::SetNumber(wanted))? {
        return keeping_focus(guard, entry, || set_text(guard, entry, text));
    }
    let near = |shown: f64| (shown - wanted).abs() <= 1e-6 * wanted.abs().max(1.0);
    confirm(guard, entry, |node| {
        node.value.as_deref().is_some_and(|shown| shown_number(shown).into_iter().flatten().any(near))
    })
}

fn set_text(guard: &Guard, entry: &Entry, text: &str) -> Result<()> {
    let node = guard.current(entry)?;
    if node.states.has(State::ReadOnly) {
        return Err(Error::invalid("The element is read-only."));
    }
    let is_multiline = node.states.has(State::Multiline);
    // Many fields commit only as the focus leaves them, so it visits the field where it can.
    let visits = !is_multiline && !node.states.has(State::Focused) && element::is_in_front(guard, entry);

    if visits && is_typable(text, false) {
        guard.request(entry, NodeOp::Focus)?;
    }
    if !guard.request(entry, NodeOp::SetText(text.into()))? {
        if !matches!(node.role, Role::Textbox | Role::SpinButton | Role::Combobox) {
            return Err(no_value(node.role));
        }
        retype(guard, entry, text, is_multiline)?;
    }
    confirm(guard, entry, |node| shows(node, text))
}

fn shows(node: &Node, text: &str) -> bool {
    // A page keeps a run of spaces from collapsing by making some of them unbreakable.
    let plain = |text: &str| text.replace("\r\n", "\n").replace('\u{a0}', " ");
    // A password field and a rich editor tell no value.
    let Some(shown) = node.value.as_deref().map(plain) else { return true };
    match node.value_length {
        Some(_) => plain(text).starts_with(&shown),
        None if node.role == Role::SpinButton && number(text).is_some() => {
            shown_number(&shown).contains(&number(text))
        }
        None => shown.trim_end_matches('\n') == plain(text).trim_end_matches('\n'),
    }
}

/// Whether keys can enter it.
fn is_typable(text: &str, is_multiline: bool) -> bool {
    !text.contains('\t') && (is_multiline || !text.contains(['\n', '\r']))
}

fn require_typable(text: &str, is_multiline: bool) -> Result<()> {
    if !is_typable(text, is_multiline) {
        return Err(Error::invalid(
            "This field is filled with keys, and a tab or a line break would leave it or submit it.",
        ));
    }
    Ok(())
}

/// Types over a field's text.
fn retype(guard: &Guard, entry: &Entry, text: &str, is_multiline: bool) -> Result<()> {
    require_typable(text, is_multiline)?;
    element::require_front(guard)?;
    let field = element::focus(guard, entry)?;
    keyboard::press(
        guard,
        &[Chord::new(&[Modifier::PRIMARY], Key::Char('a')), Chord::new(&[], Key::Backspace)],
        Some(&field),
    )?;
    keyboard::type_text(guard, text, None, &Cell::new(0))?;
    // Keys and accessibility requests travel apart, so the focus waits for the last key.
    let length = text.replace("\r\n", "\n").chars().count();
    let arrived = |node: &Node| {
        node.value_length
            .or(node.value.as_ref().map(|value| value.chars().count()))
            .is_none_or(|shown| shown >= length)
    };
    await_node(guard, entry, arrived).map(drop)
}

/// For a formula or a number, a spreadsheet shows a result or a format, so there is nothing to compare.
fn set_cell(guard: &Guard, entry: &Entry, text: &str) -> Result<()> {
    let plain_number = number(text).filter(|number| number.to_string() == text);
    if guard.request(entry, plain_number.map_or_else(|| NodeOp::SetText(text.into()), NodeOp::SetNumber))? {
        return Ok(());
    }
    require_typable(text, false)?;
    element::require_front(guard)?;
    let cell = element::focus(guard, entry)?;
    // Delete would empty every selected cell. So one cell is cleared by typing a character and taking it back.
    keyboard::type_text(guard, if text.is_empty() { "0" } else { text }, Some(&cell), &Cell::new(0))?;
    let drop_completion = guard.traits().completes_cell_entries.then_some(Key::Delete);
    let keys =
        drop_completion.into_iter().chain(text.is_empty().then_some(Key::Backspace)).chain([Key::Enter]);
    guard.settled(|| keyboard::press(guard, &Vec::from_iter(keys.map(|key| Chord::new(&[], key))), None))?;
    // Words should stay as they are, but the app's autocorrection may have rewritten them.
    if text.starts_with(char::is_alphabetic) && !["true", "false"].contains(&fold(text).as_str()) {
        return confirm(guard, entry, |node| shows(node, text));
    }
    Ok(())
}

fn is_option(entry: &Entry) -> bool {
    matches!(entry.node.role, Role::Option | Role::MenuItem | Role::ListItem) && !entry.node.name.is_empty()
}

fn named<'e>(options: &[&'e Entry], name: &str) -> Option<&'e Entry> {
    let names: Vec<_> = options.iter().map(|option| option.node.name.as_str()).collect();
    find_option(&names, name).map(|index| options[index])
}

fn choose(guard: &Guard, entry: &Entry, text: &str) -> Result<()> {
    let node = guard.current(entry)?;
    let is_in_view = !entry.is_off_screen() && node.role == Role::Combobox;
    let elements = guard.read_elements(if is_in_view { &Wanted::MENUS } else { &Wanted::EVERYTHING })?;
    let index = elements.position(&entry.node.handle).ok_or(Stale::ElementChanged)?;
    let options: Vec<_> = elements.within(index).filter(|each| is_option(each)).collect();
    let field = elements.within(index).find(|each| each.node.role == Role::Textbox);
    // An editable combo box takes any text, so the start of an option's name is meant as it stands.
    let is_editable = field.is_some() || node.states.has(State::Editable);
    let option =
        named(&options, text).filter(|option| !is_editable || fold(&option.node.name) == fold(text.trim()));
    let chosen = match (option, field) {
        (Some(option), _) if node.value.as_ref() == Some(&option.node.name) => return Ok(()),
        (Some(option), _) if guard.request(option, NodeOp::Select)? => option.node.name.clone(),
        (Some(option), _) if node.role != Role::Combobox => return click(guard, option),
        (_, Some(field)) => return set_text(guard, field, text),
        (None, None) if !options.is_empty() => return Err(menu::no_such("option", text, &options)),
        (None, None) if node.states.has(State::Editable) => return set_text(guard, entry, text),
        (None, None) if guard.request(entry, NodeOp::Choose(text.trim().into()))? => text.trim().into(),
        _ => pick(guard, entry, text)?,
    };
    // The value may come from what lies within the select, so the whole tree is read.
    let taken = guard.eventually(|| {
        let elements =
            guard.read_elements(if is_in_view { &Wanted::ON_SCREEN } else { &Wanted::EVERYTHING })?;
        let value = elements
            .position(&entry.node.handle)
            .and_then(|index| elements.entries[index].node.value.as_ref());
        Ok(value.is_none_or(|value| fold(value) == fold(&chosen)).then_some(()))
    })?;
    taken.ok_or_else(|| Error::failed("The app did not take the choice."))
}

/// Opens a select and clicks an option. Returns the option's name.
fn pick(guard: &Guard, entry: &Entry, text: &str) -> Result<String> {
    guard.settled(|| click(guard, entry))?;
    let opened = guard.eventually(|| {
        let elements = guard.read_elements(&Wanted::MENUS)?;
        let options =
            elements.position(&entry.node.handle).into_iter().flat_map(|index| elements.within(index));
        let options: Vec<_> = options.filter(|each| is_option(each)).cloned().collect();
        Ok(options.iter().any(|each| each.is_visible() && each.shown_in != entry.shown_in).then_some(options))
    })?;
    let options = opened
        .ok_or_else(|| Error::failed("The select is open, but names no options. Click one by its pixels."))?;
    let options: Vec<_> = options.iter().collect();
    let Some(option) = named(&options, text) else {
        menu::close(guard)?;
        return Err(menu::no_such("option", text, &options));
    };
    click(guard, option).map(|()| option.node.name.clone())
}

#[cfg(test)]
mod tests {
    use super::shown_number;

    #[test]
    fn a_shown_number_is_read_with_its_unit_and_either_decimal_mark() {
        for (shown, number) in
            [("50", 50.0), ("-1.5 cm", -1.5), ("1,5", 1.5), ("$1,200.25", 1200.25), ("10 %", 10.0)]
        {
            assert!(shown_number(shown).contains(&Some(number)), "{shown}");
        }
        assert_eq!(shown_number("none"), [None, None]);
    }
}
