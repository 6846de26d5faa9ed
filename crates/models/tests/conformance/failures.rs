//! What is tried again, what is not, and what the operator is told.

use std::time::{Duration, Instant};

use onbook_flow::Type;
use onbook_models::{hosted, with_fallback};
use serde_json::json;

use crate::mock::*;
use crate::requests::*;

cases!(
    retries_what_may_pass,
    stops_after_its_retries,
    waits_as_long_as_it_is_asked,
    gives_up_at_once_on_what_will_last,
    gives_up_when_out_of_quota,
    reports_refusals,
    keeps_a_truncated_reply_and_nothing_else,
    refuses_answers_that_are_too_large,
    never_repeats_text,
    fails_when_silent_or_down,
    names_a_server_of_another_kind,
    falls_back,
);
cases!(waits_for_a_delay_in_the_body for Gemini; OpenAi: "only Gemini sends one", Ollama: "only Gemini sends one", Anthropic: "only Gemini sends one");

/// The error that `step` leads to, with no second attempt.
async fn lasting_error(service: Service, step: Step) -> String {
    let mock = Mock::start(service, [step]).await;
    mock.respond(&reply_with_tools()).await.unwrap_err()
}

async fn retries_what_may_pass(service: Service) {
    let statuses = [408, 429, 500, 503, 529].map(|status| Step::error(status, "Busy"));
    for step in statuses.into_iter().chain([Step::Cut(""), Step::Overload("")]) {
        let mock = Mock::start(service, [step, says("Hello")]).await;
        assert_eq!(listen(&*mock.model(), &reply()).await.1.concat(), "Hello");
        assert_eq!(mock.body(0), mock.body(1));
    }
}

async fn stops_after_its_retries(service: Service) {
    for (settings, attempts) in [(json!({}), 3), (json!({"retries": 0}), 1)] {
        let mock = Mock::start(service, vec![Step::error(503, "Busy"); 4]).await;
        assert_has(
            mock.model_with(settings).understand(&understand()).await.unwrap_err(),
            "(status 503): Busy",
        );
        assert_eq!(mock.count(), attempts);
    }
}

async fn assert_waits_a_second(service: Service, step: Step) {
    let mock = Mock::start(service, [step, says("Hello")]).await;
    let started = Instant::now();
    mock.respond(&reply()).await.unwrap();
    assert!(started.elapsed() >= Duration::from_secs(1));
}

async fn waits_as_long_as_it_is_asked(service: Service) {
    assert_waits_a_second(service, Step::with_header(429, "retry-after: 1")).await;
    for too_long in ["6", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let step = Step::with_header(429, &format!("retry-after: {too_long}"));
        assert_has(lasting_error(service, step).await, "asks for a wait");
    }
    for senseless in ["soon", "-1", "Sat, 01 Jan 2000 00:00:00 GMT"] {
        let mock = Mock::start(
            service,
            [Step::with_header(503, &format!("retry-after: {senseless}")), says("Hello")],
        )
        .await;
        assert_eq!(mock.respond(&reply()).await.unwrap().text, "Hello");
    }
}

async fn waits_for_a_delay_in_the_body(service: Service) {
    let error = json!({"error": {"code": 429, "details": [{}, {"retryDelay": "1.1s"}]}});
    assert_waits_a_second(service, Step::Raw("application/json", error.to_string())).await;
}

async fn gives_up_at_once_on_what_will_last(service: Service) {
    for (status, fix) in
        [(400, "onbook.yaml"), (401, "`api_key`"), (403, "`api_key`"), (404, "`model`"), (413, "onbook.yaml")]
    {
        let mock =
            Mock::start(service, [Step::error(status, &format!("Bad\n{KEY} {}", "x".repeat(9000)))]).await;
        let error = listen(&*mock.model_with(json!({"api_key": KEY})), &reply()).await.0.unwrap_err();
        assert_has(&error, &format!("status {status}"));
        assert_has(&error, fix);
        assert!(!error.contains(KEY) && !error.contains('\n') && error.len() < 500, "{error}");
    }
    assert_has(lasting_error(service, Step::with_header(307, "location: /moved")).await, "redirected");
}

async fn gives_up_when_out_of_quota(service: Service) {
    let (status, message) = match service {
        Service::Anthropic => (400, "Your credit balance is too low to access the API."),
        Service::Gemini => (402, "No credits are left."),
        _ => (429, "You exceeded your current quota."),
    };
    let step =
        Step::Error { status, code: "insufficient_quota", message: message.into(), header: String::new() };
    assert_has(lasting_error(service, step).await, "out of quota");
}

async fn reports_refusals(service: Service) {
    for said in [Said::text("I cannot.").stop(Stop::Refused), Said::default().stop(Stop::Filtered)] {
        assert_has(lasting_error(service, Step::Say(said.clone())).await, "refused to answer");
        let mock = Mock::start(service, [Step::Say(said)]).await;
        assert_has(mock.model().understand(&understand()).await.unwrap_err(), "refused to answer");
    }
}

async fn keeps_a_truncated_reply_and_nothing_else(service: Service) {
    let cut = |said: Said| Step::Say(said.stop(Stop::Truncated));
    let mock = Mock::start(service, vec![cut(Said::text("It is 12")); 4]).await;
    assert_eq!(mock.respond(&reply()).await.unwrap().text, "It is 12");
    assert_has(mock.respond(&act(Type::Text)).await.unwrap_err(), "`max_tokens`");
    assert_has(mock.model().understand(&understand()).await.unwrap_err(), "`max_tokens`");
    for said in [Said::default(), Said::text("<think>Well"), Said::text("Wait.").call("find", "{}")] {
        assert_has(lasting_error(service, cut(said)).await, "`max_tokens`");
    }
}

async fn refuses_answers_that_are_too_large(service: Service) {
    let long = "x".repeat((1 << 20) + 1);
    let many_calls = (0..129).fold(Said::default(), |said, _| said.call("find", ""));
    let long_call = Said::default().call("find", &json!({"a": long}).to_string());
    for step in [
        says(&long),
        Step::Say(many_calls),
        Step::Say(long_call),
        Step::Raw("application/json", long.repeat(32)),
    ] {
        assert_has(lasting_error(service, step).await, "too large");
    }
}

async fn never_repeats_text(service: Service) {
    for step in [Step::Cut("Half"), Step::Overload("Half"), Step::Stall("Half")] {
        let mock = Mock::start(service, [step]).await;
        let model = mock.model_with(json!({"timeout": "2s"}));
        let (result, heard) = listen(&*with_fallback(model.clone(), model), &reply()).await;
        assert_eq!((result.is_err(), &*heard.concat(), mock.count()), (true, "Half", 1));
    }
    // Nobody has heard a value.
    let mock = Mock::start(service, [Step::Cut("Half"), says("Whole")]).await;
    assert_eq!(mock.respond(&act(Type::Text)).await.unwrap().text, "Whole");
}

async fn fails_when_silent_or_down(service: Service) {
    let mock = Mock::start(service, [Step::Silence]).await;
    assert_has(
        listen(&*mock.model_with(json!({"timeout": "300ms"})), &reply()).await.0.unwrap_err(),
        "timed out",
    );

    // The port is held, so that no other server can take it, but nothing listens.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let config = mock.config(json!({"base_url": format!("http://{}", socket.local_addr().unwrap())}));
    assert_has(listen(&*hosted(&config).unwrap(), &reply()).await.0.unwrap_err(), "cannot be reached");
}

async fn names_a_server_of_another_kind(service: Service) {
    for (kind, body) in
        [("text/html", "<h1>Hello</h1>"), ("application/json", r#"{"ok":true}"#), ("application/json", "[]")]
    {
        assert_has(lasting_error(service, Step::Raw(kind, body.into())).await, "`base_url`");
    }
}

async fn falls_back(service: Service) {
    let first = Mock::start(service, vec![Step::error(404, "First"); 3]).await;
    let second =
        Mock::start(Service::OpenAi, [says("Hello"), says(UNDERSTOOD), Step::error(400, "Second")]).await;
    let model = with_fallback(first.model(), second.model());
    assert_eq!(listen(&*model, &reply()).await.1.concat(), "Hello");
    assert_eq!(model.understand(&understand()).await.unwrap().values.len(), 1);
    let error = listen(&*model, &reply()).await.0.unwrap_err();
    assert_has(&error, "First");
    assert_has(&error, "Second");
}
