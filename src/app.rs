//! Wiring: the only place that chooses a store.

#[cfg(feature = "cli")]
mod copy;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use aws_config::{BehaviorVersion, SdkConfig};
use tokio::sync::OnceCell;

use crate::api::view::EventBody;
use crate::clock::SystemClock;
use crate::idempotency::{Budget, Protocol, StateWatch};
use crate::input::is_loopback;
use crate::outbox::{HttpCourier, Outbox};
use crate::service::Service;
use crate::settings::{LiveSettings, Origin, SettingsError};
use crate::store::dynamodb::{self, DynamoStore, TablePrefix};
#[cfg(feature = "embedded")]
use crate::store::embedded::{Engine, store_over};
#[cfg(feature = "postgres")]
use crate::store::postgres::{Address, PostgresStore};
use crate::store::{Store, StoreError};

/// A value of `PAYONCE_STORE`.
#[derive(Clone)]
pub(crate) enum StoreChoice {
    DynamoDb,
    #[cfg(feature = "embedded")]
    Embedded(std::path::PathBuf),
    #[cfg(feature = "postgres")]
    Postgres(Box<Address>),
}

/// The message never repeats the value, which may be a URL with a password.
#[derive(Debug, thiserror::Error)]
#[error("PAYONCE_STORE (--store) {0}")]
pub(crate) struct InvalidStore(String);

impl FromStr for StoreChoice {
    type Err = InvalidStore;

    fn from_str(text: &str) -> Result<Self, InvalidStore> {
        match text.split_once(':') {
            None if text == "dynamodb" => Ok(Self::DynamoDb),
            #[cfg(feature = "embedded")]
            Some(("embedded", directory)) if !directory.is_empty() => {
                Ok(Self::Embedded(directory.into()))
            }
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", rest)) if rest.starts_with("//") => {
                let address = text.parse().map_err(|cause| InvalidStore(format!("{cause}")))?;
                Ok(Self::Postgres(Box::new(address)))
            }
            _ => {
                let forms = [
                    "`dynamodb`",
                    #[cfg(feature = "embedded")]
                    "`embedded:DIR`",
                    #[cfg(feature = "postgres")]
                    "a `postgres://` URL",
                ];
                Err(InvalidStore(format!("must be {} in this build", forms.join(" or "))))
            }
        }
    }
}

impl fmt::Display for StoreChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DynamoDb => f.write_str("dynamodb"),
            #[cfg(feature = "embedded")]
            Self::Embedded(directory) => write!(f, "embedded:{}", directory.display()),
            #[cfg(feature = "postgres")]
            Self::Postgres(address) => address.fmt(f),
        }
    }
}

/// What to do about a store that may not exist, or that an earlier release made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Readiness {
    /// Create or upgrade it.
    #[cfg(feature = "cli")]
    Create,
    /// It must exist and take writes. Only an embedded one is upgraded.
    #[cfg(feature = "cli")]
    Write,
    /// It must exist, and the command changes nothing in it.
    #[cfg(feature = "cli")]
    Read,
    /// Only warm the connection: a function should start even while its store is down.
    Assume,
}

pub(crate) struct App {
    pub(crate) store: StoreChoice,
    prefix: TablePrefix,
    /// Loaded only if something needs it, so that the embedded store never looks for a profile.
    aws: OnceCell<SdkConfig>,
}

impl App {
    pub(crate) fn new(store: StoreChoice, prefix: TablePrefix) -> Self {
        Self { store, prefix, aws: OnceCell::new() }
    }

    pub(crate) async fn open(&self, readiness: Readiness) -> Result<Service, StoreError> {
        let store: Arc<dyn Store> = match &self.store {
            StoreChoice::DynamoDb => Arc::new(make_ready(self.dynamodb().await, readiness).await?),
            #[cfg(feature = "embedded")]
            StoreChoice::Embedded(directory) => {
                let creates = readiness == Readiness::Create;
                let _turn = creates.then(|| Engine::turn_to_create(directory)).transpose()?;
                if !Engine::exists_in(directory)? && !creates {
                    return Err(self.no_store());
                }
                let engine = Arc::new(match readiness {
                    Readiness::Read => Engine::for_reading(directory)?,
                    _ => Engine::in_directory(directory)?.behind_fence(&self.prefix)?,
                });
                let store = store_over(engine, &self.prefix);
                if readiness == Readiness::Write {
                    // Nobody deploys an embedded store, so it upgrades itself. The check keeps a
                    // mistyped prefix from creating a second ledger.
                    if !Budget::job_step().limit(store.has_a_ledger()).await? {
                        return Err(self.no_store());
                    }
                    store.create_tables().await?;
                }
                Arc::new(make_ready(store, readiness).await?)
            }
            #[cfg(feature = "postgres")]
            StoreChoice::Postgres(address) => {
                let store = PostgresStore::new(address)?;
                match readiness {
                    #[cfg(feature = "cli")]
                    Readiness::Create => store.apply_schema().await?,
                    // Never assumed: nothing may be written to a schema that is not understood.
                    _ => Budget::job_step().limit(store.check_schema()).await?,
                }
                refuse_if_unfinished(
                    Budget::job_step().limit(store.holds_unfinished_copy()).await?,
                )?;
                Arc::new(store)
            }
        };
        let service = service_of(store);
        match readiness {
            #[cfg(feature = "cli")]
            Readiness::Write => service.ledger_state().await?.admit_write()?,
            #[cfg(feature = "cli")]
            Readiness::Create | Readiness::Read => {}
            // Each write asks again, so a failure here only costs the first request a call.
            Readiness::Assume => drop(service.read_state_ahead().await),
        }
        Ok(service)
    }

    /// Whether the store is one for development, or is new. It upgrades nothing.
    #[cfg(feature = "cli")]
    pub(crate) async fn may_be_for_development(&self) -> Result<bool, StoreError> {
        let _turn;
        let store = match &self.store {
            StoreChoice::DynamoDb => self.dynamodb().await,
            StoreChoice::Embedded(directory) => {
                _turn = Engine::turn_to_create(directory)?;
                if !Engine::exists_in(directory)? {
                    return Ok(true);
                }
                store_over(Arc::new(Engine::for_reading(directory)?), &self.prefix)
            }
            // With the current schema, opening it changes nothing, and its state is judged then.
            #[cfg(feature = "postgres")]
            StoreChoice::Postgres(address) => {
                return Ok(!PostgresStore::new(address)?.needs_migrating().await?);
            }
        };
        if !store.has_a_ledger().await? {
            return Ok(true);
        }
        refuse_if_unfinished(store.holds_unfinished_copy().await?)?;
        // An earlier release's tables have no place for a state.
        let has_side_rows = store.has_side_rows().await?;
        let service = service_of(Arc::new(store));
        match if has_side_rows { service.state_row().await? } else { None } {
            Some(row) => row
                .state
                .admit_write()
                .map(|()| row.state == crate::store::LedgerState::Development),
            None => service.is_empty().await,
        }
    }

    /// Whether nothing but this machine can have the ledger.
    pub(crate) fn is_on_this_machine(&self) -> bool {
        match &self.store {
            StoreChoice::DynamoDb => {
                let names = ["AWS_ENDPOINT_URL_DYNAMODB", "AWS_ENDPOINT_URL"];
                let endpoint = names.into_iter().find_map(|name| std::env::var(name).ok());
                endpoint.and_then(|url| url.parse().ok()).is_some_and(|url| is_loopback(&url))
            }
            #[cfg(feature = "embedded")]
            StoreChoice::Embedded(_) => true,
            #[cfg(feature = "postgres")]
            StoreChoice::Postgres(address) => address.is_on_this_machine(),
        }
    }

    async fn dynamodb(&self) -> DynamoStore {
        DynamoStore::new(self.aws().await.into(), &self.prefix, dynamodb::LIMITS)
    }

    #[cfg(feature = "embedded")]
    fn require_store_in(&self, directory: &std::path::Path) -> Result<(), StoreError> {
        if Engine::exists_in(directory)? { Ok(()) } else { Err(self.no_store()) }
    }

    #[cfg(feature = "embedded")]
    fn no_store(&self) -> StoreError {
        let Self { store, prefix, .. } = self;
        StoreError::Fatal(format!(
            "there is no store at {store} with the table prefix `{prefix}`; check --store, or run `payonce init`"
        ))
    }

    /// `None` if no settings were given. `location` is the value of `PAYONCE_SETTINGS`.
    pub(crate) async fn settings(
        &self,
        location: Option<&str>,
    ) -> Result<Option<LiveSettings>, SettingsError> {
        let Some(origin) = self.origin(location).await? else { return Ok(None) };
        LiveSettings::follow(origin, &SystemClock).await.map(Some)
    }

    pub(crate) async fn origin(
        &self,
        location: Option<&str>,
    ) -> Result<Option<Origin>, SettingsError> {
        match (location, Origin::variable()) {
            (Some(_), Some(_)) => Err(SettingsError::TwoOrigins),
            (Some(arn), None) if Origin::is_secret(arn) => {
                Ok(Some(Origin::secret(self.aws().await, arn)))
            }
            (Some(path), None) => Ok(Some(Origin::File(path.into()))),
            (None, variable) => Ok(variable),
        }
    }

    async fn aws(&self) -> &SdkConfig {
        // Pinned, since the SDK's timeouts and caches change with the version.
        let load = || aws_config::load_defaults(BehaviorVersion::v2026_12_14());
        self.aws.get_or_init(async || dynamodb::with_lasting_refreshes(load().await)).await
    }
}

/// A function reaches the HTTP client only through this, so one that sends no events is linked
/// without it.
pub(crate) fn outbox(service: &Service) -> Outbox {
    Outbox::new(service, Arc::new(HttpCourier::default()), EventBody::bytes_of)
}

fn service_of(store: Arc<dyn Store>) -> Service {
    Service::new(Protocol::new(store, Arc::new(SystemClock)).with_state(StateWatch::following()))
}

async fn make_ready(store: DynamoStore, readiness: Readiness) -> Result<DynamoStore, StoreError> {
    match readiness {
        #[cfg(feature = "cli")]
        Readiness::Create => store.create_tables().await?,
        #[cfg(feature = "cli")]
        Readiness::Write | Readiness::Read => {
            Budget::job_step().limit(store.check_tables()).await?
        }
        Readiness::Assume => {}
    }
    // This read also shows that the tables are there, and opens the connection.
    let is_assumed = readiness == Readiness::Assume;
    let budget = if is_assumed { Budget::request() } else { Budget::job_step() };
    match budget.limit(store.holds_unfinished_copy()).await {
        Err(error) if is_assumed => tracing::warn!(?error, "the store did not answer at start-up"),
        answer => refuse_if_unfinished(answer?)?,
    }
    Ok(store)
}

/// An unfinished copy may lack a key's record, and would then pay that key again.
fn refuse_if_unfinished(holds_unfinished_copy: bool) -> Result<(), StoreError> {
    if holds_unfinished_copy { Err(StoreError::unfinished_copy()) } else { Ok(()) }
}
