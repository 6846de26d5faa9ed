//! Whether a text could hold a value of a type at all. Asking about one that it cannot is slow, and invites error.

use onbook_flow::Type;

const NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand \
    million billion dozen couple pair half single grand";
const AMOUNTS: &str = "none myself alone both dollar buck pound euro quid cent";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth \
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth";
const DAYS: &str = "today tonight tomorrow tmrw tmr yesterday day days night week weeks weekend fortnight month months \
    year years ago now morning afternoon evening monday tuesday wednesday thursday friday saturday sunday mon tue \
    tues wed thu thur thurs fri sat sun january february march april may june july august september october \
    november december jan feb mar apr jun jul aug sep sept oct nov dec christmas easter halloween thanksgiving eve";
const TIMES: &str = "noon midday midnight morning afternoon evening night tonight hour hours minutes now";

/// The word lists are English, so in other languages any text could.
pub fn could_hold(text: &str, ty: &Type, locale: &str) -> bool {
    if !locale.to_ascii_lowercase().starts_with("en") {
        return true;
    }
    let text = text.to_lowercase();
    let has = |list: &str| {
        text.split(|letter: char| !letter.is_alphabetic()).any(|word| list.split(' ').any(|cue| cue == word))
    };
    let number = text.contains(char::is_numeric) || has(NUMBERS);
    match ty {
        Type::Email => text.contains('@') || has("at") && (has("dot") || has_inner_dot(&text)),
        Type::Phone | Type::Digits(_) => number,
        Type::Integer | Type::Number | Type::Money(_) => number || has(AMOUNTS) || has(ORDINALS),
        Type::Date => number || has(ORDINALS) || has(DAYS),
        Type::Time | Type::Duration => number || has(TIMES),
        Type::DateTime => number || has(ORDINALS) || has(DAYS) || has(TIMES),
        Type::List(item) => could_hold(&text, item, locale),
        Type::Text | Type::Name | Type::YesNo | Type::Choice(_) | Type::Object(_) | Type::Dynamic => true,
    }
}

fn has_inner_dot(text: &str) -> bool {
    text.as_bytes().windows(3).any(|three| three[1] == b'.' && three[0] != b' ' && three[2].is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_needs_its_cue() {
        for (ty, with, without) in [
            (Type::Email, "dana at example dot com", "I'm at work."),
            (Type::Email, "dana at example.com", "at noon"),
            (Type::Money(None), "Forty bucks", "someone sent it"),
            (Type::Date, "next Tues", "whenever"),
            (Type::List(Box::new(Type::Time)), "9 or noon", "later"),
        ] {
            assert!(could_hold(with, &ty, "en-GB") && !could_hold(without, &ty, "en-US"), "{with}");
        }
        assert!(could_hold("cuarenta", &Type::Integer, "es-ES"));
    }
}
