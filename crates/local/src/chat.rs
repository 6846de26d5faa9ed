//! Prompts in the model's own chat format, and the two ways to answer one: choosing and constrained writing.

use onbook_infer::{Decoded, Decoding, Error, Fit, Runner, Stop, Token, Vocabulary};

/// The tokens around each message.
pub struct Chat {
    system: Vec<Token>,
    user: Vec<Token>,
    assistant: Vec<Token>,
    close: Vec<Token>,
    end: Token,
}

impl Chat {
    pub fn of(vocabulary: &Vocabulary) -> Result<Self, Error> {
        let tokens = |pieces: &[&str]| -> Result<Vec<Token>, Error> {
            let piece = |piece: &&str| {
                vocabulary.control(piece).map_or_else(|| vocabulary.encode(piece), |t| Ok(vec![t]))
            };
            Ok(pieces.iter().map(piece).collect::<Result<Vec<_>, _>>()?.concat())
        };
        let has = |name| vocabulary.control(name).is_some();
        let (open, opened, end) = if has("<|im_start|>") && has("<|im_end|>") {
            ("<|im_start|>", "\n", "<|im_end|>")
        } else if has("<|start_of_role|>") && has("<|end_of_text|>") {
            ("<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>")
        } else {
            return Err(Error::Unusable("it is not a chat model in the ChatML or Granite format".to_owned()));
        };
        let role = |role| tokens(&[open, role, opened]);
        let (mut system, mut assistant, close) = (role("system")?, role("assistant")?, tokens(&[end, "\n"])?);
        if has("<think>") {
            system
                .extend(tokens(&["## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n"])?);
            assistant.extend(tokens(&["<think>", "\n\n", "</think>", "\n"])?);
        }
        Ok(Self { system, user: role("user")?, assistant, end: close[0], close })
    }
}

/// Instructions and then worked examples, parted by `---` lines. An example's last line is its answer.
pub type Lesson = &'static str;

/// A prompt, and the answer to it as far as it has been written.
#[derive(Clone)]
pub struct Page {
    prompt: Vec<Token>,
    pub answer: String,
}

/// What may be written next.
pub struct Limits<'a> {
    pub most_tokens: usize,
    pub fit: &'a dyn Fn(&[u8]) -> Fit,
    /// Text that is likely to be copied. The whole prompt, when there is none.
    pub source: Option<&'a str>,
}

/// The model, for the length of one request.
pub struct Pen<'a> {
    pub runner: &'a mut Runner,
    pub chat: &'a Chat,
    pub stop: Stop<'a>,
}

impl Pen<'_> {
    fn message(&self, role: &[Token], text: &str) -> Result<Vec<Token>, Error> {
        Ok([role, &self.runner.vocabulary.encode(text)?, &self.chat.close].concat())
    }

    pub fn lesson(&self, lesson: Lesson) -> Result<Vec<Token>, Error> {
        let lesson = lesson.replace('\r', "");
        let mut tokens = Vec::new();
        for part in lesson.trim().split("\n---\n") {
            tokens.extend(match part.rsplit_once('\n') {
                Some((question, answer)) if !tokens.is_empty() => {
                    [self.message(&self.chat.user, question)?, self.message(&self.chat.assistant, answer)?]
                        .concat()
                }
                _ => self.message(&self.chat.system, part)?,
            });
        }
        Ok(tokens)
    }

    /// Puts one more question of a lesson's kind.
    pub fn exercise(&mut self, lesson: Lesson, question: &str) -> Result<Page, Error> {
        let lesson = self.lesson(lesson)?;
        self.runner.remember(&lesson, self.stop)?;
        let prompt = [&lesson[..], &self.message(&self.chat.user, question)?, &self.chat.assistant].concat();
        Ok(Page { prompt, answer: String::new() })
    }

    /// A conversation in the form that the model was trained on. Each turn says whether it is the user's.
    pub fn dialogue(&self, instructions: &str, turns: &[(bool, String)]) -> Result<Page, Error> {
        let mut prompt = self.message(&self.chat.system, instructions)?;
        for (is_users, text) in turns {
            prompt
                .extend(self.message(if *is_users { &self.chat.user } else { &self.chat.assistant }, text)?);
        }
        prompt.extend(&self.chat.assistant);
        Ok(Page { prompt, answer: String::new() })
    }

    fn tokens(&self, page: &Page, more: &str) -> Result<Vec<Token>, Error> {
        Ok([&page.prompt[..], &self.runner.vocabulary.encode(&format!("{}{more}", page.answer))?].concat())
    }

    /// Reads pages together, which is much quicker than one by one.
    pub fn read<'p>(&mut self, pages: impl IntoIterator<Item = &'p Page>) -> Result<(), Error> {
        let prompts = pages.into_iter().map(|page| self.tokens(page, "")).collect::<Result<Vec<_>, _>>()?;
        self.runner.read(&prompts, self.stop)
    }

    /// How likely each option is to come next, given that one does.
    pub fn weigh(&mut self, page: &Page, options: &[impl AsRef<str>]) -> Result<Vec<f32>, Error> {
        let whole =
            options.iter().map(|option| self.tokens(page, option.as_ref())).collect::<Result<Vec<_>, _>>()?;
        let [first, _, ..] = &whole[..] else { return Ok(vec![1.0; whole.len()]) };
        let shared = |a: &[Token], b: &[Token]| a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let start = whole.iter().map(|tokens| shared(tokens, first)).min().unwrap_or_default();
        // An option is scored only as far as the token that tells it from every other.
        let telling = whole.iter().map(|tokens| {
            let others = whole.iter().filter(|other| *other != tokens).map(|other| shared(tokens, other));
            tokens[start..tokens.len().min(others.max().unwrap_or(start) + 1)].to_vec()
        });
        let scores = self.runner.score(&first[..start], &telling.collect::<Vec<_>>(), self.stop)?;
        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        let total: f32 = scores.iter().map(|score| (score - best).exp()).sum();
        Ok(scores.iter().map(|score| (score - best).exp() / total).collect())
    }

    /// Whether `option` is likelier to come next than `other`.
    pub fn prefers(&mut self, page: &Page, option: &str, other: &str) -> Result<bool, Error> {
        Ok(self.weigh(page, &[option, other])?[0] > 0.5)
    }

    /// Carries on from the page's answer, and leaves it to the caller to add to that.
    pub fn write(
        &mut self,
        page: &Page,
        limits: &Limits,
        on_text: &mut dyn FnMut(&[u8]),
    ) -> Result<Decoded, Error> {
        let prompt = self.tokens(page, "")?;
        let source = limits.source.map(|source| self.runner.vocabulary.encode(source)).transpose()?;
        let how = Decoding {
            end: self.chat.end,
            most_tokens: limits.most_tokens,
            fit: limits.fit,
            source: source.as_deref().unwrap_or(&prompt),
        };
        self.runner.decode(&prompt, &how, on_text, self.stop)
    }

    /// Finishes an open quotation with one of `options`.
    pub fn pick<'o>(&mut self, page: &Page, options: &'o [String]) -> Result<Option<&'o String>, Error> {
        let shown: Vec<String> = options.iter().map(|option| crate::transcript::flat(option)).collect();
        let left = |text: &[u8]| -> Vec<usize> {
            let fits = |option: &String| match unquoted(text) {
                Some((text, true)) => option.as_bytes().eq_ignore_ascii_case(text),
                Some((text, false)) => begins(option.as_bytes(), text),
                None => false,
            };
            (0..shown.len()).filter(|at| fits(&shown[*at])).collect()
        };
        let fit = |text: &[u8]| match (left(text).len(), unquoted(text)) {
            (0, _) => Fit::No,
            (1, _) | (_, Some((_, true))) => Fit::Whole,
            _ => Fit::Partly,
        };
        let written =
            self.write(page, &Limits { most_tokens: 40, fit: &fit, source: Some("") }, &mut |_| {})?;
        Ok(left(&written.bytes).first().map(|at| &options[*at]))
    }
}

pub fn begins(text: &[u8], start: &[u8]) -> bool {
    text.get(..start.len()).is_some_and(|text| text.eq_ignore_ascii_case(start))
}

/// The text before a closing quote, and whether there was one. Only JSON's punctuation may follow it.
pub fn unquoted(text: &[u8]) -> Option<(&[u8], bool)> {
    match text.iter().position(|byte| *byte == b'"') {
        None => Some((text, false)),
        Some(end) => closes(&text[end + 1..]).then_some((&text[..end], true)),
    }
}

pub fn closes(rest: &[u8]) -> bool {
    rest.iter().all(|byte| b",}] \n".contains(byte))
}

/// The index of the likeliest option, and how likely it is.
pub fn likeliest(weights: &[f32]) -> (usize, f32) {
    weights.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}
