//! What the portable code decides, in the form that a recording keeps. It holds no title, name or value.

use deskhand_core::platform::{NoTree, Node, Scene, Surface, Tree};
use deskhand_protocol::{Point, Rect, WindowId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Decision {
    Scene,
    Recipient(Point),
    Tree { surface: WindowId, off_screen: bool, only_menus: bool, max_nodes: usize },
}

/// A result as lines of text, which can be compared, read and corrected by hand.
pub trait Describe {
    /// `None` for a result that depends on how fast the Mac was.
    fn describe(&self) -> Option<Vec<String>>;
}

fn place(rect: Rect) -> String {
    format!("{},{} {}x{}", rect.x, rect.y, rect.width, rect.height)
}

impl Describe for std::sync::Arc<Scene> {
    fn describe(&self) -> Option<Vec<String>> {
        let line = |surface: &Surface| {
            let pid = surface.program.app.pid.unwrap_or(0);
            let mut line =
                format!("{} {:?} of process {pid} at {}", surface.id, surface.kind, place(surface.bounds));
            line.extend(surface.parent.map(|parent| format!(", serves {parent}")));
            let marks = [
                (!surface.on_screen, ", not on screen"),
                (surface.shows_other_apps, ", shows other apps"),
                (self.focused == Some(surface.id), ", focused"),
            ];
            line.extend(marks.iter().filter(|(holds, _)| *holds).map(|(_, mark)| *mark));
            line
        };
        Some(self.surfaces.iter().map(line).collect())
    }
}

impl Describe for Option<WindowId> {
    fn describe(&self) -> Option<Vec<String>> {
        Some(vec![self.map_or("no surface".into(), |id| format!("surface {id}"))])
    }
}

impl Describe for Result<Tree, NoTree> {
    fn describe(&self) -> Option<Vec<String>> {
        let line = |node: &Node| {
            let states: String = node.states.iter().map(|state| format!(" {}", state.as_str())).collect();
            let named = if node.name.is_empty() { "" } else { " named" };
            format!("{}{named}{states} {}", node.role.as_str(), node.bounds.map(place).unwrap_or_default())
        };
        match self {
            Err(NoTree::NotReady) => None,
            Err(cause) => Some(vec![format!("no tree: {cause:?}")]),
            Ok(tree) if tree.cut_short => None,
            Ok(tree) => Some(tree.nodes.iter().map(line).collect()),
        }
    }
}
