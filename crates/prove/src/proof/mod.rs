//! An over-approximation of everything that a session can do, as far as one rule or a few conditions can tell.
//!
//! Each thread is followed on its own, with a set of [`store::Store`]s at each instruction. Wherever others may
//! run, all that they might do is added in ([`interference`]), and the result is pooled for the threads that may
//! start there. Every shortcut errs toward more behaviour, so what the analysis cannot reach, no session can.

mod analysis;
mod formula;
mod interference;
mod junctions;
mod loops;
mod neighbours;
mod once;
mod rewinds;
mod shape;
mod slice;
mod stack;
mod store;
mod tally;
mod transfer;

use onbook_flow::{ActorId, Flow, Handler, Pc, VarId};

pub use self::analysis::{Node, Reach, analyse};
pub use self::formula::{Formula, Known, Logic, with_arguments};
use self::rewinds::Rewinds;
pub use self::shape::{Shape, closure};
pub use self::slice::{Slice, Wanted};
use crate::steps;

/// What is worked out once for a flow, and serves every slice of it.
pub struct Ground<'f> {
    pub flow: &'f Flow,
    pub shape: Shape,
    pub logic: Logic,
    rewinds: Rewinds,
    loops: Vec<(Pc, usize)>,
    /// By instruction.
    writes: Vec<Vec<VarId>>,
    /// By instruction: the variables that it surely uses, other than in a condition.
    uses: Vec<Vec<VarId>>,
    /// By variable: whether any instruction writes it.
    pub written: Vec<bool>,
    pub handles_events: bool,
}

impl<'f> Ground<'f> {
    pub fn new(flow: &'f Flow) -> Self {
        let ops = || flow.code.iter().map(|instruction| &instruction.op);
        let writes: Vec<_> = ops().map(|op| steps::writes(flow, op)).collect();
        let uses: Vec<Vec<_>> = ops()
            .map(|op| steps::uses(flow, op).into_iter().flat_map(|expr| expr.variables()).collect())
            .collect();
        let mut written = vec![false; flow.variables.len()];
        writes.iter().flatten().for_each(|variable| written[variable.index()] = true);
        let shape = Shape::new(flow);
        let rewinds = Rewinds::new(flow, &shape, &writes, &uses);
        let handles_events = flow.handles_events();
        let loops = loops::counted(flow, &shape);
        Self { flow, shape, logic: Logic::new(flow), rewinds, loops, writes, uses, written, handles_events }
    }

    /// Whether an unknown outcome surely runs a handler of the author's.
    fn handles_unknown(&self, actor: Option<ActorId>) -> bool {
        let mut handlers =
            actor.map(|actor| &self.flow[actor].handlers).into_iter().chain([&self.flow.handlers]);
        handlers.any(|handlers| handlers.built_in.contains_key(&Handler::Unknown))
    }
}
