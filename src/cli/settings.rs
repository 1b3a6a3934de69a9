//! `payonce settings`

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::Subcommand;

use super::{Finished, Options};

const EXAMPLE: &str = "Example:\n  payonce settings check --settings settings.json";

/// Work with the settings
#[derive(Subcommand)]
#[command(after_help = EXAMPLE)]
pub(super) enum Settings {
    /// Validate the settings, and describe them without their secrets
    #[command(after_help = EXAMPLE)]
    Check,
}

impl Settings {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let settings = options.read_settings().await?;

        let mut out = stdout().lock();
        writeln!(out, "The settings are valid.")?;
        if let Some(published) = &settings.published {
            let field = &published.field;
            writeln!(
                out,
                "`{field}` holds a published key or secret, so they suit only a development store."
            )?;
        }
        for client in &settings.clients {
            if client.keys.is_empty() {
                writeln!(out, "client {}: revoked, with no keys", client.name)?;
                continue;
            }
            let allow: Vec<_> =
                client.allow.iter().map(|permission| permission.into_str()).collect();
            let most = client
                .max_amount
                .as_ref()
                .map(|most| format!("; one operation moves at most {most}"));
            writeln!(
                out,
                "client {}: {} key(s), key space {}, allowed: {}{}",
                client.name,
                client.keys.len(),
                client.key_space.as_str(),
                allow.join(", "),
                most.unwrap_or_default(),
            )?;
        }
        for (name, source) in &settings.sources {
            if source.secret_count() == 0 {
                writeln!(
                    out,
                    "source {name}: revoked, with no secrets; it refuses every delivery"
                )?;
                continue;
            }
            writeln!(
                out,
                "source {name}: {} at /webhooks/{name}, {} secret(s), key space {}",
                source.provider_name,
                source.secret_count(),
                source.key_space().as_str(),
            )?;
            source
                .caveat()
                .iter()
                .try_for_each(|caveat| writeln!(out, "source {name}: {caveat}"))?;
        }
        for (name, destination) in &settings.destinations {
            let events: Vec<_> = destination.events.iter().map(|kind| kind.into_str()).collect();
            writeln!(
                out,
                "destination {name}: {}, {} secret(s), events: {}",
                destination.url.origin,
                destination.signer.secret_count(),
                events.join(", "),
            )?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
