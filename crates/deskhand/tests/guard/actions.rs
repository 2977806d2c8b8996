//! Actions on a large display and in a real editor.

use deskhand_testkit::{Desktop, Spec, eventually, json, until, until_fresh};

use crate::stage::*;

#[test]
fn a_tiny_target_in_the_corner_of_a_4k_display_is_hit_through_the_small_image() {
    const GREEN: [u8; 3] = [0, 255, 0];
    let desktop = Desktop::with_size(BINARY, 3840, 2160);
    let app = desktop.witness(Spec::new("Notes").at(3400, 1800, 439, 350));
    let target = app.open(Spec::new("Notes").overlay().colour(GREEN).at(3830, 2141, 8, 8));
    assert_eq!(desktop.probe().bounds(target).width, 8);
    let agent = desktop.mcp(&["--grant", "Notes"]);
    let seen = agent.screenshot();
    let image = seen.image();
    assert!(image.width <= 1568 && image.width.div_ceil(28) * image.height.div_ceil(28) <= 1568);
    let greenness = |[r, g, b]: [u8; 3]| i32::from(g) - i32::from(r) - i32::from(b);
    let index = (0..image.pixels.len()).max_by_key(|index| greenness(image.pixels[*index])).unwrap() as u32;
    agent.act(&seen, json!({"action": "click", "x": index % image.width, "y": index / image.width})).ok();
    assert_eq!(fields(&app.all("button_down"), &["window"]), json!([[target]]));
}

#[test]
fn a_file_name_and_enter_in_one_breath_save_the_file() {
    let desktop = Desktop::start(BINARY);
    let _editor = desktop.launch("mousepad", &[]);
    let agent = desktop.mcp(&["--grant", "mousepad"]);
    let save = json!({"action": "batch", "actions": [typing("hi"), keys(&["mod+s"])]});
    until_fresh(|| agent.act(&agent.screenshot(), save.clone())).ok();
    let dialog =
        || eventually("the dialog", || Some(agent.screenshot()).filter(|seen| seen.title() == "Save As"));
    let file = desktop.home().join("note.txt");
    until_fresh(|| agent.act(&dialog(), typing(&format!("{}\n", file.display())))).ok();
    until("the file is saved", || std::fs::read(&file).is_ok_and(|bytes| bytes == b"hi"));
}
