//! One window's pixels: by ScreenCaptureKit, or else by `screencapture`.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use deskhand_core::Budget;
use deskhand_core::platform::{Frame, Scene, Surface, SurfaceKind};
use deskhand_protocol::{Code, Error, Rect, Result, Size, Stale};
use parking_lot::Mutex;

use crate::raw::{Failure, Picture, Shareable, System};
use crate::scene::WindowRecord;
use crate::{health, helper};

const KIT_WAIT: Duration = Duration::from_secs(3);
/// How long ScreenCaptureKit is left alone after it failed to answer.
const KIT_REST: Duration = Duration::from_secs(60);
const USER_DECLINED: isize = -3801;
/// From macOS 26 on the menu bar is transparent, with black or white titles. Both show on this.
const BAR_GREY: [u8; 4] = [128, 128, 128, 255];
/// A gigabyte of pixels.
const MAX_SIDE: f64 = 16_384.0;

pub struct Camera {
    /// Also held for each capture: concurrent ones hang, or are falsely denied.
    kit: Mutex<Kit>,
    screencapture: PathBuf,
}

#[derive(Default)]
struct Kit {
    /// Listing these costs more than a capture, so they are kept until one is missing, has moved or fails.
    windows: Vec<Shareable>,
    silent_since: Option<Instant>,
}

struct Shot {
    id: u32,
    frame: Rect,
    size: Size,
    on_screen: bool,
}

impl Default for Camera {
    fn default() -> Self {
        Self { kit: Mutex::default(), screencapture: "/usr/sbin/screencapture".into() }
    }
}

impl Camera {
    pub fn capture(&self, system: &dyn System, surface: &Surface, budget: &Budget) -> Result<Frame> {
        // ScreenCaptureKit's own idea of the scale is wrong on some arrangements of displays.
        let scene = Scene { displays: system.displays(), ..Scene::default() };
        let scale = scene.display_of(&surface.bounds).map_or(1.0, |display| display.scale);
        let size = pixel_size(surface.bounds, scale)?;
        let pixels = if surface.kind == SurfaceKind::MenuBar {
            self.menu_titles(system, surface.bounds, scale, budget)?
        } else {
            let id = surface.id.try_into().map_err(|_| Stale::Replaced)?;
            let shot = Shot { id, frame: surface.bounds, size, on_screen: surface.on_screen };
            self.shoot(system, &shot, budget)?
        };
        Ok(Frame { size, pixels: Box::new(pixels), has_alpha: true })
    }

    /// The bar is the window server's, and may refuse. The app's own windows are worth showing even so.
    fn menu_titles(&self, system: &dyn System, bounds: Rect, scale: f64, budget: &Budget) -> Result<Vec<u8>> {
        let size = pixel_size(bounds, scale)?;
        let mut part = BAR_GREY.repeat(size.width as usize * size.height as usize);
        if let Some(bar) = WindowRecord::menu_bar_under(system, &WindowRecord::list(system, true), bounds) {
            let shot =
                Shot { id: bar.id, frame: bar.bounds, size: pixel_size(bar.bounds, scale)?, on_screen: true };
            if let Ok(pixels) = self.shoot(system, &shot, budget) {
                draw_part(&pixels, &shot, bounds, size, &mut part);
            }
        }
        budget.check().map(|()| part)
    }

    fn shoot(&self, system: &dyn System, shot: &Shot, budget: &Budget) -> Result<Vec<u8>> {
        let mut kit = budget.poll(|| Ok(self.kit.try_lock()))?;
        let picture = match kit.screenshot(system, shot, budget) {
            Ok(picture) if has_shape(picture.source, shot.size) => picture,
            first => self.by_helper(system, shot, budget).map_err(|error| match first {
                Err(Failure::Error(USER_DECLINED, _)) => {
                    let remedy = health::remedy(system, "Screen Recording");
                    Error::new(Code::PermissionRequired, format!("macOS refused the capture. {remedy}"))
                }
                _ => error,
            })?,
        };
        // The window changed size meanwhile. Stretched to fit, its pixels would mislead a click.
        if has_shape(picture.source, shot.size) { Ok(picture.pixels) } else { Err(Stale::Moved.into()) }
    }

    fn by_helper(&self, system: &dyn System, shot: &Shot, budget: &Budget) -> Result<Picture> {
        budget.check()?;
        let failed = |cause| Error::failed(format!("The window could not be captured: {cause}. Look again."));
        let folder = tempfile::tempdir().map_err(failed)?;
        let file = folder.path().join("window.png");
        let mut command = Command::new(&self.screencapture);
        // No sound, no shadow, and no attached windows, which would shift the pixels.
        command.args(["-x", "-o", "-a", "-t", "png", "-l", &shot.id.to_string()]).arg(&file);
        helper::run(&mut command, budget)?;
        let png = std::fs::read(&file).map_err(failed)?;
        system.decode_png(&png, shot.size).ok_or_else(|| failed(std::io::ErrorKind::InvalidData.into()))
    }
}

impl Kit {
    fn screenshot(&mut self, system: &dyn System, shot: &Shot, budget: &Budget) -> Result<Picture, Failure> {
        if self.silent_since.is_some_and(|since| since.elapsed() < KIT_REST) {
            return Err(Failure::NoAnswer);
        }
        // Half of the budget is kept for the other route.
        let wait = KIT_WAIT.min(budget.remaining() / 2);
        self.ask(system, shot, wait).inspect_err(|failure| {
            self.windows.clear();
            if *failure == Failure::NoAnswer && wait == KIT_WAIT {
                self.silent_since = Some(Instant::now());
            }
        })
    }

    fn ask(&mut self, system: &dyn System, shot: &Shot, wait: Duration) -> Result<Picture, Failure> {
        let budget = Budget::of(wait);
        if !self.windows.iter().any(|known| known.id == shot.id && known.frame == shot.frame) {
            self.windows = system.shareable(shot.on_screen, wait)?;
        }
        let known = self.windows.iter().find(|known| known.id == shot.id);
        let known = known.ok_or_else(|| Failure::Error(0, "The window is not offered.".into()))?;
        system.screenshot(&known.window, shot.size, budget.remaining())
    }
}

fn pixel_size(bounds: Rect, scale: f64) -> Result<Size> {
    let [width, height] = [bounds.width, bounds.height].map(|side| (side * scale).round().max(1.0));
    if width.max(height) > MAX_SIDE {
        return Err(Error::failed(
            "The window is too large to capture. Make it smaller with arrange_window.",
        ));
    }
    Ok(Size { width: width as u32, height: height as u32 })
}

/// Whether an image shows the whole of a window, at whichever scale.
fn has_shape(got: Size, wanted: Size) -> bool {
    let near = |got: u32, wanted: u32, scale: f64| (f64::from(got) - f64::from(wanted) * scale).abs() <= 2.0;
    [1.0, 2.0, 0.5]
        .into_iter()
        .any(|scale| near(got.width, wanted.width, scale) && near(got.height, wanted.height, scale))
}

/// Draws what lies within `bounds` of a shot's pixels over an image of those bounds.
fn draw_part(pixels: &[u8], shot: &Shot, bounds: Rect, size: Size, part: &mut [u8]) {
    let scale = f64::from(shot.size.width) / shot.frame.width;
    let [left, top] =
        [bounds.x - shot.frame.x, bounds.y - shot.frame.y].map(|gap| (gap * scale).round() as usize);
    let rows = pixels.chunks_exact(shot.size.width as usize * 4).skip(top);
    for (from, to) in rows.zip(part.chunks_exact_mut(size.width as usize * 4)) {
        let from = from.get(left * 4..).unwrap_or_default();
        for (over, under) in from.chunks_exact(4).zip(to.chunks_exact_mut(4)) {
            let shining_through = u16::from(255 - over[3]);
            for (over, under) in over.iter().zip(under) {
                *under = over.saturating_add((u16::from(*under) * shining_through / 255) as u8);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use deskhand_core::platform::Display;

    use super::*;
    use crate::fake::{Fake, budget};

    /// A camera whose `screencapture` is a script that writes its arguments as the image.
    fn camera(folder: &tempfile::TempDir) -> Camera {
        let screencapture = folder.path().join("screencapture");
        // Written by another process, so that no test's fork holds it open when it runs.
        let script = r#"printf '#!/bin/sh\necho "$1 $2 $3 $6 $7" >"$8"\n' >"$0"; chmod +x "$0""#;
        assert!(Command::new("/bin/sh").args(["-c", script]).arg(&screencapture).status().unwrap().success());
        Camera { screencapture, ..Camera::default() }
    }

    #[test]
    fn the_size_follows_the_window_s_own_display_and_the_listing_is_kept() {
        let (fake, camera) = (Fake::editor(), Camera::default());
        fake.state().displays.push(Display { id: 2, bounds: Rect::new(0, -1080, 1920, 1080), scale: 1.0 });
        let size = || camera.capture(&fake, &fake.surface(10), &budget()).unwrap().size;
        assert_eq!([size(), size()], [Size { width: 1200, height: 800 }; 2]);
        assert_eq!((fake.calls("shareable"), fake.calls("screenshot")), (1, 2));
        fake.edit_window(10, |window| window.bounds.y = -900.0);
        assert_eq!(size(), Size { width: 600, height: 400 });
        assert_eq!(fake.calls("shareable"), 2);
    }

    #[test]
    fn a_silent_kit_is_rested_and_the_helper_stands_in() {
        let (fake, folder) = (Fake::editor(), tempfile::tempdir().unwrap());
        let camera = camera(&folder);
        fake.state().capture_failure = Some(Failure::NoAnswer);
        for _ in 0..2 {
            assert_eq!(
                camera.capture(&fake, &fake.surface(10), &budget()).unwrap().pixels.to_vec(),
                b"-x -o -a -l 10\n"
            );
        }
        assert_eq!(fake.calls("screenshot"), 1);
    }

    #[test]
    fn a_denial_by_both_routes_is_a_missing_permission() {
        let fake = Fake::editor();
        fake.state().capture_failure = Some(Failure::Error(USER_DECLINED, String::new()));
        let camera = Camera { screencapture: "/usr/bin/false".into(), ..Camera::default() };
        assert_eq!(
            camera.capture(&fake, &fake.surface(10), &budget()).unwrap_err().code,
            Code::PermissionRequired
        );
    }

    #[test]
    fn the_menu_bar_is_cut_to_the_app_s_own_part() {
        let fake = Fake::editor();
        let frame = Camera::default().capture(&fake, &fake.menu_bar(), &budget()).unwrap();
        assert_eq!(frame.size, Size { width: 240, height: 48 });
        // The fake's pixels hold their own column.
        assert_eq!((frame.pixels[0], frame.pixels[240 * 4 * 47 + 4]), (80, 81));
    }

    #[test]
    fn an_image_of_another_shape_is_refused() {
        let size = |width, height| Size { width, height };
        assert!(has_shape(size(601, 400), size(1200, 800)));
        assert!(!has_shape(size(1312, 912), size(1200, 800)));
    }
}
