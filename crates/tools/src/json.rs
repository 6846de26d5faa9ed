//! JSON for services and functions, without rounding money or identifiers through binary floats.

use std::fmt::{self, Display, Formatter, Write};
use std::sync::LazyLock;

use onbook_flow::{Json, Value};
use regex::{Captures, Regex};

/// Displays a value as JSON, with every digit of its numbers.
pub(crate) struct Exact<'a>(pub &'a Value);

impl Display for Exact<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { "," };
        match self.0 {
            Value::Number(_) => self.0.fmt(f),
            Value::List(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{}", comma(index), Exact(item))?;
                }
                f.write_char(']')
            }
            Value::Object(members) => {
                f.write_char('{')?;
                for (index, (name, member)) in members.iter().enumerate() {
                    write!(f, "{}{}:{}", comma(index), Json::from(name.as_str()), Exact(member))?;
                }
                f.write_char('}')
            }
            other => other.to_json().fmt(f),
        }
    }
}

/// A number so large that a float would change its units or cents is read as text, which `output` can turn back
/// into an exact number.
pub(crate) fn parse(text: &str) -> serde_json::Result<Json> {
    static LARGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)[:,\[\s-]\d{14}|^\d{14}").expect("valid"));
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?([0-9]+)[0-9.eE+-]*"#).expect("valid"));

    let json = serde_json::from_str(text)?;
    if !LARGE.is_match(text) {
        return Ok(json);
    }
    serde_json::from_str(&TOKEN.replace_all(text, |found: &Captures| {
        let token = &found[0];
        let large = found.get(1).is_some_and(|units| units.len() >= 14);
        if large && is_rounded(token) { format!("\"{token}\"") } else { token.to_owned() }
    }))
}

fn is_rounded(number: &str) -> bool {
    let digits =
        if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number };
    let kept = |json: Json| Value::from(&json).to_string() == digits;
    !number.contains(['e', 'E']) && !number.parse().is_ok_and(kept)
}
