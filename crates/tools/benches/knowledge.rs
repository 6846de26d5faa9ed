//! Times searches of 10,000 pages, whose words follow Zipf's law. Fails if one takes over 20 ms.

#[path = "../tests/tools/fixtures.rs"]
mod fixtures;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use onbook_flow::{Outcome, Tool};
use onbook_models::{Embedder, ModelError};
use onbook_tools::Tools;
use serde_json::json;

const FILES: usize = 1000;
const PAGES_A_FILE: usize = 10;
const WORDS_A_PAGE: usize = 500;
const VOCABULARY: f64 = 100_000.0;
const DIMENSIONS: usize = 1536;
const RUNS: usize = 10;
const TARGET: Duration = Duration::from_millis(20);

struct Random(u64);

impl Random {
    fn fraction(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn text(&mut self, count: usize) -> String {
        words((0..count).map(|_| VOCABULARY.powf(self.fraction()) as usize))
    }
}

/// The words of these ranks. None is an English filler word, so a query keeps even the commonest.
fn words(ranks: impl IntoIterator<Item = usize>) -> String {
    let mut text = String::new();
    for mut rank in ranks {
        text.push('z');
        while rank > 0 {
            text.extend([b"bdfgklmnprtv"[rank % 12] as char, b"aiou"[rank / 12 % 4] as char]);
            rank /= 48;
        }
        text.push(' ');
    }
    text
}

/// Answers at once, so that only the search is timed.
struct Noise;

#[async_trait::async_trait]
impl Embedder for Noise {
    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError> {
        let vector = |text: &String| {
            let mut random = Random(text.bytes().fold(0, |seed, byte| seed.rotate_left(5) ^ u64::from(byte)));
            (0..DIMENSIONS).map(|_| random.fraction() as f32 - 0.5).collect()
        };
        Ok(texts.iter().map(vector).collect())
    }

    fn name(&self) -> &str {
        "noise"
    }
}

async fn best_time(tools: &Tools, tool: &Tool, query: &str) -> Duration {
    let call = fixtures::call(json!({ "query": query }));
    let mut best = Duration::MAX;
    for _ in 0..RUNS {
        let started = Instant::now();
        let outcome = tools.call(tool, &call, "").await;
        best = best.min(started.elapsed());
        assert!(matches!(&outcome, Outcome::Succeeded(found) if found[4].is_object()), "{outcome:?}");
    }
    best
}

#[tokio::main]
async fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised.
    if !std::env::args().any(|arg| arg == "--bench") {
        return ExitCode::SUCCESS;
    }
    let mut random = Random(1);
    let mut page = |_| format!("# {}\n\n{}\n\n", random.text(4), random.text(WORDS_A_PAGE));
    let files: Vec<(_, String)> =
        (0..FILES).map(|file| (format!("{file}.md"), (0..PAGES_A_FILE).map(&mut page).collect())).collect();
    let folder = tempfile::tempdir().unwrap();
    let tool = fixtures::knowledge_tool(folder.path(), &files);
    let flow = fixtures::flow(std::slice::from_ref(&tool));
    let queries = [
        ("3 rare words", words([5000, 9000, 20_000])),
        ("the 10 commonest words", words(1..=10)),
        ("a question of 15 words", random.text(15)),
        ("a question of 200 words", random.text(200)),
        ("the 200 commonest words", words(1..=200)),
    ];

    let mut slowest = Duration::ZERO;
    for (mode, embedder) in [("full text", None), ("with embeddings", Some(Arc::new(Noise) as _))] {
        let tools =
            Tools::new(Default::default(), folder.path().into(), embedder, Default::default()).unwrap();
        for occasion in ["first", "again"] {
            let started = Instant::now();
            tools.prepare(&flow, folder.path()).await.unwrap();
            println!("{mode}, prepare {occasion}: {:.1?}", started.elapsed());
        }
        for (name, query) in &queries {
            let time = best_time(&tools, &tool, query).await;
            println!("{mode}, {name}: {time:.1?}");
            slowest = slowest.max(time);
        }
    }
    println!("slowest search of {} pages: {slowest:.1?} (target {TARGET:?})", FILES * PAGES_A_FILE);
    if slowest < TARGET { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
