//! What the tests need of an app.

use deskhand_testkit::{Bounds, Rgb, Spec, Value, json, until};

/// An app that reports the input that it really received. Dropping it ends its process.
///
/// Its events are the JSON objects that [`deskhand_testkit::Witness`] describes. Keys have their XKB names,
/// such as `a`, `Tab`, `Return`, `Page_Down` and `Shift_L`. Buttons are 1 (left), 2 (middle) and 3 (right).
/// What a [`Change`] does is not input, and gives no event.
pub trait Witness: Sync {
    fn pid(&self) -> u32;

    /// The id of its first window, which [`Self::bounds`] and each [`Change`] concern.
    fn window(&self) -> u32;

    /// Opens another window in the same process, and returns its id.
    fn open(&self, spec: Spec) -> u32;

    /// Makes a change, and returns once it has taken effect and is painted.
    fn change(&self, change: Change<'_>);

    /// Every event so far, including those of all input that was sent before this call.
    fn events(&self) -> Vec<Value>;

    /// Like [`Self::events`], and forgets them.
    fn drain(&self) -> Vec<Value>;

    /// What a widget holds now: text, a number, or true or false.
    fn value(&self, widget: &str) -> Value;

    /// The place of the window's content, without the title bar.
    fn bounds(&self) -> Bounds;

    /// The global point at the middle of a widget. Widgets are 220 points wide, down the window's top left.
    fn center(&self, widget: &str) -> (i32, i32);

    /// Waits for this many events of one kind, while input may still be arriving.
    #[track_caller]
    fn await_events(&self, kind: &str, count: usize) {
        until(&format!("{count} {kind} events"), || self.all(kind).len() >= count);
    }

    /// The events of one kind.
    fn all(&self, kind: &str) -> Vec<Value> {
        let mut events = self.events();
        events.retain(|event| event["event"] == kind);
        events
    }

    /// The labels of what was clicked or activated, in order.
    fn clicked(&self) -> Vec<String> {
        texts(&self.all("clicked"), "widget")
    }

    /// The characters of the keys that went down.
    fn typed(&self) -> String {
        texts(&self.all("key_down"), "text").concat()
    }

    /// A global point near the bottom right corner, where there is only the window's colour.
    fn blank(&self) -> (i32, i32) {
        let Bounds { x, y, width, height } = self.bounds();
        (x + width - 40, y + height - 40)
    }

    /// Asserts that nothing has arrived but pointer motion.
    #[track_caller]
    fn assert_untouched(&self) {
        let mut events = self.events();
        events.retain(|event| event["event"] != "motion");
        assert!(events.is_empty(), "the witness received {}", json!(events));
    }
}

fn texts(events: &[Value], field: &str) -> Vec<String> {
    events.iter().filter_map(|event| event[field].as_str()).map(str::to_owned).collect()
}

/// Something that an app does by itself. A widget is named as its [`Spec`] named it, even after a new label.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    Place(Bounds),
    Retitle(&'a str),
    Recolour(Rgb),
    /// The window comes to the front and takes the focus.
    Focus,
    Show,
    Hide,
    /// Destroys the window with this id. The process stays.
    Close(u32),
    /// Gives a widget (the first text) a new label (the second).
    Relabel(&'a str, &'a str),
    /// Gives a field (the first text) a new value (the second).
    Fill(&'a str, &'a str),
    Disable(&'a str),
    Remove(&'a str),
    FocusWidget(&'a str),
    /// Puts this text on the clipboard.
    Copy(&'a str),
    /// The process hangs, and neither paints nor answers. Input waits for it.
    Freeze,
    /// The process runs again.
    Thaw,
}
