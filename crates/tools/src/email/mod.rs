//! `email` tools: one plain-text message, sent over SMTP or written to the outbox.

mod letter;
mod outbox;
mod smtp;

pub(crate) use letter::fingerprint;
pub(crate) use outbox::Outbox;
pub(crate) use smtp::Server;
