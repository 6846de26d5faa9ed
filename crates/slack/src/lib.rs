//! Slack's protocol: posting messages and questions, and receiving clicks and messages, by signed request or over
//! Socket Mode. It keeps no state about sessions.

mod client;
mod incoming;
mod question;
mod signature;
mod socket;
mod text;

use std::fmt;

pub use client::{Slack, SlackError};
pub use incoming::{Click, Incoming, Message};
pub use question::{Answer, Question};
use serde::{Deserialize, Serialize};
pub use signature::{Rejection, SIGNATURE_HEADER, TIMESTAMP_HEADER};

#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlackConfig {
    pub bot_token: String,
    /// For clicks and messages that arrive as signed requests.
    pub signing_secret: Option<String>,
    /// For clicks and messages that arrive over Socket Mode.
    pub app_token: Option<String>,
    /// The agent that answers mentions and direct messages.
    pub agent: Option<String>,
    /// The default is `https://slack.com/api`.
    pub base_url: Option<String>,
}

impl fmt::Debug for SlackConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SlackConfig").finish_non_exhaustive()
    }
}

/// Names a message, and the thread that it begins.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MessageId {
    /// An id, never a name.
    pub channel: String,
    pub ts: String,
}
