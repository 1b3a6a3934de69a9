//! What the rules of grants promise, after every request of long random histories.

use std::collections::BTreeMap;

use super::books::{Books, is_of_an_allowance};
use super::dice::{ACCOUNTS, Dice};
use crate::clock::Timestamp;
use crate::ledger::plan::{Capacity, Verdict};
use crate::ledger::{Account, AccountId, Entry, Grant, Kind, RecordId, Status};

fn unheld(account: &Account, grant: RecordId) -> i64 {
    account.grants.iter().find(|it| it.id == grant).map_or(0, |it| it.unheld.get())
}

fn usable(account: &Account, now: Timestamp) -> impl Iterator<Item = &Grant> {
    account
        .grants
        .iter()
        .filter(move |grant| !grant.has_expired(now) && grant.unheld > grant.lapsed)
}

/// Where the units of one grant are, by the records alone.
#[derive(Debug, Default)]
struct Units {
    granted: i64,
    spent: i64,
    expired: i64,
    held: i64,
}

#[derive(Default)]
struct Accountant {
    grants: BTreeMap<RecordId, Units>,
}

impl Accountant {
    fn note(&mut self, entry: &Entry) {
        let amount = entry.movement.as_ref().unwrap().amount.get();
        if entry.details.grant.is_some() {
            // Whatever the deposit's own change does not put in has paid a debt.
            self.grants
                .insert(entry.id, Units { granted: amount, spent: amount, ..Units::default() });
        }
        for change in &entry.details.grant_changes {
            let (units, by) =
                (self.grants.get_mut(&change.id).unwrap(), change.balance_change.get());
            units.held += change.held_change.get();
            match entry.kind {
                Kind::Expiration => units.expired -= by,
                _ => units.spent -= by,
            }
        }
    }

    fn expect_each_unit_in_one_place(&self, books: &Books, account: &Account) {
        for (id, units) in &self.grants {
            let listed = account.grants.iter().find(|grant| grant.id == *id);
            let (left, held) = listed.map_or((0, 0), |it| (it.unheld.get(), it.held.get()));
            assert_eq!(units.granted, units.spent + held + left + units.expired, "{units:?}");
            assert!([units.spent, held, left, units.expired].iter().all(|part| *part >= 0));
            let expired = books.records[id].progress.amount_expired.get();
            assert_eq!((held, expired), (units.held, units.expired));
        }
    }
}

fn expect_rules_kept(before: &Account, entry: &Entry, after: &Account) {
    let (now, changes) = (entry.created_at, &entry.details.grant_changes);
    assert!(
        after.details.overage.get() == 0 || usable(after, now).next().is_none(),
        "unpaid overage"
    );
    assert!(after.grants.iter().all(|grant| grant.balance() > 0));

    match (entry.kind, entry.parent) {
        (Kind::TransferOut | Kind::Withdrawal, _) => assert_eq!(changes[..], []),
        _ if entry.details.cash_only => assert_eq!(changes[..], []),
        (Kind::Debit, None) | (Kind::Hold | Kind::HoldExtension, _) => {
            let mut in_order: Vec<_> = usable(before, now).collect();
            in_order.sort_by_key(|grant| {
                let expiry = grant.rules.expires_at.unwrap_or(Timestamp::MAX);
                (grant.rules.priority, expiry, grant.rules.period, grant.granted_at)
            });
            let mut to_take = entry.movement.as_ref().unwrap().amount.get();
            for grant in &in_order {
                let part = to_take.min(grant.unheld.get());
                assert_eq!(unheld(after, grant.id), grant.unheld.get() - part);
                to_take -= part;
            }
            assert!(changes.iter().all(|it| in_order.iter().any(|grant| grant.id == it.id)));
        }
        (Kind::Expiration, Some(grant)) => {
            assert_eq!(entry.movement.as_ref().unwrap().amount.get(), unheld(before, grant));
            assert_eq!((unheld(after, grant), after.held), (0, before.held));
            assert_eq!(after.cash(), before.cash());
        }
        _ => {}
    }
}

#[test]
fn each_unit_of_a_grant_is_spent_held_left_or_expired_and_grants_pay_in_order() {
    let main: AccountId = ACCOUNTS[0].parse().unwrap();
    let mut on_grants = BTreeMap::<Kind, usize>::new();
    for seed in 0..30 {
        let dice = &mut Dice::new(seed);
        let (mut books, mut accountant) = (dice.books(), Accountant::default());
        for _ in 0..500 {
            let request = dice.request(&books);
            let is_on_main =
                |entry: &Entry| entry.movement.as_ref().is_some_and(|moved| moved.account == main);
            // One step at a time, to see the account as its renewals leave it for the request.
            let (before, verdict) = loop {
                let before = books.accounts[&main].clone();
                let mut commit = books.plan(&[request], Capacity::ONE_STEP);
                books.apply(&commit);
                let upkeep = commit.keyless.iter().filter(|it| is_of_an_allowance(it));
                upkeep.filter(|it| is_on_main(it)).for_each(|entry| accountant.note(entry));
                if let Some(verdict) = commit.verdicts.pop() {
                    break (before, verdict);
                }
            };
            let Verdict::New(entry) = verdict else { continue };
            if entry.status == Status::Declined || !is_on_main(&entry) {
                continue;
            }
            let after = &books.accounts[&main];
            expect_rules_kept(&before, &entry, after);
            accountant.note(&entry);
            accountant.expect_each_unit_in_one_place(&books, after);
            *on_grants.entry(entry.kind).or_default() += entry.details.grant_changes.len();
        }
    }
    use Kind::{Adjustment, Debit, Deposit, Expiration, Hold, Refund, Release};
    for kind in [Debit, Deposit, Refund, Hold, Release, Adjustment, Expiration] {
        assert!(on_grants[&kind] >= 10, "{on_grants:?}");
    }
}
