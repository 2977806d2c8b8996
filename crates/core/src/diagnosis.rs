//! The checks of `deskhand doctor` that need the service. They report only names, sizes and counts, and only to the
//! person, so they may look at apps that are not granted.

use deskhand_protocol::person::Check;
use deskhand_protocol::settings::Settings;
use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Access, Error, Permission, Result};
use deskhand_store::untrusted_file;
use serde_json::json;

use crate::platform::{NoTree, Platform, Readable, Scope, Surface, SurfaceKind};
use crate::timing::deadline;
use crate::view::View;
use crate::{Budget, Engine};

/// Enough to show that a tree can be walked.
const SAMPLE: Scope = Scope { off_screen: false, only_menus: false, max_nodes: 500 };

pub(crate) fn run(engine: &Engine) -> Vec<Check> {
    checks(engine, &Budget::of(deadline::DIAGNOSIS))
        .unwrap_or_else(|error| vec![Check::new("Desktop", Err(error))])
}

fn checks(engine: &Engine, budget: &Budget) -> Result<Vec<Check>> {
    let mut checks: Vec<_> = engine.platform.session.permissions()?.into_iter().map(permission).collect();
    let view = engine.view(engine.last_good_policy(), Vec::new(), budget)?;
    let key = view.policy.stop_key().map(|key| key.to_string()).unwrap_or_default();
    let supervisor = Check::new("Supervisor", supervisor(engine, &view));
    let may_look = supervisor.ok;
    checks.extend([
        Check::new("Stop key", engine.require_live(&view.policy).map(|()| format!("listening for {key}"))),
        supervisor,
        Check::new("Audit log", engine.store.audit(json!({ "event": "doctor" })).map(|()| "writable".into())),
    ]);
    // Listing the apps reads each launcher, and so finds those that are not trusted.
    let installed =
        engine.platform.apps.installed(budget).map(|apps| format!("{} can be opened", apps.len()));
    checks.push(Check::new("Installed apps", installed));
    for path in engine.store.refused_files() {
        checks.push(Check::new("Launcher", Err(untrusted_file(&path))));
    }
    if may_look {
        let windows = front_window_of_each_app(&view);
        checks.push(Check::new("Capture", capture(&engine.platform, &view, &windows, budget)));
        if windows.is_empty() {
            checks.push(Check::new("Element tree", Ok("not tried: no window is open".into())));
        }
        for window in windows {
            checks.push(Check::new("Element tree", tree(&engine.platform, &view, window, budget)));
        }
    }
    Ok(checks)
}

fn permission(permission: Permission) -> Check {
    let found = match permission.holder {
        _ if !permission.granted => Err(Error::failed(permission.remedy)),
        Some(holder) => Ok(format!("given to {holder}")),
        None => Ok("available".into()),
    };
    Check::new(&permission.name, found)
}

fn supervisor(engine: &Engine, view: &View) -> Result<String> {
    engine.require_running()?;
    if !view.policy.allows(Settings::enabled) {
        return Err(Error::failed("Deskhand is switched off. Set computer.enabled to true."));
    }
    Ok("enabled, and not stopped".into())
}

/// Apps that the person has denied, and Deskhand's own windows, are left alone.
fn front_window_of_each_app(view: &View) -> Vec<&Surface> {
    let mut windows: Vec<&Surface> = Vec::new();
    for surface in &view.scene.surfaces {
        if surface.kind == SurfaceKind::Window
            && surface.on_screen
            && view.access(surface) != Access::Denied
            && !windows.iter().any(|known| known.program.app == surface.program.app)
        {
            windows.push(surface);
        }
    }
    windows
}

fn name_of(window: &Surface) -> String {
    excerpt(&window.program.app.name, 80)
}

fn capture(platform: &Platform, view: &View, windows: &[&Surface], budget: &Budget) -> Result<String> {
    let Some(window) = windows.iter().find(|window| view.screenshots(window)) else {
        return Ok("not tried: no window is open that may be captured".into());
    };
    let size =
        platform.capture.capture(Readable::new(window), &budget.at_most(deadline::DIAGNOSIS_OF_APP))?.size;
    Ok(format!("{}x{} pixels of {}", size.width, size.height, name_of(window)))
}

fn tree(platform: &Platform, view: &View, window: &Surface, budget: &Budget) -> Result<String> {
    let (app, budget) = (name_of(window), budget.at_most(deadline::DIAGNOSIS_OF_APP));
    if budget.check().is_err() {
        return Ok(format!("not tried for {app}: the time for the checks ran out"));
    }
    if view.readable(window).is_none()
        && platform.accessibility.traits(window, &budget).builds_tree_on_request
    {
        return Ok(format!(
            "not tried for {app}: it is not granted, and asking would switch it to screen-reader mode"
        ));
    }
    let read = platform.accessibility.tree(Readable::new(window), SAMPLE, &budget);
    match read.map_err(|error| Error::failed(format!("{app} gives no elements. {}", error.message)))? {
        Ok(tree) => Ok(format!("{} nodes of {app}", tree.nodes.len())),
        Err(NoTree::NotOffered) => Ok(format!(
            "{app} offers none, so agents work by its picture. Many apps offer one when open_app starts them."
        )),
        Err(NoTree::NotReady) => Ok(format!("{app} is still building its tree")),
        Err(NoTree::NoService) => Err(Error::failed(format!(
            "{app} gives no elements, because the desktop's accessibility service cannot be reached."
        ))),
        Err(NoTree::Unmatched) => Err(Error::failed(format!(
            "{app} has a tree, but no part of it matches its window, so agents get no elements. Please report this, \
             with the log of `DESKHAND_LOG=debug deskhand doctor`."
        ))),
    }
}
