//! Chromium (156), and the apps that are built on it.

mod displaced;

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use atspi_common::CoordType;
use deskhand_core::Budget;
use deskhand_core::platform::AppTraits;
use deskhand_protocol::{Code, Error, Point, Rect, Result, Role};
use parking_lot::Mutex;

use self::displaced::{Claims, Displaced};

use super::browser::{self, PageWaiter};
use super::contract::{BulkRead, HitTest, OptionChoice, PageScroll, Profile, Readiness, Scaling, Toolkit};
use crate::bus::{Object, Session};
use crate::geometry::{Units, Window};
use crate::item::Item;
use crate::timing::{PAGE_ANSWER, PAGE_HIT_TEST, PAGE_LOAD};
use crate::vocabulary::AtspiState;

const PROFILE: Profile = Profile {
    name: "Chromium",
    traits: AppTraits { page_keeps_focus: true, ..browser::PROFILE.traits },
    scaling: Scaling::Fractional,
    // Its own widgets are scaled, and its pages are not.
    page_units: Units::Points,
    bulk_read: BulkRead::ForEverything,
    hit_test: HitTest::AskPage,
    option_choice: OptionChoice::Action,
    page_scroll: PageScroll::SameOffsetInAll,
    ..browser::PROFILE
};

/// A point that lies in no page.
const OUTSIDE: Point = Point { x: -30_000.0, y: -30_000.0 };

/// So many objects beside a hit test's target are watched for a jump.
const MOST_NEIGHBOURS: usize = 24;

#[derive(Default)]
pub struct Chromium {
    displaced: Mutex<Displaced>,
    pages: PageWaiter,
    /// Whether a hit test has ever been confirmed, so that one which is not must be blamed on its page.
    confirms_hits: AtomicBool,
}

impl Toolkit for Chromium {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// It builds no tree until it is asked what only an assistive tool would ask.
    fn wake(&self, session: &mut Session<'_>, window: &Window) -> Result<Readiness> {
        let window = &window.object;
        if session.one(window.child(0))?.is_some() {
            return Ok(Readiness::Ready);
        }
        session.one(window.attributes())?;
        session.budget.poll_for(PAGE_LOAD, || {
            let Some(page) = session.one(window.embedded())? else { return Ok(None) };
            session.one(page.child(0))
        })?;
        Ok(if session.one(window.child(0))?.is_some() { Readiness::Ready } else { Readiness::Building })
    }

    /// A read-only field is called disabled. One that really is cannot take the focus.
    fn normalize(&self, item: &mut Item) {
        if item.has(AtspiState::ReadOnly) && item.has(AtspiState::Focusable) {
            item.states.insert(AtspiState::Enabled);
        }
        // Its true place tells whether it is in view.
        if item.has(AtspiState::Visible) && self.displaced.lock().contains(&item.object) {
            item.states.insert(AtspiState::Showing);
        }
    }

    fn correct_claims(&self, _: &mut Session<'_>, claims: &mut [(&mut Item, Option<Rect>)]) -> Result<()> {
        let displaced = self.displaced.lock();
        for (item, claim) in claims {
            *claim = claim.map(|claim| displaced.true_place(item.shown_object(), claim));
        }
        Ok(())
    }

    fn clean_name(&self, item: &Item, mut name: String) -> String {
        let endings: &[&str] = match item.own_role {
            _ if item.context.in_page => &[],
            // The shortcut follows the label.
            Role::MenuItem => &[" Ctrl+", " Alt+", " Shift+"],
            // The figure changes all the time, and with it would go the tab's ref.
            Role::Tab => &[" - Memory usage"],
            _ => &[],
        };
        if let Some(end) = endings.iter().filter_map(|ending| name.find(ending)).min() {
            name.truncate(end);
        }
        name
    }

    /// A part of a date has no text, and its number does not tell "PM" or an empty part.
    fn read_details(&self, session: &mut Session<'_>, items: &mut [&mut Item]) -> Result<()> {
        session.fill(
            items,
            |item| (is_date_part(item) && item.length == 0).then(|| item.object.attributes()),
            |item, attributes| {
                if let Some(shown) = shown_date_part(&attributes) {
                    item.value = Some(shown);
                }
            },
        )
    }

    fn object_at(
        &self,
        session: &mut Session<'_>,
        page: &Object,
        point: Point,
        line: &[Object],
    ) -> Result<Option<Object>> {
        let near = neighbourhood(session, line)?;
        let claims =
            |session: &mut Session<'_>| session.all(near.iter().map(|each| each.extents(CoordType::Screen)));
        let before = claims(session)?;
        let guess = self.ask_page(session, page, point)?;
        let both = near.iter().zip(before).zip(claims(session)?);
        let known = |((object, before), after): ((&Object, Option<Rect>), Option<Rect>)| {
            Some(Claims { object: object.clone(), before: before?, after: after? })
        };
        let (near, now): (Vec<_>, _) = (both.filter_map(known).collect(), session.budget.clock().now());
        Ok(self.displaced.lock().judge((point, now), &near, guess, page))
    }

    /// It accepts a number for a part of a date, and does nothing.
    fn takes_number(&self, item: &Item) -> bool {
        !is_date_part(item)
    }

    /// It holds back news of what has moved for half a second, unless it is asked what lies at some point. The
    /// point is one where there is no element, so that none is displaced.
    fn refresh(&self, session: &mut Session<'_>, window: &Object) -> Result<()> {
        if let Some(page) = session.one(window.embedded())? {
            session.one(page.child_at(OUTSIDE, CoordType::Screen))?;
        }
        Ok(())
    }

    fn await_page(&self, session: &mut Session<'_>, window: &Object) -> Result<()> {
        self.pages.wait(session, window)
    }
}

impl Chromium {
    /// Chromium passes the question on to the page, and answers at once with the page's last answer if
    /// that contains the point, or else with a guess. For a point outside it, a page answers with itself.
    /// So once the page itself is given for our point, the next answer that differs is the true one.
    fn ask_page(&self, session: &mut Session<'_>, page: &Object, point: Point) -> Result<Option<Object>> {
        let (budget, started) = (session.budget, session.budget.clock().now());
        let mut ask = |point| session.one(page.child_at(point, CoordType::Screen));
        let (mut pause, mut guess) = (Duration::from_micros(400), None);
        let was_reset = budget.poll_for(PAGE_ANSWER, || {
            ask(OUTSIDE)?;
            budget.sleep(pause)?;
            pause = Budget::SLICE.min(pause * 2);
            guess = ask(point)?;
            Ok((guess.as_ref() == Some(page)).then_some(()))
        })?;
        if was_reset.is_some() {
            self.confirms_hits.store(true, Relaxed);
        } else if self.confirms_hits.load(Relaxed) {
            return Err(Error::new(Code::TimedOut, "The page does not answer. It may be busy: look again."));
        } else {
            tracing::debug!("this version of Chromium confirms no hit test, so its last answer stands");
            return ask(point);
        }
        // Nothing shows that an answer has come if it is the page again, so a slower page gets longer.
        let patience = PAGE_HIT_TEST + budget.clock().since(started) * 4;
        let answer =
            budget.poll_for(patience.min(PAGE_ANSWER), || Ok(ask(point)?.filter(|object| object != page)))?;
        Ok(answer.or(guess))
    }
}

/// The first object of a line, those beside it, and the children of them all.
fn neighbourhood(session: &mut Session<'_>, line: &[Object]) -> Result<Vec<Object>> {
    let [target, parent, ..] = line else { return Ok(line.to_vec()) };
    let index = session.one(target.index())?.unwrap_or(0);
    let first = (index - MOST_NEIGHBOURS as i32 / 2).max(0);
    let siblings = session.all((first..).take(MOST_NEIGHBOURS).map(|at| parent.child(at)))?;
    let mut near: Vec<_> = siblings.into_iter().flatten().collect();
    let children = session.all(near.iter().flat_map(|each| [each.child(0), each.child(1), each.child(2)]))?;
    near.extend(children.into_iter().flatten());
    Ok(near)
}

/// A month, an hour or the like. A page's own spin button that has no text counts too.
fn is_date_part(item: &Item) -> bool {
    item.role() == Role::SpinButton && !item.has(AtspiState::Editable)
}

/// A part that shows its placeholder says 0. A real zero is 00.
fn shown_date_part(attributes: &HashMap<String, String>) -> Option<String> {
    let shown = attributes.get("valuetext")?;
    let is_unset = shown == "0" && attributes.contains_key("placeholder");
    Some(if is_unset { String::new() } else { shown.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vocabulary::AtspiRole;

    #[test]
    fn shortcuts_and_memory_figures_are_cut_from_the_browser_s_own_names() {
        let clean = |item: &Item, name: &str| Chromium::default().clean_name(item, name.into());
        let mut entry = Item::sample(AtspiRole::MenuItem, &[]);
        assert_eq!(clean(&entry, "New tab Ctrl+Shift+T"), "New tab");
        assert_eq!(clean(&Item::sample(AtspiRole::PageTab, &[]), "Mail - Memory usage - 20 MB"), "Mail");
        entry.context.in_page = true;
        assert_eq!(clean(&entry, "Press Ctrl+C"), "Press Ctrl+C");
    }

    #[test]
    fn a_read_only_field_is_enabled_if_it_takes_the_focus() {
        let is_enabled = |states: &[AtspiState]| {
            let mut field = Item::sample(AtspiRole::Entry, states);
            Chromium::default().normalize(&mut field);
            field.has(AtspiState::Enabled)
        };
        assert!(is_enabled(&[AtspiState::ReadOnly, AtspiState::Focusable]));
        assert!(!is_enabled(&[AtspiState::ReadOnly]));
    }

    #[test]
    fn an_empty_part_of_a_date_is_not_zero() {
        let shown = |text: &str| {
            shown_date_part(&[("valuetext".into(), text.into()), ("placeholder".into(), "mm".into())].into())
        };
        assert_eq!([shown("0"), shown("00")], [Some(String::new()), Some("00".into())]);
    }
}
