//! Faults that users of other systems report, where they turn on timing. The rest are in `tests/corpus/faults`.

use jiff::SignedDuration;
use onbook_flow::model::Message;
use onbook_flow::{Effect, EffectId, Ignored, Input, Status, WaitKind};
use serde_json::json;

use crate::drive::Drive;

const FORM: &str = "
variables: {count: integer, size: integer, day: date}
tools: {save: {http: {connection: api, post: /save}}}
steps:
  - {ask: 'How many?', into: count}
  - call: save
  - {id: size_q, ask: 'What size?', into: size}
  - {id: day_q, ask: 'Which day?', into: day}
";

const BOOKING: &str = "
prompt: You book tables.
tools:
  book: {http: {connection: api, post: /book}}
  menu: {http: {connection: api, get: /menu}}
";

const APPROVAL: &str = "
variables: {count: integer}
steps:
  - {ask: 'How many?', into: count}
  - {id: manager, ask_person: 'Fine?', buttons: [OK], within: 1h, expired: [{say: Expired.}]}
  - {id: last, ask: 'Anything else?', into: rest}
";

#[test]
fn row_1_lost_transition_the_step_advances_once() {
    let mut drive = Drive::new(FORM);
    drive.user("oh, about 3 of them");
    drive.user("mm-hm");
    drive.understood(json!({"values": {"count": "3"}}));
    drive.succeeded();
    drive.understood(json!({}));
    assert_eq!(drive.calls().len(), 1);
    assert_eq!((drive.variable("count"), drive.session.at(&drive.flow)), (json!(3), vec!["size_q"]));
}

#[test]
fn row_2_doubled_opening_the_question_is_asked_once_and_the_word_is_kept() {
    let mut drive = Drive::new(FORM);
    drive.user("3");
    drive.user("in size 9");
    drive.succeeded();
    drive.understood(json!({"values": {"size": "9"}}));
    assert_eq!(drive.said().iter().filter(|line| line.contains("What size?")).count(), 1);
    assert_eq!((drive.variable("size"), drive.session.at(&drive.flow)), (json!(9), vec!["day_q"]));
}

#[test]
fn row_2_doubled_opening_a_word_that_answers_nothing_does_not_repeat_the_question() {
    let mut drive = Drive::new(FORM);
    drive.user("3");
    drive.user("for my garden");
    drive.succeeded();
    drive.understood(json!({}));
    assert_eq!(drive.said(), ["How many?", "What size?"]);
    assert_eq!(drive.heard(), ["3", "for my garden"]);
}

#[test]
fn row_5_interrupted_tool_the_result_is_recorded_and_nothing_is_booked_twice() {
    let mut drive = Drive::new(BOOKING);
    drive.user("book it");
    drive.reply("", &["book"]);
    assert!(drive.user("did you hear? book it").is_empty());
    drive.succeeded();
    drive.reply("", &["book"]);
    drive.reply("Booked.", &[]);
    assert_eq!(drive.calls().len(), 1);
    assert_eq!(drive.heard(), ["book it", "did you hear? book it"]);
    assert!(json!(drive.round().1.context.history).to_string().contains("it worked"));
}

#[test]
fn row_6_dangling_tool_call_every_call_in_the_history_has_a_result() {
    let mut drive = Drive::new(BOOKING);
    drive.user("book it, and what is on the menu?");
    drive.reply("", &["book", "menu", "invented"]);
    drive.crash_for(SignedDuration::ZERO);
    let answered = |drive: &Drive| -> Vec<String> {
        let exchanges = drive.round().1.context.history.iter().flat_map(|message| match &**message {
            Message::Calls(exchanges) => exchanges.as_slice(),
            _ => &[],
        });
        exchanges.inspect(|one| assert!(!one.result.is_empty())).map(|one| one.call.name.clone()).collect()
    };
    drive.user("hello?");
    if drive.round().0 < drive.calls()[0].id {
        drive.understood(json!({}));
    }
    assert!(answered(&drive).is_empty());
    drive.reply("We are checking.", &[]);
    drive.click(drive.wait().id, "Retry", "sam");
    drive.succeeded();
    drive.succeeded();
    assert_eq!(answered(&drive), ["book", "menu", "invented"]);
}

#[test]
fn row_13_malformed_extraction_is_retried_a_bounded_number_of_times() {
    let mut drive = Drive::new(FORM);
    for _ in 0..3 {
        assert_eq!(drive.session.status(), Status::Active);
        let Some(Effect::Understand { id, .. }) = drive.user("oh, a few of them").pop() else { panic!() };
        drive.feed(Input::Outage { effect: id, cause: "the answer was not JSON, twice".into() });
    }
    assert_eq!(drive.session.status(), Status::Failed);
}

#[test]
fn row_15_stale_approval_a_click_after_the_deadline_is_late_even_before_the_timer_fires() {
    let mut drive = Drive::new(APPROVAL);
    drive.user("3");
    drive.now += SignedDuration::from_hours(2);
    let effects = drive.click(drive.wait().id, "OK", "sam");
    assert!(effects.iter().any(|effect| matches!(effect, Effect::Ignored(Ignored::Closed))));
    assert!(drive.journal.last().unwrap().contains("sam"));
    drive.feed(Input::Tick);
    assert!(drive.said().contains(&"Expired."));
}

#[test]
fn row_16_ambiguous_approval_an_answer_that_names_no_request_is_refused() {
    let mut drive = Drive::new(APPROVAL);
    drive.user("3");
    assert!(matches!(drive.click(EffectId::default(), "OK", "sam")[..], [Effect::Ignored(Ignored::Closed)]));
    assert_eq!(drive.session.status(), Status::Parked);
}

#[test]
fn row_19_crash_during_a_write_an_idempotent_one_is_retried_under_its_key() {
    let mut drive = Drive::new(&FORM.replace("/save}", "/save}, idempotent: true"));
    drive.user("3");
    drive.crash_for(SignedDuration::ZERO);
    let [first, second] = drive.calls()[..] else { panic!("{:?}", drive.calls()) };
    assert_eq!(first.key, second.key);
}

#[test]
fn row_19_crash_during_a_write_any_other_waits_for_a_person_and_keeps_its_key() {
    let mut drive = Drive::new(FORM);
    drive.user("3");
    drive.crash_for(SignedDuration::ZERO);
    assert_eq!((drive.calls().len(), drive.wait().kind), (1, WaitKind::Unknown));
    drive.click(drive.wait().id, "Retry", "sam");
    assert_eq!(drive.calls()[0].key, drive.calls()[1].key);
}

#[test]
fn row_20_restart_loses_state_the_overdue_timer_fires_once() {
    let mut drive = Drive::new(APPROVAL);
    drive.user("3");
    for _ in 0..2 {
        drive.crash_for(SignedDuration::from_hours(5));
        drive.feed(Input::Tick);
    }
    assert_eq!(drive.said(), ["How many?", "Expired.", "Anything else?"]);
    assert_eq!((drive.variable("count"), drive.session.at(&drive.flow)), (json!(3), vec!["last"]));
}

#[test]
fn row_22_storage_growth_is_linear() {
    let mut drive = Drive::new(
        "
variables: {count: integer}
steps:
  - {id: top, ask: 'How many?', into: count, again: true}
  - act: Remark on {{ count }}.
  - goto: top
",
    );
    let mut sizes = Vec::new();
    for turn in 1..=1_000 {
        let before = drive.journal.len();
        drive.user("7");
        drive.reply("A fine number.", &[]);
        if turn % 500 == 0 || turn == 100 {
            let request = json!(drive.round().1).to_string().len();
            sizes.push([
                drive.journal[before..].concat().len(),
                json!(drive.session).to_string().len(),
                request,
            ]);
        }
    }
    let flat = sizes[0].iter().zip(sizes[2]).all(|(early, late)| late * 10 <= early * 11);
    assert!(flat, "a turn's journal, the snapshot and the request, at turns 100, 500 and 1,000: {sizes:?}");
}

#[test]
fn row_23_template_injection_a_hole_of_a_request_stays_apart_from_its_path() {
    let mut drive = Drive::new(
        "
tools: {find: {input: {who: text}, http: {connection: api, get: '/people/{{ args.who }}'}}}
steps:
  - {ask: 'Name?', into: who, verbatim: true}
  - {call: find, with: {who: '{{ who }}'}}
",
    );
    drive.user("../{{ who }}?a=\"b\"");
    assert_eq!(drive.calls()[0].holes[0].to_string(), "../{{ who }}?a=\"b\"");
}

#[test]
fn row_25_keypad_outgoing_tones_go_only_with_the_transfer() {
    let drive = Drive::new("steps: [{escalate: '+12025550100', digits: '0091'}]");
    let digits = drive
        .latest(|effect| if let Effect::Escalate { digits, .. } = effect { digits.clone() } else { None });
    assert_eq!((digits.as_str(), drive.said()), ("0091", vec![]));
}

#[test]
fn row_26_concurrent_input_is_taken_once_each_and_in_order() {
    let mut drive = Drive::new(FORM);
    drive.user("3");
    let call = drive.calls()[0].id;
    assert!(drive.user("9").is_empty());
    assert!(drive.user("tomorrow").is_empty());
    drive.succeeded();
    assert_eq!(drive.heard(), ["3", "9", "tomorrow"]);
    assert_eq!((drive.variable("size"), drive.variable("day")), (json!(9), json!("2027-03-02")));
    let again = Input::Returned { effect: call, outcome: onbook_flow::Outcome::Succeeded(json!({})) };
    assert!(drive.try_feed(again).unwrap_or_default().is_empty());
}

#[test]
fn row_26_concurrent_input_a_yes_sent_before_its_question_confirms_nothing() {
    let mut drive =
        Drive::new(&FORM.replace("  - {id: size_q", "  - {id: sure, confirm: 'Sure?'}\n  - {id: size_q"));
    drive.user("3");
    drive.user("yes");
    drive.succeeded();
    if drive.session.is_busy() {
        drive.understood(json!({"intent": "yes"}));
    }
    assert_eq!(drive.session.at(&drive.flow), ["sure"]);
}
