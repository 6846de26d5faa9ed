//! The constraint that a value is a run of whole words from the user's message.

use std::ops::Range;

use crate::chat::begins;

pub struct Spans<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Spans<'a> {
    pub fn of(text: &'a str) -> Self {
        let starts = text.char_indices().filter(|(at, letter)| !letter.is_whitespace() && is_edge(text, *at));
        Self { text, starts: starts.map(|(at, _)| at).collect() }
    }

    /// Each place where a run begins with `written`, whatever its case.
    pub fn begun(&self, written: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let starts =
            self.starts.iter().filter(move |start| begins(&self.text.as_bytes()[**start..], written));
        starts.map(move |start| *start..start + written.len())
    }

    pub fn whole(&self, written: &[u8]) -> Option<Range<usize>> {
        self.begun(written).find(|span| !span.is_empty() && is_edge(self.text, span.end))
    }
}

/// Whether a value may start or end here: not inside a word, a number or an email address.
fn is_edge(text: &str, at: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else { return false };
    let (left, right) = (before.rsplit(' ').next().unwrap_or(""), after.split(' ').next().unwrap_or(""));
    let (mut back, mut ahead) = (left.chars().rev(), right.chars());
    let (Some(last), Some(next)) = (back.next(), ahead.next()) else { return true };
    // Scripts from U+0E00 on, such as Thai and Chinese, may put no spaces between words.
    let in_word = |letter: char| {
        letter.is_alphanumeric() && !('\u{e00}'..'\u{1e00}').contains(&letter) && letter < '\u{2e80}'
    };
    let is_address = left.contains('@') || right.contains('@');
    let joins = |one: char, mark: char, other: Option<char>| {
        let in_address = |letter: char| letter.is_ascii_alphanumeric() || "._+-@'".contains(letter);
        other.is_some_and(|other| {
            is_address && in_address(one) && in_address(mark) && other.is_ascii_alphanumeric()
                || one.is_ascii_digit() && ".,:".contains(mark) && other.is_ascii_digit()
        })
    };
    !(in_word(last) && in_word(next) || joins(last, next, ahead.next()) || joins(next, last, back.next()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_whole_words() {
        let text = "Zoë's is (zoe.b+x@mail.example.com), pay $1,250.50. 我叫李明";
        let found = |words: &str| Spans::of(text).whole(words.as_bytes()).map(|span| &text[span]);
        assert_eq!(found("zoë"), Some("Zoë"));
        for words in ["zoe.b+x@mail.example.com", "$1,250.50", "1,250.50", "李明"] {
            assert_eq!(found(words), Some(words));
        }
        for words in ["", "Zo", "x@mail.example.com", "zoe.b+x@mail.example", "250.50", "1,250", "Dana"] {
            assert_eq!(found(words), None, "{words}");
        }
    }
}
