//! The three coordinate systems, and the only conversions between them.
//!
//! An app *claims* places in its own units, counted from a corner that may or may not be the screen's.
//! A [`CoordinateMap`] turns a claim into a [`WindowRect`], by way of what the app claims for the window
//! itself. So an app need not know where its window is, and under Wayland none does. A `WindowRect`
//! becomes global only as it leaves the crate.

use atspi_common::CoordType;
use deskhand_protocol::{Point, Rect};

use crate::bus::Object;

/// A rectangle in points, counted from the top left corner of its window's surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WindowRect(pub Rect);

/// A point that is counted as a [`WindowRect`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WindowPoint(pub Point);

impl WindowRect {
    pub fn from_global(rect: Rect, surface: &Rect) -> Self {
        Self(rect.translate(-surface.x, -surface.y))
    }

    pub fn to_global(self, surface: &Rect) -> Rect {
        self.0.translate(surface.x, surface.y)
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        self.0.intersection(&other.0).map(Self)
    }

    pub fn center(self) -> WindowPoint {
        WindowPoint(self.0.center())
    }

    pub fn contains(self, point: WindowPoint) -> bool {
        self.0.contains(point.0)
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn shifted(self, offset: Point) -> Self {
        Self(self.0.translate(offset.x, offset.y))
    }
}

impl WindowPoint {
    pub fn from_global(point: Point, surface: &Rect) -> Self {
        Self(Point::new(point.x - surface.x, point.y - surface.y))
    }
}

/// What a claim is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Units {
    /// The toolkit's own, which are larger than a point on a scaled display.
    Toolkit,
    Points,
}

/// Maps the claims about one window.
#[derive(Clone, Copy, Debug)]
pub struct CoordinateMap {
    /// Which of AT-SPI's coordinates are asked for.
    pub asked_in: CoordType,
    /// Where the app claims that the surface's corner is, in the toolkit's units.
    pub corner: Point,
    /// Points for each of the toolkit's units.
    pub scale: f64,
    /// The units of the claims about a web page.
    pub page_units: Units,
    pub misplaced: Option<Misplaced>,
}

/// Widgets that an app draws without its toolkit, and claims to be higher than they are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Misplaced {
    /// How far too high, in the toolkit's units.
    pub by: f64,
    /// The screen position that they, unlike the toolkit's widgets, take for the top of the window.
    pub window_top: f64,
}

impl CoordinateMap {
    pub fn to_window(self, claim: Rect, units: Units) -> WindowRect {
        let factor = self.points_per(units);
        let x = claim.x * factor - self.corner.x * self.scale;
        let y = claim.y * factor - self.corner.y * self.scale;
        WindowRect(Rect::new(x, y, claim.width * factor, claim.height * factor))
    }

    pub fn to_claim(self, WindowPoint(point): WindowPoint, units: Units) -> Point {
        let factor = self.points_per(units);
        Point::new(
            (point.x + self.corner.x * self.scale) / factor,
            (point.y + self.corner.y * self.scale) / factor,
        )
    }

    fn points_per(self, units: Units) -> f64 {
        match units {
            Units::Toolkit => self.scale,
            Units::Points => 1.0,
        }
    }
}

/// A surface as its app sees it.
pub struct Window {
    /// Its top-level object.
    pub object: Object,
    pub map: CoordinateMap,
    /// The whole surface.
    pub bounds: WindowRect,
    /// Where the app's open popups are, if its toolkit needs to be told.
    pub popups: Vec<WindowRect>,
}

/// The scale at which a claimed size is the surface's, but for rounding. A usual scale is preferred to
/// one that merely fits.
pub fn exact_scale(claim: &Rect, surface: &Rect) -> Option<f64> {
    if claim.is_empty() {
        return None;
    }
    let fits = |scale: &f64| {
        let is_near = |claimed: f64, real: f64| (claimed * scale - real).abs() <= scale + 1.0;
        *scale >= 0.5 && is_near(claim.width, surface.width) && is_near(claim.height, surface.height)
    };
    let ratio = (surface.width + surface.height) / (claim.width + claim.height);
    [ratio.round(), (ratio * 4.0).round() / 4.0, ratio].into_iter().find(fits)
}

/// The scale, in quarters, at which a claim is the surface but for a thin border and a title bar.
pub fn scale_within_frame(claim: &Rect, surface: &Rect) -> Option<f64> {
    const BORDERS: f64 = 12.0;
    const TITLE_BAR: f64 = 56.0;
    let scale = (surface.width / claim.width.max(1.0) * 4.0).round() / 4.0;
    let fits = |claimed: f64, real: f64, most: f64| (-2.0..=most).contains(&(real / scale - claimed));
    (fits(claim.width, surface.width, BORDERS) && fits(claim.height, surface.height, TITLE_BAR))
        .then_some(scale)
}

/// The whole scale that comes nearest, for a claim that may count a title bar in or leave a shadow out.
pub fn whole_scale(claim: &Rect, surface: &Rect) -> f64 {
    (surface.width / claim.width.max(1.0)).min(surface.height / claim.height.max(1.0)).round().max(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_mapped_whether_or_not_the_app_knows_where_its_window_is() {
        let surface = Rect::new(150, 75, 1350, 900);
        for corner in [Point::new(100, 50), Point::new(0, 0)] {
            let (asked_in, page_units) = (CoordType::Screen, Units::Points);
            let map = CoordinateMap { asked_in, corner, scale: 1.5, page_units, misplaced: None };
            let button = map.to_window(Rect::new(corner.x + 82.0, corner.y + 46.0, 34, 34), Units::Toolkit);
            assert_eq!(button.to_global(&surface), Rect::new(273, 144, 51, 51));
            let link = Rect::new(corner.x * 1.5 + 6.0, corner.y * 1.5 + 130.0, 40, 20);
            assert_eq!(map.to_window(link, Units::Points).to_global(&surface), Rect::new(156, 205, 40, 20));
            assert_eq!(
                map.to_claim(map.to_window(link, Units::Points).center(), Units::Points),
                link.center()
            );
        }
    }

    #[test]
    fn a_scale_is_exact_only_if_both_sides_agree() {
        let scale = |width: i32, height: i32| {
            exact_scale(&Rect::new(0, 0, 301, 401), &Rect::new(9, 9, width, height))
        };
        assert_eq!([scale(301, 401), scale(376, 501), scale(452, 602)], [Some(1.0), Some(1.25), Some(1.5)]);
        assert!(scale(331, 441).is_some_and(|scale| (scale - 1.1).abs() < 0.01));
        assert_eq!(scale(452, 401), None);
        assert_eq!(whole_scale(&Rect::new(0, 0, 321, 253), &Rect::new(0, 0, 640, 480)), 2.0);
    }
}
