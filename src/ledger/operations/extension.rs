//! An extension: makes an open hold reserve more, last longer, or both.

use std::time::Duration;

use super::hold::{Lifetime, NamedHold, note_reservation, reserving};
use super::{Declared, Operation, Rejection, Stamp};
use crate::input::{Invalid, request};
use crate::ledger::DeclineCode::{
    AccountFrozen, BalanceLimit, HoldNotOpen, InsufficientFunds, LimitExceeded,
};
use crate::ledger::{
    Amount, DeclineCode, Funding, Kind, Minor, Permission, Posting, ReadSet, RecordId, Rule, Terms,
};

request! {
    /// Give `amount`, `expires_in` or both. A decline leaves the hold as it was.
    #[schema(as = NewExtension, examples(json!({"amount": 250, "expires_in": 600})))]
    pub(crate) struct Extension {
        pub(crate) hold: RecordId,
        /// How much more to reserve.
        pub(crate) amount: Option<Amount>,
        /// Seconds from now. It never shortens the hold, and stops 30 days past the expiry of any
        /// grant that the hold has reserved.
        #[schema(inline)]
        pub(crate) expires_in: Option<Lifetime>,
    }
}

impl Declared for Extension {
    const NAME: &str = "extend";
    const SUMMARY: &str = "Reserve more for a hold, or make it last longer";
    const PATH: &str = "/api/holds/{id}/extend";
    const PARENT: Option<&str> = Some("hold");
    const BATCH_TYPES: &[&str] = &["extend"];
    const NEEDS: Permission = Permission::Pay;
    const DECLINES: &[DeclineCode] =
        &[HoldNotOpen, InsufficientFunds, LimitExceeded, AccountFrozen, BalanceLimit];

    fn check(&self) -> Result<(), Invalid> {
        if self.amount.is_none() && self.expires_in.is_none() {
            return Err(Invalid::new("is required, unless `expires_in` is given").within("amount"));
        }
        Ok(())
    }
}

impl Operation for Extension {
    fn terms(&self) -> Terms {
        Terms::new("extension", Kind::HoldExtension)
            .with_parent(self.hold)
            .with_amount(self.amount)
            .with_some("expires_in", self.expires_in.map(|seconds| seconds.0))
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.hold)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let hold = NamedHold::by(stamp, rows)?;
        let more = self.amount.map_or(Minor::ZERO, Amount::minor);
        let mut entry = hold
            .child(stamp.entry(Kind::HoldExtension, reserving(hold.account, more, hold.currency)));
        let asked = self.expires_in.map(|it| stamp.at.plus(Duration::from_secs(it.0.into())));
        entry.expires_at = asked.max(Some(hold.reserved.expires_at));
        if !hold.is_open(stamp) {
            return Ok(hold.not_open(entry));
        }
        // More time takes no funds, so neither a debt nor a freeze stops it.
        let rule = if more == Minor::ZERO { Rule::Always } else { Rule::Spend };
        let funding = if hold.is_escrow() {
            Funding::Cash
        } else {
            Funding::AddsToHold(hold.reserved.clone())
        };
        Ok(hold.changed_by(Posting::new(entry, rule).funded(funding)))
    }

    fn complete(&self, accepted: &mut Posting) -> Result<(), Rejection> {
        note_reservation(accepted)
    }
}
