//! Times what `onbook check` does, compiling and proving, on each example and on graphs of 5,000 nodes.

use std::fmt::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use onbook_lang::Compiled;
use onbook_prove::{Verdict, prove};

const STAGES: usize = 1_000;
const RULES: usize = 20;

/// Five nodes a stage: a state, an evaluation that leads on from it, and three steps. Every fiftieth stage confirms
/// a write, which has a rule; in the first `flawed` of those, a condition leads round the confirmation.
fn graph(flawed: usize) -> String {
    let (mut nodes, mut edges, mut tools, mut rules, mut variables) = Default::default();
    let line = |text: &mut String, line: String| writeln!(text, "{line}").unwrap();
    line(&mut edges, "    - start -> s0".to_owned());
    for stage in 0..STAGES {
        let (n, next) = (format!("n{stage}"), format!("s{}", stage + 1));
        line(&mut variables, format!("  {n}: integer"));
        line(
            &mut nodes,
            format!("    s{stage}: {{state: Stage {stage}.}}\n    e{stage}: {{evaluate: They are ready.}}"),
        );
        line(&mut edges, format!("    - s{stage} -> e{stage}"));
        if stage % (STAGES / RULES) != STAGES / RULES - 1 {
            line(
                &mut nodes,
                format!("    a{stage}: {{ask: How many, into: {n}}}\n    i{stage}: {{if: {n} > {stage}}}"),
            );
            line(&mut nodes, format!("    t{stage}: {{say: That is many.}}"));
            line(
                &mut edges,
                format!(
                    "    - e{stage}.yes -> a{stage} -> i{stage}\n    - i{stage}.yes -> t{stage} -> {next}"
                ),
            );
            line(&mut edges, format!("    - i{stage}.no -> {next}"));
            continue;
        }
        let index = stage / (STAGES / RULES);
        let tested = format!("n{}", stage - 1);
        line(
            &mut tools,
            format!("  w{stage}: {{input: {{n: integer}}, http: {{connection: api, post: /w}}}}"),
        );
        line(
            &mut nodes,
            format!(
                "    i{stage}: {{if: {tested} != null && {tested} > 5000}}\n    c{stage}: {{confirm: 'Send {{{{ {tested} }}}}'}}"
            ),
        );
        line(&mut nodes, format!("    k{stage}: {{call: w{stage}, with: {{n: '{{{{ {tested} }}}}'}}}}"));
        line(&mut edges, format!("    - s{stage} -> i{stage}\n    - i{stage}.no -> c{stage} -> k{stage}"));
        line(
            &mut edges,
            format!(
                "    - i{stage}.yes -> {}",
                if index < flawed { format!("k{stage}") } else { "stop".to_owned() }
            ),
        );
        line(
            &mut edges,
            format!("    - e{stage}.yes -> {}", if stage + 1 < STAGES { &next } else { "stop" }),
        );
        let demand = match index % 3 {
            1 if index >= flawed => "at_most: 1".to_owned(),
            2 if index >= flawed => "only_if: args.n <= 5000".to_owned(),
            _ => format!("after: c{stage}"),
        };
        line(&mut rules, format!("  - {{name: rule {index}, call: w{stage}, {demand}}}"));
    }
    format!(
        "name: large\nprompt: Help.\nvariables:\n{variables}tools:\n{tools}rules:\n{rules}graph:\n  nodes:\n{nodes}    stop: {{end: Bye.}}\n  edges:\n{edges}"
    )
}

/// Prints the median of five runs. True if it is within the target, with every rule decided where that is asked.
fn time(name: &str, target_ms: u64, decided: bool, compile: impl Fn() -> Compiled) -> bool {
    let mut counts = [0; 3];
    let mut run = |_| {
        let start = Instant::now();
        let compiled = compile();
        let flow = compiled.flow.unwrap_or_else(|| panic!("{}", compiled.diagnostics));
        let compiling = start.elapsed();
        let rules = prove(&flow).rules;
        counts = [Verdict::Proved, Verdict::Broken, Verdict::Guarded]
            .map(|kind| rules.iter().filter(|rule| rule.verdict == kind).count());
        (start.elapsed(), compiling)
    };
    let mut times: Vec<_> = (0..5).map(&mut run).collect();
    times.sort();
    let ((all, compiling), [proved, broken, guarded]) = (times[2], counts);
    println!(
        "{name:<28} {all:>9.1?} (compiling {compiling:>8.1?})  {proved} proved, {broken} broken, {guarded} guarded"
    );
    all < Duration::from_millis(target_ms) && (!decided || guarded == 0)
}

fn main() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let mut met = true;
    for folder in onbook_lang::find_agents(&examples) {
        met &= time(&folder.file_name().unwrap_or_default().to_string_lossy(), 50, false, || {
            onbook_lang::compile(&folder)
        });
    }
    for flawed in [0, 4] {
        let yaml = graph(flawed);
        met &= time(&format!("5,000 nodes, {flawed} flaws"), 500, true, || onbook_lang::compile_str(&yaml));
    }
    assert!(met, "a target was missed");
}
