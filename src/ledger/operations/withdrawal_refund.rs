//! A withdrawal's refund: the bank has sent back part or all of it.

use super::refund::refunding;
use super::{Declared, Operation, Rejection, Stamp};
use crate::input::request;
use crate::ledger::DeclineCode::{BalanceLimit, NotRefundable, RefundExceedsPayment};
use crate::ledger::{Amount, DeclineCode, Kind, Permission, Posting, ReadSet, RecordId, Terms};

request! {
    /// Its `metadata` is merged over the withdrawal's.
    #[schema(as = NewWithdrawalRefund, examples(json!({})))]
    pub(crate) struct WithdrawalRefund {
        pub(crate) withdrawal: RecordId,
        /// By default all that is left.
        pub(crate) amount: Option<Amount>,
    }
}

impl Declared for WithdrawalRefund {
    const NAME: &str = "refundWithdrawal";
    const SUMMARY: &str = "Put back part or all of a withdrawal";
    const PATH: &str = "/api/withdrawals/{id}/refunds";
    const PARENT: Option<&str> = Some("withdrawal");
    const BATCH_TYPES: &[&str] = &["refund", "withdrawal_refund"];
    const NEEDS: Permission = Permission::Withdraw;
    const DECLINES: &[DeclineCode] = &[RefundExceedsPayment, NotRefundable, BalanceLimit];
}

impl Operation for WithdrawalRefund {
    fn terms(&self) -> Terms {
        let terms = Terms::new("withdrawal_refund", Kind::WithdrawalRefund);
        terms.with_parent(self.withdrawal).with_amount(self.amount).inheriting_note()
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.withdrawal)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let withdrawal = stamp.parent(Kind::Withdrawal, rows)?;
        Ok(refunding(withdrawal, Kind::WithdrawalRefund, self.amount, stamp))
    }
}
