//! The sweep's try at one parked event.

use std::collections::BTreeSet;
use std::time::Duration;

use super::case::{Case, Will};
use super::kept::{Kept, STUCK_AFTER};
use super::obstacle::{Cause, Obstacle, Stop};
use super::{Inbox, Unsettled, finding};
use crate::idempotency::Budget;
use crate::ledger::{KeySpace, ParkedId};
use crate::providers::{Effect, Event, Fact, Reading};
use crate::service::Service;
use crate::settings::Settings;
use crate::store::{FORMAT, Parked, StoreError};

/// There may be thousands of foreign returns, which must not hold up the events that matter.
const FOREIGN_SLEEPS_AFTER: Duration = Duration::from_secs(60 * 60);
/// The longest that any provider offers to send a payment again.
const FOREIGN_LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Retried {
    /// It is settled, and no longer parked.
    Cleared,
    Waiting,
    /// It has waited for so long that an operator should look.
    Stuck,
    /// It is none of this ledger's business, by its source's settings.
    Dropped,
    /// Someone else has dealt with it, or is doing so.
    Skipped,
}

/// Without `settings`, the event is judged as it was last read. Its row is written only if it changes.
pub(crate) async fn retry(
    service: &Service,
    settings: Option<&Settings>,
    id: ParkedId,
    request_id: &str,
) -> Result<Retried, Unsettled> {
    let Some(row) = service.parked_event(id).await? else { return Ok(Retried::Skipped) };
    let (kept, others) = read_again(&row, settings)?;
    let is_read_anew =
        kept.as_ref().map(Kept::write).transpose()?.is_none_or(|event| event != row.event);
    // Other settings may have made nothing of the event's other parts.
    for event in others.into_iter().filter(|_| is_read_anew) {
        let (one_try, text) = (&service.within(Budget::request()), row.body.as_bytes());
        Inbox::new(one_try, &row.source, request_id).receive(Reading { event, text }).await?;
    }
    let Some(kept) = kept else {
        return drop_row(service, &row, request_id, "its source now ignores it").await;
    };
    let mut fact = kept.fact.clone();
    // An instruction is never applied late without an operator, because by now its sender may have
    // charged the customer in some other way.
    if let Effect::Instructed { .. } = fact.effect {
        fact.awaits_operator = Some(row.reason.clone());
    }
    let Obstacle { cause, reason, account } =
        match try_again(service, &row, &fact, request_id).await {
            Ok(Some(obstacle)) => obstacle,
            Ok(None) => return Ok(service.unpark(id).await.map(|()| Retried::Cleared)?),
            Err(Unsettled::InProgress) => return Ok(Retried::Skipped),
            Err(error) => return Err(error),
        };
    let now = service.clock().now();
    let (age, is_foreign) = (now.since(row.parked_at), cause == Cause::Foreign);
    if is_foreign && age >= FOREIGN_LIFETIME {
        return drop_row(service, &row, request_id, "its payment did not come in 90 days").await;
    }
    let sleeps = is_foreign && age >= FOREIGN_SLEEPS_AFTER;
    let next_try = if sleeps { row.parked_at.plus(FOREIGN_LIFETIME) } else { row.next_try };
    let changed = Parked { reason, account, event: kept.write()?, next_try, ..row.clone() };
    if changed != row {
        service.repark(changed).await?;
    }
    // Its payment may have come just now, and have found it still awake.
    if sleeps
        && try_again(service, &row, &fact, request_id)
            .await?
            .is_none_or(|it| it.cause != Cause::Foreign)
    {
        Inbox::new(service, &row.source, request_id).wake([id]).await?;
    }
    Ok(if !is_foreign && age >= STUCK_AFTER { Retried::Stuck } else { Retried::Waiting })
}

/// Lists the events that an earlier release parked under their accounts and ids, as a sweep would,
/// but posts none.
pub(crate) async fn index_earlier_events(service: &Service) -> Result<(), Unsettled> {
    let (mut pages, request_id) = (service.parked_events(), service.new_request_id("init"));
    while let Some(rows) = pages.next().await? {
        for row in rows {
            // The sweep reports a row that cannot be read.
            let Some(kept) = Kept::read(&row).ok().filter(|kept| kept.version < FORMAT) else {
                continue;
            };
            let held = Fact { awaits_operator: Some(row.reason.clone()), ..kept.fact.clone() };
            if let Some(Obstacle { account, .. }) =
                try_again(service, &row, &held, &request_id).await?
            {
                service.repark(Parked { account, event: kept.write()?, ..row }).await?;
            }
        }
    }
    Ok(())
}

/// What today's settings make of the row's fact, and of its event's other parts. `None` if they ignore
/// the fact, and it names no account.
fn read_again(
    row: &Parked,
    settings: Option<&Settings>,
) -> Result<(Option<Kept>, Vec<Event>), StoreError> {
    let mut kept = Kept::read(row)?;
    let source = settings.and_then(|settings| settings.sources.get(&row.source));
    // A source's name may since have gone to another provider.
    let is_its_own = |space: &KeySpace| {
        kept.fact.space == *space
            || kept.fact.key() == kept.fact.key_of_text() && !kept.fact.space.is_of_provider()
    };
    let event = source
        .filter(|source| is_its_own(source.key_space()))
        .and_then(|it| it.read_again(&row.body));
    let mut parts = event.map(Event::into_parts).unwrap_or_default();
    let own = match kept.fact.unused_time() {
        _ if parts.is_empty() => None,
        None => Some(parts.remove(0)),
        Some(_) => {
            let is_own = |it: &Event| matches!(it, Event::Fact(its) if its.return_id() == kept.fact.return_id());
            let own = std::mem::take(&mut parts).into_iter().find(is_own);
            own.or(Some(Event::Ignored("the time is worth nothing".to_owned())))
        }
    };
    match own {
        None | Some(Event::Subscriber { .. } | Event::Several(_)) => {}
        Some(Event::Ignored(_)) if kept.fact.account.is_none() => return Ok((None, parts)),
        Some(Event::Ignored(why)) => {
            kept.fact.awaits_operator = Some(format!("its source would now ignore it: {why}"));
        }
        Some(Event::Fact(fact)) => {
            let earlier_reason =
                kept.fact.awaits_operator.take().filter(|_| kept.is_left_for_operator);
            kept.fact =
                Fact { awaits_operator: fact.awaits_operator.clone().or(earlier_reason), ..*fact };
        }
    }
    Ok((Some(kept), parts))
}

/// `None` if the event is now settled.
async fn try_again(
    service: &Service,
    row: &Parked,
    fact: &Fact,
    request_id: &str,
) -> Result<Option<Obstacle>, Unsettled> {
    let case = Case { fact, id: row.id, parked_at: Some(row.parked_at), will: Will::Apply };
    let one_try = &service.within(Budget::request());
    let tried = Inbox::new(one_try, &row.source, request_id).apply(&case).await;
    tried.err().map(Stop::into_obstacle).transpose()
}

async fn drop_row(
    service: &Service,
    row: &Parked,
    request_id: &str,
    why: &str,
) -> Result<Retried, Unsettled> {
    let fact = &Kept::read(row)?.fact;
    let case = Case { fact, id: row.id, parked_at: Some(row.parked_at), will: Will::Apply };
    match Inbox::new(service, &row.source, request_id).unlist(&case).await {
        Err(Stop::Outdated) => return Ok(Retried::Skipped),
        unlisted => unlisted.or_else(|stop| stop.into_obstacle().map(drop))?,
    }
    let key = fact.key().name;
    service.unpark(row.id).await?;
    tracing::warn!(id = %row.id, source = row.source, key, "dropped a parked event: {why}");
    Ok(Retried::Dropped)
}

impl Inbox<'_> {
    /// Takes a parked event off the rows of its ids.
    async fn unlist(&self, case: &Case<'_>) -> Result<(), Stop> {
        let mut rows = finding::rows_of(self.service, case).await?;
        rows.note_settled(case.id, None, |_| false);
        self.save(&rows).await
    }

    /// Makes the sweep try these events again, if it had stopped.
    pub(super) async fn wake(
        &self,
        ids: impl IntoIterator<Item = ParkedId>,
    ) -> Result<(), StoreError> {
        let now = self.service.clock().now();
        for id in BTreeSet::from_iter(ids) {
            if let Some(row) = self.service.parked_event(id).await?.filter(|row| row.next_try > now)
            {
                self.service.repark(Parked { next_try: now, ..row }).await?;
            }
        }
        Ok(())
    }
}
