//! `payonce serve`

use std::collections::HashMap;
use std::io::{Write, stderr, stdout};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use tokio::net::TcpListener;
use tokio::task::{self, JoinSet};
use tokio::time::{Instant, MissedTickBehavior, interval};

use super::address::ServerAddress;
use super::listener::{self, Limits};
use super::options::GIVE_SETTINGS;
use super::{COULD_NOT_FINISH, Failure, Finished, Options, development, metrics};
use crate::api::Api;
use crate::app::{self, Readiness, StoreChoice};
use crate::console::Console;
use crate::jobs::sweep::{SweepReport, sweep_under};
use crate::outbox::deliver_for_ever;
use crate::service::Service;
use crate::settings::{DEVELOPMENT_KEY, LiveSettings, Published, Settings};
use crate::store::LedgerState;
use crate::telemetry::{DroppedLines, Exporter, LogQueue, Metric, logs};

const NOT_FOR_DEVELOPMENT: &str = "this store is not one for development, so the development key \
    must not open it; name your settings with --settings or PAYONCE_SETTINGS, or try payonce on \
    another store, as in --store embedded:demo";
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// Serve the API and the console, send events, and sweep once a minute
#[derive(Parser)]
#[command(
    after_help = "Example:\n  payonce serve --listen 127.0.0.1:8080 --settings settings.json"
)]
pub(super) struct Serve {
    #[command(flatten)]
    address: ServerAddress,

    /// Serve Prometheus metrics at /metrics on this address and port, without a key
    #[arg(long, value_name = "ADDR")]
    metrics: Option<String>,

    /// The shape of the log lines on standard error
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t)]
    log_format: LogFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum LogFormat {
    #[default]
    Text,
    Json,
}

impl Serve {
    /// As `payonce serve` with no flag.
    pub(super) fn from_environment() -> Self {
        Self::parse_from(["payonce"])
    }

    pub(super) async fn run(self, options: &Options) -> Finished {
        let log = LogQueue::to(stderr());
        match self.log_format {
            LogFormat::Text => logs::as_text(log.writer()),
            LogFormat::Json => logs::as_json(log.writer()),
        }
        tokio::spawn(log.dropped().report_for_ever());
        let finished = match (self.serve(options, log.dropped()).await, self.log_format) {
            // Whatever collects the lines expects every one to be JSON.
            (Err(error), LogFormat::Json) => {
                tracing::error!(%error, "the server cannot run");
                Ok(ExitCode::from(COULD_NOT_FINISH))
            }
            (finished, _) => finished,
        };
        log.close();
        finished
    }

    async fn serve(&self, options: &Options, dropped_lines: DroppedLines) -> Finished {
        let (app, address) = (options.app()?, self.address.resolve().await?);
        let embedded = matches!(app.store, StoreChoice::Embedded(_));
        let given = options.live_settings().await?;
        let is_development = given.is_none();
        let settings = match given {
            Some(settings) => settings,
            None if embedded && address.ip().is_loopback() => {
                LiveSettings::fixed(development::settings()?)
            }
            None => {
                return Err(format!(
                    "the development key works only on a loopback address and the \
                    embedded store; {GIVE_SETTINGS}"
                )
                .into());
            }
        };
        let socket = listener::bind(ServerAddress::SET_BY, address).await?;
        let metrics_socket = match &self.metrics {
            Some(address) => Some(metrics::bind(address).await?),
            None => None,
        };
        // A real ledger is created on purpose, by `init`, and never by a mistyped name.
        let service = match is_development {
            true => open_for_development(options).await?,
            false => options.open(Readiness::Write).await?,
        };
        let current = settings.current(service.clock(), service.metrics()).await;
        refuse_published_or_go_live(&service, &current, address).await?;

        let stop = listener::stop_signal()?;
        let metrics_address = metrics_socket.as_ref().map(TcpListener::local_addr).transpose()?;
        greet(socket.local_addr()?, metrics_address, is_development)?;
        let (service, dispatcher) = service.grouping();
        let server =
            Server { service, settings, is_development, socket, metrics_socket, dropped_lines };
        server.run(dispatcher, stop).await
    }
}

async fn open_for_development(options: &Options) -> Result<Service, Failure> {
    let service = development::open(options, NOT_FOR_DEVELOPMENT).await?;
    development::open_demo_account(&service).await?;
    Ok(service)
}

/// A key or a secret from the docs must not reach real money. Settings without any make a
/// development store live, since real money may then come in.
async fn refuse_published_or_go_live(
    service: &Service,
    settings: &Settings,
    address: SocketAddr,
) -> Result<(), Failure> {
    let is_for_development = service.ledger_state().await? == LedgerState::Development;
    match &settings.published {
        None if is_for_development => Ok(service.enter_state(LedgerState::Live).await?),
        Some(Published { field, .. }) if !is_for_development || !address.ip().is_loopback() => Err(format!(
            "`{field}` holds a key or a secret that is published in the docs, which works only on a \
             loopback address and a development store. Replace it: `payonce key new` makes a key. \
             To try payonce out, run `payonce init --demo` on an empty store"
        )
        .into()),
        _ => Ok(()),
    }
}

struct Server {
    service: Service,
    settings: LiveSettings,
    is_development: bool,
    socket: TcpListener,
    metrics_socket: Option<TcpListener>,
    dropped_lines: DroppedLines,
}

impl Server {
    /// Fails once any of its background work has ended, so that a supervisor starts it afresh.
    async fn run(
        self,
        dispatcher: impl Future<Output = ()> + Send + 'static,
        stop: impl Future<Output = ()>,
    ) -> Finished {
        let Self { service, settings, is_development, socket, metrics_socket, dropped_lines } =
            self;
        let (counts, now) = (Arc::clone(service.metrics()), service.clock().now());
        let exporter = Arc::new(Exporter::new(counts, dropped_lines, now));
        let mut background = Background::default();
        background.spawn("the dispatcher", dispatcher);
        // A sweep that is cut short loses nothing: the next one carries on.
        background.spawn(
            "the sweeper",
            sweep_for_ever(service.clone(), settings.clone(), Arc::clone(&exporter)),
        );
        // The development settings have no destination, and would route every event to nowhere.
        if !is_development {
            // A delivery that is cut short is made again when its lease has lapsed.
            background
                .spawn("the sender", deliver_for_ever(app::outbox(&service), settings.clone()));
        }
        let console = Console::new(service.clone(), settings.clone());
        let api = Api::new(service, settings);
        let mut router = api.router().merge(console.router());
        if let Some(socket) = metrics_socket {
            router = metrics::timing(router, &exporter);
            background
                .spawn("the metrics' listener", metrics::serve(socket, Arc::clone(&exporter)));
        }

        let mut finished = Ok(ExitCode::SUCCESS);
        let stop = async {
            tokio::select! {
                () = stop => {}
                Some(cause) = background.next_end() => {
                    tracing::error!(cause, "the server cannot go on");
                    finished = Err(cause.into());
                }
            }
        };
        listener::serve(socket, router, Limits::for_api(), exporter.connections(), stop).await;
        api.drained().await;
        console.drained().await;
        finished
    }
}

/// Tasks that should last as long as the server. Dropping it ends them.
#[derive(Default)]
struct Background {
    tasks: JoinSet<()>,
    names: HashMap<task::Id, &'static str>,
}

impl Background {
    fn spawn(&mut self, name: &'static str, work: impl Future<Output = ()> + Send + 'static) {
        self.names.insert(self.tasks.spawn(work).id(), name);
    }

    /// Says which task has ended, and how.
    async fn next_end(&mut self) -> Option<String> {
        let (id, how) = match self.tasks.join_next_with_id().await? {
            Ok((id, ())) => (id, "ended".to_owned()),
            Err(error) => (error.id(), format!("failed: {error}")),
        };
        Some(format!("{} {how}", self.names.get(&id)?))
    }
}

fn greet(
    address: SocketAddr,
    metrics: Option<SocketAddr>,
    is_development: bool,
) -> std::io::Result<()> {
    let mut greeting = format!("payonce is listening on http://{address}\n");
    if let Some(address) = metrics {
        greeting += &format!("Its metrics are at http://{address}/metrics\n");
    }
    if is_development {
        let key = DEVELOPMENT_KEY;
        greeting += &format!(
            r#"Pay 12.50 USD from the account `demo`, then send the same again:

curl -i http://{address}/api/payments \
  -H 'Authorization: Bearer {key}' -H 'Idempotency-Key: order-1042' \
  -d '{{"account": "demo", "amount": 1250, "currency": "USD"}}'

The console is at http://{address}/console, and the key `{key}` signs in.

"#
        );
    } else {
        greeting += &format!("The console is at http://{address}/console\n");
    }
    stdout().write_all(greeting.as_bytes())
}

async fn sweep_for_ever(service: Service, settings: LiveSettings, exporter: Arc<Exporter>) {
    let mut minutes = interval(SWEEP_INTERVAL);
    minutes.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        minutes.tick().await;
        let started = Instant::now();
        let current = settings.current(service.clock(), service.metrics()).await;
        let report = sweep_under(&service, Some(current)).await;
        service.metrics().add(Metric::SweepsUnfinished, report.unfinished.into());
        exporter.observe_sweep(started.elapsed(), service.clock().now());
        if report != SweepReport::default() {
            tracing::info!(?report, "swept");
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use async_trait::async_trait;
    use tokio::time::timeout;

    use super::*;
    use crate::store::dynamodb::TablePrefix;
    use crate::store::embedded::{Call, Engine, Lost, Reply, Wire, store_over};
    use crate::testing::TestApp;
    use crate::testing::dynamodb::fresh_engine;

    /// Panics in whichever task asks what is due in one table.
    struct Trap {
        engine: Engine,
        table: Option<&'static str>,
    }

    #[async_trait]
    impl Wire for Trap {
        async fn send(&self, call: Call) -> Result<Reply, Lost> {
            let body = String::from_utf8_lossy(&call.body);
            if self.table.is_some_and(|table| body.contains(table) && body.contains("by-due")) {
                panic!("a bug");
            }
            Ok(self.engine.answer(&call))
        }
    }

    /// Why a server failed that nobody told to stop.
    async fn failure(
        table: Option<&'static str>,
        dispatcher: impl Future<Output = ()> + Send + 'static,
    ) -> String {
        let wire = Arc::new(Trap { engine: fresh_engine().await, table });
        let server = Server {
            service: TestApp::on(Arc::new(store_over(wire, &TablePrefix::default()))).service,
            settings: LiveSettings::fixed(development::settings().unwrap()),
            is_development: false,
            socket: TcpListener::bind("127.0.0.1:0").await.unwrap(),
            metrics_socket: None,
            dropped_lines: LogQueue::to(std::io::sink()).dropped(),
        };
        let finished = timeout(SWEEP_INTERVAL, server.run(dispatcher, pending())).await;
        finished.unwrap().unwrap_err().to_string()
    }

    #[tokio::test(start_paused = true)]
    async fn a_server_fails_when_its_dispatcher_ends() {
        assert_eq!(failure(None, async {}).await, "the dispatcher ended");
    }

    #[tokio::test(start_paused = true)]
    async fn a_server_fails_when_its_sweeper_or_its_sender_panics() {
        for (table, task) in [("payonce-accounts", "the sweeper"), ("payonce-events", "the sender")]
        {
            let cause = failure(Some(table), pending()).await;
            assert!(cause.starts_with(task) && cause.contains("a bug"), "{cause}");
        }
    }
}
