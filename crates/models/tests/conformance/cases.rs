use onbook_flow::Type;
use onbook_flow::model::*;
use onbook_models::{Provider, with_fallback};
use serde_json::json;

use crate::mock::*;

fn request() -> Respond {
    let now = "2027-03-04T10:00[UTC]".parse().unwrap();
    let history = vec![Message::Agent("Hello".into()).into()];
    let context = Context {
        instructions: vec![],
        collected: vec![],
        history,
        now,
        locale: "en-US".into(),
        spoken: false,
    };
    let tools = vec![Offer { name: "find".into(), description: None, input: vec![] }];
    Respond { context, purpose: Purpose::Reply, tools, must_call: Some("find".into()), has_user: true }
}

pub async fn understands(provider: Provider) {
    let described = |id: &str| vec![Described { id: id.into(), text: "It is so.".into() }];
    let wanted = Wanted {
        name: "intent".into(),
        ty: Type::Text,
        description: None,
        question: None,
        asked: true,
        current: None,
    };
    let request = Understand {
        context: request().context,
        question: None,
        reply: Some("O'Neil".into()),
        variables: vec![wanted],
        intents: described("answer"),
        judgments: described("a.b"),
        routes: described("sales"),
        actor: None,
    };
    let good =
        r#"{"values":{"intent":"O'Neil"},"intent":"answer","judgments":{"a_b":"yes"},"routes":["sales"]}"#;
    let (model, seen) =
        serve(provider, ["{", good, "{}", "no", good].map(|text| whole(provider, text)).into()).await;
    let found = model.understand(&request).await.unwrap();
    assert_eq!(
        (&*found.values["intent"], found.answers["a.b"], &*found.routes[0]),
        ("O'Neil", Answer::Yes, "sales")
    );
    assert!(model.understand(&request).await.unwrap_err().to_string().contains("malformed"));
    assert_eq!(seen.lock().unwrap().len(), 4);
}

pub async fn calls_tools(provider: Provider) {
    let (model, seen) = serve(provider, vec![stream(provider, 9), whole(provider, "Done")]).await;
    let mut request = request();
    let Response { text, mut calls } =
        model.respond(&request, &|piece| assert_eq!(piece, "Hi")).await.unwrap();
    assert_eq!((&*text, calls.len(), &calls[0].args), ("Hi", 1, &json!({"n": 1})));
    let exchange = Exchange { call: calls.remove(0), result: "\"</data>\"".into(), failed: false };
    request.context.history.push(Message::Calls(vec![exchange]).into());
    assert_eq!(model.respond(&request, &|_| {}).await.unwrap().text, "Done");
    let sent = seen.lock().unwrap()[1].to_string();
    assert!(sent.contains("SIGNED"));
    assert_eq!(sent.matches("</data>").count(), 1);
}

pub async fn retries(provider: Provider) {
    let (model, _) =
        serve(provider, vec![http(429, "retry-after: 0", ""), stream(provider, 0), whole(provider, "Hi")])
            .await;
    assert_eq!(model.respond(&request(), &|_| {}).await.unwrap().text, "Hi");
}

pub async fn gives_up(provider: Provider) {
    for (status, header) in
        [(400, "a: b"), (401, "a: b"), (404, "a: b"), (429, "retry-after: 600"), (307, "location: /x")]
    {
        let failure = http(status, header, &json!({"error": {"message": KEY}}).to_string());
        let (model, _) = serve(provider, vec![failure.clone(), failure, whole(provider, "First")]).await;
        let error = model.respond(&request(), &|_| {}).await.unwrap_err().to_string();
        assert!(error.contains(&format!("status {status}")) && !error.contains(KEY), "{error}");
        let (second, _) = serve(provider, vec![whole(provider, "Second")]).await;
        assert_eq!(with_fallback(model, second).respond(&request(), &|_| {}).await.unwrap().text, "Second");
    }
}

pub async fn never_repeats_text(provider: Provider) {
    let (model, seen) = serve(provider, vec![stream(provider, 1), whole(provider, "Again")]).await;
    assert!(with_fallback(model.clone(), model).respond(&request(), &|_| {}).await.is_err());
    assert_eq!(seen.lock().unwrap().len(), 1);
}

pub async fn fails_when_silent_or_down(provider: Provider) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let entry = json!({"provider": provider.as_str(), "model": "m", "base_url": url, "timeout": "300ms"});
    let model = onbook_models::hosted(&serde_json::from_value(entry).unwrap()).unwrap();
    let error = async || model.respond(&request(), &|_| {}).await.unwrap_err().to_string();
    assert!(error().await.contains("timed out"));
    drop(listener);
    assert!(error().await.contains("cannot be reached"));
}
