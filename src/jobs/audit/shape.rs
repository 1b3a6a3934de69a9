//! What one item must satisfy by itself. An item is read atomically, so a failure here is certain.

use super::grants::changes::{wrong_changes, wrong_expiry};
use super::grants::list;
use super::legs;
use super::report::Discrepancy;
use crate::jobs::is_posted;
use crate::ledger::{Entry, Kind, Minor, Movement, Progress, Record, Status};
use crate::store::Inspected;

pub(super) fn of_account(Inspected { account, misfits }: &Inspected) -> Vec<Discrepancy> {
    let misfits = misfits.iter().map(|name| format!("its stored `{name}` does not fit the rest"));
    let problems = misfits.chain(list::problems(account));
    problems.map(|problem| Discrepancy::in_account(&account.id, problem)).collect()
}

pub(super) fn of_record(record: &Record) -> Vec<Discrepancy> {
    let entry = &record.entry;
    let problems = [
        wrong_id(entry),
        wrong_movement(entry),
        wrong_progress(record),
        wrong_changes(entry),
        wrong_expiry(record),
        legs::wrong_list(entry),
        uncounted(entry),
    ];
    problems.into_iter().flatten().map(|problem| Discrepancy::in_record(entry, problem)).collect()
}

/// A record under any other id would not stop its key from paying again.
fn wrong_id(entry: &Entry) -> Option<String> {
    let follows = match entry.leg_of() {
        Some(whole) => whole.can_have_the_leg(entry.id),
        None => entry.key.as_ref().is_some_and(|key| key.record_id() == entry.id),
    };
    (!follows).then(|| "its id does not follow from its key".to_owned())
}

fn uncounted(entry: &Entry) -> Option<String> {
    (is_posted(entry) && !entry.details.spenders.is_empty() && entry.details.counted.is_none())
        .then(|| "it names spenders, and no counter has it".to_owned())
}

fn wrong_movement(entry: &Entry) -> Option<String> {
    if entry.kind == Kind::Amendment {
        return wrong_amendment(entry);
    }
    let moved = match (&entry.movement, entry.status) {
        (None, Status::Void) => return None,
        (None, _) => return Some("it names no account".to_owned()),
        (Some(_), Status::Void) => return Some("it is void, but names an account".to_owned()),
        (Some(moved), _) => moved,
    };
    let major = |sum: Minor| moved.currency.in_major_units(sum.get());
    (changes_due(entry, moved) != (moved.balance_change, moved.held_change)).then(|| {
        format!(
            "a {} {} of {} cannot change the balance by {} and held by {}",
            entry.status,
            entry.kind,
            major(moved.amount),
            major(moved.balance_change),
            major(moved.held_change),
        )
    })
}

/// An amendment names its account beside the settings that it changed, and has no movement.
fn wrong_amendment(entry: &Entry) -> Option<String> {
    match (&entry.details.amended, &entry.movement) {
        (Some(_), None) => None,
        (None, _) => Some("it names no account".to_owned()),
        (_, Some(_)) => Some("it is a change to an account, but moves money".to_owned()),
    }
}

/// To the balance, and to what is held.
fn changes_due(entry: &Entry, moved: &Movement) -> (Minor, Minor) {
    let (amount, none) = (moved.amount, Minor::ZERO);
    match entry.kind {
        _ if entry.status == Status::Declined => (none, none),
        // What a capture frees is checked against its hold.
        Kind::Debit | Kind::TransferOut if entry.parent.is_some() => {
            (-amount, moved.held_change.min(none))
        }
        Kind::Debit
        | Kind::Withdrawal
        | Kind::TransferOut
        | Kind::TransferRefundOut
        | Kind::ProviderRefund
        | Kind::Chargeback
        | Kind::Expiration => (-amount, none),
        Kind::Deposit
        | Kind::Refund
        | Kind::WithdrawalRefund
        | Kind::TransferIn
        | Kind::TransferRefundIn
        | Kind::Adjustment
        | Kind::Opening
        | Kind::Reversal => (amount, none),
        Kind::Amendment => (none, none),
        Kind::Hold | Kind::HoldExtension => (none, amount),
        Kind::Release => (none, -amount),
    }
}

fn wrong_progress(Record { entry, progress }: &Record) -> Option<String> {
    let Progress { status, amount_refunded, amount_expired, version, .. } = *progress;
    // Each extension and partial capture leaves a hold a reservation of its own.
    let steps_before_the_last =
        if progress.details.reservation.is_some() { 1..=u64::MAX } else { 0..=0 };
    let status_fits = match (entry.status, status) {
        (Status::Held, Status::Held) => steps_before_the_last.contains(&version),
        (Status::Held, Status::Captured | Status::Released | Status::Expired) => {
            version.checked_sub(1).is_some_and(|steps| steps_before_the_last.contains(&steps))
        }
        (first, now) => first == now,
    };
    if !status_fits {
        let first = entry.status;
        return Some(format!("it cannot have gone from {first} to {status} in {version} step(s)"));
    }
    let moved = entry.movement.as_ref()?;
    let refundable = entry.refundable().filter(|_| entry.status == Status::Succeeded);
    // Of a grant, only what has expired counts as refunded. Nothing else has anything expired.
    let most = refundable.unwrap_or(amount_expired);
    let major = |sum: Minor| moved.currency.in_major_units(sum.get());
    (!(Minor::ZERO..=most).contains(&amount_refunded)).then(|| {
        format!("it shows {} as refunded, of {} refundable", major(amount_refunded), major(most))
    })
}
