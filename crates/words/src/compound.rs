//! Cuts numbers and days that are written as one word into their words: "drei|hundert|vier", "Freitag|abend".

use std::collections::HashSet;
use std::sync::OnceLock;

use crate::locale::Language;
use crate::text::{Kind, Token, folded};
use crate::vocabulary as vocab;

/// In bytes.
const WORD_SIZES: std::ops::RangeInclusive<usize> = 6..=120;
const PIECE_SIZES: std::ops::RangeInclusive<usize> = 3..=20;

fn pieces(language: Language) -> Option<&'static HashSet<String>> {
    static SPANISH: OnceLock<HashSet<String>> = OnceLock::new();
    static GERMAN: OnceLock<HashSet<String>> = OnceLock::new();
    let cell = match language {
        Language::Spanish => &SPANISH,
        Language::German => &GERMAN,
        _ => return None,
    };
    Some(cell.get_or_init(|| {
        let numbers =
            [&vocab::CARDINALS, &vocab::HUNDREDS, &vocab::SCALES, &vocab::ORDINALS, &vocab::ORDINAL_SCALES];
        let words = numbers.into_iter().flat_map(|lexicon| lexicon.words(language));
        let days = vocab::WEEKDAYS.words(language).chain(vocab::DAY_PARTS.words(language));
        let days = days.filter(|_| language == Language::German);
        words.chain(vocab::NUMBER_PIECES.words(language)).chain(days).collect()
    }))
}

/// Where each piece of `key` ends, if it is made of nothing else. Longer pieces are preferred.
fn cuts(key: &str, pieces: &HashSet<String>) -> Option<Vec<usize>> {
    let fits = |from: usize, to: usize| key.get(from..to).is_some_and(|piece| pieces.contains(piece));
    if fits(0, key.len()) || !PIECE_SIZES.into_iter().any(|size| fits(0, size)) {
        return None;
    }
    let mut next = vec![None; key.len()];
    for from in (0..key.len()).rev() {
        let mut ends = PIECE_SIZES.rev().map(|size| from + size);
        next[from] = ends.find(|to| next.get(*to).is_none_or(Option::is_some) && fits(from, *to));
    }
    Some(std::iter::successors(Some(next[0]?), |from| *next.get(*from)?).collect())
}

/// Adds the token, or else its pieces.
pub fn push<'a>(tokens: &mut Vec<Token<'a>>, token: Token<'a>, source: &str, language: Language) {
    let pieces =
        pieces(language).filter(|_| token.kind == Kind::Word && WORD_SIZES.contains(&token.key.len()));
    let Some(cuts) = pieces.and_then(|pieces| cuts(&token.key, pieces)) else { return tokens.push(token) };
    let mut letters = source[token.bytes.clone()].chars();
    let (mut from, mut start, mut read) = (0, token.bytes.start, 0);
    for to in cuts {
        while read < to
            && let Some(letter) = letters.next()
        {
            read += folded(letter.encode_utf8(&mut [0; 4]), language).len();
        }
        let end = token.bytes.end - if to == token.key.len() { 0 } else { letters.as_str().len() };
        let key = token.key[from..to].to_owned().into();
        tokens.push(Token { key, kind: Kind::Word, bytes: start..end, glued: token.glued || from > 0 });
        (from, start) = (to, end);
    }
}
