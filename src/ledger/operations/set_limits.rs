//! An amendment that replaces a spender's limits.

use super::{Operation, Rejection, Stamp};
use crate::ledger::{
    AccountId, Counter, Kind, Permission, Posting, ReadSet, Rule, SideKey, Spender, SpenderLimits,
    Terms,
};

#[derive(Clone, Debug)]
pub(crate) struct SetLimits {
    pub(crate) account: AccountId,
    pub(crate) spender: Spender,
    pub(crate) limits: SpenderLimits,
}

impl SetLimits {
    pub(crate) const NEEDS: Permission = Permission::Limit;
}

impl Operation for SetLimits {
    fn terms(&self) -> Terms {
        let terms = Terms::new("limits", Kind::Amendment)
            .with("account", &self.account)
            .with("spender", &self.spender);
        self.limits
            .iter()
            .fold(terms, |terms, (window, limit)| terms.with(window.into_str(), limit))
    }

    fn counters(&self) -> Vec<SideKey> {
        match &self.spender {
            Spender::Named(name) => vec![Counter::key(&self.account, name)],
            Spender::Account | Spender::Default(_) => Vec::new(),
        }
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        Ok(Posting::new(stamp.amendment(), Rule::SetLimits(Box::new(self.clone()))))
    }
}
