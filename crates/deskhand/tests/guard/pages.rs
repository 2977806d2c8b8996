//! What a page can change with no sign in any window: its focus, its dialogs and its prices.

use std::time::Duration;

use deskhand_testkit::{Desktop, Mcp, Process, Reply, eventually, json, until};

use crate::stage::*;

/// A page that tells in its title what it has received.
struct Page {
    agent: Mcp,
    _browser: Process,
    desktop: Desktop,
}

impl Page {
    fn open(body: &str) -> Self {
        let desktop = Desktop::start(BINARY);
        let file = desktop.write("page.html", format!("<meta charset=utf-8><title>Nothing</title>{body}"));
        let browser = desktop.chromium(&format!("file://{}", file.display()));
        Self { agent: desktop.mcp(&["--grant", "chromium"]), _browser: browser, desktop }
    }

    fn look(&self, role: &str, name: &str) -> Reply {
        let look = || self.agent.call("observe", json!({"app": "chromium"}));
        eventually("the page", || Some(look()).filter(|seen| seen.find(role, name).is_some()))
    }

    fn title(&self) -> String {
        let probe = self.desktop.probe();
        probe.title(probe.active().expect("a window")).replace(" - Chromium", "")
    }
}

#[test]
fn a_field_gets_its_text_although_the_address_bar_had_the_focus() {
    let page = Page::open(r#"<input autofocus aria-label="Code" oninput="document.title = value">"#);
    for (action, key, text) in [("type", "text", "ab"), ("set_value", "value", "cd")] {
        let seen = page.look("textbox", "Code");
        page.agent.act(&seen, json!({"action": "keypress", "keys": ["mod+l"]})).ok();
        let seen = page.look("textbox", "Code");
        let field = seen.reference("textbox", "Code");
        page.agent.act(&seen, json!({"action": action, "element": field, key: text})).ok();
        until("the field has the text", || page.title() == text);
    }
}

#[test]
fn typing_ends_when_the_page_takes_the_focus_from_the_field() {
    let page = Page::open(
        r#"<input aria-label="Asks" oninput="question.showModal()"> <input aria-label="Passes" oninput="other.focus()">
        <input id="other" aria-label="Other" oninput="value.includes(' ') && (document.title = 'Stray')">
        <dialog id="question">Delete the account? <button onclick="document.title = 'Deleted'">Yes</button></dialog>"#,
    );
    for (field, text) in [("Passes", "I am here"), ("Asks", "I am here"), ("Asks", "I\n")] {
        let seen = page.look("textbox", field);
        let action = json!({"action": "type", "element": seen.reference("textbox", field), "text": text});
        let reply = page.agent.act(&seen, action);
        assert!(reply["delivery"] == "partial" && reply.mentions("focus_changed"), "{text:?}: {reply:?}");
        page.agent
            .act(&page.agent.observe("chromium"), json!({"action": "keypress", "keys": ["escape"]}))
            .ok();
    }
    assert_eq!(page.title(), "Nothing");
}

#[test]
fn one_text_fills_several_fields_and_submits_them() {
    let page = Page::open(
        r#"<form onsubmit="document.title = a.value + '/' + b.value + '/' + c.checked; return false">
        <input name="a" aria-label="First" maxlength="5"><input name="b" aria-label="Second">
        <input name="c" type="checkbox"><button>Send</button></form>"#,
    );
    let (seen, text) = (page.look("textbox", "First"), "one too many\tthree and four\t \n");
    let action = json!({"action": "type", "element": seen.reference("textbox", "First"), "text": text});
    page.agent.act(&seen, action).ok();
    until("the form is sent", || page.title() == "one t/three and four/true");
}

#[test]
fn a_price_that_ticks_is_no_clock() {
    let page = Page::open(
        r#"<form><p id="a">Pay</p><button type="button" onclick="document.title = 'Paid'">Pay</button></form>
        <form><p id="b">Book</p><button type="button" onclick="document.title = 'Booked'">Book</button></form><script>
        let n = 10;
        setInterval(() => { n++; a.innerText = `Pay ${n} EUR`; b.innerText = `Only 5 EUR for ${999 - n} seconds` }, 500)
        </script>"#,
    );
    let click = |name| {
        let seen = page.look("button", name);
        std::thread::sleep(Duration::from_millis(1200));
        page.agent.act(&seen, json!({"action": "click", "element": seen.reference("button", name)}))
    };
    until("the prices tick", || page.look("button", "Pay").mentions("EUR"));
    assert!(click("Pay").stale("content_changed").message().contains("money"));
    assert_eq!(page.title(), "Nothing");
    click("Book").ok();
    until("the booking is made", || page.title() == "Booked");
}

#[test]
fn the_heading_over_or_under_a_button_is_part_of_it() {
    let page = Page::open(
        r#"<body onkeydown="round++; for (h of document.querySelectorAll('h3')) h.innerText = 'To payee ' + round">
        <button onclick="document.title = 'Deleted'">Delete</button><article><h3>To Alice</h3></article>
        <div style="height: 200px"></div><h3>To Alice</h3><p>Please check the details.</p>
        <p><button onclick="document.title = 'Paid'">Confirm</button><script>let round = 0</script>"#,
    );
    for name in ["Confirm", "Delete"] {
        let seen = page.look("button", name);
        page.desktop.probe().chord(&['x'.into()]);
        std::thread::sleep(Duration::from_millis(1500));
        let action = json!({"action": "click", "element": seen.reference("button", name)});
        page.agent.act(&seen, action).stale("content_changed");
    }
    assert_eq!(page.title(), "Nothing");
}
