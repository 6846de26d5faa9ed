//! Reading typed values from what people type or say, and writing values for people. Pure: no clock, no I/O.

mod agreement;
mod choice;
mod clock;
mod date;
mod digits;
mod email;
mod english;
mod grounded;
mod intent;
mod locale;
mod moment;
mod money;
mod number;
mod particulars;
mod phone;
mod plain;
mod prose;
mod span;
mod text;
mod write;

use jiff::ZonedDateTime;
use onbook_flow::{Agreement, Reading, Type, UserIntent, Value};

use crate::locale::Locale;
use crate::text::Text;

/// When and where the words were said.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub now: &'a ZonedDateTime,
    /// A BCP 47 tag, such as `en-US`.
    pub locale: &'a str,
}

/// Reads a whole reply, courtesies aside, as one value. Abstains with `Nothing` unless it is sure, and always on
/// text and names: the caller then asks a model.
pub fn read_reply(reply: &str, ty: &Type, setting: Setting) -> Reading {
    read_answer(reply, "", ty, setting)
}

/// [`read_reply`] for the answer to `question`, whose own words may then stand around the value: "3 seats" is a
/// plain answer to "How many seats?", and not to "How many nights?".
pub fn read_answer(reply: &str, question: &str, ty: &Type, setting: Setting) -> Reading {
    plain::whole(reply, question, ty, setting)
}

/// Reads the words that a model picked out of `reply`. `Nothing` when the reply does not bear them out, and
/// `Invalid` when it does and they are no value of the type.
pub fn read_grounded(words: &str, reply: &str, ty: &Type, setting: Setting) -> Reading {
    grounded::read(words, reply, ty, setting)
}

/// Reads a reply that no model may see. It finds the one value in a sentence, and takes text whole.
pub fn read_unaided(reply: &str, ty: &Type, setting: Setting) -> Reading {
    plain::within(reply, ty, setting)
}

/// How `reply` answers a yes-or-no `question`.
pub fn agreement(reply: &str, question: &str, locale: &str) -> Agreement {
    agreement::read(reply, question, locale)
}

/// `Human`, `Cancel`, `Repeat` or `Decline`, when the whole reply surely says that and nothing else.
pub fn plain_intent(reply: &str, locale: &str) -> Option<UserIntent> {
    intent::read(&Text::new(reply, Locale::new(locale).is_english()))
}

/// Whether the words of `phrase` stand in `reply`, whatever their case and punctuation.
pub fn mentions(reply: &str, phrase: &str) -> bool {
    !prose::places(&Text::new(reply, true), &Text::new(phrase, true)).is_empty()
}

/// A value as people write it: `$1,900`, `Thursday, March 4, 2027`, `2:30 PM`, `yes`, `a, b and c`.
pub fn write(value: &Value, ty: &Type, setting: Setting) -> String {
    write::value(value, ty, setting)
}
