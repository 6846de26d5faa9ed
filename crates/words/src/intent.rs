//! Requests that steer the conversation, when a reply is nothing else.

use onbook_flow::UserIntent;

use crate::text::Text;
use crate::vocabulary as vocab;

pub fn read(text: &Text) -> Option<UserIntent> {
    let (mut found, mut at, mut wants_to_talk, mut refuses) = (None, 0, false, false);
    while at < text.len() {
        let somebody = if wants_to_talk { &vocab::SOMEBODY } else { &vocab::NOTHING };
        let requests = [
            (&vocab::HUMAN, UserIntent::Human),
            (somebody, UserIntent::Human),
            (&vocab::CANCEL, UserIntent::Cancel),
            (&vocab::REPEAT, UserIntent::Repeat),
            (&vocab::DECLINE, UserIntent::Decline),
        ];
        let request =
            requests.into_iter().filter_map(|(phrases, intent)| Some((text.after(at, phrases)?, intent)));
        if let Some((end, intent)) = request.max_by_key(|(end, _)| *end) {
            // "No, stop" asks to stop, and "no agent" asks for nobody.
            if refuses || found.as_ref().is_some_and(|earlier| *earlier != intent) {
                return None;
            }
            (found, at) = (Some(intent), end);
        } else if let Some(end) = text.after(at, &vocab::TALK) {
            (wants_to_talk, at) = (true, end);
        } else if text.is_mark(at, ".,!?-") {
            (refuses, at) = (false, at + 1);
        } else {
            refuses |= text.has(at, &vocab::EXCLUDING_CHOICE);
            at = text.after(at, &vocab::COURTESY).or_else(|| text.after(at, &vocab::INTENT_LEAD))?;
        }
    }
    // "Can I cancel?" and "a person?" ask about it.
    let asks = (0..text.len()).any(|at| text.key(at) == "?") || text.has_anywhere(&vocab::MAY_I);
    found.filter(|intent| match intent {
        UserIntent::Human => wants_to_talk || !(asks || text.has_anywhere(&vocab::SELF_DESCRIPTION)),
        UserIntent::Cancel => !asks && !wants_to_talk,
        _ => !wants_to_talk,
    })
}
