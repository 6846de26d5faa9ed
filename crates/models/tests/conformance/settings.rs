//! What an entry under `models` changes in a request.

use onbook_flow::model::Respond;
use serde_json::json;

use crate::mock::*;
use crate::requests::*;

cases!(
    sends_sampling_only_when_set,
    merges_extra,
    sends_a_key_only_in_its_header,
    keeps_extra_from_breaking_other_requests
);

async fn sends_sampling_only_when_set(service: Service) {
    let (cap, temperature) = match service {
        Service::OpenAi => ("/max_completion_tokens", "/temperature"),
        Service::Ollama | Service::Anthropic => ("/max_tokens", "/temperature"),
        Service::Gemini => ("/generationConfig/maxOutputTokens", "/generationConfig/temperature"),
    };
    let mock = Mock::start(service, ["One", "Two"].map(says)).await;
    mock.respond(&reply()).await.unwrap();
    listen(&*mock.model_with(json!({"max_tokens": 50, "temperature": 0.5})), &reply()).await.0.unwrap();
    let sent = |index| json!([mock.body(index).pointer(cap), mock.body(index).pointer(temperature)]);
    assert_eq!(sent(0), json!([(service == Service::Anthropic).then_some(8192), null]));
    assert_eq!(sent(1), json!([50, 0.5]));
}

async fn merges_extra(service: Service) {
    let (extra, added, kept, removed) = match service {
        Service::Gemini => (
            json!({"generationConfig": {"topP": 0.5, "temperature": null}}),
            "/generationConfig/topP",
            "/generationConfig/responseJsonSchema",
            "/generationConfig/temperature",
        ),
        _ => (json!({"top_p": 0.5, "temperature": null}), "/top_p", "/messages", "/temperature"),
    };
    let mock = Mock::start(service, [says(UNDERSTOOD)]).await;
    mock.model_with(json!({"temperature": 1, "extra": extra})).understand(&understand()).await.unwrap();
    assert_eq!(
        [added, kept, removed].map(|place| mock.body(0).pointer(place).is_some()),
        [true, true, false]
    );
}

async fn sends_a_key_only_in_its_header(service: Service) {
    let mock = Mock::start(service, [says("Hello")]).await;
    mock.respond(&reply()).await.unwrap();
    let request = mock.requests().remove(0);
    assert!(!request.path.contains(KEY) && !request.body.to_string().contains(KEY));
    let keys = request.headers.values().filter(|value| value.contains(KEY) || value.contains("Bearer"));
    assert_eq!(keys.count(), usize::from(service != Service::Ollama));
}

async fn keeps_extra_from_breaking_other_requests(service: Service) {
    let extra = match service {
        Service::Anthropic => {
            json!({"thinking": {"type": "enabled", "budget_tokens": 1024}, "stream": false})
        }
        Service::Gemini => json!({"toolConfig": {"functionCallingConfig": {"mode": "VALIDATED"}}}),
        _ => json!({"parallel_tool_calls": false, "stream": false}),
    };
    let mock =
        Mock::start(service, [says("Hello"), Step::Say(Said::default().call("find", r#"{"order":7}"#))])
            .await;
    let model = mock.model_with(json!({"extra": extra}));
    assert_eq!(listen(&*model, &reply()).await.1.concat(), "Hello");
    let owed = Respond { must_call: Some("find".into()), ..reply_with_tools() };
    assert_eq!(listen(&*model, &owed).await.0.unwrap().calls[0].args, json!({"order": 7}));
    for (member, value) in extra.as_object().unwrap() {
        assert_eq!(&mock.body(1)[member], value);
    }
}
