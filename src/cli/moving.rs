//! `payonce move` and `payonce promote`

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::copy::{Destination, Progress, tabulate};
use super::output::json_line;
use super::{FOUND_A_FAULT, Finished, Options, ending_with, listener};
use crate::app::App;
use crate::jobs::copy::{CopyError, Ends, Moved, OnSide, move_ledger, promote};
use crate::store::{LedgerState, StateRow};

/// Move the ledger to another store: copy it, retire this one, catch up, and make that one live
#[derive(Args)]
#[command(
    after_help = "Safe to repeat: the same command finishes a move that was stopped. Exits 1 \
    if the copy is not equal or its audit is not clean.\n\n\
    Example:\n  payonce move --store embedded:.payonce --to postgres://payonce@db.example.com/ledger"
)]
pub(super) struct Move {
    #[command(flatten)]
    to: Destination,

    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
}

/// Make a copy or a retired store live, when the ledger that was live is gone
#[derive(Args)]
#[command(after_help = "Example:\n  payonce promote --store embedded:restored")]
pub(super) struct Promote {}

impl Move {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let (from, to) = (options.app()?, self.to.app(options)?);
        tracing::info!("moving from {} to {}", from.store, to.store);
        // Ending by a signal's default would leave the snapshot's temporary file behind.
        let stop = listener::stop_signal()?;
        let moving = async {
            let source = from.open_for_a_move().await.at_source()?;
            let state = source.rows.service().state_row().await.at_source()?;
            // Only a ledger that takes writes can start a move, and so create a destination.
            let creates = match state.filter(|row| !row.state.takes_writes()) {
                None => Some(from.identity().await.at_source()?),
                Some(row) if row.state == LedgerState::Copy => return Err(CopyError::SourceIsCopy),
                Some(retired) if has_finished(&retired, &to).await => return Ok(Moved::Already),
                Some(_) => None,
            };
            let destination = &to.open_destination(creates.as_deref()).await?;
            let ends = Ends { source: &source, destination };
            move_ledger(ends, async || from.open_source().await, &Progress::default()).await
        };
        let moved = tokio::select! {
            moved = moving => moved?,
            () = stop => return Err("the move was interrupted; run it again to finish it".into()),
        };

        let done = format!(
            "{} is live, and {} is retired. Start payonce on the first.",
            to.store, from.store
        );
        let (report, is_done, verdict) = match moved {
            Moved::Already => (None, true, format!("This move had finished already: {done}")),
            Moved::Done(report) => (Some(report), true, format!("The ledger has moved: {done}")),
            Moved::Stopped { report, is_source_retired } => {
                let next = match is_source_retired {
                    true => {
                        "Neither store takes writes. Run this again, or `payonce promote` the source."
                    }
                    false => "The source is still live. Run `payonce audit` on it.",
                };
                (Some(report), false, format!("The ledger has not moved. {next}"))
            }
        };
        let mut out = stdout().lock();
        let written = if self.json {
            json_line(&mut out, &json!({"moved": is_done, "copy": report}))
        } else {
            report
                .iter()
                .try_for_each(|it| tabulate(&mut out, it))
                .and_then(|()| writeln!(out, "{verdict}"))
        };
        ending_with(if is_done { 0 } else { FOUND_A_FAULT }, written)
    }
}

/// The destination of a finished move may be served, and then cannot be opened for a copy. If it cannot
/// be read at all, opening it will say why.
async fn has_finished(retired: &StateRow, destination: &App) -> bool {
    let state = async { destination.open_for_a_move().await?.rows.service().state_row().await };
    state.await.is_ok_and(|state| retired.has_moved_to(state.as_ref()))
}

impl Promote {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let app = options.app()?;
        let said = match promote(&app.open_for_a_move().await?).await? {
            None => "takes writes already.".to_owned(),
            Some(StateRow { state, since, .. }) => format!(
                "is live. It {} at {since}, and lacks whatever the other ledger took after that. \
                 Keep that one stopped, or each key can pay on both.",
                if state == LedgerState::Copy { "is a copy that was taken" } else { "was retired" },
            ),
        };
        writeln!(stdout(), "The store {} {said}", app.store)?;
        Ok(ExitCode::SUCCESS)
    }
}
