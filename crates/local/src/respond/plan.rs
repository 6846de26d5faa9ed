//! Which tool to call, if any. The model is asked only where the request leaves a real choice.

use onbook_flow::Json;
use onbook_flow::model::{Exchange, Message, Offer, Purpose, RECORD, Respond, Supplier, ToolCall};
use onbook_infer::Error;

use super::{brief, page, summary, write_call};
use crate::chat::{Pen, likeliest};
use crate::transcript::line;

/// A tool that fails this often since anyone last spoke is left alone.
const MOST_FAILURES: usize = 2;

pub fn call(pen: &mut Pen, request: &Respond) -> Result<Option<ToolCall>, Error> {
    let offered = |name: &str| request.tools.iter().find(|tool| tool.name == name);
    let made = latest_calls(request);
    let is_fresh = |tool: &&Offer| {
        let calls: Vec<_> = made.iter().filter(|made| made.call.name == tool.name).collect();
        calls.len() < MOST_FAILURES && calls.iter().all(|made| made.failed)
    };
    let mut fresh: Vec<&Offer> = request.tools.iter().filter(|tool| tool.name != RECORD).filter(is_fresh).collect();
    if let Some(tool) = request.must_call.as_deref().and_then(offered) {
        return write_call(pen, request, tool).map(Some);
    }

    let mut may_speak = true;
    if let Purpose::Goal { missing, unmet, .. } = &request.purpose {
        let suppliers = missing.iter().map(|missing| match &missing.from {
            Supplier::Tool(name) => Some(name.as_str()),
            Supplier::User { .. } => None,
        });
        let suppliers: Vec<_> = suppliers.collect();
        let supplies = |tool: &&Offer| suppliers.contains(&Some(&tool.name));
        if request.has_user && suppliers.contains(&None) {
            // What the user has yet to say is likely to be what those tools need.
            fresh.retain(|tool| !supplies(tool));
        } else if let Some(tool) =
            suppliers.iter().filter_map(|name| offered((*name)?)).find(|tool| {
                tool.name != RECORD && (!request.has_user || is_fresh(tool))
            })
        {
            fresh = vec![tool];
            may_speak = false;
        } else if let Some(record) = offered(RECORD).filter(|record| supplies(record) || unmet.is_some()) {
            // A conclusion is drawn after at least one look at what the tools know.
            let has_looked = made.last().is_some_and(|last| offered(&last.call.name).is_some());
            if (fresh.is_empty() || has_looked || request.has_user) && (!request.has_user || is_fresh(&record)) {
                fresh.push(record);
            }
            may_speak = request.has_user && !has_looked || fresh.is_empty() || request.has_user && unmet.is_some();
        } else {
            may_speak = request.has_user;
        }
    }
    let Some(tool) = choose(pen, request, &fresh, may_speak)? else { return Ok(None) };
    let call = write_call(pen, request, tool)?;
    // With someone to ask, asking is better than guessing.
    Ok((!request.has_user || tool.name == RECORD || !invents(&call.args, &sources(request))).then_some(call))
}

/// The calls since the user or the agent last spoke, oldest first.
fn latest_calls(request: &Respond) -> Vec<&Exchange> {
    let rounds = request.context.history.iter().rev().map_while(|message| match &**message {
        Message::Calls(calls) => Some(calls.iter().rev()),
        Message::User(_) | Message::Agent(_) => None,
    });
    let mut calls: Vec<_> = rounds.flatten().collect();
    calls.reverse();
    calls
}

fn choose<'a>(pen: &mut Pen, request: &Respond, tools: &[&'a Offer], may_speak: bool) -> Result<Option<&'a Offer>, Error> {
    if tools.len() + usize::from(may_speak) < 2 {
        return Ok(tools.first().copied());
    }
    let each = (5000 / tools.len()).max(40);
    let describe = |tool: &&Offer| match tool.name.as_str() {
        RECORD => format!("- {RECORD}: write down the conclusion, if enough is known\n"),
        _ => format!("- {}\n", line(&summary(tool), each)),
    };
    let mut list: String = tools.iter().map(describe).collect();
    let mut options: Vec<_> = tools.iter().map(|tool| format!("{}\"}}", tool.name)).collect();
    if may_speak {
        list.push_str("- reply: just talk to the customer, when no tool is needed\n");
        options.push("reply\"}".to_owned());
    }
    let task = format!("{}Actions:\n{list}Which action should the agent take next? Answer in JSON.", brief(request));
    let mut page = page(pen, &request.context, &task)?;
    page.answer.push_str("{\"action\": \"");
    Ok(tools.get(likeliest(&pen.weigh(&page, &options)?).0).copied())
}

/// Everything that the model was told, without case or punctuation.
fn sources(request: &Respond) -> String {
    let context = &request.context;
    let history = context.history.iter().flat_map(|message| match &**message {
        Message::User(text) | Message::Agent(text) => vec![text.as_str()],
        Message::Calls(calls) => calls.iter().map(|made| made.result.as_str()).collect(),
    });
    let given = context.instructions.iter().chain(context.collected.iter().map(|(_, value)| value));
    let brief = brief(request);
    history.chain(given.map(String::as_str)).chain([brief.as_str()]).map(bare).collect()
}

fn bare(text: &str) -> String {
    text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// Whether an argument is blank, or is a code or an address that nobody gave.
fn invents(value: &Json, sources: &str) -> bool {
    match value {
        Json::String(text) => {
            let is_time = text.parse::<jiff::civil::Date>().is_ok() && text.contains('-') || text.contains(':');
            let is_code = !text.contains(' ') && text.contains(|letter: char| letter == '@' || letter.is_numeric());
            text.trim().is_empty() || is_code && !is_time && !sources.contains(&bare(text))
        }
        Json::Array(items) => items.iter().any(|item| invents(item, sources)),
        Json::Object(members) => members.values().any(|member| invents(member, sources)),
        Json::Null | Json::Bool(_) | Json::Number(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_code_must_have_been_given() {
        let sources = bare("It's order ab 2291, for dana@example.com");
        let given = json!({"order": "AB-2291", "to": ["dana@example.com"], "day": "2027-03-04", "note": "in 2 days"});
        assert!(!invents(&given, &sources));
        assert!(invents(&json!({"order": "12345"}), &sources));
        assert!(invents(&json!({"to": ["user@example.com"]}), &sources));
    }
}
