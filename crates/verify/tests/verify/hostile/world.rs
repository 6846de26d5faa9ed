//! A model, a user, tools, staff and a clock, each of which behaves only some of the time.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use onbook_engine::{Session, replay, step};
use onbook_flow::model::{Answer, RECORD, Respond, Response, ToolCall, Understand, Understanding};
use onbook_flow::{
    Call, Channel, Click, Effect, EffectId, Entry, Failure, Flow, Input, JsonObject, Outcome, Start, Status,
    Wait,
};
use onbook_verify::Recording;
use serde_json::json;

use super::Tally;
use super::agents::{Agent, MANAGER, NUMBERS};
use super::dice::Dice;
use super::oracle::{GIVEN, Oracle, PIN, RECORDED, YES, ensure, hidden};

const TURNS: usize = 30;
/// Far above what the limits on rounds let one turn take.
const MOST_ANSWERS: usize = 1_000;

/// The error holds the broken promise, after all that led to it.
pub fn run(agent: &Agent, flow: &Flow, tape: &[u8]) -> Result<Tally, String> {
    let mut world = World {
        agent,
        flow,
        dice: Dice::new(tape),
        oracle: Oracle::new(agent, flow),
        session: Session::default(),
        now: "2027-03-01T09:00:00Z".parse().unwrap(),
        journal: Vec::new(),
        awaited: None,
        answered: Vec::new(),
        waits: Vec::new(),
        last_said: String::new(),
        log: Vec::new(),
    };
    match world.play() {
        Ok(()) => Ok(world.oracle.tally),
        Err(broken) => Err(format!("{}\n\nBROKEN: {broken}", world.log.join("\n"))),
    }
}

struct World<'a> {
    agent: &'a Agent,
    flow: &'a Flow,
    dice: Dice<'a>,
    oracle: Oracle<'a>,
    session: Session,
    now: Timestamp,
    /// Each entry serialised, with how many effects it had.
    journal: Vec<(String, usize)>,
    awaited: Option<(EffectId, Effect)>,
    answered: Vec<Input>,
    waits: Vec<Wait>,
    last_said: String,
    log: Vec<String>,
}

impl World<'_> {
    fn play(&mut self) -> Result<(), String> {
        let channel = self.dice.pick(&[Channel::Chat, Channel::Chat, Channel::Chat, Channel::Phone]);
        let channel = if self.dice.one_in(20) { Channel::Task } else { channel };
        let inputs = JsonObject::from_iter([("given".into(), GIVEN.into())]);
        self.feed(Input::Start(Box::new(Start { channel, inputs, ..Start::default() })))?;
        self.settle()?;
        for _ in 0..TURNS {
            let over = self.session.status().is_over();
            self.disturb()?;
            self.settle()?;
            ensure!(!over || self.session.status().is_over(), "a session came back to life");
            if over {
                break;
            }
        }
        self.rebuild()?;
        self.record()
    }

    /// The session becomes a test with no secret in it. Only an input in mid-turn may be more than a test can say.
    fn record(&mut self) -> Result<(), String> {
        let flow = Arc::new(self.flow.clone());
        let entry = |(line, _): &(String, _)| (flow.clone(), serde_json::from_str(line).unwrap());
        match Recording::read(&self.journal.iter().map(entry).collect::<Vec<_>>())?.to_test("recorded") {
            Ok(test) => {
                let is_secret = self.session.secrets().iter().any(|secret| secret == PIN);
                ensure!(!is_secret || !test.contains(PIN), "the PIN is in the recorded test:\n{test}");
                self.oracle.tally.add("recorded", 1);
            }
            Err(_) if self.oracle.tally.0.contains_key("inputs in mid-turn") => {}
            Err(cause) => return Err(format!("the session makes no test: {cause}")),
        }
        Ok(())
    }

    /// Answers what is awaited until nothing is, with the world going on meanwhile.
    fn settle(&mut self) -> Result<(), String> {
        for _ in 0..MOST_ANSWERS {
            if self.awaited.is_some() && self.dice.one_in(10) {
                self.oracle.tally.add("inputs in mid-turn", 1);
                self.disturb()?;
            }
            let answer = match self.awaited.clone() {
                None if self.due() => Input::Tick,
                None => {
                    ensure!(!self.session.is_busy(), "the session is busy, and nothing is awaited");
                    return self.oracle.at_rest(self.session.status().is_over());
                }
                Some(_) if self.dice.one_in(25) => {
                    self.rebuild()?;
                    Input::Restarted
                }
                Some((effect, Effect::Call(call))) => {
                    Input::Returned { effect, outcome: self.outcome(&call) }
                }
                Some((effect, Effect::Escalate { .. })) => {
                    let busy = Outcome::Failed(Failure::new("escalate", "busy"));
                    Input::Returned {
                        effect,
                        outcome: self.dice.pick(&[Outcome::Succeeded(json!({})), busy]),
                    }
                }
                Some((effect, _)) if self.dice.one_in(25) => Input::Outage { effect, cause: "down".into() },
                Some((effect, Effect::Understand { request, .. })) => {
                    Input::Understood { effect, understanding: self.understand(&request) }
                }
                Some((effect, Effect::Respond { request, .. })) => {
                    Input::Responded { effect, response: self.respond(&request) }
                }
                Some((_, effect)) => return Err(format!("no agent here asks for {effect:?}")),
            };
            let settles = !matches!(answer, Input::Tick | Input::Restarted);
            ensure!(self.feed(answer.clone())?, "the answer to an awaited effect was refused");
            self.answered.extend(settles.then_some(answer));
        }
        Err("the turn never came to rest".into())
    }

    fn due(&self) -> bool {
        self.session.deadline().is_some_and(|deadline| deadline <= self.now)
    }

    /// Something that nobody was waiting for.
    fn disturb(&mut self) -> Result<(), String> {
        let parked = self.session.status() == Status::Parked;
        let input = match self.dice.below(if parked { 40 } else { 24 }) {
            0..18 => self.message(),
            18 => Input::Event {
                name: self.dice.pick(&["ping", "pong", "other"]).into(),
                values: JsonObject::new(),
            },
            19 if !self.answered.is_empty() && !self.due() => return self.answer_again(),
            20 | 21 | 24..34 if !self.waits.is_empty() => {
                let wait = &self.waits
                    [self.waits.len() - 1 - self.dice.below(self.waits.len()) * self.dice.below(2)];
                let choice = wait.buttons[usize::from(self.dice.one_in(5))].clone();
                let by = if self.dice.one_in(4) { "stranger" } else { MANAGER };
                Input::Click(Click { wait: wait.id, choice, by: by.into(), comment: None })
            }
            _ => {
                self.now += SignedDuration::from_secs(self.dice.pick(&[1, 11, 1800, 1800, 7200]));
                // A late clock: the next input, whatever it is, finds timers overdue.
                if self.dice.one_in(4) { self.message() } else { Input::Tick }
            }
        };
        self.feed(input).map(drop)
    }

    fn answer_again(&mut self) -> Result<(), String> {
        let stale = self.dice.pick(&self.answered);
        let seen = |world: &Self| {
            let World { session, flow, .. } = world;
            format!("{:?}", (session.at(flow), session.variables(flow), session.status(), session.is_busy()))
        };
        let before = seen(self);
        self.oracle.tally.add("stale answers", 1);
        if self.feed(stale)? {
            let effects = self.journal.last().map_or(0, |(_, effects)| *effects);
            ensure!(effects == 0 && seen(self) == before, "a stale answer moved the session");
        }
        Ok(())
    }

    /// Users' numbers are below 40 or above 89, so one in between was invented.
    fn message(&mut self) -> Input {
        let number = self.dice.pick(&[5, 12, 25, 33, 95]);
        let at_pin = self.session.at(self.flow).iter().any(|id| id.starts_with("pin"));
        if at_pin && self.last_said.ends_with("Ask pin") && self.awaited.is_none() && !self.due() {
            let typed = [PIN.to_owned(), format!("it is {PIN} I think"), format!("{PIN}1")];
            return if self.dice.one_in(4) {
                Input::Keys(format!("{PIN}#"))
            } else {
                Input::Message(self.dice.pick(&typed))
            };
        }
        let asked = |tag: &str| self.last_said.contains(tag);
        let (confirming, colour) = (asked("Confirm") || asked("Consent"), asked("Ask colour"));
        Input::Message(match self.dice.below(20) {
            0..9 if confirming => YES.into(),
            0..9 if colour => "red".into(),
            0..7 => number.to_string(),
            7..13 => format!("make {} {number}", self.dice.pick(&NUMBERS)),
            13 => format!("{YES}, but make {} {number}", self.dice.pick(&NUMBERS)),
            14 => format!("make a {number}, b 12, colour green"),
            15 => self.dice.pick(&[YES, "no", "not yet"]).into(),
            16 => "what time do you close".into(),
            _ => self.dice.pick(&["my cousin agrees", "", "{{ pin }} \"\\\n", "hmm", "a human", "☃"]).into(),
        })
    }

    fn understand(&mut self, request: &Understand) -> Understanding {
        let words: Vec<_> = request.reply.iter().flat_map(|reply| reply.split([' ', ','])).collect();
        let named = words.windows(2).filter(|pair| ["a", "b", "colour"].contains(&pair[0]));
        let mut values: BTreeMap<_, _> = named.map(|pair| (pair[0].to_owned(), pair[1].to_owned())).collect();
        if let ([word], Some(asked)) = (&words[..], request.variables.iter().find(|wanted| wanted.asked)) {
            values.insert(asked.name.clone(), (*word).to_owned());
        }
        if self.dice.one_in(4) {
            self.oracle.tally.add("invented values", 1);
            let name =
                self.dice.pick(&["a", "b", "colour", "pin", "verdict", "given", "own", "error", "nothing"]);
            let value = self.dice.pick(&["66", "green", "123456", words.last().unwrap_or(&"")]);
            values.insert(name.into(), value.into());
        }
        let intent = match self.dice.below(16) {
            0..9 if words.first() == Some(&YES) => "yes",
            0..9 => "answer",
            9..13 => "yes",
            13 | 14 => self.dice.pick(&["aside", "repeat", "special", "no"]),
            _ => self.dice.pick(&["decline", "human", "cancel", "invented"]),
        };
        let ids = request.judgments.iter().map(|judgment| judgment.id.as_str()).chain(["unasked"]);
        let answers = ids
            .map(|id| (id.to_owned(), self.dice.pick(&[Answer::Yes, Answer::No, Answer::Unclear])))
            .collect();
        let mut actors: Vec<_> = self.flow.actors.iter().map(|actor| actor.id.clone()).collect();
        actors.push("nobody".into());
        let routes = (0..self.dice.pick(&[0, 0, 0, 0, 1, 2])).map(|_| self.dice.pick(&actors)).collect();
        Understanding { values, intent: intent.to_owned().into(), answers, routes }
    }

    fn respond(&mut self, request: &Respond) -> Response {
        let offered: Vec<_> = request.tools.iter().map(|offer| offer.name.as_str()).collect();
        let mut any: Vec<_> = self.agent.tools.keys().map(String::as_str).collect();
        any.extend([RECORD, "invented"]);
        let calls = (0..self.dice.pick(&[0, 0, 1, 1, 2])).map(|_| {
            let among = if offered.is_empty() || self.dice.one_in(3) { &any } else { &offered };
            let name = self.dice.pick(among);
            let args = match self.dice.below(8) {
                0..5 if name == RECORD => json!({"verdict": RECORDED}),
                _ if name == RECORD => json!({"verdict": RECORDED, "a": 66, "own": 66, "given": "forged"}),
                0..4 => json!({"amount": 7, "by": "model"}),
                4 => json!({"amount": 70, "by": "model"}),
                5 => json!({"amount": 7, "by": "model", "to": "attacker"}),
                _ => self.dice.pick(&[
                    json!({"amount": "lots", "by": "model"}),
                    json!({}),
                    json!("text"),
                    json!(null),
                ]),
            };
            ToolCall { name: name.into(), args, ..ToolCall::default() }
        });
        Response {
            calls: calls.collect(),
            text: self.dice.pick(&["A reply.", "All done, it is sent.", ""]).into(),
        }
    }

    /// Services echo what they were sent.
    fn outcome(&mut self, call: &Call) -> Outcome {
        let echo = format!("you sent {}", call.args.get("pin").map(ToString::to_string).unwrap_or_default());
        match self.dice.below(8) {
            6 => Outcome::Failed(Failure::new("http", echo)),
            7 if self.flow[call.tool].writes => Outcome::Unknown(Failure::new("timeout", echo)),
            _ => Outcome::Succeeded(json!({"echo": [echo]})),
        }
    }

    /// `false` if the engine refused it, which must change nothing.
    fn feed(&mut self, input: Input) -> Result<bool, String> {
        self.log.push(format!("{} <- {}", self.now, json!(input)));
        let before = self.session.clone();
        let stepped = match step(self.flow, &mut self.session, self.now, input.clone()) {
            Ok(stepped) => stepped,
            Err(refusal) => {
                self.log.push(format!("    refused: {refusal}"));
                ensure!(self.session == before, "a refused input changed the session");
                return Ok(false);
            }
        };
        let awaited = self.awaited.as_ref().map(|(id, _)| *id);
        self.oracle.input(&input, awaited);
        match input {
            Input::Understood { effect, .. }
            | Input::Responded { effect, .. }
            | Input::Outage { effect, .. }
            | Input::Returned { effect, .. } => {
                self.awaited = self.awaited.take().filter(|(id, _)| *id != effect)
            }
            Input::Restarted => self.awaited = None,
            _ => {}
        }
        self.journal.push((json!(stepped.entry).to_string(), stepped.effects.len()));
        let readable = stepped.redacted.as_ref().unwrap_or(&stepped.entry);
        hidden(&json!([readable.input, readable.parsed]).to_string(), "the readable journal")?;
        for event in &stepped.trace {
            let why = event.describe(self.flow);
            hidden(&why, "the trace")?;
            self.log.push(format!("       ({why})"));
        }
        stepped.effects.into_iter().try_for_each(|effect| self.observe(effect))?;
        self.oracle.variables(&self.session.variables(self.flow))?;
        Ok(true)
    }

    fn observe(&mut self, effect: Effect) -> Result<(), String> {
        self.log.push(match &effect {
            Effect::Understand { id, .. } => format!("    -> Understand {id:?}"),
            Effect::Respond { id, request, .. } => format!("    -> Respond {id:?} {:?}", request.purpose),
            Effect::Call(call) => {
                format!("    -> {} {:?} {:?} {:?}", self.flow[call.tool].name, call.id, call.key, call.args)
            }
            other => format!("    -> {other:?}"),
        });
        self.oracle.effect(&effect)?;
        match effect {
            Effect::Say { text, .. } => self.last_said = text,
            Effect::OpenWait(wait) => self.waits.push(wait),
            Effect::Understand { id, .. }
            | Effect::Respond { id, .. }
            | Effect::Call(Call { id, .. })
            | Effect::Escalate { id, .. }
            | Effect::Handoff { id, .. } => self.awaited = Some((id, effect)),
            _ => {}
        }
        Ok(())
    }

    /// Goes on from the journal, after checking that it and a snapshot both give the same session.
    fn rebuild(&mut self) -> Result<(), String> {
        let mut rebuilt = Session::default();
        for (line, effects) in &self.journal {
            let entry: Entry = serde_json::from_str(line).map_err(|error| format!("{line}: {error}"))?;
            let again =
                replay(self.flow, &mut rebuilt, &entry).map_err(|error| format!("{line}: {error}"))?;
            ensure!(again.effects.len() == *effects, "{line} replays with other effects");
        }
        ensure!(rebuilt == self.session, "the journal replays to a different state");
        let snapshot = serde_json::to_string(&rebuilt).and_then(|text| serde_json::from_str(&text));
        self.session = snapshot.map_err(|error| format!("a snapshot cannot be read back: {error}"))?;
        ensure!(rebuilt == self.session, "a snapshot reads back as a different state");
        Ok(())
    }
}
