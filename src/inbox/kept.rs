//! A fact as a row of the parked table, and the ids and keys that follow from that.

use super::{Obstacle, stored};
use crate::clock::Timestamp;
use crate::ledger::operations::{Regained, Reversal, is_dismissal};
use crate::ledger::{Entry, Key, KeySpace, Metadata, Note, ParkedId};
use crate::providers::{Effect, Fact, Stage};
use crate::store::{Parked, StoreError};

/// Enough to recognise an event. Every retry rewrites the row, and DynamoDB bills by its size.
const MAX_BODY_BYTES: usize = 8 * 1024;
/// The metadata in which a dismissal names its event, since several events can share a key.
const DISMISSED_EVENT: &str = "event";

/// Events that have the same key and say the same thing get the same id, and so share one row.
pub(super) fn id_of(fact: &Fact) -> ParkedId {
    let distinction = match fact.effect {
        Effect::Returned { stage: Stage::Lost, .. } => Some("lost"),
        // A subscription's session says the same as its invoice, and must not take that one's row.
        Effect::Invoiced { .. } if fact.awaits_operator.is_some() => Some("held"),
        _ => None,
    };
    id_with(fact, distinction)
}

/// The id under which payonce 0.1 would have parked the fact.
pub(super) fn former_id_of(fact: &Fact) -> ParkedId {
    id_with(fact, None)
}

fn id_with(fact: &Fact, distinction: Option<&str>) -> ParkedId {
    let (Key { space, name }, fingerprint) = (&fact.key, fact.fingerprint().to_string());
    // The fingerprint leaves this amount out, so two different parts would otherwise share a row.
    let regained = match &fact.effect {
        Effect::Undone { operation: Reversal { regained: Regained::Part(part), .. }, .. } => {
            Some(part.to_string())
        }
        _ => None,
    };
    let parts = [space.as_str(), name, &fingerprint].into_iter();
    let parts = parts.chain(regained.as_deref()).chain(distinction);
    ParkedId::of(&parts.map(str::as_bytes).collect::<Vec<_>>())
}

/// Where an operator posts or dismisses an event whose own key belongs to another record.
pub(super) fn spare_key(fact: &Fact) -> Key {
    KeySpace::system().key(format!("parked:{}", id_of(fact)))
}

/// Where payonce 0.1 dismissed such an event.
pub(super) fn former_spare_key(fact: &Fact) -> Key {
    KeySpace::system().key(format!("dismiss:{}", former_id_of(fact)))
}

pub(super) fn note_of_dismissal(event: ParkedId, reason: String) -> Note {
    Note { description: Some(reason), metadata: Metadata::of_one(DISMISSED_EVENT, event) }
}

/// `None` for any other record, and for a dismissal by payonce 0.1.
pub(super) fn dismissed_by(record: &Entry) -> Option<ParkedId> {
    record.metadata.get(DISMISSED_EVENT).filter(|_| is_dismissal(record))?.parse().ok()
}

pub(super) fn row(
    fact: &Fact,
    source: &str,
    obstacle: &Obstacle,
    text: &[u8],
    now: Timestamp,
) -> Result<Parked, StoreError> {
    let start = text.get(..MAX_BODY_BYTES).unwrap_or(text);
    Ok(Parked {
        id: id_of(fact),
        source: source.to_owned(),
        reason: obstacle.reason.clone(),
        event: stored::write(fact)?,
        body: String::from_utf8_lossy(start).replace('\0', "\u{fffd}"),
        parked_at: now,
        next_try: now,
        tries: 0,
    })
}

pub(crate) fn fact_in(row: &Parked) -> Result<Fact, StoreError> {
    stored::read(&row.event)
}
