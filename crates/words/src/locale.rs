//! What a locale says about separators, the order of a date and the clock.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    MonthFirst,
    DayFirst,
    /// Dates are written year first, or both of the other orders are in use.
    Unsettled,
}

#[derive(Clone, Copy, Debug)]
pub struct Locale {
    language: [u8; 2],
    region: [u8; 2],
}

fn listed(code: [u8; 2], list: &str) -> bool {
    list.as_bytes().chunks(3).any(|entry| entry[..2] == code)
}

impl Locale {
    pub fn new(tag: &str) -> Self {
        let pair = |part: &str| <[u8; 2]>::try_from(part.as_bytes()).ok();
        let mut parts = tag.trim().split(['-', '_']);
        let language = parts.next().and_then(pair).unwrap_or(*b"??").map(|byte| byte.to_ascii_lowercase());
        let region = parts.take_while(|part| part.len() > 1).find_map(pair).unwrap_or(match &language {
            b"en" => *b"US",
            _ if listed(language, "de es fi fr hu it nl pl pt ro ru tr") => language,
            _ => *b"??",
        });
        Self { language, region: region.map(|byte| byte.to_ascii_uppercase()) }
    }

    pub fn language(&self) -> &str {
        str::from_utf8(&self.language).unwrap_or_default()
    }

    pub fn region(&self) -> &str {
        str::from_utf8(&self.region).unwrap_or_default()
    }

    pub fn is_english(self) -> bool {
        self.language == *b"en"
    }

    /// The decimal mark, and the mark between thousands.
    pub fn separators(self) -> (&'static str, &'static str) {
        match &self.language {
            b"es" if listed(self.region, "MX US PR GT HN NI PA PE SV DO") => (".", ","),
            b"de" | b"it" if listed(self.region, "CH LI") => (".", "'"),
            _ if listed(self.language, "de es it nl pt da el id ro tr vi hr sl sr ca is") => (",", "."),
            _ if listed(self.language, "fr ru pl cs sk sv nb nn no fi uk hu bg lt lv et") => (",", "\u{a0}"),
            _ => (".", ","),
        }
    }

    pub fn date_order(self) -> DateOrder {
        if self.is_english() && listed(self.region, "US PH PR GU") {
            DateOrder::MonthFirst
        } else if listed(self.region, "US CA ZA") || listed(self.language, "zh ja ko hu sv lt mn ??") {
            DateOrder::Unsettled
        } else {
            DateOrder::DayFirst
        }
    }

    /// The mark between the parts of a date in digits.
    pub fn date_separator(self) -> char {
        if listed(self.language, "de ru pl cs sk fi nb nn no da tr uk ro") { '.' } else { '/' }
    }

    pub fn writes_am_pm(self) -> bool {
        self.is_english() && listed(self.region, "US CA AU NZ IN PH PR GU")
    }

    /// Whether `7:30` on its own is surely in the morning.
    pub fn assumes_24_hours(self) -> bool {
        !self.is_english() && listed(self.region, "DE AT CH FR BE ES IT NL PT PL SE NO DK FI CZ RU")
    }
}
