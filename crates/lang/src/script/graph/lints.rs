//! What is allowed in a graph, and seldom meant.

use std::collections::HashSet;

use super::edges::FINAL;
use super::{Graph, Role, Wiring};
use crate::compiler::Compiler;
use crate::source::Problem;

/// A state whose neighbourhood is larger than this is taken to have a way out, which keeps the search linear.
const NEIGHBOURHOOD: usize = 200;

impl Compiler {
    pub(super) fn lint_graph(&mut self, graph: &Graph, wiring: &Wiring, members: &[Vec<usize>]) {
        let grouped: HashSet<_> = members.iter().flatten().collect();
        // What can follow from each node: its edges and, for a state, what it makes visible.
        let mut leads: Vec<Vec<usize>> =
            wiring.wires.iter().map(|wires| wires.iter().map(|wire| wire.to).collect()).collect();
        let mut always_visible = Vec::new();
        for (index, vertex) in
            graph.nodes.iter().enumerate().filter(|(_, vertex)| matches!(vertex.role, Role::Watcher(_)))
        {
            let (id, gates) = (vertex.id.spelling(), &wiring.gates[index]);
            gates.iter().for_each(|state| leads[*state].push(index));
            if gates.is_empty() || gates.iter().any(|state| !self.is_main_state(graph.nodes[*state].role)) {
                always_visible.push(index);
            }
            let is_graded = |node: &usize| graph.nodes[*node].kind() == "evaluate";
            if grouped.contains(&index) {
                continue;
            } else if wiring.wires[index].is_empty() {
                self.warn(
                    Problem::new(vertex.id.span, format!("nothing reacts to `{id}`"))
                        .help("add an edge from it"),
                );
            } else if gates.is_empty() && (is_graded(&index) || members[index].iter().any(is_graded)) {
                let problem = Problem::new(
                    vertex.id.span,
                    format!("no state leads to `{id}`, so the model grades it after every turn"),
                );
                self.warn(
                    problem.help(format!("add an edge `STATE -> {id}` from each state in which it counts")),
                );
            }
        }
        let leaves = |state: usize| {
            let mut seen = HashSet::from([state]);
            let mut pending: Vec<_> =
                always_visible.iter().chain(&leads[state]).take(NEIGHBOURHOOD + 1).copied().collect();
            while let Some(node) = pending.pop() {
                let vertex = &graph.nodes[node];
                if seen.insert(node) {
                    let has_steps = |step: &crate::read::Step| {
                        ["then", "else", "cases", "failed", "do"]
                            .iter()
                            .any(|key| step.fields.get(key).is_some())
                    };
                    let may_leave = FINAL.contains(&vertex.kind())
                        || vertex.kind() == "change"
                        || vertex.step.as_ref().is_some_and(has_steps);
                    if may_leave || self.is_main_state(vertex.role) || seen.len() > NEIGHBOURHOOD {
                        return true;
                    }
                    pending.extend(leads[node].iter().take(NEIGHBOURHOOD + 1));
                }
            }
            false
        };
        let stuck = graph
            .nodes
            .iter()
            .enumerate()
            .filter(|(index, vertex)| self.is_main_state(vertex.role) && !leaves(*index));
        for (_, vertex) in stuck.collect::<Vec<_>>() {
            let problem =
                Problem::new(vertex.id.span, format!("the state `{}` has no way out", vertex.id.spelling()));
            self.warn(
                problem.help(
                    "lead it to an evaluation or an event that goes on to another state, or to an `end`",
                ),
            );
        }
    }

    /// States in other lanes are facts, such as "identified", and are meant to stay on.
    fn is_main_state(&self, role: Role) -> bool {
        matches!(role, Role::State(place) if self.flow[place].lane == "main")
    }
}
