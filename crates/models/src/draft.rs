//! An answer as it arrives, in any wire format.

use onbook_flow::{Json, JsonObject};

use crate::Tokens;

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub text: String,
    pub calls: Vec<DraftCall>,
    /// What the provider wants back beside this round's calls.
    pub thinking: Vec<Json>,
    pub refusal: String,
    pub tokens: Tokens,
    /// `None` until the provider says why it stopped.
    pub finish: Option<Finish>,
    /// Nothing more will come.
    pub closed: bool,
    /// How much of `text` is known to be a leading `<think>` block.
    thought: Thought,
}

#[derive(Debug, Default)]
pub(crate) struct DraftCall {
    /// By which later fragments name it.
    pub index: Option<u64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    /// Members that the provider wants back on this call.
    pub echo: JsonObject,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Finish {
    Complete,
    Truncated,
    Refused,
}

#[derive(Clone, Copy, Debug)]
enum Thought {
    Searched(usize),
    EndsAt(usize),
}

impl Default for Thought {
    fn default() -> Self {
        Self::Searched(0)
    }
}

impl Draft {
    /// The text so far that is meant for the user; each result starts with the one before. Servers with no
    /// reasoning parser leave a model's thoughts at the start of its text.
    pub fn speech(&mut self) -> &str {
        if let Thought::Searched(searched) = self.thought {
            let opening = self.text.trim_start();
            if opening.starts_with(THINK) {
                let from = self.text.floor_char_boundary(searched.saturating_sub(END_THINK.len()));
                self.thought = match self.text[from..].find(END_THINK) {
                    Some(at) => Thought::EndsAt(from + at + END_THINK.len()),
                    None => Thought::Searched(self.text.len()),
                };
            } else if !THINK.starts_with(opening) || self.closed {
                self.thought = Thought::EndsAt(0);
            }
        }
        match self.thought {
            Thought::Searched(_) => "",
            Thought::EndsAt(end) => self.text[end..].trim_start(),
        }
    }

    pub fn size(&self) -> usize {
        self.text.len() + self.calls.iter().map(|call| call.arguments.len()).sum::<usize>()
    }
}

impl DraftCall {
    /// Broken JSON is kept as a string, which the engine refuses and tells the model about.
    pub fn args(&self) -> Json {
        match self.arguments.trim() {
            "" | "null" => JsonObject::new().into(),
            written => serde_json::from_str(written).unwrap_or_else(|_| written.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn speech_leaves_out_thoughts_however_the_text_is_cut(
            thought in proptest::option::of("[a-zé</> ]{0,20}"),
            speech in "[a-zé<][a-zé<> ]{0,20}",
            cut in 1..9usize,
        ) {
            let thought = thought.map(|thought| format!("\n<think>{thought}</think>\n\n")).unwrap_or_default();
            let chars: Vec<char> = format!("{thought}{speech}").chars().collect();
            let mut draft = Draft::default();
            for piece in chars.chunks(cut) {
                draft.text.extend(piece);
                prop_assert!(speech.starts_with(draft.speech()));
            }
            draft.closed = true;
            prop_assert_eq!(draft.speech(), speech);
        }
    }
}
