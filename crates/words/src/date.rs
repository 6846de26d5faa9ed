//! Dates: absolute, relative and by weekday.

use jiff::civil::{Date, Weekday};
use jiff::{Span, Unit};
use onbook_flow::{Reading, Value};

use crate::clock;
use crate::english::{self as en, Which};
use crate::locale::{DateOrder, Locale};
use crate::money::currency_at;
use crate::number::{count_at, number_at, ordinal_at, small_at};
use crate::text::{Kind, Text, is_apostrophe};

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
    fn new(dates: impl IntoIterator<Item = Option<Date>>, end: usize) -> Self {
        Self { dates: dates.into_iter().flatten().collect(), ambiguous: false, weak: false, end }
    }

    fn either(dates: [Option<Date>; 2], end: usize) -> Self {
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

fn civil(year: i64, month: i64, day: i64) -> Option<Date> {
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
        let days = self.offset_at(at).or_else(|| self.anchor_at(at))?;
        Some(match self.text.after(days.end, &en::DATE_QUALIFIER) {
            Some(end) => Days { weak: true, ..Days::new([], end) },
            None => days,
        })
    }

    fn anchor_at(&self, at: usize) -> Option<Days> {
        let start = self.text.skip(at, &en::THE);
        if let Some((days, end)) = self.text.find(start, &en::NAMED_DAYS) {
            return Some(Days::new([shifted(self.today, Unit::Day, days)], end));
        }
        let directed = || {
            let (which, next) =
                self.text.find(start, &en::WHICH).filter(|(_, next)| self.text.has(*next, &en::MONTHS))?;
            let mut days = self.dated_at(next)?;
            days.dates.retain(|date| step(which) == 0 || (*date).cmp(&self.today) as i64 == step(which));
            Some(days)
        };
        self.nth_weekday_at(start)
            .or_else(|| self.weekday_at(start))
            .or_else(|| self.dated_at(at))
            .or_else(directed)
    }

    /// "in two weeks", "3 days ago", "a week from Friday", "the day before March 4".
    fn offset_at(&self, at: usize) -> Option<Days> {
        let text = self.text;
        let start = text.skip(at, &en::IN);
        let (mut parts, mut end) = (Vec::new(), start);
        while let Some((unit, count, next)) = length_at(
            text,
            if parts.is_empty() { end } else { text.skip(text.skip_mark(end, ","), &en::AND) },
            self.locale,
        ) && unit >= Unit::Day
            && parts.len() < 3
        {
            parts.push((unit, count));
            end = next;
        }
        if parts.is_empty() {
            let (unit, _) =
                text.find(text.after(at, &en::THE)?, &en::UNITS).filter(|(unit, _)| unit.0 == Unit::Day)?;
            (parts, end) = (vec![unit], at + 2);
        }
        let from_date = || {
            let (sign, next) = text.find(end, &en::FROM_DATE)?;
            Some((sign, self.anchor_at(next)?))
        };
        let from_now = |(sign, end)| (sign, Days::new([Some(self.today)], end));
        let implied = || {
            (start > at && !text.has(at + 1, &en::THE)).then(|| from_now((1, text.skip(end, &en::TIME_WORD))))
        };
        let (sign, mut days) =
            text.find(end, &en::FROM_NOW).map(from_now).or_else(from_date).or_else(implied)?;
        let moved =
            |date| parts.iter().try_fold(date, |date, (unit, count)| shifted(date, *unit, sign * count));
        days.dates = days.dates.into_iter().filter_map(moved).collect();
        Some(days)
    }

    /// "next week" and the like, as a count of `unit` from now.
    fn relative_at(&self, at: usize, unit: Unit) -> Option<(i64, usize)> {
        let (which, next) =
            self.text.find(self.text.skip(self.text.skip_mark(at, ","), &en::OF), &en::WHICH)?;
        let (found, end) = self.text.find(next, &en::UNITS)?;
        (found == (unit, 1)).then_some((step(which), end))
    }

    fn weekday_at(&self, at: usize) -> Option<Days> {
        let text = self.text;
        if let Some((weeks, next)) = self.relative_at(at, Unit::Week) {
            let (weekday, end) = text.find(text.skip(text.skip_mark(next, ","), &en::ON), &en::WEEKDAYS)?;
            return Some(self.in_week(weekday, weeks, end));
        }
        let (which, start) = text.find(at, &en::WHICH).map_or((None, at), |(which, end)| (Some(which), end));
        let (weekday, end) = text.find(start, &en::WEEKDAYS)?;
        let abbreviated = usize::from(text.key(start).len() <= 5 && text.key(end) == ".");
        if let Some(mut days) = self.dated_at(text.skip_mark(end + abbreviated, ",-")) {
            days.dates.retain(|date| date.weekday() == weekday);
            return Some(Days { weak: false, ..days });
        }
        if let Some((weeks, end)) = self.relative_at(end, Unit::Week) {
            return Some(self.in_week(weekday, weeks, end));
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
        Some(Days { weak: which.is_none() && text.has(start, &en::NOT_ALWAYS_A_DAY), ..days })
    }

    /// Whether a weekday is not simply the nearest: "Fridays", "Easter Monday", "Friday in two weeks".
    fn is_qualified(&self, start: usize, end: usize) -> bool {
        let text = self.text;
        let plural =
            text.key(end - 1).ends_with("days") && !text.written(end - 1..end).contains(is_apostrophe);
        let from_date = text
            .find(end, &en::FROM_DATE)
            .is_some_and(|(_, next)| text.has(next, &en::OTHER_FEASTS) || self.dated_at(next).is_some());
        let from_now =
            length_at(text, text.skip(end, &en::IN), self.locale).is_some_and(|(unit, _, next)| {
                unit >= Unit::Week && (text.has(end, &en::IN) || text.has(next, &en::FROM_NOW))
            });
        plural || from_date || from_now || text.follows(start, &en::WEEKDAY_QUALIFIER)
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
        if let Some(next) = text.after(at, &en::END_OF) {
            let days = self.in_month_at(next, |first| Some(first.last_of_month()))?;
            return Some(Days { weak: true, ..days });
        }
        let (nth, next) = ordinal_at(text, at).or_else(|| Some((-1, text.after(at, &en::LAST)?)))?;
        let (weekday, next) = text.find(next, &en::WEEKDAYS)?;
        let pick = |first: Date| first.nth_weekday_of_month(nth.try_into().ok()?, weekday).ok();
        let in_month = text.after(next, &en::OF_OR_IN).and_then(|next| self.in_month_at(next, pick));
        in_month.or_else(|| (nth > 0).then(|| Days { weak: true, ..Days::new([], next) }))
    }

    /// The day that `pick` finds, given its first day, in the month that is named at `at`.
    fn in_month_at(&self, at: usize, pick: impl Fn(Date) -> Option<Date>) -> Option<Days> {
        let this_month = || Some((0, self.text.after(at, &en::THE_MONTH)?));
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
        let (month, end) = self.text.find(at, &en::MONTHS)?;
        let abbreviated =
            self.text.key(at).len() <= 4 && self.text.key(end) == "." && self.text.is(end + 1, Kind::Digits);
        Some((month.into(), end + usize::from(abbreviated)))
    }

    /// The day that `pick` finds in the year that is named at `at`, or else in the nearest years.
    fn in_year_at(&self, at: usize, pick: impl Fn(i64) -> Option<Date>) -> Days {
        let (text, this_year) = (self.text, i64::from(self.today.year()));
        if let Some((years, end)) = self.relative_at(at, Unit::Year) {
            return Days::new([pick(this_year + years)], end);
        }
        let start = text.skip(text.skip_mark(at, ",-/"), &en::OF_OR_IN);
        if let Some((year, end)) = self.year_at(start) {
            return Days::new([pick(year)], end);
        }
        let marked = text.skip_mark(start, "'");
        if let Some(year) = text.digits(marked, 2..=2).filter(|_| marked > start || text.joins(at, "-/"))
            && (marked > start || text.joins(at.wrapping_sub(2), "-/"))
        {
            return Days::new(self.centuries(year).map(|year| pick(year?)), marked + 1);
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
    fn centuries(&self, digits: i64) -> [Option<i64>; 2] {
        let this_year = i64::from(self.today.year());
        let year = this_year / 100 * 100 + digits;
        [(year <= this_year + 20).then_some(year), (year > this_year).then_some(year - 100)]
    }

    fn year_at(&self, at: usize) -> Option<(i64, usize)> {
        let text = self.text;
        let in_pairs = || {
            let (century, next) = small_at(text, at)?;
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
            || text.has(end, &en::MERIDIEMS)
            || text.has(end, &en::HOURS);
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
        let timed = text.joins(end, ":") || text.has(end, &en::MERIDIEMS) || text.has(end, &en::OCLOCK);
        (!timed).then_some((day, false, end))
    }

    /// A date that names its day of the month.
    pub fn dated_at(&self, at: usize) -> Option<Days> {
        let text = self.text;
        let start = text.skip(at, &en::THE);
        if let Some(days) = self.numeric_at(start) {
            return Some(days);
        }
        if let Some(((month, day), end)) = text.find(start, &en::FEASTS) {
            return Some(self.in_year_at(end, |year| civil(year, month.into(), day.into())));
        }
        if let Some((month, next)) = self.month_at(start) {
            let next = text.skip(text.skip_mark(next, "-/"), &en::THE);
            let (day, _, end) = self.day_at(next)?;
            let days = self.in_year_at(end, |year| civil(year, month, day));
            // "March twenty twenty-seven" has no day.
            return self.year_at(next).is_none_or(|(_, year_end)| year_end < days.end).then_some(days);
        }
        let (day, ordinal, end) = self.day_at(start)?;
        let pick = |first: Date| civil(first.year().into(), first.month().into(), day);
        let day_word = text.find(end, &en::UNITS).filter(|(unit, _)| ordinal && unit.0 == Unit::Day);
        let next = text.skip(text.skip_mark(day_word.map_or(end, |(_, end)| end), "-/"), &en::OF);
        // In "for 2 March 4" the month goes with the day after it.
        let taken =
            !ordinal && !text.glued(next) && self.month_at(next).is_some() && self.dated_at(next).is_some();
        if let Some(days) = self
            .in_month_at(next, pick)
            .filter(|_| !taken && (ordinal || text.has(next, &en::MONTHS) || start > at))
        {
            return Some(days);
        }
        let counts = text.has(end, &en::COUNTED) || text.has(end, &en::UNITS) || text.has(end, &en::OF);
        if !ordinal || counts || day > 31 {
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

    fn month_near(&self, at: usize) -> Option<i64> {
        const REACH: usize = 8;
        let text = self.text;
        let is_verb = |at: usize| {
            text.has(at, &en::MAY) && !text.follows(at, &en::OF_OR_IN) && self.day_at(at + 1).is_none()
        };
        (at.saturating_sub(REACH)..at + REACH)
            .filter(|at| !is_verb(*at))
            .find_map(|at| Some(self.month_at(at)?.0))
    }

    /// `2027-03-04`, `3/4/2027`, `4.3.27`, `3/4`, `2027-Mar-04`.
    fn numeric_at(&self, at: usize) -> Option<Days> {
        let text = self.text;
        let first = text.digits(at, 1..=4).filter(|_| text.joins(at + 1, "-/."))?;
        let mark = text.key(at + 1);
        let has_third = text.joins(at + 3, mark) && text.is(at + 4, Kind::Digits);
        if has_third && text.joins(at + 5, mark) && text.is(at + 6, Kind::Digits) {
            return None;
        }
        if text.key(at).len() == 4 {
            let month = text.digits(at + 2, 1..=2).or_else(|| Some(self.month_at(at + 2)?.0))?;
            let day = text.digits(at + 4, 1..=2).filter(|_| has_third)?;
            return Some(Days::new([civil(first, month, day)], at + 5));
        }
        let second = text.digits(at + 2, 1..=2).filter(|_| first < 100)?;
        let read = |month, day| {
            let pick = |year| civil(year, month, day);
            match (has_third, text.digits(at + 4, 2..=2)) {
                (true, Some(year)) => Some(Days::new(self.centuries(year).map(|year| pick(year?)), at + 5)),
                (true, None) => Some(Days::new([pick(text.digits(at + 4, 4..=4)?)], at + 5)),
                (false, _) => {
                    (mark == "/" && !text.joins(at + 3, ",.-")).then(|| self.in_year_at(at + 3, pick))
                }
            }
        };
        let (month_first, day_first) = (read(first, second)?, read(second, first)?);
        // With points between its parts, a date is day first nearly everywhere.
        let order = match self.locale.date_order() {
            DateOrder::MonthFirst if mark == "." => DateOrder::Unsettled,
            order => order,
        };
        Some(match order {
            _ if day_first.dates.is_empty() || first == second => month_first,
            _ if month_first.dates.is_empty() => day_first,
            DateOrder::MonthFirst => month_first,
            DateOrder::DayFirst => day_first,
            DateOrder::Unsettled => Days::either(
                [month_first.dates.first().copied(), day_first.dates.first().copied()],
                day_first.end,
            ),
        })
    }
}

/// "three days", "a week".
pub fn length_at(text: &Text, at: usize, locale: Locale) -> Option<(Unit, i64, usize)> {
    let (count, next) = match number_at(text, at, locale) {
        Some(number) => (i32::try_from(number.value.filter(|value| value.is_integer())?).ok()?, number.end),
        None => (1, text.after(at, &en::ONE)?),
    };
    let ((unit, size), end) = text.find(next, &en::UNITS)?;
    (!text.has(end, &en::ADDED_FRACTIONS)).then_some((unit, i64::from(count) * size, end))
}
