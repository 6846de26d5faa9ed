//! Measures grounding on public data, when it lies beside the repository. `--nocapture` shows the figures.
//!
//! Each reply is given whole, as the least that a model could do. The rules were tuned on the first half of each
//! locale and type, and no row of the other half is ever printed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use onbook_flow::{Json, Reading, Type, Value};
use onbook_words::{Setting, as_typed, read_grounded};

fn is_right(row: &Json, keyword: &str) -> bool {
    let text = |key: &str| row[key].as_str().unwrap();
    let now = text("now").parse::<Timestamp>().unwrap().to_zoned_datetime(TimeZone::UTC);
    let (reply, setting) = (text("reply"), Setting { now: &now, locale: text("locale") });
    let mut types = [Type::Money(None)].into_iter().chain(crate::properties::types());
    let ty = types.find(|ty| ty.keyword() == keyword).unwrap();
    let value = match read_grounded(reply, reply, &ty, setting) {
        Reading::One(value) => value,
        Reading::Nearest(mut values) => values.remove(0),
        _ => return false,
    };
    let expected = Value::from(&row["expect"]["value"]).to_string();
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    match ty {
        Type::Phone => as_typed(&value, reply, &ty, setting).map(digits) == Some(digits(&expected)),
        _ => value.to_string().eq_ignore_ascii_case(&expected),
    }
}

#[test]
fn values_in_whole_replies() {
    let path = format!("{}/../../../shared/data/values.jsonl", env!("CARGO_MANIFEST_DIR"));
    let Ok(lines) = std::fs::read_to_string(path) else {
        return eprintln!("skipped: values.jsonl is not here");
    };
    let mut groups: BTreeMap<(String, String), Vec<bool>> = BTreeMap::new();
    for row in lines.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()) {
        let keyword = row["variables"]["value"]["type"].as_str().unwrap();
        let group = (row["locale"].as_str().unwrap().to_owned(), keyword.to_owned());
        groups.entry(group).or_default().push(is_right(&row, keyword));
    }
    let mut totals: BTreeMap<(&str, &str, bool), (usize, usize)> = BTreeMap::new();
    for ((locale, keyword), rows) in &groups {
        for (index, right) in rows.iter().enumerate() {
            let half = if index < rows.len() / 2 { "tuning" } else { "held out" };
            let total = totals.entry((half, locale, keyword == "phone")).or_default();
            *total = (total.0 + usize::from(*right), total.1 + 1);
        }
    }
    for ((half, locale, phones), (right, rows)) in totals {
        println!("{half:8} {locale} {:6} {right:3} of {rows:3}", if phones { "phones" } else { "" });
        assert!(right * 4 >= rows * 3, "{half}, {locale}: {right} of {rows}");
    }
}
