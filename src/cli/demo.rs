//! `payonce demo`

use std::io::{Write, stdout};
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use futures_util::future::try_join_all;
use tracing::subscriber::NoSubscriber;

use self::stage::{PaymentReply, Stage, Trouble};
use super::{Failure, Finished};

mod stage;

/// Each scene pays this much, in cents, under a key of its own.
const PRICE: i64 = 1_250;
const DUPLICATES: usize = 10;

/// Show three failures that do not charge twice, on a throwaway store
#[derive(Args)]
#[command(after_help = "Example:\n  payonce demo")]
pub(super) struct Demo {}

impl Demo {
    pub(super) async fn run(self) -> Finished {
        tokio::task::spawn_blocking(|| {
            // The failures are staged, so their log lines would only be noise.
            let _quiet = tracing::subscriber::set_default(NoSubscriber::new());
            // A paused clock skips the timeouts, and makes a slow machine no different.
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let runtime = runtime.enable_time().start_paused(true).build()?;
            runtime.block_on(async { play(&Stage::new().await?, &mut stdout()).await })
        })
        .await?
    }
}

async fn play(stage: &Stage, out: &mut impl Write) -> Finished {
    let opening = stage.balance().await?;
    let mut show = Show { stage, out, balance: opening, every_scene_paid_once: true };
    let (opening, price) = (dollars(opening), dollars(PRICE));
    writeln!(show.out, "The account starts with {opening} USD. Each order costs {price}.")?;

    show.title("1. The debit is written, and the store's reply is lost")?;
    show.pay("order-1", "request", 1, Trouble::SilenceAfterCommit).await?;
    show.pay("order-1", "3 retries", 3, Trouble::None).await?;
    show.end_scene().await?;

    show.title("2. Requests with one key arrive at the same moment")?;
    let label = format!("{DUPLICATES} at once");
    show.pay("order-2", &label, DUPLICATES, Trouble::SlowCommit(Duration::from_millis(20))).await?;
    show.pay("order-2", "retry", 1, Trouble::None).await?;
    show.end_scene().await?;

    show.title("3. The store fails before the debit is written")?;
    show.pay("order-3", "request", 1, Trouble::CommitFails).await?;
    show.pay("order-3", "retry", 1, Trouble::None).await?;
    show.pay("order-3", "retry", 1, Trouble::None).await?;
    show.end_scene().await?;

    let (verdict, status) = if show.every_scene_paid_once {
        ("Each order was paid exactly once", ExitCode::SUCCESS)
    } else {
        ("FAILED: an order was not paid exactly once", ExitCode::FAILURE)
    };
    writeln!(show.out, "\n{verdict}: {opening} became {}.", dollars(show.balance))?;
    Ok(status)
}

struct Show<'a, W> {
    stage: &'a Stage,
    out: &'a mut W,
    /// When the scene began.
    balance: i64,
    every_scene_paid_once: bool,
}

impl<W: Write> Show<'_, W> {
    fn title(&mut self, title: &str) -> std::io::Result<()> {
        writeln!(self.out, "\n{title}")
    }

    /// Sends copies of one request together, and prints each different reply with the balance.
    async fn pay(
        &mut self,
        key: &str,
        label: &str,
        copies: usize,
        trouble: Trouble,
    ) -> Result<(), Failure> {
        self.stage.cause(trouble);
        let mut replies = try_join_all((0..copies).map(|_| self.stage.pay(key, PRICE))).await?;
        self.stage.cause(Trouble::None);
        let balance = dollars(self.stage.balance().await?);
        replies.sort();
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        for (same, label) in replies.chunk_by(PaymentReply::eq).zip(labels) {
            let times = if copies > 1 { format!("{} x", same.len()) } else { String::new() };
            let reply = same.first().map(PaymentReply::to_string).unwrap_or_default();
            writeln!(self.out, "   {label:<11}{times:>4} {reply:<32} balance {balance:>6}")?;
        }
        Ok(())
    }

    async fn end_scene(&mut self) -> Result<(), Failure> {
        let before = std::mem::replace(&mut self.balance, self.stage.balance().await?);
        self.every_scene_paid_once &= before.checked_sub(self.balance) == Some(PRICE);
        Ok(())
    }
}

fn dollars(cents: i64) -> String {
    let (sign, cents) = (if cents < 0 { "-" } else { "" }, cents.unsigned_abs());
    format!("{sign}{}.{:02}", cents / 100, cents % 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_demo_fails_when_money_moves_twice() {
        let (stage, mut out) = (Stage::new().await.unwrap(), Vec::new());
        let second_debit = async {
            // Within the first scene, whose request takes seconds to give up.
            tokio::time::sleep(Duration::from_secs(1)).await;
            stage.cause(Trouble::None);
            stage.pay("order-1-again", PRICE).await.unwrap();
        };

        let (status, ()) = tokio::join!(play(&stage, &mut out), second_debit);

        assert_eq!(status.unwrap(), ExitCode::FAILURE);
        let verdict = "FAILED: an order was not paid exactly once: 100.00 became 50.00.\n";
        assert!(String::from_utf8(out).unwrap().ends_with(verdict));
    }
}
