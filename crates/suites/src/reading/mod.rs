//! The independent reading: Deskhand's elements and text, against a plain libatspi walk of the same window.
//!
//! [`compare`] opens a [`Subject`] and reads it both ways. Whatever the walk shows that a person could operate
//! or read must be in Deskhand's list, be found by `query`, and be in what `read` gives.

mod subject;
mod walk;

use std::path::Path;

use deskhand_testkit::{Desktop, Mcp, Reply, Value, eventually, json, poll_for};

use crate::timing::TREE_DEADLINE;
pub use subject::Subject;
use walk::{Node, Walk};

/// Each search is a call, so only this many of a window's texts are searched for, evenly spread, and
/// also the longest.
const SEARCHES: usize = 25;

/// How much was compared, and a line for each difference that Deskhand did not own up to.
#[derive(Debug, Default)]
pub struct Comparison {
    pub controls: usize,
    pub texts: usize,
    pub faults: Vec<String>,
}

pub fn compare(binary: &Path, subject: Subject) -> Comparison {
    let desktop = Desktop::with_size(binary, 1920, 1080);
    let opened = subject.open(&desktop);
    let window = eventually("the subject's window", || desktop.probe().find_window(opened.title));
    let reader = Reader { agent: desktop.mcp(&["--grant", &desktop.probe().class(window)]), window };
    let list = || reader.observe(json!({"max_elements": 5000}));
    poll_for(TREE_DEADLINE, || list().mentions(opened.sign).then_some(()));

    let walk = Walk::of(&desktop, opened.title);
    let seen = list();
    let mut faults = missing_controls(&walk, &seen);
    faults.extend(missing_texts(&walk, &seen));
    faults.extend(reader.false_searches(&walk));
    faults.extend(reader.false_reading(&walk));
    let (controls, texts) = (walk.controls().count(), walk.texts().map(|(_, runs)| runs.len()).sum());
    if controls == 0 {
        faults.push("the plain walk found no controls, so nothing was compared".into());
    }
    Comparison { controls, texts, faults }
}

/// The letters and digits of a text, since the two readings may space and punctuate it differently.
fn letters(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).collect()
}

fn words_of(element: &Value) -> String {
    letters(&[&element["name"], &element["value"]].map(|text| text.as_str().unwrap_or_default()).concat())
}

/// The roles under which Deskhand may list a control of the walk.
fn roles_for(node: &Node) -> &'static [&'static str] {
    match node.role.as_str() {
        "push-button" | "button" | "toggle-button" => &["button", "switch", "checkbox", "combobox"],
        "check-box" | "switch" => &["checkbox", "switch", "button"],
        "radio-button" => &["radio"],
        "combo-box" => &["combobox"],
        "entry" | "password-text" | "text" => &["textbox", "combobox"],
        "spin-button" => &["spinbutton"],
        "slider" => &["slider"],
        "link" => &["link"],
        "page-tab" => &["tab"],
        "menu" | "menu-item" => &["menu", "menuitem"],
        _ => &["button", "generic", "img", "link", "text", "group"],
    }
}

/// Whether an element has this size in points. The two readings need not agree on where the window begins.
fn has_size(seen: &Reply, element: &Value, (width, height): (i32, i32)) -> bool {
    let ((left, top), (right, bottom)) = (seen.pixel_of((0, 0)), seen.pixel_of((width, height)));
    let is_near = |key: &str, pixels: i32| {
        element["bounds"][key].as_i64().is_some_and(|own| own.abs_diff(pixels.into()) <= 3)
    };
    is_near("width", right - left) && is_near("height", bottom - top)
}

/// Pairs each control with an element of its own. One without a name takes any that is left of its role, or,
/// if only its click handler makes it a control, one of its size.
fn missing_controls(walk: &Walk, seen: &Reply) -> Vec<String> {
    let mut unpaired: Vec<_> = seen.elements().iter().collect();
    let mut controls: Vec<_> = walk.controls().collect();
    controls.sort_by_key(|node| std::cmp::Reverse(letters(&node.name).len()));
    let mut faults = Vec::new();
    for node in controls {
        let name = letters(&node.name);
        let fits = |element: &&Value| {
            let has_role = roles_for(node).iter().any(|role| element["role"] == *role);
            if !node.has_control_role() && name.is_empty() {
                return has_role && has_size(seen, element, node.size);
            }
            has_role && words_of(element).contains(&name)
        };
        match unpaired.iter().position(fits) {
            Some(index) => drop(unpaired.remove(index)),
            None => faults.push(format!("the {} {:?} is not listed", node.role, node.name)),
        }
    }
    faults
}

/// A long text may be cut in the list, so only the start of each node's text must be there.
fn missing_texts(walk: &Walk, seen: &Reply) -> Vec<String> {
    let listed: String = seen.elements().iter().map(words_of).collect();
    let mut faults = Vec::new();
    for (node, runs) in walk.texts() {
        let start: String = runs[0].chars().take(80).collect();
        if !listed.contains(&letters(&start)) {
            faults.push(format!("the text {start:?} of a {} is not listed", node.role));
        }
    }
    faults
}

struct Reader {
    agent: Mcp,
    window: u32,
}

impl Reader {
    fn observe(&self, mut arguments: Value) -> Reply {
        (arguments["window_id"], arguments["screenshot"]) = (self.window.into(), false.into());
        self.agent.call("observe", arguments)
    }

    /// Searches for the last words of texts, which a search that reads only their start would miss.
    fn false_searches(&self, walk: &Walk) -> Vec<String> {
        let ends: Vec<_> = walk.texts().filter_map(|(_, runs)| runs.last().copied()).collect();
        let mut faults = Vec::new();
        let spread = ends.iter().rev().step_by(ends.len().div_ceil(SEARCHES).max(1));
        for run in spread.chain(ends.iter().max_by_key(|run| run.len())) {
            let words: Vec<_> = run.split(' ').collect();
            let query = words[words.len().saturating_sub(4)..].join(" ");
            if self.observe(json!({"query": query})).mentions("no element matches") {
                faults.push(format!("a search for {query:?} says that nothing matches"));
            }
        }
        faults
    }

    /// Reads the window's document or editor, page by page.
    fn false_reading(&self, walk: &Walk) -> Option<String> {
        let runs = walk.body_text();
        let first = letters(runs.first()?);
        let seen = self.observe(json!({"max_elements": 5000}));
        let document = seen.elements().iter().find(|element| element["role"] == "document");
        let editor = || seen.elements().iter().find(|element| words_of(element).contains(&first));
        let Some(element) = document.or_else(editor) else {
            return Some("there is no document or editor to read".into());
        };
        let mut text = String::new();
        loop {
            let reply = self.observe(json!({"read": element["ref"], "offset": text.chars().count()}));
            let page = &reply["observation"]["page"];
            let part = page["text"].as_str().unwrap_or_default();
            text += part;
            if part.is_empty() || page["length"].as_u64() <= Some(text.chars().count() as u64) {
                break;
            }
        }
        let text = letters(&text);
        let missing: Vec<_> = runs.iter().filter(|run| !text.contains(&letters(run))).collect();
        let example: String = missing.first()?.chars().take(80).collect();
        Some(format!("`read` lacks {} of {} runs of text, such as {example:?}", missing.len(), runs.len()))
    }
}
