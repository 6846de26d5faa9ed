//! What a run of tests found.

use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Report {}

impl Report {
    /// Whether there were tests, every file could be read, and every test passed.
    pub fn passed(&self) -> bool {
        todo!()
    }

    /// For a terminal. The last line is `N passed, N failed`.
    pub fn render(&self, _color: bool) -> String {
        todo!()
    }
}
