//! What a client can ask for, and how that looks in HTTP.

use axum::body::Body;
use serde_json::{Value, json};

use super::accounts::AccountId;
use super::allowances::AllowanceSetting;
use super::clients::CAPPED_KEY;
use super::fact::Fact;
use super::limits::LimitsSetting;
use crate::clock::Timestamp;
use crate::testing::{API_KEY, usd};

/// An operation under an idempotency key. Amounts are in US cents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ask {
    Pay {
        account: AccountId,
        amount: i64,
        overdraw: bool,
        spenders: Vec<String>,
    },
    Deposit {
        account: AccountId,
        amount: i64,
    },
    Grant {
        account: AccountId,
        amount: i64,
        priority: u8,
        expiry: Expiry,
        remind_at: Option<Timestamp>,
        price: Option<i64>,
    },
    End {
        grant: String,
    },
    Adjust {
        account: AccountId,
        amount: i64,
    },
    Withdraw {
        account: AccountId,
        amount: i64,
    },
    RefundWithdrawal {
        withdrawal: String,
        amount: Option<i64>,
    },
    Transfer {
        from: AccountId,
        to: AccountId,
        amount: i64,
        overdraw: bool,
    },
    Split {
        from: AccountId,
        legs: Vec<(AccountId, i64)>,
        overdraw: bool,
    },
    RefundTransfer {
        transfer: String,
        extent: Extent,
        overdraw: bool,
    },
    /// Also of a negative adjustment.
    Refund {
        debit: String,
        amount: Option<i64>,
    },
    Hold {
        account: AccountId,
        amount: i64,
        seconds: i64,
        cash_only: bool,
        spenders: Vec<String>,
    },
    Extend {
        hold: String,
        amount: Option<i64>,
        seconds: Option<i64>,
    },
    Capture {
        hold: String,
        taking: Taking,
        is_final: bool,
        overdraw: bool,
    },
    Release {
        hold: String,
    },
    Amend(Patch),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expiry {
    Never,
    InSeconds(i64),
    At(Timestamp),
}

/// What a capture takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Taking {
    Amount(Option<i64>),
    Legs(Vec<(AccountId, i64)>),
}

/// How much of a transfer to refund.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    AllThatIsLeft,
    Shared(i64),
    Legs(Vec<(String, Option<i64>)>),
}

/// New settings for an account.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Patch {
    pub(crate) account: AccountId,
    /// Sent as the description and in the metadata, so that the record and the account both show
    /// which patch they come from.
    pub(crate) serial: String,
    pub(crate) frozen: Option<bool>,
    /// The overdraft limit.
    pub(crate) limit: Option<i64>,
    /// `Some(None)` removes the threshold.
    pub(crate) low_balance: Option<Option<i64>>,
    pub(crate) zone: Option<&'static str>,
    /// These two have routes of their own, so each comes with no other setting and no metadata.
    pub(crate) allowance: Option<AllowanceSetting>,
    pub(crate) limits: Option<LimitsSetting>,
}

impl Patch {
    fn method(&self) -> &'static str {
        let otherwise = if self.limits.is_some() { "PUT" } else { "PATCH" };
        self.allowance.as_ref().map_or(otherwise, AllowanceSetting::method)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    Keyed {
        key: String,
        ask: Ask,
    },
    /// Keys and their operations. The history holds each as a request of its own.
    Batch(Vec<(String, Ask)>),
    /// The same, from the client with a `max_amount`. The history holds what is inside.
    Capped(Box<Request>),
    Deliver(Fact),
    Open {
        account: AccountId,
        currency: &'static str,
        low_balance: Option<i64>,
    },
    /// An amendment without a key.
    Amend(Patch),
    Read {
        account: AccountId,
    },
    ReadLimits {
        account: AccountId,
        spender: &'static str,
    },
    Find {
        key: String,
    },
    Resend {
        event: String,
    },
}

impl Ask {
    /// A payment that names no spender.
    pub(crate) fn pay(account: AccountId, amount: i64, overdraw: bool) -> Self {
        Self::Pay { account, amount, overdraw, spenders: Vec::new() }
    }

    /// One with no reminder and no price.
    pub(crate) fn grant(account: AccountId, amount: i64, expiry: Expiry) -> Self {
        Self::Grant { account, amount, priority: 50, expiry, remind_at: None, price: None }
    }

    pub(crate) fn is_partial_capture(&self) -> bool {
        matches!(self, Self::Capture { is_final: false, .. })
    }

    /// How it looks in a batch, if it can be in one.
    pub(crate) fn in_batch(&self, key: &str) -> Option<Value> {
        let (kind, parent) = match self {
            Self::Pay { .. } => ("payment", None),
            Self::Deposit { .. } | Self::Grant { .. } => ("deposit", None),
            Self::Transfer { .. } | Self::Split { .. } => ("transfer", None),
            Self::RefundTransfer { transfer, .. } => ("refund", Some(("transfer", transfer))),
            Self::Hold { .. } => ("hold", None),
            Self::Refund { debit, .. } => ("refund", Some(("payment", debit))),
            Self::Withdraw { .. } => ("withdrawal", None),
            Self::RefundWithdrawal { withdrawal, .. } => {
                ("refund", Some(("withdrawal", withdrawal)))
            }
            Self::Extend { hold, .. } => ("extend", Some(("hold", hold))),
            Self::Capture { hold, .. } => ("capture", Some(("hold", hold))),
            Self::Release { hold } => ("release", Some(("hold", hold))),
            _ => return None,
        };
        let mut body = self.path_and_body().1;
        body["reference"] = json!(reference_under(key));
        (body["type"], body["idempotency_key"]) = (json!(kind), json!(key));
        if let Some((field, id)) = parent {
            body[field] = json!(id);
        }
        Some(body)
    }

    fn path_and_body(&self) -> (String, Value) {
        let with = |mut body: Value, name: &str, value: Value| {
            body[name] = value;
            body
        };
        let paying = |legs: &[(AccountId, i64)]| {
            Value::from_iter(legs.iter().map(|(to, amount)| json!({"to": to, "amount": amount})))
        };
        let (path, body) = match self {
            Self::Pay { account, amount, overdraw, spenders } => {
                let body = with(usd(account, *amount), "overdraw", json!(overdraw));
                ("payments".into(), with(body, "spenders", json!(spenders)))
            }
            Self::Deposit { account, amount } => ("deposits".into(), usd(account, *amount)),
            Self::Grant { account, amount, priority, expiry, remind_at, price } => {
                let grant = match expiry {
                    Expiry::Never => json!({}),
                    Expiry::InSeconds(seconds) => json!({"expires_in": seconds}),
                    Expiry::At(time) => json!({"expires_at": time.to_string()}),
                };
                let grant = with(grant, "priority", json!(priority));
                let grant = with(grant, "remind_at", json!(remind_at.map(|at| at.to_string())));
                let price = price.map(|amount| json!({"amount": amount, "currency": "USD"}));
                let body = with(usd(account, *amount), "grant", grant);
                ("deposits".into(), with(body, "price", json!(price)))
            }
            Self::End { grant } => (format!("deposits/{grant}/expire"), json!({})),
            Self::Adjust { account, amount } => {
                ("adjustments".into(), with(usd(account, *amount), "description", json!("error")))
            }
            Self::Transfer { from, to, amount, overdraw } => {
                let body = json!({"from": from, "to": to, "amount": amount, "currency": "USD"});
                ("transfers".into(), with(body, "overdraw", json!(overdraw)))
            }
            Self::Split { from, legs, overdraw } => {
                let body = json!({"from": from, "currency": "USD", "overdraw": overdraw});
                ("transfers".into(), with(body, "legs", paying(legs)))
            }
            Self::RefundTransfer { transfer, extent, overdraw } => {
                let body = match extent {
                    Extent::AllThatIsLeft => json!({}),
                    Extent::Shared(amount) => json!({"amount": amount}),
                    Extent::Legs(legs) => {
                        let legs = legs.iter().map(|(id, part)| json!({"id": id, "amount": part}));
                        json!({"legs": Vec::from_iter(legs)})
                    }
                };
                (format!("transfers/{transfer}/refunds"), with(body, "overdraw", json!(overdraw)))
            }
            Self::Refund { debit, amount } => {
                (format!("payments/{debit}/refunds"), json!({"amount": amount}))
            }
            Self::Withdraw { account, amount } => ("withdrawals".into(), usd(account, *amount)),
            Self::RefundWithdrawal { withdrawal, amount } => {
                (format!("withdrawals/{withdrawal}/refunds"), json!({"amount": amount}))
            }
            Self::Hold { account, amount, seconds, cash_only, spenders } => {
                let body = with(usd(account, *amount), "expires_in", json!(seconds));
                let body = with(body, "spenders", json!(spenders));
                ("holds".into(), with(body, "cash_only", json!(cash_only)))
            }
            Self::Extend { hold, amount, seconds } => {
                (format!("holds/{hold}/extend"), json!({"amount": amount, "expires_in": seconds}))
            }
            Self::Capture { hold, taking, is_final, overdraw } => {
                let body = json!({"final": is_final, "overdraw": overdraw});
                let body = match taking {
                    Taking::Amount(amount) => with(body, "amount", json!(amount)),
                    Taking::Legs(legs) => with(body, "legs", paying(legs)),
                };
                (format!("holds/{hold}/capture"), body)
            }
            Self::Release { hold } => (format!("holds/{hold}/release"), json!({})),
            Self::Amend(Patch { account, serial, allowance: Some(setting), .. }) => {
                (format!("accounts/{account}/allowances/{}", setting.name), setting.body(serial))
            }
            Self::Amend(Patch { account, serial, limits: Some(setting), .. }) => {
                let body = with(json!(setting.limits), "description", json!(serial));
                (format!("accounts/{account}/limits/{}", setting.spender), body)
            }
            Self::Amend(Patch { account, serial, frozen, limit, low_balance, zone, .. }) => {
                let body = json!({
                    "frozen": frozen,
                    "time_zone": zone,
                    "overdraft_limit": limit,
                    "low_balance": low_balance.map(|new| new.map_or(json!("off"), Value::from)),
                    "metadata": {"serial": serial},
                    "description": serial,
                });
                (format!("accounts/{account}"), body)
            }
        };
        (format!("/api/{path}"), body)
    }
}

/// Every third of the workload's keys has a reference, except on an amendment.
pub(crate) fn reference_under(key: &str) -> Option<String> {
    let number: u64 = key.strip_prefix('k')?.parse().ok()?;
    number.is_multiple_of(3).then(|| format!("order-{number}"))
}

impl Request {
    /// A batch's operations, or else the request itself.
    pub(crate) fn parts(&self) -> Vec<Self> {
        let Self::Batch(operations) = self else { return vec![self.clone()] };
        operations.iter().cloned().map(|(key, ask)| Self::Keyed { key, ask }).collect()
    }

    /// All that a single operation moves, if it has no parent and so says that itself.
    pub(crate) fn stated_sum(&self) -> Option<i64> {
        let Self::Keyed { ask, .. } = self else { return None };
        match ask {
            Ask::Pay { amount, .. }
            | Ask::Deposit { amount, .. }
            | Ask::Grant { amount, .. }
            | Ask::Adjust { amount, .. }
            | Ask::Withdraw { amount, .. }
            | Ask::Transfer { amount, .. }
            | Ask::Hold { amount, .. } => Some(amount.abs()),
            Ask::Split { legs, .. } => Some(legs.iter().map(|(_, amount)| amount).sum()),
            _ => None,
        }
    }

    /// What a `PATCH` asks for, with or without a key.
    pub(crate) fn patch(&self) -> Option<&Patch> {
        match self {
            Self::Amend(patch) | Self::Keyed { ask: Ask::Amend(patch), .. } => Some(patch),
            _ => None,
        }
    }

    /// `now` is in epoch seconds, for a webhook's signature.
    pub(crate) fn to_http(&self, now: i64) -> http::Request<Body> {
        let api = |method: &str, path: String, body: Option<Value>| {
            let request = http::Request::builder().method(method).uri(path);
            let request = request.header("authorization", format!("Bearer {API_KEY}"));
            request.body(body.map_or(Body::empty(), |body| body.to_string().into())).unwrap()
        };
        match self {
            Self::Keyed { key, ask: ask @ Ask::Amend(patch) } => {
                let (path, mut body) = ask.path_and_body();
                body["idempotency_key"] = json!(key);
                api(patch.method(), path, Some(body))
            }
            Self::Keyed { key, ask } => {
                let (path, mut body) = ask.path_and_body();
                body["reference"] = json!(reference_under(key));
                let mut request = api("POST", path, Some(body));
                request.headers_mut().insert("idempotency-key", key.parse().unwrap());
                request
            }
            Self::Batch(operations) => {
                let each = operations.iter().map(|(key, ask)| ask.in_batch(key).unwrap());
                let body = json!({"operations": Vec::from_iter(each)});
                api("POST", "/api/batches".into(), Some(body))
            }
            Self::Capped(request) => {
                let (mut request, bearer) = (request.to_http(now), format!("Bearer {CAPPED_KEY}"));
                request.headers_mut().insert("authorization", bearer.parse().unwrap());
                request
            }
            Self::Deliver(fact) => fact.to_http(now),
            Self::Open { account, currency, low_balance } => {
                let body = json!({"id": account, "currency": currency, "low_balance": low_balance});
                api("POST", "/api/accounts".into(), Some(body))
            }
            Self::Amend(patch) => {
                let (path, body) = Ask::Amend(patch.clone()).path_and_body();
                api(patch.method(), path, Some(body))
            }
            Self::Read { account } => api("GET", format!("/api/accounts/{account}"), None),
            Self::ReadLimits { account, spender } => {
                api("GET", format!("/api/accounts/{account}/limits/{spender}"), None)
            }
            Self::Resend { event } => api("POST", format!("/api/events/{event}/resend"), None),
            Self::Find { key } => api("GET", format!("/api/payments?idempotency_key={key}"), None),
        }
    }
}
