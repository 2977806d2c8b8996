//! The bulk read. It spares the walk its questions about whatever it covers; it is never kept.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use deskhand_core::platform::Scope;
use deskhand_protocol::Result;

use super::app::{Session, Toolkit};
use super::atspi::{Cached, Object};

/// With more objects than this, walking what is on screen is quicker than reading them all.
const LARGE: usize = 1_200;
/// GTK 4 has no socket of its own, and a call to it takes about this many times as long.
const GTK4_CALL_COST: usize = 4;

#[derive(Default)]
pub struct Cache {
    items: HashMap<Object, Cached>,
    children: HashMap<Object, Vec<(i32, Object)>>,
}

impl Cache {
    pub fn read(session: &mut Session<'_>, scope: Scope) -> Result<Self> {
        let (app, mut cache) = (session.app, Self::default());
        // Qt has no cache. LibreOffice keeps deleted shapes in its own, and crashes on their names.
        if matches!(app.toolkit, Toolkit::Qt | Toolkit::Office)
            || app.large.load(Ordering::Relaxed) && (!scope.off_screen || scope.only_menus)
        {
            return Ok(cache);
        }
        let items = session.one(app.root.cache())?.unwrap_or_default();
        app.large.fetch_or(
            items.len() > LARGE * if app.toolkit == Toolkit::Gtk4 { GTK4_CALL_COST } else { 1 },
            Ordering::Relaxed,
        );
        for item in items {
            if let Some(parent) = item.parent.clone() {
                cache.children.entry(parent).or_default().push((item.index, item.object.clone()));
            }
            cache.items.insert(item.object.clone(), item);
        }
        cache.children.values_mut().for_each(|children| children.sort_by_key(|(index, _)| *index));
        Ok(cache)
    }

    pub fn get(&self, object: &Object) -> Option<&Cached> {
        self.items.get(object)
    }

    /// The children, if the cache has exactly one for each place.
    pub fn children(&self, object: &Object) -> Option<Vec<Object>> {
        let count = self.get(object)?.child_count;
        let children = self.children.get(object).map_or(&[][..], Vec::as_slice);
        let whole = count >= 0 && children.iter().map(|(index, _)| *index).eq(0..count);
        whole.then(|| children.iter().map(|(_, child)| child.clone()).collect())
    }
}
