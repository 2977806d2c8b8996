//! The controls of both widget factories. They save nothing, so they are judged by what they copy,
//! by the windows that they open and by a second reader of their accessibility trees.

use deskhand_testkit::{Desktop, Process, Value, json};

use crate::agent::{Agent, assert_copied, becomes, desktop, front, has_state, the, title};

/// What the app itself says of each object with an AT-SPI role, on one line.
fn report(desktop: &Desktop, role: u32) -> String {
    desktop.run("/usr/bin/python3", &["-c", include_str!("report.py"), &role.to_string()]).ok().stdout
}

const CHECK_BOX: u32 = 7;
const SLIDER: u32 = 51;
const SPIN_BUTTON: u32 = 52;

fn checked(desktop: &Desktop) -> usize {
    report(desktop, CHECK_BOX).matches("checked").count()
}

fn is_plain(element: &Value, role: &str) -> bool {
    element["role"] == role && !["disabled", "checked", "mixed"].iter().any(|state| has_state(element, state))
}

fn operate(desktop: &Desktop, agent: &mut Agent) {
    let set = |agent: &mut Agent, role: &str, value: Value| {
        let element = agent.find(|element| is_plain(element, role));
        agent.act(json!({"action": "set_value", "element": element, "value": value}));
    };
    let (before, pointer) = (checked(desktop), desktop.probe().pointer());
    set(agent, "checkbox", true.into());
    assert_eq!((checked(desktop), desktop.probe().pointer()), (before + 1, pointer));
    set(agent, "spinbutton", 321.into());
    assert!(report(desktop, SPIN_BUTTON).contains("321.0"));
    set(agent, "slider", 83.into());
    assert!(report(desktop, SLIDER).contains("83.0"));

    let entry = agent.find(|element| is_plain(element, "textbox") && element["value"] == "entry");
    agent.batch(json!([
        {"action": "set_value", "element": entry, "value": "größer"},
        {"action": "type", "element": entry, "text": " 日本"},
        {"action": "keypress", "keys": ["mod+a", "mod+c"]},
    ]));
    assert_copied(desktop, "größer 日本");
}

#[test]
fn controls_of_the_gtk3_factory() {
    let desktop = desktop();
    let _factory = desktop.launch("gtk3-widget-factory", &[]);
    let mut agent = Agent::start(&desktop, &["gtk3-widget-factory"], "checkbutton");
    operate(&desktop, &mut agent);
    agent.batch(json!([
        {"action": "click", "element": the("button", "Menu")},
        {"action": "press", "element": the("button", "About Widget Factory")},
    ]));
    becomes("About GTK Widget Factory", || title(&desktop, front(&desktop)));
}

#[test]
fn controls_of_the_gtk4_factory() {
    let desktop = desktop();
    let _factory = desktop.launch("gtk4-widget-factory", &[]);
    let mut agent = Agent::start(&desktop, &["gtk4-widget-factory"], "checkbutton");
    operate(&desktop, &mut agent);
    agent.press("tab", "Page 2");
    agent.act(json!({"action": "wait_for", "query": "togglebutton", "gone": true}));
    agent.seen.element("listitem", "Row 1");

    // Its menus do not say where they really are.
    agent.menu(&["Help", "About"]);
    becomes("About GTK Widget Factory", || title(&desktop, front(&desktop)));
}

fn sample(desktop: &Desktop, version: &str) -> (Process, Agent) {
    let process = desktop.launch("/usr/bin/python3", &["-c", include_str!("toolkit.py"), version]);
    (process, Agent::start(desktop, &["sample"], "Row 0"))
}

#[test]
fn a_scrolled_area_gives_up_a_far_button_and_a_masked_entry_gives_up_nothing() {
    for version in ["3.0", "4.0"] {
        let desktop = desktop();
        let (_app, mut agent) = sample(&desktop, version);
        let secret = agent.find(|element| has_state(element, "password"));
        assert!(!agent.seen.mentions("hunter2") && agent.seen.find("button", "Row 50").is_none());
        agent
            .batch(json!([{"action": "click", "element": the("button", "Row 50")}]))
            .element("button", "Row 51");
        becomes("Row 50", || title(&desktop, front(&desktop)));
        assert!(!agent.mcp.call("observe", json!({"read": secret})).mentions("hunter2"));
    }
}

#[test]
fn a_gtk4_select_is_opened_to_be_set() {
    let desktop = desktop();
    let (_app, mut agent) = sample(&desktop, "4.0");
    // A newer GTK names a select by its value.
    let select = agent.find(|element| element["role"] == "combobox");
    agent.act(json!({"action": "set_value", "element": select, "value": "Three"}));
    agent.find(|element| element["role"] == "combobox" && element["value"] == "Three");
    becomes("Three", || title(&desktop, front(&desktop)));
}
