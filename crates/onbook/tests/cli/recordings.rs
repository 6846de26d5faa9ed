//! `onbook replay --test` and `--against`.

use std::fs;

use serde_json::json;

use crate::people::REFUND;
use crate::support::Reply::{Call, Say};
use crate::support::{Scratch, column};

/// Makes the session a test of the agent in this folder, which passes. Gives its text.
#[track_caller]
fn recorded(scratch: &Scratch, folder: &str, id: &str) -> String {
    let (file, calls) = (format!("{folder}/tests/{id}.yaml"), scratch.model.calls());
    scratch.run(&format!("replay {id} --test {file}")).ok();
    scratch.run(&format!("test {file}")).ok().says("1 passed");
    scratch.run(&format!("replay --against {folder} {id}")).ok().says("1 the same");
    assert_eq!(scratch.model.calls(), calls);
    fs::read_to_string(scratch.path(file)).unwrap()
}

#[track_caller]
fn assert_holds(test: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(test.contains(part), "no {part:?} in\n{test}"));
}

#[test]
fn a_test_holds_the_model_s_answers_and_the_tools_outcomes() {
    let scratch = Scratch::examples();
    scratch
        .model
        .reads("Sundays", json!({"intent": "aside"}))
        .reads("go by", json!({"values": {"user_name": "Ana Silva"}}))
        .reads("chain", json!({"values": {"user_request": "a new chain"}}))
        .replies([
            Say("No: \"never\" #1."),
            Call("send_email", json!({"subject": "Hi", "body": "a\nb"})),
            Say("Sent."),
        ]);
    let lines =
        ["are you open on Sundays?", "well, I go by Ana Silva", "ana@example.com", "I need a new chain"];
    let id = scratch.chat("contact", &lines).ok().session();
    let test = recorded(&scratch, "contact", &id);
    assert_holds(
        &test,
        &["intent: aside", "values: {user_name: Ana Silva}", "call: send_email", "status: ended"],
    );
    assert_eq!(scratch.run(&format!("replay {id} --test")).ok().stdout, test);
    assert_eq!(scratch.json(&format!("replay {id} --test"))["test"], test);
    scratch.run(&format!("replay {id} --test contact/agent.yaml")).fails(2, "already exists");

    let id = scratch.chat("payment", &["water", "$40", "yes", "0000"]).ok().session();
    assert_holds(&recorded(&scratch, "payment", &id), &["fails: {", "status: 402", "Nothing was sent"]);
}

#[test]
fn a_test_holds_clicks_reassignments_and_time() {
    let scratch = Scratch::with(&[("refund", REFUND), ("nap", "steps: [{wait: 1s}, {end: Awake.}]")]);
    let id = scratch.chat("refund", &[]).ok().session();
    let wait = scratch.only_wait();
    scratch.run(&format!("waits reassign {wait} --allowed li --by maya")).ok();
    scratch.run(&format!("waits answer {wait} Approve --by maya")).fails(1, "not allowed");
    scratch.run(&format!("waits answer {wait} Approve --by li")).ok();
    let test = recorded(&scratch, "agents/refund", &id);
    assert_holds(&test, &["reassign: {", "click: {choice: Approve, by: li}", "tool: refund"]);

    let id = scratch.chat("nap --wait", &[]).ok().says("Awake.").session();
    assert_holds(&recorded(&scratch, "agents/nap", &id), &["advance: ", "said: [Awake.]"]);
}

#[test]
fn a_test_follows_a_handoff_and_a_person_who_takes_over() {
    let scratch =
        Scratch::with(&[("front", "steps: [{handoff: back}]"), ("back", "steps: [{escalate: inbox}]")]);
    let id = scratch.chat("front", &[]).ok().session();
    scratch.run(&format!("waits reply {} 'Maya here.' --by maya", scratch.only_wait())).ok();
    assert_holds(&recorded(&scratch, "agents/front", &id), &["person: {say: Maya here., by: maya}"]);
}

const VAULT: &str = r#"
variables:
  token: {from: input, secret: true}
  pin: {type: digits, length: 8, secret: true}
  born: {type: date, secret: true, valid: "born < today"}
  blood: {options: [Alpha, Beta], secret: true}
  receipt: {type: object, from: flow, secret: true}
tools:
  open: {input: {pin: digits, token: text}, http: {connection: service, post: /open}}
steps:
  - {ask: "PIN?", into: pin}
  - {ask: "Born?", into: born}
  - {ask: "Group?", into: blood}
  - {call: open, with: {pin: "{{ pin }}", token: "{{ token }}"}, into: receipt}
  - {ask: "Anything else?", into: more, verbatim: true}
  - end: Opened.
"#;

#[test]
fn secrets_are_replaced_however_they_were_given() {
    let scratch = Scratch::with(&[("vault", VAULT)]);
    let lines = [
        "7319462",
        "seven three one nine four six two eight",
        "5 March 1981",
        "alpha",
        "was 73194628 right?",
    ];
    let id = scratch.chat("vault --input token=tok-Zebra", &lines).ok().says("Opened.").session();
    let test = recorded(&scratch, "agents/vault", &id);
    for real in ["7319462", "seven three", "March", "1981-03-05", "lpha", "Zebra", "R-1", "[hidden]\n"] {
        assert!(!test.contains(real), "{real} is in\n{test}");
    }
    assert_ne!(scratch.run(&format!("replay {id} --test")).ok().stdout, test);

    let careless = VAULT.replace("8, secret: true", "8").replace("\"Born?\"", "\"{{ pin }}. Born?\"");
    scratch.write_agent("vault", &careless);
    let ran = scratch.run("replay --against vault").says("+ agent: [hidden]. Born?");
    assert!(!ran.stdout.contains("7319") && !ran.stdout.contains("seven"), "{}", ran.stdout);
}

#[test]
fn a_session_that_only_its_real_secret_explains_makes_no_test() {
    let agent = "variables: {pin: {type: digits, secret: true}}\n\
                 steps: [{keypad: PIN?, into: pin}, {if: \"pin == '7319462855'\", then: [{end: In.}]}, {end: Out.}]";
    let scratch = Scratch::with(&[("door", agent)]);
    let id = scratch.chat("door", &["7319462855"]).ok().says("In.").session();
    assert_eq!(scratch.run(&format!("replay {id} --test")).fails(1, "depends on a secret").stdout, "");
    scratch.run("replay --against door").ok().says("1 the same");
}

#[test]
fn a_changed_script_lists_the_sessions_that_it_changes() {
    let agent = "variables: {amount: integer}\nsteps:\n  - {ask: How much?, into: amount}\n  \
                 - {judge: They are polite., else: [{end: Rude.}]}\n  \
                 - {if: amount > 100, then: [{end: Too much.}]}\n  - end: Paid.\n";
    let scratch = Scratch::with(&[("pay", agent), ("other", "steps: [end]")]);
    let judgments: serde_json::Map<_, _> = (0..9).map(|it| (format!("judge_{it}"), json!("yes"))).collect();
    scratch.model.reads("", json!({"judgments": judgments}));
    let ids = ["10", "80", "500"].map(|amount| scratch.chat("pay", &[amount]).ok().session());
    scratch.chat("other", &[]).ok();
    let calls = scratch.model.calls();
    scratch.run("replay --against pay").ok().says("3 sessions: 3 the same, 0 different");

    scratch
        .write_agent("pay", &agent.replace("100", "50").replace("steps:", "steps:\n  - set: {amount: null}"));
    let ran = scratch.run("replay --against pay").says("turn 2 (user: 80)");
    assert_eq!(ran.says("- agent: Paid.").says("+ agent: Too much.").code, Some(1));
    let listed = scratch.run("replay --against pay --json").json();
    assert_eq!(column(&listed["different"], "id"), [&ids[1]]);
    assert_eq!(listed["same"], 2);
    scratch.run(&format!("replay --against pay {} {}", ids[0], ids[2])).ok().says("2 the same");
    scratch.run("replay --against pay --limit 1").ok().says("1 session:");
    assert_eq!(scratch.model.calls(), calls);
    scratch.run(&format!("replay {} {}", ids[0], ids[1])).fails(2, "one session");
}

#[test]
fn the_retail_example_runs_for_real_and_is_recorded() {
    let scratch = Scratch::examples();
    scratch
        .model
        .reads("call off", json!({"routes": ["cancel"]}))
        .reads("send back", json!({"routes": ["return"]}))
        .reads("other colour", json!({"routes": ["change_items"]}));
    let lines = "mara@example.com|please call off an order|W1003|no longer needed|yes|\
                 I want to send back things|W1002|blue shirt and steel kettle|Visa|yes|\
                 I want an other colour|W1001|blue shirt|red shirt|no|gift card|yes|and call off that one|W1001";
    let chat = scratch.chat("retail", &lines.split('|').collect::<Vec<_>>()).ok();
    let id = chat.says("with its items changed, so it can't be cancelled").session();
    let writes = json!(scratch.backend().writes());
    let paths = ["W1003/cancel", "W1002/return", "W1001/items"].map(|path| format!("/retail/orders/{path}"));
    assert_eq!(column(&writes, "path"), paths);
    assert_eq!(writes[1]["body"], json!({"items": ["V11", "V21"], "method": "M1"}));
    recorded(&scratch, "retail", &id);
}
