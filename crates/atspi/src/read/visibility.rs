//! Whether a child can be seen, judged first by its states and then by its place.

use deskhand_core::platform::Scope;
use deskhand_protocol::Role;

use crate::geometry::WindowRect;
use crate::item::Item;
use crate::toolkit::{Toolkit, Visibility};
use crate::vocabulary::AtspiState;

/// `view` is what the child's scrolling ancestors let one see, if it has any.
pub fn by_states(toolkit: &dyn Toolkit, item: &Item, parent: &Item, view: Option<WindowRect>) -> Visibility {
    if let Some(visibility) = toolkit.visibility_by_states(item, parent) {
        return visibility;
    }
    if item.has(AtspiState::Defunct) {
        return Visibility::Hidden;
    }
    if item.has(AtspiState::Showing) && !item.off_screen && !parent.off_screen {
        return Visibility::OnScreen;
    }
    let is_visible = item.has(AtspiState::Visible);
    if item.drops_down() {
        let would_be_visible = toolkit.profile().tells_hidden_menu_entries && parent.role() != Role::Combobox;
        return if would_be_visible && !is_visible { Visibility::Hidden } else { Visibility::InClosedMenu };
    }
    // A tab that is not the current one may hold its whole page.
    if !is_visible || item.role() == Role::ScrollBar || parent.role() == Role::Tab {
        return Visibility::Hidden;
    }
    if view.is_some() || parent.off_screen { Visibility::ScrolledAway } else { Visibility::Hidden }
}

/// For a child that is on screen by its states, and whose place has been asked for.
pub fn by_place(toolkit: &dyn Toolkit, item: &Item, view: Option<WindowRect>) -> Visibility {
    if let Some(visibility) = toolkit.visibility_by_place(item) {
        return visibility;
    }
    let Some((bounds, view)) = item.bounds.zip(view) else { return Visibility::OnScreen };
    // A menu floats above whatever scrolls.
    if bounds.is_empty() || item.role() == Role::Menu || view.intersection(bounds).is_some() {
        return Visibility::OnScreen;
    }
    Visibility::ScrolledAway
}

pub fn is_wanted(visibility: Visibility, item: &Item, scope: Scope) -> bool {
    match visibility {
        Visibility::OnScreen => true,
        Visibility::ScrolledAway => scope.off_screen && (!scope.only_menus || item.drops_down()),
        Visibility::InClosedMenu => scope.off_screen,
        Visibility::Hidden => false,
    }
}

#[cfg(test)]
mod tests {
    use deskhand_protocol::Rect;

    use super::*;
    use crate::item::Setting;
    use crate::toolkit::recognize;
    use crate::vocabulary::AtspiRole;
    use crate::vocabulary::AtspiState::{Defunct, Showing, Visible};

    const VIEW: Option<WindowRect> = Some(WindowRect(Rect { x: 0.0, y: 0.0, width: 100.0, height: 100.0 }));

    #[test]
    fn what_does_not_show_is_scrolled_away_only_where_something_scrolls() {
        let judge = |states: &[AtspiState], view| {
            let (item, parent) =
                (Item::sample(AtspiRole::Button, states), Item::sample(AtspiRole::Panel, &[]));
            by_states(&*recognize("gtk", ""), &item, &parent, view)
        };
        assert_eq!(judge(&[Showing, Visible], None), Visibility::OnScreen);
        assert_eq!(judge(&[Visible], VIEW), Visibility::ScrolledAway);
        assert_eq!(
            [judge(&[Visible], None), judge(&[], VIEW), judge(&[Showing, Defunct], None)],
            [Visibility::Hidden; 3]
        );
    }

    #[test]
    fn an_invisible_menu_entry_is_hidden_only_if_its_toolkit_can_tell() {
        let mut entry = Item::sample(AtspiRole::MenuItem, &[]);
        entry.context.setting = Setting::Menu;
        let judge =
            |name| by_states(&*recognize(name, ""), &entry, &Item::sample(AtspiRole::Menu, &[]), None);
        assert_eq!([judge("gtk"), judge("Qt")], [Visibility::Hidden, Visibility::InClosedMenu]);
    }

    #[test]
    fn only_a_menu_shows_outside_the_view() {
        let judge = |role| {
            let item =
                Item { bounds: Some(WindowRect(Rect::new(0, 150, 50, 20))), ..Item::sample(role, &[]) };
            by_place(&*recognize("Qt", ""), &item, VIEW)
        };
        assert_eq!(
            [judge(AtspiRole::Button), judge(AtspiRole::Menu)],
            [Visibility::ScrolledAway, Visibility::OnScreen]
        );
    }
}
