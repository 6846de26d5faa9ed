//! Evaluating expressions.

use std::collections::BTreeMap;

use jiff::ZonedDateTime;

use crate::{Channel, Expr, PlaceId, Type, Value, VarId};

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
    pub fn eval_with(&self, _scope: &dyn Scope, _locals: &[Value]) -> Result<Value, EvalError> {
        todo!()
    }

    /// Evaluates a condition.
    pub fn holds(&self, scope: &dyn Scope) -> Result<bool, EvalError> {
        match self.eval(scope)? {
            Value::Bool(answer) => Ok(answer),
            _ => Err(EvalError("the condition is neither true nor false".into())),
        }
    }
}
