//! The operations, one to a file. Each turns a request into a [`Posting`] and knows no store.

mod adjustment;
mod amend_account;
mod capture;
mod debit;
mod declared;
mod deposit;
mod expiration;
mod expiry;
mod extension;
mod hold;
mod instruction;
mod judged;
mod legs;
mod opening;
mod refund;
mod release;
mod renewal;
mod report;
mod reported;
mod set_allowance;
mod set_limits;
mod transfer;
mod transfer_refund;
mod withdrawal;
mod withdrawal_refund;

pub(crate) use adjustment::Adjustment;
pub(crate) use amend_account::AmendAccount;
pub(crate) use capture::Capture;
pub(crate) use debit::Debit;
pub(crate) use declared::Declared;
use declared::{LIMITED_SPENDING, SPENDING};
pub(crate) use deposit::Deposit;
pub(crate) use expiration::Expiration;
pub(crate) use expiry::Expiry;
pub(crate) use extension::Extension;
pub(crate) use hold::Hold;
pub(crate) use instruction::{DebitOrDeposit, Instruction};
pub(crate) use judged::{Judged, Premise, SideChange};
pub(crate) use legs::Legs;
pub(crate) use opening::Opening;
pub(crate) use refund::Refund;
pub(crate) use release::Release;
pub(super) use renewal::Renewal;
pub(crate) use report::{Money, Report};
pub(crate) use reported::{Change, Reported, is_dismissal};
pub(crate) use set_allowance::SetAllowance;
pub(crate) use set_limits::SetLimits;
pub(crate) use transfer::Transfer;
pub(crate) use transfer_refund::{RefundedLeg, TransferRefund};
pub(crate) use withdrawal::Withdrawal;
pub(crate) use withdrawal_refund::WithdrawalRefund;

use std::collections::BTreeSet;

use dyn_clone::DynClone;

use super::{
    AccountId, AccountLimits, AccountRefusal, Allowance, Counter, Currency, DeclineCode, Details,
    Entry, Fingerprint, Grants, Key, Kind, MaxAmount, Movement, Note, Permission, Posting, ReadSet,
    Record, RecordId, RowKey, SideKey, Status, Terms,
};
use crate::clock::Timestamp;
use crate::input::Invalid;

pub(crate) trait Operation: DynClone + Send + Sync + 'static {
    fn terms(&self) -> Terms;

    /// The earlier record that the key's record is a child of.
    fn parent(&self) -> Option<RecordId> {
        None
    }

    /// Every record that `decide` needs, given those that have been read so far. The protocol asks
    /// until nothing new is wanted, and the commit checks that none of them has changed.
    fn reads(&self, _known: &ReadSet) -> Vec<RecordId> {
        Vec::from_iter(self.parent())
    }

    /// The side rows that `decide` needs, asked for in the same way.
    fn side_keys(&self, _known: &ReadSet) -> Vec<SideKey> {
        Vec::new()
    }

    /// The counters that it names itself, so that they are read with its account. The plan asks for any
    /// that it lacks.
    fn counters(&self) -> Vec<SideKey> {
        Vec::new()
    }

    /// The accounts that its posting could name, if time or earlier requests can change which it does.
    fn may_touch(&self, _rows: &ReadSet) -> Vec<AccountId> {
        Vec::new()
    }

    /// What to commit, which may be a decline.
    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection>;

    /// Finishes a posting that its accounts have accepted, with whatever only they could tell.
    fn complete(&self, _accepted: &mut Posting) -> Result<(), Rejection> {
        Ok(())
    }

    /// Whether an account's refusal becomes the key's final outcome.
    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        declined_or_rejected(why)
    }

    /// Whether its decline keeps the account that caused it.
    fn names_who_declines(&self) -> bool {
        false
    }
}

dyn_clone::clone_trait_object!(Operation);

/// What a refusal means for most operations.
fn declined_or_rejected(why: AccountRefusal) -> Result<DeclineCode, Rejection> {
    match why {
        AccountRefusal::Missing(id) => Err(Rejection::AccountNotFound(id)),
        AccountRefusal::Exists(id) => Err(Rejection::AccountExists(id)),
        AccountRefusal::OtherCurrency(id, its) => Err(Rejection::CurrencyMismatch(id, its)),
        AccountRefusal::Frozen => Ok(DeclineCode::AccountFrozen),
        AccountRefusal::OverLimit(_) => Ok(DeclineCode::LimitExceeded),
        AccountRefusal::InsufficientFunds { .. } => Ok(DeclineCode::InsufficientFunds),
        AccountRefusal::BalanceLimit => Ok(DeclineCode::BalanceLimit),
        AccountRefusal::GrantLimit => Ok(DeclineCode::GrantLimit),
        AccountRefusal::NothingToExpire => Ok(DeclineCode::GrantNotOpen),
        AccountRefusal::RefundTooWide => {
            let most = Grants::MOST_REFUNDED;
            let cause = format!("would go back into more than {most} grants; refund in parts");
            Err(Rejection::Invalid(Invalid::new(cause).within("amount")))
        }
        AccountRefusal::AllowanceLimit => {
            let most = Allowance::MOST;
            let cause = format!(
                "is one too many: an account has at most {most} allowances, and a removed one counts until its period ends"
            );
            Err(Rejection::Invalid(Invalid::new(cause).within("name")))
        }
        AccountRefusal::TooManyDefaults => {
            let most = AccountLimits::MOST_DEFAULTS;
            let cause =
                format!("is one too many: an account has defaults for at most {most} types");
            Err(Rejection::Invalid(Invalid::new(cause).within("spender")))
        }
        AccountRefusal::DamagedCounter(spender) => Err(Rejection::Damaged(format!(
            "the counter of `{spender}` does not match its records"
        ))),
        AccountRefusal::Mismatch(id) => {
            Err(Rejection::Damaged(format!("the record {id} does not match its account")))
        }
        AccountRefusal::RepaymentsMissing => {
            Err(Rejection::Damaged("the account does not show what paid its overage".to_owned()))
        }
    }
}

/// What a provider has already done cannot be declined. It waits until the account can take it.
fn never_declined(why: AccountRefusal) -> Rejection {
    match why {
        AccountRefusal::BalanceLimit => {
            Rejection::NotApplicable("the balance would pass 999999999999999 in size".to_owned())
        }
        AccountRefusal::GrantLimit => {
            Rejection::NotApplicable("the account has as many grants as it can".to_owned())
        }
        AccountRefusal::RefundTooWide => Rejection::NotApplicable(format!(
            "it would go back into more than {} grants",
            Grants::MOST_REFUNDED
        )),
        why => Rejection::Damaged(format!("an account refused a provider's event: {why:?}")),
    }
}

/// A refusal that stores nothing and leaves the key free.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Rejection {
    #[error("there is no account `{0}`")]
    AccountNotFound(AccountId),
    #[error("the account `{0}` already exists")]
    AccountExists(AccountId),
    #[error("the account `{0}` is in {1}")]
    CurrencyMismatch(AccountId, Currency),
    #[error("there is no {0} with that id")]
    ParentNotFound(Kind),
    #[error("there is no grant with that id")]
    GrantNotFound,
    #[error("a {0} is not refunded as a payment is")]
    RefundedElsewhere(Kind),
    /// It is called for by the kind of the parent, so only the plan can tell.
    #[error("this needs the permission `{0}`")]
    Lacks(Permission),
    #[error("{0}")]
    OverMaxAmount(String),
    /// The fault is in the account that this field of a leg names.
    #[error("`{0}`: {1}")]
    InLeg(String, Box<Self>),
    /// A fault that depends on the time or on earlier records. A replay is never refused for it.
    #[error("{0}")]
    Invalid(#[from] Invalid),
    /// For work that nobody waits on, and that therefore stores no decline.
    #[error("{0}")]
    NotApplicable(String),
    #[error("what it was worked out from has changed")]
    Outdated,
    #[error("{0}; run `payonce audit`")]
    Damaged(String),
}

/// An operation under a key, and who asked for it.
pub(crate) struct Request<'a> {
    pub(crate) key: Key,
    pub(crate) operation: &'a dyn Operation,
    pub(crate) note: Note,
    pub(crate) created_by: &'a str,
    pub(crate) request_id: &'a str,
    /// Its client's. It is in no fingerprint, so lowering it refuses no replay.
    pub(crate) max_amount: Option<&'a MaxAmount>,
}

impl Request<'_> {
    pub(crate) fn terms(&self) -> Terms {
        self.operation.terms().with_note(&self.note)
    }
}

/// A request that can be queued, and so outlive whoever made it.
pub(crate) struct OwnedRequest {
    pub(crate) key: Key,
    pub(crate) operation: Box<dyn Operation>,
    pub(crate) note: Note,
    pub(crate) created_by: String,
    pub(crate) request_id: String,
    pub(crate) max_amount: Option<MaxAmount>,
}

impl OwnedRequest {
    pub(crate) fn borrowed(&self) -> Request<'_> {
        Request {
            key: self.key.clone(),
            operation: &*self.operation,
            note: self.note.clone(),
            created_by: &self.created_by,
            request_id: &self.request_id,
            max_amount: self.max_amount.as_ref(),
        }
    }
}

impl From<&Request<'_>> for OwnedRequest {
    fn from(request: &Request<'_>) -> Self {
        Self {
            key: request.key.clone(),
            operation: dyn_clone::clone_box(request.operation),
            note: request.note.clone(),
            created_by: request.created_by.to_owned(),
            request_id: request.request_id.to_owned(),
            max_amount: request.max_amount.cloned(),
        }
    }
}

/// A request at the moment of one try to commit it: what all its records share.
#[derive(Clone, Copy)]
pub(crate) struct Stamp<'a> {
    pub(crate) request: &'a Request<'a>,
    /// The id of the key's record.
    pub(crate) id: RecordId,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) at: Timestamp,
}

impl<'a> Stamp<'a> {
    pub(crate) fn new(request: &'a Request<'a>, at: Timestamp) -> Self {
        Self {
            request,
            id: request.key.record_id(),
            fingerprint: request.terms().fingerprint(),
            at,
        }
    }

    /// The rows that its operation decides on, given those that have been read so far.
    pub(crate) fn reads(&self, known: &ReadSet) -> BTreeSet<RowKey> {
        let operation = self.request.operation;
        let records = operation.reads(known).into_iter().map(RowKey::Record);
        records.chain(operation.side_keys(known).into_iter().map(RowKey::Side)).collect()
    }

    /// The rows of the spenders that it names, or that its parent does.
    pub(crate) fn counters(&self, known: &ReadSet) -> Vec<RowKey> {
        let operation = self.request.operation;
        let parent = operation.parent().and_then(|id| known.record(id)).map(|it| &it.entry);
        let inherited = parent.and_then(|parent| {
            Some(Counter::keys(&parent.movement.as_ref()?.account, &parent.details.spenders))
        });
        inherited.unwrap_or_else(|| operation.counters()).into_iter().map(RowKey::Side).collect()
    }

    pub(crate) fn decide(&self, rows: &ReadSet) -> Result<Posting, Rejection> {
        let mut posting = self.request.operation.decide(self, rows)?;
        let parent = self.request.operation.parent().and_then(|id| rows.record(id));
        if let Some(reference) = parent.and_then(|it| it.entry.details.reference.as_ref()) {
            for line in posting.lines_mut() {
                line.entry.details.reference.get_or_insert_with(|| reference.clone());
            }
        }
        // Without the accounts, since no commit would check that a refusal here had seen the latest.
        self.check_amount(&posting, &ReadSet::default())?;
        Ok(posting)
    }

    /// The account that the request itself names, and of a transfer the payer.
    pub(crate) fn account(&self) -> Option<AccountId> {
        let posting = self.request.operation.decide(self, &ReadSet::default()).ok()?;
        posting.keyed.account().cloned()
    }

    /// Finishes a posting that its accounts have accepted. Only they may have known its amount.
    pub(crate) fn complete(&self, accepted: &mut Posting, rows: &ReadSet) -> Result<(), Rejection> {
        self.request.operation.complete(accepted)?;
        self.check_amount(accepted, rows)
    }

    fn check_amount(&self, posting: &Posting, rows: &ReadSet) -> Result<(), Rejection> {
        self.request.max_amount.map_or(Ok(()), |most| most.check(posting, rows))
    }

    /// The operation's parent and what it moved, provided that it is of this kind.
    fn parent<'r>(
        &self,
        kind: Kind,
        rows: &'r ReadSet,
    ) -> Result<(&'r Record, &'r Movement), Rejection> {
        let parent = self.request.operation.parent().and_then(|id| rows.record(id));
        let parent = parent.filter(|parent| parent.entry.kind == kind);
        let found = parent.and_then(|parent| Some((parent, parent.entry.movement.as_ref()?)));
        found.ok_or(Rejection::ParentNotFound(kind))
    }

    /// The record at this place among the legs of the key's record.
    fn leg(&self, place: usize, kind: Kind, movement: Movement) -> Entry {
        Entry { id: self.id.leg(place), key: None, fingerprint: None, ..self.entry(kind, movement) }
    }

    /// The key's record, for a change to an account's settings.
    fn amendment(&self) -> Entry {
        Entry { status: Status::Succeeded, ..self.entry(Kind::Amendment, None) }
    }

    /// The key's record, as having succeeded. Without a movement it is a void.
    pub(crate) fn entry(&self, kind: Kind, movement: impl Into<Option<Movement>>) -> Entry {
        let (request, movement) = (self.request, movement.into());
        Entry {
            id: self.id,
            kind,
            status: if movement.is_some() { Status::Succeeded } else { Status::Void },
            movement,
            parent: request.operation.parent(),
            decline_code: None,
            key: Some(request.key.clone()),
            fingerprint: Some(self.fingerprint),
            created_by: request.created_by.to_owned(),
            request_id: request.request_id.to_owned(),
            description: request.note.description.clone(),
            metadata: request.note.metadata.clone(),
            created_at: self.at,
            expires_at: None,
            counterparty: None,
            provider: None,
            details: Details { reference: request.note.reference.clone(), ..Details::default() },
        }
    }
}
