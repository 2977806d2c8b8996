//! The tools and actions, each defined once. Doc comments here are what a model reads: the MCP
//! schemas, the CLI's help and the reference page all derive from them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Rect, WindowId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// List the apps that you may read, with which is frontmost and what is granted.
    ListApps(ListApps),
    /// List the windows that you may read, front to back.
    ListWindows(ListWindows),
    /// Look at one window, in front or not: an image, and its elements as lines of `ref role "name" ="value" states`
    /// (a nameless one has `@x,y`).
    /// Pass the observation_id and a ref (or image pixels) to `computer`. With no selector: the frontmost window.
    Observe(Observe),
    /// Take a screenshot, or operate the app that you last saw. Each observation permits one action, and each action
    /// returns a receipt: the next observation, with what changed (+ new, ~ changed). Refs stay valid from one to the next.
    /// With input, pass observation_id, except after `screenshot` and its receipts. Prefer `element` to x and y, and `batch` for
    /// several steps. `delivery` tells whether input was sent: never repeat input that was.
    Computer(#[schemars(with = "Options")] Computer),
    /// Launch an installed app, or raise it if it runs. Returns a screenshot.
    OpenApp(OpenApp),
    /// Bring one window to the front. Returns a screenshot.
    FocusWindow(Selector),
    /// Move, resize, minimize, maximize or close one window.
    ArrangeWindow(ArrangeWindow),
    /// Read the clipboard's text, or set it. Needs its own grant.
    Clipboard(Clipboard),
    /// Ask the person to grant an app. Apps without a grant are invisible to you. Waits up to 50 s for the answer.
    RequestAccess(RequestAccess),
    /// Show whether the person has stopped you, the OS permissions, and your grants.
    Status(NoArguments),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NoArguments {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListApps {
    /// Also list granted apps that are not running.
    pub installed: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListWindows {
    /// Only this app: its name or bundle id.
    pub app: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Selector {
    /// A window's id.
    pub window_id: Option<WindowId>,
    /// An app's name or bundle id; must match one window.
    pub app: Option<String>,
    /// With app: the exact title.
    pub title: Option<String>,
}

impl Selector {
    pub fn id(window: WindowId) -> Self {
        Self { window_id: Some(window), ..Self::default() }
    }

    pub fn app(name: impl Into<String>) -> Self {
        Self { app: Some(name.into()), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Observe {
    #[serde(flatten)]
    pub window: Selector,
    /// Include the image (default true).
    pub screenshot: Option<bool>,
    /// Include the elements (default true).
    pub elements: Option<bool>,
    /// List only elements whose name or value holds this text, on screen or not.
    pub query: Option<String>,
    /// Also list what is off screen, up to this many elements in all (at most 5000).
    pub max_elements: Option<usize>,
    /// Zoom into this part, in pixels of your last unzoomed image of the window.
    pub region: Option<Rect>,
    /// Draw the refs on the image.
    pub marks: Option<bool>,
    /// The ref of an element whose whole text you want, a page at a time.
    pub read: Option<String>,
    /// With read: the character at which the page starts.
    pub offset: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenApp {
    /// The app's name.
    pub name: Option<String>,
    /// Its bundle id (on Linux, its desktop entry's id).
    pub bundle_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ArrangeWindow {
    #[serde(flatten)]
    pub window: Selector,
    /// The new place and size, in global points as list_windows gives them.
    pub bounds: Option<Rect>,
    /// The new state. closed spends an observation of that window.
    pub state: Option<WindowState>,
    /// The observation that closed spends.
    pub observation_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WindowState {
    Normal,
    Minimized,
    Maximized,
    Closed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Clipboard {
    /// The text to put there. Leave it out to read.
    pub text: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequestAccess {
    /// The app's name or bundle id.
    pub app: String,
    /// Why you need it, for the person to read.
    pub reason: String,
    /// Ask to operate it too, not only to read it (default true).
    pub control: Option<bool>,
}

/// One call of the `computer` tool, or one step of a batch. In JSON, all fields lie side by side.
#[derive(Clone, Debug, PartialEq)]
pub struct Computer {
    pub action: Action,
    pub options: Options,
}

impl From<Action> for Computer {
    fn from(action: Action) -> Self {
        Self { action, options: Options::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Options {
    /// The observation that you act on.
    pub observation_id: Option<String>,
    /// What x and y count: pixels of the image (default), or, after observe, global points.
    pub space: Option<Space>,
    /// Seconds, at most 300.
    pub timeout: Option<f64>,
    /// Include an image in the receipt (default true).
    pub include_screenshot: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    #[default]
    Pixels,
    Points,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// The front window on a black canvas the size of its display.
    Screenshot(NoArguments),
    /// Click a point or an element.
    Click(Click),
    /// Click twice.
    DoubleClick(Pointing),
    /// Move the pointer, and leave it there.
    Move(Move),
    /// Press, move and release.
    Drag(Drag),
    /// Turn the wheel over a point or an element.
    Scroll(Scroll),
    /// Type exactly this text, in any script.
    Type(Type),
    /// Press keys.
    Keypress(Keypress),
    /// Wait, then look again.
    Wait(Wait),
    /// Run steps in one app on one observation, up to the first failure.
    Batch(Batch),
    /// Activate an element through accessibility; most need not be in front.
    Press(Press),
    /// Set a text field, cell, check box, slider or select; most need not be in front. It does not move the
    /// focus: to press Enter in the field next, use type.
    SetValue(SetValue),
    /// Choose an entry of the menu bar, or of an open context menu, in one step.
    SelectMenu(SelectMenu),
    /// Wait until an element's name or value holds some text.
    WaitFor(WaitFor),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a ref such as \"e7\", or in a batch {\"role\": …, \"name\": …}"
)]
pub enum Target {
    Ref(String),
    Match { role: Option<String>, name: Option<String> },
}

impl From<&str> for Target {
    fn from(reference: &str) -> Self {
        Self::Ref(reference.into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// Pixels from the left of the observation's image.
    pub x: Option<f64>,
    /// Pixels from its top.
    pub y: Option<f64>,
    /// A ref, which may stand in for x and y. In a batch also {"role","name"}, looked up when the step runs.
    pub element: Option<Target>,
}

impl Place {
    pub fn point(x: impl Into<f64>, y: impl Into<f64>) -> Self {
        Self { x: Some(x.into()), y: Some(y.into()), element: None }
    }

    pub fn element(target: impl Into<Target>) -> Self {
        Self { element: Some(target.into()), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pointing {
    #[serde(flatten)]
    pub at: Place,
    /// The mouse button (default left).
    pub button: Option<Button>,
    /// Held meanwhile: shift, ctrl, alt, super, mod.
    pub modifiers: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Click {
    #[serde(flatten)]
    pub pointing: Pointing,
    /// Clicks, 1 to 3.
    pub count: Option<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Move {
    #[serde(flatten)]
    pub at: Place,
    /// Accepted; it has no effect.
    pub button: Option<Button>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Drag {
    #[serde(flatten)]
    pub from: Pointing,
    /// Where the drag ends.
    pub to_x: Option<f64>,
    /// Where the drag ends.
    pub to_y: Option<f64>,
    /// An element that stands in for to_x and to_y.
    pub to_element: Option<Target>,
    /// How long the drag takes, 50 to 5000 (default 300).
    pub duration_ms: Option<u64>,
}

impl Drag {
    pub fn to(&self) -> Place {
        Place { x: self.to_x, y: self.to_y, element: self.to_element.clone() }
    }

    pub fn milliseconds(&self) -> u64 {
        self.duration_ms.unwrap_or(300)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scroll {
    #[serde(flatten)]
    pub at: Place,
    /// Pixels to the right; negative is left.
    #[serde(default)]
    pub scroll_x: f64,
    /// Pixels down; negative is up. 100 is about one notch.
    #[serde(default)]
    pub scroll_y: f64,
    /// Held meanwhile: shift, ctrl, alt, super, mod.
    pub modifiers: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Type {
    /// The text. A newline presses Enter, and a tab Tab.
    pub text: String,
    /// The ref of an element to focus first.
    pub element: Option<Target>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Keypress {
    /// Keys or chords in order, such as ["mod+s"] or ["tab","enter"]. mod is Command on macOS, else Control.
    pub keys: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Wait {
    /// Milliseconds, at most 60000.
    pub ms: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Batch {
    /// Up to 100 objects, each an action with its fields. Coordinates refer to the image that you had beforehand.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub actions: Vec<Computer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Press {
    /// The element's ref.
    pub element: Target,
    /// The accessibility action, if not the default one.
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetValue {
    /// The element's ref.
    pub element: Target,
    /// Text, a number, true or false, or an option's name.
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "text, a number, true or false")]
pub enum Value {
    Text(String),
    Number(f64),
    Bool(bool),
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => text.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Bool(flag) => flag.fmt(out),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SelectMenu {
    /// The entries from the top, such as ["File","Save As"].
    pub path: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WaitFor {
    /// The text to wait for.
    pub query: String,
    /// Wait until it is gone instead.
    pub gone: Option<bool>,
}

impl Action {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Screenshot(_) => "screenshot",
            Self::Click(_) => "click",
            Self::DoubleClick(_) => "double_click",
            Self::Move(_) => "move",
            Self::Drag(_) => "drag",
            Self::Scroll(_) => "scroll",
            Self::Type(_) => "type",
            Self::Keypress(_) => "keypress",
            Self::Wait(_) => "wait",
            Self::Batch(_) => "batch",
            Self::Press(_) => "press",
            Self::SetValue(_) => "set_value",
            Self::SelectMenu(_) => "select_menu",
            Self::WaitFor(_) => "wait_for",
        }
    }

    /// The steps of a batch, or else the action itself.
    pub fn steps(&self) -> Vec<&Action> {
        match self {
            Self::Batch(batch) => batch.actions.iter().map(|step| &step.action).collect(),
            action => vec![action],
        }
    }

    /// Whether it changes the desktop, and so spends an observation.
    pub fn is_input(&self) -> bool {
        self.steps()
            .iter()
            .any(|step| !matches!(step, Self::Screenshot(_) | Self::Wait(_) | Self::WaitFor(_)))
    }

    /// Every point and element that one step aims at.
    pub fn places(&self) -> Vec<Place> {
        match self {
            Self::Click(Click { pointing, .. }) | Self::DoubleClick(pointing) => vec![pointing.at.clone()],
            Self::Move(Move { at, .. }) | Self::Scroll(Scroll { at, .. }) => vec![at.clone()],
            Self::Drag(drag) => vec![drag.from.at.clone(), drag.to()],
            Self::Type(Type { element: Some(element), .. })
            | Self::Press(Press { element, .. })
            | Self::SetValue(SetValue { element, .. }) => vec![Place::element(element.clone())],
            _ => Vec::new(),
        }
    }

    /// The modifiers that a pointer action holds.
    pub fn modifiers(&self) -> &[String] {
        match self {
            Self::Click(Click { pointing, .. })
            | Self::DoubleClick(pointing)
            | Self::Drag(Drag { from: pointing, .. }) => pointing.modifiers.as_deref().unwrap_or_default(),
            Self::Scroll(scroll) => scroll.modifiers.as_deref().unwrap_or_default(),
            _ => &[],
        }
    }
}
