//! The three traits for a private X11 desktop and for a headless GNOME, where Deskhand is driven as a program.

use std::path::PathBuf;

use deskhand_testkit::{self as kit, Bounds, Mcp, Reply, Signal, Spec, Value, freeze, keysym, signal};

use crate::{Agent, Change, Control, Desktop, Key, Witness};

impl Desktop for kit::Desktop {
    type Witness = kit::Witness;
    type Agent = Mcp;

    const SHORTCUT_MODIFIER: &str = "ctrl";
    const SYSTEM_CHORDS: &[&[&str]] = &[&["alt+tab"], &["a", "alt", "f4"], &["ctrl+alt+super+escape"]];

    fn witness(&self, spec: Spec) -> kit::Witness {
        self.witness(spec)
    }

    fn agent(&self, grants: &[&str]) -> Mcp {
        self.mcp(&grants.iter().flat_map(|app| ["--grant", app]).collect::<Vec<_>>())
    }

    fn configure(&self, toml: &str) {
        self.configure(toml);
    }

    fn state_dir(&self) -> PathBuf {
        self.state_dir()
    }

    fn control(&self, control: Control<'_>) {
        let arguments: &[&str] = match control {
            Control::Stop => &["stop"],
            Control::Resume => &["resume"],
            Control::Grant(app) => &["grant", app],
            Control::Revoke(app) => &["revoke", app],
            Control::Approve(id) => &["approve", id],
            Control::ApproveAlways(id) => &["approve", id, "--always"],
            Control::Deny(id) => &["deny", id],
        };
        self.cli(arguments).ok();
    }

    fn approvals(&self) -> Vec<Value> {
        self.cli(&["approvals", "--json"]).json()["approvals"].as_array().expect("a list").clone()
    }

    fn press(&self, key: Key) {
        self.probe().key(keysym_of(key), true);
    }

    fn release(&self, key: Key) {
        self.probe().key(keysym_of(key), false);
    }

    fn move_pointer(&self, to: (i32, i32)) {
        self.probe().move_pointer(to);
    }

    fn right_click(&self, at: (i32, i32)) {
        self.probe().click(at, 3);
    }

    fn activate(&self, window: u32) {
        self.probe().activate(window);
    }

    fn lock(&self) {
        if kit::is_gnome() {
            return self.gnome().set_locked(true);
        }
        // i3lock forks once its window is up, and the child ends with the desktop.
        let status = self.command("i3lock").status().expect("i3lock is installed");
        assert!(status.success(), "i3lock failed: {status}");
    }

    fn rearrange_displays(&self) {
        if kit::is_gnome() {
            return self.gnome().set_scale(1.25);
        }
        self.run("xrandr", &["--setmonitor", "left", "900/200x800/200+0+0", "screen"]).ok();
    }

    fn focused_window(&self) -> Option<u32> {
        self.probe().active()
    }

    fn is_on_screen(&self, window: u32) -> bool {
        self.probe().is_viewable(window)
    }

    fn pointer(&self) -> (i32, i32) {
        self.probe().pointer()
    }

    fn held(&self) -> Vec<String> {
        self.probe().held()
    }
}

fn keysym_of(key: Key) -> u32 {
    match key {
        Key::Control => keysym::CONTROL,
        Key::Alt => keysym::ALT,
        Key::Super => keysym::SUPER,
        Key::Escape => keysym::ESCAPE,
        Key::Letter(letter) => letter.into(),
    }
}

impl Witness for kit::Witness {
    fn pid(&self) -> u32 {
        self.pid()
    }

    fn window(&self) -> u32 {
        self.window()
    }

    fn open(&self, spec: Spec) -> u32 {
        self.open(spec)
    }

    fn change(&self, change: Change<'_>) {
        match change {
            Change::Place(bounds) => self.place(bounds),
            Change::Retitle(title) => self.retitle(title),
            Change::Recolour(colour) => self.recolour(colour),
            Change::Focus => self.focus(),
            Change::Show => self.show(),
            Change::Hide => self.hide(),
            Change::Close(window) => self.close(window),
            Change::Relabel(widget, label) => self.relabel(widget, label),
            Change::Fill(widget, text) => self.fill(widget, text),
            Change::Disable(widget) => self.disable(widget),
            Change::Remove(widget) => self.remove(widget),
            Change::FocusWidget(widget) => self.focus_widget(widget),
            Change::Copy(text) => self.copy(text),
            Change::Freeze => freeze(self.pid()),
            Change::Thaw => signal(self.pid(), Signal::CONT),
        }
    }

    fn events(&self) -> Vec<Value> {
        self.events()
    }

    fn drain(&self) -> Vec<Value> {
        self.drain()
    }

    fn value(&self, widget: &str) -> Value {
        self.value(widget)
    }

    fn bounds(&self) -> Bounds {
        self.bounds()
    }

    fn center(&self, widget: &str) -> (i32, i32) {
        self.center(widget)
    }

    /// `events` waits until the app is idle, which it never is while keys pour in.
    fn await_events(&self, kind: &str, count: usize) {
        self.await_events(kind, count);
    }
}

impl Agent for Mcp {
    fn begin(&self, tool: &str, arguments: Value) -> u64 {
        self.begin(tool, arguments)
    }

    fn finish(&self, call: u64) -> Reply {
        self.finish(call)
    }

    fn cancel(&self, call: u64) {
        self.cancel(call);
    }
}
