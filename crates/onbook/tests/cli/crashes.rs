//! `kill -9` at any point loses no acknowledged turn and repeats no write.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Finished, Running, Scratch, Server, column, eventually, heard, items, text};

const SHOP: &str = r#"
variables:
  item: text
  count: integer
  pin: {type: digits, length: 6, secret: true}
tools:
  reserve:
    input: {item: text}
    http: {connection: service, post: /reserve}
    idempotent: true
  charge:
    input: {count: integer, pin: digits}
    http: {connection: service, post: /charge}
steps:
  - {ask: "What would you like?", into: item}
  - {call: reserve, with: {item: "{{ item }}"}}
  - {ask: "How many?", into: count}
  - {confirm: "Buy {{ count }}?"}
  - {keypad: "Your PIN?", into: pin}
  - call: charge
    with: {count: "{{ count }}", pin: "{{ pin }}"}
    unknown: [{notify: Check the charge.}]
  - {ask: "Anything else?", into: note}
  - end: Goodbye.
"#;

const LINES: [&str; 6] = ["a kettle, I think", "when do you open?", "3", "yes", "731942", "gift wrap it"];
const RANDOM_KILLS: u64 = 60;

fn shop() -> Scratch {
    let scratch = Scratch::with(&[("shop", SHOP)]);
    scratch
        .model
        .reads("a kettle", json!({"values": {"item": "kettle"}}))
        .reads("when do you open", json!({"intent": "aside"}))
        .reads("gift wrap", json!({"values": {"note": "gift wrap it"}}));
    scratch
}

fn type_everything(scratch: &Scratch) -> Running {
    let mut chat = scratch.spawn("chat shop --json");
    LINES.iter().for_each(|line| chat.send(line));
    chat
}

/// Takes the conversation on to its end from wherever it was cut, and holds it to the promises.
fn recover(scratch: &Scratch, killed: &Finished) -> Value {
    let acknowledged = killed.json_lines();
    let id = match acknowledged.first() {
        Some(turn) => text(&turn["id"]).to_owned(),
        None => scratch.session_ids().pop().unwrap_or_else(|| scratch.chat("shop", &[]).ok().session()),
    };
    scratch.chat(&format!("--resume {id}"), &[]).ok();
    let resumed = scratch.session(&id);
    let shown: Vec<&Value> = acknowledged.iter().flat_map(|turn| items(&turn["messages"])).collect();
    let kept = items(&resumed["transcript"]).iter().filter(|line| line["from"] != "user");
    assert_eq!(kept.take(shown.len()).collect::<Vec<_>>(), shown);
    let taken = heard(&resumed).len();
    assert!(taken + 1 >= acknowledged.len(), "a turn was lost: {resumed:#}");

    scratch.chat(&format!("--resume {id}"), &LINES[taken..]).ok();
    let session = scratch.session(&id);
    assert_eq!(session["status"], "ended", "{session:#}");
    assert_eq!(heard(&session), LINES.map(|line| if line == LINES[4] { "[hidden]" } else { line }));
    assert_eq!(session["variables"]["count"], 3);

    let reserved = scratch.service.requests_to("/reserve");
    let keys: BTreeSet<_> = reserved.iter().map(|request| &request.headers["idempotency-key"]).collect();
    assert_eq!(keys.len(), 1, "{reserved:#?}");
    let charges = scratch.service.requests_to("/charge").len();
    let outcome = *column(&session["writes"], "outcome").last().unwrap();
    assert!(matches!((outcome, charges), ("succeeded", 1) | ("unknown", 0 | 1)), "{charges}: {session:#}");
    assert_eq!(scratch.inbox().len(), usize::from(outcome == "unknown"));
    scratch.assert_replays(&id);
    session
}

/// SplitMix64, as a fraction.
fn fraction(seed: u64) -> f64 {
    let mut bits = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

#[test]
fn killed_at_random_points() {
    // Each kill falls within one turn, so the turns are timed first.
    let scratch = shop();
    let mut chat = type_everything(&scratch);
    let time_turn = |_| {
        let began = Instant::now();
        chat.until("");
        began.elapsed()
    };
    let turns: Vec<Duration> = (0..=LINES.len()).map(time_turn).collect();
    recover(&scratch, &chat.finish().ok());

    for seed in 0..RANDOM_KILLS {
        let turn = seed as usize % turns.len();
        let delay = turns[turn].mul_f64(fraction(seed));
        println!("seed {seed}: {delay:?} into turn {turn}");
        let scratch = shop();
        let mut chat = type_everything(&scratch);
        (0..turn).for_each(|_| drop(chat.until("")));
        std::thread::sleep(delay);
        recover(&scratch, &chat.kill());
    }
}

#[test]
fn killed_during_each_model_call() {
    let whole = shop();
    type_everything(&whole).finish().ok();
    assert!(whole.model.calls() >= 3);
    for nth in 1..=whole.model.calls() {
        let scratch = shop();
        scratch.model.server.hold(nth);
        let mut chat = type_everything(&scratch);
        scratch.model.server.wait_for_held();
        recover(&scratch, &chat.kill());
        assert_eq!(scratch.model.calls(), whole.model.calls() + 1, "only the lost call is made again");
    }
}

fn killed_during_write(nth: usize) -> (Scratch, Value) {
    let scratch = shop();
    scratch.service.hold(nth);
    let mut chat = type_everything(&scratch);
    scratch.service.wait_for_held();
    let session = recover(&scratch, &chat.kill());
    (scratch, session)
}

#[test]
fn an_idempotent_write_is_sent_again_under_its_key() {
    let (scratch, session) = killed_during_write(1);
    let [first, second] = &scratch.service.requests_to("/reserve")[..] else { panic!("not sent twice") };
    assert_eq!(first.body, second.body);
    assert_eq!(second.headers["idempotency-key"].trim_matches('"'), session["writes"][0]["key"]);
    let mut reserves = items(&session["writes"]).iter().filter(|write| write["tool"] == "reserve");
    assert_eq!(reserves.next_back().unwrap()["outcome"], "succeeded");
}

#[test]
fn any_other_write_is_reported_as_unknown() {
    let (scratch, session) = killed_during_write(2);
    assert_eq!(scratch.service.requests_to("/charge").len(), 1);
    assert_eq!(column(&session["writes"], "outcome"), ["succeeded", "unknown"]);
    assert_eq!(scratch.inbox()[0]["text"], "Check the charge.");
}

#[test]
fn by_default_a_person_decides_whether_an_unknown_write_is_sent_again() {
    let agent = "tools: {pay: {http: {connection: service, post: /pay}}}\nsteps: [{call: pay}, {end: Paid.}]";
    let scratch = Scratch::with(&[("payer", agent)]);
    scratch.service.hold(1);
    let mut chat = scratch.spawn("chat payer");
    scratch.service.wait_for_held();
    chat.kill();
    let wait = scratch.only_wait();
    assert_eq!(scratch.service.requests().len(), 1);
    scratch.run(&format!("waits answer {wait} Retry --by maya")).ok().says("Paid.");
    let [first, second] = &scratch.service.requests()[..] else { panic!("not sent twice") };
    assert_eq!(first.headers["idempotency-key"], second.headers["idempotency-key"]);
}

#[test]
fn ctrl_c_leaves_a_model_call_at_once() {
    let scratch = shop();
    scratch.model.server.hold(1);
    let mut chat = type_everything(&scratch);
    scratch.model.server.wait_for_held();
    chat.interrupt();
    recover(&scratch, &chat.finish().fails(130, "--resume"));
}

#[test]
fn ctrl_c_lets_a_write_finish() {
    let mut scratch = shop();
    scratch.service = Server::start(|_| {
        std::thread::sleep(Duration::from_millis(300));
        Some(("application/json", "{}".to_owned()))
    });
    let mut chat = type_everything(&scratch);
    eventually("the charge is sent", || scratch.service.requests().len() == 2);
    chat.interrupt();
    let session = recover(&scratch, &chat.finish());
    assert_eq!(column(&session["writes"], "outcome"), ["succeeded", "succeeded"]);
}

#[test]
fn a_write_is_not_taken_from_a_process_that_is_alive() {
    let scratch = shop();
    scratch.service.hold(2);
    let mut chat = type_everything(&scratch);
    scratch.service.wait_for_held();
    let session = scratch.session(&scratch.session_ids()[0]);
    assert_eq!(column(&session["writes"], "outcome"), ["succeeded", "in flight"]);
    recover(&scratch, &chat.kill());
}
