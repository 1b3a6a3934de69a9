//! An expiration: takes what is unheld of a grant off its account, and ends the grant if it has not
//! expired yet. What is held stays, and gets an expiration of its own if it is freed.

use utoipa::ToSchema;

use super::{Declared, Operation, Rejection, Stamp};
use crate::input::{Fields, FromFields, Invalid};
use crate::ledger::{
    Account, AccountRefusal, DeclineCode, EventType, Funding, Grant, Key, KeySpace, Kind, Minor,
    Movement, Permission, Posting, ReadSet, RecordId, Rule, Terms,
};

#[derive(Clone, Debug, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewExpiration, examples(json!({})))]
pub(crate) struct Expiration {
    grant: RecordId,
    /// A client ends the grant now. Otherwise the sweep has found that its time is up.
    #[serde(skip)]
    is_early: bool,
}

impl FromFields for Expiration {
    fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        fields.required("grant").map(Self::early)
    }
}

impl Declared for Expiration {
    const NAME: &str = "expire";
    const SUMMARY: &str = "End a grant now, and take what is unheld of it";
    const PATH: &str = "/api/deposits/{id}/expire";
    const PARENT: Option<&str> = Some("grant");
    const NEEDS: Permission = Permission::Deposit;
    const DECLINES: &[DeclineCode] = &[DeclineCode::GrantNotOpen, DeclineCode::BalanceLimit];
}

impl Expiration {
    pub(crate) fn early(grant: RecordId) -> Self {
        Self { grant, is_early: true }
    }

    /// The sweep's expiration of a grant of `account`, and its key.
    ///
    /// A grant can need many, since credit can be freed into it at any time. Each raises the
    /// account's count of records, so the count makes a key that no earlier one has used.
    pub(crate) fn due(account: &Account, grant: &Grant) -> (Self, Key) {
        let key = KeySpace::system().key(format!("expire:{}:{}", grant.id, account.posted));
        (Self { grant: grant.id, is_early: false }, key)
    }
}

impl Operation for Expiration {
    fn terms(&self) -> Terms {
        Terms::new("expiration", Kind::Expiration)
            .with_parent(self.grant)
            .with_flag("early", self.is_early)
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.grant)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let (deposit, got) =
            stamp.parent(Kind::Deposit, rows).map_err(|_| Rejection::GrantNotFound)?;
        let grant = Grant::made_by(deposit).ok_or(Rejection::GrantNotFound)?;
        // The plan fills in the amount, which only the account knows.
        let movement = Movement::debit(&got.account, Minor::ZERO, &got.currency);
        let entry = stamp.entry(Kind::Expiration, movement);

        let ended_at = match (grant.has_expired(stamp.at), self.is_early) {
            (false, true) => Some(stamp.at),
            (true, false) => grant.rules.expires_at,
            (false, false) if grant.rules.period.is_some() => None,
            (true, true) => return Ok(Posting::decline(entry, DeclineCode::GrantNotOpen)),
            (false, false) => return Err(nothing_to_expire()),
        };
        let posting = Posting::new(entry, Rule::Always)
            .funded(Funding::Expires { grant: grant.id, is_early: self.is_early })
            .updating(deposit, |deposit| deposit.expired_at = ended_at);
        // A client that ends a grant has the outcome in its reply.
        Ok(if self.is_early { posting } else { posting.announced_as(EventType::GrantExpired) })
    }

    fn complete(&self, accepted: &mut Posting) -> Result<(), Rejection> {
        let taken = accepted.keyed.entry.movement.as_ref().map_or(Minor::ZERO, |it| it.amount);
        for deposit in &mut accepted.updates {
            let total = deposit.progress.amount_expired.checked_add(taken);
            deposit.progress.amount_expired = total.ok_or_else(|| {
                Rejection::Damaged(format!("more than any amount has expired of {}", self.grant))
            })?;
        }
        Ok(())
    }

    /// Nobody waits for the sweep's answer, so it stores no decline.
    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        match why {
            AccountRefusal::BalanceLimit if self.is_early => Ok(DeclineCode::BalanceLimit),
            AccountRefusal::NothingToExpire if self.is_early => Ok(DeclineCode::GrantNotOpen),
            AccountRefusal::NothingToExpire => Err(nothing_to_expire()),
            why => Err(Rejection::Damaged(format!("{} cannot expire: {why:?}", self.grant))),
        }
    }
}

fn nothing_to_expire() -> Rejection {
    Rejection::NotApplicable("nothing of the grant is due to expire".to_owned())
}
