//! JSON that fits its fields. Keys and punctuation are written for the model, and each value is constrained.

use onbook_flow::model::Context;
use onbook_flow::{Field, Json, JsonObject, Type, Value};
use onbook_infer::{Error, Fit};

use super::speech::{is_looping, readable};
use crate::chat::{Limits, Page, Pen, closes, likeliest, unquoted};

const MOST_ITEMS: usize = 12;
const TEXT_TOKENS: usize = 300;
/// Past this many bytes, lists and objects are closed and texts are kept short.
const MOST_BYTES: usize = 3000;
const MOST_DIGITS: usize = 20;

/// Writes an object at the end of the page's answer.
pub fn object(pen: &mut Pen, page: &mut Page, fields: &[Field], context: &Context) -> Result<Json, Error> {
    Writer { pen, page, context }.object(fields, "{")
}

struct Writer<'a, 'p> {
    pen: &'a mut Pen<'p>,
    page: &'a mut Page,
    context: &'a Context,
}

impl Writer<'_, '_> {
    fn put(&mut self, text: &str) {
        self.page.answer.push_str(text);
    }

    fn is_full(&self) -> bool {
        self.page.answer.len() > MOST_BYTES
    }

    fn object(&mut self, fields: &[Field], open: &str) -> Result<Json, Error> {
        let mut members = JsonObject::new();
        self.put(open);
        for (at, field) in fields.iter().enumerate() {
            self.put(&format!("{}{}:", if at == 0 { "" } else { ", " }, Json::from(field.name.as_str())));
            if field.optional && (self.is_full() || self.is_null(&field.ty)?) {
                self.put(" null");
            } else {
                members.insert(field.name.clone(), self.value(&field.ty, " ")?);
            }
        }
        self.put("}");
        Ok(members.into())
    }

    fn is_null(&mut self, ty: &Type) -> Result<bool, Error> {
        let mut options = vec![" null".to_owned()];
        options.extend(openings(ty).iter().map(|opening| format!(" {opening}")));
        Ok(self.pen.weigh(self.page, &options)?[0] > 0.5)
    }

    /// `lead` is the space before the value, which a tokenizer joins to the value's first mark.
    fn value(&mut self, ty: &Type, lead: &str) -> Result<Json, Error> {
        match ty {
            Type::Object(fields) => self.object(fields, &format!("{lead}{{")),
            Type::Dynamic => self.open_object(lead),
            Type::List(item) => self.list(item, lead),
            Type::YesNo => {
                let value = self.pen.prefers(self.page, &format!("{lead}true"), &format!("{lead}false"))?;
                self.put(&format!("{lead}{value}"));
                Ok(value.into())
            }
            Type::Integer | Type::Number | Type::Money(_) => {
                self.put(lead);
                let value = self.number(*ty != Type::Integer)?;
                self.put(&value.to_string());
                Ok(value)
            }
            _ => {
                self.put(&format!("{lead}\""));
                let value = Json::from(self.string(ty)?);
                self.put(&value.to_string()[1..]);
                Ok(value)
            }
        }
    }

    fn list(&mut self, item: &Type, lead: &str) -> Result<Json, Error> {
        let mut items = Vec::new();
        self.put(&format!("{lead}["));
        while items.len() < MOST_ITEMS && !self.is_full() {
            let more = if items.is_empty() { openings(item) } else { &[","] };
            if self.pen.weigh(self.page, &[&["]"], more].concat())?[0] > 0.5 {
                break;
            }
            self.put(if items.is_empty() { "" } else { "," });
            items.push(self.value(item, if items.is_empty() { "" } else { " " })?);
        }
        self.put("]");
        Ok(items.into())
    }

    /// An object whose keys the model chooses. Its values are texts, numbers or booleans.
    fn open_object(&mut self, lead: &str) -> Result<Json, Error> {
        let mut members = JsonObject::new();
        self.put(&format!("{lead}{{"));
        for at in 0..MOST_ITEMS {
            let more = if at == 0 { "\"" } else { ", \"" };
            if self.is_full() || self.pen.prefers(self.page, "}", more)? {
                break;
            }
            self.put(more);
            let key = self.text(12)?;
            self.put(&format!("{}:", &Json::from(key.as_str()).to_string()[1..]));
            let (kind, _) = likeliest(&self.pen.weigh(self.page, &[" \"", " ", " true", " false"])?);
            members
                .insert(key, self.value([Type::Text, Type::Number].get(kind).unwrap_or(&Type::YesNo), " ")?);
        }
        self.put("}");
        Ok(members.into())
    }

    fn write(&mut self, most_tokens: usize, fit: &dyn Fn(&[u8]) -> Fit) -> Result<Vec<u8>, Error> {
        Ok(self.pen.write(self.page, &Limits { most_tokens, fit, source: None }, &mut |_| {})?.bytes)
    }

    fn number(&mut self, has_fraction: bool) -> Result<Json, Error> {
        let length = |text: &[u8]| text.iter().take_while(|byte| b"-.0123456789".contains(byte)).count();
        let read = |text: &[u8]| {
            let allowed = text.len() <= 15 && (has_fraction || !text.contains(&b'.'));
            serde_json::from_slice::<Json>(text).ok().filter(|_| allowed)
        };
        let written = self.write(20, &|text| match text.split_at(length(text)) {
            (number, []) if read(number).or_else(|| read(&[number, b"0"].concat())).is_some() => Fit::Partly,
            (number, rest @ [_, ..]) if closes(rest) && read(number).is_some() => Fit::Whole,
            _ => Fit::No,
        })?;
        read(&written[..length(&written)]).ok_or_else(|| no_value(&Type::Number))
    }

    fn string(&mut self, ty: &Type) -> Result<String, Error> {
        let forms: Vec<String> = match ty {
            Type::Choice(options) if !options.is_empty() => {
                return self.pen.pick(self.page, options)?.cloned().ok_or_else(|| no_value(ty));
            }
            Type::Date => vec!["2000-01-01".into(), "2000-10-10".into()],
            Type::Time => vec!["00:00".into()],
            Type::DateTime => vec!["2000-01-01T00:00:00".into(), "2000-10-10T00:00:00".into()],
            Type::Duration => {
                ["s", "m", "h"].iter().flat_map(|unit| (1..4).map(move |n| "1".repeat(n) + unit)).collect()
            }
            Type::Digits(Some(length)) => vec!["0".repeat(*length as usize)],
            Type::Digits(None) => (1..=MOST_DIGITS).map(|length| "0".repeat(length)).collect(),
            Type::Text if !self.is_full() => return self.text(TEXT_TOKENS),
            _ => return self.text(40),
        };
        let zone = self.context.now.time_zone();
        let is_valid = |text: &str| Value::text(text).fit(ty, zone).is_ok();
        let written = self.write(80, &|text| shaped(text, &forms, &is_valid))?;
        match unquoted(&written) {
            Some((text, true)) => Ok(String::from_utf8_lossy(text).into_owned()),
            _ => Err(no_value(ty)),
        }
    }

    fn text(&mut self, most_tokens: usize) -> Result<String, Error> {
        let written = self.write(most_tokens, &|text| match string_so_far(text) {
            // A bracket begins a placeholder.
            Some((said, _)) if said.contains('[') => Fit::No,
            Some((said, closed)) if closed && said.trim().is_empty() => Fit::No,
            Some((_, false)) if !is_looping(text) => Fit::Partly,
            Some(_) => Fit::Whole,
            None => Fit::No,
        })?;
        Ok(string_so_far(&written).map(|(text, _)| text.trim().to_owned()).unwrap_or_default())
    }
}

fn no_value(ty: &Type) -> Error {
    Error::Unusable(format!("it could not write a value of type {ty}"))
}

/// How a value of this type can begin.
fn openings(ty: &Type) -> &'static [&'static str] {
    match ty {
        Type::Object(_) | Type::Dynamic => &["{\""],
        Type::List(_) => &["[\"", "[", "[{\""],
        Type::YesNo => &["true", "false"],
        Type::Integer | Type::Number | Type::Money(_) => {
            &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "-"]
        }
        _ => &["\""],
    }
}

/// Text has digits where one of the `forms` does, and is a beginning if the rest of that form makes it valid.
fn shaped(written: &[u8], forms: &[String], is_valid: &dyn Fn(&str) -> bool) -> Fit {
    let Some((text, closed)) = unquoted(written) else { return Fit::No };
    let completes = |form: &String| {
        let alike = |(a, b): (&u8, u8)| *a == b || a.is_ascii_digit() && b.is_ascii_digit();
        form.get(text.len()..).is_some_and(|rest| {
            (!closed || rest.is_empty())
                && text.iter().zip(form.bytes()).all(alike)
                && is_valid(&format!("{}{rest}", String::from_utf8_lossy(text)))
        })
    };
    match (forms.iter().any(completes), closed) {
        (false, _) => Fit::No,
        (true, false) => Fit::Partly,
        (true, true) => Fit::Whole,
    }
}

/// What the inside of a JSON string says so far, and whether it is closed.
fn string_so_far(written: &[u8]) -> Option<(String, bool)> {
    let (mut text, mut letters) = (String::new(), readable(written)?.chars());
    while let Some(letter) = letters.next() {
        text.push(match letter {
            '"' => {
                return letters
                    .as_str()
                    .bytes()
                    .all(|byte| byte == b':' || closes(&[byte]))
                    .then_some((text, true));
            }
            '\\' => match letters.next() {
                None => break,
                Some('n') => '\n',
                Some(plain @ ('"' | '\\' | '/' | '\'')) => plain,
                Some(_) => return None,
            },
            letter if letter.is_control() => return None,
            letter => letter,
        });
    }
    Some((text, false))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_cannot_become_impossible() {
        let forms = ["2000-01-01".to_owned(), "2000-10-10".to_owned()];
        let fit =
            |text: &str| shaped(text.as_bytes(), &forms, &|text| text.parse::<jiff::civil::Date>().is_ok());
        assert_eq!(["2027-1", "2027-04-3", "2027-04-30\","].map(fit), [Fit::Partly, Fit::Partly, Fit::Whole]);
        assert_eq!(["2027-13", "2027-02-3", "2027-04\"", "May", "2027-04-301"].map(fit), [Fit::No; 5]);
    }

    #[test]
    fn a_string_is_read_as_it_is_written() {
        assert_eq!(string_so_far(br#"a\n\"b\"\"#), Some(("a\n\"b\"".to_owned(), false)));
        assert_eq!(string_so_far(br#"a"}"#), Some(("a".to_owned(), true)));
        assert_eq!(string_so_far(&"aé".as_bytes()[..2]), Some(("a".to_owned(), false)));
        assert_eq!(
            [string_so_far(b"a\" b"), string_so_far(b"a\n"), string_so_far(b"\xff")],
            [None, None, None]
        );
    }
}
