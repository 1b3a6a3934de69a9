//! `payonce copy`

use std::io::{self, IsTerminal, Write, stderr, stdout};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;

use super::output::{Column, Table, json_line, progress};
use super::{FOUND_A_FAULT, Finished, Options, audit, ending_with, listener};
use crate::app::App;
use crate::jobs::copy::{
    CopyError, CopyReport, Counts, Likeness, OnSide, Stage, Watcher, Written, copy, unlock,
};
use crate::service::WritableRows;
use crate::store::LedgerState;
use crate::store::copy::Receipt;
use crate::store::dynamodb::TablePrefix;

const COLUMNS: &[Column] = &[
    Column::Text("rows"),
    Column::Number("source"),
    Column::Number("added"),
    Column::Number("updated"),
    Column::Number("deleted"),
];
const KINDS: [&str; 6] = ["accounts", "records", "changes", "side rows", "parked", "events"];
const TIME_BETWEEN_LINES: Duration = Duration::from_secs(30);

/// Copy the whole ledger to another store, and verify it. Run it again to catch up
#[derive(Args)]
#[command(
    after_help = "Exits 0 if the two are equal and the copy's audit is clean, 1 if the source \
    moved meanwhile or the audit is not clean, and 2 if it refused or could not finish.\n\n\
    Example:\n  payonce copy --store embedded:.payonce --to embedded:backups/monday"
)]
pub(super) struct Copy {
    #[command(flatten)]
    to: Destination,

    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,

    /// Copy nothing, and let the destination be used although its copy is unfinished
    #[arg(long, conflicts_with = "json")]
    unlock: bool,
}

#[derive(Args)]
pub(super) struct Destination {
    /// The destination, which is created if need be: `dynamodb`, `embedded:DIR` or a `postgres://` URL
    // A plain string, because clap would print a value that fails to parse, password and all.
    #[arg(long, value_name = "STORE", env = "PAYONCE_COPY_TO", hide_env_values = true)]
    to: String,

    /// What the destination's tables' names start with [default: as --table-prefix]
    #[arg(long, value_name = "PREFIX")]
    to_table_prefix: Option<TablePrefix>,
}

impl Destination {
    pub(super) fn app(self, options: &Options) -> Result<App, String> {
        App::destination(
            &self.to,
            self.to_table_prefix.unwrap_or_else(|| options.table_prefix.clone()),
        )
    }
}

impl Copy {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let to = self.to.app(options)?;
        if self.unlock {
            return run_unlock(&to).await;
        }
        let from = options.app()?;
        tracing::info!("copying from {} to {}", from.store, to.store);
        // Ending by a signal's default would leave the snapshot's temporary file behind.
        let stop = listener::stop_signal()?;
        let copying = async {
            let source = from.open_source().await.at_source()?;
            if source.state().await.at_source()? == LedgerState::Retired {
                return Err(CopyError::SourceIsRetired);
            }
            let destination = to.open_destination(Some(&source.identity)).await?;
            let copied = copy(source, &destination, &Progress::default()).await;
            if copied.is_err() {
                warn_if_locked(&destination).await;
            }
            copied
        };
        let report = tokio::select! {
            report = copying => report?,
            () = stop => return Err("the copy was interrupted; run it again to carry on".into()),
        };

        let mut out = stdout().lock();
        let written =
            if self.json { json_line(&mut out, &report) } else { describe(&mut out, &report) };
        ending_with(if report.is_good() { 0 } else { FOUND_A_FAULT }, written)
    }
}

/// A destination that is refused from now on would otherwise stay locked, with no word of why.
async fn warn_if_locked(destination: &WritableRows) {
    let state = match destination.rows.receipt().await {
        Ok(receipt) if Receipt::is_unfinished(receipt.as_ref()) => "is",
        Ok(_) => return,
        Err(_) => "may be",
    };
    tracing::warn!(
        "the destination {state} locked until a copy finishes. If none can, add --unlock to open \
         it as it is, perhaps without some payments"
    );
}

async fn run_unlock(to: &App) -> Finished {
    let said = match unlock(&to.open_destination(None).await?).await? {
        true => "is unlocked. It may lack payments, so run `payonce audit` on it",
        false => "was not locked",
    };
    writeln!(stdout(), "The store {} {said}.", to.store)?;
    Ok(ExitCode::SUCCESS)
}

fn describe(out: &mut impl Write, report: &CopyReport) -> io::Result<()> {
    tabulate(out, report)?;
    writeln!(out, "{}", verdict(report.result))
}

pub(super) fn tabulate(out: &mut impl Write, report: &CopyReport) -> io::Result<()> {
    let Written { added, updated, deleted } = report.written;
    let columns = [report.rows, added, updated, deleted].map(Counts::in_order);
    let mut table = Table::new(&mut *out, COLUMNS);
    for (place, kind) in KINDS.into_iter().enumerate() {
        let counts = columns.iter().map(|column| column[place].to_string());
        table.row(std::iter::once(kind.to_owned()).chain(counts))?;
    }
    table.finish()?;
    report.audit.iter().try_for_each(|audit| audit::describe(out, audit))
}

fn verdict(result: Likeness) -> &'static str {
    match result {
        Likeness::Equal => "The two ledgers are equal.",
        Likeness::Behind => {
            "The source moved meanwhile, so the two are not equal. The copy is whole as of an \
             earlier instant. To switch to it, run `payonce move`."
        }
        Likeness::Unfinished => {
            "The source moved meanwhile, so the copy is unfinished and cannot be used yet. Stop \
             the source's writers, and copy again."
        }
    }
}

/// A bar for each stage on a terminal. Elsewhere, such as in a scheduled job's log, a line for each
/// stage and for every half minute of it.
#[derive(Default)]
pub(super) struct Progress(Mutex<Option<(ProgressBar, Instant)>>);

impl Watcher for Progress {
    fn begin(&self, stage: Stage, rows: Option<u64>) {
        let label = match stage {
            Stage::Surveying => "comparing the destination",
            Stage::Updating => "updating",
            Stage::Adding => "copying",
            Stage::Verifying => "verifying",
            Stage::Auditing => "auditing",
            Stage::Rereading => "reading the source again",
            Stage::Retiring => "stopping the source's writers",
        };
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *current = Some((progress(label, rows), Instant::now()));
        if !stderr().is_terminal() {
            tracing::info!("{label}");
        }
    }

    fn advance(&self, rows: usize) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((bar, last_line)) = current.as_mut() else { return };
        bar.inc(rows as u64);
        if last_line.elapsed() >= TIME_BETWEEN_LINES && !stderr().is_terminal() {
            tracing::info!("{}: {} rows so far", bar.message(), bar.position());
            *last_line = Instant::now();
        }
    }
}
