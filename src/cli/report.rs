//! `payonce report`

use std::io::{self, BufWriter, Write, stdout};
use std::process::ExitCode;
use std::sync::LazyLock;

use clap::Args;
use serde::Serialize;

use super::output::Column::{self, Number, Text};
use super::output::{Table, cell, json_line, progress_beside_output};
use super::period::{BoundedPeriod, HAS_NOT_ENDED};
use super::{Failure, Finished, Options};
use crate::app::Readiness;
use crate::jobs::report::{self, Figures, GroupBy, Row, moving_kinds};
use crate::ledger::Kind;
use crate::tabular::Csv;

/// A row is too wide for a terminal, so a table has a line for each of its figures.
const LINES: &[Column] = &[Text("currency"), Text("figure"), Number("amount")];
const LINES_IN_GROUPS: &[Column] =
    &[Text("currency"), Text("group"), Text("figure"), Number("amount")];

static COLUMNS: LazyLock<Vec<Column>> = LazyLock::new(|| {
    let names = named(&Figures::default(), moving_kinds()).into_iter().map(|(name, _)| name);
    [Text("currency"), Text("group")].into_iter().chain(names.map(Number)).collect()
});

/// Sum up a period: opening balances, movements by kind, and what is owed at its close
#[derive(Args)]
#[command(after_help = "Example:\n  payonce report --from 2026-12-01 --to 2027-01-01")]
pub(super) struct Report {
    #[command(flatten)]
    period: BoundedPeriod,

    /// A row for each account, or for each value of this key in the accounts' metadata
    #[arg(long, value_name = "account|metadata.KEY")]
    by: Option<GroupBy>,

    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Print a line of JSON for each row, in minor units
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct RowView {
    currency: String,
    group: Option<String>,
    #[serde(flatten)]
    figures: Figures,
}

impl From<Row> for RowView {
    fn from(Row { currency, group, figures }: Row) -> Self {
        Self { currency: currency.to_string(), group, figures }
    }
}

impl Report {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let period = self.period.range()?;
        let service = options.open(Readiness::Read).await?;
        let is_grouped = self.by.is_some();
        let report = report::Report::start(&service, period, self.by).await;
        if !report.has_ended() {
            tracing::warn!("{HAS_NOT_ENDED}");
        }

        let mut out = BufWriter::new(stdout());
        if self.json {
            for_each_row(report, |row| json_line(&mut out, &RowView::from(row))).await?;
        } else if self.csv {
            let mut csv = Csv::new(&mut out, &COLUMNS)?;
            for_each_row(report, |row| csv.row(cells(&row))).await?;
            csv.finish()?;
        } else {
            let mut table = Table::new(&mut out, if is_grouped { LINES_IN_GROUPS } else { LINES });
            let rows = for_each_row(report, |row| add_lines(&mut table, &row, is_grouped)).await?;
            table.finish()?;
            if rows == 0 {
                writeln!(out, "No account was open in this period.")?;
            }
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns how many rows there were.
async fn for_each_row(
    mut report: report::Report<'_>,
    mut write: impl FnMut(Row) -> io::Result<()>,
) -> Result<usize, Failure> {
    let (bar, mut count) = (progress_beside_output(), 0);
    while let Some(rows) = report.next(&|read| bar.inc(read as u64)).await? {
        count += rows.len();
        rows.into_iter().try_for_each(&mut write)?;
    }
    Ok(count)
}

/// The figures in the order in which they are printed, with the movements of these kinds.
fn named(figures: &Figures, kinds: impl Iterator<Item = Kind>) -> Vec<(&'static str, i128)> {
    let Figures { opening, ref movements, closing, owed, overdrawn, granted } = *figures;
    // An import's records have the kind `opening`, which would clash with the opening balance.
    let name = |kind: Kind| if kind == Kind::Opening { "imported" } else { kind.into_str() };
    let moved = kinds.map(|kind| (name(kind), movements.get(&kind).copied().unwrap_or(0)));
    let at_close =
        [("closing", closing), ("owed", owed), ("overdrawn", overdrawn), ("granted", granted)];
    [("opening", opening)].into_iter().chain(moved).chain(at_close).collect()
}

fn cells(Row { currency, group, figures }: &Row) -> Vec<String> {
    let sums = named(figures, moving_kinds()).into_iter();
    let sums = sums.map(|(_, sum)| currency.in_major_units(sum));
    [currency.to_string(), cell(group.as_ref())].into_iter().chain(sums).collect()
}

fn add_lines(table: &mut Table<impl Write>, row: &Row, is_grouped: bool) -> io::Result<()> {
    let Row { currency, group, figures } = row;
    for (name, sum) in named(figures, figures.movements.keys().copied()) {
        let mut cells = vec![currency.to_string()];
        cells.extend(is_grouped.then(|| cell(group.as_ref())));
        cells.extend([name.to_owned(), currency.in_major_units(sum)]);
        table.row(cells)?;
    }
    Ok(())
}
