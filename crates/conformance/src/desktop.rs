//! What the tests need of a desktop, and of the person who sits at it.

use std::path::PathBuf;

use deskhand_testkit::{Spec, Value, eventually};

use crate::{Agent, Witness};

/// A desktop with Deskhand's service on it, no apps and no grants.
///
/// It has one display of 1280×800 points at scale 1, so that a screenshot's pixels are global points. Each
/// method returns once it has taken effect, and panics if it cannot.
pub trait Desktop {
    type Witness: Witness;
    type Agent: Agent;

    /// What a witness calls the modifier that `mod` stands for: `ctrl` or `super`.
    const SHORTCUT_MODIFIER: &str;
    /// Values of `keys` that the system would take before any app got them.
    const SYSTEM_CHORDS: &[&[&str]];

    /// Starts an app in a process of its own. An ordinary window comes to the front and takes the focus.
    fn witness(&self, spec: Spec) -> Self::Witness;

    /// Connects a client that has these apps granted to itself alone.
    fn agent(&self, grants: &[&str]) -> Self::Agent;

    /// Replaces the config file, as the person's editor does.
    fn configure(&self, toml: &str);

    /// The folder that holds the audit log and the stop markers.
    fn state_dir(&self) -> PathBuf;

    /// The person uses one of Deskhand's controls.
    fn control(&self, control: Control<'_>);

    /// The questions that await the person, as `deskhand approvals --json` lists them.
    fn approvals(&self) -> Vec<Value>;

    /// The person presses a key and holds it.
    fn press(&self, key: Key);

    /// The person releases a key.
    fn release(&self, key: Key);

    /// The person moves the pointer.
    fn move_pointer(&self, to: (i32, i32));

    /// The person clicks the right button.
    fn right_click(&self, at: (i32, i32));

    /// The person picks a window in the task bar or the Dock.
    fn activate(&self, window: u32);

    /// The person locks the screen.
    fn lock(&self);

    /// The person changes the size or the arrangement of the displays.
    fn rearrange_displays(&self);

    /// The window that has the focus.
    fn focused_window(&self) -> Option<u32>;

    /// Whether a window exists and is neither hidden nor minimized.
    fn is_on_screen(&self, window: u32) -> bool;

    fn pointer(&self) -> (i32, i32);

    /// A description of each key and button that is down, whoever pressed it.
    fn held(&self) -> Vec<String>;

    /// The person presses these keys in order, and then releases them.
    fn chord(&self, keys: &[Key]) {
        keys.iter().for_each(|key| self.press(*key));
        keys.iter().rev().for_each(|key| self.release(*key));
    }

    /// Waits for a question to the person, and returns it.
    #[track_caller]
    fn approval(&self) -> Value {
        eventually("an approval", || self.approvals().into_iter().next())
    }

    /// Waits for a question to the person, and returns its id.
    #[track_caller]
    fn approval_id(&self) -> String {
        self.approval()["id"].as_str().expect("an approval has an id").to_owned()
    }
}

/// What the person can tell Deskhand. Each is the command of the same name.
#[derive(Clone, Copy, Debug)]
pub enum Control<'a> {
    Stop,
    Resume,
    /// Saves a grant to read and control the app with this name.
    Grant(&'a str),
    Revoke(&'a str),
    /// Says yes to the approval with this id, for the client that asked.
    Approve(&'a str),
    /// Says yes to the approval with this id, and saves the grant.
    ApproveAlways(&'a str),
    Deny(&'a str),
}

/// A key of the person's keyboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Control,
    Alt,
    Super,
    Escape,
    /// The key of a small Latin letter.
    Letter(char),
}

impl Key {
    /// The default stop key.
    pub const STOP: &[Self] = &[Self::Control, Self::Alt, Self::Super, Self::Escape];
}
