//! Enforcing the author's rules while the script runs.

use std::collections::BTreeMap;

use onbook_flow::{Expr, Mark, Op, Rule, RuleId, ToolId, Value};

use crate::Trace;
use crate::handlers::Fault;
use crate::machine::Machine;
use crate::thread::ThreadId;

type Args = BTreeMap<String, Value>;

fn reads_args(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= *part == Expr::Args);
    found
}

impl<'a> Machine<'a> {
    fn rules_where<F: Fn(&Rule) -> bool>(
        &self,
        applies: F,
    ) -> impl Iterator<Item = (RuleId, &'a Rule)> + use<'a, F> {
        self.flow
            .rules
            .iter()
            .enumerate()
            .filter(move |(_, rule)| applies(rule))
            .map(|(index, rule)| (RuleId::new(index), rule))
    }

    /// Meets the `after` of each rule that names this.
    pub fn pass(&mut self, mark: Mark, by: Option<ThreadId>) {
        for (id, _) in self.rules_where(|rule| rule.after == Some(mark)) {
            let shown = match mark {
                Mark::Step(pc) => match &self.flow[pc].op {
                    Op::Confirm(confirm) => confirm.text.variables(),
                    Op::AskPerson(ask) => ask.text.variables(),
                    _ => Vec::new(),
                },
                _ => Vec::new(),
            };
            self.session.passed.insert(id, shown);
            if let Some(thread) = by {
                self.thread_mut(thread).trail.note_pass(id);
            }
        }
    }

    /// Arrives at a step, place or actor. How a step went before no longer counts once it is taken again.
    pub fn reach(&mut self, mark: Mark) -> Result<(), Fault> {
        if let Err(reason) = self.admit(mark, None) {
            self.note_forbidden(mark, None);
            return Err(Fault::new("rule", reason));
        }
        if matches!(mark, Mark::Step(_)) {
            let flow = self.flow;
            self.session.passed.retain(|rule, _| flow[*rule].after != Some(mark));
        }
        Ok(())
    }

    /// Why no call of this tool can be made now, whatever its arguments.
    pub fn withheld_because(&self, tool: ToolId) -> Option<String> {
        if let Some(unset) = self.flow[tool].needs.iter().find(|variable| !self.is_set(**variable)) {
            return Some(format!(
                "`{}` needs `{}`, which is not set",
                self.flow[tool].name, self.flow[*unset].name
            ));
        }
        self.forbidden_because(Mark::Tool(tool), None)
    }

    pub fn forbidden_because(&self, mark: Mark, args: Option<&Args>) -> Option<String> {
        let (rule, _) = self.forbidding(mark, args).next()?;
        Some(format!("the rule `{}` does not allow it", self.flow[rule].name))
    }

    /// Traces each rule that refuses what the script itself has come to.
    pub fn note_forbidden(&mut self, mark: Mark, args: Option<&Args>) {
        let refusals: Vec<_> = self.forbidding(mark, args).collect();
        self.trace.extend(refusals.into_iter().map(|(rule, counted)| Trace::Forbidden { rule, counted }));
    }

    /// The rules that refuse, each with whether only its `at_most` does. With no `args`, the parts of a rule that
    /// read them are left for the call itself.
    fn forbidding(&self, mark: Mark, args: Option<&Args>) -> impl Iterator<Item = (RuleId, bool)> {
        let testable = move |expr: &Expr| args.is_some() || !reads_args(expr);
        self.rules_where(move |rule| rule.subject == mark).filter_map(move |(id, rule)| {
            let view = args.map_or_else(|| self.view(), |args| self.view().with_args(args));
            let only_if = rule.only_if.as_ref().filter(|condition| testable(&condition.expr));
            let at_most = rule.at_most.filter(|_| rule.per.as_ref().is_none_or(|per| testable(&per.expr)));
            let count =
                |key: String| self.session.counts.get(&id).and_then(|counts| counts.get(&key).copied());
            let met = (rule.after.is_none() || self.session.passed.contains_key(&id))
                && only_if.is_none_or(|condition| condition.expr.holds(&view) == Ok(true));
            let within = at_most.is_none_or(|most| {
                self.count_key(rule, args).is_some_and(|key| count(key).unwrap_or(0) < most)
            });
            (!met || !within).then_some((id, met))
        })
    }

    /// What `at_most` counts under. Case and spacing make no difference, so that respelling an id gains nothing.
    fn count_key(&self, rule: &Rule, args: Option<&Args>) -> Option<String> {
        let Some(per) = &rule.per else { return Some(String::new()) };
        let view = args.map_or_else(|| self.view(), |args| self.view().with_args(args));
        per.expr.eval(&view).ok().map(|key| key.to_string().trim().to_lowercase())
    }

    /// Lets a call or an arrival through if the rules allow it, and counts it.
    pub fn admit(&mut self, mark: Mark, args: Option<&Args>) -> Result<(), String> {
        if let Some(reason) = self.forbidden_because(mark, args) {
            return Err(reason);
        }
        for (id, rule) in self.rules_where(|rule| rule.subject == mark) {
            if let Some(key) = rule.at_most.and_then(|_| self.count_key(rule, args)) {
                *self.session.counts.entry(id).or_default().entry(key).or_default() += 1;
            }
            let is_a_yes =
                |pc: onbook_flow::Pc| matches!(self.flow[pc].op, Op::Confirm(_) | Op::AskPerson(_));
            if matches!((mark, rule.after), (Mark::Tool(_), Some(Mark::Step(pc))) if is_a_yes(pc)) {
                self.session.passed.remove(&id);
            }
        }
        Ok(())
    }
}
