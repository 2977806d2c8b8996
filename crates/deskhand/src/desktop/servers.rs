//! The programs that make up a private desktop, and the environment that leads to them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, thread};

use deskhand_protocol::Size;
use deskhand_protocol::text::excerpt;

use crate::timing::{PROCESS_POLL, SERVER_START_DEADLINE};

const A11Y_LAUNCHER: &str = "at-spi-bus-launcher";

/// Each program, with its Debian package.
const PROGRAMS: [(&str, &str); 5] = [
    ("Xvfb", "xvfb"),
    ("dbus-daemon", "dbus"),
    ("dbus-send", "dbus"),
    (A11Y_LAUNCHER, "at-spi2-core"),
    ("openbox", "openbox"),
];

/// Where distributions keep programs that are not on the `PATH`.
const LIBEXEC: [&str; 4] = ["/usr/libexec", "/usr/lib/at-spi2-core", "/usr/libexec/at-spi2", "/usr/lib"];

/// Toolkits must use this display, and must turn accessibility on.
const SET: [(&str, &str); 9] = [
    ("ACCESSIBILITY_ENABLED", "1"),
    ("GDK_BACKEND", "x11"),
    ("GSK_RENDERER", "cairo"),
    ("GTK_USE_PORTAL", "0"),
    ("GVFS_DISABLE_FUSE", "1"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("QT_QPA_PLATFORM", "xcb"),
    ("SAL_USE_VCLPLUGIN", "gtk3"),
    ("XDG_SESSION_TYPE", "x11"),
];

/// What would lead back to the person's own session, or turn accessibility off.
const UNSET: [&str; 12] = [
    "AT_SPI_BUS_ADDRESS",
    "GTK_A11Y",
    "GTK_IM_MODULE",
    "IBUS_ADDRESS",
    "NO_AT_BRIDGE",
    "QT_IM_MODULE",
    "SESSION_MANAGER",
    "WAYLAND_DISPLAY",
    "WAYLAND_SOCKET",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_ID",
    "XMODIFIERS",
];

pub struct Session {
    pub display: String,
    bus: String,
    folder: PathBuf,
}

pub fn check_installed() -> io::Result<()> {
    let (programs, mut packages): (Vec<_>, Vec<_>) =
        PROGRAMS.into_iter().filter(|(program, _)| find(program).is_none()).unzip();
    if programs.is_empty() {
        return Ok(());
    }
    packages.dedup();
    let (programs, packages) = (programs.join(", "), packages.join(" "));
    Err(io::Error::other(format!("it needs {programs}. On Debian or Ubuntu: `sudo apt install {packages}`")))
}

fn find(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(LIBEXEC.map(PathBuf::from));
    folders.map(|folder| folder.join(program)).find(|file| file.is_file())
}

/// Returns once every server is ready. They are children of this process.
pub fn start(folder: &Path, size: Size) -> io::Result<Session> {
    let mut session = Session { display: String::new(), bus: String::new(), folder: folder.into() };
    session.display = session.start_x(size)?;
    let mut bus = session.command("dbus-daemon");
    bus.args(["--session", "--nofork", "--address=unix:runtime=yes", "--print-address"]);
    session.bus = session.first_line(bus)?;
    // With the usual settings store, the launcher would save "accessibility on" for the person's session too.
    let mut a11y = session.command(find(A11Y_LAUNCHER).ok_or(io::ErrorKind::NotFound)?);
    a11y.args(["--launch-immediately", "--a11y=1"]).env("GSETTINGS_BACKEND", "memory");
    session.spawn(a11y.env("ATSPI_DBUS_IMPLEMENTATION", "dbus-daemon"), Stdio::null())?;
    session.start_window_manager()?;
    session.await_a11y()?;
    Ok(session)
}

impl Session {
    /// A command that runs on this desktop.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in UNSET {
            command.env_remove(name);
        }
        command.envs(SET).env("DISPLAY", &self.display).env("DBUS_SESSION_BUS_ADDRESS", &self.bus);
        command.env("XAUTHORITY", self.authority()).env("XDG_RUNTIME_DIR", &self.folder);
        command
    }

    /// An X server that ends frees its number before it deletes its socket, which may be its successor's by then.
    pub fn has_socket(&self) -> bool {
        Path::new(&format!("/tmp/.X11-unix/X{}", self.display.trim_start_matches(':'))).exists()
    }

    fn authority(&self) -> PathBuf {
        self.folder.join("Xauthority")
    }

    fn start_x(&self, size: Size) -> io::Result<String> {
        let mut cookie = [0; 16];
        getrandom::fill(&mut cookie).map_err(io::Error::other)?;
        // The server takes any cookie in the file. Clients look for the display's number, which it has yet to pick.
        self.write_authority("", &cookie)?;
        let mut x = self.command("Xvfb");
        x.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-dpi", "96", "-s", "0", "-screen", "0"]);
        x.arg(format!("{}x{}x24", size.width, size.height)).arg("-auth").arg(self.authority());
        let number = self.first_line(x)?;
        self.write_authority(&number, &cookie)?;
        Ok(format!(":{number}"))
    }

    fn write_authority(&self, number: &str, cookie: &[u8]) -> io::Result<()> {
        const FAMILY_LOCAL: u16 = 256;
        let system = rustix::system::uname();
        let mut entry = FAMILY_LOCAL.to_be_bytes().to_vec();
        for field in [system.nodename().to_bytes(), number.as_bytes(), b"MIT-MAGIC-COOKIE-1", cookie] {
            entry.extend((field.len() as u16).to_be_bytes());
            entry.extend(field);
        }
        // A server that finds the file empty lets everyone in, so it is replaced in one step.
        let draft = self.authority().with_extension("new");
        fs::write(&draft, entry).and_then(|()| fs::rename(&draft, self.authority()))
    }

    fn start_window_manager(&self) -> io::Result<()> {
        let config = self.folder.join("openbox.xml");
        fs::write(&config, include_str!("openbox.xml"))?;
        let mut openbox = self.command("openbox");
        openbox.args(["--sm-disable", "--startup", "/bin/echo ready", "--config-file"]).arg(config);
        openbox.env("XDG_CACHE_HOME", &self.folder).env("XDG_CONFIG_HOME", &self.folder);
        self.first_line(openbox).map(drop)
    }

    /// An app that asked for the bus any earlier would start a second launcher.
    fn await_a11y(&self) -> io::Result<()> {
        let mut ask = self.command("dbus-send");
        ask.args(["--session", "--print-reply", "--dest=org.freedesktop.DBus", "/"]);
        ask.args(["org.freedesktop.DBus.GetNameOwner", "string:org.a11y.Bus"]);
        let deadline = Instant::now() + SERVER_START_DEADLINE;
        while !ask.output()?.status.success() {
            if Instant::now() > deadline {
                return Err(self.failure(A11Y_LAUNCHER.as_ref()));
            }
            thread::sleep(PROCESS_POLL);
        }
        Ok(())
    }

    fn spawn(&self, server: &mut Command, output: Stdio) -> io::Result<()> {
        let log = File::options().create(true).append(true).open(self.folder.join("servers.log"))?;
        server.stdin(Stdio::null()).stdout(output).stderr(log).spawn().map(drop)
    }

    /// Starts a server, and returns the line by which it says that it is ready.
    fn first_line(&self, mut server: Command) -> io::Result<String> {
        let (output, theirs) = UnixStream::pair()?;
        output.set_read_timeout(Some(SERVER_START_DEADLINE))?;
        self.spawn(&mut server, OwnedFd::from(theirs).into())?;
        let program = server.get_program().to_owned();
        drop(server);
        let mut output = BufReader::new(output);
        let line = (&mut output).lines().next().and_then(Result::ok).ok_or_else(|| self.failure(&program))?;
        // What it starts inherits its output, and would die of writing to a closed one.
        output.get_ref().set_read_timeout(None)?;
        thread::Builder::new().spawn(move || io::copy(&mut output, &mut io::sink()))?;
        Ok(line)
    }

    fn failure(&self, program: &OsStr) -> io::Error {
        let log = fs::read(self.folder.join("servers.log")).unwrap_or_default();
        let said = excerpt(String::from_utf8_lossy(&log).trim(), 1000);
        io::Error::other(format!("{} did not start. The servers said {said}", program.display()))
    }
}
