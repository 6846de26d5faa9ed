//! Threads that start at most once in a session, and so cannot meet what an earlier run of theirs has counted.

use std::collections::BTreeSet;

use onbook_flow::{Flow, Handler, Op, Pc, PlaceId, Trigger};

use super::shape::{Context, Shape, closure};
use crate::steps::addresses;

pub fn entries(flow: &Flow, shape: &Shape, roots: &[(Pc, Context)]) -> BTreeSet<Pc> {
    let mut once = BTreeSet::from_iter(flow.handlers.built_in.get(&Handler::Ended).copied());
    let restarts = |(_, op): (Pc, &Op)| matches!(op, Op::TakeOver(_) | Op::Run(_) | Op::Transfer(_));
    if let [actor] = &flow.actors[..]
        && actor.id.is_empty()
        && !addresses(flow).any(restarts)
    {
        let unowned = roots.iter().filter(|(_, context)| context.actor.is_none()).map(|(entry, _)| *entry);
        let handled = closure(unowned, |pc| shape.next[pc.index()].clone());
        let does = |is_it: fn(&Op) -> bool, among: &BTreeSet<Pc>| among.iter().any(|pc| is_it(&flow[*pc].op));
        // Only another handler's `done` can get a session past its `cancel`.
        let cancel = flow.handlers.built_in.get(&Handler::Cancel).copied();
        let own = closure(cancel, |pc| shape.next[pc.index()].clone());
        once.extend(cancel.filter(|_| {
            !does(|op| *op == Op::Done, &(&handled - &own))
                && !does(|op| matches!(op, Op::Change { .. }), &own)
        }));
        if !does(|op| matches!(op, Op::Change { .. }), &handled) {
            once.extend(of_places(flow, shape));
        }
    }
    // An entry that is also jumped to, or shared, is no sign that a thread is new.
    for to in shape.next.iter().flatten() {
        once.remove(to);
    }
    let mut seen = BTreeSet::new();
    for (entry, _) in roots.iter().filter(|(entry, _)| !seen.insert(*entry)) {
        once.remove(entry);
    }
    once
}

/// The entry actions and time limits of places that come on at most once: phases, and states that are never left.
fn of_places(flow: &Flow, shape: &Shape) -> Vec<Pc> {
    let (mut left, mut entered) = (BTreeSet::new(), vec![BTreeSet::new(); flow.places.len()]);
    for (_, op) in addresses(flow) {
        if let Op::Change { enter, leave, .. } = op {
            left.extend(leave.iter().copied());
            enter.iter().for_each(|place| _ = entered[shape.lanes[place.index()]].insert(*place));
        }
    }
    let mut once = Vec::new();
    for (index, place) in flow.places.iter().enumerate() {
        if left.contains(&PlaceId::new(index)) || (place.listed && entered[shape.lanes[index]].len() > 1) {
            continue;
        }
        let watchers = place.watchers.iter().map(|id| &flow[*id]);
        let limits =
            watchers.filter(|watcher| matches!(watcher.trigger, Trigger::Elapsed(_)) && !watcher.repeat);
        once.extend(
            limits.flat_map(|watcher| &watcher.reactions).map(|(_, entry)| *entry).chain(place.entry),
        );
    }
    once
}
