//! An operation's request. The document's `servers` are never read, and values are escaped as an `http` tool's are.

use std::collections::BTreeMap;

use onbook_flow::{Expr, Part, Template, Type, Value};

use super::operation::{Input, Operation, Place};
use crate::Job;
use crate::http::request::{FORM, Request};
use crate::http::{Service, target};
use crate::json::Exact;

impl Operation<'_> {
    pub fn request(&self, service: &Service, job: &Job) -> Result<Request, String> {
        let name = self.name();
        if self.has_broken_reference() {
            return Err(format!(
                "the operation `{name}` has a `$ref` that leads nowhere, or to another host"
            ));
        }
        let inputs = self.inputs(service);
        let mut args = job.arguments();

        let mut request = service.request(self.method.to_uppercase().parse().map_err(|_| "no such method")?);
        let (mut segments, mut query, mut cookies) = (BTreeMap::new(), Vec::new(), Vec::new());
        let supplied = service.base.query_pairs().map(|(name, _)| name.into_owned());
        let others = inputs.iter().filter(|input| matches!(input.place, Place::Query | Place::Cookie));
        let taken: Vec<_> = supplied.chain(others.map(|input| input.name.to_owned())).collect();
        let (mut members, mut whole) = (BTreeMap::new(), None);
        for input in &inputs {
            let Some(value) = args.remove(&input.argument) else {
                if input.optional || matches!(input.place, Place::Member | Place::Body) {
                    continue;
                }
                return Err(format!("the operation `{name}` needs the input `{}`", input.argument));
            };
            match input.place {
                Place::Path => drop(segments.insert(input.name, Value::Text(input.joined(&value)))),
                Place::Query => query.extend(input.pairs(value, &taken)),
                Place::Cookie => cookies.extend(input.pairs(value, &taken)),
                Place::Header => request.set(input.name, &input.joined(&value))?,
                Place::Member => drop(members.insert(input.name.to_owned(), value)),
                Place::Body => whole = Some(value),
            }
        }
        let body = self.body();
        // Where the document leaves the body's members open, the author's inputs name them.
        let is_open = whole.is_none() && inputs.iter().any(|input| input.place == Place::Body);
        if let Some(stray) = args.keys().next().filter(|_| !is_open) {
            let known: Vec<_> = inputs.iter().map(|input| input.argument.as_str()).collect();
            return Err(format!(
                "the operation `{name}` has no input `{stray}`; it has: {}",
                known.join(", ")
            ));
        }
        members.extend(args);

        let (template, holes) = self.template(&segments)?;
        request.url = target::url(&service.base, &template, &mut holes.into_iter(), query)?;
        request.set("cookie", &cookies.join("; "))?;
        request.set_key(job)?;
        if let Some(body) = body.filter(|body| body.required || whole.is_some() || !members.is_empty()) {
            request.set("content-type", body.media)?;
            match whole.unwrap_or(Value::Object(members)) {
                Value::Object(members) if body.media.starts_with(FORM) => {
                    let mut flat = BTreeMap::new();
                    members.into_iter().for_each(|(name, value)| bracket(name, value, &mut flat));
                    request.set_body(&Value::Object(flat))?;
                }
                other => request.set_body(&other)?,
            }
        }
        Ok(request)
    }

    fn template<'v>(
        &self,
        segments: &'v BTreeMap<&str, Value>,
    ) -> Result<(Template, Vec<&'v Value>), String> {
        let (mut parts, mut holes) = (Vec::new(), Vec::new());
        // Some documents tell two operations on one path apart by a fragment.
        let mut rest = self.path.split('#').next().unwrap_or_default();
        while let Some((before, after)) = rest.split_once('{')
            && let Some((name, after)) = after.split_once('}')
        {
            holes.push(
                segments
                    .get(name)
                    .ok_or_else(|| format!("the document has no parameter for `{{{name}}}`"))?,
            );
            parts.extend([Part::Literal(before.into()), Part::Hole(Expr::Args, Type::Text)]);
            rest = after;
        }
        parts.push(Part::Literal(rest.into()));
        Ok((Template(parts), holes))
    }
}

impl Input<'_> {
    /// As one text, in the parameter's style.
    fn joined(&self, value: &Value) -> String {
        let between = match self.spec["style"].as_str() {
            Some("spaceDelimited") => " ",
            Some("pipeDelimited") => "|",
            _ => ",",
        };
        let within = if self.spec["explode"] == true { "=" } else { between };
        let texts: Vec<_> = match value {
            _ if self.spec["content"].get("application/json").is_some() => return Exact(value).to_string(),
            Value::List(items) => items.iter().map(target::text).collect(),
            Value::Object(members) => members
                .iter()
                .map(|(name, member)| format!("{name}{within}{}", target::text(member)))
                .collect(),
            _ => return target::text(value),
        };
        texts.join(between)
    }

    fn pairs(&self, value: Value, taken: &[String]) -> Vec<String> {
        let (name, style) = (self.name.to_owned(), self.spec["style"].as_str().unwrap_or("form"));
        let explodes =
            self.spec["explode"].as_bool().unwrap_or(style == "form") && self.spec["content"].is_null();
        let mut flat = BTreeMap::new();
        match value {
            _ if style == "deepObject" => bracket(name, value, &mut flat),
            // A member cannot stand in for another parameter, which may be bound or be a credential.
            Value::Object(members) if explodes => {
                flat.extend(members.into_iter().filter(|(name, _)| !taken.contains(name)))
            }
            _ if explodes => flat.extend([(name, value)]),
            _ => flat.extend([(name, Value::Text(self.joined(&value)))]),
        }
        target::pairs(&flat)
    }
}

/// Nested members as `name[member]`.
fn bracket(name: String, value: Value, flat: &mut BTreeMap<String, Value>) {
    let nested: Vec<_> = match value {
        Value::Object(members) => members.into_iter().collect(),
        Value::List(items) if items.iter().any(|item| matches!(item, Value::Object(_))) => {
            (0..).map(|index: usize| index.to_string()).zip(items).collect()
        }
        _ => return flat.extend([(name, value)]),
    };
    nested.into_iter().for_each(|(key, value)| bracket(format!("{name}[{key}]"), value, flat));
}
