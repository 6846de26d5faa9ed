//! Each example runs for real, against the examples' backend.

use std::fs;

use serde_json::{Value, json};

use crate::support::Reply::{Call, Say};
use crate::support::{CONNECTIONS, MODELS, Scratch, column, text};

#[track_caller]
fn only_write(scratch: &Scratch, path: &str) -> Value {
    let writes = scratch.backend().writes();
    assert_eq!(column(&json!(writes), "path"), [path]);
    assert_eq!(writes[0]["status"], 201);
    scratch.assert_replays(&scratch.session_ids()[0]);
    writes[0]["body"].clone()
}

#[test]
fn all_pass_check_and_test() {
    let scratch = Scratch::examples();
    scratch.run("check").ok().says("0 errors");
    scratch.run("test").ok().says(" 0 failed");
    assert_eq!(scratch.model.calls(), 0);
}

#[test]
fn contact() {
    let scratch = Scratch::examples();
    let letter = json!({"subject": "We received your request", "body": "Thank you. A new chain."});
    scratch
        .model
        .reads("Sundays", json!({"intent": "aside"}))
        .reads("go by", json!({"values": {"user_name": "Ana Silva"}}))
        .reads("wrong address", json!({"values": {"user_email": "ana@example.org"}}))
        .reads("chain", json!({"values": {"user_request": "a new chain"}}))
        .replies([Say("Not on Sundays."), Call("send_email", letter), Say("It is on its way.")]);
    let lines = [
        "are you open on Sundays?",
        "well, I go by Ana Silva",
        "ana@example.com",
        "wrong address, it's ana@example.org",
        "I need a new chain",
    ];
    scratch.chat("contact", &lines).ok().says("Not on Sundays.").says("on its way").notes("has ended");
    let [letter] = &scratch.files(".onbook/outbox")[..] else { panic!("not one letter") };
    let letter = fs::read_to_string(letter).unwrap();
    assert!(letter.contains("ana@example.org") && letter.contains("We received your request"), "{letter}");
}

#[test]
fn payment() {
    let scratch = Scratch::examples();
    scratch.chat("payment", &["water", "forty dollars", "yes", "7319"]).ok().says("reference R-1");
    assert_eq!(only_write(&scratch, "/payments"), json!({"payee": "Water", "amount": 40, "pin": "7319"}));
    assert_eq!(scratch.model.calls(), 0);
    scratch.chat("payment", &["water", "$40", "yes", "0000"]).ok().says("Nothing was sent");
}

#[test]
fn claim_intake() {
    let scratch = Scratch::examples();
    let incident = json!({"policy_number": "HH-20417", "happened_on": "yesterday", "cause": "water"});
    scratch
        .model
        .reads("a pipe burst", json!({"values": incident}))
        .reads("kitchen", json!({"values": {"damage": "the kitchen floor"}, "judgments": {"details": "yes"}}))
        .reads("family", json!({"values": {"needs_lodging": "no"}}));
    let lines = [
        "HH-20417, a pipe burst yesterday, water everywhere",
        "the kitchen floor",
        "no, we can stay with family",
        "yes",
    ];
    let id = scratch.chat("claim-intake --attribution plan=premium", &lines).ok().says("C-1").session();
    assert_eq!(only_write(&scratch, "/claims")["damage"], "the kitchen floor");
    assert_eq!(scratch.session(&id)["variables"]["needs_lodging"], false);

    scratch.model.replies([Call("faq", json!({"query": "deductible"})), Say("It is $250.")]);
    scratch.chat(&format!("--resume {id}"), &["what is my deductible?"]).ok().says("It is $250.");
    let asked = scratch.model.server.requests().pop().unwrap();
    assert!(asked.body.to_string().contains("$250 for each claim"));
}

#[test]
fn clinic() {
    let scratch = Scratch::examples();
    scratch
        .model
        .reads("see the doctor", json!({"judgments": {"wants_visit": "yes"}}))
        .reads("in 3 days", json!({"values": {"day": "in 3 days"}}));
    let lines = ["sure", "204518", "I'd like to see the doctor", "in 3 days"];
    let id = scratch.chat("clinic --channel phone", &lines).ok().says("Hello Ana").says("booked").session();
    assert_eq!(only_write(&scratch, "/appointments")["patient"], "204518");
    assert_eq!(scratch.session(&id)["consents"][0]["granted"], true);
}

#[test]
fn helpdesk() {
    let scratch = Scratch::examples();
    scratch
        .model
        .reads("is broken", json!({"routes": ["report"]}))
        .reads("checkout", json!({"values": {"problem": "checkout is down"}, "judgments": {"urgent": "yes"}}))
        .reads("Priya", json!({"values": {"contact": "Priya"}}));
    let lines = ["my site is broken", "482913", "checkout is down", "ask for Priya"];
    scratch.chat("helpdesk", &lines).ok().says("within 15 minutes");
    assert_eq!(scratch.inbox()[0]["text"], "Urgent, account 482913: ask for Priya.");
}

#[test]
fn three_ways() {
    for style in ["steps", "phases", "graph"] {
        let scratch = Scratch::empty();
        scratch.copy_examples(".");
        scratch.write("onbook.yaml", MODELS.to_owned() + &CONNECTIONS.replace("service:", "tables:"));
        scratch.model.reads("two of us", json!({"values": {"guests": "two", "day": "tomorrow"}}));
        let chat = scratch.chat(&format!("three-ways/{style}"), &["two of us, tomorrow", "yes please"]);
        chat.ok().says("Booked, reference R-1.");
        let [booking] = &scratch.service.requests_to("/bookings")[..] else { panic!("not one booking") };
        assert_eq!(booking.body["guests"], 2);
    }
}

#[test]
fn invoice_exceptions_parks_survives_a_restart_and_registers_one_query() {
    let scratch = Scratch::examples();
    scratch.model.reads("", json!({"judgments": {"assess": "yes"}})).replies([
        Call("get_invoice", json!({})),
        Call("get_order", json!({"number": "PO-3"})),
        Call("compare", json!({})),
        Call("contracts", json!({"query": "price above the order"})),
        Call("record", json!({"allowed": false, "clause": "Clause 4.2", "question": "Why 120?"})),
    ]);
    let mut chat =
        scratch.spawn("chat invoice-exceptions --channel task --input invoice_number=INV-7 --wait --json");
    chat.until("parked");
    let id = chat.kill().session();
    scratch.chat(&format!("--resume {id}"), &[]).ok().notes("parked");
    assert!(text(&scratch.inbox()[0]["text"]).contains("INV-7 under Clause 4.2"));

    let wait = scratch.only_wait();
    scratch.run(&format!("waits answer {wait} Approve --by U_INTERN")).fails(1, "not allowed");
    assert!(scratch.backend().writes().is_empty());
    scratch.model.replies([Call("register_supplier_query", json!({}))]);
    scratch.run(&format!("waits answer {wait} Approve --by U_MANAGER")).ok().says("now ended");
    scratch.run(&format!("waits answer {wait} Approve --by U_MANAGER")).fails(1, "not open");
    assert_eq!(only_write(&scratch, "/queries"), json!({"invoice": "INV-7", "question": "Why 120?"}));
}

/// Only the plumbing: this model is too small to be relied on for what it says.
#[test]
fn the_embedded_model_is_the_default() {
    let scratch = Scratch::empty();
    scratch.write("agent.yaml", "name: echo\nprompt: Answer in three words.\n");
    let chat = scratch.chat(". --json", &["Hello!"]);
    if chat.stderr.contains("could not be downloaded") || chat.stderr.contains("HF_HUB_OFFLINE") {
        return eprintln!("skipped: the model cannot be downloaded");
    }
    let turn = chat.ok().json_lines().pop().unwrap();
    assert_eq!(column(&turn["messages"], "from"), ["model"]);
    assert_ne!(turn["messages"][0]["text"], "");
    scratch.assert_replays(text(&turn["id"]));
}
