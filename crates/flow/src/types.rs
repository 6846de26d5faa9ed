//! The types of variables, tool inputs and expressions.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    Text,
    Name,
    YesNo,
    Integer,
    Number,
    /// With its ISO 4217 code, when the author gave one.
    Money(Option<String>),
    /// One of these texts. A choice among computed options has the type of those options instead.
    Choice(Vec<String>),
    Date,
    Time,
    DateTime,
    /// Only expressions have this type.
    Duration,
    Email,
    Phone,
    /// With the exact length, when the author gave one.
    Digits(Option<u32>),
    List(Box<Type>),
    Object(Vec<Field>),
    /// Known only at run time: an object with no `fields`, and whatever is read from one.
    Dynamic,
}

/// A member of an object, or one of a tool's inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub description: Option<String>,
    pub optional: bool,
}

impl Type {
    /// The word that authors write for this type.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Name => "name",
            Self::YesNo => "yes_no",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Money(_) => "money",
            Self::Choice(_) => "choice",
            Self::Date => "date",
            Self::Time => "time",
            Self::DateTime => "datetime",
            Self::Duration => "duration",
            Self::Email => "email",
            Self::Phone => "phone",
            Self::Digits(_) => "digits",
            Self::List(_) => "list",
            Self::Object(_) | Self::Dynamic => "object",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(item) => write!(f, "list of {item}"),
            _ => f.write_str(self.keyword()),
        }
    }
}
