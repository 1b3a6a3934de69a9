//! The parts of a deposit that are posted one by one, and which of them a return takes from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::due::NewRecord;
use super::payment::{Deposit, Holder, Payment};
use super::returns::{Return, Taking};
use super::sums::{less, total};
use crate::ledger::operations::Change;
use crate::ledger::{KeySpace, Minor, Movement, PaidPeriod, Prepaid, Price, RecordId, is_default};
use crate::providers::{Lot, ReturnId, keys};

/// The grants that each lot's instalments have made so far, with their amounts.
pub(in crate::inbox) type GivenInstalments = BTreeMap<RecordId, Vec<(RecordId, Minor)>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::inbox) struct OwedLot {
    /// In the account's units.
    pub(in crate::inbox) lot: Lot,
    /// `None` until it is posted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::inbox) record: Option<RecordId>,
}

/// What a return takes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::inbox) enum Origin {
    Record(RecordId),
    /// The instalments of this record that have not been given.
    Later(RecordId),
}

/// What a return took elsewhere because another had taken its first choice, which has since come back.
pub(super) struct Detour {
    pub(super) id: ReturnId,
    /// The place of the record among its return's.
    pub(super) taking: usize,
    pub(super) amount: Minor,
    pub(super) holder: Holder,
}

/// Shares `amount` among the lots of a sale. Empty if one plain deposit will do.
pub(in crate::inbox) fn owed_lots(lots: &[Lot], amount: Minor) -> Vec<OwedLot> {
    if lots.iter().all(|lot| lot.period.is_none()) {
        return Vec::new();
    }
    let whole = total(lots.iter().map(|lot| lot.amount));
    let scaled = |sum: Minor| amount.times(sum, whole).unwrap_or_default();
    let (mut owed, mut before) = (Vec::new(), Minor::ZERO);
    for mut lot in lots.iter().cloned() {
        let end = total([before, lot.amount]);
        (lot.amount, before) = (less(scaled(end), scaled(before)), end);
        if let Some(PaidPeriod { instalments, .. }) = &mut lot.period {
            instalments.iter_mut().for_each(|it| it.amount = scaled(it.amount));
            instalments.take_if(|it| it.amount == Minor::ZERO);
        }
        owed.extend((lot.amount > Minor::ZERO).then_some(OwedLot { lot, record: None }));
    }
    owed
}

impl OwedLot {
    fn later(&self) -> Minor {
        self.lot.period.as_ref().map(PaidPeriod::later).unwrap_or_default()
    }
}

impl Deposit {
    /// What its records have credited or scheduled.
    pub(in crate::inbox) fn posted(&self) -> Minor {
        let owed = self.lots.iter().filter(|it| it.record.is_none());
        less(self.amount, total(owed.map(|it| it.lot.amount)))
    }

    /// Counts its next lot as posted by this record, and gives what that must do. `cost` is that of a
    /// deposit without lots.
    pub(in crate::inbox) fn post(&mut self, record: RecordId, cost: Option<Price>) -> Change {
        let Holder { account, currency } = &self.holder;
        let (amount, period, price) = match self.lots.iter_mut().find(|it| it.record.is_none()) {
            Some(next) => {
                next.record = Some(record);
                (less(next.lot.amount, next.later()), next.lot.period.clone(), next.lot.cost.take())
            }
            None => (self.amount, None, cost.filter(|_| self.amount > Minor::ZERO)),
        };
        let movement = Movement::credit(account, amount, currency);
        match period {
            Some(period) => Change::Period { movement, period, price },
            None => Change::Deposit { movement, grant: self.grant.clone(), price },
        }
    }

    /// With what each can give in all, in the order in which a return takes from them: the periods that
    /// have not begun, and then the newest grants. The lots of `price` come before any other.
    fn origins(&self, price: Option<&String>, given: &GivenInstalments) -> Vec<(Origin, Minor)> {
        let mut all = Vec::new();
        for owed @ OwedLot { lot, record } in self.lots.iter().rev() {
            let Some(record) = *record else { continue };
            let is_other = !price.is_some_and(|price| lot.prices.contains(price));
            let grants = given.get(&record).cloned().unwrap_or_default();
            let to_come = less(owed.later(), total(grants.iter().map(|(_, amount)| *amount)));
            all.push(((is_other, false), Origin::Later(record), to_come));
            for (id, amount) in
                grants.into_iter().rev().chain([(record, less(lot.amount, owed.later()))])
            {
                all.push(((is_other, true), Origin::Record(id), amount));
            }
        }
        all.sort_by_key(|(rank, ..)| *rank);
        all.into_iter().map(|(_, origin, amount)| (origin, amount)).collect()
    }
}

impl Payment {
    /// The records whose instalments a return may have to know.
    pub(in crate::inbox) fn prepaid_lots(&self) -> impl Iterator<Item = RecordId> {
        let lots = self.deposits.iter().flat_map(|deposit| &deposit.lots);
        lots.filter(|it| it.later() > Minor::ZERO).filter_map(|it| it.record)
    }

    pub(super) fn next_lot(&mut self, space: &KeySpace, own_id: &str) -> Option<NewRecord> {
        let place = self.deposits.iter().position(|it| it.posted() < it.amount)?;
        let key = self.use_key(keys::paid(space, own_id), own_id);
        let deposit = self.deposits.get_mut(place)?;
        let (account, change) =
            (Some(deposit.holder.account.clone()), deposit.post(key.record_id(), None));
        Some(NewRecord { key, account, money: None, change })
    }

    /// Where the next record of a return takes from, and how much of `amount` it can. What is more than
    /// the deposit has, as a chargeback after a refund is, goes to its first record.
    pub(super) fn origin_for(
        &self,
        it: &Return,
        deposit: &Deposit,
        amount: Minor,
        given: &GivenInstalments,
    ) -> (Origin, Minor) {
        let first =
            self.untaken(it, deposit, given).into_iter().find(|(_, left)| *left > Minor::ZERO);
        first.map_or((Origin::Record(deposit.record), amount), |(origin, left)| {
            (origin, left.min(amount))
        })
    }

    /// The origins in this return's order, with what returns have left of each. That can be negative.
    fn untaken(
        &self,
        it: &Return,
        deposit: &Deposit,
        given: &GivenInstalments,
    ) -> Vec<(Origin, Minor)> {
        let taken_from = |origin| {
            let takings = self.returns.values().flat_map(|it| &it.takings);
            total(
                takings.filter(|taking| taking.origin() == Some(origin)).map(|taking| taking.left),
            )
        };
        let origins = deposit.origins(it.price.as_ref(), given).into_iter();
        origins.map(|(origin, all)| (origin, less(all, taken_from(origin)))).collect()
    }

    pub(super) fn detour(&self, given: &GivenInstalments) -> Option<Detour> {
        let of = |it: &Return, taking: &Taking| {
            let deposit = self.deposits.iter().find(|its| Some(its.record) == taking.deposit)?;
            let untaken = self.untaken(it, deposit, given);
            let own = untaken.iter().position(|(origin, _)| Some(*origin) == taking.origin())?;
            let first = untaken.iter().position(|(_, left)| *left > Minor::ZERO)?;
            let misplaced = if first < own { taking.left } else { -untaken.get(own)?.1 };
            let amount = misplaced.min(taking.left).min(untaken.get(first)?.1);
            (amount > Minor::ZERO).then(|| (amount, deposit.holder.clone()))
        };
        self.returns.values().find_map(|it| {
            it.takings.iter().enumerate().rev().find_map(|(place, taking)| {
                let (amount, holder) = of(it, taking)?;
                Some(Detour { id: it.id.clone(), taking: place, amount, holder })
            })
        })
    }

    /// The instalments of this record, if `left` of them were still to come.
    pub(super) fn prepaid(
        &self,
        record: RecordId,
        left: Minor,
        given: &GivenInstalments,
    ) -> Option<Prepaid> {
        let mut lots = self.deposits.iter().flat_map(|deposit| &deposit.lots);
        let period = lots.find(|it| it.record == Some(record))?.lot.period.clone()?;
        let made = given.get(&record).map_or(&[][..], Vec::as_slice);
        let (grants, given) =
            (made.len().try_into().ok()?, total(made.iter().map(|(_, amount)| *amount)));
        Some(Prepaid {
            deposit: record,
            credited_at: period.starts_at,
            period,
            grants,
            given,
            left,
        })
    }
}
