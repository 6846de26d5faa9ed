//! Rows as records.

use jiff::Timestamp;
use onbook_flow::{EffectId, Entry, Json};
use rusqlite::Row;
use serde::de::DeserializeOwned;

use super::sealed::{entry_place, from_column, inputs_place};
use crate::vault::Vault;
use crate::{Head, Item, Lease, Result, Secrets, Trigger, Write, decode};

pub const HEADS: &str = "SELECT id, agent, version, status, seq, started, updated, due, lease FROM sessions";

pub fn head(row: &Row) -> Result<Head> {
    Ok(Head {
        id: row.get(0)?,
        agent: row.get(1)?,
        version: row.get(2)?,
        status: serde_json::from_value(Json::String(row.get(3)?))?,
        seq: row.get(4)?,
        started: time(row, 5)?,
        updated: time(row, 6)?,
        due: row.get::<_, Option<i64>>(7)?.map(Timestamp::from_millisecond).transpose()?,
        lease: row.get::<_, Option<i64>>(8)?.map(Lease),
    })
}

pub const ENTRIES: &str = "SELECT j.seq, at, digest, input, parsed, sealed
    FROM sessions s JOIN journal j ON session = n WHERE id = ? AND j.seq > ? ORDER BY j.seq";

pub fn entry(row: &Row, vault: &Vault, session: &str, secrets: Secrets) -> Result<Entry> {
    if let (Secrets::Revealed, Some(sealed)) = (secrets, row.get(5)?) {
        return decode(vault.open(&entry_place(session, row.get(0)?), sealed)?);
    }
    let parsed = optional_json(row, 4)?.unwrap_or_default();
    Ok(Entry { at: time(row, 1)?, digest: row.get(2)?, input: json(row, 3)?, parsed })
}

pub const WRITES: &str = "SELECT effect, key, tool, args, at, outcome
    FROM sessions JOIN ledger ON session = n WHERE id = ? ORDER BY effect";

pub fn write(row: &Row) -> Result<Write> {
    Ok(Write {
        effect: EffectId(row.get(0)?),
        key: EffectId(row.get(1)?),
        tool: row.get(2)?,
        args: json(row, 3)?,
        at: time(row, 4)?,
        outcome: optional_json(row, 5)?,
    })
}

pub const ITEMS: &str =
    "SELECT id, agent, effect, opened, content, closure FROM inbox JOIN sessions ON session = n";

pub fn item(row: &Row) -> Result<Item> {
    Ok(Item {
        session: row.get(0)?,
        agent: row.get(1)?,
        effect: EffectId(row.get(2)?),
        opened: time(row, 3)?,
        content: json(row, 4)?,
        closure: optional_json(row, 5)?,
    })
}

pub const TRIGGERS: &str = "SELECT child, id, effect, t.agent, inputs, t.due
    FROM triggers t JOIN sessions ON session = n WHERE t.due <= ? ORDER BY t.due, session, effect";

pub fn trigger(row: &Row, vault: &Vault) -> Result<Trigger> {
    let session: String = row.get(0)?;
    Ok(Trigger {
        inputs: decode(from_column(vault, &inputs_place(&session), row.get(4)?)?)?,
        session,
        parent: row.get(1)?,
        effect: EffectId(row.get(2)?),
        agent: row.get(3)?,
        due: time(row, 5)?,
    })
}

fn time(row: &Row, column: usize) -> Result<Timestamp> {
    Ok(Timestamp::from_millisecond(row.get(column)?)?)
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    decode(row.get::<_, String>(column)?)
}

fn optional_json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<Option<T>> {
    row.get::<_, Option<String>>(column)?.map(decode).transpose()
}
