//! Running one of the system's own tools, within a budget.

use std::process::{Command, Stdio};

use deskhand_core::Budget;
use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Error, Result};

/// Returns what it printed. Output goes to a file, which unlike a pipe cannot fill up and block it.
pub fn run(command: &mut Command, budget: &Budget) -> Result<Vec<u8>> {
    let name = command.get_program().to_string_lossy().into_owned();
    let failed = |cause: std::io::Error| Error::failed(format!("{name} could not be run: {cause}."));
    let output = tempfile::NamedTempFile::new().map_err(failed)?;
    let file = || output.as_file().try_clone().map_err(failed);
    let mut child = command.stdin(Stdio::null()).stdout(file()?).stderr(file()?).spawn().map_err(failed)?;
    let status = budget.poll(|| child.try_wait().map_err(failed)).inspect_err(|_| {
        if let Err(error) = child.kill().and_then(|()| child.wait()) {
            tracing::debug!(tool = name, kind = ?error.kind(), "a late tool could not be ended");
        }
    })?;
    let printed = std::fs::read(output.path()).map_err(failed)?;
    if !status.success() {
        let cause = excerpt(String::from_utf8_lossy(&printed).trim(), 200);
        return Err(Error::failed(format!("{name} failed: {cause}")));
    }
    Ok(printed)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use deskhand_protocol::Code;

    use super::*;

    #[test]
    fn output_failure_and_deadline() {
        let shell = |script, time| run(Command::new("/bin/sh").args(["-c", script]), &Budget::of(time));
        let long = Duration::from_secs(60);
        assert_eq!(shell("echo found", long).unwrap(), b"found\n");
        assert_eq!(shell("echo no >&2; exit 1", long).unwrap_err().message, "/bin/sh failed: \"no\"");
        assert_eq!(shell("exec sleep 600", Duration::from_millis(20)).unwrap_err().code, Code::TimedOut);
    }
}
