//! What a payment's returns should have taken, and the record that closes the gap to what they have.
//!
//! Shares are kept as exact fractions, and only their sum is rounded down. So parts add up to the
//! whole, and their order cannot change the result.

use super::payment::{Deposit, Holder, Payment};
use super::returns::{Pin, Return, Taking};
use crate::ledger::operations::{Change, Money, Rejection};
use crate::ledger::{AccountId, Key, KeySpace, Kind, Minor, Movement};
use crate::providers::{ReturnId, Way, keys};

/// A record to write. The state that gave it has counted it as written.
pub(in crate::inbox) struct Draft {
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
    /// The denominator of every share.
    collected: i128,
}

fn wide(sum: Minor) -> i128 {
    sum.get().into()
}

/// `sum` × `part` ÷ `whole`, rounded away from zero, so that what comes back is rounded down.
fn rounded_up(sum: Minor, part: Minor, whole: Minor) -> i128 {
    let (product, whole) =
        (wide(sum) * wide(part) * wide(whole).signum(), wide(whole).abs().max(1));
    (product + product.signum() * (whole - 1)) / whole
}

impl Pool<'_> {
    /// What this return alone would take, times `collected`.
    fn share(&self, it: &Return) -> i128 {
        let out = self.payment.out(it);
        let whole_units = match (it.pin_for(out), self.deposit) {
            (_, Some(deposit)) if it.id.way == Way::Fee => wide(deposit.fee),
            (Some(_), _) if !self.is_first => 0,
            (Some(pin), _) if pin.out == out => wide(pin.amount),
            (Some(Pin { out: at, amount, .. }), _) => rounded_up(amount, out, at),
            (None, None) => 0,
            (None, Some(deposit)) => match before_tax(it, deposit) {
                Some(untaxed) => rounded_up(untaxed, out, it.claimed()),
                None => return (wide(deposit.amount) - wide(deposit.fee)) * wide(out),
            },
        };
        whole_units.saturating_mul(self.collected)
    }

    fn due(&self) -> i128 {
        let payment = self.payment;
        let mut refunded = payment.refunded(|it| self.share(it));
        if let Some(deposit) = self.deposit {
            let fee = wide(deposit.fee) * self.collected;
            let all = wide(deposit.amount) * self.collected - fee;
            let by_hand = payment.refunded(|it| if it.pin.is_some() { self.share(it) } else { 0 });
            let at_provider = payment.refunded(|it| wide(payment.out(it)));
            let is_whole =
                by_hand == 0 && deposit.price.is_some_and(|price| at_provider >= wide(price));
            refunded = fee + if is_whole { all } else { refunded.min(all.max(by_hand)) };
        }
        refunded.saturating_add(payment.counted_once(Way::Warning, |it| self.share(it)))
            / self.collected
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
        let behind = |it: &&Return| {
            self.share(it).saturating_sub(self.posted(it).saturating_mul(self.collected))
        };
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
                    self.is_first && self.deposit.is_some() && self.share(it) < self.collected;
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
                value if it.id.way == overall && overall != Way::RefundTotal => {
                    stated = stated.max(value)
                }
                value => itemised = itemised.saturating_add(value),
            }
        }
        itemised.max(stated).saturating_add(given)
    }

    fn refunded(&self, value: impl Fn(&Return) -> i128) -> i128 {
        self.counted_once(Way::RefundTotal, &value)
            .saturating_add(self.counted_once(Way::Uncaptured, &value))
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
        let collected = self.collected().map_or(1, |sum| wide(sum.amount).max(1));
        let deposits = self.deposits.iter().map(|deposit| (Some(deposit), &deposit.holder));
        let stand_in = self.stand_in.iter().filter(|_| self.deposits.is_empty());
        let all = deposits.chain(stand_in.map(|holder| (None, holder))).enumerate();
        all.map(move |(place, (deposit, holder))| {
            (Pool { payment: self, deposit, is_first: place == 0, collected }, holder)
        })
    }

    /// What this return alone takes from the account.
    pub(in crate::inbox) fn worth_of(&self, id: &ReturnId) -> Option<Minor> {
        let Some(it) = self.find(id) else { return Some(Minor::ZERO) };
        let sum: i128 = self.pools().map(|(pool, _)| pool.share(it) / pool.collected).sum();
        i64::try_from(sum).ok()?.try_into().ok()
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
    ) -> Result<Option<Draft>, Rejection> {
        let found = self.pools().find_map(|(pool, holder)| {
            let (it, difference) = pool.difference(cause.and_then(|id| self.find(id)))?;
            let deposit = pool.deposit.map(|deposit| deposit.record);
            Some((it.id.clone(), difference, deposit, holder.clone(), pool.last_taking(it)))
        });
        let Some((id, difference, deposit, Holder { account, currency }, last_taking)) = found
        else {
            return Ok(None);
        };
        let too_large = || Rejection::NotApplicable("its share is too large to post".to_owned());
        let amount = i64::try_from(difference.abs()).ok().and_then(|sum| Minor::try_from(sum).ok());
        let (amount, gives) = (amount.ok_or_else(too_large)?, difference < 0);
        let key =
            self.use_key(if gives { keys::undo(&id.key(space)) } else { id.key(space) }, own_id);
        let (money, record, it) =
            (self.newly_reported(&id, gives), key.record_id(), self.entry(&id));

        let change = if gives {
            it.last_reversal = Some(record);
            match last_taking.and_then(|place| it.takings.get_mut(place)) {
                Some(Taking { record: undone, kind, share, left, .. }) => {
                    let (after, amount) =
                        (share.checked_sub(*left).ok_or_else(too_large)?, amount.min(*left));
                    *left = left.checked_sub(amount).ok_or_else(too_large)?;
                    Change::Reversal { kind: *kind, undone: *undone, after, amount }
                }
                None => {
                    it.given_alone = it.given_alone.checked_add(amount).ok_or_else(too_large)?;
                    let movement = Movement::credit(&account, amount, &currency);
                    Change::Alone { kind: Kind::Reversal, movement }
                }
            }
        } else {
            let kind = id.way.kind();
            it.takings.push(Taking { record, kind, deposit, share: amount, left: amount });
            match deposit {
                Some(deposit) => Change::Return { kind, deposit, share: amount },
                None => {
                    Change::Alone { kind, movement: Movement::debit(&account, amount, &currency) }
                }
            }
        };
        Ok(Some(Draft { key, account: Some(account), money, change }))
    }

    /// The provider's sum for a new record of this return: what no record shows yet.
    fn newly_reported(&mut self, id: &ReturnId, gives: bool) -> Option<Money> {
        let unreported =
            match self.returns.values().filter(|it| it.id.may_be_same_money_as(id)).count() {
                1 => wide(self.out_of(id)) - wide(self.find(id)?.reported),
                _ => self.out_by(id.way) - self.reported_by(id.way),
            };
        let change = Minor::try_from(i64::try_from(unreported).ok()?).ok()?;
        let amount = Some(if gives { -change } else { change }).filter(|sum| *sum > Minor::ZERO)?;
        let it = self.entry(id);
        it.reported = it.reported.checked_add(change)?;
        Some(Money { amount, currency: it.currency.clone()? })
    }
}
