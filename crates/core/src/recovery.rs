//! Putting the person's clipboard back after the service has ended, from another process.

use std::sync::Arc;

use deskhand_protocol::{Cancel, Result};
use serde::{Deserialize, Serialize};

use crate::platform::{Board, Clipboard, Content, Offer, Source};
use crate::timing::{deadline, delay};
use crate::{Budget, Clock};

/// What a board must hold for the person once the service is gone. `None` withdraws an earlier backup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClipboardBackup {
    pub board: Board,
    pub content: Option<Arc<Content>>,
}

impl ClipboardBackup {
    /// Fills the board if the service's end has left it empty. It returns when this process is no longer
    /// needed: on X11 that is when somebody copies something else.
    pub fn restore(self, clipboard: &dyn Clipboard, clock: &Clock) -> Result<()> {
        let Some(content) = self.content else { return Ok(()) };
        let budget = || Budget::new(deadline::CLIPBOARD, Cancel::default(), clock.clone());
        // The display server may not yet have noticed that the service is gone.
        let emptied = budget().poll_for(deadline::CLEAN_UP, || {
            let holding = clipboard.holding(self.board, &budget())?;
            Ok((holding.source == Source::Empty).then_some(holding.serial))
        })?;
        let Some(serial) = emptied else { return Ok(()) };
        let (is_secret, offered_at) = (content.is_secret, clock.now());
        let offer = Offer { for_others: Some(content), ..Offer::default() };
        let Some(serial) = clipboard.offer(self.board, offer, serial, &budget())? else { return Ok(()) };
        if clipboard.abilities().keeps_offer_after_exit && !is_secret {
            return Ok(());
        }
        while clipboard.holding(self.board, &budget())?.serial == serial {
            if is_secret && clock.since(offered_at) >= delay::SECRET_LIFE {
                return clipboard.offer(self.board, Offer::default(), serial, &budget()).map(drop);
            }
            clock.sleep(delay::BACKUP_POLL);
        }
        Ok(())
    }
}
