//! An operation on side rows alone.

use serde_json::json;

use super::TestApp;
use crate::idempotency::{Budget, Outcome};
use crate::ledger::operations::{Operation, OwnedRequest, Rejection, Stamp};
use crate::ledger::{Key, KeySpace, Kind, Note, Posting, ReadSet, RowKey, SideKey, Terms};

/// Sets the count in `sets` to one more than that in `follows`. An absent row counts 0.
#[derive(Clone)]
pub(crate) struct Counting {
    pub(crate) sets: SideKey,
    pub(crate) follows: SideKey,
}

pub(crate) fn side_key(partition: &str, sort: &str) -> SideKey {
    SideKey { partition: partition.to_owned(), sort: sort.to_owned() }
}

fn count_in(rows: &ReadSet, key: &SideKey) -> u64 {
    let row = rows.row(&RowKey::Side(key.clone())).and_then(|row| row.side_row());
    row.map_or(0, |row| row.body["count"].as_u64().unwrap())
}

impl Counting {
    pub(crate) fn on(key: &SideKey) -> Self {
        Self { sets: key.clone(), follows: key.clone() }
    }

    pub(crate) fn under(self, key: &str) -> OwnedRequest {
        OwnedRequest {
            key: Key { space: KeySpace::system(), name: key.to_owned() },
            operation: Box::new(self),
            note: Note::default(),
            created_by: "test".to_owned(),
            request_id: uuid::Uuid::new_v4().to_string(),
            max_amount: None,
        }
    }
}

impl Operation for Counting {
    fn terms(&self) -> Terms {
        Terms::new("counting", Kind::Deposit)
    }

    fn side_keys(&self, _: &ReadSet) -> Vec<SideKey> {
        vec![self.sets.clone(), self.follows.clone()]
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let body = json!({"count": count_in(rows, &self.follows) + 1});
        let void = Posting::record_only(stamp.entry(Kind::Deposit, None));
        Ok(Posting { side_rows: vec![(self.sets.clone(), body)], ..void })
    }
}

impl TestApp {
    pub(crate) async fn count(&self, key: &str, counting: Counting) -> Outcome {
        self.protocol.settle(&counting.under(key).borrowed(), Budget::request(), None).await.outcome
    }

    pub(crate) async fn counted(&self, key: &SideKey) -> u64 {
        count_in(&self.protocol.store.read(&[RowKey::Side(key.clone())]).await.unwrap(), key)
    }
}
