//! The stored shape of a parked event. Rows outlive releases, so every name here is permanent.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::clock::Timestamp;
use crate::ledger::operations::{self as ledger, Regained};
use crate::ledger::{
    AccountId, Amount, Currency, GrantRequest, Key, Kind, Metadata, Minor, Note, RecordId,
};
use crate::providers::{self, Formerly, Stage, keys};
use crate::store::{FORMAT, StoreError};

#[derive(Serialize, Deserialize)]
struct Row<T> {
    /// The format that it is in.
    version: u32,
    fact: T,
    /// The newest format of the release that parked it. payonce 0.1 does not say.
    #[serde(default)]
    parked_by: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Fact {
    key: Key,
    effect: Effect,
    requires: Option<Key>,
    held: Option<String>,
    #[serde(default)]
    needs_amount: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    formerly: Option<Naming>,
}

/// The account that payonce 0.1 would have found in the event, if any.
#[derive(Serialize, Deserialize)]
struct Naming {
    account: Option<AccountId>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Effect {
    Paid(Payment),
    Invoiced {
        payment: Payment,
        paid_by: Option<String>,
    },
    Returned {
        operation: Return,
        may_be_foreign: bool,
        shares_key: bool,
        #[serde(default, skip_serializing_if = "Not::not")]
        is_warning: bool,
        #[serde(default, skip_serializing_if = "Not::not")]
        is_lost: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        account: Option<AccountId>,
    },
    Undone {
        report: Report,
        undoes: Key,
        kind: Kind,
        regained: Option<Money>,
        #[serde(default, skip_serializing_if = "Not::not")]
        is_running_total: bool,
        #[serde(default, skip_serializing_if = "Not::not")]
        is_of_warning: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        foreign_without: Option<RecordId>,
    },
    Instructed {
        operation: Instruction,
        description: Option<String>,
        metadata: Metadata,
    },
    Unclear {
        digest: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        gist: Option<Gist>,
    },
}

#[derive(Serialize, Deserialize)]
struct Payment {
    report: Report,
    account: Option<AccountId>,
    collected: Money,
    credit: Credit,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    grant: Option<GrantRequest>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Credit {
    Whole,
    Part(Amount),
    Named(Amount),
}

#[derive(Serialize, Deserialize)]
struct Return {
    report: Report,
    kind: Kind,
    deposit: Option<RecordId>,
    returned: Money,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    before_tax: Option<Minor>,
}

#[derive(Serialize, Deserialize)]
struct Instruction {
    asked: Order,
    run: Order,
}

#[derive(Serialize, Deserialize)]
struct Order {
    kind: Kind,
    account: AccountId,
    amount: Amount,
    currency: Currency,
    overdraw: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    grant: Option<GrantRequest>,
}

#[derive(Serialize, Deserialize)]
struct Gist {
    kind: Kind,
    report: Option<Report>,
    key: Option<Key>,
    is_repeat: bool,
}

#[derive(Serialize, Deserialize)]
struct Report {
    id: String,
    occurred_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
struct Money {
    amount: Minor,
    currency: Currency,
}

pub(super) fn write(fact: &providers::Fact) -> Result<String, StoreError> {
    let row = Row { version: FORMAT, fact: Fact::from(fact.clone()), parked_by: Some(FORMAT) };
    serde_json::to_string(&row)
        .map_err(|error| StoreError::Fatal(format!("an event cannot be written: {error}")))
}

pub(super) fn read(text: &str) -> Result<providers::Fact, StoreError> {
    let Row { version, fact, parked_by } = envelope(text)?;
    if version > FORMAT {
        let cause = format!("it has version {version}, and this payonce reads up to {FORMAT}");
        return Err(StoreError::unreadable("parked event", format!("{cause}; upgrade payonce")));
    }
    let mut fact: Fact = serde_json::from_str(fact.get()).map_err(unreadable)?;
    let kind = fact.kind_by_its_reason().filter(|_| parked_by.is_none());
    if let (Effect::Unclear { gist, .. }, Some(kind)) = (&mut fact.effect, kind) {
        *gist = Some(providers::Gist::of_kind(kind).into());
    }
    Ok(fact.into())
}

pub(super) fn is_from_first_release(text: &str) -> Result<bool, StoreError> {
    Ok(envelope(text)?.parked_by.is_none())
}

fn envelope(text: &str) -> Result<Row<&RawValue>, StoreError> {
    serde_json::from_str(text).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> StoreError {
    StoreError::unreadable("parked event", error)
}

impl Fact {
    /// payonce 0.1 stored no kind for an unclear event, but some of its reasons imply one.
    fn kind_by_its_reason(&self) -> Option<Kind> {
        const KINDS: [(&str, Kind); 9] = [
            ("the session names an account", Kind::Deposit),
            ("the dispute is not won", Kind::Reversal),
            ("a `chargeback_warning` ", Kind::Chargeback),
            ("a `chargeback_warning_reverse`", Kind::Reversal),
            ("after `", Kind::ProviderRefund),
            ("a `REFUND_WITH_DATA`", Kind::ProviderRefund),
            ("a `VOID_PENDING_REFUND`", Kind::Reversal),
            ("it does not say how much the provider_refund", Kind::ProviderRefund),
            ("it does not say how much the chargeback", Kind::Chargeback),
        ];
        let reason = self.held.as_ref().filter(|_| keys::topic(&self.key) == Some("unclear"))?;
        KINDS.into_iter().find(|(start, _)| reason.starts_with(start)).map(|(_, kind)| kind)
    }
}

impl From<providers::Fact> for Fact {
    fn from(fact: providers::Fact) -> Self {
        let providers::Fact { key, effect, requires, awaits_operator, needs_amount, formerly } =
            fact;
        // The other former shapes are looked for once, when the event arrives.
        let formerly = match formerly {
            Some(Formerly::Naming(account)) => Some(Naming { account }),
            Some(Formerly::Under(_) | Formerly::FreeSession | Formerly::PaidSession) | None => None,
        };
        Self { key, effect: effect.into(), requires, held: awaits_operator, needs_amount, formerly }
    }
}

impl From<Fact> for providers::Fact {
    fn from(Fact { key, effect, requires, held, needs_amount, formerly }: Fact) -> Self {
        let formerly = formerly.map(|Naming { account }| Formerly::Naming(account));
        Self { key, effect: effect.into(), requires, awaits_operator: held, needs_amount, formerly }
    }
}

impl From<providers::Effect> for Effect {
    fn from(effect: providers::Effect) -> Self {
        use providers::Effect as Live;
        match effect {
            Live::Paid(payment) => Self::Paid(payment.into()),
            Live::Invoiced { payment, paid_by } => {
                Self::Invoiced { payment: payment.into(), paid_by }
            }
            Live::Returned { operation, stage, account, may_be_foreign, shares_key } => {
                let (is_warning, is_lost) = (stage == Stage::Warning, stage == Stage::Lost);
                let operation = operation.into();
                Self::Returned {
                    operation,
                    may_be_foreign,
                    shares_key,
                    is_warning,
                    is_lost,
                    account,
                }
            }
            Live::Undone { operation, is_of_warning, foreign_without } => Self::Undone {
                report: operation.report.into(),
                undoes: operation.undoes,
                kind: operation.kind,
                regained: operation.regained.money().cloned().map(Into::into),
                is_running_total: matches!(operation.regained, Regained::SoFar(_)),
                is_of_warning,
                foreign_without,
            },
            Live::Instructed { operation, note: Note { description, metadata } } => {
                Self::Instructed { operation: operation.into(), description, metadata }
            }
            Live::Unclear { digest, gist } => Self::Unclear { digest, gist: gist.map(Into::into) },
        }
    }
}

impl From<Effect> for providers::Effect {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Paid(payment) => Self::Paid(payment.into()),
            Effect::Invoiced { payment, paid_by } => {
                Self::Invoiced { payment: payment.into(), paid_by }
            }
            Effect::Returned {
                operation,
                may_be_foreign,
                shares_key,
                is_warning,
                is_lost,
                account,
            } => {
                let stage = match (is_warning, is_lost) {
                    (true, _) => Stage::Warning,
                    (false, true) => Stage::Lost,
                    (false, false) => Stage::Open,
                };
                Self::Returned {
                    operation: operation.into(),
                    stage,
                    account,
                    may_be_foreign,
                    shares_key,
                }
            }
            Effect::Undone {
                report,
                undoes,
                kind,
                regained,
                is_running_total,
                is_of_warning,
                foreign_without,
            } => {
                let stated = if is_running_total { Regained::SoFar } else { Regained::Part };
                let regained = regained.map_or(Regained::All, |money| stated(money.into()));
                let operation = ledger::Reversal { report: report.into(), undoes, kind, regained };
                Self::Undone { operation, is_of_warning, foreign_without }
            }
            Effect::Instructed { operation, description, metadata } => Self::Instructed {
                operation: operation.into(),
                note: Note { description, metadata },
            },
            Effect::Unclear { digest, gist } => {
                Self::Unclear { digest, gist: gist.map(Into::into) }
            }
        }
    }
}

/// Converts both ways between a stored struct and its live counterpart, field by field. A field
/// that is added to only one of them does not compile.
macro_rules! counterparts {
    ($stored:ident, $live:path { $($field:ident),* } $(optional $optional:ident)?) => {
        counterparts!(@one_way $stored => $live { $($field),* } $($optional)?);
        counterparts!(@one_way $live => $stored { $($field),* } $($optional)?);
    };
    (@one_way $from:path => $to:path { $($field:ident),* } $($optional:ident)?) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                Self {
                    $($field: from.$field.into(),)*
                    $($optional: from.$optional.map(Into::into),)?
                }
            }
        }
    };
}

counterparts!(Payment, ledger::ProviderPayment { report, account, collected, credit, grant });
counterparts!(Return, ledger::Return { report, kind, deposit, returned, before_tax });
counterparts!(Instruction, ledger::Instruction { asked, run });
counterparts!(Order, ledger::DebitOrDeposit { kind, account, amount, currency, overdraw, grant });
counterparts!(Gist, providers::Gist { kind, key, is_repeat } optional report);
counterparts!(Report, ledger::Report { id, occurred_at });
counterparts!(Money, ledger::Money { amount, currency });

impl From<ledger::Credit> for Credit {
    fn from(credit: ledger::Credit) -> Self {
        match credit {
            ledger::Credit::Whole => Self::Whole,
            ledger::Credit::Part(part) => Self::Part(part),
            ledger::Credit::Named(units) => Self::Named(units),
        }
    }
}

impl From<Credit> for ledger::Credit {
    fn from(credit: Credit) -> Self {
        match credit {
            Credit::Whole => Self::Whole,
            Credit::Part(part) => Self::Part(part),
            Credit::Named(units) => Self::Named(units),
        }
    }
}
