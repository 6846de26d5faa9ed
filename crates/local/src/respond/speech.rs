//! A spoken line: short, streamed, and stopped before it rambles or repeats itself.

use onbook_infer::{Error, Fit};

use crate::chat::{Limits, Page, Pen};

#[derive(Clone, Copy)]
pub struct Manner {
    sentences: usize,
    tokens: usize,
    may_ask: bool,
    /// The line is the inside of a quotation, and ends with it. The page says whether it is.
    quoted: bool,
}

impl Manner {
    pub const STATEMENT: Self = Self { sentences: 2, tokens: 90, may_ask: false, quoted: false };
    pub const REPLY: Self = Self { sentences: 3, tokens: 120, may_ask: true, quoted: false };
    pub const TASK: Self = Self { sentences: 8, tokens: 300, may_ask: true, quoted: false };
}

/// How a question, or a request for something, tends to begin.
const ASKING: [&str; 17] = [
    "What", "What's", "How", "Who", "Which", "Can", "Could", "Would", "May", "Is", "Are", "Do", "Please",
    "Now", "Let", "If", "Feel",
];
const ABBREVIATIONS: [&str; 8] = ["Mr", "Mrs", "Ms", "Dr", "St", "No", "e.g", "i.e"];

/// If the page has opened a quotation, the line is all of that quotation.
pub fn speak(pen: &mut Pen, page: &Page, manner: Manner, say: &dyn Fn(&str)) -> Result<String, Error> {
    let opening = page.answer.split_once('"').map(|(_, opening)| opening);
    let manner = Manner { quoted: opening.is_some(), ..manner };
    let whole = |written: &[u8]| readable(written).map(|text| format!("{}{text}", opening.unwrap_or("")));
    let fit = |written: &[u8]| {
        let Some(text) = whole(written) else { return Fit::No };
        match settled(&text, manner) {
            // A bracket begins a placeholder, and a star begins markup.
            _ if text.contains(['[', '*']) || text.starts_with(char::is_whitespace) => Fit::No,
            // The line would end before the list that a colon promises.
            (said, true) if said.is_empty() || said.ends_with(':') => Fit::No,
            (_, true) => Fit::Whole,
            _ if text.is_empty() => Fit::Partly,
            _ => Fit::Enough,
        }
    };
    let mut said = String::new();
    let mut extend = |text: &str| {
        if let Some(more) = text.strip_prefix(said.as_str()).filter(|more| !more.is_empty()) {
            say(more);
            said.push_str(more);
        }
    };
    let limits = Limits { most_tokens: manner.tokens, fit: &fit, source: None };
    let written = pen.write(page, &limits, &mut |written| {
        extend(settled(&whole(written).unwrap_or_default(), manner).0)
    })?;
    extend(settled(&format!("{}\n", whole(&written.bytes).unwrap_or_default()), manner).0);
    Ok(said)
}

/// The text of bytes that may end in the middle of a character.
pub fn readable(bytes: &[u8]) -> Option<&str> {
    match str::from_utf8(bytes) {
        Ok(text) => Some(text),
        Err(error) if error.error_len().is_none() => str::from_utf8(&bytes[..error.valid_up_to()]).ok(),
        Err(_) => None,
    }
}

/// Whether the text's ending has come up twice before.
pub fn is_looping(text: &[u8]) -> bool {
    text.last_chunk::<24>()
        .is_some_and(|end| text.windows(end.len()).filter(|window| window == end).count() > 2)
}

/// The part of the text that will be said whatever follows, and whether the line is over.
fn settled(text: &str, manner: Manner) -> (&str, bool) {
    let closed = text.find(|letter| letter == '\n' || manner.quoted && letter == '"');
    let text = &text[..closed.unwrap_or(text.len())];
    let (mut start, mut count) = (0, 0);
    loop {
        let (before, rest) = (&text[..start], &text[start..]);
        let end = sentence_end(rest);
        let sentence = rest[..end.unwrap_or(rest.len())].trim();
        if count > 0 {
            let opens_question =
                sentence.split_once([' ', ',']).is_some_and(|(word, _)| ASKING.contains(&word));
            let asks = !manner.may_ask && (opens_question || sentence.ends_with('?'));
            let repeats = (end.is_some() || closed.is_some()) && before.contains(sentence);
            if count == manner.sentences || asks || repeats || before.ends_with('?') {
                return (before, true);
            }
        }
        match end {
            Some(end) => (start, count) = (start + end, count + 1),
            None if closed.is_some() || is_looping(text.as_bytes()) => return (text.trim_end(), true),
            // A sentence that may yet be dropped is held back.
            None if count > 0 && (!manner.may_ask || before.contains(sentence)) => return (before, false),
            None => return (text.trim_end(), false),
        }
    }
}

/// Where the first sentence ends, once the next one has begun.
fn sentence_end(text: &str) -> Option<usize> {
    text.match_indices(['.', '!', '?']).map(|(at, _)| at + 1).find(|&end| {
        let word = text[..end - 1].rsplit(' ').next().unwrap_or("");
        text[end..].strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_uppercase))
            && !ABBREVIATIONS.contains(&word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_stops_where_it_should_and_never_takes_back_a_word() {
        for (manner, text, expected) in [
            (
                Manner::STATEMENT,
                "We open at 9 a.m. on Monday. What's your name?\"",
                "We open at 9 a.m. on Monday.",
            ),
            (Manner::STATEMENT, "Ask Dr. Lee. Your name?\n", "Ask Dr. Lee."),
            (Manner::STATEMENT, "Yes. It is $5.50. Thanks. Bye.\"", "Yes. It is $5.50."),
            (Manner::REPLY, "Sorry. Which day? And when?\"", "Sorry. Which day?"),
            (Manner::TASK, "It is sent. It is sent. It is sent.\"", "It is sent."),
            (Manner { quoted: true, ..Manner::REPLY }, "Done.\" Bye", "Done."),
            (Manner::REPLY, "Done\nCustomer: thanks", "Done"),
        ] {
            let steps = (0..=text.len()).map(|end| settled(&text[..end], manner));
            assert!(steps.clone().all(|(said, _)| expected.starts_with(said)), "{text}");
            assert_eq!(steps.into_iter().find(|(_, over)| *over), Some((expected, true)));
        }
    }
}
