//! What the bridge reports, as it reports it.

use deskhand_core::Budget;
use deskhand_core::platform::{Board, SurfaceKind};
use deskhand_protocol::{Rect, Result, WindowId};
use serde::Deserialize;
use serde_json::json;

use crate::bridge::Bridge;

/// The facts that cost the Shell next to nothing.
#[derive(Deserialize)]
pub struct State {
    pub locked: bool,
    pub pointer: [f64; 2],
    pub boards: BoardFacts,
    pub x_display: Option<String>,
    /// The file with that display's cookie. Its name is new at each log-in, and MCP hosts often leave it out.
    pub x_authority: Option<String>,
}

impl State {
    pub fn read(bridge: &Bridge, budget: &Budget) -> Result<Self> {
        bridge.ask(json!({ "op": "state" }), budget)
    }
}

#[derive(Default, Deserialize)]
pub struct Facts {
    pub displays: Vec<DisplayFacts>,
    /// From front to back.
    pub windows: Vec<WindowFacts>,
    pub focused: Option<WindowId>,
    pub grab: Grabber,
    pub keyboard: KeyboardFacts,
    pub boards: BoardFacts,
}

impl Facts {
    pub fn window(&self, id: WindowId) -> Option<&WindowFacts> {
        self.windows.iter().find(|window| window.id == id)
    }
}

#[derive(Deserialize)]
pub struct DisplayFacts {
    pub id: u64,
    pub bounds: Rect,
    pub scale: f64,
}

#[derive(Clone, Default, Deserialize)]
pub struct WindowFacts {
    pub id: WindowId,
    /// A window type of the EWMH standard, such as `normal` or `popup_menu`.
    #[serde(rename = "type")]
    pub role: String,
    pub parent: Option<WindowId>,
    pub title: String,
    pub pid: Option<u32>,
    pub class: String,
    pub instance: String,
    pub application_id: String,
    /// Only a window of Xwayland has one.
    pub x_window: Option<u32>,
    /// With a title bar that the compositor draws.
    pub frame: Rect,
    /// What the app draws, without its shadow.
    pub content: Rect,
    /// With the shadow.
    pub buffer: Rect,
    pub shown: bool,
    pub click_through: bool,
}

impl WindowFacts {
    pub fn kind(&self) -> SurfaceKind {
        match self.role.as_str() {
            _ if self.click_through => SurfaceKind::Tooltip,
            "tooltip" | "dnd" => SurfaceKind::Tooltip,
            "desktop" | "dock" | "notification" | "splashscreen" => SurfaceKind::Shell,
            "dropdown_menu" | "popup_menu" | "combo" | "override_other" => SurfaceKind::Popup,
            _ => SurfaceKind::Window,
        }
    }

    /// All that the app itself draws. For an X app, that is its X window.
    pub fn own_area(&self) -> Rect {
        if self.frame == self.content { self.buffer } else { self.content }
    }
}

/// Who takes all input.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grabber {
    #[default]
    None,
    Shell,
    /// An app that the compositor does not name, for a menu or a drag.
    App,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub struct KeyboardFacts {
    /// It changes whenever the keymap does.
    pub keymap: u64,
    pub group: u32,
    pub caps_lock: bool,
    pub num_lock: bool,
    /// Whether the person has chosen an input method, such as Pinyin, in place of a layout.
    pub composing: bool,
}

impl KeyboardFacts {
    /// The bits that keymaps conventionally give the locks.
    pub fn lock_bits(&self) -> u16 {
        u16::from(self.caps_lock) << 1 | u16::from(self.num_lock) << 4
    }
}

#[derive(Default, Deserialize)]
pub struct BoardFacts {
    clipboard: Filling,
    selection: Filling,
}

impl BoardFacts {
    pub fn of(&self, board: Board) -> Filling {
        match board {
            Board::Clipboard => self.clipboard,
            Board::Selection => self.selection,
        }
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Filling {
    pub serial: u64,
    pub source: Filler,
    pub pid: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filler {
    #[default]
    Empty,
    Bridge,
    Wayland,
    X11,
    Unknown,
}
