//! `payonce key`

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::Subcommand;

use super::Finished;
use crate::settings::ApiKey;

const KEY_BYTES: usize = 24;

/// Make API keys
#[derive(Subcommand)]
#[command(after_help = "Example:\n  payonce key new")]
pub(super) enum Key {
    /// Print a new API key, and the settings entry for its hash
    #[command(after_help = "Example:\n  payonce key new")]
    New,
}

impl Key {
    pub(super) fn run(self) -> Finished {
        let mut random = [0; KEY_BYTES];
        getrandom::fill(&mut random).map_err(|error| format!("no random bytes: {error}"))?;
        let key = format!("payonce_{}", hex::encode(random));
        let entry = ApiKey::hashing(&key).settings_entry();
        writeln!(stdout(), "Give this key to the client. It is stored nowhere:\n  {key}")?;
        writeln!(stdout(), "Add this to the client's \"keys\" in the settings:\n  \"{entry}\"")?;
        Ok(ExitCode::SUCCESS)
    }
}
