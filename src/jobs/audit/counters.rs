//! Recomputes each spender's counter from the records.
//!
//! A counter names the `sequence` of its last record, so payments that go on meanwhile do not matter.
//! Only a lagging index can explain a mismatch, and a scan rules that out.

use std::collections::BTreeMap;

use strum::VariantArray;
use tokio::time::sleep;

use super::report::Discrepancy;
use crate::jobs::{HALF_VISIBLE_FOR, Tick, is_posted};
use crate::ledger::{AccountId, Counter, Currency, Entry, Spender, Window};
use crate::service::Service;
use crate::store::{Direction, History, StoreError};

/// One account's counters, and the sums of the records that were read after them.
struct Recount {
    account: AccountId,
    currency: Currency,
    spenders: BTreeMap<Spender, (Counter, Sums)>,
}

#[derive(Default)]
struct Sums {
    records: u64,
    held: i128,
    spent: BTreeMap<Window, i128>,
    /// Of all the spender's records, also those after the counter was read.
    highest_sequence: u64,
}

/// Whether the account's counters match its records, as the index lists them.
pub(super) async fn agree_with_the_index(
    service: &Service,
    account: &AccountId,
    tick: Tick<'_>,
) -> Result<bool, StoreError> {
    let Some(mut recount) = Recount::start(service, account).await? else { return Ok(true) };
    let mut pages = service.history(History::whole(account.clone(), Direction::OldestFirst));
    // A busy account could grow as fast as it is read.
    let mut records_left: u64 = recount.spenders.values().map(|(it, _)| it.records).sum();
    let started = service.clock().now();
    while let Some(records) = pages.next().await? {
        let counted = records.iter().map(|record| recount.add(&record.entry)).sum();
        records_left = records_left.saturating_sub(counted);
        tick(records.len());
        if records_left == 0 && records.last().is_some_and(|it| it.entry.created_at > started) {
            break;
        }
    }
    Ok(recount.problems(service).await?.is_empty())
}

/// What is wrong with the accounts that did not match at first. They share one scan.
pub(super) async fn confirm(
    service: &Service,
    suspects: &[AccountId],
    tick: Tick<'_>,
) -> Result<Vec<Discrepancy>, StoreError> {
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    sleep(HALF_VISIBLE_FOR).await;
    let mut recounts = BTreeMap::new();
    for id in suspects {
        if !agree_with_the_index(service, id, tick).await? {
            recounts.extend(Recount::start(service, id).await?.map(|recount| (id, recount)));
        }
    }
    if !recounts.is_empty() {
        sleep(HALF_VISIBLE_FOR).await;
        let mut pages = service.records();
        while let Some(records) = pages.next().await? {
            for entry in records.iter().map(|record| &record.entry) {
                let account = entry.movement.as_ref().map(|moved| &moved.account);
                if let Some(recount) = account.and_then(|id| recounts.get_mut(id)) {
                    recount.add(entry);
                }
            }
            tick(records.len());
        }
        sleep(HALF_VISIBLE_FOR).await;
    }
    let mut problems = Vec::new();
    for recount in recounts.into_values() {
        problems.extend(recount.problems(service).await?);
    }
    Ok(problems)
}

impl Recount {
    /// `None` if there is no such account, which the rest of the audit reports.
    async fn start(service: &Service, id: &AccountId) -> Result<Option<Self>, StoreError> {
        let Some(account) = service.account(id).await? else { return Ok(None) };
        let whole = account.details.limits.counter.map(|counter| (Spender::Account, *counter));
        let named = service.counters(id).collect().await?;
        let counters = named.into_iter().map(|(name, it)| (Spender::Named(name), it)).chain(whole);
        let spenders = counters.map(|(spender, it)| (spender, (it, Sums::default()))).collect();
        Ok(Some(Self { account: account.id, currency: account.currency, spenders }))
    }

    /// Returns how many of the counters should have counted the record.
    fn add(&mut self, entry: &Entry) -> u64 {
        let posted = entry.movement.as_ref().filter(|_| is_posted(entry));
        let Some((moved, counted)) = posted.zip(entry.details.counted) else { return 0 };
        let named = entry.details.spenders.iter().cloned().map(Spender::Named);
        let mut counters = 0;
        for spender in named.chain(counted.is_for_account.then_some(Spender::Account)) {
            let counts_holds = spender != Spender::Account;
            let (counter, sums) = self.spenders.entry(spender).or_default();
            sums.highest_sequence = sums.highest_sequence.max(counted.sequence);
            if counted.sequence > counter.sequence {
                continue;
            }
            counters += 1;
            sums.records += 1;
            sums.held += if counts_holds { moved.held_change.get().into() } else { 0 };
            let is_open =
                |it: &&Window| counter.day.is_none_or(|day| it.has_both(day, counted.day));
            for window in Window::VARIANTS.iter().filter(is_open) {
                *sums.spent.entry(*window).or_default() -= i128::from(moved.balance_change.get());
            }
        }
        counters
    }

    async fn problems(self, service: &Service) -> Result<Vec<Discrepancy>, StoreError> {
        // Records that are later than their counter must have reached it by now.
        let has_later = |(it, sums): &(Counter, Sums)| sums.highest_sequence > it.sequence;
        let now = match self.spenders.values().any(has_later) {
            true => Self::start(service, &self.account).await?.map(|it| it.spenders),
            false => None,
        };
        let mut problems = Vec::new();
        for (spender, (counter, sums)) in &self.spenders {
            let latest = now.as_ref().and_then(|now| now.get(spender)).map_or(counter, |it| &it.0);
            let mut wrong = sums.differences_from(counter, &self.currency);
            if sums.highest_sequence > latest.sequence {
                wrong.push("has not counted its latest records".to_owned());
            }
            let in_account = |it| {
                Discrepancy::in_account(&self.account, format!("the spender `{spender}` {it}"))
            };
            problems.extend(wrong.into_iter().map(in_account));
        }
        Ok(problems)
    }
}

impl Sums {
    fn differences_from(&self, counter: &Counter, currency: &Currency) -> Vec<String> {
        let spent = Window::VARIANTS.iter().map(|window| {
            let stored = counter.spent.get(window).copied().unwrap_or_default();
            let found = self.spent.get(window).copied().unwrap_or_default();
            (format!("spent ({window})"), stored, found)
        });
        let sums = spent.chain([("held".to_owned(), counter.held.get(), self.held)]);
        let differences = sums.filter(|(_, stored, found)| i128::from(*stored) != *found);
        let mut problems = Vec::from_iter(differences.map(|(what, stored, found)| {
            let (stored, found) = (currency.in_major_units(stored), currency.in_major_units(found));
            format!("shows {stored} as {what}, and its records come to {found}")
        }));
        if counter.records != self.records {
            problems
                .push(format!("has counted {} records, and has {}", counter.records, self.records));
        }
        problems
    }
}
