//! Values as people write them.

use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use onbook_flow::{Type, Value};
use rust_decimal::Decimal;

use crate::locale::{DateOrder, Language, Locale};
use crate::vocabulary as vocab;
use crate::{Setting, money};

pub fn value(value: &Value, ty: &Type, setting: Setting) -> String {
    let locale = Locale::new(setting.locale);
    let (known, words) = (locale.language != Language::Other, vocab::writing(locale.language));
    match (value, ty) {
        (Value::Bool(answer), _) => (if *answer { words.yes } else { words.no }).to_owned(),
        (Value::Number(amount), Type::Money(code)) => amount_of(*amount, code.as_deref(), locale),
        (Value::Number(_), _) => value.to_string().replace('.', locale.separators().0),
        (Value::Date(day), _) => date(*day, locale),
        (Value::Time(clock), _) => time(*clock, locale),
        (Value::DateTime(instant), _) => {
            let local = setting.now.time_zone().to_datetime(*instant);
            let (date, time) = (date(local.date(), locale), time(local.time(), locale));
            if known { format!("{date} {} {time}", words.at) } else { format!("{date} {time}") }
        }
        (Value::Duration(length), _) if known => duration(*length, words),
        (Value::List(items), _) => {
            let of = if let Type::List(of) = ty { of } else { &Type::Dynamic };
            listed(items.iter().map(|item| self::value(item, of, setting)).collect(), locale)
        }
        (Value::Object(members), _) => {
            let fields = if let Type::Object(fields) = ty { fields.as_slice() } else { &[] };
            let member = |(name, member): (&String, &Value)| {
                let ty =
                    fields.iter().find(|field| field.name == *name).map_or(&Type::Dynamic, |field| &field.ty);
                format!("{name}: {}", self::value(member, ty, setting))
            };
            members.iter().filter(|(_, member)| !member.is_null()).map(member).collect::<Vec<_>>().join(", ")
        }
        _ => value.to_string(),
    }
}

fn listed(mut items: Vec<String>, locale: Locale) -> String {
    match items.pop() {
        Some(last) if items.is_empty() => last,
        Some(last) if locale.language != Language::Other => {
            format!("{} {} {last}", items.join(", "), vocab::writing(locale.language).and)
        }
        Some(last) => format!("{}, {last}", items.join(", ")),
        None => String::new(),
    }
}

/// A whole amount has no decimals. No digit is ever rounded away, so that what is read back is what is paid.
fn amount_of(amount: Decimal, code: Option<&str>, locale: Locale) -> String {
    let (point, thousands) = locale.separators();
    let digits = amount.abs().normalize().to_string();
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut number = String::new();
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index) % 3 == 0 {
            number += thousands;
        }
        number.push(digit);
    }
    if !fraction.is_empty() {
        number += &format!("{point}{fraction:0<width$}", width = money::decimals(code).min(3) as usize);
    }
    let sign = if amount < Decimal::ZERO { "-" } else { "" };
    let Some(code) = code.map(str::to_ascii_uppercase) else { return format!("{sign}{number}") };
    match symbol(&code, locale) {
        Some(symbol) if point == "." => format!("{sign}{symbol}{number}"),
        symbol => format!("{sign}{number} {}", symbol.unwrap_or(&code)),
    }
}

/// `$` is the reader's own dollar or peso, and elsewhere the US dollar.
fn symbol(code: &str, locale: Locale) -> Option<&'static str> {
    let at_home = |codes: &str| codes.split(' ').any(|code| code.starts_with(locale.region()));
    Some(match code {
        "EUR" => "€",
        "GBP" => "£",
        "JPY" => "¥",
        "INR" => "₹",
        "KRW" => "₩",
        "USD" if locale.region() == "US" || !at_home(vocab::DOLLAR_SIGN) => "$",
        "USD" => "US$",
        _ if vocab::DOLLAR_SIGN.contains(code) && at_home(code) => "$",
        _ => return None,
    })
}

fn date(date: Date, locale: Locale) -> String {
    let words = vocab::writing(locale.language);
    let pattern = match (locale.language, locale.date_order()) {
        (Language::Other, DateOrder::DayFirst) => {
            let mark = locale.date_separator();
            return format!("{:02}{mark}{:02}{mark}{}", date.day(), date.month(), date.year());
        }
        (Language::Other, _) => return date.to_string(),
        (Language::English, DateOrder::MonthFirst | DateOrder::Unsettled) => {
            "{weekday}, {month} {day}, {year}"
        }
        _ => words.date,
    };
    let nth = |names: &'static str, index: i8| names.split(' ').nth(index as usize).unwrap_or_default();
    let day = if date.day() == 1 { words.first_day.to_owned() } else { date.day().to_string() };
    pattern
        .replace("{weekday}", nth(words.weekdays, date.weekday().to_monday_zero_offset()))
        .replace("{day}", &day)
        .replace("{month}", nth(words.months, date.month() - 1))
        .replace("{year}", &date.year().to_string())
}

fn time(time: Time, locale: Locale) -> String {
    let format = match (locale.writes_am_pm(), time.second()) {
        (true, 0) => "%-I:%M %p",
        (true, _) => "%-I:%M:%S %p",
        (false, 0) => "%H:%M",
        (false, _) => "%H:%M:%S",
    };
    time.strftime(format).to_string()
}

fn duration(length: SignedDuration, words: &vocab::Writing) -> String {
    let mut left = length.as_secs().unsigned_abs();
    let mut parts = Vec::new();
    for (size, (one, many)) in [86_400, 3_600, 60, 1].into_iter().zip(words.units) {
        let count = left / size;
        left %= size;
        if count > 0 || (size == 1 && parts.is_empty()) {
            parts.push(format!("{count} {}", if count == 1 { one } else { many }));
        }
    }
    format!("{}{}", if length.as_secs() < 0 { "-" } else { "" }, parts.join(" "))
}
