use crate::check;

#[test]
fn an_undeclared_variable_is_its_actors_own_unless_another_mentions_it() {
    let flow = check(
        r#"
tools: {free: {http: {connection: c, get: /}}, kept: {http: {connection: c, post: /}}}
actors:
  a: {steps: [{ask: a, into: mine}, {ask: b, into: ours}], next: b}
  b: {use: [kept], steps: [say: "{{ ours }}"]}
"#,
    )
    .unwrap();
    let owners: Vec<_> =
        flow.variables[1..].iter().map(|variable| variable.owner.map(|actor| actor.0)).collect();
    assert_eq!(owners, [Some(0), None]);
    let tools: Vec<Vec<_>> =
        flow.actors.iter().map(|actor| actor.tools.iter().map(|tool| &flow[*tool].name).collect()).collect();
    assert_eq!(tools, [["free"], ["kept"]]);
}

#[test]
fn what_is_known_across_run_transfer_and_routing() {
    check(
        r#"
variables: {account: text}
actors:
  main:
    variables: {problem: text}
    steps:
      - run: identify
      - say: "{{ account }} {{ scratch }}"
#                              ^ error: may be unset
      - {ask: a, into: problem}
      - transfer: expert
  identify: {variables: {scratch: text}, steps: [{ask: a, into: account}, {ask: b, into: scratch}]}
  expert: {steps: [say: "{{ account }} {{ problem }}"]}
  routed: {when: Asked for., steps: [say: "{{ account }}"]}
#                                             ^ error: may be unset
  lost: {prompt: a}
# ^ warning: nothing leads to
"#,
    );
}

#[test]
fn actors_may_go_round_if_something_holds() {
    check(
        r#"
actors:
  menu: {steps: [{ask: "What now?", into: wish}, transfer: serve]}
  serve: {steps: [say: Done.], next: menu}
"#,
    );
    check(
        r#"
actors:
  main: {steps: [{id: top, run: order}, goto: top]}
  order: {steps: [{ask: "What?", into: dish}]}
"#,
    );
    check(
        r#"
actors:
  a: {steps: [transfer: b]}
  b: {steps: [say: hi, transfer: a]}
#                      ^ error: this loop
"#,
    );
}

#[test]
fn ids_belong_to_their_actor() {
    check(
        r#"
rules: [{name: r, reach: b, after: sure}]
#                                  ^ error: several actors
actors:
  a: {steps: [{id: sure, confirm: a, declined: [goto: only]}], next: b}
#                                                     ^ error: another actor
  b: {steps: [{id: sure, confirm: a}, {id: only, transfer: c}], focus: strcit}
#                                                          ^ error: unknown actor
#                                                                      ^ error: unknown focus | `strict`
"#,
    );
}
