//! Reading what may be unset.

use crate::check;

#[test]
fn a_variable_must_be_set_on_every_path_or_guarded() {
    check(
        r#"
variables: {given: {from: input}, usual: {default: x}}
steps:
  - {judge: a, then: [set: {both: 1, one: 1}], else: [set: {both: 2}]}
  - say: "{{ given }} {{ usual }} {{ both }} {{ one }}"
#                                               ^ error: `one` may be unset | one != null
  - say: "{{ one != null ? one : 0 }} {{ one == null || one > 0 }} {{ has(one) && one > 0 }}"
  - if: one != null || one > 0
#                      ^ error: may be unset
  - {if: one == null, then: [end]}
  - say: "{{ one }}"
"#,
    );
}

#[test]
fn optional_failed_and_cleared() {
    check(
        r#"
tools: {look: {output: {n: integer}, http: {connection: c, get: /}}}
steps:
  - {ask: a, into: maybe, optional: true}
  - {call: look, into: found, failed: [say: "{{ error.status }}"]}
  - {ask: b, into: gone}
  - set: {gone: null}
  - say: "{{ maybe }} {{ found.n }} {{ gone }} {{ error.kind }}"
#            ^ error: may be unset
#                        ^ error: may be unset
#                                      ^ error: may be unset | line 7 clears it
#                                                 ^ error: may be unset | only set in `failed`
"#,
    );
}

#[test]
fn a_switch_with_every_case_leaves_no_other_path() {
    check(
        r#"
variables: {plan: {options: [a, b], from: input}}
steps:
  - {switch: plan, cases: {a: [set: {x: 1}], b: [set: {x: 2}]}}
  - {switch: plan, cases: {a: [set: {y: 1}]}}
  - say: "{{ x }} {{ y }}"
#                    ^ error: may be unset
"#,
    );
}

#[test]
fn handlers_know_only_inputs_and_defaults() {
    check(
        r#"
prompt: The user is {{ name }}.
variables: {given: {from: input}}
handlers:
  failed: [notify: "{{ given }} {{ error.kind }} {{ name }}"]
#                                                   ^ error: may be unset
steps: [{ask: a, into: name}]
"#,
    );
}

#[test]
fn an_intent_can_clear_a_variable_under_an_open_question() {
    check(
        r#"
intents: {forget: {when: Forget me., do: [set: {name: null}]}}
steps:
  - {ask: a, into: name}
  - confirm: "{{ name }}?"
  - say: "{{ name }}"
#            ^ error: may be unset
"#,
    );
    check(
        r#"
intents: {restart: {when: Start again., do: [set: {name: null}, goto: top]}}
steps:
  - {id: top, ask: a, into: name}
  - confirm: "{{ name }}?"
  - say: "{{ name }}"
"#,
    );
}

#[test]
fn binds_options_and_rules_are_read_where_they_are_used() {
    check(
        r#"
variables:
  order: {fields: {items: {of: {fields: {name: text}}}}}
  item: {type: choice, options: "{{ order.items }}", label: "{{ it.name }}"}
tools:
  get: {output: {items: {of: {fields: {name: text}}}}, http: {connection: c, get: /}}
  mail: {email: {}, bind: {to: "{{ address }}", subject: s, body: b}}
rules:
  - {name: a, call: mail, only_if: "address != '' && item.name != ''"}
  - {name: b, call: get, only_if: "address != ''"}
#                                  ^ error: may be unset
steps:
  - {judge: a, then: [{ask: "Which?", into: item}]}
#                                           ^ error: the options of `item` cannot do without
  - {call: get, into: order}
  - {ask: "Which?", into: item}
  - {judge: a, then: [call: mail]}
#                           ^ error: the tool `mail` cannot do without
  - {ask: "Address?", into: address}
  - call: mail
"#,
    );
}

#[test]
fn many_variables_are_followed_as_well_as_few() {
    let steps: String = (0..300)
        .map(|n| {
            format!("  - {{ask: a, into: v{n}, optional: {}}}\n  - say: '{{{{ v{n} }}}}'\n", n % 100 == 99)
        })
        .collect();
    let found = onbook_lang::compile_str(&format!("steps:\n{steps}")).diagnostics;
    let errors: Vec<_> = found.iter().skip(1).map(|error| error.message.as_str()).collect();
    assert_eq!(errors, ["`v99` may be unset here", "`v199` may be unset here", "`v299` may be unset here"]);
}
