//! Columns that hold JSON text, or an encrypted blob when there is a secret in it.

use rusqlite::types::Value;

use crate::vault::Vault;
use crate::{Error, Result, Seq};

pub fn entry_place(session: &str, seq: Seq) -> String {
    format!("entry {seq} of session {session}")
}

pub fn snapshot_place(session: &str, seq: Seq) -> String {
    format!("snapshot {seq} of session {session}")
}

pub fn inputs_place(session: &str) -> String {
    format!("the inputs of session {session}")
}

pub fn to_column(vault: &Vault, place: &str, json: String, secret: bool) -> Result<Value> {
    Ok(if secret { Value::Blob(vault.seal(place, json)?) } else { Value::Text(json) })
}

pub fn from_column(vault: &Vault, place: &str, column: Value) -> Result<Vec<u8>> {
    match column {
        Value::Text(json) => Ok(json.into_bytes()),
        Value::Blob(sealed) => vault.open(place, sealed),
        _ => Err(Error::Damaged(place.to_owned())),
    }
}
