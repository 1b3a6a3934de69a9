//! `payonce events`

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::{ArgGroup, Args, Subcommand};
use serde_json::json;

use super::output::{Column, Table, json_line};
use super::{FOUND_A_FAULT, Failure, Finished, Options, ending_with};
use crate::api::view::EventView;
use crate::app::Readiness;
use crate::clock::{Clock, SystemClock};
use crate::ledger::{AccountId, EventId, EventType};
use crate::outbox::{self, HttpCourier, resend, resend_failed};
use crate::service::{EventFilter, Service};
use crate::store::{Delivery, DeliveryStatus, Outgoing};

const EVENTS_PER_PAGE: usize = 200;

const COLUMNS: &[Column] = &[
    Column::Text("id"),
    Column::Text("time"),
    Column::Text("type"),
    Column::Text("account"),
    Column::Text("deliveries"),
];

/// See or resend the events that tell your application what has happened, or test a destination
#[derive(Args)]
#[command(after_help = "Example:\n  payonce events list")]
pub(super) struct Events {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the events of the last 30 days, newest first
    #[command(after_help = "Example:\n  payonce events list --delivery failed")]
    List {
        /// Only this account's
        #[arg(long)]
        account: Option<AccountId>,
        /// Only those of this type, such as `balance.low`
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<EventType>,
        /// Only those with a delivery that is `pending`, `delivered` or `failed`
        #[arg(long, value_name = "STATUS")]
        delivery: Option<DeliveryStatus>,
        /// Print JSON, one event to a line
        #[arg(long)]
        json: bool,
    },
    /// Make events due again, for a server or the next sweep to send
    #[command(after_help = "Example:\n  payonce events resend --failed")]
    #[command(group = ArgGroup::new("which").required(true))]
    Resend {
        /// One event, to all its destinations
        #[arg(group = "which")]
        id: Option<EventId>,
        /// Every delivery that has failed
        #[arg(long, group = "which")]
        failed: bool,
    },
    /// Send a signed event of the type `test`, and store nothing. Exits 1 if it is not accepted
    #[command(after_help = "Example:\n  payonce events test app --settings settings.json")]
    Test {
        /// Its name in the settings
        destination: String,
    },
}

impl Events {
    pub(super) async fn run(self, options: &Options) -> Finished {
        match self.action {
            Action::List { account, kind, delivery, json } => {
                let filter = EventFilter { account, kind, delivery };
                list(&options.open(Readiness::Read).await?, &filter, json).await
            }
            Action::Resend { id: Some(id), .. } => {
                let resent = resend(&options.open(Readiness::Write).await?, id).await?;
                resent
                    .ok_or_else(|| format!("there is no event {id}; they are kept for 30 days"))?;
                ending_with(0, writeln!(stdout(), "{id} is due to be sent again."))
            }
            Action::Resend { id: None, .. } => {
                resend_all_failed(&options.open(Readiness::Write).await?).await
            }
            Action::Test { destination } => test(options, &destination).await,
        }
    }
}

async fn for_each(
    service: &Service,
    filter: &EventFilter,
    mut visit: impl AsyncFnMut(Outgoing) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut after = None;
    loop {
        let page = service.events(filter, after, EVENTS_PER_PAGE).await?;
        let page = page.ok_or("there is no such account; check --account")?;
        for outgoing in page.items {
            visit(outgoing).await?;
        }
        after = page.next;
        if after.is_none() {
            return Ok(());
        }
    }
}

async fn list(service: &Service, filter: &EventFilter, json: bool) -> Finished {
    let (mut table, mut count) = (Table::new(stdout(), COLUMNS), 0_u64);
    let print = async |outgoing: Outgoing| {
        count += 1;
        if json {
            return Ok(json_line(&mut stdout(), &EventView::from(outgoing))?);
        }
        let event = &outgoing.event;
        let (id, time) = (event.id.to_string(), event.created_at.to_string());
        let (kind, account) = (event.kind.to_string(), event.account.to_string());
        Ok(table.row([id, time, kind, account, describe_deliveries(&outgoing)])?)
    };
    for_each(service, filter, print).await?;
    table.finish()?;
    tracing::info!("{count} event(s)");
    Ok(ExitCode::SUCCESS)
}

fn describe_deliveries(Outgoing { dispatch, .. }: &Outgoing) -> String {
    let describe = |Delivery { destination, status, attempts, last_error, .. }: &Delivery| {
        let error = last_error.as_ref().map(|error| format!(", {error}")).unwrap_or_default();
        format!("{destination}: {status} ({attempts} attempt(s){error})")
    };
    match dispatch.deliveries.as_slice() {
        [] if dispatch.is_routed => "no destination".to_owned(),
        [] => "waiting for a sender".to_owned(),
        deliveries => Vec::from_iter(deliveries.iter().map(describe)).join("; "),
    }
}

async fn resend_all_failed(service: &Service) -> Finished {
    let failed = EventFilter { delivery: Some(DeliveryStatus::Failed), ..EventFilter::default() };
    let mut count = 0_u64;
    let resend = async |outgoing: Outgoing| {
        count += u64::from(resend_failed(service, outgoing.event.id).await?);
        Ok(())
    };
    for_each(service, &failed, resend).await?;
    ending_with(0, writeln!(stdout(), "{count} event(s) are due to be sent again."))
}

async fn test(options: &Options, name: &str) -> Finished {
    let settings = options.read_settings().await?;
    let destination = settings.destinations.get(name).ok_or_else(|| {
        let names: Vec<_> = settings.destinations.keys().collect();
        format!("that is not among the destinations {names:?}; check --settings")
    })?;
    let (now, id) = (SystemClock.now(), format!("msg_{:032x}", SystemClock.random()).parse()?);
    // It has the fields that every event has.
    let data = json!({"account": "test", "currency": "USD"});
    let body = json!({"type": "test", "timestamp": now.to_string(), "data": data}).to_string();

    let sent = outbox::post(&HttpCourier::default(), destination, id, body.into(), now).await;
    let (status, outcome) = match sent {
        Ok(()) => (0, format!("accepted {id}")),
        Err(error) => (FOUND_A_FAULT, format!("did not accept {id}: {error}")),
    };
    ending_with(status, writeln!(stdout(), "{name} {outcome}."))
}
