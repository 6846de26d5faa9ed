//! An upper bound on the model calls of one turn.

use onbook_flow::{ActorId, Flow, Limits, Op, Pc, Source, Trigger};

use crate::talk::REPLY_ROUNDS;

/// The most model calls that one turn can take under the default limits, outages aside.
pub fn most_model_calls(flow: &Flow) -> usize {
    let ahead = calls_ahead(flow);
    let from = |pc: Pc| ahead[pc.index()];
    let dearest_reaction =
        |reactions: &[(_, Pc)]| reactions.iter().map(|(_, pc)| from(*pc)).max().unwrap_or(0);
    let reactions = |watchers: &[onbook_flow::WatcherId]| -> usize {
        watchers.iter().map(|watcher| dearest_reaction(&flow[*watcher].reactions)).sum()
    };
    // One place of each lane can be on at a time.
    let mut lanes = std::collections::BTreeMap::new();
    for place in &flow.places {
        let most: &mut usize = lanes.entry((place.actor, &place.lane)).or_default();
        *most = reactions(&place.watchers).max(*most);
    }
    let reacting: usize =
        lanes.values().copied().chain(flow.actors.iter().map(|actor| reactions(&actor.watchers))).sum();

    let has_tools = !flow.free_tools.is_empty()
        || flow.actors.iter().any(|actor| !actor.tools.is_empty())
        || flow.places.iter().any(|place| !place.tools.is_empty());
    let tests_done = has_tools && flow.actors.iter().any(|actor| actor.done_when.is_some());
    let reply = if has_tools { REPLY_ROUNDS as usize } else { 1 } + usize::from(tests_done);
    let understands = !flow.code.is_empty()
        || !flow.intents.is_empty()
        || flow.starts_when.is_some()
        || flow.variables.iter().any(|variable| variable.from == Source::User)
        || flow.actors.iter().any(|actor| actor.when.is_some() || actor.done_when.is_some())
        || flow.watchers.iter().any(|watcher| matches!(watcher.trigger, Trigger::Evaluate(_)));
    let most = usize::from(understands) + reply + reacting + ahead.iter().copied().max().unwrap_or(0);

    let judges =
        |op: &Op| matches!(op, Op::Judge { .. }) || matches!(op, Op::Work(work) if work.judge.is_some());
    if flow.code.iter().any(|instruction| judges(&instruction.op)) {
        most
    } else {
        most.min(2 + Limits::default().rounds)
    }
}

fn own_calls(op: &Op) -> usize {
    match op {
        Op::Judge { .. } => 1,
        Op::Act(act) if act.tools.is_empty() && act.into.is_none() => 1,
        Op::Act(act) => act.rounds as usize,
        Op::Work(work)
            if work.goal.is_none()
                && work.collect.is_empty()
                && work.check.is_none()
                && work.judge.is_none() =>
        {
            0
        }
        Op::Work(work) if work.judge.is_some() => 2 * work.rounds as usize + 1,
        Op::Work(work) => work.rounds as usize,
        _ => 0,
    }
}

/// Where a turn can go on to from an instruction, without the user or a person in between.
fn successors(flow: &Flow, pc: Pc, actors_next: &[Pc]) -> Vec<Pc> {
    let op = &flow[pc].op;
    let entry = |actor: ActorId| flow[actor].entry;
    let mut next: Vec<Pc> = match op {
        Op::Confirm(_) | Op::Consent { .. } | Op::AskPerson(_) | Op::NextItem(_) => return Vec::new(),
        Op::Ask(ask) if ask.again || flow[ask.into].secret => return Vec::new(),
        Op::Change { enter, .. } => enter.iter().filter_map(|place| flow[*place].entry).collect(),
        Op::Run(actor) | Op::Transfer(actor) => entry(*actor).into_iter().collect(),
        Op::Done => actors_next.to_vec(),
        _ => Vec::new(),
    };
    next.extend(op.exits(pc).into_iter().map(|(_, to)| to));
    next
}

/// For each instruction, the most calls from there until the session rests. A cycle holds somewhere, so it is
/// counted once; a loop over a list that calls the model is counted up to the limit on rounds.
fn calls_ahead(flow: &Flow) -> Vec<usize> {
    let follows =
        |id: ActorId| flow[id].when.is_some() || flow.actors.iter().any(|actor| actor.next == Some(id));
    let actors_next: Vec<Pc> = (0..flow.actors.len())
        .map(ActorId::new)
        .filter(|id| follows(*id))
        .filter_map(|id| flow[id].entry)
        .collect();
    let mut ahead = vec![0; flow.code.len()];
    let mut visited = vec![false; flow.code.len()];
    let mut stack: Vec<(Pc, bool)> =
        (0..flow.code.len()).rev().map(|index| (Pc::new(index), false)).collect();
    while let Some((pc, returning)) = stack.pop() {
        if !returning && std::mem::replace(&mut visited[pc.index()], true) {
            continue;
        }
        let next = successors(flow, pc, &actors_next);
        if !returning {
            stack.push((pc, true));
            stack.extend(next.into_iter().map(|to| (to, false)));
            continue;
        }
        let costs = next.iter().map(|to| ahead[to.index()]);
        let op = &flow[pc].op;
        ahead[pc.index()] = own_calls(op)
            + match op {
                Op::Gosub(_) | Op::Run(_) | Op::Change { .. } => {
                    costs.fold(0, usize::saturating_add).min(Limits::default().model_calls)
                }
                Op::Each { done, .. } if ahead[pc.next().index()] > 0 => {
                    Limits::default().rounds + ahead[done.index()]
                }
                _ => costs.max().unwrap_or(0),
            };
    }
    ahead
}
