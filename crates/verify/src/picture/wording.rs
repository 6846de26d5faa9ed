//! Compiled things, put back into the author's words.

use std::convert::Infallible;

use jiff::SignedDuration;
use onbook_flow::{Expr, Flow, Mark, Op, Operator, Pc, Port, Rule, Template, ToolId, Trigger, Value, VarId};

/// A step in one line: `ask: What's your name? → user_name`.
pub fn headline(flow: &Flow, pc: Pc) -> String {
    let op = &flow[pc].op;
    let text = |words| template(flow, words);
    let into = |variable: Option<VarId>| variable.map_or(String::new(), |id| format!(" → {}", flow[id].name));
    let assigned =
        |(variable, value): &(VarId, Expr)| format!("{} = {}", flow[*variable].name, expr(flow, value));
    let detail = match op {
        Op::Say(words) | Op::Instruct(words) => text(words),
        Op::Consent { text: words, .. } | Op::Notify { text: words, .. } => text(words),
        Op::Judge { question: words, .. } | Op::Escalate { target: words, .. } => text(words),
        Op::Ask(step) => text(&step.text) + &into(Some(step.into)),
        Op::Confirm(step) => text(&step.text),
        Op::Act(step) => text(&step.text) + &into(step.into),
        Op::AskPerson(step) => {
            format!("{} ({}){}", text(&step.text), step.buttons.join(" / "), into(step.into))
        }
        Op::Work(work) => match &work.goal {
            Some(goal) => return format!("goal: {}", text(goal)),
            None if work.collect.is_empty() => return "gate".into(),
            None => return format!("collect: {}", variables(flow, &work.collect)),
        },
        Op::If { condition, .. } | Op::Switch { subject: condition, .. } => condition.source.clone(),
        Op::Each { list, item, .. } => format!("{} as {}", expr(flow, list), flow[*item].name),
        Op::Call(step) => flow[step.tool].name.clone() + &into(step.into),
        Op::Set(values) => list(values.iter().map(assigned)),
        Op::Trigger { agent, .. } | Op::Handoff { agent, .. } => agent.clone(),
        Op::Wait(until) => expr(flow, until),
        Op::Change { enter, leave, values } => list(
            (leave.iter().map(|place| format!("leave {}", flow[*place].id)))
                .chain(values.iter().map(assigned))
                .chain(enter.iter().map(|place| format!("enter {}", flow[*place].id))),
        ),
        Op::Run(actor) | Op::Transfer(actor) => flow[*actor].id.clone(),
        Op::End { text: words, outcome } => {
            let outcome = outcome.as_ref().map(|outcome| format!("(outcome {outcome})"));
            words.iter().map(text).chain(outcome).collect::<Vec<_>>().join(" ")
        }
        Op::Done | Op::NextItem(_) | Op::Jump(_) | Op::Gosub(_) | Op::Return | Op::TakeOver(_) => {
            String::new()
        }
    };
    let keyword = op.keyword().unwrap_or("goto");
    if detail.is_empty() { keyword.to_owned() } else { format!("{keyword}: {detail}") }
}

/// Empty for the way on that needs no name.
pub fn exit_name(op: &Op, port: Port) -> String {
    match (op, port) {
        (Op::Switch { cases, .. }, Port::Case(index)) => cases[index as usize].0.to_string(),
        (Op::Each { .. }, Port::Next) => "each item".into(),
        (Op::Each { .. }, Port::Else) => "after the last".into(),
        (_, Port::Next) => String::new(),
        _ => port.to_string(),
    }
}

pub fn trigger(flow: &Flow, trigger: &Trigger) -> String {
    match trigger {
        Trigger::Evaluate(words) => format!("evaluate: {}", template(flow, words)),
        Trigger::Watch(condition) => format!("watch: {}", condition.source),
        Trigger::Group(members) => format!("group: {}", list(members.iter().map(|id| flow[*id].id.clone()))),
        Trigger::Silence(length) => format!("silence: {}", duration(*length)),
        Trigger::Elapsed(length) => format!("elapsed: {}", duration(*length)),
        Trigger::Event(name) => format!("event: {name}"),
    }
}

/// What a rule demands: `call pay only after sure, at most once`.
pub fn rule(flow: &Flow, rule: &Rule) -> String {
    let name = |mark| match mark {
        Mark::Tool(id) => flow[id].name.clone(),
        Mark::Step(pc) => flow[pc].id.clone().unwrap_or_else(|| headline(flow, pc)),
        Mark::Place(id) => flow[id].id.clone(),
        Mark::Watcher(id) => flow[id].id.clone(),
        Mark::Actor(id) => flow[id].id.clone(),
    };
    let per = rule.per.as_ref().map_or(String::new(), |per| format!(" for each {}", per.source));
    let demands = [
        rule.after.map(|mark| format!("only after {}", name(mark))),
        rule.only_if.as_ref().map(|condition| format!("only if {}", condition.source)),
        rule.at_most.map(|most| match most {
            1 => format!("at most once{per}"),
            _ => format!("at most {most} times{per}"),
        }),
    ];
    let verb = if matches!(rule.subject, Mark::Tool(_)) { "call" } else { "reach" };
    format!("{verb} {} {}", name(rule.subject), list(demands.into_iter().flatten()))
}

pub fn duration(length: SignedDuration) -> String {
    const DAY: i64 = 24 * 60 * 60;
    match length.as_secs() {
        seconds if seconds > 0 && seconds % DAY == 0 => format!("{}d", seconds / DAY),
        _ => format!("{length:#}"),
    }
}

pub fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

pub fn variables(flow: &Flow, ids: &[VarId]) -> String {
    list(ids.iter().map(|id| flow[*id].name.clone()))
}

pub fn tools(flow: &Flow, ids: &[ToolId]) -> String {
    list(ids.iter().map(|id| flow[*id].name.clone()))
}

/// On one line.
pub fn template(flow: &Flow, words: &Template) -> String {
    let Ok(text) = words.render(|hole, _| Ok::<_, Infallible>(format!("{{{{ {} }}}}", expr(flow, hole))));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn expr(flow: &Flow, expr: &Expr) -> String {
    expr_within(flow, expr, 0)
}

/// `depth` counts the comprehensions around it.
fn expr_within(flow: &Flow, expr: &Expr, depth: u8) -> String {
    let whole = |inner| expr_within(flow, inner, depth);
    let operand = |inner| match inner {
        &Expr::Binary(..) | &Expr::Conditional(..) => format!("({})", whole(inner)),
        _ => whole(inner),
    };
    let local = |index: u8| if index == 0 { "it".to_owned() } else { format!("it{}", u32::from(index) + 1) };
    match expr {
        Expr::Literal(Value::Null) => "null".into(),
        Expr::Literal(Value::Text(text)) => format!("'{text}'"),
        Expr::Literal(Value::Duration(length)) => duration(*length),
        Expr::Literal(value) => value.to_string(),
        Expr::Variable(id) => flow[*id].name.clone(),
        Expr::Args => "args".into(),
        Expr::Local(index) => local(*index),
        Expr::Attribution(label) => format!("attribution.{label}"),
        Expr::PlaceOn(place) => format!("states.{}.on", flow[*place].id),
        Expr::Now => "now".into(),
        Expr::Today => "today".into(),
        Expr::Channel => "channel".into(),
        Expr::Member(of, name) => format!("{}.{name}", operand(of)),
        Expr::Index(of, index) => format!("{}[{}]", operand(of), whole(index)),
        Expr::Not(inner) => format!("!{}", operand(inner)),
        Expr::Negate(inner) => format!("-{}", operand(inner)),
        Expr::Binary(operator, left, right) => {
            format!("{} {} {}", operand(left), symbol(*operator), operand(right))
        }
        Expr::Conditional(test, then, otherwise) => {
            format!("{} ? {} : {}", operand(test), operand(then), operand(otherwise))
        }
        Expr::List(items) => format!("[{}]", list(items.iter().map(whole))),
        Expr::Object(members) => {
            format!("{{{}}}", list(members.iter().map(|(name, value)| format!("{name}: {}", whole(value)))))
        }
        Expr::Call(function, args) => format!("{}({})", spelled(function), list(args.iter().map(whole))),
        Expr::Matches(text, pattern) => format!("{}.matches('{}')", operand(text), pattern.source),
        Expr::Comprehension(kind, items, body) => {
            let body = expr_within(flow, body, depth.saturating_add(1));
            let kind = spelled(kind).replace("One", "_one");
            format!("{}.{kind}({}, {body})", operand(items), local(depth))
        }
        Expr::Text(words) => format!("\"{}\"", template(flow, words)),
    }
}

/// Functions are named as CEL names them, but for the first letter.
fn spelled(function: &impl std::fmt::Debug) -> String {
    let mut name = format!("{function:?}");
    name[..1].make_ascii_lowercase();
    name
}

fn symbol(operator: Operator) -> &'static str {
    match operator {
        Operator::Or => "||",
        Operator::And => "&&",
        Operator::Equal => "==",
        Operator::NotEqual => "!=",
        Operator::Less => "<",
        Operator::LessOrEqual => "<=",
        Operator::Greater => ">",
        Operator::GreaterOrEqual => ">=",
        Operator::In => "in",
        Operator::Add => "+",
        Operator::Subtract => "-",
        Operator::Multiply => "*",
        Operator::Divide => "/",
        Operator::Remainder => "%",
    }
}
