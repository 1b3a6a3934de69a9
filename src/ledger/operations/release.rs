//! A release: ends a hold without taking anything.

use super::{Declared, Operation, Rejection, Stamp, hold};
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
    const BATCH_TYPE: Option<&str> = Some("release");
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
        let (hold, held) = stamp.parent(Kind::Hold, rows)?;
        let entry = hold::freeing(held, stamp);
        Ok(match hold.progress.status {
            Status::Held => hold::releasing(hold, entry, Status::Released),
            _ => hold::not_open(hold, entry),
        })
    }
}
