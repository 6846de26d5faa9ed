//! A service's JSON Schemas, as the `input` and `output` that an author would write for them.

use std::cell::Cell;

use onbook_flow::{Json, JsonObject};
use serde_json::json;

use crate::connection::decoded;

/// Deeper objects are left dynamic, which also ends a schema that contains itself.
const DEEPEST: usize = 4;
const MOST_FIELDS: usize = 500;
const MOST_HOPS: usize = 32;
/// Schemas that one object may be composed of.
const MOST_PARTS: usize = 200;
const NAME_CHARS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Input,
    Output,
}

/// What a `$ref` within `root` stands for; `Null` when it leads nowhere.
pub(crate) fn resolve<'a>(root: &'a Json, mut node: &'a Json) -> &'a Json {
    for _ in 0..MOST_HOPS {
        let Some(reference) = node["$ref"].as_str() else { return node };
        node = follow(root, reference);
    }
    &Json::Null
}

fn follow<'a>(root: &'a Json, reference: &str) -> &'a Json {
    reference.strip_prefix('#').and_then(|pointer| root.pointer(&decoded(pointer))).unwrap_or(&Json::Null)
}

pub(crate) fn items(list: &Json) -> impl DoubleEndedIterator<Item = &Json> + Clone {
    list.as_array().into_iter().flatten()
}

/// A schema with its references followed and its `allOf` merged.
pub(crate) struct Schema<'a> {
    root: &'a Json,
    parts: Vec<&'a Json>,
    nullable: bool,
}

impl<'a> Schema<'a> {
    pub fn new(root: &'a Json, schema: &'a Json) -> Self {
        let (mut parts, mut pending, mut nullable) = (Vec::new(), vec![schema], false);
        while parts.len() < MOST_PARTS
            && let Some(part) = pending.pop()
        {
            parts.push(part);
            pending.extend(items(&part["allOf"]).rev());
            pending.extend(part["$ref"].as_str().map(|reference| follow(root, reference)));
            let (nulls, others): (Vec<_>, Vec<_>) =
                items(&part["anyOf"]).chain(items(&part["oneOf"])).partition(|each| each["type"] == "null");
            if let [only] = others[..] {
                pending.push(only);
            }
            nullable |=
                !nulls.is_empty() || part["nullable"] == true || items(&part["type"]).any(|ty| ty == "null");
        }
        Self { root, parts, nullable }
    }

    fn get(&self, key: &str) -> &'a Json {
        self.parts.iter().find_map(|part| part.get(key)).unwrap_or(&Json::Null)
    }

    /// Each with whether it may be absent or null.
    pub fn members(&self, direction: Direction) -> Vec<(&'a str, &'a Json, bool)> {
        let foreign = if direction == Direction::Input { "readOnly" } else { "writeOnly" };
        let mut members: Vec<(&str, &Json, bool)> = Vec::new();
        for (name, member) in self.parts.iter().filter_map(|part| part["properties"].as_object()).flatten() {
            let schema = Self::new(self.root, member);
            if schema.get(foreign) != true && members.iter().all(|(known, ..)| known != name) {
                let required =
                    self.parts.iter().any(|part| items(&part["required"]).any(|each| each == name));
                members.push((name, member, !required || schema.nullable));
            }
        }
        members
    }

    /// `object`, which takes any value, stands for whatever has no one type.
    fn keyword(&self) -> &'static str {
        let ty = self.get("type");
        let types: Vec<_> =
            items(ty).chain([ty]).filter_map(Json::as_str).filter(|ty| *ty != "null").collect();
        match (&types[..], self.get("format").as_str()) {
            (["string"], Some("date")) => "date",
            (["string"], Some("date-time")) => "datetime",
            (["string"], Some("email")) => "email",
            (["string"], _) => "text",
            (["integer"], _) => "integer",
            (["number"], _) => "number",
            (["boolean"], _) => "yes_no",
            (["array"], _) => "list",
            _ => "object",
        }
    }
}

/// Writes the forms of one tool's input or output.
pub(crate) struct Forms<'a> {
    root: &'a Json,
    direction: Direction,
    fields_left: Cell<usize>,
}

impl<'a> Forms<'a> {
    pub fn new(root: &'a Json, direction: Direction) -> Self {
        Self { root, direction, fields_left: Cell::new(MOST_FIELDS) }
    }

    pub fn fields(&self, schema: &'a Json, depth: usize) -> JsonObject {
        let members = Schema::new(self.root, schema).members(self.direction).into_iter();
        members
            .map(|(name, member, optional)| (name.into(), self.field(member, optional, None, depth)))
            .collect()
    }

    pub fn field(&self, json: &'a Json, optional: bool, description: Option<&str>, depth: usize) -> Json {
        self.fields_left.set(self.fields_left.get().saturating_sub(1));
        let schema = Schema::new(self.root, json);
        let is_input = self.direction == Direction::Input;
        let descends = depth < DEEPEST && self.fields_left.get() > 0;
        let options: Vec<_> = items(schema.get("enum")).filter(|option| !option.is_null()).collect();
        // A result is not held to today's options, since services add to them.
        let is_choice = is_input && options.len() > 1 && options.iter().all(|option| is_plain(option));
        let mut form = match schema.keyword() {
            "text" | "object" if is_choice => json!({ "type": "choice", "options": options }),
            "list" if descends => {
                json!({ "type": "list", "of": self.field(schema.get("items"), false, None, depth + 1) })
            }
            "list" => json!({ "type": "list", "of": "object" }),
            "object" if descends => match self.fields(json, depth + 1) {
                fields if fields.is_empty() => json!({ "type": "object" }),
                fields => json!({ "type": "object", "fields": fields }),
            },
            keyword => json!({ "type": keyword }),
        };
        if let Some(description) = description.or(schema.get("description").as_str())
            && is_input
            && !description.trim().is_empty()
        {
            form["description"] = description.trim().into();
        }
        if optional {
            form["optional"] = true.into();
        }
        if form.as_object().is_some_and(|form| form.len() == 1) { form["type"].take() } else { form }
    }
}

fn is_plain(option: &Json) -> bool {
    option.as_str().is_some_and(|text| !text.trim().is_empty() && !text.contains("{{"))
}

/// One operation, as it is written under `tools:`.
pub(crate) struct Definition<'a> {
    pub description: Option<&'a str>,
    pub input: JsonObject,
    /// Made by [`Forms::field`].
    pub output: Json,
    pub writes: bool,
    pub idempotent: bool,
    /// Such as `("mcp", {connection, tool})`.
    pub kind: (&'static str, Json),
}

impl Definition<'_> {
    /// Under a name like `name` that models take and that is not yet used.
    pub fn add_to(self, tools: &mut JsonObject, name: &str) {
        let description = self.description.map(str::trim).filter(|text| !text.is_empty());
        let entries = [
            description.map(|text| ("description", text.into())),
            (!self.input.is_empty()).then(|| ("input", self.input.into())),
            (self.output != "object").then_some(("output", self.output)),
            Some(("effect", if self.writes { "write" } else { "read" }.into())),
            (self.writes && self.idempotent).then(|| ("idempotent", true.into())),
            Some(self.kind),
        ];
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter(|word| !word.is_empty());
        let stem: String = Vec::from_iter(words).join("_").chars().take(NAME_CHARS - 4).collect();
        let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
        // `record` is the engine's own tool.
        let name = names.find(|name| !name.is_empty() && name != "record" && !tools.contains_key(name));
        tools.insert(name.unwrap_or_default(), entries.into_iter().flatten().collect());
    }
}
