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
mod rejection;
mod release;
mod renewal;
mod report;
mod reported;
mod request;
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
use declared::LIMITED_SPENDING;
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
pub(crate) use rejection::Rejection;
use rejection::declined_or_rejected;
pub(crate) use release::Release;
pub(super) use renewal::Renewal;
pub(crate) use report::{Money, ProviderReport};
pub(crate) use reported::{Change, Reported, is_dismissal};
pub(crate) use request::{OwnedRequest, Request, Stamp};
pub(crate) use set_allowance::SetAllowance;
pub(crate) use set_limits::SetLimits;
pub(crate) use transfer::Transfer;
pub(crate) use transfer_refund::{RefundedLeg, TransferRefund};
pub(crate) use withdrawal::Withdrawal;
pub(crate) use withdrawal_refund::WithdrawalRefund;

use dyn_clone::DynClone;

use super::{AccountId, AccountRefusal, DeclineCode, Posting, ReadSet, RecordId, SideKey, Terms};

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
