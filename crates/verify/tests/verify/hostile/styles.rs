//! The body of a random agent, in each style.

use onbook_flow::{Json, JsonObject};
use serde_json::json;

use super::agents::Author;

impl Author<'_> {
    pub fn body(&mut self, style: &str) -> Json {
        match style {
            "steps" => self.steps(5, 2).into(),
            "phases" => self.phases(),
            "graph" => self.graph(),
            _ => self.actors(),
        }
    }

    fn phases(&mut self) -> Json {
        let ids: Vec<_> = (0..2 + self.dice.below(3)).map(|_| self.id("p")).collect();
        let phase = |(index, id): (usize, &String)| {
            let mut phase = json!({"id": id, "use": [], "rounds": 3});
            if !self.dice.one_in(3) {
                phase["do"] = self.steps(2, 1).into();
            }
            if !self.dice.one_in(3) {
                let tool = self.model_tool();
                phase["goal"] = json!(format!("Use {tool}"));
                phase["use"] = json!([tool]);
                phase["collect"] = json!(self.dice.pick(&[&["a"][..], &["b", "colour"], &["verdict"], &[]]));
                if self.dice.one_in(3) {
                    phase["gate"] = json!({"judge": "It is enough."});
                }
            }
            if let later @ [_, ..] = &ids[index + 1..] {
                if self.dice.one_in(3) {
                    phase["routes"] = json!([{"if": "a != null && a > 20", "to": self.dice.pick(later)}]);
                }
                if self.dice.one_in(4) {
                    phase["within"] = json!("1h");
                    phase["expired"] = json!(self.dice.pick(later));
                }
            }
            phase
        };
        ids.iter().enumerate().map(phase).collect()
    }

    fn graph(&mut self) -> Json {
        self.repeats = true;
        self.in_graph = true;
        let mut graph = Graph::default();
        let states: Vec<_> = (0..1 + self.dice.below(3)).map(|_| self.id("s")).collect();
        graph.edges.push(format!("start -> {}", states[0]));
        for (index, state) in states.iter().enumerate() {
            let lane = self.dice.pick(&["main", "main", "side"]);
            graph.nodes.insert(
                state.clone(),
                json!({"state": "Be here.", "lane": lane, "use": [self.model_tool()]}),
            );
            // Only forward, so that no cycle lacks a step that holds.
            let then = states.get(index + 1).filter(|_| self.dice.one_in(2)).cloned();
            let steps = self.steps(2, 1);
            self.chain(&mut graph, state.clone(), steps, then);
            for _ in 0..self.dice.below(3) {
                let watcher = self.id("e");
                let (node, port) = self.dice.pick(&[
                    (json!({"evaluate": "It is so."}), ".yes"),
                    (json!({"evaluate": "It is so.", "repeat": true}), ".no"),
                    (json!({"watch": "a != null && a > 20"}), ".yes"),
                    (json!({"event": {"silence": "20m"}}), ""),
                    (json!({"event": {"elapsed": "50m"}}), ""),
                    (json!({"event": {"name": "pong"}}), ""),
                ]);
                let targets = if node.get("watch").is_some() { &states[index..] } else { &states[..] };
                let then = self.dice.one_in(2).then(|| self.dice.pick(targets));
                let (node, port) = if port == ".yes" && self.dice.one_in(4) {
                    let members = [self.id("e"), self.id("e")];
                    graph.nodes.extend(members.clone().map(|member| (member, node.clone())));
                    (json!({"group": members}), self.dice.pick(&[".any", ".all"]))
                } else {
                    (node, port)
                };
                graph.nodes.insert(watcher.clone(), node);
                graph.edges.push(format!("{state} -> {watcher}"));
                let mut steps = self.steps(1, 1);
                if self.dice.one_in(6) {
                    steps.insert(0, json!({"change": {"leave": [state]}}));
                }
                self.chain(&mut graph, format!("{watcher}{port}"), steps, then);
            }
        }
        self.in_graph = false;
        json!({"nodes": graph.nodes, "edges": graph.edges})
    }

    /// Writes steps as nodes, with an edge to the first from `from`, and from the last to `then`.
    fn chain(&mut self, graph: &mut Graph, from: String, steps: Vec<Json>, then: Option<String>) {
        let mut next = then;
        for step in steps.into_iter().rev() {
            let Json::Object(mut node) = step else { continue };
            let id = node
                .remove("id")
                .and_then(|id| id.as_str().map(str::to_owned))
                .unwrap_or_else(|| self.id("n"));
            let forks = node.contains_key("then");
            if forks {
                node.entry("else").or_insert(json!([]));
            }
            let ports = [
                ("then", "yes"),
                ("else", "no"),
                ("failed", "failed"),
                ("unknown", "unknown"),
                ("expired", "expired"),
            ];
            for (key, port) in ports {
                if let Some(Json::Array(branch)) = node.remove(key) {
                    self.chain(graph, format!("{id}.{port}"), branch, next.clone());
                }
            }
            if !forks && !node.contains_key("end") {
                graph.edges.extend(next.map(|next| format!("{id} -> {next}")));
            }
            graph.nodes.insert(id.clone(), node.into());
            next = Some(id);
        }
        graph.edges.extend(next.map(|next| format!("{from} -> {next}")));
    }

    fn actors(&mut self) -> Json {
        self.repeats = true;
        let ids: Vec<_> = (0..2 + self.dice.below(2)).map(|_| self.id("actor")).collect();
        let actor = |(index, id): (usize, &String)| {
            let mut actor = json!({"when": format!("They want {id}."), "prompt": "Play your part."});
            let later = &ids[index + 1..];
            match self.dice.pick(&["steps", "steps", "phases", "graph", "free"]) {
                "free" => {
                    actor["use"] = json!([self.model_tool()]);
                    actor["done_when"] = json!("They are served.");
                }
                "steps" => {
                    let mut steps = self.steps(2, 1);
                    if !later.is_empty() && self.dice.one_in(2) {
                        steps.push(json!({self.dice.pick(&["run", "transfer"]): self.dice.pick(later)}));
                    }
                    actor["steps"] = steps.into();
                }
                style => actor[style] = self.body(style),
            }
            actor["focus"] = json!(self.dice.pick(&["persistent", "flexible", "strict"]));
            if !later.is_empty() && self.dice.one_in(2) {
                actor["next"] = json!(self.dice.pick(later));
            }
            if self.dice.one_in(4) {
                actor["handlers"] = self.handlers();
            }
            (id.clone(), actor)
        };
        ids.iter().enumerate().map(actor).collect()
    }
}

#[derive(Default)]
struct Graph {
    nodes: JsonObject,
    edges: Vec<String>,
}
