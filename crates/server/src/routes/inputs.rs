//! Giving a session an input, at most once for each `Idempotency-Key`.

use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use onbook_flow::Input;
use onbook_runtime::{Answer, Error, Turn};

use super::views::Answered;
use crate::idempotency::Delivery;
use crate::problem::Result;
use crate::{App, stream};

pub enum Given {
    Now(Turn),
    /// It had been given before, under the same key.
    Before(String, Answer),
}

pub async fn give(app: &App, session: &str, input: Input, Delivery(key): Delivery) -> Result<Given> {
    let again = key.clone().map(|key| (key, input.clone()));
    match (app.runtime.send(session, input, key).await, again) {
        (Err(Error::Duplicate), Some((key, input))) => {
            let answer = app.runtime.answer_again(session, &key, &input).await?.ok_or(Error::Duplicate)?;
            Ok(Given::Before(session.to_owned(), answer))
        }
        (sent, _) => Ok(Given::Now(sent?)),
    }
}

impl Given {
    pub fn session_id(&self) -> &str {
        match self {
            Self::Now(turn) => turn.session_id(),
            Self::Before(id, _) => id,
        }
    }

    /// A click that changed nothing is a problem.
    pub async fn finish(self) -> Result<Answered> {
        let id = self.session_id().to_owned();
        let mut answer = match self {
            Self::Now(turn) => turn.finish().await?,
            Self::Before(_, answer) => answer,
        };
        answer.ignored.take().map_or_else(|| Ok(Answered::new(&id, &answer)), |ignored| Err(ignored.into()))
    }

    /// As JSON or as a stream, whichever the request accepts.
    pub async fn respond(self, headers: &HeaderMap, token: Option<String>) -> Result<Response> {
        Ok(match (self, stream::is_wanted(headers)) {
            (Self::Now(turn), true) => stream::turn(turn, token),
            (given, true) => stream::answered(&Answered { token, ..given.finish().await? }),
            (given, false) => axum::Json(Answered { token, ..given.finish().await? }).into_response(),
        })
    }
}
