//! Versions, from the command line and through the API of `onbook serve`.

use serde_json::{Value, json};

use crate::support::{CONNECTIONS, MODELS, Model, Running, Scratch, column, items, text};

const KEY: &str = "the-admin-key-of-these-tests";

/// `onbook serve`, spoken to with curl.
struct Served<'s> {
    scratch: &'s Scratch,
    url: String,
    _process: Running,
}

impl<'s> Served<'s> {
    fn start(scratch: &'s Scratch) -> Self {
        let mut process = Running::spawn(scratch.onbook("serve --listen 0").env("ONBOOK_ADMIN_KEY", KEY));
        Self { scratch, url: process.until("Listening on").replace("Listening on ", ""), _process: process }
    }

    /// A POST, unless the body is null.
    #[track_caller]
    fn call(&self, status: u16, path: &str, body: Value) -> Value {
        let mut curl = self.scratch.command("curl");
        curl.args(["-s", "--noproxy", "*", "-w", "\n%{http_code}", "--oauth2-bearer", KEY]);
        if !body.is_null() {
            curl.args(["--data-raw", &body.to_string()]);
        }
        let answer = Running::spawn(curl.arg(format!("{}/v1/{path}", self.url))).finish().ok().stdout;
        let (json, code) = answer.trim_end().rsplit_once('\n').unwrap();
        assert_eq!(code, status.to_string(), "{path}: {json}");
        serde_json::from_str(json).unwrap()
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.call(200, path, Value::Null)
    }

    #[track_caller]
    fn start_session(&self, agent: &str) -> Value {
        self.call(201, "sessions", json!({"agent": agent}))
    }

    #[track_caller]
    fn opening(&self, agent: &str) -> String {
        column(&self.start_session(agent)["messages"], "text").concat()
    }
}

fn saying(words: &str) -> String {
    format!("steps:\n  - end: {words}\n")
}

fn states(scratch: &Scratch, agent: &str) -> String {
    column(&scratch.json(&format!("versions {agent}"))["items"], "state").join(" ")
}

#[test]
fn a_running_server_follows_each_activation_rollback_and_archive() {
    let scratch = Scratch::with(&[("hello", &saying("One."))]);
    let served = Served::start(&scratch);
    scratch.run("deploy hello --save-only").ok().says("is saved");
    served.call(404, "sessions", json!({"agent": "hello"}));
    scratch.run("versions activate hello").ok();
    scratch.run("versions rollback hello").fails(1, "no earlier version");
    for words in ["Two.", "Three.", "Four."] {
        scratch.write_agent("hello", &saying(words));
        scratch.run("deploy agents/hello").ok();
        assert_eq!(served.opening("hello"), words);
    }
    scratch.write_agent("hello", "steps: [{broken");
    scratch.run("deploy hello").fails(1, "agent.yaml");
    scratch.run("versions archive hello v3").ok();
    scratch.run("versions rollback agents/hello").ok().says("Version 2");
    assert_eq!(served.opening("hello"), "Two.");
    assert_eq!(scratch.json("versions rollback hello")["number"], 1);
    assert_eq!(states(&scratch, "hello"), "saved archived saved active");

    scratch
        .run("versions activate hello 3")
        .fails(1, "nothing")
        .says("onbook versions archive hello 3 --undo");
    let third = scratch.json("versions archive hello 3 --undo");
    scratch.run(&format!("versions activate hello {}", &text(&third["id"])[..8])).ok();
    assert_eq!(served.opening("hello"), "Three.");
    scratch.run("versions archive hello active").ok().notes("no active version");
    served.call(404, "sessions", json!({"agent": "hello"}));
    served.call(200, "agents/hello/rollback", json!({}));
    assert_eq!(served.opening("hello"), "One.");
    scratch.run("versions activate hello 9").fails(2, "no version `9`");
    scratch.run("versions helo").fails(2, "`hello`");
    assert_eq!(scratch.json("versions")["items"][0]["active"]["number"], 1);
}

/// Row 21 of the faults that users of other systems report.
#[test]
fn a_parked_session_finishes_on_its_own_version_after_its_step_is_deleted() {
    let asking = "steps: [{ask_person: 'Well?', buttons: [Fine], within: 1d, expired: [end]}, {end: Old.}]";
    let scratch = Scratch::with(&[("desk", asking)]);
    let first = scratch.json("deploy desk");
    let parked = Served::start(&scratch).start_session("desk");
    assert_eq!(parked["status"], "parked");
    scratch.write_agent("desk", &saying("New."));
    scratch.run("deploy desk").ok();
    scratch.run("versions archive desk 1").ok();

    let served = Served::start(&scratch);
    assert_eq!(served.opening("desk"), "New.");
    served.call(200, &format!("waits/{}/answer", scratch.only_wait()), json!({"choice": "Fine"}));
    let session = served.get(&format!("sessions/{}", text(&parked["id"])));
    assert_eq!((&session["status"], &session["version"]), (&json!("ended"), &first["id"]));
    scratch.run(&format!("sessions show {}", text(&parked["id"]))).ok().says("Old.");
}

#[test]
fn a_version_is_its_content_and_is_compared_by_source() {
    let scratch = Scratch::with(&[("hello", &saying("One."))]);
    let first = scratch.json("deploy hello --by ana");
    let source = std::fs::read_to_string(scratch.path("agents/hello/agent.yaml")).unwrap();
    scratch.write("agents/hello/agent.yaml", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    scratch.write("agents/hello/.env", "TOKEN=private");
    assert_eq!(scratch.json("deploy hello --by omar"), first);
    scratch.run("versions diff hello").ok().notes("no differences");

    scratch.write_agent("hello", &saying("Two."));
    scratch.write("agents/hello/tests/one.yaml", "name: opens\nturns: [{start: , expect: {said: [Two.]}}]\n");
    scratch
        .run("versions diff hello")
        .ok()
        .says("-  - end: One.\n+  - end: Two.")
        .says("+++ b/tests/one.yaml");
    scratch.run("deploy hello").ok();
    assert_eq!(column(&scratch.json("versions diff hello 2 1")["items"], "change"), ["changed", "removed"]);
}

#[test]
fn concurrent_deploys_lose_no_version() {
    let scratch = Scratch::with(&[]);
    for copy in 0..8 {
        scratch.write(
            format!("copies/{copy}/agent.yaml"),
            format!("name: hello\n{}", saying(&format!("No {}.", copy % 6))),
        );
    }
    let deploys: Vec<_> = (0..8).map(|copy| scratch.spawn(&format!("deploy copies/{copy} --json"))).collect();
    let deployed: Vec<Value> = deploys.into_iter().map(|mut deploy| deploy.finish().ok().json()).collect();
    let versions = scratch.json("versions hello")["items"].take();
    assert_eq!(
        items(&versions).iter().map(|it| it["number"].clone()).collect::<Vec<_>>(),
        [6, 5, 4, 3, 2, 1]
    );
    for one in deployed {
        assert!(items(&versions).iter().any(|it| it["id"] == one["id"] && it["number"] == one["number"]));
    }
    assert_eq!(states(&scratch, "hello").matches("active").count(), 1);
}

#[test]
fn a_detached_agent_talks_on_without_the_writes_that_its_script_guarded() {
    let agent = r#"
tools:
  find: {http: {connection: service, get: /orders}}
  balance: {http: {connection: service, get: /balance}}
  refund: {http: {connection: service, post: /refunds}}
  note: {http: {connection: service, post: /notes}}
rules: [{name: sure first, call: balance, after: sure}]
steps: [{id: sure, confirm: "Sure?"}, {call: find}, {call: balance}, {call: refund}]
"#;
    let scratch = Scratch::with(&[("desk", agent)]);
    for tool in ["find", "balance", "refund", "note"] {
        scratch.run(&format!("try desk {tool}")).ok();
    }
    scratch.run("versions approve desk find").fails(2, "only reads");
    scratch.run("deploy desk").ok();
    assert_eq!(scratch.json("versions detach desk")["withheld"], json!(["balance", "refund"]));
    assert_eq!(states(&scratch, "desk"), "detached");

    let served = Served::start(&scratch);
    let id = text(&served.start_session("desk")["id"]).to_owned();
    let answer = served.call(200, &format!("sessions/{id}/messages"), json!({"text": "Where is my order?"}));
    assert_eq!(column(&answer["messages"], "text"), [Model::STOCK_REPLY]);
    let asked = scratch.model.server.requests().pop().unwrap().body;
    assert_eq!(
        items(&asked["tools"]).iter().map(|it| text(&it["function"]["name"])).collect::<Vec<_>>(),
        ["find", "note"]
    );
    scratch.assert_replays(&id);
    served.call(200, "agents/desk/versions/1/activate", json!({}));
    assert_eq!(served.opening("desk"), "Sure?");
    served.call(200, "agents/desk/detach", json!({}));
    scratch.run("versions rollback desk").ok();
    assert_eq!(served.opening("desk"), "Sure?");
}

#[test]
fn the_invoice_example_goes_live_with_curl_alone() {
    let scratch = Scratch::examples();
    let connections = r#"
  finance: {kind: http, base_url: "${BACKEND_URL}"}
  slack: {kind: slack, bot_token: xoxb-private, signing_secret: private, base_url: "${SERVICE_URL}"}
compliance: {approve: writes}
"#;
    scratch.write("onbook.yaml", [MODELS, CONNECTIONS, connections].concat());
    let served = Served::start(&scratch);
    let at = |rest: &str| format!("agents/invoice-exceptions{rest}");
    assert!(column(&served.get("agents")["items"], "name").contains(&"invoice-exceptions"));
    let todo = served.call(409, &at("/versions"), json!({"activate": true}))["todo"].take();
    assert_eq!(column(&todo, "need"), ["try", "try", "try", "try", "approve"]);
    assert_eq!(todo[0]["args"], json!({"number": "TEXT"}));

    let attempt =
        |tool: &str, args: Value| served.call(200, &at(&format!("/tools/{tool}/try")), json!({"args": args}));
    assert_eq!(attempt("get_invoice", json!({"number": "INV-0"}))["tested"], false);
    let invoice = attempt("get_invoice", json!({"number": "INV-7"}))["result"].take();
    let order = attempt("get_order", json!({"number": "PO-3"}))["result"].take();
    attempt("compare", json!({"invoice": invoice, "order": order}));
    attempt("register_supplier_query", json!({"invoice": "INV-7", "question": "A trial."}));
    assert!(!items(&attempt("contracts", json!({"query": "price"}))["result"]).is_empty());
    assert_eq!(items(&served.call(409, &at("/versions/1/activate"), json!({}))["todo"]).len(), 1);
    served.call(200, &at("/tools/register_supplier_query/approve"), json!({"by": "maya", "version": 1}));
    assert_eq!(served.call(200, &at("/versions/1/activate"), json!({}))["state"], "active");
    assert_eq!(scratch.backend().writes().len(), 1);

    let version = served.get(&at("/versions/active"));
    assert!(
        version["files"]["functions/compare.js"].is_string()
            && version["files"]["contracts/marlow-paper.md"].is_string()
    );
    assert_eq!(version["operations"][4]["approved"]["by"], "maya");
    assert_eq!(served.get(&at(""))["active"]["number"], 1);
    let connections = served.get("connections");
    assert!(
        items(&connections["items"]).len() == 3 && !connections.to_string().contains("private"),
        "{connections}"
    );
    drop(served);

    // The store alone has all that a version needs.
    for folder in ["invoice-exceptions", ".onbook/versions", ".onbook/knowledge"] {
        std::fs::remove_dir_all(scratch.path(folder)).unwrap();
    }
    let start = json!({"agent": "invoice-exceptions", "inputs": {"invoice_number": "INV-7"}});
    Served::start(&scratch).call(201, "sessions", start);
    assert!(!scratch.files(".onbook/knowledge").is_empty());
}

#[test]
fn files_that_are_posted_stay_inside_their_version() {
    let scratch = Scratch::with(&[]);
    let served = Served::start(&scratch);
    let post = |status, files: Value| {
        served.call(status, "agents/hello/versions", json!({"files": files, "activate": true}))
    };
    let outside = scratch.path("stray.txt");
    for path in ["../../../../stray.txt", outside.to_str().unwrap(), "a//b", "", "agent.yaml/x"] {
        post(422, json!({"agent.yaml": saying("One."), path: "x"}));
    }
    assert!(!outside.exists());
    post(422, json!({"agent.yaml": "name: other\nsteps: [end]"}));
    assert_eq!(post(422, json!({"agent.yaml": "steps: [{sya: x}]"}))["diagnostics"][0]["file"], "agent.yaml");
    served.call(404, "agents/hello/versions", json!({}));
    assert!(scratch.files(".onbook/versions").is_empty());

    post(201, json!({"agent.yaml": saying("One.")}));
    post(201, json!({"agent.yaml": "steps: script.json", "script.json": r#"[{"end": "Two."}]"#}));
    assert_eq!(served.opening("hello"), "Two.");
    assert_eq!(column(&served.get("agents/hello/versions/2/diff")["items"], "change"), ["changed", "added"]);
    assert_eq!(served.call(200, "agents/hello/versions/1/archive", json!({}))["state"], "archived");
    assert_eq!(column(&served.get("agents/hello/versions")["items"], "state"), ["active", "archived"]);
}
