//! A capture: turns a hold into a debit, and frees whatever it does not take.

use super::{Declared, Operation, Rejection, Stamp, hold};
use crate::input::request;
use crate::ledger::DeclineCode::{AccountFrozen, BalanceLimit, CaptureExceedsHold, HoldNotOpen};
use crate::ledger::{
    AmountOrZero, DeclineCode, Kind, Movement, Permission, Posting, ReadSet, RecordId, Rule,
    Status, Terms,
};

request! {
    /// Without `description` or `metadata`, the hold's. On a frozen account, more than the hold is
    /// declined with `account_frozen`.
    #[schema(as = NewCapture, examples(json!({"amount": 250})))]
    pub(crate) struct Capture {
        hold: RecordId,
        /// By default the whole hold. It may be 0, for a call that turned out to cost nothing.
        amount: Option<AmountOrZero>,
        /// The cost is incurred, so this may exceed the hold. Needs the permission `overdraw`.
        overdraw: bool = false,
    }
}

impl Declared for Capture {
    const NAME: &str = "capture";
    const SUMMARY: &str = "Turn a hold into a debit, and free the rest";
    const PATH: &str = "/api/holds/{id}/capture";
    const PARENT: Option<&str> = Some("hold");
    const BATCH_TYPE: Option<&str> = Some("capture");
    const NEEDS: Permission = Permission::Pay;
    const DECLINES: &[DeclineCode] =
        &[HoldNotOpen, CaptureExceedsHold, AccountFrozen, BalanceLimit];

    fn also_needs(&self) -> impl IntoIterator<Item = Permission> {
        self.overdraw.then_some(Permission::Overdraw)
    }
}

impl Operation for Capture {
    fn terms(&self) -> Terms {
        Terms::new("capture", Kind::Debit)
            .with_parent(self.hold)
            .with_amount(self.amount.map(|amount| amount.0))
            .with_flag("overdraw", self.overdraw)
            .inheriting_note()
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.hold)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let (hold, held) = stamp.parent(Kind::Hold, rows)?;
        let amount = self.amount.map_or(held.amount, |amount| amount.0);
        let movement = Movement {
            held_change: -held.amount,
            ..Movement::debit(&held.account, amount, &held.currency)
        };
        let entry = stamp.entry(Kind::Debit, movement);

        Ok(if hold.progress.status != Status::Held || hold::has_expired(hold, stamp) {
            hold::not_open(hold, entry)
        } else if amount > held.amount && !self.overdraw {
            Posting::decline(entry, CaptureExceedsHold)
        } else {
            // What was reserved can be taken even from a frozen account. An excess is a new
            // payment, which a freeze stops.
            let rule = if amount > held.amount { Rule::Overdraw } else { Rule::Always };
            // Statements and reports show the debit, so it keeps what the hold said of the purchase.
            let posting = Posting::new(entry, rule).inheriting_note_of(&hold.entry);
            hold::ending(hold, posting, Status::Captured)
        })
    }
}
