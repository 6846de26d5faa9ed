//! A flow as a Mermaid flowchart.
//!
//! What comes next is a plain arrow, visibility is dotted, a reaction is thick, and an entry action has a ring
//! at the end that it starts from.

use onbook_flow::{ActorId, Flow, Op, Pc, PlaceId, Port, WatcherId};

use super::outline::{self, Origin, Program, Target};
use super::wording;

const NEXT: &str = "-->";
const VISIBILITY: &str = "-.->";
const REACTION: &str = "==>";
const ENTRY: &str = "o--o";

/// Labels are cut to this many characters a line; the document has the whole text.
const LINE: usize = 90;

/// The flow as a Mermaid flowchart.
pub fn mermaid(flow: &Flow) -> String {
    let programs = outline::programs(flow);
    let mut chart = Chart { flow, programs: &programs, nodes: Vec::new(), edges: Vec::new(), depth: 1 };
    chart.node("start", ("((", "))"), &["start".into()]);
    let named = flow.actors.iter().any(|actor| !actor.id.is_empty());
    let condition = flow.starts_when.as_ref().map(|when| format!("when: {}", wording::template(flow, when)));
    let first = ActorId::new(0);
    match programs.iter().find(|program| program.origin == Origin::Script(first)) {
        Some(script) if !named => chart.edges("start", NEXT, &condition.unwrap_or_default(), &script.first),
        _ => chart.edges("start", NEXT, &condition.unwrap_or_default(), &[Target::Actor(first)]),
    }
    for (index, actor) in flow.actors.iter().enumerate() {
        if named {
            chart.open(&format!("in_a{index}"), &format!("actor {}", actor.id));
        }
        if named || actor.entry.is_none() {
            chart.actor(ActorId::new(index));
        }
        chart.body(ActorId::new(index));
        if named {
            chart.close();
        }
    }
    chart.handlers(None);
    chart.rules();
    format!("flowchart TD\n{}{}", chart.nodes.concat(), chart.edges.concat())
}

/// Edges are written last, since Mermaid puts a node in the subgraph that first mentions it.
struct Chart<'a> {
    flow: &'a Flow,
    programs: &'a [Program],
    nodes: Vec<String>,
    edges: Vec<String>,
    depth: usize,
}

impl Chart<'_> {
    fn actor(&mut self, id: ActorId) {
        let flow = self.flow;
        let actor = &flow[id];
        let name = name(Target::Actor(id));
        let mut lines = vec![if actor.id.is_empty() { flow.name.clone() } else { actor.id.clone() }];
        lines.extend(actor.entry.is_none().then(|| "free-form".to_owned()));
        lines.extend(actor.when.as_ref().map(|when| format!("when: {when}")));
        lines.extend(
            actor.done_when.as_ref().map(|done| format!("done when: {}", wording::template(flow, done))),
        );
        lines.extend(
            (!actor.tools.is_empty()).then(|| format!("use: {}", wording::tools(flow, &actor.tools))),
        );
        self.node(&name, ("[[", "]]"), &lines);
        if let Some(script) = self.programs.iter().find(|program| program.origin == Origin::Script(id)) {
            self.edges(&name, NEXT, "", &script.first);
        }
        if let Some(next) = actor.next {
            self.edges(&name, NEXT, "when done", &[Target::Actor(next)]);
        }
    }

    fn body(&mut self, actor: ActorId) {
        let flow = self.flow;
        let groups = outline::groups(flow);
        for (index, place) in flow.places.iter().enumerate().filter(|(_, place)| place.actor == actor) {
            let id = PlaceId::new(index);
            if place.listed {
                let mut lines = vec![format!("state {}", place.id)];
                lines.extend((place.lane != "main").then(|| format!("lane: {}", place.lane)));
                lines.extend(place.prompt.as_ref().map(|prompt| wording::template(flow, prompt)));
                lines.extend(
                    (!place.tools.is_empty()).then(|| format!("use: {}", wording::tools(flow, &place.tools))),
                );
                self.node(&name(Target::Place(id)), ("([", "])"), &lines);
            }
            for watcher in place.watchers.iter().filter(|watcher| !groups.contains_key(watcher)) {
                self.edge(&name(Target::Place(id)), VISIBILITY, "", &watcher_name(*watcher));
            }
        }
        for (index, watcher) in flow.watchers.iter().enumerate().filter(|(_, watcher)| watcher.actor == actor)
        {
            let id = WatcherId::new(index);
            let named = watcher.id
                != flow.places.iter().find(|place| place.id == watcher.id).map_or("", |place| &place.id);
            let lines: Vec<_> = named
                .then(|| watcher.id.clone())
                .into_iter()
                .chain([wording::trigger(flow, &watcher.trigger)])
                .collect();
            self.node(&watcher_name(id), ("{{", "}}"), &lines);
            if let Some(group) = groups.get(&id) {
                self.edge(&watcher_name(*group), VISIBILITY, "", &watcher_name(id));
            }
        }
        for program in self.programs {
            match program.origin {
                Origin::Script(owner) if owner == actor => self.steps(program),
                Origin::Place(place) if flow[place].actor == actor => self.entry(place, program),
                Origin::Reaction(watcher, port) if flow[watcher].actor == actor => {
                    let label = if port == Port::Next { String::new() } else { port.to_string() };
                    self.edges(&watcher_name(watcher), REACTION, &label, &program.first);
                    self.steps(program);
                }
                _ => {}
            }
        }
        self.handlers(Some(actor));
    }

    /// A phase is a box around its steps, headed by a node that stands for it.
    fn entry(&mut self, id: PlaceId, program: &Program) {
        let place = &self.flow[id];
        let name = name(Target::Place(id));
        if !place.listed {
            self.open(&format!("in_{name}"), " ");
            self.node(&name, ("([", "])"), &[format!("phase {}", place.id)]);
        }
        self.edges(&name, if place.listed { ENTRY } else { NEXT }, "", &program.first);
        self.steps(program);
        if !place.listed {
            self.close();
        }
    }

    fn handlers(&mut self, owner: Option<ActorId>) {
        for (index, program) in self.programs.iter().enumerate() {
            if let Origin::Handler { actor, title } = &program.origin
                && *actor == owner
            {
                let name = format!("h{index}");
                self.node(&name, (">", "]"), std::slice::from_ref(title));
                self.edges(&name, REACTION, "", &program.first);
                self.steps(program);
            }
        }
    }

    fn rules(&mut self) {
        for (index, rule) in self.flow.rules.iter().enumerate() {
            let lines = [format!("rule {}", rule.name), wording::rule(self.flow, rule)];
            self.node(&format!("r{index}"), ("[/", "/]"), &lines);
        }
    }

    fn steps(&mut self, program: &Program) {
        for pc in &program.steps {
            self.step(*pc);
            for exit in outline::exits(self.flow, *pc) {
                self.edges(&name(Target::Step(*pc)), NEXT, &exit.name, &exit.targets);
            }
        }
    }

    fn step(&mut self, pc: Pc) {
        let flow = self.flow;
        let instruction = &flow[pc];
        let mut lines = Vec::new();
        if let Op::Work(work) = &instruction.op {
            lines.extend(work.goal.as_ref().map(|goal| format!("goal: {}", wording::template(flow, goal))));
            lines.extend(
                (!work.collect.is_empty())
                    .then(|| format!("collect: {}", wording::variables(flow, &work.collect))),
            );
            lines.extend(
                (!work.tools.is_empty()).then(|| format!("use: {}", wording::tools(flow, &work.tools))),
            );
            lines.extend(work.check.as_ref().map(|check| format!("check: {}", check.source)));
            lines.extend(
                work.judge.as_ref().map(|judge| format!("judge: {}", wording::template(flow, judge))),
            );
        } else {
            lines.extend(instruction.id.clone());
        }
        if lines.is_empty() || !matches!(instruction.op, Op::Work(_)) {
            lines.push(wording::headline(flow, pc));
        }
        let shape = match instruction.op {
            Op::If { .. } | Op::Judge { .. } | Op::Switch { .. } | Op::Each { .. } => ("{", "}"),
            Op::Ask(_) | Op::Confirm(_) | Op::Consent { .. } | Op::AskPerson(_) => ("(", ")"),
            Op::Call(_) => ("[(", ")]"),
            _ => ("[", "]"),
        };
        self.node(&name(Target::Step(pc)), shape, &lines);
    }

    fn node(&mut self, name: &str, (open, close): (&str, &str), lines: &[String]) {
        let label = lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join("<br/>");
        self.line(format!("{name}{open}\"{label}\"{close}"));
    }

    fn open(&mut self, name: &str, title: &str) {
        let title = if title.trim().is_empty() { title.to_owned() } else { escape(title) };
        self.line(format!("subgraph {name}[\"{title}\"]"));
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth -= 1;
        self.line("end".into());
    }

    fn line(&mut self, text: String) {
        self.nodes.push(format!("{}{text}\n", "  ".repeat(self.depth)));
    }

    /// Several targets run in order, and are numbered.
    fn edges(&mut self, from: &str, arrow: &str, label: &str, targets: &[Target]) {
        for (index, target) in targets.iter().enumerate() {
            let order = if targets.len() > 1 { format!("({})", index + 1) } else { String::new() };
            self.edge(from, arrow, format!("{label} {order}").trim(), &name(*target));
        }
    }

    fn edge(&mut self, from: &str, arrow: &str, label: &str, to: &str) {
        let label = if label.is_empty() { String::new() } else { format!("|\"{}\"|", escape(label)) };
        self.edges.push(format!("  {from} {arrow}{label} {to}\n"));
    }
}

/// Authors' ids are never used as names, since `end` or `class` would be read as Mermaid's own words.
fn name(target: Target) -> String {
    match target {
        Target::Step(pc) => format!("s{}", pc.0),
        Target::Place(place) => format!("p{}", place.0),
        Target::Actor(actor) => format!("a{}", actor.0),
    }
}

fn watcher_name(watcher: WatcherId) -> String {
    format!("w{}", watcher.0)
}

/// One line of a quoted label. Whatever Mermaid, its Markdown or HTML could act on becomes an entity code.
fn escape(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut escaped = String::new();
    for character in text.chars().take(LINE) {
        if "\"#&<>`%\\|;*$".contains(character) || character.is_control() {
            escaped.push_str(&format!("#{};", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    if text.chars().nth(LINE).is_some() {
        escaped.push('…');
    }
    escaped
}
