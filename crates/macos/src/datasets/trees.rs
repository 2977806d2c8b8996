//! Trees as text, one element a line: Chromium's expectations for macOS, which are indented by `++`, and
//! Rapid-MLX's snapshots, which are indented by spaces.

use deskhand_core::platform::{Handle, Node, Scope};
use deskhand_protocol::Role;

use super::findings::Findings;
use crate::ax::names::attribute as a;
use crate::ax::{self, Ax};
use crate::fake::{Fake, budget, text};
use crate::raw::Value;

/// The roles that only hold or decorate other elements.
const WRAPPERS: [&str; 8] = [
    "AXApplication",
    "AXGroup",
    "AXOpaqueProviderGroup",
    "AXRadioGroup",
    "AXScrollArea",
    "AXSplitGroup",
    "AXUnknown",
    "AXValueIndicator",
];

pub fn replay(name: &str, file: &str, findings: &mut Findings) {
    let lines: Vec<_> = file.lines().filter(|line| !line.starts_with('#') && !line.is_empty()).collect();
    if !lines.first().is_some_and(|first| first.starts_with("AX")) {
        return;
    }
    let (fake, is_page) = (Fake::editor(), lines[0].starts_with("AXWebArea"));
    let mut above = vec![fake.root(10)];
    for line in lines {
        let content = line.trim_start_matches(['+', ' ']);
        above.truncate((line.len() - content.len()) / 2 + 1);
        let (role, attributes) = content.split_once(' ').unwrap_or((content, ""));
        let element = fake.child(&above[above.len() - 1], role, "", [120, 120, 80, 20]);
        if is_page {
            fake.put(&element, a::DOM_CLASS_LIST, Value::List(Vec::new()));
        }
        put_attributes(&fake, &element, attributes);
        above.push(element);
    }
    let scope = Scope { off_screen: true, only_menus: false, max_nodes: usize::MAX };
    let tree = ax::walk(&Ax::new(&fake, &budget()), &fake.surface(10), &fake.root(10), &[], scope);
    let nodes = tree.ok().flatten().unwrap_or_default().nodes;
    findings.trees += 1;
    findings.lines.push(format!("\n{name}"));
    for (index, node) in nodes.iter().enumerate().skip(1) {
        let depth = std::iter::successors(node.parent, |parent| nodes[*parent].parent).count();
        let value = node.value.as_ref().map(|value| format!(" = {value:?}")).unwrap_or_default();
        let states: String = node.states.iter().map(|state| format!(" {}", state.as_str())).collect();
        findings.lines.push(format!(
            "{}{} {:?}{value}{states}",
            "  ".repeat(depth),
            node.role.as_str(),
            shown_name(node)
        ));
        let has_children = nodes.get(index + 1).is_some_and(|next| next.parent == Some(index));
        findings.faults.extend(fault(&fake, node, has_children).map(|fault| format!("{name}: {fault}")));
    }
}

/// The core lists a control that has no name under its hint.
fn shown_name(node: &Node) -> &str {
    if node.name.is_empty() && node.role.is_control() { &node.hint } else { &node.name }
}

fn fault(fake: &Fake, node: &Node, has_children: bool) -> Option<String> {
    let (ax_role, role) = (fake.value(&node.handle, a::ROLE), node.role.as_str());
    let value = fake.value(&node.handle, a::VALUE);
    if matches!(node.role, Role::Generic | Role::Group) && !WRAPPERS.contains(&ax_role.text()) {
        return Some(format!("{} has no role", ax_role.text()));
    }
    if node.role.is_control()
        && node.role != Role::Cell
        && shown_name(node).is_empty()
        && node.value.is_none()
        && !has_children
    {
        return Some(format!("a {role} has no name"));
    }
    if !value.text().is_empty() && node.name != value.text() && node.value.as_deref() != Some(value.text()) {
        return Some(format!("a {role} has lost its value"));
    }
    None
}

/// Each is `name=word`, `name='text'` or `name="text"`.
fn put_attributes(fake: &Fake, element: &Handle, mut rest: &str) {
    while let Some((name, after)) = rest.trim_start().split_once('=') {
        let value;
        (value, rest) = match after.chars().next() {
            Some(quote @ ('\'' | '"')) => {
                let (quoted, rest) = after[1..].split_once(quote).unwrap_or((&after[1..], ""));
                (text(quoted), rest)
            }
            _ => {
                let (word, rest) = after.split_once(' ').unwrap_or((after, ""));
                (value_of(word), rest)
            }
        };
        let name = match name {
            "subrole" => a::SUBROLE,
            "id" => a::IDENTIFIER,
            "title" => a::TITLE,
            "desc" => a::DESCRIPTION,
            "help" => a::HELP,
            "enabled" => a::ENABLED,
            "value" => a::VALUE,
            other => other,
        };
        fake.put(element, name, value);
    }
}

/// Rapid-MLX keeps only the kind of a value.
fn value_of(word: &str) -> Value {
    match word {
        "true" | "bool:true" => Value::Bool(true),
        "false" | "bool:false" => Value::Bool(false),
        "empty" => text(""),
        "number" => Value::Number(1.0),
        _ => word.parse().map_or_else(|_| text(word), Value::Number),
    }
}
