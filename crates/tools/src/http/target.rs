//! The URL of a call. A value fills its own place in it and cannot change any other part.

use onbook_flow::{Part, Template, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use url::Url;

use crate::connection::decoded;
use crate::json::Exact;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `extra` is what the template leaves to the query, already escaped.
pub(crate) fn url<'a>(
    base: &Url,
    template: &Template,
    holes: &mut impl Iterator<Item = &'a Value>,
    extra: Vec<String>,
) -> Result<Url, String> {
    let mut path = String::new();
    let mut query: Option<Vec<Pair>> = None;
    for part in &template.0 {
        match part {
            Part::Literal(literal) => {
                let rest = match (&query, literal.split_once('?')) {
                    (Some(_), _) => literal,
                    (None, Some((before, after))) => {
                        path.push_str(before);
                        after
                    }
                    (None, None) => {
                        path.push_str(literal);
                        continue;
                    }
                };
                let pairs = query.get_or_insert_with(|| vec![Pair::default()]);
                for (index, piece) in rest.split('&').enumerate() {
                    if index > 0 {
                        pairs.push(Pair::default());
                    }
                    pairs.last_mut().into_iter().for_each(|pair| pair.text.push_str(piece));
                }
            }
            Part::Hole(..) => {
                let value = holes.next().unwrap_or(&Value::Null);
                let text = text(value);
                match query.as_mut().and_then(|pairs| pairs.last_mut()) {
                    Some(pair) => {
                        pair.text.extend(escape(&text));
                        pair.unset |= value.is_null();
                    }
                    // Some servers decode `%2F` before they route, so what lies between slashes counts too.
                    None if text.split(['/', '\\']).any(|piece| piece.trim().is_empty()) => {
                        return Err(
                            "a value in the path is empty, or has an empty part beside a slash".into()
                        );
                    }
                    None => path.extend(escape(&text)),
                }
            }
        }
    }
    if decoded(&path).split(['/', '\\']).any(is_dots) {
        return Err("a part of the path is `.` or `..`".into());
    }

    let mut url = base.clone();
    if !path.is_empty() {
        url.set_path(&format!("{}/{}", base.path().trim_end_matches('/'), path.trim_start_matches('/')));
    }
    let written = query.into_iter().flatten().filter(|pair| !pair.is_absent()).map(|pair| pair.text);
    let pairs: Vec<_> = base.query().map(str::to_owned).into_iter().chain(written).chain(extra).collect();
    url.set_query((!pairs.is_empty()).then(|| pairs.join("&")).as_deref());
    Ok(url)
}

/// A `name=value` of the template's query.
#[derive(Default)]
struct Pair {
    text: String,
    unset: bool,
}

impl Pair {
    fn is_absent(&self) -> bool {
        self.text.is_empty() || (self.unset && self.text.ends_with('='))
    }
}

/// Servlet containers drop what follows a `;` before they resolve a segment.
fn is_dots(segment: &str) -> bool {
    matches!(segment.split(';').next().map(str::trim), Some("." | ".."))
}

/// Escaped `name=value` pairs, for a query or a form. A list repeats its name, and what is unset is left out.
pub(crate) fn pairs<'a>(members: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Vec<String> {
    let mut pairs = Vec::new();
    for (name, value) in members {
        let items = if let Value::List(items) = value { items } else { std::slice::from_ref(value) };
        let items = items.iter().filter(|item| !item.is_null());
        pairs.extend(items.map(|item| format!("{}={}", escape(name), escape(&text(item)))));
    }
    pairs
}

pub(crate) fn text(value: &Value) -> String {
    match value {
        Value::List(_) | Value::Object(_) => Exact(value).to_string(),
        _ => value.to_string(),
    }
}

pub(super) fn is_under(url: &Url, base: &Url) -> bool {
    let rest = url.path().strip_prefix(base.path().trim_end_matches('/'));
    url.origin() == base.origin() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn escape(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, RESERVED)
}

#[cfg(test)]
mod tests {
    use onbook_flow::{Expr, Type};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn a_value_arrives_whole_in_its_own_place_or_is_refused(text in r"([./\\@:?#&=;% \t\n]|%2e|%2F|é|[a-c]){0,7}") {
            let base: Url = "https://service.test/v1?key=k".parse().unwrap();
            let hole = || Part::Hole(Expr::Args, Type::Text);
            let template = Template(vec![hole(), Part::Literal("/notes?q=".into()), hole()]);
            let value = Value::text(&text);
            match url(&base, &template, &mut [&value, &value].into_iter(), vec![]) {
                Ok(url) => {
                    prop_assert!(is_under(&url, &base));
                    let segments: Vec<_> = url.path_segments().unwrap().map(decoded).collect();
                    prop_assert_eq!(segments, ["v1", &text, "notes"]);
                    let query: Vec<_> = url.query_pairs().map(|(name, value)| format!("{name}:{value}")).collect();
                    prop_assert_eq!(query, ["key:k".to_owned(), format!("q:{text}")]);
                }
                Err(_) => prop_assert!(text.trim().is_empty() || text.contains(['.', '/', '\\'])),
            }
        }
    }
}
