//! One payment: what its events have said, and what has been posted for it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::lots::OwedLot;
use super::returns::{Heard, Return};
use super::sums::{less, total};
use crate::ledger::operations::Money;
use crate::ledger::{
    Account, AccountId, Currency, Fingerprint, GrantRequest, Key, Minor, RecordId, is_default, wide,
};
use crate::providers::{ReturnId, Way, keys};

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::inbox) struct Payment {
    /// One for each invoice that it pays, or else one for all of it.
    pub(in crate::inbox) deposits: Vec<Deposit>,
    /// Whose it is by an operator's word, if it has returns and was never deposited here.
    pub(in crate::inbox) stand_in: Option<Holder>,
    pub(in crate::inbox) returns: BTreeMap<String, Return>,
    /// The return whose detour the last record has undone.
    pub(in crate::inbox) retaking: Option<ReturnId>,
    /// What was authorised and not captured.
    pub(in crate::inbox) uncaptured: Minor,
    /// What was collected, if an operator has dismissed the event that said so.
    pub(in crate::inbox) dismissed: Option<Minor>,
    pub(in crate::inbox) is_uncollected: bool,
    /// Its deposit has been taken back, and the one that replaces it is not posted yet.
    pub(in crate::inbox) awaits_replacement: bool,
    /// Every record that it accounts for, in order.
    pub(in crate::inbox) records: Vec<RecordId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::inbox) struct Holder {
    pub(in crate::inbox) account: AccountId,
    pub(in crate::inbox) currency: Currency,
}

impl From<&Account> for Holder {
    fn from(account: &Account) -> Self {
        Self { account: account.id.clone(), currency: account.currency.clone() }
    }
}

#[serde_with::apply(
    Option => #[serde(default, skip_serializing_if = "is_default")],
    Vec => #[serde(default, skip_serializing_if = "is_default")],
    bool => #[serde(default, skip_serializing_if = "is_default")],
    Minor => #[serde(default, skip_serializing_if = "is_default")],
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::inbox) struct Deposit {
    pub(in crate::inbox) record: RecordId,
    pub(in crate::inbox) holder: Holder,
    pub(in crate::inbox) amount: Minor,
    /// Absent while only an operator has said that it was paid.
    pub(in crate::inbox) collected: Option<Money>,
    /// What it cost beside that, which a return of all that was collected leaves.
    pub(in crate::inbox) paid_otherwise: Minor,
    /// What was collected in the seller's currency, if the buyer paid in another.
    pub(in crate::inbox) converted: Option<Money>,
    /// What was collected, less a tip or a fee. Refunding that much takes the whole deposit.
    pub(in crate::inbox) price: Option<Minor>,
    /// The part of `amount` that has since turned out to be such a fee.
    pub(in crate::inbox) fee: Minor,
    pub(in crate::inbox) invoice: Option<String>,
    pub(in crate::inbox) grant: Option<GrantRequest>,
    /// If it pays for a period. The first has its record.
    pub(in crate::inbox) lots: Vec<OwedLot>,
    /// Of the event that it was posted for, whatever an operator corrected.
    pub(in crate::inbox) fingerprint: Option<Fingerprint>,
    /// An operator gave its amount.
    pub(in crate::inbox) is_by_hand: bool,
    /// An invoice may yet show that it paid for a period.
    pub(in crate::inbox) is_provisional: bool,
    /// An earlier release posted it, and may have settled returns that cannot be found from here.
    pub(in crate::inbox) is_adopted: bool,
}

impl Payment {
    pub(in crate::inbox) fn is_known(&self) -> bool {
        *self != Self::default()
    }

    pub(in crate::inbox) fn holder(&self) -> Option<&Holder> {
        self.deposits.first().map(|deposit| &deposit.holder).or(self.stand_in.as_ref())
    }

    /// `None` unless every deposit says, in one currency.
    pub(in crate::inbox) fn collected(&self) -> Option<Money> {
        let mut parts = self.deposits.iter().map(|deposit| deposit.collected.as_ref());
        let first = parts.next()??.clone();
        parts.try_fold(first, |sum, part| {
            let part = part.filter(|part| part.currency == sum.currency)?;
            Some(sum.part(sum.amount.checked_add(part.amount)?))
        })
    }

    /// What a return is a share of: all that was collected, and what was paid beside it.
    pub(in crate::inbox) fn cost(&self) -> Option<Money> {
        let (collected, otherwise) =
            (self.collected()?, self.deposits.iter().map(|it| it.paid_otherwise));
        Some(collected.part(total(otherwise.chain([collected.amount]))))
    }

    /// What its records have credited or scheduled.
    pub(in crate::inbox) fn deposited(&self) -> i128 {
        self.deposits.iter().map(|it| wide(it.posted())).sum()
    }

    /// What its records have taken back.
    pub(in crate::inbox) fn returned(&self) -> i128 {
        self.returns.values().map(|it| wide(it.posted())).sum()
    }

    pub(in crate::inbox) fn find(&self, id: &ReturnId) -> Option<&Return> {
        self.returns.get(&id.to_string())
    }

    pub(in crate::inbox) fn entry(&mut self, id: &ReturnId) -> &mut Return {
        self.returns.entry(id.to_string()).or_insert_with(|| Return::new(id.clone()))
    }

    /// Adds a statement. The result is the same whatever their order, and however often each comes.
    /// An error says what it contradicts.
    pub(in crate::inbox) fn hear(&mut self, heard: &Heard<'_>) -> Result<(), String> {
        let id = &heard.said.of;
        self.uncaptured = self.uncaptured.max(heard.said.uncaptured);
        let before = self.out_of(id);
        if self.entry(id).hear(heard)? {
            // An operator's amount stands, and now has the provider's sum to be a share of.
            let after = self.out_of(id);
            if let Some(pin) = self.entry(id).pin.as_mut().filter(|pin| pin.out == before) {
                pin.out = after;
            }
        }
        Ok(())
    }

    pub(in crate::inbox) fn out_of(&self, id: &ReturnId) -> Minor {
        self.find(id).map(|it| self.out(it)).unwrap_or_default()
    }

    /// What the provider has taken back by this return, in its own units. A total counts only for
    /// what its refunds' own events do not show.
    pub(super) fn out(&self, it: &Return) -> Minor {
        match it.id.way {
            Way::RefundTotal => {
                let refunds = || self.returns.values().filter(|it| it.id.way == Way::Refund);
                let itemised = total(refunds().map(|it| self.out(it).max(Minor::ZERO)));
                less(it.total_less_failed(refunds()), itemised).max(Minor::ZERO)
            }
            Way::Uncaptured => {
                it.uncaptured_of(self.collected().map(|it| it.amount).or(self.dismissed))
            }
            Way::Refund if self.release().is_some_and(|release| release.id == it.id) => Minor::ZERO,
            _ => it.still_out(),
        }
    }

    /// The refund that only frees what was not captured. There is one at most, and it cannot fail.
    fn release(&self) -> Option<&Return> {
        let fits = |it: &&Return| it.claimed() == self.uncaptured && !it.is_undone();
        self.returns.values().filter(|it| it.may_be_release == Some(true)).find(fits)
    }

    pub(in crate::inbox) fn adopted_deposit(&self) -> Option<&Deposit> {
        self.deposits.iter().find(|deposit| deposit.is_adopted)
    }

    /// Forgets its returns' records, and gives what they had taken. `None` if an
    /// operator has had a hand in one.
    pub(in crate::inbox) fn unpost_returns(&mut self) -> Option<Minor> {
        let taken = total(self.returns.values().map(Return::posted));
        for it in self.returns.values_mut() {
            if it.pin.is_some() || it.is_presumed || !self.deposits.is_empty() {
                return None;
            }
            (it.takings, it.last_reversal, it.reported) = Default::default();
        }
        Some(taken)
    }

    /// Takes `wanted` for a new record, unless an earlier one has it.
    pub(in crate::inbox) fn use_key(&mut self, wanted: Key, own_id: &str) -> Key {
        let key = match self.records.contains(&wanted.record_id()) {
            true => keys::later(&wanted.space, own_id, self.records.len()),
            false => wanted,
        };
        self.records.push(key.record_id());
        key
    }

    pub(in crate::inbox) fn is_for_unused_time(&self, record: RecordId) -> bool {
        let unused = self.returns.values().filter(|it| it.is_unused_time());
        unused.flat_map(|it| &it.takings).any(|taking| taking.record == record)
    }

    /// The latest record that has moved this return's money, in that direction if there is one.
    pub(in crate::inbox) fn record_of(&self, id: &ReturnId, is_reversal: bool) -> Option<RecordId> {
        let others = self.returns.values().filter(|other| other.id.may_be_same_money_as(id));
        self.find(id).into_iter().chain(others).find_map(|it| {
            let taking = it.takings.last().map(|taking| taking.record);
            if is_reversal { it.last_reversal.or(taking) } else { taking.or(it.last_reversal) }
        })
    }
}
