//! Every call to the parsers goes through here, so that replay never depends on today's parsers.

use onbook_flow::{Agreement, Parsed, Reading, UserIntent};

pub struct Tape<'a> {
    playing: Option<std::slice::Iter<'a, Parsed>>,
    pub recorded: Vec<Parsed>,
}

macro_rules! taped {
    ($($method:ident: $variant:ident($answer:ty), else $neutral:expr;)*) => {$(
        pub fn $method(&mut self, parse: impl FnOnce() -> $answer) -> $answer {
            let answer = match self.playing.as_mut().map(Iterator::next) {
                None => parse(),
                Some(Some(Parsed::$variant(answer))) => answer.to_owned(),
                // The recording will differ from the entry's, which is how replay notices.
                Some(_) => $neutral,
            };
            self.recorded.push(Parsed::$variant(answer.to_owned()));
            answer
        }
    )*};
}

impl<'a> Tape<'a> {
    pub fn recording() -> Self {
        Self { playing: None, recorded: Vec::new() }
    }

    pub fn playing(parsed: &'a [Parsed]) -> Self {
        Self { playing: Some(parsed.iter()), recorded: Vec::new() }
    }

    taped! {
        reading: Reading(Reading), else Reading::Nothing;
        agreement: Agreement(Agreement), else Agreement::Unclear;
        intent: Intent(Option<UserIntent>), else None;
        found: Found(bool), else false;
    }
}
