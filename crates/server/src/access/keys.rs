//! Named keys. Only a digest of each is stored.

use jiff::Timestamp;
use onbook_runtime::random_id;
use onbook_store::{Audit, Record, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Scope, digest};
use crate::Problem;
use crate::problem::Result;

const FIRST_ADMIN: &str = "admin";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    pub id: String,
    pub name: String,
    /// Who is on record for what the key does.
    pub owner: String,
    pub scopes: Vec<Scope>,
    /// The one agent that a publishable key starts.
    pub agent: Option<String>,
    /// The web origins that it, and the tokens that it issues, may be used from.
    pub origins: Vec<String>,
    pub requests_per_minute: Option<u32>,
    #[schemars(with = "String")]
    pub created: Timestamp,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub name: String,
    pub scopes: Vec<Scope>,
    /// Defaults to the name.
    pub owner: Option<String>,
    pub agent: Option<String>,
    #[serde(default)]
    pub origins: Vec<String>,
    pub requests_per_minute: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct StoredKey {
    digest: String,
    key: Key,
}

impl Record for StoredKey {
    const KIND: &'static str = "key";
}

impl Key {
    pub(super) fn first_admin() -> Self {
        Self {
            id: FIRST_ADMIN.to_owned(),
            name: FIRST_ADMIN.to_owned(),
            owner: FIRST_ADMIN.to_owned(),
            scopes: vec![Scope::Admin],
            agent: None,
            origins: Vec::new(),
            requests_per_minute: None,
            created: Timestamp::UNIX_EPOCH,
        }
    }
}

impl NewKey {
    fn fault(&self) -> Option<&'static str> {
        let publishable = self.scopes.contains(&Scope::Publishable);
        let is_origin = |origin: &String| {
            origin == "*"
                || origin
                    .trim_end_matches('/')
                    .split_once("://")
                    .is_some_and(|(_, host)| !host.is_empty() && !host.contains('/'))
        };
        Some(match () {
            () if self.name.trim().is_empty() => "a key needs a name",
            () if self.scopes.is_empty() => "a key needs at least one scope",
            () if publishable && self.scopes.len() > 1 => "a publishable key can have no other scope",
            () if publishable && (self.agent.is_none() || self.origins.is_empty()) => {
                "a publishable key needs its agent and its origins"
            }
            () if !publishable && self.agent.is_some() => "only a publishable key is bound to an agent",
            () if !self.origins.iter().all(is_origin) => {
                "an origin is a scheme and a host, such as https://shop.example"
            }
            () if self.requests_per_minute == Some(0) => "a key's rate is at least 1 request a minute",
            () => return None,
        })
    }
}

/// Gives the key and its secret, which cannot be had again.
pub async fn create(store: &dyn Store, new: NewKey, by: &str) -> Result<(Key, String)> {
    if let Some(fault) = new.fault() {
        return Err(Problem::invalid(fault));
    }
    let NewKey { name, scopes, owner, agent, origins, requests_per_minute } = new;
    if list(store).await?.iter().any(|key| key.name == name) {
        return Err(Problem::conflict(format!("there is already a key named `{name}`")));
    }
    let id = random_id();
    let kind = if scopes.contains(&Scope::Publishable) { "obp" } else { "obk" };
    let secret = format!("{kind}_{id}_{}{}", random_id(), random_id());
    let audit = Audit::now(by, "key.create", &name)
        .with("scopes", scopes.iter().map(|scope| scope.name()).collect::<Vec<_>>());
    let key = Key {
        id,
        owner: owner.unwrap_or_else(|| name.clone()),
        name,
        scopes,
        agent,
        origins,
        requests_per_minute,
        created: Timestamp::now(),
    };
    store
        .put(&key.id, &StoredKey { digest: digest(secret.as_bytes()), key: key.clone() }, Some(audit))
        .await?;
    Ok((key, secret))
}

pub async fn list(store: &dyn Store) -> Result<Vec<Key>> {
    let mut keys: Vec<Key> =
        store.list::<StoredKey>("").await?.into_iter().map(|(_, stored)| stored.key).collect();
    keys.sort_by_key(|key| key.created);
    Ok(keys)
}

/// The tokens that it issued go with it.
pub async fn revoke(store: &dyn Store, id_or_name: &str, by: &str) -> Result<Key> {
    let key = list(store).await?.into_iter().find(|key| key.id == id_or_name || key.name == id_or_name);
    let key = key.ok_or_else(|| Problem::not_found(format!("there is no key `{id_or_name}`")))?;
    store.delete_record(StoredKey::KIND, &key.id, Some(Audit::now(by, "key.revoke", &key.name))).await?;
    Ok(key)
}

pub(super) async fn by_id(store: &dyn Store, id: &str) -> Result<Option<Key>> {
    Ok(store.get::<StoredKey>(id).await?.map(|stored| stored.key))
}

pub(super) async fn by_secret(store: &dyn Store, secret: &str) -> Result<Option<Key>> {
    let stored = store.get::<StoredKey>(secret.split('_').nth(1).unwrap_or_default()).await?;
    Ok(stored.filter(|stored| stored.digest == digest(secret.as_bytes())).map(|stored| stored.key))
}
