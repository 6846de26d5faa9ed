//! What can happen to a store while a thread is not running: the steps of other threads, and its own later steps
//! when a correction takes it back. Each is a store of classes to be added to the thread's own.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use onbook_flow::{ActorId, Mark, Op, Pc, PlaceId, Rule, Source, ToolId, Value, VarId, WatcherId};

use super::Slice;
use super::shape::{CANCEL, Context, INTERRUPTION, LAST_WORD, SCRIPT, lane_bit};
use super::store::{COUNT, PASSED, Store, UNMET};
use crate::steps::{self, actors, addresses};

/// A step that changes the slice.
struct Site {
    context: Context,
    effect: Store,
    fate: Fate,
    /// It is a click, which settles even while its actor is interrupted or an effect is awaited.
    is_click: bool,
}

/// How a thread can go on from a step, up to where it first lets others run.
#[derive(Default)]
struct Fate {
    /// It can do so with its actor and places as they are.
    stays: bool,
    /// It can do so on entering these places.
    enters: BTreeSet<PlaceId>,
    /// It can do so by ending its actor.
    leaves: bool,
    /// It can do so somewhere that is not known to have the step's place and actor.
    strays: bool,
}

pub struct Interference {
    /// By the lane of the place that owns them, and then by that place.
    sites: BTreeMap<Option<usize>, BTreeMap<Option<PlaceId>, Vec<Site>>>,
    /// By actor: what becomes of its variables and places when it is dropped.
    dropped: Vec<Store>,
    /// What events may set.
    events: Store,
    /// By instruction: what the thread may have done after it, and not undone, when it is taken back there.
    pub ahead: Vec<Option<Store>>,
    seen: HashMap<(Context, Onlooker), Rc<Store>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Onlooker {
    /// A thread that lets others run.
    Thread,
    /// A thread that lets only reactions run, within the turn, so that no event comes between.
    Stirred,
    /// A thread that awaits an effect.
    Busy,
    /// The pool of a place or an actor, to which its own threads bring their stores themselves.
    Pool,
    /// The pool for when no actor is current, and so only the agent's own handlers run.
    Idle,
}

impl Slice<'_> {
    pub fn subject(&self) -> Option<&Rule> {
        self.rule.map(|rule| &self.ground.flow[rule])
    }

    /// Whether a call uses up the rule's `after`.
    pub fn consumes(&self) -> bool {
        let is_a_yes = |pc: Pc| matches!(self.ground.flow[pc].op, Op::Confirm(_) | Op::AskPerson(_));
        self.subject().is_some_and(|rule| matches!((rule.subject, rule.after), (Mark::Tool(_), Some(Mark::Step(pc))) if is_a_yes(pc)))
    }

    /// The bit of the count at which the rule refuses. Past what a cell holds, it is taken to refuse early.
    pub fn limit(&self) -> u64 {
        self.subject().and_then(|rule| rule.at_most).map_or(0, |most| 1 << most.min(62))
    }

    /// What coming to the mark any number of times does.
    pub fn note_arrivals(&self, effect: &mut Store, mark: Mark) {
        let Some(rule) = self.subject() else { return };
        if rule.subject == mark {
            effect.0[COUNT] |= self.limit();
            effect.0[PASSED] |= if self.consumes() { UNMET } else { 0 };
        }
        effect.0[PASSED] |= if rule.after == Some(mark) && matches!(mark, Mark::Step(_)) { UNMET } else { 0 };
    }

    /// What the instruction may do. With `undone`, only what a rewind over it leaves behind.
    pub fn effect(&self, pc: Pc, undone: bool) -> Store {
        let ground = self.ground;
        let (flow, op, mut effect) = (ground.flow, &ground.flow[pc].op, self.nothing());
        let undoable = ground.rewinds.undoable[pc.index()];
        let called =
            if let Op::Call(step) = op { std::slice::from_ref(&step.tool) } else { steps::offered(op) };
        let mut marks: Vec<Mark> =
            called.iter().map(|tool| Mark::Tool(*tool)).chain([Mark::Step(pc)]).collect();
        let is_unpassed =
            |mark: Mark| undoable && self.subject().is_some_and(|rule| rule.after == Some(mark));
        let passes_phase = matches!(op, Op::Work(work) if is_unpassed(Mark::Place(work.place)));
        let passes_loop = matches!(op, Op::NextItem(each) if is_unpassed(Mark::Step(*each)));
        // A write that succeeds is never taken back.
        if passes_phase
            || passes_loop
            || called.iter().any(|tool| !flow[*tool].writes && is_unpassed(Mark::Tool(*tool)))
        {
            effect.0[PASSED] |= UNMET;
        }
        for id in ground.writes[pc.index()].iter().filter(|id| self.tracks(**id)) {
            let mut written = self.nothing();
            let is_asked = matches!(op, Op::Ask(_)) || flow[*id].from == Source::User;
            match op {
                Op::Ask(_) if !steps::perishes(flow, *id) => self.answer(&mut written, *id),
                Op::Set(values) | Op::Change { values, .. } if !undoable => {
                    let assignments = values.iter().filter(|(to, _)| to == id);
                    assignments.for_each(|(_, expr)| self.assign_known(&mut written, *id, expr, &[]));
                }
                Op::Call(_) if !undoable => self.fill(&mut written, *id),
                _ => self.forget(&mut written, *id),
            }
            if undone && !is_asked && !steps::perishes(flow, *id) {
                effect.0[PASSED] |= written.0[PASSED];
            } else {
                effect.add(&written);
            }
        }
        if let Op::Change { enter, leave, .. } = op {
            marks.extend(enter.iter().map(|place| Mark::Place(*place)));
            for (place, on) in enter
                .iter()
                .map(|place| (*place, true))
                .chain(self.ousted(enter, leave).map(|place| (place, false)))
            {
                effect.add(&self.switched(place, on));
            }
        }
        marks.into_iter().for_each(|mark| self.note_arrivals(&mut effect, mark));
        effect
    }

    /// The places of the slice that a move turns off, if they are on.
    pub fn ousted(&self, enter: &[PlaceId], leave: &[PlaceId]) -> impl Iterator<Item = PlaceId> {
        let ousts =
            |new: &PlaceId, place: PlaceId| *new != place && self.ground.shape.share_a_lane(*new, place);
        self.places
            .keys()
            .copied()
            .filter(move |place| leave.contains(place) || enter.iter().any(|new| ousts(new, *place)))
    }

    pub fn switched(&self, place: PlaceId, on: bool) -> Store {
        let mut effect = self.nothing();
        self.switch(&mut effect, place, on);
        self.ground.flow[place]
            .value
            .iter()
            .filter(|_| !on)
            .for_each(|id| self.assign(&mut effect, *id, &Value::Null));
        effect
    }
}

impl Interference {
    /// An event may set the variables that nothing else supplies, or with `wary` any that it can.
    pub fn new(slice: &Slice, wary: bool, reached: Option<&[bool]>) -> Self {
        let (ground, flow) = (slice.ground, slice.ground.flow);
        let mut all = Self {
            sites: BTreeMap::new(),
            dropped: actors(flow).map(|actor| dropped(slice, actor)).collect(),
            events: slice.nothing(),
            ahead: vec![None; flow.code.len()],
            seen: HashMap::new(),
        };
        let is_open = |id: &VarId| match flow[*id].from {
            Source::Flow if !ground.written[id.index()] => true,
            from => wary && from != Source::Input,
        };
        for id in slice.tracked().filter(|id| ground.handles_events && is_open(id)) {
            let mut effect = slice.nothing();
            slice.fill(&mut effect, id);
            all.events.add(&effect);
        }
        let (nothing, mut open) = (slice.nothing(), Vec::new());
        let is_live = |pc: Pc| {
            ground.shape.contexts[pc.index()].is_some() && reached.is_none_or(|reached| reached[pc.index()])
        };
        for (pc, op) in addresses(flow).filter(|(pc, _)| is_live(*pc)) {
            let effect = slice.effect(pc, false);
            if effect != nothing {
                all.add(
                    slice,
                    ground.shape.context(pc),
                    effect,
                    fate(slice, pc),
                    matches!(op, Op::AskPerson(_)),
                );
                open.extend(ground.rewinds.undoable[pc.index()].then(|| (pc, slice.effect(pc, true))));
            }
        }
        // The latest steps first, so that most of what spreads backward goes in one sweep.
        while let Some((pc, effect)) = open.pop() {
            let ahead = all.ahead[pc.index()].get_or_insert_with(|| nothing.clone());
            if !ahead.covers(&effect) {
                ahead.add(&effect);
                open.extend(
                    ground.rewinds.before[pc.index()].iter().map(|earlier| (*earlier, ahead.clone())),
                );
            }
        }
        all.add_unscripted(slice);
        all
    }

    /// Arrivals that are no instruction's: the model's calls in its own replies, reactions and actors.
    fn add_unscripted(&mut self, slice: &Slice) {
        let (flow, Some(rule)) = (slice.ground.flow, slice.subject()) else { return };
        let mut effect = slice.nothing();
        slice.note_arrivals(&mut effect, rule.subject);
        let offers = |tools: &[ToolId]| tools.iter().any(|tool| rule.subject == Mark::Tool(*tool));
        let shows = |watchers: &[WatcherId]| watchers.iter().any(|id| rule.subject == Mark::Watcher(*id));
        let places =
            flow.places.iter().enumerate().map(|(index, place)| {
                (place.actor, Some(PlaceId::new(index)), &place.tools, &place.watchers)
            });
        let scopes =
            actors(flow).map(|actor| (actor, None, &flow[actor].tools, &flow[actor].watchers)).chain(places);
        let anywhere = || Fate { stays: true, leaves: true, strays: true, ..Fate::default() };
        for (actor, owner, tools, watchers) in scopes {
            let context = Context::of(Some(actor), owner, SCRIPT);
            match rule.subject {
                _ if offers(tools) => self.add(slice, context, effect.clone(), anywhere(), false),
                Mark::Watcher(id) if shows(watchers) => {
                    for (_, entry) in &flow[id].reactions {
                        let is_prompt =
                            !slice.ground.shape.blocks && slice.ground.shape.context(*entry) == context;
                        self.add(
                            slice,
                            context,
                            effect.clone(),
                            if is_prompt { fate(slice, *entry) } else { anywhere() },
                            false,
                        );
                    }
                }
                Mark::Actor(entered) if entered == actor && owner.is_none() => {
                    self.add(slice, context, effect.clone(), Fate { leaves: true, ..Fate::default() }, false);
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, slice: &Slice, context: Context, effect: Store, fate: Fate, is_click: bool) {
        let lane = context.owner.map(|owner| slice.ground.shape.lanes[owner.index()]);
        self.sites.entry(lane).or_default().entry(context.owner).or_default().push(Site {
            context,
            effect,
            fate,
            is_click,
        });
    }

    /// What the dropping of actors other than `spared` may do.
    pub fn drop_actors(&self, store: &mut Store, spared: Option<ActorId>) {
        let others =
            self.dropped.iter().enumerate().filter(|(index, _)| Some(ActorId::new(*index)) != spared);
        others.for_each(|(_, effect)| store.add(effect));
    }

    pub fn on(&mut self, slice: &Slice, context: Context, onlooker: Onlooker) -> Rc<Store> {
        if let Some(known) = self.seen.get(&(context, onlooker)) {
            return known.clone();
        }
        let shape = &slice.ground.shape;
        let mut effect = slice.nothing();
        // No thread outlasts the only actor.
        let is_thread = matches!(onlooker, Onlooker::Thread | Onlooker::Stirred);
        if onlooker != Onlooker::Busy && !(is_thread && slice.ground.flow.actors.len() == 1) {
            self.drop_actors(&mut effect, context.actor);
        }
        if !matches!(onlooker, Onlooker::Busy | Onlooker::Stirred) {
            effect.add(&self.events);
        }
        let own_lane = context.owner.filter(|_| shape.exclusive).map(|owner| shape.lanes[owner.index()]);
        for (lane, by_owner) in &self.sites {
            let range = if own_lane.is_some() && *lane == own_lane {
                by_owner.range(context.owner..=context.owner)
            } else {
                by_owner.range(..)
            };
            for site in
                range.flat_map(|(_, sites)| sites).filter(|site| site.reaches(slice, context, onlooker))
            {
                effect.add(&site.effect);
            }
        }
        self.seen.entry((context, onlooker)).or_insert(Rc::new(effect)).clone()
    }
}

impl Site {
    /// Whether it can happen while the onlooker waits, and the onlooker be there afterwards.
    fn reaches(&self, slice: &Slice, onlooker: Context, kind: Onlooker) -> bool {
        let (shape, site, fate) = (&slice.ground.shape, self.context, &self.fate);
        let is_off = |place: Option<PlaceId>, during: Context| {
            place.is_some_and(|place| during.lanes & lane_bit(shape.lanes[place.index()]) == 0)
        };
        let is_itself = site.thread.is_some() && site.thread == onlooker.thread;
        let is_its_end = shape.finales_are_final
            && matches!(kind, Onlooker::Thread | Onlooker::Stirred)
            && onlooker.roles == SCRIPT
            && site.roles & (SCRIPT | INTERRUPTION) == 0;
        if is_itself || is_its_end || is_off(onlooker.owner, site) || is_off(site.owner, onlooker) {
            return false;
        }
        if kind == Onlooker::Busy || (self.is_click && site.actor != onlooker.actor && kind != Onlooker::Idle)
        {
            return self.is_click;
        }
        if kind == Onlooker::Idle {
            return site.actor.is_none() && (fate.stays || !fate.enters.is_empty());
        }
        let is_own = site.actor.is_some()
            && site.actor == onlooker.actor
            && onlooker.owner.is_none_or(|_| site.owner == onlooker.owner);
        if kind == Onlooker::Pool && is_own && !fate.strays {
            return false;
        }
        let spares = |new: &PlaceId| onlooker.owner.is_none_or(|owner| !shape.are_rivals(owner, *new));
        let stays = fate.stays || fate.enters.iter().any(spares);
        let is_followed = |run: &Context| {
            (run.thread.is_some() && run.thread == onlooker.thread)
                || run.owner.zip(onlooker.owner).is_some_and(|(one, other)| shape.are_rivals(one, other))
                || (kind == Onlooker::Pool && onlooker.owner.is_none() && run.actor.is_some())
        };
        match (site.actor, onlooker.actor) {
            (Some(actor), Some(other)) if actor == other => stays,
            (Some(actor), Some(other)) => {
                (stays || fate.leaves) && shape.stack.is_above(actor, other, is_followed)
            }
            _ => stays || (fate.leaves && slice.ground.flow.actors.len() > 1),
        }
    }
}

fn dropped(slice: &Slice, actor: ActorId) -> Store {
    let (flow, mut effect) = (slice.ground.flow, slice.nothing());
    for place in slice.places.keys().filter(|place| flow[**place].actor == actor) {
        effect.add(&slice.switched(*place, false));
    }
    for id in flow[actor].variables.iter().filter(|id| slice.tracks(**id)) {
        let mut cleared = slice.nothing();
        slice.reset(&mut cleared, *id);
        effect.add(&cleared);
    }
    effect
}

fn fate(slice: &Slice, from: Pc) -> Fate {
    let (flow, shape) = (slice.ground.flow, &slice.ground.shape);
    let origin = shape.context(from);
    let mut fate = Fate::default();
    if shape.outlives_failure {
        (fate.stays, fate.leaves, fate.strays) = (true, true, true);
    }
    let (mut seen, mut open) = (BTreeSet::new(), vec![from]);
    while let Some(pc) = open.pop() {
        if !seen.insert(pc) {
            continue;
        }
        let (op, context) = (&flow[pc].op, shape.context(pc));
        // A failure's own branch comes after `error` has changed.
        let sets_off_watches =
            shape.has_watches && (!slice.ground.writes[pc.index()].is_empty() || matches!(op, Op::Call(_)));
        let (yields, goes_on) = match op {
            Op::Change { enter, .. } if !enter.is_empty() => {
                // One place is enough to tell which threads are gone, and they are gone even if it was on.
                fate.enters.insert(enter[0]);
                fate.strays |= (context.owner, context.actor) != (origin.owner, origin.actor);
                (false, true)
            }
            Op::Change { .. } => (shape.has_watches, true),
            Op::Done | Op::Transfer(_) => {
                fate.leaves = true;
                (false, false)
            }
            Op::Run(_) | Op::Escalate { .. } | Op::Handoff { .. } => {
                (!matches!(op, Op::Handoff { .. }), true)
            }
            Op::Return if shape.outermost[pc.index()] => {
                fate.leaves |= context.roles & CANCEL != 0;
                (context.roles & (SCRIPT | INTERRUPTION) != 0, true)
            }
            Op::Call(step) => {
                let is_handled = step.unknown.is_some()
                    || (context.roles & LAST_WORD == 0 && slice.ground.handles_unknown(context.actor));
                (sets_off_watches || (flow[step.tool].writes && !is_handled), true)
            }
            _ => (steps::holds(op) || sets_off_watches, true),
        };
        if yields {
            fate.stays = true;
            fate.leaves = true;
            fate.strays |= (context.owner, context.actor) != (origin.owner, origin.actor);
        }
        // Past a hold or a move that is sure to happen, the effect has already been handed on.
        let is_handed_on = matches!(op, Op::Confirm(_) | Op::Consent { .. } | Op::AskPerson(_) | Op::Run(_))
            || matches!(op, Op::Change { enter, .. } if enter.iter().any(|new| context.owner.is_some_and(|owner| shape.are_rivals(owner, *new))));
        if goes_on && (!is_handed_on || pc == from && !matches!(op, Op::Change { .. })) {
            open.extend(
                shape.next[pc.index()]
                    .iter()
                    .filter(|_| !matches!(op, Op::Change { .. }) || !shape.is_last(flow, pc)),
            );
        }
        // Nothing is left to learn.
        if fate.stays && fate.strays {
            break;
        }
    }
    fate
}
