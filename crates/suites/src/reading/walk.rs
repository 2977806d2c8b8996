//! The plain walk's nodes, and which of them a person could operate or read.

use deskhand_testkit::Desktop;
use serde::Deserialize;

/// A node as `walk.py` prints it. Roles and states have libatspi's short names.
#[derive(Debug, Deserialize)]
pub struct Node {
    /// The index of its parent, which comes before it.
    parent: Option<usize>,
    pub role: String,
    pub name: String,
    /// All that its text interface gives.
    pub text: String,
    states: Vec<String>,
    actions: Vec<String>,
    pub size: (i32, i32),
}

impl Node {
    fn has(&self, state: &str) -> bool {
        self.states.iter().any(|own| own == state)
    }

    /// Whether its role is that of something that a person clicks or edits.
    pub fn has_control_role(&self) -> bool {
        const ROLES: [&str; 15] = [
            "push-button",
            "button",
            "toggle-button",
            "check-box",
            "radio-button",
            "combo-box",
            "entry",
            "password-text",
            "spin-button",
            "slider",
            "link",
            "page-tab",
            "menu",
            "menu-item",
            "switch",
        ];
        ROLES.contains(&self.role.as_str()) || self.role == "text" && self.has("editable")
    }

    /// Browsers give this action to whatever has a click handler. Firefox also gives it to a label, which
    /// only passes the click on to its control.
    fn has_click_handler(&self) -> bool {
        self.role != "label" && self.actions.iter().any(|action| action == "click")
    }
}

pub struct Walk(Vec<Node>);

impl Walk {
    /// Walks the window whose title holds this text.
    pub fn of(desktop: &Desktop, title: &str) -> Self {
        let output = desktop.run("/usr/bin/python3", &["-c", include_str!("walk.py"), title]).ok();
        Self(output.stdout.lines().map(|line| serde_json::from_str(line).expect("a node")).collect())
    }

    fn ancestors<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Node> {
        let parent = |node: &Node| node.parent.map(|index| &self.0[index]);
        std::iter::successors(parent(node), move |node| parent(node))
    }

    /// Whether it is in a document, where a person can scroll to whatever is not hidden.
    fn is_in_document(&self, node: &Node) -> bool {
        self.ancestors(node).any(|ancestor| ancestor.role.starts_with("document") && ancestor.has("showing"))
    }

    /// GTK 4.8 gives the state `showing` only to windows, so there a node is shown if it has an area.
    fn is_shown(&self, node: &Node) -> bool {
        let reports_showing = self.0.iter().skip(1).any(|node| node.has("showing"));
        let is_visible = |node: &Node| node.has("visible") && node.size.0 > 1 && node.size.1 > 1;
        if !reports_showing {
            return is_visible(node) && self.ancestors(node).all(|ancestor| ancestor.has("visible"));
        }
        is_visible(node) && (node.has("showing") || self.is_in_document(node))
    }

    /// What is shown and is no mere part of a control, as the arrow of a select or the label of a button is.
    fn shown(&self) -> impl Iterator<Item = &Node> {
        let is_whole = |ancestor: &Node| {
            ancestor.role == "scroll-bar" || ancestor.has_control_role() && ancestor.role != "page-tab"
        };
        self.0.iter().filter(move |node| self.is_shown(node) && !self.ancestors(node).any(is_whole))
    }

    pub fn controls(&self) -> impl Iterator<Item = &Node> {
        self.shown()
            .filter(|node| node.has_control_role() || node.has_click_handler() && self.is_in_document(node))
    }

    /// The nodes with words to read, each with its runs of text. An embedded child ends a run.
    pub fn texts(&self) -> impl Iterator<Item = (&Node, Vec<&str>)> {
        self.shown().filter_map(|node| {
            let is_label =
                ["label", "static", "heading", "table-cell", "list-item"].contains(&node.role.as_str());
            let text = if node.text.is_empty() && is_label { &node.name } else { &node.text };
            let runs = text.split(['\u{fffc}', '\n']).map(str::trim);
            let runs: Vec<_> = runs.filter(|run| run.chars().any(char::is_alphanumeric)).collect();
            (!runs.is_empty()).then_some((node, runs))
        })
    }

    /// The runs of text that `read` must give for the window's document, or for its longest text field.
    pub fn body_text(&self) -> Vec<&str> {
        let in_document: Vec<_> = self.texts().filter(|(node, _)| self.is_in_document(node)).collect();
        if in_document.is_empty() {
            let fields = self.texts().filter(|(node, _)| node.has("multi-line") && node.has("editable"));
            return fields.max_by_key(|(node, _)| node.text.len()).map(|(_, runs)| runs).unwrap_or_default();
        }
        in_document.into_iter().flat_map(|(_, runs)| runs).collect()
    }
}
