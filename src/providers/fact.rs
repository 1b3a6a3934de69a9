//! What an event means for the ledger.
//!
//! A parked event is stored in its `serde` form, so these names are permanent.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::keys;
use super::sale::{Credit, Sale};
use super::statement::{ReturnId, Says, Statement, UnusedTime, Way};
use crate::clock::Timestamp;
use crate::ledger::operations::{Instruction, Money, Operation, ProviderReport};
use crate::ledger::{
    AccountId, Fingerprint, Key, KeySpace, Kind, Metadata, Minor, Note, Terms, is_default,
};

/// The metadata that marks the records of a chargeback warning and of its reversal.
pub(crate) const WARNING: (&str, &str) = ("stage", "warning");

#[serde_with::apply(
    Option => #[serde(default, skip_serializing_if = "is_default")],
    Vec => #[serde(default, skip_serializing_if = "is_default")],
    bool => #[serde(default, skip_serializing_if = "is_default")],
)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fact {
    pub(crate) space: KeySpace,
    pub(crate) effect: Effect,
    /// The payment, invoice, refund or dispute that it is about.
    pub(crate) report: Option<ProviderReport>,
    /// The id of its payment, if it shows that.
    pub(crate) payment: Option<String>,
    /// The invoice whose part of a payment it is about.
    pub(crate) invoice: Option<String>,
    /// The tax on the sum that it states, if it shows that.
    pub(crate) tax: Option<Minor>,
    /// Every other id that it carries, such as its own.
    pub(crate) ids: Vec<String>,
    /// The one that it names. For a return that decides nothing, since the deposit's account pays.
    pub(crate) account: Option<AccountId>,
    /// Of an invoice that names no account: the subscription, whose session may have.
    pub(crate) subscription: Option<String>,
    /// Why only an operator may post it.
    pub(crate) awaits_operator: Option<String>,
    /// The operator must also say what it is worth.
    pub(crate) needs_amount: bool,
    /// Its payment may be none of this ledger's business, and so may never come.
    pub(crate) may_be_foreign: bool,
    /// The SHA-256 of its text.
    pub(crate) digest: String,
    /// The name of a key under which an earlier release posted or dismissed such an event.
    pub(crate) former_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effect {
    Paid(Sale),
    /// Its payment has paid this much of its invoice.
    Linked(Money),
    /// Its payment was never captured, so a refund of it takes nothing.
    Uncollected,
    Returned(Statement),
    Instructed {
        key: String,
        instruction: Instruction,
        note: Note,
        sent_at: Option<Timestamp>,
    },
    /// It may move money, but does not say how. Without a `key` it is known by its text.
    Unclear {
        key: Option<String>,
        gist: Gist,
    },
}

/// As much as is known of an unclear event, for an operator who posts it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Gist {
    /// An adjustment, if not even its direction is known.
    pub(crate) kind: Kind,
    pub(crate) of: Option<ReturnId>,
    /// It says nothing that a clear event would not, so such an event settles it.
    pub(crate) is_repeat: bool,
    /// A reversal from this provider is a part of its own, and no running total.
    pub(crate) is_part: bool,
}

impl Gist {
    pub(crate) fn of_kind(kind: Kind) -> Self {
        Self { kind, of: None, is_repeat: false, is_part: false }
    }
}

impl Fact {
    /// Its source fills in the key space, the ids and the digest.
    pub(crate) fn new(effect: Effect) -> Self {
        Self {
            space: KeySpace::system(),
            effect,
            report: None,
            payment: None,
            invoice: None,
            tax: None,
            ids: Vec::new(),
            account: None,
            subscription: None,
            awaits_operator: None,
            needs_amount: false,
            may_be_foreign: false,
            digest: String::new(),
            former_key: None,
        }
    }

    /// The key of its record, if that is the first of its kind and its payment is known.
    pub(crate) fn key(&self) -> Key {
        let space = &self.space;
        match (&self.effect, &self.invoice) {
            (Effect::Returned(said), _) if said.is_reversal() => keys::undo(&said.of.key(space)),
            (Effect::Returned(said), _) => said.of.key(space),
            (Effect::Instructed { key, .. } | Effect::Unclear { key: Some(key), .. }, _) => {
                space.key(key)
            }
            (Effect::Unclear { key: None, .. }, _) => self.key_of_text(),
            (_, Some(invoice)) => keys::invoice(space, invoice),
            (_, None) => keys::paid(space, self.object_id()),
        }
    }

    pub(crate) fn key_of_text(&self) -> Key {
        KeySpace::system().key(format!("unclear:{}", self.digest))
    }

    /// An event that cannot be read at all stands for itself.
    pub(crate) fn object_id(&self) -> &str {
        let own = self.report.as_ref().map(|report| &report.id);
        own.or(self.ids.first()).unwrap_or(&self.digest)
    }

    pub(crate) fn occurred_at(&self) -> Option<Timestamp> {
        match &self.effect {
            Effect::Instructed { sent_at, .. } => *sent_at,
            _ => self.report.as_ref()?.occurred_at,
        }
    }

    /// The refund or dispute that it is about.
    pub(crate) fn return_id(&self) -> Option<&ReturnId> {
        match &self.effect {
            Effect::Returned(said) => Some(&said.of),
            Effect::Unclear { gist, .. } => gist.of.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn unused_time(&self) -> Option<&UnusedTime> {
        let Effect::Returned(said) = &self.effect else { return None };
        said.credited.as_ref()?.unused.as_ref()
    }

    /// Of the record that it would write.
    pub(crate) fn kind(&self) -> Kind {
        match &self.effect {
            Effect::Paid(_) | Effect::Linked(_) => Kind::Deposit,
            Effect::Uncollected => Kind::ProviderRefund,
            Effect::Returned(said) if said.is_reversal() => Kind::Reversal,
            Effect::Returned(said) => said.of.way.kind(),
            Effect::Instructed { instruction, .. } => instruction.asked.kind,
            Effect::Unclear { gist, .. } => gist.kind,
        }
    }

    /// The sum that the event states.
    pub(crate) fn money(&self) -> Option<Money> {
        match &self.effect {
            Effect::Paid(Sale { collected: sum, .. }) | Effect::Linked(sum) => Some(sum.clone()),
            Effect::Returned(said) => said.says.money().cloned(),
            Effect::Instructed { instruction: Instruction { asked, .. }, .. } => {
                Some(Money { amount: asked.amount.minor(), currency: asked.currency.clone() })
            }
            Effect::Uncollected | Effect::Unclear { .. } => None,
        }
    }

    /// For all or a part of the sum that it states.
    pub(crate) fn tax_on(&self, part: &Money) -> Option<Minor> {
        let (tax, stated) = (self.tax?, self.money().filter(|it| it.currency == part.currency)?);
        if *part == stated { Some(tax) } else { tax.times(part.amount, stated.amount) }
    }

    pub(crate) fn note(&self) -> Note {
        match &self.effect {
            Effect::Instructed { note, .. } => note.clone(),
            Effect::Returned(said) if said.of.way == Way::Warning => {
                Note { metadata: Metadata::of_one(WARNING.0, WARNING.1), ..Note::default() }
            }
            _ if self.unused_time().is_some() => {
                Note { description: Some("Unused time".to_owned()), ..Note::default() }
            }
            _ => Note::default(),
        }
    }

    /// Without the note.
    pub(crate) fn terms(&self) -> Terms {
        let kind = self.kind();
        match &self.effect {
            Effect::Paid(Sale { collected, credit, .. }) => {
                let terms =
                    Terms::new("collection", kind).with_some("account", self.account.as_ref());
                collected.added_to(match credit {
                    Credit::Whole => terms,
                    Credit::Part(part) => terms.with("part", part),
                    Credit::Named(credit) => terms.with("credit", credit),
                    Credit::Nothing => terms.with("credit", 0),
                })
            }
            Effect::Linked(paid) => {
                paid.added_to(Terms::new("link", kind).with("provider_id", self.object_id()))
            }
            Effect::Uncollected => Terms::new("uncollected", kind),
            Effect::Returned(said) => self.terms_of(said).with("provider_id", self.object_id()),
            Effect::Instructed { instruction, .. } => instruction.terms(),
            Effect::Unclear { .. } => Terms::new("unclear", kind).with("digest", &self.digest),
        }
    }

    fn terms_of(&self, Statement { of, says, .. }: &Statement) -> Terms {
        let deposit = self.payment.as_ref().map(|id| keys::paid(&self.space, id).record_id());
        let of_return = Terms::new("return", self.kind()).with_some("id", deposit);
        let of_reversal =
            Terms::new("reversal", self.kind()).with("id", of.key(&self.space).record_id());
        match says {
            Says::Taken { sum, .. } | Says::Total(sum) => sum.added_to(of_return),
            Says::Captured(sum) => sum.added_to(of_return.with_flag("captured", true)),
            Says::SoFar(sum) => sum.added_to(of_reversal),
            // Format 1 had these without their amount, and a fingerprint never changes.
            Says::Undone { .. } | Says::Part(_) => of_reversal,
        }
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        self.terms().with_note(&self.note()).fingerprint()
    }
}

/// What it would post, for an operator.
impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sum = self.money().map(|money| format!(" of {money}")).unwrap_or_default();
        match &self.effect {
            Effect::Paid(sale) => {
                write!(f, "payment{sum}")?;
                if let Credit::Part(units) | Credit::Named(units) = sale.credit {
                    write!(f, ", worth {units} minor units")?;
                }
                self.account.iter().try_for_each(|account| write!(f, " to {account}"))
            }
            Effect::Linked(_) => write!(f, "payment{sum} for an invoice"),
            Effect::Uncollected => f.write_str("payment that was never captured"),
            Effect::Returned(Statement { says: Says::Captured(_), .. }) => {
                write!(f, "capture{sum}")
            }
            Effect::Returned(said) if said.is_reversal() => {
                write!(f, "reversal{sum} of a {}", said.of.way.kind())
            }
            Effect::Returned(_) if self.unused_time().is_some() => write!(f, "unused time{sum}"),
            Effect::Returned(_) => write!(f, "{}{sum}", self.kind()),
            Effect::Instructed { instruction: Instruction { asked, .. }, .. } => {
                write!(f, "{}{sum} on {}", asked.kind, asked.account)
            }
            Effect::Unclear { gist, .. } if gist.kind == Kind::Adjustment => f.write_str("unclear"),
            Effect::Unclear { gist, .. } => write!(f, "unclear {}", gist.kind),
        }
    }
}
