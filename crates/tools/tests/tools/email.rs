use std::fs;

use onbook_flow::{Json, Outcome, Tool, ToolKind};
use onbook_tools::Tools;
use serde_json::json;
use tempfile::TempDir;

use crate::fixtures::{call, tool};
use crate::mocks::{failed, mentions, succeeded};

pub fn mailer(connection: &str) -> Tool {
    Tool {
        writes: true,
        ..tool(ToolKind::Email { connection: connection.into() }, &["to", "subject", "body"])
    }
}

pub fn letter(to: &str, subject: &str, body: &str) -> Json {
    json!({"to": to, "subject": subject, "body": body})
}

struct Outbox(TempDir);

impl Outbox {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    async fn send(&self, key: &str, letter: Json) -> Outcome {
        let tools = Tools::new(Default::default(), self.0.path().into(), None, Default::default()).unwrap();
        tools.call(&mailer("mail"), &call(letter), key).await
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join("outbox").join(name)).unwrap()
    }

    fn count(&self) -> usize {
        fs::read_dir(self.0.path().join("outbox")).map_or(0, Iterator::count)
    }
}

#[tokio::test]
async fn mail_in_the_outbox_can_be_read_as_it_is() {
    let outbox = Outbox::new();
    let long = "Your bike’s ready, Zoë. ".repeat(9);
    let letter = letter(" Zoe <zoe@bücher.test> ", "Ready\n", &format!("a\rb\r\n{long}"));
    let receipt = succeeded(outbox.send("s1-4", letter).await);
    let message = outbox.read("s1-4.eml");
    mentions(&message, "To: Zoe <zoe@xn--bcher-kva.test>\r\n");
    mentions(&message, "Subject: Ready\r\n");
    mentions(&message, &format!("Message-ID: <{}>\r\n", receipt["id"].as_str().unwrap()));
    mentions(&message, &format!("\r\n\r\na\r\nb\r\n{long}\r\n"));
}

#[tokio::test]
async fn a_line_too_long_for_mail_is_folded() {
    let outbox = Outbox::new();
    succeeded(outbox.send("k", letter("a@a.test", &"word ".repeat(300), &"x".repeat(999))).await);
    assert!(outbox.read("k.eml").lines().all(|line| line.len() < 100));
}

#[tokio::test]
async fn each_key_makes_one_file_inside_the_outbox() {
    let outbox = Outbox::new();
    let first = outbox.send("s-1", letter("a@a.test", "first", "")).await;
    assert_eq!(outbox.send("s-1", letter("a@a.test", "second", "")).await, first);
    mentions(outbox.read("s-1.eml"), "first");
    for key in ["s:1", "s/1", "../s", &"s".repeat(300)] {
        assert_ne!(outbox.send(key, letter("a@a.test", "", "")).await, first);
    }
    assert_eq!(outbox.count(), 5);
}

#[tokio::test]
async fn a_header_cannot_be_injected_or_broken() {
    let outbox = Outbox::new();
    for (to, subject, problem) in [
        ("a@a.test\r\nBcc: b@a.test", "", "`to` holds a line break"),
        ("a@a.test", "Hi\nBcc: b@a.test", "`subject` holds a line break"),
        ("a@a.test", "Hi\0there", "`subject` holds a line break"),
        ("a@a.test> NOTIFY=NEVER", "", "`to` is not an email address"),
        ("", "", "`to` is not an email address"),
        (&["a@a.test"; 51].join(","), "", "over 50 addresses"),
    ] {
        mentions(failed(outbox.send("k", letter(to, subject, "")).await), problem);
    }
    assert_eq!(outbox.count(), 0);
}

#[tokio::test]
async fn an_outbox_that_cannot_be_written_is_a_failure() {
    let outbox = Outbox::new();
    fs::write(outbox.0.path().join("outbox"), "a file in the way").unwrap();
    mentions(failed(outbox.send("k", letter("a@a.test", "", "")).await), "cannot write to");
}
