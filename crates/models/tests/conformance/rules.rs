//! The mocks do refuse what the services refuse. `extra` serves to spoil a good request.

use serde_json::{Map, Value, json};

use crate::mock::*;
use crate::requests::*;

cases!(refuses_broken_conversations);
cases!(refuses_schemas_outside_its_subset for OpenAi, Anthropic, Gemini; Ollama: "Ollama does not read `strict`");

async fn assert_refused(service: Service, extra: Value, rule: &str) {
    let mock = Mock::start(service, []).await;
    assert_has(
        mock.model_with(json!({"extra": extra})).understand(&understand()).await.unwrap_err(),
        "status 400",
    );
    assert_has(mock.take_refusals().concat(), rule);
}

async fn refuses_broken_conversations(service: Service) {
    let spoilt = match service {
        Service::OpenAi | Service::Ollama => {
            let user = json!({"role": "user", "content": "a"});
            let call = json!({"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{}"}}]});
            [
                (json!({"messages": [user, user]}), "alternate"),
                (json!({"messages": [user, call, user]}), "every call"),
                (json!({"messages": [user, {"role": "tool", "tool_call_id": "c"}]}), "must answer a call"),
                (json!({"model": null}), "required"),
            ]
        }
        Service::Anthropic => {
            let user = json!({"role": "user", "content": "a"});
            let call = json!({"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {}}]});
            [
                (json!({"messages": [user, user]}), "alternate"),
                (json!({"messages": [user, call, user]}), "results must open"),
                (json!({"messages": [user, {"role": "assistant", "content": "b"}]}), "last message"),
                (json!({"max_tokens": null}), "required"),
            ]
        }
        Service::Gemini => {
            let user = json!({"role": "user", "parts": [{"text": "a"}]});
            let call = |signature| json!({"role": "model", "parts": [{"functionCall": {"name": "f", "args": {}}, "thoughtSignature": signature}]});
            [
                (json!({"contents": [user, user]}), "alternate"),
                (json!({"contents": [user, call(SIGNATURE), user]}), "responses next"),
                (json!({"contents": [user, call("altered")]}), "thought signature"),
                (json!({"stream": true}), "unknown member"),
            ]
        }
    };
    for (extra, rule) in spoilt {
        assert_refused(service, extra, rule).await;
    }
}

async fn refuses_schemas_outside_its_subset(service: Service) {
    let many = |count, schema: Value| json!({"properties": (0..count).map(|number| (format!("p{number}"), schema.clone())).collect::<Map<_, _>>()});
    let intent = |schema: Value| json!({"properties": {"intent": schema}});
    let mut spoilt =
        vec![(intent(json!({"allOf": []})), "allOf"), (intent(json!({"$ref": "#/none"})), "nowhere")];
    spoilt.extend(match service {
        Service::Gemini => [
            (intent(json!({"pattern": "a"})), "pattern"),
            (intent(json!({"const": "a"})), "const"),
            (intent(json!({"$ref": "#"})), "`type`"),
        ],
        Service::Anthropic => [
            (json!({"additionalProperties": true}), "must be false"),
            (many(25, json!({"type": "string"})), "24 optional"),
            (many(17, json!({"type": ["string", "null"]})), "16 union"),
        ],
        _ => [
            (json!({"additionalProperties": true}), "must be false"),
            (many(1, json!({"type": "string"})), "must be required"),
            (intent(json!({"enum": Vec::from_iter(0..1001)})), "1000 enum"),
        ],
    });
    for (schema, rule) in spoilt {
        let extra = match service {
            Service::Anthropic => json!({"output_config": {"format": {"schema": schema}}}),
            Service::Gemini => json!({"generationConfig": {"responseJsonSchema": schema}}),
            _ => json!({"response_format": {"json_schema": {"schema": schema}}}),
        };
        assert_refused(service, extra, rule).await;
    }
}
