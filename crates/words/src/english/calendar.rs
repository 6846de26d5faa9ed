//! Words for dates and times.

use jiff::Unit;
use jiff::civil::Weekday;

use crate::text::{Lexicon, phrases};

#[rustfmt::skip]
pub static MONTHS: Lexicon<i8> = Lexicon::new(&[
    (1, "january|jan"), (2, "february|feb|febuary"), (3, "march|mar"), (4, "april|apr"), (5, "may"),
    (6, "june|jun"), (7, "july|jul"), (8, "august|aug"), (9, "september|sep|sept"), (10, "october|oct"),
    (11, "november|nov"), (12, "december|dec"),
]);

/// The forms with an s are for "Friday's fine".
pub static WEEKDAYS: Lexicon<Weekday> = Lexicon::new(&[
    (Weekday::Monday, "monday|mondays|mon"),
    (Weekday::Tuesday, "tuesday|tuesdays|tue|tues"),
    (Weekday::Wednesday, "wednesday|wednesdays|wed|weds"),
    (Weekday::Thursday, "thursday|thursdays|thu|thur|thurs"),
    (Weekday::Friday, "friday|fridays|fri"),
    (Weekday::Saturday, "saturday|saturdays|sat"),
    (Weekday::Sunday, "sunday|sundays|sun"),
]);

/// Days from today.
pub static NAMED_DAYS: Lexicon<i64> = Lexicon::new(&[
    (-2, "day before yesterday"),
    (-1, "yesterday, last night"),
    (0, "today|todays|tonight|tonite, later|earlier today|tonight, this morning|afternoon|evening"),
    (1, "tomorrow|tomorrows|tmrw|tmr|tomorow|tommorow|tommorrow"),
    (2, "day after tomorrow|tmrw"),
]);

/// Feasts that fall on the same month and day everywhere.
pub static FEASTS: Lexicon<(i8, i8)> = Lexicon::new(&[
    ((1, 1), "new years day"),
    ((2, 14), "valentines day"),
    ((10, 31), "halloween"),
    ((12, 24), "christmas|xmas eve"),
    ((12, 25), "christmas|xmas day"),
    ((12, 26), "boxing day"),
    ((12, 31), "new years eve"),
]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Which {
    Last,
    Past,
    This,
    Coming,
    Next,
}

pub static WHICH: Lexicon<Which> = Lexicon::new(&[
    (Which::Last, "last"),
    (Which::Past, "past|previous, this past"),
    (Which::This, "this"),
    (Which::Coming, "coming|upcoming, this coming"),
    (Which::Next, "next, this next"),
]);

/// Each unit, and how many of it the word is.
pub static UNITS: Lexicon<(Unit, i64)> = Lexicon::new(&[
    ((Unit::Minute, 1), "minute|minutes|min|mins"),
    ((Unit::Hour, 1), "hour|hours|hr|hrs"),
    ((Unit::Day, 1), "day|days"),
    ((Unit::Week, 1), "week|weeks"),
    ((Unit::Week, 2), "fortnight|fortnights"),
    ((Unit::Month, 1), "month|months"),
    ((Unit::Year, 1), "year|years"),
]);

/// The sign of an offset from now.
pub static FROM_NOW: Lexicon<i64> = Lexicon::new(&[(1, "from now"), (-1, "ago")]);
/// The sign of an offset from the date that follows.
pub static FROM_DATE: Lexicon<i64> = Lexicon::new(&[(1, "from|after"), (-1, "before, prior to")]);
/// The sign of the minutes before an hour.
pub static FROM_HOUR: Lexicon<i64> = Lexicon::new(&[(1, "past|after"), (-1, "to|till|til|before")]);

/// In minutes.
pub static HOUR_PARTS: Lexicon<i64> =
    Lexicon::new(&[(15, "quarter, a quarter"), (30, "half"), (45, "three quarters")]);
/// In minutes.
pub static SHORT_WHILES: Lexicon<i64> = Lexicon::new(&[
    (15, "a quarter of an hour"),
    (30, "half an hour, a half hour"),
    (90, "an hour and a half"),
]);
pub static NAMED_HOURS: Lexicon<i64> = Lexicon::new(&[(12, "noon|midday|noonish"), (24, "midnight")]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DayPart {
    Am,
    Pm,
    Morning,
    Afternoon,
    Evening,
    Night,
}

pub static MERIDIEMS: Lexicon<DayPart> =
    Lexicon::new(&[(DayPart::Am, "am, a m, a . m"), (DayPart::Pm, "pm, p m, p . m")]);
/// As in `7p`.
pub static SHORT_MERIDIEMS: Lexicon<DayPart> = Lexicon::new(&[(DayPart::Am, "a"), (DayPart::Pm, "p")]);

pub static DAY_PARTS: Lexicon<DayPart> = Lexicon::new(&[
    (DayPart::Morning, "morning, in the morning"),
    (DayPart::Afternoon, "afternoon|lunchtime, in the afternoon"),
    (DayPart::Evening, "evening, in the evening"),
    (DayPart::Night, "night|tonight|tonite, at night, in the night"),
]);

pub static ZONES: Lexicon<&str> = Lexicon::new(&[
    ("UTC", "utc|gmt|zulu"),
    ("America/New_York", "et|est|edt|eastern"),
    ("America/Chicago", "ct|cst|cdt|central"),
    ("America/Denver", "mt|mst|mdt|mountain"),
    ("America/Los_Angeles", "pt|pst|pdt|pacific"),
    ("Europe/London", "bst, uk|london time"),
    ("Europe/Paris", "cet|cest, central european"),
]);

/// Each unit's seconds, singular and plural.
pub const DURATION_UNITS: [(u64, &str, &str); 4] =
    [(86_400, "day", "days"), (3_600, "hour", "hours"), (60, "minute", "minutes"), (1, "second", "seconds")];

phrases! {
    THE = "the";
    OF = "of";
    OF_OR_IN = "of|in";
    IN = "in";
    ON = "on";
    AT = "@|at|around|about|by, at around|about";
    NOW = "now, right now|away";
    OCLOCK = "oclock, o clock, o \" clock";
    HOURS = "h|hrs|hours";
    TIME_WORD = "time, standard|daylight time";
    END_OF = "end of, last day of";
    THE_MONTH = "the month";
    GREETING = "good";
    /// Qualifies the date before it in a way that is not read.
    DATE_QUALIFIER = "after next|that|the|this, before last|that|the, week|fortnight, of the, following";
    /// Before a weekday, these make it another one than the nearest.
    WEEKDAY_QUALIFIER = "following|every|easter|black|cyber|palm|ash, week|weeks|fortnight on";
    /// Feasts whose day depends on the year or the country.
    OTHER_FEASTS = "easter|christmas|xmas|thanksgiving|passover|ramadan|eid|diwali";
    /// The month that is also a verb.
    MAY = "may";
    /// After these, an ordinal is not a day of the month.
    COUNTED = "one|option|choice|time|floor|class|half|thing|name|weekend|street|avenue|place";
    /// The short weekdays that are also common words.
    NOT_ALWAYS_A_DAY = "sat|sun|wed|mon";
}
