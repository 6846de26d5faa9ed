//! The embedded model through its public interface. These tests download a model the first time.

mod plumbing;
mod quality;

use std::sync::Arc;

use onbook_flow::model::{Context, Described, Message, Offer, Purpose, Respond, Understand, Wanted};
use onbook_flow::{Field, Type, UserIntent};
use onbook_local::{Local, LocalConfig};

fn start(model: &str) -> Local {
    Local::start(LocalConfig { model: Some(model.to_owned()) }, Arc::new(|_| {}))
}

fn context(history: Vec<Message>) -> Context {
    Context {
        instructions: vec!["You work at Quay Kayaks. We open at 8 every day.".to_owned()],
        collected: Vec::new(),
        history: history.into_iter().map(Arc::new).collect(),
        now: "2027-03-01T10:00[UTC]".parse().unwrap(),
        locale: "en-US".to_owned(),
        spoken: false,
    }
}

fn described(id: &str, text: &str) -> Described {
    Described { id: id.to_owned(), text: text.to_owned() }
}

fn field(name: &str, ty: Type) -> Field {
    Field { name: name.to_owned(), ty, description: None, optional: false }
}

/// The first variable is the one that is asked for.
fn hearing(question: &str, reply: &str, variables: &[(&str, Type, Option<&str>)]) -> Understand {
    let wanted = |(at, (name, ty, current)): (usize, &(&str, Type, Option<&str>))| Wanted {
        name: (*name).to_owned(),
        ty: ty.clone(),
        description: None,
        question: None,
        asked: at == 0,
        current: current.map(str::to_owned),
    };
    Understand {
        context: context(vec![Message::Agent(question.to_owned())]),
        question: Some(question.to_owned()),
        reply: Some(reply.to_owned()),
        variables: variables.iter().enumerate().map(wanted).collect(),
        intents: UserIntent::BUILT_IN[..6].iter().map(|intent| described(intent.as_str(), "")).collect(),
        judgments: Vec::new(),
        routes: Vec::new(),
        actor: None,
    }
}

fn replying(said: &str, tools: Vec<Offer>) -> Respond {
    let context = context(vec![Message::User(said.to_owned())]);
    Respond { context, purpose: Purpose::Reply, tools, must_call: None, has_user: true }
}
