//! Tools, flows and calls as the compiler and the engine would make them.

use std::path::Path;

use jiff::SignedDuration;
use onbook_flow::{
    Call, Collected, Document, EffectId, Field, Flow, Json, Tool, ToolId, ToolKind, Type, Value, VarId,
};
use sha2::{Digest, Sha256};

pub fn tool(kind: ToolKind, input: &[&str]) -> Tool {
    let field =
        |name: &&str| Field { name: (*name).into(), ty: Type::Dynamic, description: None, optional: true };
    Tool {
        name: "tool".into(),
        location: Default::default(),
        description: None,
        input: input.iter().map(field).collect(),
        output: Type::Dynamic,
        bind: Vec::new(),
        needs: Vec::new(),
        writes: false,
        idempotent: false,
        within: SignedDuration::from_secs(30),
        kind,
    }
}

pub fn flow(tools: &[Tool]) -> Flow {
    Flow {
        name: "agent".into(),
        description: None,
        prompt: None,
        locale: "en-US".into(),
        timezone: "UTC".into(),
        wording: Default::default(),
        attribution: Default::default(),
        expires: SignedDuration::from_hours(1),
        starts_when: None,
        variables: Vec::new(),
        error: VarId::new(0),
        tools: tools.to_vec(),
        free_tools: Vec::new(),
        collected: Collected::Supplied,
        rules: Vec::new(),
        handlers: Default::default(),
        intents: Vec::new(),
        actors: Vec::new(),
        places: Vec::new(),
        watchers: Vec::new(),
        code: Vec::new(),
        files: Vec::new(),
    }
}

pub fn call(args: Json) -> Call {
    let Value::Object(args) = Value::from(&args) else { panic!("arguments are an object") };
    let first = EffectId(1);
    Call {
        id: first,
        key: first,
        tool: ToolId::new(0),
        args,
        holes: vec![],
        body: None,
        shown: Default::default(),
    }
}

/// Writes the files to `docs/` in the agent's folder, and gives the tool that searches them.
pub fn knowledge_tool(agent: &Path, files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Tool {
    let mut documents = Vec::new();
    for (name, bytes) in files {
        let path = agent.join("docs").join(name.as_ref());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        documents
            .push(Document { path: name.as_ref().into(), digest: format!("{:x}", Sha256::digest(bytes)) });
    }
    tool(ToolKind::Knowledge { folder: "docs/".into(), documents }, &["query"])
}
