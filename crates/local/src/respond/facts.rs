//! Checks on a small model's habit of making things up.

use std::sync::Arc;

use onbook_flow::Json;
use onbook_flow::model::{Message, Purpose, Respond};
use onbook_words::mentions;

use super::brief;
use crate::cues::{is_english, subjects};
use crate::transcript::{MESSAGE_BYTES, clip};

/// What the model was told, if the user has asked about the business on a subject that is not in it.
pub fn uncovering(request: &Respond) -> Option<String> {
    let (last, earlier) = request.context.history.split_last()?;
    let Message::User(asked) = &**last else { return None };
    let asked = clip(asked, MESSAGE_BYTES);
    let is_about_us = match request.purpose {
        Purpose::Aside { .. } => true,
        Purpose::Reply => ["do you", "are you", "your"].iter().any(|words| mentions(&asked, words)),
        _ => false,
    };
    let is_uncovered = is_about_us
        && is_english(&request.context.locale)
        && is_uncovered(&asked, &sources(request, earlier));
    is_uncovered.then(|| sources(request, &request.context.history))
}

fn is_uncovered(question: &str, sources: &str) -> bool {
    let is_mentioned =
        |word: &String| sources.contains(word[..word.floor_char_boundary(5)].trim_end_matches('s'));
    let subjects = subjects(question);
    !subjects.is_empty() && !subjects.iter().any(is_mentioned)
}

/// Whether an answer to such a question commits to a yes, a no, or a figure from nowhere.
pub fn is_guess(answer: &str, sources: &str) -> bool {
    let mut words = answer.split(|letter: char| !letter.is_alphanumeric());
    let mut figures = answer.split(|letter: char| !letter.is_ascii_digit()).filter(|figure| *figure != "00");
    words.next().is_some_and(|first| ["Yes", "No"].contains(&first))
        || figures.any(|figure| !sources.contains(figure))
}

/// Everything that the model was told, without case or punctuation.
pub fn sources(request: &Respond, history: &[Arc<Message>]) -> String {
    let context = &request.context;
    let history = history.iter().flat_map(|message| match &**message {
        Message::User(text) | Message::Agent(text) => vec![text.as_str()],
        Message::Calls(calls) => calls.iter().map(|made| made.result.as_str()).collect(),
    });
    let given = context.instructions.iter().chain(context.collected.iter().map(|(_, value)| value));
    let brief = format!("{} {}", brief(request), context.now.date());
    history.chain(given.map(String::as_str)).chain([brief.as_str()]).map(bare).collect()
}

fn bare(text: &str) -> String {
    text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// Whether an argument is blank, or is a code or an address that nobody gave.
pub fn invents(value: &Json, sources: &str) -> bool {
    match value {
        Json::String(text) => {
            let is_time =
                text.parse::<jiff::civil::Date>().is_ok() && text.contains('-') || text.contains(':');
            let is_code =
                !text.contains(' ') && text.contains(|letter: char| letter == '@' || letter.is_numeric());
            text.trim().is_empty() || is_code && !is_time && !sources.contains(&bare(text))
        }
        Json::Array(items) => items.iter().any(|item| invents(item, sources)),
        Json::Object(members) => members.values().any(|member| invents(member, sources)),
        Json::Null | Json::Bool(_) | Json::Number(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_code_must_have_been_given() {
        let sources = bare("It's order ab 2291, for dana@example.com");
        let given =
            json!({"order": "AB-2291", "to": ["dana@example.com"], "day": "2027-03-04", "note": "in 2 days"});
        assert!(!invents(&given, &sources));
        assert!(invents(&json!({"order": "12345"}), &sources));
        assert!(invents(&json!({"to": ["user@example.com"]}), &sources));
    }

    #[test]
    fn a_question_is_uncovered_when_none_of_its_subjects_was_mentioned() {
        let sources = bare("We open on weekdays, and repair boats.");
        assert!(is_uncovered("Do you have life jackets?", &sources));
        assert!(!is_uncovered("Do you do repairs?", &sources));
        assert!(!is_uncovered("Could you help me, please?", &sources));
        assert!(is_guess("Yes, we do.", &sources) && is_guess("We are at 12 Quay Road.", &sources));
        assert!(!is_guess("Nobody has told me.", &sources));
    }
}
