//! Runs agents' tests on the real engine.

mod cast;
mod coverage;
mod expect;
mod file;
mod model;
mod names;
mod sample;
mod shapes;
mod stage;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use onbook_lang::{Diagnostic, find_agents, read_file};

use self::cast::Cast;
use self::coverage::Taken;
pub use self::coverage::Way;
use self::file::{Action, Model, Test};
use self::names::Names;
use self::shapes::Many;
use self::stage::Stage;
use crate::{AgentReport, Report, TestFailure, TestReport, Unmet};

const TESTS: &str = "tests";

/// Runs the tests of every agent under `paths`; a path may also be an agent's `tests` folder or one file in it.
/// With a `filter`, only the tests whose names contain it run, whatever the letter case.
pub fn run_tests(paths: &[PathBuf], filter: Option<&str>) -> Report {
    let mut report = Report::default();
    let mut suites: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
    for path in paths {
        match find_suites(path) {
            Ok(found) => {
                found.into_iter().for_each(|(agent, files)| suites.entry(agent).or_default().extend(files))
            }
            Err(error) => report.errors.push(error),
        }
    }
    for (folder, files) in &suites {
        run_suite(folder, files, &filter.unwrap_or_default().to_lowercase(), &mut report);
    }
    if report.passed + report.failed == 0 && report.errors.is_empty() {
        let path = paths.first().map_or(Path::new("."), PathBuf::as_path);
        report.errors.push(match filter {
            Some(filter) => Diagnostic::error(path, format!("no tests found with `{filter}` in their names")),
            None => {
                Diagnostic::error(path, "no tests found").with_hint("an agent's tests are its `tests/*.yaml`")
            }
        });
    }
    report
}

/// Each agent's folder, with its test files.
fn find_suites(path: &Path) -> Result<Vec<(PathBuf, Vec<PathBuf>)>, Diagnostic> {
    path.metadata().map_err(|error| unreadable(path, error))?;
    let mut agents = find_agents(path);
    if agents.is_empty() {
        let tests = if path.is_file() { parent(path) } else { path.to_owned() };
        let agent = parent(&tests);
        if !tests.canonicalize().is_ok_and(|tests| tests.ends_with(TESTS))
            || !find_agents(&agent).contains(&agent)
        {
            let error =
                Diagnostic::error(path, format!("no tests found: there is no agent at `{}`", path.display()));
            return Err(error.with_hint("an agent is a folder with an `agent.yaml`"));
        }
        if path.is_file() {
            return Ok(vec![(agent, vec![path.to_owned()])]);
        }
        agents.push(agent);
    }
    agents.into_iter().map(|agent| test_files(&agent).map(|files| (agent, files))).collect()
}

/// The test files of the agent in this folder.
pub fn test_files(agent: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let folder = agent.join(TESTS);
    let mut files = Vec::new();
    if folder.exists() {
        for entry in folder.read_dir().map_err(|error| unreadable(&folder, error))? {
            files.push(entry.map_err(|error| unreadable(&folder, error))?.path());
        }
    }
    files.retain(|file| is_test_file(file));
    Ok(files)
}

fn unreadable(path: &Path, error: std::io::Error) -> Diagnostic {
    Diagnostic::error(path, format!("cannot read `{}`: {error}", path.display()))
}

fn is_test_file(path: &Path) -> bool {
    let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !hidden
        && path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}

/// Also of a bare name, and of `.`.
fn parent(path: &Path) -> PathBuf {
    match (path.file_name(), path.parent()) {
        (Some(_), Some(parent)) if parent.as_os_str().is_empty() => ".".into(),
        (Some(_), Some(parent)) => parent.into(),
        _ => path.join(".."),
    }
}

fn run_suite(folder: &Path, files: &BTreeSet<PathBuf>, filter: &str, report: &mut Report) {
    let cast = match Cast::load(folder) {
        Ok(cast) => cast,
        Err(errors) => return report.errors.extend(errors),
    };
    let names = Names::of(cast.flows());
    let mut taken = Taken::default();
    let mut tests = Vec::new();
    for file in files {
        let written = read_file::<Many<Test>>(file).unwrap_or_else(|errors| {
            report.errors.extend(errors);
            Many::List(Vec::new())
        });
        for test in written.iter().filter(|test| test.name.to_lowercase().contains(filter)) {
            let errors = names.check(test, file);
            let failure = errors.is_empty().then(|| run_test(&cast, test, &mut taken)).flatten();
            let passed = errors.is_empty() && failure.is_none();
            errors.into_iter().for_each(|error| report.errors.push(error));
            *(if passed { &mut report.passed } else { &mut report.failed }) += 1;
            let (name, line) = (test.name.to_string(), test.name.line);
            tests.push(TestReport { name, file: file.clone(), line, passed, failure });
        }
    }
    if filter.is_empty() || !tests.is_empty() {
        let coverage = taken.coverage(&cast.lead, folder);
        report.agents.push(AgentReport {
            name: cast.lead.name.clone(),
            path: folder.into(),
            tests,
            coverage,
        });
    }
}

/// Stops at the first turn that goes wrong. After the last, the journal must replay to the same state.
fn run_test(cast: &Cast, test: &Test, taken: &mut Taken) -> Option<TestFailure> {
    let neutral = Model::default();
    let mut stage = Stage::new(cast, test, &neutral, taken);
    for (number, turn) in (1..).zip(&test.turns) {
        let mut play = || {
            if number == 1 && !matches!(turn.action, Action::Start) {
                stage.play(&Action::Start, &neutral)?;
            }
            stage.play(&turn.action, &turn.value.model)?;
            let unmet = expect::unmet(&turn.expect, &stage);
            if unmet.is_empty() && number == test.turns.len() {
                stage.rebuild()?;
            }
            Ok(unmet)
        };
        let unmet = play().unwrap_or_else(|actual| {
            vec![Unmet { key: "turn", line: turn.line, expected: "the turn runs".into(), actual }]
        });
        if !unmet.is_empty() {
            return Some(TestFailure { turn: number, conversation: stage.conversation, unmet });
        }
    }
    None
}
