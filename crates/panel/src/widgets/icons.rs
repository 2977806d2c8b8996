//! Line icons and the logo, drawn so that they are sharp at any scale.

use eframe::egui::{
    Color32, IconData, Painter, Pos2, Rect, Sense, Shape, Stroke, StrokeKind, Ui, Vec2, vec2,
};

#[derive(Clone, Copy)]
pub enum Icon {
    Apps,
    Activity,
    Request,
    Settings,
    Shield,
    Warning,
    Check,
    Cross,
    Camera,
    NoCamera,
}

impl Icon {
    /// Paints it on a grid of 16 points around `centre`.
    pub fn paint(self, painter: &Painter, centre: Pos2, color: Color32) {
        let stroke = Stroke::new(1.4, color);
        let at = |x: f32, y: f32| centre + vec2(x - 8.0, y - 8.0);
        let path = |points: &[(f32, f32)]| points.iter().map(|&(x, y)| at(x, y)).collect::<Vec<_>>();
        let line = |points: &[(f32, f32)]| _ = painter.line(path(points), stroke);
        let outline = |points: &[(f32, f32)]| _ = painter.add(Shape::closed_line(path(points), stroke));
        let ring = |x, y, radius: f32| _ = painter.circle_stroke(at(x, y), radius, stroke);
        let frame = |x, y, size: Vec2| {
            painter.rect_stroke(Rect::from_min_size(at(x, y), size), 2, stroke, StrokeKind::Inside);
        };
        match self {
            Self::Apps => {
                for (x, y) in [(1.0, 1.0), (9.0, 1.0), (1.0, 9.0), (9.0, 9.0)] {
                    frame(x, y, Vec2::splat(6.0));
                }
            }
            Self::Activity => {
                line(&[(0.5, 8.0), (4.0, 8.0), (6.0, 2.5), (10.0, 13.5), (12.0, 8.0), (15.5, 8.0)])
            }
            Self::Request => {
                outline(&[
                    (1.5, 2.5),
                    (14.5, 2.5),
                    (14.5, 11.5),
                    (8.0, 11.5),
                    (4.5, 14.5),
                    (4.5, 11.5),
                    (1.5, 11.5),
                ]);
            }
            Self::Settings => {
                for (knob, y) in [(5.0, 4.5), (11.0, 11.5)] {
                    line(&[(1.0, y), (knob - 2.0, y)]);
                    ring(knob, y, 1.6);
                    line(&[(knob + 2.0, y), (15.0, y)]);
                }
            }
            Self::Shield => {
                outline(&[
                    (8.0, 1.0),
                    (14.0, 3.2),
                    (13.7, 9.0),
                    (11.6, 12.6),
                    (8.0, 15.0),
                    (4.4, 12.6),
                    (2.3, 9.0),
                    (2.0, 3.2),
                ]);
            }
            Self::Warning => {
                outline(&[(8.0, 1.8), (15.0, 14.0), (1.0, 14.0)]);
                line(&[(8.0, 6.2), (8.0, 9.8)]);
                painter.circle_filled(at(8.0, 11.7), 0.9, color);
            }
            Self::Check => line(&[(3.0, 8.5), (6.5, 12.0), (13.0, 4.5)]),
            Self::Cross => {
                line(&[(4.5, 4.5), (11.5, 11.5)]);
                line(&[(11.5, 4.5), (4.5, 11.5)]);
            }
            Self::Camera => {
                frame(0.0, 3.0, vec2(16.0, 12.0));
                line(&[(5.0, 3.5), (6.0, 1.7), (10.0, 1.7), (11.0, 3.5)]);
                ring(8.0, 9.0, 2.0);
            }
            Self::NoCamera => {
                Self::Camera.paint(painter, centre, color);
                line(&[(0.0, 0.5), (16.0, 16.5)]);
            }
        }
    }

    pub fn show(self, ui: &mut Ui, color: Color32) {
        let (rect, _) = ui.allocate_exact_size(Vec2::splat(17.0), Sense::hover());
        self.paint(ui.painter(), rect.center(), color);
    }
}

const BRAND: Color32 = super::theme::rgb(0x4553d8);

/// A pointer in a square of side 1, as two triangles that overlap so that no seam shows.
const POINTER: [[Vec2; 3]; 2] = [
    [vec2(0.26, 0.26), vec2(0.79, 0.47), vec2(0.404, 0.624)],
    [vec2(0.26, 0.26), vec2(0.624, 0.404), vec2(0.47, 0.79)],
];

pub fn logo(ui: &mut Ui, side: f32) {
    let (rect, _) = ui.allocate_exact_size(Vec2::splat(side), Sense::hover());
    ui.painter().rect_filled(rect, side / 4.0, BRAND);
    for triangle in POINTER {
        let points = triangle.map(|corner| rect.min + corner * side).to_vec();
        ui.painter().add(Shape::convex_polygon(points, Color32::WHITE, Stroke::NONE));
    }
}

/// The logo as pixels, for the title bar and the Dock.
pub fn window_icon() -> IconData {
    const SIDE: u32 = 128;
    let pixel = |index: u32| {
        let point = vec2((index % SIDE) as f32 + 0.5, (index / SIDE) as f32 + 0.5) / SIDE as f32;
        let right_of = |from: Vec2, to: Vec2| (to - from).rot90().dot(point - from) <= 0.0;
        if POINTER.iter().any(|&[a, b, c]| right_of(a, b) && right_of(b, c) && right_of(c, a)) {
            Color32::WHITE
        } else if (point - point.clamp(Vec2::splat(0.25), Vec2::splat(0.75))).length() <= 0.25 {
            BRAND
        } else {
            Color32::TRANSPARENT
        }
    };
    IconData {
        rgba: (0..SIDE * SIDE).flat_map(|index| pixel(index).to_array()).collect(),
        width: SIDE,
        height: SIDE,
    }
}
