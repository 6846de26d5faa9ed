//! Measures the parsers on public data, when it lies beside the repository. `--nocapture` shows the figures.
//!
//! The rules were tuned on the first half of each kind of row, and only its mistakes are ever printed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use onbook_flow::{Agreement, Json, Reading, Type, Value};
use onbook_words::{Setting, agreement, read_answer, read_grounded, read_reply};

/// Each row, and whether it is in the half that is held out.
fn rows(file: &str) -> Option<Vec<(Json, bool)>> {
    let path = format!("{}/../../../shared/data/{file}", env!("CARGO_MANIFEST_DIR"));
    let Ok(lines) = std::fs::read_to_string(path) else {
        eprintln!("skipped: {file} is not here");
        return None;
    };
    let mut kinds: BTreeMap<String, Vec<Json>> = BTreeMap::new();
    for line in lines.lines() {
        let row: Json = serde_json::from_str(line).unwrap();
        kinds.entry(row["kind"].to_string()).or_default().push(row);
    }
    let halves = |rows: Vec<Json>| {
        let half = rows.len() / 2;
        rows.into_iter().enumerate().map(move |(index, row)| (row, index >= half))
    };
    Some(kinds.into_values().flat_map(halves).collect())
}

fn type_of(variable: &Json) -> Type {
    match variable["type"].as_str().unwrap() {
        "choice" => Type::Choice(serde_json::from_value(variable["options"].clone()).unwrap()),
        "money" => Type::Money(None),
        keyword => crate::properties::types().into_iter().find(|ty| ty.keyword() == keyword).unwrap(),
    }
}

/// `None` when the reading is no answer.
fn is_right(reading: &Reading, ty: &Type, expected: &Json) -> Option<bool> {
    let value = match reading {
        Reading::One(value) => value,
        Reading::Nearest(values) => &values[0],
        _ => return None,
    };
    let (got, expected) = (value.to_string(), Value::from(expected).to_string());
    Some(match ty {
        Type::Choice(options) => options[got.parse::<usize>().unwrap()] == expected,
        // The labels are as typed, and values are E.164.
        Type::Phone => {
            let digits: String = expected.chars().filter(char::is_ascii_digit).collect();
            got.ends_with(&digits[digits.len().saturating_sub(7)..])
        }
        _ => got.eq_ignore_ascii_case(&expected),
    })
}

/// Rows, answers and right answers, by half and measure.
#[derive(Default)]
struct Tally(BTreeMap<(bool, String), [usize; 3]>);

impl Tally {
    fn add(&mut self, held_out: bool, measure: &str, right: Option<bool>, row: &Json) {
        let counts = self.0.entry((held_out, measure.into())).or_default();
        *counts = [
            counts[0] + 1,
            counts[1] + usize::from(right.is_some()),
            counts[2] + usize::from(right == Some(true)),
        ];
        if !held_out && right == Some(false) {
            println!("wrong, {measure}: {} {} {}", row["question"], row["reply"], row["expect"]);
        }
    }

    /// Holds the measures that need no model to 995 right answers in a thousand.
    fn report(&self) {
        let (mut answers, mut right_answers) = (0, 0);
        for ((held_out, measure), [rows, answered, right]) in &self.0 {
            let half = if *held_out { "held out" } else { "tuning" };
            println!("{half:8} {measure:28} {rows:4} rows, {answered:4} answered, {right:4} right");
            if measure.starts_with("agreement") || measure.starts_with("answer") {
                (answers, right_answers) = (answers + answered, right_answers + right);
            }
        }
        assert!(answers > 0 && right_answers * 1000 >= answers * 995, "{right_answers} of {answers}");
    }
}

fn measure(file: &str) {
    let Some(rows) = rows(file) else { return };
    let mut tally = Tally::default();
    for (row, held_out) in &rows {
        let text = |key: &str| row[key].as_str().unwrap_or("en-US");
        let now = text("now").parse::<Timestamp>().unwrap().to_zoned_datetime(TimeZone::UTC);
        let setting = Setting { now: &now, locale: text("locale") };
        let (reply, question, kind) = (text("reply"), text("question"), text("kind"));
        let language = &setting.locale[..2];
        let mut add = |measure: &str, right| tally.add(*held_out, measure, right, row);
        let expect = row["expect"].as_object().unwrap();
        match row["asking"].as_array().unwrap().as_slice() {
            [name] if name != "confirmed" => {
                let name = name.as_str().unwrap();
                let ty = type_of(&row["variables"][name]);
                let judge = |reading| Some(is_right(&reading, &ty, expect.get(name)?)? && expect.len() == 1);
                if ty != Type::Text {
                    add(&format!("reply {language} {kind}"), judge(read_reply(reply, &ty, setting)));
                    let answer = judge(read_answer(reply, question, &ty, setting));
                    add(&format!("answer {language} {kind}"), answer);
                    if language == "en" && kind == "answer" && reply.split_whitespace().count() <= 5 {
                        add("short reply", judge(read_reply(reply, &ty, setting)));
                        add("short answer", answer);
                    }
                }
            }
            [_] | [] => {
                let right = match agreement(reply, question, "en-US") {
                    Agreement::Yes | Agreement::YesAndMore => Some(kind == "yes"),
                    Agreement::No => Some(kind == "no"),
                    Agreement::NoAndMore if kind != "aside" => Some(kind != "yes"),
                    _ => None,
                };
                add(&format!("agreement {kind}"), right);
            }
            _ => {}
        }
        // As if a model had given each label in its canonical form.
        for (name, expected) in expect.iter().filter(|(name, _)| *name != "confirmed") {
            let ty = type_of(&row["variables"][name]);
            let reading = read_grounded(&Value::from(expected).to_string(), reply, &ty, setting);
            add(&format!("grounded {language} {}", ty.keyword()), is_right(&reading, &ty, expected));
        }
    }
    tally.report();
}

#[test]
fn real_replies() {
    measure("replies.jsonl");
}

#[test]
fn values() {
    measure("values.jsonl");
}
