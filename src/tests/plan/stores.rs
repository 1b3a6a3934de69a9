//! Each store against the plan: its writes, its checks, and on DynamoDB the shortcut.

use super::books::Books;
use super::dice::Dice;
use crate::clock::Timestamp;
use crate::ledger::operations::Stamp;
use crate::ledger::plan::{Capacity, Change, Commit, PlainPayments, shortcut};
use crate::ledger::{ReadSet, Versioned};
use crate::store::{Proposal, Refusal, Store};
use crate::testing::{Tap, TestApp, on_every_store};

on_every_store!(
    commits_of_many_leave_the_store_as_the_plan_says,
    a_commit_is_written_if_and_only_if_every_row_that_it_used_is_as_it_was_read,
);

/// The rows that the store shows when it refuses.
async fn write(store: &dyn Store, commit: &Commit) -> Result<(), ReadSet> {
    match store.commit(Proposal::of(commit)).await.unwrap() {
        Ok(()) => Ok(()),
        Err(Refusal::Stale { rows, .. }) => Err(rows),
        Err(_) => panic!("nothing else is running"),
    }
}

async fn commit_all(store: &dyn Store, books: &mut Books, mut requests: &[Stamp<'_>]) {
    while !requests.is_empty() {
        let commit = books.plan(requests, store.limits().capacity);
        write(store, &commit).await.unwrap();
        books.apply(&commit);
        requests = &requests[commit.verdicts.len()..];
    }
}

async fn stored(store: &dyn Store) -> Books {
    let accounts = store.all_accounts(None, 1_000).await.unwrap().items.into_iter();
    let records = store.all_records(None, 1_000).await.unwrap().items.into_iter();
    let side_rows = store.all_side_rows(None, 1_000).await.unwrap().items.into_iter();
    Books {
        accounts: accounts.map(|account| (account.id.clone(), account)).collect(),
        records: records.map(|record| (record.entry.id, record)).collect(),
        side_rows: side_rows.map(|row| (row.key.clone(), row)).collect(),
    }
}

async fn opened(store: &dyn Store, books: Books) -> Books {
    let open = |account| Change::writing(None, Versioned::from(account), Timestamp::EPOCH);
    let changes = books.accounts.into_values().map(open).collect();
    write(store, &Commit { changes, ..Commit::default() }).await.unwrap();
    stored(store).await
}

/// Requests that make sense one after another, starting from `books`.
fn requests(dice: &mut Dice, books: &Books, count: usize) -> Vec<Stamp<'static>> {
    let mut scratch = books.clone();
    let next = |_| {
        let request = dice.request(&scratch);
        scratch.run(request);
        request
    };
    (0..count).map(next).collect()
}

async fn commits_of_many_leave_the_store_as_the_plan_says(app: TestApp) {
    let (store, dice) = (&*app.protocol.store, &mut Dice::new(1));
    let mut books = opened(store, dice.books()).await;
    for _ in 0..15 {
        let requests = requests(dice, &books, 10);
        commit_all(store, &mut books, &requests).await;
    }
    assert_eq!(stored(store).await, books);
}

/// A plan is made. Then another request is committed before the plan's commit arrives.
async fn a_commit_is_written_if_and_only_if_every_row_that_it_used_is_as_it_was_read(app: TestApp) {
    let (store, dice) = (&*app.protocol.store, &mut Dice::new(2));
    let mut books = opened(store, dice.books()).await;
    let (mut written, mut refused) = (0, 0);
    for _ in 0..60 {
        let ours = books.plan(&requests(dice, &books, 2), Capacity::UNLIMITED);
        let theirs = requests(dice, &books, 1);
        commit_all(store, &mut books, &theirs).await;

        let stale = books.stale_for(&ours);
        match write(store, &ours).await {
            Ok(()) => {
                books.apply(&ours);
                written += 1;
            }
            Err(shown) => {
                let now = books.read(&stale);
                assert!(
                    !stale.is_empty() && stale.iter().all(|key| shown.row(key) == now.row(key))
                );
                refused += 1;
            }
        }
    }
    assert_eq!(stored(store).await, books);
    assert!(written > 10 && refused > 10, "{written} written, and {refused} refused");
}

/// Each run of plain payments is offered to the store by the shortcut, whatever its accounts are like.
#[tokio::test(start_paused = true)]
async fn the_shortcut_writes_just_what_the_plan_would_or_nothing() {
    let (mut taken, mut shared, mut refused) = (0, 0, 0);
    for seed in 0..45 {
        let (store, dice) = (&*Tap::new().await.store(), &mut Dice::new(seed));
        let mut start = dice.books();
        // Most would otherwise soon be too poor for any shortcut.
        for account in start.accounts.values_mut().filter(|_| seed % 2 == 0) {
            (account.balance, account.low_balance) = (30.try_into().unwrap(), None);
        }
        let mut books = opened(store, start).await;
        for _ in 0..10 {
            let (payments, others): (Vec<_>, Vec<_>) = requests(dice, &books, 6)
                .into_iter()
                .partition(|request| shortcut(&[*request], Capacity::UNLIMITED).is_some());
            commit_all(store, &mut books, &others[..others.len().min(2)]).await;
            let Some(commit) = shortcut(&payments, Capacity::UNLIMITED) else { continue };
            if commit.is_empty() {
                continue;
            }

            let is_due = commit.plain_payments.iter().all(|it| would_take(&books, it));
            assert_eq!(write(store, &commit).await.is_ok(), is_due, "seed {seed}: {commit:?}");
            let before = books.clone();
            if is_due {
                let planned = books.plan(&payments, Capacity::UNLIMITED);
                assert_eq!(
                    (&planned.verdicts, &planned.events),
                    (&commit.verdicts, &commit.events)
                );
                books.apply(&planned);
                (taken, shared) = (taken + 1, shared + usize::from(payments.len() > 1));
            } else {
                refused += 1;
            }
            let now = stored(store).await;
            assert_eq!(now.clone().without_versions(), books.without_versions(), "seed {seed}");
            for (was, is) in std::iter::zip(before.accounts.values(), now.accounts.values()) {
                assert_eq!(is.version > was.version, is.balance != was.balance);
            }
            books = now;
        }
    }
    assert!(taken > 20 && shared > 3 && refused > 50, "{taken}, {shared} and {refused}");
}

fn would_take(books: &Books, payments: &PlainPayments) -> bool {
    books.accounts.get(&payments.account).is_some_and(|account| payments.suit(account))
}
