//! Deskhand's decisions: policy, observations, the guard, the supervisor, settling, images and
//! element trees. It names no OS; a back end implements [`platform::Platform`].

mod act;
mod approvals;
mod budget;
mod call;
mod clients;
mod clock;
mod describe;
mod elements;
mod engine;
mod feed;
mod guard;
mod image;
mod look;
mod observation;
mod person;
pub mod platform;
mod policy;
mod queue;
mod settle;
mod supervisor;
#[cfg(test)]
mod tests;
mod tools;
mod view;
mod warnings;

pub use budget::Budget;
pub use call::Agent;
pub use clock::Clock;
use deskhand_protocol::{Cancel, Error, Result};
use deskhand_store::Store;
pub use engine::{Engine, Host};
pub use person::Person;

/// An unguessable word, of five bits a character.
fn random_id(length: usize) -> Result<String> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::failed(format!("The OS gave no random bytes: {error}.")))?;
    Ok(bytes
        .iter()
        .map(|byte| char::from(b"abcdefghijkmnpqrstuvwxyz23456789"[usize::from(byte % 32)]))
        .collect())
}
