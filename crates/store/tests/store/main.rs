//! The conformance suite, run on each store, and what is particular to SQLite.

mod conformance;
mod fixtures;
mod operating;
mod sqlite;

conformance::suite!(on_sqlite, crate::fixtures::SqliteFolder::new());
