//! Evaluating expressions.

mod functions;
mod operators;

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;

use jiff::ZonedDateTime;

pub use self::functions::{WEEKDAYS, parse_duration};
use crate::{Channel, Comprehension, Expr, Function, Operator, PlaceId, Type, Value, VarId};

/// What one evaluation may spend, counted in operations and in bytes built.
const BUDGET: usize = 32 << 20;
/// The cost of one operation or one value, in bytes.
const UNIT: usize = 8;

/// What an expression can see.
pub trait Scope {
    /// `None` when it is unset.
    fn variable(&self, id: VarId) -> Option<&Value>;
    fn args(&self) -> Option<&BTreeMap<String, Value>>;
    fn attribution(&self, label: &str) -> Option<&str>;
    fn is_on(&self, place: PlaceId) -> bool;
    /// The input's stamp, in the session's time zone.
    fn now(&self) -> ZonedDateTime;
    fn channel(&self) -> Channel;
    /// How a hole of [`Expr::Text`] is written.
    fn write(&self, value: &Value, ty: &Type) -> String;
}

/// It never quotes a value, which may be a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct EvalError(pub String);

impl Expr {
    pub fn eval(&self, scope: &dyn Scope) -> Result<Value, EvalError> {
        self.eval_with(scope, &[])
    }

    /// Evaluates with the first [`Expr::Local`]s bound, as a `label` needs.
    pub fn eval_with(&self, scope: &dyn Scope, locals: &[Value]) -> Result<Value, EvalError> {
        let evaluator = Evaluator { scope, budget: Cell::new(BUDGET) };
        evaluator.eval(self, &locals.iter().collect::<Vec<_>>()).map(Cow::into_owned)
    }

    /// Evaluates a condition.
    pub fn holds(&self, scope: &dyn Scope) -> Result<bool, EvalError> {
        match self.eval(scope)? {
            Value::Bool(answer) => Ok(answer),
            _ => Err(EvalError("the condition is neither true nor false".into())),
        }
    }
}

type Outcome<T = Value> = Result<T, EvalError>;

fn fail<T>(message: impl Into<String>) -> Outcome<T> {
    Err(EvalError(message.into()))
}

/// What a value is, for errors, which never quote it.
fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a yes or no",
        Value::Number(_) => "a number",
        Value::Text(_) => "a text",
        Value::Date(_) => "a date",
        Value::Time(_) => "a time",
        Value::DateTime(_) => "a datetime",
        Value::Duration(_) => "a duration",
        Value::List(_) => "a list",
        Value::Object(_) => "an object",
    }
}

fn weight(value: &Value) -> usize {
    UNIT + match value {
        Value::Text(text) => text.len(),
        Value::List(items) => items.iter().map(weight).sum(),
        Value::Object(members) => members.iter().map(|(key, member)| key.len() + weight(member)).sum(),
        _ => 0,
    }
}

/// A part of a value, which is copied only when the whole was computed.
fn part<'a>(whole: Cow<'a, Value>, pick: impl Fn(&Value) -> Outcome<&Value>) -> Outcome<Cow<'a, Value>> {
    match whole {
        Cow::Borrowed(whole) => pick(whole).map(Cow::Borrowed),
        Cow::Owned(whole) => pick(&whole).cloned().map(Cow::Owned),
    }
}

struct Evaluator<'s> {
    scope: &'s dyn Scope,
    budget: Cell<usize>,
}

impl Evaluator<'_> {
    fn spend(&self, cost: usize) -> Outcome<()> {
        match self.budget.get().checked_sub(cost) {
            Some(left) => self.budget.set(left),
            None => return fail("the expression takes too much work"),
        }
        Ok(())
    }

    fn own<'a>(&'a self, expr: &'a Expr, locals: &[&'a Value]) -> Outcome {
        let value = self.eval(expr, locals)?;
        self.spend(weight(&value))?;
        Ok(value.into_owned())
    }

    fn test<'a>(&'a self, expr: &'a Expr, locals: &[&'a Value]) -> Outcome<bool> {
        match &*self.eval(expr, locals)? {
            Value::Bool(answer) => Ok(*answer),
            other => fail(format!("expected true or false, found {}", kind(other))),
        }
    }

    /// With `lenient`, a missing member or item anywhere along the path is `null`.
    fn path<'a>(&'a self, expr: &'a Expr, locals: &[&'a Value], lenient: bool) -> Outcome<Cow<'a, Value>> {
        let missing = |what: &dyn Fn() -> String| if lenient { Ok(&Value::Null) } else { fail(what()) };
        match expr {
            Expr::Member(whole, name) if **whole == Expr::Args => {
                let found = self.scope.args().and_then(|args| args.get(name));
                found
                    .map_or_else(|| missing(&|| format!("there is no argument `{name}`")), Ok)
                    .map(Cow::Borrowed)
            }
            Expr::Member(whole, name) => part(self.path(whole, locals, lenient)?, |whole| match whole {
                Value::Object(members) if let Some(member) = members.get(name) => Ok(member),
                Value::Object(_) => missing(&|| format!("the object has no `{name}`")),
                other => missing(&|| format!("cannot read `{name}` of {}", kind(other))),
            }),
            Expr::Index(whole, index) => {
                let index = self.eval(index, locals)?;
                part(self.path(whole, locals, lenient)?, |whole| {
                    let found = match (whole, &*index) {
                        (Value::List(items), Value::Number(_)) => {
                            functions::count(&index).ok().and_then(|at| items.get(at))
                        }
                        (Value::Object(members), key) => members.get(&key.to_string()),
                        (Value::Null, _) => None,
                        _ => return fail(format!("cannot index {} with {}", kind(whole), kind(&index))),
                    };
                    found.map_or_else(|| missing(&|| format!("{} has no such item", kind(whole))), Ok)
                })
            }
            _ => self.eval(expr, locals),
        }
    }

    fn eval<'a>(&'a self, expr: &'a Expr, locals: &[&'a Value]) -> Outcome<Cow<'a, Value>> {
        self.spend(UNIT)?;
        Ok(Cow::Owned(match expr {
            Expr::Literal(value) => return Ok(Cow::Borrowed(value)),
            Expr::Variable(id) => return Ok(Cow::Borrowed(self.scope.variable(*id).unwrap_or(&Value::Null))),
            Expr::Local(depth) => {
                return Ok(Cow::Borrowed(locals.get(usize::from(*depth)).unwrap_or(&&Value::Null)));
            }
            Expr::Member(..) | Expr::Index(..) => return self.path(expr, locals, false),
            Expr::Call(Function::OrNull, args) if let [inner] = &args[..] => {
                return self.path(inner, locals, true);
            }
            Expr::Conditional(test, then, otherwise) => {
                return self.eval(if self.test(test, locals)? { then } else { otherwise }, locals);
            }
            Expr::Args => Value::Object(self.scope.args().cloned().unwrap_or_default()),
            Expr::Attribution(label) => Value::text(self.scope.attribution(label).unwrap_or_default()),
            Expr::PlaceOn(place) => Value::Bool(self.scope.is_on(*place)),
            Expr::Now => Value::DateTime(self.scope.now().timestamp()),
            Expr::Today => Value::Date(self.scope.now().date()),
            Expr::Channel => Value::text(self.scope.channel().as_str()),
            Expr::Not(inner) => Value::Bool(!self.test(inner, locals)?),
            Expr::Negate(inner) => operators::negate(&*self.eval(inner, locals)?)?,
            Expr::Binary(Operator::And, left, right) => {
                Value::Bool(self.test(left, locals)? && self.test(right, locals)?)
            }
            Expr::Binary(Operator::Or, left, right) => {
                Value::Bool(self.test(left, locals)? || self.test(right, locals)?)
            }
            Expr::Binary(operator, left, right) => {
                let lenient = matches!(operator, Operator::Equal | Operator::NotEqual)
                    && [left, right].iter().any(|side| matches!(***side, Expr::Literal(Value::Null)));
                self.binary(
                    *operator,
                    &*self.path(left, locals, lenient)?,
                    &*self.path(right, locals, lenient)?,
                )?
            }
            Expr::List(items) => {
                Value::List(items.iter().map(|item| self.own(item, locals)).collect::<Outcome<_>>()?)
            }
            Expr::Object(members) => Value::Object(
                members
                    .iter()
                    .map(|(key, member)| Ok((key.clone(), self.own(member, locals)?)))
                    .collect::<Outcome<_>>()?,
            ),
            Expr::Call(function, args) => {
                let args = args.iter().map(|arg| self.eval(arg, locals)).collect::<Outcome<Vec<_>>>()?;
                self.call(*function, &args.iter().map(|arg| &**arg).collect::<Vec<_>>())?
            }
            Expr::Matches(text, pattern) => match &*self.eval(text, locals)? {
                Value::Text(text) => self.spend(text.len()).map(|()| Value::Bool(pattern.is_match(text)))?,
                other => return fail(format!("cannot match {} against a pattern", kind(other))),
            },
            Expr::Comprehension(how, list, body) => {
                self.comprehend(*how, &*self.eval(list, locals)?, body, locals)?
            }
            Expr::Text(template) => Value::Text(template.render(|hole, ty| {
                let text = self.scope.write(&*self.eval(hole, locals)?, ty);
                self.spend(text.len()).map(|()| text)
            })?),
        }))
    }

    fn comprehend(&self, how: Comprehension, list: &Value, body: &Expr, locals: &[&Value]) -> Outcome {
        let keys: Vec<Value>;
        let items = match list {
            Value::List(items) => items,
            Value::Object(members) => {
                keys = members.keys().map(Value::text).collect();
                self.spend(keys.iter().map(weight).sum())?;
                &keys
            }
            other => return fail(format!("expected a list, found {}", kind(other))),
        };
        let mut locals = locals.to_vec();
        let mut kept = Vec::new();
        for item in items {
            locals.push(item);
            match how {
                Comprehension::Map => kept.push(self.own(body, &locals)?),
                Comprehension::All if !self.test(body, &locals)? => return Ok(Value::Bool(false)),
                Comprehension::Exists if self.test(body, &locals)? => return Ok(Value::Bool(true)),
                Comprehension::Filter | Comprehension::ExistsOne if self.test(body, &locals)? => {
                    self.spend(weight(item))?;
                    kept.push(item.clone());
                }
                _ => {}
            }
            locals.pop();
        }
        Ok(match how {
            Comprehension::All => Value::Bool(true),
            Comprehension::Exists => Value::Bool(false),
            Comprehension::ExistsOne => Value::Bool(kept.len() == 1),
            Comprehension::Filter | Comprehension::Map => Value::List(kept),
        })
    }
}
