//! A yes or a no with other words that add nothing to it.

use onbook_flow::{Agreement, Type};

use crate::agreement::{self, Phrase};
use crate::locale::Language;
use crate::particulars::is_particular;
use crate::several::{LONGEST, Topic, Wanted};
use crate::text::{Kind, Text};
use crate::vocabulary::{self as vocab, Move};

struct Elaboration<'a> {
    text: &'a Text<'a>,
    question: Topic,
    /// What the variables are about.
    subject: Topic,
    /// Words that could give a value with no form of its own: an option's, or a yes-or-no variable's name.
    telling: Topic,
}

pub fn read(reply: &str, question: &str, wanted: &[Wanted], locale: &str) -> Option<Agreement> {
    let language = Some(Language::of(locale)).filter(|language| *language != Language::Other)?;
    let answer = (reply.len() <= LONGEST).then(|| agreement::read(reply, question, locale))?;
    if !matches!(answer, Agreement::YesAndMore | Agreement::NoAndMore) {
        return None;
    }
    let (text, asked) = (Text::new(reply, language), Text::new(question, language));
    let telling = wanted.iter().flat_map(|variable| match &variable.ty {
        Type::Choice(options) => options.iter().map(String::as_str).collect(),
        Type::YesNo => vec![variable.name, variable.description.unwrap_or_default()],
        _ => Vec::new(),
    });
    let described =
        wanted.iter().flat_map(|variable| [variable.name, variable.description.unwrap_or_default()]);
    // A name in the question is a value, which a reply may put in another's place.
    let is_name = |at: usize| {
        language != Language::German && asked.is_term(at.wrapping_sub(1)) && asked.is_capitalised(at)
    };
    let plain_words = (0..asked.len()).filter(|at| !is_name(*at)).map(|at| asked.key(at));
    let reply = Elaboration {
        text: &text,
        question: Topic::new(plain_words, language),
        subject: Topic::new(described, language),
        telling: Topic::new(telling, language),
    };
    let phrases = agreement::phrases(&text, &asked);
    match answer {
        _ if phrases.iter().any(|phrase| reply.may_tell(phrase)) => None,
        // After "Anything else?", the other words are the request.
        Agreement::YesAndMore if asked.has_anywhere(&vocab::ANYTHING_ELSE) => None,
        Agreement::YesAndMore => reply.only_agrees(&phrases).then_some(Agreement::Yes),
        _ => reply.only_refuses(&phrases).then_some(Agreement::No),
    }
}

impl Elaboration<'_> {
    /// Whether the phrase may ask something, or give a value.
    fn may_tell(&self, phrase: &Phrase) -> bool {
        let (text, at) = (self.text, phrase.tokens.start);
        let opens_clause = !text.is_term(at.wrapping_sub(1)) || text.follows(at, &vocab::CONJUNCTION);
        let is_plain = text.has(at, &vocab::STOP_WORDS);
        let named = text.language != Language::German
            && !opens_clause
            && text.is_capitalised(at)
            && phrase.does.is_none();
        let particular = phrase.does.is_none()
            && is_particular(text, at)
            && !text.has(at, &vocab::IDLE)
            && !text.has(at, &vocab::ONE);
        text.key(at) == "?"
            || (text.has(at, &vocab::QUESTION)
                && phrase.tokens.len() == 1
                && !text.follows(at, &vocab::SUBJECT))
            || (!is_plain
                && (named
                    || particular
                    || (text.is(at, Kind::Word) && phrase.does.is_none() && self.telling.has(text, at))))
    }

    fn is_on_topic(&self, at: usize) -> bool {
        let text = self.text;
        text.is(at, Kind::Word)
            && !text.has(at, &vocab::QUALIFYING)
            && (self.question.has(text, at)
                || text.has(at, &vocab::ARRANGING)
                || matches!(text.find(at, &vocab::MOVES), Some((Move::Action, _))))
    }

    fn only_agrees(&self, phrases: &[Phrase]) -> bool {
        let text = self.text;
        phrases.iter().all(|phrase| {
            let at = phrase.tokens.start;
            // "To savings" and "from there" may turn the question's own words around.
            let redirects = text.follows(at, &vocab::REDIRECTION)
                || text.has(at, &vocab::REDIRECTION) && !text.has(at, &vocab::OBJECT);
            phrase.does.is_some() || (!redirects && (text.has(at, &vocab::WILLING) || self.is_on_topic(at)))
        })
    }

    /// What is refused may be named, but only under a negation: "no, I want a table" asks for something.
    fn only_refuses(&self, phrases: &[Phrase]) -> bool {
        let text = self.text;
        let first = phrases.iter().find(|phrase| phrase.does != Some(Move::Neutral));
        let opens_with_no = first.is_some_and(|phrase| {
            phrase.does == Some(Move::No) || text.has(phrase.tokens.start, &vocab::NOTHING_MORE)
        });
        let (mut negated, mut denied, mut thanked, mut idle_until) = (false, false, false, 0);
        opens_with_no
            && phrases.iter().all(|phrase| {
                let at = phrase.tokens.start;
                if text.is_mark(at, ".,;!") || text.has(at, &vocab::CONJUNCTION) {
                    (negated, denied, thanked) = (false, false, false);
                }
                // "Nothing is wrong" refuses nothing.
                if denied && phrase.does == Some(Move::No) && phrase.tokens.len() == 1 {
                    return false;
                }
                denied |= phrase.does == Some(Move::Negation);
                negated |=
                    phrase.refuses() && phrase.tokens.clone().any(|at| text.has(at, &vocab::EXCLUDING));
                thanked |= phrase.tokens.clone().any(|at| text.has(at, &vocab::THANKING));
                idle_until = text.after(at, &vocab::IDLE).unwrap_or(0).max(idle_until);
                let softens = text.after(at, &vocab::SOFTENER) == Some(phrase.tokens.end);
                let wishes = text.has(at, &vocab::SERVICE)
                    || text.has(at, &vocab::WILLING)
                    || self.is_on_topic(at)
                    || self.subject.has(text, at);
                match phrase.does {
                    Some(Move::No | Move::Negation | Move::Neutral | Move::Closing) => true,
                    Some(Move::Yes) => false,
                    _ if softens || phrase.tokens.end <= idle_until => true,
                    Some(Move::Undoing) => negated,
                    Some(Move::Approval) => negated && text.has(phrase.tokens.end, &vocab::OBJECT),
                    None => text.has(at, &vocab::STOP_WORDS) || ((negated || thanked) && wishes),
                    _ => false,
                }
            })
    }
}
