//! Guesses at misspelt names.

/// The known name that a wrong one was most likely meant to be.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let bare =
        |name: &str| name.chars().take(64).filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&bare(wrong), &bare(name)), name));
    scored.filter(|(score, _)| *score > 0.84).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
