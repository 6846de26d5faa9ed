//! `onbook new`.

use std::fs;
use std::path::{Path, PathBuf};

use onbook_runtime::Workspace;

use crate::failure::{Failure, Outcome};
use crate::output::Output;

const SCHEMA_FILE: &str = "agent.schema.json";

#[derive(clap::Args)]
pub struct Args {
    /// The agent's name, or the path of its folder. In a workspace, a name goes under `agents/`
    name: PathBuf,
    #[arg(long, value_enum, default_value_t = Style::Steps)]
    style: Style,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Style {
    Steps,
    Phases,
    Graph,
}

impl Style {
    fn script(self) -> &'static str {
        match self {
            Self::Steps => include_str!("../templates/steps.yaml"),
            Self::Phases => include_str!("../templates/phases.yaml"),
            Self::Graph => include_str!("../templates/graph.yaml"),
        }
    }

    fn test(self) -> String {
        let answers = if matches!(self, Self::Graph) { ", answers: {wants_call: true}" } else { "" };
        include_str!("../templates/test.yaml").replace("ANSWERS", answers)
    }
}

pub fn run(args: &Args, out: Output) -> Outcome {
    let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
    let name = args.name.file_name().and_then(|name| name.to_str()).filter(is_plain);
    let name = name.ok_or_else(|| {
        Failure::Usage("an agent's name is made of letters, digits, `-` and `_`".to_owned())
    })?;
    let here = Path::new(".");
    let at_root = here.join("onbook.yaml").is_file() && Workspace::root_of(here) == here.canonicalize()?;
    let folder = if at_root && args.name == Path::new(name) {
        Path::new("agents").join(name)
    } else {
        args.name.clone()
    };
    if folder.read_dir().map_or(folder.exists(), |mut entries| entries.next().is_some()) {
        return Err(Failure::Usage(format!("`{}` already exists", folder.display())));
    }

    let common = include_str!("../templates/agent.yaml");
    let agent = format!(
        "# yaml-language-server: $schema={SCHEMA_FILE}\nname: \"{name}\"\n{common}\n{}",
        args.style.script()
    );
    fs::create_dir_all(folder.join("tests"))?;
    fs::write(folder.join("agent.yaml"), agent)?;
    fs::write(folder.join("tests").join(format!("{name}.yaml")), args.style.test())?;
    fs::write(folder.join(SCHEMA_FILE), onbook_lang::schema().to_string())?;
    fs::write(folder.join(".gitignore"), ".onbook/\n.env\n")?;
    let shown = folder.display();
    out.result(&serde_json::json!({"agent": name, "path": folder}), || {
        format!("Made {shown}/agent.yaml and a test. Next:\n  onbook test {shown}\n  onbook chat {shown}")
    });
    Ok(())
}
