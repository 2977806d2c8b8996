//! The values of items, and the labels that are not their objects' own names.

use std::collections::HashMap;

use deskhand_protocol::{Result, Role};

use super::{identify, text};
use crate::bus::{Object, Session};
use crate::item::Item;
use crate::reader::Reader;
use crate::toolkit::Choice;
use crate::vocabulary::{AtspiRole, AtspiState};

/// The most that is taken of a description, which may be a whole paragraph of help.
const LABEL_CHARS: usize = 80;
const HINT_CHARS: usize = 40;

/// The items must have their states, roles and names.
pub fn complete(reader: &mut Reader<'_>, items: &mut [&mut Item]) -> Result<()> {
    let is_plain = |item: &Item| !item.is_in_sheet() && !item.is_text_run();
    let mut items: Vec<_> = items.iter_mut().filter(|item| is_plain(item)).map(|item| &mut **item).collect();
    text::values(reader, &mut items)?;
    numbers(&mut reader.session, &mut items)?;
    choices(reader, &mut items)?;
    improvised_buttons(&mut reader.session, &mut items)?;
    labels(reader, &mut items)?;
    reader.toolkit.read_details(&mut reader.session, &mut items)
}

fn numbers(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    let has_range = |item: &Item| {
        matches!(item.role(), Role::Slider | Role::SpinButton | Role::ProgressBar | Role::Meter)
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

/// Some toolkits keep numbers in single precision, and the digits beyond it are noise.
fn tidy(number: f64) -> f64 {
    if number.abs() >= 1e7 {
        return number;
    }
    (number as f32).to_string().parse().unwrap_or(number)
}

/// A combo box's value is its chosen option, which some toolkits also give as its name.
fn choices(reader: &mut Reader<'_>, items: &mut [&mut Item]) -> Result<()> {
    let lacks_value = |item: &&mut &mut Item| item.role() == Role::Combobox && item.value.is_none();
    let mut boxes: Vec<(_, Option<Object>)> =
        items.iter_mut().filter(lacks_value).map(|item| (item, None)).collect();
    let session = &mut reader.session;
    match reader.toolkit.profile().choice {
        Choice::Name => boxes.iter_mut().for_each(|(item, _)| item.value = Some(item.name.clone())),
        Choice::SelectionOfBox => boxes.iter_mut().for_each(|(item, list)| *list = Some(item.object.clone())),
        Choice::SelectionOfList => {
            session.fill(
                &mut boxes,
                |(item, _)| Some(item.object.child(0)),
                |(_, list), child| *list = Some(child),
            )?;
        }
    }
    let mut chosen: Vec<_> = boxes.into_iter().map(|(item, list)| (item, list, None)).collect();
    session.fill(
        &mut chosen,
        |(_, list, _)| list.as_ref().map(Object::selected_child),
        |(.., option), selected| *option = Some(selected),
    )?;
    session.fill(
        &mut chosen,
        |(.., option)| option.as_ref().map(Object::name),
        |(item, ..), name| item.value = Some(name),
    )?;
    for (item, ..) in chosen {
        if item.value.as_ref() == Some(&item.name) {
            item.name.clear();
        }
    }
    Ok(())
}

/// A page can make anything react to clicks, or make an empty box take the focus, as a slider's handle does.
fn improvised_buttons(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    let may_be = |item: &Item| {
        let is_plain = match item.atspi_role {
            AtspiRole::Section | AtspiRole::Panel | AtspiRole::Image | AtspiRole::Canvas => true,
            AtspiRole::Static | AtspiRole::Paragraph => item.name.is_empty(),
            _ => false,
        };
        item.context.in_page && is_plain && !item.has(AtspiState::Editable)
    };
    let promote = |item: &mut Item| (item.own_role, item.role_is_guessed) = (Role::Button, true);
    session.fill(
        items,
        |item| may_be(item).then(|| item.object.action_name(0)),
        |item, action| {
            if action == "click" {
                promote(item);
            }
        },
    )?;
    session.fill(
        items,
        |item| (may_be(item) && item.has(AtspiState::Focusable)).then(|| item.object.text_length()),
        |item, length| {
            if length == 0 {
                promote(item);
            }
        },
    )
}

/// A control without a name goes by its label, else its tooltip, else its placeholder.
fn labels(reader: &mut Reader<'_>, items: &mut [&mut Item]) -> Result<()> {
    use Role::*;
    let (toolkit, session) = (reader.toolkit, &mut reader.session);
    let is_menu_entry = |item: &Item| matches!(item.role(), MenuItem | MenuItemCheckbox | MenuItemRadio);
    let lacks_label = |item: &&mut &mut Item| {
        let is_control = matches!(
            item.role(),
            Button | Checkbox | Combobox | Radio | Slider | SpinButton | Switch | Textbox
        );
        let is_page_link = item.role() == Link && item.context.in_page;
        (is_control || is_page_link || is_menu_entry(item))
            && item.name.is_empty()
            && toolkit.may_ask_name(item)
    };
    let mut nameless: Vec<(_, std::option::Option<Object>)> =
        items.iter_mut().filter(lacks_label).map(|item| (item, None)).collect();
    session.fill(
        &mut nameless,
        |(item, _)| Some(item.object.label()),
        |(_, label), found| *label = Some(found),
    )?;
    session.fill(
        &mut nameless,
        |(_, label)| label.as_ref().map(Object::name),
        |(item, _), name| identify::set_name(toolkit, item, name),
    )?;
    // In GTK 4.18, the label of a menu's entry has no name either, but only its text.
    session.fill(
        &mut nameless,
        |(item, label)| {
            let label = label.as_ref().filter(|_| item.name.is_empty() && is_menu_entry(item))?;
            Some(label.text(0, -1))
        },
        |(item, _), text| identify::set_name(toolkit, item, text.chars().take(LABEL_CHARS).collect()),
    )?;
    session.fill(
        &mut nameless,
        |(item, _)| item.name.is_empty().then(|| item.object.description()),
        |(item, _), text| identify::set_name(toolkit, item, text.chars().take(LABEL_CHARS).collect()),
    )?;
    let may_have_attributes = |item: &Item| item.role() == Textbox || item.context.in_page;
    session.fill(
        &mut nameless,
        |(item, _)| (item.name.is_empty() && may_have_attributes(item)).then(|| item.object.attributes()),
        |(item, _), mut attributes| {
            item.name = attributes.remove("placeholder-text").unwrap_or_default();
            if item.context.in_page {
                item.hint = hint(&attributes);
            }
        },
    )
}

/// An element's id or classes, as a style sheet would write them.
fn hint(attributes: &HashMap<String, String>) -> String {
    let attribute = |name: &str| attributes.get(name).map_or("", |value| value.trim());
    let selector = match attribute("id") {
        "" => attribute("class").split_whitespace().map(|class| format!(".{class}")).collect(),
        id => format!("#{id}"),
    };
    selector.chars().take(HINT_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_is_the_id_or_else_the_classes() {
        let of =
            |id: &str, class: &str| hint(&[("id".into(), id.into()), ("class".into(), class.into())].into());
        assert_eq!([of("del", "icon"), of("", "icon  trash"), of("", "")], ["#del", ".icon.trash", ""]);
    }

    #[test]
    fn the_noise_of_single_precision_is_dropped_from_small_numbers_only() {
        assert_eq!([tidy(f64::from(0.1_f32)), tidy(123_456_789.0)], [0.1, 123_456_789.0]);
    }
}
