//! Showing the embedded model's one-time download.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use onbook_runtime::{OnProgress, Progress};

use crate::output::note;

const BAR: &str = "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left";

/// Long enough for the model's thread to have found whether it must download.
const GLANCE: Duration = Duration::from_millis(20);

static SETTING_UP: AtomicBool = AtomicBool::new(false);

/// Waits out a first-time download, whose bar would draw over a line that is being typed.
pub async fn wait_for_set_up() {
    tokio::time::sleep(GLANCE).await;
    while SETTING_UP.load(Ordering::Relaxed) {
        tokio::time::sleep(GLANCE).await;
    }
}

pub fn show() -> OnProgress {
    // The bar, and whether anything has been announced that must be followed by word that it is over.
    let state = Mutex::new((None::<ProgressBar>, false));
    Arc::new(move |progress| {
        let (bar, announced) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Progress::Downloading { model, done, total } = progress {
            let begin = || {
                note(format_args!(
                    "Downloading the embedded model, {model} ({}). This happens once.",
                    DecimalBytes(total)
                ));
                ProgressBar::new(total)
                    .with_style(ProgressStyle::with_template(BAR).unwrap_or(ProgressStyle::default_bar()))
            };
            *announced = true;
            return bar.get_or_insert_with(begin).set_position(done);
        }
        bar.take().inspect(ProgressBar::finish_and_clear);
        match progress {
            Progress::Preparing => note("Preparing the embedded model. This happens once."),
            Progress::Ready if *announced => {
                note("The embedded model is ready, and from now on works offline.")
            }
            Progress::Failed(ref cause) => note(format_args!("error: {cause}")),
            _ => {}
        }
        *announced = progress == Progress::Preparing;
        SETTING_UP.store(matches!(progress, Progress::Absent | Progress::Preparing), Ordering::Relaxed);
    })
}
