/// Why a model gave no answer: one line that names the cause and the fix, and never a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(String);

impl ModelError {
    pub fn new(cause: impl std::fmt::Display) -> Self {
        let cause = cause.to_string();
        let words =
            cause.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        Self(words.collect::<Vec<_>>().join(" "))
    }
}
