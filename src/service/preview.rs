//! What a request would do, by the same plan that would commit it. Nothing is written.

use super::Service;
use crate::ledger::operations::{Rejection, Request, Stamp};
use crate::ledger::plan::{Capacity, Change, Unread, Verdict, plan};
use crate::ledger::{Account, Entry, ReadSet};
use crate::store::StoreError;

#[derive(Clone, Debug)]
pub(crate) struct Preview {
    /// The record that the key would get, which may be a decline.
    pub(crate) record: Entry,
    /// Each account that would change, before and after.
    pub(crate) accounts: Vec<(Account, Account)>,
}

impl Service {
    /// True of the ledger as it was read just now, provided that the request's key is unused.
    pub(crate) async fn preview(
        &self,
        request: &Request<'_>,
    ) -> Result<Result<Preview, Rejection>, StoreError> {
        let (stamp, mut rows) = (Stamp::new(request, self.clock().now()), ReadSet::default());
        // A step at a time, so that what allowances have due does not show as the request's effect.
        let mut commit = loop {
            match plan(&[stamp], &rows, Capacity::ONE_STEP) {
                Ok(commit) if commit.verdicts.is_empty() && !commit.is_empty() => {
                    commit.apply_to(&mut rows);
                }
                Ok(commit) => break commit,
                Err(Unread(keys)) => rows.update(self.read(keys).await?),
            }
        };
        let before_and_after = |Change { read, written, .. }: &Change| {
            Some((read.as_ref()?.account()?.clone(), written.as_ref()?.account()?.clone()))
        };
        let accounts = commit.changes.iter().filter_map(before_and_after).collect();
        match commit.verdicts.pop() {
            Some(Verdict::New(record) | Verdict::Taken(record)) => {
                Ok(Ok(Preview { record, accounts }))
            }
            Some(Verdict::Rejected(why)) => Ok(Err(why)),
            None => Err(StoreError::Fatal("a request could not be previewed".to_owned())),
        }
    }
}
