//! Reading values. The keys of a JSON object are written for the model, and it gives each `null` or a quotation.

use std::collections::BTreeMap;

use onbook_flow::model::{Understand, Wanted};
use onbook_flow::{Type, UserIntent};
use onbook_infer::{Error, Fit};

use super::VALUES;
use super::cues::could_hold;
use super::span::Spans;
use crate::chat::{Limits, Page, Pen, likeliest, unquoted};
use crate::transcript::{MESSAGE_BYTES, clip, flat, line};

const MOST_FIELDS: usize = 20;
/// A longer quotation is taken to run to the end of the message.
const MOST_TOKENS: usize = 60;

pub struct Form<'a> {
    fields: Vec<&'a Wanted>,
    reply: &'a str,
    locale: &'a str,
    page: Page,
}

impl<'a> Form<'a> {
    pub fn new(pen: &mut Pen, request: &'a Understand, reply: &'a str, exchange: &str) -> Result<Self, Error> {
        let (shown, locale) = (clip(reply, MESSAGE_BYTES), &request.context.locale);
        let mut fields: Vec<_> =
            request.variables.iter().filter(|field| could_hold(&shown, &field.ty, locale)).collect();
        if fields.len() > MOST_FIELDS {
            fields.sort_by_key(|field| (!field.asked, field.current.is_none()));
            fields.truncate(MOST_FIELDS);
        }
        // Free text comes last, so that it is left with what no stricter field has claimed.
        fields.sort_by_key(|field| (field.ty == Type::Text && !field.asked, !field.asked));
        let list: String = fields.iter().map(|field| describe(field)).collect();
        let lesson = pen.study(VALUES)?;
        let mut page = pen.exercise(&lesson, &format!("Fields:\n{list}{}", exchange.trim_end()))?;
        page.answer.push('{');
        Ok(Self { fields, reply, locale, page })
    }

    /// The page at each coming key, supposing that the fields before it are empty, as most are.
    pub fn pages(&self) -> Vec<Page> {
        let mut page = self.page.clone();
        let at_key = |field: &&Wanted| {
            page.answer.push_str(&format!("\"{}\":", field.name));
            let at_key = page.clone();
            page.answer.push_str(" null, ");
            at_key
        };
        self.fields.iter().map(at_key).collect()
    }

    pub fn fill(mut self, pen: &mut Pen, intent: &mut UserIntent) -> Result<BTreeMap<String, String>, Error> {
        let mut values = BTreeMap::new();
        let mut pages = self.pages();
        while !self.fields.is_empty() {
            let (field, page) = (self.fields.remove(0), pages.remove(0));
            let Some(words) = self.read(pen, &page, field, intent, &values)? else {
                self.page.answer = page.answer + " null, ";
                continue;
            };
            self.page.answer = match field.ty {
                Type::YesNo => format!("{} {}, ", page.answer, words == "yes"),
                _ => format!("{} \"{}\", ", page.answer, line(&words, 200)),
            };
            pages = self.pages();
            pen.read(&pages)?;
            if field.asked && matches!(intent, UserIntent::Repeat | UserIntent::Decline) {
                *intent = UserIntent::Answer;
            }
            values.insert(field.name.clone(), words);
        }
        Ok(values)
    }

    fn read(
        &self,
        pen: &mut Pen,
        page: &Page,
        field: &Wanted,
        intent: &UserIntent,
        values: &BTreeMap<String, String>,
    ) -> Result<Option<String>, Error> {
        let needed = sureness(field, intent);
        if field.ty == Type::YesNo {
            let weights = pen.weigh(page, &[" true", " false", " null"])?;
            let (best, weight) = likeliest(&weights[..2]);
            return Ok((weight >= needed.max(0.5)).then(|| ["yes", "no"][best].to_owned()));
        }
        if pen.weigh(page, &[" \"", " null"])?[0] < needed {
            return Ok(None);
        }
        let mut page = page.clone();
        page.answer.push_str(" \"");
        let words = match &field.ty {
            Type::Choice(options) => pen.pick(&page, options)?.cloned(),
            ty => self.quote(pen, &page, ty)?,
        };
        // The same words seldom fill two fields, and a value that stays the same is no news.
        let is_old = |words: &String| {
            let same = |other: &String| other.eq_ignore_ascii_case(words);
            !field.asked && (field.current.as_ref().is_some_and(same) || values.values().any(same))
        };
        Ok(words.filter(|words| !is_old(words)))
    }

    fn quote(&self, pen: &mut Pen, page: &Page, ty: &Type) -> Result<Option<String>, Error> {
        let original = clip(self.reply, MESSAGE_BYTES);
        let shown = flat(&original);
        let spans = Spans::of(&shown);
        let suits = |words: &str| could_hold(words, ty, self.locale) && words.contains(char::is_alphanumeric);
        let fit = |written: &[u8]| match unquoted(written) {
            Some((words, false)) if spans.begun(words).any(|span| suits(&shown[span.start..])) => Fit::Partly,
            Some((words, true)) if spans.whole(words).is_some_and(|span| suits(&shown[span])) => Fit::Whole,
            _ => Fit::No,
        };
        let source = format!("{shown}\",");
        let limits = Limits { most_tokens: MOST_TOKENS, fit: &fit, source: Some(&source) };
        let written = pen.write(page, &limits, &mut |_| {})?;
        Ok(match unquoted(&written.bytes) {
            Some((words, true)) => spans.whole(words).map(|span| original[span].trim().to_owned()),
            Some((words, false)) if matches!(ty, Type::Text | Type::List(_)) && !words.is_empty() => {
                let begun = spans.begun(words).next();
                let start = begun.map(|span| &original[span.start..original.floor_char_boundary(span.end)]);
                Some(self.reply[start.and_then(|start| self.reply.find(start)).unwrap_or(0)..].trim().to_owned())
            }
            _ => None,
        }
        .filter(|words| *ty != Type::Name || !words.contains(|letter: char| letter == '@' || letter.is_numeric())))
    }
}

/// How sure the model must be that the message gives this field. A wrong value is worse than one more question.
fn sureness(field: &Wanted, intent: &UserIntent) -> f32 {
    let is_answering = matches!(intent, UserIntent::Answer | UserIntent::Yes | UserIntent::No);
    match (&field.ty, field.asked, is_answering) {
        (Type::Email, ..) => 0.1,
        (_, true, true) => 0.15,
        (Type::Text, true, false) => 0.8,
        (_, true, false) => 0.5,
        (Type::Text, false, false) => 0.99,
        (Type::Text | Type::YesNo, false, _) => 0.7,
        (_, false, true) => 0.5,
        (_, false, false) => 0.7,
    }
}

fn describe(field: &Wanted) -> String {
    let kind = match &field.ty {
        Type::Choice(options) => line(&options.join(" | "), 500),
        Type::YesNo => "true or false".to_owned(),
        Type::Integer => "number".to_owned(),
        ty => ty.to_string(),
    };
    let about = field.description.as_ref().or(field.question.as_ref());
    let about = about.map(|about| format!(": {}", line(about, 160))).unwrap_or_default();
    let current = field.current.as_ref().map(|value| format!(", was \"{}\"", line(value, 80))).unwrap_or_default();
    format!("{} ({kind}{current}){about}\n", field.name)
}
