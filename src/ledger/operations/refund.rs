//! A refund: gives back part or all of a debit, never more than it in total.
//!
//! It undoes the debit from the end: ordinary money first, and then the grants from last to first.
//! What the debit took from a grant goes back into it, with the same expiry. What it overdrew comes
//! back as ordinary money, even if a grant has since paid that debt.

use super::{Declared, Operation, Rejection, Stamp};
use crate::input::{Invalid, request};
use crate::ledger::DeclineCode::{BalanceLimit, GrantLimit, NotRefundable, RefundExceedsPayment};
use crate::ledger::{
    Amount, DeclineCode, Funding, Grant, Kind, Minor, Movement, Permission, Posting, ReadSet,
    Record, RecordId, Rule, Status, Terms,
};

/// Each grant's deposit takes one of the 100 items of a DynamoDB transaction.
pub(super) const MOST_GRANTS: usize = 90;

request! {
    #[schema(as = NewRefund, examples(json!({"amount": 250})))]
    pub(crate) struct Refund {
        pub(crate) payment: RecordId,
        /// By default all that is left of the debit.
        pub(crate) amount: Option<Amount>,
    }
}

impl Declared for Refund {
    const NAME: &str = "refund";
    const SUMMARY: &str = "Give back part or all of a debit";
    const PATH: &str = "/api/payments/{id}/refunds";
    const PARENT: Option<&str> = Some("payment");
    const BATCH_TYPE: Option<&str> = Some("refund");
    const NEEDS: Permission = Permission::Refund;
    const DECLINES: &[DeclineCode] =
        &[RefundExceedsPayment, NotRefundable, BalanceLimit, GrantLimit];
}

impl Refund {
    fn amount_from(&self, debit: &Record, paid: &Movement) -> Minor {
        let left = paid.amount.checked_sub(debit.progress.amount_refunded);
        self.amount.map_or(left.unwrap_or(Minor::ZERO), Amount::minor)
    }

    /// What goes back into each grant, in that order.
    fn parts(&self, debit: &Record) -> Vec<(RecordId, Minor)> {
        let Some(paid) = &debit.entry.movement else { return Vec::new() };
        // Picture the debit's units in a row, in the order taken. This refund is those in
        // `first..last`. A change beyond the row's end paid an older debt, and is not refunded.
        let last = paid.amount.get() - debit.progress.amount_refunded.get();
        let first = last - self.amount_from(debit, paid).get();
        let (mut parts, mut start) = (Vec::new(), 0_i64);
        for change in debit.entry.details.grant_changes.iter().filter(|_| first >= 0) {
            let end = start.saturating_sub(change.balance_change.get().min(0));
            let part = Minor::try_from(end.min(last) - start.max(first)).ok();
            parts.extend(part.filter(|part| *part > Minor::ZERO).map(|part| (change.id, part)));
            start = end;
        }
        parts.reverse();
        parts
    }
}

/// Has the posting put each part back into its grant. `rows` holds the grants' deposits.
pub(super) fn back_into_grants(
    posting: Posting,
    parts: Vec<(RecordId, Minor)>,
    rows: &ReadSet,
) -> Result<Posting, Rejection> {
    let mut grants = Vec::new();
    for (id, part) in parts {
        let grant = rows.record(id).and_then(Grant::made_by);
        grants.push((grant.ok_or_else(|| Rejection::Damaged(format!("{id} is no grant")))?, part));
    }
    Ok(posting.funded(Funding::BackInto(grants)))
}

impl Operation for Refund {
    fn terms(&self) -> Terms {
        Terms::new("refund", Kind::Refund).with_parent(self.payment).with_amount(self.amount)
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.payment)
    }

    fn reads(&self, known: &ReadSet) -> Vec<RecordId> {
        let parts = known.record(self.payment).map(|debit| self.parts(debit)).unwrap_or_default();
        // A refund into too many grants is rejected without a look at any of them.
        let grants = parts.iter().map(|(grant, _)| *grant).filter(|_| parts.len() <= MOST_GRANTS);
        grants.chain([self.payment]).collect()
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        if rows.record(self.payment).is_some_and(|it| it.entry.kind == Kind::TransferOut) {
            return Err(Rejection::TransferForDebit);
        }
        let (debit, paid) = stamp.parent(Kind::Debit, rows)?;
        let amount = self.amount_from(debit, paid);
        let movement = Movement::credit(&paid.account, amount, &paid.currency);
        let entry = stamp.entry(Kind::Refund, movement);

        if debit.progress.status != Status::Succeeded {
            return Ok(Posting::decline(entry, NotRefundable));
        }
        let total = debit.progress.amount_refunded.checked_add(amount);
        let Some(total) = total.filter(|total| amount > Minor::ZERO && *total <= paid.amount)
        else {
            return Ok(Posting::decline(entry, RefundExceedsPayment));
        };
        let posting =
            Posting::new(entry, Rule::Always).updating(debit, |it| it.amount_refunded = total);
        let parts = self.parts(debit);
        if parts.len() > MOST_GRANTS {
            let cause =
                format!("would go back into more than {MOST_GRANTS} grants; refund in parts");
            return Err(Rejection::Invalid(Invalid::new(cause).within("amount")));
        }
        back_into_grants(posting, parts, rows)
    }
}
