//! Records and the audit trail.

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::append::execute;
use super::sealed::{from_column, to_column};
use crate::vault::Vault;
use crate::{Audit, Result, Stored, encode};

pub const ONE: &str =
    "SELECT name, value FROM records WHERE kind = ?1 AND name = ?2 AND (expires IS NULL OR expires > ?3)";
pub const MANY: &str = "SELECT name, value FROM records
    WHERE kind = ?1 AND name BETWEEN ?2 AND ?2 || char(1114111) AND (expires IS NULL OR expires > ?3) ORDER BY name";

pub fn place(kind: &str, name: &str) -> String {
    format!("the {kind} {name}")
}

pub fn read(row: &Row, vault: &Vault, kind: &str) -> Result<(String, Vec<u8>)> {
    let name: String = row.get(0)?;
    let json = from_column(vault, &place(kind, &name), row.get(1)?)?;
    Ok((name, json))
}

pub fn put(db: &Connection, vault: &Vault, stored: &Stored, replace: bool) -> Result<bool> {
    execute(db, "DELETE FROM records WHERE expires <= ?", [Timestamp::now().as_millisecond()])?;
    let value = to_column(vault, &place(stored.kind, &stored.name), stored.json.clone(), stored.secret)?;
    let sql = if replace {
        "REPLACE INTO records VALUES (?, ?, ?, ?)"
    } else {
        "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)"
    };
    Ok(execute(
        db,
        sql,
        params![stored.kind, stored.name, value, stored.expires.map(Timestamp::as_millisecond)],
    )? > 0)
}

pub fn swap(db: &Connection, vault: &Vault, stored: &Stored, was: &[u8]) -> Result<bool> {
    let key = params![stored.kind, stored.name, Timestamp::now().as_millisecond()];
    let mut select = db.prepare_cached(ONE)?;
    let found = select.query_and_then(key, |row| read(row, vault, stored.kind))?.next().transpose()?;
    Ok(found.is_some_and(|(_, json)| json == was) && put(db, vault, stored, true)?)
}

pub fn audit(db: &Connection, audit: &Audit) -> Result<usize> {
    execute(db, "INSERT INTO audit (event) VALUES (?)", [encode(audit)?])
}
