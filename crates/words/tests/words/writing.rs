use jiff::tz::TimeZone;
use onbook_flow::{Type, Value};
use onbook_words::write;

use crate::{in_locale, money, table};

/// An input is a locale and a canonical value.
#[track_caller]
fn check(ty: Type, rows: &str) {
    table(rows, |input| {
        let (locale, canonical) = input.split_once(' ').unwrap();
        let value = Value::text(canonical).fit(&ty, &TimeZone::UTC).unwrap();
        in_locale(locale, |setting| write(&value, &ty, setting))
    });
}

#[test]
fn amounts_and_numbers() {
    check(
        money("USD"),
        "
        en-US 40.00 => $40
        en-US 40.5 => $40.50
        en-US 1900 => $1,900
        en-US -1234567.125 => -$1,234,567.125
        en-CA 40 => US$40
    ",
    );
    check(money("CAD"), "en-CA 40 => $40\n en-US 40 => 40 CAD");
    check(money("EUR"), "en-IE 1900.5 => €1,900.50\n de-DE 1900.5 => 1.900,50 €");
    check(Type::Money(None), "en-US 1900.5 => 1,900.50");
    check(Type::Integer, "en-US 482913 ;; de-DE 482913 => 482913");
    check(Type::Number, "en-US 2.50 => 2.5\n fr-FR 2.5 => 2,5");
}

#[test]
fn dates_and_times() {
    check(
        Type::Date,
        "
        en-US 2027-03-04 => Thursday, March 4, 2027
        en-GB 2027-03-04 => Thursday, 4 March 2027
        de-DE 2027-03-04 => Donnerstag, 4. März 2027
        es-ES 2027-03-04 => jueves, 4 de marzo de 2027
        fr-FR 2027-03-01 => lundi 1er mars 2027
        pl-PL 2027-03-04 => 04.03.2027
        ja-JP 2027-03-04 => 2027-03-04
    ",
    );
    check(Type::Time, "en-US 14:30 => 2:30 PM\n en-GB 07:30 ;; fr-FR 07:30 => 07:30");
    check(Type::DateTime, "en-US 2027-03-04T20:00:00Z => Thursday, March 4, 2027 at 3:00 PM");
    check(Type::Duration, "en-US 25h 30m => 1 day 1 hour 30 minutes");
}

#[test]
fn answers_and_lists() {
    check(Type::YesNo, "en-US true => yes\n en-US false => no");
    let list = Value::List(["a", "b", "c"].map(Value::text).into());
    assert_eq!(
        in_locale("en-US", |setting| write(&list, &Type::List(Box::new(Type::Text)), setting)),
        "a, b and c"
    );
}
