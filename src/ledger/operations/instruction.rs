//! An instruction: a payment or a deposit that a webhook asks for, in place of an API call.

use serde::{Deserialize, Serialize};

use super::{Debit, Deposit, Operation, Rejection, Stamp};
use crate::ledger::{
    AccountId, Amount, Currency, GrantRequest, Kind, Posting, Price, ReadSet, SideKey, Spenders,
    Terms,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Instruction {
    /// As it was sent. It alone gives the terms, which are those of the same API call.
    pub(crate) asked: DebitOrDeposit,
    /// After the source's settings and an operator's corrections.
    pub(crate) run: DebitOrDeposit,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DebitOrDeposit {
    /// A debit or a deposit.
    pub(crate) kind: Kind,
    pub(crate) account: AccountId,
    pub(crate) amount: Amount,
    pub(crate) currency: Currency,
    pub(crate) overdraw: bool,
    pub(crate) grant: Option<GrantRequest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) spenders: Option<Spenders>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) price: Option<Price>,
}

impl From<Debit> for DebitOrDeposit {
    fn from(Debit { account, amount, currency, overdraw, spenders }: Debit) -> Self {
        Self {
            kind: Kind::Debit,
            account,
            amount,
            currency,
            overdraw,
            grant: None,
            spenders,
            price: None,
        }
    }
}

impl From<Deposit> for DebitOrDeposit {
    fn from(Deposit { account, amount, currency, grant, price }: Deposit) -> Self {
        Self {
            kind: Kind::Deposit,
            account,
            amount,
            currency,
            overdraw: false,
            grant,
            spenders: None,
            price,
        }
    }
}

impl DebitOrDeposit {
    fn operation(&self) -> Box<dyn Operation> {
        let Self { kind, account, amount, currency, overdraw, grant, spenders, price } =
            self.clone();
        match kind {
            Kind::Deposit => Box::new(Deposit { account, amount, currency, grant, price }),
            _ => Box::new(Debit { account, amount, currency, overdraw, spenders }),
        }
    }
}

impl Operation for Instruction {
    fn terms(&self) -> Terms {
        self.asked.operation().terms()
    }

    fn counters(&self) -> Vec<SideKey> {
        self.run.operation().counters()
    }

    fn may_touch(&self, rows: &ReadSet) -> Vec<AccountId> {
        self.run.operation().may_touch(rows)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        self.run.operation().decide(stamp, rows)
    }
}
