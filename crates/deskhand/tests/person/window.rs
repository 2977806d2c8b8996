//! One of Deskhand's own windows. Controls are found as a screen reader finds them, and worked with real input.

use deskhand_testkit::{Desktop, Rgb, Value, eventually, is_gnome, json, keysym, until};
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

/// On Wayland the window draws a title bar of this height itself, and counts its controls' places from below it.
const WAYLAND_TITLE_BAR: i32 = 35;

pub struct Window<'a> {
    desktop: &'a Desktop,
    pub id: u32,
    pub pid: u32,
}

impl<'a> Window<'a> {
    /// Waits until a window with exactly this title has the focus.
    pub fn titled(desktop: &'a Desktop, title: &str) -> Self {
        let probe = desktop.probe();
        let named = |id: &u32| probe.title(*id) == title;
        let id = eventually(title, || probe.active().filter(named));
        Self { desktop, id, pid: probe.pid(id) }
    }

    fn find(&self, text: &str, wanted: &Value) -> Option<Value> {
        let arguments = ["-c", include_str!("controls.py"), &self.pid.to_string(), text, &wanted.to_string()];
        Some(self.desktop.run("/usr/bin/python3", &arguments).ok().json()).filter(Value::is_object)
    }

    #[track_caller]
    pub fn await_text(&self, text: &str) {
        eventually(text, || self.find(text, &json!({})));
    }

    /// Waits until the control would act.
    #[track_caller]
    pub fn ready(&self, name: &str) -> Value {
        eventually(name, || self.find(name, &json!({"name": name, "acts": true})))
    }

    #[track_caller]
    pub fn await_focus(&self, name: &str) {
        eventually(name, || self.find(name, &json!({"name": name, "focused": true})));
    }

    /// The global point at the middle of a control that would act.
    #[track_caller]
    pub fn point(&self, name: &str) -> (i32, i32) {
        let (control, bounds) = (self.ready(name), self.desktop.probe().bounds(self.id));
        let offset = |axis: &str| control[axis].as_i64().expect("a coordinate") as i32;
        assert!(offset("y") < bounds.height, "{name} is out of view");
        let title_bar = if is_gnome() { WAYLAND_TITLE_BAR } else { 0 };
        (bounds.x + offset("x"), bounds.y + title_bar + offset("y"))
    }

    #[track_caller]
    pub fn click(&self, name: &str) {
        self.desktop.probe().click(self.point(name), 1);
    }

    /// Presses chords such as `ctrl+Return`, one after the other.
    pub fn keys(&self, chords: &[&str]) {
        if is_gnome() {
            let press = |chord: &&str| {
                self.desktop.probe().chord(&Vec::from_iter(chord.split('+').map(keysym::named)))
            };
            return chords.iter().for_each(press);
        }
        self.desktop.run("xdotool", &[&["key"], chords].concat()).ok();
    }

    pub fn write(&self, text: &str) {
        self.desktop.run("xdotool", &["type", "--", text]).ok();
    }

    #[track_caller]
    pub fn await_closed(&self) {
        until("the window closes", || !self.desktop.probe().is_viewable(self.id));
    }

    /// Presses Tab until the control has the focus.
    pub fn tab_to(&self, name: &str) {
        let focused = || self.find("", &json!({"focused": true})).map(|control| control["name"].clone());
        let mut at = focused();
        until(name, || {
            self.keys(&["Tab"]);
            at = Some(eventually("the focus moves", || focused().filter(|now| Some(now) != at.as_ref())));
            at == Some(name.into())
        });
    }

    /// How many of its pixels have exactly this colour.
    pub fn count(&self, [red, green, blue]: Rgb) -> usize {
        let (probe, format) = (self.desktop.probe(), ImageFormat::Z_PIXMAP);
        let (width, height) = (probe.bounds(self.id).width as u16, probe.bounds(self.id).height as u16);
        let request =
            self.desktop.x11().connection().get_image(format, self.id, 0, 0, width, height, u32::MAX);
        let image = request.expect("a request").reply().expect("an image");
        image.data.chunks(4).filter(|pixel| pixel[..3] == [blue, green, red]).count()
    }
}
