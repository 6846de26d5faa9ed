//! Writing a test as people write one: a line for each key, with flow style inside it.

use onbook_flow::{Json, JsonObject};

/// Texts that YAML 1.1 or 1.2 would read as something else.
const KEYWORDS: [&str; 9] = ["true", "false", "yes", "no", "y", "n", "on", "off", "null"];

fn text(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || " _.-'@".contains(letter))
        && !KEYWORDS.contains(&text.to_lowercase().as_str());
    if is_plain {
        return text.to_owned();
    }
    // JSON leaves some characters bare that YAML does not allow, or takes for line breaks.
    let is_unprintable =
        |letter: char| letter.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(letter);
    let escape = |letter: char| {
        if is_unprintable(letter) { format!("\\u{:04x}", letter as u32) } else { letter.to_string() }
    };
    Json::from(text).to_string().chars().map(escape).collect()
}

pub fn inline(json: &Json) -> String {
    match json {
        Json::String(words) => text(words),
        Json::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Json::Object(members) => format!("{{{}}}", entries(members).join(", ")),
        other => other.to_string(),
    }
}

fn entries(members: &JsonObject) -> Vec<String> {
    let entry = |(key, value): (&String, &Json)| match value {
        Json::Null if key == "start" => "start:".to_owned(),
        _ => format!("{}: {}", text(key), inline(value)),
    };
    members.iter().map(entry).collect()
}

/// One item of a file's list of tests.
pub fn test(heading: &JsonObject, turns: &[JsonObject]) -> String {
    let turns: String =
        turns.iter().map(|turn| format!("    - {}\n", entries(turn).join("\n      "))).collect();
    format!("- {}\n  turns:\n{turns}", entries(heading).join("\n  "))
}
