//! An opening: creates an account together with the balance that it had elsewhere.

use super::{Operation, Rejection, Stamp};
use crate::ledger::{
    AccountId, Currency, Key, KeySpace, Kind, Minor, Movement, Posting, ReadSet, Rule, Terms,
};

#[derive(Clone, Debug)]
pub(crate) struct Opening {
    pub(crate) account: AccountId,
    pub(crate) currency: Currency,
    /// May be zero or negative.
    pub(crate) balance: Minor,
    pub(crate) frozen: bool,
    pub(crate) overdraft_limit: Minor,
}

impl Opening {
    /// The `created_by` of an opening whose balance has a history in another system.
    pub(crate) const BY_IMPORT: &str = "import";

    pub(crate) fn new(account: AccountId, currency: Currency, balance: Minor) -> Self {
        Self { account, currency, balance, frozen: false, overdraft_limit: Minor::ZERO }
    }

    pub(crate) fn key(&self) -> Key {
        Self::key_of(&self.account)
    }

    /// One key for each account, so that no account is opened twice by any file.
    pub(crate) fn key_of(account: &AccountId) -> Key {
        KeySpace::system().key(format!("open:{account}"))
    }
}

impl Operation for Opening {
    fn terms(&self) -> Terms {
        Terms::new("opening", Kind::Opening)
            .with("account", &self.account)
            .with("amount", self.balance)
            .with_currency(&self.currency)
            .with_flag("frozen", self.frozen)
            .with_some(
                "overdraft_limit",
                Some(self.overdraft_limit).filter(|it| *it != Minor::ZERO),
            )
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let movement = Movement::credit(&self.account, self.balance, &self.currency);
        let rule = Rule::Open { frozen: self.frozen, overdraft_limit: self.overdraft_limit };
        Ok(Posting::new(stamp.entry(Kind::Opening, movement), rule))
    }
}
