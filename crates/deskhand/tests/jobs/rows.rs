//! Long tables, trees, long texts and menus, in Qt, GTK 3 and Swing.

use deskhand_testkit::{Desktop, Process, Spec, json};

use crate::agent::{Agent, becomes, desktop, front, the, title};

struct Sample {
    desktop: Desktop,
    window: u32,
    _app: Process,
}

impl Sample {
    fn start(desktop: Desktop, app: Process, sign: &str) -> (Self, Agent) {
        let agent = Agent::start(&desktop, &["sample"], sign);
        (Self { window: front(&desktop), desktop, _app: app }, agent)
    }

    fn qt(version: &str, scale: &str, rows: &str) -> (Self, Agent) {
        let mut desktop = desktop();
        desktop.set_variable("QT_SCALE_FACTOR", scale);
        let app = desktop.launch("/usr/bin/python3", &["-c", include_str!("rows_qt.py"), version, rows]);
        Self::start(desktop, app, "Pears")
    }

    fn gtk() -> (Self, Agent) {
        let desktop = desktop();
        let app = desktop.launch("/usr/bin/python3", &["-c", include_str!("rows_gtk.py")]);
        Self::start(desktop, app, "Pears")
    }

    #[track_caller]
    fn assert_said(&self, words: &str) {
        becomes(words, || title(&self.desktop, self.window));
    }
}

#[test]
fn a_scrolled_qt_table_is_listed_and_clicked_at_a_fractional_scale() {
    for (version, scale) in [("5", "1.5"), ("6", "1.25")] {
        let (app, mut agent) = Sample::qt(version, scale, "2000");
        agent.click("cell", "Row 1499");
        app.assert_said("row 1499");
        agent.observe(json!({}));
        for (ticked, said) in [(true, "Pears=True"), (false, "Pears=False")] {
            agent.set("cell", "Pears", ticked);
            app.assert_said(said);
            agent.observe(json!({}));
        }
    }
}

#[test]
fn a_qt6_menu_is_used_in_the_background() {
    let (app, mut agent) = Sample::qt("6", "1", "2000");
    let other = app.desktop.witness(Spec::new("Other").entry("Chat").at(1200, 100, 300, 200));
    agent.observe(json!({}));
    agent.menu(&["File", "Save"]);
    app.assert_said("saved");
    assert_eq!(front(&app.desktop), other.window());
}

#[test]
fn what_qt_does_on_a_click_is_done_by_press_and_set_value_too() {
    for version in ["5", "6"] {
        let (app, mut agent) = Sample::qt(version, "1", "2000");
        assert!(agent.seen.mentions(r#"combobox "Find:" ="""#), "{:?}", agent.seen);
        for (action, said) in [
            (json!({"action": "press", "element": the("checkbox", "Details")}), "details True"),
            (json!({"action": "set_value", "element": the("checkbox", "Wrap"), "value": true}), "wrap True"),
            (json!({"action": "press", "element": the("listitem", "Advanced")}), "page Advanced"),
            (
                json!({"action": "set_value", "element": the("spinbutton", "Expiry"), "value": "2028-03-05"}),
                "2028/03/05",
            ),
        ] {
            agent.batch(json!([action]));
            app.assert_said(said);
            agent.observe(json!({}));
        }
    }
}

#[test]
fn a_press_selects_a_gtk_row_and_a_click_passes_by_a_popover_s_list() {
    let (app, mut agent) = Sample::gtk();
    agent.batch(json!([{"action": "press", "element": the("cell", "Pears")}]));
    app.assert_said("selected Pears");
    agent.observe(json!({}));
    agent.batch(json!([{"action": "click", "element": the("button", "Encoding")}]));
    agent.observe(json!({}));
    agent.batch(json!([{"action": "click", "element": {"role": "textbox"}}]));
    app.assert_said("in the text");
}

#[test]
fn a_search_that_cannot_read_every_row_says_so() {
    let (_app, mut agent) = Sample::qt("6", "1", "100000");
    let seen = agent.observe(json!({"query": "Row 99999"}));
    assert!(seen.mentions("cut short") && !seen.mentions("No element matches"), "{seen:?}");
}

#[test]
fn a_check_box_in_a_gtk_tree_is_set_and_read_back() {
    let (app, mut agent) = Sample::gtk();
    let second = agent.seen.elements().iter().filter(|element| element["role"] == "checkbox").nth(1).cloned();
    let second = second.unwrap_or_else(|| panic!("{:?}", agent.seen))["ref"].clone();
    for (ticked, said) in [(true, "Pears=True"), (false, "Pears=False")] {
        agent.act(json!({"action": "set_value", "element": second, "value": ticked}));
        app.assert_said(said);
        agent.observe(json!({}));
    }
}

#[test]
fn words_far_into_a_field_are_found_and_waited_for() {
    let (_app, mut agent) = Sample::gtk();
    let seen = agent.observe(json!({"query": "status: uploading"}));
    assert!(seen.elements().len() == 1 && seen.mentions("near character 2500"), "{seen:?}");
    let gone = json!({"action": "wait_for", "query": "Status: uploading", "gone": true, "timeout": 1});
    agent.attempt(gone).fails("TIMED_OUT");
    agent.batch(json!([
        {"action": "press", "element": the("button", "Finish")},
        {"action": "wait_for", "query": "Status: uploading", "gone": true},
        {"action": "wait_for", "query": "Status: done"},
    ]));
}

#[test]
fn swing_is_listed_clicked_and_set() {
    let desktop = desktop();
    let source = desktop.write("Sample.java", include_str!("Sample.java"));
    let process = desktop.launch_command(desktop.java().arg(source));
    let window = front(&desktop);
    let mut agent = Agent::start(&desktop, &[&desktop.probe().class(window)], "South");
    let app = Sample { window, desktop, _app: process };
    for (action, said) in [
        (json!({"action": "set_value", "element": the("textbox", "Name:"), "value": "Zoë"}), "Sample"),
        (json!({"action": "click", "element": the("button", "Go")}), "go Zoë"),
        (json!({"action": "click", "element": the("listitem", "South")}), "list South"),
        (json!({"action": "set_value", "element": {"role": "combobox"}, "value": "Banana"}), "fruit Banana"),
        (json!({"action": "set_value", "element": {"role": "slider"}, "value": 57}), "level 57"),
        (json!({"action": "click", "element": the("cell", "Row 2")}), "row 2"),
        (json!({"action": "click", "element": the("cell", "Row 300")}), "row 300"),
        (json!({"action": "select_menu", "path": ["File", "Open"]}), "opened"),
        (json!({"action": "click", "element": the("menuitem", "File")}), "opened"),
        (json!({"action": "click", "element": the("menuitem", "Save")}), "saved"),
    ] {
        agent.batch(json!([action]));
        app.assert_said(said);
        agent.observe(json!({}));
    }
}
