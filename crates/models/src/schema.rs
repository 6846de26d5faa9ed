//! JSON Schemas for typed fields, in the subset that every provider takes.

use onbook_flow::{Field, Json, JsonObject, Type};
use serde_json::json;

/// The schema of an object with these fields, such as a tool's input. Values that fit it are in the canonical
/// forms that `Value::fit` reads.
pub fn json_schema(fields: &[Field]) -> Json {
    let properties: JsonObject = fields
        .iter()
        .map(|field| (field.name.clone(), type_schema(&field.ty, field.description.as_deref())))
        .collect();
    let required: Vec<_> = fields.iter().filter(|field| !field.optional).map(|field| &field.name).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub(crate) fn type_schema(ty: &Type, description: Option<&str>) -> Json {
    let mut schema = match ty {
        Type::YesNo => json!({"type": "boolean"}),
        Type::Integer => json!({"type": "integer"}),
        Type::Number | Type::Money(_) => json!({"type": "number"}),
        Type::Choice(options) if !options.is_empty() => json!({"type": "string", "enum": options}),
        Type::List(item) => json!({"type": "array", "items": type_schema(item, None)}),
        Type::Object(fields) => json_schema(fields),
        // llama.cpp allows no other members unless it is told to.
        Type::Dynamic => json!({"type": "object", "additionalProperties": true}),
        _ => json!({"type": "string"}),
    };
    let notes: Vec<_> = description.map(str::to_owned).into_iter().chain(canonical_form(ty)).collect();
    if !notes.is_empty() {
        schema["description"] = notes.join(" ").into();
    }
    schema
}

/// Said in words, since providers disagree on `format` and `pattern`.
fn canonical_form(ty: &Type) -> Option<String> {
    Some(match ty {
        Type::Money(Some(currency)) => format!("An amount in {currency}."),
        Type::Date => "A date, as YYYY-MM-DD.".into(),
        Type::Time => "A time, as 24-hour HH:MM.".into(),
        Type::DateTime => "A local date and time, as YYYY-MM-DDTHH:MM:SS.".into(),
        Type::Duration => "A duration, such as 1h 30m.".into(),
        Type::Email => "An email address.".into(),
        Type::Phone => "A phone number.".into(),
        Type::Digits(Some(length)) => format!("Exactly {length} digits."),
        Type::Digits(None) => "Digits only.".into(),
        _ => return None,
    })
}
