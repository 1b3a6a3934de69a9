//! What was done to an account before the upgrade, which its row does not show.

use std::time::Duration;

use crate::clock::Timestamp;
use crate::inbox::history::search;
use crate::ledger::{Account, Entry, Kind, Minor, RecordId};
use crate::providers::{Credit, Effect, Fact};
use crate::service::Service;
use crate::store::{Direction, History, StoreError};

/// Longer than the gap between two clocks, or between a session and its first invoice.
const HOUR: Duration = Duration::from_secs(60 * 60);
const TOO_LONG: &str = "it is from before an upgrade, and its account has too many records to tell \
    whether it was credited by hand";

fn predates_upgrade(at: Option<Timestamp>, account: &Account) -> bool {
    match account.details.audited_from {
        Some(Timestamp::EPOCH) => false,
        upgraded_at => upgraded_at.zip(at).is_none_or(|(upgraded_at, at)| at <= upgraded_at),
    }
}

/// Whether an earlier release may have parked it, so that no row lists it yet.
pub(in crate::inbox) fn may_have_parked(fact: &Fact, account: &Account) -> bool {
    predates_upgrade(fact.occurred_at(), account)
}

pub(in crate::inbox) fn adjusted(account: &Account, adjustment: RecordId) -> String {
    format!(
        "`{}` has been adjusted since it was parked, by {adjustment}; dismiss it if that made up for \
         it, and otherwise retry it",
        account.id
    )
}

/// Why the account may have had the money before the upgrade. `since` is when the event was parked.
pub(in crate::inbox) async fn doubt_of(
    service: &Service,
    fact: &Fact,
    account: &Account,
    since: Option<Timestamp>,
) -> Result<Option<String>, StoreError> {
    let between = |from, to| History {
        from: Some(from),
        to,
        ..History::whole(account.id.clone(), Direction::OldestFirst)
    };
    let until = account.details.audited_from.map(|at| at.plus(HOUR));
    if let Some(since) = since.filter(|since| predates_upgrade(Some(*since), account)) {
        // Earlier releases never posted what they had left for an operator, who could rely on that.
        let is_a_sale = matches!(fact.effect, Effect::Paid(_));
        let is_by_hand = |entry: &Entry| match entry.kind {
            Kind::Adjustment => Some(adjusted(account, entry.id)),
            Kind::Deposit if is_a_sale && entry.provider.is_none() => Some(may_be(entry)),
            _ => None,
        };
        if let Some(doubt) = search(service, between(since, until), is_by_hand, TOO_LONG).await? {
            return Ok(Some(doubt));
        }
    }
    // An event that was thin or unreadable, and was settled by hand, left no trace under its payment.
    if let (Effect::Paid(sale), Some(paid_at)) = (&fact.effect, fact.occurred_at())
        && may_have_parked(fact, account)
    {
        let worth =
            if let Credit::Named(it) = sale.credit { it.minor() } else { sale.collected.amount };
        let is_its_credit = |entry: &Entry| {
            let is_that_much = entry.kind == Kind::Adjustment
                && entry.movement.as_ref().is_some_and(|it| it.balance_change == worth);
            (is_that_much || entry.kind == Kind::Deposit && was_unclear(entry))
                .then(|| may_be(entry))
        };
        if let Some(doubt) =
            search(service, between(paid_at, until), is_its_credit, TOO_LONG).await?
        {
            return Ok(Some(doubt));
        }
    }
    // payonce 0.1 credited a subscription's session that a coupon had made free, and not its invoice.
    let is_free = matches!(&fact.effect, Effect::Paid(sale) if sale.details.is_invoice && sale.collected.amount == Minor::ZERO);
    let Some(paid_at) = fact.occurred_at().filter(|_| is_free && may_have_parked(fact, account))
    else {
        return Ok(None);
    };
    let around = paid_at.minus(HOUR)..=paid_at.plus(HOUR);
    let is_its_session = |entry: &Entry| {
        let said = entry
            .provider
            .as_ref()
            .filter(|said| said.id.starts_with("cs_") && said.amount == Some(Minor::ZERO))?;
        around
            .contains(&said.occurred_at?)
            .then(|| format!("its Checkout Session may have been credited, as {}", entry.id))
    };
    search(
        service,
        between(*around.start(), Some(paid_at.plus(3 * 24 * HOUR))),
        is_its_session,
        TOO_LONG,
    )
    .await
}

fn may_be(credit: &Entry) -> String {
    format!("it may have been credited before the upgrade, as {}", credit.id)
}

fn was_unclear(entry: &Entry) -> bool {
    entry.key.as_ref().is_some_and(|key| key.name.starts_with("unclear:"))
}

/// A record by which an operator took money for an unclear event, soon after this deposit.
pub(super) async fn unclear_return_after(
    service: &Service,
    deposit: &Entry,
) -> Result<Option<RecordId>, StoreError> {
    let Some(moved) = &deposit.movement else { return Ok(None) };
    let whole = History::whole(moved.account.clone(), Direction::OldestFirst);
    let history = History { from: Some(deposit.created_at), ..whole };
    let is_it =
        |entry: &Entry| (was_unclear(entry) && entry.kind != Kind::Deposit).then_some(entry.id);
    // If the history is too long to tell, the deposit stands for the doubt.
    search(service, history, is_it, deposit.id).await
}
