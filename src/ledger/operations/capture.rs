//! A capture: turns a hold into a debit, or escrow into a transfer. A final one frees whatever it does
//! not take.

use super::hold::{NamedHold, note_reservation};
use super::legs::{self, NewLegs, beside_legs};
use super::{Declared, Operation, Rejection, Stamp};
use crate::input::{Invalid, request};
use crate::ledger::DeclineCode::{AccountFrozen, BalanceLimit, CaptureExceedsHold, HoldNotOpen};
use crate::ledger::{
    AccountId, AccountRefusal, AmountOrZero, DeclineCode, Funding, Kind, Minor, Movement,
    Permission, Posting, ReadSet, RecordId, Rule, Status, Terms,
};

request! {
    /// Without `description`, the hold's. Its `metadata` is merged over the hold's. On a frozen
    /// account, more than the hold is declined with `account_frozen`, and so are `legs`.
    #[schema(as = NewCapture, examples(json!({"amount": 250})))]
    pub(crate) struct Capture {
        hold: RecordId,
        /// By default all that the hold reserves. It may be 0, for a call that turned out to cost
        /// nothing.
        amount: Option<AmountOrZero>,
        /// In place of `amount`, for a `cash_only` hold and no other. Needs the permission `transfer`.
        #[schema(inline)]
        legs: Option<NewLegs>,
        /// If false, the rest stays held.
        r#final: bool = true,
        /// The cost is incurred, so a final capture may exceed the hold. Needs the permission
        /// `overdraw`.
        overdraw: bool = false,
    }
}

impl Declared for Capture {
    const NAME: &str = "capture";
    const SUMMARY: &str = "Turn a hold into a debit, and free the rest";
    const PATH: &str = "/api/holds/{id}/capture";
    const PARENT: Option<&str> = Some("hold");
    const BATCH_TYPES: &[&str] = &["capture"];
    const NEEDS: Permission = Permission::Pay;
    const DECLINES: &[DeclineCode] =
        &[HoldNotOpen, CaptureExceedsHold, AccountFrozen, BalanceLimit];

    fn also_needs(&self) -> impl IntoIterator<Item = Permission> {
        let for_legs = self.legs.is_some().then_some(Permission::Transfer);
        for_legs.into_iter().chain(self.overdraw.then_some(Permission::Overdraw))
    }

    fn check(&self) -> Result<(), Invalid> {
        match (&self.legs, self.amount) {
            (Some(_), Some(_)) => Err(beside_legs("amount")),
            (Some(legs), None) => legs.total().map(drop),
            (None, _) => Ok(()),
        }
    }
}

impl Capture {
    fn amount_from(&self, hold: &NamedHold<'_>) -> Result<Minor, Invalid> {
        let invalid = |cause, field: &str| Err(Invalid::new(cause).within(field));
        match (&self.legs, hold.is_escrow()) {
            (None, false) => Ok(self.amount.map_or(hold.reserved.amount, |amount| amount.0)),
            (None, true) => {
                invalid("is required for a `cash_only` hold, in place of `amount`", "legs")
            }
            (Some(_), false) => invalid("is only for a `cash_only` hold; send `amount`", "legs"),
            (Some(legs), true) => match legs.field_naming(hold.account) {
                Some(field) => invalid("must be another account than the hold's", &field),
                None => legs.total(),
            },
        }
    }
}

impl Operation for Capture {
    fn terms(&self) -> Terms {
        let kind = if self.legs.is_some() { Kind::TransferOut } else { Kind::Debit };
        Terms::new("capture", kind)
            .with_parent(self.hold)
            .with_amount(self.amount.map(|amount| amount.0))
            .with_some("final", (!self.r#final).then_some(false))
            .with_flag("overdraw", self.overdraw)
            .inheriting_note()
            .with_object(self.legs.as_ref(), NewLegs::added_to)
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.hold)
    }

    /// Whether it fits its hold can change, and only then does it name its payees.
    fn may_touch(&self, _: &ReadSet) -> Vec<AccountId> {
        self.legs.iter().flat_map(NewLegs::payees).collect()
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let hold = NamedHold::by(stamp, rows)?;
        let (amount, held) = (self.amount_from(&hold)?, hold.reserved.amount);
        let paid = Movement {
            held_change: if self.r#final { -held } else { -amount },
            ..Movement::debit(hold.account, amount, hold.currency)
        };
        let entry = hold.child(match &self.legs {
            Some(legs) => legs.outgoing(paid.clone(), stamp),
            None => stamp.entry(Kind::Debit, paid.clone()),
        });
        if !hold.is_open(stamp) {
            return Ok(hold.not_open(entry));
        }
        if amount > held && !(self.overdraw && self.r#final) {
            return Ok(Posting::decline(entry, CaptureExceedsHold));
        }
        let posting = if let Some(legs) = &self.legs {
            // It is a transfer, which a freeze stops. Its funds were checked when they were reserved.
            legs.paying(Posting::new(entry, Rule::Overdraw), &paid, stamp)
        } else {
            // What was reserved can be spent even by a frozen account. An excess is a new payment.
            let rule = if amount > held { Rule::Overdraw } else { Rule::Always };
            Posting::new(entry, rule).funded(Funding::FromHold(hold.reserved.clone()))
        };
        // Statements and reports show the capture, so it keeps what the hold said of the purchase.
        let posting = posting.inheriting_note_of(&hold.record.entry);
        Ok(if self.r#final {
            hold.ended_by(posting, Status::Captured)
        } else {
            hold.changed_by(posting)
        })
    }

    fn complete(&self, accepted: &mut Posting) -> Result<(), Rejection> {
        note_reservation(accepted)
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        legs::refused(self.legs.as_ref(), why)
    }

    fn names_who_declines(&self) -> bool {
        self.legs.is_some()
    }
}
