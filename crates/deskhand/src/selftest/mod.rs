//! `deskhand selftest`: one scenario that tries capture, trees and every kind of input on this desktop. Input is judged
//! by the file that the editor saves.

mod checks;

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use deskhand::{Session, View, action};
use deskhand_protocol::text::{self, excerpt, printable};
use deskhand_protocol::{Action, Error, Result, Selector};
use serde_json::json;

use crate::output::print;
use crate::trial::{self, FILE, ON_MAC};

type Check = fn(&Trial) -> Result<String>;

pub fn run(options: trial::Options) -> Result<ExitCode> {
    trial::run("selftest", options, |out| {
        let trial = Trial {
            agent: trial::session("selftest"),
            out,
            windows: RefCell::default(),
            last: RefCell::default(),
        };
        let mut failed = 0;
        for check in checks::ALL {
            failed += usize::from(!trial.row(check)?);
            // Without the note there is nothing left to try.
            if failed > 0 && trial.windows.borrow().len() < 2 {
                break;
            }
        }
        print(&format!("\nThe pictures and raw values are in {}", printable(&trial.out.to_string_lossy())))?;
        match failed {
            0 => trial.quit().and_then(|()| print("Everything works.")),
            _ => Err(Error::failed(format!(
                "{failed} of the checks failed. Attach that folder to a bug report."
            ))),
        }
    })
}

struct Trial {
    agent: Session,
    out: PathBuf,
    /// The window that `open_app` showed, and then the note's, which is another process's.
    windows: RefCell<Vec<Selector>>,
    /// What the running check last saw.
    last: RefCell<Option<View>>,
}

impl Trial {
    fn row(&self, (name, check): &(&str, Check)) -> Result<bool> {
        let started = Instant::now();
        let result = check(self);
        let (verdict, detail) = match &result {
            Ok(detail) => ("ok  ", detail.clone()),
            Err(error) => ("FAIL", format!("{}: {}", text::outcome(error), error.message)),
        };
        print(&format!(
            "{verdict}  {name:14} {:>6} ms  {}",
            started.elapsed().as_millis(),
            printable(&detail)
        ))?;
        let (stem, last) = (self.out.join(name.replace(' ', "-")), self.last.take());
        let seen = last.as_ref().map(|view| &view.observation);
        let raw = json!({ "ok": result.is_ok(), "detail": detail, "observation": seen });
        trial::write(&stem.with_extension("json"), format!("{raw:#}\n").as_bytes())?;
        last.and_then(|view| view.png)
            .iter()
            .try_for_each(|png| trial::write(&stem.with_extension("png"), png))?;
        Ok(result.is_ok())
    }

    fn note(&self) -> Selector {
        self.windows.borrow().last().cloned().unwrap_or_default()
    }

    fn keep(&self, view: View) -> View {
        self.last.replace(Some(view.clone()));
        view
    }

    fn look(&self) -> Result<View> {
        Ok(self.keep(self.agent.observe(self.note())?))
    }

    /// As an agent would, it looks again while the window has changed since it was seen.
    fn act(&self, action: impl Fn(&View) -> Result<Action>) -> Result<()> {
        trial::act(&self.agent, || self.look(), action).map(drop)
    }

    /// Types where the action before has left the caret or the selection, saves, and judges the file.
    fn write(&self, text: &str, passes: impl Fn(&str) -> bool) -> Result<String> {
        self.act(|_| Ok(action::batch([action::type_text(text), action::keypress(&["mod+s"])])))?;
        let saved = trial::await_text(&self.out.join(FILE), passes);
        saved.map_err(|saved| Error::failed(format!("The saved file begins {}.", excerpt(&saved, 160))))
    }

    fn write_top_line(&self, text: &str, expected: &str) -> Result<String> {
        self.write(text, |saved| saved.lines().next() == Some(expected))?;
        Ok(format!("the first line became {}", text::quote(expected)))
    }

    /// A private desktop takes its editors with it. On a Mac, the one that was started for the note is ended.
    fn quit(&self) -> Result<()> {
        if ON_MAC { self.act(|_| Ok(action::keypress(&["mod+q"]))) } else { Ok(()) }
    }
}
