//! Requests such as the engine makes.

use std::sync::{Arc, Mutex};

use onbook_flow::model::*;
use onbook_flow::{Field, Type};
use onbook_models::Model;
use serde_json::json;

pub fn user(text: &str) -> Arc<Message> {
    Message::User(text.into()).into()
}

pub fn agent(text: &str) -> Arc<Message> {
    Message::Agent(text.into()).into()
}

/// A round in which each call returned `found it`.
pub fn round(calls: impl IntoIterator<Item = ToolCall>) -> Arc<Message> {
    Message::Calls(
        calls.into_iter().map(|call| Exchange { call, result: "found it".into(), failed: false }).collect(),
    )
    .into()
}

pub fn call(id: &str, name: &str) -> ToolCall {
    ToolCall { id: id.into(), name: name.into(), args: json!({"order": 7}), echo: None }
}

pub fn field(name: &str, ty: Type) -> Field {
    Field { name: name.into(), ty, description: None, optional: false }
}

pub fn offer(name: &str) -> Offer {
    Offer {
        name: name.into(),
        description: Some("Finds an order.".into()),
        input: vec![field("order", Type::Integer)],
    }
}

pub fn described(id: &str) -> Described {
    Described { id: id.into(), text: format!("It is about {id}.") }
}

pub fn wanted(name: &str, ty: Type) -> Wanted {
    Wanted { name: name.into(), ty, description: None, question: None, asked: false, current: None }
}

pub fn every_type() -> Vec<Type> {
    use Type::*;
    let object = Object(vec![field("street", Text), Field { optional: true, ..field("flat", Integer) }]);
    let mut types =
        vec![Text, Name, YesNo, Integer, Number, Date, Time, DateTime, Duration, Email, Phone, Dynamic];
    types.extend([Money(None), Money(Some("EUR".into())), Digits(None), Digits(Some(4)), Choice(Vec::new())]);
    types.extend([Choice(vec!["a \"b\"".into(), "c".into()]), List(object.clone().into()), object]);
    types
}

pub fn context(history: Vec<Arc<Message>>) -> Context {
    Context {
        instructions: vec!["You work for Acme.".into(), "Help with orders.".into()],
        collected: Vec::new(),
        history,
        now: "2027-03-04T10:00[UTC]".parse().unwrap(),
        locale: "en-US".into(),
        spoken: false,
    }
}

pub fn reply() -> Respond {
    let context = context(vec![user("Where is order 7?")]);
    Respond { context, purpose: Purpose::Reply, tools: Vec::new(), must_call: None, has_user: true }
}

pub fn reply_with_tools() -> Respond {
    Respond { tools: vec![offer("find"), offer("shop.refund")], ..reply() }
}

pub fn act(into: Type) -> Respond {
    Respond { purpose: Purpose::Act { instruction: "Sum it up.".into(), into: Some(into) }, ..reply() }
}

pub fn understand() -> Understand {
    Understand {
        context: context(vec![agent("Your name?")]),
        question: Some("Your name?".into()),
        reply: Some("Zoë O'Neil".into()),
        variables: vec![Wanted { asked: true, ..wanted("name", Type::Name) }, wanted("email", Type::Email)],
        intents: vec![described("answer"), described("aside")],
        judgments: Vec::new(),
        routes: Vec::new(),
        actor: None,
    }
}

/// An answer to [`understand`].
pub const UNDERSTOOD: &str = r#"{"values":{"name":"Zoë O'Neil","email":""},"intent":"answer"}"#;

/// The answer, and the pieces of text that were streamed.
pub async fn listen(model: &dyn Model, request: &Respond) -> (Result<Response, String>, Vec<String>) {
    let heard = Mutex::new(Vec::new());
    let result = model.respond(request, &|piece| heard.lock().unwrap().push(piece.to_owned())).await;
    (result.map_err(|error| error.to_string()), heard.into_inner().unwrap())
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in: {text}");
}
