use onbook_flow::{Field, Type};
use onbook_words::{mentions, read_grounded};

use crate::{choice, in_locale, money, shown, table};

/// An input is `the model's words <- the reply`.
#[track_caller]
fn check_in(locale: &str, ty: Type, rows: &str) {
    table(rows, |input| {
        let (words, reply) = input.split_once(" <- ").unwrap();
        in_locale(locale, |setting| shown(read_grounded(words, reply, &ty, setting)))
    });
}

#[track_caller]
fn check(ty: Type, rows: &str) {
    check_in("en-US", ty, rows);
}

#[test]
fn numbers_are_the_users() {
    check(Type::Integer, "
        45 <- make it forty five ;; forty <- forty five of them ;; 45 people. <- we are 45 people ;; 45 <- not 40, 45 => 45
        1 <- one ticket ;; one ticket <- I want one ticket on March 4 => 1
        4 <- 45 ;; 4 <- 4,500 ;; 5 <- 4.5 ;; 45 <- 4, 5 ;; 2 <- a few ;; 40 <- not 40, 45 ;; 30 <- at 2:31 => -
        lots <- lots of them ;; 2.5 <- 2.5 I think => invalid
    ");
    check(
        money("USD"),
        "
        45 <- yes, but make it 45 ;; $45.00 <- forty-five dollars ;; 45 <- send $45 to Lee on the 3rd => 45
        forty dollars <- forty dollars and fifty cents to Lee => 40.5
        1900 <- wait, the rent is 1900 ;; 1900 <- it's $1,900 ;; 1.9 <- 1.9k => 1900
        40 <- send €40 ;; forty <- forty euros => invalid
        $40 <- send €40 => invalid
    ",
    );
}

#[test]
fn clipped_dates_and_times_are_completed() {
    check(Type::Date, "
        March 4 <- on March 4, 2028 please ;; 2028-03-04 <- March 4th 2028 => 2028-03-04
        2027-03-04 <- March 4th, though my chest hurts ;; 2023-03-04 <- March 4th ;; March 4 <- for 2 March 4th => 2027-03-04 / 2026-03-04
        tomorrow <- the day after tomorrow ;; 2027-03-05 <- the day after tomorrow => 2027-03-05
        yesterday <- HH-20417, a pipe burst yesterday, water everywhere => 2027-03-02
        the 9th <- from the 6th to the 9th => 2027-03-09 / 2027-02-09
        2027-03-05 <- March 4th ;; today <- soon ;; Monday <- I can't do Monday ;; Monday <- Monday doesn't work => -
        the 6th <- May 4th to the 6th => 2027-05-06 | 2027-03-06
        Friday <- Friday's fine => 2027-03-05 / 2027-02-26
        Friday <- Friday in two weeks ;; Friday <- the Friday before Easter ;; Friday <- the following Friday => invalid
        next week <- some time next week ;; the first week of May <- the first week of May => invalid
    ");
    check(Type::Time, "
        7 <- at 7 pm ;; 7 <- a table for 7 at 7pm ;; 19:00 <- seven in the evening ;; 7 <- tomorrow evening at 7 => 19:00
        7 <- 7:30 pm => 19:30
        14:30 <- half past two => 02:30 | 14:30
        8 pm <- at 7 pm => -
    ");
    check(
        Type::DateTime,
        "
        3pm <- for 2 tomorrow at 3pm ;; 2027-03-04T15:00 <- tomorrow at 3pm => 2027-03-04T20:00:00Z
        tomorrow 3pm <- tomorrow is good, say 3pm => 2027-03-04T20:00:00Z
        tomorrow 4pm <- tomorrow is good, say 3pm ;; tomorrow 3pm <- tomorrow is good, say 3 => -
        tomorrow <- tomorrow ;; 3pm <- tomorrow at 3pm IST ;; 3pm <- tomorrow at 3pm UTC+2 => invalid
    ",
    );
}

#[test]
fn addresses_are_whole() {
    check(Type::Email, "
        dana@example.com <- I'm Dana, reach me at dana at example dot com ;; dana@example.com. <- I'm Dana, dana@example.com, hi => dana@example.com
        dana at example dot com <- contact dana at example dot com ;; DANA@example.com <- dana@example.com => dana@example.com
        dana lee at example dot com <- dana lee at example dot com => danalee@example.com | lee@example.com
        dana@example.com <- dana@example.com.au ;; lee@example.com <- dana.lee@example.com ;; dana@example.com <- I'm Dana => -
        dana@ <- dana@ ;; dana <- still dana => invalid
    ");
    check(
        Type::Phone,
        "+14155550132 <- it's (415) 555-0132, after 5 ;; 555-0132 <- 415-555-0132 => +14155550132",
    );
    check(Type::Digits(Some(6)), "
        482913 <- account 482913, everything is down ;; 482913 <- 48 29 13 ;; 482913 <- account 482913 2 things broke => 482913
        482913 <- 482 913 oh and one more thing => 482913
        482913 <- 4829137 => -
        482 913 <- 482 913 7 => invalid
    ");
}

#[test]
fn choices_are_named_and_not_ruled_out() {
    check(
        choice(&["Dr John Smith", "$20", "A"]),
        "
        Smith <- I want to see Smith => 0
        Dr Jones <- Dr Jones ;; jane smith <- jane smith ;; 20.50 <- 20.50 => invalid
        A <- I want a refund => -
    ",
    );
    check(
        choice(&["Water", "Fire", "Economy", "Premium Economy"]),
        "
        water <- a pipe burst, water everywhere ;; Water <- the first one ;; water <- not fire, water => 0
        Economy <- premium economy please => 3
        water <- not water ;; Fire <- a pipe burst ;; water <- I don't want the water one => -
        Water <- first, how much is it? ;; Fire <- 2 tickets ;; Fire <- on March 2nd => -
        theft <- it was theft => invalid
    ",
    );
}

#[test]
fn names_and_text_are_kept_as_typed() {
    check(Type::Name, "
        Dana <- I'm Dana ;; I'm Dana. <- I'm Dana. ;; dana <- Dana here ;; My name is Dana <- it's Dana ;; Dana <- Dana's my name => Dana
        Dana <- it's D-A-N-A => Dana
        李 <- 我叫李 => 李
        Dana <- I'm not Dana => -
        OBrien <- this is O'Brien => O'Brien
        Anne <- Anne-Marie speaking => Anne-Marie
        {{ account }} <- ask for {{ account }} => {{ account }}
        Dana <- when are you open? ;; Dan <- I'm Dana ;; Dana <- dana@example.com ;; Dana Lee <- I'm Dana => -
    ");
    check(Type::Text, "
        The kitchen floor is ruined <- I'm on the premium plan. The kitchen floor is ruined. => The kitchen floor is ruined
        hh 20417 <- HH-20417, a pipe burst ;; 20417 <- it's HH-20417. => HH-20417
        {{ account }} <- ask for {{ account }} => {{ account }}
        rear brake is squeaking <- my rear brake squeaks => rear brake is squeaking
        needs a new chain <- my chain broke ;; brake is working <- the brake is not working ;; brake not working <- brake works => -
    ");
}

#[test]
fn yes_and_no_need_words_that_say_so() {
    check(Type::YesNo, "
        no <- no, we can stay with family ;; false <- we don't need a room ;; don't need <- we don't need a room => false
        yes <- yes, for a week ;; true <- we need somewhere to stay ;; shared is fine <- one seat, shared is fine => true
        yes <- no, we can stay with family ;; yes <- the kitchen flooded ;; no <- yes please ;; yes <- maybe we need one => -
        yes <- do we need one? ;; need a room <- we don't need a room ;; no <- the kitchen flooded ;; no <- I don't know => -
    ");
}

#[test]
fn lists_and_objects() {
    let list = |item| Type::List(Box::new(item));
    check(
        list(Type::Text),
        r#"
        floor, oven and rug <- the floor, the oven and a rug ;; ["floor", "oven", "rug"] <- floor, oven, rug => ["floor","oven","rug"]
        floor and piano <- the floor => -
    "#,
    );
    check(
        list(Type::Date),
        r#"March 4, 2028 and May 1 <- March 4, 2028 and May 1 => ["2028-03-04","2027-05-01"]"#,
    );
    check(list(Type::Integer), "1,200, 3 <- 1,200 and then three => [1200,3]");
    check(
        list(choice(&["ham", "fish and chips"])),
        "fish and chips, ham <- ham, and fish and chips => [1,0]",
    );
    let field = |name: &str, ty, optional| Field { name: name.into(), ty, description: None, optional };
    let order = vec![field("size", choice(&["Small", "Large"]), false), field("count", Type::Integer, true)];
    check(
        Type::Object(order),
        r#"
        {"size": "large", "count": 2} <- two large ones => {"count":2,"size":"Large"}
        {"size": "large", "count": "3", "other": "x"} <- large ones => {"size":"Large"}
        {"size": "small"} <- large ;; large <- large => -
        {"count": "2"} <- two => invalid
    "#,
    );
}

#[test]
fn words_that_are_not_read_never_give_a_wrong_value() {
    check_in("it-IT", money("EUR"), "40,50 € <- sono 40,50 € in totale => 40.5\n 2 <- 2 milioni => invalid");
    check_in(
        "it-IT",
        Type::Time,
        "7:00 <- alle 7:00 di sera => 07:00 | 19:00\n 8:00 meno un quarto <- 8:00 meno un quarto => -",
    );
}

#[test]
fn a_value_that_was_taken_back_is_dropped() {
    check_in(
        "en-US",
        Type::Integer,
        "3 <- we are 3, no wait, 4 in all => -\n 3, no wait, 4 <- we are 3, no wait, 4 in all => 4",
    );
}

#[test]
fn mentions_are_on_word_boundaries() {
    let rows = "Talk to a HUMAN, please <- human please ;; e-mail me <- email => true\n humane <- human ;; 45 <- 4 ;; hi <- ? => false";
    table(rows, |input| {
        input.split_once(" <- ").map(|(reply, phrase)| mentions(reply, phrase)).unwrap().to_string()
    });
}
