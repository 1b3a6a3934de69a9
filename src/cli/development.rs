//! What `payonce` assumes when nothing is configured.

use std::time::Duration;

use serde_json::json;

use super::{Failure, Options};
use crate::app::{App, Readiness};
use crate::idempotency::Outcome;
use crate::input::Invalid;
use crate::ledger::Note;
use crate::ledger::operations::{Opening, Rejection, Request};
use crate::service::Service;
use crate::settings::{DEVELOPMENT_KEY, Settings};
use crate::store::LedgerState;

/// `local-dev-secret`, in the form that Standard Webhooks gives a secret.
const WEBHOOK_SECRET: &str = "whsec_bG9jYWwtZGV2LXNlY3JldA==";

pub(super) fn settings() -> Result<Settings, Invalid> {
    let demo =
        json!({"provider": "standard", "secrets": [WEBHOOK_SECRET], "allow": ["pay", "deposit"]});
    Settings::parse(
        json!({"api_key": DEVELOPMENT_KEY, "webhooks": {"demo": demo}}).to_string().as_bytes(),
    )
}

/// Made-up money and published keys must never meet a real ledger, which is not even upgraded.
pub(super) async fn open(options: &Options, refusal: &str) -> Result<Service, Failure> {
    if !options.patiently(App::may_be_for_development).await? {
        return Err(refusal.into());
    }
    let service = options.open(Readiness::Create).await?;
    if service.ledger_state().await? != LedgerState::Development && !service.is_empty().await? {
        return Err(refusal.into());
    }
    service.enter_state(LedgerState::Development).await?;
    Ok(service)
}

/// Opens the account `demo` with 100.00 USD, once in the life of a store.
pub(super) async fn open_demo_account(service: &Service) -> Result<(), Failure> {
    let opening = Opening::new("demo".parse()?, "USD".parse()?, "10000".parse()?);
    let request = Request {
        key: opening.key(),
        operation: &opening,
        note: Note::default(),
        created_by: "demo",
        request_id: "demo",
        max_amount: None,
    };
    match service.settle_waiting(&request, Duration::MAX).await.outcome {
        // An account of that name from anywhere else is left as it is.
        Outcome::Stored(_)
        | Outcome::Replayed(_)
        | Outcome::Reused { .. }
        | Outcome::Rejected(Rejection::AccountExists(_)) => Ok(()),
        Outcome::Rejected(rejection) => Err(rejection.into()),
        Outcome::Failed(error) => Err(error.into()),
        Outcome::InProgress => Err("another process is opening the demo account; try again".into()),
    }
}
