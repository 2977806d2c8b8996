//! Ids that cannot be guessed.

use deskhand_protocol::{Error, Result};

/// A word of five random bits a character, without the characters that look alike.
pub(crate) fn id(length: usize) -> Result<String> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::failed(format!("The OS gave no random bytes: {error}.")))?;
    Ok(bytes
        .iter()
        .map(|byte| char::from(b"abcdefghijkmnpqrstuvwxyz23456789"[usize::from(byte % 32)]))
        .collect())
}
