//! A fact as a row of the parked table, and the ids that follow from that.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::earlier;
use crate::clock::Timestamp;
use crate::ledger::{Key, KeySpace, Kind, ParkedId, is_default};
use crate::providers::{Effect, Fact, Says, Statement, Way};
use crate::store::{FORMAT, Parked, StoreError};

/// What a parked event waits for, such as a refund's payment, normally arrives within seconds.
pub(super) const STUCK_AFTER: Duration = Duration::from_secs(15 * 60);
/// The sweep reads a body again under today's settings, if it is whole. DynamoDB bills by its size.
const MAX_BODY_BYTES: usize = 64 * 1024;

/// What a row holds for another try.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Kept<F = Fact> {
    /// The format that it is in.
    pub(super) version: u32,
    pub(super) fact: F,
    /// payonce 0.1 left it for an operator, who may have credited it in any way. No setting frees it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) is_left_for_operator: bool,
}

impl Kept {
    pub(super) fn new(fact: Fact) -> Self {
        Self { version: FORMAT, fact, is_left_for_operator: false }
    }

    pub(super) fn read(row: &Parked) -> Result<Self, StoreError> {
        let unreadable = |error| StoreError::unreadable("parked event", error);
        let Kept::<&RawValue> { version, .. } =
            serde_json::from_str(&row.event).map_err(unreadable)?;
        StoreError::check_format("parked event", version)?;
        if version < 3 { earlier::read_parked(row) } else { serde_json::from_str(&row.event) }
            .map_err(unreadable)
    }

    pub(super) fn write(&self) -> Result<String, StoreError> {
        serde_json::to_string(&Self { version: FORMAT, ..self.clone() })
            .map_err(|error| StoreError::Fatal(format!("an event cannot be written: {error}")))
    }
}

pub(super) fn new_row(
    fact: &Fact,
    source: &str,
    text: &[u8],
    now: Timestamp,
) -> Result<Parked, StoreError> {
    let start = text.get(..MAX_BODY_BYTES).unwrap_or(text);
    Ok(Parked {
        id: id_of(fact),
        source: source.to_owned(),
        reason: String::new(),
        account: None,
        event: Kept::new(fact.clone()).write()?,
        body: String::from_utf8_lossy(start).replace('\0', "\u{fffd}"),
        parked_at: now,
        next_try: now,
        tries: 0,
    })
}

/// Events that say the same thing get the same id, and so share one row.
pub(super) fn id_of(fact: &Fact) -> ParkedId {
    let Key { space, name } = fact.key();
    match (&fact.effect, fact.occurred_at()) {
        // Its key is made from the event's own id, and its bytes may differ between deliveries.
        (Effect::Unclear { key: Some(_), .. }, _) if space.is_of_provider() => {
            ParkedId::of(&[space.as_str().as_bytes(), name.as_bytes()])
        }
        // Money can go and come back more than once, and only the time tells those events apart.
        (Effect::Returned(said), Some(at))
            if said.is_dated
                && (fact.kind() != Kind::ProviderRefund || said.of.way == Way::RefundTotal) =>
        {
            let earlier = former_id_of(fact).to_string();
            ParkedId::of(&[earlier.as_bytes(), &at.micros().to_be_bytes(), &[said.appeals]])
        }
        _ => former_id_of(fact),
    }
}

/// The id that payonce 0.2 gave it.
pub(super) fn former_id_of(fact: &Fact) -> ParkedId {
    id_with(
        fact,
        match &fact.effect {
            Effect::Returned(Statement { says: Says::Taken { is_lost: true, .. }, .. }) => {
                Some("lost")
            }
            // A subscription's session says the same as its invoice, and must not take that one's row.
            Effect::Paid(_) if fact.invoice.is_some() && fact.awaits_operator.is_some() => {
                Some("held")
            }
            _ => None,
        },
    )
}

pub(super) fn id_with(fact: &Fact, distinction: Option<&str>) -> ParkedId {
    let (Key { space, name }, fingerprint) = (fact.key(), fact.fingerprint().to_string());
    // The fingerprint leaves this amount out, so two different parts would otherwise share a row.
    let part = match &fact.effect {
        Effect::Returned(Statement { says: Says::Part(part), .. }) => Some(part.to_string()),
        _ => None,
    };
    let parts =
        [space.as_str(), &name, &fingerprint].into_iter().chain(part.as_deref()).chain(distinction);
    ParkedId::of(&parts.map(str::as_bytes).collect::<Vec<_>>())
}

/// Of the record by which an operator dismisses an event, or posts it apart from its payment.
pub(super) fn operators_key(id: ParkedId) -> Key {
    KeySpace::system().key(format!("parked:{id}"))
}
