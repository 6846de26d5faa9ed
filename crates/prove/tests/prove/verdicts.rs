use onbook_prove::Verdict::{Broken, Guarded, Proved};
use onbook_prove::{RuleVerdict, Verdict, prove};

use crate::{compiled, repository, run};

const HEAD: &str = r#"
name: a
prompt: Help.
tools:
  pay: {input: {n: {type: integer, optional: true}}, http: {connection: api, post: /pay}}
  look: {input: {n: integer}, http: {connection: api, get: /look}}
variables: {n: integer, m: integer, ok: {type: yes_no, from: flow, default: false}, tries: {type: integer, from: flow, default: 0}}
"#;

/// A counterexample must also play as a test.
#[track_caller]
fn check(rule: &str, body: &str, expected: Verdict) -> RuleVerdict {
    let agent = format!("{HEAD}rules: [{{name: r, {rule}}}]\n{body}");
    let verdict = prove(&compiled(&agent)).rules.remove(0);
    let shown = verdict.counterexample.as_ref().map(ToString::to_string).or(verdict.reason.clone());
    assert_eq!(verdict.verdict, expected, "{agent}\n{}", shown.unwrap_or_default());
    if let Some(counterexample) = &verdict.counterexample {
        let report = run(&agent, &counterexample.test);
        assert!(report.passed(), "{}\n{}", counterexample.test, report.render(false));
    }
    verdict
}

fn said(verdict: &RuleVerdict) -> Vec<&str> {
    let lines = verdict.counterexample.iter().flat_map(|counterexample| &counterexample.conversation);
    lines.filter(|line| line.who == "user").map(|line| &*line.text).collect()
}

#[test]
fn the_examples_keep_their_rules() {
    for folder in onbook_lang::find_agents(&repository("examples")) {
        let flow = onbook_lang::compile(&folder).flow.unwrap();
        let proof = prove(&flow);
        assert!(!proof.is_broken() && proof.findings.is_empty(), "{}: {proof:#?}", flow.name);
        let undecided = proof
            .rules
            .iter()
            .filter(|rule| rule.reason.as_ref().is_some_and(|reason| reason.contains("decided")));
        assert_eq!(undecided.map(|rule| &rule.name).collect::<Vec<_>>(), [""; 0]);
        if ["payment", "clinic"].contains(&&*flow.name) {
            assert!(
                !proof.rules.is_empty() && proof.rules.iter().all(|rule| rule.verdict == Proved),
                "{proof:#?}"
            );
        }
    }
}

#[test]
fn a_condition_tested_twice_is_followed() {
    let body = |first: &str, second: &str| {
        format!(
            "steps: [{{ask: N, into: n}}, {{ask: M, into: m}}, {{if: {first}, then: [{{id: sure, confirm: Sure}}]}}, \
         {{ask: Why, into: why}}, {{if: {second}, then: [{{call: pay}}]}}]"
        )
    };
    check("call: pay, after: sure", &body("n > 100", "n > 100"), Proved);
    check("call: pay, after: sure", &body("n > 100", "n >= 101"), Proved);
    check("call: pay, after: sure", &body("n > m", "m < n"), Proved);
    check("call: pay, after: sure", &body("n > m", "n >= m"), Broken);
    check("call: pay, after: sure", &body("n > 100", "m > 100"), Broken);
}

#[test]
fn the_one_number_between_two_bounds_is_found() {
    let body = "steps: [{ask: N, into: n}, {if: n > 100, then: [end]}, {call: look, with: {n: '{{ n }}'}}]";
    assert_eq!(said(&check("call: look, only_if: args.n < 100", body, Broken)), ["100"]);
    check("call: look, only_if: args.n <= 100", body, Proved);
    check("call: look, only_if: args.n < 101", body, Proved);
}

#[test]
fn a_correction_repeats_a_read_and_not_a_write() {
    let body = |tool: &str| {
        format!(
            "steps: [{{ask: N, into: n}}, {{call: {tool}, with: {{n: '{{{{ n }}}}'}}}}, {{ask: M, into: m}}]"
        )
    };
    assert_eq!(said(&check("call: look, at_most: 1", &body("look"), Broken)).len(), 2);
    check("call: pay, at_most: 1", &body("pay"), Proved);
}

#[test]
fn a_correction_must_pass_the_tests_of_an_earlier_phase() {
    let body = |test: &str| {
        format!(
            "phases:\n- {{id: one, collect: [n], do: [], routes: [{{if: {test}, to: last}}]}}\n\
         - {{id: two, use: [], do: [{{set: {{ok: true}}}}, {{ask: M, into: m}}, {{call: pay}}]}}\n- {{id: last, use: []}}"
        )
    };
    check("call: pay, only_if: n != null && n <= 100", &body("n > 100"), Proved);
    // Once `ok` is set, the test comes out the same whatever `n` is.
    check("call: pay, only_if: n != null && n <= 100", &body("n > 100 && !ok"), Broken);
}

#[test]
fn a_yes_is_good_for_one_call() {
    let retry = "steps: [{id: sure, confirm: Sure}, {call: pay, failed: [{call: pay}]}]";
    check("call: pay, after: sure", retry, Broken);
    check("call: pay, at_most: 2", retry, Proved);
    check("call: pay, at_most: 1", "steps: [{call: pay, unknown: [{call: pay}]}]", Broken);
    check(
        "call: pay, after: sure",
        "steps: [{id: sure, confirm: Sure}, {each: '[1, 2]', as: item, do: [{call: pay}]}]",
        Broken,
    );
}

#[test]
fn a_value_that_changes_voids_the_yes_that_showed_it() {
    let body = |between: &str| {
        format!(
            "steps: [{{ask: N, into: n}}, {{id: sure, confirm: 'Pay {{{{ n }}}}'}}, {between}, {{call: pay}}]"
        )
    };
    check("call: pay, after: sure", &body("{ask: M, into: m}"), Proved);
    check("call: pay, after: sure", &body("{set: {n: '{{ n + 1 }}'}}"), Broken);
    check("call: pay, after: sure", &body("{ask: N, into: n, again: true}"), Broken);
}

#[test]
fn handlers_and_intents_are_paths_too() {
    let steps = "steps: [{id: sure, confirm: Sure}, {id: go, call: pay}, end]\n";
    check("call: pay, after: sure", &format!("{steps}handlers: {{human: [{{say: Nobody is in.}}]}}"), Proved);
    check("call: pay, after: sure", &format!("{steps}handlers: {{human: [{{goto: go}}]}}"), Broken);
    check("call: pay, after: sure", &format!("{steps}handlers: {{silence: [{{call: pay}}]}}"), Broken);
    check("call: pay, at_most: 1", &format!("{steps}handlers: {{ended: [{{call: pay}}]}}"), Broken);
    check(
        "call: pay, after: sure",
        &format!("{steps}intents: {{rush: {{when: They rush., do: [{{call: pay}}]}}}}"),
        Broken,
    );
}

#[test]
fn an_approval_that_expires_or_is_refused_is_none() {
    let body = |expired: &str, test: &str| {
        format!(
            "steps: [{{id: boss, ask_person: OK, buttons: [Approve, Reject, Later], into: answer, within: 1d, expired: [{expired}]}}, \
         {{if: \"answer != null && answer.choice {test}\", then: [end]}}, {{call: pay}}]"
        )
    };
    let rule = "call: pay, after: boss, only_if: \"answer != null && answer.choice == 'Approve'\"";
    check(rule, &body("end", "!= 'Approve'"), Proved);
    check(rule, &body("{say: Late.}", "!= 'Approve'"), Broken);
    check(rule, &body("end", "== 'Reject'"), Broken);
}

#[test]
fn flags_and_counters_are_followed() {
    let flag = "steps: [{ask: N, into: n}, {set: {ok: '{{ n < 5 }}'}}, {if: ok, then: [{call: look, with: {n: '{{ n }}'}}]}]";
    check("call: look, only_if: args.n < 5", flag, Proved);
    check("call: look, only_if: args.n < 4", flag, Broken);
    let retries = "steps: [{id: top, wait: 1m}, {set: {tries: '{{ tries + 1 }}'}}, {call: pay, failed: [{if: tries < 3, then: [{goto: top}]}]}]";
    check("call: pay, at_most: 3", retries, Proved);
    check("call: pay, at_most: 2", retries, Broken);
}

#[test]
fn a_graph_can_come_back_to_a_state() {
    let body = |last: &str| {
        format!(
            "graph:\n  nodes: {{id: {{ask: N, into: n}}, menu: {{state: Menu.}}, wants: {{evaluate: They pay.}}, paying: {{state: Paying.}}, \
         go: {{call: pay}}, bye: {{end: Bye.}}}}\n  edges: [start -> id -> menu -> wants, wants.yes -> paying -> go -> {last}]"
        )
    };
    check("call: pay, at_most: 1", &body("bye"), Proved);
    check("call: pay, at_most: 1", &body("menu"), Broken);
    check("call: pay, after: id", &body("menu"), Proved);
    check("reach: go, only_if: states.paying.on", &body("menu"), Proved);
    check("reach: go, only_if: states.menu.on", &body("menu"), Broken);
}

#[test]
fn routing_can_skip_an_actor() {
    let body = |first: &str| {
        format!(
            "actors:\n  front: {{prompt: Talk.}}\n  verify: {{when: They sign in., steps: [{{id: code, ask: N, into: n}}]}}\n  \
         pays: {{when: They pay., steps: [{first}, {{call: pay}}]}}"
        )
    };
    check("call: pay, after: verify", &body("{run: verify}"), Proved);
    check("call: pay, after: code", &body("{run: verify}"), Proved);
    check("call: pay, after: verify", &body("{say: Paying.}"), Broken);
    check("call: pay, at_most: 1", &body("{say: Paying.}"), Broken);
    check("reach: pays, after: verify", &body("{say: Paying.}"), Guarded);
}

#[test]
fn an_actor_goes_back_to_the_step_that_ran_it() {
    let body = "actors:\n  main: {steps: [{ask: N, into: n}, {if: n > 5, then: [{run: help}, {call: pay}], else: [{run: help}]}]}\n  \
        help: {steps: [{say: Hello.}]}";
    check("call: pay, only_if: n != null && n > 5", body, Proved);
    check("call: pay, only_if: n != null && n > 6", body, Broken);
}

#[test]
fn the_rounds_of_a_written_list_are_counted() {
    let body = |list: &str| format!("steps: [{{each: '{list}', as: item, do: [{{call: pay}}]}}]");
    check("call: pay, at_most: 2", &body("[1, 2]"), Proved);
    check("call: pay, at_most: 2", &body("[1, 2, 3]"), Broken);
    let nested = "steps: [{each: '[1, 2]', as: row, do: [{each: '[1, 2]', as: item, do: [{call: pay}]}]}]";
    check("call: pay, at_most: 4", nested, Proved);
    check("call: pay, at_most: 3", nested, Broken);
    let once = "steps: [{each: '[1]', as: item, do: [{id: sure, confirm: Sure}]}, {call: pay}]";
    check("call: pay, after: sure", once, Proved);
}

#[test]
fn the_other_rules_are_enforced_too() {
    let beside = |rule: &str, other: &str, body: &str, expected| {
        check(&format!("{rule}}}, {{name: other, {other}"), body, expected);
    };
    let body = |failed: &str| {
        format!(
            "steps: [{{id: top, ask: N, into: n, again: true}}, {{call: look, with: {{n: '{{{{ n }}}}'}}, failed: [{failed}]}}, \
         {{call: pay, failed: [end]}}, {{id: last, say: Paid.}}, {{goto: top}}]"
        )
    };
    for (rule, other) in [
        ("call: pay, at_most: 1", "call: look, at_most: 1"),
        ("call: pay, at_most: 1", "call: look, after: last"),
        ("call: pay, only_if: n != null && n < 5", "call: look, only_if: args.n < 5"),
    ] {
        beside(rule, other, &body("end"), Proved);
        beside(rule, other, &body("{say: Never mind.}"), Broken);
    }
    beside("call: pay, at_most: 1", "call: look, at_most: 2", &body("end"), Broken);
    let looped = "steps: [{id: all, each: '[1, 2]', as: item, do: [{call: pay}]}]";
    beside("call: pay, at_most: 1", "reach: all, at_most: 1", looped, Broken);
}

#[test]
fn a_reaction_that_leaves_its_state_runs_once() {
    let body = |edges: &str| {
        format!(
            "graph:\n  nodes: {{open: {{state: Open.}}, asked: {{event: {{name: go}}}}, shut: {{change: {{leave: [open]}}}}, \
         pause: {{wait: 1m}}, send: {{call: pay}}}}\n  edges: [start -> open -> asked -> {edges}]"
        )
    };
    check("call: pay, at_most: 1", &body("pause -> shut -> send"), Proved);
    check("call: pay, at_most: 1", &body("send -> pause -> shut"), Broken);
    check("call: pay, at_most: 1", &body("pause -> shut -> send -> open"), Broken);
}

#[test]
fn no_handler_runs_before_the_script_first_holds() {
    let body = |steps: &str| format!("steps: [{steps}]\nhandlers: {{events: {{go: [{{call: pay}}]}}}}");
    check("call: pay, after: hello", &body("{id: hello, say: Hello.}, {ask: N, into: n}"), Proved);
    check("call: pay, after: hello", &body("{ask: N, into: n}, {id: hello, say: Hello.}"), Broken);
}

#[test]
fn an_outage_lets_a_handler_in_early() {
    let body =
        "steps: [{id: hello, act: Greet them.}, {ask: N, into: n}]\nhandlers: {events: {go: [{call: pay}]}}";
    check("call: pay, after: hello", body, Broken);
}

#[test]
fn a_watch_on_an_answer_reacts_once() {
    let body = |again: bool| {
        format!(
            "graph:\n  nodes: {{open: {{state: Open.}}, count: {{ask: N, into: n, again: {again}}}, large: {{watch: n != null && n > 5}}, \
         asked: {{event: {{name: go}}}}, send: {{call: pay}}}}\n  edges: [start -> open -> large, open -> asked -> count, large.yes -> send]"
        )
    };
    check("call: pay, at_most: 1", &body(false), Proved);
    check("call: pay, at_most: 1", &body(true), Broken);
}

#[test]
fn what_the_model_chooses_is_guarded() {
    let verdict = check("call: look, only_if: args.n < 5", "steps: [{act: Look., use: [look]}]", Guarded);
    assert!(verdict.reason.unwrap().contains("model"));
    check("call: look, after: id", "steps: [{id: id, ask: N, into: n}, {act: Look., use: [look]}]", Proved);
    check(
        "call: look, after: id",
        "steps: [{act: Look., use: [look], must_call: look}, {id: id, ask: N, into: n}]",
        Broken,
    );
    let twice = "steps: [{call: look, with: {n: 1}}, {call: look, with: {n: 2}}]";
    assert!(check("call: look, at_most: 1, per: args.n", twice, Guarded).reason.unwrap().contains("`per`"));
}

#[test]
fn what_cannot_be_decided_is_never_proved() {
    let body =
        "steps: [{ask: N, into: n}, {if: n * n % 1009 == 2, then: [{call: pay}]}, {id: sure, confirm: Sure}]";
    assert!(check("call: pay, after: sure", body, Guarded).reason.unwrap().contains("could not be decided"));
    let endless = "steps: [{id: top, ask: N, into: n, again: true}, {call: pay}, {goto: top}]";
    assert!(check("call: pay, at_most: 100000", endless, Guarded).reason.unwrap().contains("cap"));
}
