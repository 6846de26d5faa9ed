//! The forms in which a type is written, for variables and for the members of objects alike.

use onbook_flow::{Field, Type};

use crate::compiler::Compiler;
use crate::expr::types::list_of;
use crate::keys::{self, Key};
use crate::read::Fields;
use crate::source::Problem;
use crate::variables::computed_options;
use crate::yaml::Node;

const DEEPEST: u32 = 12;

/// The keys that belong to one type, and imply it when `type` is left out.
const DETAILS: [(&str, &str); 5] = [
    ("options", "choice"),
    ("currency", "money"),
    ("length", "digits"),
    ("of", "list"),
    ("fields", "object"),
];

impl Compiler {
    /// A type's name alone, or a map with the keys of `table`. What cannot be read is `Dynamic`.
    pub fn type_form(&mut self, node: &Node, table: &'static [Key], depth: u32) -> (Type, Fields) {
        let fields = match node.as_text() {
            Some(_) => Fields::at(node.span),
            None if node.as_map().is_none() => {
                let problem = Problem::new(node.span, "expected a type, found a list");
                self.error(
                    problem.help("write `{type: choice, options: [a, b]}` or `{type: list, of: text}`"),
                );
                return (Type::Dynamic, Fields::at(node.span));
            }
            None => self.fields(node, table, "this type"),
        };
        let may_compute = table.iter().any(|key| key.name == "label");
        let ty =
            self.read_type(node.as_text().map(|_| node).or(fields.get("type")), &fields, may_compute, depth);
        (ty.unwrap_or(Type::Dynamic), fields)
    }

    fn type_name(&mut self, name: &Node) -> Option<&'static str> {
        let ours = match name.spelling() {
            "string" | "str" => "text",
            "bool" | "boolean" => "yes_no",
            "int" => "integer",
            "float" | "double" | "decimal" => "number",
            "enum" => "choice",
            "array" => "list",
            "map" | "dict" | "json" | "any" => "object",
            "timestamp" => "datetime",
            _ => return self.word(name, keys::TYPES, "type"),
        };
        self.error(
            Problem::new(name.span, format!("unknown type `{}`", name.spelling()))
                .help(format!("did you mean `{ours}`?")),
        );
        Some(ours)
    }

    fn read_type(
        &mut self,
        name: Option<&Node>,
        fields: &Fields,
        may_compute: bool,
        depth: u32,
    ) -> Option<Type> {
        if depth > DEEPEST {
            return self.refuse(Problem::new(
                fields.span,
                format!("this type is nested deeper than the limit of {DEEPEST} levels"),
            ));
        }
        let given = || DETAILS.iter().filter(|(key, _)| fields.get(key).is_some());
        let word = match name {
            Some(name) => self.type_name(name)?,
            None if fields.incomplete => return None,
            None => given().next().map_or("text", |(_, word)| word),
        };
        if word == "list" && fields.get("options").is_some() && given().count() == 1 {
            return self.read_type(None, fields, may_compute, depth + 1).map(list_of);
        }
        for (key, owner) in given().filter(|(_, owner)| *owner != word) {
            self.error(Problem::new(
                fields.key(key),
                format!("`{key}` is for the type `{owner}`, not `{word}`"),
            ));
        }
        Some(match word {
            "text" => Type::Text,
            "name" => Type::Name,
            "yes_no" => Type::YesNo,
            "integer" => Type::Integer,
            "number" => Type::Number,
            "date" => Type::Date,
            "time" => Type::Time,
            "datetime" => Type::DateTime,
            "email" => Type::Email,
            "phone" => Type::Phone,
            "digits" => Type::Digits(fields.get("length").and_then(|length| self.count(length, 1))),
            "money" => Type::Money(fields.get("currency").and_then(|node| {
                let code = node.spelling();
                match code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_alphabetic()) {
                    true => Some(code.to_ascii_uppercase()),
                    false => self.expected("a three-letter currency code, such as `USD`", node),
                }
            })),
            "choice" if may_compute && computed_options(fields).is_some() => Type::Dynamic,
            "choice" if crate::read::items(fields.get("options")).is_empty() => {
                let problem = Problem::new(fields.key("type"), "a choice needs `options`");
                return self.refuse(
                    (!fields.incomplete).then(|| problem.help("write `{type: choice, options: [a, b]}`"))?,
                );
            }
            "choice" => Type::Choice(self.distinct_texts(fields.get("options"))),
            "list" => list_of(
                fields.get("of").map_or(Type::Dynamic, |of| self.type_form(of, keys::FIELD, depth + 1).0),
            ),
            _ => fields
                .get("fields")
                .map_or(Type::Dynamic, |members| Type::Object(self.members(Some(members), depth + 1))),
        })
    }

    pub fn members(&mut self, node: Option<&Node>, depth: u32) -> Vec<Field> {
        let entries = self.entries(node);
        let member = |(name, form): &(Node, Node)| {
            let (ty, fields) = self.type_form(form, keys::FIELD, depth);
            let (description, optional) =
                (self.string(fields.get("description")), self.flag(fields.get("optional")));
            Field { name: name.spelling().to_owned(), ty, description, optional }
        };
        entries.iter().map(member).collect()
    }

    /// A tool's `output`: the members of an object, or else a type. `{type: text}` is an object with one member.
    pub fn output(&mut self, node: &Node) -> Type {
        let word = node.entry("type").map(|(_, word)| word.spelling());
        let is_type = DETAILS.iter().any(|(key, owner)| word == Some(owner) && node.entry(key).is_some());
        match node.as_map() {
            Some([]) => Type::Dynamic,
            Some([_]) if matches!(word, Some("list" | "object")) => self.type_form(node, keys::FIELD, 0).0,
            Some(_) if !is_type => Type::Object(self.members(Some(node), 0)),
            _ => self.type_form(node, keys::FIELD, 0).0,
        }
    }
}
