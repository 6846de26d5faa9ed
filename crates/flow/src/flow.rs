//! The compiled form. It says nothing of the style that the agent was written in.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::{
    ActorId, Expr, Instruction, Location, Pattern, Pc, PlaceId, Port, Template, Tool, ToolId, Type, VarId,
    WatcherId, Wording,
};

/// The connection that always exists, for staff's questions and notices.
pub const INBOX: &str = "inbox";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    pub name: String,
    pub description: Option<String>,
    pub prompt: Option<Template>,
    pub locale: String,
    pub timezone: String,
    #[serde(default)]
    pub wording: Wording,
    /// Each label that the caller may set, with its values.
    pub attribution: BTreeMap<String, Vec<String>>,
    pub expires: SignedDuration,
    /// Until this is judged true no actor has started, and the agent talks under its prompt.
    pub starts_when: Option<Template>,
    pub variables: Vec<Variable>,
    /// The variable `error`, which the engine sets before it runs a `failed` or `unknown` branch or handler.
    pub error: VarId,
    pub tools: Vec<Tool>,
    /// What a free-form reply is offered when no actor is current: the tools that the script never names.
    pub free_tools: Vec<ToolId>,
    pub collected: Collected,
    pub rules: Vec<Rule>,
    pub handlers: Handlers,
    pub intents: Vec<Intent>,
    /// Never empty: an agent written with no actors has one, with an empty id. The first one starts.
    pub actors: Vec<Actor>,
    pub places: Vec<Place>,
    /// In the order that their reactions run.
    pub watchers: Vec<Watcher>,
    pub code: Vec<Instruction>,
    /// The source files, relative to the agent's folder.
    pub files: Vec<String>,
}

impl Flow {
    /// The connections through which it reaches people, beside the inbox.
    pub fn vias(&self) -> impl Iterator<Item = &str> {
        let vias = self.code.iter().filter_map(|instruction| match &instruction.op {
            crate::Op::Notify { via, .. } => Some(via.as_str()),
            crate::Op::AskPerson(ask) => Some(ask.via.as_str()),
            _ => None,
        });
        vias.filter(|via| *via != INBOX)
    }

    pub fn handles_events(&self) -> bool {
        let mut handlers = self.actors.iter().map(|actor| &actor.handlers).chain([&self.handlers]);
        handlers.any(|handlers| !handlers.events.is_empty())
            || self.watchers.iter().any(|watcher| matches!(watcher.trigger, Trigger::Event(_)))
    }

    /// Every connection that it names, with repeats.
    pub fn connections(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().filter_map(Tool::connection).chain(self.vias())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Two actors may each have their own variable of one name.
    pub name: String,
    pub location: Location,
    pub ty: Type,
    pub from: Source,
    pub description: Option<String>,
    /// Constant.
    pub default: Option<Expr>,
    /// Reads the new value under the variable's own name.
    pub valid: Option<Condition>,
    pub pattern: Option<Pattern>,
    pub options: Option<Options>,
    /// Declared secret, or assigned anywhere from an expression that reads a secret.
    pub secret: bool,
    /// The actor whose end clears it.
    pub owner: Option<ActorId>,
    /// The first step that asks for it.
    pub asked_at: Option<Pc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    User,
    Model,
    Input,
    Flow,
    Tool(ToolId),
}

/// The options of a choice, when they are computed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub list: Expr,
    /// Its holes read the item as `Local(0)`. Without it, the item is its own label.
    pub label: Option<Template>,
    /// The variable is a list, and holds any number of them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub several: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub expr: Expr,
    /// As the author wrote it.
    pub source: String,
}

/// Which values prompts list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Collected {
    /// What the user and the model have supplied.
    Supplied,
    /// Exactly these; `collected: false` is the empty list.
    Only(Vec<VarId>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    pub id: String,
    pub location: Location,
    pub prompt: Option<Template>,
    pub when: Option<String>,
    pub focus: Focus,
    /// `None` for a free-form actor.
    pub entry: Option<Pc>,
    pub done_when: Option<Template>,
    pub next: Option<ActorId>,
    /// What its free-form replies are offered, beside the tools of the places that are on.
    pub tools: Vec<ToolId>,
    pub collected: Collected,
    /// The variables that it owns.
    pub variables: Vec<VarId>,
    /// Tried before the agent's.
    pub handlers: Handlers,
    /// Those that no place gates, the members of such groups included.
    pub watchers: Vec<WatcherId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Focus {
    Flexible,
    Persistent,
    Strict,
}

/// Each handler's steps end in `Return`; the engine does what follows when they run out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Handlers {
    pub built_in: BTreeMap<Handler, Pc>,
    pub events: BTreeMap<String, Pc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Handler {
    Failed,
    Unknown,
    TooLate,
    Human,
    Silence,
    Cancel,
    Ended,
}

impl Handler {
    pub const ALL: [Self; 7] =
        [Self::Failed, Self::Unknown, Self::TooLate, Self::Human, Self::Silence, Self::Cancel, Self::Ended];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::TooLate => "too_late",
            Self::Human => "human",
            Self::Silence => "silence",
            Self::Cancel => "cancel",
            Self::Ended => "ended",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub id: String,
    pub when: String,
    /// Steps that end in `Return`.
    pub entry: Pc,
}

/// Somewhere a session can be: a phase or a state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub id: String,
    pub location: Location,
    pub actor: ActorId,
    /// Entering a place leaves the one of the same actor and lane.
    pub lane: String,
    /// Listed among the session's `states` while it is on. A phase is not; it shows as where the session is `at`.
    pub listed: bool,
    /// Added to every reply's instructions while it is on.
    pub prompt: Option<Template>,
    /// Offered to free-form replies while it is on.
    pub tools: Vec<ToolId>,
    /// Holds `states.ID.value`; cleared on leaving.
    pub value: Option<VarId>,
    /// Runs on entry, as a thread that the place owns, before the thread that entered it goes on.
    pub entry: Option<Pc>,
    /// Visible while it is on, the members of groups included.
    pub watchers: Vec<WatcherId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watcher {
    pub id: String,
    pub location: Location,
    pub actor: ActorId,
    pub trigger: Trigger,
    /// React to every answer, not only to one that differs from the last.
    pub repeat: bool,
    /// At most one program for each port, ending in `Return`. Events react on [`Port::Next`].
    pub reactions: Vec<(Port, Pc)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Trigger {
    Evaluate(Template),
    Watch(Condition),
    /// Of evaluations and watches.
    Group(Vec<WatcherId>),
    Silence(SignedDuration),
    Elapsed(SignedDuration),
    Event(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    pub location: Location,
    /// A tool for `call`; anything else for `reach`.
    pub subject: Mark,
    pub after: Option<Mark>,
    pub only_if: Option<Condition>,
    pub at_most: Option<u32>,
    pub per: Option<Condition>,
}

/// Something that a rule can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mark {
    Tool(ToolId),
    /// The instruction that carries the step's id.
    Step(Pc),
    Place(PlaceId),
    /// Reached when it reacts, and passed on `yes`, `all`, `any` or an event.
    Watcher(WatcherId),
    Actor(ActorId),
}
