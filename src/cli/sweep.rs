//! `payonce sweep`

use std::io::{self, Write, stdout};

use clap::Args;

use super::output::{Column, Table, json_cell, json_line};
use super::{COULD_NOT_FINISH, Finished, Options, ending_with};
use crate::app::{self, Readiness};
use crate::jobs::sweep::{SweepReport, sweep, sweep_and_deliver};

/// Sweep once: retry parked events, renew allowances, expire holds and grants, delete what is old, and with settings send events
#[derive(Args)]
#[command(after_help = "Exits 2 if some of the work failed or is left for another sweep.\n\n\
    Example:\n  payonce sweep --store dynamodb")]
pub(super) struct Sweep {
    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Sweep {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let service = options.open(Readiness::Write).await?;
        let report = match options.settings_if_any().await {
            Ok(None) => sweep(&service).await,
            Ok(Some(settings)) => {
                sweep_and_deliver(&service, &app::outbox(&service), &settings).await
            }
            // Holds must expire even while the settings are broken.
            Err(error) => {
                tracing::error!(%error, "no events can be sent without the settings");
                let report = sweep(&service).await;
                SweepReport { errors: report.errors + 1, ..report }
            }
        };
        let mut out = stdout().lock();
        let written = if self.json { json_line(&mut out, &report) } else { describe(out, &report) };
        let is_complete = report.errors == 0 && !report.unfinished;
        ending_with(if is_complete { 0 } else { COULD_NOT_FINISH }, written)
    }
}

fn describe(out: impl Write, report: &SweepReport) -> io::Result<()> {
    let mut table = Table::new(out, &[Column::Text("sweep"), Column::Number("result")]);
    for (name, value) in serde_json::to_value(report)?.as_object().into_iter().flatten() {
        table.row([name.replace('_', " "), json_cell(value)])?;
    }
    table.finish()
}
