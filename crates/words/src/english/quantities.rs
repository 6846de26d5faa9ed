//! Words for numbers, money, digits, addresses and positions in a list.

use crate::text::{Lexicon, phrases};

#[rustfmt::skip]
pub static CARDINALS: Lexicon<i64> = Lexicon::new(&[
    (0, "zero|nought"), (1, "one"), (2, "two"), (3, "three"), (4, "four"), (5, "five"), (6, "six"),
    (7, "seven"), (8, "eight"), (9, "nine"), (10, "ten"), (11, "eleven"), (12, "twelve"), (13, "thirteen"),
    (14, "fourteen"), (15, "fifteen"), (16, "sixteen"), (17, "seventeen"), (18, "eighteen"), (19, "nineteen"),
    (20, "twenty"), (30, "thirty"), (40, "forty|fourty"), (50, "fifty"), (60, "sixty"), (70, "seventy"),
    (80, "eighty"), (90, "ninety"),
]);

#[rustfmt::skip]
pub static ORDINALS: Lexicon<i64> = Lexicon::new(&[
    (1, "first"), (2, "second"), (3, "third"), (4, "fourth"), (5, "fifth"), (6, "sixth"), (7, "seventh"),
    (8, "eighth"), (9, "ninth|nineth"), (10, "tenth"), (11, "eleventh"), (12, "twelfth"), (13, "thirteenth"),
    (14, "fourteenth"), (15, "fifteenth"), (16, "sixteenth"), (17, "seventeenth"), (18, "eighteenth"),
    (19, "nineteenth"), (20, "twentieth"), (30, "thirtieth"), (40, "fortieth"), (50, "fiftieth"),
    (60, "sixtieth"), (70, "seventieth"), (80, "eightieth"), (90, "ninetieth"),
]);

#[rustfmt::skip]
pub static SCALES: Lexicon<i64> = Lexicon::new(&[
    (12, "dozen"), (100, "hundred"), (1_000, "thousand|grand|k"), (100_000, "lakh|lakhs"),
    (1_000_000, "million|mil|mn"), (10_000_000, "crore|crores"), (1_000_000_000, "billion|bn"),
    (1_000_000_000_000, "trillion"),
]);

/// Letters that are scales only on an amount of money: `5m` may be metres.
pub static MONEY_SCALES: Lexicon<i64> = Lexicon::new(&[(1_000_000, "m|mm"), (1_000_000_000, "b")]);

/// Counts that are often meant loosely.
pub static LOOSE_COUNTS: Lexicon<i64> = Lexicon::new(&[
    (0, "none"),
    (1, "a single, just|only me|myself, once"),
    (2, "a couple|pair, a couple|pair of, both|twice"),
]);

/// In hundredths, before a scale.
pub static FRACTIONS: Lexicon<i64> =
    Lexicon::new(&[(50, "half a, a half"), (25, "a quarter, a quarter of a, quarter of a")]);

/// In hundredths, after a number.
pub static ADDED_FRACTIONS: Lexicon<i64> =
    Lexicon::new(&[(50, "and a|one half"), (25, "and a|one quarter"), (75, "and three quarters")]);

pub static REPEATS: Lexicon<usize> = Lexicon::new(&[(2, "double"), (3, "triple|treble"), (4, "quadruple")]);

/// The currencies that are written with `$`.
pub const DOLLAR_SIGN: &str = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP";
const DOLLARS: &str = "USD CAD AUD NZD SGD HKD TWD";
const PESOS: &str = "MXN ARS CLP COP PHP";

/// Each name of a currency, with the codes that it can stand for.
#[rustfmt::skip]
pub static CURRENCIES: Lexicon<&str> = Lexicon::new(&[
    (DOLLAR_SIGN, "$"),
    (DOLLARS, "dollar|dollars|buck|bucks|dólar|dólares|dolares"),
    ("USD", "us|usd $, us|american dollar|dollars, u . s . dollar|dollars"),
    ("CAD", "c|ca|cad $, canadian dollar|dollars"), ("AUD", "au|aud $, australian dollar|dollars"),
    ("NZD", "nz $, new zealand dollar|dollars"), ("SGD", "sg $, singapore dollar|dollars"),
    ("HKD", "hk $, hong kong dollar|dollars"), ("BRL", "r $, reais"), ("EUR", "€|euro|euros"),
    ("GBP", "£|pound|pounds|quid|sterling, pound|pounds sterling, british pound|pounds"),
    ("JPY CNY", "¥"), ("JPY", "yen|円"), ("CNY", "yuan|rmb|renminbi|元"), ("KRW", "₩, korean won"),
    ("INR PKR LKR NPR", "rupee|rupees|rs"), ("INR", "₹"), (PESOS, "peso|pesos"),
    ("MXN", "mx $, mexican peso|pesos"), ("CHF", "franc|francs, swiss franc|francs"),
    ("SEK NOK DKK ISK", "kr|krona|kronor|krone|kroner"), ("ZAR", "rand"), ("PLN", "zloty|zlotys|zł"),
    ("RUB", "₽|ruble|rubles|rouble|roubles"), ("TRY", "₺|lira"), ("ILS", "₪|shekel|shekels"),
    ("NGN", "₦|naira"), ("THB", "฿|baht"), ("PHP", "₱"), ("VND", "₫|dong"), ("UAH", "₴|hryvnia"),
    ("AED MAD", "dirham|dirhams"), ("SAR QAR", "riyal|riyals"), ("KWD BHD JOD TND", "dinar|dinars"),
    ("KES UGX TZS", "shilling|shillings"), ("MYR", "ringgit"), ("IDR", "rupiah"), ("HUF", "forint|forints"),
    ("BTC", "₿|bitcoin|bitcoins"),
]);

/// A letter that names a dollar when it touches the sign, and is otherwise a word.
pub static DOLLAR_LETTERS: Lexicon<&str> = Lexicon::new(&[("AUD", "a"), ("SGD", "s"), ("TWD", "nt")]);

/// The hundredth parts, with the currencies that have them.
pub static CENTS: Lexicon<&str> = Lexicon::new(&[
    ("USD CAD AUD NZD SGD HKD TWD EUR ZAR MXN KES", "cent|cents|¢"),
    ("GBP", "p|pence"),
    ("GBP USD CAD", "penny|pennies"),
]);

/// What each spoken sign in an email address stands for.
pub static ADDRESS_SIGNS: Lexicon<&str> = Lexicon::new(&[
    ("@", "@|at, at sign|symbol, at the rate, at the rate of, (|[ at )|]"),
    (".", "dot|period|point, full stop, (|[ dot )|]"),
    ("_", "underscore, under score"),
    ("-", "dash|hyphen|minus"),
    ("+", "plus, plus sign"),
]);

phrases! {
    ORDINAL_SUFFIX = "st|nd|rd|th";
    ONE = "a|an";
/// A "second" that is no ordinal.
A_MOMENT = "a|one|per second";
    AND = "and";
    POINT = "point";
PERCENT = "%|percent";
    MINUS = "minus|negative";
    PLUS = "+|plus";
    OH = "oh|o";
    DASH = "dash|hyphen";
    /// After these, a number word is part of a fraction or of a rough amount.
    INEXACT = "thirds|quarters|fourths|fifths|eighths|tenths|halves|hundreds|thousands|millions|hundredth|\
        thousandth|millionth|something|ish";
    /// Scales in the languages whose numbers are not read yet: digits before one are not the whole number.
    FOREIGN_SCALES = "k|m|mil|mila|mille|millón|millon|millones|million|millions|millionen|milione|milioni|\
        milhão|milhões|milliard|milliards|milliarde|milliarden|billón|billones|tausend|hundert|mio|mrd|\
        cent|cents|centavos|céntimos|centimes|docena|docenas|douzaine|douzaines|dutzend|万|千|億|亿";
    POSITION_LABEL = "#|option|number|choice|item";
    POSITION_NOUN = "one|option|choice|item";
    LAST = "last|final";
    /// A label with one of these means the opposite of the rest of its words.
    LABEL_NEGATION = "no|not|non|dont|never|without|free|anti";
    LIST_SEPARATOR = "&|;|and|plus, and also, as well as";
}
