//! Finding parked events, and what can be told of each.

use futures_util::stream::{self, StreamExt, TryStreamExt};

use super::kept::Kept;
use super::lookup;
use crate::ledger::{AccountId, ParkedId, ProviderId};
use crate::providers::Fact;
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
    match service.parked_event(id).await? {
        Some(row) => examine(service, row).await.map(Some),
        None => Ok(None),
    }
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
            let events =
                stream::iter(items).map(|row| examine(service, row)).buffered(READS_AT_ONCE);
            return Ok(Page { items: events.try_collect().await?, next });
        }
    };
    let events = stream::iter(ids).map(|id| find(service, id)).buffered(READS_AT_ONCE);
    let events: Vec<_> = events.try_collect().await?;
    let passes =
        |event: &ParkedEvent| filter.account.is_none() || filter.account == event.row.account;
    Ok(Page { items: events.into_iter().flatten().filter(passes).collect(), next })
}

async fn examine(service: &Service, mut row: Parked) -> Result<ParkedEvent, StoreError> {
    let kept = Kept::read(&row).inspect_err(|error| tracing::warn!(id = %row.id, "{error}"));
    let (fact, mut payment) = (kept.ok().map(|kept| kept.fact), None);
    if let Some(fact) = &fact {
        row.account = row.account.or(fact.account.clone());
        payment = lookup::payment_of(service, fact).await?;
    }
    row.body.truncate(row.body.floor_char_boundary(SHOWN_BODY_BYTES));
    Ok(ParkedEvent { row, fact, payment })
}
