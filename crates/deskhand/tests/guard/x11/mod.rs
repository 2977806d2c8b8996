//! What is particular to X11: its grabs, selections, window managers, input methods and toolkits.

mod frozen;
mod grabs;
mod locks;
mod managers;
mod pointer;
mod selections;
mod sharing;
mod surfaces;
mod text;
mod tray;

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use deskhand_testkit::{Desktop, Mcp, Process, Reply, Value, until, until_fresh};

/// Starts a command, and returns once it has printed something to say that it is ready.
fn start_ready(command: &mut Command) -> Process {
    let mut process = Process::spawn(command.stdout(Stdio::piped()));
    process.child().stdout.as_mut().unwrap().read_exact(&mut [0]).expect("the program gets ready");
    process
}

fn python(desktop: &Desktop, script: &str, arguments: &[&str]) -> Command {
    let mut command = desktop.command("/usr/bin/python3");
    command.args(["-c", script]).args(arguments);
    command
}

/// The class that Java gives an app which it runs from its source.
const SWING: &str = "com-sun-tools-javac-launcher-Main";

/// A Swing app whose title tells what it has received.
fn swing(desktop: &Desktop) -> Process {
    let source = desktop.write("Editor.java", include_str!("Editor.java"));
    desktop.launch_command(desktop.command("java").arg(source))
}

/// Looks at an app and acts on it, again for as long as the app is still settling.
#[track_caller]
fn act_on(agent: &Mcp, app: &str, action: &Value) -> Reply {
    until_fresh(|| agent.act(&agent.observe(app), action.clone())).ok()
}

/// Waits until the window in front has a title that starts with this text.
#[track_caller]
fn await_title(desktop: &Desktop, start: &str) {
    let probe = desktop.probe();
    until(&format!("the title {start:?}"), || {
        probe.active().is_some_and(|id| probe.title(id).starts_with(start))
    });
}

/// Opens a page in each browser in turn, and runs the test with an agent that was granted it, and its name.
fn in_each_browser(page: &str, test: impl Fn(&Desktop, &Mcp, &str)) {
    for (name, launch) in
        [("chromium", Desktop::chromium as fn(&Desktop, &str) -> Process), ("firefox-esr", Desktop::firefox)]
    {
        let desktop = Desktop::start(crate::stage::BINARY);
        let _browser = launch(&desktop, &format!("file://{}", desktop.write("page.html", page).display()));
        await_title(&desktop, "ready");
        test(&desktop, &desktop.mcp(&["--grant", name]), name);
    }
}

/// The stand-in for a service of the session that `session.py` describes.
struct SessionService(Process);

impl SessionService {
    fn start(desktop: &Desktop, name: &str) -> Self {
        Self(start_ready(python(desktop, include_str!("session.py"), &[name]).stdin(Stdio::piped())))
    }

    /// `state` is `on` or `off`.
    fn switch(&mut self, state: &str) {
        let child = self.0.child();
        writeln!(child.stdin.as_mut().unwrap(), "{state}").unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    }
}
