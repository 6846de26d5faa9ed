//! Strings of digits, typed or spoken.

use onbook_flow::Value;

use crate::locale::Language;
use crate::number::{small_at, term_at};
use crate::span::{Evidence, Span, starts_midway};
use crate::text::{Kind, Text};
use crate::vocabulary as vocab;

pub struct Run {
    pub digits: String,
    pub end: usize,
    /// It has a form such as "two hundred five", which is 205 or 2005.
    pub doubtful: bool,
}

pub fn span_at(text: &Text, at: usize, length: Option<u32>) -> Option<Span> {
    if starts_midway(text, at) {
        return None;
    }
    let length = length.map(|length| length as usize);
    let Run { digits, end, doubtful } = run_at(text, at, "-", |digits, groups| {
        groups == 1 && digits.len() > 3 && Some(digits.len()) == length
    })?;
    // A decimal, a time or a code with letters is not a string of digits.
    let runs_on =
        (text.glued(end) && text.is_term(end)) || (text.joins(end, ".:/-") && text.is_term(end + 1));
    let sized = length.is_none_or(|length| length == digits.len());
    let stray = digits.len() == 1 && length != Some(1);
    let unsure = runs_on || (doubtful && length.is_none());
    let span = Span::one(at..end, (sized && !unsure).then_some(Value::Text(digits)));
    Some(span.only(Evidence::Weak, stray).only(Evidence::Partial, runs_on || doubtful))
}

/// Groups of digits, with spaces or `marks` between them, up to the group after which they are `complete`.
pub fn run_at(text: &Text, at: usize, marks: &str, complete: impl Fn(&str, usize) -> bool) -> Option<Run> {
    let mut run = group_at(text, at, false)?;
    let mut last_size = run.digits.len();
    for groups in 1.. {
        if complete(&run.digits, groups) && !text.joins(run.end, marks) {
            break;
        }
        let mut next = text.skip(run.end, &vocab::DASH);
        while next < run.end + 3 && text.is_mark(next, marks) {
            next += 1;
        }
        // A pause parts short groups; after a long one it ends the run.
        let paused =
            text.is_mark(next, ",") || (text.is_mark(next, ".") && last_size == 1 && !text.glued(next + 1));
        let Some(group) = group_at(
            text,
            next + usize::from(paused),
            !paused && (last_size == 1 || text.is(next - 1, Kind::Word) || text.is(next + 1, Kind::Digits)),
        ) else {
            break;
        };
        if paused && (last_size > 4 || group.digits.len() > 4 || (last_size == 4 && group.digits.len() < 4)) {
            break;
        }
        last_size = group.digits.len();
        run = Run {
            digits: run.digits + &group.digits,
            end: group.end,
            doubtful: run.doubtful || group.doubtful,
        };
    }
    Some(run)
}

/// "oh" is a zero only within a run, or before a spoken digit.
pub fn group_at(text: &Text, at: usize, within: bool) -> Option<Run> {
    let sure = |digits, end| Some(Run { digits, end, doubtful: false });
    if text.is(at, Kind::Digits) {
        return sure(text.key(at).to_owned(), at + 1);
    }
    if let Some((times, next)) = text.find(at, &vocab::REPEATS) {
        if text.has(next, &vocab::REPEATS) {
            return None;
        }
        let one = group_at(text, next, true).filter(|group| group.digits.len() == 1)?;
        return sure(one.digits.repeat(times), one.end);
    }
    if let Some(next) = text.after(at, &vocab::OH) {
        let spoken = text.has(next, &vocab::CARDINALS)
            || text.has(next, &vocab::OH)
            || text.has(next, &vocab::REPEATS);
        return sure("0".into(), next).filter(|_| within || spoken || text.digits(next, 1..=1).is_some());
    }
    let bare =
        || Some((1, at)).filter(|_| text.language != Language::English && text.has(at, &vocab::SCALES));
    let (value, end) = term_at(text, at).or_else(bare)?;
    let Some((scale @ (100 | 1000), end)) = text.find(end, &vocab::SCALES) else {
        return sure(value.to_string(), end).filter(|_| end > at);
    };
    // Only English says "two hundred five" for two numbers.
    let joined = text.after(end, &vocab::AND).or((text.language != Language::English).then_some(end));
    match joined.and_then(|next| small_at(text, next)).filter(|(rest, _)| *rest > 0) {
        Some((rest, end)) => sure((value * scale + rest).to_string(), end),
        None => {
            Some(Run { digits: (value * scale).to_string(), end, doubtful: text.has(end, &vocab::CARDINALS) })
        }
    }
}
