//! The paths through a flow, as equations for the solver.

use std::collections::HashMap;

use onbook_flow::{
    ActorId, Expr, Flow, Focus, Handler, Handlers, Mark, Op, Pc, PlaceId, Port, Trigger, Value, VarId,
    WatcherId,
};

use super::solver::{System, Term};
use crate::expr::guarded;
use crate::script::Origin;

/// A kind of path. Those that do not say where they start, start with the session.
#[derive(Clone, Copy)]
pub(super) enum Paths {
    /// To an instruction, a place's or actor's entry, a watcher's being tested, or a tool's being called.
    To(Mark),
    ToReturn(Pc),
    /// As `ToReturn`, but with no question and no change of state, so that an open question stays open.
    QuietlyToReturn(Pc),
    /// To where the script first comes to rest.
    ToRest(Pc),
    /// To where the actor is done.
    ToDone(Pc),
    PlaceToDone(PlaceId),
    ActorToDone(ActorId),
    /// Through whatever else may run while this actor, or with `None` any code, holds.
    Meanwhile(Option<ActorId>),
}

pub(super) struct Equations<'f> {
    flow: &'f Flow,
    pub system: System,
    /// Where each kind's unknowns start.
    offsets: Vec<usize>,
    /// The group of the state values in each lane. The groups before those are the actors' own variables.
    lanes: HashMap<(ActorId, &'f str), usize>,
}

/// Whether an assignment of this may leave its variable unset.
pub(super) fn may_clear(value: &Expr) -> bool {
    match value {
        Expr::Conditional(_, then, otherwise) => may_clear(then) || may_clear(otherwise),
        _ => *value == Expr::Literal(Value::Null),
    }
}

pub(super) fn assignments(op: &Op) -> &[(VarId, Expr)] {
    match op {
        Op::Set(values) | Op::Change { values, .. } => values,
        _ => &[],
    }
}

fn sets(variables: impl IntoIterator<Item = VarId>) -> Vec<Term> {
    variables.into_iter().map(Term::Set).collect()
}

impl<'f> Equations<'f> {
    pub fn new(flow: &'f Flow, origins: &[Origin]) -> Self {
        let (code, places, actors) = (flow.code.len(), flow.places.len(), flow.actors.len());
        let sizes = [
            code,
            places,
            actors,
            flow.watchers.len(),
            flow.tools.len(),
            code,
            code,
            code,
            code,
            places,
            actors,
            actors + 1,
        ];
        let offsets: Vec<usize> = (0..=sizes.len()).map(|kind| sizes[..kind].iter().sum()).collect();
        let mut this =
            Self { flow, system: System::new(offsets[sizes.len()]), offsets, lanes: HashMap::new() };
        // The end of an actor brings back its defaults.
        let clearable = |variable: &VarId| flow[*variable].default.is_none();
        this.system.groups = flow
            .actors
            .iter()
            .map(|actor| actor.variables.iter().copied().filter(clearable).collect())
            .collect();
        for place in &flow.places {
            let group = *this.lanes.entry((place.actor, &place.lane)).or_insert_with(|| {
                this.system.groups.push(Vec::new());
                this.system.groups.len() - 1
            });
            this.system.groups[group].extend(place.value);
        }
        this.agent(origins);
        (0..actors).for_each(|actor| this.actor(ActorId::new(actor)));
        (0..places).for_each(|place| this.place(PlaceId::new(place)));
        (0..flow.watchers.len()).for_each(|watcher| this.watcher(WatcherId::new(watcher)));
        origins.iter().enumerate().for_each(|(pc, origin)| this.instruction(Pc::new(pc), origin));
        this
    }

    pub fn unknown(&self, paths: Paths) -> usize {
        let (kind, index) = match paths {
            Paths::To(Mark::Step(pc)) => (0, pc.index()),
            Paths::To(Mark::Place(place)) => (1, place.index()),
            Paths::To(Mark::Actor(actor)) => (2, actor.index()),
            Paths::To(Mark::Watcher(watcher)) => (3, watcher.index()),
            Paths::To(Mark::Tool(tool)) => (4, tool.index()),
            Paths::ToReturn(pc) => (5, pc.index()),
            Paths::QuietlyToReturn(pc) => (6, pc.index()),
            Paths::ToRest(pc) => (7, pc.index()),
            Paths::ToDone(pc) => (8, pc.index()),
            Paths::PlaceToDone(place) => (9, place.index()),
            Paths::ActorToDone(actor) => (10, actor.index()),
            Paths::Meanwhile(actor) => (11, actor.map_or(0, |actor| actor.index() + 1)),
        };
        self.offsets[kind] + index
    }

    fn via(&self, paths: Paths) -> [Term; 1] {
        [Term::Apply(self.unknown(paths))]
    }

    fn add(&mut self, paths: Paths, parts: &[&[Term]]) {
        self.system.add(self.unknown(paths), parts);
    }

    /// `to` is reached from `from`, through `terms`.
    fn edge(&mut self, from: Mark, terms: &[Term], to: Mark) {
        self.add(Paths::To(to), &[&self.via(Paths::To(from)), terms]);
    }

    fn agent(&mut self, origins: &[Origin]) {
        let flow = self.flow;
        let defaults = (0..flow.variables.len()).map(VarId::new).filter(|id| flow[*id].default.is_some());
        self.add(Paths::To(Mark::Actor(ActorId(0))), &[&sets(defaults)]);
        self.add(Paths::Meanwhile(None), &[]);
        self.handlers(&flow.handlers, None);
        flow.intents.iter().for_each(|intent| self.aside(intent.entry, None));
        flow.free_tools.iter().for_each(|tool| self.add(Paths::To(Mark::Tool(*tool)), &[]));

        // An actor that routing starts can clear a shared variable under the one that it interrupts.
        let mut cleared_by: HashMap<VarId, Vec<ActorId>> = HashMap::new();
        for (instruction, origin) in flow.code.iter().zip(origins) {
            let routed = origin.actor.filter(|actor| flow[*actor].when.is_some());
            for (variable, _) in assignments(&instruction.op)
                .iter()
                .filter(|(id, value)| may_clear(value) && flow[*id].owner.is_none())
            {
                cleared_by.entry(*variable).or_default().extend(routed);
            }
        }
        for actor in
            (0..flow.actors.len()).map(ActorId::new).filter(|actor| flow[*actor].focus == Focus::Persistent)
        {
            let by_others =
                cleared_by.iter().filter(|(_, actors)| actors.iter().any(|other| *other != actor));
            self.add(
                Paths::Meanwhile(Some(actor)),
                &[&by_others.map(|(variable, _)| Term::Clear(*variable)).collect::<Vec<_>>()],
            );
        }
    }

    /// Steps that can start at any time, and go back to the open question.
    fn aside(&mut self, entry: Pc, actor: Option<ActorId>) {
        self.add(Paths::To(Mark::Step(entry)), &[]);
        self.add(Paths::Meanwhile(actor), &[&self.via(Paths::ToReturn(entry))]);
    }

    fn handlers(&mut self, handlers: &Handlers, actor: Option<ActorId>) {
        for (handler, entry) in &handlers.built_in {
            match handler {
                Handler::Failed | Handler::Unknown => {
                    self.add(Paths::To(Mark::Step(*entry)), &[&[Term::Set(self.flow.error)]])
                }
                Handler::Cancel | Handler::Ended => self.add(Paths::To(Mark::Step(*entry)), &[]),
                Handler::TooLate | Handler::Human | Handler::Silence => self.aside(*entry, actor),
            }
        }
        handlers.events.values().for_each(|entry| self.aside(*entry, actor));
    }

    fn actor(&mut self, id: ActorId) {
        let (actor, meanwhile) = (&self.flow[id], self.via(Paths::Meanwhile(Some(id))));
        self.add(Paths::Meanwhile(Some(id)), &[&self.via(Paths::Meanwhile(None))]);
        self.handlers(&actor.handlers, Some(id));
        if actor.when.is_some() {
            self.add(Paths::To(Mark::Actor(id)), &[]);
        }
        if actor.entry.is_none() {
            self.add(Paths::ActorToDone(id), &[&meanwhile]);
            actor.next.into_iter().for_each(|next| {
                self.edge(Mark::Actor(id), &[meanwhile[0], Term::ClearGroup(id.index())], Mark::Actor(next))
            });
        }
        actor.tools.iter().for_each(|tool| self.edge(Mark::Actor(id), &meanwhile, Mark::Tool(*tool)));
        self.setting(Mark::Actor(id), Paths::ActorToDone(id), actor.entry, &actor.watchers);
    }

    fn place(&mut self, id: PlaceId) {
        let place = &self.flow[id];
        let mut resting: Vec<_> =
            place.entry.iter().map(|entry| self.via(Paths::ToRest(*entry))[0]).collect();
        resting.extend(self.via(Paths::Meanwhile(Some(place.actor))));
        place.tools.iter().for_each(|tool| self.edge(Mark::Place(id), &resting, Mark::Tool(*tool)));
        self.setting(Mark::Place(id), Paths::PlaceToDone(id), place.entry, &place.watchers);
    }

    /// What an actor and a place have in common: an entry program, and watchers that count from then on.
    fn setting(&mut self, mark: Mark, to_done: Paths, entry: Option<Pc>, watchers: &[WatcherId]) {
        if let Some(entry) = entry {
            self.edge(mark, &[], Mark::Step(entry));
            self.add(to_done, &[&self.via(Paths::ToDone(entry))]);
        }
        for id in watchers {
            let watcher = &self.flow[*id];
            let is_graded =
                |id: &WatcherId| matches!(self.flow[*id].trigger, Trigger::Evaluate(_) | Trigger::Silence(_));
            let waits_for_rest = is_graded(id)
                || matches!(&watcher.trigger, Trigger::Group(members) if members.iter().all(is_graded));
            let mut terms: Vec<_> = entry
                .iter()
                .filter(|_| waits_for_rest)
                .map(|entry| self.via(Paths::ToRest(*entry))[0])
                .collect();
            terms.extend(self.via(Paths::Meanwhile(Some(watcher.actor))));
            self.edge(mark, &terms, Mark::Watcher(*id));
            for (port, reaction) in &watcher.reactions {
                self.add(to_done, &[&terms, &self.learnt(*id, *port), &self.via(Paths::ToDone(*reaction))]);
            }
        }
    }

    /// What a watcher's answering on `port` shows to be set.
    fn learnt(&self, id: WatcherId, port: Port) -> Vec<Term> {
        match (&self.flow[id].trigger, port) {
            (Trigger::Watch(condition), _) => sets(guarded(&condition.expr, port == Port::Yes)),
            (Trigger::Group(members), Port::All) => {
                members.iter().flat_map(|member| self.learnt(*member, Port::Yes)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn watcher(&mut self, id: WatcherId) {
        let watcher = &self.flow[id];
        for (port, reaction) in &watcher.reactions {
            self.edge(Mark::Watcher(id), &self.learnt(id, *port), Mark::Step(*reaction));
            self.add(Paths::Meanwhile(Some(watcher.actor)), &[&self.via(Paths::QuietlyToReturn(*reaction))]);
        }
    }

    /// Adds the paths that lead away from the thread, and returns what the instruction does before any exit.
    fn effect(&mut self, pc: Pc, op: &Op, actor: Option<ActorId>) -> Vec<Term> {
        let (flow, here) = (self.flow, Mark::Step(pc));
        let assign = |(variable, value): &(VarId, Expr)| {
            if may_clear(value) { Term::Clear(*variable) } else { Term::Set(*variable) }
        };
        let mut terms: Vec<Term> = Vec::new();
        match op {
            Op::Set(values) => terms.extend(values.iter().map(assign)),
            Op::Change { enter, leave, values } => {
                terms.extend(leave.iter().filter_map(|place| flow[*place].value).map(Term::Clear));
                terms.extend(enter.iter().map(|place| {
                    Term::ClearGroup(self.lanes[&(flow[*place].actor, flow[*place].lane.as_str())])
                }));
                terms.extend(values.iter().map(assign));
                if let Some(entry) = enter.first().and_then(|place| flow[*place].entry) {
                    self.add(Paths::ToRest(pc), &[&terms, &self.via(Paths::ToRest(entry))]);
                }
                for place in enter {
                    self.edge(here, &terms, Mark::Place(*place));
                    self.add(Paths::ToDone(pc), &[&terms, &self.via(Paths::PlaceToDone(*place))]);
                    terms.extend(flow[*place].entry.map(|entry| self.via(Paths::ToReturn(entry))[0]));
                }
            }
            Op::Gosub(to) => {
                self.edge(here, &[], Mark::Step(*to));
                self.add(Paths::ToDone(pc), &[&self.via(Paths::ToDone(*to))]);
                self.add(Paths::ToRest(pc), &[&self.via(Paths::ToRest(*to))]);
                terms.extend(self.via(Paths::ToReturn(*to)));
            }
            Op::Return => [Paths::ToReturn, Paths::QuietlyToReturn, Paths::ToRest]
                .into_iter()
                .for_each(|paths| self.add(paths(pc), &[])),
            Op::TakeOver(to) => self.edge(here, &[], Mark::Step(*to)),
            Op::Run(other) => {
                self.edge(here, &[], Mark::Actor(*other));
                terms.extend([self.via(Paths::ActorToDone(*other))[0], Term::ClearGroup(other.index())]);
            }
            Op::Transfer(other) => {
                let own = actor.map_or(&[][..], |actor| &flow[actor].variables);
                let taken = flow[*other]
                    .variables
                    .iter()
                    .filter(|theirs| own.iter().any(|ours| flow[*ours].name == flow[**theirs].name));
                self.edge(here, &sets(taken.copied()), Mark::Actor(*other));
            }
            Op::Done => {
                self.add(Paths::ToDone(pc), &[]);
                if let Some((actor, next)) = actor.and_then(|actor| Some((actor, flow[actor].next?))) {
                    self.edge(here, &[Term::ClearGroup(actor.index())], Mark::Actor(next));
                }
            }
            Op::Call(step) => self.edge(here, &[], Mark::Tool(step.tool)),
            Op::Act(step) => step.tools.iter().for_each(|tool| self.edge(here, &[], Mark::Tool(*tool))),
            Op::Work(work) => work.tools.iter().for_each(|tool| self.edge(here, &[], Mark::Tool(*tool))),
            Op::AskPerson(step) => {
                for (_, reminder) in &step.reminders {
                    self.edge(here, &self.via(Paths::Meanwhile(actor)), Mark::Step(*reminder));
                    self.add(Paths::Meanwhile(actor), &[&self.via(Paths::QuietlyToReturn(*reminder))]);
                }
            }
            _ => {}
        }
        terms
    }

    fn instruction(&mut self, pc: Pc, origin: &Origin) {
        let op = &self.flow[pc].op;
        let holds = matches!(
            op,
            Op::Ask(_) | Op::Confirm(_) | Op::Consent { .. } | Op::AskPerson(_) | Op::Wait(_) | Op::Work(_)
        );
        let mut before = self.effect(pc, op, origin.actor);
        before.extend(holds.then(|| self.via(Paths::Meanwhile(origin.actor))[0]));
        before.extend(origin.broken.then_some(Term::SetAll));
        let rests = holds || matches!(op, Op::Run(_) | Op::Escalate { .. });
        if rests {
            self.add(Paths::ToRest(pc), &[]);
        }
        let moves = matches!(op, Op::Change { enter, .. } if !enter.is_empty());
        let exits = match op {
            Op::Gosub(_) => vec![(Port::Next, pc.next())],
            Op::TakeOver(_) => Vec::new(),
            _ => op.exits(pc),
        };
        for (port, to) in exits {
            let terms = [&before[..], &sets(self.gained(op, port))].concat();
            self.edge(Mark::Step(pc), &terms, Mark::Step(to));
            let onward = [
                Some(Paths::ToReturn as fn(Pc) -> Paths),
                Some(Paths::ToDone),
                (!holds && !moves).then_some(Paths::QuietlyToReturn),
                (!rests).then_some(Paths::ToRest),
            ];
            onward
                .into_iter()
                .flatten()
                .for_each(|paths| self.add(paths(pc), &[&terms, &self.via(paths(to))]));
        }
    }

    /// What is set by leaving through `port`.
    fn gained(&self, op: &Op, port: Port) -> Vec<VarId> {
        match (op, port) {
            (_, Port::Failed | Port::Unknown) => vec![self.flow.error],
            (Op::Ask(step), Port::Next) if !step.optional => vec![step.into],
            (Op::Act(step), Port::Next) => step.into.into_iter().collect(),
            (Op::Call(step), Port::Next) => step.into.into_iter().collect(),
            (Op::AskPerson(step), Port::Next) => step.into.into_iter().collect(),
            (Op::Each { item, .. }, Port::Next) => vec![*item],
            (Op::If { condition, .. }, _) => guarded(&condition.expr, port == Port::Yes),
            (Op::Work(work), _) => work
                .check
                .iter()
                .flat_map(|check| guarded(&check.expr, true))
                .chain(work.collect.iter().copied())
                .collect(),
            _ => Vec::new(),
        }
    }
}
