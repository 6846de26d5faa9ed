//! Random sessions on the engine. They share nothing with the prover's own search, and do what it does not: speak
//! and click in mid-turn, give several values at once, and ask for two actors.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use onbook_engine::{Session, Trace, step};
use onbook_flow::model::{Answer, Response, ToolCall, Understand, Understanding};
use onbook_flow::{Channel, Click, Effect, Failure, Flow, Input, JsonObject, Outcome, Start, Wait};
use serde_json::json;

use crate::agents::MANAGER;
use crate::dice::Dice;

const INPUTS: usize = 120;
const NUMBERS: [i32; 8] = [5, 12, 20, 21, 25, 33, 60, 95];

/// All that one session traces.
pub fn run(flow: &Flow, tape: &[u8]) -> Vec<Trace> {
    let mut dice = Dice::new(tape);
    let (mut session, mut now) = (Session::default(), "2027-03-01T09:00:00Z".parse::<Timestamp>().unwrap());
    let (mut trace, mut waits, mut awaited) = (Vec::new(), Vec::<Wait>::new(), None);
    let channel = dice.pick(&[[Channel::Chat; 6].as_slice(), &[Channel::Phone, Channel::Task]].concat());
    let inputs = JsonObject::from_iter([("given".to_owned(), json!("x"))]);
    let mut input = Input::Start(Box::new(Start { channel, inputs, ..Start::default() }));
    for _ in 0..INPUTS {
        if let Ok(stepped) = step(flow, &mut session, now, input) {
            trace.extend(stepped.trace);
            for effect in stepped.effects {
                match effect {
                    Effect::OpenWait(wait) => waits.push(wait),
                    Effect::CloseWait { id, .. } => waits.retain(|wait| wait.id != id),
                    Effect::Understand { .. }
                    | Effect::Respond { .. }
                    | Effect::Call(_)
                    | Effect::Escalate { .. } => {
                        awaited = Some(effect);
                    }
                    _ => {}
                }
            }
        }
        if session.status().is_over() {
            break;
        }
        let is_parked = session.question().is_none() && session.deadline().is_some();
        input = match awaited.take_if(|_| !dice.one_in(12)) {
            Some(effect) => answer(flow, &effect, &mut dice),
            None if !waits.is_empty() && dice.one_in(2) => {
                let wait = dice.pick(&waits);
                let choice = wait.buttons[usize::from(dice.one_in(6))].clone();
                Input::Click(Click { wait: wait.id, choice, by: MANAGER.into(), comment: None })
            }
            None if dice.one_in(if is_parked { 4 } else { 16 }) => {
                now += SignedDuration::from_mins(dice.pick(&[1, 20, 30, 30, 50, 120]));
                Input::Tick
            }
            None if dice.one_in(14) => {
                Input::Event { name: dice.pick(&["ping", "pong"]).into(), values: JsonObject::new() }
            }
            None => Input::Message(words(session.question().unwrap_or_default(), &mut dice)),
        };
    }
    trace
}

fn words(question: &str, dice: &mut Dice) -> String {
    let number = dice.pick(&NUMBERS);
    match dice.below(12) {
        0..=6 if question.starts_with("Con") => "yes".into(),
        0..=6 if question.ends_with("pin") => "246810".into(),
        0..=6 if question.ends_with("colour") => dice.pick(&["red", "green"]).into(),
        0..=6 => number.to_string(),
        7 | 8 => format!("make {} {number}", dice.pick(&["a", "b"])),
        9 => format!("make a {number} and b {} and colour green", dice.pick(&NUMBERS)),
        10 => "no".into(),
        _ => "my cousin has one".into(),
    }
}

fn answer(flow: &Flow, effect: &Effect, dice: &mut Dice) -> Input {
    let failure = Failure::new("http", "no");
    let outcome = |dice: &mut Dice| match dice.below(10) {
        8 => Outcome::Failed(failure.clone()),
        9 => Outcome::Unknown(failure.clone()),
        _ => Outcome::Succeeded(json!({})),
    };
    match effect {
        Effect::Understand { id, .. } | Effect::Respond { id, .. } if dice.one_in(16) => {
            Input::Outage { effect: *id, cause: "down".into() }
        }
        Effect::Understand { id, request } => {
            Input::Understood { effect: *id, understanding: understand(flow, request, dice) }
        }
        Effect::Respond { id, request, .. } => {
            let call = (!request.tools.is_empty() && dice.one_in(2)).then(|| {
                let name = dice.pick(&request.tools).name;
                let args = json!({"amount": dice.pick(&NUMBERS), "by": "model"});
                ToolCall {
                    args: if name == "record" { json!({"verdict": "fine"}) } else { args },
                    name,
                    ..ToolCall::default()
                }
            });
            Input::Responded {
                effect: *id,
                response: Response { text: "A reply.".into(), calls: Vec::from_iter(call) },
            }
        }
        Effect::Call(onbook_flow::Call { id, .. }) | Effect::Escalate { id, .. } => {
            Input::Returned { effect: *id, outcome: outcome(dice) }
        }
        _ => unreachable!("nothing else is awaited"),
    }
}

fn understand(flow: &Flow, request: &Understand, dice: &mut Dice) -> Understanding {
    let words: Vec<&str> = request.reply.iter().flat_map(|reply| reply.split(' ')).collect();
    let named = words.windows(2).filter(|pair| ["a", "b", "colour"].contains(&pair[0]));
    let mut values: BTreeMap<_, _> = named.map(|pair| (pair[0].to_owned(), pair[1].to_owned())).collect();
    if let ([word], Some(asked)) = (&words[..], request.variables.iter().find(|wanted| wanted.asked)) {
        values.insert(asked.name.clone(), (*word).to_owned());
    }
    let intent = if dice.one_in(4) {
        dice.pick(&["aside", "special", "special", "decline", "human", "cancel"])
    } else {
        "answer"
    };
    let answers = request
        .judgments
        .iter()
        .map(|judgment| (judgment.id.clone(), dice.pick(&[Answer::Yes, Answer::No, Answer::Unclear])));
    let answers = answers.collect();
    let routes = (0..dice.pick(&[0, 0, 1, 1, 2]))
        .map(|_| flow.actors[dice.below(flow.actors.len())].id.clone())
        .collect();
    Understanding { values, intent: intent.to_owned().into(), answers, routes }
}
