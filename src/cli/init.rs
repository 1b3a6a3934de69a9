//! `payonce init`

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::Args;

use super::{Finished, Options, development, sample};
use crate::app::{Readiness, StoreChoice};
use crate::inbox::retry::index_earlier_events;
use crate::store::LedgerState;

/// Create the tables, or apply the schema. Safe to repeat
#[derive(Args)]
#[command(after_help = "Example:\n  payonce init --demo --store dynamodb")]
pub(super) struct Init {
    /// Make an empty store one for development, with 100.00 USD on the account `demo`
    #[arg(long)]
    demo: bool,

    /// Also fill a new embedded store with four weeks of activity, to look at in the console
    #[arg(long)]
    sample: bool,
}

impl Init {
    pub(super) async fn run(self, options: &Options) -> Finished {
        if self.sample && !matches!(options.app()?.store, StoreChoice::Embedded(_)) {
            return Err("records are permanent, so --sample fills only an embedded store; pass \
                --store embedded:DIR"
                .into());
        }
        let service = options.open(Readiness::Create).await?;
        let state = service.state_row().await?;
        if self.demo || self.sample {
            development::begin(&service).await?;
        } else if state.is_none() {
            service.enter_state(LedgerState::Live).await?;
        } else if let Some(closed) = state.filter(|row| !row.state.takes_writes()) {
            writeln!(stdout(), "The store is up to date, but {}.", closed.state.refusal())?;
            return Ok(ExitCode::SUCCESS);
        }
        index_earlier_events(&service).await?;
        if self.sample {
            sample::fill(&service).await?;
            let next = "Run `payonce serve`, and open the console at the address that it prints.";
            writeln!(stdout(), "The store is ready, with four weeks of sample activity.\n{next}")?;
            return Ok(ExitCode::SUCCESS);
        }
        if self.demo {
            development::open_demo_account(&service).await?;
        }
        let demo = if self.demo { ", with the account `demo`" } else { "" };
        writeln!(stdout(), "The store is ready{demo}.")?;
        Ok(ExitCode::SUCCESS)
    }
}
