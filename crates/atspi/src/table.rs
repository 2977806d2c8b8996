//! The rows of a list, tree or table that may be too long to read whole.

use deskhand_core::platform::Scope;
use deskhand_protocol::{Point, Rect, Result, Role};

use super::app::{Session, Toolkit};
use super::atspi::Object;
use super::item::{Cell, Item};
use super::sheet::Address;
use super::window::Frame;

/// No row is lower than this, which bounds how many can be in view.
const ROW_HEIGHT: f64 = 12.0;
const MAX_COLUMNS: i32 = 64;
const HEADER: i32 = -1;

pub struct Children {
    pub objects: Vec<Object>,
    /// The places of those whose objects are not the same from one read to the next.
    pub cells: Vec<(Object, Cell)>,
    /// Whether there are others.
    pub partial: bool,
}

/// The headers and the cells that the scope may want.
pub fn children(
    session: &mut Session<'_>,
    frame: &Frame,
    table: &Item,
    view: Rect,
    scope: Scope,
) -> Result<Children> {
    let object = &table.object;
    let room = i32::try_from(scope.max_nodes).unwrap_or(i32::MAX);
    let is_table = session.one(object.interfaces())?.unwrap_or_default().iter().any(|name| name == "Table");
    if !is_table {
        let count = session.one(object.child_count())?.unwrap_or(0);
        let children = session.all((0..count.min(room)).map(|index| object.child(index)))?;
        return Ok(Children {
            objects: children.into_iter().flatten().collect(),
            cells: Vec::new(),
            partial: count > room,
        });
    }
    let rows = session.one(object.rows())?.unwrap_or(0).max(0);
    let columns = session.one(object.columns())?.unwrap_or(0).clamp(1, MAX_COLUMNS);
    let in_view = (view.height / ROW_HEIGHT) as i32 + 2;
    let count = if scope.off_screen { (room / columns).max(in_view) } else { in_view };
    let top = if rows > count || !scope.off_screen { top_row(session, frame, object, view)? } else { 0 };
    let first = (top.saturating_add(in_view).saturating_sub(count)).clamp(0, rows);
    let last = first.saturating_add(count).min(rows);

    // Qt looks for a header by way of the first row.
    let headed = session.app.toolkit != Toolkit::Qt || rows > 0 && table.role() != Role::List;
    let addresses = headed.then_some(HEADER).into_iter().chain(first..last);
    let addresses: Vec<_> =
        addresses.flat_map(|row| (0..columns).map(move |column| Address { row, column })).collect();
    let ask = |at: &Address| {
        if at.row == HEADER { object.column_header(at.column) } else { object.cell(at.row, at.column) }
    };
    let found = addresses.iter().zip(session.all(addresses.iter().map(ask))?);
    let found: Vec<_> = found.filter_map(|(at, cell)| Some((*at, cell?))).collect();
    let is_fleeting = session.app.toolkit == Toolkit::Qt && table.role() == Role::Tree;
    let cells = if is_fleeting { places(session, object, &found)? } else { Vec::new() };
    Ok(Children {
        objects: found.into_iter().map(|(_, cell)| cell).collect(),
        cells,
        partial: last - first < rows,
    })
}

fn places(
    session: &mut Session<'_>,
    table: &Object,
    found: &[(Address, Object)],
) -> Result<Vec<(Object, Cell)>> {
    let rows: Vec<_> = found.chunk_by(|a, b| a.0.row == b.0.row).collect();
    let names = session.all(rows.iter().map(|row| row[0].1.name()))?;
    let mut cells = Vec::new();
    for (row, name) in rows.into_iter().zip(names) {
        let row_name = Some(name.unwrap_or_default());
        let place = |address| Cell { table: table.clone(), address, row_name: row_name.clone() };
        cells.extend(row.iter().map(|(address, object)| (object.clone(), place(*address))));
    }
    Ok(cells)
}

/// A row at, or just above, the top of the view.
fn top_row(session: &mut Session<'_>, frame: &Frame, table: &Object, view: Rect) -> Result<i32> {
    const BELOW_HEADER: f64 = 40.0;
    let point = Point::new(view.x + view.width.min(80.0) / 2.0, view.y + BELOW_HEADER.min(view.height / 2.0));
    let Some(cell) = session.one(table.child_at(frame.to_toolkit(point)))? else { return Ok(0) };
    let Some(index) = session.one(cell.index())? else { return Ok(0) };
    let row = session.one(table.row_of(index))?.unwrap_or(0);
    Ok(row.saturating_sub((BELOW_HEADER / ROW_HEIGHT) as i32 + 1).max(0))
}
