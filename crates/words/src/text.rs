//! Text as tokens, and looking up phrases in it. Every parser works on token positions.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Digits,
    /// One character of punctuation, or a symbol.
    Mark,
}

pub struct Token<'a> {
    /// In lower case, without apostrophes.
    pub key: Cow<'a, str>,
    pub kind: Kind,
    pub bytes: Range<usize>,
    /// No space stands before it.
    pub glued: bool,
}

pub struct Text<'a> {
    pub source: &'a str,
    pub tokens: Vec<Token<'a>>,
    /// When false, words are not looked up in the English vocabulary.
    pub english: bool,
}

pub fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’' | '‘' | 'ʼ' | '`' | '´')
}

/// Spaces, and characters that only change how their neighbours are drawn.
fn is_blank(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{fe0e}' | '\u{fe0f}' | '\u{feff}' | '\u{1f3fb}'..='\u{1f3ff}')
}

fn is_letter(c: char) -> bool {
    (c.is_alphanumeric() && !c.is_ascii_digit()) || matches!(c, '\u{300}'..='\u{36f}')
}

fn key_of(written: &str, kind: Kind) -> Cow<'_, str> {
    match (kind, written) {
        (Kind::Word, _) if !written.bytes().all(|byte| byte.is_ascii_lowercase()) => {
            let mut key = written.to_lowercase();
            key.retain(|c| !is_apostrophe(c));
            key.into()
        }
        (_, "–" | "—" | "−" | "‑" | "‐") => "-".into(),
        (_, "’" | "‘") => "'".into(),
        (_, "“" | "”") => "\"".into(),
        (_, "？" | "¿" | "؟" | "❓" | "❔" | "⁉" | "‽") => "?".into(),
        (_, "…" | "。") => ".".into(),
        _ => written.into(),
    }
}

impl<'a> Text<'a> {
    pub fn new(source: &'a str, english: bool) -> Self {
        let mut tokens: Vec<Token> = Vec::with_capacity(source.len() / 4 + 1);
        let mut chars = source.char_indices().peekable();
        while let Some((start, first)) = chars.next() {
            let kind = match first {
                _ if is_blank(first) => continue,
                '0'..='9' => Kind::Digits,
                _ if is_letter(first) => Kind::Word,
                _ => Kind::Mark,
            };
            let continues = |&(at, c): &(usize, char)| match kind {
                Kind::Digits => c.is_ascii_digit(),
                Kind::Word if is_apostrophe(c) => source[at + c.len_utf8()..].starts_with(is_letter),
                Kind::Word => is_letter(c),
                Kind::Mark => false,
            };
            while chars.next_if(continues).is_some() {}
            let end = chars.peek().map_or(source.len(), |(at, _)| *at);
            let glued = tokens.last().is_some_and(|last| last.bytes.end == start);
            tokens.push(Token { key: key_of(&source[start..end], kind), kind, bytes: start..end, glued });
        }
        Self { source, tokens, english }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Empty past the end, so that parsers need no bounds checks.
    pub fn key(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.key)
    }

    pub fn is(&self, at: usize, kind: Kind) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == kind)
    }

    /// A word or digits.
    pub fn is_term(&self, at: usize) -> bool {
        at < self.len() && !self.is(at, Kind::Mark)
    }

    pub fn glued(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.glued)
    }

    /// Whether `at` is one of `marks`, with a token touching it on each side.
    pub fn joins(&self, at: usize, marks: &str) -> bool {
        self.is_mark(at, marks) && self.glued(at) && self.glued(at + 1)
    }

    pub fn is_mark(&self, at: usize, marks: &str) -> bool {
        self.is(at, Kind::Mark) && marks.contains(self.key(at))
    }

    pub fn skip_mark(&self, at: usize, marks: &str) -> usize {
        at + usize::from(self.is_mark(at, marks))
    }

    /// The value of a run of digits whose length is in `sizes`.
    pub fn digits(&self, at: usize, sizes: std::ops::RangeInclusive<usize>) -> Option<i64> {
        let key = self.key(at);
        (self.is(at, Kind::Digits) && sizes.contains(&key.len())).then(|| key.parse().ok())?
    }

    /// These tokens as they were typed.
    pub fn written(&self, range: Range<usize>) -> &'a str {
        match self.tokens.get(range) {
            Some(tokens @ [first, ..]) => &self.source[first.bytes.start..tokens[tokens.len() - 1].bytes.end],
            _ => "",
        }
    }

    /// The blank space before `at`.
    pub fn gap(&self, at: usize) -> &'a str {
        match self.tokens.get(at.wrapping_sub(1)).zip(self.tokens.get(at)) {
            Some((before, token)) => &self.source[before.bytes.end..token.bytes.start],
            None => "",
        }
    }

    pub fn terms(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter(|token| token.kind != Kind::Mark).map(|token| &*token.key)
    }

    /// The meaning and end of the longest phrase of `lexicon` that starts at `at`.
    pub fn find<T: Copy>(&self, at: usize, lexicon: &Lexicon<T>) -> Option<(T, usize)> {
        if self.english || !self.is(at, Kind::Word) { self.find_in_any_language(at, lexicon) } else { None }
    }

    pub fn find_in_any_language<T: Copy>(&self, at: usize, lexicon: &Lexicon<T>) -> Option<(T, usize)> {
        let follows = |phrase: &&Phrase<T>| {
            let mut rest = phrase.rest.iter().zip(at + 1..);
            rest.all(|(words, at)| words.contains(&self.key(at)))
        };
        let phrase = lexicon.index().get(self.key(at))?.iter().find(follows)?;
        Some((phrase.meaning, at + 1 + phrase.rest.len()))
    }

    pub fn after<T: Copy>(&self, at: usize, lexicon: &Lexicon<T>) -> Option<usize> {
        self.find(at, lexicon).map(|(_, end)| end)
    }

    pub fn has<T: Copy>(&self, at: usize, lexicon: &Lexicon<T>) -> bool {
        self.find(at, lexicon).is_some()
    }

    pub fn has_anywhere<T: Copy>(&self, lexicon: &Lexicon<T>) -> bool {
        (0..self.len()).any(|at| self.has(at, lexicon))
    }

    /// Whether a phrase of `lexicon` (three tokens at most) ends just before `at`.
    pub fn follows<T: Copy>(&self, at: usize, lexicon: &Lexicon<T>) -> bool {
        (at.saturating_sub(3)..at).any(|start| self.after(start, lexicon) == Some(at))
    }

    /// Steps over an optional phrase.
    pub fn skip<T: Copy>(&self, at: usize, lexicon: &Lexicon<T>) -> usize {
        self.after(at, lexicon).unwrap_or(at)
    }
}

struct Phrase<T> {
    rest: Vec<Vec<&'static str>>,
    meaning: T,
}

/// Phrases with their meanings. Commas part the phrases, spaces their tokens, and `|` a token's alternatives.
pub struct Lexicon<T: 'static = ()> {
    entries: &'static [(T, &'static str)],
    by_first_token: OnceLock<HashMap<&'static str, Vec<Phrase<T>>>>,
}

impl<T: Copy> Lexicon<T> {
    pub const fn new(entries: &'static [(T, &'static str)]) -> Self {
        Self { entries, by_first_token: OnceLock::new() }
    }

    fn index(&self) -> &HashMap<&'static str, Vec<Phrase<T>>> {
        self.by_first_token.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for &(meaning, phrases) in self.entries {
                for mut tokens in phrases.split(',').map(str::split_whitespace) {
                    let firsts = tokens.next().into_iter().flat_map(|first| first.split('|'));
                    let rest: Vec<_> = tokens.map(|token| token.split('|').collect()).collect();
                    for first in firsts {
                        index.entry(first).or_default().push(Phrase { rest: rest.clone(), meaning });
                    }
                }
            }
            for phrases in index.values_mut() {
                phrases.sort_by_key(|phrase| std::cmp::Reverse(phrase.rest.len()));
            }
            index
        })
    }
}

/// Declares lexicons whose phrases carry no meaning beyond belonging.
macro_rules! phrases {
    ($($(#[$doc:meta])* $name:ident = $phrases:expr;)*) => {
        $($(#[$doc])* pub static $name: Lexicon = Lexicon::new(&[((), $phrases)]);)*
    };
}
pub(crate) use phrases;
