//! Answering a question from a link in an email. Fetching the link only shows a page; its form decides.

use axum::Form;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::response::{Html, IntoResponse, Response};
use onbook_flow::{Click, Closure, Input};
use onbook_runtime::{Invitation, Question, random_id};
use serde::Deserialize;

use crate::extract::Path;
use crate::route::{Guard, Route};
use crate::{App, Problem};

const STYLE: &str = ":root{color-scheme:light dark}body{font:1.05rem/1.5 system-ui,sans-serif;max-width:38rem;\
    margin:2rem auto;padding:0 1rem}p{white-space:pre-wrap;overflow-wrap:anywhere}textarea{display:block;\
    box-sizing:border-box;width:100%;margin:.25rem 0 1rem;font:inherit}button{font:inherit;padding:.6rem 1.2rem;\
    margin:0 .5rem .5rem 0}";

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/links/{token}", Guard::Open, show)
            .named("get_link", "Show the question that a signed link is for"),
        Route::post("/links/{token}", Guard::Open, answer)
            .named("answer_link", "Answer it, as the link's recipient"),
    ]
}

struct Page {
    status: StatusCode,
    title: &'static str,
    /// HTML.
    main: String,
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let (Self { status, title, main }, nonce) = (self, random_id());
        let policy = format!(
            "default-src 'none'; style-src 'nonce-{nonce}'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        );
        let headers = [
            (CONTENT_SECURITY_POLICY, &*policy),
            (REFERRER_POLICY, "no-referrer"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        let html = format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
             <meta name=\"robots\" content=\"noindex\"><title>{title}</title>\
             <style nonce=\"{nonce}\">{STYLE}</style></head>\n<body><main><h1>{title}</h1>\n{main}</main></body></html>\n"
        );
        (status, headers, Html(html)).into_response()
    }
}

impl<E: Into<Problem>> From<E> for Page {
    fn from(error: E) -> Self {
        let problem: Problem = error.into();
        let status = StatusCode::from_u16(problem.status).unwrap_or_default();
        Self {
            status,
            title: "Nothing was decided",
            main: paragraph(&format!("Reason: {}.", problem.detail)),
        }
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn paragraph(text: &str) -> String {
    format!("<p dir=\"auto\">{}</p>\n", escape(text))
}

async fn invitation(app: &App, token: &str) -> Result<Invitation, Page> {
    app.runtime.invitation(token).await?.ok_or_else(|| Page {
        status: StatusCode::NOT_FOUND,
        title: "This link is not valid",
        main: paragraph("Part of it may be missing, or the question may have been given to someone else."),
    })
}

fn closed(question: &Question, status: StatusCode) -> Option<Page> {
    let how = match question.closure.as_ref()? {
        Closure::Answered { choice, by } => format!("{by} chose “{choice}”."),
        Closure::Expired => "It expired.".to_owned(),
        Closure::Withdrawn => "It was withdrawn.".to_owned(),
    };
    Some(Page {
        status,
        title: "This question is closed",
        main: paragraph(&question.wait.text) + &paragraph(&how),
    })
}

async fn show(State(app): State<App>, Path(token): Path<String>) -> Result<Page, Page> {
    let Invitation { question, recipient } = invitation(&app, &token).await?;
    if let Some(page) = closed(&question, StatusCode::OK) {
        return Ok(page);
    }
    let button =
        |label: &String| format!("<button name=\"choice\" value=\"{0}\">{0}</button>\n", escape(label));
    let main = format!(
        "{}<form method=\"post\">\n<label for=\"comment\">Comment (optional)</label>\
         <textarea id=\"comment\" name=\"comment\" rows=\"3\"></textarea>\n{}</form>\n{}",
        paragraph(&question.wait.text),
        String::from_iter(question.wait.buttons.iter().map(button)),
        paragraph(&format!("You are answering {} as {recipient}.", question.agent)),
    );
    Ok(Page { status: StatusCode::OK, title: "Your answer is needed", main })
}

#[derive(Deserialize)]
struct Decision {
    choice: String,
    #[serde(default)]
    comment: String,
}

async fn answer(
    State(app): State<App>,
    Path(token): Path<String>,
    form: Result<Form<Decision>, FormRejection>,
) -> Result<Page, Page> {
    let Invitation { question, recipient } = invitation(&app, &token).await?;
    let Form(Decision { choice, comment }) =
        form.map_err(|rejection| Problem::new(rejection.status(), rejection.body_text()))?;
    let comment = Some(comment.trim().replace("\r\n", "\n")).filter(|comment| !comment.is_empty());
    let main = paragraph(&question.wait.text) + &paragraph(&format!("You chose “{choice}”, as {recipient}."));
    let click = Click { wait: question.id.effect, choice, by: recipient, comment };
    match app.runtime.send(&question.id.session, Input::Click(click), None).await?.ignored().await? {
        None => Ok(Page { status: StatusCode::OK, title: "Your answer is recorded", main }),
        Some(ignored) => {
            let now = invitation(&app, &token).await?.question;
            Err(closed(&now, StatusCode::CONFLICT).unwrap_or_else(|| ignored.into()))
        }
    }
}
