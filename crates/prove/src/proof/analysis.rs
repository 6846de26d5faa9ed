//! Spreading stores through the flow until nothing more is reached.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use onbook_flow::{ActorId, Channel, Expr, Flow, Handler, Mark, Op, Pc, PlaceId, Port, Value, WatcherId};

use super::Slice;
use super::interference::{Interference, Onlooker};
use super::shape::{CANCEL, Context};
use super::store::{COUNT, MET, PASSED, Store, Stores, UNMET};
use crate::steps;

/// Stores that are followed from each node, on average, before the analysis gives up.
const VISITS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Step(Pc),
    /// The pool of stores with which a thread can start while the place is on.
    Place(PlaceId),
    /// Likewise while the actor is current, or none is.
    Actor(Option<ActorId>),
    /// Likewise until `starts_when` holds.
    Dormant,
    Finished(ActorId),
    Cancelled(ActorId),
}

impl Node {
    fn count(flow: &Flow) -> usize {
        Self::Dormant.index(flow) + 1
    }

    pub fn index(self, flow: &Flow) -> usize {
        let actors = flow.code.len() + flow.places.len();
        match self {
            Self::Step(pc) => pc.index(),
            Self::Place(place) => flow.code.len() + place.index(),
            Self::Finished(actor) => actors + 3 * actor.index(),
            Self::Cancelled(actor) => actors + 3 * actor.index() + 1,
            Self::Actor(Some(actor)) => actors + 3 * actor.index() + 2,
            Self::Actor(None) => actors + 3 * flow.actors.len(),
            Self::Dormant => actors + 3 * flow.actors.len() + 1,
        }
    }

    fn at(flow: &Flow, index: usize) -> Self {
        let Some(index) = index.checked_sub(flow.code.len()) else { return Self::Step(Pc::new(index)) };
        let Some(index) = index.checked_sub(flow.places.len()) else {
            return Self::Place(PlaceId::new(index));
        };
        match (ActorId::new(index / 3), index % 3) {
            (actor, 0) if actor.index() == flow.actors.len() => Self::Actor(None),
            (actor, _) if actor.index() == flow.actors.len() => Self::Dormant,
            (actor, 0) => Self::Finished(actor),
            (actor, 1) => Self::Cancelled(actor),
            (actor, _) => Self::Actor(Some(actor)),
        }
    }
}

/// Who comes to a rule's subject.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum By {
    Script,
    Model,
}

/// All that may happen. Nodes are given by index.
#[derive(Default)]
pub struct Reach {
    /// It gave up, and the rest proves nothing.
    pub capped: bool,
    /// The nodes at which the rule may refuse the script.
    pub breaches: BTreeSet<usize>,
    /// The rule may refuse the model.
    pub refuses_model: bool,
    /// The count under some value of `per` may run out.
    pub depends_on_per: bool,
    pub reached: Vec<bool>,
    /// Whether the rule's `after` may be unmet at each node.
    pub unmet: Vec<bool>,
    /// The nodes that lead to each.
    pub sources: Vec<Vec<usize>>,
    pub ports: BTreeSet<(Pc, Port)>,
    pub reactions: BTreeSet<(WatcherId, Port)>,
}

impl Reach {
    /// How many nodes lie between each and the nearest of these, by way of those that are `open`.
    pub fn distances(
        &self,
        to: impl IntoIterator<Item = usize>,
        open: impl Fn(usize) -> bool,
    ) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.sources.len()];
        let mut queue: std::collections::VecDeque<_> = to.into_iter().map(|node| (node, 0)).collect();
        while let Some((node, distance)) = queue.pop_front() {
            if distances[node].is_none() && open(node) {
                distances[node] = Some(distance);
                queue.extend(self.sources[node].iter().map(|source| (*source, distance + 1)));
            }
        }
        distances
    }
}

pub struct Analysis<'s> {
    pub flow: &'s Flow,
    pub slice: &'s Slice<'s>,
    pub interference: Interference,
    pub reach: Reach,
    stores: Vec<Stores>,
    targets: Vec<Vec<usize>>,
    queue: BinaryHeap<Reverse<usize>>,
    pub current: usize,
    pub is_starting: bool,
    /// By actor: whether it can be left with no thread, which in a task finishes it.
    pub idles: Vec<bool>,
    ended: Vec<Pc>,
    /// The entry of the thread that alone comes to the rule's subject, if it starts at most once.
    pub counter: Option<Pc>,
}

fn sole_counter(slice: &Slice) -> Option<Pc> {
    let (flow, shape, subject) = (slice.ground.flow, &slice.ground.shape, slice.subject()?.subject);
    let is_site = |(pc, op): &(Pc, &Op)| match (subject, op) {
        (Mark::Tool(tool), Op::Call(step)) => step.tool == tool,
        (Mark::Tool(tool), _) => steps::offered(op).contains(&tool),
        _ => subject == Mark::Step(*pc),
    };
    let threads: BTreeSet<Option<Pc>> = match subject {
        Mark::Watcher(id) => flow[id].reactions.iter().map(|(_, entry)| Some(*entry)).collect(),
        Mark::Tool(tool) if steps::is_free(flow, tool) => return None,
        _ => steps::addresses(flow).filter(is_site).map(|(pc, _)| shape.context(pc).thread).collect(),
    };
    threads.first().copied()?.filter(|entry| threads.len() == 1 && shape.once.contains(entry))
}

/// See [`Interference::new`] for `wary`. What an `earlier` analysis did not reach cannot interfere.
pub fn analyse(slice: &Slice, wary: bool, earlier: Option<&Reach>) -> Reach {
    let flow = slice.ground.flow;
    let nodes = Node::count(flow);
    let mut analysis = Analysis {
        flow,
        slice,
        interference: Interference::new(slice, wary, earlier.map(|reach| &reach.reached[..])),
        reach: Reach { unmet: vec![false; nodes], sources: vec![Vec::new(); nodes], ..Reach::default() },
        stores: vec![Stores::default(); nodes],
        targets: vec![Vec::new(); nodes],
        queue: BinaryHeap::new(),
        current: Node::Dormant.index(flow),
        is_starting: false,
        idles: steps::actors(flow).map(|actor| super::junctions::idles(slice.ground, actor)).collect(),
        ended: steps::handlers(flow, None, Handler::Ended),
        counter: sole_counter(slice),
    };
    analysis.start();
    let mut budget = VISITS * nodes;
    while let Some(Reverse(index)) = analysis.queue.pop() {
        let fresh = analysis.stores[index].0.iter_mut().filter(|(_, is_fresh)| *is_fresh);
        let fresh: Vec<Store> = fresh.map(|(store, is_fresh)| (store.clone(), *is_fresh = false).0).collect();
        let Some(left) = budget.checked_sub(fresh.len()) else {
            analysis.reach.capped = true;
            break;
        };
        (budget, analysis.current) = (left, index);
        for store in fresh {
            // A limit can end the session anywhere.
            analysis.close(&store);
            match Node::at(flow, index) {
                Node::Step(pc) => analysis.execute(pc, store),
                Node::Place(place) => analysis.in_place(place, store),
                Node::Actor(actor) => drop(analysis.with_actor(actor, store)),
                Node::Dormant => analysis.dormant(store),
                Node::Finished(actor) => analysis.finish(actor, store),
                Node::Cancelled(actor) => analysis.cancel(actor, store),
            }
        }
    }
    let mut reach = analysis.reach;
    reach.reached = analysis.stores.iter().map(|stores| !stores.0.is_empty()).collect();
    for (source, targets) in analysis.targets.into_iter().enumerate() {
        targets.into_iter().for_each(|target| reach.sources[target].push(source));
    }
    reach
}

impl Analysis<'_> {
    pub fn flow_to(&mut self, node: Node, store: Store) {
        let index = node.index(self.flow);
        let targets = &mut self.targets[self.current];
        if let Err(position) = targets.binary_search(&index) {
            targets.insert(position, index);
        }
        self.reach.unmet[index] |= store.0[PASSED] & UNMET != 0;
        if self.stores[index].insert(store) {
            self.queue.push(Reverse(index));
        }
    }

    /// Lets the threads that can start now do so from this store.
    pub fn publish(&mut self, context: Context, store: &Store) {
        let pools = context
            .owner
            .map(Node::Place)
            .into_iter()
            .chain(context.actor.map(|actor| Node::Actor(Some(actor))));
        pools.for_each(|pool| self.flow_to(pool, self.slice.shared(store.clone())));
    }

    /// The store after a wait in which anything may happen. `None` if the thread cannot be there any more.
    pub fn pause(&mut self, context: Context, store: Store) -> Option<Store> {
        self.publish(context, &store);
        if context.roles & CANCEL != 0 {
            // Asking to stop a second time is taken at its word.
            self.for_each_actor(context, Node::Cancelled, &store);
        }
        self.disturb(context, Onlooker::Thread, store, true)
    }

    /// The store after the watches have had their say on a change.
    pub fn stir(&mut self, context: Context, store: Store) -> Option<Store> {
        let shape = &self.slice.ground.shape;
        if !shape.has_watches {
            return Some(store);
        }
        self.publish(context, &store);
        // Only by running an actor can a reaction keep this thread waiting for the user.
        let waits = shape.runs.iter().any(|runs| !runs.is_empty());
        self.disturb(context, if waits { Onlooker::Thread } else { Onlooker::Stirred }, store, waits)
    }

    pub fn disturb(
        &mut self,
        context: Context,
        onlooker: Onlooker,
        mut store: Store,
        hears: bool,
    ) -> Option<Store> {
        store.add(&self.interference.on(self.slice, context, onlooker));
        self.slice.pass_time(&mut store);
        if hears {
            self.slice.hear_user(&mut store);
        }
        match context.owner {
            Some(owner) => self.slice.when_on(&store, owner, true),
            None => Some(store),
        }
    }

    pub fn with_user(&self, store: &Store, has_user: bool) -> Option<Store> {
        self.slice.when(
            store,
            self.slice.ground.logic.channel,
            &Value::text(Channel::Task.as_str()),
            !has_user,
        )
    }

    pub fn for_each_actor(&mut self, context: Context, node: fn(ActorId) -> Node, store: &Store) {
        let mut store = store.clone();
        self.slice.close_trail(&mut store, false);
        for actor in steps::actors(self.flow).filter(|actor| context.actor.is_none_or(|own| own == *actor)) {
            self.flow_to(node(actor), store.clone());
        }
        if context.actor.is_none() {
            self.flow_to(Node::Actor(None), store);
        }
    }

    pub fn run_handlers(&mut self, actor: Option<ActorId>, handler: Handler, store: &Store) {
        for entry in steps::handlers(self.flow, actor, handler) {
            self.flow_to(Node::Step(entry), self.slice.shared(store.clone()));
        }
    }

    pub fn fail(&mut self, actor: Option<ActorId>, store: &Store) {
        self.run_handlers(actor, Handler::Failed, store);
        self.close(store);
    }

    pub fn close(&mut self, store: &Store) {
        for index in 0..self.ended.len() {
            self.flow_to(Node::Step(self.ended[index]), self.slice.shared(store.clone()));
        }
    }

    pub fn pass(&self, mark: Mark, store: &mut Store) {
        if self.slice.subject().is_some_and(|rule| rule.after == Some(mark)) {
            store.0[PASSED] = MET;
        }
    }

    /// Notes whether the rule may refuse. `call` is the step that gives the arguments.
    pub fn check(&mut self, mark: Mark, by: By, call: Option<Pc>, store: &Store) {
        let slice = self.slice;
        let Some((id, rule)) = slice.rule.zip(slice.subject()).filter(|(_, rule)| rule.subject == mark)
        else {
            return;
        };
        let only_if = slice.ground.logic.only_if.get(&(id, call)).map(|formula| slice.split(formula, store));
        let is_spent = store.0[COUNT] & slice.limit() != 0;
        let refuses = (rule.after.is_some() && store.0[PASSED] & UNMET != 0)
            || only_if.is_some_and(|split| split.errs || !split.no.is_empty())
            || (is_spent && (rule.per.is_none() || rule.at_most == Some(0)));
        let is_readable = |per: &Expr| match (per, mark) {
            (Expr::Member(whole, name), Mark::Tool(tool)) if **whole == Expr::Args => {
                self.flow[tool].input.iter().any(|field| field.name == *name && !field.optional)
            }
            _ => !can_fail(per),
        };
        let per = rule.per.as_ref().filter(|_| rule.at_most.is_some());
        self.reach.depends_on_per |= per.is_some_and(|per| is_spent || !is_readable(&per.expr));
        match by {
            By::Script if refuses => drop(self.reach.breaches.insert(self.current)),
            _ => self.reach.refuses_model |= refuses,
        }
    }

    /// Comes to something that a rule can name, and is let through. `None` if another rule surely refuses.
    pub fn arrive(&mut self, mark: Mark, by: By, call: Option<Pc>, store: &mut Store) -> Option<()> {
        let Some(own) = self.slice.subject() else { return Some(()) };
        self.check(mark, by, call, store);
        let is_call = matches!(mark, Mark::Tool(_));
        for rule in self.flow.rules.iter().filter(|rule| rule.subject == mark) {
            if !is_call {
                self.fail(None, store);
            }
            // Another rule has just seen to it, unless this one's calls use it up.
            if rule.after.is_some() && rule.after == own.after && !self.slice.consumes() {
                store.0[PASSED] = MET;
            }
        }
        if own.subject == mark {
            let limit = self.slice.limit();
            store.0[COUNT] =
                (store.0[COUNT] << 1 | 1) & (limit | limit.saturating_sub(1) | 1) | store.0[COUNT];
            store.0[PASSED] |= if self.slice.consumes() { UNMET } else { 0 };
        }
        if own.after == Some(mark) && matches!(mark, Mark::Step(_)) {
            store.0[PASSED] |= UNMET;
        }
        self.heed(mark, call, store)
    }

    /// An actor is left out, since one that is resumed is not asked about.
    fn heed(&self, mark: Mark, call: Option<Pc>, store: &mut Store) -> Option<()> {
        let (slice, logic) = (self.slice, &self.slice.ground.logic);
        if matches!(mark, Mark::Actor(_)) {
            return Some(());
        }
        if slice.barred.contains(&mark) {
            return None;
        }
        let rules = slice.heeded.iter().filter(|id| self.flow[**id].subject == mark);
        for formula in rules.filter_map(|id| logic.only_if.get(&(*id, call))) {
            let mut allowed = slice.split(formula, store).yes;
            *store = allowed.pop()?;
            allowed.iter().for_each(|other| store.add(other));
            formula
                .atoms()
                .iter()
                .for_each(|atom| slice.note_unheeded(store, &logic.terms[atom.term].variables));
        }
        Some(())
    }
}

pub fn can_fail(expr: &Expr) -> bool {
    !matches!(
        expr,
        Expr::Literal(_) | Expr::Variable(_) | Expr::Attribution(_) | Expr::Channel | Expr::Now | Expr::Today
    )
}

/// Whether it can fail before it has done anything, other than by a rule.
pub fn is_fallible(flow: &Flow, op: &Op) -> bool {
    match op {
        Op::Jump(_)
        | Op::Gosub(_)
        | Op::Return
        | Op::TakeOver(_)
        | Op::Done
        | Op::If { .. }
        | Op::Call(_) => false,
        Op::Say(text) => text.holes().any(can_fail),
        Op::End { .. } | Op::Instruct(_) | Op::Notify { .. } => {
            steps::uses(flow, op).into_iter().any(can_fail)
        }
        Op::Set(values) | Op::Change { values, .. } => {
            values.iter().any(|(_, expr)| !matches!(expr, Expr::Literal(_)))
        }
        _ => true,
    }
}
