//! One round of responding: decide between speaking and calling a tool, then do that one thing.

mod facts;
mod json;
mod plan;
mod speech;

use onbook_flow::model::{Context, Message, Offer, Purpose, Respond, Response, Supplier};
use onbook_flow::{Field, Json, Type};
use onbook_infer::Error;

use self::plan::Next;
use self::speech::Manner;
use crate::chat::{Lesson, Page, Pen};
use crate::cues::is_english;
use crate::transcript::{self, clip, line};

pub const RESPONSE: Lesson = include_str!("../lessons/response.txt");

const UNKNOWN: &str = "I'm sorry, I don't have that information.";
const DAY: &str = "%A %Y-%m-%d";
const INSTRUCTION_BYTES: usize = 2000;

pub fn respond(pen: &mut Pen, request: &Respond, say: &dyn Fn(&str)) -> Result<Response, Error> {
    let (task, manner) = match (plan::next(pen, request)?, &request.purpose) {
        (Next::Call(call), _) => return Ok(Response { calls: vec![call], ..Response::default() }),
        (_, Purpose::Act { into: Some(ty), .. }) => {
            let field = Field { name: "result".to_owned(), ty: ty.clone(), description: None, optional: false };
            let text = match fill(pen, request, "Give the result", &[field])?["result"].take() {
                Json::String(text) => text,
                other => other.to_string(),
            };
            say(&text);
            return Ok(Response { text, ..Response::default() });
        }
        (Next::Ask(field), _) => (format!("Ask for {}", describe(&field)), Manner::REPLY),
        (Next::Speak, _) => speaking_task(request),
    };
    let mut page = page(pen, &request.context, &task)?;
    page.answer.push_str("Agent: \"");
    let text = match facts::uncovering(request) {
        None => speech::speak(pen, &page, manner, say)?,
        // An answer that is likely to be made up is checked before any of it is said.
        Some(sources) => {
            let draft = speech::speak(pen, &page, manner, &|_| {})?;
            let text = if facts::is_guess(&draft, &sources) { UNKNOWN.to_owned() } else { draft };
            say(&text);
            text
        }
    };
    Ok(Response { text, ..Response::default() })
}

/// Reads what every prompt about this conversation begins with.
pub fn read_ahead(pen: &mut Pen, context: &Context) -> Result<(), Error> {
    let page = pen.exercise(RESPONSE, &opening(context))?;
    pen.read([&page])
}

fn opening(context: &Context) -> String {
    let heard = if context.spoken { "\nYour words are spoken aloud." } else { "" };
    let language = match is_english(&context.locale) {
        true => String::new(),
        false => format!("\nUse the language of the locale {}.", line(&context.locale, 20)),
    };
    format!(
        "Today is {}.\nInstructions: {}{heard}{language}\n\n{}",
        context.now.strftime(DAY),
        clip(&context.instructions.join("\n"), 5000),
        transcript::recent(context, 4000),
    )
}

/// The task comes last, where a small model heeds it best and where it leaves the cached beginning alone.
fn page(pen: &mut Pen, context: &Context, task: &str) -> Result<Page, Error> {
    pen.exercise(RESPONSE, &format!("{}{}\n{}", opening(context), transcript::known(context), task.trim_end()))
}

fn speaking_task(request: &Respond) -> (String, Manner) {
    const ANSWER: &str = "Reply to the customer, following the instructions.";
    let last = request.context.history.last().map(|message| &**message);
    let after_calls = matches!(last, Some(Message::Calls(_)));
    match &request.purpose {
        Purpose::Reply if matches!(last, Some(Message::User(_))) || after_calls => (ANSWER.to_owned(), Manner::REPLY),
        Purpose::Reply => ("Write the agent's next line, in one short sentence.".to_owned(), Manner::REPLY),
        Purpose::Aside { .. } => (format!("{ANSWER} Ask nothing."), Manner::STATEMENT),
        Purpose::Parked => {
            (format!("Their request is not finished, and they must wait. {ANSWER} Ask nothing."), Manner::STATEMENT)
        }
        Purpose::Act { .. } if after_calls => {
            (format!("{}The tool has run. Tell the customer the outcome.", brief(request)), Manner::STATEMENT)
        }
        Purpose::Act { .. } => (format!("{}Write what the agent says to do this.", brief(request)), Manner::TASK),
        Purpose::Goal { goal, missing, unmet } => {
            let wanted = missing.iter().filter_map(|missing| match &missing.from {
                Supplier::User { refused } => Some((&missing.field, refused)),
                Supplier::Tool(_) => None,
            });
            let next = match (wanted.min_by_key(|(_, refused)| refused.is_none()), unmet) {
                (Some((field, Some(why))), _) => {
                    format!("Their answer was refused: {}\nSay why, and ask again for {}", line(why, 300), describe(field))
                }
                (Some((field, None)), _) if matches!(last, Some(Message::User(text)) if text.contains('?')) => {
                    format!("Answer their question, and then ask for {}", describe(field))
                }
                (Some((field, None)), _) => format!("Ask for {}", describe(field)),
                (None, Some(unmet)) => format!("Ask for what would make this true: {}", line(unmet, 600)),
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
        Purpose::Act { instruction, .. } => format!("Task: {}\n", clip(instruction, INSTRUCTION_BYTES)),
        Purpose::Goal { goal, unmet, .. } => {
            let unmet = unmet.as_ref().map(|unmet| format!("This must be true, and is not yet: {}\n", line(unmet, 600)));
            aim(goal.as_deref()) + &unmet.unwrap_or_default()
        }
        Purpose::Reply | Purpose::Aside { .. } | Purpose::Parked => String::new(),
    }
}

/// Has the model write an object with these fields.
fn fill(pen: &mut Pen, request: &Respond, order: &str, fields: &[Field]) -> Result<Json, Error> {
    let list: String = fields.iter().map(|field| format!("- {}\n", describe(field))).collect();
    let mut task = brief(request);
    // A small model cannot count days, but it can look one up.
    if fields.iter().any(|field| matches!(field.ty, Type::Date | Type::DateTime)) {
        let days = std::iter::successors(request.context.now.date().tomorrow().ok(), |day| day.tomorrow().ok());
        let days: Vec<_> = days.take(7).map(|day| day.strftime(DAY).to_string()).collect();
        task.push_str(&format!("Tomorrow is {}.\n", days.join(", then ")));
    }
    task.push_str(&format!("{order} as JSON:\n{}", clip(&list, 2400)));
    let mut page = page(pen, &request.context, &task)?;
    json::object(pen, &mut page, fields, &request.context)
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
