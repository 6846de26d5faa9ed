//! `onbook test`.

use std::path::{Path, PathBuf};

use crate::failure::{Failure, Outcome};
use crate::output::{self, Output};
use crate::workspace::agent_folder;

#[derive(clap::Args)]
pub struct Args {
    /// Agents, folders that hold them, or test files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Run only the tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// First write tests/generated.yaml, with tests that take every branch
    #[arg(long)]
    generate: bool,
}

pub fn run(args: &Args, out: Output) -> Outcome {
    let paths: Vec<PathBuf> =
        args.paths.iter().map(|path| agent_folder(path, Path::new("."))).collect::<Outcome<_>>()?;
    for path in paths.iter().filter(|_| args.generate) {
        generate(path)?;
    }
    let report = onbook_verify::run_tests(&paths, args.filter.as_deref());
    if out.json {
        output::print_json(&report);
    } else {
        output::print_lines(&report.render(output::wants_color(&std::io::stdout())));
    }
    if report.passed() { Ok(()) } else { Err(Failure::Reported) }
}

/// An agent that does not compile is left for the run of the tests to report.
fn generate(path: &Path) -> Outcome {
    let folders = onbook_lang::find_agents(path);
    if folders.is_empty() {
        return Err(Failure::Usage(format!(
            "`--generate` needs an agent, and `{}` holds none",
            path.display()
        )));
    }
    for folder in folders {
        let Some(flow) = onbook_lang::compile(&folder).flow else { continue };
        let written = write_test(&folder, "generated", &onbook_prove::generate_tests(&flow))?;
        output::note(format_args!("wrote {}", written.display()));
    }
    Ok(())
}

pub fn test_path(agent: &Path, name: &str) -> PathBuf {
    agent.join("tests").join(format!("{name}.yaml"))
}

/// Replaces a file only if Onbook wrote it, which its first line says.
pub fn write_test(agent: &Path, name: &str, text: &str) -> Outcome<PathBuf> {
    let path = test_path(agent, name);
    if std::fs::read_to_string(&path)
        .is_ok_and(|old| !text.lines().next().is_some_and(|first| old.contains(first)))
    {
        return Err(Failure::Fault(format!(
            "`{}` is not a file that Onbook wrote: rename it first",
            path.display()
        )));
    }
    std::fs::create_dir_all(agent.join("tests"))
        .and_then(|()| std::fs::write(&path, text))
        .map_err(|error| Failure::Fault(format!("cannot write `{}`: {error}", path.display())))?;
    Ok(path)
}
