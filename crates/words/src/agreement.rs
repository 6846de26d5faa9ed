//! Whether a reply says yes. A yes releases payments, so anything that could qualify one withholds it.

use std::collections::HashSet;
use std::ops::Range;

use onbook_flow::Agreement;

use crate::english::{self as en, Move};
use crate::locale::Locale;
use crate::text::{Kind, Text};
use crate::{money, number, prose};

const PUNCTUATION: &str = ".,!;:-\"'()*";

/// A phrase of the reply. A word that the vocabulary lacks has no `does`.
struct Phrase {
    does: Option<Move>,
    tokens: Range<usize>,
}

impl Phrase {
    fn agrees(&self) -> bool {
        matches!(self.does, Some(Move::Yes | Move::Approval | Move::Okay))
    }

    fn refuses(&self) -> bool {
        matches!(self.does, Some(Move::No | Move::Negation))
    }
}

fn phrases(text: &Text, question: &Text, locale: Locale) -> Vec<Phrase> {
    let is_undoing = |at| matches!(question.find(at, &en::MOVES), Some((Move::Undoing, _)));
    let undone: Vec<_> =
        (0..question.len()).filter(|at| is_undoing(*at)).map(|at| question.key(at)).collect();
    let offers_choice = question.has_anywhere(&en::ALTERNATIVE);
    let (mut found, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let foreign =
            text.find(at, &en::FOREIGN_ANSWERS).filter(|((language, _), _)| *language == locale.language());
        let courtesy = text.after(at, &en::COURTESY).map(|end| (Some(Move::Neutral), end));
        let asking = text.after(at, &en::ASKING_WHETHER).map(|end| (None, end));
        let moved = text.find(at, &en::MOVES);
        let known = [
            courtesy,
            foreign.map(|((_, does), end)| (Some(does), end)),
            moved.map(|(does, end)| (Some(does), end)),
            asking,
        ];
        let unknown = (text.is_mark(at, PUNCTUATION).then_some(Move::Neutral), at + 1);
        let (does, end) = known.into_iter().flatten().max_by_key(|(_, end)| *end).unwrap_or(unknown);
        let does = match does {
            Some(Move::Action) if undone.is_empty() && text.has(end, &en::OBJECT) => Some(Move::Approval),
            Some(Move::Action) => None,
            Some(Move::Undoing) if undone.contains(&text.key(at)) && !offers_choice => Some(Move::Undoing),
            Some(Move::Undoing) => Some(Move::Reserve),
            // "Why not" agrees only on its own.
            Some(Move::Approval) if text.has(at, &en::WHY) && text.is_term(end) => Some(Move::Reserve),
            other => other,
        };
        found.push(Phrase { does, tokens: at..end });
        at = end;
    }
    found
}

pub fn read(reply: &str, question: &str, locale: &str) -> Agreement {
    let locale = Locale::new(locale);
    let (text, question) = (Text::new(reply, true), Text::new(question, true));
    let phrases = phrases(&text, &question, locale);
    let has = |wanted: Move| phrases.iter().any(|phrase| phrase.does == Some(wanted));
    if phrases.iter().any(Phrase::refuses) {
        return refusal(&text, &phrases);
    }
    if has(Move::Reserve) || has(Move::Closing) || text.has_anywhere(&en::DOUBTING) {
        return Agreement::Unclear;
    }
    // The agreement must come first, before any question or unknown word.
    let opens_question = |phrase: &Phrase| {
        let at = phrase.tokens.start;
        let has_subject = text.follows(at, &en::SUBJECT);
        text.has(at, &en::QUESTION) && !has_subject && !(phrase.agrees() && phrase.tokens.len() > 1)
    };
    let opening =
        phrases.iter().take_while(|phrase| phrase.does.is_some() && !opens_question(phrase)).count();
    let (opening, rest) = phrases.split_at(opening);
    let Some(more) = rest.first().map(|phrase| phrase.tokens.start) else {
        let said_yes = opening
            .iter()
            .any(|phrase| phrase.agrees() && (!has(Move::Undoing) || phrase.does != Some(Move::Okay)));
        return if said_yes { Agreement::Yes } else { Agreement::Unclear };
    };
    // "Yes?" and "that's right?" ask, and so does a sentence that ends in a question mark with no question in it.
    let sentence_end =
        |from: usize| (from..text.len()).find(|at| text.is_mark(*at, ".!?")).unwrap_or(text.len());
    let asked = (more..sentence_end(more)).any(|at| text.has(at, &en::QUESTION));
    let in_doubt = text.key(sentence_end(more)) == "?" && !asked;
    let last_stop = |marks| (0..more).rfind(|at| text.is_mark(*at, marks)).unwrap_or(0);
    let sure_until = if in_doubt { last_stop(".!") } else { more };
    let clause_until =
        if text.has(more, &en::QUESTION) { sure_until } else { last_stop(PUNCTUATION).min(sure_until) };
    let said_yes = opening.iter().any(|phrase| match phrase.does {
        Some(Move::Yes) => phrase.tokens.end <= sure_until,
        Some(Move::Approval) => phrase.tokens.end <= clause_until,
        _ => false,
    });
    if said_yes
        && text.key(more) != "?"
        && locale.is_english()
        && !adds_particulars(&text, rest, &question, locale)
    {
        Agreement::YesAndMore
    } else {
        Agreement::Unclear
    }
}

fn refusal(text: &Text, phrases: &[Phrase]) -> Agreement {
    let first = phrases.iter().find(|phrase| phrase.agrees() || phrase.refuses());
    if first.is_some_and(Phrase::agrees) {
        return Agreement::Unclear;
    }
    // After a no, "that's fine" is a courtesy, but "yes" and "go ahead" take it back.
    let adds_nothing = |phrase: &Phrase| match phrase.does {
        Some(Move::No | Move::Neutral | Move::Closing) => true,
        _ => text.after(phrase.tokens.start, &en::SOFTENER) == Some(phrase.tokens.end),
    };
    let asks = phrases
        .iter()
        .find(|phrase| text.is_term(phrase.tokens.start))
        .is_some_and(|phrase| text.has(phrase.tokens.start, &en::QUESTION));
    if phrases.iter().all(adds_nothing) && !asks { Agreement::No } else { Agreement::NoAndMore }
}

/// Whether the word could be, or be part of, a number, an amount, a date, a time or an address.
pub fn is_particular(text: &Text, at: usize) -> bool {
    text.is(at, Kind::Digits)
        || (text.is(at, Kind::Word) && text.key(at).chars().any(char::is_numeric))
        || text.is_mark(at, "@%")
        || [&en::CARDINALS, &en::ORDINALS, &en::SCALES, &en::NAMED_DAYS, &en::NAMED_HOURS, &en::LOOSE_COUNTS]
            .iter()
            .any(|words| text.has(at, words))
        || text.has(at, &en::MONTHS)
        || text.has(at, &en::WEEKDAYS)
        || text.has(at, &en::FEASTS)
        || text.has(at, &en::DAY_PARTS)
        || text.has(at, &en::UNITS)
        || text.has(at, &en::WHEN)
        || money::currency_at(text, at, None).is_some()
}

/// Whether the rest of the reply has a number, a date or a name that the question does not.
fn adds_particulars(text: &Text, rest: &[Phrase], question: &Text, locale: Locale) -> bool {
    let known: HashSet<_> = question.tokens.iter().map(|token| &*token.key).collect();
    let asked = number::all(question, locale);
    let mut repeated = vec![false; text.len()];
    for span in number::all(text, locale) {
        if asked.iter().any(|other| other.reading == span.reading) {
            repeated[span.tokens].fill(true);
        } else if rest.binary_search_by_key(&span.tokens.start, |phrase| phrase.tokens.start).is_ok() {
            return true;
        }
    }
    let currencies: Vec<_> =
        (0..question.len()).filter_map(|at| money::currency_at(question, at, None)).collect();
    let same_currency = |at| {
        money::currency_at(text, at, None).is_some_and(|(codes, _)| {
            currencies.iter().any(|(asked, _)| codes.split(' ').any(|code| asked.contains(code)))
        })
    };
    let is_name = |at: usize| {
        let written = text.written(at..at + 1);
        let capitalised = written.starts_with(char::is_uppercase) && written.chars().any(char::is_lowercase);
        capitalised && text.follows(at, &en::PREPOSITION)
    };
    let unknown = rest.iter().filter(|phrase| phrase.does.is_none() && phrase.tokens.len() == 1);
    unknown.map(|phrase| phrase.tokens.start).any(|at| {
        (is_particular(text, at) || is_name(at))
            && !repeated[at]
            && !known.contains(text.key(at))
            && !same_currency(at)
    })
}

pub fn opens_with_refusal(text: &Text) -> bool {
    let phrases = phrases(text, &Text::new("", true), Locale::new("en"));
    phrases
        .iter()
        .find(|phrase| phrase.does != Some(Move::Neutral))
        .is_some_and(|phrase| phrase.does == Some(Move::No))
}

/// The yes or no that a model read as `words`, if `reply` bears it out.
pub fn grounded(words: &Text, reply: &Text, tag: &str) -> Option<bool> {
    let (locale, no_question) = (Locale::new(tag), Text::new("", true));
    let (words, reply) = (Text::new(words.source, true), Text::new(reply.source, true));
    let place = prose::places(&reply, &words).into_iter().next();
    let claimed = match read(words.source, "", tag) {
        _ if words.has(0, &en::TRUE) => true,
        _ if words.has(0, &en::FALSE) => false,
        Agreement::Yes | Agreement::YesAndMore => true,
        Agreement::No | Agreement::NoAndMore => false,
        Agreement::Unclear => place.as_ref().map(|_| true)?,
    };
    let phrases = phrases(&reply, &no_question, locale);
    if !claimed {
        return phrases.iter().any(Phrase::refuses).then_some(false);
    }
    let ends_clause = |phrase: &Phrase| {
        reply.is_mark(phrase.tokens.start, ".,;!?") || reply.has(phrase.tokens.start, &en::CONJUNCTION)
    };
    let refused = opens_with_refusal(&reply);
    let affirms = |clause: &[Phrase]| {
        let range = clause[0].tokens.start..clause[clause.len() - 1].tokens.end;
        let quoted = place.as_ref().map(|place| place.start < range.end && range.start < place.end);
        let explicit = clause.iter().any(|phrase| phrase.does == Some(Move::Yes));
        let asks = reply.has(range.start, &en::QUESTION) && !reply.has(range.start, &en::LEAD)
            || reply.has(range.start, &en::ASKING)
            || reply.key(range.end - 1) == "?" && !reply.has(range.start, &en::LEAD);
        quoted.unwrap_or(explicit || !refused)
            && !asks
            && !clause.iter().any(|phrase| phrase.refuses() || reply.has(phrase.tokens.start, &en::UNSURE))
            && clause.iter().any(|phrase| phrase.agrees() || reply.has(phrase.tokens.start, &en::AFFIRMING))
    };
    phrases.split_inclusive(ends_clause).any(affirms).then_some(true)
}
