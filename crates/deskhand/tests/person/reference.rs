//! The table in `docs/settings.md` comes from the schema.

use std::fs;

use deskhand_protocol::settings::{Rule, Settings};
use serde_json::Value;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
const START: &str =
    "<!-- Generated from the schema: UPDATE_DOCS=1 cargo test -p deskhand --test person reference -->\n";
const END: &str = "<!-- End of the generated part. -->\n";

fn generated() -> String {
    let defaults = Settings::default();
    let mut text = "| Key | Value | Default | Meaning |\n|---|---|---|---|\n".to_owned();
    for field in Settings::fields() {
        let default = match defaults.get(&field.name) {
            Value::Null => "not set".into(),
            value => format!("`{}`", value.as_f64().map_or(value.to_string(), |number| number.to_string())),
        };
        let kind = if field.schema["type"] == "array" { "a list of rules".into() } else { field.expects() };
        text += &format!("| `{}` | {kind} | {default} | {} |\n", field.name, field.description);
    }
    let excluded: Vec<_> = Settings::built_in_exclusions().iter().map(Rule::to_string).collect();
    text + &format!(
        "\nThese apps are excluded from screenshots unless `allowed_screenshot_apps` names them: {}.\n",
        excluded.join(", ")
    )
}

#[test]
fn the_settings_page_is_up_to_date() {
    let page = fs::read_to_string(PAGE).expect("the page");
    let (before, rest) = page.split_once(START).expect("the start mark");
    let (written, after) = rest.split_once(END).expect("the end mark");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        let new = [before, START, &generated(), END, after].concat();
        return deskhand_store::replace_file(PAGE.as_ref(), new.as_bytes()).expect("write the page");
    }
    assert_eq!(written, generated(), "docs/settings.md is stale. {START}");
}

#[test]
fn the_pages_examples_are_valid_settings() {
    let page = fs::read_to_string(PAGE).expect("the page");
    let examples: Vec<_> =
        page.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        assert_eq!(toml_edit::de::from_str::<Settings>(example).expect(example).check(), Ok(()));
    }
}
