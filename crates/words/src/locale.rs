//! What a locale says about separators, the order of a date and the clock.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    MonthFirst,
    DayFirst,
    /// Dates are written year first, or both of the other orders are in use.
    Unsettled,
}

/// The languages that have a vocabulary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Spanish,
    French,
    German,
    Other,
}

impl Language {
    /// The language of a BCP 47 tag.
    pub fn of(tag: &str) -> Self {
        Locale::new(tag).language
    }

    /// The language that a yes is read in.
    pub(crate) fn or_english(self) -> Self {
        if self == Self::Other { Self::English } else { self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Locale {
    pub language: Language,
    code: [u8; 2],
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
        let known = match &language {
            b"en" => Language::English,
            b"es" => Language::Spanish,
            b"fr" => Language::French,
            b"de" => Language::German,
            _ => Language::Other,
        };
        Self { language: known, code: language, region: region.map(|byte| byte.to_ascii_uppercase()) }
    }

    pub fn region(&self) -> &str {
        str::from_utf8(&self.region).unwrap_or_default()
    }

    pub fn is_english(self) -> bool {
        self.code == *b"en"
    }

    /// The decimal mark, and the mark between thousands.
    pub fn separators(self) -> (&'static str, &'static str) {
        match &self.code {
            b"es" if listed(self.region, "MX US PR GT HN NI PA PE SV DO") => (".", ","),
            b"de" | b"it" if listed(self.region, "CH LI") => (".", "'"),
            _ if listed(self.code, "de es it nl pt da el id ro tr vi hr sl sr ca is") => (",", "."),
            _ if listed(self.code, "fr ru pl cs sk sv nb nn no fi uk hu bg lt lv et") => (",", "\u{a0}"),
            _ => (".", ","),
        }
    }

    pub fn date_order(self) -> DateOrder {
        if self.is_english() && listed(self.region, "US PH PR GU") {
            DateOrder::MonthFirst
        } else if listed(self.region, "US CA ZA") || listed(self.code, "zh ja ko hu sv lt mn ??") {
            DateOrder::Unsettled
        } else {
            DateOrder::DayFirst
        }
    }

    /// The mark between the parts of a date in digits.
    pub fn date_separator(self) -> char {
        if listed(self.code, "de ru pl cs sk fi nb nn no da tr uk ro") { '.' } else { '/' }
    }

    pub fn writes_am_pm(self) -> bool {
        self.is_english() && listed(self.region, "US CA AU NZ IN PH PR GU")
    }

    /// Whether `9:30` on its own is in the morning.
    pub fn assumes_24_hours(self) -> bool {
        !self.is_english() && listed(self.region, "DE AT CH FR BE IT NL PT PL SE NO DK FI CZ RU")
    }
}
