//! Every cycle needs a step that always holds, or the engine could go round it for ever.

use std::collections::{HashMap, HashSet};

use onbook_flow::{ActorId, AskMode, Expr, Flow, Op, Pc, Port, Source, Value, VarId};

use super::paths::assignments;
use super::postorder;
use crate::compiler::Compiler;
use crate::script::Origin;
use crate::source::Problem;

/// The moves that can be made with no waiting.
struct Moves<'f> {
    flow: &'f Flow,
    origins: &'f [Origin],
    next: Vec<Vec<usize>>,
    /// Their variables go along, and are cleared when the actor that took over is done.
    transferring: HashSet<ActorId>,
}

fn reversed(next: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut previous = vec![Vec::new(); next.len()];
    next.iter()
        .enumerate()
        .for_each(|(from, targets)| targets.iter().for_each(|to| previous[*to].push(from)));
    previous
}

impl<'f> Moves<'f> {
    fn new(flow: &'f Flow, origins: &'f [Origin]) -> Self {
        let transfers = flow
            .code
            .iter()
            .zip(origins)
            .filter(|(instruction, _)| matches!(instruction.op, Op::Transfer(_)));
        let transferring = transfers.filter_map(|(_, origin)| origin.actor).collect();
        let mut moves = Self { flow, origins, next: Vec::new(), transferring };
        moves.next = (0..flow.code.len()).map(|pc| moves.local(Pc::new(pc))).collect();
        // What follows a call is only reached at once if the callee can finish at once.
        let previous = reversed(&moves.next);
        let can_reach = |is_goal: fn(&Op) -> bool, blocks: &dyn Fn(usize) -> bool| {
            let mut reached = vec![false; flow.code.len()];
            let goals = (0..flow.code.len()).filter(|pc| is_goal(&flow.code[*pc].op));
            postorder(goals, &mut reached, |pc| previous[pc].iter().copied().filter(|pc| !blocks(*pc)));
            reached
        };
        let returns = can_reach(|op| *op == Op::Return, &|_| false);
        let asks_afresh = |pc: usize| {
            moves.asked(pc).iter().any(|id| flow[*id].owner.is_some() && flow[*id].owner == origins[pc].actor)
        };
        let finishes = can_reach(|op| *op == Op::Done, &asks_afresh);
        for (pc, instruction) in flow.code.iter().enumerate() {
            let (goes_on, elsewhere) = match &instruction.op {
                Op::Gosub(to) => (returns[to.index()], None),
                Op::Run(actor) => {
                    (flow[*actor].entry.is_some_and(|entry| finishes[entry.index()]), Some(*actor))
                }
                Op::Transfer(actor) => (true, Some(*actor)),
                Op::Done => (true, origins[pc].actor.and_then(|actor| flow[actor].next)),
                _ => continue,
            };
            moves.next[pc].retain(|to| goes_on || *to != pc + 1);
            moves.next[pc].extend(elsewhere.and_then(|actor| flow[actor].entry).map(Pc::index));
        }
        moves
    }

    fn local(&self, pc: Pc) -> Vec<usize> {
        let flow = self.flow;
        let targets = match &flow[pc].op {
            _ if self.origins[pc.index()].broken => Vec::new(),
            Op::Confirm(_) | Op::Consent { .. } | Op::AskPerson(_) | Op::Wait(_) => Vec::new(),
            Op::Ask(step)
                if step.again || matches!(step.mode, AskMode::Keypad { .. }) || flow[step.into].secret =>
            {
                Vec::new()
            }
            Op::Ask(_) => vec![pc.next()],
            Op::NextItem(each) => flow[*each]
                .op
                .exits(*each)
                .into_iter()
                .filter(|(port, _)| *port == Port::Else)
                .map(|(_, to)| to)
                .collect(),
            Op::Change { enter, .. } => {
                enter.iter().filter_map(|place| flow[*place].entry).chain([pc.next()]).collect()
            }
            op => op.exits(pc).into_iter().map(|(_, to)| to).collect(),
        };
        targets.into_iter().map(Pc::index).collect()
    }

    /// The variables that an instruction holds for, while they are unset.
    fn asked(&self, pc: usize) -> Vec<VarId> {
        match &self.flow.code[pc].op {
            Op::Ask(step) => vec![step.into],
            Op::Work(work) => {
                work.collect.iter().copied().filter(|id| self.flow[*id].from == Source::User).collect()
            }
            _ => Vec::new(),
        }
    }

    fn cleared(&self, pc: usize) -> Vec<VarId> {
        let own = |actor: ActorId| self.flow[actor].variables.iter().copied();
        match &self.flow.code[pc].op {
            Op::Done => {
                self.origins[pc].actor.iter().chain(&self.transferring).copied().flat_map(own).collect()
            }
            Op::Run(actor) => own(*actor).collect(),
            op => assignments(op)
                .iter()
                .filter(|(_, value)| *value == Expr::Literal(Value::Null))
                .map(|(id, _)| *id)
                .collect(),
        }
    }

    /// The strongly connected components that have a cycle.
    fn cycles(&self, previous: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let count = self.next.len();
        let order = postorder(0..count, &mut vec![false; count], |pc| self.next[pc].iter().copied());
        let mut seen = vec![false; count];
        let components = order
            .into_iter()
            .rev()
            .map(|root| postorder([root].into_iter(), &mut seen, |pc| previous[pc].iter().copied()));
        components
            .filter(|component| component.len() > 1 || component.iter().any(|pc| self.next[*pc].contains(pc)))
            .collect()
    }

    /// Takes out the moves that cannot be made twice within `cycle` with no waiting. Returns whether there were any.
    fn cut(&mut self, cycle: &[usize], previous: &[Vec<usize>]) -> bool {
        let flow = self.flow;
        let inside: HashSet<usize> = cycle.iter().copied().collect();
        let clearing: HashSet<(usize, VarId)> =
            cycle.iter().flat_map(|pc| self.cleared(*pc).into_iter().map(|id| (*pc, id))).collect();
        let ever_cleared: HashSet<VarId> = clearing.iter().map(|(_, id)| *id).collect();
        let mut progress = false;
        for &pc in cycle {
            let is_fresh = |id: &VarId| {
                let (mut seen, mut pending) = (HashSet::new(), previous[pc].clone());
                while let Some(earlier) = pending.pop() {
                    let is_open = inside.contains(&earlier) && !self.next[earlier].is_empty();
                    if is_open && !clearing.contains(&(earlier, *id)) && seen.insert(earlier) {
                        if flow.code[earlier].op.written().contains(id) {
                            return false;
                        }
                        pending.extend(&previous[earlier]);
                    }
                }
                true
            };
            if self.asked(pc).iter().any(|id| ever_cleared.contains(id) && is_fresh(id)) {
                self.next[pc].clear();
                progress = true;
            }
        }

        // Entering a place that is on does nothing, so its entry only repeats if the cycle also leaves it.
        let ops = || cycle.iter().map(|pc| (*pc, &flow.code[*pc].op));
        if ops().any(|(_, op)| matches!(op, Op::Done | Op::Run(_) | Op::Transfer(_))) {
            return progress;
        }
        let changes = || {
            ops().filter_map(|(pc, op)| {
                if let Op::Change { enter, leave, .. } = op { Some((pc, enter, leave)) } else { None }
            })
        };
        let left: HashSet<_> = changes().flat_map(|(_, _, leave)| leave).collect();
        let mut lanes: HashMap<&str, HashSet<_>> = HashMap::new();
        changes()
            .flat_map(|(_, enter, _)| enter)
            .for_each(|place| _ = lanes.entry(&flow[*place].lane).or_default().insert(place));
        for (pc, enter, _) in changes() {
            for place in enter
                .iter()
                .filter(|place| !left.contains(place) && lanes[flow[**place].lane.as_str()].len() == 1)
            {
                let before = self.next[pc].len();
                self.next[pc].retain(|to| Some(Pc::new(*to)) != flow[*place].entry);
                progress |= self.next[pc].len() < before;
            }
        }
        progress
    }
}

impl Compiler {
    pub(super) fn check_cycles(&mut self) {
        let mut moves = Moves::new(&self.flow, &self.code.origins);
        let cycles = loop {
            let previous = reversed(&moves.next);
            let cycles = moves.cycles(&previous);
            if cycles.iter().filter(|cycle| moves.cut(cycle, &previous)).count() == 0 {
                break cycles;
            }
        };
        let problem = |cycle: Vec<usize>| {
            let closes = |pc: &&usize| moves.next[**pc].iter().any(|to| to <= pc);
            let last = *cycle.iter().filter(closes).max()?;
            let hint = match cycle.iter().find_map(|pc| Some((*pc, *moves.asked(*pc).first()?))) {
                Some((pc, id)) => format!(
                    "the question on line {} is skipped once `{}` is filled: add `again: true`, or clear it with `set`",
                    self.flow.code[pc].location.line, self.flow[id].name
                ),
                None => "put a step in it that always holds, such as a `wait`, a `confirm` or an `ask` with `again: true`".into(),
            };
            Some(
                Problem::new(
                    self.code.origins[last].span,
                    "this loop can go round for ever without waiting for anything",
                )
                .help(hint),
            )
        };
        cycles
            .into_iter()
            .filter_map(problem)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|problem| self.error(problem));
    }
}
