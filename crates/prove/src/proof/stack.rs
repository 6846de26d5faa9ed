//! Which actors can be current while another has not finished.

use std::collections::BTreeSet;

use onbook_flow::{ActorId, Flow, Focus, Op};

use super::shape::{Context, Shape};
use crate::steps::{actors, addresses};

/// Each list is by actor.
#[derive(Default)]
pub struct Stack {
    /// It can start other than by `run`.
    pub stands_alone: Vec<bool>,
    /// It is never left by routing: it is strict, or so is all that runs it.
    pub strict: Vec<bool>,
    /// Those that can be current while it is interrupted, and while it runs another.
    interrupters: Vec<BTreeSet<ActorId>>,
    callees: Vec<BTreeSet<ActorId>>,
    /// The `run` steps that can be taken while it is current.
    runners: Vec<Vec<Context>>,
}

impl Stack {
    pub fn new(flow: &Flow, shape: &Shape) -> Self {
        let count = flow.actors.len();
        let mut stands_alone: Vec<bool> =
            actors(flow).map(|actor| actor.0 == 0 || flow[actor].when.is_some()).collect();
        let mut leads: Vec<Vec<ActorId>> =
            flow.actors.iter().map(|actor| Vec::from_iter(actor.next)).collect();
        leads.iter().flatten().for_each(|next| stands_alone[next.index()] = true);
        let (mut called, mut runners) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for (pc, op) in addresses(flow) {
            let (Op::Run(to) | Op::Transfer(to), context) = (op, shape.context(pc)) else { continue };
            stands_alone[to.index()] |= matches!(op, Op::Transfer(_));
            for from in actors(flow).filter(|from| context.actor.is_none_or(|actor| actor == *from)) {
                leads[from.index()].push(*to);
                if matches!(op, Op::Run(_)) {
                    called[from.index()].push(*to);
                    runners[from.index()].push(context);
                    // An actor that is resumed brings along the one that ran it.
                    leads[to.index()].push(from);
                }
            }
        }
        let mut strict: Vec<bool> = flow.actors.iter().map(|actor| actor.focus == Focus::Strict).collect();
        let inherits = |strict: &[bool], index: usize| {
            let is_strict = |run: &onbook_flow::Pc| {
                shape.context(*run).actor.is_some_and(|runner| strict[runner.index()])
            };
            !strict[index] && !stands_alone[index] && shape.runs[index].iter().all(is_strict)
        };
        while let Some(index) = (0..count).find(|index| inherits(&strict, *index)) {
            strict[index] = true;
        }
        let beyond = |actor: ActorId, mut open: Vec<ActorId>| {
            let mut found = BTreeSet::new();
            while let Some(other) = open.pop() {
                if other != actor && found.insert(other) {
                    open.extend(&leads[other.index()]);
                }
            }
            found
        };
        let interrupters = |actor: ActorId| {
            // A flexible actor is dropped instead, unless it is joined to a persistent one.
            let is_chained = !called[actor.index()].is_empty() || !shape.runs[actor.index()].is_empty();
            let stays = !strict[actor.index()] && (flow[actor].focus == Focus::Persistent || is_chained);
            beyond(actor, actors(flow).filter(|other| stays && flow[*other].when.is_some()).collect())
        };
        let interrupters = actors(flow).map(interrupters).collect();
        let callees = actors(flow).map(|actor| beyond(actor, called[actor.index()].clone())).collect();
        Self { stands_alone, strict, interrupters, callees, runners }
    }

    /// Whether `other` can be current while `actor` waits. What a `run` leads to does not count where `is_followed`
    /// says that it comes back with the step itself.
    pub fn is_above(&self, other: ActorId, actor: ActorId, is_followed: impl Fn(&Context) -> bool) -> bool {
        self.interrupters[actor.index()].contains(&other)
            || (self.callees[actor.index()].contains(&other)
                && !self.runners[actor.index()].iter().all(is_followed))
    }
}
