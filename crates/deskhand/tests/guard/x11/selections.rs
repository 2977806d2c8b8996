//! What the person copied survives an agent's work whole, and other apps can paste it meanwhile.

use std::io::Read;
use std::process::Stdio;

use deskhand_testkit::{Process, until};

use super::{python, start_ready};
use crate::stage::*;

const CLIENT: &str = include_str!("selection.py");

#[test]
fn every_format_is_kept_and_no_target_with_an_effect_is_asked_for() {
    let stage = stage();
    let mut owner = start_ready(&mut python(&stage.desktop, CLIENT, &["own"]));
    stage.assert_works();
    owner.wait();
    let mut asked = String::new();
    owner.child().stdout.take().unwrap().read_to_string(&mut asked).unwrap();
    assert!(!asked.contains("DELETE") && !asked.contains("SAVE_TARGETS"), "{asked}");

    let request =
        ["read", "UTF8_STRING", "text/html", "application/x-empty", "application/x-numbers", "DELETE"];
    let pasted = python(&stage.desktop, CLIENT, &request).output().unwrap();
    let expected = "UTF8_STRING 8 Wombat\ntext/html 8 <b>Wombat</b>\napplication/x-empty 8 \nINTEGER 32 [1, 70000]\nrefused\n";
    assert_eq!(String::from_utf8_lossy(&pasted.stdout), expected, "{pasted:?}");
}

#[test]
fn content_that_travels_in_pieces_is_kept_on_both_boards() {
    let stage = stage();
    let image: Vec<u8> = (0..3_000_000_u32).flat_map(u32::to_le_bytes).collect();
    let file = stage.desktop.write("image", &image);
    let xclip = |board| {
        let mut command = stage.desktop.command("xclip");
        command.args(["-selection", board, "-target", "image/png"]).stderr(Stdio::null());
        command
    };
    let paste = |board| xclip(board).arg("-out").output().unwrap().stdout;
    let owners = ["clipboard", "primary"].map(|board| {
        let owner = Process::spawn(xclip(board).arg("-quiet").arg(&file));
        until("the board is filled", || !paste(board).is_empty());
        (board, owner)
    });
    stage.assert_works();
    for (board, mut owner) in owners {
        owner.wait();
        assert!(paste(board) == image, "the {board} has changed");
    }
}
