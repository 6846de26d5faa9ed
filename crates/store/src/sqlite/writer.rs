//! The thread that writes. All that queued up during one transaction goes into the next, and shares its sync.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rusqlite::Connection;
use tokio::sync::oneshot;

use crate::{Error, Result};

const LARGEST_GROUP: usize = 512;
/// After a group of this many, more is surely on its way, and waiting a moment for it saves syncs. A lone caller
/// never waits.
const CROWD: usize = 3;
const LINGER: Duration = Duration::from_millis(1);

trait Job: Send {
    /// It runs again if its group is rolled back.
    fn run(&mut self, db: &Connection) -> Result<()>;
    fn finish(self: Box<Self>, committed: Result<()>);
}

struct Queued<F, T> {
    work: F,
    result: Option<T>,
    reply: oneshot::Sender<Result<T>>,
}

impl<F: Fn(&Connection) -> Result<T> + Send, T: Send> Job for Queued<F, T> {
    fn run(&mut self, db: &Connection) -> Result<()> {
        self.result = Some((self.work)(db)?);
        Ok(())
    }

    fn finish(self: Box<Self>, committed: Result<()>) {
        let Self { result, reply, .. } = *self;
        let _ = reply.send(committed.and_then(|()| result.ok_or_else(stopped)));
    }
}

pub struct Writer {
    queue: Option<mpsc::Sender<Box<dyn Job>>>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub fn start(db: Connection) -> Result<Self> {
        let (queue, jobs) = mpsc::channel::<Box<dyn Job>>();
        let serve = move || {
            while let Ok(first) = jobs.recv() {
                let group: Vec<_> = [first].into_iter().chain(jobs.try_iter()).take(LARGEST_GROUP).collect();
                let is_crowded = (CROWD..LARGEST_GROUP).contains(&group.len());
                commit_group(&db, group);
                if is_crowded {
                    thread::sleep(LINGER);
                }
            }
        };
        let thread = thread::Builder::new().name("store".to_owned()).spawn(serve);
        let thread = thread.map_err(|error| Error::Database(error.to_string()))?;
        Ok(Self { queue: Some(queue), thread: Some(thread) })
    }

    /// Runs `work` in a transaction, and returns once that is on disk.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl Fn(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        let queue = self.queue.as_ref().ok_or_else(stopped)?;
        queue.send(Box::new(Queued { work, result: None, reply })).map_err(|_| stopped())?;
        answer.await.map_err(|_| stopped())?
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.queue = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn stopped() -> Error {
    Error::Database("its writer has stopped".to_owned())
}

/// If the group fails, each job is tried alone, so that one cannot fail the others.
fn commit_group(db: &Connection, mut group: Vec<Box<dyn Job>>) {
    let together = group.len() > 1 && transact(db, &mut group).is_ok();
    for mut job in group {
        let committed = if together { Ok(()) } else { transact(db, std::slice::from_mut(&mut job)) };
        job.finish(committed);
    }
}

fn transact(db: &Connection, jobs: &mut [Box<dyn Job>]) -> Result<()> {
    let execute = |sql| db.prepare_cached(sql)?.execute([]).map(drop).map_err(Error::from);
    execute("BEGIN IMMEDIATE")?;
    let result = jobs.iter_mut().try_for_each(|job| job.run(db)).and_then(|()| execute("COMMIT"));
    if !db.is_autocommit() {
        execute("ROLLBACK")?;
    }
    result
}
