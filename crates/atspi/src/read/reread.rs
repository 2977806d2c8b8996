//! Reading again the elements that handles stand for.

use deskhand_protocol::{Point, Result};

use super::{detail, identify, text};
use crate::bus::Object;
use crate::item::{Identity, Item, Target};
use crate::reader::Reader;
use crate::toolkit::Visibility;
use crate::vocabulary::{AtspiRole, AtspiState};

/// The elements as a walk would give them. `None` stands for one that is gone.
pub fn items(reader: &mut Reader<'_>, targets: &[&Target]) -> Result<Vec<Option<Item>>> {
    let mut slots = resolve(reader, targets)?;
    let mut items: Vec<_> = slots.iter_mut().flatten().collect();
    if !reader.window.popups.is_empty() {
        for item in &mut items {
            item.offset = enclosing_offset(reader, item)?;
        }
    }
    text::place_runs(reader, &mut items)?;
    identify::places(reader, &mut items)?;
    for item in &mut items {
        item.off_screen |= reader.toolkit.visibility_by_place(item) == Some(Visibility::ScrolledAway);
    }
    detail::complete(reader, &mut items)?;
    Ok(slots)
}

/// The elements with their states, roles and own names. `None` stands for one that is gone.
pub fn resolve(reader: &mut Reader<'_>, targets: &[&Target]) -> Result<Vec<Option<Item>>> {
    let mut items = present_objects(reader, targets)?;
    let mut objects: Vec<_> = items.iter_mut().flatten().filter(|item| !item.is_text_run()).collect();
    identify::states_and_roles(reader, &mut objects)?;
    identify::styled_toggles(reader, &mut objects)?;
    objects.retain(|item| is_present(item));
    let (mut cells, mut others): (Vec<_>, Vec<_>) = objects.into_iter().partition(|item| item.is_in_sheet());
    identify::names(reader, &mut others)?;
    reader.toolkit.read_sheet_cells(&mut reader.session, &mut cells)?;

    let mut runs: Vec<_> = items.iter_mut().flatten().filter(|item| item.is_text_run()).collect();
    reader.session.fill(&mut runs, |run| Some(run.object.states()), |run, states| run.states = states)?;
    text::reread_runs(reader, &mut runs)?;

    for slot in &mut items {
        slot.take_if(|item| !is_present(item));
        if let Some(item) = slot {
            item.off_screen = !item.has(AtspiState::Showing);
        }
    }
    Ok(items)
}

/// Whether the app has neither removed nor hidden it. It may be scrolled away, or in a closed menu.
fn is_present(item: &Item) -> bool {
    if item.atspi_role == AtspiRole::Invalid || item.has(AtspiState::Defunct) {
        return false;
    }
    item.states.intersects(AtspiState::Visible | AtspiState::Showing)
        || item.drops_down()
        || item.is_in_sheet()
}

/// Asks anew for the objects that do not last.
fn present_objects(reader: &mut Reader<'_>, targets: &[&Target]) -> Result<Vec<Option<Item>>> {
    let start = |target: &&Target| match &target.identity {
        Identity::Descendant { ancestor, .. } => Some(ancestor.clone()),
        Identity::SheetCell { sheet: table, .. } | Identity::TableCell { table, .. } => Some(table.clone()),
        Identity::Object | Identity::TreeCell { .. } | Identity::TextRun { .. } => {
            Some(target.object.clone())
        }
    };
    let mut objects: Vec<Option<Object>> = targets.iter().map(start).collect();
    for depth in 0.. {
        let step = |(index, (target, object)): (usize, (&&Target, &Option<Object>))| match &target.identity {
            Identity::Descendant { path, .. } => Some((index, object.as_ref()?.child(*path.get(depth)?))),
            Identity::SheetCell { address, .. } | Identity::TableCell { address, .. } if depth == 0 => {
                Some((index, address.ask(object.as_ref()?)))
            }
            _ => None,
        };
        let (indices, queries): (Vec<_>, Vec<_>) =
            targets.iter().zip(&objects).enumerate().filter_map(step).unzip();
        if queries.is_empty() {
            break;
        }
        for (index, object) in indices.into_iter().zip(reader.session.all(queries)?) {
            objects[index] = object;
        }
    }
    let item = |(target, object): (&&Target, Option<Object>)| {
        Some(Item { identity: target.identity.clone(), ..Item::new(object?, target.context) })
    };
    Ok(targets.iter().zip(objects).map(item).collect())
}

/// The offset of the popup that an item lies in.
fn enclosing_offset(reader: &mut Reader<'_>, item: &Item) -> Result<Point> {
    let line = reader.session.ancestry(&item.object, &reader.window.object)?;
    let mut line: Vec<_> = line.into_iter().map(|object| Item::new(object, item.context)).collect();
    identify::places(reader, &mut line.iter_mut().collect::<Vec<_>>())?;
    for ancestor in &mut line {
        if identify::follow_popup(reader, ancestor)? {
            return Ok(ancestor.offset);
        }
    }
    Ok(Point::default())
}
