//! What payonce 0.1 and 0.2 stored of providers' events, turned into today's types.
//!
//! They kept no state, only records under keys made from the provider's ids. Each try reads those
//! keys too, and a record that no row accounts for is adopted. That never moves money.

mod accounts;
mod parked;
mod records;

pub(super) use self::accounts::{adjusted, doubt_of, may_have_parked};
pub(super) use self::parked::read_parked;
pub(super) use self::records::{adopt_leads, adopt_records};
use super::kept;
use super::rows::Rows;
use crate::ledger::operations::is_dismissal;
use crate::ledger::{Entry, Key, KeySpace, Kind, ParkedId, ProviderId, Record, RecordId, Terms};
use crate::providers::{self, Effect, Fact, ReturnId, Way, keys};
use crate::service::Service;
use crate::store::StoreError;

/// The keys whose records [`settlement_of`] and the adoptions look at first.
pub(super) fn keys_of(fact: &Fact) -> Vec<Key> {
    let space = &fact.space;
    let mut all = Vec::from_iter(keys_by_hand(fact).chain(former_key(fact)));
    all.extend(fact.payment.iter().map(|id| keys::paid(space, id)));
    all.extend(
        fact.invoice.iter().flat_map(|id| [keys::invoice(space, id), keys::paid(space, id)]),
    );
    all.extend(
        fact.return_id().into_iter().flat_map(|id| [id.key(space), keys::undo(&id.key(space))]),
    );
    all
}

/// Where an operator posted or dismissed this very event, outside its payment's keys.
fn keys_by_hand(fact: &Fact) -> impl Iterator<Item = Key> {
    let was_unclear = match &fact.effect {
        Effect::Unclear { .. } => vec![fact.key(), fact.key_of_text()],
        Effect::Returned(said) if said.of.way == Way::Uncaptured => vec![fact.key_of_text()],
        _ => Vec::new(),
    };
    [kept::operators_key(kept::former_id_of(fact)), key_of_dismissal(fact)]
        .into_iter()
        .chain(was_unclear)
}

fn former_key(fact: &Fact) -> Option<Key> {
    fact.former_key.as_ref().map(|name| fact.space.key(name))
}

/// Where payonce 0.1 dismissed an event whose own key was taken.
pub(super) fn key_of_dismissal(fact: &Fact) -> Key {
    KeySpace::system().key(format!("dismiss:{}", kept::id_with(fact, None)))
}

/// The record by which an operator settled the event before the upgrade, if there is one.
pub(super) fn settlement_of(rows: &Rows, fact: &Fact) -> Option<RecordId> {
    let former = former_key(fact).filter(|key| {
        // All unreadable parts of one Stripe dispute had one key, so only the bytes tell them apart.
        let is_own = |record: &Entry| {
            let terms = Terms::new("unclear", Kind::Reversal).with("digest", &fact.digest);
            let (Key { space, name }, fingerprint) = (key, terms.fingerprint());
            let id =
                ParkedId::of(&[space.as_str(), name, &fingerprint.to_string()].map(str::as_bytes));
            record.fingerprint == Some(fingerprint) || dismissed_event(record) == Some(id)
        };
        !is_of_reinstatement(fact) || rows.record(key.record_id()).is_some_and(is_own)
    });
    keys_by_hand(fact)
        .chain(former)
        .map(|key| key.record_id())
        .find(|id| rows.record(*id).is_some())
}

fn is_of_reinstatement(fact: &Fact) -> bool {
    fact.return_id().is_some_and(|id| id.way == Way::Chargeback)
}

/// The event that a dismissal by payonce 0.2 names.
fn dismissed_event(record: &Entry) -> Option<ParkedId> {
    record.metadata.get("event").filter(|_| is_dismissal(record))?.parse().ok()
}

/// The records under the keys that are made from an id. That finds a dismissal, which names no id,
/// and on DynamoDB the records of format 1, which its index lacks.
pub(super) async fn records_under(
    service: &Service,
    id: &ProviderId,
) -> Result<Vec<Record>, StoreError> {
    let (id, mut ids) = (id.as_str(), Vec::new());
    for space in providers::key_spaces() {
        let ways = [Way::Refund, Way::Chargeback, Way::SecondChargeback];
        let returns = ways.map(|way| ReturnId { way, id: id.to_owned() }.key(&space));
        let undos = returns.each_ref().map(keys::undo);
        let own = [
            keys::paid(&space, id),
            keys::invoice(&space, id),
            space.key(format!("unclear:session:{id}")),
        ];
        ids.extend(own.iter().chain(&returns).chain(&undos).map(Key::record_id));
    }
    let mut found = service.some_records(&ids).await?;
    // The void under an invoice's key names its payment.
    let deposit_of = |Record { entry, .. }: &Record| {
        let key = entry.key.as_ref().filter(|key| *key == &keys::invoice(&key.space, id))?;
        Some(keys::paid(&key.space, &entry.provider.as_ref()?.id).record_id())
    };
    let deposits = Vec::from_iter(found.iter().filter_map(deposit_of));
    // Paddle's chargebacks are keyed by their payment's id, and have ids of their own.
    found.retain(|it| {
        it.entry.provider.as_ref().is_none_or(|said| said.id == id) || deposit_of(it).is_some()
    });
    found.extend(service.some_records(&deposits).await?);
    Ok(found)
}
