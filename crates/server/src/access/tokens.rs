//! Tokens for browsers: each is good for one session's messages and transcript. They are signed, and not stored.

use jiff::{SignedDuration, Timestamp};
use onbook_runtime::Runtime;

use crate::problem::Result;

const PREFIX: &str = "obt_";
const PURPOSE: &str = "token";
const LIFETIME: SignedDuration = SignedDuration::from_hours(24);

pub struct Token {
    pub session: String,
    /// The id of the key that asked for it.
    pub issuer: String,
}

/// Gives the token, and when it expires.
pub async fn issue(runtime: &Runtime, token: &Token) -> Result<(String, Timestamp)> {
    let expires = Timestamp::now() + LIFETIME;
    let claims = format!("{}_{}_{}", token.session, token.issuer, expires.as_second());
    Ok((format!("{PREFIX}{claims}_{}", runtime.sign(PURPOSE, &claims).await?), expires))
}

/// `None` unless it is a token of ours that has not expired.
pub async fn read(runtime: &Runtime, bearer: &str) -> Result<Option<Token>> {
    let Some((claims, signature)) = bearer.strip_prefix(PREFIX).and_then(|rest| rest.rsplit_once('_')) else {
        return Ok(None);
    };
    let [session, issuer, expires] = claims.split('_').collect::<Vec<_>>()[..] else { return Ok(None) };
    let valid = runtime.verify(PURPOSE, claims, signature).await?
        && expires.parse().is_ok_and(|at: i64| at > Timestamp::now().as_second());
    Ok(valid.then(|| Token { session: session.to_owned(), issuer: issuer.to_owned() }))
}
