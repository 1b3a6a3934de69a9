//! `payonce revenue`

use std::io::{self, BufWriter, Write, stdout};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::journal::{Journal, JournalOptions};
use super::output::Column::{self, Number, Text};
use super::output::{Table, cell, json_line, progress_beside_output};
use super::period::{BoundedPeriod, HAS_NOT_ENDED};
use super::{Failure, Finished, Options};
use crate::app::Readiness;
use crate::jobs::revenue::{self, Figures, Grouping, Row, Unpriced};
use crate::ledger::{AccountId, Currency};
use crate::tabular::Csv;

/// Without `--by account`, a table leaves out the first.
const COLUMNS: &[Column] = &[
    Text("account"),
    Text("currency"),
    Number("opening"),
    Number("sold"),
    Number("recognised"),
    Number("breakage"),
    Number("returned"),
    Number("moved"),
    Number("closing"),
    Number("tax"),
];

/// Close a period in money: what was sold, recognised, and is still deferred
#[derive(Args)]
#[command(after_help = "Example:\n  payonce revenue --from 2026-12-01 --to 2027-01-01")]
pub(super) struct Revenue {
    #[command(flatten)]
    period: BoundedPeriod,

    /// A row for each account
    #[arg(long)]
    by: Option<By>,

    /// Only prices in this currency
    #[arg(long, value_name = "CODE", required_if_eq("journal", "xero"))]
    currency: Option<Currency>,

    /// Print CSV
    #[arg(long, conflicts_with_all = ["json", "journal"])]
    csv: bool,

    /// Print a line of JSON for each row, in minor units
    #[arg(long, conflicts_with = "journal")]
    json: bool,

    #[command(flatten)]
    journal: JournalOptions,
}

#[derive(Clone, ValueEnum)]
enum By {
    Account,
}

#[derive(Serialize)]
struct RowView {
    account: Option<AccountId>,
    currency: String,
    opening: i128,
    sold: i128,
    recognised: i128,
    breakage: i128,
    returned: i128,
    moved: i128,
    closing: i128,
    tax: i128,
}

impl From<Row> for RowView {
    fn from(Row { account, currency, figures, .. }: Row) -> Self {
        let Figures { opening, sold, recognised, breakage, returned, moved, tax } = figures;
        let (currency, closing) = (currency.to_string(), figures.closing());
        Self {
            account,
            currency,
            opening,
            sold,
            recognised,
            breakage,
            returned,
            moved,
            closing,
            tax,
        }
    }
}

fn cells(Row { account, currency, figures, .. }: Row) -> impl Iterator<Item = String> {
    let Figures { opening, sold, recognised, breakage, returned, moved, tax } = figures;
    let sums = [opening, sold, recognised, breakage, returned, moved, figures.closing(), tax];
    [cell(account), currency.to_string()]
        .into_iter()
        .chain(sums.map(|sum| currency.in_major_units(sum)))
}

impl Revenue {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let (period, by_account) = (self.period.range()?, self.by.is_some());
        let service = options.open(Readiness::Read).await?;
        let by_day = self.journal.is_wanted().then(|| self.period.time_zone.clone());
        let revenue =
            revenue::Revenue::start(&service, period, Grouping { by_account, by_day }).await;
        if !revenue.has_ended() {
            tracing::warn!("{HAS_NOT_ENDED}");
        }

        let mut out = BufWriter::new(stdout());
        if self.journal.is_wanted() {
            let mut journal = Journal::new(&mut out, &self.journal)?;
            self.for_each_row(revenue, |row| journal.add(&row)).await?;
            journal.finish()?;
        } else if self.json {
            self.for_each_row(revenue, |row| json_line(&mut out, &RowView::from(row))).await?;
        } else if self.csv {
            let mut csv = Csv::new(&mut out, COLUMNS)?;
            self.for_each_row(revenue, |row| csv.row(cells(row))).await?;
            csv.finish()?;
        } else {
            let first = usize::from(!by_account);
            let mut table = Table::new(&mut out, &COLUMNS[first..]);
            let rows = self.for_each_row(revenue, |row| table.row(cells(row).skip(first))).await?;
            table.finish()?;
            if rows == 0 {
                let in_currency = cell(self.currency.as_ref().map(|it| format!(" in {it}")));
                writeln!(out, "Nothing had been sold{in_currency} by the end of this period.")?;
            }
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }

    /// Returns how many rows there were.
    async fn for_each_row(
        &self,
        mut revenue: revenue::Revenue<'_>,
        mut write: impl FnMut(Row) -> io::Result<()>,
    ) -> Result<usize, Failure> {
        let (bar, mut count) = (progress_beside_output(), 0);
        while let Some(mut rows) = revenue.next(&|read| bar.inc(read as u64)).await? {
            rows.retain(|row| {
                self.currency.as_ref().is_none_or(|it| it.code() == row.currency.code())
            });
            count += rows.len();
            rows.into_iter().try_for_each(&mut write)?;
        }
        drop(bar);
        let Unpriced { deposits, others } = revenue.unpriced;
        if deposits > 0 {
            tracing::warn!(
                "{deposits} deposit(s) in a unit of your own have no price, and count as free"
            );
        }
        if others > 0 {
            tracing::warn!(
                "{others} transfer(s), adjustment(s) or import(s) brought a unit of your own, which counts as free"
            );
        }
        Ok(count)
    }
}
