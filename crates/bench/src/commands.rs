//! Whole commands, from the start of the process.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Table, agents, best_of};

const RUNS: usize = 10;

fn check(onbook: &Path, yaml: &str) -> Duration {
    let folder = tempfile::tempdir().expect("a scratch folder");
    std::fs::write(folder.path().join("agent.yaml"), yaml).expect("the agent is written");
    best_of(RUNS, || {
        let started = Instant::now();
        let output = Command::new(onbook).arg("check").arg(folder.path()).output().expect("onbook runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        started.elapsed()
    })
}

/// In a new workspace each time, so the store is created too. The embedded model is loading meanwhile.
fn first_line(onbook: &Path) -> Duration {
    best_of(RUNS, || {
        let folder = tempfile::tempdir().expect("a scratch folder");
        let contact = include_str!("../../../examples/contact/agent.yaml");
        std::fs::write(folder.path().join("agent.yaml"), contact).expect("the agent is written");
        let started = Instant::now();
        let mut command = Command::new(onbook);
        command
            .arg("chat")
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut chat = command.spawn().expect("onbook runs");
        let mut line = String::new();
        BufReader::new(chat.stdout.take().expect("stdout is piped"))
            .read_line(&mut line)
            .expect("a line is read");
        let took = started.elapsed();
        chat.kill().and_then(|()| chat.wait()).expect("onbook stops");
        assert!(line.contains("What's your name?"), "{line}");
        took
    })
}

pub fn measure(onbook: &Path, table: &mut Table) {
    table.time(
        "`check` of a 1,000-step agent",
        check(onbook, &agents::steps(1000)),
        Duration::from_millis(100),
    );
    table.time(
        "`check` of a 5,000-node graph",
        check(onbook, &agents::ring(1250, 2)),
        Duration::from_millis(500),
    );
    table.time("`chat`, until its first scripted line", first_line(onbook), Duration::from_millis(50));
}
