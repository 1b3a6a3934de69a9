//! A plan of many requests against the same requests one after another.

use std::collections::BTreeSet;

use strum::VariantArray;

use super::books::Books;
use super::dice::{ACCOUNTS, Dice};
use crate::ledger::operations::{Operation, Rejection, Request, Stamp};
use crate::ledger::plan::{Capacity, Change, Commit, Verdict};
use crate::ledger::{AccountId, DeclineCode, Entry, Kind, Movement, Posting, ReadSet, Rule, Terms};

fn items_in(commit: &Commit) -> usize {
    commit.new_records().count() + commit.changes.len() + commit.events.len()
}

#[test]
fn a_plan_of_many_equals_its_requests_one_after_another() {
    let (mut declines, mut shared_parents) = (BTreeSet::new(), 0);
    for seed in 0..200 {
        let dice = &mut Dice::new(seed);
        let start = dice.books();
        let mut one_by_one = start.clone();
        let (requests, due): (Vec<_>, Vec<Verdict>) = (0..60)
            .map(|_| {
                let request = dice.request(&one_by_one);
                (request, one_by_one.run(request))
            })
            .unzip();

        let (mut together, mut verdicts) = (start, Vec::new());
        while verdicts.len() < requests.len() {
            let items = dice.rng.choice([12, 100]).unwrap();
            let capacity = Capacity { items, ..Capacity::UNLIMITED };
            let commit = together.plan(&requests[verdicts.len()..], capacity);
            assert!(
                (!commit.verdicts.is_empty() || !commit.is_empty()) && items_in(&commit) <= items,
                "seed {seed}"
            );
            together.apply(&commit);
            let steps = |it: &Change| {
                Some(it.written.as_ref()?.record()?.progress.version - it.read.as_ref()?.version())
            };
            shared_parents += commit.changes.iter().filter(|it| steps(it) > Some(1)).count();
            verdicts.extend(commit.verdicts);
        }

        assert_eq!(verdicts, due, "seed {seed}");
        assert_eq!(together.without_versions(), one_by_one.without_versions(), "seed {seed}");
        declines.extend(due.iter().filter_map(|verdict| verdict.new_record()?.decline_code));
    }
    // No history here is long enough for fifty grants.
    declines.insert(DeclineCode::GrantLimit);
    assert_eq!(Vec::from_iter(declines), DeclineCode::VARIANTS);
    assert!(shared_parents > 0);
}

/// Takes 4 from an account twice, in one posting.
#[derive(Clone)]
struct TwoLines(AccountId);

impl Operation for TwoLines {
    fn terms(&self) -> Terms {
        Terms::new("two lines", Kind::Debit)
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let taken = Movement::debit(&self.0, 4.try_into().unwrap(), &"USD".parse().unwrap());
        let first = stamp.entry(Kind::Debit, taken);
        let second = Entry { id: first.id.leg(0), ..first.clone() };
        Ok(Posting::new(first, Rule::Spend).and(second, Rule::Spend))
    }
}

#[test]
fn a_posting_that_names_an_account_twice_changes_it_once_by_the_sum() {
    let id: AccountId = ACCOUNTS[0].parse().unwrap();
    let operation = TwoLines(id.clone());
    let run_with = |balance: i64| {
        let dice = &mut Dice::new(0);
        let mut books: Books = dice.books();
        let account = books.accounts.get_mut(&id).unwrap();
        account.balance = balance.try_into().unwrap();
        let any = dice.request(&books);
        let (key, note) = (any.request.key.clone(), any.request.note.clone());
        let request = Request { key, note, operation: &operation, ..*any.request };
        let outcome = books.run(Stamp::new(&request, any.at)).new_record().unwrap().clone();
        let account = &books.accounts[&id];
        (outcome.decline_code, account.balance.get(), account.posted)
    };

    assert_eq!(run_with(8), (None, 0, 2));
    assert_eq!(run_with(7), (Some(DeclineCode::InsufficientFunds), 7, 0));
}
