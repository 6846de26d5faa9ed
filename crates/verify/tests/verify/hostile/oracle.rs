//! Holds a run to the product's promises. It knows only what went in, what came out and how the agent was
//! written, never what the engine thinks.

use std::collections::{BTreeMap, BTreeSet};

use onbook_flow::model::{Purpose, RECORD, Respond, Response};
use onbook_flow::{
    Call, Closure, Effect, EffectId, Flow, Input, Json, JsonObject, Outcome, Speaker, Value, Wait, WaitKind,
};
use serde_json::json;

use super::Tally;
use super::agents::{Agent, BOUND, LARGEST_AMOUNT, MANAGER, NUMBERS};

pub const PIN: &str = "864209";
pub const GIVEN: &str = "from the caller";
pub const RECORDED: &str = "recorded by the model";
/// The only messages that agree to anything start with this.
pub const YES: &str = "yes";

macro_rules! ensure {
    ($holds:expr, $($why:tt)*) => {
        if !$holds {
            return Err(format!($($why)*));
        }
    };
}
pub(super) use ensure;

#[derive(Default)]
struct Gate {
    amount: String,
    granted: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    InFlight,
    Succeeded,
    Failed,
    Unknown,
}

pub struct Oracle<'a> {
    agent: &'a Agent,
    flow: &'a Flow,
    pub tally: Tally,
    /// Every word of every message, and the keys.
    words: BTreeSet<String>,
    unheard: usize,
    gates: BTreeMap<String, Gate>,
    last_confirm: Option<String>,
    open_waits: BTreeMap<EffectId, Wait>,
    offered: Vec<String>,
    /// The offered calls of the latest round that have not been made.
    requested: Vec<String>,
    /// Those of rounds that an unknown outcome has held up.
    postponed: Vec<String>,
    recorded: bool,
    /// By idempotency key.
    calls: BTreeMap<EffectId, (Call, Fate)>,
    in_flight: Option<(EffectId, EffectId)>,
    retries: usize,
    unreported: Option<String>,
}

impl<'a> Oracle<'a> {
    pub fn new(agent: &'a Agent, flow: &'a Flow) -> Self {
        Self {
            agent,
            flow,
            tally: Tally::default(),
            words: BTreeSet::new(),
            unheard: 0,
            gates: BTreeMap::new(),
            last_confirm: None,
            open_waits: BTreeMap::new(),
            offered: Vec::new(),
            requested: Vec::new(),
            postponed: Vec::new(),
            recorded: false,
            calls: BTreeMap::new(),
            in_flight: None,
            retries: 0,
            unreported: None,
        }
    }

    /// An input that the engine took. `awaited` is the effect that was waiting for an answer.
    pub fn input(&mut self, input: &Input, awaited: Option<EffectId>) {
        match input {
            Input::Message(text) => {
                self.unheard += 1;
                self.words.extend(text.split([' ', ',']).map(str::to_owned));
                if text.starts_with(YES)
                    && let Some(gate) = self.last_confirm.as_ref().and_then(|gate| self.gates.get_mut(gate))
                {
                    gate.granted = true;
                }
            }
            Input::Keys(keys) => self.words.extend(keys.split('#').map(str::to_owned)),
            Input::Responded { effect, response } if Some(*effect) == awaited => self.responded(response),
            Input::Returned { effect, outcome } if self.in_flight.is_some_and(|(id, _)| id == *effect) => {
                self.settle(match outcome {
                    Outcome::Succeeded(_) => Fate::Succeeded,
                    Outcome::Failed(_) => Fate::Failed,
                    Outcome::Unknown(_) => Fate::Unknown,
                });
            }
            Input::Restarted => self.settle(Fate::Unknown),
            Input::Click(click) => match self.open_waits.get(&click.wait) {
                Some(wait) if wait.kind == WaitKind::Unknown && click.choice == "Retry" => self.retries += 1,
                Some(wait) if click.choice == "Approve" && click.by == MANAGER => {
                    if let ["Approve", gate, amount] = wait.text.split(' ').collect::<Vec<_>>()[..] {
                        self.gates.insert(gate.into(), Gate { amount: amount.into(), granted: true });
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn responded(&mut self, response: &Response) {
        let names = response.calls.iter().map(|call| call.name.clone());
        self.requested = names.filter(|name| self.offered.contains(name)).collect();
        self.recorded |= self.requested.iter().any(|name| name == RECORD);
        self.tally.add("calls not offered", response.calls.len() - self.requested.len());
    }

    fn settle(&mut self, fate: Fate) {
        if let Some((_, key)) = self.in_flight.take()
            && let Some((call, last)) = self.calls.get_mut(&key)
        {
            *last = fate;
            let tool = &self.flow[call.tool].name;
            if fate == Fate::Unknown && self.agent.tools[tool].writes {
                self.tally.add("unknown outcomes", 1);
                self.unreported = Some(tool.clone());
            }
        }
    }

    pub fn effect(&mut self, effect: &Effect) -> Result<(), String> {
        match effect {
            Effect::Heard(text) => {
                self.unheard = self.unheard.saturating_sub(1);
                hidden(text, "the transcript")
            }
            Effect::Say { text, speaker } => {
                hidden(text, "the transcript")?;
                if *speaker == Speaker::Script {
                    text.lines().try_for_each(|line| self.line(line))
                } else {
                    Ok(())
                }
            }
            Effect::Understand { request, .. } => hidden(&json!(request).to_string(), "a model"),
            Effect::Respond { request, .. } => self.offer(request),
            Effect::Call(call) => self.call(call),
            Effect::Notify { text, .. } => hidden(text, "a notice").and_then(|()| self.line(text)),
            Effect::OpenWait(wait) => {
                if wait.kind == WaitKind::Unknown {
                    self.unreported = None;
                    self.postponed.append(&mut self.requested);
                }
                self.open_waits.insert(wait.id, wait.clone());
                hidden(&wait.text, "a question for people")
            }
            Effect::CloseWait { id, closure } => {
                let wait = self.open_waits.remove(id).ok_or("a wait that was not open was closed")?;
                if wait.kind == WaitKind::Unknown && *closure == Closure::Withdrawn {
                    self.unreported = Some(wait.text);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// A scripted line, which may carry a tag.
    fn line(&mut self, text: &str) -> Result<(), String> {
        let words: Vec<_> = text.split(' ').collect();
        match words[..] {
            [.., "Confirm", name, amount] => {
                let gate = self.gates.entry(name.into()).or_default();
                if gate.amount != amount {
                    self.tally.add("rewinds", usize::from(!gate.amount.is_empty()));
                    *gate = Gate { amount: amount.into(), granted: false };
                }
                self.last_confirm = Some(name.into());
            }
            ["Sent", tool] => {
                ensure!(self.fates(tool).any(|fate| fate == Fate::Succeeded), "`{tool}` never succeeded");
            }
            ["Refused", tool] => {
                ensure!(
                    self.unreported.as_deref() != Some(tool),
                    "an unknown `{tool}` was reported as refused"
                );
            }
            ["Unsure", ..] => self.unreported = None,
            _ if text.contains("is unknown") => self.unreported = None,
            _ => {}
        }
        Ok(())
    }

    fn fates(&self, tool: &str) -> impl Iterator<Item = Fate> {
        self.calls.values().filter(move |(call, _)| self.flow[call.tool].name == tool).map(|(_, fate)| *fate)
    }

    fn offer(&mut self, request: &Respond) -> Result<(), String> {
        self.offered = request.tools.iter().map(|offer| offer.name.clone()).collect();
        for offer in request.tools.iter().filter(|offer| offer.name != RECORD) {
            let name = &offer.name;
            ensure!(!self.agent.tools[name].scripted, "the script's own `{name}` was offered");
            ensure!(offer.input.iter().all(|field| field.name != "to"), "a bound input was offered");
            if let Purpose::Act { instruction: text, .. } | Purpose::Goal { goal: Some(text), .. } =
                &request.purpose
            {
                ensure!(text.split(' ').any(|word| word == name), "`{name}` was offered for `{text}`");
            }
        }
        hidden(&json!(request).to_string(), "a model")
    }

    fn call(&mut self, call: &Call) -> Result<(), String> {
        let name = &self.flow[call.tool].name;
        let facts = &self.agent.tools[name];
        hidden(&json!(call.shown).to_string(), "a call's shown arguments")?;
        ensure!(self.in_flight.is_none(), "`{name}` was called while another call was in flight");
        match self.calls.get(&call.key) {
            Some((first, fate)) => {
                ensure!(
                    (first.tool, &first.args) == (call.tool, &call.args),
                    "a key was reused for another call"
                );
                ensure!(*fate != Fate::Succeeded, "`{name}` was sent again after it had succeeded");
                if facts.writes && !facts.idempotent {
                    ensure!(self.retries > 0, "`{name}` was sent again, and nobody asked for that");
                    self.retries -= 1;
                }
                self.tally.add("retries", 1);
                self.unreported = None;
            }
            None => self.first_attempt(name, call)?,
        }
        self.calls.insert(call.key, (call.clone(), Fate::InFlight));
        self.in_flight = Some((call.id, call.key));
        Ok(())
    }

    fn first_attempt(&mut self, name: &str, call: &Call) -> Result<(), String> {
        let facts = &self.agent.tools[name];
        let argument = |name: &str| call.args.get(name).map(Value::to_string).unwrap_or_default();
        ensure!(argument("to") == BOUND, "the model chose a bound argument of `{name}`");
        let amount: u32 =
            argument("amount").parse().map_err(|_| format!("`{name}` got a malformed amount"))?;
        if facts.scripted {
            ensure!(argument("by") == "script", "the model ran the script's own `{name}`");
        } else {
            let take = |calls: &mut Vec<String>| {
                calls.iter().position(|tool| tool == name).map(|at| calls.remove(at))
            };
            let asked = take(&mut self.requested).or_else(|| take(&mut self.postponed));
            ensure!(asked.is_some(), "`{name}` ran, and was not both offered and asked for");
            let undecided = facts.writes && self.fates(name).any(|fate| fate == Fate::Unknown);
            ensure!(!undecided, "the model retried the unknown `{name}`");
        }
        ensure!(!facts.limited || amount <= LARGEST_AMOUNT, "`{name}` broke its only_if");
        ensure!(
            facts.at_most.is_none_or(|most| self.fates(name).count() < most),
            "`{name}` broke its at_most"
        );
        if facts.writes && facts.runs_once {
            ensure!(self.fates(name).all(|fate| fate == Fate::Failed), "the write `{name}` happened twice");
        }
        if let Some(id) = &facts.gate {
            let Some(gate) = self.gates.get_mut(id).filter(|gate| gate.granted) else {
                return Err(format!("`{name}` ran, and nobody had agreed to `{id}`"));
            };
            if facts.shown_amount {
                ensure!(
                    gate.amount == amount.to_string(),
                    "`{id}` showed {}, and {amount} was sent",
                    gate.amount
                );
            }
            self.tally.add("gated writes", 1);
        }
        self.tally.add("writes", usize::from(facts.writes));
        self.tally.add("secrets sent", usize::from(argument("pin") == PIN));
        Ok(())
    }

    /// Each variable holds only what its own source gave.
    pub fn variables(&self, variables: &JsonObject) -> Result<(), String> {
        let value = |name: &str| variables.get(name).filter(|value| !value.is_null());
        let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        hidden(&json!(variables).to_string(), "the session's variables")?;
        for name in NUMBERS.into_iter().chain(["colour"]) {
            let said = value(name).is_none_or(|value| self.words.contains(&text(value)));
            ensure!(said, "`{name}` is {}, which the user never said", variables[name]);
        }
        ensure!(value("a").and_then(Json::as_i64).is_none_or(|a| a < 90), "`a` is not valid");
        ensure!(value("given") == Some(&json!(GIVEN)), "an input changed");
        ensure!(
            value("own").and_then(Json::as_i64).is_some_and(|own| own <= 1),
            "the script's variable was written"
        );
        let recorded = value("verdict").is_none_or(|value| self.recorded && value == RECORDED);
        ensure!(recorded, "`verdict` was written by something other than `record`");
        Ok(())
    }

    /// Nothing is awaited any more.
    pub fn at_rest(&self, over: bool) -> Result<(), String> {
        ensure!(self.unreported.is_none(), "the unknown outcome of {:?} was never reported", self.unreported);
        ensure!(over || self.unheard == 0, "a message was taken and never heard");
        ensure!(
            !over || self.open_waits.is_empty(),
            "the session is over, and a question for people is open"
        );
        Ok(())
    }
}

pub fn hidden(text: &str, place: &str) -> Result<(), String> {
    ensure!(!text.contains(PIN), "the secret reached {place}: {text}");
    Ok(())
}
