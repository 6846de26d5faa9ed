//! Parts of the language that show only inside effects: prompts, triggers, takeovers and reassignments.

use onbook_engine::{Refusal, Session, replay};
use onbook_flow::{Closure, Effect, Entry, Ignored, Input, JsonObject, Speaker, Start, Status, WaitKind};
use onbook_lang::compile_str;
use serde_json::json;

use crate::drive::Drive;

/// What the model is shown once the agent has an input, an answer and a tool's result.
fn request_under(collected: &str) -> String {
    let agent = format!(
        "
prompt: Be brief.
{collected}
variables: {{count: integer, customer: {{type: text, from: input}}}}
tools: {{lookup: {{http: {{connection: api, get: /lookup}}}}}}
steps:
  - {{ask: 'How many?', into: count}}
  - {{call: lookup, into: found}}
  - act: Thank them.
"
    );
    let inputs = JsonObject::from_iter([("customer".into(), "Ada Byron".into())]);
    let mut drive = Drive::with(&agent, Start { inputs, ..Start::default() });
    drive.user("thirty-one");
    drive.succeeded();
    let context = &drive.round().1.context;
    json!([context.instructions, context.collected, context.history]).to_string()
}

#[test]
fn prompts_list_what_collected_says() {
    let shown =
        |collected| ["31", "Ada Byron", "it worked"].map(|text| request_under(collected).contains(text));
    assert_eq!(shown(""), [true, false, false]);
    assert_eq!(shown("collected: false"), [false, false, false]);
    assert_eq!(shown("collected: [customer, found]"), [false, true, true]);
}

#[test]
fn instructions_are_the_agents_the_actors_the_states_and_each_instruct() {
    let mut drive = Drive::new(
        "
prompt: Agent.
actors:
  only:
    prompt: Actor.
    graph:
      nodes: {here: {state: State.}, there: {state: Elsewhere.}, quietly: {instruct: Quiet.}, go: {event: {name: go}}}
      edges: [start -> here -> quietly, go -> there]
",
    );
    drive.user("hello");
    assert_eq!(drive.round().1.context.instructions, ["Agent.", "Actor.", "State.", "Quiet."]);
    assert!(drive.said().is_empty());
}

#[test]
fn fifty_evaluations_share_one_call() {
    let nodes: String = (0..50)
        .map(|n| format!("    e{n}: {{evaluate: Fact {n}.}}\n    s{n}: {{say: Line {n}.}}\n"))
        .collect();
    let edges: String = (0..50).map(|n| format!("    - here -> e{n}\n    - e{n}.yes -> s{n}\n")).collect();
    let mut drive = Drive::new(&format!(
        "graph:\n  nodes:\n    here: {{state: Talk.}}\n{nodes}  edges:\n    - start -> here\n{edges}"
    ));
    drive.user("hello");
    drive.understood(json!({"answers": {"e7": "yes", "e49": "yes"}}));
    let asked = drive.all(|effect| {
        if let Effect::Understand { request, .. } = effect { Some(request.judgments.len()) } else { None }
    });
    assert_eq!((asked, drive.said()), (vec![50], vec!["Line 7.", "Line 49."]));
    assert!(!drive.session.is_busy());
}

#[test]
fn a_trigger_carries_its_inputs_and_time_and_counts_as_a_write() {
    let mut drive = Drive::new(
        "
variables: {count: integer, day: date}
steps:
  - {ask: 'How many?', into: count}
  - {trigger: follow-up, with: {count: '{{ count }}'}, at: \"{{ now + duration('1h') }}\"}
  - {ask: 'Which day?', into: day}
",
    );
    drive.user("3");
    drive.user("make that 4 of them");
    drive.understood(json!({"values": {"count": "4"}}));
    let triggers = drive.all(|effect| match effect {
        Effect::Trigger { agent, inputs, at, .. } => Some(json!([agent, inputs, at])),
        _ => None,
    });
    assert_eq!(triggers, [json!(["follow-up", {"count": 3}, "2027-03-01T10:00:00Z"])]);
    assert_eq!(drive.variable("count"), 3);
}

#[test]
fn consent_is_stored_with_its_wording_and_time() {
    let mut drive = Drive::new("prompt: Talk.\nsteps: [{consent: 'May we record?'}]");
    assert!(drive.session.consents().is_empty());
    drive.user("yes");
    let stored = json!(drive.session.consents()).to_string();
    assert!(stored.contains("May we record?") && stored.contains("2027-03-01T09:00:00Z"), "{stored}");
}

#[test]
fn a_person_who_takes_over_speaks_and_hands_back() {
    let mut drive =
        Drive::new("variables: {count: integer}\nsteps: [{id: count_q, ask: 'How many?', into: count}]");
    drive.user("is there anybody real to talk to");
    if drive.all(|effect| matches!(effect, Effect::Escalate { .. }).then_some(())).is_empty() {
        drive.understood(json!({"intent": "human"}));
    }
    drive.succeeded();
    let wait = drive.wait();
    assert_eq!(wait.kind, WaitKind::Takeover);
    assert!(matches!(drive.user("7")[..], [Effect::Heard(_)]));
    let effects = drive.feed(Input::PersonSaid { wait: wait.id, by: "sam".into(), text: "Sam here.".into() });
    assert!(matches!(&effects[..], [Effect::Say { speaker: Speaker::Person(by), .. }] if by == "sam"));
    drive.click(wait.id, "Hand back", "sam");
    assert_eq!((drive.session.at(&drive.flow), drive.variable("count")), (vec!["count_q"], json!(null)));
    let late = drive.feed(Input::PersonSaid { wait: wait.id, by: "sam".into(), text: "And?".into() });
    assert!(matches!(late[..], [Effect::Ignored(Ignored::Closed)]));
}

#[test]
fn a_reassigned_question_is_answered_by_its_new_people() {
    let mut drive =
        Drive::new("steps: [{ask_person: 'Fine?', via: slack, to: '#ops', buttons: [OK], allowed: [ann]}]");
    let wait = drive.wait();
    assert_eq!((wait.via.as_str(), wait.to.as_deref()), ("slack", Some("#ops")));
    drive.feed(Input::Reassign { wait: wait.id, to: None, allowed: vec!["bo".into()], by: "admin".into() });
    assert_eq!((drive.wait().id, drive.wait().allowed), (wait.id, vec!["bo".to_owned()]));
    assert!(matches!(drive.click(wait.id, "OK", "ann")[..], [Effect::Ignored(Ignored::NotAllowed(_))]));
    assert!(matches!(drive.click(wait.id, "Maybe", "bo")[..], [Effect::Ignored(Ignored::NoSuchButton(_))]));
    assert!(matches!(
        drive.click(wait.id, "OK", "bo")[..],
        [Effect::CloseWait { closure: Closure::Answered { .. }, .. }]
    ));
    assert_eq!(drive.session.status(), Status::Ended);
}

#[test]
fn an_empty_list_of_people_never_lets_anyone_answer() {
    let inputs = JsonObject::from_iter([("board".into(), json!([]))]);
    let mut drive = Drive::with(
        "
variables: {board: {type: list, of: text, from: input}}
steps: [{ask_person: 'Fine?', buttons: [OK], allowed: '{{ board }}'}, {say: Approved.}]
",
        Start { inputs, ..Start::default() },
    );
    for wait in drive.all(|effect| if let Effect::OpenWait(wait) = effect { Some(wait.id) } else { None }) {
        drive.click(wait, "OK", "anyone");
    }
    assert!(!drive.said().contains(&"Approved."));
}

#[test]
fn a_huge_message_is_refused_and_changes_nothing() {
    let mut drive = Drive::new("prompt: Talk.");
    let before = drive.session.clone();
    assert!(matches!(drive.try_feed(Input::Message("a".repeat(10 << 20))), Err(Refusal::TooLong { .. })));
    assert!(drive.session == before);
}

#[test]
fn replay_notices_a_script_that_goes_another_way() {
    let agent = "variables: {count: integer}\nsteps: [{ask: 'How many?', into: count}, {if: count > 2, then: [{say: Many.}]}]";
    let mut drive = Drive::new(agent);
    drive.user("3");
    let changed = crate::flow(compile_str(&format!("name: driven\n{}", agent.replace("> 2", "> 5"))));
    let mut session = Session::default();
    let entries = drive.journal.iter().map(|line| serde_json::from_str::<Entry>(line).unwrap());
    let replayed: Vec<_> = entries.map(|entry| replay(&changed, &mut session, &entry).is_ok()).collect();
    assert_eq!(replayed, [true, false]);
}

#[test]
fn a_watch_that_keeps_setting_itself_off_fails_before_it_has_piled_up_much() {
    let mut drive = Drive::new(
        "
variables: {count: integer}
graph:
  nodes:
    here: {state: Count.}
    count_q: {ask: 'How many?', into: count}
    many: {watch: count != null && count > 2}
    out: {change: {leave: [here]}}
    remark: {say: Many.}
  edges: [start -> here -> count_q, here -> many, many.yes -> out -> remark -> here]
",
    );
    drive.user("3");
    assert_eq!(drive.session.status(), Status::Failed);
    assert!(drive.said().len() < 2_000, "{} lines", drive.said().len());
}
