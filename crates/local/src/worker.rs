//! The thread that owns the model, and serves one request at a time.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use onbook_infer::{Error, Runner, Stop};
use onbook_models::ModelError;

use crate::chat::{Chat, Pen};
use crate::files::Source;
use crate::{Progress, respond, understand};

/// How long a failure to load is repeated to callers before loading is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(10);

type Loaded = (Runner, Chat);

/// It is given the model, or why there is none.
type Request = Box<dyn FnOnce(Result<&mut Loaded, &str>) + Send>;
type Chore = Box<dyn FnOnce(&mut Pen) -> Result<(), Error> + Send>;

enum Job {
    Request(Request),
    Idle(Chore),
}

enum Event<T> {
    Text(String),
    Done(Result<T, ModelError>),
}

#[derive(Default)]
struct Signals {
    queued: AtomicUsize,
    closed: AtomicBool,
}

pub struct Worker {
    jobs: mpsc::Sender<Job>,
    signals: Arc<Signals>,
}

impl Worker {
    pub fn start(source: Source, on_progress: Arc<dyn Fn(Progress) + Send + Sync>) -> Self {
        let (jobs, queue) = mpsc::channel();
        let signals = Arc::new(Signals::default());
        let (shared, report) = (signals.clone(), on_progress.clone());
        let thread = std::thread::Builder::new().name("model".to_owned());
        if let Err(cause) = thread.spawn(move || serve(&source, &queue, &shared, &*report)) {
            on_progress(Progress::Failed(format!("the embedded model's thread could not start: {cause}")));
        }
        Self { jobs, signals }
    }

    /// Dropping the future stops the work within one layer of the model.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Pen, &dyn Fn(&str)) -> Result<T, Error> + Send + 'static,
        on_text: &(dyn Fn(&str) + Sync),
    ) -> Result<T, ModelError> {
        let (events, mut received) = tokio::sync::mpsc::unbounded_channel();
        self.send(Job::Request(Box::new(move |loaded| {
            let result = loaded.map_err(ModelError::new).and_then(|(runner, chat)| {
                let say = |text: &str| drop(events.send(Event::Text(text.to_owned())));
                work(&mut Pen { runner, chat, stop: &|| events.is_closed() }, &say)
                    .map_err(|cause| ModelError::new(format!("the embedded model failed: {cause}")))
            });
            drop(events.send(Event::Done(result)));
        })));
        loop {
            match received.recv().await {
                Some(Event::Text(text)) => on_text(&text),
                Some(Event::Done(result)) => return result,
                None => return Err(ModelError::new("the embedded model stopped without an answer")),
            }
        }
    }

    /// Work that gives way as soon as there is any other.
    pub fn when_idle(&self, work: impl FnOnce(&mut Pen) -> Result<(), Error> + Send + 'static) {
        self.send(Job::Idle(Box::new(work)));
    }

    fn send(&self, job: Job) {
        self.signals.queued.fetch_add(1, Relaxed);
        // With no thread the job is dropped, and its caller sees that.
        drop(self.jobs.send(job));
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.signals.closed.store(true, Relaxed);
    }
}

fn serve(source: &Source, queue: &mpsc::Receiver<Job>, signals: &Signals, report: &dyn Fn(Progress)) {
    let closed = || signals.closed.load(Relaxed);
    let attempt = || {
        let loaded = load(source, report, &closed)
            .map_err(|cause| format!("the embedded model `{}` cannot be used: {cause}", source.model));
        if !closed() {
            report(loaded.as_ref().map_or_else(|cause| Progress::Failed(cause.clone()), |_| Progress::Ready));
        }
        (loaded, Instant::now())
    };
    let (mut loaded, mut tried) = attempt();
    for job in queue {
        signals.queued.fetch_sub(1, Relaxed);
        if loaded.is_err() && tried.elapsed() > RETRY_AFTER {
            (loaded, tried) = attempt();
        }
        let served = catch_unwind(AssertUnwindSafe(|| match (job, &mut loaded) {
            (Job::Request(work), loaded) => work(loaded.as_mut().map_err(|cause| cause.as_str())),
            (Job::Idle(work), Ok((runner, chat))) => {
                let stop = || closed() || signals.queued.load(Relaxed) > 0;
                drop(work(&mut Pen { runner, chat, stop: &stop }));
            }
            (Job::Idle(_), Err(_)) => {}
        }));
        // One bad request must not take the model from every other session, nor leave its cache half written.
        if served.is_err() {
            (loaded, tried) = attempt();
        }
    }
}

fn load(source: &Source, report: &dyn Fn(Progress), stop: Stop) -> Result<Loaded, Error> {
    let was_preparing = Cell::new(false);
    let report = &|progress: Progress| {
        let is_preparing = progress == Progress::Preparing;
        if !(was_preparing.replace(is_preparing) && is_preparing) {
            report(progress);
        }
    };
    let mut runner = Runner::open(&source.prepared(report, stop)?)?;
    let chat = Chat::of(&runner.vocabulary)?;
    let pen = Pen { runner: &mut runner, chat: &chat, stop };
    let lessons = understand::LESSONS.into_iter().chain([respond::RESPONSE]).map(|lesson| pen.lesson(lesson));
    let lessons = lessons.collect::<Result<Vec<_>, _>>()?;
    if !lessons.iter().all(|lesson| runner.saved_at(lesson).exists()) {
        report(Progress::Preparing);
        runner.forget_all_but(&lessons);
    }
    lessons.iter().try_for_each(|lesson| runner.remember(lesson, stop))?;
    Ok((runner, chat))
}
