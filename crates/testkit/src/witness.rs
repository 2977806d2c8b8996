//! An app that reports what it really receives.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::process::JsonProcess;
use crate::{Bounds, Desktop, Probe, Rgb, Spec, until};

/// A running GTK3 app. Each command returns once it has taken effect and is painted.
///
/// Its events are JSON objects with `event`, `window` and `at` (monotonic seconds):
///
/// | `event` | Further fields |
/// |---|---|
/// | `key_down`, `key_up` | `key` (the keysym's name), `text`, `modifiers`, `time` (the X server's) |
/// | `button_down`, `button_up`, `double_click`, `triple_click` | `button`, `x`, `y` (global), `modifiers`, `time` |
/// | `motion`, `scroll` | `x`, `y`, `modifiers`, `time`; a scroll has `direction` |
/// | `clicked` | `widget`: the label that it had then |
/// | `changed`, `committed` | `widget`, `value` |
/// | `close` | |
pub struct Witness {
    app: JsonProcess,
    /// Held for the length of a command, so that each thread gets the answer to its own.
    command_lock: Mutex<()>,
    probe: Arc<Probe>,
    window: u32,
}

impl Desktop {
    /// Starts a witness, and waits until its window is painted and, if it is an ordinary one, in front.
    pub fn witness(&self, spec: Spec) -> Witness {
        let mut command = self.command("/usr/bin/python3");
        command.args(["-c", include_str!("witness.py"), spec.0["name"].as_str().expect("a name")]);
        let app = JsonProcess::spawn(&mut command);
        let mut witness =
            Witness { app, command_lock: Mutex::default(), probe: self.probe.clone(), window: 0 };
        witness.window = witness.open(spec);
        witness
    }
}

impl Witness {
    pub fn pid(&self) -> u32 {
        self.app.process.pid()
    }

    /// The XID of its first window, which the commands below concern.
    pub fn window(&self) -> u32 {
        self.window
    }

    /// Opens another window in the same process, and returns its XID.
    pub fn open(&self, spec: Spec) -> u32 {
        let window = self.command("open", json!([spec.0])).as_u64().expect("an XID") as u32;
        if spec.0["hidden"].is_null() {
            self.map(window);
            if spec.0["layer"].is_null() {
                self.activate(window);
            }
        }
        window
    }

    /// Every event so far. It first proves that all input sent before this call is logged.
    pub fn events(&self) -> Vec<Value> {
        self.sync();
        self.app.with_lines(|lines| lines.clone())
    }

    /// Like [`Self::events`], and forgets them.
    pub fn drain(&self) -> Vec<Value> {
        self.sync();
        self.app.with_lines(std::mem::take)
    }

    /// The events of one kind.
    pub fn all(&self, kind: &str) -> Vec<Value> {
        self.events().into_iter().filter(|event| event["event"] == kind).collect()
    }

    /// Waits for this many events of one kind, without disturbing the app.
    #[track_caller]
    pub fn await_events(&self, kind: &str, count: usize) {
        until(&format!("{count} {kind} events"), || {
            self.app.with_lines(|lines| lines.iter().filter(|event| event["event"] == kind).count()) >= count
        });
    }

    /// The labels of what was clicked or activated, in order.
    pub fn clicked(&self) -> Vec<String> {
        self.all("clicked").iter().filter_map(|event| event["widget"].as_str().map(str::to_owned)).collect()
    }

    /// The characters of the keys that went down.
    pub fn typed(&self) -> String {
        self.all("key_down").iter().filter_map(|event| event["text"].as_str()).collect()
    }

    /// Asserts that nothing has arrived but pointer motion.
    #[track_caller]
    pub fn assert_untouched(&self) {
        let events: Vec<_> = self.events().into_iter().filter(|event| event["event"] != "motion").collect();
        assert!(events.is_empty(), "the witness received {}", json!(events));
    }

    /// What a widget holds now.
    pub fn value(&self, widget: &str) -> Value {
        self.sync();
        self.command("value", json!([widget]))
    }

    pub fn bounds(&self) -> Bounds {
        self.probe.bounds(self.window)
    }

    /// The global point at the middle of a widget, or of a row of a `list`.
    pub fn center(&self, widget: &str) -> (i32, i32) {
        serde_json::from_value(self.command("center", json!([widget]))).expect("a point")
    }

    /// A global point near the bottom right corner, where there is only the window's colour.
    pub fn blank(&self) -> (i32, i32) {
        let bounds = self.bounds();
        (bounds.x + bounds.width - 40, bounds.y + bounds.height - 40)
    }

    /// Moves and resizes the window.
    pub fn place(&self, bounds: Bounds) {
        self.command("place", json!([self.window, [bounds.x, bounds.y, bounds.width, bounds.height]]));
        until("the window moves", || self.bounds() == bounds);
        self.paint();
    }

    pub fn retitle(&self, title: &str) {
        self.command("retitle", json!([self.window, title]));
    }

    pub fn recolour(&self, colour: Rgb) {
        self.change("recolour", json!([self.window, colour]));
    }

    pub fn relabel(&self, widget: &str, label: &str) {
        self.change("relabel", json!([widget, label]));
    }

    pub fn disable(&self, widget: &str) {
        self.change("disable", json!([widget]));
    }

    pub fn remove(&self, widget: &str) {
        self.change("remove", json!([widget]));
    }

    /// Sets a text field without logging it.
    pub fn fill(&self, widget: &str, text: &str) {
        self.change("fill", json!([widget, text]));
    }

    /// Inserts a row at the top of a `list` or `tree`.
    pub fn insert_row(&self, widget: &str, label: &str) {
        self.change("insert_row", json!([widget, label]));
    }

    /// Lays a new button over a `coverable` one. [`Self::remove`] takes it away again.
    pub fn cover(&self, widget: &str, label: &str) {
        self.change("cover", json!([widget, label]));
    }

    pub fn tick(&self, widget: &str, ticked: bool) {
        self.change("tick", json!([widget, ticked]));
    }

    /// Moves the cursor and the selection of a `tree` to a row.
    pub fn choose_row(&self, widget: &str, row: usize) {
        self.change("choose_row", json!([widget, row]));
    }

    /// The text that the app gets from the clipboard, if any.
    pub fn paste(&self) -> Option<String> {
        self.command("paste", json!([])).as_str().map(str::to_owned)
    }

    /// Moves the focus within the window.
    pub fn focus_widget(&self, widget: &str) {
        self.change("focus", json!([widget]));
    }

    /// Stops logging keys and the pointer, which costs the app time that no real one spends.
    pub fn mute(&self) {
        self.command("mute", json!([]));
    }

    /// Puts text on the clipboard and in the primary selection.
    pub fn copy(&self, text: &str) {
        self.command("copy", json!([text]));
    }

    /// Comes to the front and takes the focus.
    pub fn focus(&self) {
        self.activate(self.window);
    }

    pub fn show(&self) {
        self.map(self.window);
    }

    pub fn hide(&self) {
        self.command("hide", json!([self.window]));
        self.probe.settle();
    }

    /// Destroys one of its windows. The process stays.
    pub fn close(&self, window: u32) {
        self.command("close", json!([window]));
        self.probe.settle();
    }

    /// Waits until the window has painted all that it has been asked to.
    pub fn paint(&self) {
        self.command("paint", json!([self.window]));
    }

    fn map(&self, window: u32) {
        self.command("show", json!([window]));
        until("the window is mapped", || self.probe.is_viewable(window));
        self.sync();
        self.command("paint", json!([window]));
    }

    fn activate(&self, window: u32) {
        until("the window has the focus", || {
            self.probe.activate(window);
            self.command("is_active", json!([window])) == true
        });
        self.command("paint", json!([window]));
    }

    fn change(&self, verb: &str, arguments: Value) {
        self.command(verb, arguments);
        self.paint();
    }

    fn sync(&self) {
        self.probe.settle();
        self.command("sync", json!([]));
    }

    fn command(&self, verb: &str, arguments: Value) -> Value {
        let _lock = self.command_lock.lock();
        self.app.write(format!("{}\n", json!([verb, arguments])).as_bytes());
        let mut answer = self.app.take("the witness's answer", |line| line["event"] == "answer");
        assert!(answer["error"].is_null(), "the witness failed to {verb}: {}", answer["error"]);
        answer["value"].take()
    }
}
