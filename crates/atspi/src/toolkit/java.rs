//! Swing, through java-atk-wrapper (0.40).

use atspi_common::CoordType;
use deskhand_core::platform::AppTraits;
use deskhand_protocol::{Rect, Result, Role};

use super::contract::{Choice, Fleeting, Profile, Prose, ScrollBars, TextEntry, Toolkit, Visibility};
use crate::bus::{ChangeRoute, Object, Session};
use crate::item::{Item, Setting};
use crate::vocabulary::{AtspiRole, AtspiState};

const PROFILE: Profile = Profile {
    name: "Java",
    traits: AppTraits { wheel_only_scrolls: true, ..Profile::STANDARD.traits },
    tells_window_inset: false,
    tells_hidden_menu_entries: true,
    prose: Prose::InText,
    counts_utf16: true,
    fleeting: Fleeting::AllRows,
    has_headers_without_rows: false,
    choice: Choice::Name,
    // Asking for its own socket makes the bridge send events from then on, and the event for a typed emoji
    // aborts the virtual machine. Its actions run on another thread, so they cannot deadlock it.
    change_route: ChangeRoute::BusOnly,
    text_entry: TextEntry::Request,
    scroll_bars: ScrollBars::Immovable,
    ..Profile::STANDARD
};

pub struct Java;

impl Toolkit for Java {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// A frame has no place of its own. Its root pane fills it.
    fn window_anchor(&self, session: &mut Session<'_>, window: &Object) -> Result<Object> {
        Ok(session.one(window.child(0))?.unwrap_or_else(|| window.clone()))
    }

    fn normalize(&self, item: &mut Item) {
        // A row is whatever widget draws it, which is mostly a label.
        let is_row = item.atspi_role == AtspiRole::Label && item.has(AtspiState::Transient);
        match (item.own_role, item.context.parent_role) {
            (_, Role::Table) if is_row => item.own_role = Role::Cell,
            (_, Role::List) if is_row => item.own_role = Role::ListItem,
            (_, Role::Tree | Role::TreeItem) if item.atspi_role == AtspiRole::Label => {
                item.own_role = Role::TreeItem
            }
            // A table lists all of its cells, however many they are.
            (Role::Table, _) => item.states.insert(AtspiState::ManagesDescendants),
            // Every component says that it takes the focus.
            (Role::Generic | Role::Group | Role::Text, _) => item.states.remove(AtspiState::Focusable),
            _ => {}
        }
    }

    /// The list of a combo box that has never been opened is not even visible.
    fn visibility_by_states(&self, item: &Item, _: &Item) -> Option<Visibility> {
        let is_closed = item.context.setting == Setting::Select && !item.has(AtspiState::Showing);
        (is_closed && item.own_role != Role::ScrollBar).then_some(Visibility::InClosedMenu)
    }

    /// An entry of an open menu is placed as if it lay in the entry that opened the menu. Its place within its
    /// popup is right. One whose popup cannot be found is left without a place, so that no click misses it.
    fn correct_claims(
        &self,
        session: &mut Session<'_>,
        claims: &mut [(&mut Item, Option<Rect>)],
    ) -> Result<()> {
        let is_entry =
            |item: &Item| item.context.setting == Setting::Menu && item.context.parent_role == Role::Menu;
        let mut entries: Vec<_> = claims.iter_mut().filter(|(item, _)| is_entry(item)).collect();
        if entries.is_empty() {
            return Ok(());
        }
        let popups = open_popups(session)?;
        let within = session.all(entries.iter().map(|(item, _)| item.object.extents(CoordType::Parent)))?;
        for ((item, claim), within) in entries.iter_mut().zip(within) {
            let popup = popups.iter().find(|(_, entries)| entries.contains(&item.object));
            *claim = popup.zip(within).map(|((popup, _), within)| within.translate(popup.x, popup.y));
        }
        Ok(())
    }

    /// A combo box is named by its choice, and does not know its label. The label before it knows the box.
    fn read_details(&self, session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
        for item in items.iter_mut().filter(|item| item.role() == Role::Combobox && item.name.is_empty()) {
            let (parent, index) = (session.one(item.object.parent())?, session.one(item.object.index())?);
            if let (Some(parent), Some(index @ 1..)) = (parent, index)
                && let Some(label) = session.one(parent.child(index - 1))?
                && session.one(label.labelled())?.as_ref() == Some(&item.object)
            {
                item.name = session.one(label.name())?.unwrap_or_default();
            }
        }
        Ok(())
    }

    /// The bridge passes text in Java's own encoding, which differs from UTF-8 beyond U+FFFF.
    fn takes_text(&self, text: &str) -> bool {
        text.chars().all(|c| c.len_utf16() == 1)
    }

    /// The bridge accepts a number, and does nothing.
    fn takes_number(&self, _: &Item) -> bool {
        false
    }
}

/// The place and the entries of each open menu. It fills a panel in the layered pane of some window.
fn open_popups(session: &mut Session<'_>) -> Result<Vec<(Rect, Vec<Object>)>> {
    let mut panels = session.windows()?;
    for _ in ["root panes", "layered panes", "panels"] {
        let roles = session.all(panels.iter().map(Object::role))?;
        let leads_on = |role: AtspiRole| role != AtspiRole::Panel;
        let outer =
            panels.iter().zip(roles).filter(|(_, role)| role.is_some_and(|role| leads_on(role.named())));
        panels =
            session.all(outer.map(|(each, _)| each.children()))?.into_iter().flatten().flatten().collect();
    }
    let mut popups = Vec::new();
    for panel in panels {
        if let Some(menu) = session.one(panel.child(0))?
            && session.one(menu.role())? == Some(AtspiRole::PopupMenu.into())
            && let Some(place) = session.one(panel.extents(CoordType::Screen))?
        {
            popups.push((place, session.one(menu.children())?.unwrap_or_default()));
        }
    }
    Ok(popups)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_that_draws_a_row_has_the_role_of_that_row() {
        let role_in = |parent_role| {
            let mut label = Item::sample(AtspiRole::Label, &[AtspiState::Transient]);
            label.context.parent_role = parent_role;
            Java.normalize(&mut label);
            label.role()
        };
        let parents = [Role::Table, Role::List, Role::Tree, Role::Group];
        assert_eq!(parents.map(role_in), [Role::Cell, Role::ListItem, Role::TreeItem, Role::Text]);
    }
}
