//! The parts of JSON Schema that each provider takes.

use serde_json::Value;

use super::{Verdict, items, only_members, rule, text};

/// `root` and every schema inside it, each with its depth.
fn nodes(root: &Value, depth: usize) -> Vec<(&Value, usize)> {
    let named = ["properties", "$defs"].into_iter().filter_map(|key| root[key].as_object());
    let inner =
        named.flat_map(|schemas| schemas.values()).chain(root.get("items")).chain(items(&root["anyOf"]));
    [(root, depth)].into_iter().chain(inner.flat_map(|schema| nodes(schema, depth + 1))).collect()
}

fn properties(schema: &Value) -> impl Iterator<Item = &str> {
    schema["properties"].as_object().into_iter().flat_map(|members| members.keys().map(String::as_str))
}

fn optional(schema: &Value) -> usize {
    properties(schema)
        .filter(|name| !items(&schema["required"]).iter().any(|required| required == name))
        .count()
}

/// What holds for any schema that a provider is given.
pub fn well_formed(root: &Value) -> Verdict {
    rule(root["type"] == "object" && root.get("anyOf").is_none(), "a schema's root must be an object")?;
    nodes(root, 1).into_iter().try_for_each(|(schema, _)| {
        let target = schema["$ref"].as_str().map(|path| root.pointer(path.trim_start_matches('#')));
        rule(target.is_none_or(|target| target.is_some()), "a $ref leads nowhere")?;
        rule(schema["type"] != "array" || schema["items"].is_object(), "an array needs `items`")?;
        rule(schema["enum"].as_array().is_none_or(|values| !values.is_empty()), "an enum is empty")?;
        let declared = |name| schema["properties"].get(text(name)).is_some();
        rule(items(&schema["required"]).iter().all(declared), "a required property is not declared")
    })
}

fn closed(root: &Value, keywords: &str) -> Verdict {
    well_formed(root)?;
    nodes(root, 1).into_iter().try_for_each(|(schema, _)| {
        only_members(schema, &format!("type description properties required additionalProperties items enum const anyOf $defs $ref format pattern {keywords}"))?;
        rule(schema["type"] != "object" || schema["additionalProperties"] == false, "additionalProperties must be false")
    })
}

pub fn openai_strict(root: &Value) -> Verdict {
    closed(root, "minimum maximum multipleOf minItems maxItems")?;
    let (mut members, mut values, mut chars) = (0, 0, 0);
    for (schema, depth) in nodes(root, 1) {
        rule(depth <= 10, "a schema may have 10 levels")?;
        rule(optional(schema) == 0, "every property must be required")?;
        let options = items(&schema["enum"]);
        let option_chars: usize = options.iter().map(|option| text(option).len()).sum();
        rule(options.len() <= 250 || option_chars <= 15_000, "a long enum may have 15,000 characters")?;
        members += properties(schema).count();
        values += options.len();
        chars += option_chars + properties(schema).map(str::len).sum::<usize>();
    }
    rule(members <= 5000, "a schema may have 5000 properties")?;
    rule(values <= 1000, "a schema may have 1000 enum values")?;
    rule(chars <= 120_000, "a schema may have 120,000 characters of names and values")
}

pub fn anthropic_strict(root: &Value) -> Verdict {
    closed(root, "title")?;
    let all = nodes(root, 1);
    rule(
        all.iter().map(|(schema, _)| optional(schema)).sum::<usize>() <= 24,
        "at most 24 optional parameters",
    )?;
    let unions = all.iter().filter(|(schema, _)| schema["type"].is_array() || schema["anyOf"].is_array());
    rule(unions.count() <= 16, "at most 16 union-typed parameters")
}

pub fn gemini(root: &Value) -> Verdict {
    well_formed(root)?;
    nodes(root, 1).into_iter().try_for_each(|(schema, _)| {
        if schema.get("$ref").is_some() {
            return only_members(schema, "$ref $id $defs $anchor");
        }
        only_members(
            schema,
            "$id $defs $anchor type format title description enum items prefixItems minItems maxItems minimum \
             maximum anyOf oneOf properties additionalProperties required propertyOrdering",
        )
    })
}
