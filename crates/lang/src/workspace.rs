//! Finding agents, and checking what they say of one another.

use std::fs;
use std::path::{Path, PathBuf};

/// The names that an agent's main file may have, the usual one first.
const MAIN_FILES: [&str; 3] = ["agent.yaml", "agent.yml", "agent.json"];

pub(crate) fn main_file(folder: &Path) -> Option<PathBuf> {
    MAIN_FILES.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// The folder that a file is in, which is never the empty path.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Every agent folder at or under `path`, sorted; for an agent's main file, its folder. Hidden folders, `target`
/// and `node_modules` are skipped, and a linked folder counts only if it is itself an agent.
pub fn find_agents(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        let is_main = MAIN_FILES.iter().any(|name| path.ends_with(name));
        return is_main.then(|| folder_of(path).to_owned()).into_iter().collect();
    }
    let mut found = Vec::new();
    let mut pending = vec![(path.to_owned(), true)];
    while let Some((folder, descend)) = pending.pop() {
        for entry in descend.then(|| fs::read_dir(&folder).ok()).flatten().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let skipped =
                name.as_encoded_bytes().starts_with(b".") || name == "target" || name == "node_modules";
            if !skipped
                && let Ok(kind) = entry.file_type()
                && !kind.is_file()
            {
                pending.push((entry.path(), kind.is_dir()));
            }
        }
        if main_file(&folder).is_some() {
            found.push(folder);
        }
    }
    found.sort();
    found
}

/// Checks that each `trigger` and `handoff` names one of `agents` (each with its folder), and supplies its inputs.
pub fn check_links(_agents: &[(&Path, &onbook_flow::Flow)]) -> crate::Diagnostics {
    todo!()
}
