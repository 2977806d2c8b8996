//! The flags of `deskhand desktop`.

use std::ffi::OsString;
use std::path::PathBuf;

use deskhand_protocol::Size;

#[derive(clap::Args)]
#[command(after_help = "It isolates the display, not files or the network. Your config and grants apply.

Examples:
  deskhand desktop -- deskhand mcp --grant mousepad
  deskhand desktop --size 1280x800 -- bash")]
pub struct Options {
    /// The screen's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = size)]
    pub(super) size: Size,
    /// The folder of the desktop that this process keeps for its parent.
    #[arg(long, hide = true, requires = "parent")]
    pub(super) keep: Option<PathBuf>,
    /// That parent's pid.
    #[arg(long, hide = true)]
    pub(super) parent: Option<i32>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    pub(super) command: Vec<OsString>,
}

fn size(text: &str) -> Result<Size, &'static str> {
    let side = |side: &str| side.parse().ok().filter(|pixels| (200..=8192).contains(pixels));
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));
    sides
        .map(|(width, height)| Size { width, height })
        .ok_or("write it as 1280x800, each side from 200 to 8192")
}
