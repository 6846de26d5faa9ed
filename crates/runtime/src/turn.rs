//! Listening to a session: for one turn, or for as long as the listener likes.

use std::sync::Arc;
use std::time::Duration;

use onbook_engine::Session;
use onbook_flow::{Flow, Ignored, Input, Status};
use onbook_store::Seq;
use tokio::sync::mpsc;

use crate::live::{Live, Submission};
use crate::{Error, Event, Line, Result, Runtime};

/// How often a listener looks for what other processes have done, and for timers that are due.
const POLL: Duration = Duration::from_millis(200);

pub struct Listener {
    runtime: Runtime,
    live: Arc<Live>,
    events: mpsc::Receiver<Event>,
}

impl Listener {
    pub fn session_id(&self) -> &str {
        &self.live.id
    }

    /// An event that has happened already.
    pub fn try_next(&mut self) -> Option<Event> {
        self.events.try_recv().ok()
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<Event> {
        loop {
            if let Ok(event) = tokio::time::timeout(POLL, self.events.recv()).await {
                return event
                    .ok_or_else(|| Error::Interrupted("its listener fell too far behind".to_owned()));
            }
            let (runtime, live) = (self.runtime.clone(), self.live.clone());
            let refreshed = self.runtime.0.tasks.spawn(async move { runtime.refresh(&live).await }).await;
            refreshed.map_err(|error| Error::Interrupted(error.to_string()))??;
        }
    }

    /// Looks at the session as it is now, which may be ahead of the events taken so far.
    pub async fn inspect<T>(&self, look: impl FnOnce(&Flow, &Session) -> T) -> Result<T> {
        let mut slot = self.live.state.lock().await;
        let state = self.runtime.catch_up(&self.live, &mut slot).await?;
        Ok(look(&state.flow, &state.session))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.runtime.0.sessions.release(&self.live);
    }
}

/// The events from an input until the session has answered it.
pub struct Turn {
    pub listener: Listener,
    /// The input's place in the journal.
    pub seq: Seq,
    /// For a message, how many that were sent before it are still to be taken up, and then itself.
    to_hear: usize,
    /// What is said before its own message is heard answers someone else's.
    queued: bool,
    answer: Answer,
    done: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub status: Status,
    /// What was said to the user.
    pub lines: Vec<Line>,
    pub ignored: Option<Ignored>,
}

impl Turn {
    pub fn session_id(&self) -> &str {
        self.listener.session_id()
    }

    /// `None` once the turn has come to rest, or the session has gone on to a later message.
    pub async fn next(&mut self) -> Result<Option<Event>> {
        while !self.done {
            let event = self.listener.next().await?;
            let is_ours = match &event {
                Event::Stalled(cause) => return Err(Error::Interrupted(cause.clone())),
                Event::Text(_) => !self.queued,
                Event::Step(step) => {
                    self.take_in(step);
                    !self.queued
                }
            };
            if is_ours {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    fn take_in(&mut self, step: &crate::Step) {
        self.answer.status = step.status;
        if step.seq == self.seq {
            self.answer.ignored.clone_from(&step.ignored);
        }
        for line in &step.lines {
            match (line.is_users() && step.seq >= self.seq, self.to_hear) {
                (true, 0) => return self.done = true,
                (true, _) => {
                    self.to_hear -= 1;
                    self.queued = self.to_hear > 0;
                }
                _ if self.queued || line.is_users() => {}
                _ => self.answer.lines.push(line.clone()),
            }
        }
        self.done = step.seq >= self.seq && !step.busy;
    }

    pub async fn finish(mut self) -> Result<Answer> {
        while self.next().await?.is_some() {}
        Ok(std::mem::take(&mut self.answer))
    }
}

impl Runtime {
    /// Listens to a session from now on, and sets it going if it was cut short or is overdue.
    pub async fn listen(&self, session: &str) -> Result<Listener> {
        let live = self.0.sessions.get(session);
        let mut slot = live.state.lock().await;
        self.catch_up(&live, &mut slot).await?;
        let events = live.listen();
        self.revive(&live, &mut slot).await?;
        drop(slot);
        Ok(Listener { runtime: self.clone(), live, events })
    }

    /// In a task of its own, so that a caller who goes away cannot stop it between the commit and the effect.
    pub(crate) async fn begin_turn(&self, live: Arc<Live>, submission: Submission) -> Result<Turn> {
        let runtime = self.clone();
        let begun = self.0.tasks.spawn(async move {
            let mut slot = live.state.lock().await;
            let is_new = matches!(submission.input, Input::Start(_));
            let queued = match &*slot {
                Some(state) => state.session.is_busy(),
                None => runtime.catch_up(&live, &mut slot).await?.session.is_busy(),
            };
            let events = live.listen();
            if !is_new {
                runtime.revive(&live, &mut slot).await?;
            }
            let is_message = matches!(submission.input, Input::Message(_) | Input::Keys(_));
            let ahead = slot.as_ref().map_or(0, |state| state.session.waiting_messages());
            let seq = runtime.submit(&live, &mut slot, &submission).await?;
            drop(slot);
            Ok(Turn {
                listener: Listener { runtime, live, events },
                seq,
                to_hear: if is_message { ahead + 1 } else { 0 },
                queued: queued && is_message,
                answer: Answer::default(),
                done: false,
            })
        });
        begun.await.map_err(|error| Error::Interrupted(error.to_string()))?
    }
}
