//! Reading a reply with no model: as nothing but a value, or as a sentence with one value in it.

use std::ops::Range;

use onbook_flow::{Agreement, Reading, Type, Value};

use crate::english as en;
use crate::locale::Locale;
use crate::span::{Evidence, Span, is_excluded, scan, sole_reading};
use crate::text::{Kind, Lexicon, Text};
use crate::{Setting, agreement, choice, prose};

/// The whole of `reply` as one value. Words that it repeats from `question` are carriers too.
pub fn whole(reply: &str, question: &str, ty: &Type, setting: Setting) -> Reading {
    let text = Text::new(reply, Locale::new(setting.locale).is_english());
    let answer = || match agreement(reply, question, setting.locale) {
        Agreement::Yes => Some(true),
        Agreement::No => Some(false),
        _ => None,
    };
    let found = match ty {
        Type::YesNo => answer().map(|answer| Reading::One(Value::Bool(answer))),
        Type::Choice(options) => {
            let as_answer = || choice::exactly(if answer()? { en::YES_WORD } else { en::NO_WORD }, options);
            let has_no = options.iter().any(|option| option.eq_ignore_ascii_case(en::NO_WORD));
            choice::exactly(reply, options)
                .or_else(|| single(&text, question, ty, setting))
                .or_else(|| has_no.then(as_answer)?)
        }
        Type::List(item) if matches!(**item, Type::Choice(_)) => several(&text, item, setting),
        _ => single(&text, question, ty, setting),
    };
    found.unwrap_or(Reading::Nothing)
}

fn single(text: &Text, question: &str, ty: &Type, setting: Setting) -> Option<Reading> {
    let [span] = <[Span; 1]>::try_from(scan(text, ty, setting)).ok()?;
    let carriers = Carriers::new(text, question, ty);
    // "For two" is a party, not an hour.
    let counts = span.evidence == Evidence::Weak
        && *ty == Type::Time
        && text.follows(span.tokens.start, &en::DIGIT_SOUNDS);
    let start = span.tokens.start;
    let pronoun = span.evidence == Evidence::Weak
        && text.has(start, &en::PRONOUN)
        && text.follows(start, &en::DETERMINER);
    let plain = span.evidence != Evidence::Partial
        && !counts
        && !pronoun
        && carriers.lead(0..span.tokens.start)
        && carriers.tail(span.tokens.end..text.len());
    plain.then_some(span.reading)
}

fn several(text: &Text, item: &Type, setting: Setting) -> Option<Reading> {
    let carriers = Carriers::new(text, "", item);
    let (mut items, mut at) = (Vec::new(), 0);
    for span in scan(text, item, setting) {
        let joined = if at == 0 { at } else { text.skip(text.skip_mark(at, ","), &en::LIST_SEPARATOR) };
        let Reading::One(value) = span.reading else { return None };
        if (at > 0 && joined == at) || !carriers.lead(joined..span.tokens.start) {
            return None;
        }
        if !items.contains(&value) {
            items.push(value);
        }
        at = span.tokens.end;
    }
    (at > 0 && carriers.tail(at..text.len())).then_some(Reading::One(Value::List(items)))
}

/// The one value in a sentence.
pub fn within(reply: &str, ty: &Type, setting: Setting) -> Reading {
    let text = Text::new(reply, Locale::new(setting.locale).is_english());
    match ty {
        _ if reply.trim().is_empty() => Reading::Nothing,
        Type::Text | Type::Dynamic => Reading::One(Value::text(reply.trim())),
        Type::Name => prose::name(&text, 0..text.len()),
        Type::Object(_) => Reading::Nothing,
        _ => match (whole(reply, "", ty, setting), ty) {
            (Reading::Nothing, Type::List(_)) => crate::grounded::read(reply, reply, ty, setting),
            (Reading::Nothing, Type::YesNo) => match agreement(reply, "", setting.locale) {
                Agreement::YesAndMore => Reading::One(Value::Bool(true)),
                Agreement::NoAndMore if agreement::opens_with_refusal(&text) => {
                    Reading::One(Value::Bool(false))
                }
                _ => Reading::Nothing,
            },
            (Reading::Nothing, _) => {
                let mut spans = scan(&text, ty, setting);
                // A bare number is an amount in a sentence that has no other.
                let counts = |span: &Span| {
                    span.evidence != Evidence::Weak
                        || (matches!(ty, Type::Money(_)) && text.is(span.tokens.start, Kind::Digits))
                };
                spans.retain(|span| counts(span) && !is_excluded(&text, &span.tokens, ty));
                let unread = !text.english && !matches!(ty, Type::Digits(_) | Type::Email | Type::Phone);
                sole_reading(spans.iter()).filter(|_| !unread).cloned().unwrap_or(Reading::Nothing)
            }
            (reading, _) => reading,
        },
    }
}

/// Decides whether the words around a value leave it as it is.
struct Carriers<'a> {
    text: &'a Text<'a>,
    question: Text<'a>,
    lead: &'static Lexicon,
    tail: &'static Lexicon,
    of_digits: bool,
}

impl<'a> Carriers<'a> {
    fn new(text: &'a Text<'a>, question: &'a str, ty: &Type) -> Self {
        let (lead, tail) = match ty {
            Type::Integer | Type::Number => (&en::NUMBER_LEAD, &en::NUMBER_TAIL),
            Type::Money(_) => (&en::MONEY_LEAD, &en::NUMBER_TAIL),
            Type::Date => (&en::DATE_LEAD, &en::NOTHING),
            Type::Time | Type::DateTime => (&en::TIME_LEAD, &en::TIME_TAIL),
            Type::Email => (&en::EMAIL_LEAD, &en::EMAIL_TAIL),
            Type::Phone => (&en::PHONE_LEAD, &en::NOTHING),
            Type::Digits(_) => (&en::DIGITS_LEAD, &en::DIGITS_TAIL),
            _ => (&en::CHOICE_LEAD, &en::CHOICE_TAIL),
        };
        let of_digits = matches!(ty, Type::Digits(_) | Type::Phone);
        let mut question = Text::new(last_sentence(question), text.english);
        // A question about two things leaves open which one a repeated word belongs to.
        if question.has_anywhere(&en::AND) && !matches!(ty, Type::Choice(_)) {
            question.tokens.clear();
        }
        Self { text, question, lead, tail, of_digits }
    }

    fn lead(&self, range: Range<usize>) -> bool {
        let text = self.text;
        let opening = range.clone().find(|at| text.is_term(*at) && !text.has(*at, &en::COURTESY));
        let asks = opening.is_some_and(|at| text.has(at, &en::ASKING) && !text.has(at + 1, &en::WANTING));
        let misheard = self.of_digits && range.end > 0 && text.has(range.end - 1, &en::DIGIT_SOUNDS);
        // A dash before a number may be its sign, and a point its decimal mark.
        let signed = !range.is_empty() && text.is(range.end, Kind::Digits) && {
            text.key(range.end - 1) == "-"
                || (text.is_mark(range.end - 1, ".,") && text.glued(range.end) && !text.glued(range.end - 1))
        };
        !asks && !misheard && !signed && self.covers(range, [&en::LEAD, self.lead])
    }

    fn tail(&self, range: Range<usize>) -> bool {
        let (text, question) = (self.text, &self.question);
        // After "How many nights for your guests?", "3 guests" repeats the question and counts something else.
        let counted = (0..question.len()).find_map(|at| question.after(at, &en::HOW_MANY));
        let counts_other = counted.is_some_and(|counted| {
            let names = |at: usize| !question.has(at, &en::STOP_WORDS) && !question.has(at, &en::ASKING);
            let mut things = (counted..question.len()).take_while(|at| names(*at)).peekable();
            things.peek().is_some()
                && !text.has(range.start, &en::STOP_WORDS)
                && self.echoes(range.start)
                && !things.any(|thing| self.is_same(range.start, thing))
        });
        !counts_other && self.covers(range, [&en::TAIL, self.tail])
    }

    /// Whether `range` can be cut into carriers. Phrases overlap, so every cut is followed.
    fn covers(&self, range: Range<usize>, lexicons: [&Lexicon; 2]) -> bool {
        let mut reached = vec![false; range.len() + 1];
        reached[0] = true;
        for (offset, at) in range.clone().enumerate() {
            if !reached[offset] {
                continue;
            }
            // A quotation mark that closes nothing may be feet or inches.
            let quotes = self.text.is_mark(at, "\"'")
                && (at + 1 < self.text.len() || self.text.key(0) == self.text.key(at));
            let alone = (self.text.is_mark(at, ".,!;:-()") || quotes || self.echoes(at)).then_some(at + 1);
            let phrases = lexicons.into_iter().chain([&en::COURTESY]).map(|words| self.text.after(at, words));
            for end in phrases.chain([alone]).flatten() {
                // A carrier may end with the article that opens the value.
                let article = end == range.end + 1 && self.text.has(range.end, &en::THE);
                if let Some(slot) = reached.get_mut(end - usize::from(article) - range.start) {
                    *slot = true;
                }
            }
        }
        reached[range.len()]
    }

    fn is_same(&self, said: usize, asked: usize) -> bool {
        let (text, question) = (self.text, &self.question);
        prose::stem(text.key(said)) == prose::stem(question.key(asked))
            || (text.has(said, &en::PEOPLE)
                && (question.has(asked, &en::PEOPLE) || question.has(asked, &en::ONE_EACH)))
    }

    /// Whether the word repeats the question, as "seats" does after "How many seats?".
    fn echoes(&self, at: usize) -> bool {
        let text = self.text;

        text.english
            && text.is(at, Kind::Word)
            && (0..self.question.len()).any(|asked| self.is_same(at, asked))
            && !text.has(at, &en::QUALIFYING)
            && !text.has(at, &en::EXCLUDING)
            && text
                .find(at, &en::MOVES)
                .is_none_or(|(found, _)| matches!(found, en::Move::Action | en::Move::Neutral))
    }
}

/// What comes before the question itself may speak of other variables.
fn last_sentence(question: &str) -> &str {
    let body = question.trim_end_matches(|c: char| !c.is_alphanumeric());
    body.rsplit(['.', '!', '?', '\n']).next().unwrap_or(body)
}
