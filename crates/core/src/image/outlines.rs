//! Finds the changed pixels that form an outline, such as a focus ring that fades in. Its round corners
//! would otherwise pass for characters.

/// An outline is at most this many points thick. A ring that shrinks as it fades in sweeps over that much.
const THICKNESS: f64 = 7.0;
/// Its corners reach this many points along each side.
const CORNER: f64 = 12.0;
/// Anything lower or narrower than this, in points, may be a character.
const LEAST_SIZE: f64 = 20.0;

/// Flags the pixels of each outline, and their neighbours. `changed` has rows of `width` pixels.
pub(super) fn find(changed: &[bool], width: usize, scale: f64) -> Vec<bool> {
    let (mut unvisited, mut flags) = (changed.to_vec(), vec![false; changed.len()]);
    let height = changed.len() / width;
    let around = |(x, y): (usize, usize)| {
        let span = |at: usize, length: usize| at.saturating_sub(1)..(at + 2).min(length);
        span(y, height).flat_map(move |y| span(x, width).map(move |x| (x, y)))
    };
    for first in 0..changed.len() {
        if !std::mem::take(&mut unvisited[first]) {
            continue;
        }
        let (mut shape, mut next) = (vec![(first % width, first / width)], 0);
        while let Some(&pixel) = shape.get(next) {
            shape.extend(around(pixel).filter(|(x, y)| std::mem::take(&mut unvisited[y * width + x])));
            next += 1;
        }
        if is_outline(&shape, scale) {
            shape.into_iter().flat_map(around).for_each(|(x, y)| flags[y * width + x] = true);
        }
    }
    flags
}

/// Whether a connected shape keeps to the rim of its own bounds, and is long enough to go around them.
fn is_outline(shape: &[(usize, usize)], scale: f64) -> bool {
    let (mut left, mut top, mut right, mut bottom) = (usize::MAX, usize::MAX, 0, 0);
    for &(x, y) in shape {
        (left, top, right, bottom) = (left.min(x), top.min(y), right.max(x), bottom.max(y));
    }
    let points = |pixels: usize| pixels as f64 / scale;
    let is_on_rim = |&(x, y): &(usize, usize)| {
        let (across, down) = (points((x - left).min(right - x)), points((y - top).min(bottom - y)));
        across.min(down) < THICKNESS || across.max(down) < CORNER
    };
    let (width, height) = (right - left, bottom - top);
    points(height) >= LEAST_SIZE
        && points(width) >= 2.0 * LEAST_SIZE
        && shape.len() >= 2 * width + height
        && shape.iter().all(is_on_rim)
}
