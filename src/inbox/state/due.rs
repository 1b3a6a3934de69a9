//! What a payment's returns should have taken, and the record that closes the gap to what they have.
//!
//! Shares are kept as exact fractions, and only their sum is rounded down. So parts add up to the
//! whole, and their order cannot change the result.

use super::lots::{Detour, GivenInstalments, Origin};
use super::payment::{Deposit, Holder, Payment};
use super::returns::{Pin, Return, Taking};
use super::sums::narrow;
use crate::ledger::operations::{Change, Money, Rejection};
use crate::ledger::{AccountId, Key, KeySpace, Kind, Minor, Movement, RecordId, wide};
use crate::providers::{ReturnId, Way, keys};

/// A record to write. The state that gave it has counted it as written.
pub(in crate::inbox) struct NewRecord {
    pub(in crate::inbox) key: Key,
    /// `None` for a dismissal.
    pub(in crate::inbox) account: Option<AccountId>,
    pub(in crate::inbox) money: Option<Money>,
    pub(in crate::inbox) change: Change,
}

/// What returns take from: a deposit, or the account that stands in for one.
struct Pool<'a> {
    payment: &'a Payment,
    deposit: Option<&'a Deposit>,
    /// Operators' amounts, and records without a deposit, count in the first pool.
    is_first: bool,
    /// What the whole payment cost, which is the denominator of every share.
    cost: i128,
}

/// The shares of a pool's unused time, by what became of its money.
#[derive(Default)]
struct UnusedShares {
    /// It paid for other lines. To refund it as well gives it back twice, so no cap covers both.
    reinvested: i128,
    /// It went to the customer's balance at the provider, which a refund is the way to pay out.
    owed: i128,
}

/// The next record of a return, which moves at most `amount`.
#[derive(Clone, Copy)]
struct Step<'a> {
    id: &'a ReturnId,
    record: RecordId,
    amount: Minor,
    holder: &'a Holder,
    given: &'a GivenInstalments,
}

fn too_large() -> Rejection {
    Rejection::NotApplicable("its share is too large to post".to_owned())
}

/// `sum` × `part` ÷ `whole`, rounded away from zero, so that what comes back is rounded down.
fn rounded_up(sum: Minor, part: Minor, whole: Minor) -> i128 {
    let (product, whole) =
        (wide(sum) * wide(part) * wide(whole).signum(), wide(whole).abs().max(1));
    (product + product.signum() * (whole - 1)) / whole
}

impl Pool<'_> {
    /// What this return alone would take, times `cost`.
    fn share(&self, it: &Return) -> i128 {
        let out = self.payment.out(it);
        let whole_units = match (it.pin_for(out), self.deposit) {
            (_, Some(deposit)) if it.id.way == Way::Fee => wide(deposit.fee),
            (Some(_), _) if !self.is_first => 0,
            (Some(pin), _) if pin.out == out => wide(pin.amount),
            (Some(Pin { out: at, amount, .. }), _) => rounded_up(amount, out, at),
            (None, None) => 0,
            (None, Some(deposit)) if it.id.way == Way::Credit => return self.credit(it, deposit),
            (None, Some(deposit)) => match before_tax(it, deposit) {
                Some(untaxed) => rounded_up(untaxed, out, it.claimed()),
                None => return (wide(deposit.amount) - wide(deposit.fee)) * wide(out),
            },
        };
        whole_units.saturating_mul(self.cost)
    }

    /// As [`Self::share`], for a return that is about one invoice and not the whole payment.
    fn credit(&self, it: &Return, deposit: &Deposit) -> i128 {
        let own_cost = deposit.collected.as_ref().map_or(0, |sum| wide(sum.amount))
            + wide(deposit.paid_otherwise);
        let is_its = match (&it.invoice, &deposit.invoice) {
            (Some(own), Some(its)) => own == its,
            _ => self.is_first,
        };
        match it.worth {
            _ if !is_its => 0,
            Some(worth) => wide(worth) * self.cost,
            None => {
                (wide(deposit.amount) * wide(self.payment.out(it))).saturating_mul(self.cost)
                    / own_cost.max(1)
            }
        }
    }

    fn unused(&self) -> UnusedShares {
        let mut unused = UnusedShares::default();
        for it in self.payment.returns.values().filter(|it| it.is_unused_time()) {
            let share = self.share(it);
            let reinvested = (wide(it.reinvested) * self.cost).min(share);
            unused.reinvested = unused.reinvested.saturating_add(reinvested);
            unused.owed = unused.owed.saturating_add(share - reinvested);
        }
        unused
    }

    fn due(&self) -> i128 {
        let payment = self.payment;
        let mut refunded = payment.refunded(|it| self.share(it));
        if let Some(deposit) = self.deposit {
            let fee = wide(deposit.fee) * self.cost;
            let all = wide(deposit.amount) * self.cost - fee;
            let by_hand = payment.refunded(|it| if it.pin.is_some() { self.share(it) } else { 0 });
            let at_provider = payment.refunded(|it| wide(payment.out(it)));
            let is_whole =
                by_hand == 0 && deposit.price.is_some_and(|price| at_provider >= wide(price));
            let UnusedShares { reinvested, owed } = self.unused();
            refunded = refunded.max(owed);
            refunded = fee + if is_whole { all } else { refunded.min(all.max(by_hand)) };
            refunded += reinvested.min(all);
        }
        refunded.saturating_add(payment.counted_once(Way::Warning, |it| self.share(it))) / self.cost
    }

    fn holds(&self, taking: &Taking) -> bool {
        taking
            .deposit
            .map_or(self.is_first, |its| self.deposit.is_some_and(|own| own.record == its))
    }

    fn posted(&self, it: &Return) -> i128 {
        let takings = it.takings.iter().filter(|taking| self.holds(taking));
        takings.map(|taking| wide(taking.left)).sum::<i128>()
            - wide(it.given_alone) * i128::from(self.is_first)
    }

    /// The place of its latest record here that has anything left to give back.
    fn last_taking(&self, it: &Return) -> Option<usize> {
        it.takings.iter().rposition(|taking| self.holds(taking) && taking.left > Minor::ZERO)
    }

    /// The return that the next record belongs to, and what that takes. It prefers `cause`.
    fn difference<'r>(&'r self, cause: Option<&'r Return>) -> Option<(&'r Return, i128)> {
        let returns = || self.payment.returns.values();
        let difference = self.due() - returns().map(|it| self.posted(it)).sum::<i128>();
        let behind =
            |it: &&Return| self.share(it).saturating_sub(self.posted(it).saturating_mul(self.cost));
        let it = match difference.signum() {
            1 => cause.or_else(|| returns().max_by_key(behind)),
            -1 => {
                let can_give = |it: &&Return| {
                    self.last_taking(it).is_some() || it.is_presumed && self.is_first
                };
                cause.filter(can_give).or_else(|| returns().filter(can_give).min_by_key(behind))
            }
            // A return that is worth nothing still gets its record.
            _ => cause.filter(|it| {
                let is_worthless =
                    self.is_first && self.deposit.is_some() && self.share(it) < self.cost;
                let stands = self.payment.out(it) > Minor::ZERO && !it.id.way.is_overall();
                is_worthless && stands && it.takings.is_empty()
            }),
        };
        it.map(|it| (it, difference))
    }
}

/// What a return says that it takes without tax, if the deposit had none.
fn before_tax(it: &Return, deposit: &Deposit) -> Option<Minor> {
    let (collected, currency) = (deposit.collected.as_ref()?, &deposit.holder.currency);
    if it.claims.is_empty() || collected.exactly_in(currency) == Some(deposit.amount) {
        return None;
    }
    it.claims.iter().try_fold(Minor::ZERO, |sum, claim| match claim.before_tax? {
        Minor::ZERO => Some(sum),
        part => sum.checked_add(collected.part(part).exactly_in(currency)?.min(deposit.amount)),
    })
}

impl Payment {
    /// The greater of what its itemised returns come to, and what is stated `overall`.
    fn counted_once(&self, overall: Way, value: impl Fn(&Return) -> i128) -> i128 {
        let (mut itemised, mut stated, mut given) = (0_i128, 0, 0_i128);
        for it in self.returns.values().filter(|it| it.id.way.overall() == overall) {
            match value(it) {
                value @ ..0 => given = given.saturating_add(value),
                // A total leaves its refunds out already.
                value if it.id.way.is_overall() && overall != Way::RefundTotal => {
                    stated = stated.max(value)
                }
                value => itemised = itemised.saturating_add(value),
            }
        }
        itemised.max(stated).saturating_add(given)
    }

    fn refunded(&self, value: impl Fn(&Return) -> i128) -> i128 {
        let ways = [Way::RefundTotal, Way::Uncaptured, Way::Credit];
        let value = |it: &Return| if it.is_unused_time() { 0 } else { value(it) };
        ways.into_iter().map(|way| self.counted_once(way, value)).fold(0, i128::saturating_add)
    }

    /// What has gone back in this way or its like, in the provider's units.
    pub(in crate::inbox) fn out_by(&self, way: Way) -> i128 {
        self.counted_once(way.overall(), |it| wide(self.out(it)))
    }

    fn reported_by(&self, way: Way) -> i128 {
        let alike = self.returns.values().filter(|it| it.id.way.overall() == way.overall());
        alike.map(|it| wide(it.reported)).sum()
    }

    fn pools(&self) -> impl Iterator<Item = (Pool<'_>, &Holder)> {
        let cost = self.cost().map_or(1, |sum| wide(sum.amount).max(1));
        let deposits = self.deposits.iter().map(|deposit| (Some(deposit), &deposit.holder));
        let stand_in = self.stand_in.iter().filter(|_| self.deposits.is_empty());
        let all = deposits.chain(stand_in.map(|holder| (None, holder))).enumerate();
        all.map(move |(place, (deposit, holder))| {
            (Pool { payment: self, deposit, is_first: place == 0, cost }, holder)
        })
    }

    /// What this return alone takes from the account.
    pub(in crate::inbox) fn worth_of(&self, id: &ReturnId) -> Option<Minor> {
        let Some(it) = self.find(id) else { return Some(Minor::ZERO) };
        narrow(self.pools().map(|(pool, _)| pool.share(it) / pool.cost).sum())
    }

    /// Whether its records have taken just what is due.
    pub(in crate::inbox) fn is_balanced(&self) -> bool {
        self.pools().all(|(pool, _)| pool.difference(None).is_none())
    }

    /// The next record that is due, if any. `cause` is the return that an event has just told of.
    pub(in crate::inbox) fn next_record(
        &mut self,
        space: &KeySpace,
        own_id: &str,
        cause: Option<&ReturnId>,
        given: &GivenInstalments,
    ) -> Result<Option<NewRecord>, Rejection> {
        if let Some(lot) = self.next_lot(space, own_id) {
            return Ok(Some(lot));
        }
        let retaking = self.retaking.take();
        let cause = retaking.as_ref().or(cause);
        let found = self.pools().find_map(|(pool, holder)| {
            let (it, difference) = pool.difference(cause.and_then(|id| self.find(id)))?;
            Some((
                it.id.clone(),
                difference,
                pool.deposit.cloned(),
                holder.clone(),
                pool.last_taking(it),
            ))
        });
        let Some((id, difference, deposit, holder, last_taking)) = found else {
            return self.undo_a_detour(space, own_id, given);
        };
        let (amount, gives) = (narrow(difference.abs()).ok_or_else(too_large)?, difference < 0);
        let key =
            self.use_key(if gives { keys::undo(&id.key(space)) } else { id.key(space) }, own_id);
        let money = self.newly_reported(&id, gives).filter(|_| self.entry(&id).worth.is_none());
        let step = Step { id: &id, record: key.record_id(), amount, holder: &holder, given };
        let change = match gives {
            true => self.give_back(step, last_taking).ok_or_else(too_large)?,
            false => self.take(step, deposit.as_ref()),
        };
        Ok(Some(NewRecord { key, account: Some(holder.account), money, change }))
    }

    /// The next record then takes the same again, from where it would have without the detour.
    fn undo_a_detour(
        &mut self,
        space: &KeySpace,
        own_id: &str,
        given: &GivenInstalments,
    ) -> Result<Option<NewRecord>, Rejection> {
        let Some(Detour { id, taking, amount, holder }) = self.detour(given) else {
            return Ok(None);
        };
        let key = self.use_key(id.key(space), own_id);
        let step = Step { id: &id, record: key.record_id(), amount, holder: &holder, given };
        let change = self.give_back(step, Some(taking)).ok_or_else(too_large)?;
        self.retaking = Some(id);
        Ok(Some(NewRecord { key, account: Some(holder.account), money: None, change }))
    }

    fn take(
        &mut self,
        Step { id, record, amount, holder, given }: Step<'_>,
        deposit: Option<&Deposit>,
    ) -> Change {
        let found =
            self.find(id).zip(deposit).map(|(it, its)| self.origin_for(it, its, amount, given));
        let (origin, share) =
            (found.map(|(origin, _)| origin), found.map_or(amount, |(_, part)| part));
        let (kind, deposit) = (id.way.kind(), deposit.map(|deposit| deposit.record));
        let from = origin.filter(|_| origin != deposit.map(Origin::Record));
        self.entry(id).takings.push(Taking { record, kind, deposit, from, share, left: share });
        match origin {
            Some(Origin::Record(deposit)) => Change::Return { kind, deposit, share },
            Some(Origin::Later(deposit)) => {
                let grants = self.prepaid(deposit, share, given).map_or(0, |it| it.grants);
                Change::Withholding { kind, deposit, grants, share }
            }
            None => Change::Alone {
                kind,
                movement: Movement::debit(&holder.account, share, &holder.currency),
            },
        }
    }

    /// `None` if a sum is out of range.
    fn give_back(&mut self, step: Step<'_>, last_taking: Option<usize>) -> Option<Change> {
        let (Step { record, amount, holder, given, .. }, it) = (step, self.entry(step.id));
        it.last_reversal = Some(record);
        let Some(taking) = last_taking.and_then(|place| it.takings.get_mut(place)) else {
            it.given_alone = it.given_alone.checked_add(amount)?;
            let movement = Movement::credit(&holder.account, amount, &holder.currency);
            return Some(Change::Alone { kind: Kind::Reversal, movement });
        };
        let Taking { record: undone, kind, from, share, left, .. } = *taking;
        let amount = amount.min(left);
        taking.left = left.checked_sub(amount)?;
        Some(match from {
            Some(Origin::Later(lot)) => {
                Change::Restoring { kind, undone, prepaid: self.prepaid(lot, amount, given)? }
            }
            _ => Change::Reversal { kind, undone, after: share.checked_sub(left)?, amount },
        })
    }

    /// The provider's sum for a new record of this return: what no record shows yet.
    fn newly_reported(&mut self, id: &ReturnId, gives: bool) -> Option<Money> {
        let unreported =
            match self.returns.values().filter(|it| it.id.may_be_same_money_as(id)).count() {
                1 => wide(self.out_of(id)) - wide(self.find(id)?.reported),
                _ => self.out_by(id.way) - self.reported_by(id.way),
            };
        let change = narrow(unreported)?;
        let amount = Some(if gives { -change } else { change }).filter(|sum| *sum > Minor::ZERO)?;
        let it = self.entry(id);
        it.reported = it.reported.checked_add(change)?;
        Some(Money { amount, currency: it.currency.clone()? })
    }
}
