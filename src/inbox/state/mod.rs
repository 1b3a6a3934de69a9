//! What is known under one of a provider's ids. Nothing here does I/O.
//!
//! Each id has a side row. That of a payment holds its money, and any other leads there. The `serde`
//! forms are what is stored, so these names are permanent.

mod due;
mod lots;
mod payment;
mod purchase;
mod returns;
mod sums;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub(super) use self::due::NewRecord;
pub(super) use self::lots::{GivenInstalments, owed_lots};
pub(super) use self::payment::{Deposit, Holder, Payment};
pub(super) use self::purchase::Purchase;
pub(super) use self::returns::{Heard, Pin, Return, Taking};
pub(super) use self::sums::{less, narrow, total};
use crate::clock::Timestamp;
use crate::ledger::operations::Money;
use crate::ledger::{
    AccountId, KeySpace, Kind, Minor, ParkedId, ReadSet, RecordId, RowKey, SideKey, SideRow,
    Versioned, is_default,
};
use crate::providers::{Fact, ReturnId, Says, Statement};
use crate::store::StoreError;

const SORT: &str = "provider";

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct State {
    /// The payments that the id belongs to. Only an invoice has several, with what each paid.
    pub(super) leads: BTreeMap<String, Option<Money>>,
    /// Of an invoice: its first deposit. A payment that is named after that gets nothing.
    pub(super) credited: Option<RecordId>,
    /// Of a payment: the invoices that it pays.
    pub(super) invoices: BTreeSet<String>,
    pub(super) payment: Payment,
    /// The parked events that carry the id.
    pub(super) waits: BTreeMap<ParkedId, Wait>,
    /// The records that a search for the id finds.
    pub(super) records: BTreeSet<RecordId>,
    /// The events that an operator has settled, with the record if the payment does not show it.
    pub(super) settled: BTreeMap<ParkedId, Option<RecordId>>,
    pub(super) closures: Vec<Closure>,
    /// Of a subscription: the account that its session named.
    pub(super) subscriber: Option<AccountId>,
    /// Of an item of a subscription.
    pub(super) purchases: Vec<Purchase>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Wait {
    pub(super) since: Timestamp,
    pub(super) kind: Kind,
    /// Its payment may be none of this ledger's business, so the sweep may have stopped trying it.
    pub(super) is_quiet: bool,
}

/// Money that may have been settled by hand, as a dismissal says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Closure {
    pub(super) record: RecordId,
    pub(super) scope: Scope,
    /// Its event said whose money it was, and how much. If not, only a person knows what was done.
    pub(super) is_firm: bool,
    /// How much of the payment's refunds it has settled, in the provider's units.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) refunded: Minor,
}

impl Closure {
    pub(super) fn new(record: RecordId, scope: Scope, is_firm: bool) -> Self {
        Self { record, scope, is_firm, refunded: Minor::ZERO }
    }

    /// Its event was about a payment, and showed neither a sum nor an invoice.
    pub(super) fn is_of_unknown_sale(&self) -> bool {
        !self.is_firm && self.scope == Scope::Sale { invoice: None, paid: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scope {
    Anything,
    /// The payment, or its part for one invoice.
    Sale {
        invoice: Option<String>,
        paid: Option<Minor>,
    },
    /// `only` tells the statement from others of the same return, as [`Scope::mark_of`] gives it.
    Return {
        of: ReturnId,
        is_reversal: bool,
        only: Option<String>,
    },
}

impl Scope {
    /// The same for all events that report one movement.
    pub(super) fn mark_of(said: &Statement, fact: &Fact) -> String {
        let sum = said.says.money().filter(|_| !matches!(said.says, Says::Undone { .. }));
        // A refund can fail and be made again, which leaves the same total.
        let at = fact.occurred_at().filter(|_| matches!(said.says, Says::Total(_)));
        let (sum, at) = (sum.map(Money::to_string), at.map(Timestamp::micros));
        let (sum, at) = (sum.unwrap_or_default(), at.unwrap_or_default());
        format!("{} {} {sum} {at}", fact.object_id(), said.appeals)
    }
}

impl State {
    pub(super) fn key(space: &KeySpace, id: &str) -> SideKey {
        SideKey { partition: format!("{} {id}", space.as_str()), sort: SORT.to_owned() }
    }

    pub(super) fn row_key(space: &KeySpace, id: &str) -> RowKey {
        RowKey::Side(Self::key(space, id))
    }

    /// `None` if the id has no row.
    pub(super) fn among(rows: &ReadSet, key: &RowKey) -> Result<Option<Self>, StoreError> {
        rows.row(key).and_then(Versioned::side_row).map_or(Ok(None), Self::of)
    }

    /// `None` for a side row that is not the inbox's.
    pub(super) fn of(row: &SideRow) -> Result<Option<Self>, StoreError> {
        let state = (row.key.sort == SORT).then(|| Self::deserialize(&row.body)).transpose();
        state.map_err(|cause| StoreError::unreadable(&format!("side row ({})", row.key), cause))
    }
}
