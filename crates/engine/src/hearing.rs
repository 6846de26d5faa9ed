//! The first part of a turn: what the parsers are sure of, and whether a model is needed at all.

use onbook_flow::model::{Message, Understanding};
use onbook_flow::{Agreement, AskMode, Effect, Handler, Op, Reading, Type, UserIntent, Value, VarId};
use serde::{Deserialize, Serialize};

use crate::machine::{Machine, Pending};
use crate::questions::Stage;
use crate::secrets::HIDDEN;
use crate::thread::{Hold, Thread, ThreadId};
use crate::variables::Verdict;
use crate::{Trace, lines};

/// A message that has been taken up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heard {
    /// With secrets redacted.
    pub text: String,
    /// It was sent before the open question was put.
    pub early: bool,
    pub sure: Option<Sure>,
}

/// What the whole of a message surely says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sure {
    Value(Verdict),
    Agreement(bool),
    Intent(UserIntent),
}

impl Machine<'_> {
    pub fn hear(&mut self, words: &str, keyed: bool, seen: Option<u32>) {
        self.reset_quiet();
        let secret = self.session.wants_secret(self.flow);
        self.exposure.words |= secret;
        let floor = self.session.floor();
        let early = floor.and_then(Thread::question).is_some_and(|question| Some(question.serial) != seen);
        let mode = floor.and_then(|thread| thread.ask(self.flow)).map(|ask| ask.mode);
        let floor = floor.map(|thread| thread.id);

        let finish = if let Some(AskMode::Keypad { finish }) = mode { finish } else { '#' };
        let keys;
        let words = if keyed {
            let Some(complete) = self.collect_keys(floor, words, finish) else { return };
            keys = complete;
            &keys
        } else if matches!(mode, Some(AskMode::Keypad { .. })) {
            words.trim_end().trim_end_matches(finish)
        } else {
            words
        };

        let text = if secret { HIDDEN.to_owned() } else { self.session.secrets.redact(words.to_owned()) };
        self.effects.push(Effect::Heard(text.clone()));
        if !early {
            self.session.prompted = None;
        }
        if words.trim().is_empty() && !keyed {
            return;
        }
        self.remember(Message::User(text.clone()));
        if self.session.is_taken_over() {
            return;
        }
        self.session.user_turns += 1;
        self.session.turn.owes_reply = true;
        self.session.turn.user_spoke = true;

        let unaided = mode.is_some() && (secret || keyed || mode == Some(AskMode::Verbatim));
        let sure = self.read_surely(floor, words, unaided, mode == Some(AskMode::Verbatim));
        let heard = Heard { text, early, sure };
        let mut judgments = if unaided { Vec::new() } else { self.standing_judgments() };
        if unaided || (judgments.is_empty() && !self.needs_understanding(&heard)) {
            self.trace.push(Trace::NoModel);
            return self.understood(&heard, &Understanding::default(), judgments);
        }
        self.add_judgments_ahead(&mut judgments);
        self.await_effect(Pending::Understand { heard, judgments });
    }

    /// The keys so far, once they are complete. Where digits are not wanted, they are complete as they come.
    fn collect_keys(&mut self, floor: Option<ThreadId>, keys: &str, finish: char) -> Option<String> {
        let ask = floor.and_then(|id| Some((id, self.thread(id).ask(self.flow)?)));
        let collecting = ask.and_then(|(id, ask)| match (&self.flow[ask.into].ty, ask.mode) {
            (Type::Digits(length), _) => Some((id, length.map(|length| length as usize))),
            (_, AskMode::Keypad { .. }) => Some((id, None)),
            _ => None,
        });
        let Some((id, length)) = collecting else {
            return Some(keys.replace(finish, "")).filter(|keys| !keys.is_empty());
        };
        let limit = length.unwrap_or(self.limits.message_bytes);
        let question = self.question_mut(id)?;
        // With nothing keyed, a finish key belongs to the digits before, which ended at their length.
        for key in keys.chars().filter(|key| !key.is_whitespace()) {
            if key != finish {
                question.keyed.push(key);
            }
            if !question.keyed.is_empty() && (key == finish || question.keyed.len() >= limit) {
                return Some(std::mem::take(&mut question.keyed));
            }
        }
        None
    }

    fn read_surely(
        &mut self,
        floor: Option<ThreadId>,
        words: &str,
        unaided: bool,
        verbatim: bool,
    ) -> Option<Sure> {
        let locale = self.locale().to_owned();
        let thread = floor.map(|id| self.thread(id));
        let asked = thread.and_then(|thread| self.asked_variable(thread));
        let question = thread.and_then(Thread::question).cloned();

        if let (Some(variable), true) =
            (asked, verbatim && matches!(asked.map(|id| &self.flow[id].ty), Some(Type::Text)))
        {
            let value = Value::text(words.trim());
            return Some(Sure::Value(
                self.flaw(variable, &value).map_or(Verdict::Value(value), Verdict::Invalid),
            ));
        }
        if let (Some(variable), Some(question)) = (asked, &question) {
            let verdict = match self.pick_offered(variable, &question.offered, words) {
                Some(value) => Verdict::Value(value),
                None => {
                    let spoken = question.spoken.as_deref().unwrap_or_default();
                    self.parse(variable, |ty, setting| onbook_words::read_answer(words, spoken, ty, setting))
                }
            };
            if verdict != Verdict::Nothing {
                return Some(Sure::Value(verdict));
            }
        } else if let Some(question) = question {
            let spoken = question.spoken.unwrap_or_default();
            match self.tape.agreement(|| onbook_words::agreement(words, &spoken, &locale)) {
                Agreement::Yes => return Some(Sure::Agreement(true)),
                Agreement::No => return Some(Sure::Agreement(false)),
                _ => {}
            }
        }
        if let Some(intent) = self.tape.intent(|| onbook_words::plain_intent(words, &locale)) {
            return Some(Sure::Intent(intent));
        }
        let variable = asked.filter(|_| unaided)?;
        Some(Sure::Value(
            match self.parse(variable, |ty, setting| onbook_words::read_unaided(words, ty, setting)) {
                // Offering the readings would say the secret aloud.
                Verdict::Ambiguous(_) if self.flow[variable].secret => {
                    Verdict::Invalid(lines::NOT_CAUGHT.to_owned())
                }
                verdict => verdict,
            },
        ))
    }

    fn pick_offered(&mut self, variable: VarId, offered: &[Value], words: &str) -> Option<Value> {
        if offered.is_empty() {
            return None;
        }
        let choice = Type::Choice(offered.iter().map(|value| self.label(variable, value)).collect());
        match self.parse_as(&choice, |ty, setting| onbook_words::read_reply(words, ty, setting)) {
            Reading::One(Value::Number(index)) => offered.get(usize::try_from(index).ok()?).cloned(),
            _ => None,
        }
    }

    /// Whether a model could find anything in the message that the engine would act on.
    fn needs_understanding(&self, heard: &Heard) -> bool {
        let has_authored = !self.flow.intents.is_empty() || self.routes().next().is_some();
        match &heard.sure {
            Some(Sure::Value(_) | Sure::Agreement(_) | Sure::Intent(UserIntent::Repeat)) => false,
            // The author's intents and actors outrank the built-in ones.
            Some(Sure::Intent(_)) => has_authored,
            None => {
                has_authored
                    || self.session.current_threads().any(|thread| thread.hold != Some(Hold::Stalled))
                    || self.handler(Handler::Human).or(self.handler(Handler::Cancel)).is_some()
                    || !self.listened_variables().is_empty()
            }
        }
    }

    /// Whether the open question is one that a yes would settle.
    pub fn wants_agreement(&self, thread: &Thread) -> bool {
        thread.question().is_some_and(|question| question.stage == Stage::Asking)
            && matches!(thread.op(self.flow), Some(Op::Confirm(_) | Op::Consent { .. }))
    }
}
