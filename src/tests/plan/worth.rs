//! What credit is worth, over random histories, beside a slow model that never rounds.

use std::collections::BTreeMap;

use num::{BigRational as Fraction, Signed, Zero};

use super::books::Books;
use super::dice::{ACCOUNTS, Dice};
use crate::jobs::revenue::Figures;
use crate::ledger::worth::{Booking, Unknown, Worth};
use crate::ledger::{Account, Entry, Kind, Record, RecordId};

const HISTORIES: u64 = 60;
const REQUESTS: usize = 80;

fn whole(number: i64) -> Fraction {
    Fraction::from_integer(number.into())
}

/// Units, and their value in the one currency that a model follows.
#[derive(Clone, Default)]
struct Heap(i64, Fraction);

impl Heap {
    /// Takes as many as it has, at their average.
    fn take(&mut self, units: i64) -> Self {
        let units = units.clamp(0, self.0);
        let value =
            if units == 0 { Fraction::zero() } else { &self.1 * whole(units) / whole(self.0) };
        (self.0, self.1) = (self.0 - units, &self.1 - &value);
        Self(units, value)
    }

    fn add(&mut self, more: Self) {
        (self.0, self.1) = (self.0 + more.0, &self.1 + more.1);
    }
}

/// One account, by the rules in `docs/revenue.md`.
#[derive(Default)]
struct Model {
    currency: &'static str,
    /// What a unit of each deposit costs without tax.
    rates: BTreeMap<RecordId, Fraction>,
    in_grants: Fraction,
    cash: Heap,
    debt: i64,
    spent_on_debts: Heap,
    /// What each record has taken beyond the cash, and of it.
    taken: BTreeMap<RecordId, (i64, Heap)>,
    sold: Fraction,
    returned: Fraction,
    breakage: Fraction,
}

impl Model {
    fn face_value(&self, units: i64) -> Heap {
        Heap(units, whole(if self.currency == "USD" { units } else { 0 }))
    }

    fn receive(&mut self, mut cash: Heap) {
        let paid = cash.take(self.debt);
        self.debt -= paid.0;
        self.spent_on_debts.add(paid);
        self.cash.add(cash);
    }

    /// The rate of the deposit that it is or returns, and whether that is cash.
    fn trade(&mut self, entry: &Entry, books: &Books) -> Option<(Fraction, bool)> {
        let sign = match entry.kind {
            Kind::Deposit => 0,
            Kind::Chargeback => 1,
            Kind::Reversal => -1,
            _ => return None,
        };
        let line = std::iter::successors(Some(entry), |it| Some(&books.records[&it.parent?].entry));
        let (deposit, units) = (line.last().unwrap(), entry.share().unwrap().get());
        let is_cash = deposit.details.grant.is_none();
        if sign == 0 {
            let net = match entry.details.price.as_deref() {
                Some(it) if it.currency.code() == self.currency => {
                    whole(it.amount.get() - it.tax.get())
                }
                None if is_cash => self.face_value(units).1,
                _ => Fraction::zero(),
            };
            self.rates.insert(entry.id, &net / whole(units));
            self.sold += net;
        }
        let rate = self.rates[&deposit.id].clone();
        self.returned += &rate * whole(sign * units);
        self.breakage -=
            &rate * whole(sign * entry.details.expired_part.map_or(0, |it| it.amount.get()));
        Some((rate, is_cash))
    }

    fn enter(&mut self, entry: &Entry, books: &Books) {
        let moved = entry.movement.as_ref().unwrap();
        let own_rate = self.trade(entry, books).and_then(|(rate, is_cash)| is_cash.then_some(rate));
        let mut change = moved.balance_change.get();
        for grant in &entry.details.grant_changes {
            let value = &self.rates[&grant.id] * whole(grant.balance_change.get());
            if entry.kind == Kind::Expiration {
                self.breakage -= &value;
            }
            self.in_grants += value;
            change -= grant.balance_change.get();
        }
        let covered = self.cash.0.min(-change).max(0);
        let taken = match &own_rate {
            Some(rate) if covered < self.cash.0 => {
                let value = (rate * whole(covered)).min(self.cash.1.clone());
                self.cash.add(Heap(-covered, -&value));
                Heap(covered, value)
            }
            _ => self.cash.take(covered),
        };
        self.debt += (-change).max(0) - covered;
        if entry.kind == Kind::Chargeback && own_rate.is_none() {
            self.spent_on_debts.add(taken.clone());
        }
        let of_grants = entry.spending().into_iter().filter(|part| part.grant().is_some());
        let of_grants: i64 = of_grants.map(|part| part.amount.get()).sum();
        self.taken.insert(entry.id, (moved.amount.abs().get() - of_grants - covered, taken));

        let change = change.max(0);
        let arriving = match (own_rate, entry.kind) {
            (Some(rate), Kind::Deposit) => Heap(change, rate * whole(change)),
            (_, Kind::Refund | Kind::WithdrawalRefund) | (Some(_), Kind::Reversal) => {
                let (beyond, cash) = self.taken.get_mut(&entry.parent.unwrap()).unwrap();
                let of_cash = moved.amount.get() - *beyond;
                *beyond = (-of_cash).max(0);
                cash.take(of_cash.min(change))
            }
            (_, Kind::TransferIn | Kind::Opening) => self.face_value(change),
            _ => Heap::default(),
        };
        let cancelled = self.debt.min(change - arriving.0);
        self.debt -= cancelled;
        let back = self.spent_on_debts.take(change - arriving.0 - cancelled);
        assert_eq!(back.0, change - arriving.0 - cancelled, "cash came from nowhere: {entry:?}");
        self.receive(back);
        self.receive(arriving);
    }
}

fn history_of<'a>(books: &'a Books, account: &str) -> Vec<&'a Record> {
    let is_its = |it: &&Record| {
        let moved = it.entry.movement.as_ref();
        it.entry.decline_code.is_none() && moved.is_some_and(|it| it.account.as_str() == account)
    };
    let mut records = Vec::from_iter(books.records.values().filter(is_its));
    records.sort_by_key(|record| record.entry.position());
    records
}

/// The figures in one currency after each record.
fn figures_of(books: &Books, account: &str, currency: &str) -> Vec<Figures> {
    let (mut worth, mut figures) = (Worth::default(), Figures::default());
    let enter = |record: &Record| {
        let mut book = |it: Booking<'_>| {
            figures.book(it.figure, it.amount * i128::from(it.currency.code() == currency))
        };
        while let Err(Unknown(id)) = worth.enter(record, &mut book) {
            worth.recall(&books.records[&id], record.entry.created_at);
        }
        figures
    };
    history_of(books, account).into_iter().map(enter).collect()
}

/// Halfway, and at the end.
fn random_books(seed: u64) -> [Books; 2] {
    let mut dice = Dice::new(seed);
    (dice.is_reckless, dice.sets_limits, dice.sets_prices) = (true, false, true);
    let empty = |id: &&str| Account::empty(id.parse().unwrap(), "USD".parse().unwrap(), dice.now);
    let accounts = ACCOUNTS[..2].iter().map(empty).map(|it| (it.id.clone(), it)).collect();
    let mut books = Books { accounts, ..Books::default() };
    [(); 2].map(|()| {
        for _ in 0..REQUESTS / 2 {
            let request = dice.request(&books);
            books.run(request);
        }
        books.clone()
    })
}

#[test]
fn rounding_creates_and_loses_nothing_and_an_account_that_is_used_up_has_nothing_deferred() {
    let mut used_up = 0;
    for seed in 0..HISTORIES {
        let [halfway, books] = random_books(seed);
        for (account, currency) in ACCOUNTS.into_iter().flat_map(|it| [(it, "USD"), (it, "EUR")]) {
            let all = figures_of(&books, account, currency);
            assert!(
                all.starts_with(&figures_of(&halfway, account, currency)),
                "seed {seed}: the past has changed"
            );

            let (mut model, mut in_grants) = (Model { currency, ..Model::default() }, 0);
            for ((record, figures), count) in
                history_of(&books, account).into_iter().zip(all).zip(1..)
            {
                model.enter(&record.entry, &books);
                let exact = |sum: i128| Fraction::from_integer(sum.into());
                let is_near = |sum, to: &Fraction| (exact(sum) - to).abs() <= whole(count);
                let agrees = exact(figures.sold) == model.sold
                    && is_near(figures.closing(), &(&model.in_grants + &model.cash.1))
                    && is_near(figures.returned, &model.returned)
                    && is_near(figures.breakage, &model.breakage)
                    && figures.closing() >= 0;
                assert!(agrees, "seed {seed}: {figures:?} after {record:?}");

                in_grants += record.entry.details.grant_balance_change();
                if in_grants == 0 && model.cash.0 == 0 {
                    assert_eq!(figures.closing(), 0, "seed {seed}: after {record:?}");
                    used_up += usize::from(figures.sold > 0);
                }
            }
        }
    }
    assert!(used_up > 500, "{used_up}");
}
