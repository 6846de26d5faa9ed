//! Solves "what is certainly set" as a system of equations, 128 variables at a time so that memory stays linear.
//!
//! Each unknown is the effect of all the paths of some kind, and each equation adds one such path.

use std::collections::VecDeque;

use onbook_flow::VarId;

use super::postorder;

#[derive(Clone, Copy)]
pub(super) enum Term {
    Set(VarId),
    Clear(VarId),
    SetAll,
    /// Indexes [`System::groups`].
    ClearGroup(usize),
    /// The effect that is this unknown's value.
    Apply(usize),
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Effect {
    /// Set at the end of every path.
    sets: u128,
    /// Cleared at the end of some path.
    clears: u128,
}

impl Effect {
    fn then(self, next: Self) -> Self {
        Self { sets: self.sets & !next.clears | next.sets, clears: self.clears & !next.sets | next.clears }
    }

    fn or(self, other: Self) -> Self {
        Self { sets: self.sets & other.sets, clears: self.clears | other.clears }
    }
}

pub(super) struct System {
    unknowns: usize,
    equations: Vec<(usize, std::ops::Range<usize>)>,
    terms: Vec<Term>,
    pub groups: Vec<Vec<VarId>>,
}

pub(super) struct Solution {
    /// For each unknown that was wanted, whether it has any path at all.
    pub has_path: Vec<bool>,
    /// The questions whose variable some path leaves unset.
    pub unset: Vec<usize>,
}

impl System {
    pub fn new(unknowns: usize) -> Self {
        Self { unknowns, equations: Vec::new(), terms: Vec::new(), groups: Vec::new() }
    }

    /// One path of `unknown`: these terms, in order.
    pub fn add(&mut self, unknown: usize, parts: &[&[Term]]) {
        let start = self.terms.len();
        parts.iter().for_each(|part| self.terms.extend_from_slice(part));
        self.equations.push((unknown, start..self.terms.len()));
    }

    fn inputs(&self, equation: usize) -> impl Iterator<Item = usize> {
        let terms = &self.terms[self.equations[equation].1.clone()];
        terms.iter().filter_map(|term| if let Term::Apply(unknown) = term { Some(*unknown) } else { None })
    }

    /// Each question asks whether an unknown certainly sets a variable.
    pub fn solve(
        &self,
        wanted: impl Iterator<Item = usize>,
        questions: &[(usize, VarId)],
        variables: usize,
    ) -> Solution {
        let mut defining = vec![Vec::new(); self.unknowns];
        self.equations
            .iter()
            .enumerate()
            .for_each(|(equation, (unknown, _))| defining[*unknown].push(equation));
        let needs = |unknown: usize| defining[unknown].iter().flat_map(|equation| self.inputs(*equation));
        let roots = wanted.chain(questions.iter().map(|(unknown, _)| *unknown));
        let order = postorder(roots, &mut vec![false; self.unknowns], needs);
        let order: Vec<usize> = order.into_iter().flat_map(|unknown| &defining[unknown]).copied().collect();
        let mut readers = vec![Vec::new(); self.unknowns];
        order
            .iter()
            .for_each(|equation| self.inputs(*equation).for_each(|input| readers[input].push(*equation)));

        let mut asked: Vec<VarId> = questions.iter().map(|(_, variable)| *variable).collect();
        asked.sort();
        asked.dedup();
        let mut solution = Solution { has_path: Vec::new(), unset: Vec::new() };
        for batch in asked.chunks(128).chain(asked.is_empty().then_some(&[][..])) {
            let mut bits = vec![0; variables];
            batch.iter().enumerate().for_each(|(bit, variable)| bits[variable.index()] = 1 << bit);
            let values = self.settle(&order, &readers, &bits);
            let is_unset = |(unknown, variable): &(usize, VarId)| {
                values[*unknown].is_some_and(|effect| bits[variable.index()] & !effect.sets != 0)
            };
            solution.unset.extend((0..questions.len()).filter(|question| is_unset(&questions[*question])));
            if solution.has_path.is_empty() {
                solution.has_path = values.iter().map(Option::is_some).collect();
            }
        }
        solution
    }

    fn settle(&self, order: &[usize], readers: &[Vec<usize>], bits: &[u128]) -> Vec<Option<Effect>> {
        let mask = |group: &Vec<VarId>| group.iter().fold(0, |mask, variable| mask | bits[variable.index()]);
        let masks: Vec<u128> = self.groups.iter().map(mask).collect();
        let mut values: Vec<Option<Effect>> = vec![None; self.unknowns];
        let mut queue: VecDeque<usize> = order.iter().copied().collect();
        let mut queued = vec![true; self.equations.len()];
        while let Some(equation) = queue.pop_front() {
            queued[equation] = false;
            let (unknown, terms) = &self.equations[equation];
            let path = self.terms[terms.clone()].iter().try_fold(Effect::default(), |effect, term| {
                Some(effect.then(match *term {
                    Term::Set(variable) => Effect { sets: bits[variable.index()], clears: 0 },
                    Term::Clear(variable) => Effect { sets: 0, clears: bits[variable.index()] },
                    Term::SetAll => Effect { sets: u128::MAX, clears: 0 },
                    Term::ClearGroup(group) => Effect { sets: 0, clears: masks[group] },
                    Term::Apply(input) => values[input]?,
                }))
            });
            let Some(path) = path else { continue };
            let value = Some(values[*unknown].map_or(path, |known| known.or(path)));
            if std::mem::replace(&mut values[*unknown], value) != value {
                queue.extend(
                    readers[*unknown].iter().filter(|reader| !std::mem::replace(&mut queued[**reader], true)),
                );
            }
        }
        values
    }
}
