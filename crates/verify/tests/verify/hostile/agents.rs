//! Random agents of every style.
//!
//! Their lines carry tags, so that the oracle can follow a run from its effects alone: `Confirm g3 12` asks the
//! user to confirm the amount 12 for the gate `g3`, and `Sent w4` claims that the tool `w4` succeeded.

use std::collections::BTreeMap;

use onbook_flow::{Json, JsonObject};
use serde_json::json;

use super::dice::Dice;

pub const NUMBERS: [&str; 2] = ["a", "b"];
pub const MANAGER: &str = "manager";
pub const BOUND: &str = "bound by the script";
/// The most that a rule lets a model ask for.
pub const LARGEST_AMOUNT: u32 = 50;

#[derive(Clone, Default)]
pub struct ToolFacts {
    pub scripted: bool,
    pub writes: bool,
    pub idempotent: bool,
    /// Its one step or phase runs at most once in a session.
    pub runs_once: bool,
    /// The confirmation or approval that each call needs.
    pub gate: Option<String>,
    /// Its `amount` is the one that the gate showed.
    pub shown_amount: bool,
    pub at_most: Option<usize>,
    pub limited: bool,
}

pub struct Agent {
    pub yaml: String,
    pub style: &'static str,
    pub tools: BTreeMap<String, ToolFacts>,
}

pub fn agent(tape: &[u8]) -> Agent {
    let mut author = Author {
        dice: Dice::new(tape),
        serial: 0,
        repeats: false,
        in_graph: false,
        restarts: false,
        gates: Vec::new(),
        tools: JsonObject::new(),
        facts: BTreeMap::new(),
        rules: Vec::new(),
    };
    let style = author.dice.pick(&["steps", "phases", "graph", "actors"]);
    let mut agent = json!({
        "name": "random",
        "variables": {
            "a": {"type": "integer", "valid": "a < 90"},
            "b": "integer",
            "colour": {"type": "choice", "options": ["red", "green"]},
            "pin": {"type": "digits", "length": 6, "secret": true},
            "verdict": {"type": "text", "from": "model"},
            "given": {"type": "text", "from": "input"},
            "own": {"type": "integer", "from": "flow", "default": 0},
        },
    });
    if !author.dice.one_in(4) {
        agent["prompt"] = json!("Help them.");
    }
    if style == "steps" && author.dice.one_in(3) {
        (author.restarts, author.repeats) = (true, true);
        let top = json!({"id": "top", "ask": "Ask b", "into": "b", "again": true});
        agent[style] = [vec![top], author.steps(4, 2)].concat().into();
    } else {
        agent[style] = author.body(style);
    }
    if style != "actors" && agent.get("prompt").is_some() && author.dice.one_in(10) {
        agent["starts_when"] = json!("They are ready.");
    }
    author.repeats = true;
    agent["handlers"] = author.handlers();
    if author.dice.one_in(2) {
        agent["intents"] = json!({"special": {"when": "They want the special.", "do": author.steps(1, 1)}});
    }
    if !author.gates.is_empty() && author.dice.one_in(2) {
        let gate = author.dice.pick(&author.gates);
        let tool = author.tool(ToolFacts { writes: true, gate: Some(gate.clone()), ..ToolFacts::default() });
        author.rules.push(json!({"name": format!("{tool} gated"), "call": tool, "after": gate}));
    }
    author.model_tool();
    agent["tools"] = author.tools.into();
    agent["rules"] = author.rules.into();
    Agent { yaml: as_yaml(&agent), style, tools: author.facts }
}

/// One line for each entry of each top-level list or map.
fn as_yaml(agent: &Json) -> String {
    let entries = agent.as_object().into_iter().flatten().map(|(key, value)| match value {
        Json::Array(items) => {
            format!("{key}:\n{}", items.iter().map(|item| format!("  - {item}\n")).collect::<String>())
        }
        Json::Object(map) => {
            format!("{key}:\n{}", map.iter().map(|(k, v)| format!("  {k}: {v}\n")).collect::<String>())
        }
        scalar => format!("{key}: {scalar}\n"),
    });
    entries.collect()
}

pub struct Author<'a> {
    pub dice: Dice<'a>,
    serial: usize,
    /// What is being written may run more than once in a session.
    pub repeats: bool,
    /// Steps are to become nodes, which hold no steps of their own.
    pub in_graph: bool,
    /// Handlers may go back to the script's first step, `top`.
    restarts: bool,
    gates: Vec<String>,
    tools: JsonObject,
    facts: BTreeMap<String, ToolFacts>,
    rules: Vec<Json>,
}

impl Author<'_> {
    pub fn id(&mut self, prefix: &str) -> String {
        self.serial += 1;
        format!("{prefix}{}", self.serial)
    }

    pub fn steps(&mut self, most: usize, depth: usize) -> Vec<Json> {
        let count = 1 + self.dice.below(most);
        (0..count).flat_map(|_| self.block(depth)).collect()
    }

    /// Steps that read only what they have asked for themselves, and so fit anywhere.
    fn block(&mut self, depth: usize) -> Vec<Json> {
        let number = self.dice.pick(&NUMBERS);
        let hole = format!("{{{{ {number} }}}}");
        match self.dice.below(if depth == 0 { 10 } else { 21 }) {
            0 => vec![json!({"say": "A line."})],
            1 | 2 => vec![self.ask(number)],
            3 => vec![json!({"ask": "Ask colour", "into": "colour", "optional": self.dice.one_in(2)})],
            4 => {
                let mut ask = json!({"id": self.id("pin"), "into": "pin"});
                ask[self.dice.pick(&["ask", "keypad"])] = json!("Ask pin");
                let writes = self.dice.one_in(2);
                let mut call = self.call(ToolFacts { writes, ..ToolFacts::default() }, json!(1));
                call[0]["with"]["pin"] = json!("{{ pin }}");
                let result = self.id("result");
                call[0]["into"] = json!(result);
                let shown = format!("Show {{{{ {result} }}}} for {{{{ pin }}}}");
                let show = json!({self.dice.pick(&["say", "act", "notify", "instruct"]): shown});
                [vec![ask], call, vec![show]].concat()
            }
            5 => {
                let writes = self.dice.one_in(2);
                [vec![self.ask(number)], self.call(ToolFacts { writes, ..ToolFacts::default() }, json!(hole))]
                    .concat()
            }
            6 => {
                let tools = [self.model_tool(), self.model_tool()];
                let mut act = json!({"act": format!("Use {}", tools.join(" ")), "use": tools, "rounds": 3});
                if self.dice.one_in(3) {
                    act["must_call"] = json!(tools[0]);
                    act["failed"] = json!([{"say": "The act failed."}]);
                }
                vec![act]
            }
            7 => {
                vec![self.ask(number), json!({"notify": format!("Noted {hole}")}), json!({"set": {"own": 1}})]
            }
            8 => vec![json!({"wait": "30m"})],
            9 => vec![json!({"consent": "Consent"})],
            10 => {
                let (then, otherwise) = (self.steps(2, depth - 1), self.steps(1, depth - 1));
                vec![
                    self.ask(number),
                    json!({"if": format!("{number} > 20"), "then": then, "else": otherwise}),
                ]
            }
            11 => {
                let (then, otherwise) = (self.steps(2, depth - 1), self.steps(1, depth - 1));
                vec![json!({"id": self.id("j"), "judge": "Is it so?", "then": then, "else": otherwise})]
            }
            12 if !self.in_graph => {
                let repeats = std::mem::replace(&mut self.repeats, true);
                let body = self.steps(2, depth - 1);
                self.repeats = repeats;
                vec![json!({"each": "[1, 2]", "as": self.id("item"), "do": body})]
            }
            choice => self.gated_write(number, &hole, choice >= 19),
        }
    }

    fn ask(&mut self, number: &str) -> Json {
        json!({"ask": format!("Ask {number}"), "into": number, "tries": self.dice.pick(&[json!("unlimited"), json!(3)])})
    }

    /// A confirmation or an approval, perhaps something that holds, and the write that it allows.
    fn gated_write(&mut self, number: &str, hole: &str, by_person: bool) -> Vec<Json> {
        let gate = self.id("g");
        let mut steps = vec![self.ask(number)];
        if by_person {
            let answer = self.id("answer");
            steps.push(json!({
                "id": gate, "ask_person": format!("Approve {gate} {hole}"), "buttons": ["Approve", "Reject"],
                "allowed": [MANAGER], "into": answer, "within": "2h", "expired": [{"end": "Expired."}],
            }));
            if !self.in_graph && self.dice.one_in(2) {
                steps[1]["reminders"] = json!({"20m": self.handler()});
            }
            steps
                .push(json!({"if": format!("{answer}.choice != 'Approve'"), "then": [{"end": "Rejected."}]}));
        } else {
            steps
                .push(json!({"id": gate, "confirm": format!("Confirm {gate} {hole}"), "tries": "unlimited"}));
            self.gates.push(gate.clone());
        }
        if self.dice.one_in(2) {
            steps.extend(self.block(0));
        }
        let facts = ToolFacts { writes: true, gate: Some(gate), shown_amount: true, ..ToolFacts::default() };
        steps.extend(self.call(facts, json!(hole)));
        steps
    }

    fn call(&mut self, facts: ToolFacts, amount: Json) -> Vec<Json> {
        let tool = self.tool(ToolFacts { scripted: true, ..facts });
        let mut call = json!({"call": tool, "with": {"amount": amount, "by": "script"}});
        for (branch, tag) in [("failed", "Refused"), ("unknown", "Unsure")] {
            if self.dice.one_in(2) && (branch == "failed" || self.facts[&tool].writes) {
                call[branch] = json!([{"end": format!("{tag} {tool}")}]);
            }
        }
        vec![call, json!({"say": format!("Sent {tool}")})]
    }

    pub fn model_tool(&mut self) -> String {
        let writes = self.dice.one_in(2);
        let at_most = self.dice.one_in(3).then(|| 1 + self.dice.below(2));
        let limited = self.dice.one_in(3);
        let tool = self.tool(ToolFacts { writes, at_most, limited, ..ToolFacts::default() });
        if let Some(most) = at_most {
            self.rules.push(json!({"name": format!("{tool} counted"), "call": tool, "at_most": most}));
        }
        if limited {
            let only_if = format!("args.amount <= {LARGEST_AMOUNT}");
            self.rules.push(json!({"name": format!("{tool} limited"), "call": tool, "only_if": only_if}));
        }
        tool
    }

    fn tool(&mut self, facts: ToolFacts) -> String {
        let name = self.id(if facts.writes { "w" } else { "r" });
        let idempotent = facts.writes && self.dice.one_in(3);
        let mut tool = json!({
            "input": {"amount": "integer", "by": "text", "to": "text", "pin": {"type": "digits", "optional": true}},
            "bind": {"to": BOUND},
            "http": {"connection": "api", if facts.writes { "post" } else { "get" }: "/things"},
        });
        if idempotent {
            tool["idempotent"] = json!(true);
        }
        self.tools.insert(name.clone(), tool);
        self.facts.insert(name.clone(), ToolFacts { idempotent, runs_once: !self.repeats, ..facts });
        name
    }

    /// Steps that come between, and may not go back to what they interrupted.
    fn handler(&mut self) -> Json {
        let repeats = std::mem::replace(&mut self.repeats, true);
        let mut steps = self.steps(1, 0);
        self.repeats = repeats;
        match self.dice.below(12) {
            6 => steps.push(json!("done")),
            7 => steps.push(json!({"escalate": "inbox"})),
            8 | 9 if self.restarts => steps.push(json!({"goto": "top"})),
            _ => {}
        }
        steps.into()
    }

    pub fn handlers(&mut self) -> Json {
        let mut handlers = json!({"events": {"ping": self.handler()}});
        for name in ["too_late", "human", "silence", "cancel"] {
            if self.dice.one_in(3) {
                handlers[name] = self.handler();
            }
        }
        for (name, line) in [("failed", "It failed."), ("unknown", "Unsure"), ("ended", "It is over.")] {
            if self.dice.one_in(3) {
                handlers[name] = json!([{"notify": line}]);
            }
        }
        handlers
    }
}
