//! Agents of any size.

/// Takes payments for ever: plain answers, a correctable value, a confirmation and a write.
pub const TILL: &str = r#"
name: till
prompt: You run a till.
variables:
  payee: {type: choice, options: [Landlord, Water, Electricity]}
  amount: {type: money, currency: USD, valid: "amount > 0"}
  note: text
tools:
  pay:
    input: {payee: text, amount: money}
    output: {reference: text}
    http: {connection: bank, post: /payments}
rules:
  - {name: confirmed first, call: pay, after: sure}
steps:
  - {id: who, ask: "Who are you paying?", into: payee, again: true}
  - {ask: "How much?", into: amount, again: true}
  - {ask: "What is it for?", into: note, again: true}
  - {id: sure, confirm: "Send {{ amount }} to {{ payee }}?"}
  - {call: pay, with: {payee: "{{ payee }}", amount: "{{ amount }}"}, into: receipt}
  - say: "Sent, reference {{ receipt.reference }}."
  - goto: who
"#;

/// Five steps to a block: a question, a branch with a line and an assignment, and a call.
pub fn steps(count: usize) -> String {
    let mut yaml = "name: long\nvariables:\n".to_owned();
    yaml.extend((0..count / 5).map(|n| format!("  n{n}: {{type: integer, valid: \"n{n} >= 0\"}}\n")));
    yaml += "tools:\n  save:\n    input: {n: integer}\n    http: {connection: api, post: /numbers}\nsteps:\n";
    yaml.extend((0..count / 5).map(|n| {
        format!(
            "  - {{id: ask{n}, ask: \"Number {n}?\", into: n{n}}}
  - if: n{n} > {n} && n{n} % 2 == 0
    then:
      - say: \"{{{{ n{n} }}}} is large.\"
      - set: {{n{n}: \"{{{{ n{n} - 1 }}}}\"}}
  - {{call: save, with: {{n: \"{{{{ n{n} }}}}\"}}}}\n"
        )
    }));
    yaml
}

/// A ring of states. Each sees `evaluations` of them, the first of which leads to a line and the next state.
pub fn ring(states: usize, evaluations: usize) -> String {
    let (mut nodes, mut edges) = (String::new(), "    - start -> s0\n".to_owned());
    for state in 0..states {
        nodes += &format!(
            "    s{state}: {{state: Talk about topic {state}.}}\n    l{state}: {{say: On to the next.}}\n"
        );
        edges += &format!("    - e{state}_0.yes -> l{state} -> s{}\n", (state + 1) % states);
        for n in 0..evaluations {
            nodes += &format!("    e{state}_{n}: {{evaluate: The user has made point {n}.}}\n");
            edges += &format!("    - s{state} -> e{state}_{n}\n");
        }
    }
    format!("name: ring\nprompt: You lead a seminar.\ngraph:\n  nodes:\n{nodes}  edges:\n{edges}")
}
