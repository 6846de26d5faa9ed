//! Random agents with random rules. No session may break a rule that is called proved or take a branch that is
//! called dead, and every counterexample must play as a test.
//!
//! `PROVE_CASES` sets the number of agents, and `PROVE_SEED` the first one's.

use std::collections::BTreeMap;

use onbook_engine::Trace;
use onbook_flow::{Flow, Json, Mark, Op, Port, Rule};
use onbook_prove::{FindingKind, Proof, Verdict, prove};
use serde_json::json;

use crate::dice::Dice;
use crate::{agents, hostile, run};

const CASES: u64 = 60;
const SESSIONS: u64 = 10;

/// SplitMix64.
fn tape(seed: u64, length: usize) -> Vec<u8> {
    let mix = |index: u64| {
        let word = (seed << 16 | index).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (word ^ word >> 31).to_le_bytes()
    };
    (0..).flat_map(mix).take(length).collect()
}

/// Makes the conditions and assignments bear on one another more than the plain agents' do.
fn vary(json: &mut Json, dice: &mut Dice) {
    if let Some(number) =
        json["if"].as_str().and_then(|test| test.strip_suffix(" > 20")).filter(|test| test.len() == 1)
    {
        let tests =
            [" > 20", " > 20", " < 25", " >= 90", " == 12", " > 20 || own == 1", " > 20 && colour == 'red'"];
        json["if"] =
            json!(format!("{number}{}", dice.pick(&tests)).replace("colour", "colour != null && colour"));
    } else if json.get("set").is_some() {
        json["set"] = dice.pick(&[
            json!({"own": 1}),
            json!({"own": "{{ own + 1 }}"}),
            json!({"a": 30}),
            json!({"b": 12, "own": 0}),
        ]);
    } else if json.get("tries").is_some() && json.get("ask").is_some() && dice.one_in(8) {
        json["again"] = json!(true);
    } else if json.get("call").is_some() && json["failed"].is_array() && dice.one_in(3) {
        json["failed"] = json!([{"say": "It failed."}]);
    }
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| vary(item, dice)),
        Json::Object(members) => members.values_mut().for_each(|member| vary(member, dice)),
        _ => {}
    }
}

fn random_rules(flow: &Flow, facts: &BTreeMap<String, agents::ToolFacts>, dice: &mut Dice) -> Vec<Json> {
    let steps =
        flow.code.iter().filter(|step| !matches!(step.op, Op::Work(_))).filter_map(|step| step.id.as_deref());
    let others = flow.places.iter().map(|place| &*place.id).chain(flow.actors.iter().map(|actor| &*actor.id));
    let watchers =
        flow.watchers.iter().filter(|watcher| !watcher.reactions.is_empty()).map(|watcher| &*watcher.id);
    let marks: Vec<&str> =
        steps.chain(others).chain(watchers).filter(|id| !id.is_empty() && !id.contains(['.', ' '])).collect();
    let tools: Vec<&str> =
        facts.iter().filter(|(_, facts)| facts.scripted).map(|(name, _)| &**name).collect();
    let named = [&marks[..], &tools].concat();
    let mut conditions =
        ["own == 0", "own < 2", "a == null || a < 90", "a != null && a > 20", "b == null || b <= 20"]
            .map(String::from)
            .to_vec();
    conditions.extend(
        flow.places.iter().filter(|place| place.listed).map(|place| format!("states.{}.on", place.id)),
    );
    let mut rules = Vec::new();
    for index in 0..if named.is_empty() { 0 } else { 1 + usize::from(dice.one_in(3)) } {
        let is_call = marks.is_empty() || (!tools.is_empty() && !dice.one_in(3));
        let subject = dice.pick(if is_call { &tools } else { &marks });
        let mut rule =
            json!({"name": format!("rule {index}"), if is_call { "call" } else { "reach" }: subject});
        match (dice.below(7), facts.get(subject).and_then(|facts| facts.gate.as_ref())) {
            (0 | 1, Some(gate)) => rule["after"] = json!(gate),
            (0 | 1, _) => rule["after"] = json!(dice.pick(&named)),
            (2..=4, _) => rule["at_most"] = json!(dice.pick(&[1, 1, 2])),
            (5, _) if is_call => {
                rule["only_if"] =
                    json!(format!("args.amount {}", dice.pick(&["> 20", "<= 20", "< 90", "< 25"])))
            }
            _ => rule["only_if"] = json!(dice.pick(&conditions)),
        }
        rules.extend((rule["after"] != subject).then_some(rule));
    }
    rules
}

fn agent(seed: u64) -> Option<(String, Flow)> {
    let (plain, choices) = (agents::agent(&tape(seed << 8, 300)), tape(seed << 8 | 1, 200));
    let mut dice = Dice::new(&choices);
    let mut json: Json = onbook_lang::read_str("agent.yaml", &plain.yaml).ok()?;
    let rules = random_rules(&onbook_lang::compile_str(&plain.yaml).flow?, &plain.tools, &mut dice);
    vary(&mut json, &mut dice);
    json["rules"] = [rules, json["rules"].as_array().cloned().unwrap_or_default()].concat().into();
    // A line for each step, so that a finding's line says which one it is about.
    let yaml = serde_json::to_string_pretty(&json).ok()?;
    let flow = onbook_lang::compile_str(&yaml).flow?;
    Some((yaml, flow))
}

/// Decided from the agent alone, not from what the prover says of it.
fn rests_on_script(flow: &Flow, rule: &Rule) -> bool {
    let offered = flow.code.iter().flat_map(|step| match &step.op {
        Op::Act(act) => &act.tools[..],
        Op::Work(work) => &work.tools,
        _ => &[],
    });
    let free = flow
        .actors
        .iter()
        .flat_map(|actor| &actor.tools)
        .chain(flow.places.iter().flat_map(|place| &place.tools));
    match rule.subject {
        Mark::Tool(tool) => !offered.chain(free).chain(&flow.free_tools).any(|other| *other == tool),
        Mark::Actor(actor) => flow[actor].when.is_none(),
        _ => true,
    }
}

/// A broken rule can stop every conversation short of another, which is then decided once the first is mended.
fn is_decided_alone(flow: &Flow, rule: &Rule) -> bool {
    prove(&Flow { rules: vec![rule.clone()], ..flow.clone() }).rules[0].verdict != Verdict::Guarded
}

/// What a session did that the proof says it cannot.
fn contradiction(flow: &Flow, proof: &Proof, event: &Trace) -> Option<String> {
    let refusal = match event {
        Trace::Forbidden { rule, .. } => &format!("the rule `{}`", flow[*rule].name),
        Trace::Failed(reason) | Trace::Refused { reason, .. } => reason,
        Trace::Took(pc, port @ (Port::Yes | Port::No)) if matches!(flow[*pc].op, Op::If { .. }) => {
            let word = if *port == Port::Yes { "never true" } else { "always true" };
            let mut dead = proof.findings.iter().filter(|finding| finding.kind == FindingKind::DeadBranch);
            return dead
                .find(|dead| dead.location == flow[*pc].location && dead.message.contains(word))
                .map(|dead| dead.message.clone());
        }
        _ => return None,
    };
    let mut proved = proof.rules.iter().filter(|rule| rule.verdict == Verdict::Proved);
    proved
        .find(|rule| refusal.contains(&format!("the rule `{}`", rule.name)))
        .map(|rule| format!("`{}` is proved", rule.name))
}

#[test]
fn proofs_hold_and_counterexamples_play() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (first, cases) = (setting("PROVE_SEED", 0), setting("PROVE_CASES", CASES));
    let mut tally: BTreeMap<&str, usize> = BTreeMap::new();
    let mut add = |what, times| *tally.entry(what).or_default() += times;
    for (seed, (yaml, flow)) in (first..).filter_map(|seed| Some((seed, agent(seed)?))).take(cases as usize) {
        let proof = prove(&flow);
        let mut refused = vec![false; flow.rules.len()];
        for event in
            (0..SESSIONS).flat_map(|session| hostile::run(&flow, &tape(seed << 8 | (2 + session), 900)))
        {
            if let Some(claim) = contradiction(&flow, &proof, &event) {
                panic!("{yaml}\nseed {seed}: {claim}, and yet {}", event.describe(&flow));
            }
            if let Trace::Forbidden { rule, .. } = event {
                refused[rule.index()] = true;
            }
        }
        add("agents", 1);
        add(
            "dead branches",
            proof.findings.iter().filter(|finding| finding.kind == FindingKind::DeadBranch).count(),
        );
        for ((rule, verdict), refused) in flow.rules.iter().zip(&proof.rules).zip(refused) {
            if let Some(counterexample) = &verdict.counterexample {
                let report = run(&yaml, &counterexample.test);
                assert!(
                    report.passed(),
                    "{yaml}\nseed {seed}:\n{}\n{}",
                    counterexample.test,
                    report.render(false)
                );
            }
            let is_scripted = rests_on_script(&flow, rule);
            add(
                match verdict.verdict {
                    _ if !is_scripted => "up to the model",
                    Verdict::Proved => "proved",
                    Verdict::Broken => "broken",
                    Verdict::Guarded if proof.is_broken() && is_decided_alone(&flow, rule) => {
                        "hidden by a broken rule"
                    }
                    Verdict::Guarded => "undecided",
                },
                1,
            );
            add(
                "broken, and met by a random session too",
                usize::from(is_scripted && refused && verdict.verdict == Verdict::Broken),
            );
            if is_scripted && verdict.verdict == Verdict::Guarded {
                println!(
                    "seed {seed}: `{}` is guarded (a random session broke it: {refused}): {:?}",
                    rule.name, verdict.reason
                );
                if cases == 1 {
                    println!("{}", serde_json::from_str::<Json>(&yaml).unwrap());
                }
            }
        }
    }
    println!("{tally:#?}");
    let [proved, broken, undecided, hidden] = ["proved", "broken", "undecided", "hidden by a broken rule"]
        .map(|what| tally.get(what).copied().unwrap_or(0));
    let (guarded, all) = (undecided + hidden, proved + broken + undecided + hidden);
    // A small sample strays further from the share that holds over thousands.
    let floor = if cases < 2_000 { 90 } else { 95 };

    assert!((all - guarded) * 100 >= all * floor, "too many are undecided");
    assert!(proved.min(broken) as u64 >= cases / 5, "too few of a kind to show much");
}
