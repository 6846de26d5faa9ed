//! Takes one guard at a time out of the examples. `check`, or the tests generated beforehand, must notice.

use std::fs;
use std::path::Path;

use onbook_flow::Json;
use onbook_prove::{generate_tests, prove};
use serde_json::json;

use crate::{copy, is_skipped, repository, run_in};

const GUARD_KEYS: [&str; 14] = [
    "valid",
    "pattern",
    "secret",
    "bind",
    "gate",
    "check",
    "collect",
    "allowed",
    "must_call",
    "failed",
    "unknown",
    "within",
    "until",
    "declined",
];
const GUARD_STEPS: [&str; 5] = ["if", "judge", "confirm", "consent", "ask_person"];

/// Each way to weaken the value, with where it is.
fn mutants(json: &Json, at: &str) -> Vec<(String, Json)> {
    let mut found = Vec::new();
    match json {
        Json::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let with = |replacement: &[Json]| {
                    Json::from([&items[..index], replacement, &items[index + 1..]].concat())
                };
                let is_edge = at.ends_with("edges");
                if is_edge || GUARD_STEPS.iter().any(|key| item.get(key).is_some()) {
                    found.push((format!("{at}/{index} removed"), with(&[])));
                }
                if let Some(Json::Array(then)) = item.get("then") {
                    found.push((format!("{at}/{index} always taken"), with(then)));
                }
                found.extend(
                    mutants(item, &format!("{at}/{index}")).into_iter().map(|(at, item)| (at, with(&[item]))),
                );
            }
        }
        Json::Object(members) => {
            for (key, member) in members {
                let with = |replacement: Option<Json>| {
                    let mut members = members.clone();
                    match replacement {
                        Some(member) => members.insert(key.clone(), member),
                        None => members.shift_remove(key),
                    };
                    if key == "within" {
                        members.shift_remove("expired");
                    }
                    Json::Object(members)
                };
                if GUARD_KEYS.contains(&key.as_str()) && !at.ends_with("variables") && !at.ends_with("nodes")
                {
                    found.push((format!("{at}/{key} removed"), with(None)));
                }
                if key == "if" {
                    found.extend(
                        ["true", "false"]
                            .map(|fixed| (format!("{at}/if made {fixed}"), with(Some(json!(fixed))))),
                    );
                }
                if at.ends_with("nodes") && GUARD_STEPS[2..].iter().any(|step| member.get(step).is_some()) {
                    found.push((format!("{at}/{key} bypassed"), with(Some(json!({"instruct": "Go on."})))));
                }
                found.extend(
                    mutants(member, &format!("{at}/{key}"))
                        .into_iter()
                        .map(|(at, member)| (at, with(Some(member)))),
                );
            }
        }
        _ => {}
    }
    found
}

fn read(path: &Path) -> Json {
    onbook_lang::read_file(path).unwrap_or_else(|errors| panic!("{errors}"))
}

#[test]
fn every_removed_guard_is_noticed() {
    let scratch = tempfile::tempdir().unwrap();
    copy(&repository("examples"), scratch.path());
    let (mut by_check, mut by_tests, mut unnoticed) = (0, 0, Vec::new());
    for folder in onbook_lang::find_agents(scratch.path()) {
        let flow = onbook_lang::compile(&folder).flow.unwrap();
        if is_skipped(&flow) {
            continue;
        }
        let tests = generate_tests(&flow);
        let mut agent = read(&folder.join("agent.yaml"));
        if let Some(file) = agent["phases"].as_str() {
            agent["phases"] = read(&folder.join(file));
        }
        fs::write(folder.join("agent.yaml"), agent.to_string()).unwrap();
        assert!(run_in(&folder, &tests).passed(), "the tests fail with nothing removed");
        for (what, mutant) in mutants(&agent, agent["name"].as_str().unwrap()) {
            fs::write(folder.join("agent.yaml"), mutant.to_string()).unwrap();
            match onbook_lang::compile(&folder).flow {
                None => by_check += 1,
                Some(_) if !run_in(&folder, &tests).passed() => by_tests += 1,
                Some(flow) if prove(&flow).is_broken() => by_check += 1,
                Some(_) => unnoticed.push(what),
            }
        }
    }
    println!(
        "{by_check} caught by an error of `check`, {by_tests} by generated tests, {} not",
        unnoticed.len()
    );
    assert!(unnoticed.is_empty() && by_check + by_tests > 60, "{unnoticed:#?}");
}
