//! The rules by which the settings name apps.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::app::{App, fold};
use crate::escape::quote;

/// Names apps by any of name, bundle id and pid. All that it names must match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenRule")]
#[schemars(!try_from)]
pub struct Rule {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a rule is a name, or a table of name, bundle_id and pid")]
enum WrittenRule {
    Text(String),
    Table {
        name: Option<String>,
        #[serde(alias = "bundleId")]
        bundle_id: Option<String>,
        pid: Option<u32>,
    },
}

impl TryFrom<WrittenRule> for Rule {
    type Error = &'static str;

    fn try_from(written: WrittenRule) -> Result<Self, Self::Error> {
        match written {
            WrittenRule::Text(text) => text.parse(),
            WrittenRule::Table { name, bundle_id, pid } => Self { name, bundle_id, pid }.trimmed(),
        }
    }
}

/// A rule as text is a name, or parts such as `name=Notes | bundleId=com.apple.Notes | pid=7`.
impl FromStr for Rule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const UNCLEAR: &str = "a rule that holds = or | must be written as name=X | bundleId=Y | pid=N, with each \
                               part at most once. For a name that holds such a sign, write { name = \"X\" }";
        if !text.contains(['=', '|']) {
            return Self::named(text).trimmed();
        }
        let mut rule = Self::default();
        for part in text.split('|') {
            let (key, value) = part.split_once('=').ok_or(UNCLEAR)?;
            match letters_and_digits(key).as_str() {
                _ if value.contains(['=', '"']) => return Err(UNCLEAR),
                "name" if rule.name.is_none() => rule.name = Some(value.into()),
                "bundleid" if rule.bundle_id.is_none() => rule.bundle_id = Some(value.into()),
                "pid" if rule.pid.is_none() => rule.pid = Some(value.trim().parse().or(Err(UNCLEAR))?),
                _ => return Err(UNCLEAR),
            }
        }
        rule.trimmed()
    }
}

impl Rule {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    pub fn bundle(id: impl Into<String>) -> Self {
        Self { bundle_id: Some(id.into()), ..Self::default() }
    }

    /// The rule that best names an app from one run to the next.
    pub fn for_app(app: &App) -> Self {
        app.bundle_id.as_ref().map_or_else(|| Self::named(&app.name), Self::bundle)
    }

    fn trimmed(self) -> Result<Self, &'static str> {
        let trim = |text: String| text.trim().to_owned();
        let rule = Self { name: self.name.map(trim), bundle_id: self.bundle_id.map(trim), pid: self.pid };
        if rule == Self::default() || rule.words().any(str::is_empty) {
            return Err("a rule must name an app: an empty one is not allowed");
        }
        Ok(rule)
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.name.iter().chain(&self.bundle_id).map(String::as_str)
    }

    pub(crate) fn has_wildcard(&self) -> bool {
        self.words().any(|word| word.contains('*'))
    }

    /// Whether this rule, in a list that gives something, names the app.
    pub fn matches(&self, app: &App) -> bool {
        *self != Self::default()
            && self.name.as_ref().is_none_or(|name| app.has_name(name))
            && self.bundle_id.as_ref().is_none_or(|id| app.has_bundle_id(id))
            && self.pid.is_none_or(|pid| app.pid == Some(pid))
    }

    /// Whether this rule, in a list that takes something away, names the app. A near miss there would leave the app
    /// open, so spaces and punctuation do not count, and a name may be a bundle id.
    pub fn restricts(&self, app: &App) -> bool {
        let is_called = |name: &str| app.names().any(|own| is_alike(own, name));
        let has_name = |name: &String| is_called(name) || app.has_bundle_id(name);
        let has_id = |id: &String| match app.bundle_id {
            Some(_) => app.has_bundle_id(id),
            // The app's desktop entry may have been removed. An id usually ends in the app's name.
            None => is_called(id) || id.rsplit('.').next().is_some_and(is_called),
        };
        *self != Self::default()
            && self.name.as_ref().is_none_or(has_name)
            && self.bundle_id.as_ref().is_none_or(has_id)
            && self.pid.is_none_or(|pid| app.pid == Some(pid))
    }

    /// Whether every app that `other` matches is sure to match this rule.
    pub fn covers(&self, other: &Rule) -> bool {
        self.parts().iter().zip(other.parts()).all(|(own, theirs)| own.is_none() || *own == theirs)
    }

    fn parts(&self) -> [Option<String>; 3] {
        [
            self.name.as_deref().map(fold),
            self.bundle_id.as_deref().map(fold),
            self.pid.map(|pid| pid.to_string()),
        ]
    }
}

/// Whether two names are the same but for case, spaces and punctuation. It runs for each window and each built-in
/// exclusion before every capture, so plain names are compared without allocating.
fn is_alike(a: &str, b: &str) -> bool {
    fn plain(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
    }
    if a.is_ascii() && b.is_ascii() {
        return a == b || plain(a).next().is_some() && plain(a).eq(plain(b));
    }
    let letters = letters_and_digits(a);
    fold(a) == fold(b) || !letters.is_empty() && letters == letters_and_digits(b)
}

fn letters_and_digits(text: &str) -> String {
    fold(text).chars().filter(|c| c.is_alphanumeric()).collect()
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_deref().map(quote);
        let id = self.bundle_id.as_deref().map(|id| format!("bundle_id {}", quote(id)));
        let pid = self.pid.map(|pid| format!("pid {pid}"));
        out.write_str(&[name, id, pid].into_iter().flatten().collect::<Vec<_>>().join(" with "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_as_text_is_understood_or_refused() {
        let whole = Rule { name: Some("A b".into()), bundle_id: Some("c.d".into()), pid: Some(7) };
        assert_eq!("name=A b | bundleId=c.d|pid = 7".parse(), Ok(whole));
        for unclear in
            ["title=A", "A | B", "name=", "name=A | name=B", "pid=x", "name=A, pid=7", "name=\"A\""]
        {
            assert!(unclear.parse::<Rule>().is_err(), "{unclear}");
        }
    }

    #[test]
    fn a_near_miss_restricts_and_does_not_grant() {
        let app =
            App { name: "Mousepad".into(), bundle_id: Some("org.xfce.mousepad".into()), ..App::default() };
        for near in ["Mouse Pad", "mouse-pad", "Mouse\u{a0}Pad", "org.xfce.mousepad"].map(Rule::named) {
            assert!(near.restricts(&app) && !near.matches(&app), "{near}");
        }
        assert!(!Rule::named("Mouse").restricts(&app) && !Rule::bundle("org.other.mousepad").restricts(&app));
        assert!(Rule::bundle("org.xfce.mousepad").restricts(&App { bundle_id: None, ..app }));
    }
}
