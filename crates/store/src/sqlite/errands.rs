//! The queue of errands. Only the first of each session and connection has a time at which it is due.

use jiff::Timestamp;
use onbook_flow::EffectId;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::append::{execute, file};
use crate::{Attempt, Content, Errand, Lease, Result};

/// Notices that no effect made are numbered from here, out of the way of a session's own effects.
const FIRST_NOTICE: u32 = 1_000_000_000;

pub const DUE: &str = "SELECT number, id, agent, via, task, queued, attempts, e.lease
    FROM errands e JOIN sessions ON session = n
    WHERE e.due <= ?1 AND e.lease IS NOT ?2 AND (via IN (SELECT value FROM json_each(?3)) OR queued < ?4)
    ORDER BY e.due LIMIT ?5";

pub const RECEIPT: &str =
    "SELECT receipt FROM sessions JOIN receipts ON session = n WHERE id = ? AND effect = ?";

pub fn read(row: &Row) -> Result<Errand> {
    Ok(Errand {
        number: row.get(0)?,
        session: row.get(1)?,
        agent: row.get(2)?,
        via: row.get(3)?,
        task: row.get(4)?,
        queued: Timestamp::from_millisecond(row.get(5)?)?,
        attempts: row.get(6)?,
        lease: row.get::<_, Option<i64>>(7)?.map(Lease),
    })
}

pub fn queue(db: &Connection, session: i64, at: i64, via: &str, task: &str) -> Result<usize> {
    let sql = "INSERT INTO errands (session, via, task, queued, due)
               VALUES (?1, ?2, ?3, ?4, iif(EXISTS (SELECT 1 FROM errands WHERE session = ?1 AND via = ?2), NULL, ?4))";
    execute(db, sql, params![session, via, task, at])
}

pub fn claim(db: &Connection, errand: &Errand, own: Lease) -> Result<bool> {
    let sql = "UPDATE errands SET lease = ?, attempts = attempts + 1 WHERE number = ? AND attempts = ? AND lease IS ?";
    let seen = errand.lease.map(|lease| lease.0);
    Ok(execute(db, sql, params![own.0, errand.number, errand.attempts, seen])? > 0)
}

/// Does nothing if the session has been erased meanwhile.
pub fn finish(db: &Connection, number: i64, attempt: &Attempt) -> Result<()> {
    let mut select = db.prepare_cached("SELECT session, via FROM errands WHERE number = ?")?;
    let found = select.query_row([number], |row| <(i64, String)>::try_from(row)).optional()?;
    let Some((session, via)) = found else { return Ok(()) };
    if let Some((effect, receipt)) = &attempt.receipt {
        execute(db, "REPLACE INTO receipts VALUES (?, ?, ?)", params![session, effect.0, receipt])?;
    }
    if let Some(notice) = &attempt.notice {
        let sql = "SELECT coalesce(max(effect) + 1, ?2) FROM inbox WHERE session = ?1 AND effect >= ?2";
        let free = EffectId(db.query_row(sql, params![session, FIRST_NOTICE], |row| row.get(0))?);
        file(db, session, free, Timestamp::now().as_millisecond(), &Content::notice(notice.clone()))?;
    }
    if let Some(again) = attempt.again {
        let sql = "UPDATE errands SET due = ?, lease = NULL WHERE number = ?";
        return execute(db, sql, params![again.as_millisecond(), number]).map(drop);
    }
    execute(db, "DELETE FROM errands WHERE number = ?", [number])?;
    let sql = "UPDATE errands SET due = queued
               WHERE number = (SELECT min(number) FROM errands WHERE session = ? AND via = ?)";
    execute(db, sql, params![session, via]).map(drop)
}
