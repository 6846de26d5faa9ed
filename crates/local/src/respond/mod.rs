//! One round of responding: decide between speaking and calling a tool, then do that one thing.

mod facts;
mod json;
mod plan;
mod speech;

use onbook_flow::model::{Context, Message, Missing, Offer, Purpose, Respond, Response, Supplier};
use onbook_flow::{Field, Json, Type};
use onbook_infer::Error;

use self::plan::Next;
use self::speech::Manner;
use crate::chat::{Lesson, Page, Pen};
use crate::cues::is_english;
use crate::transcript::{self, clip, line};

pub const RESPONSE: Lesson = include_str!("../lessons/response.txt");

const UNKNOWN: &str = "I'm sorry, I don't have that information.";
const LATER: [&str; 4] = ["Then tell ", "Then say ", "Then let ", "Then confirm "];
const DAY: &str = "%A %Y-%m-%d";
const HISTORY_BYTES: usize = 4000;
const INSTRUCTION_BYTES: usize = 2000;

pub fn respond(pen: &mut Pen, request: &Respond, say: &dyn Fn(&str)) -> Result<Response, Error> {
    let context = &request.context;
    let (page, manner) = match (plan::next(pen, request)?, &request.purpose) {
        (Next::Call(call), _) => return Ok(Response { calls: vec![call], ..Response::default() }),
        (_, Purpose::Act { into: Some(ty), .. }) => {
            let field =
                Field { name: "result".to_owned(), ty: ty.clone(), description: None, optional: false };
            let text = match fill(pen, request, "Give the result", &[field])?["result"].take() {
                Json::String(text) => text,
                other => other.to_string(),
            };
            say(&text);
            return Ok(Response { text, ..Response::default() });
        }
        (Next::Ask(field), _) => {
            (quotation(pen, context, &format!("Ask for {}", describe(&field)))?, Manner::REPLY)
        }
        (Next::Speak, _) => speaking_page(pen, request)?,
    };
    // The engine's reason for refusing a value is already worded for the user, and the model would only blur it.
    let refusal = match &request.purpose {
        Purpose::Goal { missing, .. } => wanted(missing).and_then(|(_, refused)| refused),
        _ => None,
    };
    let text = match facts::uncovering(request) {
        None if let Some(refusal) = refusal => {
            say(refusal);
            match refusal.ends_with('?') {
                true => refusal.to_owned(),
                false => {
                    say(" ");
                    format!("{refusal} {}", speech::speak(pen, &page, manner, say)?)
                }
            }
        }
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

/// Reads what the prompts about this conversation begin with.
pub fn read_ahead(pen: &mut Pen, context: &Context) -> Result<(), Error> {
    let pages = [pen.exercise(RESPONSE, &opening(context))?, dialogue(pen, context, "")?];
    pen.read(&pages)
}

fn instructions(context: &Context) -> String {
    let heard = if context.spoken { "\nYour words are spoken aloud." } else { "" };
    let language = match is_english(&context.locale) {
        true => String::new(),
        false => format!("\nUse the language of the locale {}.", line(&context.locale, 20)),
    };
    format!("{}{heard}{language}", clip(&context.instructions.join("\n"), 5000))
}

fn opening(context: &Context) -> String {
    let (today, said) = (context.now.strftime(DAY), transcript::recent(context, HISTORY_BYTES));
    format!("Today is {today}.\nInstructions: {}\n\n{said}", instructions(context))
}

/// The model answers questions best as an ordinary chat, with no worked examples to borrow facts from.
fn dialogue(pen: &Pen, context: &Context, note: &str) -> Result<Page, Error> {
    let instructions = format!(
        "{}\n\nToday is {}. Answer in one or two short sentences, and obey the instructions above. State only facts \
         that you were given. If they do not have the answer, say that you don't know.\n{}{note}",
        instructions(context),
        context.now.strftime(DAY),
        transcript::known(context),
    );
    pen.dialogue(instructions.trim(), &transcript::turns(context, HISTORY_BYTES))
}

fn quotation(pen: &mut Pen, context: &Context, task: &str) -> Result<Page, Error> {
    let mut page = page(pen, context, task)?;
    page.answer.push_str("Agent: \"");
    Ok(page)
}

/// The task comes last, where a small model heeds it best and where it leaves the cached beginning alone.
fn page(pen: &mut Pen, context: &Context, task: &str) -> Result<Page, Error> {
    pen.exercise(
        RESPONSE,
        &format!("{}{}\n{}", opening(context), transcript::known(context), task.trim_end()),
    )
}

fn speaking_page(pen: &mut Pen, request: &Respond) -> Result<(Page, Manner), Error> {
    let context = &request.context;
    let last = context.history.last().map(|message| &**message);
    let (task, manner) = match &request.purpose {
        Purpose::Reply if matches!(last, None | Some(Message::Agent(_))) => {
            ("Write the agent's next line, in one short sentence.".to_owned(), Manner::REPLY)
        }
        Purpose::Reply => return Ok((dialogue(pen, context, "")?, Manner::REPLY)),
        Purpose::Aside { .. } => return Ok((dialogue(pen, context, "")?, Manner::STATEMENT)),
        Purpose::Parked => {
            let note = "The customer's request is not finished yet, and they must wait.";
            return Ok((dialogue(pen, context, note)?, Manner::STATEMENT));
        }
        Purpose::Act { instruction, .. } => match last {
            Some(Message::Calls(calls)) => {
                let task = match (calls.iter().any(|call| call.failed), in_order(instruction)) {
                    (true, _) => "Tell the customer, in one short sentence, that it did not work.".to_owned(),
                    (false, (_, Some(then))) => {
                        let task = format!(
                            "The tool has run. Tell the customer what you did, in a few words. {then}"
                        );
                        let mut page = quotation(pen, context, &task)?;
                        page.answer.push_str(if is_english(&context.locale) { "I've" } else { "" });
                        return Ok((page, Manner::STATEMENT));
                    }
                    (false, _) => format!(
                        "{}The tool has run. Tell the customer the outcome, in one short sentence.",
                        brief(request)
                    ),
                };
                (task, Manner::STATEMENT)
            }
            _ => (format!("{}Write what the agent says to do this.", brief(request)), Manner::TASK),
        },
        Purpose::Goal { goal, missing, unmet } => {
            let next = match (wanted(missing), unmet) {
                (Some((field, None)), _) if matches!(last, Some(Message::User(text)) if text.contains('?')) =>
                {
                    format!("Answer their question, and then ask for {}", describe(field))
                }
                (Some((field, _)), _) => format!("Ask for {}", describe(field)),
                (None, Some(unmet)) => format!("Ask for what would make this true: {}", line(unmet, 600)),
                (None, None) => {
                    "Write the agent's next line toward the goal, in one or two short sentences.".to_owned()
                }
            };
            (format!("{}{next}", aim(goal.as_deref())), Manner::REPLY)
        }
    };
    Ok((quotation(pen, context, &task)?, manner))
}

/// What to ask the user for next, and why their last value for it was refused. A refused one comes first.
fn wanted(missing: &[Missing]) -> Option<(&Field, Option<&str>)> {
    let from_user = missing.iter().filter_map(|missing| match &missing.from {
        Supplier::User { refused } => Some((&missing.field, refused.as_deref())),
        Supplier::Tool(_) => None,
    });
    from_user.min_by_key(|(_, refused)| refused.is_none())
}

/// Parts an instruction from a closing "Then tell them…", which is for after its call.
fn in_order(instruction: &str) -> (String, Option<String>) {
    let instruction = clip(instruction, INSTRUCTION_BYTES);
    let is_later = |sentence: &&str| LATER.iter().any(|words| sentence.starts_with(words));
    match transcript::sentences(&instruction).skip(1).find(is_later).and_then(|later| instruction.find(later))
    {
        Some(at) => (instruction[..at].trim_end().to_owned(), Some(instruction[at..].to_owned())),
        None => (instruction.to_string(), None),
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
            let unmet = unmet
                .as_ref()
                .map(|unmet| format!("This must be true, and is not yet: {}\n", line(unmet, 600)));
            aim(goal.as_deref()) + &unmet.unwrap_or_default()
        }
        Purpose::Reply | Purpose::Aside { .. } | Purpose::Parked => String::new(),
    }
}

/// Has the model write an object with these fields.
fn fill(pen: &mut Pen, request: &Respond, order: &str, fields: &[Field]) -> Result<Json, Error> {
    let list: String = fields.iter().map(|field| format!("- {}\n", describe(field))).collect();
    let mut task = match &request.purpose {
        Purpose::Act { instruction, into: None } => format!("Task: {}\n", in_order(instruction).0),
        _ => brief(request),
    };
    // A small model cannot count days, but it can look one up.
    if fields.iter().any(|field| matches!(field.ty, Type::Date | Type::DateTime)) {
        let days =
            std::iter::successors(request.context.now.date().tomorrow().ok(), |day| day.tomorrow().ok());
        let days: Vec<_> = days.take(7).map(|day| day.strftime(DAY).to_string()).collect();
        task.push_str(&format!("Tomorrow is {}.\n", days.join(", then ")));
    }
    task.push_str(&format!("{order} as JSON, briefly:\n{}", clip(&list, 2400)));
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
