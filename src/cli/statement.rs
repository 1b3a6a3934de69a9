//! `payonce statement`

use std::io::{self, BufWriter, Write, stdout};
use std::process::ExitCode;

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::output::{Table, json_line, progress_beside_output};
use super::period::PeriodOptions;
use super::{Failure, Finished, Options};
use crate::api::view::RecordView;
use crate::app::Readiness;
use crate::jobs::statement::{self, Balances, Line, Subject};
use crate::ledger::AccountId;
use crate::tabular::Csv;
use crate::tabular::statement::{COLUMNS, cells};

/// List an account's movements, oldest first, between its opening and closing balances
#[derive(Args)]
#[command(after_help = "Example:\n  payonce statement demo --from 2026-12-01 --csv > december.csv")]
pub(super) struct Statement {
    /// The account's id
    account: AccountId,

    #[command(flatten)]
    period: PeriodOptions,

    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Print a line of JSON for each movement, in minor units
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct LineView<T> {
    #[serde(flatten)]
    subject: T,
    #[serde(flatten)]
    balances: Balances,
}

impl Statement {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let period = self.period.period()?;
        let service = options.open(Readiness::Read).await?;
        let statement = statement::Statement::start(&service, &self.account, period).await?;
        let currency = statement.account.currency.clone();

        let mut out = BufWriter::new(stdout());
        if self.json {
            let write = |Line { subject, balances }| match subject {
                Subject::Movement(record, _) => {
                    json_line(&mut out, &LineView { subject: RecordView::from(*record), balances })
                }
                // With the fields that a program may add up.
                Subject::End(end, at) => {
                    let subject = json!({
                        "id": null, "kind": end.to_string(), "created_at": at.to_string(),
                        "account": self.account, "currency": currency.to_string(),
                        "amount": 0, "balance_change": 0, "held_change": 0, "grant_changes": [],
                    });
                    json_line(&mut out, &LineView { subject, balances })
                }
            };
            for_each_line(statement, write).await?;
        } else if self.csv {
            let mut csv = Csv::new(&mut out, COLUMNS)?;
            for_each_line(statement, |line| csv.row(cells(line, &currency))).await?;
            csv.finish()?;
        } else {
            let mut table = Table::new(&mut out, COLUMNS);
            let lines = for_each_line(statement, |line| table.row(cells(line, &currency))).await;
            // A statement that does not add up is shown all the same, to find out why.
            table.finish()?;
            lines?;
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

async fn for_each_line(
    mut statement: statement::Statement<'_>,
    mut write: impl FnMut(Line) -> io::Result<()>,
) -> Result<(), Failure> {
    let bar = progress_beside_output();
    while let Some(lines) = statement.next(&|read| bar.inc(read as u64)).await? {
        lines.into_iter().try_for_each(&mut write)?;
    }
    Ok(())
}
