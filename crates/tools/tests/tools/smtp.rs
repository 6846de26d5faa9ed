use std::process::Command;

use jiff::SignedDuration;
use onbook_flow::{Json, Outcome, Tool};
use serde_json::json;

use crate::email::{letter, mailer};
use crate::fixtures::call;
use crate::mocks::{DROP, HANG, Mock, Python, closed_port, connected, failed, mentions, succeeded, unknown};

const PORTS: &str = "ONBOOK_TEST_SMTP_PORTS";

async fn send(url: String, letter: Json, seconds: i64) -> Outcome {
    let tools = connected(json!({"kind": "smtp", "url": url, "from": "Help <help@a.test>"}));
    let tool = Tool { within: SignedDuration::from_secs(seconds), ..mailer("service") };
    tools.call(&tool, &call(letter), "k").await
}

async fn greet(url: String) -> Outcome {
    send(url, letter("a@a.test, b@a.test", "Hi", "Hello"), 30).await
}

async fn scripted(at: &'static str, reply: &'static str) -> (Outcome, bool) {
    let mock = Mock::smtp(at, reply).await;
    let url = format!("smtp://127.0.0.1:{}", mock.port);
    let outcome =
        send(url, letter("a@a.test, b@a.test", "Hi", "Hello"), if reply == HANG { 2 } else { 30 }).await;
    (outcome, mock.received().contains(&"Hello".into()))
}

#[tokio::test]
async fn whatever_goes_wrong_before_the_message_is_a_failure() {
    for (at, reply, status) in [
        ("EHLO", DROP, None),
        ("MAIL", "451 later", Some(451)),
        ("RCPT TO:<b", "550 no such user", Some(550)),
        ("DATA", "250 out of turn", None),
        ("DATA", DROP, None),
        ("DATA", HANG, None),
    ] {
        let (outcome, delivered) = scripted(at, reply).await;
        assert_eq!((failed(outcome).status, delivered), (status, false));
    }
    let (_socket, port) = closed_port();
    mentions(failed(greet(format!("smtp://127.0.0.1:{port}")).await), "refused");
}

#[tokio::test]
async fn after_the_message_only_the_servers_reply_settles_it() {
    mentions(failed(scripted(".", "554 looks like spam").await.0), "looks like spam");
    for reply in [DROP, HANG, "nonsense"] {
        unknown(scripted(".", reply).await.0);
    }
    succeeded(scripted("QUIT", HANG).await.0);
}

#[tokio::test]
async fn nothing_is_sent_unencrypted_when_encryption_is_required() {
    let mock = Mock::smtp("EHLO", "250-a.test\r\n250 AUTH PLAIN").await;
    mentions(failed(greet(format!("smtp://me:pw@127.0.0.1:{}?tls=required", mock.port)).await), "STARTTLS");
    assert_eq!(mock.received(), ["EHLO a.test"]);
}

/// Only on Linux does `SSL_CERT_FILE` decide which certificates are trusted.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_real_server_takes_mail_in_the_clear_and_over_both_kinds_of_tls() {
    let starttls = |ports: &Json, password| {
        greet(format!("smtp://me%40a.test:{password}@127.0.0.1:{}?tls=required", ports["starttls"]))
    };
    let tls = |ports: &Json| greet(format!("smtps://127.0.0.1:{}", ports["tls"]));
    // This test runs itself again, in a process that trusts the server's certificate.
    if let Ok(ports) = std::env::var(PORTS) {
        let ports = ports.parse().unwrap();
        assert_eq!(failed(starttls(&ports, "wrong").await).status, Some(535));
        succeeded(starttls(&ports, "p%2Fss").await);
        succeeded(tls(&ports).await);
        return;
    }

    let folder = tempfile::tempdir().unwrap();
    let [certificate, key] = ["cert", "key"].map(|name| format!("{}/{name}.pem", folder.path().display()));
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let files = ["-out", &certificate, "-keyout", &key];
    if Command::new("openssl").args(request.split(' ')).args(files).output().is_err() {
        return eprintln!("skipped: this test needs openssl");
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tools/smtp_server.py");
    let Some(server) = Python::start("aiosmtpd", &[script, &certificate, &key]) else { return };
    let ports = server.next_json();

    let (subject, body) = ("Grüße =?utf-8?q?x?=", format!("one\r\n.\r\n..two\r\n{}\r\n", "é".repeat(600)));
    for to in ["a@a.test", "zoë@a.test"] {
        let url = format!("smtp://127.0.0.1:{}", ports["plain"]);
        let id = succeeded(send(url, letter(to, subject, &body), 30).await)["id"].take();
        let id = format!("<{}>", id.as_str().unwrap());
        let expected = json!({"from": "help@a.test", "to": [to], "id": id, "subject": subject, "body": body, "encrypted": false});
        assert_eq!(server.next_json(), expected);
    }

    mentions(failed(tls(&ports).await), "certificate");
    mentions(failed(starttls(&ports, "p%2Fss").await), "certificate");
    let mut trusting = Command::new(std::env::current_exe().unwrap());
    trusting.arg("a_real_server_takes_mail").env(PORTS, ports.to_string()).env("SSL_CERT_FILE", certificate);
    mentions(String::from_utf8_lossy(&trusting.output().unwrap().stdout), "1 passed");
    for received in [server.next_json(), server.next_json()] {
        assert_eq!(
            (&received["to"], &received["encrypted"]),
            (&json!(["a@a.test", "b@a.test"]), &json!(true))
        );
    }
}
