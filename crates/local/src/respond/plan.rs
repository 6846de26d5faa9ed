//! Which tool to call, if any. The model is asked only where the request leaves a real choice.

use onbook_flow::model::{Exchange, Message, Offer, Purpose, RECORD, Respond, Supplier, ToolCall};
use onbook_flow::{Field, Json, Reading, Type};
use onbook_infer::Error;
use onbook_words::{Setting, read_unaided};

use super::facts::{invents, sources};
use super::{brief, fill, page, summary};
use crate::chat::{Pen, likeliest};
use crate::cues::Cues;
use crate::transcript::{MESSAGE_BYTES, clip, line};

/// A tool that fails this often since anyone last spoke is left alone.
const MOST_FAILURES: usize = 2;

/// With no task set, the model favours answering unaided by about this much, even where a lookup is plainly wanted.
const LEANING_TO_NONE: f32 = 4.0;

/// A key for the model's own use. No variable can have a name with a space.
const REASONING: &str = "my reasoning";

pub enum Next {
    Call(ToolCall),
    /// The tool that was chosen needs this, and nobody has given it.
    Ask(Field),
    Speak,
}

pub fn next(pen: &mut Pen, request: &Respond) -> Result<Next, Error> {
    let offered = |name: &str| request.tools.iter().find(|tool| tool.name == name);
    let made = latest_calls(request);
    let is_fresh = |tool: &&Offer| {
        let calls: Vec<_> = made.iter().filter(|made| made.call.name == tool.name).collect();
        calls.len() < MOST_FAILURES && calls.iter().all(|made| made.failed)
    };
    let mut fresh: Vec<&Offer> =
        request.tools.iter().filter(|tool| tool.name != RECORD).filter(is_fresh).collect();
    if let Some(tool) = request.must_call.as_deref().and_then(offered) {
        return call(pen, request, tool, false);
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
        } else if let Some(tool) = suppliers
            .iter()
            .filter_map(|name| offered((*name)?))
            .find(|tool| tool.name != RECORD && (!request.has_user || is_fresh(tool)))
        {
            fresh = vec![tool];
            may_speak = false;
        } else if let Some(record) = offered(RECORD).filter(|record| supplies(record) || unmet.is_some()) {
            // A conclusion is drawn after at least one look at what the tools know.
            let has_looked = made.last().is_some_and(|last| offered(&last.call.name).is_some());
            if (fresh.is_empty() || has_looked || request.has_user)
                && (!request.has_user || is_fresh(&record))
            {
                fresh.push(record);
            }
            may_speak =
                request.has_user && !has_looked || fresh.is_empty() || request.has_user && unmet.is_some();
        } else {
            may_speak = request.has_user;
        }
    }
    let Some(tool) = choose(pen, request, &fresh, may_speak)? else { return Ok(Next::Speak) };
    // An `act` does not wait for an answer.
    let may_ask = request.has_user && tool.name != RECORD && !matches!(request.purpose, Purpose::Act { .. });
    call(pen, request, tool, may_ask)
}

/// With someone to ask, the model may leave out any argument, since asking is better than guessing.
fn call(pen: &mut Pen, request: &Respond, tool: &Offer, may_ask: bool) -> Result<Next, Error> {
    let mut fields = tool.input.clone();
    let mut args = if tool.name == RECORD {
        let is_unmet = matches!(request.purpose, Purpose::Goal { unmet: Some(_), .. });
        fields.iter_mut().for_each(|field| field.optional &= !is_unmet);
        // The verdict is better for coming after the grounds.
        fields.sort_by_key(|field| field.ty == Type::YesNo);
        if fields.iter().any(|field| matches!(field.ty, Type::YesNo | Type::Choice(_))) {
            let description =
                Some("Work it out from the facts and figures, in two short sentences.".to_owned());
            fields.insert(
                0,
                Field { name: REASONING.to_owned(), ty: Type::Text, description, optional: false },
            );
        }
        let mut args = fill(pen, request, "Record your conclusions", &fields)?;
        args.as_object_mut().map(|args| args.shift_remove(REASONING));
        args
    } else {
        fields.iter_mut().for_each(|field| field.optional |= may_ask);
        fill(pen, request, &format!("Run {}\nWrite its arguments", summary(tool)), &fields)?
    };
    if may_ask {
        trust_parsers(request, &tool.input, &mut args);
        let sources = sources(request, &request.context.history);
        let is_lacking =
            |field: &&Field| args.get(&field.name).map_or(!field.optional, |arg| invents(arg, &sources));
        if let Some(field) = tool.input.iter().find(is_lacking) {
            return Ok(Next::Ask(field.clone()));
        }
    }
    Ok(Next::Call(ToolCall { name: tool.name.clone(), args, ..ToolCall::default() }))
}

/// The parsers read a day or a time better than the model does, and know when nobody has named one.
fn trust_parsers(request: &Respond, fields: &[Field], args: &mut Json) {
    let context = &request.context;
    let setting = Setting { now: &context.now, locale: &context.locale };
    let said = context.history.iter().rev().filter_map(|message| match &**message {
        Message::User(text) => Some(clip(text, MESSAGE_BYTES)),
        _ => None,
    });
    let said: Vec<_> = said.collect();
    let has_other_sources = !context.collected.is_empty()
        || context.history.iter().any(|message| matches!(**message, Message::Calls(_)));
    let Some(args) = args.as_object_mut() else { return };
    for field in fields.iter().filter(|field| matches!(field.ty, Type::Date | Type::Time)) {
        let is_alone = fields.iter().filter(|other| other.ty == field.ty).count() == 1;
        match said.iter().find(|reply| Cues { reply, setting }.could_give(&field.ty)) {
            None if !has_other_sources => drop(args.shift_remove(&field.name)),
            Some(reply) if is_alone && !has_other_sources => {
                if let Reading::One(value) = read_unaided(reply, &field.ty, setting) {
                    args.entry(&field.name).and_modify(|arg| *arg = value.to_json());
                }
            }
            _ => {}
        }
    }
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

fn choose<'a>(
    pen: &mut Pen,
    request: &Respond,
    tools: &[&'a Offer],
    may_speak: bool,
) -> Result<Option<&'a Offer>, Error> {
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
        list.push_str("- none: no tool would help\n");
        options.push("none\"}".to_owned());
    }
    let task = format!("{}Choose the tool to run now:\n{list}", brief(request));
    let mut page = page(pen, &request.context, &task)?;
    page.answer.push_str("{\"tool\": \"");
    let mut weights = pen.weigh(&page, &options)?;
    let is_free = !matches!(request.purpose, Purpose::Act { .. } | Purpose::Goal { .. });
    if let Some(none) = weights.get_mut(tools.len()).filter(|_| is_free) {
        *none /= LEANING_TO_NONE;
    }
    Ok(tools.get(likeliest(&weights).0).copied())
}
