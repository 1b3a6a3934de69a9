//! What a record of each kind can do to grants.

use std::collections::HashSet;

use crate::jobs::is_posted;
use crate::ledger::{
    Entry, GrantChange, Kind, Minor, Movement, Progress, Record, RecordId, Source,
};

/// What is wrong with a record's grant changes, judged from the record alone.
pub(in crate::jobs::audit) fn wrong_changes(entry: &Entry) -> Option<String> {
    let changes = &entry.details.grant_changes;
    if entry.details.grant.is_some() && entry.kind != Kind::Deposit {
        return Some(format!("a {} cannot be a grant", entry.kind));
    }
    let can_meet_expiry =
        matches!(entry.kind, Kind::ProviderRefund | Kind::Chargeback | Kind::Reversal);
    if entry.details.expired_part.is_some_and(|part| !can_meet_expiry || part.amount <= Minor::ZERO)
    {
        return Some(format!("its expired part does not fit a {}", entry.kind));
    }
    let fits = match entry.movement.as_ref().filter(|_| is_posted(entry)) {
        Some(moved) => are_net(changes) && fit_the_kind(entry, moved),
        None => changes.is_empty(),
    };
    (!fits).then(|| format!("its grant changes do not fit a {} {}", entry.status, entry.kind))
}

/// Each grant appears once, and only if it changed.
fn are_net(changes: &[GrantChange]) -> bool {
    let mut seen = HashSet::new();
    changes.iter().all(|change| seen.insert(change.id) && sums_of(change) != (0, 0))
}

/// To the balance, and to what is held. Wide enough to add up any number of them.
fn sums_of(change: &GrantChange) -> (i128, i128) {
    (change.balance_change.get().into(), change.held_change.get().into())
}

fn fit_the_kind(entry: &Entry, moved: &Movement) -> bool {
    let changes = &entry.details.grant_changes;
    let each = |fits: fn(i128, i128) -> bool| {
        changes.iter().map(sums_of).all(|(balance, held)| fits(balance, held))
    };
    let only = |grant: Option<RecordId>| changes.iter().all(|change| Some(change.id) == grant);
    let (balance, held) =
        changes.iter().map(sums_of).fold((0, 0), |sum, by| (sum.0 + by.0, sum.1 + by.1));
    let whole_balance = i128::from(moved.balance_change.get());
    let whole_held = i128::from(moved.held_change.get());

    let gives = each(|balance, held| balance > 0 && held == 0) && balance <= whole_balance;
    let takes = each(|balance, held| balance < 0 && held == 0) && balance >= whole_balance.min(0);
    // What is freed may pay overage at once, or refund a return, which gives to other grants.
    let frees = each(|_, held| held <= 0) && held >= whole_held && balance >= whole_balance + held;
    let reserves = each(|balance, held| balance == 0 && held > 0) && held <= whole_held;
    match entry.kind {
        _ if entry.details.cash_only => changes.is_empty(),
        Kind::Deposit if entry.details.grant.is_some() => gives && only(Some(entry.id)),
        Kind::Refund | Kind::Reversal => gives,
        Kind::Hold | Kind::HoldExtension => reserves,
        Kind::Debit if entry.parent.is_some() => frees,
        Kind::Release => frees,
        Kind::Expiration => takes && only(entry.parent) && balance == whole_balance,
        // An adjustment reaches a grant only through the overage that it leaves.
        Kind::Debit | Kind::ProviderRefund | Kind::Chargeback | Kind::Adjustment => takes,
        Kind::TransferOut
        | Kind::TransferIn
        | Kind::TransferRefundIn
        | Kind::TransferRefundOut
        | Kind::Withdrawal
        | Kind::WithdrawalRefund
        | Kind::Deposit
        | Kind::Opening
        | Kind::Amendment => changes.is_empty(),
    }
}

/// Whether a posted child does to grants what its parent allows.
pub(in crate::jobs::audit) fn fit_the_parent(child: &Entry, record: &Record) -> bool {
    let (ours, parent) = (&child.details.grant_changes, &record.entry);
    match (child.kind, parent.kind) {
        // A capture of a hold that has changed may be a partial one.
        (Kind::Debit, Kind::Hold) if record.progress.details.reservation.is_some() => true,
        (Kind::Debit | Kind::Release, Kind::Hold) => record.reservation().is_some_and(|reserved| {
            let freed = ours.iter().map(|change| (change.id, -change.held_change));
            reserved.grants == freed.filter(|(_, sum)| *sum != Minor::ZERO).collect()
                && child.movement.as_ref().is_some_and(|it| it.held_change == -reserved.amount)
        }),
        (Kind::Refund, _) => {
            let spent = parent.spending();
            let was_spent = |change: &GrantChange| {
                let parts = spent.iter().filter(|it| it.grant() == Some(change.id));
                let sum: i128 = parts.map(|it| i128::from(it.amount.get())).sum();
                sum >= change.balance_change.get().max(1).into()
            };
            // In these two cases it can go back to any grant that has paid overage.
            child.details.refunds_a_return
                || spent.iter().any(|part| part.source == Source::Overage)
                || ours.iter().all(was_spent)
        }
        (Kind::Reversal, _) => {
            child.details.expired_part.is_none_or(|it| Some(it.grant) == parent.parent)
        }
        (Kind::ProviderRefund | Kind::Chargeback, _) => {
            let part = child.details.expired_part;
            part.is_none_or(|part| part.grant == parent.id && parent.details.grant.is_some())
        }
        (Kind::Expiration, _) => parent.details.grant.is_some(),
        _ => true,
    }
}

/// What is wrong with the part of a record that expirations move.
pub(in crate::jobs::audit) fn wrong_expiry(Record { entry, progress }: &Record) -> Option<String> {
    let Progress { amount_expired, expired_at, version, .. } = *progress;
    let moved = entry.movement.as_ref()?;
    let rules = entry.details.grant.as_deref().filter(|_| is_posted(entry));
    let most = if rules.is_some() { moved.amount } else { Minor::ZERO };
    if !(Minor::ZERO..=most).contains(&amount_expired) {
        let [expired, most] =
            [amount_expired, most].map(|it| moved.currency.in_major_units(it.get()));
        return Some(format!("it shows {expired} as expired, of {most} granted"));
    }
    match (rules, expired_at) {
        (None, Some(_)) => Some("it has expired, but is no grant".to_owned()),
        // An allowance's grant is cut without ending, and outlives its first expiry.
        (Some(rules), _) if rules.period.is_some() => None,
        (Some(_), None) if progress.changes_by_children() > 0 => {
            Some("it counts an expiration, but does not say when it expired".to_owned())
        }
        (Some(_), Some(_)) if version == 0 => {
            Some("it has expired, but counts no expiration".to_owned())
        }
        (Some(rules), Some(at)) => {
            let latest = rules.expires_at.filter(|latest| *latest < at)?;
            Some(format!("it expired at {at}, but was granted only until {latest}"))
        }
        _ => None,
    }
}
