//! Finding parked events, and what can be told of each.

use futures_util::stream::{self, StreamExt, TryStreamExt};

use super::kept::Kept;
use super::lookup;
use super::merge::{NEEDS_AN_AMOUNT, worth};
use crate::ledger::{Account, AccountId, Kind, ParkedId, ProviderId};
use crate::providers::{Effect, Fact};
use crate::service::Service;
use crate::store::{Page, Parked, StoreError};

const READS_AT_ONCE: usize = 10;
/// Enough to recognise an event.
const SHOWN_BODY_BYTES: usize = 8 * 1024;

#[derive(Clone, Debug)]
pub(crate) struct ParkedEvent {
    /// With only the start of its body.
    pub(crate) row: Parked,
    /// `None` if it cannot be read, as when a later release parked it.
    pub(crate) fact: Option<Fact>,
    /// The same for all events of one payment.
    pub(crate) payment: Option<String>,
}

impl ParkedEvent {
    /// The provider's id of the payment, invoice, refund or dispute that it is about.
    pub(crate) fn provider_id(&self) -> Option<&str> {
        Some(&self.fact.as_ref()?.report.as_ref()?.id)
    }

    pub(crate) fn is_a_sale(&self) -> bool {
        self.fact.as_ref().is_some_and(|fact| fact.kind() == Kind::Deposit)
    }

    /// Whether only an operator can say what it is worth. `account` is the one that it would go to.
    pub(crate) fn needs_amount(&self, account: Option<&Account>) -> bool {
        let Some(fact) = &self.fact else { return false };
        let is_in_other_money = |account: &Account| match &fact.effect {
            Effect::Paid(sale) => worth(sale, account).is_err(),
            Effect::Instructed { instruction, .. } => {
                instruction.asked.currency != account.currency
            }
            _ => false,
        };
        fact.needs_amount
            || self.row.reason.ends_with(NEEDS_AN_AMOUNT)
            || account.is_some_and(is_in_other_money)
    }
}

/// Which events a list shows. `None` lets all through.
#[derive(Clone, Debug, Default)]
pub(crate) struct ParkedFilter {
    pub(crate) account: Option<AccountId>,
    pub(crate) provider_id: Option<ProviderId>,
}

pub(crate) async fn find(
    service: &Service,
    id: ParkedId,
) -> Result<Option<ParkedEvent>, StoreError> {
    Ok(examine(service, Vec::from_iter(service.parked_event(id).await?)).await?.pop())
}

/// One page, in no promised order. Only a list by account may lag.
pub(crate) async fn list(
    service: &Service,
    filter: &ParkedFilter,
    after: Option<ParkedId>,
    limit: usize,
) -> Result<Page<ParkedEvent, ParkedId>, StoreError> {
    let Page { items: ids, next } = match (&filter.provider_id, &filter.account) {
        (Some(id), _) => {
            let mut items = Vec::from_iter(lookup::parked_under(service, id).await?);
            items.retain(|id| after < Some(*id));
            let next = items.get(limit.saturating_sub(1)).copied().filter(|_| items.len() > limit);
            items.truncate(limit);
            Page { items, next }
        }
        (None, Some(account)) => service.parked_on(account, after, limit).await?,
        (None, None) => {
            let Page { items, next } = service.parked_events().after(after).page(limit).await?;
            return Ok(Page { items: examine(service, items).await?, next });
        }
    };
    let rows = stream::iter(ids).map(|id| service.parked_event(id)).buffered(READS_AT_ONCE);
    let rows: Vec<_> = rows.try_collect().await?;
    let mut items = examine(service, rows.into_iter().flatten().collect()).await?;
    items.retain(|event| filter.account.is_none() || filter.account == event.row.account);
    Ok(Page { items, next })
}

async fn examine(service: &Service, rows: Vec<Parked>) -> Result<Vec<ParkedEvent>, StoreError> {
    let read = |mut row: Parked| {
        let kept = Kept::read(&row).inspect_err(|error| tracing::warn!(id = %row.id, "{error}"));
        let fact = kept.ok().map(|kept| kept.fact);
        row.account = row.account.or_else(|| fact.as_ref()?.account.clone());
        row.body.truncate(row.body.floor_char_boundary(SHOWN_BODY_BYTES));
        ParkedEvent { row, fact, payment: None }
    };
    let mut events = Vec::from_iter(rows.into_iter().map(read));
    let facts = Vec::from_iter(events.iter().map(|event| event.fact.as_ref()));
    let payments = lookup::payments_of(service, &facts).await?;
    std::iter::zip(&mut events, payments).for_each(|(event, payment)| event.payment = payment);
    Ok(events)
}
