//! Made-up values in place of a session's secrets. They are drawn at random, so only a secret's form carries over.

use fastrand::Rng;
use jiff::civil::{Date, Time};
use jiff::{SignedDuration, Timestamp, ToSpan};
use onbook_engine::replace_echoes;
use onbook_flow::Json;

use super::journal::SecretWords;

pub struct Disguise {
    /// `None` leaves everything as it is.
    rng: Option<Rng>,
    /// Each real text with its stand-in. The session's secrets come first, and the longest of them first.
    pairs: Vec<(String, String)>,
    secrets: usize,
}

impl Disguise {
    pub fn none() -> Self {
        Self { rng: None, pairs: Vec::new(), secrets: 0 }
    }

    /// `choices` are the options of the secret variables that have them: one option stands in for another.
    pub fn random(secrets: &[String], choices: &[&[String]]) -> Self {
        let mut disguise = Self { rng: Some(Rng::new()), pairs: Vec::new(), secrets: secrets.len() };
        for secret in secrets {
            let options = choices.iter().find(|options| options.contains(secret));
            let others: Vec<_> = options.into_iter().flat_map(|it| *it).filter(|it| *it != secret).collect();
            match fastrand::choice(others) {
                Some(other) => disguise.pairs.push((secret.clone(), other.clone())),
                None => _ = disguise.whole(secret),
            }
        }
        disguise
    }

    /// Whether no stand-in happens to be one of the secrets.
    pub fn is_sound(&self) -> bool {
        let secrets = &self.pairs[..self.secrets.min(self.pairs.len())];
        let is_real = |made_up: &String| secrets.iter().any(|(real, _)| real == made_up);
        !self.pairs.iter().any(|(_, made_up)| made_up.contains(char::is_alphanumeric) && is_real(made_up))
    }

    /// A text that is all secret. It has one stand-in wherever it appears, and so has any part of a longer secret.
    pub fn whole(&mut self, real: &str) -> String {
        let Some(rng) = &mut self.rng else { return real.to_owned() };
        if let Some((_, made_up)) = self.pairs.iter().find(|(known, _)| known == real) {
            return made_up.clone();
        }
        let part = self.pairs.iter().take(self.secrets).find_map(|(whole, made_up)| {
            let start = whole.find(real).filter(|_| whole.len() == made_up.len())?;
            made_up.get(start..start + real.len()).filter(|part| *part != real).map(str::to_owned)
        });
        let made_up = part.unwrap_or_else(|| lookalike(real, rng));
        self.pairs.push((real.to_owned(), made_up.clone()));
        made_up
    }

    /// A reply to a secret question.
    pub fn reply(&mut self, words: &str, read: &SecretWords, keyed: bool) -> String {
        match (read, &mut self.rng) {
            (_, None) => words.to_owned(),
            _ if keyed => {
                let digits = words.trim_end_matches(|key: char| !key.is_ascii_digit());
                self.whole(digits) + &words[digits.len()..]
            }
            (SecretWords::OneOf(options), Some(rng)) => {
                let chosen = self.pairs.iter().find(|(real, _)| options.contains(real));
                chosen.map(|(_, other)| other).or(rng.choice(options)).cloned().unwrap_or_default()
            }
            (SecretWords::Value(value), _) => self.whole(value),
            (SecretWords::Unread, _) => self.whole(words.trim()),
        }
    }

    /// A text that may echo a secret.
    pub fn text(&self, text: &str) -> String {
        let secrets = self.pairs.iter().take(self.secrets);
        secrets.fold(text.to_owned(), |text, (real, made_up)| replace_echoes(text, real, made_up))
    }

    /// With `secret`, every text and number in it is replaced, and otherwise only echoes.
    pub fn json(&mut self, json: &Json, secret: bool) -> Json {
        match json {
            _ if self.rng.is_none() => json.clone(),
            Json::String(text) if secret => self.whole(text).into(),
            Json::String(text) => self.text(text).into(),
            Json::Number(number) => {
                let digits = number.to_string();
                // A service may echo `0042` as the number 42.
                let mut secrets = self.pairs.iter().take(self.secrets);
                let made_up = match secrets.find(|(real, _)| real.trim_start_matches('0') == digits) {
                    Some((_, made_up)) => made_up.trim_start_matches('0').to_owned(),
                    None if secret => self.whole(&digits),
                    None => self.text(&digits),
                };
                made_up.parse().map_or(Json::String(made_up), Json::Number)
            }
            Json::Array(items) => items.iter().map(|item| self.json(item, secret)).collect(),
            Json::Object(members) => {
                members.iter().map(|(key, member)| (self.text(key), self.json(member, secret))).collect()
            }
            Json::Null | Json::Bool(_) => json.clone(),
        }
    }
}

/// Another date or time for one of those. Otherwise digits for digits and letters for letters.
fn lookalike(real: &str, rng: &mut Rng) -> String {
    let shift = rng.i64(1..4000) * if rng.bool() { 1 } else { -1 };
    if let Ok(instant) = real.parse::<Timestamp>() {
        return instant.checked_add(SignedDuration::from_mins(shift * 997)).unwrap_or_default().to_string();
    }
    if let Some(date) = real.parse::<Date>().ok().filter(|date| date.to_string() == real) {
        return date.saturating_add(shift.days()).to_string();
    }
    if let Some(time) = real.parse::<Time>().ok().filter(|_| real.find(':') == Some(2)) {
        return time.wrapping_add(shift.minutes()).to_string();
    }
    let swap = |(place, character): (usize, char)| match character {
        _ if character.is_numeric() => rng.char(if place == 0 { '1' } else { '0' }..='9'),
        _ if character.is_uppercase() => rng.uppercase(),
        _ if character.is_alphabetic() => rng.lowercase(),
        _ => character,
    };
    real.chars().enumerate().map(swap).collect()
}
