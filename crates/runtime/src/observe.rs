//! What operators are told of turns: log lines, spans and metrics.
//!
//! Only ids and the script's own names are given out. A failure's words are not, since they may quote a user.

use onbook_engine::Trace;
use onbook_flow::{Flow, Input, Outcome, Status, Tool};
use onbook_models::{OPERATIONS_LOG, Usage};
use onbook_store::Change;
use tracing::Span;
use tracing::field::Empty;

use crate::{Error, Result, Runtime, Step};

pub fn turn_span(session: &str, flow: &Flow) -> Span {
    tracing::info_span!(
        "turn",
        otel.name = format_args!("invoke_agent {}", flow.name),
        otel.status_code = Empty,
        gen_ai.operation.name = "invoke_agent",
        gen_ai.provider.name = "onbook",
        gen_ai.agent.name = flow.name,
        gen_ai.conversation.id = session,
        "error.type" = Empty,
    )
}

pub fn tool_span(tool: &Tool, key: &str) -> Span {
    tracing::info_span!(
        "tool",
        otel.name = format_args!("execute_tool {}", tool.name),
        otel.status_code = Empty,
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = tool.name,
        gen_ai.tool.call.id = key,
        onbook.tool.outcome = Empty,
        "error.type" = Empty,
    )
}

fn mark_failed(span: &Span, kind: &str) {
    span.record("error.type", kind).record("otel.status_code", "error");
}

impl Runtime {
    /// Within the turn's span. `was` is the status before the step.
    pub(crate) fn observe_step(&self, session: &str, was: Status, step: &Step) {
        let (agent, seq) = (step.flow.name.as_str(), step.seq);
        if seq == 1 {
            self.metrics().started(agent);
            tracing::debug!(target: OPERATIONS_LOG, session, agent, "a session has started");
        }
        match step.entry.input {
            Input::Outage { .. } => {
                tracing::warn!(target: OPERATIONS_LOG, session, agent, seq, "a turn got no answer from a model");
                mark_failed(&Span::current(), "outage");
            }
            Input::Restarted => {
                tracing::warn!(target: OPERATIONS_LOG, session, agent, seq, "a turn that was cut short is taken up");
            }
            _ => {}
        }
        for trace in &step.trace {
            if let Trace::Unknown(tool) = trace {
                let tool = &step.flow[*tool].name;
                tracing::error!(target: OPERATIONS_LOG, session, agent, seq, tool, "a write's outcome is unknown");
            }
        }
        if !step.status.is_over() || was.is_over() {
            return;
        }
        self.metrics().over(agent, step.status);
        if step.status == Status::Failed {
            tracing::error!(target: OPERATIONS_LOG, session, agent, seq, "a session has failed; `onbook replay` says why");
            mark_failed(&Span::current(), "session_failed");
        } else {
            tracing::debug!(target: OPERATIONS_LOG, session, agent, "a session has ended");
        }
    }

    pub(crate) fn observe_call(
        &self,
        span: &Span,
        session: &str,
        flow: &Flow,
        tool: &Tool,
        outcome: &Outcome,
    ) {
        let (agent, tool) = (flow.name.as_str(), tool.name.as_str());
        let (outcome, failure) = match outcome {
            Outcome::Succeeded(_) => ("succeeded", None),
            Outcome::Failed(failure) => ("failed", Some(failure)),
            Outcome::Unknown(failure) => ("unknown", Some(failure)),
        };
        self.metrics().tool_call(agent, tool, outcome);
        span.record("onbook.tool.outcome", outcome);
        if let Some(failure) = failure {
            let (kind, status) = (failure.kind.as_str(), failure.status);
            tracing::warn!(target: OPERATIONS_LOG, session, agent, tool, outcome, kind, status, "a tool did not succeed");
            mark_failed(span, kind);
        }
    }

    /// Counts the calls, and gives what adds them to their session's usage.
    pub(crate) fn spent(&self, usage: &Usage) -> Option<Change> {
        usage.calls.iter().for_each(|call| self.metrics().model_call(call));
        // However wild a provider's figures are, a session's sums cannot overflow.
        let (tokens, bounded) = (usage.tokens(), |count| i64::from(u32::try_from(count).unwrap_or(u32::MAX)));
        (!usage.calls.is_empty()).then(|| {
            Change::Spent(onbook_store::Usage {
                model_calls: bounded(usage.calls.len() as u64),
                input_tokens: bounded(tokens.input),
                output_tokens: bounded(tokens.output),
                cached_tokens: bounded(tokens.cached),
            })
        })
    }

    /// Refuses another model call to a session that has spent `limits.tokens`.
    pub(crate) async fn check_budget(&self, session: &str) -> Result<()> {
        let Some(limit) = self.0.token_limit else { return Ok(()) };
        let usage = self.head(session).await?.usage;
        if (usage.input_tokens + usage.output_tokens).unsigned_abs() < limit {
            return Ok(());
        }
        tracing::warn!(target: OPERATIONS_LOG, session, limit, "a session has spent its tokens");
        Err(Error::Model(format!("the session has spent its {limit} tokens (`limits.tokens`)")))
    }
}
