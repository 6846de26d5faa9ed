//! The engine's own wording: for the user, for staff, and for the model.

use onbook_flow::{Operator, Type, UserIntent};

pub const NOT_CAUGHT: &str = "Sorry, I didn't catch that.";
pub const YES_OR_NO: &str = "Sorry, I need a clear yes or no.";
pub const NEEDED: &str = "I understand, but I can't go on without it.";
pub const WRONG_FORMAT: &str = "Sorry, that isn't in the right format.";
pub const WHAT_TO_CHANGE: &str = "What would you like to change?";
pub const WHAT_INSTEAD: &str = "What should it be?";
pub const TOO_LATE: &str = "Sorry, that can no longer be changed.";
pub const CANCELLED: &str = "Okay, I've stopped there.";
pub const SAY_AGAIN: &str = "Sorry, I'm having trouble just now. Could you say that again?";
pub const NO_ANSWER: &str = "Sorry, I couldn't work that out.";
pub const FAILED: &str = "Sorry, I wasn't able to finish this. I've let the team know.";
pub const UNKNOWN: &str = "I couldn't confirm whether that went through. I've asked someone to check.";
pub const PERSON_COMING: &str = "I've asked a person to take over from here.";
pub const NOBODY_FREE: &str = "Sorry, I couldn't reach a person just now.";
pub const SILENT_GOODBYE: &str = "I haven't heard from you, so I'll end the call. Goodbye.";

pub const RECORD: &str = "Record your conclusions.";

/// How much of a failure's cause goes into a notice.
pub const CAUSE_BYTES: usize = 500;

/// The most options that are read out.
const OPTIONS_LISTED: usize = 10;

fn alternatives(labels: &[String]) -> String {
    match labels {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => labels.concat(),
    }
}

pub fn not_a(ty: &Type) -> String {
    let wanted = match ty {
        Type::Choice(labels) if labels.len() <= OPTIONS_LISTED => {
            return format!("Sorry, it needs to be {}.", alternatives(labels));
        }
        Type::Digits(Some(length)) => return format!("Sorry, it needs to be {length} digits."),
        Type::Digits(None) => return "Sorry, it needs to be digits only.".to_owned(),
        Type::YesNo => return YES_OR_NO.to_owned(),
        Type::List(of) => return not_a(of),
        Type::Choice(_) => "one of the options",
        Type::Integer => "a whole number",
        Type::Number => "a number",
        Type::Money(_) => "an amount that I can take",
        Type::Date => "a valid date",
        Type::Time => "a valid time",
        Type::DateTime => "a valid date and time",
        Type::Email => "a valid email address",
        Type::Phone => "a valid phone number",
        _ => return NOT_CAUGHT.to_owned(),
    };
    format!("Sorry, that doesn't look like {wanted}.")
}

/// What was missed, with the options when there are few enough to list.
pub fn not_caught(ty: Option<&Type>) -> String {
    match ty {
        Some(Type::Choice(labels)) if labels.len() <= OPTIONS_LISTED => {
            format!("{NOT_CAUGHT} It can be {}.", alternatives(labels))
        }
        _ => NOT_CAUGHT.to_owned(),
    }
}

pub fn refused(bound: Option<String>) -> String {
    bound.map_or_else(
        || "Sorry, I can't accept that.".to_owned(),
        |bound| format!("Sorry, it needs to be {bound}."),
    )
}

pub fn bound(operator: Operator, ty: &Type, value: &str) -> Option<String> {
    let in_time = matches!(ty, Type::Date | Type::Time | Type::DateTime);
    Some(match (operator, in_time) {
        (Operator::Greater, true) => format!("after {value}"),
        (Operator::Less, true) => format!("before {value}"),
        (Operator::GreaterOrEqual, true) => format!("{value} or later"),
        (Operator::LessOrEqual, true) => format!("{value} or earlier"),
        (Operator::Greater, false) => format!("more than {value}"),
        (Operator::Less, false) => format!("less than {value}"),
        (Operator::GreaterOrEqual, false) => format!("at least {value}"),
        (Operator::LessOrEqual, false) => format!("at most {value}"),
        (Operator::NotEqual, _) => format!("something other than {value}"),
        _ => return None,
    })
}

pub fn which(labels: &[String]) -> String {
    format!("Do you mean {}?", alternatives(labels))
}

pub fn could_be(labels: &[String]) -> String {
    format!("Sorry, that could be {}.", alternatives(labels))
}

pub fn changed(value: &str) -> String {
    format!("Okay, I've changed that to {}.", value.trim_end_matches('.'))
}

pub fn kept(reason: &str, value: &str) -> String {
    format!("{reason} I've kept it as {}.", value.trim_end_matches('.'))
}

pub fn failed_for_staff(step: Option<&str>, cause: &str) -> String {
    step.map_or_else(
        || format!("The session failed: {cause}"),
        |step| format!("The session failed at {step}: {cause}"),
    )
}

pub fn unknown_for_staff(tool: &str, args: &str, cause: &str) -> String {
    format!(
        "The outcome of `{tool}` with {args} is unknown: {cause}. Check whether it happened before you retry."
    )
}

pub fn takeover_for_staff(last_words: Option<&str>) -> String {
    let said = last_words.map(|words| format!(" The user last said: {words}")).unwrap_or_default();
    format!("A person is needed in this conversation.{said}")
}

pub fn meaning(intent: &UserIntent) -> &'static str {
    match intent {
        UserIntent::Answer | UserIntent::Authored(_) => {
            "They answer, give or correct information, or none of the others fits."
        }
        UserIntent::Aside => "They ask a question or make a remark that needs a reply of its own.",
        UserIntent::Repeat => "They ask to hear the question again.",
        UserIntent::Decline => "They will not or cannot give what was asked for.",
        UserIntent::Human => "They ask to talk to a person instead.",
        UserIntent::Cancel => "They want to stop this conversation or task altogether.",
        UserIntent::Yes => "They clearly agree to the question, with no change.",
        UserIntent::No => "They say no to the question.",
    }
}
