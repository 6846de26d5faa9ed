//! The prover, its findings and its generated tests, through the public API and the real test runner.

mod findings;
mod generated;
mod hostile;
mod mutations;
mod random;
mod verdicts;

// The random agents are those that the engine's own promises are tested on.
#[allow(dead_code)]
#[path = "../../../verify/tests/verify/hostile/agents.rs"]
mod agents;
#[path = "../../../verify/tests/verify/hostile/dice.rs"]
mod dice;
#[path = "../../../verify/tests/verify/hostile/styles.rs"]
mod styles;

use std::fs;
use std::path::{Path, PathBuf};

use onbook_flow::Flow;
use onbook_verify::Report;

fn compiled(yaml: &str) -> Flow {
    let compiled = onbook_lang::compile_str(yaml);
    compiled.flow.unwrap_or_else(|| panic!("{}", compiled.diagnostics))
}

/// Runs a test file on an agent that has no other files.
fn run(agent: &str, tests: &str) -> Report {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("agent.yaml"), agent).unwrap();
    run_in(folder.path(), tests)
}

fn run_in(agent: &Path, tests: &str) -> Report {
    fs::create_dir_all(agent.join("tests")).unwrap();
    fs::write(agent.join("tests/generated.yaml"), tests).unwrap();
    onbook_verify::run_tests(&[agent.to_owned()], None)
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A copy without the tests.
fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name());
        if path.is_file() {
            fs::copy(&path, to.join(name)).unwrap();
        } else if name != "tests" && name != ".onbook" {
            copy(&path, &to.join(name));
        }
    }
}

/// Generating tests for a large agent takes minutes without optimisation, so it is left to `--release`.
fn is_skipped(flow: &Flow) -> bool {
    let is_skipped = cfg!(debug_assertions) && flow.code.len() > 120;
    if is_skipped {
        println!("`{}` is skipped: run with --release", flow.name);
    }
    is_skipped
}
