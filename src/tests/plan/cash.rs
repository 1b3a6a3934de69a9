//! Credit is not cash: the two properties, over random histories. They name no mechanism.
//!
//! `PAYONCE_HISTORIES` sets how many histories to run.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::books::Books;
use super::dice::{ACCOUNTS, DAY, Dice};
use crate::ledger::operations::{Expiration, Operation, Refund, Release, SetAllowance, Stamp};
use crate::ledger::plan::{Capacity, Verdict};
use crate::ledger::{AccountId, Entry, Kind, Minor, Status};

const HISTORIES: u64 = 300;

struct History {
    seed: u64,
    dice: Dice,
    books: Books,
    /// All cash that came in, less all that went out other than as spending.
    net_cash: BTreeMap<AccountId, i64>,
}

impl History {
    fn new(seed: u64) -> Self {
        let mut dice = Dice::new(3 * seed + 1);
        (dice.is_reckless, dice.sets_limits) = (true, false);
        let books = dice.books();
        let net_cash =
            books.accounts.values().map(|it| (it.id.clone(), it.balance.get())).collect();
        Self { seed, dice, books, net_cash }
    }

    fn is_of_a_grant(&self, entry: &Entry) -> bool {
        let parent = entry.parent.and_then(|id| self.books.records.get(&id));
        entry.details.grant.is_some() || parent.is_some_and(|it| self.is_of_a_grant(&it.entry))
    }

    /// Runs this operation, or else a random one.
    fn run(&mut self, operation: Option<Box<dyn Operation>>) {
        let request = match operation {
            Some(operation) => self.dice.stamp(operation),
            None => self.dice.request(&self.books),
        };
        while !self.commit(request) {}
    }

    /// Says whether the request is decided. A commit may hold only the renewals before it.
    fn commit(&mut self, request: Stamp<'_>) -> bool {
        let commit = self.books.plan(&[request], Capacity::UNLIMITED);
        let is_damage_or_a_limit = |it: &Verdict| matches!(it, Verdict::Rejected(why) if ["audit", "grants"].iter().any(|word| why.to_string().contains(word)));
        assert!(
            !commit.verdicts.iter().any(is_damage_or_a_limit),
            "seed {}: {commit:?}",
            self.seed
        );
        self.books.apply(&commit);
        for entry in commit.new_records() {
            let Some(moved) = &entry.movement else { continue };
            let is_cash = match entry.kind {
                Kind::Debit | Kind::Refund => false,
                Kind::Adjustment => moved.amount > Minor::ZERO,
                _ => !self.is_of_a_grant(entry),
            };
            let net_cash = self.net_cash.entry(moved.account.clone()).or_default();
            *net_cash += if is_cash { moved.balance_change.get() } else { 0 };
        }
        for (id, account) in &self.books.accounts {
            assert!(account.cash() <= self.net_cash[id], "seed {}: {commit:?}", self.seed);
        }
        !commit.verdicts.is_empty()
    }

    /// Removes every allowance, and waits until its last period has ended.
    fn end_allowances(&mut self) {
        for (id, account) in self.books.accounts.clone() {
            for name in account.schedules().map(|schedule| schedule.name.clone()) {
                self.run(Some(Box::new(SetAllowance { account: id.clone(), name, asked: None })));
            }
        }
        self.dice.now = self.dice.now.plus(Duration::from_secs(2 * 365 * DAY));
        for id in Vec::from_iter(self.books.accounts.keys().cloned()) {
            self.books.keep_up(&id, self.dice.now);
        }
    }

    /// Releases every hold, refunds all spending and ends every grant, each in a random order.
    fn wind_up(&mut self) {
        let mut undoing = Vec::<Box<dyn Operation>>::new();
        let mut endings = Vec::<Box<dyn Operation>>::new();
        for (id, record) in &self.books.records {
            match (record.entry.kind, record.progress.status) {
                (Kind::Hold, Status::Held) => undoing.push(Box::new(Release { hold: *id })),
                (Kind::Debit | Kind::Adjustment, _) => {
                    undoing.push(Box::new(Refund::new(*id, None)))
                }
                (Kind::Deposit, _) => endings.push(Box::new(Expiration::early(*id))),
                _ => {}
            }
        }
        undoing.append(&mut endings);
        self.dice.rng.shuffle(&mut undoing);
        undoing.into_iter().for_each(|operation| self.run(Some(operation)));

        self.end_allowances();
        for account in self.books.accounts.clone().values() {
            for grant in account.grants.iter() {
                self.run(Some(Box::new(Expiration::due(account, grant).0)));
            }
        }
    }
}

#[test]
fn cash_never_exceeds_net_cash_and_undoing_everything_leaves_exactly_that() {
    let histories = std::env::var("PAYONCE_HISTORIES").map_or(HISTORIES, |it| it.parse().unwrap());
    let mut reached = BTreeSet::new();
    for seed in 0..histories {
        let mut history = History::new(seed);
        (0..history.dice.rng.u8(10..120)).for_each(|_| history.run(None));
        history.wind_up();

        for (id, account) in &history.books.accounts {
            assert_eq!(account.balance.get(), history.net_cash[id], "seed {seed}: {account:?}");
        }
        let main = &history.books.accounts[&ACCOUNTS[0].parse().unwrap()];
        assert_eq!((main.held, main.details.overage), (Minor::ZERO, Minor::ZERO), "seed {seed}");
        for Entry { kind, details, .. } in history.books.records.values().map(|it| &it.entry) {
            reached.extend(details.refunds_a_return.then(|| format!("{kind} refunds a return")));
            reached.extend(details.repayments.as_ref().map(|_| "repayments are shed".to_owned()));
            reached.extend(details.expired_part.map(|_| format!("{kind} meets expired credit")));
        }
    }
    let hard_cases = [
        "chargeback meets expired credit",
        "debit refunds a return",
        "refund refunds a return",
        "release refunds a return",
        "repayments are shed",
        "reversal meets expired credit",
        "reversal refunds a return",
    ];
    assert_eq!(Vec::from_iter(reached), hard_cases);
}
