//! `onbook graph`.

use std::path::{Path, PathBuf};

use crate::failure::Outcome;
use crate::output::Output;
use crate::workspace::{agent_folder, compile};

#[derive(clap::Args)]
pub struct Args {
    /// The agent's folder, or its name in the workspace
    agent: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Mermaid)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Mermaid,
    /// Markdown
    Document,
}

pub fn run(args: &Args, out: Output) -> Outcome {
    let flow = compile(&agent_folder(&args.agent, Path::new("."))?)?;
    let text = match args.format {
        Format::Mermaid => onbook_verify::mermaid(&flow),
        Format::Document => onbook_verify::document(&flow),
    };
    out.result(&serde_json::json!({"agent": flow.name, "text": text}), || text.clone());
    Ok(())
}
