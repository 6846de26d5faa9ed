//! Rows as records.

use jiff::Timestamp;
use onbook_flow::{EffectId, Entry, Json};
use ring::digest::{Context, SHA256};
use rusqlite::Row;
use serde::de::DeserializeOwned;

use super::sealed::{entry_place, from_column, inputs_place};
use crate::vault::Vault;
use crate::{Error, Head, Item, Lease, Result, Secrets, Seq, Trigger, Usage, Write, decode};

pub const HEADS: &str = "SELECT id, agent, version, status, seq, started, updated, due, lease,
    model_calls, input_tokens, output_tokens, cached_tokens FROM sessions";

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
        usage: Usage {
            model_calls: row.get(9)?,
            input_tokens: row.get(10)?,
            output_tokens: row.get(11)?,
            cached_tokens: row.get(12)?,
        },
    })
}

pub const ENTRIES: &str = "SELECT j.seq, at, digest, input, parsed, sealed, checksum
    FROM sessions s JOIN journal j ON session = n WHERE id = ? AND j.seq > ? ORDER BY j.seq";

/// Replay notices an entry that leads to other steps. This notices one whose words or values were changed.
pub fn checksum(session: &str, seq: Seq, at: i64, input: &str, parsed: Option<&str>, sealed: bool) -> u32 {
    let mut hash = Context::new(&SHA256);
    let texts = [session, input, parsed.unwrap_or_default()].map(str::as_bytes);
    [&seq.to_le_bytes()[..], &at.to_le_bytes(), &[sealed.into()]]
        .into_iter()
        .chain(texts)
        .for_each(|part| hash.update(part));
    hash.finish().as_ref()[..4].iter().fold(0, |sum, byte| sum << 8 | u32::from(*byte))
}

pub fn entry(row: &Row, vault: &Vault, session: &str, secrets: Secrets) -> Result<Entry> {
    let (seq, at, digest, input, parsed, sealed, stored) =
        <(Seq, i64, u32, String, Option<String>, Option<Vec<u8>>, u32)>::try_from(row)?;
    if stored != checksum(session, seq, at, &input, parsed.as_deref(), sealed.is_some()) {
        return Err(Error::Damaged(format!("entry {seq} of session {session} has been changed")));
    }
    if let (Secrets::Revealed, Some(sealed)) = (secrets, sealed) {
        return decode(vault.open(&entry_place(session, seq), sealed)?);
    }
    let parsed = parsed.map(decode).transpose()?.unwrap_or_default();
    Ok(Entry { at: Timestamp::from_millisecond(at)?, digest, input: decode(input)?, parsed })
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
