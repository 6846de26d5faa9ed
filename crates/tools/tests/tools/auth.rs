use onbook_tools::Tools;
use serde_json::json;

use crate::http::{JSON, OK, Request, answer};
use crate::mocks::{DROP, HANG, Mock, connected, failed, mentions, succeeded, unknown};

fn token(token: &str, seconds: u32) -> String {
    answer(200, JSON, &json!({"access_token": token, "expires_in": seconds}).to_string())
}

fn oauth(issuer: &Mock, service: &Mock) -> Tools {
    let auth = json!({
        "kind": "oauth", "token_url": format!("http://127.0.0.1:{}/token", issuer.port),
        "client_id": "me", "client_secret": "client:secret", "scope": "a b",
    });
    connected(json!({"kind": "http", "base_url": format!("http://127.0.0.1:{}", service.port), "auth": auth}))
}

#[tokio::test]
async fn a_token_is_shared_until_it_expires_or_is_refused() {
    let issuer = Mock::http(&[&token("brief", 0), &token("second", 3600), &token("third", 3600)]).await;
    let service = Mock::http(&[OK, OK, OK, &answer(401, "", ""), OK, DROP]).await;
    let (tools, write) = (oauth(&issuer, &service), Request::new("POST /a", json!({})));
    succeeded(write.on(&tools, "k").await);
    let (one, other) = tokio::join!(write.on(&tools, "k"), write.on(&tools, "k"));
    assert_eq!([one, other, write.on(&tools, "k").await].map(succeeded), ["fine"; 3]);
    unknown(write.on(&tools, "k").await);
    let sent: [_; 6] = service.received().try_into().unwrap();
    for (request, token) in sent.iter().zip(["brief", "second", "second", "second", "third", "third"]) {
        mentions(request, &format!("authorization: Bearer {token}\r\n"));
    }
    mentions(&issuer.received()[0], "Basic bWU6Y2xpZW50JTNBc2VjcmV0\r\n");
    mentions(&issuer.received()[0], "grant_type=client_credentials&scope=a%20b");
}

#[tokio::test]
async fn a_write_with_no_token_has_failed() {
    let service = Mock::http(&[OK]).await;
    let moved = answer(307, &format!("location: http://127.0.0.1:{}/\r\n", service.port), "");
    let mut write = Request::new("POST /a", json!({}));
    write.tool.within = jiff::SignedDuration::from_secs(2);
    for (refusal, cause) in [
        (&*answer(400, "", "client:secret is wrong"), "[redacted] is wrong"),
        (&moved, "follows none"),
        (OK, "no `access_token`"),
        (HANG, "did not finish"),
    ] {
        mentions(failed(write.on(&oauth(&Mock::http(&[refusal]).await, &service), "k").await), cause);
    }
    assert!(service.received().is_empty());
}

#[tokio::test]
async fn an_api_key_is_sent_and_never_echoed_or_redirected() {
    let elsewhere = Mock::http(&[OK]).await;
    let moved = answer(302, &format!("location: http://127.0.0.1:{}/\r\n", elsewhere.port), "");
    let service = Mock::http(&[&answer(403, "", "bad key the-secret"), &moved, &answer(401, "", "")]).await;
    let auth = json!({"kind": "api_key", "header": "X-Key", "key": "the-secret"});
    let tools = connected(
        json!({"kind": "http", "base_url": format!("http://127.0.0.1:{}", service.port), "auth": auth}),
    );
    let read = Request::new("GET /a", json!({}));
    mentions(failed(read.on(&tools, "k").await), "bad key [redacted]");
    mentions(failed(read.on(&tools, "k").await), "redirect");
    mentions(tools.health("service").await.unwrap_err(), "401");
    mentions(&service.received()[0], "x-key: the-secret");
    assert!(elsewhere.received().is_empty() && service.received()[2].starts_with("HEAD / "));
}
