//! Legs: the payees' parts of a transfer, or of its refund.
//!
//! The payer's record holds the key and lists the legs. Each leg is also a record on its own
//! account, whose id follows from the payer's record and its place in that list.

use serde::{Deserialize, Serialize};

use super::{AccountId, Entry, Kind, Minor, RecordId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Leg {
    pub(crate) account: AccountId,
    pub(crate) amount: Minor,
}

impl Leg {
    /// A refund takes up to four of a DynamoDB transaction's 100 items for each leg: its record, the
    /// leg that it refunds, the account, and an event if that crosses its threshold.
    pub(crate) const MOST: usize = 20;

    /// The form in which fingerprints hold legs, which is therefore permanent.
    pub(super) fn list_as_text(legs: impl IntoIterator<Item = Self>) -> String {
        legs.into_iter().map(|Self { account, amount }| format!("{account}={amount};")).collect()
    }
}

impl RecordId {
    pub(crate) fn can_have_the_leg(self, id: Self) -> bool {
        (0..Leg::MOST).any(|place| self.leg(place) == id)
    }
}

impl Kind {
    /// The kind of its legs' records, if it has legs.
    pub(crate) fn of_legs(self) -> Option<Self> {
        match self {
            Self::TransferOut => Some(Self::TransferIn),
            Self::TransferRefundIn => Some(Self::TransferRefundOut),
            _ => None,
        }
    }
}

impl Entry {
    /// Its legs, each with the id of its record. A decline has written none of those records.
    pub(crate) fn legs(&self) -> Vec<(RecordId, Leg)> {
        let legs = match (self.kind.of_legs(), &self.counterparty, &self.movement) {
            (None, ..) => Vec::new(),
            (_, Some(account), Some(moved)) => {
                vec![Leg { account: account.clone(), amount: moved.amount }]
            }
            _ => self.details.legs.clone(),
        };
        legs.into_iter().enumerate().map(|(place, leg)| (self.id.leg(place), leg)).collect()
    }

    /// A single leg is kept as the counterparty.
    pub(super) fn with_legs(mut self, legs: Vec<Leg>) -> Self {
        match legs.as_slice() {
            [only] => self.counterparty = Some(only.account.clone()),
            _ => self.details.legs = legs,
        }
        self
    }

    /// For the record of a leg: the transfer or the refund that lists it.
    pub(crate) fn leg_of(&self) -> Option<RecordId> {
        match self.kind {
            Kind::TransferIn => self.parent,
            Kind::TransferRefundOut => self.details.refund,
            _ => None,
        }
    }
}
