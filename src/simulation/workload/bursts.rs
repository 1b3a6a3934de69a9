//! Requests that are sent together, so that they race.

use std::time::Duration;

use super::holds::{extension, whole_capture};
use super::limits;
use super::memory::Memory;
use super::requests::Workload;
use super::thresholds::{small_hold, to_and_fro};
use crate::simulation::history::{
    AccountId, Ask, Expiry, Extent, ORDINARY, Patch, Request, Taking, WITH_GRANTS,
};

/// Before a burst that tests a removed guard is given up.
const DRAWS_FOR_A_GUARD: usize = 40;

impl Workload {
    /// A request, and any that are meant to collide with it, each with its delay. With a guard
    /// removed most are races that it matters to, since chance alone would need many histories.
    pub(crate) fn next_burst(&self) -> Vec<(Duration, Request)> {
        let chosen = self.removed.filter(|_| self.world.percent(60)).and_then(|guard| {
            let mut bursts = std::iter::repeat_with(|| self.any_burst()).take(DRAWS_FOR_A_GUARD);
            bursts.find(|burst| burst.len() > 1 && burst.iter().any(|it| guard.matters_to(&it.1)))
        });
        chosen.unwrap_or_else(|| self.any_burst())
    }

    fn any_burst(&self) -> Vec<(Duration, Request)> {
        let (world, memory) = (&self.world, &mut *self.memory.lock().unwrap());
        if let Some((account, hold)) = memory.to_exceed.pop() {
            return self.capture_during_a_freeze(account, hold, memory);
        }
        if world.percent(12) {
            return self.batch_and_rivals(memory);
        }
        if world.percent(8) {
            return self.race_at_a_threshold(memory);
        }
        if world.percent(3) {
            return self.overage_paid_in_parts(memory);
        }
        if world.percent(4) {
            let (default, asks) = limits::race_of_a_new_member(memory.next_serial(), world);
            let race =
                asks.into_iter().map(|it| (world.millis(300..340), memory.under_new_key(it)));
            return race.chain([(Duration::ZERO, Request::Amend(default))]).collect();
        }
        let first = self.request(memory);
        let mut burst = vec![(Duration::ZERO, first.clone())];
        if let Some(patch) = first.patch() {
            let rival = match patch.allowance {
                Some(_) if world.percent(60) => self.change_of_allowance(patch.account, memory),
                _ => self.amendment(patch.account, memory),
            };
            burst.push((world.millis(..2_500), rival));
        } else if let Request::Keyed { ask, .. } = &first
            && world.percent(70)
        {
            let rival = self.rival(ask, memory).map(|ask| memory.under_new_key(ask));
            burst.extend(rival.map(|rival| (world.millis(..100), rival)));
        }
        if matches!(first, Request::Keyed { .. } | Request::Deliver(_)) && world.percent(45) {
            let within_ms = world.pick(&[20, 300, 2_000]).unwrap();
            let copies = 0..world.number(1..=5);
            burst.extend(copies.map(|_| (world.millis(..within_ms), first.clone())));
        }
        burst
    }

    /// A batch, beside others that share some of its keys, and beside its operations sent alone.
    fn batch_and_rivals(&self, memory: &mut Memory) -> Vec<(Duration, Request)> {
        let world = &self.world;
        let mut operations = Vec::new();
        for _ in 0..world.number(2..=7) {
            self.add_operation(&mut operations, memory);
        }
        let within_ms = world.pick(&[20, 300, 2_000]).unwrap();
        let mut burst = vec![(Duration::ZERO, Request::Batch(operations.clone()))];
        for _ in 0..world.number(..=2) {
            let (key, ask) = world.pick(&operations).unwrap();
            let rival = if world.percent(50) {
                Request::Keyed { key, ask }
            } else {
                let shared = operations.iter().filter(|_| world.percent(60)).cloned();
                let mut overlapping = Vec::from_iter([(key, ask)].into_iter().chain(shared));
                self.add_operation(&mut overlapping, memory);
                Request::Batch(overlapping)
            };
            burst.push((world.millis(..within_ms), rival));
        }
        burst
    }

    /// Mostly under a new key. Otherwise it repeats or reuses a key, of this batch or from earlier.
    fn add_operation(&self, batch: &mut Vec<(String, Ask)>, memory: &mut Memory) {
        let world = &self.world;
        let fits = |ask: &Ask| ask.in_batch("").is_some();
        let earlier = match self.mostly_recent(&memory.repeatable) {
            Some(Request::Keyed { key, ask }) if fits(&ask) && world.percent(50) => {
                Some((key, ask))
            }
            _ => world.pick(batch),
        };
        // A child of the same parent as the one before, whose order shows in who wins.
        let rival = batch.last().and_then(|(_, ask)| self.rival(ask, memory));
        let rival = rival.filter(|_| world.percent(40));
        let ask = rival.into_iter().chain(std::iter::repeat_with(|| self.ask(memory))).find(fits);
        let (key, ask) = match (world.number(..100), earlier) {
            (0..15, Some(earlier)) => return batch.push(earlier),
            (15..22, Some((key, _))) => (key, ask.unwrap()),
            _ => (format!("k{}", memory.next_serial()), ask.unwrap()),
        };
        memory.remember(Request::Keyed { key: key.clone(), ask: ask.clone() });
        batch.push((key, ask));
    }

    /// A capture of more than its hold, between a freeze and an unfreeze. Chance alone would
    /// rarely bring these together.
    fn capture_during_a_freeze(
        &self,
        account: AccountId,
        hold: String,
        memory: &mut Memory,
    ) -> Vec<(Duration, Request)> {
        let [freeze, unfreeze] = [true, false].map(|frozen| {
            let serial = memory.next_serial().to_string();
            Request::Amend(Patch { account, serial, frozen: Some(frozen), ..Patch::default() })
        });
        let taking = Taking::Amount(Some(50 + self.amount()));
        let capture = Ask::Capture { hold, taking, is_final: true, overdraw: true };
        vec![
            (Duration::ZERO, freeze),
            (self.world.millis(..600), memory.under_new_key(capture)),
            (self.world.millis(600..1_200), unfreeze),
        ]
    }

    /// Grants and cash take turns to pay a debt, until the account cannot keep them all.
    fn overage_paid_in_parts(&self, memory: &mut Memory) -> Vec<(Duration, Request)> {
        let (world, account) = (&self.world, WITH_GRANTS[0]);
        let overdraft = Ask::pay(account, 150 + self.amount(), true);
        let grant = Ask::grant(account, 5, Expiry::InSeconds(10));
        let repayments = [grant, Ask::Deposit { account, amount: 40 }].into_iter().cycle().take(6);
        let later = repayments.map(|ask| (world.millis(200..900), ask));
        let asks = [(Duration::ZERO, overdraft)].into_iter().chain(later);
        asks.map(|(delay, ask)| (delay, memory.under_new_key(ask))).collect()
    }

    /// A new threshold, beside records that move the balance to and fro, alone or in one batch.
    fn race_at_a_threshold(&self, memory: &mut Memory) -> Vec<(Duration, Request)> {
        let (world, serial) = (&self.world, memory.next_serial().to_string());
        let account = world.pick(&ORDINARY).unwrap();
        let (amount, in_batch) = (20 + self.amount(), world.percent(35));
        let low_balance = Some(memory.balances.threshold(account, amount, world));
        let patch = Patch { account, serial, frozen: Some(false), low_balance, ..Patch::default() };
        let asks = to_and_fro(account, amount, in_batch, world);
        let with_key = |ask| (format!("k{}", memory.next_serial()), ask);
        let batch = Request::Batch(asks.into_iter().map(with_key).collect());
        let alone = Vec::from_iter(batch.parts().into_iter().map(|part| memory.remember(part)));
        let moves = if in_batch { vec![batch] } else { alone };
        let within_ms = world.pick(&[20, 300]).unwrap();
        let moves = moves.into_iter().map(|it| (world.millis(50..50 + within_ms), it));
        moves.chain([(Duration::ZERO, Request::Amend(patch))]).collect()
    }

    /// Another child of the same parent, which cannot succeed as well, or a request that may move
    /// the grant that is being made or ended, or the account that is paying.
    fn rival(&self, ask: &Ask, memory: &Memory) -> Option<Ask> {
        let pay = |account| Ask::pay(account, self.amount() / 2 + 1, false);
        Some(match ask.clone() {
            Ask::Grant { account, .. } => match self.world.number(..3) {
                0 => Ask::Adjust { account, amount: -2 * self.amount() },
                1 if account != "cat" => Ask::Transfer {
                    from: account,
                    to: "cat",
                    amount: self.amount(),
                    overdraw: false,
                },
                _ => pay(account),
            },
            Ask::End { .. } => match self.mostly_recent(&memory.debits) {
                Some(debit) if self.world.percent(50) => Ask::Refund { debit, amount: None },
                _ => pay(self.world.pick(&WITH_GRANTS)?),
            },
            // If the payment crosses a threshold, this changes its sequence and not its balance.
            Ask::Pay { account, .. } if self.world.percent(50) => small_hold(account),
            Ask::Refund { debit, .. } => Ask::Refund { debit, amount: None },
            Ask::RefundTransfer { transfer, overdraw, .. } => {
                Ask::RefundTransfer { transfer, extent: Extent::AllThatIsLeft, overdraw }
            }
            Ask::RefundWithdrawal { withdrawal, .. } => {
                Ask::RefundWithdrawal { withdrawal, amount: None }
            }
            Ask::Capture { hold, .. } if self.world.percent(30) => extension(hold, &self.world),
            Ask::Capture { hold, .. } => Ask::Release { hold },
            Ask::Release { hold } | Ask::Extend { hold, .. } => whole_capture(hold),
            _ => return None,
        })
    }
}
