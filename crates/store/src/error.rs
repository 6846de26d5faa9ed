use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    #[error("the store is in format {found}, and this Onbook reads up to format {known}: upgrade Onbook")]
    NewerFormat { found: u32, known: u32 },
    #[error("the store failed: {0}")]
    Database(String),
    #[error("the store holds a record that cannot be read: {0}")]
    Damaged(String),
    #[error("{0}")]
    Key(String),
}

impl Error {
    pub(crate) fn file<E: ToString>(path: &Path) -> impl FnOnce(E) -> Self {
        move |problem| Self::File { path: path.to_owned(), problem: problem.to_string() }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<jiff::Error> for Error {
    fn from(error: jiff::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}
