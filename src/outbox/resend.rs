//! Sending an event again, at an operator's request. It only makes the event due.

use super::schedule::{first_delivery, restart};
use crate::ledger::EventId;
use crate::service::Service;
use crate::store::{DeliveryStatus, Outgoing, StoreError};

/// To every destination that it has had, and to any other that now takes its type. `None` if
/// there is no such event.
pub(crate) async fn resend(service: &Service, id: EventId) -> Result<Option<Outgoing>, StoreError> {
    let now = service.clock().now();
    let changed = service.change_dispatch(id, |Outgoing { dispatch, .. }| {
        (dispatch.is_routed, dispatch.resent_at) = (false, Some(now));
        dispatch.deliveries.iter_mut().for_each(|delivery| restart(delivery, now));
    });
    Ok(changed.await?.map(|(outgoing, ())| outgoing))
}

/// Only to these destinations, whether or not it has had them.
pub(crate) async fn resend_to(
    service: &Service,
    id: EventId,
    destinations: &[&str],
) -> Result<Option<Outgoing>, StoreError> {
    let now = service.clock().now();
    let changed = service.change_dispatch(id, |Outgoing { dispatch, .. }| {
        dispatch.resent_at = Some(now);
        for name in destinations {
            match dispatch.deliveries.iter_mut().find(|it| it.destination == *name) {
                Some(delivery) => restart(delivery, now),
                None => dispatch.deliveries.push(first_delivery(name, now)),
            }
        }
    });
    Ok(changed.await?.map(|(outgoing, ())| outgoing))
}

/// Only to the destinations at which it has failed. Says whether there were any.
pub(crate) async fn resend_failed(service: &Service, id: EventId) -> Result<bool, StoreError> {
    let now = service.clock().now();
    let changed = service.change_dispatch(id, |outgoing| {
        let has_failed = outgoing.has_delivery(DeliveryStatus::Failed);
        let deliveries = outgoing.dispatch.deliveries.iter_mut();
        deliveries.filter(|it| it.status == DeliveryStatus::Failed).for_each(|it| restart(it, now));
        has_failed
    });
    Ok(changed.await?.is_some_and(|(_, has_failed)| has_failed))
}
