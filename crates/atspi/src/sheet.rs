//! A spreadsheet's cells. A sheet has billions, so they are asked for by address.

use std::cmp::max_by_key;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use deskhand_core::platform::{Node, Scope};
use deskhand_protocol::{Point, Rect, Result};

use super::app::Session;
use super::atspi::Object;
use super::item::{Cell, Item, Setting};
use super::roles::{Bits, Kind};
use super::window::Frame;

/// Beyond the view, reading goes on in bands of this many rows until one is empty.
const BAND: i32 = 32;
/// More than any screen shows. Hidden rows can put any number between two corners of the view.
const MAX_IN_VIEW: usize = 20_000;

/// Both count from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    pub row: i32,
    pub column: i32,
}

impl Address {
    /// Reads `B7`, also as the last word of a name such as `Cell B7`.
    fn parse(name: &str) -> Option<Self> {
        name.split_whitespace().rev().find_map(|word| {
            let (letters, digits) = word.split_at(word.find(|c: char| !c.is_ascii_uppercase())?);
            let column =
                letters.bytes().take(4).fold(0, |sum, letter| sum * 26 + i32::from(letter - b'A') + 1);
            let row = digits.parse::<i32>().ok().filter(|row| *row > 0 && column > 0)?;
            Some(Self { row: row - 1, column: column - 1 })
        })
    }

    /// The cells above it and to its left.
    fn before(self) -> [Self; 2] {
        [Self { row: self.row - 1, ..self }, Self { column: self.column - 1, ..self }]
    }

    fn name(self) -> String {
        let places = std::iter::successors(Some(self.column), |rest| (*rest >= 26).then(|| rest / 26 - 1));
        let letters: Vec<char> = places.map(|place| char::from(b'A' + (place % 26) as u8)).collect();
        format!("{}{}", letters.iter().rev().collect::<String>(), self.row + 1)
    }
}

/// The cells that hold something, the first in view, and the empty ones just below or to the right of
/// content, where the next entry is likely to go. Also whether there may be others that hold something.
pub fn cells(
    session: &mut Session<'_>,
    frame: &Frame,
    sheet: &Object,
    view: Rect,
    scope: Scope,
) -> Result<(Vec<Item>, bool)> {
    let corners =
        [Point::new(view.x + 2.0, view.y + 2.0), Point::new(view.right() - 3.0, view.bottom() - 3.0)];
    let lift = frame.lift.map_or(0.0, |lift| lift.by);
    let corners =
        corners.map(|point| frame.to_toolkit(point)).map(|point| Point { y: point.y - lift, ..point });
    let corners = session.all(corners.map(|point| sheet.child_at(point)))?;
    let names = session.all(corners.iter().flatten().map(Object::name))?;
    let addresses: Vec<_> = names.iter().flatten().filter_map(|name| Address::parse(name)).collect();
    let [first, last] = addresses[..] else { return Ok((Vec::new(), true)) };
    let (rows, columns) = (first.row..=last.row, first.column..=last.column);

    let mut cells = read(session, sheet, block(rows.clone(), columns.clone()).take(MAX_IN_VIEW))?;
    let at_edge = |cell: &Item| {
        is_filled(cell) && address(cell).is_some_and(|at| at.row == last.row || at.column == last.column)
    };
    let mut partial = first != Address { row: 0, column: 0 } || cells.iter().any(at_edge);
    if scope.off_screen {
        let is_in_view = |at: &Address| rows.contains(&at.row) && columns.contains(&at.column);
        partial = beyond(session, sheet, last, is_in_view, scope.max_nodes, &mut cells)?;
    } else {
        let filled: HashSet<_> = cells.iter().filter(|cell| is_filled(cell)).filter_map(address).collect();
        cells.retain(|cell| {
            address(cell).is_some_and(|at| {
                at == first || filled.contains(&at) || at.before().iter().any(|each| filled.contains(each))
            })
        });
    }
    let query = |cell: &Item| (!cell.off_screen).then(|| cell.object.bits());
    session.fill(&mut cells, query, |cell, bits| {
        // A hidden row or column lies between those in view.
        (cell.bits, cell.off_screen) = (bits, !bits.contains(Bits::VISIBLE));
    })?;
    Ok((cells, partial))
}

/// Adds the filled cells outside the view, and tells whether it ran out of room.
fn beyond(
    session: &mut Session<'_>,
    sheet: &Object,
    corner: Address,
    is_in_view: impl Fn(&Address) -> bool,
    room: usize,
    cells: &mut Vec<Item>,
) -> Result<bool> {
    const MARGIN: i32 = 4;
    let right_edge = |cells: &[Item]| {
        cells.iter().filter(|cell| is_filled(cell)).filter_map(address).map(|at| at.column).max()
    };
    let mut last_column = right_edge(cells).unwrap_or(corner.column) + MARGIN;
    let mut top = 0;
    while cells.len() < room {
        let addresses = block(top..=top + BAND - 1, 0..=last_column).filter(|at| !is_in_view(at));
        let mut band = read(session, sheet, addresses)?;
        band.retain(is_filled);
        let wanted = right_edge(&band).map_or(0, |edge| edge + MARGIN);
        if wanted > last_column {
            last_column = wanted + MARGIN;
            continue;
        }
        if band.is_empty() && top > corner.row {
            break;
        }
        band.iter_mut().for_each(|cell| cell.off_screen = true);
        cells.append(&mut band);
        top += BAND;
    }
    cells.sort_by_key(address);
    Ok(cells.len() >= room)
}

fn block(rows: RangeInclusive<i32>, columns: RangeInclusive<i32>) -> impl Iterator<Item = Address> {
    rows.flat_map(move |row| columns.clone().map(move |column| Address { row, column }))
}

fn address(cell: &Item) -> Option<Address> {
    cell.cell.as_ref().map(|cell| cell.address)
}

fn is_filled(cell: &Item) -> bool {
    cell.value.as_ref().is_some_and(|text| !text.is_empty())
}

/// The cells with their text.
pub fn read(
    session: &mut Session<'_>,
    sheet: &Object,
    addresses: impl Iterator<Item = Address>,
) -> Result<Vec<Item>> {
    let addresses: Vec<_> = addresses.collect();
    let objects = session.all(addresses.iter().map(|at| sheet.cell(at.row, at.column)))?;
    let cell = |(at, object): (Address, Option<Object>)| {
        let mut item = Item::new(object?, Setting::Plain);
        (item.cell, item.kind, item.bits, item.name) = (
            Some(Cell { table: sheet.clone(), address: at, row_name: None }),
            Kind::CELL,
            Bits::ENABLED,
            at.name(),
        );
        Some(item)
    };
    let mut cells: Vec<_> = addresses.into_iter().zip(objects).filter_map(cell).collect();
    texts(session, &mut cells)?;
    Ok(cells)
}

/// Calc gives a cell's length and first line together in two thirds of the time that it takes over its text.
fn texts(session: &mut Session<'_>, cells: &mut [Item]) -> Result<()> {
    let cut = |text: String| Some(text.chars().take(Node::VALUE_CHARS).collect());
    session.fill(
        cells,
        |cell| Some(cell.object.text_length()),
        |cell, length| {
            cell.length = length.max(0) as usize;
            cell.value = (length == 0).then(String::new);
        },
    )?;
    session.fill(
        cells,
        |cell| cell.value.is_none().then(|| cell.object.first_line()),
        |cell, line| cell.value = cut(line).filter(|line: &String| line.chars().count() == cell.length),
    )?;
    session.fill(
        cells,
        |cell| cell.value.is_none().then(|| cell.object.text(0, -1)),
        |cell, text| cell.value = cut(text),
    )?;
    // A formula that fails has no text, and must not pass for a blank.
    session.fill(
        cells,
        |cell| (!is_filled(cell)).then(|| cell.object.attributes()),
        |cell, attributes| {
            if let Some(formula) = attributes.get("Formula").filter(|formula| !formula.is_empty()) {
                cell.value = cut(format!("={}", formula.replace('\\', "")));
            }
        },
    )
}

/// Which of a window's items are cells that are not worth having: a blank that a merged cell covers, or one that
/// another pane of a split sheet has too.
pub fn redundant(items: &[&mut Item]) -> HashSet<usize> {
    let cells = || {
        items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.is_in_sheet())
            .filter_map(|(index, item)| Some((address(item)?, index)))
    };
    // The pane that shows a cell has it, or else the largest, which is the one that scrolls.
    let pane = |index: usize| items[index].cell.as_ref().map(|cell| &cell.table);
    let mut sizes = HashMap::<_, usize>::new();
    cells().for_each(|(_, index)| {
        *sizes.entry(pane(index)).or_default() += usize::from(!items[index].off_screen)
    });
    let rank = |index: &usize| (!items[*index].off_screen, sizes[&pane(*index)]);
    let mut best = HashMap::new();
    for (at, index) in cells() {
        best.entry(at).and_modify(|known| *known = max_by_key(*known, index, rank)).or_insert(index);
    }
    let is_covered = |at: Address, cell: &Item| {
        let covers = |other: Address| Some(items[*best.get(&other)?].bounds?.contains(cell.bounds?.center()));
        !is_filled(cell) && at.before().into_iter().any(|other| covers(other) == Some(true))
    };
    let is_repeat = |at: Address, index: usize| items[index].off_screen && best[&at] != index;
    cells()
        .filter(|&(at, index)| is_repeat(at, index) || is_covered(at, items[index]))
        .map(|(_, index)| index)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_read_as_they_are_written() {
        for (name, row, column) in
            [("A1", 0, 0), ("Z9", 8, 25), ("AA10", 9, 26), ("XFD1048576", 1_048_575, 16_383)]
        {
            assert_eq!(Address { row, column }.name(), name);
            assert_eq!(Address::parse(&format!("Cell {name}")), Some(Address { row, column }));
        }
        for name in ["", "A", "7", "A0", "Total"] {
            assert_eq!(Address::parse(name), None);
        }
    }
}
