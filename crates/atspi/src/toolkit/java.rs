//! Swing, through java-atk-wrapper (0.40).

use deskhand_protocol::{Result, Role};

use super::contract::{Fleeting, Profile, Prose, TextEntry, Toolkit, Visibility};
use crate::bus::{ChangeRoute, Object, Session};
use crate::item::{Item, Setting};
use crate::vocabulary::{AtspiRole, AtspiState};

const PROFILE: Profile = Profile {
    name: "Java",
    tells_window_inset: false,
    tells_hidden_menu_entries: true,
    prose: Prose::InText,
    counts_utf16: true,
    fleeting: Fleeting::AllRows,
    has_headers_without_rows: false,
    change_route: ChangeRoute::Separate,
    text_entry: TextEntry::Request,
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
