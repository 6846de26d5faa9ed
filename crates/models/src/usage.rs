//! What calls to models cost, for budgets, metrics and traces. Nothing here holds a prompt, an answer or a key.

use std::cell::RefCell;
use std::ops::AddAssign;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::Span;
use tracing::field::Empty;

use crate::{ModelError, Provider};

tokio::task_local! {
    static METER: RefCell<Usage>;
}

/// As the provider counts them; 0 where it does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// The whole prompt, cached or not.
    pub input: u64,
    /// With the model's reasoning.
    pub output: u64,
    /// The part of `input` that was read from the provider's cache.
    pub cached: u64,
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cached = self.cached.saturating_add(other.cached);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Understand,
    Respond,
    Embed,
}

impl Operation {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Understand => "understand",
            Self::Respond => "respond",
            Self::Embed => "embed",
        }
    }
}

/// One call to one model, with all of its attempts. A fallback's is another call.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelCall {
    pub provider: Provider,
    pub model: Arc<str>,
    pub operation: Operation,
    pub tokens: Tokens,
    pub elapsed: Duration,
    /// `false` if it failed or was cancelled.
    pub answered: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// In the order that they ended.
    pub calls: Vec<ModelCall>,
}

impl Usage {
    pub fn tokens(&self) -> Tokens {
        let mut total = Tokens::default();
        self.calls.iter().for_each(|call| total += call.tokens);
        total
    }
}

/// Runs `future`, and lists the calls to models that it made. An enclosing meter gets them too. Calls from tasks
/// that it spawns are not seen.
pub async fn metered<F: Future>(future: F) -> (F::Output, Usage) {
    let counted = async { (future.await, METER.with(RefCell::take)) };
    let (output, usage) = METER.scope(RefCell::default(), counted).await;
    let _ = METER.try_with(|outer| outer.borrow_mut().calls.extend_from_slice(&usage.calls));
    (output, usage)
}

/// A call in progress. It is a span under OpenTelemetry's GenAI conventions, and is metered when it is dropped.
pub struct Tally {
    call: ModelCall,
    span: Span,
    started: Instant,
    error: &'static str,
}

impl Tally {
    pub fn start(provider: Provider, model: Arc<str>, operation: Operation) -> Self {
        let (kind, vendor) = (
            match (operation, provider) {
                (Operation::Embed, _) => "embeddings",
                (_, Provider::Gemini) => "generate_content",
                _ => "chat",
            },
            if provider == Provider::Gemini { "gcp.gemini" } else { provider.as_str() },
        );
        let span = tracing::info_span!(
            "model",
            otel.name = format_args!("{kind} {model}"),
            otel.kind = "client",
            otel.status_code = Empty,
            gen_ai.operation.name = kind,
            gen_ai.provider.name = vendor,
            gen_ai.request.model = &*model,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            gen_ai.usage.cache_read.input_tokens = Empty,
            "error.type" = Empty,
            onbook.operation = operation.as_str(),
        );
        let (tokens, elapsed) = Default::default();
        let call = ModelCall { provider, model, operation, tokens, elapsed, answered: false };
        Self { call, span, started: Instant::now(), error: "cancelled" }
    }

    pub fn add(&mut self, tokens: Tokens) {
        self.call.tokens += tokens;
    }

    /// Passes `result` on. An error's words stay out of the span, since a server may have quoted the prompt.
    pub fn end<T>(mut self, result: Result<T, ModelError>) -> Result<T, ModelError> {
        (self.call.answered, self.error) = (result.is_ok(), "model_error");
        result
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        self.call.elapsed = self.started.elapsed();
        // OpenTelemetry's integers are signed.
        let signed = |count| i64::try_from(count).unwrap_or(i64::MAX);
        let Tokens { input, output, cached } = self.call.tokens;
        self.span.record("gen_ai.usage.input_tokens", signed(input));
        self.span.record("gen_ai.usage.output_tokens", signed(output));
        self.span.record("gen_ai.usage.cache_read.input_tokens", signed(cached));
        if !self.call.answered {
            self.span.record("error.type", self.error).record("otel.status_code", "error");
        }
        let _ = METER.try_with(|meter| meter.borrow_mut().calls.push(self.call.clone()));
    }
}
