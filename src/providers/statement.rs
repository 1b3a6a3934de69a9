//! What an event says of money that goes back to the payer.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::sale::Item;
use crate::ledger::operations::Money;
use crate::ledger::{Key, KeySpace, Kind, Minor};

/// How money went back. A provider can report the same money in two ways: item by item, and overall.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Way {
    Refund,
    /// All of a payment's refunds so far.
    RefundTotal,
    Cancellation,
    /// What was authorised and is not captured, which cancellations are part of.
    Uncaptured,
    Chargeback,
    SecondChargeback,
    /// The payer got the money back to head off a chargeback, which may still follow.
    Warning,
    /// A fee that was credited before an event showed that the buyer had borne it.
    Fee,
    /// The provider gave the money back without a refund, as a credit note or against a later invoice.
    Credit,
}

impl Way {
    pub(crate) fn kind(self) -> Kind {
        if self.overall() == Self::Warning { Kind::Chargeback } else { Kind::ProviderRefund }
    }

    /// The way in which the same money is reported overall.
    pub(crate) fn overall(self) -> Self {
        match self {
            Self::Refund | Self::RefundTotal => Self::RefundTotal,
            Self::Cancellation | Self::Uncaptured => Self::Uncaptured,
            Self::Chargeback | Self::SecondChargeback | Self::Warning => Self::Warning,
            Self::Fee | Self::Credit => self,
        }
    }

    pub(crate) fn is_overall(self) -> bool {
        self == self.overall() && self != Self::Credit
    }

    /// It starts keys, and so is permanent.
    fn name(self) -> &'static str {
        match self {
            Self::Refund | Self::Cancellation => "refund",
            Self::RefundTotal => "refunded",
            Self::Uncaptured => "uncaptured",
            Self::Chargeback => "chargeback",
            Self::SecondChargeback => "chargeback2",
            Self::Warning => "warning",
            Self::Fee => "fee",
            Self::Credit => "credit",
        }
    }
}

/// A refund or a dispute. `id` is its payment's, if not all of its events give one of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ReturnId {
    pub(crate) way: Way,
    pub(crate) id: String,
}

impl ReturnId {
    /// Of its first record. A warning and its chargeback have the same.
    pub(crate) fn key(&self, space: &KeySpace) -> Key {
        let way = if self.way == Way::Warning { Way::Chargeback } else { self.way };
        space.key(format!("{}:{}", way.name(), self.id))
    }

    /// Unlike `==`, it holds for a cancellation and a refund with one id, which share a key.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.way.name() == other.way.name() && self.id == other.id
    }

    pub(crate) fn may_be_same_money_as(&self, other: &Self) -> bool {
        let is_overall = self.way.is_overall() || other.way.is_overall();
        self.is_same_as(other) || is_overall && self.way.overall() == other.way.overall()
    }
}

impl fmt::Display for ReturnId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.way.name(), self.id)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Statement {
    pub(crate) of: ReturnId,
    pub(crate) says: Says,
    /// How often the money had been withdrawn again, as on appeal.
    pub(crate) appeals: u8,
    /// The event's time is signed, and so can say which of two is the later word.
    pub(crate) is_dated: bool,
    /// This refund may only be the release of what was not captured.
    pub(crate) may_be_uncaptured: bool,
    /// What it shows as authorised and not captured.
    pub(crate) uncaptured: Minor,
    /// This reversal says nothing until a return with its id has come.
    pub(crate) needs_its_return: bool,
    /// For [`Way::Credit`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) credited: Option<Credited>,
}

/// What a credit is for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Credited {
    /// Its payment may have paid others too.
    pub(crate) invoice: Option<String>,
    /// Otherwise it is for a share of all that was bought.
    pub(crate) unused: Option<UnusedTime>,
}

/// The rest of a period, which a change of plan gives back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct UnusedTime {
    /// `None` if its line does not say enough to find who bought it.
    pub(crate) item: Option<Item>,
    /// In the account's units. `None` if it is worth its money.
    pub(crate) credits: Option<Minor>,
    /// The part of its money that paid for other lines of its invoice.
    pub(crate) reinvested: Minor,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Says {
    Taken {
        sum: Money,
        /// The part that is not tax, from a source whose accounts get no tax.
        before_tax: Option<Minor>,
        is_lost: bool,
    },
    /// All of it has come back, or never left.
    Undone { whole: Option<Money> },
    /// This much has come back, beside whatever other events report.
    Part(Money),
    /// This much has come back, including whatever earlier events reported.
    SoFar(Money),
    /// For [`Way::RefundTotal`].
    Total(Money),
    /// For [`Way::Uncaptured`], where `Taken` is a capture that has failed.
    Captured(Money),
}

impl Statement {
    pub(crate) fn new(of: ReturnId, says: Says) -> Self {
        let needs_its_return = matches!(says, Says::Part(_) | Says::SoFar(_));
        Self {
            of,
            says,
            appeals: 0,
            is_dated: true,
            may_be_uncaptured: false,
            uncaptured: Minor::ZERO,
            needs_its_return,
            credited: None,
        }
    }

    pub(crate) fn is_reversal(&self) -> bool {
        matches!(self.says, Says::Undone { .. } | Says::Part(_) | Says::SoFar(_))
    }
}

impl Says {
    pub(crate) fn taken(sum: Money) -> Self {
        Self::Taken { sum, before_tax: None, is_lost: false }
    }

    pub(crate) fn lost(sum: Money) -> Self {
        Self::Taken { sum, before_tax: None, is_lost: true }
    }

    pub(crate) fn money(&self) -> Option<&Money> {
        match self {
            Self::Undone { whole } => whole.as_ref(),
            Self::Taken { sum, .. }
            | Self::Part(sum)
            | Self::SoFar(sum)
            | Self::Total(sum)
            | Self::Captured(sum) => Some(sum),
        }
    }
}
