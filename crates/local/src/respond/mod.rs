//! One round of responding: decide between speaking and calling a tool, then do that one thing.

mod json;
mod plan;
mod speech;

use onbook_flow::model::{Context, Message, Offer, Purpose, RECORD, Respond, Response, Supplier, ToolCall};
use onbook_flow::{Field, Json, Type};
use onbook_infer::Error;

use self::speech::Manner;
use crate::chat::{Page, Pen};
use crate::transcript::{self, clip, line};

pub fn respond(pen: &mut Pen, request: &Respond, say: &dyn Fn(&str)) -> Result<Response, Error> {
    if let Some(call) = plan::call(pen, request)? {
        return Ok(Response { calls: vec![call], ..Response::default() });
    }
    let text = match &request.purpose {
        Purpose::Act { instruction, into: Some(ty) } => {
            let task = format!("Task: {}\nGive the result as JSON: {{\"result\": {}}}", clip(instruction, 2000), kind(ty));
            let mut page = page(pen, &request.context, &task)?;
            let field = Field { name: "result".to_owned(), ty: ty.clone(), description: None, optional: false };
            let text = match json::object(pen, &mut page, &[field], &request.context)?["result"].take() {
                Json::String(text) => text,
                other => other.to_string(),
            };
            say(&text);
            text
        }
        _ => {
            let (task, manner) = speaking_task(request);
            let mut page = page(pen, &request.context, &task)?;
            page.answer.push_str("Agent: \"");
            speech::speak(pen, &page, manner, say)?
        }
    };
    Ok(Response { text, ..Response::default() })
}

/// Reads what every prompt about this conversation begins with.
pub fn read_ahead(pen: &mut Pen, context: &Context) -> Result<(), Error> {
    let page = pen.page(&instructions(context), &conversation(context))?;
    pen.read([&page])
}

fn instructions(context: &Context) -> String {
    let heard = if context.spoken { " Your words are spoken aloud." } else { "" };
    let language = match context.locale.to_ascii_lowercase().starts_with("en") {
        true => String::new(),
        false => format!(" Use the language of the locale {}.", line(&context.locale, 20)),
    };
    format!(
        "You are the agent. Be brief and plain.{heard}{language} State only facts that are given here or by a tool, \
         and never make any up. Today is {}.\n\n{}",
        context.now.strftime("%A, %Y-%m-%d"),
        clip(&context.instructions.join("\n"), 5000),
    )
}

fn conversation(context: &Context) -> String {
    let said = transcript::recent(context, 4000);
    if said.is_empty() { said } else { format!("Conversation so far:\n{said}") }
}

/// The task comes last, where a small model heeds it best and where it leaves the cached beginning alone.
fn page(pen: &Pen, context: &Context, task: &str) -> Result<Page, Error> {
    pen.page(&instructions(context), &format!("{}{}\n{task}", conversation(context), transcript::known(context)))
}

fn speaking_task(request: &Respond) -> (String, Manner) {
    const ANSWER: &str = "Answer the customer's last message in one or two short sentences, using only the facts \
        that you were given. If they do not have the answer, say that you don't know.";
    let last = request.context.history.last().map(|message| &**message);
    let after_calls = matches!(last, Some(Message::Calls(_)));
    match &request.purpose {
        Purpose::Reply if matches!(last, Some(Message::User(_))) || after_calls => (ANSWER.to_owned(), Manner::REPLY),
        Purpose::Reply => ("Write the agent's next line, in one short sentence.".to_owned(), Manner::REPLY),
        Purpose::Aside { .. } => (format!("{ANSWER} Do not ask anything."), Manner::STATEMENT),
        Purpose::Parked => {
            (format!("Their request is waiting for someone else, and is not finished. {ANSWER}"), Manner::STATEMENT)
        }
        Purpose::Act { instruction, .. } if after_calls => {
            let task = format!(
                "Task: {}\nThe tool has run, as shown above. Now tell the customer the outcome, in one short sentence.",
                clip(instruction, 2000)
            );
            (task, Manner::STATEMENT)
        }
        Purpose::Act { instruction, .. } => {
            (format!("Task: {}\nWrite what the agent says to do this.", clip(instruction, 2000)), Manner::TASK)
        }
        Purpose::Goal { goal, missing, unmet } => {
            let wanted = missing.iter().find_map(|missing| match &missing.from {
                Supplier::User { refused } => Some((&missing.field, refused)),
                Supplier::Tool(_) => None,
            });
            let next = match (wanted, unmet) {
                (Some((field, refused)), _) => {
                    let why = refused.as_ref().map(|why| format!("Say that their last answer was refused: {} ", line(why, 300)));
                    let asks = matches!(last, Some(Message::User(text)) if text.contains('?'));
                    let first = if asks { "Briefly answer their question first, if you know the answer. " } else { "" };
                    format!("{first}{}Ask the customer one short question, for this: {}", why.unwrap_or_default(), describe(field))
                }
                (None, Some(unmet)) => {
                    format!("This is not yet true: {}\nAsk the customer one short question to get there.", line(unmet, 600))
                }
                (None, None) => "Write the agent's next line toward the goal, in one or two short sentences.".to_owned(),
            };
            (format!("{}{next}", aim(goal.as_deref())), Manner::REPLY)
        }
    }
}

fn aim(goal: Option<&str>) -> String {
    goal.map(|goal| format!("Goal: {}\n", line(goal, 1000))).unwrap_or_default()
}

/// What the agent is about, for the prompts that choose a tool and fill in its arguments.
fn brief(request: &Respond) -> String {
    match &request.purpose {
        Purpose::Act { instruction, .. } => format!("Task: {}\n", clip(instruction, 2000)),
        Purpose::Goal { goal, unmet, .. } => {
            let unmet = unmet.as_ref().map(|unmet| format!("This must be true, and is not yet: {}\n", line(unmet, 600)));
            aim(goal.as_deref()) + &unmet.unwrap_or_default()
        }
        Purpose::Reply | Purpose::Aside { .. } | Purpose::Parked => String::new(),
    }
}

fn write_call(pen: &mut Pen, request: &Respond, tool: &Offer) -> Result<ToolCall, Error> {
    let mut fields = tool.input.clone();
    if let Purpose::Goal { missing, unmet, .. } = &request.purpose
        && tool.name == RECORD
    {
        let is_missing = |field: &Field| missing.iter().any(|missing| missing.field.name == field.name);
        fields.iter_mut().for_each(|field| field.optional &= unmet.is_none() && !is_missing(field));
    }
    let list: String = fields.iter().map(|field| format!("- {}\n", describe(field))).collect();
    let order = match tool.name.as_str() {
        RECORD => "Write down your conclusions from the above".to_owned(),
        _ => format!("Run the tool {}\nWrite its arguments", summary(tool)),
    };
    let task = format!("{}{order} as JSON, briefly and with no placeholders:\n{}", brief(request), clip(&list, 2400));
    let mut page = page(pen, &request.context, &task)?;
    let args = json::object(pen, &mut page, &fields, &request.context)?;
    Ok(ToolCall { name: tool.name.clone(), args, ..ToolCall::default() })
}

fn summary(tool: &Offer) -> String {
    let about = tool.description.as_ref().map(|about| format!(": {}", line(about, 240)));
    format!("{}{}", tool.name, about.unwrap_or_default())
}

fn describe(field: &Field) -> String {
    let about = field.description.as_ref().map(|about| format!(": {}", line(about, 240))).unwrap_or_default();
    format!("{} ({}{}){about}", field.name, kind(&field.ty), if field.optional { ", or null" } else { "" })
}

fn kind(ty: &Type) -> String {
    match ty {
        Type::Choice(options) => format!("one of {}", line(&options.join(", "), 500)),
        Type::YesNo => "true or false".to_owned(),
        Type::List(item) => format!("list of {}", kind(item)),
        Type::Object(fields) => format!("{{{}}}", fields.iter().map(describe).collect::<Vec<_>>().join("; ")),
        ty => ty.to_string(),
    }
}
