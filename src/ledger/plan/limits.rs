//! The rules of spending limits: which records they refuse, and which they count.

use std::cmp::Reverse;

use super::earlier::Earlier;
use crate::clock::Timestamp;
use crate::ledger::operations::SetLimits;
use crate::ledger::{
    Account, AccountLimits, AccountRefusal, Counted, Counter, Entry, Kind, LimitsChange, Minor,
    Movement, OldAndNew, ReachedLimit, SideRow, Spender,
};

/// For a record that must have the funds. Of several limits, the one that resets last refuses it.
pub(super) fn admit(
    account: &Account,
    entry: &Entry,
    amount: Minor,
    earlier: &Earlier<'_>,
) -> Result<(), AccountRefusal> {
    if !entry.is_use() {
        return Ok(());
    }
    let whole = account.details.limits.counter.iter().map(|_| Spender::Account);
    let mut passed = Vec::new();
    for spender in whole.chain(entry.details.spenders.iter().cloned().map(Spender::Named)) {
        let counter = counter_of(account, &spender, earlier)?;
        passed.extend(account.usage(spender, counter, entry.created_at).passed_by(amount));
    }
    let rank = |it: &ReachedLimit| {
        let resets_at = it.resets_at.unwrap_or(Timestamp::MAX);
        (resets_at, it.window, Reverse(it.remaining), it.spender.clone())
    };
    passed
        .into_iter()
        .max_by_key(rank)
        .map_or(Ok(()), |it| Err(AccountRefusal::OverLimit(it.into())))
}

/// Counts a record that its account has posted. Returns the counters that are not in the account.
pub(super) fn count(
    account: &mut Account,
    entry: &mut Entry,
    earlier: &Earlier<'_>,
) -> Result<Vec<SideRow>, AccountRefusal> {
    let (has_counter, spenders) =
        (account.details.limits.counter.is_some(), &entry.details.spenders);
    let Some(moved) = entry.movement.as_ref().filter(|_| has_counter || !spenders.is_empty())
    else {
        return Ok(Vec::new());
    };
    let (today, sequence) = (account.today(entry.created_at), account.posted);
    let counted = match (entry.kind, entry.parent) {
        // It gives back only to the counters and windows that its payment is in.
        (Kind::Refund, Some(payment)) => earlier.record(payment)?.entry.details.counted,
        (Kind::Debit | Kind::Hold | Kind::HoldExtension | Kind::Release, _) => {
            let is_for_account = has_counter && entry.kind == Kind::Debit;
            account.details.limits.latest_day = Some(today);
            Some(Counted { day: today.date, is_for_account, sequence })
        }
        _ => None,
    };
    let Some(counted) = counted.filter(|it| it.is_for_account || !spenders.is_empty()) else {
        return Ok(Vec::new());
    };
    let counted = Counted { sequence, ..counted };
    let mut rows = Vec::new();
    let whole = counted.is_for_account.then_some(Spender::Account);
    for spender in whole.into_iter().chain(spenders.iter().cloned().map(Spender::Named)) {
        let held_change = if spender == Spender::Account { Minor::ZERO } else { moved.held_change };
        rows.extend(change(account, &spender, entry.created_at, earlier, |counter| {
            counter.add(&Movement { held_change, ..moved.clone() }, counted)
        })?);
    }
    entry.details.counted = Some(counted);
    Ok(rows)
}

/// Notes a decline, if it is the first by that limit in its window. Returns what that changes.
pub(super) fn first_decline(
    account: &Account,
    ReachedLimit { spender, window, limit, .. }: &ReachedLimit,
    now: Timestamp,
    earlier: &Earlier<'_>,
) -> Result<Option<(Account, Option<SideRow>)>, AccountRefusal> {
    let (mut account, mut is_first) = (account.clone(), false);
    let row = change(&mut account, spender, now, earlier, |counter| {
        is_first = counter.announced.insert(*window, *limit) != Some(*limit);
        Some(())
    })?;
    Ok(is_first.then_some((account, row)))
}

/// Returns what has changed, and the counter if that is not in the account.
pub(super) fn set(
    account: &mut Account,
    SetLimits { spender, limits, .. }: &SetLimits,
    earlier: &Earlier<'_>,
) -> Result<(Option<LimitsChange>, Option<SideRow>), AccountRefusal> {
    let old = counter_of(account, spender, earlier)?;
    let Some(difference) = OldAndNew::if_different(old.limits.clone(), limits.clone()) else {
        return Ok((None, None));
    };
    let row = put(account, spender, Counter { limits: limits.clone(), ..old });
    if account.details.limits.defaults.len() > AccountLimits::MOST_DEFAULTS {
        return Err(AccountRefusal::TooManyDefaults);
    }
    Ok((Some(LimitsChange { spender: spender.clone(), limits: difference }), row))
}

/// Changes a counter, in today's windows. `how` gives `None` if the counter cannot be right.
fn change(
    account: &mut Account,
    spender: &Spender,
    now: Timestamp,
    earlier: &Earlier<'_>,
    how: impl FnOnce(&mut Counter) -> Option<()>,
) -> Result<Option<SideRow>, AccountRefusal> {
    let (today, mut counter) = (account.today(now), counter_of(account, spender, earlier)?);
    counter.advance_to(today.date);
    how(&mut counter).ok_or_else(|| AccountRefusal::DamagedCounter(spender.clone()))?;
    account.details.limits.latest_day = Some(today);
    Ok(put(account, spender, counter))
}

fn counter_of(
    account: &Account,
    spender: &Spender,
    earlier: &Earlier<'_>,
) -> Result<Counter, AccountRefusal> {
    let Spender::Named(name) = spender else {
        return Ok(account.details.limits.counter_of(spender));
    };
    Counter::of(earlier.counter_row(Counter::key(&account.id, name)))
        .map_err(|_| AccountRefusal::DamagedCounter(spender.clone()))
}

fn put(account: &mut Account, spender: &Spender, counter: Counter) -> Option<SideRow> {
    let limits = &mut account.details.limits;
    match spender {
        Spender::Account => limits.counter = Some(Box::new(counter)),
        Spender::Default(kind) if counter.limits.is_empty() => drop(limits.defaults.remove(kind)),
        Spender::Default(kind) => drop(limits.defaults.insert(kind.clone(), counter.limits)),
        Spender::Named(name) => {
            limits.has_spenders = true;
            return Some(counter.row(&account.id, name));
        }
    }
    None
}
