//! Reading typed values from what people type or say, and writing values for people. Pure: no clock, no I/O.

use jiff::ZonedDateTime;
use onbook_flow::{Agreement, Reading, Type, UserIntent, Value};

/// When and where the words were said.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub now: &'a ZonedDateTime,
    /// A BCP 47 tag, such as `en-US`.
    pub locale: &'a str,
}

/// Reads a whole reply, courtesies aside, as one value. Abstains with `Nothing` unless it is sure, and always on
/// text and names: the caller then asks a model.
pub fn read_reply(_reply: &str, _ty: &Type, _setting: Setting) -> Reading {
    todo!()
}

/// Reads the words that a model picked out of `reply`. `Nothing` when the reply does not bear them out, and
/// `Invalid` when it does and they are no value of the type.
pub fn read_grounded(_words: &str, _reply: &str, _ty: &Type, _setting: Setting) -> Reading {
    todo!()
}

/// Reads a reply that no model may see. It finds the one value in a sentence, and takes text whole.
pub fn read_unaided(_reply: &str, _ty: &Type, _setting: Setting) -> Reading {
    todo!()
}

/// How `reply` answers a yes-or-no `question`.
pub fn agreement(_reply: &str, _question: &str, _locale: &str) -> Agreement {
    todo!()
}

/// `Human`, `Cancel`, `Repeat` or `Decline`, when the whole reply surely says that and nothing else.
pub fn plain_intent(_reply: &str, _locale: &str) -> Option<UserIntent> {
    todo!()
}

/// Whether the words of `phrase` stand in `reply`, whatever their case and punctuation.
pub fn mentions(_reply: &str, _phrase: &str) -> bool {
    todo!()
}

/// A value as people write it: `$1,900`, `Thursday, March 4, 2027`, `2:30 PM`, `yes`, `a, b and c`.
pub fn write(_value: &Value, _ty: &Type, _setting: Setting) -> String {
    todo!()
}
