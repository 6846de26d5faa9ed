//! The limits on what is read. Each can be changed through its environment variable.

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    variable: &'static str,
    pub value: usize,
}

impl Limit {
    fn from_env(variable: &'static str, default: usize) -> Self {
        let value = std::env::var(variable).ok().and_then(|text| text.trim().parse().ok());
        Self { variable, value: value.unwrap_or(default) }
    }

    pub fn file_bytes() -> Self {
        Self::from_env("ONBOOK_MAX_FILE_BYTES", 8 << 20)
    }

    pub fn nesting() -> Self {
        Self::from_env("ONBOOK_MAX_NESTING", 64)
    }

    /// What aliases add to a file when they are written out.
    pub fn alias_bytes() -> Self {
        Self::from_env("ONBOOK_MAX_ALIAS_BYTES", 2 << 20)
    }

    pub fn hint(self) -> String {
        format!("set {} to raise the limit", self.variable)
    }
}
