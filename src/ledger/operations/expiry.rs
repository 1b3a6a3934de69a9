//! An expiry: the sweep's release of a hold whose time is up.
//!
//! It never stores a decline. A lagging index can offer a hold that is already closed or
//! extended, and a decline would use up the only key that can expire the hold.

use super::hold::NamedHold;
use super::{Operation, Rejection, Stamp};
use crate::ledger::{
    AccountRefusal, DeclineCode, EventType, Key, KeySpace, Kind, Posting, ReadSet, RecordId,
    Status, Terms,
};

#[derive(Clone, Debug)]
pub(crate) struct Expiry {
    pub(crate) hold: RecordId,
}

impl Expiry {
    pub(crate) fn key(&self) -> Key {
        KeySpace::system().key(format!("expire:{}", self.hold))
    }
}

impl Operation for Expiry {
    fn terms(&self) -> Terms {
        Terms::new("expiry", Kind::Release).with("id", self.hold)
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.hold)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let hold = NamedHold::by(stamp, rows)?;
        if !hold.is_held() || hold.is_open(stamp) {
            return Err(Rejection::NotApplicable("the hold is closed, or not due".to_owned()));
        }
        Ok(hold
            .releasing(hold.freeing(stamp), Status::Expired)
            .announced_as(EventType::HoldExpired))
    }

    /// No sound account refuses to have funds freed, so this is damage for the sweep to report.
    fn refused(&self, _: AccountRefusal) -> Result<DeclineCode, Rejection> {
        Err(Rejection::Damaged("the hold's account does not match it".to_owned()))
    }
}
