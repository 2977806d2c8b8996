//! Makes the text of apps and agents safe to show. Nothing in it may start a line, steer a terminal, or say to a
//! model what the person cannot see.

use serde_json::Value;

const ZERO_WIDTH_JOINER: char = '\u{200d}';
const EMOJI_STYLE: char = '\u{fe0f}';

/// Characters that show as nothing, or that reorder the text. The tags from U+E0000 mirror ASCII, and models read them.
fn is_hidden(c: char) -> bool {
    matches!(c,
        '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}' | '\u{fff9}'..='\u{fffb}'
        | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e00ff}'
        | '\u{e01f0}'..='\u{e0fff}')
}

/// Joiners and variation selectors. They show as nothing, but change how the character before them is drawn.
fn is_shaping(c: char) -> bool {
    matches!(c,
        '\u{34f}' | '\u{180b}'..='\u{180f}' | '\u{200c}' | ZERO_WIDTH_JOINER | '\u{fe00}'..='\u{fe0f}'
        | '\u{e0100}'..='\u{e01ef}')
}

/// A shaping character that has nothing to shape can only carry hidden data.
fn is_invisible(c: char, previous: char) -> bool {
    if !is_shaping(c) {
        return is_hidden(c);
    }
    match (previous, c) {
        (EMOJI_STYLE, ZERO_WIDTH_JOINER) | ('0'..='9' | '#' | '*', EMOJI_STYLE) => false,
        _ => previous.is_ascii() || is_shaping(previous) || is_hidden(previous),
    }
}

/// Each character, with whether it is invisible where it stands.
fn classified(text: &str) -> impl Iterator<Item = (char, bool)> {
    text.chars().scan(' ', |previous, c| Some((c, is_invisible(c, std::mem::replace(previous, c)))))
}

/// Writes a character as JSON does, so that escaped JSON is still the same JSON.
fn spell_out(out: &mut String, c: char) {
    for unit in c.encode_utf16(&mut [0; 2]) {
        out.push_str(&format!("\\u{unit:04x}"));
    }
}

/// `marks` are further characters that get a backslash.
fn escape(out: &mut String, text: &str, marks: &[char]) {
    for (c, invisible) in classified(text) {
        match c {
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            '\r' => out.push_str("\\r"),
            '\u{2028}' | '\u{2029}' => spell_out(out, c),
            _ if invisible || c.is_control() => spell_out(out, c),
            _ if marks.contains(&c) => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
}

/// The text on one line, with control characters and invisible ones spelt out.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    escape(&mut out, text, &[]);
    out
}

/// The text in double quotes, escaped as in JSON.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    escape(&mut out, text, &['"', '\\']);
    out.push('"');
    out
}

/// At most `limit` characters in quotes, then `…` if there were more.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => quote(&text[..end]) + "…",
        None => quote(text),
    }
}

/// Spells out the invisible characters in every string, for JSON that a host will decode and hand to a model.
pub fn spell_out_invisible(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(spell_out_invisible),
        Value::Object(fields) => fields.values_mut().for_each(spell_out_invisible),
        Value::String(text) if !text.is_ascii() => {
            let mut out = String::with_capacity(text.len());
            for (c, invisible) in classified(text) {
                if invisible { spell_out(&mut out, c) } else { out.push(c) }
            }
            *text = out;
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_one_quoted_line() {
        let quoted = quote("a\"\ne9 button \"OK\"\u{1b}[2J\u{202e}\u{9b}\\");
        assert_eq!(quoted, r#""a\"\ne9 button \"OK\"\u001b[2J\u202e\u009b\\""#);
        assert_eq!(quote("日本語 👨‍👩‍👧"), "\"日本語 👨‍👩‍👧\"");
        assert_eq!(excerpt("éééé", 2), "\"éé\"…");
    }

    #[test]
    fn invisible_text_is_spelt_out_as_the_same_json() {
        for hidden in ["a\u{e0049}\u{e0067}", "a\u{200b}\u{2062}", "a\u{e0101}", "a\u{fe01}\u{fe02}\u{200d}"]
        {
            let quoted = quote(hidden);
            assert!(quoted.is_ascii(), "{quoted}");
            assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), hidden);
        }
        assert_eq!(printable("😀\u{fe0f}\u{fe01}"), "😀\u{fe0f}\\ufe01");
    }

    #[test]
    fn what_shapes_a_character_stays() {
        for honest in ["❤\u{fe0f}\u{200d}🔥", "1\u{fe0f}\u{20e3}", "葛\u{e0100}", "می\u{200c}خواهم"]
        {
            assert_eq!(printable(honest), honest);
        }
    }
}
