//! YAML 1.2 as a tree whose nodes know where they were written.

mod de;
mod parse;

use std::rc::Rc;

pub use de::{Spanned, read_file, read_str};
pub(crate) use parse::parse;
use rust_decimal::Decimal;

use crate::source::Span;

/// Cheap to clone: an alias shares the node that it names.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// A scalar keeps its spelling, so that `0042` can be digits and `1.10` a text. Only a plain (unquoted) one
    /// can be null, a boolean or a number.
    Scalar {
        text: Rc<str>,
        plain: bool,
    },
    List(Rc<[Node]>),
    /// Its keys are distinct scalars.
    Map(Rc<[(Node, Node)]>),
}

impl Node {
    /// As if `text` had been written at `span`, with no quotes.
    pub fn scalar(span: Span, text: &str) -> Self {
        Self { span, kind: Kind::Scalar { text: text.into(), plain: true } }
    }

    fn plain(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar { text, plain: true } => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.plain()? {
            "true" | "True" | "TRUE" => Some(true),
            "false" | "False" | "FALSE" => Some(false),
            _ => None,
        }
    }

    /// `0042` and `+15551234` are not numbers: reading them so would lose what makes them codes.
    pub fn as_number(&self) -> Option<Decimal> {
        let text = self.plain()?;
        match text.strip_prefix('-').unwrap_or(text).as_bytes() {
            [b'0', b'0'..=b'9', ..] => None,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] if !text.contains('_') => {
                Decimal::from_str_exact(text).or_else(|_| Decimal::from_scientific(text)).ok()
            }
            _ => None,
        }
    }

    /// The spelling of a scalar; empty for a list or a map.
    pub fn spelling(&self) -> &str {
        match &self.kind {
            Kind::Scalar { text, .. } => text,
            _ => "",
        }
    }

    /// The spelling of any scalar but null.
    pub fn as_text(&self) -> Option<&str> {
        (matches!(self.kind, Kind::Scalar { .. }) && !self.is_null()).then(|| self.spelling())
    }

    /// Null is the empty list.
    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.kind {
            Kind::List(items) => Some(items),
            _ => self.is_null().then_some(&[]),
        }
    }

    /// Null is the empty map.
    pub fn as_map(&self) -> Option<&[(Node, Node)]> {
        match &self.kind {
            Kind::Map(entries) => Some(entries),
            _ => self.is_null().then_some(&[]),
        }
    }

    pub fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.as_map()?.iter().find(|(name, _)| name.spelling() == key)
    }

    /// For "expected …, found …".
    pub fn describe(&self) -> String {
        match &self.kind {
            Kind::List(_) => "a list".into(),
            Kind::Map(_) => "a map".into(),
            _ if self.is_null() => "nothing".into(),
            Kind::Scalar { text, .. } if text.len() > 40 || text.contains('\n') => "a text".into(),
            Kind::Scalar { text, plain: true } => format!("`{text}`"),
            Kind::Scalar { text, .. } => format!("the text \"{text}\""),
        }
    }
}
