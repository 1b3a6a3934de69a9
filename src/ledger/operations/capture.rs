//! A capture: turns a hold into a debit, and frees whatever it does not take.

use super::{Operation, Rejection, Stamp, hold};
use crate::input::{Fields, Invalid};
use crate::ledger::{
    DeclineCode, Kind, Minor, Movement, Posting, RecordId, Records, Rule, Status, Terms,
};

#[derive(Clone, Debug)]
pub(crate) struct Capture {
    hold: RecordId,
    /// The whole hold, when absent. It may be zero, for a call that turned out to cost nothing.
    amount: Option<Minor>,
    /// The cost is already incurred, so it may exceed the hold.
    pub(crate) overdraw: bool,
}

impl Capture {
    pub(crate) fn read(hold: RecordId, fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let amount = fields.optional("amount")?;
        if amount.is_some_and(|amount| amount < Minor::ZERO) {
            return Err(Invalid::new("must not be negative").within("amount"));
        }
        Ok(Self { hold, amount, overdraw: fields.or_default("overdraw")? })
    }
}

impl Operation for Capture {
    fn terms(&self) -> Terms {
        Terms::new("capture", Kind::Debit)
            .with("id", self.hold)
            .with_some("amount", self.amount)
            .with_flag("overdraw", self.overdraw)
            .inheriting_note()
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.hold)
    }

    fn decide(&self, stamp: &Stamp<'_>, records: &Records) -> Result<Posting, Rejection> {
        let (hold, held) = stamp.parent(Kind::Hold, records)?;
        let amount = self.amount.unwrap_or(held.amount);
        let movement = Movement {
            held_change: -held.amount,
            ..Movement::debit(&held.account, amount, &held.currency)
        };
        let entry = stamp.entry(Kind::Debit, movement);

        Ok(if hold.progress.status != Status::Held || hold::has_expired(hold, stamp) {
            hold::not_open(hold, entry)
        } else if amount > held.amount && !self.overdraw {
            // It is the reason only while the hold is open.
            Posting::decline(entry, DeclineCode::CaptureExceedsHold).relying_on(hold)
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
