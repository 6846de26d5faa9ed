//! Puts a day, a time and a part of the day together, in whatever order they are said.

use jiff::civil::{Date, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp, Unit, ZonedDateTime};
use onbook_flow::{Reading, Type, Value};

use crate::clock::{Clock, clock_at};
use crate::date::{Calendar, Days, direction_at, length_at};
use crate::locale::Locale;
use crate::span::{Evidence, Span, reading_of, starts_midway};
use crate::text::{Kind, Text};
use crate::vocabulary::{self as vocab, DayPart};

#[derive(Default)]
struct Moment {
    days: Option<Days>,
    clock: Option<Clock>,
    part: Option<DayPart>,
    zone: Option<&'static str>,
    end: usize,
}

pub fn span_at(text: &Text, at: usize, ty: &Type, now: &ZonedDateTime, locale: Locale) -> Option<Span> {
    if starts_midway(text, at) || text.is(at, Kind::Mark) {
        return None;
    }
    if let Some((instant, end)) = stamp_at(text, at).or_else(|| soon_at(text, at, now, locale)) {
        let local = now.time_zone().to_datetime(instant);
        let value = match ty {
            Type::Date => Value::Date(local.date()),
            Type::Time => Value::Time(Time::new(local.hour(), local.minute(), 0, 0).ok()?),
            _ => Value::DateTime(instant),
        };
        let span = Span::one(at..end, Some(value)).only(Evidence::Weak, text.has(at, &vocab::NOW));
        return Some(span.only(Evidence::Partial, *ty == Type::Date && !text.has(at, &vocab::NOW)));
    }
    let moment = moment_at(&Calendar { text, today: now.date(), locale }, at)?;
    let Moment { days, clock, part, zone, end } = &moment;
    let vague = part.is_some() && clock.is_none() && days.as_ref().is_some_and(|days| days.end < *end);
    let (reading, weak, joint) = match (ty, days, clock) {
        (Type::Date, Some(days), _) => {
            let reading = reading_of(days.dates.iter().copied().map(Value::Date).collect(), days.several());
            (reading, days.weak, clock.is_some())
        }
        (Type::Time, _, Some(clock)) => {
            let reading =
                reading_of(clock.times(*part).into_iter().map(Value::Time).collect(), Reading::Ambiguous);
            (
                reading,
                clock.bare && part.is_none() && !text.follows(at, &vocab::AT) && days.is_none(),
                days.is_some(),
            )
        }
        (Type::DateTime, Some(days), Some(clock)) => (instants(&moment, days, clock, now), false, false),
        _ => (Reading::Nothing, false, false),
    };
    let doubtful = clock.is_some_and(|clock| clock.doubtful)
        || *zone == Some("")
        || (zone.is_some() && *ty != Type::DateTime)
        || vague
        || (weak && reading == Reading::Invalid);
    let span = Span::new(at..*end, reading).only(Evidence::Weak, weak).only(Evidence::Joint, joint);
    Some(span.only(Evidence::Partial, doubtful))
}

/// An RFC 3339 timestamp, with its offset.
fn stamp_at(text: &Text, at: usize) -> Option<(Timestamp, usize)> {
    const TOKENS: std::ops::RangeInclusive<usize> = 10..=17;
    text.digits(at, 4..=4).filter(|_| text.key(at + 5) == "t")?;
    TOKENS.rev().find_map(|size| Some((text.written(at..at + size).parse().ok()?, at + size)))
}

/// "now", "in two hours", "ten minutes ago".
fn soon_at(text: &Text, at: usize, now: &ZonedDateTime, locale: Locale) -> Option<(Timestamp, usize)> {
    if let Some(end) = text.after(at, &vocab::NOW).filter(|_| !text.follows(at, &vocab::FROM_DATE)) {
        return Some((now.timestamp(), end));
    }
    let minutes_at = |at| {
        text.find(at, &vocab::SHORT_WHILES).or_else(|| match length_at(text, at, locale)? {
            (Unit::Hour, hours, end) => Some((hours * 60, end)),
            (Unit::Minute, minutes, end) => Some((minutes, end)),
            _ => None,
        })
    };
    let (direction, start) = direction_at(text, at);
    let (first, next) = minutes_at(start)?;
    let (second, end) = minutes_at(text.skip(next, &vocab::AND)).unwrap_or((0, next));
    let (sign, end) = text.find(end, &vocab::FROM_NOW).or(direction.map(|sign| (sign, end)))?;
    Some((now.timestamp().checked_add(SignedDuration::from_mins(sign * (first + second))).ok()?, end))
}

fn moment_at(calendar: &Calendar, start: usize) -> Option<Moment> {
    let text = calendar.text;
    let mut moment = Moment { end: start, ..Moment::default() };
    loop {
        let first = moment.end == start;
        let paused = if first { start } else { text.skip_mark(moment.end, ",") };
        let iso = text.key(paused) == "t" && text.glued(paused);
        let at = if first {
            start
        } else {
            text.skip(text.skip(paused + usize::from(iso), &vocab::AT), &vocab::ON)
        };
        let part = text.find(paused, &vocab::DAY_PARTS).filter(|_| moment.part.is_none());
        let greets = text.follows(at, &vocab::GREETING);
        // "Mañana" is tomorrow, but not in "por la mañana".
        if moment.days.is_none()
            && !greets
            && let Some(days) = calendar.days_at(at).filter(|days| {
                part.is_none_or(|(_, end)| end < days.end || text.has(at, &vocab::TODAYS_PARTS))
            })
        {
            // "tonight" and "this evening" say both.
            moment.part = moment.part.or(text.find(at, &vocab::TODAYS_PARTS).map(|(part, _)| part));
            moment.end = days.end;
            moment.days = Some(days);
        } else if let Some((part, end)) = part.filter(|_| !greets) {
            (moment.part, moment.end) = (Some(part), end);
        } else if moment.clock.is_none()
            && let Some(clock) = clock_at(text, at, calendar.locale)
        {
            let introduced = text.follows(at, &vocab::AT) || text.has(clock.end, &vocab::DAY_PARTS);
            let noun_follows = text.is(clock.end, Kind::Word)
                && !text.has(clock.end, &vocab::STOP_WORDS)
                && !text.has(clock.end, &vocab::MOVES);
            let beside_part = moment.part.is_some() && at == moment.end && !noun_follows;
            let counts_something = clock.bare && !introduced && !beside_part;
            if counts_something && !first {
                break;
            }
            moment.clock = Some(if iso { clock.on_24_hours() } else { clock });
            moment.end = clock.end;
            if let Some((zone, end)) = zone_at(text, clock.end) {
                (moment.zone, moment.end) = (Some(zone), end);
            }
            if counts_something && start > 0 {
                break;
            }
        } else {
            break;
        }
    }
    (moment.end > start).then_some(moment)
}

/// A zone's name, which is empty if the words name a zone that is not known: "IST", "Tokyo time", "UTC+2".
fn zone_at(text: &Text, at: usize) -> Option<(&'static str, usize)> {
    if let Some((zone, end)) = text.find(at, &vocab::ZONES) {
        let offset = text.is_mark(end, "+-") && text.is(end + 1, Kind::Digits);
        return Some(if offset { ("", end + 2) } else { (zone, text.skip(end, &vocab::TIME_WORD)) });
    }
    let written = text.written(at..at + 1);
    let abbreviation = (3..=4).contains(&written.len())
        && written.ends_with('T')
        && !text.has(at, &vocab::MOVES)
        && !text.has(at, &vocab::WHICH)
        && !text.has(at, &vocab::WEEKDAYS)
        && !text.has(at, &vocab::MONTHS);
    let place = text.after(at + 1, &vocab::TIME_WORD).filter(|_| written.starts_with(char::is_uppercase));
    place.or(abbreviation.then_some(at + 1)).map(|end| ("", end))
}

fn instants(moment: &Moment, days: &Days, clock: &Clock, now: &ZonedDateTime) -> Reading {
    let Ok(named) = moment.zone.map(TimeZone::get).transpose() else { return Reading::Invalid };
    let zone = named.as_ref().unwrap_or(now.time_zone());
    let times = clock.times(moment.part);
    let on = |date: Date| {
        let mut found = Vec::new();
        for time in &times {
            // The small hours of "Friday night" are on Saturday, and "Friday at midnight" may be at either end.
            let overnight = matches!(moment.part, Some(DayPart::Night | DayPart::Evening)) && time.hour() < 6;
            let dates = match overnight || (clock.is_midnight() && date == now.date()) {
                true => [date.tomorrow().ok(), None],
                false => [Some(date), date.tomorrow().ok().filter(|_| clock.is_midnight())],
            };
            for local in dates.into_iter().flatten().map(|date| date.to_datetime(*time)) {
                let offsets = match zone.to_ambiguous_timestamp(local).offset() {
                    AmbiguousOffset::Unambiguous { offset } => vec![offset],
                    AmbiguousOffset::Fold { before, after } => vec![before, after],
                    AmbiguousOffset::Gap { .. } => vec![],
                };
                found.extend(
                    offsets.iter().filter_map(|offset| offset.to_timestamp(local).ok()).map(Value::DateTime),
                );
            }
        }
        found
    };
    let by_day: Vec<_> = days.dates.iter().map(|date| on(*date)).collect();
    match by_day.first() {
        // A reading cannot be both ordered and open, so an open time is asked about on the likeliest day.
        Some(first) if first.len() != 1 && !days.ambiguous => reading_of(first.clone(), Reading::Ambiguous),
        _ => reading_of(by_day.concat(), days.several()),
    }
}
