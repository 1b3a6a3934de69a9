//! An amendment: changes an account's settings, once, and leaves a record of who did and why.

use super::{Operation, Rejection, Stamp};
use crate::ledger::{AccountId, Amendment, Kind, Posting, ReadSet, Rule, Terms};

#[derive(Clone, Debug)]
pub(crate) struct AmendAccount {
    pub(crate) account: AccountId,
    pub(crate) amendment: Amendment,
}

impl Operation for AmendAccount {
    fn terms(&self) -> Terms {
        let Amendment { frozen, overdraft_limit, low_balance, metadata, time_zone } =
            &self.amendment;
        Terms::new("amendment", Kind::Amendment)
            .with("account", &self.account)
            .with_some("frozen", *frozen)
            .with_some("overdraft_limit", overdraft_limit.map(|limit| limit.0))
            .with_some("low_balance", *low_balance)
            .with_some("time_zone", time_zone.as_ref())
            .with_some("account_metadata", metadata.as_ref().map(|pairs| serde_json::json!(pairs)))
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        Ok(Posting::new(
            stamp.amendment(),
            Rule::Amend(self.account.clone(), self.amendment.clone()),
        ))
    }
}
