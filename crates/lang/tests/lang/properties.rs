//! Whatever the text, reading it gives a result or an error, and never a panic.

use onbook_flow::{Flow, Op, Pc};
use onbook_lang::{compile_str, read_str};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn soup(words: &'static str, most: usize) -> impl Strategy<Value = String> {
    let words: Vec<_> = words.split(' ').chain([" ", "\n", "\n  "]).collect();
    prop::collection::vec(select(words), 0..most).prop_map(|words| words.concat())
}

/// Expressions that always parse, so that the checker and the evaluator are what is tried.
fn expression() -> impl Strategy<Value = String> {
    let words = |words: &'static str| select(words.split(' ').collect::<Vec<_>>());
    let leaf = words(
        "0 -1 2.5 79228162514264337593543950335 '' 'é' '9:00' null true now today order order.due order.items order.total duration('9999w') x",
    );
    leaf.prop_map(String::from).prop_recursive(4, 16, 3, move |inner| {
        let functions = words("size sum min round int date time timestamp duration string split substring join sort getHours has map");
        prop_oneof![
            (inner.clone(), words("+ - * / % == < in &&"), inner.clone()).prop_map(|(a, op, b)| format!("({a} {op} {b})")),
            (functions, prop::collection::vec(inner.clone(), 0..3)).prop_map(|(f, args)| format!("{f}({})", args.join(","))),
            (inner.clone(), inner).prop_map(|(a, b)| format!("[{a}].map(x, {b})[0]")),
        ]
    })
}

fn assert_well_formed(flow: &Flow) {
    for (pc, instruction) in flow.code.iter().enumerate() {
        assert!(instruction.op.exits(Pc::new(pc)).iter().all(|(_, to)| to.index() < flow.code.len()));
        assert_ne!(instruction.op, Op::Set(Vec::new()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_yaml(text in soup("- : , [ ] { } {{ }} &a *a << ? | > ' \" # ! --- \t é steps say end 1", 24)) {
        if let Err(refusal) = read_str::<serde_json::Value>("a", &text) {
            prop_assert!(!refusal.to_string().is_empty());
        }
        compile_str(&text).diagnostics.render(true);
    }

    #[test]
    fn any_expression(noise in soup("( ) [ ] { } }} {{ . , ? : ! - && in ' \" \\ \\u r 1 e é order size map", 12), sound in expression()) {
        crate::expressions::evaluate(&noise);
        crate::expressions::evaluate(&sound);
    }

    #[test]
    fn any_slip_in_an_example(example: Index, at: Index, from: Index, length in 0..3_usize, insert in soup("[] {} ~ : - x", 2)) {
        let examples = crate::files::examples();
        let text = std::fs::read_to_string(example.get(&examples).join("agent.yaml")).unwrap();
        let mut words: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let (at, moved) = (at.index(words.len()), *from.get(&words));
        words.splice(at..words.len().min(at + length), [if insert.is_empty() { moved } else { &insert }]);
        let compiled = compile_str(&words.concat());
        compiled.diagnostics.render(false);
        prop_assert_eq!(compiled.flow.is_none(), compiled.diagnostics.has_errors());
        compiled.flow.iter().for_each(assert_well_formed);
    }
}
