//! `notify`, and questions as webhook events.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Onbook, Slack, change_store, connect, undelivered};
use crate::support::{Scratch, Server, column, eventually};

fn notifying(via: &str, to: &str) -> Scratch {
    let notify = |text| format!("  - {{notify: {text}, via: {via}, to: \"{to}\"}}\n");
    Scratch::with(&[("tell", &format!("steps:\n{}{}  - end\n", notify("First"), notify("Second")))])
}

fn texts(slack: &Slack) -> Value {
    json!(column(&slack.posted(None).into(), "text"))
}

#[test]
fn notices_wait_out_a_429_across_a_restart_and_go_once_in_order() {
    let scratch = notifying("slack", "#ops");
    let slack = Slack::start(&scratch, Slack::SIGNED);
    slack.post("/fail", json!({"status": 429, "error": "ratelimited", "retry_after": 3}));
    let began = Instant::now();
    scratch.chat("tell", &[]).ok();
    let _two_processes = [Onbook::start(&scratch), Onbook::start(&scratch)];
    slack.shows(None, "First");
    assert!(began.elapsed() >= Duration::from_secs(3));
    slack.shows(None, "Second");
    assert!(undelivered(&scratch).is_empty());
    assert_eq!(texts(&slack), json!(["First", "Second"]));
}

#[test]
fn a_notice_is_given_up_when_refused_or_after_a_day_and_the_next_goes_on() {
    let scratch = notifying("slack", "#ops");
    let slack = Slack::start(&scratch, Slack::SIGNED);
    slack.post("/fail", json!({"error": "is_archived"}));
    slack.post("/fail", json!({"status": 429, "retry_after": 600}));
    slack.post("/fail", json!({"status": 503}));
    scratch.chat("tell", &[]).ok();
    assert_eq!(
        undelivered(&scratch),
        ["The notice “First” could not be delivered through `slack`: Slack refused: is_archived"]
    );
    change_store(&scratch, "UPDATE errands SET queued = queued - 86400000, due = 0");
    assert!(undelivered(&scratch)[1].contains("“Second”"));
    assert_eq!(texts(&slack), json!([]));
}

#[test]
fn an_erased_session_sends_nothing_more() {
    let scratch = notifying("slack", "#ops");
    let slack = Slack::start(&scratch, Slack::SIGNED);
    slack.post("/fail", json!({"status": 429, "retry_after": 600}));
    let id = scratch.chat("tell", &[]).ok().session();
    scratch.run(&format!("sessions erase {id}")).ok();
    change_store(&scratch, "UPDATE errands SET due = 0");
    scratch.chat("tell", &[]).ok();
    assert_eq!(texts(&slack), json!(["First", "Second"]));
}

#[test]
fn with_no_connection_a_notice_is_in_the_inbox_only() {
    let scratch = notifying("slack", "#ops");
    scratch.chat("tell", &[]).ok();
    assert_eq!(column(&scratch.inbox().into(), "text"), ["First", "Second"]);
}

#[test]
fn a_notice_by_email_goes_to_the_outbox() {
    let scratch = notifying("mail", "ops@a.test");
    scratch.chat("tell", &[]).ok();
    let letters: Vec<_> =
        scratch.files(".onbook/outbox").iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    assert_eq!(letters.len(), 2);
    assert!(
        letters
            .iter()
            .any(|letter| letter.contains("To: ops@a.test") && letter.contains("Subject: tell: First"))
    );
}

#[test]
fn a_webhook_is_told_of_a_question_and_a_retry_keeps_its_id() {
    let agent = "steps:\n  - {ask_person: Pay?, via: hook, buttons: [Approve]}\n  - {notify: Paid, via: hook}\n  - end\n";
    let scratch = Scratch::with(&[("pay", agent)]);
    let is_up = AtomicBool::new(false);
    let receiver = Server::start(move |_| is_up.swap(true, SeqCst).then(|| ("text/plain", String::new())));
    connect(
        &scratch,
        &format!("hook: {{kind: webhook, url: \"{}\", secret: whsec_c2VjcmV0}}", receiver.url()),
    );
    let onbook = Onbook::start(&scratch);
    onbook.begin(json!({"agent": "pay", "channel": "task"}));
    eventually("it is sent again", || receiver.requests().len() == 2);
    let wait = receiver.requests()[1].body["data"]["id"].as_str().unwrap().to_owned();
    onbook.call(&format!("POST /v1/waits/{wait}/answer"), json!({"choice": "Approve", "by": "maya"})).json();

    eventually("the rest arrive", || receiver.requests().len() == 4);
    let requests = receiver.requests();
    let bodies: Value = requests.iter().map(|request| request.body.clone()).collect();
    assert_eq!(column(&bodies, "type"), ["question.opened", "question.opened", "question.closed", "notice"]);
    assert_eq!(bodies[2]["data"]["closure"], json!({"answered": {"choice": "Approve", "by": "maya"}}));
    let ids: Vec<_> = requests.iter().map(|request| &request.headers["webhook-id"]).collect();
    assert!(ids[0] == ids[1] && ids[1] != ids[2] && ids[2] != ids[3]);
    assert!(requests.iter().all(|request| request.headers["webhook-signature"].starts_with("v1,")));
}
