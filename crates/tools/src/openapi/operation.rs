//! The operations of a document, and the inputs that each takes.

use onbook_flow::Json;
use serde_json::json;

use crate::definition::{Definition, Direction, Forms, Schema, items, resolve};
use crate::http::Service;
use crate::http::request::{FORM, is_json};

const METHODS: [&str; 7] = ["get", "head", "options", "post", "put", "patch", "delete"];
const KEY_HEADER: &str = "idempotency-key";
/// Onbook sets the last; OpenAPI says to ignore the others as parameters.
const OWN_HEADERS: [&str; 4] = ["accept", "authorization", "content-type", KEY_HEADER];

#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    root: &'a Json,
    pub method: &'static str,
    pub path: &'a str,
    /// What the operations of this path share.
    shared: &'a Json,
    spec: &'a Json,
}

pub(super) struct Input<'a> {
    /// The tool's name for it: the service's, after its place where two have the same.
    pub argument: String,
    pub name: &'a str,
    pub place: Place,
    /// The parameter; `Null` for the body and its members.
    pub spec: &'a Json,
    schema: &'a Json,
    pub optional: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Path,
    Query,
    Header,
    Cookie,
    Member,
    Body,
}

pub(super) struct Body<'a> {
    pub media: &'a str,
    schema: &'a Json,
    pub required: bool,
}

impl<'a> Operation<'a> {
    pub fn all(root: &'a Json) -> impl Iterator<Item = Self> {
        let paths = root["paths"].as_object().into_iter().flatten().filter(|(path, _)| path.starts_with('/'));
        paths.flat_map(move |(path, shared)| {
            let shared = resolve(root, shared);
            let operation = move |method| {
                Some(Self { root, method, path, shared, spec: resolve(root, shared.get(method)?) })
            };
            METHODS.into_iter().filter_map(operation)
        })
    }

    /// By its `operationId`, or as `GET /pets/{id}`.
    pub fn named(root: &'a Json, name: &str) -> Result<Self, String> {
        let (method, path) = name.split_once(' ').unwrap_or_default();
        let mut found = Self::all(root).filter(|each| {
            each.spec["operationId"] == name
                || (each.path == path.trim() && each.method.eq_ignore_ascii_case(method))
        });
        match (found.next(), found.next()) {
            (Some(operation), None) => Ok(operation),
            (None, _) => Err(format!("the document has no operation `{name}`")),
            (Some(first), _) => {
                Err(format!("several operations are named `{name}`; write one as `{}`", first.route()))
            }
        }
    }

    pub fn name(&self) -> String {
        self.spec["operationId"].as_str().map_or_else(|| self.route(), Into::into)
    }

    fn route(&self) -> String {
        format!("{} {}", self.method.to_uppercase(), self.path)
    }

    /// The operation's own come first, and so override those of its path.
    fn parameters(&self) -> impl Iterator<Item = &'a Json> {
        let root = self.root;
        items(&self.spec["parameters"])
            .chain(items(&self.shared["parameters"]))
            .map(move |each| resolve(root, each))
    }

    pub fn has_broken_reference(&self) -> bool {
        let body = self.spec.get("requestBody").map(|body| resolve(self.root, body));
        self.parameters().chain(body).any(Json::is_null)
    }

    pub fn body(&self) -> Option<Body<'a>> {
        let body = resolve(self.root, &self.spec["requestBody"]);
        let (media, schema) = content(body)?;
        Some(Body { media, schema, required: body["required"] == true })
    }

    /// Without what the connection supplies, which no argument can replace.
    pub fn inputs(&self, service: &Service) -> Vec<Input<'a>> {
        let mut inputs: Vec<Input> = Vec::new();
        let mut add = |name: &'a str, place, word: &str, spec, schema, optional| {
            if !inputs.iter().any(|input| (input.name, input.place) == (name, place)) {
                let taken = inputs.iter().any(|input| input.argument == name);
                let argument = if taken { format!("{word}_{name}") } else { name.to_owned() };
                inputs.push(Input { argument, name, place, spec, schema, optional });
            }
        };
        for spec in self.parameters() {
            let (Some(name), Some(word)) = (spec["name"].as_str(), spec["in"].as_str()) else { continue };
            let is_set = |header: &str| service.headers.contains_key(header) || OWN_HEADERS.contains(&header);
            let place = match word {
                "path" => Place::Path,
                "query" if service.base.query_pairs().all(|(given, _)| given != name) => Place::Query,
                "header" if !is_set(&name.to_lowercase()) => Place::Header,
                "cookie" if !is_set("cookie") => Place::Cookie,
                _ => continue,
            };
            let schema = content(spec).map_or(&spec["schema"], |(_, schema)| schema);
            add(name, place, word, spec, schema, place != Place::Path && spec["required"] != true);
        }
        if let Some(body) = self.body() {
            let members = Schema::new(self.root, body.schema).members(Direction::Input);
            // Members beside a choice of shapes are only a part of the body.
            let varies =
                ["oneOf", "anyOf"].iter().any(|key| resolve(self.root, body.schema).get(key).is_some());
            if members.is_empty() || (varies && resolve(self.root, body.schema).get("properties").is_some()) {
                add("body", Place::Body, "request", &Json::Null, body.schema, !body.required);
            } else {
                for (name, schema, optional) in members {
                    add(name, Place::Member, "body", &Json::Null, schema, optional);
                }
            }
        }
        inputs
    }

    pub fn definition(&self, service: &Service, connection: &str) -> Definition<'a> {
        let forms = Forms::new(self.root, Direction::Input);
        let input = self.inputs(service).into_iter().map(|input| {
            (input.argument, forms.field(input.schema, input.optional, input.spec["description"].as_str(), 0))
        });
        let responses = self.spec["responses"].as_object().into_iter().flatten();
        let results: Vec<_> = (responses.filter(|(status, _)| status.starts_with('2')))
            .map(|(_, response)| {
                content(resolve(self.root, response)).map_or(&Json::Null, |(_, schema)| schema)
            })
            .collect();
        // A type that fits only some successes would make the others fail.
        let result = results.first().filter(|first| results.iter().all(|other| other == *first));
        let name = Self::named(self.root, &self.name()).map_or_else(|_| self.route(), |_| self.name());
        Definition {
            description: self.spec["summary"].as_str().or(self.spec["description"].as_str()),
            input: input.collect(),
            output: Forms::new(self.root, Direction::Output).field(
                result.unwrap_or(&&Json::Null),
                false,
                None,
                0,
            ),
            writes: !matches!(self.method, "get" | "head" | "options"),
            idempotent: (self.parameters().filter_map(|each| each["name"].as_str()))
                .any(|name| name.eq_ignore_ascii_case(KEY_HEADER)),
            kind: ("openapi", json!({ "connection": connection, "operation": name })),
        }
    }
}

/// The media type that suits best, with its schema.
fn content(of: &Json) -> Option<(&str, &Json)> {
    let rank = |media: &str| match media.parse::<mime::Mime>() {
        Ok(media) if media.essence_str() == "application/json" => 0,
        Ok(media) if is_json(&media) => 1,
        Ok(media) if media.essence_str() == FORM => 2,
        Ok(media) if media.essence_str() == "text/plain" => 3,
        _ => 4,
    };
    let (media, content) = of["content"].as_object()?.iter().min_by_key(|(media, _)| rank(media))?;
    Some((if media.contains('*') { "application/json" } else { media }, &content["schema"]))
}
