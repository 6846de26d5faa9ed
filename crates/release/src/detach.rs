//! Taking the script off a live agent.

use onbook_flow::{Actor, Flow, Focus, Handlers, Mark, Rule, ToolId, Variable};
use onbook_runtime::Runtime;
use schemars::JsonSchema;
use serde::Serialize;

use crate::standing::{Active, Standing, overtaken};
use crate::{Error, Releases, Result, State, Version};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Detached {
    #[serde(flatten)]
    pub version: Version,
    /// The tools that only the script made safe, and that are not offered without it.
    pub withheld: Vec<String>,
}

fn is_about_tools(rule: &Rule) -> bool {
    matches!((rule.subject, rule.after), (Mark::Tool(_), None | Some(Mark::Tool(_))))
}

/// A write that free-form replies were never offered, and a tool that had to come after a step, stay withheld.
fn is_offered(flow: &Flow, id: ToolId) -> bool {
    let needs_script = flow.rules.iter().any(|rule| rule.subject == Mark::Tool(id) && !is_about_tools(rule));
    !needs_script && (!flow[id].writes || flow.free_tools.contains(&id))
}

fn free_form(flow: &Flow) -> Flow {
    let tools: Vec<ToolId> =
        (0..flow.tools.len()).map(ToolId::new).filter(|id| is_offered(flow, *id)).collect();
    let actor = Actor {
        id: String::new(),
        location: Default::default(),
        prompt: None,
        when: None,
        focus: Focus::Flexible,
        entry: None,
        done_when: None,
        next: None,
        tools: tools.clone(),
        collected: flow.collected.clone(),
        variables: Vec::new(),
        handlers: Handlers::default(),
        watchers: Vec::new(),
    };
    let unasked = |variable: &Variable| Variable { owner: None, asked_at: None, ..variable.clone() };
    Flow {
        starts_when: None,
        variables: flow.variables.iter().map(unasked).collect(),
        free_tools: tools,
        rules: flow.rules.iter().filter(|rule| is_about_tools(rule)).cloned().collect(),
        handlers: Handlers::default(),
        intents: Vec::new(),
        actors: vec![actor],
        places: Vec::new(),
        watchers: Vec::new(),
        code: Vec::new(),
        ..flow.clone()
    }
}

impl Releases<'_> {
    /// New sessions run free-form, under the active version's prompt and tools, until a version is activated.
    pub async fn detach(&self, agent: &str, by: &str) -> Result<Detached> {
        let version = self.version(agent, "active").await?;
        let flow = self.flow(&version).await?;
        if flow.prompt.is_none() {
            return Err(Error::Conflict(format!(
                "`{agent}` has no `prompt`, so it has nothing to go on without its script"
            )));
        }
        let free = free_form(&flow);
        let tools = flow.tools.iter().enumerate();
        let withheld = tools.filter(|(index, _)| !free.free_tools.contains(&ToolId::new(*index)));
        let withheld = withheld.map(|(_, tool)| tool.name.clone()).collect();
        let home = crate::versions::home(&self.workspace.data_folder(), &version.id);
        let runs =
            self.runtime.save_as(Runtime::version_name(&free, &version.id)?, free, &home).await?.version;
        let detach = |standing: &mut Standing| {
            let active = standing.active.as_mut().filter(|active| active.number == version.number);
            *active.ok_or_else(|| overtaken(agent))? =
                Active { number: version.number, runs: runs.clone(), detached: true };
            Ok(())
        };
        self.change(version.audit(by, "version.detach"), detach).await?;
        Ok(Detached { version: Version { state: State::Detached, ..version }, withheld })
    }
}
