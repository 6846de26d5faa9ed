//! Opening the database, and creating it.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use crate::{Error, Result};

const FORMAT: u32 = 1;
/// "ONBK".
const APPLICATION: u32 = 0x4f4e_424b;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub fn connect(path: &Path) -> Result<Connection> {
    let connect = || -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(path, flags)?;
        super::gaps::zero_on_write(&db)?;
        db.busy_timeout(LONGEST_WAIT)?;
        db.set_prepared_statement_cache_capacity(48);
        db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")?;
        Ok(db)
    };
    connect().map_err(Error::file(path))
}

/// Creates the tables in an empty database, and refuses one that is not ours to use.
pub fn prepare(db: &mut Connection, path: &Path) -> Result<()> {
    if is_ready(db, path)? {
        return Ok(());
    }
    use_wal(db)?;
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if !is_ready(&transaction, path)? {
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.pragma_update(None, "application_id", APPLICATION)?;
        transaction.pragma_update(None, "user_version", FORMAT)?;
    }
    Ok(transaction.commit()?)
}

pub fn is_ready(db: &Connection, path: &Path) -> Result<bool> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    match db.query_row(sql, [], |row| <(u32, u32, u32)>::try_from(row)).map_err(Error::file(path))? {
        (0, 0, 0) => Ok(false),
        (APPLICATION, FORMAT, _) => Ok(true),
        (APPLICATION, found, _) if found > FORMAT => Err(Error::NewerFormat { found, known: FORMAT }),
        _ => Err(Error::file(path)("this database is not an Onbook store")),
    }
}

/// SQLite does not wait for this lock itself, and two processes may be creating the store at once.
pub fn use_wal(db: &Connection) -> Result<()> {
    let started = Instant::now();
    loop {
        match db.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < LONGEST_WAIT =>
            {
                std::thread::sleep(Duration::from_millis(2));
            }
            result => return Ok(result?),
        }
    }
}
