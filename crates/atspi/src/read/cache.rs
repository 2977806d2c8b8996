//! The bulk read. It spares the walk its questions about whatever it covers, and is never kept.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use deskhand_core::platform::Scope;
use deskhand_protocol::Result;

use crate::bus::{Cached, Object};
use crate::reader::Reader;
use crate::toolkit::BulkRead;

#[derive(Default)]
pub struct Cache {
    items: HashMap<Object, Cached>,
    children: HashMap<Object, Vec<(i32, Object)>>,
}

impl Cache {
    /// It is empty where the bulk read would not pay. `is_large` remembers an app with too many objects.
    pub fn read(reader: &mut Reader<'_>, scope: Scope, is_large: &AtomicBool) -> Result<Self> {
        let (policy, mut cache) = (reader.profile().bulk_read, Self::default());
        let wants_everything = scope.off_screen && !scope.only_menus;
        let pays = match policy {
            BulkRead::Never => false,
            BulkRead::ForEverything => wants_everything,
            BulkRead::UpTo(_) => wants_everything || !is_large.load(Ordering::Relaxed),
        };
        if !pays || scope.max_nodes <= 1 {
            return Ok(cache);
        }
        let items = reader.session.one(reader.session.root().cache())?.unwrap_or_default();
        if matches!(policy, BulkRead::UpTo(limit) if items.len() > limit) {
            is_large.store(true, Ordering::Relaxed);
        }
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
