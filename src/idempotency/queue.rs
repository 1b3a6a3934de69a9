//! The members that are waiting to be committed, and which of them go next. No I/O.
//!
//! - No member waits while the store is idle. A group is whatever may go when the store has room.
//! - An account is in one running group at most, so this process never competes with itself.
//! - On each account, the operations of a batch go in the order given.
//! - Members that wait for a contended account go in groups of their own, and hold up no others.

use std::collections::{HashSet, VecDeque};

use tokio::time::Instant;

use super::member::{BatchId, Member};
use crate::ledger::AccountId;
use crate::store::Limits;

/// The accounts that a running group is using, for which other members must wait.
pub(super) struct Running {
    accounts: HashSet<AccountId>,
    /// Later operations of these batches, on these accounts, must wait for it.
    ordered: HashSet<(BatchId, AccountId)>,
    is_contended: bool,
    /// Its members that are not of a batch.
    singles: usize,
    /// From then on it no longer counts against the store's limit on groups.
    slow_from: Option<Instant>,
}

impl Running {
    pub(super) fn new(group: &[Member], limits: &Limits, now: Instant) -> Self {
        let ordered: HashSet<_> = group.iter().flat_map(ordered_on).collect();
        let accounts: HashSet<_> = group.iter().flat_map(turns_on).collect();
        Self {
            accounts: accounts.into_iter().cloned().collect(),
            ordered: ordered.into_iter().map(|(batch, id)| (batch, id.clone())).collect(),
            is_contended: group.iter().any(|member| member.tries.contended.is_some()),
            singles: group.iter().filter(|member| member.batch.is_none()).count(),
            slow_from: limits.slow_group.map(|slow| now + slow),
        }
    }

    fn is_stuck(&self, now: Instant) -> bool {
        self.is_contended || self.slow_from.is_some_and(|slow_from| slow_from <= now)
    }
}

/// The accounts that a member needs to itself. One that waits for a contended account leaves its
/// others free, or a transfer to a locked account would stop every payment of its payer.
fn turns_on(member: &Member) -> &[AccountId] {
    member.tries.contended.as_ref().map_or(&member.accounts, std::slice::from_ref)
}

fn ordered_on(member: &Member) -> impl Iterator<Item = (BatchId, &AccountId)> {
    let batch = member.batch.into_iter();
    batch.flat_map(|batch| member.accounts.iter().map(move |account| (batch, account)))
}

pub(super) struct Queue {
    members: VecDeque<Member>,
    limits: Limits,
}

impl Queue {
    pub(super) fn new(limits: Limits) -> Self {
        Self { members: VecDeque::new(), limits }
    }

    pub(super) fn add(&mut self, members: Vec<Member>) {
        self.members.extend(members);
    }

    /// Members that need another try keep their turn.
    pub(super) fn put_back(&mut self, members: Vec<Member>) {
        members.into_iter().rev().for_each(|member| self.members.push_front(member));
    }

    pub(super) fn drop_late(&mut self, now: Instant) {
        let is_late = |member: &Member| member.is_late(now) || member.is_abandoned();
        if self.members.iter().any(is_late) {
            let (late, in_time) = self.members.drain(..).partition::<VecDeque<_>, _>(is_late);
            self.members = in_time;
            for member in late {
                let failure = member.failure();
                member.end(failure);
            }
        }
    }

    /// Members that only wait for a contended account cost the store nothing, so their places go
    /// to requests on other accounts.
    pub(super) fn free_places(&mut self, running: &[&Running]) {
        for group in running.iter().filter(|group| group.is_contended) {
            let is_awaited = |account: &AccountId| group.accounts.contains(account);
            let waiting = self.members.iter_mut().filter(|it| it.accounts.iter().any(is_awaited));
            waiting.for_each(|member| member.pass.only_wait_for(is_awaited));
        }
    }

    /// When time alone will next change what can be done.
    pub(super) fn next_change(&self, running: &[&Running], now: Instant) -> Option<Instant> {
        let of_members =
            |member: &Member| [member.tries.paused_until, Some(member.budget.last_start())];
        let of_groups =
            running.iter().filter(|_| !self.members.is_empty()).map(|group| group.slow_from);
        let times = self.members.iter().flat_map(of_members).chain(of_groups).flatten();
        times.filter(|time| *time > now).min()
    }

    pub(super) fn next_group(&mut self, running: &[&Running], now: Instant) -> Option<Vec<Member>> {
        let working = running.iter().filter(|group| !group.is_stuck(now));
        // A crowd would otherwise split into ever smaller groups, and each has a fixed cost.
        let is_too_soon =
            |group: &&Running| self.limits.prefers_few_calls && self.members.len() < group.singles;
        if working.clone().count() >= self.limits.groups || working.clone().any(is_too_soon) {
            return None;
        }
        let chosen = self.choose(running, now);
        if !chosen.contains(&true) {
            return None;
        }
        let mut group = Vec::new();
        let looked_at: Vec<_> = self.members.drain(..chosen.len()).collect();
        let mut passed_over = Vec::new();
        for (member, is_chosen) in std::iter::zip(looked_at, chosen) {
            if is_chosen { &mut group } else { &mut passed_over }.push(member);
        }
        self.put_back(passed_over);
        Some(group)
    }

    /// For each member from the front, whether it is in the next group.
    fn choose(&self, running: &[&Running], now: Instant) -> Vec<bool> {
        let stuck = running.iter().filter(|group| group.is_stuck(now));
        let stuck: HashSet<_> = stuck.flat_map(|group| &group.accounts).collect();
        let mut taken: HashSet<_> = running.iter().flat_map(|group| &group.accounts).collect();
        let ordered = running.iter().flat_map(|group| &group.ordered);
        let mut behind: HashSet<_> = ordered.map(|(batch, account)| (*batch, account)).collect();

        let (mut chosen, mut first) = (Vec::new(), None);
        let (mut size, mut weight, mut largest) = (0, 0, usize::MAX);
        for member in &self.members {
            if size >= largest || weight >= self.limits.group_size {
                break;
            }
            let accounts = turns_on(member);
            let is_blocked = accounts.iter().any(|account| taken.contains(account));
            let is_ready = !is_blocked
                && member.tries.paused_until.is_none_or(|until| until <= now)
                && !ordered_on(member).any(|turn| behind.contains(&turn));
            let joins = is_ready
                && size < member.tries.largest_group
                && can_share_a_group(first.get_or_insert(member), member);
            chosen.push(joins);
            if joins {
                (size, weight) = (size + 1, weight + member.weight);
                largest = largest.min(member.tries.largest_group);
                continue;
            }
            behind.extend(ordered_on(member));
            // Later members may not take a blocked transfer's other accounts. Otherwise a transfer
            // between two busy accounts would never find both free.
            if is_blocked && accounts.len() > 1 && !accounts.iter().any(|it| stuck.contains(it)) {
                taken.extend(accounts);
            }
        }
        chosen
    }
}

fn can_share_a_group(one: &Member, other: &Member) -> bool {
    let keeps_apart = one.tries.keeps_to_its_accounts || other.tries.keeps_to_its_accounts;
    one.tries.contended == other.tries.contended && (!keeps_apart || one.accounts == other.accounts)
}
