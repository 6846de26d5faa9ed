use onbook_flow::Op;

use crate::check;

#[test]
fn the_three_cases_of_use() {
    let flow = check(
        r#"
variables: {a: text}
tools: {x: {http: {connection: c, get: /}}, y: {http: {connection: c, post: /}}}
phases: [{id: listed, use: [x]}, {id: collects, collect: [a]}, {id: open, goal: Chat.}]
"#,
    )
    .unwrap();
    let offered = flow
        .code
        .iter()
        .filter_map(|step| if let Op::Work(work) = &step.op { Some(work.tools.len()) } else { None });
    assert_eq!(offered.collect::<Vec<_>>(), [1, 0, 2]);
}

#[test]
fn a_named_write_is_never_offered_by_default() {
    check(
        r#"
tools: {y: {http: {connection: c, post: /}}}
phases: [{id: first, use: [], do: [call: y]}, {id: open, goal: Chat.}]
#                                              ^ error: even `y` | use: []
"#,
    );
}

#[test]
fn phases_only_go_forward() {
    check(
        r#"
phases:
  - {id: one, goal: a, routes: [{if: "true", to: three}], within: 1h, expired: three}
  - {id: two, goal: b, routes: [{if: "true", to: one}], within: 1h, expired: two}
#                                                ^ error: not a later phase
#                                                                            ^ error: not a later phase
  - {id: three, do: [{judge: a, then: [goto: one], else: [goto: four]}]}
#                                            ^ error: not a later phase
  - {id: four, routes: [to: fiev]}
#                           ^ error: unknown phase | `five`
  - {id: five}
"#,
    );
}

#[test]
fn a_gate_reads_what_it_collects_and_a_route_may_skip_it() {
    check(
        r#"
variables: {a: integer, b: integer}
phases:
  - {id: one, goal: "{{ b }}", collect: [a], gate: {check: a > 0}, routes: [{if: a > 5, to: three}]}
  - {id: two, collect: [b], gate: {judge: "{{ a }} {{ b }}"}}
  - {id: three, do: [say: "{{ a }} {{ b }}"]}
#                                     ^ error: may be unset
"#,
    );
}

#[test]
fn a_phase_must_be_able_to_get_what_it_collects() {
    check(
        r#"
variables: {pin: {secret: true}, code: {secret: true}, found: {from: {tool: look}}}
tools: {look: {http: {connection: c, get: /}}}
phases:
  - {id: one, collect: [pin, code, found], do: [{ask: a, into: code}]}
#                       ^ error: is a secret
#                                  ^ error: does not offer | `look`
  - {id: two, collect: [found], use: [look]}
"#,
    );
}
