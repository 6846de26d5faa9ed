//! Slack threads as a chat channel.

use serde_json::{Value, json};

use super::{Onbook, Slack};
use crate::support::{Scratch, column, eventually, heard};

const DESK: &str = r#"
variables:
  email: email
  slack_user: {type: text, from: input}
steps:
  - ask: "What is your email, {{ slack_user }}?"
    into: email
  - {ask_person: "Reset {{ email }}?", buttons: [Approve]}
  - end: "Reset {{ email }}."
"#;

fn desk(agent: &str) -> (Scratch, Slack) {
    let scratch = Scratch::with(&[("desk", agent)]);
    let slack = Slack::start(&scratch, "signing_secret: test-secret, agent: desk");
    (scratch, slack)
}

fn replies(slack: &Slack, thread: &Value) -> Vec<String> {
    let replies: Value =
        slack.posted(None).into_iter().filter(|reply| reply["thread_ts"] == thread["ts"]).collect();
    column(&replies, "text").into_iter().map(str::to_owned).collect()
}

#[test]
fn a_mention_starts_a_session_that_its_thread_continues_and_that_speaks_there_later() {
    let (scratch, slack) = desk(DESK);
    let mut onbook = Onbook::start(&scratch);
    let url = onbook.slack_url();
    let other = slack.send("/say", json!({"text": "Lunch?", "url": url}));
    slack.send("/say", json!({"text": "Yes", "thread_ts": other["ts"], "url": url}));
    assert!(scratch.session_ids().is_empty());

    // Slack reports each mention twice.
    let thread = slack.send("/say", json!({"text": "", "mention": true, "url": url}));
    slack.shows(None, "What is your email, U0ANA?");
    slack.send("/say", json!({"text": "ana@a.test", "mention": true, "thread_ts": thread["ts"], "url": url}));
    eventually("it is parked", || scratch.inbox().len() == 1);
    onbook.process.kill();

    scratch.run(&format!("waits answer {} Approve --by maya", scratch.only_wait())).ok();
    assert_eq!(replies(&slack, &thread), ["What is your email, U0ANA?", "Reset ana@a.test."]);
    let [id] = <[_; 1]>::try_from(scratch.session_ids()).unwrap();
    assert_eq!(heard(&scratch.session(&id)), ["ana@a.test"]);

    let onbook = Onbook::start(&scratch);
    let say = |mention| json!({"text": "Thanks", "mention": mention, "thread_ts": thread["ts"], "url": onbook.slack_url()});
    slack.send("/say", say(false));
    assert_eq!(scratch.session_ids().len(), 1);
    slack.send("/say", say(true));
    assert_eq!(scratch.session_ids().len(), 2);
}

#[test]
fn direct_messages_are_heard_in_order_and_their_markup_stays_text() {
    let (scratch, slack) = desk("");
    scratch.model.replies([crate::support::Reply::Say("You said <!everyone> & <@U0BEN>")]);
    let onbook = Onbook::start(&scratch);
    let say = |text, thread: &Value| {
        slack.send(
            "/say",
            json!({"text": text, "channel": "@", "thread_ts": thread["ts"], "url": onbook.slack_url()}),
        )
    };
    let thread = say("<!everyone> & <@U0BEN>", &Value::Null);
    say("Two", &thread);
    say("Three", &thread);
    let [id] = <[_; 1]>::try_from(scratch.session_ids()).unwrap();
    eventually("all are heard", || heard(&scratch.session(&id)).len() == 3);
    assert_eq!(heard(&scratch.session(&id)), ["<!everyone> & <@U0BEN>", "Two", "Three"]);
    eventually("all are answered", || replies(&slack, &thread).len() == 3);
    assert_eq!(replies(&slack, &thread)[0], "You said &lt;!everyone&gt; &amp; &lt;@U0BEN&gt;");
}

#[test]
fn a_caller_cannot_name_a_session_after_a_thread() {
    let (scratch, _slack) = desk(DESK);
    let body = json!({"agent": "desk", "key": "via:slack:C1/1.1:1"});
    assert_eq!(Onbook::start(&scratch).call("POST /v1/sessions", body).status, 422);
}
