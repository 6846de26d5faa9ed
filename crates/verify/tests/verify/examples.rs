//! The examples pass their tests, and those tests can fail.

use std::fs;
use std::path::Path;

use onbook_flow::{Flow, Json, Trigger};
use onbook_lang::{compile, find_agents, read_file};
use onbook_verify::run_tests;
use serde_json::json;

use crate::{assert_passes, examples, flow};

const NEVER: &str = "words that nobody says";

#[test]
fn every_example_passes() {
    assert_passes(examples());
}

#[test]
fn the_three_ways_share_their_tests() {
    let tests =
        |style: &str| fs::read_to_string(examples().join("three-ways").join(style).join("tests/table.yaml"));
    assert_eq!(tests("steps").unwrap(), tests("phases").unwrap());
    assert_eq!(tests("steps").unwrap(), tests("graph").unwrap());
}

#[test]
fn every_expectation_fails_when_it_is_made_false() {
    let mut mutants = 0;
    for agent in find_agents(&examples()) {
        let flow = flow(compile(&agent));
        let mut tests = Vec::new();
        for file in fs::read_dir(agent.join("tests")).unwrap() {
            match read_file(&file.unwrap().path()).unwrap() {
                Json::Array(list) => tests.extend(list),
                test => tests.push(test),
            }
        }
        let (blamed, changed): (Vec<_>, Vec<_>) =
            tests.iter().flat_map(|test| falsified(&flow, test)).unzip();
        let scratch = tempfile::tempdir().unwrap();
        copy(agent.parent().unwrap(), scratch.path());
        let file = scratch.path().join(agent.file_name().unwrap()).join("tests/mutants.yaml");
        fs::write(&file, json!(changed).to_string()).unwrap();

        let report = run_tests(&[file], None);
        assert!(report.errors.is_empty(), "{}", report.errors);
        assert_eq!(report.passed + report.failed, changed.len());
        for (test, (turn, key)) in report.agents[0].tests.iter().zip(blamed) {
            let failure = test.failure.as_ref().unwrap_or_else(|| panic!("{} passes", test.name));
            let keys: Vec<_> = failure.unmet.iter().map(|unmet| unmet.key).collect();
            assert_eq!((failure.turn, keys), (turn, vec![key.as_str()]), "{}", test.name);
        }
        mutants += changed.len();
    }
    println!("{mutants} false expectations");
    assert!(mutants > 300);
}

/// Copies of the test that each have one expectation made false, with its turn and key.
fn falsified(flow: &Flow, test: &Json) -> Vec<((usize, String), Json)> {
    let mut mutants = Vec::new();
    for (index, turn) in test["turns"].as_array().unwrap().iter().enumerate() {
        for (key, value) in turn["expect"].as_object().into_iter().flatten() {
            for wrong in falsehoods(flow, turn, key, value) {
                let mut mutant = test.clone();
                mutant["name"] = json!(format!("{}, with {key}: {wrong}", test["name"]));
                let expect = &mut mutant["turns"][index]["expect"];
                expect[key] = wrong;
                // The opposite of `not_said` is `said`.
                let blamed = match key.as_str() {
                    "not_said" => {
                        expect["said"] = expect.as_object_mut().unwrap().remove(key).unwrap();
                        "said"
                    }
                    key => key,
                };
                mutants.push(((index + 1, blamed.to_owned()), mutant));
            }
        }
        if let Some(said) = turn["expect"]["said"].as_array().filter(|said| !said.is_empty()) {
            let mut mutant = test.clone();
            mutant["turns"][index]["expect"]["not_said"] = json!([said[0]]);
            mutants.push(((index + 1, "not_said".into()), mutant));
        }
    }
    mutants
}

fn falsehoods(flow: &Flow, turn: &Json, key: &str, value: &Json) -> Vec<Json> {
    let items = value.as_array().cloned().unwrap_or_default();
    let other = |names: Vec<&str>| names.into_iter().find(|name| value != name).map(|name| json!(name));
    let resized = |names: Vec<&str>| {
        let extra = names.into_iter().map(|name| json!(name)).find(|name| !items.contains(name));
        let longer = extra.map(|extra| json!([items.clone(), vec![extra]].concat()));
        longer.into_iter().chain(items.split_last().map(|(_, shorter)| json!(shorter))).collect::<Vec<_>>()
    };
    let tools = || flow.tools.iter().map(|tool| tool.name.as_str()).collect();
    match key {
        "said" | "sent" if items.is_empty() => vec![json!([NEVER])],
        "said" | "sent" => {
            let reversed = (key == "said" && items.len() > 1).then(|| items.iter().rev().cloned().collect());
            spoiled(value).into_iter().chain([json!([])]).chain(reversed).collect()
        }
        "not_said" => items.iter().map(|text| json!([text])).collect(),
        "called" => {
            let arguments = items.iter().enumerate().flat_map(|(index, call)| {
                call.get("with").map(spoiled).unwrap_or_default().into_iter().map(move |with| {
                    let mut calls = value.clone();
                    calls[index]["with"] = with;
                    calls
                })
            });
            resized(tools()).into_iter().chain(arguments).collect()
        }
        "vars" => spoiled(value),
        "at" => {
            // Neither a step and its own phase, nor a phase and its own step, which both hold.
            let is_place = |id: &str| flow.places.iter().any(|place| place.id == id);
            let ids = flow.code.iter().filter_map(|step| step.id.as_deref());
            let alike = ids.filter(|id| is_place(id) == is_place(value.as_str().unwrap()));
            Vec::from_iter(other(alike.chain(flow.places.iter().map(|place| place.id.as_str())).collect()))
        }
        "actor" => Vec::from_iter(other(flow.actors.iter().map(|actor| actor.id.as_str()).collect())),
        "states" => {
            resized(flow.places.iter().filter(|place| place.listed).map(|place| place.id.as_str()).collect())
        }
        "graded" => {
            let evaluations =
                flow.watchers.iter().filter(|watcher| matches!(watcher.trigger, Trigger::Evaluate(_)));
            resized(evaluations.map(|watcher| watcher.id.as_str()).collect())
        }
        "offered" => resized(tools()),
        // It is an upper bound, which only a turn that cannot do without a model surely breaks.
        "model_calls" => {
            let needs_model = ["answers", "replies"].iter().any(|key| turn["model"].get(key).is_some());
            Vec::from_iter((needs_model && value != 0).then(|| json!(0)))
        }
        // Every conversation has an `e` in it somewhere.
        "hidden" => vec![json!(["e"])],
        "status" => Vec::from_iter(other(vec!["active", "ended"])),
        "outcome" => vec![Json::Null],
        _ => panic!("no way to make `{key}` false"),
    }
}

/// Copies of the value that each have one scalar changed.
fn spoiled(value: &Json) -> Vec<Json> {
    let parts: Vec<_> = match value {
        Json::Array(items) => (0..items.len()).map(|index| format!("/{index}")).collect(),
        Json::Object(members) => members.keys().map(|key| format!("/{key}")).collect(),
        Json::Null => return vec![json!(NEVER)],
        Json::Bool(answer) => return vec![json!(!answer)],
        Json::Number(number) => return vec![json!(number.as_f64().unwrap() + 0.01)],
        Json::String(text) => return vec![json!(format!("{text} {NEVER}"))],
    };
    let with = |part: &String, wrong| {
        let mut whole = value.clone();
        *whole.pointer_mut(part).unwrap() = wrong;
        whole
    };
    parts
        .iter()
        .flat_map(|part| spoiled(value.pointer(part).unwrap()).into_iter().map(|wrong| with(part, wrong)))
        .collect()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_file() {
            fs::copy(entry.path(), target).unwrap();
        } else if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            copy(&entry.path(), &target);
        }
    }
}
