//! Vectors for texts.

use onbook_models::{Operation, embedder, metered};
use serde_json::json;

use crate::mock::*;
use crate::requests::assert_has;

cases!(embeds_in_order_within_the_limits for OpenAi, Ollama, Gemini; Anthropic: "Anthropic has no embeddings");
cases!(refuses_the_wrong_vectors for OpenAi, Ollama, Gemini; Anthropic: "Anthropic has no embeddings");
cases!(retries_and_applies_extra for OpenAi, Ollama, Gemini; Anthropic: "Anthropic has no embeddings");

async fn embeds_in_order_within_the_limits(service: Service) {
    let mock = Mock::start(service, vec![Step::Vectors; 99]).await;
    let embedder = embedder(&mock.config(json!({}))).unwrap();
    assert_eq!((embedder.embed(&[]).await.unwrap().len(), mock.count()), (0, 0));
    let lengths: Vec<usize> = (1..2100).chain([8000; 100]).collect();
    let mut texts: Vec<_> = lengths.iter().map(|length| "x".repeat(*length)).collect();
    texts.push(String::new());
    let vectors = embedder.embed(&texts).await.unwrap();
    assert_eq!(vectors.len(), texts.len());
    assert!(lengths.iter().zip(&vectors).all(|(length, vector)| *vector == [*length as f32, 0.5]));
}

async fn refuses_the_wrong_vectors(service: Service) {
    let (list, member) =
        if service == Service::Gemini { ("embeddings", "values") } else { ("data", "embedding") };
    for (answer, told) in [
        (json!({list: [{member: [1]}]}), "one vector"),
        (json!({list: [{member: [1]}, {member: [1, 2]}]}), "one vector"),
        (json!({list: [{member: []}, {member: []}]}), "one vector"),
        (json!({list: [{member: [1], "index": 1}, {member: [2], "index": 1}]}), "one vector"),
        (json!({"error": {"code": 400, "message": "Too long"}}), "Too long"),
        (json!({"ok": true}), "`base_url`"),
    ] {
        let mock = Mock::start(service, [Step::Raw("application/json", answer.to_string())]).await;
        let embedder = embedder(&mock.config(json!({}))).unwrap();
        assert_has(embedder.embed(&["a".into(), "b".into()]).await.unwrap_err(), told);
    }
}

async fn retries_and_applies_extra(service: Service) {
    let mock = Mock::start(service, [Step::error(503, "Busy"), Step::Vectors]).await;
    let member = if service == Service::Gemini { "outputDimensionality" } else { "dimensions" };
    let short = embedder(&mock.config(json!({"extra": {member: 2}}))).unwrap();
    let (vectors, usage) = metered(short.embed(&["abc".into()])).await;
    assert_eq!(vectors.unwrap(), [[3.0, 0.5]]);
    assert_has(mock.body(1), &format!("\"{member}\":2"));
    assert_ne!(short.name(), embedder(&mock.config(json!({}))).unwrap().name());
    let counted = if service == Service::Gemini { 0 } else { 100 };
    assert_eq!((usage.calls[0].operation, usage.tokens().input), (Operation::Embed, counted));
}

#[tokio::test]
async fn anthropic_is_refused_with_the_alternatives() {
    let mock = Mock::start(Service::Anthropic, []).await;
    assert_has(embedder(&mock.config(json!({}))).err().unwrap(), "openai or gemini");
}
