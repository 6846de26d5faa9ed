//! Questions and conversations in Slack: what is sent, and what comes back.

use jiff::Timestamp;
use onbook_engine::Refusal;
use onbook_flow::{Click, Closure, Ignored, Input, Wait};
use onbook_slack::{self as slack, Incoming, MessageId, Slack, SlackError};
use onbook_store::Audit;
use serde::{Deserialize, Serialize};

use super::{Medium, News, Question, Setback, Task, Trip};
use crate::conversations::{Arrival, Conversation};
use crate::live::Submission;
use crate::{Error, Result, Runtime, WaitId, id_for};

/// A question's message, and all that it shows beside the question.
#[derive(Default, Serialize, Deserialize)]
struct Posted {
    /// Where it was last posted, or may have been.
    to: String,
    message: Option<MessageId>,
    /// Each person's latest click, as who, what and when.
    clicks: Vec<(String, String, Timestamp)>,
    reassigned: bool,
    closed: Option<Timestamp>,
}

impl Posted {
    /// Safe to repeat.
    fn take_in(&mut self, news: &News, wait: &Wait, at: Timestamp) {
        match news {
            News::Opened => {}
            News::Reassigned => {
                self.reassigned = true;
                self.clicks.retain(|(by, ..)| wait.allowed.is_empty() || wait.allowed.contains(by));
            }
            News::Clicked { choice, by } => {
                self.clicks.retain(|(earlier, ..)| earlier != by);
                self.clicks.push((by.clone(), choice.clone(), at));
            }
            News::Closed(_) => self.closed = Some(at),
            News::Found(message) => drop(self.message.get_or_insert_with(|| message.clone())),
        }
    }
}

impl Question {
    fn channel(&self) -> &str {
        self.wait.to.as_deref().unwrap_or_default().trim()
    }

    /// What its buttons hold. Those of a message that it has been moved from no longer match.
    fn reference(&self) -> String {
        format!("{} {}", self.id, id_for(&format!("{} {}", self.opened, self.channel())))
    }
}

impl From<SlackError> for Setback {
    fn from(error: SlackError) -> Self {
        match error {
            SlackError::Refused(_) => Self::lasting(error),
            SlackError::Unsent { retry_after: Some(pause), .. } => {
                Self { retry_after: Some(pause), ..Self::passing(error) }
            }
            _ => Self::passing(error),
        }
    }
}

/// Slack has no idempotency keys, so a question that may have been posted is not posted again.
fn unknown(cause: impl std::fmt::Display) -> Setback {
    Setback::lasting(format!(
        "{cause}. If it did arrive, its buttons work; if not, answer it in the inbox, or reassign it to post it again"
    ))
}

impl Trip<'_> {
    fn slack(&self) -> Result<Slack, Setback> {
        let slack = self.runtime.tools().slack(&self.errand.via);
        slack.map(Slack::without_pauses).ok_or_else(|| Setback::lasting("that connection is missing"))
    }

    pub(super) async fn say_in_slack(&self, address: &str, text: &str) -> Result<(), Setback> {
        let (channel, ts) = address.split_once('/').ok_or_else(|| Setback::lasting("it names no thread"))?;
        self.slack()?.reply(&MessageId { channel: channel.to_owned(), ts: ts.to_owned() }, text).await?;
        Ok(())
    }

    pub(super) async fn ask_in_slack(&mut self, question: &Question, news: &News) -> Result<(), Setback> {
        let mut posted: Posted = self.runtime.receipt(question).await?;
        posted.take_in(news, &question.wait, self.errand.queued);
        let shown = self.show(question, news, &mut posted).await;
        self.keep(question, &posted)?;
        shown
    }

    /// Makes Slack show the question as it stands.
    async fn show(&self, question: &Question, news: &News, posted: &mut Posted) -> Result<(), Setback> {
        let (slack, reference, to) = (self.slack()?, question.reference(), question.channel());
        let mut wait = question.wait.clone();
        if posted.reassigned {
            let people = if wait.allowed.is_empty() { to.to_owned() } else { wait.allowed.join(", ") };
            wait.text += &format!("\n\nReassigned to {people}.");
        }
        let answer = |(by, choice, at): (_, _, _)| slack::Answer { by, choice, at };
        let answers: Vec<_> = posted.clicks.iter().cloned().map(answer).collect();
        let closed = question.closure.as_ref().zip(posted.closed);
        let shown = slack::Question { wait: &wait, reference: &reference, answers: &answers, closed };

        if let (News::Reassigned, Some(old)) = (news, &posted.message)
            && posted.to != to
        {
            let closed = Some((&Closure::Withdrawn, self.errand.queued));
            match slack.update(old, &slack::Question { closed, ..shown }).await {
                // Someone may have deleted it.
                Ok(()) | Err(SlackError::Refused(_)) => posted.message = None,
                Err(error) => return Err(error.into()),
            }
        }
        match (&posted.message, news) {
            // The errand that closes it is yet to come.
            _ if question.closure.is_some() && closed.is_none() => {}
            (Some(message), _) => slack.update(message, &shown).await?,
            (None, News::Opened | News::Reassigned) if to.is_empty() => {
                return Err(Setback::lasting("`to` names no channel or person"));
            }
            (None, News::Opened | News::Reassigned) => {
                to.clone_into(&mut posted.to);
                if self.follows_crash() {
                    return Err(unknown("the process stopped while posting it"));
                }
                posted.message = Some(slack.ask(to, &shown).await.map_err(|error| match error {
                    SlackError::Unknown(_) => unknown(error),
                    error => error.into(),
                })?);
            }
            (None, _) => {}
        }
        Ok(())
    }
}

impl Runtime {
    /// Takes a click or a message that is known to come from this connection's Slack. When this returns it is on
    /// disk, or is to be ignored, and its turn may still be running. After an error Slack should send it again.
    pub async fn take_from_slack(&self, connection: &str, incoming: Incoming) -> Result<()> {
        match incoming {
            Incoming::Click(click) => self.take_click(connection, click).await,
            Incoming::Message(message) => self.take_message(connection, message).await,
            Incoming::Challenge(_) | Incoming::Other => Ok(()),
        }
    }

    async fn take_click(&self, via: &str, click: slack::Click) -> Result<()> {
        let slack::Click { key, reference, button, user, message } = click;
        let Some(Ok(id)) = reference.split(' ').next().map(str::parse::<WaitId>) else { return Ok(()) };
        let question = self.question(&id).await?;
        let question =
            question.filter(|question| question.wait.via == via && question.reference() == reference);
        let Some((question, choice)) =
            question.as_ref().and_then(|it| Some((it, it.wait.buttons.get(button)?)))
        else {
            let audit = Audit::now(&user, "wait.answer", &id.to_string())
                .with("ignored", Ignored::Closed.to_string());
            self.store().audit(audit).await?;
            self.whisper(via, message.channel, user, excuse(&Ignored::Closed));
            return Ok(());
        };

        let input =
            Input::Click(Click { wait: id.effect, choice: choice.clone(), by: user.clone(), comment: None });
        let mut submission = Submission { delivery: Some(format!("slack {key}")), ..input.into() };
        if self.receipt::<Posted>(question).await?.message.is_none() {
            submission
                .changes
                .push(Task::Question { wait: id.effect, news: News::Found(message.clone()) }.through(via)?);
        }
        let turn = match self.begin_turn(self.0.sessions.get(&id.session), submission, None).await {
            Err(Error::Duplicate) => return Ok(()),
            turn => turn?,
        };
        if let Some(ignored) = turn.ignored().await? {
            self.whisper(via, message.channel, user, excuse(&ignored));
        }
        Ok(())
    }

    async fn take_message(&self, via: &str, message: slack::Message) -> Result<()> {
        let Some(Medium::Slack(agent)) = self.0.couriers.medium(via) else { return Ok(()) };
        let slack::Message { key, user, text, thread, direct, mentioned, .. } = message;
        let address = format!("{}/{}", thread.channel, thread.ts);
        let arrival = Arrival {
            key,
            text,
            agent: agent.as_deref().filter(|_| direct || mentioned),
            facts: &[("slack_user", &user), ("slack_channel", &thread.channel)],
        };
        match self.converse(Conversation { via, address: &address }, arrival).await {
            Err(Error::Refused(refusal @ (Refusal::TooLong { .. } | Refusal::TooMany(_)))) => {
                self.whisper(via, thread.channel, user, format!("Your message was not taken: {refusal}."));
                Ok(())
            }
            taken => taken,
        }
    }

    /// Tried once, since it is of use only while they are looking.
    fn whisper(&self, via: &str, channel: String, user: String, text: String) {
        let Some(slack) = self.tools().slack(via).cloned() else { return };
        self.0.tasks.spawn(async move {
            if let Err(error) = slack.whisper(&channel, &user, &text).await {
                tracing::warn!(%error, "a private note could not be sent in Slack");
            }
        });
    }
}

fn excuse(ignored: &Ignored) -> String {
    let reason = match ignored {
        Ignored::NotAllowed(_) => "you are not among those who may answer this question",
        Ignored::Repeated => "you have already given that answer",
        Ignored::Closed | Ignored::OtherKind | Ignored::NoSuchButton(_) => "this question is no longer open",
    };
    format!("Your click did not count: {reason}.")
}
