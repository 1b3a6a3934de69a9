//! `payonce parked`

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::{Args, Subcommand};

use super::output::{Column, Table, json_line, printable};
use super::{Finished, Options, ending_with};
use crate::api::view::{ParkedView, RecordView};
use crate::app::Readiness;
use crate::inbox::listing::{self, ParkedFilter};
use crate::inbox::operator::{self, Correction, Operator, OperatorError, reason};
use crate::inbox::{Settlement, describe};
use crate::ledger::{AccountId, Minor, ParkedId, ProviderId, Record, Status};
use crate::service::Service;

const EVENTS_PER_PAGE: usize = 100;
const COLUMNS: &[Column] = &[
    Column::Text("id"),
    Column::Text("parked at"),
    Column::Text("source"),
    Column::Text("key"),
    Column::Text("event"),
    Column::Text("reason"),
];

/// See, retry or dismiss the webhook events that could not be applied
#[derive(Args)]
#[command(after_help = "Example:\n  payonce parked list")]
pub(super) struct Parked {
    #[command(subcommand)]
    action: Action,
    /// Print JSON, one object to a line. A listed event then has the start of its body
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// List the parked events, and why each is parked
    #[command(after_help = "Example:\n  payonce parked list --json")]
    List {
        /// Only those that would change this account
        #[arg(long)]
        account: Option<AccountId>,
        /// Only those that carry this id of a provider's, such as a payment's or an event's
        #[arg(long, value_name = "ID")]
        provider_id: Option<ProviderId>,
    },
    /// Post an event now. Exits 1 if it stays parked or is declined
    #[command(after_help = "Example:\n  payonce parked retry evt_… --account alice")]
    Retry {
        /// The event's id, from `payonce parked list`
        id: ParkedId,
        /// The account to post to, in place of any that the event names
        #[arg(long)]
        account: Option<AccountId>,
        /// What the account gets or loses, in its own minor units. It is negative only to take
        /// money for an event that is listed as just `unclear`
        #[arg(long, allow_negative_numbers = true)]
        amount: Option<Minor>,
        /// The provider's id of its payment, if the event does not show that
        #[arg(long, value_name = "ID")]
        provider_id: Option<ProviderId>,
        /// Post it although it disagrees with a record, which may count the money twice
        #[arg(long, requires = "account", requires = "amount")]
        despite_conflict: bool,
        /// Why, for the permanent record
        #[arg(long, value_name = "TEXT", value_parser = reason)]
        reason: Option<String>,
        #[command(flatten)]
        who: Who,
    },
    /// Close an event for good, moving no money. Exits 1 if it turns out to be applied
    #[command(after_help = "Example:\n  payonce parked dismiss evt_… --reason 'Credited by hand'")]
    Dismiss {
        /// The event's id, from `payonce parked list`
        id: ParkedId,
        /// Why, for the permanent record
        #[arg(long, value_name = "TEXT", value_parser = reason)]
        reason: String,
        #[command(flatten)]
        who: Who,
    },
}

#[derive(Args)]
struct Who {
    /// Who, for the permanent record
    #[arg(long, value_name = "NAME", env = "USER", default_value = "unknown")]
    #[arg(hide_env_values = true, value_parser = operator_name)]
    by: String,
}

fn operator_name(text: &str) -> Result<String, &'static str> {
    let fits = (1..=64).contains(&text.chars().count()) && printable(text) == text;
    fits.then(|| text.to_owned()).ok_or("must be 1 to 64 printable characters")
}

impl Parked {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let only_reads = matches!(self.action, Action::List { .. });
        let readiness = if only_reads { Readiness::Read } else { Readiness::Write };
        let service = options.open(readiness).await?;
        let (Settlement { record, is_new, .. }, is_as_asked) = match self.action {
            Action::List { account, provider_id } => {
                return list(&service, &ParkedFilter { account, provider_id }, self.json).await;
            }
            Action::Retry {
                id,
                account,
                amount,
                provider_id,
                despite_conflict,
                reason,
                who: Who { by },
            } => {
                let correction =
                    Correction { account, amount, provider_id, reason, despite_conflict };
                let request_id = service.new_request_id("retry");
                let by = Operator::new(&by, &request_id);
                match operator::retry(&service, id, by, &correction).await {
                    Ok(settlement) => {
                        let is_declined = settlement
                            .record
                            .as_ref()
                            .is_some_and(|it| it.status == Status::Declined);
                        (settlement, !is_declined)
                    }
                    Err(OperatorError::StaysParked(reason)) => {
                        tracing::error!("{id} stays parked: {}", printable(&reason));
                        return Ok(ExitCode::FAILURE);
                    }
                    Err(unfit @ OperatorError::Unfit(_)) => {
                        return Err(
                            format!("{unfit} (see --account, --amount and --provider-id)").into()
                        );
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            Action::Dismiss { id, reason, who: Who { by } } => {
                let request_id = service.new_request_id("dismiss");
                let by = Operator::new(&by, &request_id);
                let settlement = operator::dismiss(&service, id, by, reason).await?;
                let is_void = settlement.record.as_ref().is_none_or(|it| it.status == Status::Void);
                (settlement, is_void)
            }
        };
        let when = if is_new { "Settled by" } else { "Nothing changed. It was settled by" };
        let written = match record {
            record if self.json => {
                json_line(&mut stdout(), &record.map(|it| RecordView::from(Record::from(it))))
            }
            Some(record) => writeln!(stdout(), "{when} {}: {}.", record.id, describe(&record)),
            None => writeln!(stdout(), "Settled. It moves no money."),
        };
        ending_with(u8::from(!is_as_asked), written)
    }
}

async fn list(service: &Service, filter: &ParkedFilter, json: bool) -> Finished {
    let (mut table, mut count, mut after) = (Table::new(stdout(), COLUMNS), 0, None);
    loop {
        let page = listing::list(service, filter, after, EVENTS_PER_PAGE).await?;
        count += page.items.len();
        for view in page.items.into_iter().map(ParkedView::with_body) {
            if json {
                json_line(&mut stdout(), &view)?;
            } else {
                let [key, event] =
                    [view.idempotency_key, view.event].map(|it| it.unwrap_or("?".into()));
                table.row([
                    view.id.to_string(),
                    view.parked_at,
                    view.source,
                    key,
                    event,
                    view.reason,
                ])?;
            }
        }
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    table.finish()?;
    tracing::info!("{count} parked");
    Ok(ExitCode::SUCCESS)
}
