//! Finding records and parked events by any id that a provider's event carries.

use std::collections::BTreeSet;

use super::earlier;
use super::kept::{Kept, operators_key};
use super::state::State;
use crate::ledger::{AccountId, KeySpace, ParkedId, Position, ProviderId, Record, RowKey};
use crate::providers::{self, Fact};
use crate::service::Service;
use crate::store::{Page, Parked, StoreError};

/// The state of an id at one provider, and those of the payments and invoices that it is linked to.
struct LinkedStates {
    own: State,
    others: Vec<State>,
}

async fn states(
    service: &Service,
    keys: impl IntoIterator<Item = (KeySpace, String)>,
) -> Result<Vec<(KeySpace, State)>, StoreError> {
    let keys =
        Vec::from_iter(keys.into_iter().map(|(space, id)| (State::row_key(&space, &id), space)));
    let rows = service.read(keys.iter().map(|(key, _)| key.clone())).await?;
    let mut found = Vec::new();
    for (key, space) in keys {
        found.extend(State::among(&rows, &key)?.map(|state| (space, state)));
    }
    Ok(found)
}

async fn linked(service: &Service, id: &ProviderId) -> Result<Vec<LinkedStates>, StoreError> {
    let mut found = Vec::new();
    for (space, own) in
        states(service, providers::key_spaces().map(|it| (it, id.to_string()))).await?
    {
        let ids = own.leads.keys().chain(&own.invoices).map(|id| (space.clone(), id.clone()));
        let others =
            states(service, Vec::from_iter(ids)).await?.into_iter().map(|(_, it)| it).collect();
        found.push(LinkedStates { own, others });
    }
    Ok(found)
}

/// The events that carry the id, and for a payment or an invoice those of the other. Some may have
/// left the parked table.
pub(super) async fn parked_under(
    service: &Service,
    id: &ProviderId,
) -> Result<BTreeSet<ParkedId>, StoreError> {
    let mut ids = BTreeSet::new();
    for LinkedStates { own, others } in linked(service, id).await? {
        let is_payment = own.leads.is_empty();
        let others =
            others.into_iter().filter(|it| is_payment || it.invoices.contains(id.as_str()));
        ids.extend(others.chain([own]).flat_map(|state| state.waits.into_keys()));
    }
    Ok(ids)
}

/// For each fact, what is the same for all events of one payment: its id, or the invoice's or the
/// object's until that is known.
pub(super) async fn payments_of(
    service: &Service,
    facts: &[Option<&Fact>],
) -> Result<Vec<Option<String>>, StoreError> {
    fn lead(fact: &Fact) -> Option<(&String, RowKey)> {
        let own = fact.invoice.as_ref().or(fact.report.as_ref().map(|it| &it.id));
        let own = own.filter(|_| fact.payment.is_none())?;
        Some((own, State::row_key(&fact.space, own)))
    }
    let keys = Vec::from_iter(facts.iter().flatten().filter_map(|fact| Some(lead(fact)?.1)));
    let rows = service.read(keys).await?;
    let payment = |fact: &Option<&Fact>| {
        let Some((own, key)) = fact.and_then(lead) else {
            return Ok(fact.and_then(|fact| fact.payment.clone()));
        };
        let state = State::among(&rows, &key)?;
        Ok(state.and_then(|state| state.leads.into_keys().next()).or(Some(own.clone())))
    };
    facts.iter().map(payment).collect()
}

/// The record that settled an event which is no longer parked. One that moved no money may have none.
pub(crate) async fn result_of(
    service: &Service,
    id: ParkedId,
) -> Result<Option<Record>, StoreError> {
    let spaces = providers::key_spaces().into_iter().chain([KeySpace::system()]);
    let states = states(service, Vec::from_iter(spaces.map(|it| (it, id.to_string())))).await?;
    let ids = states.into_iter().flat_map(|(_, state)| state.records);
    let ids = Vec::from_iter(ids.chain([operators_key(id).record_id()]));
    Ok(service.some_records(&ids).await?.into_iter().max_by_key(|it| it.entry.position()))
}

/// The account that a try would change. For a return it is that of its deposit, which another parked
/// event may be about to write.
pub(crate) async fn account_of(
    service: &Service,
    row: &Parked,
) -> Result<Option<AccountId>, StoreError> {
    // The try itself reports an event that cannot be read.
    let fact = Kept::read(row).ok().map(|kept| kept.fact).filter(|fact| fact.return_id().is_some());
    let Some(fact) = fact else { return Ok(row.account.clone()) };
    let payment =
        payments_of(service, &[Some(&fact)]).await?.pop().flatten().map(|id| (fact.space, id));
    let state = states(service, payment).await?.pop();
    Ok(state.and_then(|(_, state)| Some(state.payment.holder()?.account.clone())))
}

/// One page of the records of a provider's object or event, oldest first.
///
/// An index has every record that names the id, but it may lag. The id's row has those that were
/// posted or dismissed for an event which carries it.
pub(crate) async fn records_under(
    service: &Service,
    id: &ProviderId,
    after: Option<Position>,
    limit: usize,
) -> Result<Page<Record, Position>, StoreError> {
    let Page { mut items, mut next } = service.records_naming(id, after, limit).await?;
    let mut ids = Vec::new();
    for LinkedStates { own, others } in linked(service, id).await? {
        // An event that has moved nothing leads to its payment, and a payment to its invoices.
        let has_nothing = own.records.is_empty() && (own.waits.is_empty() || own.leads.is_empty());
        ids.extend(
            others.into_iter().filter(|_| has_nothing).chain([own]).flat_map(|it| it.records),
        );
    }
    let mut current = service.some_records(&ids).await?;
    current.extend(earlier::records_under(service, id).await?);
    let is_on_this_page = |record: &Record| {
        let position = record.entry.position();
        after.is_none_or(|seen| seen < position) && next.is_none_or(|last| position <= last)
    };
    // These come first, so that a record which is found twice is shown as it is now.
    items.splice(..0, current.into_iter().filter(is_on_this_page));
    items.sort_by_key(|record| record.entry.position());
    items.dedup_by_key(|record| record.entry.id);
    if items.len() > limit {
        items.truncate(limit);
        next = items.last().map(|record| record.entry.position());
    }
    Ok(Page { items, next })
}
