//! Readying text for FTS5's tokenizer, alike for documents and queries.

use unicode_normalization::UnicodeNormalization;

/// The words of an English question that say nothing of its subject.
const FILLER: &str = "a about am an and any are as at be been but by can could d did do does for from had has \
    have he her his how i if in into is it its ll m me my of on or our please re s she should so t tell than that \
    the their them then there these they this to us ve was we were what when where which who whom why will with \
    would you your";

pub(super) fn searchable(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    if text.is_ascii() {
        spaced.push_str(text);
    } else {
        for c in text.nfkc() {
            match c {
                // Thai, kana and ideographs are written with no spaces, so each is a term of its own.
                '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' => {
                    spaced.extend([' ', c, ' ']);
                }
                '\u{ad}' => {}
                _ => spaced.push(c),
            }
        }
    }
    // The tokenizer splits `4.2` and `INV-7`. A term for the whole tells them from `2.4` and `INV-8, line 7`.
    let codes = (spaced.split_whitespace())
        .filter(|word| word.bytes().any(|byte| byte.is_ascii_digit()))
        .map(|word| words(word).collect::<Vec<_>>())
        .filter(|parts| parts.len() > 1)
        .map(|parts| parts.join("x"));
    // A hyphen that ends a line may be the typesetter's, so the word is also a term without it.
    let rejoined = spaced.match_indices("-\n").filter_map(|(at, _)| {
        let start =
            spaced[..at].rsplit(|c: char| !c.is_alphabetic()).next().filter(|start| !start.is_empty())?;
        Some(format!("{start}{}", words(&spaced[at..]).next()?))
    });
    let extra: Vec<_> = codes.chain(rejoined).collect();
    spaced.extend(extra.iter().flat_map(|term| [" ", term]));
    spaced
}

/// A question without its filler, unless it is all filler. `IT` and `US` are not `it` and `us`.
pub(super) fn subject(query: &str) -> String {
    let has_lower_case = query.contains(char::is_lowercase);
    let query = searchable(query);
    let is_filler = |word: &str| {
        let is_acronym = has_lower_case && word.len() > 1 && !word.contains(char::is_lowercase);
        !is_acronym && FILLER.split(' ').any(|filler| filler.eq_ignore_ascii_case(word))
    };
    let kept: Vec<_> = query.split_whitespace().filter(|word| !words(word).all(is_filler)).collect();
    if kept.is_empty() { query } else { kept.join(" ") }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
