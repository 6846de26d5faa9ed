//! Numbers, in digits or in words.

use onbook_flow::{Type, Value};
use rust_decimal::Decimal;

use crate::english as en;
use crate::locale::Locale;
use crate::span::{Evidence, Span, starts_midway};
use crate::text::{Kind, Lexicon, Text};

/// In tokens. Anything longer has more digits than a decimal holds, or is no numeral.
const LONGEST_NUMERAL: usize = 24;

pub struct Number {
    /// `None` for digits that are no number in this locale, such as `1,5` in English or `2:30`.
    pub value: Option<Decimal>,
    pub end: usize,
    pub evidence: Evidence,
}

impl Number {
    fn plain(value: impl Into<Decimal>, end: usize) -> Self {
        Self { value: Some(value.into()), end, evidence: Evidence::Plain }
    }
}

pub fn span_at(text: &Text, at: usize, ty: &Type, locale: Locale) -> Option<Span> {
    if starts_midway(text, at) {
        return None;
    }
    let start = after_sign(text, at);
    let mut number = number_at(text, start, locale);
    if let Some((place, end)) = ordinal_at(text, start)
        && number.as_ref().is_none_or(|number| number.end < end)
    {
        number = Some(Number { evidence: Evidence::Partial, ..Number::plain(place, end) });
    }
    let Number { value, end, evidence } = number?;
    let value = value
        .filter(|value| *ty == Type::Number || value.is_integer())
        .map(|value| Value::Number(if start > at { -value } else { value }.normalize()));
    Some(Span { evidence, ..Span::one(at..end, value) })
}

/// Steps over a minus sign.
pub fn after_sign(text: &Text, at: usize) -> usize {
    let dash = text.key(at) == "-" && text.glued(at + 1);
    if dash { at + 1 } else { text.skip(at, &en::MINUS) }
}

/// From zero to ninety-nine, in words.
pub fn small_at(text: &Text, at: usize) -> Option<(i64, usize)> {
    let (value, end) = text.find(at, &en::CARDINALS)?;
    Some(with_units(text, value, end, &en::CARDINALS).unwrap_or((value, end)))
}

fn with_units(text: &Text, tens: i64, at: usize, units: &Lexicon<i64>) -> Option<(i64, usize)> {
    let (unit, end) = text.find(at + usize::from(text.joins(at, "-")), units)?;
    (tens >= 20 && (1..10).contains(&unit)).then_some((tens + unit, end))
}

/// One or two digits, or the same in words.
pub fn count_at(text: &Text, at: usize) -> Option<(i64, usize)> {
    text.digits(at, 1..=2).map(|value| (value, at + 1)).or_else(|| small_at(text, at))
}

pub fn ordinal_at(text: &Text, at: usize) -> Option<(i64, usize)> {
    if let Some(value) = text.digits(at, 1..=9) {
        return Some((value, text.after(at + 1, &en::ORDINAL_SUFFIX)?));
    }
    match text.find(at, &en::CARDINALS) {
        Some((tens, end)) => with_units(text, tens, end, &en::ORDINALS),
        None => text.find(at, &en::ORDINALS).filter(|_| !text.has(at.wrapping_sub(1), &en::A_MOMENT)),
    }
}

/// A number with no sign.
pub fn number_at(text: &Text, at: usize, locale: Locale) -> Option<Number> {
    let mut number = first_term(text, at, locale)?;
    if let Some(first) = number.value {
        let before = number.end;
        number.value = scaled(text, first, &mut number.end, locale);
        if number.end > before && number.evidence == Evidence::Weak && text.has(at, &en::CARDINALS) {
            number.evidence = Evidence::Plain;
        }
    }
    let unread = match text.english {
        true => text.after(number.end, &en::INEXACT).or_else(|| text.after(number.end, &en::SCALES)),
        false => text.find_in_any_language(number.end, &en::FOREIGN_SCALES).map(|(_, end)| end),
    };
    if let Some(end) = unread {
        (number.value, number.end) = (None, end);
    }
    if number.value.is_none() {
        number.evidence = Evidence::Partial;
    }
    Some(number)
}

fn first_term(text: &Text, at: usize, locale: Locale) -> Option<Number> {
    if !text.is(at, Kind::Word) {
        return numeral_at(text, at, locale);
    }
    if let Some((value, end)) = small_at(text, at) {
        let evidence = if value == 1 { Evidence::Weak } else { Evidence::Plain };
        return Some(Number { evidence, ..Number::plain(value, end) });
    }
    if let Some((value, end)) = text.find(at, &en::LOOSE_COUNTS) {
        return Some(Number { evidence: Evidence::Weak, ..Number::plain(value, end) });
    }
    if spoken_decimals(text, at).is_some() {
        return Some(Number::plain(0, at));
    }
    let (value, end) = match text.find(at, &en::FRACTIONS) {
        Some((hundredths, end)) => (Decimal::new(hundredths, 2), end),
        // A scale on its own opens a reply ("hundred and five"), or else is inexact ("a few hundred").
        None if at == 0 && text.key(at).len() > 5 && text.has(at, &en::SCALES) => (Decimal::ONE, at),
        None => (Decimal::ONE, text.after(at, &en::ONE)?),
    };
    text.has(end, &en::SCALES).then(|| Number::plain(value, end))
}

/// Carries on from a number's first term through its scales and fractions, moving `at` past them.
fn scaled(text: &Text, first: Decimal, at: &mut usize, locale: Locale) -> Option<Decimal> {
    let (mut total, mut group) = (Decimal::ZERO, first);
    let (mut ceiling, mut last_scale) = (i64::MAX, 1);
    loop {
        if let Some((fraction, end)) = spoken_decimals(text, *at).filter(|_| group.is_integer()) {
            (group, *at) = (group.checked_add(fraction)?, end);
        } else if let Some((hundredths, end)) = text.find(*at, &en::ADDED_FRACTIONS) {
            let of = if text.follows(*at, &en::SCALES) { last_scale } else { 1 };
            (group, *at) = (group.checked_add(Decimal::new(hundredths * of, 2))?, end);
        }
        let Some((scale, end)) = scale_at(text, *at).filter(|(scale, _)| *scale < ceiling) else { break };
        if scale < 1000 && last_scale == scale {
            break;
        }
        (group, *at, last_scale) = (group.checked_mul(scale.into())?.normalize(), end, scale);
        if scale >= 1000 {
            (total, group, ceiling) = (total.checked_add(group)?, Decimal::ZERO, scale);
        }
        if let Some((term, end)) = next_term(text, end, scale, locale) {
            (group, *at) = (group.checked_add(term)?, end);
        }
    }
    total.checked_add(group)
}

fn scale_at(text: &Text, at: usize) -> Option<(i64, usize)> {
    text.find(at + usize::from(text.joins(at, "-")), &en::SCALES)
}

/// The part that follows a scale: the "five" of "two hundred and five".
fn next_term(text: &Text, at: usize, scale: i64, locale: Locale) -> Option<(Decimal, usize)> {
    if scale < 100 || text.key(at - 1).len() <= 2 || text.has(at, &en::ADDED_FRACTIONS) {
        return None;
    }
    let start = text.skip(text.skip_mark(at, ",-"), &en::AND);
    let (term, end) = match small_at(text, start) {
        Some((term, end)) => (term.into(), end),
        None => numeral_at(text, start, locale).and_then(|number| Some((number.value?, number.end)))?,
    };
    let belongs = match scale_at(text, end) {
        // "one hundred and two hundred" is two numbers, and "one hundred and two thousand" is one.
        Some((next, _)) => next < scale || (scale == 100 && next > 100),
        None => text.key(at) != "," && !text.has(end, &en::CENTS),
    };
    (belongs && term < scale.into()).then_some((term, end))
}

/// "point two five", as 0.25.
fn spoken_decimals(text: &Text, at: usize) -> Option<(Decimal, usize)> {
    let mut end = text.after(at, &en::POINT)?;
    let mut digits = String::from("0.");
    if text.is(end, Kind::Digits) {
        digits += text.key(end);
        return Some((digits.parse().ok()?, end + 1));
    }
    while let Some((value, next)) = small_at(text, end).or_else(|| Some((0, text.after(end, &en::OH)?))) {
        digits += &value.to_string();
        end = next;
    }
    (digits.len() > 2).then(|| Some((digits.parse().ok()?, end)))?
}

/// Digits with the locale's separators. It takes in everything that is written as one numeral, valid or not.
fn numeral_at(text: &Text, at: usize, locale: Locale) -> Option<Number> {
    let (point, thousands) = locale.separators();
    let opens = !text.glued(at) || text.is_mark(at - 1, "$€£-");
    let bare_fraction = text.key(at) == point && opens && text.glued(at + 1);
    let first = at + usize::from(bare_fraction);
    if !text.is(first, Kind::Digits) {
        return None;
    }
    let mut digits = String::from(if bare_fraction { "0." } else { "" }) + text.key(first);
    let (mut end, mut valid, mut evidence) = (first + 1, true, Evidence::Plain);
    let (mut in_fraction, mut last_group) = (bare_fraction, None);
    let groupable = text.key(first).len() <= 3 && !text.key(first).starts_with('0');
    loop {
        let spaced = groupable && !in_fraction && text.digits(end, 3..=3).is_some() && text.gap(end) != "\n";
        let marked = text.joins(end, ".,':/-") && text.is(end + 1, Kind::Digits);
        if !(spaced || marked) || end - at > LONGEST_NUMERAL {
            break;
        }
        let group = text.key(end + usize::from(marked));
        if spaced && text.gap(end) == " " && !thousands.starts_with(char::is_whitespace) {
            evidence = Evidence::Partial;
        }
        if spaced || text.key(end) == thousands {
            // Groups of two are Indian: 1,23,456.
            valid &= groupable
                && !in_fraction
                && (group.len() == 3 || (group.len() == 2 && last_group != Some(3)));
            last_group = Some(group.len());
        } else {
            valid &= text.key(end) == point && !in_fraction;
            in_fraction = true;
            digits.push('.');
        }
        digits += group;
        end += 1 + usize::from(marked);
    }
    valid &= last_group.is_none_or(|size| size == 3);
    Some(Number { value: Decimal::from_str_exact(&digits).ok().filter(|_| valid), end, evidence })
}
