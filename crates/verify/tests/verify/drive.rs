//! Steps a session by hand, for what a test file cannot say: an input in mid-turn, or the inside of an effect.

use jiff::{SignedDuration, Timestamp};
use onbook_engine::{Refusal, Session, replay, step};
use onbook_flow::model::{Respond, Response, ToolCall, Understanding};
use onbook_flow::{Call, Click, Effect, EffectId, Entry, Flow, Input, Json, Outcome, Start, Wait};
use onbook_lang::compile_str;
use serde_json::json;

pub struct Drive {
    pub flow: Flow,
    pub session: Session,
    pub now: Timestamp,
    pub journal: Vec<String>,
    /// All of them, since the start.
    pub effects: Vec<Effect>,
}

impl Drive {
    pub fn new(agent: &str) -> Self {
        Self::with(agent, Start::default())
    }

    pub fn with(agent: &str, start: Start) -> Self {
        let flow = crate::flow(compile_str(&format!("name: driven\n{agent}")));
        let now = "2027-03-01T09:00:00Z".parse().unwrap();
        let mut drive =
            Self { flow, session: Session::default(), now, journal: Vec::new(), effects: Vec::new() };
        drive.feed(Input::Start(Box::new(start)));
        drive
    }

    pub fn try_feed(&mut self, input: Input) -> Result<Vec<Effect>, Refusal> {
        let stepped = step(&self.flow, &mut self.session, self.now, input)?;
        self.journal.push(json!(stepped.entry).to_string());
        self.effects.extend(stepped.effects.iter().cloned());
        Ok(stepped.effects)
    }

    #[track_caller]
    pub fn feed(&mut self, input: Input) -> Vec<Effect> {
        self.try_feed(input).unwrap()
    }

    #[track_caller]
    pub fn user(&mut self, text: &str) -> Vec<Effect> {
        self.feed(Input::Message(text.into()))
    }

    /// Answers the latest request to understand.
    #[track_caller]
    pub fn understood(&mut self, understanding: Json) {
        let effect =
            self.latest(|effect| if let Effect::Understand { id, .. } = effect { Some(*id) } else { None });
        self.feed(Input::Understood {
            effect,
            understanding: serde_json::from_value::<Understanding>(understanding).unwrap(),
        });
    }

    /// Answers the latest round, with calls that take no arguments.
    #[track_caller]
    pub fn reply(&mut self, text: &str, tools: &[&str]) {
        let call = |name: &&str| ToolCall { name: (*name).into(), args: json!({}), ..ToolCall::default() };
        let response = Response { text: text.into(), calls: tools.iter().map(call).collect() };
        self.feed(Input::Responded { effect: self.round().0, response });
    }

    /// Answers the latest call or escalation.
    #[track_caller]
    pub fn returned(&mut self, outcome: Outcome) {
        let effect = self.latest(|effect| match effect {
            Effect::Call(Call { id, .. }) | Effect::Escalate { id, .. } => Some(*id),
            _ => None,
        });
        self.feed(Input::Returned { effect, outcome });
    }

    #[track_caller]
    pub fn succeeded(&mut self) {
        self.returned(Outcome::Succeeded(json!({"ok": "it worked"})));
    }

    #[track_caller]
    pub fn click(&mut self, wait: EffectId, choice: &str, by: &str) -> Vec<Effect> {
        self.feed(Input::Click(Click { wait, choice: choice.into(), by: by.into(), comment: None }))
    }

    /// The process dies, and comes back after a time with only the journal.
    pub fn crash_for(&mut self, length: SignedDuration) {
        let mut rebuilt = Session::default();
        for line in &self.journal {
            replay(&self.flow, &mut rebuilt, &serde_json::from_str::<Entry>(line).unwrap()).unwrap();
        }
        assert!(rebuilt == self.session);
        self.session = rebuilt;
        self.now += length;
        self.feed(Input::Restarted);
    }

    #[track_caller]
    pub fn round(&self) -> (EffectId, &Respond) {
        self.latest(|effect| {
            if let Effect::Respond { id, request, .. } = effect { Some((*id, &**request)) } else { None }
        })
    }

    #[track_caller]
    pub fn wait(&self) -> Wait {
        self.latest(|effect| if let Effect::OpenWait(wait) = effect { Some(wait.clone()) } else { None })
    }

    pub fn said(&self) -> Vec<&str> {
        self.all(|effect| if let Effect::Say { text, .. } = effect { Some(text.as_str()) } else { None })
    }

    pub fn heard(&self) -> Vec<&str> {
        self.all(|effect| if let Effect::Heard(text) = effect { Some(text.as_str()) } else { None })
    }

    pub fn calls(&self) -> Vec<&Call> {
        self.all(|effect| if let Effect::Call(call) = effect { Some(call) } else { None })
    }

    pub fn variable(&self, name: &str) -> Json {
        self.session.variables(&self.flow).remove(name).unwrap_or_default()
    }

    pub fn all<'a, T>(&'a self, pick: impl Fn(&'a Effect) -> Option<T>) -> Vec<T> {
        self.effects.iter().filter_map(pick).collect()
    }

    #[track_caller]
    pub fn latest<'a, T>(&'a self, pick: impl Fn(&'a Effect) -> Option<T>) -> T {
        self.all(pick).pop().expect("there has been no such effect")
    }
}
