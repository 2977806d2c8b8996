//! The seam's [`Apps`]. Nothing in it depends on X11, so `deskhand-freedesktop` does the work.

use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Apps, Installed, Permit};
use deskhand_protocol::Result;

pub struct InstalledApps(pub Arc<deskhand_freedesktop::Apps>);

impl Apps for InstalledApps {
    fn installed(&self, _: &Budget) -> Result<Vec<Installed>> {
        Ok(self.0.installed())
    }

    fn launch(&self, permit: Permit<Installed>, _: &Budget) -> Result<()> {
        self.0.launch(&permit.redeem()?)
    }
}
