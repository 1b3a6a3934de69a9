//! The Lambda functions.

mod api;
mod console;
mod event;
pub(crate) mod gateway;
pub(crate) mod sweeper;

use std::env::{self, VarError};
use std::process::ExitCode;

use lambda_runtime::Error;

pub use api::run_api;
pub use console::run_console;
pub use sweeper::run_sweeper;

use crate::app::{App, Readiness, StoreChoice};
use crate::service::Service;
use crate::settings::LiveSettings;
use crate::store::dynamodb::TablePrefix;
use crate::telemetry::{Publisher, logs};

/// One thread: a sandbox has a fraction of a core, or on Managed Instances one whole.
fn run(function: impl Future<Output = Result<(), Error>>) -> ExitCode {
    logs::as_json(std::io::stdout);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Error::from).and_then(|runtime| runtime.block_on(function)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(%error, "the function cannot run");
            ExitCode::FAILURE
        }
    }
}

/// What a function behind the gateway needs.
pub(crate) struct Setup {
    pub(crate) service: Service,
    pub(crate) settings: LiveSettings,
    pub(crate) publisher: Publisher,
    /// Its store is on this machine, so it is not deployed.
    pub(crate) is_local: bool,
}

async fn for_requests() -> Result<Setup, Error> {
    let (app, publisher) = from_environment()?;
    let location = variable("PAYONCE_SETTINGS")?;
    let (service, settings) =
        tokio::join!(app.open(Readiness::Assume), app.settings(location.as_deref()));
    Ok(Setup {
        service: service?,
        settings: settings?
            .ok_or("set PAYONCE_SETTINGS to a settings file's path or a secret's ARN")?,
        publisher,
        is_local: app.is_on_this_machine(),
    })
}

fn from_environment() -> Result<(App, Publisher), Error> {
    if variable("AWS_LAMBDA_RUNTIME_API")?.is_none() {
        return Err("this is a Lambda function; try `cargo lambda watch` or `payonce serve`".into());
    }
    let store = variable("PAYONCE_STORE")?.map_or(Ok(StoreChoice::DynamoDb), |s| s.parse())?;
    // The template sets the prefix to the stack's name, so it also keeps stacks' metrics apart.
    let stack = variable("PAYONCE_TABLE_PREFIX")?.unwrap_or(TablePrefix::DEFAULT.to_owned());
    let prefix = stack.parse::<TablePrefix>().map_err(|why| why.within("PAYONCE_TABLE_PREFIX"))?;
    Ok((App::new(store, prefix), Publisher::to_stdout(&stack)))
}

fn variable(name: &str) -> Result<Option<String>, Error> {
    match env::var(name) {
        Ok(value) => Ok(Some(value)),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => Err(format!("{name} is not valid UTF-8").into()),
    }
}
