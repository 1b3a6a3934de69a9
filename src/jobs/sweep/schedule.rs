//! Which step a sweep starts next.
//!
//! - An account has one turn at a time, whichever queues its tasks came from. Two transactions on
//!   one account would cancel or wait for each other.
//! - Each queue has its own [`Share`], so one whose table hangs cannot crowd out the others.
//! - Accounts whose last turn failed or was slow have one share between them, for the same reason.
//!   They are not given up, because their other tasks may well succeed.

use std::collections::{BTreeMap, VecDeque};

use tokio::time::Instant;

use super::queue::Queue;
use super::share::Share;
use super::step::{FollowUp, Step};
use super::turn::Task;
use crate::ledger::AccountId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ShareId {
    Queue(usize),
    Events,
    TroubledAccounts,
}

pub(super) struct Schedule {
    shares: BTreeMap<ShareId, Share>,
    accounts: BTreeMap<AccountId, Backlog>,
}

struct Backlog {
    /// The share of the queue that first had a task for the account.
    usual_share: ShareId,
    /// Apart from those that a running turn has taken.
    tasks: VecDeque<Task>,
    /// The account is having a turn, or is waiting for one.
    is_scheduled: bool,
    /// Its last turn failed or was slow.
    is_troubled: bool,
}

/// Given out with a step, and handed back when that has ended.
pub(super) struct Ticket {
    share: ShareId,
    started: Instant,
}

impl Schedule {
    pub(super) fn of(queues: &[Queue]) -> Self {
        let lists = (0..).map(ShareId::Queue).zip(queues.iter().copied().map(Step::List));
        let first_steps = lists.chain([(ShareId::Events, Step::DeleteEvents)]);
        let shares = first_steps.map(|(id, step)| (id, Share::starting_with(step))).collect();
        Self { shares, accounts: BTreeMap::new() }
    }

    /// Whether all the work is done. It is meaningful only while no step is running.
    pub(super) fn is_empty(&self) -> bool {
        !self.shares.values().any(Share::has_work_waiting)
    }

    /// From the share with the fewest steps running, or of those the one that has had least time.
    pub(super) fn start_next(&mut self) -> Option<(Ticket, Step)> {
        let waiting = self.shares.iter_mut().filter(|(_, share)| share.has_work_waiting());
        let (&id, share) = waiting.min_by_key(|(_, share)| (share.running, share.time_used))?;
        let step = match share.accounts.pop_front() {
            Some(account) => {
                let backlog = self.accounts.get_mut(&account)?;
                Step::Turn(account, std::mem::take(&mut backlog.tasks))
            }
            None => share.steps.pop_front()?,
        };
        share.running += 1;
        Some((Ticket { share: id, started: Instant::now() }, step))
    }

    pub(super) fn finish(&mut self, Ticket { share, started }: Ticket, follow_up: FollowUp) {
        match follow_up {
            FollowUp::Nothing => {}
            FollowUp::Steps(steps) => self.share(share).steps.extend(steps),
            FollowUp::Postponed(step) => self.share(share).postponed.push(step),
            FollowUp::Tasks(account, tasks) => {
                self.backlog(&account, share).tasks.extend(tasks);
                self.schedule_turn(account);
            }
            FollowUp::TurnEnded { account, mut left, is_troubled } => {
                let backlog = self.backlog(&account, share);
                left.append(&mut backlog.tasks);
                backlog.tasks = left;
                backlog.is_scheduled = false;
                backlog.is_troubled = is_troubled;
                self.schedule_turn(account);
            }
        }
        self.share(share).end_step(started.elapsed());
    }

    /// Puts the account in line if it has tasks, and is neither in line nor having its turn.
    fn schedule_turn(&mut self, account: AccountId) {
        let Some(backlog) = self.accounts.get_mut(&account) else { return };
        if backlog.is_scheduled {
            return;
        }
        if !backlog.tasks.is_empty() {
            backlog.is_scheduled = true;
            let share =
                if backlog.is_troubled { ShareId::TroubledAccounts } else { backlog.usual_share };
            self.share(share).accounts.push_back(account);
        } else if !backlog.is_troubled {
            self.accounts.remove(&account);
        }
    }

    fn backlog(&mut self, account: &AccountId, usual_share: ShareId) -> &mut Backlog {
        self.accounts.entry(account.clone()).or_insert(Backlog {
            usual_share,
            tasks: VecDeque::new(),
            is_scheduled: false,
            is_troubled: false,
        })
    }

    fn share(&mut self, id: ShareId) -> &mut Share {
        self.shares.entry(id).or_default()
    }
}
