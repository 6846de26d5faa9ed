//! Dates: absolute, relative and by weekday.

use jiff::civil::{Date, Weekday};
use jiff::{Span, Unit};
use onbook_flow::{Reading, Value};

use crate::clock;
use crate::lexicon::Lexicon;
use crate::locale::{Language, Locale};
use crate::money::currency_at;
use crate::number::{count_at, number_at, ordinal_at, small_at};
use crate::text::{Kind, Text, is_apostrophe};
use crate::vocabulary::{self as vocab, Which};

/// The days that some words can mean. None means that there is no such day.
pub struct Days {
    pub dates: Vec<Date>,
    /// The dates are equally likely, and not in order of preference.
    pub ambiguous: bool,
    /// In a sentence, the words may well be no date.
    pub weak: bool,
    pub end: usize,
}

impl Days {
    pub fn new(dates: impl IntoIterator<Item = Option<Date>>, end: usize) -> Self {
        Self { dates: dates.into_iter().flatten().collect(), ambiguous: false, weak: false, end }
    }

    pub fn either(dates: [Option<Date>; 2], end: usize) -> Self {
        Self { ambiguous: true, ..Self::new(dates, end) }
    }

    pub fn several(&self) -> fn(Vec<Value>) -> Reading {
        if self.ambiguous { Reading::Ambiguous } else { Reading::Nearest }
    }
}

pub fn shifted(date: Date, unit: Unit, count: i64) -> Option<Date> {
    let span = match unit {
        Unit::Year => Span::new().try_years(count),
        Unit::Month => Span::new().try_months(count),
        Unit::Week => Span::new().try_weeks(count),
        _ => Span::new().try_days(count),
    };
    date.checked_add(span.ok()?).ok()
}

pub fn civil(year: i64, month: i64, day: i64) -> Option<Date> {
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
}

fn step(which: Which) -> i64 {
    match which {
        Which::Last | Which::Past => -1,
        Which::This => 0,
        Which::Coming | Which::Next => 1,
    }
}

pub struct Calendar<'a> {
    pub text: &'a Text<'a>,
    pub today: Date,
    pub locale: Locale,
}

impl Calendar<'_> {
    pub fn days_at(&self, at: usize) -> Option<Days> {
        let days = self.working_days_at(at).or_else(|| self.offset_at(at)).or_else(|| self.anchor_at(at))?;
        Some(match self.text.after(days.end, &vocab::DATE_QUALIFIER) {
            Some(end) => Days { weak: true, ..Days::new([], end) },
            None => days,
        })
    }

    fn anchor_at(&self, at: usize) -> Option<Days> {
        let start = self.text.skip(at, &vocab::THE);
        if let Some(((month, nth, weekday), end)) = self.text.find(start, &vocab::US_HOLIDAYS)
            && self.locale.region() == "US"
        {
            return Some(self.in_year_at(end, |year| {
                civil(year, month.into(), 1)?.nth_weekday_of_month(nth, weekday).ok()
            }));
        }
        if let Some((days, end)) = self.text.find(start, &vocab::EASTER_DAYS) {
            return Some(self.in_year_at(end, |year| shifted(easter(year)?, Unit::Day, days)));
        }
        if let Some((days, end)) =
            self.text.find(at, &vocab::NAMED_DAYS).or_else(|| self.text.find(start, &vocab::NAMED_DAYS))
        {
            return Some(Days::new([shifted(self.today, Unit::Day, days)], end));
        }
        // "next month on the 20th"
        let in_month = || {
            let (months, next) = self.relative_at(at, Unit::Month)?;
            let next = self.text.skip(self.text.skip_mark(next, ","), &vocab::ON);
            let (day, _, end) = self.day_at(self.text.after(next, &vocab::THE)?)?;
            let first = shifted(self.today.first_of_month(), Unit::Month, months)?;
            Some(Days::new([civil(first.year().into(), first.month().into(), day)], end))
        };
        let directed = || {
            let (which, next) = self
                .text
                .find(start, &vocab::WHICH)
                .filter(|(_, next)| self.text.has(*next, &vocab::MONTHS))?;
            let mut days = self.dated_at(next)?;
            days.dates.retain(|date| step(which) == 0 || (*date).cmp(&self.today) as i64 == step(which));
            Some(days)
        };
        self.nth_weekday_at(start)
            .or_else(|| self.weekday_at(start))
            .or_else(|| self.dated_at(at))
            .or_else(directed)
            .or_else(in_month)
    }

    /// "in four working days". Only weekends are left out, not holidays.
    fn working_days_at(&self, at: usize) -> Option<Days> {
        let (count, next) = count_at(self.text, self.text.after(at, &vocab::IN)?)?;
        let end = self.text.after(next, &vocab::WORKING_DAYS)?;
        let days = std::iter::successors(self.today.tomorrow().ok(), |day| day.tomorrow().ok());
        let mut working = days.filter(|day| day.weekday().to_monday_zero_offset() < 5);
        Some(Days::new([working.nth(usize::try_from(count - 1).ok()?)], end))
    }

    /// "in two weeks", "3 days ago", "a week from Friday", "the day before March 4".
    fn offset_at(&self, at: usize) -> Option<Days> {
        let text = self.text;
        // "heute in zwei Wochen"
        let today = text
            .find(at, &vocab::NAMED_DAYS)
            .filter(|(days, next)| *days == 0 && text.has(*next, &vocab::IN));
        let (direction, start) = direction_at(text, today.map_or(at, |(_, next)| next));
        let (mut parts, mut end) = (Vec::new(), start);
        while let Some((unit, count, next)) = length_at(
            text,
            if parts.is_empty() { end } else { text.skip(text.skip_mark(end, ","), &vocab::AND) },
            self.locale,
        ) && unit >= Unit::Day
            && parts.len() < 3
        {
            parts.push((unit, count));
            end = next;
        }
        if parts.is_empty() {
            let (unit, next) = text
                .find(text.after(at, &vocab::THE)?, &vocab::UNITS)
                .filter(|(unit, _)| unit.0 == Unit::Day)?;
            (parts, end) = (vec![unit], next);
        }
        let from_date = || {
            let (sign, next) = text.find(end, &vocab::FROM_DATE)?;
            Some((sign, self.anchor_at(next)?))
        };
        let from_now = |(sign, end)| (sign, Days::new([Some(self.today)], end));
        let implied = || {
            let sign = direction.filter(|_| !text.has(start, &vocab::THE))?;
            Some(from_now((sign, text.skip(end, &vocab::TIME_WORD))))
        };
        let (sign, mut days) =
            text.find(end, &vocab::FROM_NOW).map(from_now).or_else(from_date).or_else(implied)?;
        let moved =
            |date| parts.iter().try_fold(date, |date, (unit, count)| shifted(date, *unit, sign * count));
        days.dates = days.dates.into_iter().filter_map(moved).collect();
        Some(days)
    }

    /// "next week" and the like, as a count of `unit` from now.
    fn relative_at(&self, at: usize, unit: Unit) -> Option<(i64, usize)> {
        let text = self.text;
        let start = text.skip(text.skip(text.skip_mark(at, ","), &vocab::OF), &vocab::THE);
        let (which, found, end) = self.directed_at(start, &vocab::UNITS)?;
        (found == (unit, 1)).then_some((step(which?), end))
    }

    /// One of `nouns`, with any word before or after it that says which: "next Friday", "vendredi prochain".
    fn directed_at<T: Copy>(&self, at: usize, nouns: &Lexicon<T>) -> Option<(Option<Which>, T, usize)> {
        let before = self.text.find(at, &vocab::WHICH);
        let (noun, end) = self.text.find(before.map_or(at, |(_, next)| next), nouns)?;
        let after = self.text.find(end, &vocab::WHICH_AFTER);
        Some((after.or(before).map(|(which, _)| which), noun, after.map_or(end, |(_, end)| end)))
    }

    fn weekday_at(&self, at: usize) -> Option<Days> {
        let text = self.text;
        if let Some((weeks, next)) = self.relative_at(at, Unit::Week) {
            let (weekday, end) = text.find(
                text.skip(text.skip(text.skip_mark(next, ",-"), &vocab::ON), &vocab::THE),
                &vocab::WEEKDAYS,
            )?;
            return Some(self.in_week(weekday, weeks, end));
        }
        let (which, weekday, end) = self.directed_at(at, &vocab::WEEKDAYS)?;
        let start = text.skip(at, &vocab::WHICH);
        let abbreviated = usize::from(text.key(start).len() <= 5 && text.key(end) == ".");
        let next = text.skip_mark(end + abbreviated, ",-");
        if let Some(mut days) = self.dated_at(next) {
            days.dates.retain(|date| date.weekday() == weekday);
            return Some(Days { weak: false, ..days });
        }
        if let Some((weeks, end)) = self.relative_at(end, Unit::Week) {
            return Some(self.in_week(weekday, weeks, end));
        }
        // "Monday, two weeks from now" is the Monday of that week.
        if let Some((Unit::Week, weeks, next)) = length_at(text, text.skip_mark(end, ","), self.locale)
            && let Some((sign, end)) = text.find(next, &vocab::FROM_NOW).filter(|_| which.is_none())
        {
            return Some(self.in_week(weekday, sign * weeks, end));
        }
        if self.is_qualified(at, end) {
            return Some(Days { weak: true, ..Days::new([], end) });
        }
        let ahead = i64::from(self.today.weekday().until(weekday));
        let day = |days| shifted(self.today, Unit::Day, days);
        let later_this_week = weekday.to_monday_zero_offset() > self.today.weekday().to_monday_zero_offset();
        let days = match which {
            None if ahead == 0 => Days::either([day(0), day(7)], end),
            Some(Which::This) if ahead == 0 => Days::new([day(0), day(7)], end),
            None | Some(Which::This) => Days::new([day(ahead), day(ahead - 7)], end),
            Some(Which::Next)
                if later_this_week || (ahead > 0 && self.today.weekday() == Weekday::Sunday) =>
            {
                Days::either([day(ahead), day(ahead + 7)], end)
            }
            Some(Which::Next | Which::Coming) => Days::new([day(if ahead == 0 { 7 } else { ahead })], end),
            Some(Which::Last) if ahead > 0 && !later_this_week => {
                Days::either([day(ahead - 7), day(ahead - 14)], end)
            }
            Some(Which::Last | Which::Past) => Days::new([day(ahead - 7)], end),
        };
        Some(Days { weak: which.is_none() && text.has(start, &vocab::NOT_ALWAYS_A_DAY), ..days })
    }

    /// Whether a weekday is not simply the nearest: "Fridays", "Easter Monday", "Friday in two weeks".
    fn is_qualified(&self, start: usize, end: usize) -> bool {
        let text = self.text;
        let plural =
            text.key(end - 1).ends_with("days") && !text.written(end - 1..end).contains(is_apostrophe);
        let from_date = text
            .find(end, &vocab::FROM_DATE)
            .is_some_and(|(_, next)| text.has(next, &vocab::OTHER_FEASTS) || self.dated_at(next).is_some());
        let from_now =
            length_at(text, text.skip(end, &vocab::IN), self.locale).is_some_and(|(unit, _, next)| {
                unit >= Unit::Week && (text.has(end, &vocab::IN) || text.has(next, &vocab::FROM_NOW))
            });
        plural || from_date || from_now || text.follows(start, &vocab::WEEKDAY_QUALIFIER)
    }

    /// Weeks start on Monday, but people differ on which week a Sunday that is today belongs to.
    fn in_week(&self, weekday: Weekday, weeks: i64, end: usize) -> Days {
        let days = i64::from(weekday.to_monday_zero_offset() - self.today.weekday().to_monday_zero_offset());
        let day = |weeks: i64| shifted(self.today, Unit::Day, days + 7 * weeks);
        match self.today.weekday() {
            Weekday::Sunday if days != 0 => Days::either([day(weeks), day(weeks + 1)], end),
            _ => Days::new([day(weeks)], end),
        }
    }

    /// "first Monday of April", "last Friday of the month", "end of March".
    fn nth_weekday_at(&self, at: usize) -> Option<Days> {
        let text = self.text;
        if let Some(next) = text.after(at, &vocab::END_OF) {
            let days = self.in_month_at(next, |first| Some(first.last_of_month()))?;
            return Some(Days { weak: true, ..days });
        }
        let (nth, next) = ordinal_at(text, at).or_else(|| Some((-1, text.after(at, &vocab::LAST)?)))?;
        let (weekday, next) = text.find(next, &vocab::WEEKDAYS)?;
        let pick = |first: Date| first.nth_weekday_of_month(nth.try_into().ok()?, weekday).ok();
        let in_month = text.after(next, &vocab::OF_OR_IN).and_then(|next| self.in_month_at(next, pick));
        in_month.or_else(|| (nth > 0).then(|| Days { weak: true, ..Days::new([], next) }))
    }

    /// The day that `pick` finds, given its first day, in the month that is named at `at`.
    fn in_month_at(&self, at: usize, pick: impl Fn(Date) -> Option<Date>) -> Option<Days> {
        let this_month = || Some((0, self.text.after(at, &vocab::THE_MONTH)?));
        if let Some((months, end)) = self.relative_at(at, Unit::Month).or_else(this_month) {
            return Some(Days::new(
                [shifted(self.today.first_of_month(), Unit::Month, months).and_then(pick)],
                end,
            ));
        }
        let (month, end) = self.month_at(at)?;
        Some(self.in_year_at(end, |year| pick(civil(year, month, 1)?)))
    }

    fn month_at(&self, at: usize) -> Option<(i64, usize)> {
        let (month, end) = self.text.find(at, &vocab::MONTHS)?;
        let beside_digits = self.text.is(at.wrapping_sub(1), Kind::Digits)
            || self.text.joins(at.wrapping_sub(1), "/")
            || self.text.is_mark(end, "./");
        if self.text.has(at, &vocab::NOT_ALWAYS_A_MONTH) && !beside_digits {
            return None;
        }
        let abbreviated =
            self.text.key(at).len() <= 4 && self.text.key(end) == "." && self.text.is(end + 1, Kind::Digits);
        Some((month.into(), end + usize::from(abbreviated)))
    }

    /// The day that `pick` finds in the year that is named at `at`, or else in the nearest years.
    pub fn in_year_at(&self, at: usize, pick: impl Fn(i64) -> Option<Date>) -> Days {
        let (text, this_year) = (self.text, i64::from(self.today.year()));
        if let Some((years, end)) = self.relative_at(at, Unit::Year) {
            return Days::new([pick(this_year + years)], end);
        }
        let start = text.skip(text.skip_mark(at, ",-/"), &vocab::OF_OR_IN);
        if let Some((year, end)) = self.year_at(start) {
            return Days::new([pick(year)], end);
        }
        let marked = text.skip_mark(start, "'");
        if let Some(year) = text.digits(marked, 2..=2).filter(|_| marked > start || text.joins(at, "-/"))
            && (marked > start || text.joins(at.wrapping_sub(2), "-/"))
        {
            return Days::new(self.centuries(year).map(|year| pick(year?)), marked + 1);
        }
        // In "1er avril 78", the number can be no day, hour or likely count.
        let closes = !text.is_term(start + 1)
            && !text.glued(start + 2)
            && text.has(at.wrapping_sub(1), &vocab::MONTHS);
        let is_year = |year: &i64| if start == at { *year > 31 } else { text.has(at, &vocab::OF) };
        if let Some(year) = text.digits(start, 2..=2).filter(|year| closes && is_year(year)) {
            return Days::new(self.centuries(year).map(|year| pick(year?)), start + 1);
        }
        // Eight years reach a 29 February from anywhere.
        self.nearest(8, at, |years| pick(this_year + years))
    }

    /// Today if it is one of them, the coming one, then the past one.
    fn nearest(&self, reach: i64, end: usize, pick: impl Fn(i64) -> Option<Date>) -> Days {
        let coming = (0..=reach).filter_map(&pick).find(|date| *date > self.today);
        let past = (0..=reach).filter_map(|back| pick(-back)).find(|date| *date < self.today);
        Days::new([pick(0).filter(|date| *date == self.today), coming, past], end)
    }

    /// The years that two digits can mean: one more than twenty years ahead is in the last century.
    pub fn centuries(&self, digits: i64) -> [Option<i64>; 2] {
        let this_year = i64::from(self.today.year());
        let year = this_year / 100 * 100 + digits;
        [(year <= this_year + 20).then_some(year), (year > this_year).then_some(year - 100)]
    }

    fn year_at(&self, at: usize) -> Option<(i64, usize)> {
        let text = self.text;
        let in_pairs = || {
            let (century, next) = small_at(text, at).filter(|_| text.language == Language::English)?;
            let (rest, end) = clock::spoken_pair_at(text, next)?;
            Some((century * 100 + rest, end))
        };
        let whole = || {
            let number = number_at(text, at, self.locale).filter(|_| text.is(at, Kind::Word))?;
            Some((i64::try_from(number.value?).ok()?, number.end))
        };
        let (year, end) =
            text.digits(at, 4..=4).map(|year| (year, at + 1)).or_else(in_pairs).or_else(whole)?;
        let something_else = currency_at(text, end, None).is_some()
            || text.has(end, &vocab::MERIDIEMS)
            || text.has(end, &vocab::HOURS);
        // "March 4 1500 people" has no year.
        let earliest = if text.is(end, Kind::Word) { 1900 } else { 1000 };
        ((earliest..2200).contains(&year) && !something_else).then_some((year, end))
    }

    /// A day of the month, and whether it is an ordinal.
    fn day_at(&self, at: usize) -> Option<(i64, bool, usize)> {
        let text = self.text;
        if let Some((day, end)) = ordinal_at(text, at) {
            return Some((day, true, end));
        }
        let (day, end) = count_at(text, at)?;
        let timed = text.joins(end, ":") || text.has(end, &vocab::MERIDIEMS) || text.has(end, &vocab::OCLOCK);
        (!timed).then_some((day, false, end))
    }

    /// A date that names its day of the month.
    pub fn dated_at(&self, at: usize) -> Option<Days> {
        let text = self.text;
        let start = text.skip(at, &vocab::THE);
        if let Some(days) = self.in_digits_at(start) {
            return Some(days);
        }
        if let Some(((month, day), end)) = text.find(start, &vocab::FEASTS) {
            return Some(self.in_year_at(end, |year| civil(year, month.into(), day.into())));
        }
        if let Some((month, next)) = self.month_at(start) {
            let next = text.skip(text.skip_mark(next, "-/"), &vocab::THE);
            let (day, _, end) = self.day_at(next)?;
            let days = self.in_year_at(end, |year| civil(year, month, day));
            // "March twenty twenty-seven" has no day.
            return self.year_at(next).is_none_or(|(_, year_end)| year_end < days.end).then_some(days);
        }
        let (day, ordinal, end) = self.day_at(start)?;
        // "Le 4" and "martes 4" are days, as "the 4th" is.
        let introduced = text.follows(start, &vocab::DAY_ARTICLE)
            || (matches!(text.language, Language::Spanish | Language::French)
                && text.follows(start, &vocab::WEEKDAYS));
        let pick = |first: Date| civil(first.year().into(), first.month().into(), day);
        if let Some((month, next)) = self.counted_month_at(end).filter(|_| ordinal) {
            return Some(self.in_year_at(next, |year| civil(year, month, day)));
        }
        // "16. Nov. 2016", but not "I need 2. March is fine".
        let dotted = text.glued(end)
            && text.key(end) == "."
            && self.month_at(end + 1).is_some_and(|(_, next)| self.year_at(next).is_some());
        let day_word = text.find(end, &vocab::UNITS).filter(|(unit, _)| ordinal && unit.0 == Unit::Day);
        let next = text.skip(
            text.skip_mark(day_word.map_or(end, |(_, end)| end), if dotted { "." } else { "-/" }),
            &vocab::OF,
        );
        // In "for 2 March 4" the month goes with the day after it.
        let taken = !ordinal
            && !text.glued(next)
            && self.month_at(next).is_some()
            && self.dated_at(next).is_some_and(|days| !days.dates.is_empty());
        if let Some(days) = self
            .in_month_at(next, pick)
            .filter(|_| !taken && (ordinal || text.has(next, &vocab::MONTHS) || start > at))
        {
            return Some(days);
        }
        let of_something = text.has(end, &vocab::OF) && !text.has(end, &vocab::DAY_PARTS);
        let counts = text.has(end, &vocab::COUNTED) || text.has(end, &vocab::UNITS) || of_something;
        if !(ordinal || introduced) || counts || day > 31 {
            return None;
        }
        let days =
            self.nearest(2, end, |months| pick(shifted(self.today.first_of_month(), Unit::Month, months)?));
        // In "May 4th to the 6th", the month that is named nearby may be meant.
        let in_named_month = self.month_near(at).and_then(|month| {
            self.nearest(1, end, |years| civil(i64::from(self.today.year()) + years, month, day))
                .dates
                .first()
                .copied()
        });
        let days = match in_named_month.filter(|date| days.dates.first() != Some(date)) {
            Some(date) => Days::either([Some(date), days.dates.first().copied()], end),
            None => days,
        };
        Some(Days { weak: start == at || text.is(start, Kind::Word), ..days })
    }

    /// German names a month by its place too: "am vierten dritten", "am 4. 3.".
    fn counted_month_at(&self, at: usize) -> Option<(i64, usize)> {
        let text = self.text;
        let dotted = || {
            Some((text.digits(at, 1..=2)?, at + 2)).filter(|_| text.key(at + 1) == "." && !text.glued(at + 2))
        };
        ordinal_at(text, at)
            .or_else(dotted)
            .filter(|(month, _)| text.language == Language::German && *month <= 12)
    }

    fn month_near(&self, at: usize) -> Option<i64> {
        const REACH: usize = 8;
        let text = self.text;
        let is_verb = |at: usize| {
            text.has(at, &vocab::MAY) && !text.follows(at, &vocab::OF_OR_IN) && self.day_at(at + 1).is_none()
        };
        (at.saturating_sub(REACH)..at + REACH)
            .filter(|at| !is_verb(*at))
            .find_map(|at| Some(self.month_at(at)?.0))
    }
}

/// Easter Sunday in the Gregorian calendar.
fn easter(year: i64) -> Option<Date> {
    let (golden, century) = (year % 19, year / 100);
    let moon = (19 * golden + century - century / 4 - (8 * century + 13) / 25 + 15) % 30;
    let moon = moon - i64::from(moon == 29 || (moon == 28 && golden > 10));
    shifted(civil(year, 3, 21)?, Unit::Day, moon)?.nth_weekday(1, Weekday::Sunday).ok()
}

/// The sign that "in" or "hace" gives to the length of time after it.
pub fn direction_at(text: &Text, at: usize) -> (Option<i64>, usize) {
    let signed = |sign, words| text.after(at, words).map(|end| (Some(sign), end));
    signed(1, &vocab::IN).or_else(|| signed(-1, &vocab::AGO)).unwrap_or((None, at))
}

/// "three days", "a week".
pub fn length_at(text: &Text, at: usize, locale: Locale) -> Option<(Unit, i64, usize)> {
    let (count, next) = match number_at(text, at, locale) {
        Some(number) => (i32::try_from(number.value.filter(|value| value.is_integer())?).ok()?, number.end),
        None => (1, text.after(at, &vocab::ONE).filter(|next| !text.follows(*next, &vocab::FRACTIONS))?),
    };
    let ((unit, size), end) = text.find(next, &vocab::UNITS)?;
    (!text.has(end, &vocab::ADDED_FRACTIONS)).then_some((unit, i64::from(count) * size, end))
}
