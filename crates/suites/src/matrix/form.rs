//! The form: one small app, written in each toolkit, that reports what it receives.
//!
//! It has a text field "Name" that starts with the focus, and a green pad. Where the toolkit has elements, it
//! also has a select "Size", a slider or spin button "Volume", a check box "Urgent", the buttons "Apply" and
//! "Start", and a scrolling box of "Row 1" to "Row 20". "Start" makes a label say "Finished" a moment later.
//! Where the toolkit has a menu bar, it has the entry Order > Export.
//!
//! | Line | When |
//! |---|---|
//! | `down BUTTON X Y`, `up BUTTON X Y`, `motion X Y` | The pointer acts on the pad. X and Y run from 0 to 1. With Shift, a press has `shift+left` |
//! | `double` | The toolkit counts a press on the pad as a double click |
//! | `wheel down`, `wheel up` | The wheel turns over the pad |
//! | `name TEXT`, `size TEXT`, `volume NUMBER`, `urgent true` | A control has a new value |
//! | `clicked LABEL`, `menu Export`, `key ctrl+m` | A button, the menu entry or the shortcut is used |

use std::process::{Command, Stdio};

use deskhand_testkit::{Desktop, Process, Rgb, eventually, is_running};

use super::setup::Toolkit;
use crate::browser::Browser;
use crate::reports::Reports;
use crate::site::Site;

pub const PAD_COLOUR: Rgb = [0, 200, 100];

pub struct Form {
    pub window: u32,
    pub reports: Reports,
    process: Process,
    _site: Option<Site>,
}

impl Form {
    /// Returns once the form's window has the focus.
    pub fn open(desktop: &Desktop, toolkit: Toolkit) -> Self {
        let reports = Reports::default();
        let (mut process, site) = match program(desktop, toolkit) {
            Program::Page(browser) => {
                let site = Site::start(include_str!("forms/form.html"), &reports);
                (browser.open(desktop, &site.url()), Some(site))
            }
            Program::Native(mut command) => {
                let log = std::fs::File::create(desktop.home().join("form.log")).expect("a log file");
                let mut process = Process::spawn(command.stdout(Stdio::piped()).stderr(log));
                reports.follow(process.child().stdout.take().expect("piped"));
                (process, None)
            }
        };
        let probe = desktop.probe();
        let window = eventually("the form has the focus", || {
            if let Ok(Some(status)) = process.child().try_wait() {
                panic!("the form ended ({status}): {}", log(desktop));
            }
            let window = probe.find_window("Matrix form")?;
            desktop.x11().request_activation(window);
            probe.active().filter(|active| *active == window)
        });
        Self { window, reports, process, _site: site }
    }

    /// How the form's process ended, if it has.
    pub fn ending(&self, desktop: &Desktop) -> Option<String> {
        (!is_running(self.process.pid())).then(|| log(desktop))
    }

    /// What the field "Name" holds, by the form's own account.
    pub fn name(&self) -> String {
        self.reports.latest("name ").unwrap_or_default()
    }
}

/// The end of what the form has written to its standard error.
fn log(desktop: &Desktop) -> String {
    let log = std::fs::read_to_string(desktop.home().join("form.log")).unwrap_or_default();
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(6)..].join("\n")
}

enum Program {
    Page(Browser),
    Native(Box<Command>),
}

fn program(desktop: &Desktop, toolkit: Toolkit) -> Program {
    let gtk = include_str!("forms/form_gtk.py");
    let qt = include_str!("forms/form_qt.py");
    let python = |source: &str, arguments: &[&str]| {
        let mut command = desktop.command("/usr/bin/python3");
        command.arg(desktop.write("form.py", source)).args(arguments).env("PYGAME_HIDE_SUPPORT_PROMPT", "1");
        // Otherwise SDL replaces its window with one for OpenGL as it draws its first frame.
        command.env("SDL_FRAMEBUFFER_ACCELERATION", "0");
        command
    };
    let command = match toolkit {
        Toolkit::Chromium => return Program::Page(Browser::Chromium),
        Toolkit::Firefox => return Program::Page(Browser::Firefox),
        Toolkit::Gtk3 => python(gtk, &["3"]),
        Toolkit::Gtk4 => python(gtk, &["4"]),
        Toolkit::Qt5 => python(qt, &["5"]),
        Toolkit::Qt6 => python(qt, &["6"]),
        Toolkit::Tk => python(include_str!("forms/form_tk.py"), &[]),
        Toolkit::Sdl => python(include_str!("forms/form_sdl.py"), &[]),
        Toolkit::Office => {
            desktop.prepare_office();
            python(include_str!("forms/form_office.py"), &[])
        }
        Toolkit::Swing => {
            let mut command = desktop.java();
            command.arg(desktop.write("Form.java", include_str!("forms/Form.java")));
            command
        }
        Toolkit::Flatpak => {
            desktop.write("form_gtk.py", gtk);
            desktop.run("bash", &["-c", include_str!("forms/install-flatpak")]).ok();
            let mut command = desktop.command("flatpak");
            command.args(["run", "--die-with-parent", "org.deskhand.Form", "/app/bin/form_gtk.py", "3"]);
            command
        }
    };
    Program::Native(Box::new(command))
}

/// Whether a form's lines say the same as the expected ones, and nothing more.
/// Motion counts only where it is expected.
pub fn says(lines: &[String], expected: &[&str]) -> bool {
    let mut lines = lines.to_vec();
    if expected.iter().all(|line| kind(line) != "motion") {
        lines.retain(|line| kind(line) != "motion");
    }
    let kept = condense(&lines);
    kept.len() == expected.len() && kept.iter().zip(expected).all(|(line, wanted)| is_same(line, wanted))
}

/// Keeps only the end of each motion and each change of a value. It also joins the steps of the wheel, which
/// may be smaller than its notches.
pub fn condense(lines: &[String]) -> Vec<&str> {
    let mut kept: Vec<&str> = Vec::new();
    for line in lines {
        let replaces = |last: &&str| match kind(line) {
            "motion" | "name" | "size" | "volume" | "urgent" => kind(last) == kind(line),
            "wheel" => last == line,
            _ => false,
        };
        if kept.last().is_some_and(replaces) {
            kept.pop();
        }
        kept.push(line);
    }
    // Toolkits differ in whether they report a double click before or after its second press.
    kept.sort_by_key(|line| *line == "double");
    kept
}

fn kind(line: &str) -> &str {
    line.split(' ').next().unwrap_or_default()
}

/// Places on the pad may differ by the rounding of a scaled image.
fn is_same(line: &str, wanted: &str) -> bool {
    const TOLERANCE: f64 = 0.04;
    if !matches!(kind(wanted), "down" | "up" | "motion") {
        return line == wanted;
    }
    let is_near = |(word, wanted): (&str, &str)| match (word.parse::<f64>(), wanted.parse::<f64>()) {
        (Ok(number), Ok(wanted)) => (number - wanted).abs() <= TOLERANCE,
        _ => word == wanted,
    };
    line.split(' ').count() == wanted.split(' ').count()
        && line.split(' ').zip(wanted.split(' ')).all(is_near)
}

#[cfg(test)]
mod tests {
    use super::says;

    fn lines(text: &str) -> Vec<String> {
        text.split(';').map(str::to_owned).collect()
    }

    #[test]
    fn motion_passing_values_and_rounding_are_no_difference() {
        assert!(says(&lines("motion 0.1 0.1;down left 0.51 0.49"), &["down left 0.5 0.5"]));
        assert!(says(&lines("name a;name ab"), &["name ab"]));
    }

    #[test]
    fn another_button_place_or_value_or_a_further_event_is_one() {
        for wrong in ["down right 0.5 0.5", "down left 0.56 0.5", "down left 0.5 0.5;clicked Apply"] {
            assert!(!says(&lines(wrong), &["down left 0.5 0.5"]), "{wrong}");
        }
        assert!(!says(&lines("name ab;name abb"), &["name ab"]));
        assert!(!says(&lines("clicked Apply;clicked Apply"), &["clicked Apply"]));
    }
}
