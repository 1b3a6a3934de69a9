//! The pieces of work of which a sweep runs several at once. On PostgreSQL, each uses one
//! connection at a time.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::queue::{Due, Queue, Work};
use super::turn::{Task, take_turn};
use super::{Sweep, SweepReport, events};
use crate::ledger::AccountId;

/// Several times as long as a healthy turn.
const SLOW_TURN: Duration = Duration::from_secs(1);

pub(super) enum Step {
    List(Queue),
    LookUp(Box<dyn Due>),
    /// For an item that had no account at first. If it still has none, its task is done at once.
    LookUpAgain(Box<dyn Due>),
    Turn(AccountId, VecDeque<Task>),
    DeleteEvents,
}

/// The work that a step has led to.
pub(super) enum FollowUp {
    Nothing,
    Steps(Vec<Step>),
    /// Once the rest of its queue is done.
    Postponed(Step),
    Tasks(AccountId, Vec<Task>),
    TurnEnded {
        account: AccountId,
        left: VecDeque<Task>,
        is_troubled: bool,
    },
}

impl Step {
    /// A failure is logged, and counted in the report.
    pub(super) async fn run(self, sweep: &Sweep) -> (SweepReport, FollowUp) {
        let mut report = SweepReport::default();
        let follow_up = match self {
            Self::List(queue) => {
                let listing = queue(sweep).await;
                report = listing.report;
                FollowUp::Steps(listing.items.into_iter().map(Self::LookUp).collect())
            }
            Self::LookUp(item) => match look_up(sweep, &*item, &mut report).await {
                Work::Nothing => FollowUp::Nothing,
                Work::Tasks(account, tasks) => FollowUp::Tasks(account, tasks),
                Work::WithoutAccount(_) => FollowUp::Postponed(Self::LookUpAgain(item)),
            },
            Self::LookUpAgain(item) => match look_up(sweep, &*item, &mut report).await {
                Work::Nothing => FollowUp::Nothing,
                Work::Tasks(account, tasks) => FollowUp::Tasks(account, tasks),
                Work::WithoutAccount(task) => {
                    take_turn(sweep, &mut VecDeque::from([task]), &mut report).await;
                    FollowUp::Nothing
                }
            },
            Self::Turn(account, mut tasks) => {
                let started = Instant::now();
                take_turn(sweep, &mut tasks, &mut report).await;
                let is_troubled = report.errors > 0 || started.elapsed() >= SLOW_TURN;
                FollowUp::TurnEnded { account, left: tasks, is_troubled }
            }
            Self::DeleteEvents => match events::delete_some(&sweep.service, &mut report).await {
                true => FollowUp::Steps(vec![Self::DeleteEvents]),
                false => FollowUp::Nothing,
            },
        };
        (report, follow_up)
    }
}

async fn look_up(sweep: &Sweep, item: &dyn Due, report: &mut SweepReport) -> Work {
    let service = &sweep.service;
    let found = async { item.look_up(service, &service.read(item.row()).await?).await };
    found.await.unwrap_or_else(|error| {
        tracing::error!(%item, ?error, "something that is due could not be read");
        report.errors += 1;
        Work::Nothing
    })
}
