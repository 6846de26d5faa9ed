//! Type-checked expressions and templates, with every name resolved.

use std::sync::OnceLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{PlaceId, Type, Value, VarId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Literal(Value),
    /// Also `error` and `states.ID.value`, which are variables of the flow's own.
    Variable(VarId),
    /// A tool's arguments, as an object.
    Args,
    /// The item of an enclosing comprehension, 0 for the outermost. In a `label`, 0 is `it`.
    Local(u8),
    Attribution(String),
    PlaceOn(PlaceId),
    Now,
    Today,
    Channel,
    Member(Box<Expr>, String),
    Index(Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    List(Vec<Expr>),
    Object(Vec<(String, Expr)>),
    Call(Function, Vec<Expr>),
    Matches(Box<Expr>, Pattern),
    Comprehension(Comprehension, Box<Expr>, Box<Expr>),
    /// A string that has holes and is not exactly one hole.
    Text(Template),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// The first argument is the receiver: `a.f(b)` and `f(a, b)` are the same call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Function {
    Size,
    /// Its argument, or `null` where that reads a missing member. Wraps the reading of an optional field.
    OrNull,
    Contains,
    StartsWith,
    EndsWith,
    Lower,
    Upper,
    Trim,
    Join,
    Split,
    Replace,
    Substring,
    IndexOf,
    String,
    Int,
    Number,
    Bool,
    Date,
    Time,
    Timestamp,
    Duration,
    Sum,
    Min,
    Max,
    Round,
    Floor,
    Ceil,
    Abs,
    Distinct,
    Sort,
    Year,
    /// From 1.
    Month,
    /// Of the month, from 1; of a duration, its whole days.
    Day,
    /// From 1.
    DayOfYear,
    /// From 0 on Sunday.
    DayOfWeek,
    /// One of [`crate::WEEKDAYS`].
    Weekday,
    /// Of the clock; of a duration, its whole hours. Likewise minutes and seconds.
    Hour,
    Minute,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comprehension {
    All,
    Exists,
    ExistsOne,
    Filter,
    Map,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Literal(String),
    /// The type says how the value is written for people.
    Hole(Expr, Type),
}

/// A regular expression that the compiler has checked. It is built on first use.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Pattern {
    pub source: String,
    #[serde(skip)]
    built: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, regex::Error> {
        Ok(Self { source: source.to_owned(), built: OnceLock::from(Some(Regex::new(source)?)) })
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.built
            .get_or_init(|| Regex::new(&self.source).ok())
            .as_ref()
            .is_some_and(|regex| regex.is_match(text))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Expr {
    /// Visits this expression and every one inside it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Expr)) {
        visit(self);
        match self {
            Self::Member(inner, _) | Self::Not(inner) | Self::Negate(inner) | Self::Matches(inner, _) => {
                inner.walk(visit);
            }
            Self::Index(left, right) | Self::Binary(_, left, right) | Self::Comprehension(_, left, right) => {
                left.walk(visit);
                right.walk(visit);
            }
            Self::Conditional(test, then, otherwise) => {
                [test, then, otherwise].iter().for_each(|part| part.walk(visit))
            }
            Self::List(items) | Self::Call(_, items) => items.iter().for_each(|item| item.walk(visit)),
            Self::Object(members) => members.iter().for_each(|(_, member)| member.walk(visit)),
            Self::Text(template) => template.holes().for_each(|hole| hole.walk(visit)),
            _ => {}
        }
    }

    /// The variables that it mentions, with repeats.
    pub fn variables(&self) -> Vec<VarId> {
        let mut found = Vec::new();
        self.walk(&mut |expr| {
            if let Self::Variable(id) = expr {
                found.push(*id);
            }
        });
        found
    }
}

impl Template {
    pub fn literal(text: impl Into<String>) -> Self {
        Self(vec![Part::Literal(text.into())])
    }

    pub fn holes(&self) -> impl Iterator<Item = &Expr> {
        self.0.iter().filter_map(|part| match part {
            Part::Hole(expr, _) => Some(expr),
            Part::Literal(_) => None,
        })
    }

    /// The variables that it mentions, with repeats.
    pub fn variables(&self) -> Vec<VarId> {
        self.holes().flat_map(Expr::variables).collect()
    }

    /// The text with each hole filled by `fill`. What `fill` returns is never expanded again.
    pub fn render<E>(&self, mut fill: impl FnMut(&Expr, &Type) -> Result<String, E>) -> Result<String, E> {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Literal(literal) => text.push_str(literal),
                Part::Hole(expr, ty) => text.push_str(&fill(expr, ty)?),
            }
        }
        Ok(text)
    }
}
