//! Random accounts and requests that land on both sides of every rule.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use strum::VariantArray;

use super::books::{Books, is_of_an_allowance};
use crate::clock::Timestamp;
use crate::input::{Fields, FromFields, Invalid};
use crate::ledger::operations::{
    Adjustment, AmendAccount, Capture, Change, Debit, Deposit, Expiration, Extension, Hold,
    Opening, Operation, ProviderReport, Refund, Release, Reported, Request, SetAllowance,
    SetLimits, Stamp, Transfer, Withdrawal, WithdrawalRefund,
};
use crate::ledger::{
    Account, AccountId, Amendment, AmountOrZero, Entry, KeySpace, Kind, Minor, NewAllowance, Note,
    RecordId, Terms, Threshold, Window,
};

const MAX: i64 = Minor::MAX.get();
pub(super) const DAY: u64 = 24 * 60 * 60;
const ALLOWANCES: [&str; 3] = ["plan", "seats", "trial"];
const ZONES: [&str; 4] = ["UTC", "Europe/Paris", "America/New_York", "Pacific/Kiritimati"];
/// Most requests are for the first.
pub(super) const ACCOUNTS: [&str; 3] = ["main", "other", "late"];

pub(super) struct Dice {
    pub(super) rng: Rng,
    pub(super) now: Timestamp,
    serial: u64,
    /// A third of the seeds keep their accounts without grants.
    gives_grants: bool,
    /// Half of the others have allowances too, and their time jumps now and then.
    pub(super) gives_allowances: bool,
    /// Two seeds in five name spenders, and set limits.
    pub(super) sets_limits: bool,
    /// It overdraws, and has deposits returned, far more often. No sum is near its limit.
    pub(super) is_reckless: bool,
    /// No request names a renewal or is near a limit on sums. Those do depend on the sweep.
    pub(super) is_blind_to_sweeps: bool,
    pub(super) sets_prices: bool,
}

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        let now = "2026-12-25T09:30:00Z".parse().unwrap();
        Self {
            rng: Rng::with_seed(seed),
            now,
            serial: 0,
            gives_grants: !seed.is_multiple_of(3),
            gives_allowances: !seed.is_multiple_of(3) && seed.is_multiple_of(2),
            sets_limits: matches!(seed % 5, 1 | 2),
            is_reckless: false,
            is_blind_to_sweeps: false,
            sets_prices: false,
        }
    }

    /// The last account is not open yet, and the second is sometimes in another currency.
    pub(super) fn books(&mut self) -> Books {
        let other_currency = if self.rng.u8(..6) == 0 { "USD/6" } else { "USD" };
        let accounts =
            [self.account(ACCOUNTS[0], "USD"), self.account(ACCOUNTS[1], other_currency)];
        Books { accounts: accounts.map(|it| (it.id.clone(), it)).into(), ..Books::default() }
    }

    fn account(&mut self, id: &str, currency: &str) -> Account {
        let edge = self
            .rng
            .choice([0, 0, 0, 0, 0, MAX - 9, 9 - MAX])
            .filter(|_| !self.is_reckless && !self.is_blind_to_sweeps)
            .unwrap_or(0);
        let balance = Minor::try_from(edge + self.rng.i64(-3..=9)).unwrap();
        let empty = Account::empty(id.parse().unwrap(), currency.parse().unwrap(), self.now);
        let low_balance = self.threshold();
        Account { balance, low_balance, ..empty }
    }

    /// Near the balances, so that it is often crossed.
    fn threshold(&mut self) -> Option<Minor> {
        self.rng.bool().then(|| self.rng.i64(-2..6).try_into().unwrap())
    }

    /// The request is leaked, which is the simplest way to let a test keep many.
    pub(super) fn request(&mut self, books: &Books) -> Stamp<'static> {
        self.now = self.now.plus(Duration::from_secs(self.rng.u64(1..=3)));
        if self.gives_allowances && self.rng.u8(..12) == 0 {
            let days = self.rng.choice([1, 1, 1, 2, 2, 2, 4, 4, 10, 10, 70]).unwrap();
            self.now = self.now.plus(Duration::from_secs(self.rng.u64(..days * DAY)));
        }
        let operation = self.operation(books);
        self.stamp(operation)
    }

    /// Sets, changes or removes one. Many have a boundary within the next few requests.
    fn allowance(&mut self, account: AccountId) -> Box<dyn Operation> {
        let name = self.rng.choice(ALLOWANCES).unwrap().parse().unwrap();
        let amount = self.amount().saturating_mul(self.rng.i64(1..4)).min(MAX);
        let soon = self.now.plus(Duration::from_secs(self.rng.u64(1..30)));
        let starts = [0, 1, 7, 7, 56, 365].map(|days| soon.minus(Duration::from_secs(days * DAY)));
        let later = soon.plus(Duration::from_secs(self.rng.u64(..3 * DAY)));
        let starts_at = self.rng.choice([&starts[..], &[later]].concat()).unwrap();
        let until = soon.max(starts_at).plus(Duration::from_secs(self.rng.u64(1..20 * DAY)));
        let rollover = self.rng.choice([0, amount / 2, amount, amount * 3 - 1, amount * 12]);
        let body = json!({
            "amount": amount,
            "every": self.rng.choice(["day", "day", "day", "day", "week", "month", "year"]),
            "starts_at": (self.rng.u8(..3) > 0).then(|| starts_at.to_string()),
            "until": (self.rng.u8(..4) == 0).then(|| until.to_string()),
            "rollover": rollover.min(Some(MAX)),
            "priority": self.rng.u8(..2),
        });
        let body = self.with_price(body).to_string();
        let mut fields = Fields::parse(body.as_bytes()).unwrap();
        let asked = (self.rng.u8(..6) > 0).then(|| NewAllowance::read(&mut fields).unwrap());
        Box::new(SetAllowance { account, name, asked })
    }

    fn limits(&mut self, account: AccountId) -> Box<dyn Operation> {
        let spender = self.rng.choice(["account", "member:*", "member:1", "key:a"]).unwrap();
        let limit = |window: &Window| {
            self.rng.bool().then(|| (*window, self.rng.i64(0..30).try_into().unwrap()))
        };
        let limits = Window::VARIANTS.iter().filter_map(limit).collect();
        Box::new(SetLimits { account, spender: spender.parse().unwrap(), limits })
    }

    /// Each unit is worth far more than any rounding.
    fn with_price(&mut self, mut body: Value) -> Value {
        if self.sets_prices && self.rng.u8(..5) > 0 {
            let (amount, currency) =
                (self.rng.i64(0..1_000_000_000), self.rng.choice(["USD", "USD", "EUR"]));
            body["price"] = json!({"amount": amount, "currency": currency, "tax": amount / self.rng.i64(2..20)});
        }
        body
    }

    fn with_spenders(&mut self, mut body: Value) -> Value {
        if self.sets_limits {
            let spenders = [&[][..], &["member:1"], &["member:2"], &["member:1", "key:a"]];
            body["spenders"] = json!(self.rng.choice(spenders));
        }
        body
    }

    /// Where days pass, most holds are long enough to stay open across a boundary.
    fn hold_seconds(&mut self) -> u64 {
        let is_long = self.gives_allowances && self.rng.u8(..4) > 0;
        self.rng.u64(1..if is_long { 30 * DAY } else { 40 })
    }

    pub(super) fn stamp(&mut self, operation: Box<dyn Operation>) -> Stamp<'static> {
        self.serial += 1;
        self.now = self.now.plus(Timestamp::TICK);
        let request = Request {
            key: KeySpace::api_default().key(self.serial.to_string()),
            operation: Box::leak(operation),
            note: Note::default(),
            created_by: "test",
            request_id: "test",
            max_amount: None,
        };
        Stamp::new(Box::leak(Box::new(request)), self.now)
    }

    fn operation(&mut self, books: &Books) -> Box<dyn Operation> {
        let (account, amount) = (self.account_id(), self.amount());
        let usd = json!({"account": account, "amount": amount, "currency": "USD"});
        let with = |name: &str, value: Value| {
            let mut body = usd.clone();
            body[name] = value;
            body
        };
        let overdraw = self.rng.u8(..5) < if self.is_reckless { 4 } else { 1 };
        let part = self.rng.bool().then_some(amount);
        let spending = if self.rng.u8(..4) == 0 { Kind::Adjustment } else { Kind::Debit };
        let (payment, hold) = (self.recent(books, spending), self.recent(books, Kind::Hold));
        let is_escrow = books.records.get(&hold).is_some_and(|it| it.entry.details.cash_only);
        let mut part = json!({
            "hold": hold, "payment": payment, "withdrawal": self.recent(books, Kind::Withdrawal),
            "amount": part, "overdraw": overdraw, "final": self.rng.u8(..3) > 0,
            "expires_in": self.hold_seconds(),
        });
        if self.gives_allowances && self.rng.u8(..10) == 0 {
            return self.allowance(account);
        }
        if self.sets_limits && self.rng.u8(..15) == 0 {
            return self.limits(account);
        }
        if self.rng.u8(..10) < if self.is_reckless { 2 } else { 1 } {
            return self.of_a_provider(books, amount);
        }
        match self.rng.u8(if self.gives_grants { 0..30 } else { 0..24 }) {
            0..5 => read(&self.with_spenders(with("overdraw", overdraw.into())), Debit::read),
            5..8 => read(&self.with_price(usd), Deposit::read),
            8..11 => {
                let body = with("expires_in", self.hold_seconds().into());
                read(&self.with_spenders(body), Hold::read)
            }
            11..13 if is_escrow => {
                (part["amount"], part["legs"]) =
                    (Value::Null, json!([{"to": ACCOUNTS[1], "amount": amount}]));
                read(&part, Capture::read)
            }
            11..13 => read(&part, Capture::read),
            13 => Box::new(Release { hold }),
            14..16 => read(&part, Refund::read),
            16 => read(&with("amount", (-amount).into()), Adjustment::read),
            17 => {
                let mut others = ACCOUNTS.into_iter().filter(|id| *id != account.as_str());
                let to = others.nth(self.rng.usize(..2));
                let body = json!({"from": account, "to": to, "amount": amount, "currency": "USD"});
                read(&body, Transfer::read)
            }
            18 if self.rng.bool() => {
                let (currency, balance) = ("USD".parse().unwrap(), amount.try_into().unwrap());
                Box::new(Opening::new(account, currency, balance))
            }
            20 => read(&part, Extension::read),
            21 => read(&with("cash_only", true.into()), Hold::read),
            22 => read(&usd, Withdrawal::read),
            23 => read(&part, WithdrawalRefund::read),
            24..28 => {
                let (priority, expires_in) = (self.rng.u8(..2), self.rng.u8(1..60));
                let expires_in = (self.rng.u8(..4) > 0).then_some(expires_in);
                let mut body =
                    with("grant", json!({"priority": priority, "expires_in": expires_in}));
                body["amount"] = amount.saturating_mul(self.rng.i64(1..4)).min(MAX).into();
                read(&self.with_price(body), Deposit::read)
            }
            28 => Box::new(Expiration::early(self.recent(books, Kind::Deposit))),
            29 => {
                let accounts = books.accounts.values();
                let mut due =
                    accounts.flat_map(|it| Some((it, it.grants.due_by(self.now).next()?)));
                match due.next() {
                    Some((account, grant)) => Box::new(Expiration::due(account, grant).0),
                    None => Box::new(Release { hold }),
                }
            }
            _ => {
                let amendment = Amendment {
                    time_zone: (self.gives_allowances && self.rng.bool())
                        .then(|| self.rng.choice(ZONES).unwrap().parse().unwrap()),
                    frozen: self.rng.bool().then(|| self.rng.u8(..3) == 0),
                    overdraft_limit: self.rng.bool().then(|| {
                        AmountOrZero::new(self.rng.i64(0..6).try_into().unwrap()).unwrap()
                    }),
                    low_balance: self.rng.bool().then(|| Threshold(self.threshold())),
                    metadata: None,
                };
                Box::new(AmendAccount { account, amendment })
            }
        }
    }

    /// A return of a recent deposit, or the reversal of one. Either takes at most what is left.
    fn of_a_provider(&mut self, books: &Books, amount: i64) -> Box<dyn Operation> {
        let is_reversal = self.rng.u8(..3) == 0;
        let parent = self.recent(books, if is_reversal { Kind::Chargeback } else { Kind::Deposit });
        let children =
            books.records.values().map(|it| &it.entry).filter(|it| it.parent == Some(parent));
        let earlier = children.filter(|it| it.kind != Kind::Expiration).filter_map(Entry::share);
        let after: i64 = earlier.map(Minor::get).sum();
        let whole = books.records.get(&parent).and_then(|it| it.entry.share()).unwrap_or_default();
        let [after, amount] = [after, (whole.get() - after).clamp(0, amount * 2).min(MAX)]
            .map(|sum| Minor::try_from(sum).unwrap());

        let (report, kind) =
            (Some(ProviderReport { id: "dispute".into(), occurred_at: None }), Kind::Chargeback);
        let change = match is_reversal {
            true => Change::Reversal { kind, undone: parent, after, amount },
            false => Change::Return { kind, deposit: parent, share: amount },
        };
        Box::new(Reported {
            is_for_unused_time: false,
            is_correction: false,
            terms: Terms::new("return", kind),
            report,
            money: None,
            tax: None,
            change,
        })
    }

    fn account_id(&mut self) -> AccountId {
        ACCOUNTS[self.rng.choice([0, 0, 0, 0, 0, 1, 2]).unwrap()].parse().unwrap()
    }

    fn amount(&mut self) -> i64 {
        if self.is_reckless {
            // Small sums must be able to undo large ones, a unit at a time.
            return self.rng.i64(1..=6) * self.rng.choice([1, 1, 1, 2_000]).unwrap();
        }
        if self.rng.u8(..40) == 0 && !self.is_blind_to_sweeps {
            MAX - self.rng.i64(0..3)
        } else {
            self.rng.i64(1..=6)
        }
    }

    /// One of the last few records of this kind, or an id that has no record.
    fn recent(&mut self, books: &Books, kind: Kind) -> RecordId {
        let entries = books.records.values().map(|record| &record.entry);
        let entries = entries.filter(|it| !(self.is_blind_to_sweeps && is_of_an_allowance(it)));
        let mut positions: Vec<_> =
            entries.filter(|entry| entry.kind == kind).map(|entry| entry.position()).collect();
        positions.sort();
        let chosen = self.rng.choice(&positions[positions.len().saturating_sub(3)..]);
        chosen.map_or(KeySpace::system().key("none").record_id(), |position| (*position).into())
    }
}

fn read<Op: Operation + 'static>(
    body: &Value,
    read: impl FnOnce(&mut Fields<'_>) -> Result<Op, Invalid>,
) -> Box<dyn Operation> {
    Box::new(read(&mut Fields::parse(body.to_string().as_bytes()).unwrap()).unwrap())
}
