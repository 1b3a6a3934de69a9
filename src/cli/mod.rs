//! The `payonce` command, with one file for each subcommand.
//!
//! Results go to standard output. Logs, progress and the store's name go to standard error.

mod address;
mod audit;
mod copy;
mod demo;
mod development;
mod dynamodb;
mod events;
mod export;
mod health;
mod import;
mod init;
mod journal;
mod key;
mod listener;
mod metrics;
mod moving;
mod options;
mod output;
mod parked;
mod period;
mod report;
mod revenue;
mod sample;
mod serve;
mod settings;
mod show;
mod statement;
mod sweep;
mod webhook;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{Parser, Subcommand};

use self::options::Options;
use crate::telemetry::logs;

/// The command did its work, and the answer is bad news.
const FOUND_A_FAULT: u8 = 1;
/// Any error ends a command with this status.
const COULD_NOT_FINISH: u8 = 2;

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Finished = Result<ExitCode, Failure>;

/// Prepaid balances that move exactly once. With no command, it serves.
#[derive(Parser)]
#[command(name = "payonce", version, after_help = "Example:\n  payonce serve")]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Serve),
    Health(health::Health),
    Demo(demo::Demo),
    Init(init::Init),
    Dynamodb(dynamodb::Dynamodb),
    Show(show::Show),
    Statement(statement::Statement),
    Export(export::Export),
    Report(report::Report),
    Revenue(revenue::Revenue),
    Audit(audit::Audit),
    Import(import::Import),
    Copy(copy::Copy),
    Move(moving::Move),
    Promote(moving::Promote),
    Sweep(sweep::Sweep),
    Parked(parked::Parked),
    Events(events::Events),
    Webhook(webhook::Webhook),
    #[command(subcommand)]
    Key(key::Key),
    #[command(subcommand)]
    Settings(settings::Settings),
}

/// Runs the `payonce` command.
pub fn run_cli() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| without_urls(error).exit());
    let command = cli.command.unwrap_or_else(|| Command::Serve(serve::Serve::from_environment()));
    let runtime = tokio::runtime::Runtime::new().map_err(Failure::from);
    match runtime.and_then(|runtime| runtime.block_on(run(command, cli.options))) {
        Ok(status) => status,
        Err(failure) if reader_left(&failure) => ExitCode::SUCCESS,
        Err(failure) => {
            let failure = output::escaping(&failure.to_string(), |character| {
                character != '\n' && output::steers_a_terminal(character)
            });
            // With standard error gone too, the status is all that is left to report with.
            let _ = writeln!(io::stderr(), "error: {failure}");
            ExitCode::from(COULD_NOT_FINISH)
        }
    }
}

/// clap quotes an argument that it cannot place, and a database's URL holds its password.
fn without_urls(mut error: clap::Error) -> clap::Error {
    for quoted in
        [ContextKind::InvalidArg, ContextKind::InvalidSubcommand, ContextKind::InvalidValue]
    {
        if error.get(quoted).is_some_and(|text| text.to_string().contains("://")) {
            error.insert(quoted, ContextValue::String("<a URL>".to_owned()));
            error.remove(ContextKind::Suggested);
        }
    }
    error
}

async fn run(command: Command, options: Options) -> Finished {
    // A server must not wait for its log, and sets up its own. A command must not lose a line.
    if !matches!(command, Command::Serve(_)) {
        logs::as_text(io::stderr);
    }
    match command {
        Command::Serve(command) => command.run(&options).await,
        Command::Health(command) => command.run().await,
        Command::Init(command) => command.run(&options).await,
        Command::Dynamodb(command) => command.run(&options).await,
        Command::Demo(command) => command.run().await,
        Command::Show(command) => command.run(&options).await,
        Command::Statement(command) => command.run(&options).await,
        Command::Export(command) => command.run(&options).await,
        Command::Report(command) => command.run(&options).await,
        Command::Revenue(command) => command.run(&options).await,
        Command::Audit(command) => command.run(&options).await,
        Command::Import(command) => command.run(&options).await,
        Command::Copy(command) => command.run(&options).await,
        Command::Move(command) => command.run(&options).await,
        Command::Promote(command) => command.run(&options).await,
        Command::Sweep(command) => command.run(&options).await,
        Command::Parked(command) => command.run(&options).await,
        Command::Events(command) => command.run(&options).await,
        Command::Webhook(command) => command.run(&options).await,
        Command::Key(command) => command.run(),
        Command::Settings(command) => command.run(&options).await,
    }
}

/// For a command whose status is its verdict, which must hold even if nobody reads the output.
fn ending_with(status: u8, written: io::Result<()>) -> Finished {
    match written.map_err(Failure::from) {
        Err(failure) if !reader_left(&failure) => Err(failure),
        _ => Ok(ExitCode::from(status)),
    }
}

/// As when the output is piped into `head`.
fn reader_left(failure: &Failure) -> bool {
    failure
        .downcast_ref()
        .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
}
