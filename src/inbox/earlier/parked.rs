//! The form in which formats 1 and 2 parked an event.

use serde::Deserialize;

use crate::inbox::kept::Kept;
use crate::ledger::operations::{Instruction, Money, ProviderReport};
use crate::ledger::{AccountId, Key, Kind, Minor, Note, RecordId};
use crate::providers::{Effect, Fact, Gist, ReturnId, Sale, Says, Statement, Way, keys};
use crate::store::Parked;

#[derive(Deserialize)]
struct Row {
    version: u32,
    fact: OldFact,
    /// Absent if payonce 0.1 parked it.
    parked_by: Option<u32>,
}

#[derive(Deserialize)]
struct OldFact {
    key: Key,
    effect: OldEffect,
    held: Option<String>,
    #[serde(default)]
    needs_amount: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldEffect {
    Paid(Payment),
    Invoiced {
        payment: Payment,
        paid_by: Option<String>,
    },
    Returned {
        operation: Return,
        may_be_foreign: bool,
        is_warning: Option<bool>,
        is_lost: Option<bool>,
        account: Option<AccountId>,
    },
    Undone {
        report: ProviderReport,
        undoes: Key,
        regained: Option<Money>,
        is_running_total: Option<bool>,
        is_of_warning: Option<bool>,
        foreign_without: Option<RecordId>,
    },
    Instructed {
        operation: Instruction,
        #[serde(flatten)]
        note: Note,
    },
    Unclear {
        digest: String,
        gist: Option<OldGist>,
    },
}

#[derive(Deserialize)]
struct Payment {
    report: ProviderReport,
    account: Option<AccountId>,
    #[serde(flatten)]
    sale: Sale,
}

#[derive(Deserialize)]
struct Return {
    report: ProviderReport,
    deposit: Option<RecordId>,
    returned: Money,
    before_tax: Option<Minor>,
}

#[derive(Deserialize)]
struct OldGist {
    kind: Kind,
    report: Option<ProviderReport>,
    key: Option<Key>,
    is_repeat: bool,
}

/// The return that a key, or the key of its reversal, is of.
pub(super) fn return_of(key: &Key, is_warning: bool) -> Option<ReturnId> {
    let (name, id) = key.name.strip_prefix("undo:").unwrap_or(&key.name).split_once(':')?;
    let way = match name {
        "refund" => Way::Refund,
        "chargeback" if is_warning => Way::Warning,
        "chargeback" => Way::Chargeback,
        "chargeback2" => Way::SecondChargeback,
        _ => return None,
    };
    Some(ReturnId { way, id: id.to_owned() })
}

pub(in crate::inbox) fn read_parked(row: &Parked) -> serde_json::Result<Kept> {
    let Row { version, fact: OldFact { key, effect, held, needs_amount }, parked_by } =
        serde_json::from_str(&row.event)?;
    let space = key.space.clone();
    let is_adyens = space.as_str() == "provider:adyen";
    // Only the id of a return's deposit was stored, but the payment's own is in the body.
    let payment_with = |deposit: Option<RecordId>| {
        row.body
            .split('"')
            .find(|text| deposit == Some(keys::paid(&space, text).record_id()))
            .map(str::to_owned)
    };
    let returned = |key: &Key, is_warning: Option<bool>, says, report, deposit| {
        let of = return_of(key, is_warning == Some(true));
        let of = of.ok_or_else(|| serde::de::Error::custom("its key is not that of a return"))?;
        let goes_by_payment = space.as_str() == "provider:paddle" && of.way != Way::Refund;
        let payment = if goes_by_payment { Some(of.id.clone()) } else { payment_with(deposit) };
        let statement = Statement { is_dated: !is_adyens, ..Statement::new(of, says) };
        serde_json::Result::Ok(Fact {
            report: Some(report),
            payment,
            ..Fact::new(Effect::Returned(statement))
        })
    };
    let paid = |Payment { report, account, sale }| Fact {
        report: Some(report),
        account,
        ..Fact::new(Effect::Paid(sale))
    };

    let fact = match effect {
        OldEffect::Paid(payment) => {
            Fact { payment: Some(payment.report.id.clone()), ..paid(payment) }
        }
        OldEffect::Invoiced { mut payment, paid_by } => {
            payment.sale.details.is_invoice = !row.body.contains("checkout.session.");
            Fact { payment: paid_by, invoice: Some(payment.report.id.clone()), ..paid(payment) }
        }
        OldEffect::Returned { operation: it, may_be_foreign, is_warning, is_lost, account } => {
            let says = Says::Taken {
                sum: it.returned,
                before_tax: it.before_tax,
                is_lost: is_lost == Some(true),
            };
            Fact {
                may_be_foreign,
                account,
                ..returned(&key, is_warning, says, it.report, it.deposit)?
            }
        }
        OldEffect::Undone {
            report,
            undoes,
            regained,
            is_running_total,
            is_of_warning,
            foreign_without,
        } => {
            let stated = if is_running_total == Some(true) { Says::SoFar } else { Says::Part };
            let says = regained.map_or(Says::Undone { whole: None }, stated);
            let fact = returned(&undoes, is_of_warning, says, report, foreign_without)?;
            Fact { may_be_foreign: foreign_without.is_some(), ..fact }
        }
        OldEffect::Instructed { operation: instruction, note } => {
            let account = Some(instruction.asked.account.clone());
            Fact {
                account,
                ..Fact::new(Effect::Instructed {
                    key: key.name.clone(),
                    instruction,
                    note,
                    sent_at: None,
                })
            }
        }
        OldEffect::Unclear { digest, gist } => {
            let none =
                OldGist { kind: Kind::Adjustment, report: None, key: None, is_repeat: false };
            let OldGist { kind, report, key: object, is_repeat } = gist.unwrap_or(none);
            let payment =
                object.as_ref().and_then(|key| key.name.strip_prefix("paid:")).map(str::to_owned);
            let gist = Gist {
                of: object.as_ref().and_then(|key| return_of(key, false)),
                is_repeat,
                ..Gist::of_kind(kind)
            };
            let own_key =
                Some(key.name.clone()).filter(|name| *name != format!("unclear:{digest}"));
            let space = object.map_or(space.clone(), |key| key.space);
            Fact {
                space,
                report,
                payment,
                digest,
                ..Fact::new(Effect::Unclear { key: own_key, gist })
            }
        }
    };
    let space = if fact.space.is_of_provider() { fact.space.clone() } else { space.clone() };
    let digest = if fact.digest.is_empty() { row.id.to_string() } else { fact.digest.clone() };
    let is_left_for_operator = parked_by.is_none() && held.is_some();
    Ok(Kept {
        version,
        fact: Fact { space, digest, awaits_operator: held, needs_amount, ..fact },
        is_left_for_operator,
    })
}
