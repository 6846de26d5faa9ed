//! Phone numbers, as E.164. A number needs a possible length, and need not be in an assigned range.
//!
//! Only the library's metadata is used: its parser strips the home region's trunk prefix from foreign numbers.

use onbook_flow::Value;
use phonenumber::Metadata;
use phonenumber::metadata::DATABASE;

use crate::digits::run_at;
use crate::english as en;
use crate::locale::Locale;
use crate::span::{Evidence, Span, starts_midway};
use crate::text::Text;

const SHORTEST: usize = 6;
const LONGEST: usize = 15;
const NORTH_AMERICA: u16 = 1;

pub fn span_at(text: &Text, at: usize, locale: Locale) -> Option<Span> {
    let opened = text.skip_mark(at, "(");
    let signed = text.skip(opened, &en::PLUS);
    if starts_midway(text, at) && signed == at {
        return None;
    }
    let international = signed > opened;
    let complete = |digits: &str, groups| {
        groups == 1 && digits.len() >= 10 && e164(digits, international, locale).is_some()
    };
    let run = run_at(text, text.skip_mark(signed, "("), "-.()/", complete)?;
    let short = run.digits.len() < SHORTEST;
    let number = if short { None } else { e164(&run.digits, international, locale) };
    // An area code that starts with 1 is a trunk prefix and a lost digit, unless it is written as a group.
    let grouped = |area: &str| (at..run.end).any(|at| text.key(at) == area);
    let number = number.filter(|number| !number.starts_with("+11") || grouped(&number[2..5]));
    let span = Span::one(at..run.end, number.map(Value::Text));
    Some(span.only(Evidence::Weak, short).only(Evidence::Partial, run.doubtful))
}

fn e164(digits: &str, international: bool, locale: Locale) -> Option<String> {
    if international {
        return with_country_code(digits);
    }
    let home = DATABASE.by_id(locale.region());
    let exit = match home.map(Metadata::country_code) {
        Some(NORTH_AMERICA) => "011",
        Some(61) => "0011",
        Some(81) => "010",
        _ => "00",
    };
    let abroad = || with_country_code(digits.strip_prefix(exit).or_else(|| digits.strip_prefix("00"))?);
    let at_home = || {
        let home = home.filter(|_| !digits.starts_with("00"))?;
        let without_plus = || within(home, digits.strip_prefix(&home.country_code().to_string())?);
        // Where a trunk prefix is dialled, digits that open with the country's code have only lost their plus.
        if home.national_prefix() == Some("0") && digits.len() > 10 {
            without_plus().or_else(|| within(home, digits))
        } else {
            within(home, digits).or_else(without_plus)
        }
    };
    abroad().or_else(at_home)
}

fn with_country_code(digits: &str) -> Option<String> {
    (1..=3).find_map(|size| {
        let (code, national) = digits.split_at_checked(size).filter(|_| !digits.starts_with('0'))?;
        let regions = DATABASE.by_code(&code.parse::<u16>().ok()?)?;
        within(regions.iter().find(|region| region.is_main_country_for_code()).or(regions.first())?, national)
    })
}

/// The full number, if `dialled` can be one in `region`, with or without its trunk prefix.
fn within(region: &Metadata, dialled: &str) -> Option<String> {
    let kinds = region.descriptors();
    let possible = |national: &&str| {
        let kinds = [kinds.fixed_line(), kinds.mobile(), kinds.toll_free(), kinds.voip(), kinds.uan()];
        kinds.iter().flatten().any(|kind| kind.possible_length().contains(&(national.len() as u16)))
            && !(region.country_code() == NORTH_AMERICA
                && (national.len() != 10 || national.starts_with('0')))
    };
    let trunk = region.national_prefix().filter(|_| dialled.len() <= LONGEST);
    let national = match trunk.and_then(|trunk| dialled.strip_prefix(trunk)) {
        Some(rest) if possible(&rest) || trunk == Some("0") => rest,
        _ => dialled,
    };
    let number = format!("+{}{national}", region.country_code());
    (number.len() <= LONGEST + 1 && possible(&national)).then_some(number)
}
