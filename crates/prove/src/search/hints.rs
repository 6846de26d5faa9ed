//! What the script makes of each variable: the members that it reads, and the constants that it compares them to.

use std::collections::BTreeMap;

use onbook_engine::Inspector;
use onbook_flow::{Expr, Flow, Function, Mark, Op, Operator, Template, Trigger, Value, VarId};
use rust_decimal::Decimal;

use crate::proof::with_arguments;
use crate::steps::{self, addresses, mentions};

/// Constants kept for one value. A rule's come first.
const CONSTANTS: usize = 24;

#[derive(Clone, Default)]
pub struct Hint {
    pub constants: Vec<Value>,
    pub sizes: Vec<Value>,
    pub members: BTreeMap<String, Hint>,
    pub item: Option<Box<Hint>>,
    /// Its value, or that of a part of it, decides something.
    pub tested: bool,
}

impl Hint {
    pub fn merge(&mut self, other: &Self) {
        other.constants.iter().for_each(|constant| keep(&mut self.constants, constant));
        other.sizes.iter().for_each(|size| keep(&mut self.sizes, size));
        for (name, member) in &other.members {
            self.members.entry(name.clone()).or_default().merge(member);
        }
        if let Some(item) = &other.item {
            self.item.get_or_insert_default().merge(item);
        }
        self.tested |= other.tested;
    }

    fn of(constant: Value) -> Self {
        Self { constants: vec![constant], tested: true, ..Self::default() }
    }

    fn list_of(item: Self) -> Self {
        Self { tested: item.tested, item: Some(Box::new(item)), ..Self::default() }
    }
}

fn keep(values: &mut Vec<Value>, value: &Value) {
    if values.len() < CONSTANTS && !values.contains(value) {
        values.push(value.clone());
    }
}

struct Reader<'a> {
    hints: Vec<Hint>,
    /// For the items of the enclosing comprehensions.
    locals: Vec<Hint>,
    clock: &'a Inspector<'a>,
}

/// By variable. `clock` is a session that has nothing but the time at which conversations start.
pub fn hints(flow: &Flow, clock: &Inspector) -> Vec<Hint> {
    let mut reader = Reader { hints: vec![Hint::default(); flow.variables.len()], locals: Vec::new(), clock };
    for rule in &flow.rules {
        let Some(only_if) = &rule.only_if else { continue };
        reader.condition(&only_if.expr);
        for (_, op) in addresses(flow) {
            match op {
                Op::Call(step) if rule.subject == Mark::Tool(step.tool) => {
                    reader.condition(&with_arguments(flow, &only_if.expr, step.tool, &step.with));
                }
                _ => {}
            }
        }
    }
    for (_, op) in addresses(flow) {
        match op {
            Op::Switch { subject, cases, .. } => {
                cases.iter().for_each(|(case, _)| reader.read(&subject.expr, &Hint::of(case.clone())))
            }
            Op::AskPerson(step) => step.until.iter().for_each(|until| reader.condition(&until.expr)),
            _ => steps::test(op).into_iter().for_each(|test| reader.condition(test)),
        }
        steps::uses(flow, op).into_iter().for_each(|expr| reader.read(expr, &Hint::default()));
        steps::wordings(op).into_iter().for_each(|text| reader.wording(text));
    }
    for watcher in &flow.watchers {
        if let Trigger::Watch(condition) = &watcher.trigger {
            reader.condition(&condition.expr);
        }
    }
    flow.tools.iter().flat_map(steps::tool_reads).for_each(|expr| reader.read(expr, &Hint::default()));
    // Twice, and from the end, so that what is wanted of a value gets back to where it came from.
    for _ in 0..2 {
        for (index, variable) in flow.variables.iter().enumerate() {
            let Some(options) = &variable.options else { continue };
            reader.locals.push(if options.several { Hint::default() } else { reader.hints[index].clone() });
            options.label.iter().for_each(|label| reader.wording(label));
            let item = reader.locals.pop().unwrap_or_default();
            reader.read(
                &options.list,
                &Hint { sizes: vec![Value::Number(Decimal::TWO)], ..Hint::list_of(item) },
            );
        }
        for instruction in flow.code.iter().rev() {
            match &instruction.op {
                Op::Set(values) | Op::Change { values, .. } => {
                    values.iter().for_each(|(id, expr)| reader.read(expr, &reader.of(*id)))
                }
                Op::Each { list, item, .. } => {
                    reader.read(list, &Hint { tested: true, ..Hint::list_of(reader.of(*item)) })
                }
                _ => {}
            }
        }
    }
    // The bounds of `valid` decide no branch of their own.
    let tested: Vec<bool> = reader.hints.iter().map(|hint| hint.tested).collect();
    flow.variables
        .iter()
        .flat_map(|variable| &variable.valid)
        .for_each(|valid| reader.condition(&valid.expr));
    reader.hints.iter_mut().zip(tested).for_each(|(hint, tested)| hint.tested = tested);
    reader.hints
}

impl Reader<'_> {
    fn of(&self, id: VarId) -> Hint {
        self.hints[id.index()].clone()
    }

    fn condition(&mut self, expr: &Expr) {
        self.read(expr, &Hint::of(Value::Bool(true)));
    }

    fn wording(&mut self, text: &Template) {
        text.holes().for_each(|hole| self.read(hole, &Hint::default()));
    }

    fn constant(&self, expr: &Expr) -> Option<Value> {
        let varies = mentions(expr, |part| {
            matches!(part, Expr::Variable(_) | Expr::Args | Expr::Local(_) | Expr::Attribution(_))
        });
        if varies { None } else { self.clock.evaluate(expr) }
    }

    /// Passes what is wanted of the expression's value on to its parts.
    fn read(&mut self, expr: &Expr, wanted: &Hint) {
        let tested = wanted.tested;
        let plain = Hint { tested, ..Hint::default() };
        let like = |value: Value| Hint { tested, ..Hint::of(value) };
        match expr {
            Expr::Variable(id) => self.hints[id.index()].merge(wanted),
            Expr::Local(depth) => {
                self.locals.iter_mut().skip(usize::from(*depth)).take(1).for_each(|local| local.merge(wanted))
            }
            Expr::Member(whole, name) => {
                self.read(whole, &Hint { members: [(name.clone(), wanted.clone())].into(), ..plain })
            }
            Expr::Index(whole, index) => match self.constant(index) {
                Some(Value::Text(name)) => self.read(&Expr::Member(whole.clone(), name), wanted),
                _ => {
                    self.read(whole, &Hint::list_of(wanted.clone()));
                    self.read(index, &like(Value::Number(Decimal::ZERO)));
                }
            },
            Expr::Not(inner) => self.read(inner, &like(Value::Bool(true))),
            Expr::Negate(inner) => self.read(inner, wanted),
            Expr::Binary(operator, left, right) => self.binary(*operator, left, right, wanted),
            Expr::Conditional(test, then, otherwise) => {
                self.read(test, &like(Value::Bool(true)));
                [then, otherwise].into_iter().for_each(|branch| self.read(branch, wanted));
            }
            Expr::Matches(text, pattern) => {
                self.read(text, &super::samples::matching(pattern, 0).map_or(plain, like))
            }
            Expr::Comprehension(how, list, body) => {
                let item = wanted.item.as_deref().cloned().unwrap_or_else(|| plain.clone());
                let is_map = *how == onbook_flow::Comprehension::Map;
                self.locals.push(if is_map { plain } else { item.clone() });
                self.read(body, &if is_map { item } else { like(Value::Bool(true)) });
                let item = self.locals.pop().unwrap_or_default();
                self.read(list, &Hint { sizes: wanted.sizes.clone(), ..Hint::list_of(item) });
            }
            Expr::Call(function, args) => {
                let Some((first, rest)) = args.split_first() else { return };
                let part = rest.first().and_then(|part| self.constant(part));
                let hint = match function {
                    Function::Size => {
                        Hint { sizes: wanted.constants.clone(), ..Hint::list_of(plain.clone()) }
                    }
                    Function::Join => Hint::list_of(plain.clone()),
                    Function::Sum | Function::Min | Function::Max if rest.is_empty() => {
                        let mut item = wanted.clone();
                        keep(&mut item.constants, &Value::Number(Decimal::ONE));
                        Hint::list_of(item)
                    }
                    Function::Contains | Function::StartsWith | Function::EndsWith => {
                        part.map_or(plain.clone(), like)
                    }
                    Function::Date | Function::Timestamp if wanted.constants.is_empty() => {
                        self.clock.evaluate(&Expr::Today).map_or(plain.clone(), like)
                    }
                    _ => wanted.clone(),
                };
                self.read(first, &hint);
                rest.iter().for_each(|arg| self.read(arg, &plain));
            }
            Expr::List(items) => {
                items.iter().for_each(|item| self.read(item, wanted.item.as_deref().unwrap_or(&plain)))
            }
            Expr::Object(members) => members
                .iter()
                .for_each(|(name, member)| self.read(member, wanted.members.get(name).unwrap_or(&plain))),
            Expr::Text(text) => self.wording(text),
            _ => {}
        }
    }

    fn binary(&mut self, operator: Operator, left: &Expr, right: &Expr, wanted: &Hint) {
        use Operator::{Add, And, Divide, Equal, In, Multiply, NotEqual, Or, Remainder, Subtract};
        let among = |constants: Vec<Value>| Hint { constants, tested: wanted.tested, ..Hint::default() };
        let numbers = |numbers: &[i64]| {
            numbers.iter().map(|number| Value::Number((*number).into())).collect::<Vec<_>>()
        };
        for (side, other, is_left) in [(left, right, true), (right, left, false)] {
            let hint = match (operator, self.constant(other)) {
                (Add, _) if wanted.item.is_some() => wanted.clone(),
                (And | Or, _) => among(vec![Value::Bool(true)]),
                (In, Some(Value::List(options))) if is_left => among(options),
                (In, item) if !is_left => Hint::list_of(among(Vec::from_iter(item))),
                (Add | Subtract | Multiply | Divide, Some(by)) if !wanted.constants.is_empty() => {
                    let undo = |result: &Value| {
                        let (inverse, a, b) = match (operator, is_left) {
                            (Add, _) => (Subtract, result, &by),
                            (Multiply, _) => (Divide, result, &by),
                            (Subtract, true) => (Add, result, &by),
                            (_, true) => (Multiply, result, &by),
                            _ => (operator, &by, result),
                        };
                        let [a, b] = [a, b].map(|value| Box::new(Expr::Literal(value.clone())));
                        self.clock.evaluate(&Expr::Binary(inverse, a, b))
                    };
                    among(wanted.constants.iter().filter_map(undo).collect())
                }
                (Add, _) => among(wanted.constants.clone()),
                (Subtract | Multiply | Divide | Remainder, _) => {
                    among([&wanted.constants[..], &numbers(&[2])].concat())
                }
                (_, Some(constant)) => among(vec![constant]),
                // Two things that are compared start out the same.
                (Equal | NotEqual | In, None) => among(vec![Value::text(super::samples::CODES[0])]),
                (_, None) => among(numbers(&[10, 5000])),
            };
            self.read(side, &hint);
        }
    }
}
