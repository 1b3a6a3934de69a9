//! A release: ends a hold without taking anything.

use super::hold::NamedHold;
use super::{Declared, Operation, Rejection, Stamp};
use crate::input::request;
use crate::ledger::{DeclineCode, Kind, Permission, Posting, ReadSet, RecordId, Status, Terms};

request! {
    #[schema(as = NewRelease, examples(json!({})))]
    pub(crate) struct Release {
        pub(crate) hold: RecordId,
    }
}

impl Declared for Release {
    const NAME: &str = "release";
    const SUMMARY: &str = "End a hold without taking anything";
    const PATH: &str = "/api/holds/{id}/release";
    const PARENT: Option<&str> = Some("hold");
    const BATCH_TYPES: &[&str] = &["release"];
    const NEEDS: Permission = Permission::Pay;
    const DECLINES: &[DeclineCode] = &[DeclineCode::HoldNotOpen];
}

impl Operation for Release {
    fn terms(&self) -> Terms {
        Terms::new("release", Kind::Release).with_parent(self.hold)
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.hold)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let hold = NamedHold::by(stamp, rows)?;
        let entry = hold.freeing(stamp);
        Ok(if hold.is_held() {
            hold.releasing(entry, Status::Released)
        } else {
            hold.not_open(entry)
        })
    }
}
