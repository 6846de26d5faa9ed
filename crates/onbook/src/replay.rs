//! `onbook replay`.

use onbook_runtime::Step;
use serde_json::json;

use crate::failure::Outcome;
use crate::output::{Output, time};
use crate::sessions::{headline, spoken, state};
use crate::workspace::Place;

#[derive(clap::Args)]
pub struct Args {
    /// The session's id, or the start of it
    id: String,
    #[command(flatten)]
    place: Place,
}

pub async fn run(args: Args, out: Output) -> Outcome {
    let runtime = args.place.open()?;
    let history = runtime.history(runtime.find_session(&args.id).await?).await?;
    let mut replayed = state(&history);
    let entry = |step: &Step| {
        let why: Vec<String> = step.reasons().collect();
        json!({"seq": step.seq, "at": step.entry.at, "input": step.entry.input, "why": why, "lines": step.lines})
    };
    replayed["entries"] = history.steps.iter().map(entry).collect();
    replayed["diverged"] = json!(history.divergence.as_ref().map(ToString::to_string));
    let ending = if history.divergence.is_none() { headline(&history) } else { String::new() };
    out.result(&replayed, || history.steps.iter().map(describe).collect::<String>() + &ending);
    Ok(history.whole().map(drop)?)
}

fn describe(step: &Step) -> String {
    // An input is stored as its kind, or as an object with that one key.
    let input = json!(step.entry.input);
    let kind = input.as_object().and_then(|input| input.keys().next().map(String::as_str)).or(input.as_str());
    let (heard, said): (Vec<_>, Vec<_>) = step.lines.iter().partition(|line| line.is_users());
    let reasons = step.reasons().map(|reason| format!("  · {reason}"));
    let lines = heard.into_iter().map(spoken).chain(reasons).chain(said.into_iter().map(spoken));
    let body: String = lines.map(|line| format!("  {line}\n")).collect();
    format!("#{} {} {}\n{body}", step.seq, time(step.entry.at), kind.unwrap_or_default())
}
