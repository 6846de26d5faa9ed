//! `onbook test`: coverage, JUnit, the live model, repeats and personas.

use serde_json::json;

use crate::support::Reply::Say;
use crate::support::{Running, Scratch};

const TABLE: &str = r#"
variables: {guests: integer}
steps:
  - {id: how_many, ask: "For how many?", into: guests}
  - id: large
    if: guests > 8
    then: [{end: Please call us.}]
  - {id: never, if: guests > 20, then: [{end: No room.}]}
  - {end: "Booked for {{ guests }}.", outcome: booked}
"#;
const SMALL: &str = "- {name: small, turns: [{user: '2', expect: {outcome: booked}}]}\n";
const PERSONA: &str = "- {name: diner, persona: A shy diner., goal: A table for two., max_turns: 2, \
                       expect: {said: [how many, Booked for 2], outcome: booked}}\n";

fn table(tests: &str) -> Scratch {
    let scratch = Scratch::with(&[("table", TABLE)]);
    scratch.write("agents/table/tests/table.yaml", tests);
    scratch
}

#[test]
fn minimum_coverage_counts_reachable_branches_and_names_the_missed() {
    let scratch = table(SMALL);
    scratch.run("test --min-coverage 66").ok().says("2 of 3 branches, and 1 unreachable");
    let short =
        scratch.run("test --min-coverage 67%").says("`large`: yes").says("66.6%, below the minimum of 67%");
    assert_eq!(short.code, Some(1));
    scratch.write("agents/table/tests/more.yaml", "{name: large, turns: [{user: '9'}]}");
    scratch.run("test --min-coverage 100").ok();
    scratch.write_agent("untested", TABLE);
    assert_eq!(scratch.run("test --min-coverage 1").says("coverage is 0%").code, Some(1));
    for wrong in ["101", "NaN", "most"] {
        scratch.run(&format!("test --min-coverage {wrong}")).fails(2, "from 0 to 100");
    }
}

#[test]
fn junit_is_well_formed_whatever_the_texts() {
    let odd = r#"- {name: "<a> & \"b\" ]]> \e \uFFFF", turns: [{user: '2', expect: {said: ["</failure>\b"]}}]}
- {name: mistaken, turns: [{user: '2', expect: {at: nowhere}}]}
"#;
    let scratch = table(&[SMALL, PERSONA, odd].concat());
    assert_eq!(scratch.run("test --junit out/report.xml --min-coverage 100").code, Some(1));
    let read = "import json, xml.etree.ElementTree as x; r = x.parse('out/report.xml').getroot(); \
                print(json.dumps([r.attrib, [[c.get('name')] + [v.tag for v in c] for c in r[0]], r[0][2][0].text]))";
    let parsed = Running::spawn(scratch.command("python3").args(["-c", read])).finish().ok().json();
    assert_eq!(parsed[0], json!({"tests": "6", "failures": "2", "errors": "2", "skipped": "1"}));
    let cases = json!([
        ["small"],
        ["diner", "skipped"],
        ["<a> & \"b\" ]]> \\u{1b} \\u{ffff}", "failure"],
        ["mistaken", "error"],
        ["branch coverage", "failure"]
    ]);
    assert_eq!(parsed[1], cases);
    assert!(parsed[2].as_str().unwrap().contains("</failure>"), "{parsed}");
}

#[test]
fn live_asks_the_configured_model_in_place_of_the_script() {
    let scratch = table(
        "{name: wordy, turns: [{user: we were three but one is ill so two, model: {values: {guests: three}}, \
         expect: {vars: {guests: 2}}}]}",
    );
    assert_eq!(scratch.run("test").says("guests = 3").code, Some(1));
    assert_eq!(scratch.model.calls(), 0);
    scratch.model.reads("is ill", json!({"values": {"guests": "two"}}));
    scratch.run("test --live").ok();
    assert_eq!(scratch.model.calls(), 1);
}

#[test]
fn repeats_are_counted_and_tools_stay_scripted() {
    let agent =
        "tools: {log: {http: {connection: service, post: /log}}}\nsteps: [{call: log}, {act: Greet them.}]";
    let scratch = Scratch::with(&[("host", agent)]);
    scratch.write(
        "agents/host/tests/t.yaml",
        "{name: greets, turns: [{start: , expect: {said: [Hello], called: [log]}}]}",
    );
    scratch.model.replies([Say("Hello."), Say("Go away."), Say("Hello!")]);
    assert_eq!(scratch.run("test --live --repeat 3").says("(passed 2 of 3)").says("Go away.").code, Some(1));
    assert!(scratch.service.requests().is_empty());
    scratch.run("test --repeat 0").fails(2, "--repeat");
}

#[test]
fn a_live_model_that_cannot_answer_passes_nothing() {
    let scratch = table("{name: idle, turns: [{user: let me see now, expect: {called: []}}]}");
    let nonsense = scratch.service.url();
    let ran = Running::spawn(scratch.onbook("test --live").env("MODEL_URL", nonsense)).finish();
    assert_eq!(ran.says("could not be reached").code, Some(1));
    let ran = Running::spawn(scratch.onbook("test --live").env_remove("MODEL_URL")).finish();
    assert_eq!(ran.says("MODEL_URL").code, Some(1));
}

#[test]
fn a_persona_is_played_only_live_and_for_a_bounded_time() {
    let scratch = table(PERSONA);
    scratch.run("test").ok().says("skip diner").says("0 passed, 0 failed, 1 skipped");
    scratch.model.replies([Say("two")]);
    scratch.run("test --live").ok().says("1 passed");
    let prompt = scratch.model.server.requests()[0].body.to_string();
    assert!(["A shy diner.", "A table for two.", "For how many?"].iter().all(|it| prompt.contains(it)));
    assert!(!prompt.contains("Be brief."), "{prompt}");

    assert_eq!(scratch.run("test --live").says("FAIL diner (turn 2)").code, Some(1));
    scratch.model.replies([Say("[done]")]);
    assert_eq!(scratch.run("test --live").says("FAIL diner (turn 1)").code, Some(1));
}

#[test]
fn a_test_has_turns_or_a_whole_persona() {
    for (keys, error) in [
        ("persona: Shy., goal: Eat.", "needs `persona`, `goal` and `expect`"),
        ("goal: Eat., turns: [{user: hi}]", "takes no `persona`"),
        ("persona: Shy., goal: Eat., expect: {at: nowhere}", "no step"),
    ] {
        assert_eq!(table(&format!("{{name: t, {keys}}}")).run("test").says(error).code, Some(1));
    }
}
