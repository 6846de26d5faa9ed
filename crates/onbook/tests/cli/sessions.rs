//! What is stored of a session: its version, its secrets, its journal, and erasing it.

use std::fs;

use serde_json::json;

use crate::support::{Running, Scratch, column};

/// Too long to turn up by chance in a time or an id.
const PIN: &str = "7319428605";

const VAULT: &str = r#"
variables: {pin: {type: digits, length: 10, secret: true}}
tools:
  open: {input: {pin: digits}, http: {connection: service, post: /open}}
steps:
  - {keypad: "Your PIN?", into: pin}
  - confirm: Open it?
  - {call: open, with: {pin: "{{ pin }}"}}
  - {ask: "Anything else?", into: note}
  - end: Goodbye.
"#;

const GREETER: &str =
    "variables: {count: integer}\nsteps:\n  - {ask: How many?, into: count}\n  - end: Old.\n";

fn is_on_disk(scratch: &Scratch, words: &str) -> bool {
    let has = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(words);
    scratch.files(".onbook").iter().any(has)
}

#[test]
fn a_secret_reaches_its_tool_and_nothing_else() {
    let scratch = Scratch::with(&[("vault", VAULT)]);
    let mut chat = scratch.spawn("chat vault --trace");
    chat.send(&format!("is it {PIN} or 12, I forget\n{PIN}"));
    chat.until("Open it?");
    let mut outputs = vec![chat.kill()];
    assert!(is_on_disk(&scratch, "Your PIN?") && !is_on_disk(&scratch, PIN), "in the write-ahead log");

    let id = outputs[0].session();
    let lines = ["yes", &format!("was {PIN} the right one?")];
    outputs.push(scratch.chat(&format!("--resume {id} --trace --json"), &lines).ok());
    for command in ["sessions show", "sessions export", "replay"] {
        outputs.extend(["", "--json"].map(|flag| scratch.run(&format!("{command} {id} {flag}")).ok()));
    }
    assert_eq!(scratch.service.requests()[0].body, json!({"pin": PIN}));
    assert!(scratch.model.calls() > 0);
    assert!(!format!("{outputs:?} {:?}", scratch.model.server.requests()).contains(PIN));
    assert!(!is_on_disk(&scratch, PIN));
}

#[test]
fn secrets_need_the_key_that_sealed_them() {
    let scratch = Scratch::with(&[("vault", VAULT)]);
    scratch.write(".env", format!("ONBOOK_SECRET_KEY={}\n", "k".repeat(32)));
    let id = scratch.chat("vault", &[PIN]).ok().session();
    assert!(!scratch.path(".onbook/secret.key").exists());
    let with_key = |key: &str| {
        Running::spawn(scratch.onbook(&format!("chat --resume {id}")).env("ONBOOK_SECRET_KEY", key)).finish()
    };
    with_key(&"x".repeat(32)).fails(1, "is not the one that encrypted");
    with_key("short").fails(1, "at least 32 characters");
    scratch.chat(&format!("--resume {id}"), &["yes"]).ok();
    assert_eq!(scratch.service.requests()[0].body["pin"], PIN);
}

#[test]
fn a_session_keeps_its_version() {
    let scratch = Scratch::with(&[("greeter", GREETER)]);
    let [edited, deleted] = [(); 2].map(|()| scratch.chat("greeter", &[]).ok().session());
    scratch.write_agent("greeter", "steps: [{end: New.}]");
    scratch.chat("greeter", &[]).ok().says("New.");
    scratch.chat(&format!("--resume {edited}"), &["3"]).ok().says("Old.");
    fs::remove_dir_all(scratch.path("agents")).unwrap();
    scratch.chat(&format!("--resume {}", &deleted[..8]), &["3"]).ok().says("Old.");
    scratch.assert_replays(&edited);
}

#[test]
fn replay_notices_a_journal_that_was_tampered_with() {
    for change in [
        "UPDATE journal SET input = replace(input, '41', '99'), parsed = replace(parsed, '41', '99') WHERE seq = 2",
        "UPDATE journal SET digest = digest + 1 WHERE seq = 2",
        "UPDATE journal SET input = '{' WHERE seq = 2",
        "DELETE FROM journal WHERE seq = 1",
        "DELETE FROM journal WHERE seq = 2",
        "DELETE FROM journal WHERE seq = 3",
    ] {
        println!("{change}");
        let agent = GREETER.replace("end: Old.", "confirm: \"{{ count }}?\"");
        let scratch = Scratch::with(&[("greeter", &agent)]);
        let id = scratch.chat("greeter", &["41", "yes"]).ok().session();
        scratch.assert_replays(&id);
        let db = rusqlite::Connection::open(scratch.path(".onbook/store.db")).unwrap();
        assert_eq!(db.execute(change, []), Ok(1));
        scratch.run(&format!("replay {id}")).fails(1, "error: ");
    }
}

#[test]
fn erasing_leaves_no_trace() {
    let agent =
        "steps:\n  - {ask: Who?, into: who}\n  - notify: \"{{ who }} called.\"\n  - confirm: Right?\n";
    let scratch = Scratch::with(&[("desk", agent)]);
    scratch.model.reads("Zebedee", json!({"values": {"who": "Zebedee"}}));
    // Another process has the store open, so its write-ahead log is not simply deleted.
    let mut other = scratch.spawn("chat desk");
    other.until("Who?");
    let id = scratch.chat("desk", &["Zebedee"]).ok().session();
    assert!(is_on_disk(&scratch, "Zebedee"));
    scratch.run(&format!("sessions erase {id}")).ok().says("Erased 1 session.");
    assert!(!is_on_disk(&scratch, "Zebedee"));
    scratch.run(&format!("replay {id}")).fails(2, "there is no session");
    assert!(scratch.inbox().is_empty());
    assert_eq!(column(&scratch.json("sessions")["items"], "id"), [other.finish().ok().session()]);
}
