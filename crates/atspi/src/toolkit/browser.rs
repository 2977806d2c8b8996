//! What the browsers have in common. Their pages live in other processes, so what they tell of a page
//! may lag behind it.

use deskhand_core::platform::AppTraits;
use deskhand_protocol::Result;
use parking_lot::Mutex;

use super::contract::{Choice, Profile, TextEntry};
use crate::bus::{Object, Session};
use crate::timing::{BROWSER_BUTTON_ARMING, GTK_TEXT_VALIDATION, PAGE_LOAD};
use crate::vocabulary::AtspiState;

pub const PROFILE: Profile = Profile {
    // Their file dialogs are GTK's.
    traits: AppTraits {
        button_arming: BROWSER_BUTTON_ARMING,
        text_validation: GTK_TEXT_VALIDATION,
        builds_tree_on_request: true,
        misplaces_scrolled_elements: true,
        ..Profile::STANDARD.traits
    },
    is_browser: true,
    choice: Choice::SelectionOfList,
    // Neither has a request that sets text and sends the page its events.
    text_entry: TextEntry::PostedKeys,
    // The address bar is meant to be typed over.
    keeps_caret: AtspiState::SupportsAutocompletion,
    ..Profile::STANDARD
};

/// Waits for pages to load. A page that never finishes is waited for once.
#[derive(Default)]
pub struct PageWaiter {
    never_loaded: Mutex<Option<Object>>,
}

impl PageWaiter {
    pub fn wait(&self, session: &mut Session<'_>, window: &Object) -> Result<()> {
        let mut page = None;
        let loaded = session.budget.poll_for(PAGE_LOAD, || {
            page = session.one(window.embedded())?;
            let Some(page) = &page else { return Ok(Some(())) };
            if self.never_loaded.lock().as_ref() == Some(page) {
                return Ok(Some(()));
            }
            let states = session.one(page.states())?;
            Ok(states.is_some_and(|states| !states.contains(AtspiState::Busy)).then_some(()))
        })?;
        if loaded.is_none() {
            tracing::debug!("a page is still loading, and will not be waited for again");
            *self.never_loaded.lock() = page;
        }
        Ok(())
    }
}
