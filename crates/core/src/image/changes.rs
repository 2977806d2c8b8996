//! What kinds of change lie between two pictures of an area, and where.
//!
//! A change of *text* is strokes that came or went, whatever happened to the colours: a new word,
//! figure or icon. A *block* is a wide stretch that took another colour: a panel, a highlight or a
//! border. A *caret* is a thin upright bar.

use deskhand_protocol::Rect;

use super::compare::Patch;
use super::outlines;

/// A step in brightness from one pixel to the next may be the edge of a stroke from this size on. It is
/// low enough to tell a small grey 0 from an 8.
const FAINT_EDGE: u8 = 10;
/// Below this size, the step at the end of a block is that block's own edge, and not a stroke's.
const STRONG_EDGE: u8 = 40;
/// A new colour scales all the steps of a text alike, and by less than this. A step that grows or shrinks
/// more is an edge that came or went.
const EDGE_RATIO: u8 = 6;
/// A level run of changed pixels that is this many points long is wider than any character.
const BLOCK_POINTS: f64 = 24.0;
/// An upright run that is this many points long is a caret or a border, and no stem of a letter.
const LINE_POINTS: f64 = 12.0;
/// A caret is at most this wide and this high, in points.
const CARET_POINTS: (f64, f64) = (3.0, 80.0);
/// Fewer new or lost edges than this, at one pixel a point, are the ends of an underline.
const TEXT_PIXELS: f64 = 4.0;
/// Changed pixels belong together if their tiles, of this many points, touch.
const TILE_POINTS: f64 = 8.0;

/// Rectangles in global points.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Changes {
    pub text: Vec<Rect>,
    pub blocks: Vec<Rect>,
    /// Carets that only the earlier picture has.
    pub lost_carets: Vec<Rect>,
}

impl Changes {
    /// The patches show areas of the same size. The rectangles lie in that of `before`.
    pub fn between(before: &Patch, now: &Patch) -> Self {
        if !now.has_size_of(before) {
            return Self { text: vec![before.area()], blocks: vec![before.area()], lost_carets: Vec::new() };
        }
        let grid = Grid { patch: before };
        let changed: Vec<bool> = (0..before.len()).map(|at| now.differs(before, at)).collect();
        if !changed.contains(&true) {
            return Self::default();
        }
        let level = grid.long_runs(&changed, Direction::Level, BLOCK_POINTS);
        let is_redrawn = |at: usize| {
            let (was, is) = (before.step(at), now.step(at));
            let (weaker, stronger) = (was.min(is), was.max(is));
            let ends_block = || stronger < STRONG_EDGE && level[at] != level[at - 1];
            stronger >= FAINT_EDGE && weaker <= stronger / EDGE_RATIO && !ends_block()
        };
        let redrawn: Vec<bool> = (0..before.len()).map(is_redrawn).collect();
        let upright = grid.long_runs(&redrawn, Direction::Upright, LINE_POINTS);

        let mut strokes = grid.clusters(|at| redrawn[at] && !upright[at]);
        if !strokes.is_empty() && level.contains(&true) {
            let outline = outlines::find(&changed, before.width(), before.scale());
            strokes = grid.clusters(|at| redrawn[at] && !upright[at] && !outline[at]);
        }
        let is_text = |cluster: &&Cluster| cluster.pixels as f64 >= TEXT_PIXELS * before.scale();
        let is_caret = |cluster: &&Cluster| {
            cluster.bounds.width <= CARET_POINTS.0 + 1.0 && cluster.bounds.height <= CARET_POINTS.1
        };
        let lost_lines = grid.clusters(|at| upright[at] && before.step(at) > now.step(at));
        Self {
            text: strokes.iter().filter(is_text).map(|cluster| cluster.bounds).collect(),
            blocks: grid.clusters(|at| level[at]).iter().map(|cluster| cluster.bounds).collect(),
            lost_carets: lost_lines.iter().filter(is_caret).map(|cluster| cluster.bounds).collect(),
        }
    }

    /// Where a picture has text at all.
    pub fn text_in(patch: &Patch) -> Vec<Rect> {
        Self::between(patch, &patch.blank()).text
    }
}

/// Works on flags that stand for the pixels of a patch.
struct Grid<'a> {
    patch: &'a Patch,
}

#[derive(Clone, Copy)]
enum Direction {
    Level,
    Upright,
}

#[derive(Clone, Copy)]
struct Cluster {
    bounds: Rect,
    pixels: usize,
}

impl Cluster {
    fn joined(self, other: Self) -> Self {
        Self { bounds: self.bounds.union(&other.bounds), pixels: self.pixels + other.pixels }
    }
}

impl Grid<'_> {
    /// The flags that lie in an unbroken run of at least `points`.
    fn long_runs(&self, flags: &[bool], direction: Direction, points: f64) -> Vec<bool> {
        let (width, height) = (self.patch.width(), flags.len() / self.patch.width());
        let (lines, length, line_step, step) = match direction {
            Direction::Level => (height, width, width, 1),
            Direction::Upright => (width, height, 1, width),
        };
        let (least, mut long) = ((points * self.patch.scale()) as usize, vec![false; flags.len()]);
        for line in 0..lines {
            let mut start = 0;
            for place in 0..=length {
                if place < length && flags[line * line_step + place * step] {
                    continue;
                }
                if place - start >= least {
                    (start..place).for_each(|place| long[line * line_step + place * step] = true);
                }
                start = place + 1;
            }
        }
        long
    }

    /// The groups of chosen pixels that lie near each other.
    fn clusters(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<Cluster> {
        let (width, scale, area) = (self.patch.width(), self.patch.scale(), self.patch.area());
        let tile = (TILE_POINTS * scale) as usize;
        let (columns, rows) = (width.div_ceil(tile), (self.patch.len() / width).div_ceil(tile));
        let mut tiles: Vec<Option<Cluster>> = vec![None; columns * rows];
        for at in (0..self.patch.len()).filter(|at| is_chosen(*at)) {
            let (x, y) = (at % width, at / width);
            let bounds =
                Rect::new(area.x + x as f64 / scale, area.y + y as f64 / scale, 1.0 / scale, 1.0 / scale);
            let (pixel, slot) = (Cluster { bounds, pixels: 1 }, &mut tiles[y / tile * columns + x / tile]);
            *slot = Some(slot.map_or(pixel, |cluster| cluster.joined(pixel)));
        }
        let mut clusters = Vec::new();
        for first in 0..tiles.len() {
            let Some(mut cluster) = tiles[first].take() else { continue };
            let mut open = vec![first];
            while let Some(index) = open.pop() {
                let around = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
                for row in around(index / columns, rows) {
                    for column in around(index % columns, columns) {
                        if let Some(part) = tiles[row * columns + column].take() {
                            cluster = cluster.joined(part);
                            open.push(row * columns + column);
                        }
                    }
                }
            }
            clusters.push(cluster);
        }
        clusters
    }
}

#[cfg(test)]
mod tests {
    use deskhand_protocol::{Point, Size};

    use super::*;
    use crate::platform::Frame;

    /// A picture of 200×60 points at 100,100, with dark rectangles on a ground.
    fn picture(ground: u8, inked: &[Rect]) -> Patch {
        let bounds = Rect::new(100, 100, 200, 60);
        let pixel = |at: u32| {
            let point = Point::new(100.5 + f64::from(at % 200), 100.5 + f64::from(at / 200));
            [if inked.iter().any(|rect| rect.contains(point)) { 0 } else { ground }; 4]
        };
        let pixels = Box::new((0..200 * 60).flat_map(pixel).collect::<Vec<_>>());
        Patch::cut(
            &Frame { size: Size { width: 200, height: 60 }, pixels, has_alpha: false },
            bounds,
            &bounds,
        )
    }

    fn stem(x: i32) -> Rect {
        Rect::new(x, 110, 1, 9)
    }

    #[test]
    fn another_character_is_text_even_on_a_new_ground() {
        for ground in [240, 180] {
            let changes = Changes::between(
                &picture(240, &[stem(110), stem(250)]),
                &picture(ground, &[stem(110), stem(254)]),
            );
            assert_eq!(changes.text, [Rect::new(250, 110, 6, 9)]);
            assert_eq!(changes.blocks.is_empty(), ground == 240);
        }
    }

    #[test]
    fn a_new_tone_an_underline_or_a_border_is_a_block_and_no_text() {
        let before = picture(240, &[stem(120)]);
        let border = [Rect::new(110, 104, 60, 1), Rect::new(110, 130, 60, 1), Rect::new(110, 104, 1, 27)];
        for now in [
            picture(200, &[stem(120)]),
            picture(240, &[stem(120), Rect::new(110, 121, 40, 1)]),
            picture(240, &[&border[..], &[stem(120)]].concat()),
        ] {
            let changes = Changes::between(&before, &now);
            assert!(changes.text.is_empty() && !changes.blocks.is_empty(), "{changes:?}");
        }
    }

    #[test]
    fn the_round_corners_of_a_ring_are_no_text_but_a_character_inside_it_is() {
        let mut ring = vec![Rect::new(116, 104, 88, 1), Rect::new(116, 134, 88, 1)];
        ring.extend([Rect::new(110, 110, 1, 19), Rect::new(209, 110, 1, 19)]);
        for step in 1..6 {
            for (x, y) in [(110 + step, 110 - step), (110 + step, 128 + step)] {
                ring.extend([Rect::new(x, y, 1, 1), Rect::new(319 - x, y, 1, 1)]);
            }
        }
        let before = picture(240, &[]);
        assert_eq!(Changes::between(&before, &picture(240, &ring)).text, []);
        ring.push(stem(118));
        assert_eq!(Changes::between(&before, &picture(240, &ring)).text, [Rect::new(118, 110, 2, 9)]);
    }

    #[test]
    fn only_a_caret_that_went_is_reported() {
        let (with, without) = (picture(240, &[Rect::new(150, 108, 1, 16)]), picture(240, &[]));
        assert_eq!(Changes::between(&without, &with), Changes::default());
        let lost = Changes { lost_carets: vec![Rect::new(150, 108, 2, 16)], ..Changes::default() };
        assert_eq!(Changes::between(&with, &without), lost);
    }
}
