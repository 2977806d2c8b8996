//! The person's own commands: grants, the stop, and approvals.

use std::path::{self, Path, PathBuf};

use deskhand_client::{Paths, Person};
use deskhand_protocol::person::{self, Answer, Approval, Edit, Report};
use deskhand_protocol::text::{self, quote};
use deskhand_protocol::{Error, Result};
use serde_json::json;

use super::{app_name, output, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let agents see and operate an app
    #[command(after_help = "Control of a terminal or a browser reaches all that they can reach.

Examples:
  deskhand grant TextEdit
  deskhand grant com.apple.Preview --read-only")]
    Grant {
        /// The app's name or bundle id
        #[arg(value_parser = app_name)]
        app: String,
        /// Let them see it, but not operate it
        #[arg(long)]
        read_only: bool,
    },
    /// Take an app's grants away
    Revoke {
        /// The app's name or bundle id
        #[arg(value_parser = app_name)]
        app: String,
    },
    /// Stop every agent, on all of your desktops, until `resume`
    Stop,
    /// Let agents work again after a stop
    Resume,
    /// List what waits for your answer
    Approvals {
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Say yes to one of them
    Approve {
        /// Its id, from `approvals`
        id: String,
        /// Save a grant in the config. Otherwise it is that agent's alone, until it exits
        #[arg(long)]
        always: bool,
    },
    /// Say no to one of them
    Deny {
        /// Its id, from `approvals`
        id: String,
    },
    /// Use a launcher or program that changed while an agent was at work
    #[command(after_help = "`deskhand doctor` lists such files. Look at each before you trust it.

Examples:
  deskhand trust ~/.local/share/applications/notes.desktop
  deskhand trust ~/.local/bin")]
    Trust {
        /// A file, or a folder for all that it holds now
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Show the alerts about Deskhand's own files for the last time
    Dismiss,
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Grant { app, read_only } => {
                edit(Edit::Grant { app: app.clone(), control: !read_only })?;
                print(&format!(
                    "Agents may see {}{}.",
                    if read_only { "" } else { "and operate " },
                    quote(&app)
                ))
            }
            Self::Revoke { app } => print(&match edit(Edit::Revoke { app: app.clone() })? {
                true => format!("Revoked {}.", quote(&app)),
                false => format!(
                    "No grant names {}, so nothing changed. `deskhand status` lists them.",
                    quote(&app)
                ),
            }),
            Self::Stop => {
                Person::stop_all().and_then(|()| print("Every agent is stopped, until `deskhand resume`."))
            }
            Self::Resume => {
                Paths::from_env()?.store().resume()?;
                Person::all()
                    .iter()
                    .try_for_each(|service| service.send(person::Command::Resume).map(drop))?;
                print("Agents may work again.")
            }
            Self::Approvals { json } => list(json),
            Self::Approve { id, always } => answer(id, Answer::Yes { always, read_only: false }),
            Self::Deny { id } => answer(id, Answer::No),
            Self::Trust { paths } => paths.iter().try_for_each(|path| trust(path)),
            Self::Dismiss => dismiss(),
        }
    }
}

/// Starts this desktop's service, if there is a desktop.
fn start_service() {
    let _ = Person::connect();
}

/// A running service knows which app a name means, and holds the grants of single clients.
/// Returns whether anything changed.
fn edit(change: Edit) -> Result<bool> {
    if !matches!(change, Edit::Grant { control: true, .. }) {
        // Taking access away must also find the rules that name the app in another way.
        start_service();
    }
    let mut services = Person::all_sharing(Paths::from_env()?);
    if services.is_empty() {
        return Paths::from_env()?.store().edit(&change);
    }
    if matches!(change, Edit::Grant { control: true, .. }) {
        services.truncate(1);
    }
    services.iter().try_fold(false, |changed, service| {
        Ok(service.send(person::Command::Edit(change.clone()))? == Report::Done || changed)
    })
}

/// Each service of this user, with what waits there.
fn pending() -> Vec<(Person, Vec<Approval>)> {
    // A widened config waits across restarts, so this desktop's service is asked even if it must be started.
    start_service();
    let ask = |service: Person| match service.send(person::Command::Approvals) {
        Ok(Report::Approvals(approvals)) => Some((service, approvals)),
        _ => None,
    };
    Person::all().into_iter().filter_map(ask).collect()
}

fn list(as_json: bool) -> Result<()> {
    let approvals: Vec<_> = pending().into_iter().flat_map(|(_, approvals)| approvals).collect();
    if as_json {
        output::json(&json!({ "approvals": approvals }))
    } else if approvals.is_empty() {
        print("Nothing waits for your answer.")
    } else {
        let lines: Vec<_> = approvals.iter().flat_map(text::approval).collect();
        print(&format!("{}\nAnswer with `deskhand approve ID` or `deskhand deny ID`.", lines.join("\n")))
    }
}

fn answer(id: String, answer: Answer) -> Result<()> {
    let Some((service, _)) =
        pending().into_iter().find(|(_, waiting)| waiting.iter().any(|each| each.id == id))
    else {
        return Err(Error::invalid(format!(
            "Nothing waits under the id {}. See `deskhand approvals`.",
            quote(&id)
        )));
    };
    service.send(person::Command::Answer { id, answer })?;
    print(if answer == Answer::No { "Denied." } else { "Approved." })
}

fn trust(path: &Path) -> Result<()> {
    let shown = quote(&path.to_string_lossy());
    let absolute = path
        .metadata()
        .and_then(|_| path::absolute(path))
        .map_err(|cause| Error::invalid(format!("Cannot trust {shown}: {cause}.")))?;
    Paths::from_env()?.store().trust(&absolute)?;
    print(&format!("Deskhand uses {shown} as it is now."))
}

fn dismiss() -> Result<()> {
    let alerts = Paths::from_env()?.store().dismiss_alerts()?;
    if alerts.is_empty() {
        return print("There is no alert.");
    }
    alerts.iter().try_for_each(|alert| print(&format!("Dismissed: {}", text::alert(alert))))
}
