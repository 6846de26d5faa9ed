//! `ask_person` by email.

use std::fs;

use serde_json::json;

use super::{Onbook, Response, request, undelivered};
use crate::support::{CONNECTIONS, MODELS, Scratch};

const REFUND: &str = r#"
variables:
  reason: {type: text, from: input}
steps:
  - ask_person: "Refund it? {{ reason }}"
    via: mail
    to: "Ana <ana@a.test>, ben@a.test"
    buttons: [Approve, 'Say "no"']
    into: approval
  - end: Done.
"#;

const PUBLIC_URL: &str = "https://onbook.test";

/// The questions have been mailed, by a process that has gone. Gives the session.
fn asked() -> (Scratch, String) {
    let scratch = Scratch::with(&[("refund", REFUND)]);
    scratch.write("onbook.yaml", format!("{MODELS}{CONNECTIONS}server: {{public_url: \"{PUBLIC_URL}/\"}}\n"));
    let id = scratch.chat("refund --channel task --input reason=<script>x</script>", &[]).ok().session();
    (scratch, id)
}

/// The path of the link in the one message to this address.
fn link_for(scratch: &Scratch, address: &str) -> String {
    let letters = scratch.files(".onbook/outbox").into_iter().map(|file| fs::read_to_string(file).unwrap());
    let theirs = letters.filter(|letter| letter.contains(&format!("To: {address}\r\n")));
    let [letter] = <[_; 1]>::try_from(Vec::from_iter(theirs)).unwrap();
    letter.lines().find_map(|line| line.strip_prefix(PUBLIC_URL)).unwrap().to_owned()
}

fn fetch(onbook: &Onbook, link: &str) -> Response {
    request(&onbook.address, &format!("GET {link}"), "", "")
}

fn submit(onbook: &Onbook, link: &str, form: &str) -> Response {
    request(
        &onbook.address,
        &format!("POST {link}"),
        "Content-Type: application/x-www-form-urlencoded\r\n",
        form,
    )
}

#[test]
fn fetching_a_link_decides_nothing_and_its_form_decides_as_its_recipient() {
    let (scratch, id) = asked();
    let (ana, ben) = (link_for(&scratch, "ana@a.test"), link_for(&scratch, "ben@a.test"));
    let onbook = Onbook::start(&scratch);
    let page = fetch(&onbook, &format!("{ana}?choice=Approve"));
    assert!(
        page.body.contains("Refund it? &lt;script&gt;x&lt;/script&gt;") && !page.body.contains("<script")
    );
    assert!(page.body.contains("value=\"Say &quot;no&quot;\"") && page.body.contains("as ana@a.test"));
    assert!(page.head.contains("content-security-policy: default-src 'none'"));
    assert!(page.head.contains("referrer-policy: no-referrer") && page.head.contains("no-store"));
    assert_eq!(request(&onbook.address, &format!("HEAD {ana}"), "", "").status, 200);
    assert_eq!(scratch.json("sessions")["items"][0]["entries"], 1);

    assert_eq!(submit(&onbook, &ben[..ben.len() - 1], "choice=Approve").status, 404);
    assert_eq!(["", "choice=Maybe"].map(|form| submit(&onbook, &ben, form).status), [422, 422]);
    assert_eq!(onbook.session(&id)["status"], "parked");
    assert_eq!(submit(&onbook, &ben, "choice=Approve&comment=Fine+by+me").status, 200);
    let approval = &onbook.session(&id)["variables"]["approval"];
    assert_eq!([&approval["by"], &approval["comment"]], [&json!("ben@a.test"), &json!("Fine by me")]);

    for (page, status) in [(fetch(&onbook, &ana), 200), (submit(&onbook, &ana, "choice=Approve"), 409)] {
        assert!(page.status == status && page.body.contains("ben@a.test chose “Approve”"), "{page:#?}");
        assert!(page.body.contains("This question is closed") && !page.body.contains("<form"));
    }
}

#[test]
fn reassigning_mails_only_the_new_recipients_and_voids_the_links_of_the_old() {
    let (scratch, _) = asked();
    scratch.run(&format!("waits reassign {} --to ben@a.test,cy@a.test --by maya", scratch.only_wait())).ok();
    let onbook = Onbook::start(&scratch);
    let status = |address| fetch(&onbook, &link_for(&scratch, address)).status;
    assert_eq!(["ana@a.test", "ben@a.test", "cy@a.test"].map(status), [404, 200, 200]);
}

#[test]
fn with_no_public_url_the_inbox_says_why_nothing_was_sent() {
    let scratch = Scratch::with(&[("refund", REFUND)]);
    scratch.chat("refund --channel task --input reason=Broken", &[]).ok();
    assert!(undelivered(&scratch)[0].contains("`server.public_url`"));
}
