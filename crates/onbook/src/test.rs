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
}

pub fn run(args: &Args, out: Output) -> Outcome {
    let paths: Vec<PathBuf> =
        args.paths.iter().map(|path| agent_folder(path, Path::new("."))).collect::<Outcome<_>>()?;
    let report = onbook_verify::run_tests(&paths, args.filter.as_deref());
    if out.json {
        output::print_json(&report);
    } else {
        output::print_lines(&report.render(output::wants_color(&std::io::stdout())));
    }
    if report.passed() { Ok(()) } else { Err(Failure::Reported) }
}
