//! Checks that several commands make of their arguments.

/// An app's name or bundle id, as the person typed it.
pub fn app_name(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|name| !name.is_empty()).ok_or("name an app")
}
