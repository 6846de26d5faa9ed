//! Metrics, and the export of a session.

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use crate::export::Export;
use crate::extract::Path;
use crate::problem::Result;
use crate::route::{Guard, Route};
use crate::{App, Scope};

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/metrics", Guard::Key(&[Scope::Metrics]), metrics)
            .named("get_metrics", "Metrics, in Prometheus's text format"),
        Route::get("/v1/sessions/{id}/export", Guard::Key(&[Scope::SessionsRead]), export)
            .named("export_session", "All that is stored of a session, with secrets redacted")
            .answer::<onbook_flow::Json>(),
    ]
}

async fn metrics(State(app): State<App>) -> Result<impl IntoResponse> {
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], app.runtime.render_metrics().await?))
}

async fn export(State(app): State<App>, Path(id): Path<String>) -> Result<Json<onbook_flow::Json>> {
    Ok(Json(Export::read(&app.runtime, app.runtime.head(&id).await?).await?.whole()))
}
