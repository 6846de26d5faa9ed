//! Any window on a conversation, as turns that every provider takes.

use std::borrow::Cow;
use std::sync::Arc;

use onbook_flow::model::Message;

use super::calls::{PastCall, Recall, told};
use super::{Turn, data};

const OPENING: &str = "[Not from the user: the conversation follows.]";
/// Providers refuse a last turn of the agent's, or carry it on as if it were unfinished.
const CUE: &str = "[Not from the user, who has said nothing new: do your task now.]";
const UNANSWERED: &str = "[no reply]";
const BLANK: &str = "[an empty message]";

pub(super) fn user_words(text: &str) -> Cow<'_, str> {
    if text.trim().is_empty() { BLANK } else { text }.into()
}

/// With no `recall`, past calls are told as text.
pub(super) fn turns<'a>(history: &'a [Arc<Message>], mut recall: Option<Recall>) -> Vec<Turn<'a>> {
    let latest = history.iter().rposition(|message| matches!(**message, Message::User(_)));
    let mut turns = Turns(Vec::with_capacity(history.len() + 2));
    for (index, message) in history.iter().enumerate() {
        match (&**message, &mut recall) {
            (Message::User(text), _) => {
                // The latest words stay a message of their own, and some chat templates insist on alternation.
                let follows_input = match turns.0.last() {
                    Some(Turn::User(_)) => Some(index) == latest,
                    Some(Turn::Agent { calls, .. }) => !calls.is_empty(),
                    None => false,
                };
                if follows_input {
                    turns.agent(UNANSWERED, Vec::new());
                }
                turns.user(user_words(text));
            }
            (Message::Agent(text), _) if text.trim().is_empty() => {}
            (Message::Agent(text), _) => turns.agent(text, Vec::new()),
            (Message::Calls(round), _) if round.is_empty() => {}
            (Message::Calls(round), Some(recall)) => {
                turns.agent("", round.iter().map(|exchange| recall.call(exchange)).collect());
            }
            (Message::Calls(round), None) => {
                let lines: Vec<_> = round.iter().map(told).collect();
                turns.user(
                    format!("[Not from the user: you called tools.]\n{}", data(&lines.join("\n"))).into(),
                );
            }
        }
    }
    if turns.0.last().is_none_or(|turn| matches!(turn, Turn::Agent { calls, .. } if calls.is_empty())) {
        turns.user(CUE.into());
    }
    turns.0
}

struct Turns<'a>(Vec<Turn<'a>>);

impl<'a> Turns<'a> {
    fn user(&mut self, text: Cow<'a, str>) {
        match self.0.last_mut() {
            Some(Turn::User(parts)) => parts.push(text),
            _ => self.0.push(Turn::User(vec![text])),
        }
    }

    fn agent(&mut self, said: &str, made: Vec<PastCall<'a>>) {
        if self.0.is_empty() {
            self.user(OPENING.into());
        }
        match self.0.last_mut() {
            Some(Turn::Agent { text, calls }) if calls.is_empty() => {
                if !said.is_empty() {
                    text.push_str("\n\n");
                    text.push_str(said);
                }
                *calls = made;
            }
            _ => self.0.push(Turn::Agent { text: said.to_owned(), calls: made }),
        }
    }
}
