//! GNOME's settings that decide whether the extension runs, through the `gsettings` program.

use std::process::Command;

use deskhand_gnome::extension::UUID;
use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Error, Result};

const SCHEMA: &str = "org.gnome.shell";
const ENABLED: &str = "enabled-extensions";
/// This list wins over the other.
const DISABLED: &str = "disabled-extensions";
const ALL_OFF: &str = "disable-user-extensions";
/// How `gsettings` prints an empty list of texts.
const EMPTY: &str = "@as []";

/// The command that allows extensions again. It starts all that the person has, so it is theirs to run.
pub const ALLOW_EXTENSIONS: &str = "gsettings set org.gnome.shell disable-user-extensions false";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    On,
    Off,
    /// The extension is switched on, but GNOME runs none of the person's.
    AllOff,
}

pub fn find() -> Result<Switch> {
    Ok(if !is_listed(&get(ENABLED)?) || is_listed(&get(DISABLED)?) {
        Switch::Off
    } else if get(ALL_OFF)? == "true" {
        Switch::AllOff
    } else {
        Switch::On
    })
}

/// `gnome-extensions enable` would refuse an extension that was not there at log-in.
pub fn switch_on() -> Result<()> {
    change(ENABLED, with_extension)?;
    change(DISABLED, without_extension)?;
    // Without a session bus, `gsettings` reports success and saves nothing.
    if find()? == Switch::Off {
        return Err(Error::failed("GNOME did not save the setting. Run this in a terminal on your desktop."));
    }
    Ok(())
}

fn change(key: &str, edit: fn(&str) -> String) -> Result<()> {
    let old = get(key)?;
    let new = edit(&old);
    if new != old {
        gsettings(&["set", SCHEMA, key, &new])?;
    }
    Ok(())
}

fn get(key: &str) -> Result<String> {
    gsettings(&["get", SCHEMA, key])
}

fn gsettings(arguments: &[&str]) -> Result<String> {
    let output = Command::new("gsettings").args(arguments).output().map_err(|cause| {
        Error::failed(format!(
            "Cannot run gsettings: {cause}. On Debian or Ubuntu: `sudo apt install libglib2.0-bin`."
        ))
    })?;
    if !output.status.success() {
        let said = excerpt(String::from_utf8_lossy(&output.stderr).trim(), 200);
        return Err(Error::failed(format!("GNOME's settings cannot be used. gsettings said {said}")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn is_listed(list: &str) -> bool {
    list.contains(&format!("'{UUID}'"))
}

// The lists are edited as text, so that the person's other entries stay exactly as they are.

fn with_extension(list: &str) -> String {
    match list.strip_suffix(']') {
        _ if is_listed(list) => list.to_owned(),
        Some(others) if list != EMPTY => format!("{others}, '{UUID}']"),
        _ => format!("['{UUID}']"),
    }
}

fn without_extension(list: &str) -> String {
    let own = format!("'{UUID}'");
    list.replace(&format!("{own}, "), "").replace(&format!(", {own}"), "").replace(&own, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_extensions_stay_as_they_are() {
        let list = |text: &str| text.replace('*', UUID);
        for (without, with) in
            [(EMPTY, "['*']"), ("['a', \"it's\"]", "['a', \"it's\", '*']"), ("['x*']", "['x*', '*']")]
        {
            assert_eq!(with_extension(&list(without)), list(with));
            assert_eq!(with_extension(&list(with)), list(with));
        }
        for (with, without) in
            [("['*']", "[]"), ("['*', 'a']", "['a']"), ("['a', '*', 'b', '*']", "['a', 'b']")]
        {
            assert_eq!(without_extension(&list(with)), without);
        }
    }
}
