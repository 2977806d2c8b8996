//! The panel's pages.

use crate::widgets::Icon;

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Apps,
    Activity,
    Requests,
    Settings,
    System,
}

impl Page {
    pub const ALL: [Self; 5] = [Self::Apps, Self::Activity, Self::Requests, Self::Settings, Self::System];

    /// Its icon, its name and what it is for.
    pub fn heading(self) -> (Icon, &'static str, &'static str) {
        match self {
            Self::Apps => (Icon::Apps, "Apps", "Agents see nothing but what you allow here."),
            Self::Activity => {
                (Icon::Activity, "Activity", "Who is connected, and what they did. Pictures are never saved.")
            }
            Self::Requests => (Icon::Request, "Requests", "No input is sent while a request waits for you."),
            Self::Settings => {
                (Icon::Settings, "Settings", "A change is saved at once, and binds every agent’s next call.")
            }
            Self::System => (Icon::Shield, "System", "What Deskhand needs from this computer."),
        }
    }
}
