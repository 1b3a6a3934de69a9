//! The sweep: what it ends and deletes and, in simulated time, how much it gets through and what it
//! does when some of its work hangs.

mod grants;
mod memory;
mod rate;
mod stuck;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use self::memory::Memory;
use super::webhooks::payloads::stripe::payment;
use super::webhooks::support::Hook;
use crate::clock::Clock;
use crate::input::{Fields, FromFields, Invalid};
use crate::jobs::sweep::{SweepReport, sweep};
use crate::ledger::operations::{Deposit, Hold, Operation, Request, Stamp};
use crate::ledger::{Account, KeySpace, NewAccount, Note, RecordId};
use crate::service::Service;
use crate::testing::TestApp;

/// How long the store takes to answer.
const TRANSACTION: Duration = Duration::from_millis(25);
const CALL: Duration = Duration::from_millis(5);

const MINUTE: Duration = Duration::from_secs(60);

struct Ledger {
    store: Arc<Memory>,
    app: TestApp,
    stripe: Hook,
}

impl Ledger {
    fn new() -> Self {
        let store = Arc::new(Memory::default());
        let app = TestApp::on(store.clone());
        Self { store, stripe: Hook::on(&app, "stripe", json!({})), app }
    }

    fn with_spare_calls(calls: usize) -> Self {
        let mut ledger = Self::new();
        ledger.app.service = ledger.app.service.with_spare_calls(NonZeroUsize::new(calls).unwrap());
        ledger
    }

    /// Unless it is open already. Its overdraft covers any test's holds.
    fn open(&self, account: &str) {
        let body = json!({"id": account, "currency": "USD", "overdraft_limit": 1_000_000});
        let account = read(&body, NewAccount::read).opened_at(self.app.clock.now());
        self.store.state().books.accounts.entry(account.id.clone()).or_insert(account);
    }

    /// Adds a hold of 1 that the next sweep will find due, after all that were added before it.
    fn hold(&self, account: &str) -> RecordId {
        self.open(account);
        let body = json!({"account": account, "amount": 1, "currency": "USD", "expires_in": 1});
        self.post(&read(&body, Hold::read))
    }

    /// The same for a grant of 1.
    fn grant(&self, account: &str) -> RecordId {
        self.open(account);
        let grant = json!({"expires_in": 1});
        let body = json!({"account": account, "amount": 1, "currency": "USD", "grant": grant});
        self.post(&read(&body, Deposit::read))
    }

    /// Straight into the store, which is much quicker than a request.
    fn post(&self, operation: &dyn Operation) -> RecordId {
        let books = &mut self.store.state().books;
        let request = Request {
            key: KeySpace::api_default().key(books.records.len().to_string()),
            operation,
            note: Note::default(),
            created_by: "test",
            request_id: "test",
            max_amount: None,
        };
        books.run(Stamp::new(&request, self.app.clock.now())).new_record().unwrap().id
    }

    fn hold_many(&self, account: &str, holds: usize) -> Vec<RecordId> {
        (0..holds).map(|_| self.hold(account)).collect()
    }

    /// One hold on each of the accounts `PREFIX-0` and so on.
    fn hold_on_each(&self, prefix: &str, accounts: usize) {
        for number in 0..accounts {
            self.hold(&format!("{prefix}-{number}"));
        }
    }

    /// Parks a payment of 100, to an account that must not be open yet.
    async fn park_payment(&self, id: &str, account: &str) {
        self.stripe.expect(&payment(id, Some(account), 100), "parked").await;
    }

    /// Over the accounts whose ids start like this.
    fn sum(&self, prefix: &str, of: fn(&Account) -> i64) -> i64 {
        let state = self.store.state();
        let accounts = state.books.accounts.values();
        accounts.filter(|account| account.id.as_str().starts_with(prefix)).map(of).sum()
    }

    fn held(&self, prefix: &str) -> i64 {
        self.sum(prefix, |account| account.held.get())
    }

    fn balance(&self, prefix: &str) -> i64 {
        self.sum(prefix, |account| account.balance.get())
    }

    /// The next minute's sweep, and how long it took.
    async fn sweep(&self) -> (SweepReport, Duration) {
        self.app.clock.advance(MINUTE);
        timed_sweep(&self.app.service).await
    }
}

fn read<T>(body: &Value, read: impl FnOnce(&mut Fields<'_>) -> Result<T, Invalid>) -> T {
    read(&mut Fields::parse(body.to_string().as_bytes()).unwrap()).unwrap()
}

async fn timed_sweep(service: &Service) -> (SweepReport, Duration) {
    let started = Instant::now();
    let report = sweep(service).await;
    println!("{report:?} in {:.1?}", started.elapsed());
    (report, started.elapsed())
}
