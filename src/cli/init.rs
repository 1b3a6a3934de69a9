//! `payonce init`

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::Args;

use super::{Finished, Options, development, sample};
use crate::app::Readiness;
use crate::inbox::retry::index_earlier_events;
use crate::store::LedgerState;

const NOT_FOR_DEVELOPMENT: &str = "this store holds a ledger that is not for development, and made-up \
    money could never be taken out again; pass another, as in --store embedded:demo";
const NOW_LIVE: &str = "This store was for development. It is now live, takes no published key, and \
    keeps its made-up money.";

/// Create the tables, or apply the schema. Safe to repeat
#[derive(Args)]
#[command(after_help = "Example:\n  payonce init --demo --store dynamodb")]
pub(super) struct Init {
    /// Make an empty store one for development, with 100.00 USD on the account `demo`
    #[arg(long)]
    demo: bool,

    /// Also fill it with four weeks of activity, to look at in the console
    #[arg(long)]
    sample: bool,
}

impl Init {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let is_for_development = self.demo || self.sample;
        let service = match is_for_development {
            true => development::open(options, NOT_FOR_DEVELOPMENT).await?,
            false => options.open(Readiness::Create).await?,
        };
        match service.state_row().await?.map(|row| row.state) {
            _ if is_for_development => {}
            Some(closed) if !closed.takes_writes() => {
                writeln!(stdout(), "The store is up to date, but {}.", closed.refusal())?;
                return Ok(ExitCode::SUCCESS);
            }
            state => {
                service.enter_state(LedgerState::Live).await?;
                if state == Some(LedgerState::Development) {
                    writeln!(stdout(), "{NOW_LIVE}")?;
                }
            }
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
