use std::sync::Arc;

use onbook_flow::{Channel, Start, Status};
use onbook_runtime::{Runtime, WorkingFiles, Workspace};
use serde_json::json;

use crate::support::{ADMIN, Api, send};

#[tokio::test]
async fn an_agent_drives_the_api_through_tools_made_from_its_own_document() {
    let api = Api::start().await;
    let folder = tempfile::tempdir().unwrap();
    let connection = json!({
        "kind": "openapi",
        "document": format!("{}/openapi.json", api.url),
        "base_url": api.url,
        "headers": {"Authorization": format!("Bearer {ADMIN}")},
    });
    std::fs::write(
        folder.path().join("onbook.yaml"),
        json!({"connections": {"onbook": connection}}).to_string(),
    )
    .unwrap();
    let workspace = Workspace::find(folder.path()).unwrap();
    let runtime =
        Runtime::open(&workspace, WorkingFiles::new(workspace.root.clone()), Arc::new(|_| ())).unwrap();

    // Every operation goes in as it is listed, so all of them must compile.
    let agent = json!({
        "name": "driver",
        "tools": runtime.tools().operations("onbook").await.unwrap(),
        "steps": [
            {"call": "start_session", "with": {"agent": "refund", "inputs": {"shop": "east"}}, "into": "started"},
            {"call": "send_message", "with": {"id": "{{ started.id }}", "text": "40"}},
            {"call": "list_sessions", "with": {"agent": "refund", "limit": 1}, "into": "listed"},
            {"call": "get_session", "with": {"id": "{{ listed.items[0].id }}"}, "into": "session"},
            {"end": "{{ session.status }} at {{ session.variables.shop }}, for {{ session.variables.amount }}"},
        ],
    });
    std::fs::write(folder.path().join("agent.yaml"), agent.to_string()).unwrap();
    let agent = runtime.save(compiled(folder.path()), folder.path()).await.unwrap();
    let turn =
        runtime.start(&agent, Start { channel: Channel::Task, ..Start::default() }, None).await.unwrap();
    let answer = turn.finish().await.unwrap();
    assert_eq!((answer.status, answer.lines[0].text.as_str()), (Status::Ended, "active at east, for 40"));
    assert_eq!(send(api.get(ADMIN, "/v1/sessions")).await.json["items"].as_array().unwrap().len(), 1);
}

fn compiled(folder: &std::path::Path) -> onbook_flow::Flow {
    let compiled = onbook_lang::compile(folder);
    compiled.flow.unwrap_or_else(|| panic!("{}", compiled.diagnostics))
}
