//! What the user is doing with a message: the model's leanings, checked against the values that it gave.

use std::collections::BTreeMap;

use onbook_flow::model::Understand;
use onbook_flow::{Agreement, Type, UserIntent};
use onbook_infer::Error;

use crate::chat::{Page, Pen, likeliest};
use crate::transcript::sentences;

/// The lesson's word for each intent, and how sure the model must be: more so where a mistake ends the script.
const INTENTS: [(UserIntent, &str, f32); 8] = [
    (UserIntent::Answer, "inform", 0.0),
    (UserIntent::Aside, "question", 0.4),
    (UserIntent::Repeat, "repeat", 0.5),
    (UserIntent::Decline, "private", 0.6),
    (UserIntent::Human, "human", 0.7),
    (UserIntent::Cancel, "cancel", 0.7),
    (UserIntent::Yes, "yes", 0.4),
    (UserIntent::No, "no", 0.4),
];

pub struct Leanings {
    /// In the order of `INTENTS`. One that is not offered counts as an answer.
    weights: Vec<f32>,
    /// What the parser makes of the message, when a yes or a no is wanted.
    agreement: Agreement,
}

impl Leanings {
    pub fn weigh(pen: &mut Pen, page: &Page, request: &Understand, reply: &str) -> Result<Self, Error> {
        let offers =
            |intent: &UserIntent| request.intents.iter().any(|offered| offered.id == intent.as_str());
        let mut weights = pen.weigh(page, &INTENTS.map(|(_, word, _)| word))?;
        for (at, _) in INTENTS.iter().enumerate().skip(1).filter(|(_, (intent, ..))| !offers(intent)) {
            weights[0] += std::mem::take(&mut weights[at]);
        }
        let question = request.question.as_deref().filter(|_| offers(&UserIntent::Yes));
        let read = |question| onbook_words::agreement(reply, question, &request.context.locale);
        Ok(Self { weights, agreement: question.map_or(Agreement::Unclear, read) })
    }

    fn of(&self, wanted: &UserIntent) -> f32 {
        INTENTS
            .iter()
            .zip(&self.weights)
            .filter(|((intent, ..), _)| intent == wanted)
            .map(|(_, weight)| weight)
            .sum()
    }

    pub fn likeliest(&self) -> UserIntent {
        let (best, weight) = likeliest(&self.weights);
        let (intent, _, sure) = &INTENTS[best];
        match (if weight >= *sure { intent.clone() } else { UserIntent::Answer }, self.agreement) {
            // A question that follows a yes does not take it back.
            (UserIntent::Answer | UserIntent::Aside, Agreement::Yes | Agreement::YesAndMore) => {
                UserIntent::Yes
            }
            (
                UserIntent::Answer | UserIntent::Decline | UserIntent::Yes,
                Agreement::No | Agreement::NoAndMore,
            ) => UserIntent::No,
            (UserIntent::Cancel, Agreement::No | Agreement::NoAndMore) if self.of(&UserIntent::No) > 0.1 => {
                UserIntent::No
            }
            (intent, _) => intent,
        }
    }

    pub fn settle(&self, request: &Understand, reply: &str, values: &BTreeMap<String, String>) -> UserIntent {
        let given = || request.variables.iter().filter_map(|field| Some((field, values.get(&field.name)?)));
        // A question is not on the side if it is how a value was put, as in "Could you make it Friday?"
        let is_spent = |sentence: &str| {
            given().any(|(field, words)| {
                words.contains(sentence.trim_end_matches('?'))
                    || field.ty != Type::Name && sentence.contains(words.as_str())
            })
        };
        let questions = || sentences(reply).filter(|sentence| sentence.ends_with('?'));
        let asks = questions().any(|sentence| !is_spent(sentence));
        let is_answered = given().any(|(field, _)| field.asked);
        match self.likeliest() {
            UserIntent::Answer if asks && (values.is_empty() || self.of(&UserIntent::Aside) > 0.05) => {
                UserIntent::Aside
            }
            UserIntent::Aside if !asks && given().any(|(field, _)| field.ty == Type::Text) => {
                UserIntent::Answer
            }
            UserIntent::Decline if asks => UserIntent::Aside,
            UserIntent::Repeat | UserIntent::Decline if is_answered => UserIntent::Answer,
            intent => intent,
        }
    }
}
