//! A document of many pages, in Writer and in Evince.

use deskhand_testkit::{Desktop, Spec, Value, json, until};

use crate::agent::{Agent, desktop, front, the};

const PARTS: usize = 30;

/// Writes a synthetic report of about nine pages.
fn write_report(desktop: &Desktop) {
    let part = |number| {
        let words = format!("Words of part {number}. ").repeat(70);
        format!(
            "<text:h text:outline-level=\"1\">Part {number}</text:h><text:p>{words}End {number}.</text:p>"
        )
    };
    let namespace = |name| format!("xmlns:{name}=\"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0\"");
    let document = format!(
        "<?xml version=\"1.0\"?>\n<office:document {} {} office:version=\"1.2\" \
         office:mimetype=\"application/vnd.oasis.opendocument.text\">\
         <office:body><office:text>{}</office:text></office:body></office:document>",
        namespace("office"),
        namespace("text"),
        (0..PARTS).map(part).collect::<String>()
    );
    desktop.write("report.fodt", document);
}

/// Reads the document page by page, and sees that all of its parts come in order.
fn assert_read_whole(agent: &mut Agent) {
    agent.observe(json!({}));
    let (document, mut text) = (agent.find(|element| element["role"] == "document"), String::new());
    loop {
        let seen = agent.observe(json!({"read": document, "offset": text.chars().count()}));
        assert!(!seen.mentions("partial"), "{seen:?}");
        let page = &seen["observation"]["page"];
        text += page["text"].as_str().expect("a page");
        if page["length"] == text.chars().count() {
            break;
        }
    }
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let ends: Vec<_> = (0..PARTS).map(|number| text.find(&format!("End {number}."))).collect();
    assert!(ends[0].is_some() && ends.is_sorted(), "{ends:?}");
}

#[test]
fn writer_lists_headings_reads_every_page_and_saves_in_the_background() {
    let desktop = desktop();
    write_report(&desktop);
    let _writer = desktop.office("writer", &["report.fodt"]);
    let mut agent = Agent::start(&desktop, &["libreoffice-writer"], "Words of part 0");
    let is_heading =
        |text: &'static str| move |element: &Value| element["role"] == "heading" && element["value"] == text;
    agent.find(is_heading("Part 0"));
    agent.observe(json!({"query": "Part 27"}));
    agent.find(is_heading("Part 27"));
    assert_read_whole(&mut agent);

    agent.observe(json!({}));
    agent.batch(json!([{"action": "set_value", "element": the("textbox", "Font Size"), "value": "26 pt"}]));
    agent.write("Large ");
    agent.batch(json!([
        {"action": "select_menu", "path": ["Format", "Paragraph"]},
        {"action": "set_value", "element": {"role": "combobox"}, "value": "Doub"},
        {"action": "click", "element": the("button", "OK")},
        {"action": "wait_for", "query": "Before text", "gone": true},
    ]));
    let other = desktop.witness(Spec::new("Other").entry("Chat").at(1200, 100, 300, 200));
    agent.observe(json!({}));
    agent.menu(&["File", "Save"]);
    until("the report is saved", || {
        let saved = std::fs::read_to_string(desktop.home().join("report.fodt")).unwrap_or_default();
        ["Large", "font-size=\"26pt\"", "line-height=\"200%\""].iter().all(|part| saved.contains(part))
    });
    assert_eq!(front(&desktop), other.window());
}

#[test]
fn the_pages_of_a_pdf_are_listed_found_and_read() {
    let desktop = desktop();
    write_report(&desktop);
    desktop.run("libreoffice", &["--headless", "--convert-to", "pdf", "report.fodt"]).ok();
    let _viewer = desktop.launch("evince", &["report.pdf"]);
    let mut agent = Agent::start(&desktop, &["evince"], "Words of part 0");
    assert!(!agent.observe(json!({"query": "Part 28"})).elements().is_empty(), "{:?}", agent.seen);
    assert_read_whole(&mut agent);
}
