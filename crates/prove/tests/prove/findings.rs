use onbook_prove::FindingKind::{self, ClosedGate, DeadBranch, Stuck, UnshownArgument};
use onbook_prove::prove;

use crate::{compiled, repository};

const HEAD: &str = r#"
name: a
prompt: Help.
tools:
  pay: {input: {to: text, sum: money}, http: {connection: api, post: /pay}}
  quote: {output: {total: money}, http: {connection: api, get: /quote}}
variables: {n: {type: integer, valid: n <= 10}, sum: money, to: text, plan: {type: choice, options: [free, pro]}}
"#;

/// The agent has the finding with `wrong` in place of `@`, and none with `right`.
#[track_caller]
fn check(body: &str, wrong: &str, right: &str, kind: FindingKind, words: &str) {
    let findings = |part| prove(&compiled(&format!("{HEAD}{}", body.replace('@', part)))).findings;
    let found = findings(wrong);
    assert!(found.len() == 1 && found[0].kind == kind && found[0].message.contains(words), "{found:#?}");
    assert!(found[0].location.line >= HEAD.lines().count() as u32, "{found:#?}");
    assert!(findings(right).is_empty(), "{:#?}", findings(right));
}

#[test]
fn a_branch_that_is_ruled_out() {
    check(
        "steps: [{ask: N, into: n}, {if: @, then: [{say: Many.}]}]",
        "n > 10",
        "n > 9",
        DeadBranch,
        "never true",
    );
    let nested = "steps: [{ask: N, into: n}, {if: n > 5, then: [{ask: To, into: to}, {if: @, then: [{say: A.}], else: [{say: B.}]}]}]";
    check(nested, "n > 3", "n > 7", DeadBranch, "always true");
    let cases = "steps: [{ask: P, into: plan}, {if: \"plan == 'pro'\", then: [@]}, {switch: plan, cases: {pro: [{say: A.}]}}]";
    check(cases, "end", "{say: Pro.}", DeadBranch, "never pro");
    let watch = "graph: {nodes: {s: {state: S.}, w: {watch: n != null && @}, a: {say: A.}}, edges: [start -> s -> w, w.yes -> a]}";
    check(watch, "n > 10", "n > 9", DeadBranch, "never true");
}

#[test]
fn a_gate_that_cannot_pass() {
    let body = "phases: [{id: one, goal: G., collect: [n], gate: {check: @}}]";
    check(body, "n > 5 && n < 3", "n > 3 && n < 5", ClosedGate, "never be true");
    check(body, "n > 10", "n > 9", ClosedGate, "`one`");
}

#[test]
fn a_session_that_cannot_get_on() {
    let gate = "phases: [{id: one, use: [], do: [{call: quote, into: price}]@}, {id: two, goal: G., use: [], gate: {check: price.total < 50}}, {id: last, use: []}]";
    check(gate, "", ", routes: [{if: price.total >= 50, to: last}]", Stuck, "`two`");
    let votes = "steps: [{ask_person: OK, buttons: [Go, Stop], allowed: [@], into: vote, until: vote.counts.Go >= 2}]";
    check(votes, "ann", "ann, bo", Stuck, "never be true");
    let actors = "actors: {one: {steps: [{run: two}, {say: Back.}]}, two: {prompt: Talk.@}}";
    check(actors, "", ", done_when: They are served.", Stuck, "never done");
}

#[test]
fn an_argument_that_was_not_shown() {
    let body = |gate: &str| {
        format!(
            "steps: [{{ask: To, into: to}}, {{ask: Sum, into: sum}}, {gate}, {{call: pay, with: {{to: '{{{{ to }}}}', sum: '{{{{ sum }}}}'}}}}]"
        )
    };
    let approval = body("{ask_person: 'Pay {{ sum }} @', buttons: [OK]}");
    check(&approval, "", "to {{ to }}", UnshownArgument, "`to`");
    check(&body("{confirm: 'Pay {{ to }} @'}"), "", "{{ sum }}", UnshownArgument, "`sum`");
    let chosen = "steps: [{ask_person: Pay, buttons: [OK]}, @]";
    check(
        chosen,
        "{act: Pay., use: [pay]}",
        "{call: pay, with: {to: us, sum: 5}}",
        UnshownArgument,
        "`to`, `sum`",
    );
}

#[test]
fn nothing_that_the_corpus_does_is_called_impossible() {
    for folder in onbook_lang::find_agents(&repository("crates/verify/tests/corpus")) {
        let proof = prove(&onbook_lang::compile(&folder).flow.unwrap());
        assert!(
            proof.findings.iter().all(|finding| finding.kind == UnshownArgument),
            "{}: {proof:#?}",
            folder.display()
        );
    }
}
