//! Random agents in a hostile world. Whatever happens: the engine decides, not the model; a write happens at most
//! once; the journal replays; secrets stay hidden; and every turn comes to rest.
//!
//! `PROPTEST_CASES` raises the number of agents, and `PROPTEST_RNG_SEED` picks others.

mod agents;
mod dice;
mod oracle;
mod styles;
mod world;

use std::cell::RefCell;
use std::collections::BTreeMap;

use onbook_lang::compile_str;
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

const CASES: u32 = 400;

/// How often each thing of interest happened.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    fn add(&mut self, what: &'static str, times: usize) {
        *self.0.entry(what).or_default() += times;
    }
}

#[test]
fn promises_hold_in_a_hostile_world() {
    let mut config = Config { failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = CASES;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let cases = config.cases as usize;
    let total = RefCell::new(Tally::default());
    let refused = RefCell::new(String::new());
    let tapes = (vec(any::<u8>(), 300), vec(any::<u8>(), 900));
    let result = TestRunner::new(config).run(&tapes, |(agent_tape, world_tape)| {
        let agent = agents::agent(&agent_tape);
        let compiled = compile_str(&agent.yaml);
        let Some(flow) = compiled.flow else {
            refused.replace(compiled.diagnostics.to_string());
            return Ok(());
        };
        assert!(
            onbook_verify::mermaid(&flow).starts_with("flowchart")
                && onbook_verify::document(&flow).starts_with('#')
        );
        let tally = world::run(&agent, &flow, &world_tape).map_err(TestCaseError::fail)?;
        let mut total = total.borrow_mut();
        total.add("compiled", 1);
        total.add(agent.style, 1);
        tally.0.into_iter().for_each(|(what, times)| total.add(what, times));
        Ok(())
    });
    match result {
        Err(TestError::Fail(why, (agent_tape, _))) => panic!("\n{}\n{why}", agents::agent(&agent_tape).yaml),
        result => result.unwrap(),
    }

    let total = total.into_inner().0;
    println!("{total:?}");
    let share = |what| total.get(what).copied().unwrap_or(0) * 100 / cases;
    assert!(
        share("compiled") >= 90,
        "{}% compile; one that did not:\n{}",
        share("compiled"),
        refused.borrow()
    );
    let common = [
        "steps",
        "phases",
        "graph",
        "actors",
        "writes",
        "gated writes",
        "invented values",
        "calls not offered",
        "recorded",
    ];
    let rare =
        ["rewinds", "unknown outcomes", "retries", "secrets sent", "stale answers", "inputs in mid-turn"];
    for (what, least) in common.map(|what| (what, 15)).into_iter().chain(rare.map(|what| (what, 5))) {
        assert!(share(what) >= least, "too few {what} for the runs to prove much: {total:?}");
    }
}
