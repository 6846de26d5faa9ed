//! The request that a call makes. Errors here never quote a value, which may be a secret.

use std::collections::BTreeSet;

use mime::Mime;
use onbook_flow::{Expr, Http, Value};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder};
use url::Url;

use super::{Service, target};
use crate::Job;
use crate::json::Exact;

/// Headers that say where a request goes or where it ends.
const FRAMING: [&str; 5] = ["connection", "content-length", "host", "transfer-encoding", "upgrade"];
const UNQUOTABLE: &AsciiSet = &CONTROLS.add(b'"').add(b'\\').add(b'%');

pub(crate) const FORM: &str = "application/x-www-form-urlencoded";

pub(crate) struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<String>,
}

impl Request {
    pub(super) fn new(service: &Service, job: &Job, http: &Http) -> Result<Self, String> {
        let method: Method = http.method.parse().map_err(|_| format!("`{}` is not a method", http.method))?;
        let placed = placed_arguments(http);
        let mut rest = job.arguments();
        rest.retain(|name, _| !placed.contains(name));
        let (query, made) = if matches!(method, Method::GET | Method::HEAD | Method::DELETE) {
            (target::pairs(&rest), None)
        } else {
            (Vec::new(), Some(Value::Object(rest)))
        };

        let mut holes = job.call.holes.iter();
        let mut request = service.request(method);
        request.url = target::url(&service.base, &http.path, &mut holes, query)?;
        request.set_key(job)?;
        for (name, template) in &http.headers {
            let fill = |_: &_, _: &_| Ok::<_, String>(holes.next().map(target::text).unwrap_or_default());
            request.set(name, &template.render(fill)?)?;
        }
        if let Some(body) = job.call.body.as_ref().or(made.as_ref()) {
            request.set_body(body)?;
        }
        Ok(request)
    }

    /// An empty header is left out.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        if FRAMING.contains(&name.to_lowercase().as_str()) {
            return Err(format!("a tool cannot set the header `{name}`"));
        }
        if !value.is_empty() {
            self.headers.extend([header(name, value)?]);
        }
        Ok(())
    }

    /// Gives a write its idempotency key.
    pub fn set_key(&mut self, job: &Job) -> Result<(), String> {
        if job.writes {
            self.set("idempotency-key", &format!("\"{}\"", utf8_percent_encode(job.key, UNQUOTABLE)))?;
        }
        Ok(())
    }

    /// In the form that `Content-Type` names, or else as JSON.
    pub fn set_body(&mut self, body: &Value) -> Result<(), String> {
        let media = self.headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        self.body = Some(encode(body, media)?);
        Ok(())
    }

    pub(super) fn on(&self, client: &Client) -> RequestBuilder {
        let request = client.request(self.method.clone(), self.url.clone()).headers(self.headers.clone());
        match &self.body {
            Some(body) => request.body(body.clone()),
            None => request,
        }
    }
}

pub(super) fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let parsed = name.parse().map_err(|_| "a header's name holds a space, a colon or the like")?;
    let mut value = HeaderValue::from_bytes(value.as_bytes())
        .map_err(|_| format!("the header `{name}` holds a line break or another control character"))?;
    value.set_sensitive(true);
    Ok((parsed, value))
}

fn encode(body: &Value, content_type: &HeaderValue) -> Result<String, String> {
    let media: Option<Mime> = content_type.to_str().ok().and_then(|text| text.parse().ok());
    match (media.as_ref().map(Mime::essence_str), body) {
        _ if media.as_ref().is_some_and(is_json) => Ok(Exact(body).to_string()),
        (Some(FORM), Value::Object(members)) => Ok(target::pairs(members).join("&")),
        (Some("text/plain"), _) => Ok(target::text(body)),
        _ => Err("the `Content-Type` must be JSON, plain text, or a form with an object for its body".into()),
    }
}

pub(crate) fn is_json(media: &Mime) -> bool {
    media.subtype() == mime::JSON || media.suffix() == Some(mime::JSON)
}

/// The arguments that the author has put in the path, a header or the body.
fn placed_arguments(http: &Http) -> BTreeSet<String> {
    let mut placed = BTreeSet::new();
    let holes = http.path.holes().chain(http.headers.iter().flat_map(|(_, template)| template.holes()));
    for expr in holes.chain(&http.body) {
        expr.walk(&mut |expr| match expr {
            Expr::Member(of, name) if **of == Expr::Args => placed.extend([name.clone()]),
            Expr::Index(of, index) if **of == Expr::Args => {
                if let Expr::Literal(Value::Text(name)) = &**index {
                    placed.insert(name.clone());
                }
            }
            _ => {}
        });
    }
    placed
}
