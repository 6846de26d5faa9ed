//! Ranking by meaning. Every fault here ends in `None`, and the search goes on with words alone.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use onbook_models::Embedder;
use rusqlite::{Connection, OptionalExtension, params};
use sha2::{Digest, Sha256};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::index::Index;
use super::{CANDIDATES, Fault, best, blocking};

const BATCH: usize = 64;
const BATCH_PATIENCE: Duration = Duration::from_secs(60);
/// How long passages are left unembedded after the embedder has failed.
const REST: Duration = Duration::from_secs(60);
/// Keeps a query within what embedders take.
const QUERY_BYTES: usize = 4000;

pub(super) struct Meanings {
    embedder: Arc<dyn Embedder>,
    index: Arc<Index>,
    cache: PathBuf,
    /// One for each passage.
    vectors: OnceLock<Vec<Vector>>,
    /// Held while they are being loaded.
    failed_at: Mutex<Option<Instant>>,
}

fn report(fault: impl std::fmt::Display) {
    tracing::warn!(target: onbook_models::COMMAND_LOG, "the model for embeddings failed, so knowledge is searched by words alone: {fault}");
}

impl Meanings {
    pub fn new(embedder: Arc<dyn Embedder>, index: Arc<Index>, cache: PathBuf) -> Arc<Self> {
        Arc::new(Self { embedder, index, cache, vectors: OnceLock::new(), failed_at: Mutex::new(None) })
    }

    pub async fn rank(self: Arc<Self>, query: &str) -> Option<Vec<u32>> {
        let query =
            Some(query[..query.floor_char_boundary(QUERY_BYTES)].trim()).filter(|text| !text.is_empty())?;
        self.vectors().await?;
        let query =
            Vector::new(self.embedder.embed(&[query.to_owned()]).await.map_err(report).ok()?.first()?);
        let ranked = blocking(move || {
            let scores = self.vectors.get().into_iter().flatten().map(|vector| vector.cosine(&query));
            Ok(best((0..).zip(scores), CANDIDATES))
        });
        ranked.await.ok()
    }

    /// Loading runs as a task of its own, so that it goes on when a search stops waiting.
    pub async fn vectors(self: &Arc<Self>) -> Option<&Vec<Vector>> {
        if self.vectors.get().is_none() {
            let this = self.clone();
            let loading = tokio::spawn(async move {
                let mut failed_at = this.failed_at.lock().await;
                if this.vectors.get().is_none() && failed_at.is_none_or(|at| at.elapsed() >= REST) {
                    match this.load().await {
                        Ok(vectors) => drop(this.vectors.set(vectors)),
                        Err(fault) => {
                            report(fault);
                            *failed_at = Some(Instant::now());
                        }
                    }
                }
            });
            loading.await.ok()?;
        }
        self.vectors.get()
    }

    async fn load(self: &Arc<Self>) -> Result<Vec<Vector>, Fault> {
        let this = self.clone();
        let (mut cache, mut vectors, missing) = blocking(move || {
            let cache = open_cache(&this.cache)?;
            let (mut vectors, mut missing) = (Vec::new(), Vec::new());
            for id in 0..this.index.len {
                let passage = this.index.passage(id)?;
                let text = format!("{}\n\n{}", passage.source, passage.text);
                let stored = (cache.prepare_cached("SELECT vector FROM vectors WHERE digest = ?")?)
                    .query_row([this.digest(&text)], |row| row.get(0))
                    .optional()?;
                if stored.is_none() {
                    missing.push((vectors.len(), text));
                }
                vectors.push(Vector::from_bytes(stored.unwrap_or_default()));
            }
            Ok((cache, vectors, missing))
        })
        .await?;

        for batch in missing.chunks(BATCH) {
            let texts: Vec<_> = batch.iter().map(|(_, text)| text.clone()).collect();
            let embedded = timeout(BATCH_PATIENCE, self.embedder.embed(&texts)).await??;
            if embedded.len() != texts.len() {
                return Err("the embedder left out some texts".into());
            }
            let mut rows = Vec::new();
            for ((id, text), numbers) in batch.iter().zip(embedded) {
                vectors[*id] = Vector::new(&numbers);
                rows.push((self.digest(text), vectors[*id].bytes.clone()));
            }
            cache = blocking(move || {
                let transaction = cache.transaction()?;
                for (digest, vector) in rows {
                    transaction
                        .execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", params![digest, vector])?;
                }
                transaction.commit()?;
                Ok(cache)
            })
            .await?;
        }
        Ok(vectors)
    }

    fn digest(&self, text: &str) -> [u8; 32] {
        Sha256::new_with_prefix(self.embedder.name()).chain_update([0]).chain_update(text).finalize().into()
    }
}

fn open_cache(path: &Path) -> rusqlite::Result<Connection> {
    let cache = Connection::open(path)?;
    cache.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
        CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL);",
    )?;
    Ok(cache)
}

/// A direction, in one signed byte for each dimension: a quarter of the memory to hold and to scan.
pub(super) struct Vector {
    bytes: Vec<u8>,
    length: f32,
}

impl Vector {
    fn new(numbers: &[f32]) -> Self {
        let largest = numbers.iter().fold(0.0, |largest, number| number.abs().max(largest));
        Self::from_bytes(
            numbers.iter().map(|number| (number / largest * 127.0).round() as i8 as u8).collect(),
        )
    }

    fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { length: dot(&bytes, &bytes).sqrt(), bytes }
    }

    /// Not positive for vectors that cannot be compared.
    fn cosine(&self, other: &Self) -> f32 {
        if self.bytes.len() != other.bytes.len() {
            return 0.0;
        }
        dot(&self.bytes, &other.bytes) / (self.length * other.length).max(1.0)
    }
}

fn dot(left: &[u8], right: &[u8]) -> f32 {
    let products =
        left.iter().zip(right).map(|(left, right)| i32::from(*left as i8) * i32::from(*right as i8));
    products.fold(0, i32::wrapping_add) as f32
}
