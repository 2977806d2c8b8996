//! Reading the places, values and labels of many items at once.

use deskhand_core::platform::Node;
use deskhand_protocol::{Result, Role};

use super::app::{Session, Toolkit};
use super::atspi::{Object, Origin};
use super::item::Item;
use super::roles::{Bits, Kind};
use super::window::Frame;

/// Of a description, which may be a whole paragraph of help.
const LABEL_CHARS: usize = 80;

/// Reads the places of the items that have none yet and are `wanted`.
pub fn place(
    session: &mut Session<'_>,
    frame: &Frame,
    items: &mut [&mut Item],
    wanted: impl Fn(&Item) -> bool,
) -> Result<()> {
    let mut items: Vec<_> = items.iter_mut().filter(|item| item.bounds.is_none() && wanted(item)).collect();
    let ask = |origin| move |item: &&mut &mut Item| Some(item.object.extents(origin));
    session.fill(&mut items, ask(frame.origin), |item, extents| item.bounds = Some(extents))?;
    if let Some(lift) = frame.lift {
        let lower = |item: &mut Item| item.bounds = item.bounds.map(|at| at.translate(0.0, lift.by));
        items.iter_mut().filter(|item| item.is_in_sheet()).for_each(|item| lower(item));
        let query = |item: &&mut &mut Item| ask(Origin::Window)(item).filter(|_| !item.is_in_sheet());
        session.fill(&mut items, query, |item, within| {
            if item.bounds.is_some_and(|at| at.y - within.y == lift.window_top) {
                lower(item);
            }
        })?;
    }
    items.iter_mut().for_each(|item| item.bounds = item.bounds.map(|extents| frame.to_root(extents)));
    Ok(())
}

/// Reads the values, and the labels that are not the objects' own names.
pub fn complete(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    texts(session, items)?;
    date_parts(session, items)?;
    numbers(session, items)?;
    choices(session, items)?;
    labels(session, items)?;
    toggles(session, items)
}

/// In GTK 3 only its action tells a switch from a button, and a table's check box from a blank.
fn toggles(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    let is_gtk = session.app.toolkit.is_atk();
    let may_be =
        |item: &Item| item.kind == Kind::TOGGLE_BUTTON || item.kind == Kind::CELL && item.name.is_empty();
    session.fill(
        items,
        |item| (is_gtk && may_be(item)).then(|| item.object.action_name(0)),
        |item, action| match (item.kind, action.as_str()) {
            (Kind::CELL, "toggle") => item.kind = Kind::CHECK_BOX,
            (_, "toggle") => item.kind = Kind::SWITCH,
            _ => {}
        },
    )
}

fn texts(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    let toolkit = session.app.toolkit;
    session.fill(
        items,
        |item| item.has_text(toolkit).then(|| item.object.text_length()),
        |item, length| (item.length, item.value) = (length.max(0) as usize, Some(String::new())),
    )?;
    session.fill(
        items,
        |item| {
            (item.length > 0 && !item.is_in_sheet())
                .then(|| item.object.text(0, item.length.min(Node::VALUE_CHARS) as i32))
        },
        |item, text| {
            let own = text.chars().filter(|c| *c != EMBEDDED).take(Node::VALUE_CHARS).collect();
            // The text of a rich editor is in its children.
            let is_rich =
                item.role() == Role::Textbox && toolkit == Toolkit::Chromium && text.contains(EMBEDDED);
            (item.value, item.length) = if is_rich { (None, 0) } else { (Some(own), item.length) };
        },
    )?;
    // GTK 4 hands out the text of an entry that shows dots for it.
    let may_be_masked =
        |item: &Item| toolkit == Toolkit::Gtk4 && item.length > 0 && !item.bits.contains(Bits::MULTI_LINE);
    session.fill(
        items,
        |item| may_be_masked(item).then(|| item.object.first_glyph()),
        |item, glyph| {
            if item.value.as_ref().is_some_and(|value| !value.starts_with(&glyph)) {
                (item.kind, item.value, item.length) = (Kind::PASSWORD, None, 0);
            }
        },
    )?;
    for item in items {
        let is_prose = matches!(item.role(), Role::Paragraph | Role::Heading | Role::Text);
        if is_prose
            && item.has_text(toolkit)
            && !item.bits.contains(Bits::EDITABLE)
            && item.length <= Node::VALUE_CHARS
        {
            item.name = item.value.take().unwrap_or_default();
        }
    }
    Ok(())
}

/// Stands in a text for a child object.
const EMBEDDED: char = '\u{fffc}';

fn date_parts(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    let toolkit = session.app.toolkit;
    session.fill(
        items,
        |item| (item.is_date_part(toolkit) && item.length == 0).then(|| item.object.attributes()),
        |item, attributes| {
            // One that shows its placeholder says 0. A real zero is 00.
            let is_unset = |shown: &String| shown == "0" && attributes.contains_key("placeholder");
            let shown = attributes.get("valuetext").cloned();
            item.value = shown.map(|shown| if is_unset(&shown) { String::new() } else { shown });
        },
    )
}

fn numbers(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    let has_range = |item: &Item| {
        matches!(item.role(), Role::Slider | Role::SpinButton | Role::ProgressBar | Role::Meter)
    };
    // Some toolkits keep numbers in single precision, and the digits beyond it are noise.
    let tidy = |number: f64| {
        (number as f32).to_string().parse().ok().filter(|_| number.abs() < 1e7).unwrap_or(number)
    };
    session.fill(
        items,
        |item| (has_range(item) && item.value.is_none()).then(|| item.object.number()),
        |item, number| item.value = Some(tidy(number).to_string()),
    )?;
    let least = |item: &&mut Item| has_range(item).then(|| item.object.least());
    session.fill(items, least, |item, least| item.range.0 = Some(tidy(least)))?;
    let most = |item: &&mut Item| has_range(item).then(|| item.object.most());
    session.fill(items, most, |item, most| item.range.1 = Some(tidy(most)))
}

/// A combo box's value is its chosen option. GTK 3 and Qt give that as its name.
fn choices(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    let toolkit = session.app.toolkit;
    let mut boxes: Vec<_> =
        items.iter_mut().filter(|item| item.role() == Role::Combobox && item.value.is_none()).collect();
    match toolkit {
        Toolkit::Qt => boxes.iter_mut().for_each(|item| item.value = Some(item.name.clone())),
        Toolkit::Chromium => session.fill(
            &mut boxes,
            |item| Some(item.object.child(0)),
            |item, list| item.other = Some(list),
        )?,
        _ => boxes.iter_mut().for_each(|item| item.other = Some(item.object.clone())),
    }
    let lists: Vec<_> = boxes.iter_mut().map(|item| item.other.take()).collect();
    let mut pairs: Vec<_> = boxes.iter_mut().zip(lists).collect();
    session.fill(
        &mut pairs,
        |(_, list)| list.as_ref().map(Object::selected_child),
        |(item, _), chosen| item.other = Some(chosen),
    )?;
    session.fill(
        &mut boxes,
        |item| item.other.as_ref().map(Object::name),
        |item, name| item.value = Some(name),
    )?;
    for item in boxes {
        item.other = None;
        if item.value.as_ref() == Some(&item.name) {
            item.name.clear();
        }
    }
    Ok(())
}

/// A control without a name goes by its label, else its tooltip, else its placeholder.
fn labels(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    let toolkit = session.app.toolkit;
    let mut nameless: Vec<_> = items.iter_mut().filter(|item| item.lacks_label()).collect();

    session.fill(&mut nameless, |item| Some(item.object.label()), |item, label| item.other = Some(label))?;
    session.fill(
        &mut nameless,
        |item| item.other.as_ref().map(Object::name),
        |item, name| item.set_name(name, toolkit),
    )?;
    session.fill(
        &mut nameless,
        |item| item.name.is_empty().then(|| item.object.description()),
        |item, text| item.set_name(text.chars().take(LABEL_CHARS).collect(), toolkit),
    )?;
    let is_bare_field = |item: &Item| item.name.is_empty() && item.role() == Role::Textbox;
    session.fill(
        &mut nameless,
        |item| is_bare_field(item).then(|| item.object.attributes()),
        |item, mut attributes| item.name = attributes.remove("placeholder-text").unwrap_or_default(),
    )
}
