//! Approvals, escalation, and passing a conversation between agents.

use std::time::Duration;

use serde_json::json;

use crate::support::{Scratch, column, eventually, text};

pub const REFUND: &str = r#"
tools:
  refund: {http: {connection: service, post: /refunds}}
  mail: {email: {connection: mail}}
steps:
  - {call: mail, with: {to: ana@example.com, subject: Received, body: We are on it.}}
  - say: Let me ask.
  - {ask_person: "Refund it?", buttons: [Approve, Reject], allowed: [maya], into: approval}
  - if: approval.choice == 'Approve'
    then: [{call: refund}, {end: Refunded.}]
  - end: Refused.
"#;

#[test]
fn a_waiting_chat_shows_what_follows_another_process_s_answer() {
    let scratch = Scratch::with(&[("refund", REFUND)]);
    for input_is_open in [false, true] {
        let mut chat = scratch.spawn("chat refund --wait");
        if !input_is_open {
            chat.close_input();
        }
        chat.until("Let me ask.");
        scratch
            .run(&format!("waits answer {} approve --by maya", scratch.only_wait()))
            .ok()
            .says("Refunded.");
        chat.until("Refunded.");
        chat.finish().ok().notes("has ended");
    }
    assert_eq!(scratch.service.requests().len(), 2);
}

#[test]
fn a_question_is_reassigned() {
    let scratch = Scratch::with(&[("refund", REFUND)]);
    let id = scratch.chat("refund", &[]).ok().session();
    let wait = scratch.only_wait();
    scratch.run(&format!("waits reassign {wait} --allowed omar,li --by maya")).ok();
    assert_eq!(scratch.inbox()[0]["allowed"], json!(["omar", "li"]));
    scratch.run(&format!("waits answer {wait} Approve --by maya")).fails(1, "not allowed");
    scratch.run(&format!("waits answer {wait} Perhaps --by li")).fails(1, "Approve, Reject");
    let answer = scratch.json(&format!("waits answer {wait} Reject --by li --comment 'Too late'"));
    assert_eq!(column(&answer["messages"], "text"), ["Refused."]);
    assert_eq!(scratch.session(&id)["variables"]["approval"]["comment"], "Too late");
}

#[test]
fn a_person_takes_over_and_hands_back() {
    let agent = r#"
variables: {count: integer}
handlers:
  human: [{say: One moment.}, {escalate: inbox}]
steps:
  - {ask: "How many?", into: count}
  - end: "{{ count }} it is."
"#;
    let scratch = Scratch::with(&[("desk", agent)]);
    scratch.model.reads("manager", json!({"intent": "human"}));
    let mut chat = scratch.spawn("chat desk");
    chat.send("get me your manager");
    chat.until("One moment.");
    eventually("it is in the inbox", || !scratch.inbox().is_empty());
    let (wait, calls) = (scratch.only_wait(), scratch.model.calls());
    scratch.run(&format!("waits reply {wait} 'Maya here. How can I help?' --by maya")).ok();
    assert_eq!(chat.until("Maya here"), "maya: Maya here. How can I help?");

    let id = scratch.session_ids().remove(0);
    scratch.chat(&format!("--resume {id}"), &["is 7 too many?"]).ok();
    assert_eq!(scratch.model.calls(), calls, "the agent is silent meanwhile");
    scratch.run(&format!("sessions show {id}")).ok().says("user: is 7 too many?");

    scratch.run(&format!("waits answer {wait} 'Hand back' --by maya")).ok();
    chat.until("How many?");
    chat.send("4");
    chat.finish().ok().says("4 it is.");
    scratch.assert_replays(&id);
}

const BILLING: &str = r#"
variables: {account: {type: text, from: input}}
steps:
  - notify: "Bill {{ account }}."
  - end: "Billing has {{ account }}."
"#;

#[test]
fn a_handoff_keeps_the_session() {
    let front = "steps:\n  - confirm: Billing?\n  - {handoff: billing, with: {account: A-7}}\n";
    let scratch = Scratch::with(&[("front", front), ("billing", BILLING)]);
    let id = scratch.chat("front", &["yes"]).ok().says("Billing has A-7.").session();
    assert_eq!(scratch.session_ids(), [id.as_str()]);
    let session = scratch.session(&id);
    assert_eq!(session["agent"], "billing");
    assert_eq!(column(&session["transcript"], "text"), ["Billing?", "yes", "Billing has A-7."]);
    scratch.assert_replays(&id);
}

#[test]
fn a_trigger_starts_one_session_of_its_own() {
    let front = "steps:\n  - {trigger: billing, with: {account: A-7}}\n  - end: Passed on.\n";
    let scratch = Scratch::with(&[("front", front), ("billing", BILLING)]);
    assert_eq!(scratch.chat("front", &[]).ok().stdout, "Passed on.\n");
    assert_eq!(column(&scratch.json("sessions --status ended")["items"], "agent"), ["billing", "front"]);
    let notice = scratch.inbox().remove(0);
    assert_eq!(notice["text"], "Bill A-7.");

    let dismiss = format!("waits dismiss {}", text(&notice["id"]));
    assert_eq!(scratch.json(&dismiss)["id"], notice["id"]);
    scratch.run(&dismiss).fails(1, "not an open notice");
    scratch.run("waits").ok().says("Nothing is waiting.");
}

#[test]
fn a_later_trigger_starts_once_and_one_that_cannot_start_says_so() {
    let front = r#"
steps:
  - {trigger: billing, with: {account: A-7}, at: "{{ now + duration('1s') }}"}
  - {trigger: nobody}
  - end
"#;
    let scratch = Scratch::with(&[("front", front), ("billing", BILLING)]);
    scratch.chat("front", &[]).ok();
    scratch.run("waits").ok().says("`nobody` was triggered and could not start");
    std::thread::sleep(Duration::from_millis(1050));
    for mut racing in [scratch.spawn("sessions"), scratch.spawn("waits")] {
        racing.finish().ok();
    }
    scratch.run("waits").ok().says("Bill A-7.");
    assert_eq!(scratch.session_ids().len(), 2);
}

#[test]
fn an_agent_that_triggers_itself_does_not_hold_the_command() {
    Scratch::with(&[("ring", "steps: [{trigger: ring}]")]).chat("ring", &[]).ok();
}

#[test]
fn a_running_chat_fires_the_timers_of_other_sessions() {
    let scratch = Scratch::with(&[("egg", "steps: [{wait: 1s}, {end: Ready.}]"), ("refund", REFUND)]);
    let egg = scratch.chat("egg", &[]).ok().session();
    let mut chat = scratch.spawn("chat refund");
    // Unlike `sessions`, `replay` fires nothing itself.
    eventually("the timer fires", || scratch.run(&format!("replay {egg}")).stdout.contains("Ready."));
    assert_eq!(chat.finish().ok().stdout, "Let me ask.\n");
}
