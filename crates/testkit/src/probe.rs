//! What is really down, where windows really are, and the person's input, on any kind of desktop.

use serde_json::{Value, json};

/// Keysyms for [`Probe::key`]. That of a Latin-1 character is its code.
pub mod keysym {
    pub const ESCAPE: u32 = 0xff1b;
    pub const TAB: u32 = 0xff09;
    pub const RETURN: u32 = 0xff0d;
    pub const SHIFT: u32 = 0xffe1;
    pub const CONTROL: u32 = 0xffe3;
    pub const CAPS_LOCK: u32 = 0xffe5;
    pub const ALT: u32 = 0xffe9;
    pub const SUPER: u32 = 0xffeb;
    /// The default stop key.
    pub const STOP: &[u32] = &[CONTROL, ALT, SUPER, ESCAPE];

    /// The keysym of one character, or of a key by the name that xdotool has for it.
    #[track_caller]
    pub fn named(name: &str) -> u32 {
        match name {
            "ctrl" => CONTROL,
            "shift" => SHIFT,
            "alt" => ALT,
            "Escape" => ESCAPE,
            "Return" => RETURN,
            "Tab" => TAB,
            "space" => ' '.into(),
            _ => name.parse::<char>().unwrap_or_else(|_| panic!("no key is named {name}")).into(),
        }
    }
}

/// A rectangle in global points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Bounds {
    pub fn center(self) -> (i32, i32) {
        (self.x + self.width / 2, self.y + self.height / 2)
    }

    pub(crate) fn from_json(list: &Value) -> Self {
        let [x, y, width, height] = serde_json::from_value(list.clone()).expect("four numbers");
        Self { x, y, width, height }
    }

    pub(crate) fn to_json(self) -> Value {
        json!([self.x, self.y, self.width, self.height])
    }
}

/// A view of a desktop that does not go through Deskhand. A window's id is the one that Deskhand gives it.
pub trait Probe: Send + Sync {
    /// Each key and button that is down, such as `key 50` or `button 1`.
    fn held(&self) -> Vec<String>;

    fn pointer(&self) -> (i32, i32);

    /// The managed windows, back to front.
    fn windows(&self) -> Vec<u32>;

    /// The window that the window manager calls active.
    fn active(&self) -> Option<u32>;

    /// A window's title. It is empty if the window is gone.
    fn title(&self, window: u32) -> String;

    /// A window's class, by which its app can be granted.
    fn class(&self, window: u32) -> String;

    /// The process that a window names as its own.
    fn pid(&self, window: u32) -> u32;

    /// The managed windows, oldest first.
    fn managed(&self) -> Vec<u32>;

    /// A window's place. On X11 that is without the window manager's frame.
    fn bounds(&self, window: u32) -> Bounds;

    /// Whether a window exists and is mapped.
    fn is_viewable(&self, window: u32) -> bool;

    /// Has the window manager raise and focus a window, as a task bar does.
    fn activate(&self, window: u32);

    /// Has the window manager raise a window, and leave the focus where it is.
    fn raise(&self, window: u32);

    /// Takes the keyboard focus without asking the window manager, as some apps do.
    fn steal_focus(&self, window: u32);

    /// Returns once the window manager has handled all that came before, such as a click that it holds.
    fn settle(&self);

    /// The person presses or releases a key.
    fn key(&self, keysym: u32, down: bool);

    /// The person moves the pointer.
    fn move_pointer(&self, to: (i32, i32));

    /// The person presses or releases a button: 1 is left, 2 middle, 3 right.
    fn button(&self, button: u8, down: bool);

    /// The newest managed window whose title holds this text.
    fn find_window(&self, title: &str) -> Option<u32> {
        self.managed().into_iter().rfind(|window| self.title(*window).contains(title))
    }

    /// The person presses these keys in order, then releases them.
    fn chord(&self, keysyms: &[u32]) {
        keysyms.iter().for_each(|keysym| self.key(*keysym, true));
        keysyms.iter().rev().for_each(|keysym| self.key(*keysym, false));
    }

    /// The person clicks.
    fn click(&self, at: (i32, i32), button: u8) {
        self.move_pointer(at);
        self.button(button, true);
        self.button(button, false);
        self.settle();
    }
}
