//! A question as one message: its text, its buttons while it is open, and who did what when.

use jiff::Timestamp;
use onbook_flow::{Closure, Json, Wait};
use serde_json::json;

use crate::SlackError;
use crate::text::{cut, fits, pieces};

/// Begins the `action_id` of each button, which ends with the button's index.
pub(crate) const ACTION: &str = "onbook.answer.";
const SECTION_CHARS: usize = 3000;
const LABEL_CHARS: usize = 75;
const VALUE_CHARS: usize = 2000;
const MOST_BUTTONS: usize = 25;
/// Slack refuses a message of many full sections, at a size that it does not publish.
const TEXT_SECTIONS: usize = 3;
/// A context block holds ten elements, and one is kept for how the question stands.
const SHOWN_ANSWERS: usize = 8;
const NAME_CHARS: usize = 150;

/// All that the message shows. An update replaces the message, so it is given the whole of this again.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    pub wait: &'a Wait,
    /// Comes back with each click. At most 2,000 characters.
    pub reference: &'a str,
    /// The clicks that counted, oldest first.
    pub answers: &'a [Answer],
    pub closed: Option<(&'a Closure, Timestamp)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub choice: String,
    /// A Slack user id is shown as that person; anything else as it is.
    pub by: String,
    pub at: Timestamp,
}

impl<'a> Question<'a> {
    pub fn new(wait: &'a Wait, reference: &'a str) -> Self {
        Self { wait, reference, answers: &[], closed: None }
    }

    /// The members of a request that say what the message holds.
    pub(crate) fn content(&self) -> Result<Json, SlackError> {
        if self.reference.is_empty() || self.reference.encode_utf16().count() > VALUE_CHARS {
            return Err(SlackError::Refused(format!("a reference has 1 to {VALUE_CHARS} characters")));
        }
        if self.wait.buttons.len() > MOST_BUTTONS {
            return Err(SlackError::Refused(format!("a question has at most {MOST_BUTTONS} buttons")));
        }
        let mut blocks: Vec<_> =
            pieces(&self.wait.text, SECTION_CHARS, TEXT_SECTIONS).into_iter().map(section).collect();
        if self.closed.is_none() && !self.wait.buttons.is_empty() {
            blocks.extend(self.buttons());
        }
        let notes = self.notes();
        if !notes.is_empty() {
            let note = |text| json!({ "type": "mrkdwn", "text": text, "verbatim": true });
            blocks.push(json!({ "type": "context", "elements": Vec::from_iter(notes.iter().map(note)) }));
        }
        Ok(json!({ "text": cut(&self.wait.text, SECTION_CHARS), "blocks": blocks }))
    }

    /// Labels that are cut could look alike, so then all are numbered and listed.
    fn buttons(&self) -> Vec<Json> {
        let mut labels = self.wait.buttons.clone();
        let mut blocks = Vec::new();
        if !labels.iter().all(|label| fits(label, LABEL_CHARS) && !label.trim().is_empty()) {
            labels.iter_mut().zip(1..).for_each(|(label, number)| *label = format!("{number}. {label}"));
            blocks.push(section(cut(&labels.join("\n"), SECTION_CHARS)));
        }
        let buttons = labels.iter().enumerate().map(|(index, label)| {
            json!({
                "type": "button",
                "text": plain_text(cut(label, LABEL_CHARS)),
                "action_id": format!("{ACTION}{index}"),
                "value": self.reference,
            })
        });
        blocks.push(json!({ "type": "actions", "elements": Vec::from_iter(buttons) }));
        blocks
    }

    fn notes(&self) -> Vec<String> {
        let mut answers = self.answers;
        let standing = match self.closed {
            None => self.wait.deadline.map(|deadline| format!("Open until {}", moment(deadline))),
            Some((Closure::Expired, at)) => Some(format!("Expired {}", moment(at))),
            Some((Closure::Withdrawn, at)) => Some(format!("Withdrawn {}", moment(at))),
            Some((Closure::Answered { choice, by }, at)) => {
                if let [earlier @ .., last] = answers
                    && (&last.choice, &last.by) == (choice, by)
                {
                    answers = earlier;
                }
                Some(format!("Settled: {}", chose(by, choice, at)))
            }
        };
        let (hidden, shown) = answers.split_at(answers.len().saturating_sub(SHOWN_ANSWERS));
        let hidden = (!hidden.is_empty()).then(|| format!("Earlier clicks: {}", hidden.len()));
        let shown = shown.iter().map(|answer| chose(&answer.by, &answer.choice, answer.at));
        hidden.into_iter().chain(shown).chain(standing).collect()
    }
}

/// Plain, so that a `~` or `*` in a value cannot change what an approver reads.
fn section(text: String) -> Json {
    json!({ "type": "section", "text": plain_text(text) })
}

fn plain_text(text: String) -> Json {
    json!({ "type": "plain_text", "text": text, "emoji": false })
}

fn chose(by: &str, choice: &str, at: Timestamp) -> String {
    let is_id = by.starts_with(['U', 'W'])
        && by.len() <= NAME_CHARS
        && by.contains(|c: char| c.is_ascii_digit())
        && by.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    let person = if is_id { format!("<@{by}>") } else { cut(by, NAME_CHARS) };
    format!("{person} chose “{}” {}", cut(choice, NAME_CHARS), moment(at))
}

/// Slack shows it in each reader's time zone.
fn moment(at: Timestamp) -> String {
    format!("<!date^{}^{{date_short}} at {{time}}|{}>", at.as_second(), at.strftime("%Y-%m-%d %H:%M UTC"))
}
