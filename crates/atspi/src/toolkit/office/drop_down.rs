//! LibreOffice builds its drop-down lists itself. Each is a box with a field, a hidden combo box that
//! holds nothing, and the toggle button that opens the list. The field is hidden too unless it takes text.

use deskhand_protocol::{Result, Role};

use crate::bus::{Object, Session};
use crate::geometry::Window;
use crate::item::Item;
use crate::vocabulary::{AtspiRole, AtspiState};

/// The field of the list that each object is part of, if it is part of one.
fn fields_of(session: &mut Session<'_>, objects: &[Object]) -> Result<Vec<Option<Object>>> {
    let mut boxes: Vec<(Option<Object>, Vec<Object>, Option<Object>)> = session
        .all(objects.iter().map(Object::parent))?
        .into_iter()
        .map(|parent| (parent, Vec::new(), None))
        .collect();
    session.fill(
        &mut boxes,
        |(parent, ..)| parent.as_ref().map(Object::children),
        |(_, parts, _), all| *parts = all,
    )?;
    session.fill(
        &mut boxes,
        |(_, parts, _)| (parts.len() == 3).then(|| parts[1].role()),
        |(_, parts, field), role| *field = (role.named() == AtspiRole::ComboBox).then(|| parts[0].clone()),
    )?;
    Ok(boxes.into_iter().map(|(.., field)| field).collect())
}

/// Calls the button of a list that takes no text a combo box.
pub fn recognize(session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
    let may_be = |item: &&mut &mut Item| {
        item.atspi_role == AtspiRole::ToggleButton && item.context.parent_role == Role::Generic
    };
    let buttons: Vec<_> = items.iter_mut().filter(may_be).collect();
    let fields = fields_of(session, &buttons.iter().map(|button| button.object.clone()).collect::<Vec<_>>())?;
    session.fill(
        &mut buttons.into_iter().zip(fields).collect::<Vec<_>>(),
        |(_, field)| field.as_ref().map(Object::states),
        |(button, _), states| {
            if !states.contains(AtspiState::Visible) {
                button.own_role = Role::Combobox;
            }
        },
    )
}

/// Such a field, in a toolbar or the sidebar, shows a property of the document, and goes back to that unless Enter is pressed in it. In a
/// dialog, Enter would confirm the whole dialog.
pub fn is_field_of_main_window(session: &mut Session<'_>, window: &Window, item: &Item) -> Result<bool> {
    if fields_of(session, std::slice::from_ref(&item.object))? != [Some(item.object.clone())] {
        return Ok(false);
    }
    Ok(session.one(window.object.role())? == Some(AtspiRole::Frame.into()))
}
