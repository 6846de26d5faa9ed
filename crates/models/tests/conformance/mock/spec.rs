//! OpenAI's own OpenAPI document as an oracle, when a copy is beside the repository.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Verdict;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/specs/openai.openapi.json");

static SPEC: LazyLock<Option<(boon::Schemas, HashMap<String, boon::SchemaIndex>)>> = LazyLock::new(|| {
    let Ok(bytes) = std::fs::read(PATH) else {
        eprintln!("skipped: the checks against OpenAI's spec, which is absent");
        return None;
    };
    let mut document: Value = serde_json::from_slice(&bytes).unwrap();
    allow_nulls(&mut document);
    let names = Vec::from_iter(document["components"]["schemas"].as_object().unwrap().keys().cloned());
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:spec", document).unwrap();
    let used = ["CreateChatCompletion", "CreateEmbedding", "ErrorResponse"];
    let compiled =
        names.into_iter().filter(|name| used.iter().any(|start| name.starts_with(start))).map(|name| {
            let index =
                compiler.compile(&format!("urn:spec#/components/schemas/{name}"), &mut schemas).unwrap();
            (name, index)
        });
    let compiled = compiled.collect();
    Some((schemas, compiled))
});

/// The document says that it is OpenAPI 3.1, but uses 3.0's `nullable`.
fn allow_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(allow_nulls),
        Value::Object(members) => {
            members.values_mut().for_each(allow_nulls);
            if members.remove("nullable") == Some(true.into()) {
                *value = json!({"anyOf": [value.take(), {"type": "null"}]});
            }
        }
        _ => {}
    }
}

/// So that no test's time-out runs while the document is compiled.
pub fn load() {
    LazyLock::force(&SPEC);
}

pub fn check(schema: &str, value: &Value) -> Verdict {
    let Some((schemas, indexes)) = &*SPEC else { return Ok(()) };
    schemas.validate(value, indexes[schema]).map_err(|error| format!("not a {schema}: {error:#}"))
}

pub fn checked(schema: &str, value: Value) -> Value {
    check(schema, &value).unwrap();
    value
}

#[test]
fn the_spec_refuses_a_wrong_chunk() {
    if SPEC.is_some() {
        assert!(check("CreateChatCompletionStreamResponse", &json!({"choices": []})).is_err());
    }
}
