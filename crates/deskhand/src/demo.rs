//! `deskhand demo`: a small real job in a text editor, through the service, checked from outside.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use deskhand::{Session, View, action};
use deskhand_protocol::text::{self, printable, quote};
use deskhand_protocol::{Action, Error, Rect, Result, Role, Selector, State};

use crate::output::print;
use crate::trial::{self, EDITOR, Evidence, FILE, ON_MAC, wait_until};

const TEXT: &str = "Hello from Deskhand\n\nAn agent typed this, in the one app that it was granted\n\
                    Each key went to the window that it had just seen\n\nCafé, 日本語, 한국어\n";

pub fn run(options: trial::Options) -> Result<ExitCode> {
    trial::run("demo", options, Evidence::NotKept, trial::Venue::USUAL, |out| {
        Job { agent: trial::session("demo"), bystander: trial::session("demo bystander"), out }.run()
    })
}

struct Job {
    agent: Session,
    /// Stands for anything else that changes the desktop.
    bystander: Session,
    out: PathBuf,
}

impl Job {
    fn run(&self) -> Result<()> {
        let file = self.out.join(FILE);
        print(&format!("An agent that is granted {EDITOR}, and nothing else:"))?;
        let window = step(&format!("opens {EDITOR}"), || self.open(&file))?;
        let view =
            step("looks at its window, and types a note", || self.act(&window, &action::type_text(TEXT)))?;
        let view = view.ok_or_else(|| Error::failed(format!("{EDITOR} has closed its window.")))?;
        self.click_stale(&view, &window)?;
        step("looks again, and saves the note", || self.save(&window, &file))?;
        trial::await_text(&file, |saved| saved == TEXT)
            .map_err(|saved| Error::failed(format!("{FILE} holds {}, not what was typed.", quote(&saved))))?;
        self.picture("3-screenshot", self.agent.focus_window(window)?.png.as_ref())?;
        print(&format!(
            "Checked from outside: {FILE} holds exactly the {} bytes that were typed.",
            TEXT.len()
        ))?;
        print(&format!("The file and the pictures are in {}", printable(&self.out.to_string_lossy())))
    }

    /// Returns the window of an empty plain-text document.
    fn open(&self, file: &Path) -> Result<Selector> {
        if !ON_MAC {
            return Ok(Selector::id(self.agent.open_app(EDITOR)?.observation.window.id));
        }
        // By itself TextEdit starts with a file chooser, or with rich text.
        trial::edit(&self.agent, file, "")
    }

    fn act(&self, window: &Selector, action: &Action) -> Result<Option<View>> {
        trial::act(&self.agent, || Ok(self.agent.observe(window.clone())?), |_| Ok(action.clone()))
    }

    fn click_stale(&self, view: &View, window: &Selector) -> Result<()> {
        let was = view.observation.window.bounds;
        trial::arrange(&self.bystander, window, Rect::new(was.x + 10.0, was.y + 70.0, 620, 320))?;
        print("  Something else moves the window.")?;
        let refusal =
            step("clicks where the window was", || match self.agent.act(view, action::click_at(20, 12)) {
                Err(failure) if trial::is_stale(&failure) => Ok(failure.error),
                Err(failure) => Err(failure.into()),
                Ok(_) => Err(Error::failed("A stale click was not refused.")),
            })?;
        print(&format!("  Refused, and nothing was sent: {}", text::outcome(&refusal)))
    }

    fn save(&self, window: &Selector, file: &Path) -> Result<()> {
        self.picture("1-typed", self.agent.observe(window.clone())?.png.as_ref())?;
        self.act(window, &action::keypress(&["mod+s"]))?;
        if ON_MAC {
            return Ok(());
        }
        let dialog = trial::await_front(&self.agent, "The Save dialog did not open.", |front| {
            Selector::id(front.id) != *window
        })?;
        let name = [action::keypress(&["mod+a"]), action::type_text(file.to_string_lossy())];
        self.act(&dialog, &action::batch(name))?;
        // The dialog checks the folder before it enables the button.
        let (view, button) = wait_until("The dialog does not accept the name.", || {
            let view = self.agent.observe(dialog.clone())?;
            let button =
                view.find(Role::Button, "Save").filter(|button| !button.states.has(State::Disabled)).cloned();
            Ok(button.map(|button| (view, button)))
        })?;
        self.picture("2-dialog", view.png.as_ref())?;
        Ok(self.agent.act(&view, action::click(&button)).map(drop)?)
    }

    fn picture(&self, name: &str, png: Option<&Vec<u8>>) -> Result<()> {
        let path = self.out.join(name).with_extension("png");
        let png = png.ok_or_else(|| Error::failed("The observation has no image."))?;
        trial::write(&path, png)
    }
}

fn step<T>(what: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    let done = work()?;
    print(&format!("- {what} ({} ms)", started.elapsed().as_millis())).map(|()| done)
}
