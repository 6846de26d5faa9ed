//! Signing what the server hands out and must recognise later.

use onbook_runtime::{Runtime, random_id};
use onbook_store::Record;
use ring::hmac;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use super::{digest, hex};
use crate::problem::Result;

#[derive(Serialize, Deserialize)]
struct SigningKey(String);

impl Record for SigningKey {
    const KIND: &'static str = "signing key";
    const SECRET: bool = true;
}

/// Its key is in the store, so that signatures outlast a restart.
#[derive(Default)]
pub struct Signer(OnceCell<hmac::Key>);

impl Signer {
    /// `purpose` keeps a signature made for one use from passing for another.
    pub async fn sign(&self, runtime: &Runtime, purpose: &str, message: &str) -> Result<String> {
        let load = || async {
            let (store, fresh) =
                (runtime.store(), SigningKey([random_id(), random_id(), random_id()].concat()));
            store.put_new("", &fresh, None).await?;
            let SigningKey(secret) = store.get("").await?.unwrap_or(fresh);
            Result::<_>::Ok(hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()))
        };
        Ok(hex(hmac::sign(self.0.get_or_try_init(load).await?, format!("{purpose}\n{message}").as_bytes())
            .as_ref()))
    }

    pub async fn verify(
        &self,
        runtime: &Runtime,
        purpose: &str,
        message: &str,
        signature: &str,
    ) -> Result<bool> {
        Ok(digest(self.sign(runtime, purpose, message).await?.as_bytes()) == digest(signature.as_bytes()))
    }
}
