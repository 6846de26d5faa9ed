//! Each input is taken once and in order, whatever the client and the server do meanwhile.

use std::sync::atomic::Ordering;

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{ADMIN, Api, send, until};

#[tokio::test]
async fn a_retry_gets_the_first_answer_even_after_a_restart() {
    let api = Api::start().await;
    let start = |api: &Api, agent| {
        send(api.post(ADMIN, "/v1/sessions", json!({"agent": agent})).header("idempotency-key", "\"s\""))
    };
    let say = |api: &Api, id: &str, text| send(api.message(ADMIN, id, text).header("idempotency-key", "m"));
    let key = |api: &Api, name| {
        send(
            api.post(ADMIN, "/v1/keys", json!({"name": name, "scopes": ["waits"]}))
                .header("idempotency-key", "k"),
        )
    };
    let started = start(&api, "refund").await;
    let id = started.text("id");
    let (first, created) = (say(&api, &id, "40").await, key(&api, "a").await);
    send(api.message(ADMIN, &id, "7319")).await;

    let api = api.restart().await;
    for (again, first) in [
        (start(&api, "refund").await, started),
        (say(&api, &id, "40").await, first),
        (key(&api, "a").await, created),
    ] {
        assert_eq!((again.status, again.json), (first.status, first.json));
    }
    assert_eq!(
        [start(&api, "talk").await.status, say(&api, &id, "41").await.status, key(&api, "b").await.status],
        [422; 3]
    );
    assert_eq!(send(api.get(ADMIN, "/v1/sessions")).await.json["items"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn concurrent_and_redelivered_messages_each_get_their_own_answer_once() {
    let api = Api::start().await;
    let id = api.session("talk").await;
    let say = |n: usize| {
        send(api.message(ADMIN, &id, &format!("m{}", n % 6)).header("idempotency-key", format!("k{}", n % 6)))
    };
    for (n, reply) in join_all((0..12).map(say)).await.iter().enumerate() {
        assert_eq!(reply.said(), [format!("You said: m{}", n % 6)]);
    }
    assert_eq!(api.backend.model_calls.load(Ordering::SeqCst), 6);
}

#[tokio::test]
async fn a_turn_is_finished_though_its_client_has_gone() {
    let api = Api::start().await;
    let id = api.session("talk").await;
    let held = api.backend.model.acquire_many(100).await.unwrap();
    let say = || api.message(ADMIN, &id, "hello").header("idempotency-key", "m");
    let abandoned = tokio::spawn(say().send());
    until(|| api.backend.model_calls.load(Ordering::SeqCst) == 1).await;
    abandoned.abort();
    drop(held);
    assert_eq!(send(say()).await.said(), ["You said: hello"]);
    assert_eq!(api.backend.model_calls.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn stopping_finishes_the_turns_in_progress_and_closes_the_streams() {
    let api = Api::start().await;
    let id = api.session("talk").await;
    let stream = api
        .get(ADMIN, &format!("/v1/sessions/{id}/events"))
        .header("accept", "text/event-stream")
        .send()
        .await
        .unwrap();
    let held = api.backend.model.acquire_many(100).await.unwrap();
    let turn = tokio::spawn(send(api.message(ADMIN, &id, "hello")));
    until(|| api.backend.model_calls.load(Ordering::SeqCst) == 1).await;
    api.stopping.cancel();
    stream.text().await.unwrap();
    assert!(!api.running.is_finished());
    drop(held);
    assert_eq!(turn.await.unwrap().said(), ["You said: hello"]);
    until(|| api.running.is_finished()).await;
}

#[tokio::test]
async fn overload_is_refused_at_once() {
    let api = Api::with("server: {concurrent_requests: 1}").await;
    let id = api.session("talk").await;
    let held = api.backend.model.acquire_many(100).await.unwrap();
    let turn = tokio::spawn(send(api.message(ADMIN, &id, "hello")));
    until(|| api.backend.model_calls.load(Ordering::SeqCst) == 1).await;
    let refused = send(api.get(ADMIN, "/v1/waits")).await;
    assert_eq!((refused.status, refused.headers["retry-after"].to_str().unwrap()), (503, "1"));
    drop(held);
    assert_eq!(turn.await.unwrap().status, 200);
}
