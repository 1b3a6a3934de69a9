//! `payonce export`

use std::io::{self, BufWriter, Write, stdout};
use std::process::ExitCode;

use clap::Args;
use serde_json::Value;

use super::output::Column::{self, Number, Text};
use super::output::{json_cell, json_line, progress_beside_output, spread_parts};
use super::period::PeriodOptions;
use super::{Failure, Finished, Options};
use crate::api::view::RecordView;
use crate::app::Readiness;
use crate::jobs::export::{self, Dating};
use crate::ledger::Record;
use crate::tabular::Csv;

/// The API's fields under their own names, and three that follow from them. Add new columns at the end.
const COLUMNS: &[Column] = &[
    Text("id"),
    Text("created_at"),
    Text("kind"),
    Text("status"),
    Text("account"),
    Text("currency"),
    Number("amount"),
    Number("balance_change"),
    Number("held_change"),
    Number("amount_refunded"),
    Number("amount_major"),
    Number("balance_change_major"),
    Text("parent"),
    Text("counterparty"),
    Text("decline_code"),
    Text("expires_at"),
    Text("key_space"),
    Text("idempotency_key"),
    Text("created_by"),
    Text("request_id"),
    Text("provider_id"),
    Number("provider_amount"),
    Text("provider_currency"),
    Text("occurred_at"),
    Text("description"),
    Text("metadata"),
    Number("amount_expired"),
    Number("grant_balance_change"),
    Text("grant_changes"),
    Text("grant_label"),
    Number("grant_priority"),
    Text("grant_expires_at"),
    Text("grant_remind_at"),
    Text("grant_expired_at"),
    Text("legs"),
    Text("refund"),
    Text("declined_by"),
    Number("amount_held"),
    Text("cash_only"),
    Number("amount_scheduled"),
    Text("spenders"),
    Text("limit"),
    Number("provider_tax"),
    Number("price_amount"),
    Text("price_currency"),
    Number("price_tax"),
    Text("reference"),
];

/// Print every record of a period as CSV, in no particular order
#[derive(Args)]
#[command(
    after_help = "Example:\n  payonce export --from 2026-12-01 --to 2027-01-01 > december.csv"
)]
pub(super) struct Export {
    #[command(flatten)]
    period: PeriodOptions,

    /// What the period goes by: when a record was written, or the provider's time where it has one
    #[arg(long, value_name = "created|occurred", default_value = "created")]
    time: Dating,

    /// Print a line of JSON for each record
    #[arg(long)]
    json: bool,
}

impl Export {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let period = self.period.period()?;
        let service = options.open(Readiness::Read).await?;
        let export = export::Export::start(&service, period, self.time);

        let mut out = BufWriter::new(stdout());
        if self.json {
            let write = |record| json_line(&mut out, &RecordView::from(record));
            for_each_record(export, write).await?;
        } else {
            let mut csv = Csv::new(&mut out, COLUMNS)?;
            for_each_record(export, |record| csv.row(cells(record)?)).await?;
            csv.finish()?;
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

async fn for_each_record(
    mut export: export::Export,
    mut write: impl FnMut(Record) -> io::Result<()>,
) -> Result<(), Failure> {
    let bar = progress_beside_output();
    while let Some(records) = export.next(&|read| bar.inc(read as u64)).await? {
        records.into_iter().try_for_each(&mut write)?;
    }
    Ok(())
}

fn cells(record: Record) -> io::Result<impl Iterator<Item = String>> {
    let moved = record.entry.movement.clone();
    let of_grants = record.entry.details.grant_balance_change();
    let mut fields = serde_json::to_value(RecordView::from(record))?;
    spread_parts(&mut fields);
    fields["grant_balance_change"] = of_grants.to_string().into();
    if let Some(moved) = moved {
        let major = |sum: i64| Value::from(moved.currency.in_major_units(sum));
        fields["amount_major"] = major(moved.amount.get());
        fields["balance_change_major"] = major(moved.balance_change.get());
    }
    Ok(COLUMNS.iter().map(move |column| json_cell(&fields[column.heading()])))
}
