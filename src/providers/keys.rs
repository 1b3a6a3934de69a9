//! The keys of a payment provider's records. They are permanent.
//!
//! A key is made from the provider's object and never from the event, so that every event about
//! one object meets one record.

use strum::VariantArray;

use crate::ledger::{Key, KeySpace, Kind};

/// How many records can follow one return: its reversals, and any return that repeats it.
pub(crate) const MOST_STEPS: usize = 12;

/// How money went back to the payer. Each name starts keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Returned {
    Refund,
    Chargeback,
    #[strum(serialize = "chargeback2")]
    SecondChargeback,
}

impl Returned {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Refund => Kind::ProviderRefund,
            Self::Chargeback | Self::SecondChargeback => Kind::Chargeback,
        }
    }

    pub(super) fn key(self, space: &KeySpace, id: &str) -> Key {
        space.key(format!("{self}:{id}"))
    }
}

pub(crate) fn paid(space: &KeySpace, id: &str) -> Key {
    space.key(format!("paid:{id}"))
}

/// Holds a void that names the payment which paid the invoice.
pub(crate) fn invoice(space: &KeySpace, id: &str) -> Key {
    space.key(format!("invoice:{id}"))
}

pub(super) fn unclear(space: &KeySpace, topic: &str, id: &str) -> Key {
    space.key(format!("unclear:{topic}:{id}"))
}

/// Whether it is that of a Checkout Session which names no payment.
pub(crate) fn is_of_session(key: &Key) -> bool {
    topic(key).is_some() && key.name.starts_with("unclear:session:")
}

/// Whether it is that of a Paddle warning, or of its reversal, which payonce 0.1 parked.
pub(crate) fn is_of_former_warning(key: &Key) -> bool {
    topic(key).is_some() && key.name.starts_with("unclear:warning:")
}

/// The key of the record that is `number`th after a return, counted from 1.
pub(crate) fn step(returned: &Key, number: usize) -> Key {
    returned.space.key(match number {
        1 => format!("undo:{}", returned.name),
        _ => format!("then:{number}:{}", returned.name),
    })
}

/// Holds a void that says when a dispute, whose money was taken earlier, was lost.
pub(crate) fn lost(returned: &Key) -> Key {
    returned.space.key(format!("lost:{}", returned.name))
}

/// Holds a void that says which of several returns with this key was the first to find it closed.
pub(crate) fn first(returned: &Key) -> Key {
    returned.space.key(format!("first:{}", returned.name))
}

/// The word that a key of payonce's own making starts with. An API client's keys have none.
pub(crate) fn topic(key: &Key) -> Option<&str> {
    let (topic, _) = key.name.split_once(':')?;
    (!key.space.is_api()).then_some(topic)
}

/// The keys to look under for the provider's object `id`. Later steps are their records' children.
pub(super) fn all_for(space: &KeySpace, id: &str) -> Vec<Key> {
    let returns = Returned::VARIANTS.iter().map(|how| how.key(space, id));
    let with_undos = returns.flat_map(|key| [key.clone(), step(&key, 1)]);
    [paid(space, id), invoice(space, id)].into_iter().chain(with_undos).collect()
}
