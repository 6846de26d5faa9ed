use onbook_lang::Diagnostics;

use crate::Review;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No such version or tool.
    #[error("{0}")]
    NotFound(String),
    /// What was given cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// It cannot be done as things stand.
    #[error("{0}")]
    Conflict(String),
    /// Nothing was activated. There is a review for each version that was to be.
    #[error("activation is refused until what is listed has been done")]
    Refused(Vec<Review>),
    #[error(transparent)]
    Runtime(#[from] onbook_runtime::Error),
}

impl From<onbook_store::Error> for Error {
    fn from(error: onbook_store::Error) -> Self {
        Self::Runtime(error.into())
    }
}

impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::Runtime(diagnostics.into())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Runtime(error.into())
    }
}

/// Adds the nearest of the known names, if one is near.
pub fn unknown(message: String, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let hint = onbook_lang::suggest(name, known);
    hint.map_or_else(|| message.clone(), |hint| format!("{message}; {hint}"))
}
