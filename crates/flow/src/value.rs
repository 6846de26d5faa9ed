//! What variables hold, and how that maps to and from JSON.

use std::collections::BTreeMap;
use std::fmt;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::{Field, Type};

pub type Json = serde_json::Value;
pub type JsonObject = serde_json::Map<String, Json>;

/// The derived serialisation is tagged and lossless, for storage. People and services get [`Value::to_json`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Value {
    /// An unset variable.
    #[default]
    Null,
    Bool(bool),
    /// Integers, numbers and money.
    Number(Decimal),
    /// Also names, choices, emails, phone numbers and digits.
    Text(String),
    Date(Date),
    Time(Time),
    DateTime(Timestamp),
    Duration(SignedDuration),
    List(Vec<Value>),
    Object(BTreeMap<String, Value>),
}

/// A value that does not fit its type. It never quotes the value, which may be a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{} {problem}", if path.is_empty() { "the value".to_owned() } else { format!("`{path}`") })]
pub struct Misfit {
    pub path: String,
    pub problem: String,
}

impl Misfit {
    fn under(mut self, key: &str) -> Self {
        self.path = if self.path.is_empty() { key.to_owned() } else { format!("{key}.{}", self.path) };
        self
    }
}

impl Value {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(value) => Json::Bool(*value),
            Self::Number(number) => {
                let digits = number.normalize().to_string();
                digits.parse().map_or(Json::String(digits), Json::Number)
            }
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Object(members) => {
                Json::Object(members.iter().map(|(key, value)| (key.clone(), value.to_json())).collect())
            }
            other => Json::String(other.to_string()),
        }
    }

    /// Converts to `ty`, as for a tool's result, a model's argument or a session's input. Texts are read in
    /// their canonical forms only; a datetime with no offset is in `zone`. `Null` fits every type.
    pub fn fit(self, ty: &Type, zone: &TimeZone) -> Result<Self, Misfit> {
        let misfit = || Misfit { path: String::new(), problem: format!("is not {}", expectation(ty)) };
        match (self, ty) {
            (Self::Null, _) => Ok(Self::Null),
            (value, Type::Dynamic) => Ok(value),
            (Self::List(items), Type::List(of)) => items
                .into_iter()
                .enumerate()
                .map(|(index, item)| item.fit(of, zone).map_err(|misfit| misfit.under(&index.to_string())))
                .collect::<Result<_, _>>()
                .map(Self::List),
            (Self::Object(members), Type::Object(fields)) => {
                fit_members(members, fields, zone).map(Self::Object)
            }
            (Self::List(_) | Self::Object(_), _) => Err(misfit()),
            (value @ Self::Bool(_), Type::YesNo)
            | (value @ Self::Number(_), Type::Number | Type::Money(_))
            | (value @ Self::Text(_), Type::Text | Type::Name | Type::Email | Type::Phone)
            | (value @ Self::Date(_), Type::Date)
            | (value @ Self::Time(_), Type::Time)
            | (value @ Self::DateTime(_), Type::DateTime)
            | (value @ Self::Duration(_), Type::Duration) => Ok(value),
            (value, _) => from_canonical(value.to_string().trim(), ty, zone).ok_or_else(misfit),
        }
    }
}

/// Members that `fields` does not name are kept as they are.
pub fn fit_members(
    mut members: BTreeMap<String, Value>,
    fields: &[Field],
    zone: &TimeZone,
) -> Result<BTreeMap<String, Value>, Misfit> {
    for field in fields {
        match members.get_mut(&field.name) {
            Some(value) if !value.is_null() => {
                *value =
                    std::mem::take(value).fit(&field.ty, zone).map_err(|misfit| misfit.under(&field.name))?;
            }
            _ if field.optional => {}
            _ => return Err(Misfit { path: field.name.clone(), problem: "is missing".into() }),
        }
    }
    Ok(members)
}

fn from_canonical(text: &str, ty: &Type, zone: &TimeZone) -> Option<Value> {
    Some(match ty {
        Type::Text | Type::Name | Type::Email | Type::Phone => Value::text(text),
        Type::YesNo => match text.to_lowercase().as_str() {
            "true" | "yes" => Value::Bool(true),
            "false" | "no" => Value::Bool(false),
            _ => return None,
        },
        Type::Integer => Value::Number(text.parse().ok().filter(Decimal::is_integer)?.normalize()),
        Type::Number | Type::Money(_) => Value::Number(text.parse().ok()?),
        Type::Choice(options) => {
            let alike = || options.iter().find(|option| option.to_lowercase() == text.to_lowercase());
            Value::text(options.iter().find(|option| *option == text).or_else(alike)?)
        }
        Type::Date => Value::Date(text.parse().ok()?),
        Type::Time => Value::Time(text.parse().ok()?),
        Type::DateTime => {
            Value::DateTime(text.parse().ok().or_else(|| zone.to_timestamp(text.parse().ok()?).ok())?)
        }
        Type::Duration => Value::Duration(text.parse().ok()?),
        Type::Digits(length) => {
            let sized = length.map_or(!text.is_empty(), |length| text.len() == length as usize);
            (sized && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| Value::text(text))?
        }
        Type::List(_) | Type::Object(_) | Type::Dynamic => return None,
    })
}

fn expectation(ty: &Type) -> String {
    match ty {
        Type::YesNo => "true or false".into(),
        Type::Integer => "a whole number".into(),
        Type::Number | Type::Money(_) => "a number".into(),
        Type::Choice(options) => format!("one of {}", options.join(", ")),
        Type::Date => "a date (YYYY-MM-DD)".into(),
        Type::Time => "a time (HH:MM)".into(),
        Type::DateTime => "a date and time (YYYY-MM-DDTHH:MM:SSZ)".into(),
        Type::Duration => "a duration".into(),
        Type::Digits(Some(length)) => format!("{length} digits"),
        Type::Digits(None) => "digits".into(),
        Type::List(_) => "a list".into(),
        Type::Object(_) | Type::Dynamic => "an object".into(),
        Type::Text | Type::Name | Type::Email | Type::Phone => "text".into(),
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => {
                let digits = number.to_string();
                digits
                    .parse()
                    .or_else(|_| Decimal::from_scientific(&digits))
                    .map_or(Self::Text(digits), Self::Number)
            }
            Json::String(text) => Self::text(text),
            Json::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Json::Object(members) => {
                Self::Object(members.iter().map(|(key, value)| (key.clone(), value.into())).collect())
            }
        }
    }
}

/// The canonical form, which machines read. `onbook_words::write` gives the form for people.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) => number.normalize().fmt(f),
            Self::Text(text) => f.write_str(text),
            Self::Date(date) => date.fmt(f),
            Self::Time(time) if time.second() == 0 => write!(f, "{:02}:{:02}", time.hour(), time.minute()),
            Self::Time(time) => time.fmt(f),
            Self::DateTime(instant) => instant.fmt(f),
            Self::Duration(duration) => write!(f, "{duration:#}"),
            Self::List(_) | Self::Object(_) => self.to_json().fmt(f),
        }
    }
}
