//! The operator's side of a tool: one entry of `connections:` in onbook.yaml.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Connection {
    Http {
        base_url: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
    },
    Smtp {
        url: String,
        from: String,
    },
}

impl Connection {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Http { .. } => "http",
            Self::Smtp { .. } => "smtp",
        }
    }
}

/// Any part of a URL or a header may be a credential, so only the kind is shown.
impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("kind", &self.kind()).finish_non_exhaustive()
    }
}
