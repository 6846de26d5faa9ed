//! `http` tools: sending a request, and sending it again only where that is safe.

mod answer;
mod request;
mod target;

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use onbook_flow::{Http, Json};
use reqwest::header::HeaderMap;
use reqwest::{Client, StatusCode, redirect};
use tokio::time::{Instant, sleep_until, timeout_at};
use url::Url;

use crate::Job;
use crate::connection::{decoded, is_loopback};
use crate::setback::{Reach, Setback};
use request::Request;

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_CONNECT: Duration = Duration::from_secs(10);
const REDIRECTS: usize = 5;
/// Anything shorter, such as `Bearer` or `2`, is more likely to be an ordinary word than a credential.
const SHORTEST_CREDENTIAL: usize = 8;

pub(crate) struct Service {
    base: Url,
    headers: HeaderMap,
    /// What an error page must not echo.
    credentials: Vec<String>,
    /// By time limit for connecting, and by whether they write.
    clients: Mutex<HashMap<(Duration, bool), Client>>,
}

/// An attempt that did not succeed.
struct Miss {
    setback: Setback,
    /// The least pause before another attempt; `None` when another would be useless.
    retry_after: Option<Duration>,
}

impl Service {
    pub fn new(base: Url, configured: &BTreeMap<String, String>) -> Result<Self, String> {
        let mut headers = HeaderMap::new();
        for (name, value) in configured {
            let (name, value) = request::header(name, value.trim())?;
            headers.insert(name, value);
        }
        let in_query = base.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
        let in_url = in_query.map(|(_, value)| value).chain(base.password()).chain([base.username()]);
        let in_headers = configured.values().flat_map(|value| value.split_whitespace()).map(str::to_owned);
        let credentials = in_url
            .flat_map(|part| [part.to_owned(), decoded(part)])
            .chain(in_headers)
            .filter(|credential| credential.len() >= SHORTEST_CREDENTIAL)
            .collect();
        Ok(Self { base, headers, credentials, clients: Mutex::default() })
    }

    pub async fn call(&self, job: &Job<'_>, http: &Http) -> Result<Json, Setback> {
        let request = Request::new(self, job, http).map_err(|problem| Setback::unsent("input", problem))?;
        let client = self.client(job).map_err(|error| Setback::unsent("connection", cause(error)))?;
        let repeatable = !job.tool.writes || job.tool.idempotent;
        let mut may_have_landed = false;
        let mut attempts = 0;
        loop {
            let Miss { mut setback, retry_after } =
                match timeout_at(job.deadline, self.attempt(job, &client, &request)).await {
                    Ok(Ok(result)) => return Ok(result),
                    Ok(Err(miss)) => miss,
                    Err(_) => return Err(Setback::new(Reach::Unsure, "timeout", job.late())),
                };
            attempts += 1;
            if may_have_landed && setback.reach == Reach::Unsent {
                setback.reach = Reach::Unsure;
            }
            may_have_landed = setback.reach == Reach::Unsure;
            let next = retry_after
                .filter(|_| repeatable && attempts < ATTEMPTS)
                .and_then(|least| Instant::now().checked_add(least.max(backoff(attempts))))
                // An attempt with no time to finish would only turn a clear answer into a time-out.
                .filter(|next| *next + FIRST_PAUSE < job.deadline);
            match next {
                Some(next) => sleep_until(next).await,
                None => return Err(setback),
            }
        }
    }

    async fn attempt(&self, job: &Job<'_>, client: &Client, request: &Request) -> Result<Json, Miss> {
        let response = request.on(client).send().await.map_err(|error| {
            let (reach, what) = if error.is_connect() || error.is_builder() {
                (Reach::Unsent, "cannot connect to")
            } else {
                (Reach::Unsure, "got no answer from")
            };
            let name = job.tool.connection().unwrap_or_default();
            let setback = Setback::new(reach, "connection", format!("{what} `{name}`: {}", cause(error)));
            Miss { setback, retry_after: Some(Duration::ZERO) }
        })?;
        let status = response.status();
        if status.is_success() {
            return answer::result(response, job.limits.result_bytes).await;
        }
        let keyed = job.tool.writes && job.tool.idempotent;
        let retry_after = is_passing(status, keyed).then(|| answer::retry_after(response.headers()));
        let reach = match status.as_u16() {
            // These come from in front of the service, or from a request still running, so they say nothing
            // about an earlier attempt. The rest are the verdict that the service holds for the key.
            401 | 403 | 407 | 408 | 409 | 425 | 429 => Reach::Unsent,
            400..500 if keyed => Reach::Refused,
            400..500 => Reach::Unsent,
            _ => Reach::Unsure,
        };
        let failure = answer::failure(response, job, &self.credentials).await;
        Err(Miss { setback: Setback { failure, reach }, retry_after })
    }

    fn client(&self, job: &Job) -> reqwest::Result<Client> {
        // Connecting gives up before the call does, so that a host that never answers is known to have got nothing.
        let connect = (job.within * 3 / 4).min(LONGEST_CONNECT);
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(&(connect, job.tool.writes)) {
            return Ok(client.clone());
        }
        let mut builder = onbook_models::http_client()
            .connect_timeout(connect)
            .retry(reqwest::retry::never())
            .referer(false);
        if is_loopback(&self.base) {
            builder = builder.no_proxy();
            if self.base.scheme() == "http" {
                // Spares loading the system's certificates.
                builder = builder.tls_certs_only([]);
            }
        }
        builder = if job.tool.writes {
            // A kept connection that the other side has dropped would make the write unknown for no reason.
            builder.pool_max_idle_per_host(0).redirect(redirect::Policy::none())
        } else {
            let base = self.base.clone();
            builder.redirect(redirect::Policy::custom(move |hop| {
                let follow = hop.previous().len() <= REDIRECTS && target::is_under(hop.url(), &base);
                if follow { hop.follow() } else { hop.stop() }
            }))
        };
        let client = builder.build()?;
        clients.insert((connect, job.tool.writes), client.clone());
        Ok(client)
    }
}

/// Whether the same request may fare better soon. Under a key, 409 means that the first is still running.
fn is_passing(status: StatusCode, keyed: bool) -> bool {
    match status.as_u16() {
        501 | 505 => false,
        408 | 425 | 429 | 500.. => true,
        409 => keyed,
        _ => false,
    }
}

/// Doubles with each attempt, less a random part so that sessions do not retry in step.
fn backoff(attempts: u32) -> Duration {
    let percent = 50 + (RandomState::new().hash_one(attempts) % 50) as u32;
    FIRST_PAUSE * (1 << (attempts - 1)) * percent / 100
}

/// The innermost cause, which is the one that says what happened and does not hold the URL.
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let innermost = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
    innermost.map(ToString::to_string).unwrap_or_default()
}
