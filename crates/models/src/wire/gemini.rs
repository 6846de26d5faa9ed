//! Gemini's `generateContent`.

use onbook_flow::{Json, JsonObject};
use reqwest::Url;

use super::{Sampling, Wire, count, declaration, items, object, text};
use crate::Tokens;
use crate::draft::{Draft, DraftCall, Finish};
use crate::endpoint::Endpoint;
use crate::fault::Fault;
use crate::prompt::{PastCall, Prompt, Turn};

const SIGNATURE: &str = "thoughtSignature";
/// Google's stand-in signature, for a call that another model made.
const UNSIGNED: &str = "skip_thought_signature_validator";

pub(super) struct Gemini {
    pub sampling: Sampling,
}

/// Google's lists name models with a prefix.
pub(crate) fn model_id(endpoint: &Endpoint) -> &str {
    endpoint.model.trim_start_matches("models/")
}

pub(crate) fn method_url(endpoint: &Endpoint, method: &str) -> Url {
    endpoint.url(&["models", &format!("{}:{method}", model_id(endpoint))])
}

impl Wire for Gemini {
    fn url(&self, endpoint: &Endpoint, streamed: bool) -> Url {
        if !streamed {
            return method_url(endpoint, "generateContent");
        }
        let mut url = method_url(endpoint, "streamGenerateContent");
        url.query_pairs_mut().append_pair("alt", "sse");
        url
    }

    fn body(&self, prompt: Prompt) -> Json {
        let system = object! {"parts": [object! {"text": prompt.system()}]};
        let mut contents = Vec::with_capacity(prompt.turns.len());
        for turn in prompt.turns {
            match turn {
                Turn::User(parts) => {
                    let parts: Json = parts.into_iter().map(|text| object! {"text": text}).collect();
                    contents.push(object! {"role": "user", "parts": parts});
                }
                Turn::Agent { text, calls } => write_agent(&mut contents, text, calls),
            }
        }
        let mut generation = serde_json::json!({});
        self.sampling.write(&mut generation, "maxOutputTokens");
        if let Some(schema) = prompt.schema {
            generation["responseMimeType"] = "application/json".into();
            generation["responseJsonSchema"] = schema;
        }
        let mut body =
            object! {"systemInstruction": system, "contents": contents, "generationConfig": generation};
        if !prompt.tools.is_empty() {
            let tools: Json =
                prompt.tools.into_iter().map(|tool| declaration(tool, "parametersJsonSchema")).collect();
            body["tools"] = [object! {"functionDeclarations": tools}].into();
        }
        if prompt.must_call {
            body["toolConfig"] = object! {"functionCallingConfig": object! {"mode": "ANY"}};
        }
        body
    }

    fn reconcile(&self, body: &mut JsonObject) {
        if !body.contains_key("tools") {
            body.shift_remove("toolConfig");
        }
    }

    fn read(&self, answer: &Json, draft: &mut Draft) -> Result<(), Fault> {
        if let usage @ Json::Object(_) = &answer["usageMetadata"] {
            draft.tokens = Tokens {
                input: count(usage, &["promptTokenCount"]),
                output: count(usage, &["candidatesTokenCount", "thoughtsTokenCount"]),
                cached: count(usage, &["cachedContentTokenCount"]),
            };
        }
        let candidate = &answer["candidates"][0];
        for part in items(&candidate["content"]["parts"]) {
            if let Some(call) = part.get("functionCall") {
                let echoed = [(SIGNATURE, part.get(SIGNATURE)), ("id", call.get("id"))];
                draft.calls.push(DraftCall {
                    index: None,
                    id: text(&call["id"]).to_owned(),
                    name: text(&call["name"]).to_owned(),
                    arguments: call["args"].to_string(),
                    echo: echoed
                        .into_iter()
                        .filter_map(|(key, value)| Some((key.into(), value?.clone())))
                        .collect(),
                });
            } else if part["thought"] != true {
                draft.text.push_str(text(&part["text"]));
            }
        }
        let blocked = answer["promptFeedback"].get("blockReason");
        draft.finish = Some(match text(blocked.unwrap_or(&candidate["finishReason"])) {
            "" | "FINISH_REASON_UNSPECIFIED" => return Ok(()),
            "STOP" => Finish::Complete,
            "MAX_TOKENS" => Finish::Truncated,
            reason if blocked.is_none() && (reason == "OTHER" || reason.contains("_CALL")) => {
                return Err(Fault::passing("could not finish its answer").saying(reason));
            }
            reason => {
                draft.refusal = reason.to_owned();
                Finish::Refused
            }
        });
        draft.closed = true;
        Ok(())
    }

    fn calls_need_tools(&self) -> bool {
        true
    }
}

/// All of a round's calls, then all of its responses.
fn write_agent(contents: &mut Vec<Json>, text: String, calls: Vec<PastCall>) {
    let mut parts = Vec::from_iter((!text.is_empty()).then(|| object! {"text": text}));
    let mut responses = Vec::with_capacity(calls.len());
    for call in calls {
        let echoed = |key| call.echo.and_then(|echo| echo.get(key)).cloned();
        let outcome = if call.failed {
            object! {"error": call.result}
        } else {
            object! {"output": call.result}
        };
        let mut part = object! {"functionCall": object! {"name": call.name.as_str(), "args": call.args}};
        let mut response = object! {"name": call.name, "response": outcome};
        if let Some(id) = echoed("id") {
            part["functionCall"]["id"] = id.clone();
            response["id"] = id;
        }
        // Of parallel calls, only the first is signed.
        if let Some(signature) = echoed(SIGNATURE).or_else(|| responses.is_empty().then(|| UNSIGNED.into())) {
            part[SIGNATURE] = signature;
        }
        parts.push(part);
        responses.push(object! {"functionResponse": response});
    }
    contents.push(object! {"role": "model", "parts": parts});
    if !responses.is_empty() {
        contents.push(object! {"role": "user", "parts": responses});
    }
}
