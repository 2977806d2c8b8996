//! Says each thing once: a control takes its name from the text in or beside it, and text that
//! only repeats a name goes.

use std::collections::HashSet;

use deskhand_protocol::{Role, State};

use super::entry::{Entry, Kept, Label};
use crate::platform::Node;

/// Text that says nothing: space, or a list's bullet.
pub(super) fn is_filler(node: &Node) -> bool {
    node.role == Role::Text
        && node.value.is_none()
        && node.name.chars().all(|c| c.is_whitespace() || "•◦▪■".contains(c))
}

fn is_text(kept: &Kept) -> bool {
    kept.entry.node.role == Role::Text && kept.entry.node.value.is_none() && kept.children.is_empty()
}

fn is_field(role: Role) -> bool {
    use Role::*;
    matches!(role, Checkbox | Combobox | Radio | Slider | SpinButton | Switch | Textbox)
}

/// A label without its colon, or the underscore that marks its access key.
fn bare(label: &str) -> String {
    label.trim().trim_end_matches(':').replace('_', "")
}

fn take_name(entry: &mut Entry, name: String, from: &Entry) {
    entry.node.name = name;
    entry.label = from
        .label
        .clone()
        .or_else(|| Some(Label { handle: from.node.handle.clone(), name: from.own_name.clone() }));
}

/// Drops each label that stands next to its field, and lets it name a field that has no name.
pub(super) fn pair(kept: &mut [Kept], siblings: &mut Vec<usize>, in_document: bool) {
    let mut absorbed = vec![false; siblings.len()];
    for place in 1..siblings.len() {
        let follows_text = place > 1 && !absorbed[place - 2] && is_text(&kept[siblings[place - 2]]);
        let Ok([before, after]) = kept.get_disjoint_mut([siblings[place - 1], siblings[place]]) else {
            continue;
        };
        let same = |a: &Kept, b: &Kept| bare(&a.entry.node.name) == bare(&b.entry.node.name);
        if is_text(before) && is_field(after.entry.node.role) {
            if after.entry.node.name.is_empty() && before.entry.node.name.ends_with(':') {
                take_name(&mut after.entry, before.entry.node.name.clone(), &before.entry);
            }
            absorbed[place - 1] |= same(before, after);
        } else if is_text(after)
            && matches!(before.entry.node.role, Role::Checkbox | Role::Radio | Role::Switch)
        {
            // A browser may miss that a box got its label, if it described the box before the words had
            // arrived. Where words also come before a box, either may be its label.
            if in_document && before.entry.node.name.is_empty() && !follows_text && is_beside(before, after) {
                take_name(&mut before.entry, after.entry.node.name.clone(), &after.entry);
            }
            absorbed[place] = same(before, after);
        }
    }
    let mut absorbed = absorbed.into_iter();
    siblings.retain(|_| absorbed.next() == Some(false));
}

/// Whether a text starts on a box's own line. What is off screen has no place to tell otherwise.
fn is_beside(toggle: &Kept, text: &Kept) -> bool {
    let both = toggle.entry.node.bounds.zip(text.entry.node.bounds);
    both.is_none_or(|(toggle, text)| (text.y..text.bottom()).contains(&toggle.center().y))
}

/// Whether the children are no more than the words and the picture on a button.
pub(super) fn is_mere_caption(kept: &[Kept], children: &[usize]) -> bool {
    const MOST_PARTS: usize = 3;
    const MOST_BYTES: usize = 120;
    let parts = || children.iter().map(|child| &kept[*child]);
    children.len() <= MOST_PARTS
        && parts().all(|part| is_text(part) || part.entry.node.role == Role::Image)
        && parts().map(|part| part.entry.node.name.len()).sum::<usize>() <= MOST_BYTES
}

/// Drops the children that only spell out or decorate an entry, and names it after them if it has no name.
pub(super) fn absorb(kept: &mut [Kept], entry: &mut Entry, children: &mut Vec<usize>) {
    match entry.node.role {
        Role::Textbox | Role::SpinButton => {
            // A rich editor has no value, and its text is in its children.
            if entry.node.value.is_some() || entry.node.states.has(State::Password) {
                children.retain(|child| !is_text(&kept[*child]));
            }
        }
        Role::Combobox => {
            absorb_shown_choice(kept, entry, children);
            absorb_caption(kept, entry, children);
        }
        role if role.is_control() || role == Role::Heading => absorb_caption(kept, entry, children),
        _ => share_name(kept, entry, children),
    }
}

/// A select that takes no text may show its choice in a button, or in a field that is read-only.
fn absorb_shown_choice(kept: &[Kept], select: &mut Entry, children: &mut Vec<usize>) {
    let place_of = |role| children.iter().position(|child| kept[*child].entry.node.role == role);
    let choice = match (place_of(Role::Button), place_of(Role::Textbox)) {
        (Some(button), None) => Some(kept[children.remove(button)].entry.node.name.clone()),
        (_, Some(field)) if kept[children[field]].entry.node.states.has(State::ReadOnly) => {
            kept[children.remove(field)].entry.node.value.clone()
        }
        _ => None,
    };
    if select.node.value.is_none() {
        select.node.value = choice.filter(|choice| !choice.is_empty());
    }
}

/// The children with one of these roles that are drawn on a control. A tab may also hold its whole page,
/// which lies outside it.
fn drawn_on(kept: &[Kept], control: &Node, children: &[usize], roles: &[Role]) -> Vec<usize> {
    let is_drawn_on = |child: &Kept| {
        let lies_within = match control.bounds.zip(child.entry.node.bounds) {
            Some((outer, inner)) => outer.contains(inner.center()),
            None => control.role != Role::Tab,
        };
        roles.contains(&child.entry.node.role) && child.children.is_empty() && lies_within
    };
    children.iter().copied().filter(|child| is_drawn_on(&kept[*child])).collect()
}

fn absorb_caption(kept: &[Kept], entry: &mut Entry, children: &mut Vec<usize>) {
    let role = entry.node.role;
    let words = drawn_on(kept, &entry.node, children, &[Role::Text, Role::Cell]);
    let pictures = drawn_on(kept, &entry.node, children, &[Role::Image]);
    let is_whole_caption = words.len() <= 1 || words.len() + pictures.len() == children.len();
    let sources = if words.is_empty() { &pictures } else { &words };
    if is_whole_caption && let Some(first) = sources.first() {
        let mut names: Vec<_> = sources.iter().map(|child| kept[*child].entry.node.name.as_str()).collect();
        names.dedup();
        let name = names.join(" ");
        if role == Role::Combobox {
            entry.node.value.get_or_insert(name);
        } else if entry.node.name.is_empty() || entry.node.name != name && bare(&entry.node.name) == name {
            take_name(entry, name, &kept[*first].entry);
        }
    }
    // What follows the label of a menu entry is its shortcut.
    let is_named_entry = matches!(role, Role::MenuItem | Role::MenuItemCheckbox | Role::MenuItemRadio)
        && !entry.node.name.is_empty();
    let is_repeated = |child: &usize| {
        let text = &kept[*child].entry.node.name;
        is_named_entry || entry.node.name.contains(text) || entry.node.value.as_ref() == Some(text)
    };
    let absorbed: HashSet<_> = words.iter().filter(|child| is_repeated(child)).chain(&pictures).collect();
    children.retain(|child| !absorbed.contains(child));
}

/// A group's caption is not repeated, and a group of one nameless control is that control's name.
fn share_name(kept: &mut [Kept], entry: &Entry, children: &mut Vec<usize>) {
    if entry.node.name.is_empty() {
        return;
    }
    if children.len() > 1 {
        children.retain(|child| !(is_text(&kept[*child]) && kept[*child].entry.node.name == entry.node.name));
    }
    // A field may come with a nameless button that opens its list.
    let is_nameless =
        |child: &usize, role| kept[*child].entry.node.name.is_empty() && kept[*child].entry.node.role == role;
    let control = match children[..] {
        [only] if kept[only].entry.node.role.is_control() && kept[only].entry.node.name.is_empty() => only,
        [field, button] if is_nameless(&field, Role::Textbox) && is_nameless(&button, Role::Button) => field,
        _ => return,
    };
    if matches!(entry.node.role, Role::Group | Role::Toolbar) {
        take_name(&mut kept[control].entry, entry.node.name.clone(), entry);
    }
}
