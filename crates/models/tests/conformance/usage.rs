//! Tokens and names, for the meter and for traces.

use std::cell::RefCell;
use std::fmt::{Debug, Write};
use std::time::Duration;

use onbook_models::{Operation, Tokens, metered, with_fallback};
use serde_json::json;
use tracing::span::{Attributes, Id, Record};

use crate::mock::*;
use crate::requests::*;

cases!(
    counts_tokens_whole_and_streamed,
    counts_second_tries_and_fallbacks,
    keeps_meters_apart,
    counts_a_cancelled_call,
    traces_without_words_or_keys
);

const ONE_ANSWER: Tokens = Tokens { input: 100, output: 20, cached: 60 };

async fn counts_tokens_whole_and_streamed(service: Service) {
    let mock = Mock::start(service, [UNDERSTOOD, "Hello"].map(says)).await;
    let (_, usage) = metered(async {
        mock.model().understand(&understand()).await.unwrap();
        mock.respond(&reply()).await.unwrap();
    })
    .await;
    let calls = usage
        .calls
        .iter()
        .map(|call| (call.provider.as_str(), &*call.model, call.operation, call.tokens, call.answered));
    let expected = [Operation::Understand, Operation::Respond]
        .map(|operation| (service.provider(), "m", operation, ONE_ANSWER, true));
    assert_eq!(Vec::from_iter(calls), expected);
}

async fn counts_second_tries_and_fallbacks(service: Service) {
    let mock = Mock::start(service, ["{", "{", UNDERSTOOD].map(says)).await;
    let model = with_fallback(mock.model(), mock.model_with(json!({"model": "spare"})));
    let (_, usage) = metered(model.understand(&understand())).await;
    let calls = usage.calls.iter().map(|call| (&*call.model, call.tokens.input, call.answered));
    assert_eq!(Vec::from_iter(calls), [("m", 200, false), ("spare", 100, true)]);
    assert_eq!(usage.tokens(), Tokens { input: 300, output: 60, cached: 180 });
}

async fn keeps_meters_apart(service: Service) {
    let (mock, request) = (Mock::start(service, ["One", "Two"].map(says)).await, reply());
    let both = async { tokio::join!(metered(mock.respond(&request)), metered(mock.respond(&request))) };
    let (((_, one), (_, other)), outer) = metered(both).await;
    assert_eq!((one.tokens(), other.tokens(), outer.calls.len()), (ONE_ANSWER, ONE_ANSWER, 2));
}

async fn counts_a_cancelled_call(service: Service) {
    let mock = Mock::start(service, [Step::Silence]).await;
    let (_, usage) = metered(tokio::time::timeout(Duration::from_millis(100), mock.respond(&reply()))).await;
    assert_eq!((usage.calls.len(), usage.calls[0].answered), (1, false));
}

thread_local! {
    static TRACED: RefCell<String> = RefCell::default();
}

/// Writes this crate's fields to the thread of the test that caused them.
struct Recorder;

fn write_field(field: &tracing::field::Field, value: &dyn Debug) {
    TRACED.with_borrow_mut(|traced| writeln!(traced, "{field}={value:?}").unwrap());
}

impl tracing::Subscriber for Recorder {
    fn enabled(&self, metadata: &tracing::Metadata) -> bool {
        metadata.target().starts_with("onbook_models")
    }
    fn new_span(&self, span: &Attributes) -> Id {
        span.record(&mut write_field);
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, values: &Record) {
        values.record(&mut write_field);
    }
    fn event(&self, event: &tracing::Event) {
        event.record(&mut write_field);
    }
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

async fn traces_without_words_or_keys(service: Service) {
    static INSTALL: std::sync::Once = std::sync::Once::new();
    INSTALL.call_once(|| tracing::subscriber::set_global_default(Recorder).unwrap());
    let mock = Mock::start(service, [says(UNDERSTOOD), Step::error(400, "O'Neil")]).await;
    tracing::callsite::rebuild_interest_cache();
    mock.model().understand(&understand()).await.unwrap();
    let traced = TRACED.take();
    assert_has(&traced, &format!("{}\"\ngen_ai.request.model=\"m\"", service.provider()));
    for field in ["usage.input_tokens=100", "usage.output_tokens=20", "usage.cache_read.input_tokens=60"] {
        assert_has(&traced, field);
    }
    mock.model().understand(&understand()).await.unwrap_err();
    let failed = TRACED.take();
    assert_eq!([&traced, &failed].map(|fields| fields.contains("error.type")), [false, true]);
    assert!(
        ["O'Neil", "Acme", KEY].iter().all(|private| !traced.contains(private) && !failed.contains(private))
    );
}
