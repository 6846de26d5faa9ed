//! A rule that waits for an answer which nobody reads.

use std::collections::BTreeSet;

use onbook_flow::{Mark, Op, Pc};

use crate::compiler::Compiler;
use crate::source::Problem;

impl Compiler {
    pub fn check_approvals(&mut self) {
        let flow = &self.flow;
        let is_unread = |pc: &Pc| matches!(&flow[*pc].op, Op::AskPerson(ask) if ask.buttons.len() > 1 && ask.into.is_none());
        let awaited = flow.rules.iter().filter_map(|rule| match rule.after {
            Some(Mark::Step(pc)) => Some(pc),
            _ => None,
        });
        for pc in awaited.filter(is_unread).collect::<BTreeSet<Pc>>() {
            let problem = Problem::new(
                self.code.origins[pc.index()].span,
                "any of these buttons, even one that refuses, meets the rule that waits for this",
            );
            self.warn(problem.help("keep the answer with `into: approval`, and test `approval.choice` in the script and in the rule's `only_if`"));
        }
    }
}
