//! Numbers, dates and names in a reply, and whether its question already had them.

use std::collections::HashSet;

use jiff::civil::Date;
use onbook_flow::{Reading, Type};

use crate::date::Calendar;
use crate::locale::Locale;
use crate::span::{Evidence, Span, each};
use crate::text::{Kind, Text};
use crate::vocabulary as vocab;
use crate::{money, number};

/// Whether the word could be, or be part of, a number, an amount, a date, a time or an address.
pub fn is_particular(text: &Text, at: usize) -> bool {
    text.key(at).chars().any(char::is_numeric)
        || text.is_mark(at, "@%")
        || [
            &vocab::CARDINALS,
            &vocab::ORDINALS,
            &vocab::SCALES,
            &vocab::NAMED_DAYS,
            &vocab::NAMED_HOURS,
            &vocab::LOOSE_COUNTS,
        ]
        .iter()
        .any(|words| text.has(at, words))
        || text.has(at, &vocab::MONTHS)
        || text.has(at, &vocab::WEEKDAYS)
        || text.has(at, &vocab::FEASTS)
        || text.has(at, &vocab::WHEN)
        || (text.has(at, &vocab::MERIDIEMS) && text.is(at.wrapping_sub(1), Kind::Digits))
        || is_period(text, at)
        || money::currency_at(text, at, None).is_some()
}

/// "month" and "night", which change a deal in "per month" and not in "how much is it per month?".
fn is_period(text: &Text, at: usize) -> bool {
    text.has(at, &vocab::DAY_PARTS) || text.has(at, &vocab::UNITS)
}

/// Whether the reply has a particular that the question does not. `unknown` lists the tokens to look at, each
/// with whether it is within a question for information.
pub fn any_new(reply: &Text, unknown: &[(usize, bool)], question: &Text, locale: Locale) -> bool {
    let mut repeated = vec![false; reply.len()];
    for values_of in [numbers, amounts, days] {
        let said = values_of(reply, locale);
        let asked = if said.is_empty() { Vec::new() } else { values_of(question, locale) };
        for span in said {
            if asked.iter().any(|other| other.reading == span.reading) {
                repeated[span.tokens].fill(true);
            } else if span
                .tokens
                .into_iter()
                .any(|at| unknown.binary_search_by_key(&at, |token| token.0).is_ok())
            {
                return true;
            }
        }
    }
    let known: HashSet<_> = question.tokens.iter().map(|token| &*token.key).collect();
    let currencies: Vec<_> =
        (0..question.len()).filter_map(|at| money::currency_at(question, at, None)).collect();
    let same_currency = |at| {
        money::currency_at(reply, at, None).is_some_and(|(codes, _)| {
            currencies.iter().any(|(asked, _)| codes.split(' ').any(|code| asked.contains(code)))
        })
    };
    let is_name = |at: usize| {
        let written = reply.written(at..at + 1);
        let capitalised = written.starts_with(char::is_uppercase) && written.chars().any(char::is_lowercase);
        capitalised && reply.follows(at, &vocab::PREPOSITION)
    };
    let redirects = |at: usize| {
        let after_pause = reply.follows(at, &vocab::TO) && !reply.is_term(at.wrapping_sub(2));
        reply.is(at, Kind::Word)
            && !reply.has(at, &vocab::STOP_WORDS)
            && (after_pause || reply.follows(at, &vocab::REDIRECTION))
    };
    unknown.iter().any(|&(at, enquires)| {
        let particular = match enquires {
            true => is_particular(reply, at) && !is_period(reply, at),
            false => is_particular(reply, at) || redirects(at),
        };
        let covered = repeated[at] && money::currency_at(reply, at, None).is_none();
        (particular || is_name(at)) && !covered && !known.contains(reply.key(at)) && !same_currency(at)
    })
}

fn numbers(text: &Text, locale: Locale) -> Vec<Span> {
    let mut spans = each(text, |at| number::span_at(text, at, &Type::Number, locale));
    spans.retain(|span| span.reading != Reading::Invalid);
    spans
}

/// The numbers that name a currency.
fn amounts(text: &Text, locale: Locale) -> Vec<Span> {
    let mut spans = each(text, |at| money::span_at(text, at, None, locale));
    spans.retain(|span| span.evidence == Evidence::Plain);
    spans
}

/// The dates that name a month, as that month and day in a leap year.
fn days(text: &Text, locale: Locale) -> Vec<Span> {
    const YEAR: i16 = 2000;
    let calendar = Calendar { text, today: Date::constant(YEAR, 1, 1), locale };
    each(text, |at| {
        let named = |end| (at..end).any(|at| text.has(at, &vocab::MONTHS));
        let days = calendar.dated_at(at).filter(|days| named(days.end))?;
        let day = days.dates.first().and_then(|date| Date::new(YEAR, date.month(), date.day()).ok());
        Some(Span::one(at..days.end, day.map(onbook_flow::Value::Date)))
    })
}
