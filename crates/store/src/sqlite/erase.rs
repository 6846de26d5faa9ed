//! Erasing sessions while turns go on. The work is in proportion to the sessions, never to the store.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::append::{execute, locate};
use super::{open, registry};
use crate::{Audit, Error, Result, Swept};

/// Sessions in one transaction, and so the most that a turn waits behind.
pub const BATCH: usize = 64;
/// The longest that one attempt to empty the log keeps writers out while it waits for readers.
const ATTEMPT: Duration = Duration::from_millis(20);
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(30);

/// Whether there was such a session.
pub fn delete(db: &Connection, session: &str, audit: Option<&Audit>) -> Result<bool> {
    let Some((n, _)) = locate(db, session)? else { return Ok(false) };
    for table in ["journal", "snapshots", "deliveries", "ledger", "inbox", "triggers", "errands", "receipts"]
    {
        execute(db, &format!("DELETE FROM {table} WHERE session = ?"), [n])?;
    }
    execute(db, "DELETE FROM sessions WHERE n = ?", [n])?;
    if let Some(audit) = audit {
        registry::audit(db, &Audit { subject: session.to_owned(), ..audit.clone() })?;
    }
    Ok(true)
}

/// Sessions are numbered as they start, so the walk ends at a batch that all started after `before`.
pub fn sweep(db: &Connection, before: Timestamp, from: i64) -> Result<Swept> {
    let sql = "SELECT n, id, started < ?1, status IN ('ended', 'failed') AND lease IS NULL AND updated < ?1
                   AND NOT EXISTS (SELECT 1 FROM triggers WHERE session = n)
                   AND NOT EXISTS (SELECT 1 FROM errands WHERE session = n)
               FROM sessions WHERE n > ?2 ORDER BY n LIMIT ?3";
    let batch: Vec<(i64, String, bool, bool)> = db
        .prepare_cached(sql)?
        .query_map(params![before.as_millisecond(), from, BATCH as i64], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    let next = batch.last().map(|(n, ..)| *n).filter(|_| batch.iter().any(|(_, _, is_old, _)| *is_old));
    let erased: Vec<String> =
        batch.into_iter().filter(|(.., is_over)| *is_over).map(|(_, id, ..)| id).collect();
    erased.iter().try_for_each(|id| delete(db, id, None).map(drop))?;
    Ok(Swept { erased, next })
}

/// The log holds pages as they were before rows were deleted. This moves the latest to the database, and cuts it off.
pub async fn empty_log(path: PathBuf) -> Result<()> {
    let empty = move || {
        let (db, started) = (open::connect(&path)?, Instant::now());
        db.busy_timeout(ATTEMPT)?;
        let is_blocked =
            |mode| db.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| row.get::<_, bool>(0));
        // The passive one does most of the copying, and keeps nobody waiting.
        while is_blocked("PASSIVE").and_then(|_| is_blocked("TRUNCATE"))? {
            if started.elapsed() > PATIENCE {
                return Err(Error::Database(
                    "the sessions are deleted, but a backup or another program is reading the store, so their bytes \
                     stay in its files until the next erasure"
                        .to_owned(),
                ));
            }
            std::thread::sleep(BETWEEN_ATTEMPTS);
        }
        Ok(())
    };
    tokio::task::spawn_blocking(empty).await.map_err(|error| Error::Database(error.to_string()))?
}
