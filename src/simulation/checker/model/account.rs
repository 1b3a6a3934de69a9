//! One account of the model, and what it can spend.

use super::budgets::Budgets;
use super::purse::Purse;

#[derive(Clone, Debug, Default)]
pub(crate) struct Account<'a> {
    pub(crate) foreign: bool,
    pub(crate) balance: i64,
    pub(crate) held: i64,
    pub(crate) escrow: i64,
    pub(crate) overdraft_limit: i64,
    pub(crate) frozen: bool,
    pub(crate) low_balance: Option<i64>,
    /// How many records have been posted to it.
    pub(crate) posted: u64,
    /// Of the last patch, which is all that the workload puts in an account's metadata.
    pub(crate) serial: Option<&'a str>,
    pub(crate) purse: Purse<'a>,
    pub(crate) budgets: Budgets<'a>,
}

impl Account<'_> {
    pub(crate) fn available(&self, now: i64) -> i64 {
        let purse = self.purse.renewed(now);
        let cash_debt = (self.escrow - purse.cash).max(0) - purse.overage;
        // The renewals that are due may pay overage.
        let transferable = self.transferable() + purse.cash - self.purse.cash;
        match purse.grants.usable(now) {
            0 => transferable,
            usable => usable + transferable + (cash_debt - self.overdraft_limit).max(0),
        }
    }

    pub(crate) fn unheld_cash(&self) -> i64 {
        self.balance - self.held - self.purse.grants.unheld()
    }

    pub(crate) fn transferable(&self) -> i64 {
        self.unheld_cash() + self.overdraft_limit
    }
}
