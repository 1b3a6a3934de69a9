//! The permanent record of one movement on one account, a decline, a void or an amendment.

use serde::{Deserialize, Serialize};

use super::{
    AccountId, Amended, Counted, Currency, ExpiredPart, Fingerprint, FundsAtDecline, GrantChange,
    GrantRules, Key, LateTax, Leg, Metadata, Minor, Part, Position, Price, ReachedLimit, RecordId,
    Reference, Repayments, Reservation, ReturnSpending, Spenders, is_default, wide,
};
use crate::clock::Timestamp;
use crate::input::{Invalid, Text, one_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Kind {
    Debit,
    Deposit,
    Refund,
    Hold,
    Release,
    TransferOut,
    TransferIn,
    Adjustment,
    Opening,
    ProviderRefund,
    Chargeback,
    Reversal,
    /// A change to an account's settings. It moves no money, and is in no list of records.
    Amendment,
    /// Takes what is unheld of an expired grant off the balance.
    Expiration,
    /// What the payer of a transfer gets back.
    TransferRefundIn,
    /// What a payee gives back of one leg.
    TransferRefundOut,
    /// Makes a hold reserve more, or last longer.
    HoldExtension,
    /// Cash that leaves the ledger, such as a payout.
    Withdrawal,
    WithdrawalRefund,
}

impl Text for Kind {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Status {
    Succeeded,
    Declined,
    Held,
    Captured,
    Released,
    Expired,
    /// Closes a key so that nothing is ever posted under it.
    Void,
}

impl Text for Status {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum DeclineCode {
    InsufficientFunds,
    AccountFrozen,
    BalanceLimit,
    RefundExceedsPayment,
    NotRefundable,
    HoldNotOpen,
    CaptureExceedsHold,
    GrantLimit,
    GrantNotOpen,
    LimitExceeded,
}

/// A record as first written. It never changes, and is what a replay shows.
#[serde_with::apply(Option => #[serde(skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) id: RecordId,
    pub(crate) kind: Kind,
    pub(crate) status: Status,
    /// Absent only from a void and an amendment.
    pub(crate) movement: Option<Movement>,
    pub(crate) parent: Option<RecordId>,
    pub(crate) decline_code: Option<DeclineCode>,
    /// Absent, with the fingerprint, only from a leg.
    pub(crate) key: Option<Key>,
    pub(crate) fingerprint: Option<Fingerprint>,
    pub(crate) created_by: String,
    pub(crate) request_id: String,
    pub(crate) description: Option<String>,
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    pub(crate) metadata: Metadata,
    pub(crate) created_at: Timestamp,
    /// Of a hold, or of the hold that this extends.
    pub(crate) expires_at: Option<Timestamp>,
    pub(crate) counterparty: Option<AccountId>,
    pub(crate) provider: Option<ProviderDetails>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) details: Details,
}

/// What only some kinds of record carry. Stores keep it whole, so a new field needs no store code.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Details {
    /// Its request's, or else its parent's.
    pub(crate) reference: Option<Reference>,
    pub(crate) amended: Option<Box<Amended>>,
    /// On a deposit that is a grant.
    pub(crate) grant: Option<Box<GrantRules>>,
    /// On a deposit.
    pub(crate) price: Option<Box<Price>>,
    /// Beside the provider's amount. Read it through [`Record::provider_tax`].
    pub(crate) provider_tax: Option<Minor>,
    /// In the order in which the record reached the grants.
    pub(crate) grant_changes: Vec<GrantChange>,
    /// On a transfer or its refund, if it has several. Read them through [`Entry::legs`].
    pub(crate) legs: Vec<Leg>,
    /// On a leg of a transfer's refund: that refund. Its parent is the leg that it refunds.
    pub(crate) refund: Option<RecordId>,
    /// On a decline that any of several accounts could have caused: the one that did.
    pub(crate) declined_by: Option<AccountId>,
    /// On a record that is declined because its hold is not open.
    pub(crate) hold_end: Option<HoldEnd>,
    /// On a provider's return or its reversal.
    pub(crate) expired_part: Option<ExpiredPart>,
    /// On a provider's deposit, return or reversal: its part that is for periods which had not begun.
    pub(crate) amount_scheduled: Minor,
    /// On a provider's refund: it is for time that a change of plan has left unused, and no money went back.
    pub(crate) is_for_unused_time: bool,
    /// On a provider's refund: it undoes a deposit that is then posted again, and no money went back.
    pub(crate) is_correction: bool,
    /// On a void of format 2, for a provider's event whose money another record had moved: that record.
    pub(crate) covered_by: Option<RecordId>,
    /// Only if its changes to grants do not show it. Read it through [`Entry::spending`]. On a hold or an
    /// extension: the carried credit that it reserved.
    pub(crate) spending: Vec<Part>,
    pub(crate) overage_change: Minor,
    /// Handed over by its account, which keeps only the latest few.
    pub(crate) repayments: Option<Box<Repayments>>,
    /// On a provider's return of a grant, and on its reversal. Format 2 did not mark these.
    pub(crate) returns_a_grant: bool,
    /// Credit came back into a grant, and went on to refund what that grant's returns had spent.
    pub(crate) refunds_a_return: bool,
    /// On a hold that is escrow, and on its children.
    pub(crate) cash_only: bool,
    /// On a decline for funds that could take only cash, from an account that had credit.
    pub(crate) is_beside_credit: bool,
    /// On a decline for funds.
    pub(crate) funds: Option<Box<FundsAtDecline>>,
    /// On a payment or a hold, and on their children.
    pub(crate) spenders: Spenders,
    pub(crate) counted: Option<Counted>,
    /// On a decline by a limit.
    pub(crate) limit: Option<Box<ReachedLimit>>,
}

impl Details {
    /// The part of the record's change to the balance that falls on grants.
    pub(crate) fn grant_balance_change(&self) -> i128 {
        self.grant_changes.iter().map(|change| wide(change.balance_change)).sum()
    }
}

/// Why a hold was not open, and since when.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct HoldEnd {
    /// `Held` for one that was past its time, and that the sweep had not reached.
    pub(crate) status: Status,
    pub(crate) at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Movement {
    pub(crate) account: AccountId,
    /// Signed for an adjustment or an opening, and otherwise not negative.
    pub(crate) amount: Minor,
    pub(crate) currency: Currency,
    pub(crate) balance_change: Minor,
    pub(crate) held_change: Minor,
}

/// What a payment provider reported, beside what the account got.
#[serde_with::apply(Option => #[serde(skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ProviderDetails {
    pub(crate) id: String,
    pub(crate) amount: Option<Minor>,
    pub(crate) currency: Option<Currency>,
    pub(crate) occurred_at: Option<Timestamp>,
}

impl Movement {
    pub(crate) fn credit(account: &AccountId, amount: Minor, currency: &Currency) -> Self {
        Self {
            account: account.clone(),
            amount,
            currency: currency.clone(),
            balance_change: amount,
            held_change: Minor::ZERO,
        }
    }

    pub(crate) fn debit(account: &AccountId, amount: Minor, currency: &Currency) -> Self {
        Self { balance_change: -amount, ..Self::credit(account, amount, currency) }
    }
}

impl Entry {
    pub(crate) fn position(&self) -> Position {
        self.id.at(self.created_at)
    }

    /// Of a provider's record: what it moved, and what it did not because that had expired or was
    /// still to come.
    pub(crate) fn share(&self) -> Option<Minor> {
        let expired = self.details.expired_part.map_or(Minor::ZERO, |part| part.amount);
        self.movement
            .as_ref()?
            .amount
            .checked_add(expired)?
            .checked_add(self.details.amount_scheduled)
    }

    /// How much of it can be refunded in all. `None` for a record that takes no refunds.
    pub(crate) fn refundable(&self) -> Option<Minor> {
        let amount = self.movement.as_ref()?.amount;
        match self.kind {
            Kind::Debit | Kind::TransferOut | Kind::TransferIn | Kind::Withdrawal => Some(amount),
            Kind::Adjustment if amount < Minor::ZERO => Some(-amount),
            _ => None,
        }
    }

    /// Whether it spends or reserves for the customer's use. Limits and top-ups go only by these.
    pub(super) fn is_use(&self) -> bool {
        matches!(self.kind, Kind::Debit | Kind::Hold | Kind::HoldExtension)
            && !self.details.cash_only
    }

    pub(super) fn text_bytes(&self) -> usize {
        let reference = self.details.reference.as_ref().map_or(0, |it| it.as_str().len());
        self.description.as_ref().map_or(0, String::len) + self.metadata.bytes() + reference
    }

    /// Whether a request with this fingerprint is a retry of this one. A void closes its key, so
    /// it answers every request under that key.
    pub(crate) fn agrees_with(&self, fingerprint: Fingerprint) -> bool {
        self.status == Status::Void || self.fingerprint == Some(fingerprint)
    }

    /// The same attempt, recorded as having moved nothing.
    pub(crate) fn declined(self, code: DeclineCode) -> Self {
        let movement = self.movement.map(|asked| Movement {
            balance_change: Minor::ZERO,
            held_change: Minor::ZERO,
            ..asked
        });
        Self { status: Status::Declined, decline_code: Some(code), movement, ..self }
    }
}

/// The part of a record that its children move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Progress {
    pub(crate) status: Status,
    /// The total of its refunds. Of a grant: how much of its expired credit the provider's returns have
    /// counted as taken already.
    pub(crate) amount_refunded: Minor,
    /// Of a grant: the total of its expirations, and when it expired, once it has had one.
    pub(crate) amount_expired: Minor,
    pub(crate) expired_at: Option<Timestamp>,
    /// Of a hold: when it was captured, released or swept, if that was noted.
    pub(crate) closed_at: Option<Timestamp>,
    /// Counts the changes, so that two children cannot both decide on the same state.
    pub(crate) version: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) details: ProgressDetails,
}

/// What only some kinds of record need. Stores keep it whole, so a new field needs no store code.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ProgressDetails {
    /// Of a hold that has been extended or partly captured. Read it through [`Record::reservation`].
    pub(crate) reservation: Option<Box<Reservation>>,
    /// Of a grant.
    pub(crate) return_spending: ReturnSpending,
    /// Of a provider's deposit.
    pub(crate) late_tax: Option<LateTax>,
}

/// A record as it is now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Record {
    pub(crate) entry: Entry,
    pub(crate) progress: Progress,
}

impl Progress {
    /// How many of its changes a child record has made.
    pub(crate) fn changes_by_children(&self) -> u64 {
        let ProgressDetails { return_spending, late_tax, .. } = &self.details;
        self.version
            .saturating_sub(return_spending.changes)
            .saturating_sub(late_tax.is_some().into())
    }

    /// Of a record that has just been written.
    pub(crate) fn of_new(entry: &Entry) -> Self {
        Self {
            status: entry.status,
            amount_refunded: Minor::ZERO,
            amount_expired: Minor::ZERO,
            expired_at: None,
            closed_at: None,
            version: 0,
            details: ProgressDetails::default(),
        }
    }
}

impl From<Entry> for Record {
    fn from(entry: Entry) -> Self {
        Self { progress: Progress::of_new(&entry), entry }
    }
}
