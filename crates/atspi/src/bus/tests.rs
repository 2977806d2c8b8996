//! The connection and the outcome of a change, against a peer that misbehaves.

use std::path::Path;
use std::time::Duration;

use deskhand_core::platform::Outcome;
use deskhand_core::{Budget, Clock};
use deskhand_protocol::{Cancel, Code};

use super::fake::{Answer, Call, FakePeer};
use super::{ChangeRoute, Connection, Object, Peer, ask, ask_one};

fn budget() -> Budget {
    Budget::of(Duration::from_secs(30))
}

fn object() -> Object {
    Object::root(":1.1")
}

#[test]
fn a_batch_larger_than_the_socket_s_buffers_is_answered_in_order() {
    let peer = FakePeer::start(|call| {
        let (start, _): (i32, i32) = call.message.body().deserialize().unwrap();
        if start == 7 { call.error("Failed") } else { call.reply(&format!("{start:0500}")) }
    });
    let mut connection = Connection::open(&peer.address, &budget()).unwrap();
    let queries: Vec<_> = (0..3_000).map(|start| object().text(start, 0)).collect();
    let answers = ask(&mut connection, &queries, &budget()).unwrap();
    let expected: Vec<_> = (0..3_000).map(|start| (start != 7).then(|| format!("{start:0500}"))).collect();
    assert!(answers == expected && connection.is_ready());
}

#[test]
fn a_name_that_is_not_valid_costs_only_its_own_answer() {
    let peer = FakePeer::start(|call| call.property("Save"));
    let mut connection = Connection::open(&peer.address, &budget()).unwrap();
    let queries = [Object::new(":1.1", "no path").name(), object().name()];
    assert_eq!(ask(&mut connection, &queries, &budget()).unwrap(), [None, Some("Save".into())]);
}

#[test]
fn a_wait_ends_with_its_budget_and_the_connection_is_then_not_used_again() {
    let cancel = Cancel::default();
    let interrupted = Budget::new(Duration::from_secs(30), cancel.clone(), Clock::default());
    let peer = FakePeer::start(move |_| {
        cancel.cancel();
        Answer::Silence
    });
    let mut connection = Connection::open(&peer.address, &budget()).unwrap();
    assert_eq!(ask_one(&mut connection, object().name(), &interrupted).unwrap_err().code, Code::Cancelled);
    assert!(!connection.is_ready());
}

#[test]
fn a_peer_that_hangs_up_fails_the_call_at_once() {
    let peer = FakePeer::start(|_| Answer::HangUp);
    let mut connection = Connection::open(&peer.address, &budget()).unwrap();
    assert_eq!(ask_one(&mut connection, object().name(), &budget()).unwrap_err().code, Code::CommandFailed);
}

#[test]
fn an_app_s_address_must_be_a_socket_of_that_very_process() {
    let peer = FakePeer::start(|_| Answer::Silence);
    let opens =
        |address: &str, pid| Connection::open_to_process(address, Path::new("/"), pid, &budget()).is_ok();
    let own = std::process::id();
    assert!(opens(&peer.address, own));
    assert!(!opens(&peer.address, own + 1) && !opens("not an address", own));
}

#[test]
fn only_a_clear_refusal_of_a_change_means_that_nothing_happened() {
    type Script = fn(&Call) -> Answer;
    let cases: [(Script, Outcome); 7] = [
        (|call| call.reply(&true), Outcome::Done),
        (|call| call.reply(&false), Outcome::Declined),
        (|call| call.error("UnknownMethod"), Outcome::Declined),
        // The bus says this when the app dies in its handler.
        (|call| call.error("NoReply"), Outcome::Uncertain),
        (|call| call.error("Failed"), Outcome::Uncertain),
        (|_| Answer::HangUp, Outcome::Uncertain),
        // The app is in the loop of a dialog that the change opened, and still answers the probe.
        (|_| Answer::Silence, Outcome::Done),
    ];
    for (answer, outcome) in cases {
        let fake =
            FakePeer::start(move |call| if call.name == "DoAction" { answer(call) } else { call.reply(&()) });
        let (peer, budget) = (Peer::new(object(), 0, &fake.address, ChangeRoute::Shared), budget());
        assert_eq!(peer.session(&budget).unwrap().change(object().act(0)), Ok(outcome));
        assert_eq!(fake.received("DoAction"), 1);
    }
}
