//! What the engine needs from the program around it.

use deskhand_protocol::Result;

use crate::platform::Held;
use crate::recovery::ClipboardBackup;

/// What only the program around the engine can do.
pub trait Host: Send + Sync {
    /// Opens the prompt for an approval.
    fn prompt(&self, approval_id: &str);
    /// Returns once that prompt can no longer take the focus.
    fn dismiss(&self, approval_id: &str);
    /// Names what must be let go of if this process is killed.
    fn hold(&self, held: &[Held]) -> Result<()>;
    /// Hands over a copy of the person's clipboard, which must outlive this process.
    fn back_up(&self, backup: &ClipboardBackup) -> Result<()>;
    /// Ends the service.
    fn exit(&self);
}

/// No program at all, as in a test.
impl Host for () {
    fn prompt(&self, _: &str) {}

    fn dismiss(&self, _: &str) {}

    fn hold(&self, _: &[Held]) -> Result<()> {
        Ok(())
    }

    fn back_up(&self, _: &ClipboardBackup) -> Result<()> {
        Ok(())
    }

    fn exit(&self) {}
}
