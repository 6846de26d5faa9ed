//! What differs between two sets of an agent's files.

use std::collections::BTreeSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use similar::TextDiff;

use crate::Files;

/// After this long on one file, a diff that is right but not the shortest will do.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Serialize, JsonSchema)]
pub struct FileDiff {
    pub path: String,
    pub change: Change,
    /// A unified diff. Null for a file that is not text.
    pub diff: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Added,
    Removed,
    Changed,
}

impl Files {
    /// In order of path.
    pub fn diff(&self, to: &Self) -> Vec<FileDiff> {
        let paths: BTreeSet<&String> = self.0.keys().chain(to.0.keys()).collect();
        let differs = |path: &&String| self.0.get(*path) != to.0.get(*path);
        let diff = |path: &String| {
            let (old, new) = (self.0.get(path), to.0.get(path));
            let (change, from, to) = match (old, new) {
                (None, _) => (Change::Added, "/dev/null".to_owned(), format!("b/{path}")),
                (_, None) => (Change::Removed, format!("a/{path}"), "/dev/null".to_owned()),
                _ => (Change::Changed, format!("a/{path}"), format!("b/{path}")),
            };
            let [old, new] =
                [old, new].map(|bytes| bytes.map_or(Some(""), |bytes| str::from_utf8(bytes).ok()));
            let diff = old.zip(new).map(|(old, new)| {
                TextDiff::configure()
                    .timeout(PATIENCE)
                    .diff_lines(old, new)
                    .unified_diff()
                    .header(&from, &to)
                    .to_string()
            });
            FileDiff { path: path.clone(), change, diff }
        };
        paths.into_iter().filter(differs).map(diff).collect()
    }
}
