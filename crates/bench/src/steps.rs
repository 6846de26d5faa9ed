//! The engine alone: one `step`, with the parsers and the building of model requests, and with no I/O.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use onbook_engine::{Session, step};
use onbook_flow::model::{Answer, Response, Understanding};
use onbook_flow::{Effect, Flow, Input, Json, Outcome};

use crate::{Table, agents, best_of};

const TILL_REPLIES: [&str; 4] = ["water", "forty dollars please", "it's the bill for March", "yes, thanks"];

#[derive(Clone)]
struct Conversation<'f> {
    flow: &'f Flow,
    session: Session,
    steps: u32,
    in_steps: Duration,
    understandings: usize,
    judgments: usize,
}

impl<'f> Conversation<'f> {
    fn start(flow: &'f Flow) -> Self {
        let session = Session::default();
        let mut conversation =
            Self { flow, session, steps: 0, in_steps: Duration::ZERO, understandings: 0, judgments: 0 };
        conversation.give(Input::Start(Box::default()));
        conversation
    }

    /// Gives the input, and answers every effect at once until the session rests.
    fn give(&mut self, input: Input) {
        let mut next = Some(input);
        while let Some(input) = next {
            let started = Instant::now();
            let stepped =
                step(self.flow, &mut self.session, Timestamp::UNIX_EPOCH, input).expect("the input is taken");
            self.in_steps += started.elapsed();
            self.steps += 1;
            next = stepped.effects.last().and_then(|effect| self.answer(effect));
        }
        assert!(!self.session.status().is_over(), "the conversation goes on");
    }

    fn answer(&mut self, effect: &Effect) -> Option<Input> {
        Some(match effect {
            Effect::Understand { id, request } => {
                self.understandings += 1;
                self.judgments += request.judgments.len();
                let asked = request.variables.iter().filter(|wanted| wanted.asked);
                let understanding = Understanding {
                    values: asked
                        .map(|wanted| (wanted.name.clone(), "the bill for March".to_owned()))
                        .collect(),
                    answers: request
                        .judgments
                        .iter()
                        .take(1)
                        .map(|first| (first.id.clone(), Answer::Yes))
                        .collect(),
                    ..Understanding::default()
                };
                Input::Understood { effect: *id, understanding }
            }
            Effect::Respond { id, .. } => Input::Responded {
                effect: *id,
                response: Response { text: "Go on.".to_owned(), calls: Vec::new() },
            },
            Effect::Call(call) => Input::Returned {
                effect: call.id,
                outcome: Outcome::Succeeded(Json::from_iter([("reference", "R-1")])),
            },
            _ => return None,
        })
    }

    fn talk(&mut self, replies: &[&str], turns: usize) {
        replies.iter().cycle().take(turns).for_each(|reply| self.give(Input::Message((*reply).to_owned())));
    }

    /// The mean step of the next four turns, the best of many tries from this same point.
    fn step_time(&self, replies: &[&str]) -> Duration {
        best_of(2000, || {
            let mut tried = Self { steps: 0, in_steps: Duration::ZERO, ..self.clone() };
            tried.talk(replies, 4);
            tried.in_steps / tried.steps
        })
    }
}

fn compile(yaml: &str) -> Flow {
    let compiled = onbook_lang::compile_str(yaml);
    compiled.flow.unwrap_or_else(|| panic!("{}", compiled.diagnostics))
}

pub fn measure(table: &mut Table) {
    let target = Duration::from_micros(20);
    let till = compile(agents::TILL);
    let mut conversation = Conversation::start(&till);
    conversation.talk(&TILL_REPLIES, 8);
    let early = conversation.step_time(&TILL_REPLIES);
    conversation.talk(&TILL_REPLIES, 992);
    let late = conversation.step_time(&TILL_REPLIES);
    table.time("engine step, around turn 10", early, target);
    table.time("engine step, around turn 1,000", late, target);
    table.ratio("  turn 1,000 against turn 10", late, early, 1.2);

    let [small, large] = [20, 5000].map(|nodes| {
        let flow = compile(&agents::ring(nodes / 4, 2));
        let mut conversation = Conversation::start(&flow);
        conversation.talk(&["next, please"], 50);
        conversation.step_time(&["next, please"])
    });
    table.time("engine step, in a graph of 20 nodes", small, target);
    table.time("engine step, in a graph of 5,000 nodes", large, target);
    table.ratio("  5,000 nodes against 20", large, small, 2.0);

    let flow = compile(&agents::ring(2, 50));
    let mut conversation = Conversation::start(&flow);
    conversation.talk(&["next, please"], 1);
    let Conversation { understandings, judgments, .. } = conversation;
    let what = format!("understanding calls in a turn that grades {judgments} evaluations");
    table.row(&what, understandings.to_string(), "1".to_owned(), understandings == 1 && judgments == 50);
}
