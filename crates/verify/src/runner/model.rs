//! The scripted model. What a turn does not script is neutral.

use std::collections::HashMap;

use onbook_flow::model::{Answer, RECORD, Response, ToolCall, Understand, Understanding};
use onbook_flow::{EffectId, Input};
use serde_json::json;

use super::file::{Model, Verdict};

const PLACEHOLDER: &str = "(a reply)";

/// Lasts one turn.
pub struct ScriptedModel<'a> {
    script: &'a Model,
    rounds: usize,
    asks: HashMap<String, usize>,
}

impl<'a> ScriptedModel<'a> {
    pub fn new(script: &'a Model) -> Self {
        Self { script, rounds: 0, asks: HashMap::new() }
    }

    pub fn understand(&mut self, effect: EffectId, request: &Understand) -> Input {
        let mut understanding = Understanding::default();
        for judgment in &request.judgments {
            let asks = self.asks.entry(judgment.id.clone()).or_default();
            let answer = match self.script.answers.get(&judgment.id).and_then(|verdicts| verdicts.nth(*asks))
            {
                Some(Verdict::True) => Answer::Yes,
                Some(Verdict::False) => Answer::No,
                Some(Verdict::Unclear) | None => Answer::Unclear,
            };
            *asks += 1;
            understanding.answers.insert(judgment.id.clone(), answer);
        }
        if request.reply.is_some() {
            let Model { values, intent, route, .. } = self.script;
            understanding.values =
                values.0.iter().map(|(name, words)| (name.to_string(), words.join(", "))).collect();
            understanding.intent = intent.get().cloned().map(Into::into).unwrap_or_default();
            understanding.routes = route.get().map(|actors| actors.to_vec()).unwrap_or_default();
        }
        self.unless_down(effect, Input::Understood { effect, understanding })
    }

    pub fn respond(&mut self, effect: EffectId) -> Input {
        let response = match self.script.replies.get(self.rounds) {
            None => Response { text: PLACEHOLDER.into(), calls: Vec::new() },
            Some(round) => {
                let said: Vec<_> = round.iter().filter_map(|reply| reply.say.as_deref()).collect();
                let calls = round.iter().flat_map(|reply| {
                    let call =
                        reply.call.as_deref().map(|tool| (tool, reply.with.clone().unwrap_or(json!({}))));
                    call.into_iter().chain(reply.record.clone().map(|values| (RECORD, values)))
                });
                let calls =
                    calls.map(|(name, args)| ToolCall { name: name.into(), args, ..ToolCall::default() });
                Response { text: said.join(" "), calls: calls.collect() }
            }
        };
        self.rounds += 1;
        self.unless_down(effect, Input::Responded { effect, response })
    }

    fn unless_down(&self, effect: EffectId, answer: Input) -> Input {
        if self.script.fails {
            Input::Outage { effect, cause: "the provider is down".into() }
        } else {
            answer
        }
    }
}
