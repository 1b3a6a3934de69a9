//! Whether a transfer or its refund agrees with the records of its legs.

use tokio::time::sleep;

use super::relatives::Relatives;
use crate::jobs::{HALF_VISIBLE_FOR, is_posted};
use crate::ledger::{Entry, Kind, Leg, Minor, Record, RecordId};
use crate::service::Service;
use crate::store::StoreError;

/// What is wrong with a record's list of legs, judged from the record alone.
pub(super) fn wrong_list(entry: &Entry) -> Option<String> {
    let (moved, legs) = (entry.movement.as_ref()?, entry.legs());
    if entry.kind.of_legs().is_none() {
        return (!entry.details.legs.is_empty()).then(|| format!("a {} has no legs", entry.kind));
    }
    let is_possible = |leg: &Leg| leg.amount > Minor::ZERO && leg.account != moved.account;
    let fits = (1..=Leg::MOST).contains(&legs.len())
        && legs.iter().all(|(_, leg)| is_possible(leg))
        && Minor::checked_sum(legs.iter().map(|(_, leg)| leg.amount)) == Some(moved.amount);
    (is_posted(entry) && !fits).then(|| {
        format!("its legs do not share out {}", moved.currency.in_major_units(moved.amount.get()))
    })
}

/// Whether `whole` lists this record as one of its legs, just as it is.
pub(super) fn is_listed_by(whole: &Entry, part: &Entry) -> bool {
    let (Some(theirs), Some(moved)) = (&whole.movement, &part.movement) else { return false };
    let leg = Leg { account: moved.account.clone(), amount: moved.amount };
    is_posted(whole)
        && is_posted(part)
        && whole.kind.of_legs() == Some(part.kind)
        && part.leg_of() == Some(whole.id)
        && part.counterparty.as_ref() == Some(&theirs.account)
        && moved.currency == theirs.currency
        && whole.legs().contains(&(part.id, leg))
}

/// What is wrong between a posted record and its legs, or the refund that it is a leg of.
pub(super) async fn problems(
    relatives: &Relatives<'_>,
    record: &Record,
) -> Result<Vec<String>, StoreError> {
    let entry = &record.entry;
    if entry.kind == Kind::TransferRefundOut {
        return Ok(Vec::from_iter(against_its_refund(relatives, entry).await?));
    }
    let legs = entry.legs();
    if legs.is_empty() {
        return Ok(Vec::new());
    }
    let ids = Vec::from_iter(legs.iter().map(|(id, _)| *id));
    let found = relatives.some_records(&ids).await?;
    let mut problems = Vec::new();
    for (id, Leg { account, .. }) in &legs {
        problems.extend(match found.iter().find(|it| it.entry.id == *id) {
            None if (entry.kind, legs.len()) == (Kind::TransferOut, 1) => {
                Some(format!("the other half of this transfer, on {account}, is missing"))
            }
            None => Some(format!("its leg {id} on {account} is missing")),
            Some(leg) if is_listed_by(entry, &leg.entry) => None,
            Some(_) => Some(format!("its leg {id} on {account} is not as it lists it")),
        });
    }
    let is_in_step = refunded_of(&found) == i128::from(record.progress.amount_refunded.get());
    if problems.is_empty() && !is_in_step {
        problems.extend(wrong_refunded_total(relatives.service, record, &ids).await?);
    }
    Ok(problems)
}

fn refunded_of(legs: &[Record]) -> i128 {
    legs.iter().map(|leg| i128::from(leg.progress.amount_refunded.get())).sum()
}

/// Refunds may be landing meanwhile. Totals only rise, so the legs' sum must lie between what the
/// transfer showed a while before they were read, and what it shows a while after.
async fn wrong_refunded_total(
    service: &Service,
    before: &Record,
    legs: &[RecordId],
) -> Result<Option<String>, StoreError> {
    sleep(HALF_VISIBLE_FOR).await;
    let of_legs = refunded_of(&service.some_records(legs).await?);
    sleep(HALF_VISIBLE_FOR).await;
    let after = service.record(before.entry.id).await?;
    let [least, most] = [before, after.as_ref().unwrap_or(before)]
        .map(|transfer| i128::from(transfer.progress.amount_refunded.get()));
    let moved = before.entry.movement.as_ref().filter(|_| !(least..=most).contains(&of_legs));
    Ok(moved.map(|moved| {
        let [own, of_legs] = [most, of_legs].map(|sum| moved.currency.in_major_units(sum));
        format!("it shows {own} as refunded, but its legs show {of_legs}")
    }))
}

async fn against_its_refund(
    relatives: &Relatives<'_>,
    entry: &Entry,
) -> Result<Option<String>, StoreError> {
    // Other checks report a record that names no refund or no parent.
    let (Some(id), Some(refunded_leg)) = (entry.leg_of(), entry.parent) else { return Ok(None) };
    let Some(Record { entry: refund, .. }) = relatives.record(id).await? else {
        return Ok(Some(format!("its refund {id} is missing")));
    };
    let is_of_that_transfer = refund.parent.is_some_and(|it| it.can_have_the_leg(refunded_leg));
    let fits = is_of_that_transfer && is_listed_by(&refund, entry);
    Ok((!fits).then(|| format!("this {} disagrees with its refund {id}", entry.kind)))
}
