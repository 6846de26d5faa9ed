//! A process's lease is a lock on a file. The system ends it the moment the process dies, and never sooner.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::vault::random;
use crate::{Error, Lease, Result, create_private_folder};

pub struct Leases {
    folder: PathBuf,
    pub own: Lease,
    _lock: File,
}

impl Leases {
    pub fn take(folder: PathBuf) -> Result<Self> {
        create_private_folder(&folder)?;
        let own = Lease(i64::from_le_bytes(random()?) & i64::MAX);
        let take = || -> io::Result<File> {
            clear_ended(&folder)?;
            // It gets its name once it is locked, so that nobody clears it away in between.
            let file = tempfile::NamedTempFile::new_in(&folder)?;
            file.as_file().lock()?;
            Ok(file.persist(path(&folder, own))?)
        };
        let lock = take().map_err(Error::file(&folder))?;
        Ok(Self { folder, own, _lock: lock })
    }

    pub fn is_alive(&self, lease: Lease) -> Result<bool> {
        let path = path(&self.folder, lease);
        is_locked(&path).map_err(Error::file(&path))
    }
}

impl Drop for Leases {
    fn drop(&mut self) {
        let _ = fs::remove_file(path(&self.folder, self.own));
    }
}

pub fn folder(store: &Path) -> PathBuf {
    super::backup::beside(store, "-leases")
}

/// Whoever has the store open shares this file's lock, and a restore takes it alone.
pub fn gate(store: &Path) -> Result<File> {
    let folder = folder(store);
    create_private_folder(&folder)?;
    File::options()
        .create(true)
        .append(true)
        .read(true)
        .open(folder.join("gate"))
        .map_err(Error::file(&folder))
}

/// Waits for a restore that is in progress.
pub fn enter(store: &Path) -> Result<File> {
    let gate = gate(store)?;
    gate.lock_shared().map_err(Error::file(store))?;
    Ok(gate)
}

fn path(folder: &Path, lease: Lease) -> PathBuf {
    folder.join(format!("{:x}.lease", lease.0))
}

fn is_locked(path: &Path) -> io::Result<bool> {
    match File::open(path).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Ok(false),
        Ok(Err(TryLockError::WouldBlock)) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error),
    }
}

fn clear_ended(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "lease") && !is_locked(&path)? {
            // Another process may have cleared it first.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
