//! Removes sessions once they have been over for as long as `retention` says.

use std::time::Duration;

use jiff::Timestamp;

use crate::Server;

const MOST_OFTEN: Duration = Duration::from_secs(1);
const LEAST_OFTEN: Duration = Duration::from_secs(600);

pub async fn enforce(app: &Server) {
    let Some(retention) = app.workspace.retention() else { return };
    let enforce = async {
        loop {
            let before = Timestamp::now().checked_sub(retention).unwrap_or(Timestamp::MIN);
            match app.runtime.expire(before).await {
                Ok(0) => {}
                Ok(sessions) => tracing::info!(sessions, "sessions past their retention were erased"),
                Err(error) => tracing::error!(%error, "sessions past their retention could not be erased"),
            }
            tokio::time::sleep((retention.unsigned_abs() / 10).clamp(MOST_OFTEN, LEAST_OFTEN)).await;
        }
    };
    app.stopping.run_until_cancelled(enforce).await;
}
