//! A payment's state, from the records that formats 1 and 2 wrote for it.

use super::accounts::unclear_return_after;
use super::parked::return_of;
use super::{dismissed_event, former_key, is_of_reinstatement};
use crate::inbox::kept;
use crate::inbox::rows::Rows;
use crate::inbox::state::{
    Closure, Deposit, Heard, Holder, Payment, Pin, Scope, State, Taking, less,
};
use crate::ledger::operations::{Money, is_dismissal};
use crate::ledger::{Entry, Key, Kind, Minor, RowKey, Status};
use crate::providers::{Fact, ReturnId, Says, Statement, WARNING, Way, keys};
use crate::service::Service;
use crate::store::StoreError;

/// How many records could follow one return.
const MOST_STEPS: usize = 12;

impl Rows {
    /// The record under a key, unless a row accounts for it.
    fn unadopted(&self, key: &Key) -> Option<Entry> {
        let id = key.record_id();
        let knows = |state: &State| {
            state.payment.records.contains(&id) || state.closures.iter().any(|it| it.record == id)
        };
        self.record(id).filter(|_| !self.states().any(knows)).cloned()
    }
}

fn holder_of(record: &Entry) -> Option<Holder> {
    record
        .movement
        .as_ref()
        .map(|it| Holder { account: it.account.clone(), currency: it.currency.clone() })
}

/// Notes which payment the fact's invoice or return is of, and what settled the invoice without one.
pub(in crate::inbox) async fn adopt_leads(
    service: &Service,
    rows: &mut Rows,
    fact: &Fact,
) -> Result<(), StoreError> {
    if let Some(invoice) = &fact.invoice {
        let settled = |record: &Entry| {
            let scope = Scope::Sale { invoice: Some(invoice.clone()), paid: None };
            Closure::new(record.id, scope, is_firm(record, fact))
        };
        // Its session was posted or dismissed under a key of its own.
        let session = former_key(fact).and_then(|key| rows.unadopted(&key));
        rows.state_mut(invoice).closures.extend(session.as_ref().map(settled));
        match rows.unadopted(&keys::invoice(&fact.space, invoice)) {
            Some(ref link @ Entry { provider: Some(ref payment), .. }) => {
                rows.read(service, [&payment.id], []).await?;
                rows.link(invoice, &payment.id, Money::reported_in(link));
            }
            dismissal => rows.state_mut(invoice).closures.extend(dismissal.as_ref().map(settled)),
        }
        // An operator retried it before its payment was known.
        if let Some(deposit) = rows.unadopted(&keys::paid(&fact.space, invoice)) {
            rows.link(invoice, invoice, None);
            rows.state_mut(invoice).credited.get_or_insert(deposit.id);
        }
    }
    let Some(id) = fact.return_id().filter(|it| rows.payment_of(&it.id).is_none()) else {
        return Ok(());
    };
    let Some(parent) = rows.unadopted(&id.key(&fact.space)).and_then(|it| it.parent) else {
        return Ok(());
    };
    rows.read_more(service, [RowKey::Record(parent)]).await?;
    let payment = rows.record(parent).and_then(|it| it.key.as_ref()?.name.strip_prefix("paid:"));
    if let Some(payment) = payment.filter(|payment| *payment != id.id).map(str::to_owned) {
        rows.state_mut(&id.id).leads.insert(payment, None);
    }
    Ok(())
}

/// A dismissal does not say what its event named. payonce 0.2 kept that event's id, so it is known
/// to have named an account only if this fact does, and has the same id.
fn is_firm(record: &Entry, fact: &Fact) -> bool {
    dismissed_event(record)
        .is_none_or(|event| fact.account.is_some() && event == kept::former_id_of(fact))
}

/// Adopts the deposits of the fact's payments with all their returns, and the fact's own return.
pub(in crate::inbox) async fn adopt_records(
    service: &Service,
    rows: &mut Rows,
    fact: &Fact,
) -> Result<(), StoreError> {
    for id in rows.payment_ids.clone() {
        let Some(record) = rows.unadopted(&keys::paid(&fact.space, &id)) else { continue };
        let state = rows.state_mut(&id);
        state.payment.records.push(record.id);
        let Some((holder, amount)) = holder_of(&record).zip(record.share()) else {
            let (scope, is_firm) =
                (Scope::Sale { invoice: None, paid: None }, is_firm(&record, fact));
            state.closures.push(Closure::new(record.id, scope, is_firm));
            state.settled.extend(dismissed_event(&record).map(|event| (event, Some(record.id))));
            continue;
        };
        state.payment.deposits.push(Deposit {
            record: record.id,
            holder,
            amount,
            collected: Money::reported_in(&record),
            converted: None,
            price: None,
            fee: Minor::ZERO,
            invoice: None,
            grant: None,
            lots: Vec::new(),
            paid_otherwise: Minor::ZERO,
            fingerprint: record.fingerprint,
            is_by_hand: record.created_by.starts_with("operator:"),
            is_provisional: false,
            is_adopted: true,
        });
        for child in service.children(record.id).collect().await? {
            // A return that repeats another is among that one's steps.
            if let Some(key) = child
                .entry
                .key
                .filter(|key| !key.name.starts_with("undo:") && return_of(key, false).is_some())
            {
                adopt_return(service, rows, &id, &key).await?;
            }
        }
    }
    let Some(id) = fact.return_id() else { return Ok(()) };
    let key = id.key(&fact.space);
    let is_of_another = rows.payment_of(&id.id).is_some_and(|its| !rows.payment_ids.contains(&its));
    let home = rows.payment_ids.first().cloned().unwrap_or_else(|| id.id.clone());
    if !is_of_another
        && [&key, &keys::undo(&key)].into_iter().any(|key| rows.unadopted(key).is_some())
    {
        adopt_return(service, rows, &home, &key).await?;
        rows.payment_ids = vec![home.clone()];
    }
    if let Some(record) =
        former_key(fact).filter(|_| is_of_reinstatement(fact)).and_then(|key| rows.unadopted(&key))
    {
        let scope = Scope::Return { of: id.clone(), is_reversal: true, only: None };
        rows.state_mut(&home).closures.push(Closure::new(record.id, scope, false));
    }
    if id.way.overall() == Way::Uncaptured {
        adopt_failed_capture(service, rows, &home).await?;
    }
    Ok(())
}

/// A failed capture was an unclear event, whose record names neither it nor its payment.
async fn adopt_failed_capture(
    service: &Service,
    rows: &mut Rows,
    payment: &str,
) -> Result<(), StoreError> {
    let Some(deposit) = rows.state_mut(payment).payment.adopted_deposit().map(|it| it.record)
    else {
        return Ok(());
    };
    rows.read_more(service, [RowKey::Record(deposit)]).await?;
    let Some(deposit) = rows.record(deposit) else { return Ok(()) };
    let Some(record) = unclear_return_after(service, deposit).await? else { return Ok(()) };
    let of = ReturnId { way: Way::Uncaptured, id: payment.to_owned() };
    let closure = Closure::new(record, Scope::Return { of, is_reversal: false, only: None }, false);
    let closures = &mut rows.state_mut(payment).closures;
    closures.extend((!closures.contains(&closure)).then_some(closure));
    Ok(())
}

/// Adopts the record under a return's key, and the steps that followed it.
async fn adopt_return(
    service: &Service,
    rows: &mut Rows,
    payment: &str,
    key: &Key,
) -> Result<(), StoreError> {
    let named = |start: &str| key.space.key(format!("{start}:{}", key.name));
    let later = (2..=MOST_STEPS).map(|step| named(&format!("then:{step}")));
    let chain = Vec::from_iter(
        [key.clone(), keys::undo(key)].into_iter().chain(later).chain([named("lost")]),
    );
    rows.read_more(service, chain.iter().map(|key| RowKey::Record(key.record_id()))).await?;
    let records = Vec::from_iter(chain.iter().filter_map(|key| rows.unadopted(key)));

    let (state, mut touched) = (rows.state_mut(payment), Vec::new());
    for record in &records {
        let is_warning = record.metadata.get(WARNING.0) == Some(WARNING.1);
        let Some(id) = return_of(key, is_warning) else { continue };
        state.payment.records.push(record.id);
        if is_dismissal(record) {
            adopt_dismissal(state, key, id, record);
            continue;
        }
        adopt_step(&mut state.payment, key, &id, record);
        touched.extend((!touched.contains(&id)).then_some(id));
        if key.space.as_str() == "provider:adyen"
            && record.kind == Kind::ProviderRefund
            && record.movement.is_some()
        {
            // It may have been a cancellation, which is the same money as a capture that fell short.
            let of = ReturnId { way: Way::Cancellation, id: payment.to_owned() };
            let scope = Scope::Return { of, is_reversal: false, only: None };
            state.closures.push(Closure::new(record.id, scope, false));
        }
    }
    pin_what_is_posted(&mut state.payment, &touched);
    Ok(())
}

fn adopt_dismissal(state: &mut State, key: &Key, of: ReturnId, record: &Entry) {
    let (is_reversal, event) = (record.kind == Kind::Reversal, dismissed_event(record));
    // Where several events shared a key, it stands only for the one that it names.
    let is_shared = key.space.as_str() == "provider:paddle" && of.way != Way::Refund
        || is_reversal && (event.is_some() || key.space.as_str() == "provider:adyen");
    let scope = Scope::Return { of, is_reversal, only: None };
    state.closures.push(Closure::new(record.id, scope, !is_shared));
    state.settled.extend(event.map(|event| (event, Some(record.id))));
}

/// Tells the payment what the record's event said, and what the record moved.
fn adopt_step(payment: &mut Payment, key: &Key, id: &ReturnId, record: &Entry) {
    let (reported, share) = (Money::reported_in(record), record.share().unwrap_or_default());
    let is_loss = record.key.as_ref().is_some_and(|its| its.name.starts_with("lost:"));
    // A void under the return's own key said that it was undone before it arrived.
    let is_reversal = record.kind == Kind::Reversal
        || record.status == Status::Void && record.id == key.record_id();
    let (out, it) = (payment.out_of(id), payment.entry(id).clone());
    let guessed =
        holder_of(record).map(|holder| Money { amount: share, currency: holder.currency });
    let claimed = it.currency.clone().map(|currency| Money { amount: it.claimed(), currency });
    let is_guess = reported.is_none() && !is_loss;
    let has_parts = ["provider:paddle", "provider:adyen"].contains(&key.space.as_str());
    let says = match reported.clone().or(guessed.filter(|_| !is_reversal || share < it.posted())) {
        _ if is_loss => claimed.map(Says::lost),
        sum if !is_reversal => sum.map(Says::taken),
        Some(part) if has_parts => Some(Says::Part(part)),
        Some(part) if part.amount < out || it.claims.is_empty() && record.movement.is_some() => {
            let so_far =
                it.claimed().checked_sub(out).and_then(|before| before.checked_add(part.amount));
            so_far.map(|so_far| Says::SoFar(part.part(so_far)))
        }
        whole => Some(Says::Undone { whole }),
    };
    // The steps were written in order, whatever their events' times.
    let said = record.provider.as_ref();
    let (heard_at, appeals) = it.last_heard();
    let at = said.and_then(|said| said.occurred_at).max(heard_at);
    let is_retaken = !is_reversal && it.is_reversed();
    if let Some(says) = says.filter(|_| !is_loss || !it.is_reversed()) {
        let statement = Statement {
            appeals: appeals.saturating_add(is_retaken.into()),
            ..Statement::new(id.clone(), says)
        };
        let object = said.map_or(&id.id, |said| &said.id);
        // If the records contradict each other, the pin still keeps what they moved.
        drop(payment.hear(&Heard { said: &statement, object, at, is_guess }));
    }

    let Some(holder) = holder_of(record) else { return };
    if payment.deposits.is_empty() {
        payment.stand_in.get_or_insert(holder);
    }
    let reported = reported.map(|sum| sum.amount).unwrap_or_default();
    let undone = payment
        .returns
        .values_mut()
        .flat_map(|it| &mut it.takings)
        .find(|it| Some(it.record) == record.parent);
    let is_alone = undone.is_none();
    if let Some(taking) = undone {
        taking.left = less(taking.left, share);
    }
    let it = payment.entry(id);
    if is_reversal {
        it.last_reversal = Some(record.id);
        it.reported = less(it.reported, reported);
        if is_alone {
            (it.is_presumed, it.given_alone) =
                (true, it.given_alone.checked_add(share).unwrap_or_default());
        }
    } else {
        it.takings.push(Taking {
            from: None,
            record: record.id,
            kind: record.kind,
            deposit: record.parent,
            share,
            left: share,
        });
        it.reported = it.reported.checked_add(reported).unwrap_or_default();
    }
}

/// Makes what these returns have posted stand, if today's rules would give another sum. A warning
/// and its chargeback have posted the same money.
fn pin_what_is_posted(payment: &mut Payment, ids: &[ReturnId]) {
    if payment.is_balanced() && payment.collected().is_some() {
        return;
    }
    let mut posted = ids.iter().filter_map(|id| payment.find(id)).map(|it| it.posted());
    let amount = posted.try_fold(Minor::ZERO, Minor::checked_add).unwrap_or_default();
    let is_any_out = ids.iter().any(|id| payment.out_of(id) != Minor::ZERO);
    for id in ids {
        let out = payment.out_of(id);
        let is_needed = if is_any_out { out != Minor::ZERO } else { amount != Minor::ZERO };
        payment.entry(id).pin = is_needed.then_some(Pin { out, amount, is_provisional: false });
    }
    // Together, refunds could take more than their payment gave.
    if !payment.is_balanced() {
        let refunds =
            payment.returns.values().filter(|it| it.id.way == Way::Refund && it.pin.is_none());
        for id in Vec::from_iter(refunds.map(|it| it.id.clone())) {
            let (out, it) = (payment.out_of(&id), payment.entry(&id));
            it.pin = Some(Pin { out, amount: it.posted(), is_provisional: false });
        }
    }
}
