//! What was done to an account before the upgrade, which its row does not show.

use std::time::Duration;

use crate::clock::Timestamp;
use crate::ledger::{Account, Entry, Kind, Minor, RecordId};
use crate::providers::{Effect, Fact};
use crate::service::Service;
use crate::store::{Direction, History, StoreError};

/// More than two clocks differ, or a session and its first invoice.
const HOUR: Duration = Duration::from_secs(60 * 60);
/// A try has no time to search more of an account's history.
const MOST_PAGES: usize = 10;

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
    if let Some(since) = since.filter(|since| predates_upgrade(Some(*since), account)) {
        let until = account.details.audited_from.map(|at| at.plus(HOUR));
        let is_adjustment =
            |entry: &Entry| (entry.kind == Kind::Adjustment).then(|| adjusted(account, entry.id));
        if let Some(doubt) = search(service, between(since, until), is_adjustment).await? {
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
    search(service, between(*around.start(), Some(paid_at.plus(3 * 24 * HOUR))), is_its_session)
        .await
}

async fn search(
    service: &Service,
    history: History,
    doubt_in: impl Fn(&Entry) -> Option<String>,
) -> Result<Option<String>, StoreError> {
    let mut pages = service.history(history);
    for _ in 0..MOST_PAGES {
        let found = pages.next().await?.iter().flatten().find_map(|record| doubt_in(&record.entry));
        if found.is_some() || pages.has_ended() {
            return Ok(found);
        }
    }
    let reason = "it is from before an upgrade, and its account has too many records to tell whether it was credited by hand";
    Ok(Some(reason.to_owned()))
}
