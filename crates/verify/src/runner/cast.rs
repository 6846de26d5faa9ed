//! An agent, and the agents beside it that it can hand off to.

use std::collections::BTreeMap;
use std::path::Path;

use onbook_flow::{Flow, Op};
use onbook_lang::{Diagnostic, Diagnostics, Severity, compile};

#[derive(Clone)]
pub struct Cast {
    pub lead: Flow,
    /// By the name that `handoff` uses.
    others: BTreeMap<String, Flow>,
}

impl Cast {
    pub fn load(folder: &Path) -> Result<Self, Diagnostics> {
        let mut cast = Self { lead: flow_in(folder)?, others: BTreeMap::new() };
        while let Some(name) = cast.first_missing() {
            let flow = sibling(folder, &name)?;
            cast.others.insert(name, flow);
        }
        Ok(cast)
    }

    pub fn of(lead: Flow, others: impl Iterator<Item = Flow>) -> Self {
        Self { lead, others: others.map(|flow| (flow.name.clone(), flow)).collect() }
    }

    pub fn get(&self, name: &str) -> Option<&Flow> {
        if name == self.lead.name { Some(&self.lead) } else { self.others.get(name) }
    }

    pub fn flows(&self) -> impl Iterator<Item = &Flow> {
        [&self.lead].into_iter().chain(self.others.values())
    }

    fn first_missing(&self) -> Option<String> {
        self.flows().flat_map(|flow| &flow.code).find_map(|instruction| match &instruction.op {
            Op::Handoff { agent, .. } if self.get(agent).is_none() => Some(agent.clone()),
            _ => None,
        })
    }
}

fn flow_in(folder: &Path) -> Result<Flow, Diagnostics> {
    let mut compiled = compile(folder);
    compiled.diagnostics.list.retain(|diagnostic| diagnostic.severity == Severity::Error);
    compiled.flow.ok_or(compiled.diagnostics)
}

/// The agent of that name in a folder beside this one. A folder of that name is tried first.
fn sibling(folder: &Path, name: &str) -> Result<Flow, Diagnostics> {
    let parent = if folder.file_name().is_some() { folder.with_file_name(".") } else { folder.join("..") };
    let mut folders: Vec<_> =
        parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.retain(|path| path.is_dir());
    folders.sort_by_key(|path| (!path.ends_with(name), path.clone()));
    for path in folders {
        match flow_in(&path) {
            Ok(flow) if flow.name == name => return Ok(flow),
            Err(errors) if path.ends_with(name) => return Err(errors),
            _ => {}
        }
    }
    let message =
        format!("this agent hands off to `{name}`, and no folder beside it holds an agent of that name");
    Err(Diagnostic::error(folder, message).into())
}
