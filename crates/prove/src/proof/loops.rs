//! Loops over a list that is written out, whose rounds can be counted.

use onbook_flow::{Expr, Flow, Op, Pc, Value};

use super::shape::{Shape, closure};
use super::store::LOOPS;
use crate::steps::addresses;

/// The first few, each with its length.
pub fn counted(flow: &Flow, shape: &Shape) -> Vec<(Pc, usize)> {
    let written = addresses(flow).filter_map(|(pc, op)| match op {
        Op::Each { list: Expr::List(items), .. } => Some((pc, items.len())),
        Op::Each { list: Expr::Literal(Value::List(items)), .. } => Some((pc, items.len())),
        _ => None,
    });
    // As a thread starts, or comes back from another actor, its store is not its own.
    let is_entered_at_the_top = |each: Pc| {
        let starts = shape.starts.iter().copied().chain(shape.runs.iter().flatten().map(|run| run.next()));
        closure(starts, |pc| if pc == each { Vec::new() } else { shape.next[pc.index()].clone() })
            .into_iter()
            .all(|pc| flow[pc].op != Op::NextItem(each))
    };
    written.filter(|(each, length)| *length <= 8 && is_entered_at_the_top(*each)).take(LOOPS.len()).collect()
}
