use std::collections::BTreeMap;
use std::path::Path;

use onbook_flow::Json;
use onbook_tools::{Connection, Tools};
use serde_json::json;

use crate::email::mailer;
use crate::fixtures::flow;
use crate::http::Request;
use crate::mocks::{connected, failed, mentions};

fn load(connections: Json) -> Result<Tools, String> {
    let connections = serde_json::from_value(connections).map_err(|error| error.to_string())?;
    Tools::new(connections, "data".into(), None, Default::default()).map_err(|error| error.to_string())
}

#[test]
fn a_bad_connection_is_explained_without_its_credentials() {
    let http = |url| json!({"kind": "http", "base_url": url});
    let smtp = |url, from| json!({"kind": "smtp", "url": url, "from": from});
    for (connection, problem) in [
        (json!({"kind": "http", "base_url": "http://a.test", "header": {}}), "unknown field `header`"),
        (json!({"kind": "ftp"}), "unknown variant `ftp`"),
        (http("me:hunter2@a.test"), "connection `c`: `base_url` must start with `http://` or `https://`"),
        (http("https://me:hunter2#@a.test"), "percent-encode"),
        (json!({"kind": "http", "base_url": "http://a.test", "headers": {"A": "hunter2\nx"}}), "line break"),
        (json!({"kind": "mcp", "url": "http://a.test", "command": ["hunter2"]}), "takes `url`"),
        (json!({"kind": "webhook", "url": "http://a.test", "secret": "hunter2!"}), "base64"),
        (json!({"kind": "slack", "bot_token": "xapp-hunter2"}), "`xoxb-`"),
        (json!({"kind": "slack", "bot_token": "x", "secret": "hunter2"}), "unknown field `secret`"),
        (smtp("smtp://hunter2@a.test", "a@a.test"), "no password"),
        (smtp("smtp://me:hunter2@a.test?ssl=1", "a@a.test"), "`?tls=required`"),
        (smtp("smtps://me:hunter2@a.test", "help"), "`from` is not an email address"),
    ] {
        let error = load(json!({"c": connection})).err().unwrap();
        mentions(&error, problem);
        assert!(!error.contains("hunter2"));
    }
}

#[test]
fn debug_output_holds_no_credentials() {
    let headers = BTreeMap::from([("Authorization".into(), "hunter2".into())]);
    let connection = Connection::Http { base_url: "https://hunter2@a.test".into(), headers, auth: None };
    assert_eq!(format!("{connection:?}"), "Connection { kind: \"http\", .. }");
}

#[tokio::test]
async fn a_missing_connection_fails_its_calls() {
    let request = Request::new("POST /a", json!({}));
    let tools = load(json!({})).unwrap();
    mentions(
        failed(request.on(&tools, "k").await),
        "connection `service`: `tool` needs it under `connections`",
    );
}

#[tokio::test]
async fn a_connection_of_the_wrong_kind_is_refused_up_front() {
    let tools = connected(json!({"kind": "http", "base_url": "https://a.test"}));
    mentions(tools.prepare(&flow(&[mailer("service")]), Path::new(".")).await.unwrap_err(), "`kind: smtp`");
}

#[test]
fn the_outbox_is_reported_only_when_mail_goes_there() {
    let mails = flow(&[mailer("mail")]);
    let unconfigured = load(json!({})).unwrap();
    assert_eq!(unconfigured.outbox(&mails), Some(Path::new("data").join("outbox")));
    assert_eq!(unconfigured.outbox(&flow(&[])), None);
    let configured = load(json!({"mail": {"kind": "smtp", "url": "smtp://a.test", "from": "a@a.test"}}));
    assert_eq!(configured.unwrap().outbox(&mails), None);
}

#[tokio::test]
async fn every_use_of_a_missing_connection_is_explained_on_any_thread() {
    let uses = tokio::spawn(async {
        let tools = load(json!({})).unwrap();
        mentions(tools.health("crm").await.unwrap_err(), "not under `connections`");
        mentions(tools.operations("crm").await.unwrap_err(), "`kind: mcp` or `openapi`");
        mentions(failed(tools.notify("crm", None, "", "Hello", "k").await.outcome), "a notice needs it");
        failed(Request::new("GET /a", json!({})).on(&tools, "k").await);
    });
    uses.await.unwrap();
}
