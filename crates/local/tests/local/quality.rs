//! What the default model is expected to get right. Run with `cargo test -p onbook-local -- --ignored`.

use std::sync::LazyLock;

use onbook_flow::model::{Answer, Exchange, ToolCall};
use onbook_models::Model;
use serde_json::json;

use crate::*;

static MODEL: LazyLock<Local> = LazyLock::new(|| start(onbook_local::DEFAULT_MODEL));

#[tokio::test]
#[ignore = "needs the default model"]
async fn untidy_replies_are_read() {
    let email = ("email", Type::Email, None);
    let opening = [("name", Type::Name, None), email, ("request", Type::Text, None)];
    let later = [("request", Type::Text, None), ("email", Type::Email, Some("kim@a.com"))];
    for (question, reply, variables, intent, values) in [
        ("Your name?", "are you open on Sundays?", &opening[..], UserIntent::Aside, json!({})),
        ("Your name?", "can I get an actual person", &opening, UserIntent::Human, json!({})),
        (
            "Your name?",
            "oh, I'm Kim Ito, kim at a dot com",
            &opening,
            UserIntent::Answer,
            json!({"email": "kim at a dot com", "name": "Kim Ito"}),
        ),
        (
            "How can we help?",
            "oops, kim@b.com, not kim@a.com",
            &later,
            UserIntent::Answer,
            json!({"email": "kim@b.com"}),
        ),
    ] {
        let understood = MODEL.understand(&hearing(question, reply, variables)).await.unwrap();
        assert_eq!((understood.intent, json!(understood.values)), (intent, values), "{reply}");
    }
}

#[tokio::test]
#[ignore = "needs the default model"]
async fn judgments_and_routes_follow_the_message() {
    let mut request =
        hearing("How can I help?", "The paddle I bought snapped, and I want my money back.", &[]);
    request.judgments =
        vec![described("broken", "Something broke."), described("lesson", "The user wants a lesson.")];
    request.routes =
        vec![described("hire", "Hiring a kayak."), described("refunds", "The user wants a refund.")];
    let understood = MODEL.understand(&request).await.unwrap();
    assert_eq!([understood.answers["broken"], understood.answers["lesson"]], [Answer::Yes, Answer::No]);
    assert_eq!(understood.routes, ["refunds"]);
}

#[tokio::test]
#[ignore = "needs the default model"]
async fn it_answers_from_its_instructions_and_calls_a_tool_only_with_what_it_was_given() {
    let description = Some("Look up a booking.".to_owned());
    let tools =
        vec![Offer { name: "find_booking".to_owned(), description, input: vec![field("code", Type::Text)] }];
    let respond = async |said| MODEL.respond(&replying(said, tools.clone()), &|_| {}).await.unwrap();
    assert!(respond("When do you open?").await.text.contains('8'));
    let found = respond("Is booking QK-52 confirmed?").await;
    assert_eq!(found.calls.first().map(|call| &call.args), Some(&json!({"code": "QK-52"})), "{found:?}");
    assert!(respond("Is my booking confirmed?").await.calls.is_empty());
}

#[tokio::test]
#[ignore = "needs the default model"]
async fn an_act_ends_by_saying_what_was_done() {
    let args = json!({"subject": "Your receipt", "body": "You paid $40."});
    let call = ToolCall { name: "send_email".to_owned(), args, ..ToolCall::default() };
    let instruction = "Email them a receipt. Then tell them that it is on its way.".to_owned();
    let mut request =
        Respond { purpose: Purpose::Act { instruction, into: None }, ..replying("A receipt?", Vec::new()) };
    let sent = Exchange { call, result: "{}".to_owned(), failed: false };
    request.context.history.push(Message::Calls(vec![sent]).into());
    let text = MODEL.respond(&request, &|_| {}).await.unwrap().text;
    assert!(text.starts_with("I've ") && text.contains("sent"), "{text}");
}
