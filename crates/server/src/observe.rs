//! Each request's metrics, span and log line. They name its route and never its path, query, headers or body.

use std::time::Instant;

use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::Response;
use tracing::field::Empty;
use tracing::{Instrument, Span};

use crate::Server;
use crate::admission::header;
use crate::route::Spec;

const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");
/// Machines ask for these all day, which would drown the traces.
const UNTRACED: [&str; 2] = ["/healthz", "/metrics"];

pub fn span(spec: &Spec, headers: &HeaderMap) -> Span {
    if UNTRACED.contains(&spec.path) {
        return Span::none();
    }
    tracing::info_span!(
        parent: None,
        "request",
        otel.name = format_args!("{} {}", spec.method, spec.path),
        otel.kind = "server",
        otel.status_code = Empty,
        otel.traceparent = header(headers, TRACEPARENT),
        http.request.method = spec.method.as_str(),
        http.route = spec.path,
        http.response.status_code = Empty,
    )
}

pub async fn request(
    app: &Server,
    spec: &Spec,
    span: Span,
    answer: impl Future<Output = Response>,
) -> Response {
    let started = Instant::now();
    let response = answer.instrument(span.clone()).await;
    span.record("http.response.status_code", response.status().as_u16());
    if response.status().is_server_error() {
        span.record("otel.status_code", "error");
    }
    answered(app, spec.method.as_str(), spec.path, started, response)
}

/// For a path or a method that no route has. Both are the caller's own words.
pub fn unmatched(app: &Server, response: Response) -> Response {
    answered(app, "other", "unmatched", Instant::now(), response)
}

fn answered(app: &Server, method: &str, route: &str, started: Instant, response: Response) -> Response {
    let (code, elapsed) = (response.status(), started.elapsed());
    app.runtime.metrics().request(method, route, code.as_str(), elapsed);
    let (status, ms) = (code.as_u16(), elapsed.as_micros() as f64 / 1000.0);
    match code {
        _ if code.is_server_error() => tracing::warn!(method, route, status, ms, "a request was not served"),
        StatusCode::UNAUTHORIZED
        | StatusCode::FORBIDDEN
        | StatusCode::PAYLOAD_TOO_LARGE
        | StatusCode::TOO_MANY_REQUESTS => tracing::info!(method, route, status, ms, "a request was refused"),
        _ => tracing::debug!(method, route, status, ms, "a request was answered"),
    }
    response
}
