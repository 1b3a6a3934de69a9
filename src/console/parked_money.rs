//! Money that a provider has reported and no account has got yet.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::amount::shown;
use super::parts::{Link, Notice, Tone};
use super::sent::Sent;
use super::trouble::Trouble;
use super::visit::Visit;
use super::{paths, words};
use crate::inbox::listing::{self, ParkedEvent, ParkedFilter};
use crate::inbox::lookup::{records_under, result_of};
use crate::ledger::{AccountId, ParkedId, Permission, Position, Record};
use crate::store::{Page, StoreError};

pub(super) const GONE: &str = "This event is not parked. If it was, it has been posted or \
    dismissed since, so its money may have moved. Search for its provider’s id before you adjust \
    an account.";

const MOST_IN_A_WARNING: usize = 5;
const MOST_RECORDS: usize = 25;
const EVENTS_PER_READ: usize = 100;

/// The parked events of one payment.
pub(super) struct ParkedPayment {
    /// The one to settle first, since the others usually follow by themselves.
    pub(super) lead: ParkedEvent,
    pub(super) other_events: usize,
    pub(super) last_parked: Position,
}

impl From<ParkedEvent> for ParkedPayment {
    fn from(lead: ParkedEvent) -> Self {
        Self { last_parked: lead.row.id.at(lead.row.parked_at), lead, other_events: 0 }
    }
}

/// Newest first.
fn by_payment(events: Vec<ParkedEvent>) -> Vec<ParkedPayment> {
    let rank = |event @ ParkedEvent { row, fact, .. }: &ParkedEvent| {
        let has_a_sum = fact.as_ref().is_some_and(|it| it.money().is_some());
        (event.is_a_sale(), has_a_sum, row.account.is_some(), Reverse(row.parked_at))
    };
    let mut grouped = BTreeMap::<_, Vec<_>>::new();
    for event in events {
        let space = event.fact.as_ref().map(|fact| fact.space.clone());
        let payment = event.payment.clone().unwrap_or_else(|| event.row.id.to_string());
        grouped.entry((space, payment)).or_default().push(event);
    }
    let summed_up = grouped.into_values().filter_map(|events| {
        let last_parked = events.iter().map(|it| it.row.id.at(it.row.parked_at)).max()?;
        let other_events = events.len() - 1;
        Some(ParkedPayment {
            lead: events.into_iter().max_by_key(rank)?,
            other_events,
            last_parked,
        })
    });
    let mut payments = Vec::from_iter(summed_up);
    payments.sort_by_key(|payment| Reverse(payment.last_parked));
    payments
}

/// About `most` events, or all if there are fewer. A store keeps them in no order, so it takes all to sort
/// or to count them.
pub(super) async fn matching(
    visit: &Visit,
    filter: &ParkedFilter,
    mut after: Option<ParkedId>,
    most: usize,
) -> Result<Page<ParkedPayment, ParkedId>, StoreError> {
    let (service, mut events) = (visit.service.within(visit.long_budget), Vec::new());
    loop {
        let Page { mut items, next } =
            listing::list(&service, filter, after, most.min(EVENTS_PER_READ)).await?;
        items.iter_mut().for_each(|event| event.row.body = String::new());
        events.append(&mut items);
        after = next;
        if next.is_none() || events.len() >= most || service.is_short_of_time() {
            return Ok(Page { items: by_payment(events), next });
        }
    }
}

/// `3 events, with payments that come to 65.00 USD`. A payment counts once, however many of its
/// events state it.
pub(super) fn total(payments: &[ParkedPayment]) -> String {
    let events = words::count(payments.iter().map(|it| it.other_events + 1).sum(), "event");
    let sales = payments.iter().map(|it| &it.lead).filter(|it| it.is_a_sale());
    let mut sums = BTreeMap::new();
    for money in sales.filter_map(|sale| sale.fact.as_ref()?.money()) {
        sums.entry(money.currency.to_string()).or_insert((0, money.currency)).0 +=
            i128::from(money.amount.get());
    }
    match Vec::from_iter(sums.values().map(|(sum, currency)| shown(*sum, currency))).join(" and ") {
        none if none.is_empty() => events,
        sums => format!("{events}, with payments that come to {sums}"),
    }
}

/// Warns against making up by hand for money that may still be posted.
///
/// Without `operate` a person learns only that there is some. They could otherwise pay it twice.
pub(super) async fn warning(visit: &Visit, id: &AccountId) -> Result<Option<Notice>, StoreError> {
    let filter = ParkedFilter { account: Some(id.clone()), provider_id: None };
    let Page { items, next } = matching(visit, &filter, None, MOST_IN_A_WARNING).await?;
    if items.is_empty() {
        return Ok(None);
    }
    let title = "Parked money names this account";
    let risk = "A parked event is not in the balance yet, and may still be posted. Making up for \
        it by hand would move the money twice";
    if !visit.may(Permission::Operate) {
        let text = format!("{risk}, so first ask someone who can see parked events.");
        return Ok(Some(Notice::new(Tone::Warning, title, text)));
    }
    let link = |ParkedPayment { lead: event, .. }: &ParkedPayment| {
        let label = format!("{} from {}", words::parked(event), event.row.source);
        Link::new(label, paths::parked(event.row.id))
    };
    let all = paths::with_query(paths::PARKED, [("account", id.as_str())]);
    let links = items.iter().map(link).chain(next.map(|_| Link::new("Look for more", all)));
    let text = format!("{risk}, so retry or dismiss it first.");
    Ok(Some(Notice::new(Tone::Warning, title, text).with_links(links)))
}

/// The other parked events of its payment, oldest first.
pub(super) async fn others_of(
    visit: &Visit,
    event: &ParkedEvent,
) -> Result<Vec<ParkedEvent>, StoreError> {
    let Some(payment) = event.payment.as_ref().and_then(|id| id.parse().ok()) else {
        return Ok(Vec::new());
    };
    let filter = ParkedFilter { account: None, provider_id: Some(payment) };
    let mut others = listing::list(&visit.service, &filter, None, MOST_RECORDS).await?.items;
    others.retain(|other| other.row.id != event.row.id);
    others.sort_by_key(|other| other.row.parked_at);
    Ok(others)
}

/// The records that the event may repeat or contradict, oldest first, if the person may see them.
pub(super) async fn posted_already(
    visit: &Visit,
    event: &ParkedEvent,
) -> Result<Vec<Record>, StoreError> {
    let Some(fact) = event.fact.as_ref().filter(|_| visit.may(Permission::Read)) else {
        return Ok(Vec::new());
    };
    let mut records = Vec::from_iter(visit.service.record(fact.key().record_id()).await?);
    let ids = BTreeSet::from_iter(event.provider_id().into_iter().chain(event.payment.as_deref()));
    for id in ids.into_iter().filter_map(|id| id.parse().ok()) {
        records.extend(records_under(&visit.service, &id, None, MOST_RECORDS).await?.items);
    }
    records.sort_by_key(|record| record.entry.position());
    records.dedup_by_key(|record| record.entry.id);
    Ok(records)
}

/// What the address of an event that is no longer parked leads to.
pub(super) async fn gone(visit: &Visit, id: ParkedId) -> Result<Trouble, StoreError> {
    let result = result_of(&visit.service, id).await?.filter(|_| visit.may(Permission::Read));
    Ok(result.map_or(Trouble::NotFound(GONE), |record| {
        Trouble::Moved(Sent::Earlier.leading_to(&paths::record(record.entry.id)))
    }))
}
