//! The options that every command takes.

use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use tokio::time::Instant;

use super::Failure;
use crate::app::{App, Readiness, StoreChoice};
use crate::clock::SystemClock;
use crate::service::Service;
use crate::settings::{LiveSettings, Settings};
use crate::store::dynamodb::TablePrefix;
use crate::store::{LedgerState, StoreError};
use crate::telemetry::Metrics;

pub(super) const GIVE_SETTINGS: &str =
    "give the settings with --settings, PAYONCE_SETTINGS or PAYONCE_SETTINGS_JSON";
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const PATIENCE_IF_BUSY: Duration = Duration::from_secs(20);
/// Short, since the usual cause is a mistyped address.
const PATIENCE_IF_SILENT: Duration = Duration::from_secs(1);

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(super) struct Options {
    /// Where the ledger is: `dynamodb`, `embedded:DIR` or a `postgres://` URL
    // A plain string, because clap would print a value that fails to parse, password and all.
    #[arg(long, global = true, env = "PAYONCE_STORE", hide_env_values = true)]
    #[arg(default_value = "embedded:.payonce")]
    store: String,

    /// What the DynamoDB tables' names start with
    #[arg(long, global = true, env = "PAYONCE_TABLE_PREFIX", value_name = "PREFIX")]
    #[arg(default_value = TablePrefix::DEFAULT)]
    pub(super) table_prefix: TablePrefix,

    /// A JSON settings file, or the ARN of a Secrets Manager secret that holds one. Or put the JSON
    /// itself in PAYONCE_SETTINGS_JSON
    #[arg(long, global = true, env = "PAYONCE_SETTINGS", hide_env_values = true)]
    #[arg(value_name = "PATH|ARN")]
    settings: Option<String>,
}

impl Options {
    pub(super) fn app(&self) -> Result<App, Failure> {
        Ok(App::new(self.store.parse()?, self.table_prefix.clone()))
    }

    pub(super) async fn live_settings(&self) -> Result<Option<LiveSettings>, Failure> {
        // No store is opened, so `settings check` must not need a valid `--store`.
        let app = App::new(StoreChoice::DynamoDb, self.table_prefix.clone());
        Ok(app.settings(self.settings.as_deref()).await?)
    }

    /// The settings as they are now.
    pub(super) async fn settings_if_any(&self) -> Result<Option<Arc<Settings>>, Failure> {
        let Some(live) = self.live_settings().await? else { return Ok(None) };
        Ok(Some(live.current(&SystemClock, &Metrics::default()).await))
    }

    pub(super) async fn read_settings(&self) -> Result<Arc<Settings>, Failure> {
        Ok(self.settings_if_any().await?.ok_or(GIVE_SETTINGS)?)
    }

    /// Opens the store, and says which one that is.
    pub(super) async fn open(&self, readiness: Readiness) -> Result<Service, Failure> {
        tracing::info!("using the store {}", self.app()?.store);
        let service = self.patiently(async |app| app.open(readiness).await).await?;
        // A backup is read on purpose, but a retired ledger is usually a forgotten `--store`.
        if readiness == Readiness::Read && service.ledger_state().await? == LedgerState::Retired {
            tracing::warn!("this ledger has been retired by a move, so it may be out of date");
        }
        Ok(service)
    }

    /// For a first call to the store, which may still be starting.
    pub(super) async fn patiently<T>(
        &self,
        call: impl AsyncFn(&App) -> Result<T, StoreError>,
    ) -> Result<T, Failure> {
        let (app, started, mut pause) = (self.app()?, Instant::now(), FIRST_PAUSE);
        loop {
            match call(&app).await {
                Err(StoreError::Busy) if started.elapsed() < PATIENCE_IF_BUSY => {}
                Err(StoreError::Unknown(_)) if started.elapsed() < PATIENCE_IF_SILENT => {}
                Err(error) if error.is_worth_a_retry() => {
                    return Err(format!(
                        "{error}; check that it is running and reachable, and try again"
                    )
                    .into());
                }
                answer => return Ok(answer?),
            }
            tokio::time::sleep(pause).await;
            pause *= 2;
        }
    }
}
