//! Plays a test's turns on the engine, with a virtual clock, scripted tools and a scripted model.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use onbook_engine::{Session, Stepped, Trace, replay, step};
use onbook_flow::model::RECORD;
use onbook_flow::{
    Call, Click, Effect, EffectId, Entry, Failure, Flow, Ignored, Input, Json, JsonObject, Outcome, Speaker,
    Start, ToolKind, Trigger, Value,
};
use serde_json::json;

use super::cast::Cast;
use super::coverage::Taken;
use super::file::{self, Action, ESCALATE, Model, Test, ToolOutcome};
use super::model::ScriptedModel;
use super::sample::sample;
use crate::Line;

/// Inputs in one turn, timers included, past which the session is taken never to rest.
const MOST_INPUTS: usize = 100_000;

/// What happened in one turn.
#[derive(Default)]
pub struct Seen {
    pub said: Vec<String>,
    pub calls: Vec<(String, BTreeMap<String, Value>)>,
    pub sent: Vec<String>,
    pub graded: BTreeSet<String>,
    /// In the last round.
    pub offered: BTreeSet<String>,
    pub model_calls: usize,
    inputs: usize,
}

pub struct Stage<'a> {
    cast: &'a Cast,
    test: &'a Test,
    taken: &'a mut Taken,
    pub flow: &'a Flow,
    pub session: Session,
    pub seen: Seen,
    pub conversation: Vec<Line>,
    /// All that a secret must never reach, and what each thing is.
    pub exposed: Vec<(&'static str, Json)>,
    now: Timestamp,
    model: ScriptedModel<'a>,
    /// Serialised, as a store would keep it.
    journal: Vec<String>,
    waits: Vec<EffectId>,
    calls: HashMap<String, usize>,
    /// The keys of the calls that were in flight at a crash.
    crashed: BTreeSet<EffectId>,
}

impl<'a> Stage<'a> {
    pub fn new(cast: &'a Cast, test: &'a Test, neutral: &'a Model, taken: &'a mut Taken) -> Self {
        Self {
            cast,
            test,
            taken,
            flow: &cast.lead,
            session: Session::default(),
            seen: Seen::default(),
            conversation: Vec::new(),
            exposed: Vec::new(),
            now: test.now.0,
            model: ScriptedModel::new(neutral),
            journal: Vec::new(),
            waits: Vec::new(),
            calls: HashMap::new(),
            crashed: BTreeSet::new(),
        }
    }

    /// Runs one turn to rest. The error says why it could not be played.
    pub fn play(&mut self, action: &Action, model: &'a Model) -> Result<(), String> {
        self.seen = Seen::default();
        self.model = ScriptedModel::new(model);
        match action {
            Action::Start => {
                let inputs = self.test.inputs.0.iter().map(|(name, value)| (name.to_string(), value.clone()));
                self.feed(self.start(&self.cast.lead.name, inputs.collect()))?;
            }
            Action::User(text) => {
                self.note("user", text);
                self.feed(Input::Message(text.clone()))?;
            }
            Action::Keys(keys) => {
                self.note("keys", keys);
                self.feed(Input::Keys(keys.clone()))?;
            }
            Action::Click(click) => self.click(click)?,
            Action::Advance(length) => {
                self.note("time", format!("{} passes", crate::picture::duration(*length)));
                return self.advance(*length);
            }
            Action::Event(event) => {
                self.note("event", &event.0.name);
                self.feed(Input::Event { name: event.0.name.clone(), values: event.0.values.clone() })?;
            }
            Action::Restart => {
                self.note("restart", "rebuilt from the journal");
                self.rebuild()?;
            }
        }
        self.advance(SignedDuration::ZERO)
    }

    /// Replaces the session with the one that its journal gives, which must be the same.
    pub fn rebuild(&mut self) -> Result<(), String> {
        let mut rebuilt = Session::default();
        let mut flow = &self.cast.lead;
        for (number, line) in (1..).zip(&self.journal) {
            let entry: Entry = serde_json::from_str(line)
                .map_err(|error| format!("entry {number} of the journal cannot be read back: {error}"))?;
            flow = self.flow_for(&entry.input).unwrap_or(flow);
            replay(flow, &mut rebuilt, &entry)
                .map_err(|error| format!("entry {number} of the journal does not replay: {error}"))?;
        }
        if rebuilt != self.session {
            return Err("the journal replays to a different state".into());
        }
        self.session = rebuilt;
        Ok(())
    }

    fn start(&self, agent: &str, inputs: JsonObject) -> Input {
        let test = self.test;
        let known =
            |label: &str| self.cast.get(agent).is_some_and(|flow| flow.attribution.contains_key(label));
        let labels = test.attribution.0.iter().filter(|(label, _)| known(label));
        Input::Start(Box::new(Start {
            version: agent.to_owned(),
            channel: test.channel,
            inputs,
            attribution: labels.map(|(label, value)| (label.to_string(), value.clone())).collect(),
            locale: test.locale.clone(),
            timezone: test.timezone.clone(),
            ..Start::default()
        }))
    }

    fn flow_for(&self, input: &Input) -> Option<&'a Flow> {
        if let Input::Start(start) = input { self.cast.get(&start.version) } else { None }
    }

    fn click(&mut self, click: &file::Click) -> Result<(), String> {
        self.note("click", format!("{} by {}", click.choice, click.by));
        let asked = self.waits.len();
        let Some(wait) = click.wait.unwrap_or(asked).checked_sub(1).and_then(|index| self.waits.get(index))
        else {
            return Err(format!("there is no such question to answer: {asked} have been put to people"));
        };
        let (choice, by, comment) = (click.choice.clone(), click.by.clone(), click.comment.clone());
        self.feed(Input::Click(Click { wait: *wait, choice, by, comment }))
    }

    /// Stops the clock at each deadline on the way, as a running server would.
    fn advance(&mut self, length: SignedDuration) -> Result<(), String> {
        let until = self.now.checked_add(length).map_err(|_| "that is too far in the future")?;
        while let Some(deadline) = self.session.deadline().filter(|deadline| *deadline <= until) {
            self.now = self.now.max(deadline);
            self.feed(Input::Tick)?;
        }
        self.now = until;
        Ok(())
    }

    fn feed(&mut self, input: Input) -> Result<(), String> {
        let mut next = Some(input);
        let mut handoff = None;
        while let Some(input) = next.take() {
            self.seen.inputs += 1;
            if self.seen.inputs > MOST_INPUTS {
                return Err(format!("the session had not come to rest after {MOST_INPUTS} inputs"));
            }
            let flow = self.flow_for(&input).unwrap_or(self.flow);
            let stepped = match (step(flow, &mut self.session, self.now, input), handoff.take()) {
                (Ok(stepped), _) => stepped,
                (Err(refusal), Some(effect)) => {
                    let outcome = Outcome::Failed(Failure::new("handoff", refusal.to_string()));
                    next = Some(Input::Returned { effect, outcome });
                    continue;
                }
                (Err(refusal), None) => return Err(format!("it was refused: {refusal}")),
            };
            self.flow = flow;
            self.record(&stepped);
            for effect in stepped.effects {
                if let Effect::Handoff { id, .. } = effect {
                    handoff = Some(id);
                }
                next = self.carry_out(effect)?.or(next);
            }
        }
        Ok(())
    }

    fn record(&mut self, stepped: &Stepped) {
        self.journal.push(json!(stepped.entry).to_string());
        let readable = stepped.redacted.as_ref().unwrap_or(&stepped.entry);
        self.exposed.push(("the readable journal", json!([readable.input, readable.parsed])));
        if std::ptr::eq(self.flow, &self.cast.lead) {
            self.taken.note(&stepped.trace);
        }
        for event in &stepped.trace {
            if let Trace::Graded(watcher, _) = event
                && matches!(self.flow[*watcher].trigger, Trigger::Evaluate(_))
            {
                self.seen.graded.insert(self.flow[*watcher].id.clone());
            }
        }
    }

    /// Gives the input that answers the effect, if one does.
    fn carry_out(&mut self, effect: Effect) -> Result<Option<Input>, String> {
        match effect {
            Effect::Heard(text) => self.exposed.push(("the transcript", text.into())),
            Effect::Say { text, speaker } => {
                self.note(if speaker == Speaker::Model { "model" } else { "agent" }, &text);
                self.exposed.push(("the transcript", text.as_str().into()));
                self.seen.said.push(text);
            }
            Effect::Understand { id, request } => {
                self.requested(json!(request));
                return Ok(Some(self.model.understand(id, &request)));
            }
            Effect::Respond { id, request, .. } => {
                self.requested(json!(request));
                let offered = request.tools.iter().map(|offer| offer.name.clone());
                self.seen.offered = offered.filter(|name| name != RECORD).collect();
                return Ok(Some(self.model.respond(id)));
            }
            Effect::Call(call) => return self.call(call).map(Some),
            Effect::Notify { text, .. } => self.send(text),
            Effect::OpenWait(wait) => {
                self.waits.push(wait.id);
                self.send(wait.text);
            }
            Effect::CloseWait { .. } => {}
            Effect::Ignored(reason @ Ignored::NoSuchButton(_)) => return Err(reason.to_string()),
            Effect::Ignored(reason) => self.note("ignored", reason.to_string()),
            Effect::Trigger { agent, .. } => self.note("trigger", agent),
            Effect::Handoff { agent, inputs, .. } => {
                self.note("handoff", &agent);
                return Ok(Some(self.start(&agent, inputs)));
            }
            Effect::Escalate { id, target, .. } => {
                self.note("escalate", target);
                return self.outcome(ESCALATE, "escalate", id, id, json!({})).map(Some);
            }
        }
        Ok(None)
    }

    fn call(&mut self, call: Call) -> Result<Input, String> {
        let tool = &self.flow[call.tool];
        self.note("tool", format!("{} {}", tool.name, Json::Object(call.shown)));
        self.seen.calls.push((tool.name.clone(), call.args));
        let kind = if matches!(tool.kind, ToolKind::Http(_)) { "http" } else { "tool" };
        Ok(match self.outcome(&tool.name, kind, call.id, call.key, sample(&tool.output, self.now))? {
            Input::Returned { effect, outcome: Outcome::Unknown(failure) } if !tool.writes => {
                Input::Returned { effect, outcome: Outcome::Failed(failure) }
            }
            input => input,
        })
    }

    fn outcome(
        &mut self,
        name: &str,
        kind: &str,
        effect: EffectId,
        key: EffectId,
        sample: Json,
    ) -> Result<Input, String> {
        let count = self.calls.entry(name.to_owned()).or_default();
        let outcomes = self.test.tools.get(name);
        let scripted = outcomes.and_then(|outcomes| outcomes.nth(*count));
        *count += 1;
        // `crash` for every call would otherwise never let a reissued one through.
        let in_order = outcomes.is_some_and(|outcomes| outcomes.len() > 1);
        let outcome = match scripted {
            Some(ToolOutcome::Crash) if self.crashed.insert(key) || in_order => {
                self.note("restart", format!("while {name} is in flight"));
                self.rebuild()?;
                return Ok(Input::Restarted);
            }
            Some(ToolOutcome::Crash) | None => Outcome::Succeeded(sample),
            Some(ToolOutcome::Returns(result)) => Outcome::Succeeded(result.clone()),
            Some(ToolOutcome::Fails { text, status }) => {
                self.note("failed", text);
                Outcome::Failed(Failure { status: *status, ..Failure::new(kind, text) })
            }
            Some(ToolOutcome::Unknown) => {
                self.note("unknown", "no answer came in time");
                Outcome::Unknown(Failure::new("timeout", "no answer came in time"))
            }
        };
        Ok(Input::Returned { effect, outcome })
    }

    fn requested(&mut self, mut request: Json) {
        self.seen.model_calls += 1;
        // The clock's digits are nobody's secret.
        request["context"]["now"].take();
        self.exposed.push(("a model request", request));
    }

    fn send(&mut self, text: String) {
        self.note("sent", &text);
        self.seen.sent.push(text);
    }

    fn note(&mut self, who: &'static str, text: impl Into<String>) {
        self.conversation.push(Line { who, text: text.into() });
    }
}
