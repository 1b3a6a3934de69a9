//! A refund: gives back part or all of a debit or a negative adjustment, never more than it in total.
//!
//! It undoes the spending from its end, and each part goes back to its source.

use utoipa::ToSchema;

use super::{Declared, Operation, Rejection, Stamp};
use crate::input::{Fields, FromFields, Invalid};
use crate::ledger::DeclineCode::{BalanceLimit, GrantLimit, NotRefundable, RefundExceedsPayment};
use crate::ledger::{
    Amount, DeclineCode, Funding, Grants, Kind, Minor, Movement, Part, Permission, Posting,
    ReadSet, Record, RecordId, Rule, Status, Terms,
};

/// A debit needs the permission `refund`, and a negative adjustment `adjust`. The `metadata` is merged
/// over theirs.
#[derive(Clone, Debug, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewRefund, examples(json!({"amount": 250})))]
pub(crate) struct Refund {
    payment: RecordId,
    /// By default all that is left.
    amount: Option<Amount>,
    /// Which of those two permissions its client lacks.
    #[serde(skip)]
    lacks: Option<Permission>,
}

impl FromFields for Refund {
    fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        Ok(Self::new(fields.required("payment")?, fields.optional("amount")?))
    }
}

impl Declared for Refund {
    const NAME: &str = "refund";
    const SUMMARY: &str = "Give back part or all of a debit, or of a negative adjustment";
    const PATH: &str = "/api/payments/{id}/refunds";
    const PARENT: Option<&str> = Some("payment");
    const BATCH_TYPES: &[&str] = &["refund"];
    const NEEDS: Permission = Permission::Refund;
    const OR_NEEDS: Option<Permission> = Some(Self::OF_ADJUSTMENT_NEEDS);
    const DECLINES: &[DeclineCode] =
        &[RefundExceedsPayment, NotRefundable, BalanceLimit, GrantLimit];

    fn asked_by(self, may: impl Fn(Permission) -> bool) -> Self {
        let lacks = [Self::NEEDS, Self::OF_ADJUSTMENT_NEEDS].into_iter().find(|it| !may(*it));
        Self { lacks, ..self }
    }
}

impl Refund {
    pub(crate) const OF_ADJUSTMENT_NEEDS: Permission = Permission::Adjust;

    pub(crate) fn new(payment: RecordId, amount: Option<Amount>) -> Self {
        Self { payment, amount, lacks: None }
    }

    fn parts(&self, spent: &Record) -> Vec<Part> {
        let amount = amount_asked(self.amount, spent);
        Part::undoing(&spent.entry.spending(), spent.progress.amount_refunded, amount)
    }
}

fn left_of(Record { entry, progress }: &Record) -> Minor {
    entry.refundable().and_then(|all| all.checked_sub(progress.amount_refunded)).unwrap_or_default()
}

fn amount_asked(amount: Option<Amount>, parent: &Record) -> Minor {
    amount.map_or(left_of(parent).max(Minor::ZERO), Amount::minor)
}

/// The refund of a record that is on one account, or else its decline.
pub(super) fn refunding(
    (parent, paid): (&Record, &Movement),
    kind: Kind,
    amount: Option<Amount>,
    stamp: &Stamp<'_>,
) -> Posting {
    let amount = amount_asked(amount, parent);
    let mut entry = stamp.entry(kind, Movement::credit(&paid.account, amount, &paid.currency));
    entry.details.spenders = parent.entry.details.spenders.clone();
    if parent.progress.status != Status::Succeeded {
        return Posting::decline(entry, NotRefundable);
    }
    let fits = amount > Minor::ZERO && amount <= left_of(parent);
    match parent.progress.amount_refunded.checked_add(amount).filter(|_| fits) {
        Some(total) => Posting::new(entry, Rule::Always)
            .inheriting_metadata_of(&parent.entry)
            .updating(parent, |it| it.amount_refunded = total),
        None => Posting::decline(entry, RefundExceedsPayment),
    }
}

impl Operation for Refund {
    fn terms(&self) -> Terms {
        let terms = Terms::new("refund", Kind::Refund).with_parent(self.payment);
        terms.with_amount(self.amount).inheriting_note()
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.payment)
    }

    /// Only its deposit shows whether a grant that is used up has been ended. The plan would ask for
    /// these one at a time.
    fn reads(&self, known: &ReadSet) -> Vec<RecordId> {
        let parts = known.record(self.payment).map(|spent| self.parts(spent)).unwrap_or_default();
        let grants = parts.iter().filter_map(Part::grant).take(Grants::MOST_REFUNDED);
        grants.chain([self.payment]).collect()
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let refundable = rows.record(self.payment).filter(|it| it.entry.refundable().is_some());
        let (kind, needs) = match refundable.map(|record| record.entry.kind) {
            Some(Kind::Adjustment) => (Kind::Adjustment, Self::OF_ADJUSTMENT_NEEDS),
            Some(kind @ (Kind::TransferOut | Kind::Withdrawal)) => {
                return Err(Rejection::RefundedElsewhere(kind));
            }
            _ => (Kind::Debit, Self::NEEDS),
        };
        if self.lacks == Some(needs) {
            return Err(Rejection::Lacks(needs));
        }
        let parent = stamp.parent(kind, rows)?;
        let posting = refunding(parent, Kind::Refund, self.amount, stamp);
        Ok(posting.funded(Funding::Refunds(self.parts(parent.0))))
    }
}
