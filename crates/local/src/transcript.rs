//! The conversation as the model reads it: one line for each message, of bounded length.

use std::borrow::Cow;

use onbook_flow::model::{Context, Exchange, Message};

pub const MESSAGE_BYTES: usize = 1200;
const RESULT_BYTES: usize = 1500;

/// At most about `most` bytes of a text: its beginning and its end.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    let text = text.trim();
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) =
        (text.floor_char_boundary(most * 2 / 3), text.ceil_char_boundary(text.len() - most / 3));
    format!("{} … {}", &text[..head], &text[tail..]).into()
}

/// Text that can neither end its quotation nor start a line. Every byte keeps its place.
pub fn flat(text: &str) -> String {
    text.replace(|letter: char| letter.is_ascii_control(), " ").replace('"', "'")
}

pub fn line(text: &str, most: usize) -> String {
    flat(&clip(text, most))
}

fn agent(text: &str) -> String {
    format!("Agent: \"{}\"\n", line(text, MESSAGE_BYTES / 2))
}

pub fn user(text: &str) -> String {
    format!("Customer: \"{}\"\n", line(text, MESSAGE_BYTES))
}

pub fn turn(question: Option<&str>, reply: &str) -> String {
    question.map(agent).unwrap_or_default() + &user(reply)
}

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let ends = |end: &usize| rest[*end..].starts_with(char::is_whitespace);
        let end = rest.match_indices(['.', '!', '?']).map(|(at, _)| at + 1).find(ends).unwrap_or(rest.len());
        let (sentence, after) = rest.split_at(end);
        rest = after.trim_start();
        Some(sentence).filter(|sentence| !sentence.is_empty())
    })
}

fn exchange(Exchange { call, result, failed }: &Exchange) -> String {
    let outcome = if *failed { "It failed" } else { "Result" };
    let (args, result) = (call.args.to_string(), clip(result, RESULT_BYTES).replace(['\n', '\r'], " "));
    format!("The agent ran {} {}\n{outcome}: {result}\n", line(&call.name, 80), clip(&args, 300))
}

/// The latest messages that fit in about `most` bytes, as a script.
pub fn recent(context: &Context, most: usize) -> String {
    window(context, most, user, agent).into_iter().map(|(_, line)| line).collect()
}

/// The same as a chat. Each turn says whether it is the user's, and tools speak on the user's side.
pub fn turns(context: &Context, most: usize) -> Vec<(bool, String)> {
    let plain = |text: &str| clip(text, MESSAGE_BYTES).into_owned();
    window(context, most, plain, plain)
}

fn window(
    context: &Context,
    most: usize,
    user: fn(&str) -> String,
    agent: fn(&str) -> String,
) -> Vec<(bool, String)> {
    let written = context.history.iter().flat_map(|message| match &**message {
        Message::User(text) => vec![(true, user(text))],
        Message::Agent(text) => vec![(false, agent(text))],
        Message::Calls(calls) => calls.iter().map(|call| (true, exchange(call))).collect(),
    });
    let mut lines: Vec<_> = written.collect();
    // The start moves in long strides, since each move means that the model reads everything again.
    let total: usize = lines.iter().map(|(_, line)| line.len()).sum();
    let (skip, mut passed) = (total.saturating_sub(most).next_multiple_of(most / 2), 0);
    lines.retain(|(_, line)| {
        passed += line.len();
        passed - line.len() >= skip || passed == total
    });
    lines
}

/// The values collected so far, if there are any.
pub fn known(context: &Context) -> String {
    let values = context.collected.iter().map(|(name, value)| format!("- {name}: {}\n", line(value, 400)));
    let values: String = values.collect();
    if values.is_empty() { values } else { format!("Known so far:\n{}\n", clip(&values, 1500)) }
}

/// What the agent last said, unless the user has spoken since.
pub fn last_said(context: &Context) -> Option<&str> {
    context.history.iter().rev().take_while(|message| !matches!(***message, Message::User(_))).find_map(
        |message| match &**message {
            Message::Agent(text) => Some(text.as_str()),
            _ => None,
        },
    )
}
