//! A JSON Schema for agent.yaml, made from the tables that the compiler reads.

use onbook_flow::{Json, JsonObject};
use serde_json::json;

use crate::keys::{self, Key, Shape};

/// A JSON Schema for agent.yaml, for editors.
pub fn schema() -> Json {
    let typed = |keys| json!({"anyOf": [{"enum": keys::TYPES}, table(keys)]});
    let mut root = table(keys::AGENT);
    root["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    root["title"] = json!("Onbook agent");
    root["definitions"] = json!({
        "variable": typed(keys::VARIABLE),
        "field": typed(keys::FIELD),
        "step": kinds(json!({"enum": keys::BARE_STEPS}), keys::STEPS),
        "node": kinds(shape(&Shape::Named("step")), keys::NODES),
    });
    root
}

fn kinds(other: Json, tables: &[&[Key]]) -> Json {
    let kind = |keys: &&[Key]| {
        let mut kind = table(keys);
        kind["type"] = json!("object");
        kind["required"] =
            keys.iter().filter(|key| key.required || key.name == keys[0].name).map(|key| key.name).collect();
        kind
    };
    json!({"anyOf": tables.iter().map(kind).chain([other]).collect::<Json>()})
}

fn table(keys: &[Key]) -> Json {
    let property = |key: &Key| {
        let mut forms = vec![shape(&key.shape)];
        forms.extend((!key.required).then(|| json!({"type": "null"})));
        (key.name.to_owned(), json!({"description": key.doc, "anyOf": forms}))
    };
    json!({
        "type": ["object", "null"],
        "properties": keys.iter().map(property).collect::<JsonObject>(),
        "required": keys.iter().filter(|key| key.required).map(|key| key.name).collect::<Json>(),
        "additionalProperties": false,
    })
}

fn shape(of: &Shape) -> Json {
    match of {
        Shape::Any => json!({}),
        Shape::Text => json!({"type": ["string", "number", "boolean"]}),
        Shape::Flag => json!({"type": "boolean"}),
        Shape::Count => json!({"type": "integer", "minimum": 0}),
        Shape::Texts => shape(&Shape::Either(&[Shape::ListOf(&Shape::Text), Shape::Text])),
        Shape::Word(words) => json!({"enum": words}),
        Shape::Steps => shape(&Shape::Either(&[Shape::ListOf(&Shape::Named("step")), Shape::Named("step")])),
        Shape::Named(name) => json!({"$ref": format!("#/definitions/{name}")}),
        Shape::Table(keys) => table(keys),
        Shape::ListOf(item) => json!({"type": "array", "items": shape(item)}),
        Shape::MapOf(value) => json!({"type": "object", "additionalProperties": shape(value)}),
        Shape::Either(forms) => json!({"anyOf": forms.iter().map(shape).collect::<Json>()}),
    }
}
