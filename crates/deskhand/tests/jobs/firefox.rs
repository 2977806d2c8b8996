//! Firefox, judged by the files that it downloads and saves.

use deskhand_testkit::{Desktop, Process, json};

use crate::agent::{Agent, assert_saved, desktop, file_name_field, the};
use crate::retry::look_and_do;
use crate::saved::{self, assert_holds};

fn open(desktop: &Desktop) -> (Process, Agent) {
    let page = desktop.write("booking.html", include_str!("booking.html"));
    let browser = desktop.firefox(&format!("file://{}", page.display()));
    (browser, Agent::start(desktop, &["firefox-esr"], "Download the ticket"))
}

#[test]
fn a_form_is_filled_and_its_ticket_downloaded() {
    let desktop = desktop();
    let (_browser, mut agent) = open(&desktop);
    look_and_do(
        &mut agent,
        json!([
            {"action": "type", "element": the("textbox", "Boat"), "text": "Möwe"},
            {"action": "set_value", "element": the("spinbutton", "Nights"), "value": 4},
            {"action": "set_value", "element": the("checkbox", "Shore power"), "value": true},
            {"action": "click", "element": the("radio", "Berth 57")},
            {"action": "click", "element": the("button", "Download the ticket")},
        ]),
    );
    assert_saved(&desktop, "Downloads/ticket.txt", "boat=Möwe nights=4 power=on berth=57 papers=");
}

#[test]
fn a_file_is_attached_through_the_file_dialog() {
    let desktop = desktop();
    desktop.write("papers.txt", "seaworthy");
    let (_browser, mut agent) = open(&desktop);
    look_and_do(
        &mut agent,
        json!([
            {"action": "click", "element": the("button", "Attach papers")},
            {"action": "double_click", "element": the("cell", "papers.txt")},
            {"action": "wait_for", "query": "Attached papers.txt"},
            {"action": "click", "element": the("button", "Download the ticket")},
        ]),
    );
    assert_saved(&desktop, "Downloads/ticket.txt", "boat= nights=1 papers=seaworthy");
}

#[test]
fn a_page_is_saved_under_a_new_name() {
    let desktop = desktop();
    let (_browser, mut agent) = open(&desktop);
    look_and_do(
        &mut agent,
        json!([
            {"action": "keypress", "keys": ["mod+s"]},
            {"action": "set_value", "element": the("textbox", file_name_field()), "value": desktop.home().join("kept.html")},
            {"action": "click", "element": the("button", "Save")},
        ]),
    );
    assert_holds(&["<title>Book a berth</title>"], || saved::text(&desktop, "kept.html"));
}
