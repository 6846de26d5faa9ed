//! `slack` tools, and notices through Slack.

use onbook_flow::Json;
use onbook_slack::{Slack, SlackError};
use serde_json::json;

use crate::Job;
use crate::retry::Miss;
use crate::setback::{Reach, Setback};

pub(crate) async fn post(slack: &Slack, job: &Job<'_>, channel: &str, text: &str) -> Result<Json, Miss> {
    if channel.trim().is_empty() || text.trim().is_empty() {
        return Err(Setback::input("a Slack message needs a channel and some text").into());
    }
    let message = slack.within(job.within).post(channel, text).await?;
    Ok(json!({ "channel": message.channel, "ts": message.ts }))
}

impl From<SlackError> for Miss {
    fn from(error: SlackError) -> Self {
        let retry_after = if let SlackError::Unsent { retry_after, .. } = error { retry_after } else { None };
        Self { setback: error.into(), retry_after }
    }
}

impl From<SlackError> for Setback {
    fn from(error: SlackError) -> Self {
        match error {
            SlackError::Refused(_) => Self::unsent("slack", error),
            SlackError::Unsent { .. } => Self::unsent("connection", error),
            SlackError::Unknown(_) => Self::new(Reach::Unsure, "connection", error),
        }
    }
}
