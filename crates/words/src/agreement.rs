//! Whether a reply says yes. A yes releases payments, so anything that could qualify one withholds it.

use std::ops::Range;

use onbook_flow::Agreement;

use crate::english::{self as en, Move};
use crate::locale::Locale;
use crate::text::Text;
use crate::{particulars, prose};

const PUNCTUATION: &str = ".,!;:-\"'()*";

/// A phrase of the reply. A word that the vocabulary lacks has no `does`.
struct Phrase {
    does: Option<Move>,
    tokens: Range<usize>,
    /// It is within a question for information: "how long until it arrives?".
    enquires: bool,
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
    let (winds_up, offers) = (question.has_anywhere(&en::ANYTHING_ELSE), question.has_anywhere(&en::OFFER));
    let (mut found, mut at, mut enquires) = (Vec::new(), 0, false);
    while at < text.len() {
        let opens_enquiry = text.has(at, &en::ENQUIRY) && !text.has(at, &en::SUGGESTION);
        enquires = opens_enquiry || (enquires && !text.is_mark(at, ".,;!?"));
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
            Some(Move::Limit) => (!enquires).then_some(Move::Reserve),
            Some(Move::Undoing) if undone.contains(&text.key(at)) && !offers_choice => Some(Move::Undoing),
            Some(Move::Undoing) => Some(Move::Reserve),
            // "Why not" agrees only on its own.
            Some(Move::Approval) if text.has(at, &en::WHY) && text.is_term(end) => Some(Move::Reserve),
            // "That's it" answers "Anything else?" with a no, and "that's okay" may turn an offer down.
            Some(Move::Approval | Move::Okay) if winds_up || (offers && text.has(at, &en::WAVING_OFF)) => {
                Some(Move::Closing)
            }
            other => other,
        };
        found.push(Phrase { does, tokens: at..end, enquires });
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
    let unknown = rest.iter().filter(|phrase| phrase.does.is_none() && phrase.tokens.len() == 1);
    let unknown: Vec<_> = unknown.map(|phrase| (phrase.tokens.start, phrase.enquires)).collect();
    let agreed = locale.is_english()
        && agrees_before(&text, opening, more, &question)
        && !particulars::any_new(&text, &unknown, &question, locale);
    if agreed { Agreement::YesAndMore } else { Agreement::Unclear }
}

/// Whether `opening` is an agreement in its own right, given that other words start at `more`.
fn agrees_before(text: &Text, opening: &[Phrase], more: usize, question: &Text) -> bool {
    // "Yes, $40?" asks, as does any sentence that has a question mark and no question of its own.
    let sentence_end = (more..text.len()).find(|at| text.is_mark(*at, ".!?")).unwrap_or(text.len());
    let in_doubt =
        text.key(sentence_end) == "?" && !(more..sentence_end).any(|at| text.has(at, &en::QUESTION));
    let last_stop = |marks| (0..more).rfind(|at| text.is_mark(*at, marks)).unwrap_or(0);
    let sentence = if in_doubt { last_stop(".!") } else { more };
    let clause = if text.has(more, &en::QUESTION) { sentence } else { last_stop(PUNCTUATION).min(sentence) };
    // After a statement or an offer, "great" may only acknowledge it.
    let asked = question.len() == 0
        || (question.has_anywhere(&en::ASKS_TO_CONFIRM) && !question.has_anywhere(&en::OFFER));
    let agrees = |phrase: &Phrase| match phrase.does {
        Some(Move::Yes) => phrase.tokens.end <= sentence,
        Some(Move::Approval) => {
            phrase.tokens.end <= clause && (asked || !text.has(phrase.tokens.start, &en::PRAISE))
        }
        _ => false,
    };
    text.key(more) != "?" && opening.iter().any(agrees)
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
        let questions = [&en::QUESTION, &en::ASKING].iter().any(|words| reply.has(range.start, words));
        let asks = (questions || reply.key(range.end - 1) == "?") && !reply.has(range.start, &en::REQUEST);
        quoted.unwrap_or(explicit || !refused)
            && !asks
            && !clause.iter().any(|phrase| phrase.refuses() || reply.has(phrase.tokens.start, &en::UNSURE))
            && clause.iter().any(|phrase| phrase.agrees() || reply.has(phrase.tokens.start, &en::AFFIRMING))
    };
    phrases.split_inclusive(ends_clause).any(affirms).then_some(true)
}
