//! What a session has to send to the outside, kept until it is sent or given up.

use jiff::Timestamp;
use onbook_flow::EffectId;

use crate::Lease;

/// Those of one session and one connection are carried out one at a time, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Errand {
    /// Never used again in this store.
    pub number: i64,
    pub session: String,
    pub agent: String,
    /// The connection.
    pub via: String,
    /// What to send, encoded.
    pub task: String,
    /// The time of the journal entry that asked for it.
    pub queued: Timestamp,
    pub attempts: u32,
    /// Set while an attempt is being made, and still set if its process died.
    pub lease: Option<Lease>,
}

/// How an attempt at an errand ended.
#[derive(Clone, Debug, Default)]
pub struct Attempt {
    /// When to try again. With `None` the errand is over.
    pub again: Option<Timestamp>,
    /// What later errands about this effect need to know, encoded. It replaces the one before.
    pub receipt: Option<(EffectId, String)>,
    /// For the inbox.
    pub notice: Option<String>,
}
