//! Programs: flat instructions with jumps. An instruction that succeeds goes on to the next address.
//!
//! A branch of `None` means the default for that step, which for `failed` and `unknown` is the handler.

use std::fmt;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::{ActorId, Condition, Expr, Location, Pc, PlaceId, Template, ToolId, Value, VarId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instruction {
    pub op: Op,
    /// The author's id for the step or node. A `Work` has its phase's.
    pub id: Option<String>,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Op {
    Say(Template),
    /// `ask` and `keypad`.
    Ask(Ask),
    Confirm(Confirm),
    Consent {
        text: Template,
        declined: Option<Pc>,
    },
    Act(Act),
    /// The model works toward a goal until a gate passes.
    Work(Work),
    /// With no `unclear`, that answer goes to `no`.
    Judge {
        question: Template,
        no: Pc,
        unclear: Option<Pc>,
    },
    If {
        condition: Condition,
        no: Pc,
    },
    Switch {
        subject: Condition,
        cases: Vec<(Value, Pc)>,
        otherwise: Pc,
    },
    /// Reads the list once, and runs the body that follows for each item. The body ends in `NextItem`.
    Each {
        list: Expr,
        item: VarId,
        done: Pc,
    },
    /// Goes round the `Each` at this address again.
    NextItem(Pc),
    Call(CallStep),
    /// Every value is computed before any is assigned. `null` clears.
    Set(Vec<(VarId, Expr)>),
    Instruct(Template),
    Notify {
        text: Template,
        via: String,
        to: Option<Template>,
    },
    Trigger {
        agent: String,
        with: Vec<(String, Expr)>,
        at: Option<Expr>,
    },
    AskPerson(AskPerson),
    /// A duration, or a date or datetime to wait until.
    Wait(Expr),
    Jump(Pc),
    /// Runs the program there until its `Return`, then goes on.
    Gosub(Pc),
    /// Goes back to the last `Gosub`; with none, the thread is finished.
    Return,
    /// From a handler, intent or reminder into the script: the actor's other threads are cancelled and this one
    /// becomes its script, at this address.
    TakeOver(Pc),
    /// Leaves, then assigns, then enters. Entering a place that is on does nothing.
    Change {
        enter: Vec<PlaceId>,
        leave: Vec<PlaceId>,
        values: Vec<(VarId, Expr)>,
    },
    Run(ActorId),
    Transfer(ActorId),
    Handoff {
        agent: String,
        with: Vec<(String, Expr)>,
    },
    Escalate {
        target: Template,
        digits: Option<Template>,
        failed: Option<Pc>,
    },
    Done,
    End {
        text: Option<Template>,
        outcome: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub text: Template,
    pub into: VarId,
    pub mode: AskMode,
    pub again: bool,
    pub retry: Option<Template>,
    /// `None` is unlimited.
    pub tries: Option<u32>,
    pub optional: bool,
    pub failed: Option<Pc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AskMode {
    Words,
    Verbatim,
    Keypad { finish: char },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confirm {
    pub text: Template,
    /// Steps that run out jump back to the `Confirm`.
    pub declined: Option<Pc>,
    pub tries: Option<u32>,
    pub failed: Option<Pc>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Act {
    pub text: Template,
    pub tools: Vec<ToolId>,
    pub must_call: Option<ToolId>,
    pub into: Option<VarId>,
    pub rounds: u32,
    pub failed: Option<Pc>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// Passed, for rules, when the gate passes.
    pub place: PlaceId,
    pub goal: Option<Template>,
    pub collect: Vec<VarId>,
    /// Without `record`, which is offered whenever `collect` has a `from: model` variable.
    pub tools: Vec<ToolId>,
    pub check: Option<Condition>,
    pub judge: Option<Template>,
    pub rounds: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallStep {
    pub tool: ToolId,
    pub with: Vec<(String, Expr)>,
    pub into: Option<VarId>,
    pub failed: Option<Pc>,
    pub unknown: Option<Pc>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AskPerson {
    pub text: Template,
    pub via: String,
    pub to: Option<Template>,
    pub buttons: Vec<String>,
    /// A text or a list of texts. With `None`, anyone may answer.
    pub allowed: Option<Expr>,
    /// Assigned after every click, so that `until` can read it.
    pub into: Option<VarId>,
    pub until: Option<Condition>,
    /// Each runs as a thread of its own, and ends in `Return`.
    pub reminders: Vec<(SignedDuration, Pc)>,
    pub within: Option<(SignedDuration, Pc)>,
}

/// A way out of a step or watcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Port {
    Next,
    Yes,
    No,
    Unclear,
    /// Indexes a switch's `cases`.
    Case(u32),
    Else,
    Declined,
    Failed,
    Unknown,
    Expired,
    All,
    Any,
    None,
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Next => "next",
            Self::Yes => "yes",
            Self::No => "no",
            Self::Unclear => "unclear",
            Self::Case(index) => return write!(f, "case {}", index + 1),
            Self::Else => "else",
            Self::Declined => "declined",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::Expired => "expired",
            Self::All => "all",
            Self::Any => "any",
            Self::None => "none",
        })
    }
}

impl Op {
    /// Where the thread that runs this instruction at `pc` can go, defaults and handlers aside.
    pub fn exits(&self, pc: Pc) -> Vec<(Port, Pc)> {
        let next = (Port::Next, Some(pc.next()));
        let yes = (Port::Yes, Some(pc.next()));
        let exits = match self {
            Self::Ask(Ask { failed, .. }) | Self::Act(Act { failed, .. }) => {
                vec![next, (Port::Failed, *failed)]
            }
            Self::Confirm(step) => vec![yes, (Port::Declined, step.declined), (Port::Failed, step.failed)],
            Self::Consent { declined, .. } => vec![yes, (Port::Declined, declined.or(Some(pc.next())))],
            Self::Judge { no, unclear, .. } => vec![yes, (Port::No, Some(*no)), (Port::Unclear, *unclear)],
            Self::If { no, .. } => vec![yes, (Port::No, Some(*no))],
            Self::Switch { cases, otherwise, .. } => (0..)
                .zip(cases)
                .map(|(index, (_, to))| (Port::Case(index), Some(*to)))
                .chain([(Port::Else, Some(*otherwise))])
                .collect(),
            Self::Each { done, .. } => vec![next, (Port::Else, Some(*done))],
            Self::Call(step) => vec![next, (Port::Failed, step.failed), (Port::Unknown, step.unknown)],
            Self::AskPerson(step) => vec![next, (Port::Expired, step.within.map(|(_, to)| to))],
            Self::Escalate { failed, .. } => vec![(Port::Failed, *failed)],
            Self::Jump(to) | Self::TakeOver(to) | Self::NextItem(to) => vec![(Port::Next, Some(*to))],
            Self::Gosub(to) => vec![(Port::Next, Some(*to)), next],
            Self::Return | Self::Transfer(_) | Self::Handoff { .. } | Self::Done | Self::End { .. } => vec![],
            Self::Say(_)
            | Self::Work(_)
            | Self::Set(_)
            | Self::Instruct(_)
            | Self::Notify { .. }
            | Self::Trigger { .. }
            | Self::Wait(_)
            | Self::Change { .. }
            | Self::Run(_) => vec![next],
        };
        exits.into_iter().filter_map(|(port, to)| Some((port, to?))).collect()
    }

    /// The variables to which it may give a value.
    pub fn written(&self) -> Vec<VarId> {
        match self {
            Self::Ask(step) => vec![step.into],
            Self::Act(Act { into, .. })
            | Self::Call(CallStep { into, .. })
            | Self::AskPerson(AskPerson { into, .. }) => into.iter().copied().collect(),
            Self::Each { item, .. } => vec![*item],
            Self::Work(work) => work.collect.clone(),
            Self::Set(values) | Self::Change { values, .. } => values.iter().map(|(id, _)| *id).collect(),
            _ => Vec::new(),
        }
    }

    /// The word that authors write for this step; `None` for wiring that has no step of its own.
    pub fn keyword(&self) -> Option<&'static str> {
        Some(match self {
            Self::Say(_) => "say",
            Self::Ask(Ask { mode: AskMode::Keypad { .. }, .. }) => "keypad",
            Self::Ask(_) => "ask",
            Self::Confirm(_) => "confirm",
            Self::Consent { .. } => "consent",
            Self::Act(_) => "act",
            Self::Work(_) => "phase",
            Self::Judge { .. } => "judge",
            Self::If { .. } => "if",
            Self::Switch { .. } => "switch",
            Self::Each { .. } => "each",
            Self::Call(_) => "call",
            Self::Set(_) => "set",
            Self::Instruct(_) => "instruct",
            Self::Notify { .. } => "notify",
            Self::Trigger { .. } => "trigger",
            Self::AskPerson(_) => "ask_person",
            Self::Wait(_) => "wait",
            Self::Change { .. } => "change",
            Self::Run(_) => "run",
            Self::Transfer(_) => "transfer",
            Self::Handoff { .. } => "handoff",
            Self::Escalate { .. } => "escalate",
            Self::Done => "done",
            Self::End { .. } => "end",
            Self::NextItem(_) | Self::Jump(_) | Self::Gosub(_) | Self::Return | Self::TakeOver(_) => {
                return None;
            }
        })
    }
}
