//! Whole reads and requests, against a scripted app.

use std::sync::Arc;
use std::time::Duration;

use atspi_common::CoordType;
use deskhand_core::platform::{NodeOp, Outcome, Surface, SurfaceKind};
use deskhand_core::{Budget, Clock};
use deskhand_protocol::keys::Key;
use deskhand_protocol::{Cancel, Point, Rect, Result};
use parking_lot::Mutex;
use zbus::ObjectPath;

use crate::act::{self, WindowKeys};
use crate::bus::fake::{Answer, Call, FakePeer};
use crate::bus::{ChangeRoute, Object, Peer};
use crate::desktop::{FocusChange, HeldKey, WindowInput};
use crate::geometry::{CoordinateMap, Units, Window, WindowRect};
use crate::item::{Item, Secrecy};
use crate::reader::Reader;
use crate::vocabulary::{AtspiRole, AtspiState, StateSet};
use crate::{read, toolkit};

fn with_reader<T>(
    fake: &FakePeer,
    toolkit: &str,
    cancel: Cancel,
    work: impl FnOnce(&mut Reader<'_>) -> T,
) -> T {
    let peer = Peer::new(Object::root(":1.1"), 0, &fake.address, ChangeRoute::Shared);
    let budget = Budget::new(Duration::from_secs(30), cancel, Clock::default());
    let map = CoordinateMap {
        asked_in: CoordType::Screen,
        corner: Point::default(),
        scale: 1.0,
        page_units: Units::Toolkit,
        misplaced: None,
    };
    let window = Window {
        object: Object::new(":1.1", "/area"),
        map,
        bounds: WindowRect::default(),
        popups: Vec::new(),
    };
    let toolkit = toolkit::recognize(toolkit, "");
    work(&mut Reader { session: peer.session(&budget).unwrap(), toolkit: &*toolkit, window })
}

fn states(call: &Call, states: impl IntoIterator<Item = AtspiState>) -> Answer {
    let bits = states.into_iter().collect::<StateSet>().bits();
    call.reply(&vec![bits as u32, (bits >> 32) as u32])
}

/// A GTK 4 entry that holds "hunter2", and says this of what it draws.
fn gtk4_entry(drawn: fn(&Call) -> Answer) -> (Item, String, FakePeer) {
    let fake = FakePeer::start(move |call| match call.name.as_str() {
        "GetState" => states(call, [AtspiState::Visible, AtspiState::Editable]),
        "GetRole" => call.reply(&(AtspiRole::Text as u32)),
        "CharacterCount" => call.property(7),
        "GetText" => call.reply(&"hunter2"),
        "GetStringAtOffset" => drawn(call),
        _ => call.error("UnknownMethod"),
    });
    let (item, page) = with_reader(&fake, "GTK", Cancel::default(), |reader| {
        let target = Item::sample(AtspiRole::Text, &[]).target();
        let mut resolved = read::resolve(reader, &[&target]).unwrap().remove(0).unwrap();
        let page = read::page(reader, &mut resolved, 0, 99).unwrap();
        (read::items(reader, &[&target]).unwrap().remove(0).unwrap(), page.text)
    });
    (item, page, fake)
}

#[test]
fn a_gtk4_entry_gives_its_text_only_if_it_is_known_to_draw_that_text() {
    let (plain, page, _) = gtk4_entry(|call| call.reply(&("hunter2", 0, 7)));
    assert_eq!((plain.value.as_deref(), page.as_str()), (Some("hunter2"), "hunter2"));

    let (starred, page, _) = gtk4_entry(|call| call.reply(&("*******", 0, 7)));
    assert_eq!((starred.secrecy, starred.value, page.as_str()), (Secrecy::Password, None, ""));

    let never_read: [fn(&Call) -> Answer; 3] =
        [|call| call.reply(&("•••••••", 0, 7)), |call| call.reply(&("", 0, 0)), |call| call.error("Failed")];
    for drawn in never_read {
        let (item, page, fake) = gtk4_entry(drawn);
        assert_eq!((item.value, page.as_str(), fake.received("GetText")), (None, "", 0));
    }
}

#[test]
fn a_search_with_the_scroll_bar_ends_when_it_is_interrupted() {
    let (cancel, moves) = (Cancel::default(), Mutex::new(0));
    let stop = cancel.clone();
    let reference = |path: &'static str| (":1.1", ObjectPath::try_from(path).unwrap());
    let fake = FakePeer::start(move |call| match call.name.as_str() {
        "Parent" => call.property(reference("/area")),
        "GetState" => states(call, []),
        "GetChildren" => call.reply(&vec![reference("/bar")]),
        "GetRole" => call.reply(&(AtspiRole::ScrollBar as u32)),
        "GetExtents" if call.is_for("/area") || call.is_for("/bar") => call.reply(&((0, 0, 10, 100),)),
        "CurrentValue" => call.property(0.0),
        "MaximumValue" => call.property(1e6),
        "Set" => {
            *moves.lock() += 1;
            if *moves.lock() == 3 {
                stop.cancel();
            }
            call.reply(&())
        }
        _ => call.error("UnknownMethod"),
    });
    let row = Item::sample(AtspiRole::Button, &[]);
    let outcome =
        with_reader(&fake, "gtk", cancel, |reader| act::apply(reader, &row, &NodeOp::ScrollIntoView, None));
    assert_eq!((outcome, fake.received("Set")), (Ok(Outcome::Uncertain), 3));
}

/// Records what is posted, and interrupts the request once some text has been.
#[derive(Default)]
struct Recorder {
    cancel: Cancel,
    keys: Mutex<usize>,
    focus: Mutex<Vec<FocusChange>>,
}

impl WindowInput for Recorder {
    fn feign_focus(&self, _: &Surface, change: FocusChange) -> Result<()> {
        self.focus.lock().push(change);
        Ok(())
    }

    fn post_keys(&self, _: &Surface, keys: &[Key], held: HeldKey, _: &Budget) -> Result<usize> {
        *self.keys.lock() += keys.len();
        if held == HeldKey::Nothing {
            self.cancel.cancel();
        }
        Ok(keys.len())
    }
}

fn browser_field() -> (FakePeer, Item, NodeOp) {
    let fake = FakePeer::start(|call| match call.name.as_str() {
        "NActions" => call.property(1),
        "GetName" => call.reply(&"activate"),
        "DoAction" => call.reply(&true),
        "GetState" => states(call, [AtspiState::Focused]),
        _ => call.error("UnknownMethod"),
    });
    (fake, Item::sample(AtspiRole::Entry, &[AtspiState::Editable]), NodeOp::SetText("x".repeat(300)))
}

pub fn surface(bounds: Rect) -> Surface {
    Surface {
        id: 1,
        kind: SurfaceKind::Window,
        program: Arc::default(),
        parent: None,
        title: "Notes".into(),
        bounds,
        on_screen: true,
        shows_other_apps: false,
    }
}

#[test]
fn posted_keys_end_when_they_are_interrupted_and_the_feigned_focus_is_taken_back() {
    let ((fake, field, op), input) = (browser_field(), Recorder::default());
    let keys = WindowKeys { input: &input, surface: &surface(Rect::default()), is_in_front: &|| false };
    let outcome = with_reader(&fake, "Chromium", input.cancel.clone(), |reader| {
        act::apply(reader, &field, &op, Some(&keys))
    });
    assert_eq!((outcome, *input.keys.lock()), (Ok(Outcome::Uncertain), 33));
    assert_eq!(*input.focus.lock(), [FocusChange::Gained, FocusChange::Lost]);
}

#[test]
fn without_keys_for_a_window_a_browser_s_field_is_declined_untouched() {
    let (fake, field, op) = browser_field();
    let outcome =
        with_reader(&fake, "Chromium", Cancel::default(), |reader| act::apply(reader, &field, &op, None));
    assert_eq!((outcome, fake.received("DoAction")), (Ok(Outcome::Declined), 0));
}
