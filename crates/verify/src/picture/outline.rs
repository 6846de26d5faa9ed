//! The steps of a flow and where each leads, with the wiring between them taken out.

use std::collections::{BTreeMap, BTreeSet};

use onbook_flow::{ActorId, Flow, Handlers, Op, Pc, PlaceId, Port, Trigger, WatcherId, Work};

use super::wording::{duration, exit_name};

/// Something that the author wrote, and that a session can arrive at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Step(Pc),
    Place(PlaceId),
    Actor(ActorId),
}

pub struct Exit {
    /// Empty for a step's only way on.
    pub name: String,
    /// In the order that they run.
    pub targets: Vec<Target>,
}

/// What starts a program.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Script(ActorId),
    Place(PlaceId),
    Reaction(WatcherId, Port),
    /// A handler or an intent, with the actor that has it unless it is the agent's.
    Handler {
        actor: Option<ActorId>,
        title: String,
    },
}

pub struct Program {
    pub origin: Origin,
    pub first: Vec<Target>,
    /// The steps that it reaches and no earlier program does, in the order of their addresses.
    pub steps: Vec<Pc>,
}

/// Every program of the flow, each actor's together.
pub fn programs(flow: &Flow) -> Vec<Program> {
    let mut entries = vec![Vec::new(); flow.actors.len()];
    for (index, actor) in flow.actors.iter().enumerate() {
        entries[index].extend(actor.entry.map(|entry| (Origin::Script(ActorId::new(index)), entry)));
    }
    for (index, place) in flow.places.iter().enumerate() {
        entries[place.actor.index()]
            .extend(place.entry.map(|entry| (Origin::Place(PlaceId::new(index)), entry)));
    }
    for (index, watcher) in flow.watchers.iter().enumerate() {
        for (port, entry) in &watcher.reactions {
            entries[watcher.actor.index()].push((Origin::Reaction(WatcherId::new(index), *port), *entry));
        }
    }
    let mut entries: Vec<_> = entries.into_iter().flatten().collect();
    entries.extend(handlers(flow));

    let mut claimed = BTreeSet::new();
    let outline = |(origin, entry)| {
        let first = targets(flow, entry);
        let mut steps = Vec::new();
        let mut open = first.clone();
        while let Some(target) = open.pop() {
            if let Target::Step(pc) = target
                && claimed.insert(pc)
            {
                steps.push(pc);
                open.extend(exits(flow, pc).into_iter().flat_map(|exit| exit.targets));
            }
        }
        steps.sort();
        Program { origin, first, steps }
    };
    entries.into_iter().map(outline).collect()
}

/// The handlers and intents, with their entries.
pub fn handlers(flow: &Flow) -> Vec<(Origin, Pc)> {
    let listed = |actor: Option<ActorId>, handlers: &Handlers| -> Vec<(Origin, Pc)> {
        let built_in = handlers.built_in.iter().map(|(kind, pc)| (format!("on {}", kind.keyword()), *pc));
        let events = handlers.events.iter().map(|(name, pc)| (format!("on event {name}"), *pc));
        built_in.chain(events).map(|(title, pc)| (Origin::Handler { actor, title }, pc)).collect()
    };
    let mut found = Vec::new();
    for (index, actor) in flow.actors.iter().enumerate() {
        found.extend(listed(Some(ActorId::new(index)), &actor.handlers));
    }
    found.extend(listed(None, &flow.handlers));
    found.extend(flow.intents.iter().map(|intent| {
        (
            Origin::Handler { actor: None, title: format!("intent {}: {}", intent.id, intent.when) },
            intent.entry,
        )
    }));
    found
}

/// Where the step at `pc` leads. A branch that just runs out has no targets.
pub fn exits(flow: &Flow, pc: Pc) -> Vec<Exit> {
    let op = &flow[pc].op;
    let unnamed = |targets| Exit { name: String::new(), targets };
    let mut found: Vec<_> = op
        .exits(pc)
        .into_iter()
        .map(|(port, to)| Exit { name: exit_name(op, port), targets: targets(flow, to) })
        .collect();
    match op {
        Op::AskPerson(step) => found.extend(step.reminders.iter().map(|(after, to)| Exit {
            name: format!("reminder at {}", duration(*after)),
            targets: targets(flow, *to),
        })),
        Op::Change { enter, .. } => found.extend(
            enter.iter().map(|place| Exit { name: "enters".into(), targets: vec![Target::Place(*place)] }),
        ),
        Op::Run(actor) => found.push(Exit { name: "runs".into(), targets: vec![Target::Actor(*actor)] }),
        Op::Transfer(actor) => found.push(unnamed(vec![Target::Actor(*actor)])),
        _ => {}
    }
    found
}

/// What a thread at `pc` comes to first, on each of the paths that it takes in turn. A plain move into a place
/// and a gate that waits for nothing are wiring too.
fn targets(flow: &Flow, pc: Pc) -> Vec<Target> {
    let mut found = Vec::new();
    let mut seen = BTreeSet::new();
    let mut open = vec![pc];
    while let Some(pc) = open.pop() {
        let Some(instruction) = flow.code.get(pc.index()).filter(|_| seen.insert(pc)) else { continue };
        match &instruction.op {
            Op::Change { enter, leave, values }
                if leave.is_empty()
                    && values.is_empty()
                    && instruction
                        .id
                        .as_ref()
                        .is_none_or(|id| enter.iter().any(|place| flow[*place].id == *id)) =>
            {
                found.extend(enter.iter().copied().map(Target::Place));
                open.push(pc.next());
            }
            Op::Work(Work { goal: None, check: None, judge: None, collect, .. }) if collect.is_empty() => {
                open.push(pc.next());
            }
            op if op.keyword().is_none() => open.extend(op.exits(pc).into_iter().rev().map(|(_, to)| to)),
            _ => found.push(Target::Step(pc)),
        }
    }
    found
}

/// The group of each watcher that is a member of one.
pub fn groups(flow: &Flow) -> BTreeMap<WatcherId, WatcherId> {
    let mut found = BTreeMap::new();
    for (index, watcher) in flow.watchers.iter().enumerate() {
        if let Trigger::Group(members) = &watcher.trigger {
            found.extend(members.iter().map(|member| (*member, WatcherId::new(index))));
        }
    }
    found
}
