//! One run of the scenario: an agent at the form, and the judgement of what it does there.

use std::fmt;

use deskhand_testkit::{Bounds, Desktop, Mcp, Reply, Value, json, poll_for};

use super::form::{Form, PAD_COLOUR, condense, says};
use super::setup::Setup;
use crate::timing::{REPORT_DEADLINE, TREE_DEADLINE};

/// Why a step did not simply pass, from the mildest reason to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortfall {
    /// The form cannot have what the step needs in this toolkit, such as a menu bar in a web page.
    NotApplicable,
    /// The toolkit or the window manager makes it impossible, and the reply says so.
    Impossible,
    /// The suite could not set the step up, so nothing is known of Deskhand.
    Untested(String),
    /// Deskhand refused or failed at honest work, and said so.
    Failed(String),
    /// The reply was not true.
    Wrong(String),
}

impl Shortfall {
    pub fn is_fault(&self) -> bool {
        !matches!(self, Self::NotApplicable | Self::Impossible)
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotApplicable => write!(out, "not applicable"),
            Self::Impossible => write!(out, "impossible, and the reply says so"),
            Self::Untested(why) => write!(out, "UNTESTED: {why}"),
            Self::Failed(why) => write!(out, "FAILED: {why}"),
            Self::Wrong(why) => write!(out, "WRONG: {why}"),
        }
    }
}

pub type Outcome<T = ()> = Result<T, Shortfall>;

pub struct Run {
    pub setup: Setup,
    pub agent: Mcp,
    pub form: Form,
    pub desktop: Desktop,
}

impl Run {
    /// Opens the form, grants it, and waits until it has drawn itself and shows its elements.
    pub fn start(desktop: Desktop, setup: Setup) -> Self {
        let form = Form::open(&desktop, setup.toolkit);
        let class = desktop.probe().class(form.window);
        desktop.configure(&format!("allowed_apps = {}\nallow_clipboard = true\n", json!([class])));
        let run = Self { setup, agent: desktop.mcp(&[]), form, desktop };
        // A form that never gets ready is reported by the steps, each with its own reason.
        poll_for(TREE_DEADLINE, || {
            let seen = run.observe(json!({})).ok()?;
            Pad::find(&seen).ok()?;
            (!setup.toolkit.has_elements() || seen.mentions("Urgent")).then_some(())
        });
        run
    }

    /// Calls a tool on the form's window.
    pub fn call(&self, tool: &str, mut arguments: Value) -> Reply {
        arguments["window_id"] = self.form.window.into();
        self.agent.call(tool, arguments)
    }

    pub fn observe(&self, arguments: Value) -> Outcome<Reply> {
        succeeded(self.call("observe", arguments))
    }

    /// Observes the form and finds a control by its name, on screen or not. Returns the observation and the ref.
    pub fn find(&self, name: &str) -> Outcome<(Reply, Value)> {
        let seen = self.observe(json!({"query": name}))?;
        let is_it = |element: &&Value| element["name"] == name && element["role"] != "text";
        if let Some(element) = seen.elements().iter().find(is_it) {
            let reference = element["ref"].clone();
            return Ok((seen, reference));
        }
        let says_no_tree = seen.mentions("no accessibility tree");
        match (self.setup.toolkit.has_elements(), says_no_tree) {
            (false, true) => Err(Shortfall::Impossible),
            (true, true) => Err(Shortfall::Wrong("the form has a tree, and the reply denies it".into())),
            (_, false) => Err(Shortfall::Failed(format!("{name:?} is not listed in {:?}", seen.text))),
        }
    }

    /// Acts on the control with this name. The form must then report the expected lines.
    pub fn act_on(&self, name: &str, mut action: Value, expected: &[&str]) -> Outcome<Reply> {
        let (seen, reference) = self.find(name)?;
        action["element"] = reference;
        self.act(&seen, action, expected)
    }

    /// Acts at a place on the pad, given in fractions of its size.
    pub fn act_at(&self, place: (f64, f64), mut action: Value, expected: &[&str]) -> Outcome {
        let seen = self.observe(json!({}))?;
        (action["x"], action["y"]) = Pad::find(&seen)?.pixel(place);
        self.act(&seen, action, expected).map(drop)
    }

    /// Acts on an observation, and compares the reply with what the form reports.
    pub fn act(&self, seen: &Reply, action: Value, expected: &[&str]) -> Outcome<Reply> {
        let reply = self.agent.act(seen, action);
        if reply["delivery"] == "not_sent" {
            let lines = self.form.reports.take();
            if !says(&lines, &[]) {
                return Err(Shortfall::Wrong(format!("the reply says not_sent, and the form got {lines:?}")));
            }
        }
        let reply = succeeded(reply)?;
        self.expect(expected)?;
        Ok(reply)
    }

    /// Waits for the form to report these lines, after a reply that claimed success.
    pub fn expect(&self, expected: &[&str]) -> Outcome {
        let lines = self.form.reports.wait(REPORT_DEADLINE, |lines| says(lines, expected));
        if says(&lines, expected) {
            return Ok(());
        }
        Err(Shortfall::Wrong(format!("expected {expected:?}, and the form got {:?}", condense(&lines))))
    }

    /// Waits for a fact of the desktop, after a reply that claimed it.
    pub fn confirm(&self, claim: &str, is_true: impl Fn() -> bool) -> Outcome {
        poll_for(REPORT_DEADLINE, || is_true().then_some(()))
            .ok_or_else(|| Shortfall::Wrong(format!("the reply claims that {claim}")))
    }
}

pub fn succeeded(reply: Reply) -> Outcome<Reply> {
    if reply.is_error {
        let delivery = reply["delivery"].as_str().unwrap_or("no input");
        return Err(Shortfall::Failed(format!("{} ({delivery}): {}", reply.code(), reply.message())));
    }
    Ok(reply)
}

/// Where the pad is in an observation's image. It is found by its colour, as an agent would find it.
pub struct Pad(Bounds);

impl Pad {
    pub fn find(seen: &Reply) -> Outcome<Self> {
        let image = seen.image();
        let width = image.width as usize;
        let is_pad = |pixel: &[u8; 3]| *pixel == PAD_COLOUR;
        let (Some(first), Some(last)) =
            (image.pixels.iter().position(is_pad), image.pixels.iter().rposition(is_pad))
        else {
            return Err(Shortfall::Wrong("the image does not show the pad".into()));
        };
        let [x, y, right, bottom] =
            [first % width, first / width, last % width, last / width].map(|n| n as i32);
        Ok(Self(Bounds { x, y, width: right - x + 1, height: bottom - y + 1 }))
    }

    pub fn pixel(&self, (across, down): (f64, f64)) -> (Value, Value) {
        let along = |start: i32, length: i32, part: f64| json!(start + (f64::from(length) * part) as i32);
        (along(self.0.x, self.0.width, across), along(self.0.y, self.0.height, down))
    }
}
