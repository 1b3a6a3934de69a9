//! One try at a fact, whether it has just arrived or was parked: read, merge, write the difference.

use std::time::Duration;

use super::case::{Case, Will};
use super::merge::{Merged, merge};
use super::obstacle::{Cause, Obstacle, Stop, Unsettled};
use super::rows::Rows;
use super::state::{NewRecord, Wait};
use super::{Inbox, Settlement, earlier, finding, whole_sum};
use crate::idempotency::Outcome;
use crate::ledger::operations::{
    Change, Judged, Money, Operation, Premise, ProviderReport, Reported, Request,
};
use crate::ledger::{AccountId, Entry, Key, KeySpace, Kind, Note, RecordId, RowKey};
use crate::providers::Effect;

/// A try starts again only after another request has written one of its rows.
const MOST_TURNS: usize = 32;
/// How long an event waits for another request that holds its key. A provider often sends two
/// events about one payment together: this outlasts the first one's commit, and still leaves the
/// second time for its own.
const PATIENCE: Duration = Duration::from_secs(2);

impl Inbox<'_> {
    pub(super) async fn apply(&self, case: &Case<'_>) -> Result<Settlement, Stop> {
        let mut settlement = Settlement::default();
        for _ in 0..MOST_TURNS {
            let turn = match case.fact.space.is_of_provider() {
                true => self.follow_provider(case, &mut settlement).await,
                false => self.follow_instruction(case, &mut settlement).await,
            };
            match turn {
                Err(Stop::Outdated) => {}
                turn => return turn.map(|()| settlement),
            }
        }
        Err(Unsettled::InProgress.into())
    }

    async fn follow_provider(
        &self,
        case: &Case<'_>,
        settlement: &mut Settlement,
    ) -> Result<(), Stop> {
        let mut rows = finding::rows_of(self.service, case).await?;
        let was_parked = rows.waits().any(|(id, _)| *id == case.id);
        // A redelivery may settle a parked event, whose id should then lead to the record.
        rows.read(self.service, was_parked.then(|| case.id.to_string()), []).await?;
        if let Some(most) = self.max_amount {
            whole_sum::check(case, &rows, most)?;
        }
        let quiet = Vec::from_iter(
            rows.waits().filter(|(id, it)| it.is_quiet && **id != case.id).map(|(id, _)| *id),
        );
        let ending = loop {
            let mut next = rows.clone();
            match self.step(case, &mut next, settlement).await {
                Ok(true) if !self.is_rehearsal => rows = next,
                Ok(_) => break Ok(()),
                Err(Stop::Blocked(obstacle)) => {
                    break Err(self.note_parked(case, &mut rows, obstacle).await?);
                }
                Err(stop) => return Err(stop),
            }
        };
        if !self.is_rehearsal && ending.as_ref().err().is_none_or(|it| it.cause != Cause::Foreign) {
            self.wake(quiet).await?;
        }
        if was_parked && case.parked_at.is_none() && ending.is_ok() {
            self.service.unpark(case.id).await?;
        }
        Ok(ending?)
    }

    /// Writes the next record that is due. False if there was none, which ends the try.
    async fn step(
        &self,
        case: &Case<'_>,
        rows: &mut Rows,
        settlement: &mut Settlement,
    ) -> Result<bool, Stop> {
        let (fact, since) = (case.fact, rows.waiting_since(case.fact.kind()));
        let was_credited = rows.awaits_replacement();
        let merged = match earlier::settlement_of(rows, fact) {
            Some(record) => Merged::Known(Some(record)),
            None => merge(case, rows)?,
        };
        let is_accepted_now = !matches!(merged, Merged::Known(_));
        let (new, known, is_news) = match merged {
            Merged::Post(new) => (Some(new), None, true),
            Merged::Heard { is_news } => (next_record(case, rows)?, None, is_news),
            Merged::Known(record) => (next_record(case, rows)?, record, false),
        };
        let Some(new) = new else {
            let is_new_link = matches!(fact.effect, Effect::Linked(_)) && rows.has_new_link;
            self.finish(case, rows, known, settlement).await?;
            settlement.is_new |= is_news || is_new_link;
            return Ok(false);
        };

        let replaces_a_deposit = is_accepted_now
            && matches!((&fact.effect, &new.change), (Effect::Paid(_), Change::Return { .. }));
        let mut premise = None;
        if let Some(id) = new.account.as_ref().filter(|_| is_accepted_now) {
            let since = since.into_iter().chain(case.parked_at).min();
            if since.is_some() {
                rows.read_more(self.service, [RowKey::Account(id.clone())]).await?;
            }
            if let Some(account) = rows.account(id).cloned() {
                // Nobody makes up for a payment that the account has had.
                let deposit = new.change.deposited().filter(|_| !was_credited);
                self.vet(case, &account, deposit, since).await?;
                premise = Some(if replaces_a_deposit {
                    Premise::NoRecord(account)
                } else {
                    Premise::NoAdjustment(account)
                });
            }
        }
        if replaces_a_deposit {
            self.rehearse_replacement(case, rows.clone()).await?;
        }
        note_settled(case, rows, Some(new.key.record_id()));
        let (key, side_rows) = (new.key.clone(), rows.changes()?);
        let operation =
            Box::new(Reported { is_correction: replaces_a_deposit, ..reported(case, rows, new) });
        let judged =
            Judged { operation, reason: case.reason(), side_rows: side_rows.clone(), premise };
        self.write(case, key, &judged, settlement).await?;
        rows.committed(side_rows);
        Ok(true)
    }

    /// Fails if the account would refuse the new deposit, before the old one is taken back.
    async fn rehearse_replacement(&self, case: &Case<'_>, mut rows: Rows) -> Result<(), Stop> {
        let Merged::Post(new) = merge(case, &mut rows)? else { return Err(Stop::Outdated) };
        let (key, operation) = (new.key.clone(), reported(case, &rows, new));
        let rehearsal = Self { is_rehearsal: true, ..*self };
        rehearsal.write(case, key, &operation, &mut Settlement::default()).await
    }

    /// With no record left to write, saves what the rows have learned. `known` stands for the event.
    async fn finish(
        &self,
        case: &Case<'_>,
        rows: &mut Rows,
        known: Option<RecordId>,
        settlement: &mut Settlement,
    ) -> Result<(), Stop> {
        let fact = case.fact;
        let own = fact.return_id().zip(rows.first_payment());
        let record =
            known.or(own.and_then(|(id, it)| it.record_of(id, fact.kind() == Kind::Reversal)));
        note_settled(case, rows, record);
        self.save(rows).await?;
        if let Some(id) = record.filter(|_| settlement.record.is_none()) {
            // It may have been looked for just before the commit that the payment's row shows.
            settlement.record = match rows.record(id) {
                Some(entry) => Some(entry.clone()),
                None => self.service.record(id).await?.map(|record| record.entry),
            };
        }
        self.note_late_tax(case, rows).await
    }

    /// For a deposit that was posted by an event which did not show the tax. If this fails, the event is
    /// delivered again, so it need not share a commit with the rows.
    async fn note_late_tax(&self, case: &Case<'_>, rows: &mut Rows) -> Result<(), Stop> {
        let fact = case.fact;
        if fact.tax.is_none() || fact.kind() != Kind::Deposit || self.is_rehearsal {
            return Ok(());
        }
        let deposits = rows.payments().flat_map(|payment| &payment.deposits);
        let deposits = deposits.filter(|it| fact.invoice.is_none() || it.invoice == fact.invoice);
        let keys = Vec::from_iter(deposits.map(|deposit| RowKey::Record(deposit.record)));
        rows.read_more(self.service, keys.clone()).await?;
        for deposit in keys.iter().filter_map(|key| rows.as_read().row(key)?.record()) {
            if deposit.entry.details.price.is_some()
                && deposit.provider_tax().is_none()
                && let Some(paid) = Money::reported_in(&deposit.entry)
                && let Some(tax) = fact.tax_on(&paid)
                && !self.service.note_late_tax(deposit, tax).await?
            {
                return Err(Stop::Outdated);
            }
        }
        Ok(())
    }

    /// The first account that is named for a subscription stands.
    pub(super) async fn note_subscriber(
        &self,
        space: KeySpace,
        subscription: &str,
        account: &AccountId,
    ) -> Result<Settlement, Unsettled> {
        for _ in 0..MOST_TURNS {
            let mut rows = Rows::new(space.clone());
            rows.read(self.service, [subscription], []).await?;
            rows.state_mut(subscription).subscriber.get_or_insert(account.clone());
            let is_new = rows.has_changed()?;
            if !is_new || self.service.change_side_rows(rows.as_read(), rows.changes()?).await? {
                self.wake(Vec::from_iter(rows.waits().map(|(id, _)| *id))).await?;
                return Ok(Settlement { is_new, ..Settlement::default() });
            }
        }
        Err(Unsettled::InProgress)
    }

    pub(super) async fn save(&self, rows: &Rows) -> Result<(), Stop> {
        let is_saved = self.is_rehearsal
            || !rows.has_changed()?
            || self.service.change_side_rows(rows.as_read(), rows.changes()?).await?;
        if is_saved { Ok(()) } else { Err(Stop::Outdated) }
    }

    /// Lists the event under each of its ids. An operator's try changes nothing.
    async fn note_parked(
        &self,
        case: &Case<'_>,
        rows: &mut Rows,
        mut obstacle: Obstacle,
    ) -> Result<Obstacle, Stop> {
        let fact = case.fact;
        let holder = rows
            .first_payment()
            .and_then(|it| it.holder())
            .filter(|_| fact.kind() != Kind::Deposit);
        obstacle.account =
            holder.map(|it| it.account.clone()).or(rows.named_account(fact).cloned());
        if fact.may_be_foreign && rows.may_be_foreign() && obstacle.account.is_none() {
            obstacle.cause = Cause::Foreign;
        }
        if matches!(case.will, Will::Apply) {
            let since = case.parked_at.unwrap_or_else(|| self.service.clock().now());
            let wait =
                Wait { since, kind: fact.kind(), is_quiet: obstacle.cause == Cause::Foreign };
            let payments = rows.payment_ids.clone();
            rows.note_parked(case.id, wait, |id| {
                case.ids()
                    .chain(case.awaited())
                    .chain(payments.iter().map(String::as_str))
                    .any(|own| own == id)
            });
            self.save(rows).await?;
        }
        Ok(obstacle)
    }

    /// Writes a record, or in a rehearsal works out what it would be.
    pub(super) async fn write(
        &self,
        case: &Case<'_>,
        key: Key,
        operation: &dyn Operation,
        settlement: &mut Settlement,
    ) -> Result<(), Stop> {
        let note =
            if let Will::Dismiss(_) = case.will { Note::default() } else { case.fact.note() };
        let request = Request {
            key,
            operation,
            note,
            created_by: self.created_by,
            request_id: self.request_id,
            max_amount: self.max_amount,
        };
        let record: Entry = if self.is_rehearsal {
            let preview =
                settlement.preview.insert(Box::new(self.service.preview(&request).await??));
            preview.record.clone()
        } else {
            match self.service.settle_waiting(&request, PATIENCE).await.outcome {
                Outcome::Stored(record) => record,
                Outcome::Replayed(_) | Outcome::Reused { .. } => return Err(Stop::Outdated),
                Outcome::Rejected(rejection) => return Err(rejection.into()),
                Outcome::InProgress => return Err(Unsettled::InProgress.into()),
                Outcome::Failed(error) => return Err(error.into()),
            }
        };
        // Of several records, the first of the event's own kind stands for it.
        if settlement.record.as_ref().is_none_or(|first| first.kind != case.fact.kind()) {
            settlement.record = Some(record);
        }
        settlement.is_new = true;
        Ok(())
    }
}

pub(super) fn next_record(case: &Case<'_>, rows: &mut Rows) -> Result<Option<NewRecord>, Stop> {
    let (space, given) = (rows.space.clone(), rows.given.clone());
    for id in rows.payment_ids.clone() {
        if let Some(new) =
            rows.state_mut(&id).payment.next_record(&space, &id, case.fact.return_id(), &given)?
        {
            return Ok(Some(new));
        }
    }
    Ok(None)
}

/// A payment's id finds its deposits, and each return has an id of its own.
fn note_settled(case: &Case<'_>, rows: &mut Rows, record: Option<RecordId>) {
    let (payments, is_sale) = (rows.payment_ids.clone(), case.fact.return_id().is_none());
    rows.note_settled(case.id, record, |id| match payments.iter().any(|payment| payment == id) {
        true => is_sale || id == case.fact.object_id(),
        false => case.ids().any(|own| own == id) || id == case.id.to_string(),
    });
}

fn reported(
    case: &Case<'_>,
    rows: &Rows,
    NewRecord { key, money, change, .. }: NewRecord,
) -> Reported {
    let (fact, record) = (case.fact, key.record_id());
    let has_it =
        |id: &&String| rows.state(id).is_some_and(|it| it.payment.records.contains(&record));
    let payment = rows.payment_ids.iter().find(has_it).or(rows.payment_ids.first());
    let is_a_deposit = change.deposited().is_some();
    // An invoice's or a session's deposit is known by its payment.
    let id = payment
        .filter(|_| fact.return_id().is_none() || is_a_deposit)
        .map_or(fact.object_id(), String::as_str);
    let report = Some(ProviderReport { id: id.to_owned(), occurred_at: fact.occurred_at() });
    let state = payment.and_then(|id| rows.state(id));
    let is_for_unused_time = fact.unused_time().is_some()
        || state.is_some_and(|it| it.payment.is_for_unused_time(record));
    let tax = money.as_ref().filter(|_| is_a_deposit || fact.return_id().is_some());
    let tax = tax.and_then(|money| fact.tax_on(money));
    Reported {
        terms: fact.terms(),
        report,
        money,
        tax,
        change,
        is_for_unused_time,
        is_correction: false,
    }
}
