//! A hold: reserves funds until it is captured, released or expires.

use std::time::Duration;

use super::{Declared, Operation, Rejection, SPENDING, Stamp};
use crate::input::{Seconds, request};
use crate::ledger::{
    AccountId, Amount, Currency, DeclineCode, Entry, Funding, HoldEnd, Kind, Minor, Movement,
    Permission, Posting, ReadSet, Record, Rule, Status, Terms,
};

const DAY_SECONDS: u32 = 24 * 60 * 60;
const DEFAULT_LIFETIME: Lifetime = Seconds(7 * DAY_SECONDS);

type Lifetime = Seconds<{ 30 * DAY_SECONDS }>;

request! {
    #[schema(as = NewHold, examples(json!({"account": "demo", "amount": 500, "currency": "USD"})))]
    pub(crate) struct Hold {
        account: AccountId,
        amount: Amount,
        currency: Currency,
        /// Seconds until the hold expires.
        #[schema(inline)]
        expires_in: Lifetime = DEFAULT_LIFETIME,
    }
}

impl Declared for Hold {
    const NAME: &str = "hold";
    const SUMMARY: &str = "Reserve money";
    const PATH: &str = "/api/holds";
    const BATCH_TYPE: Option<&str> = Some("hold");
    const NEEDS: Permission = Permission::Pay;
    const DECLINES: &[DeclineCode] = SPENDING;
}

impl Operation for Hold {
    fn terms(&self) -> Terms {
        let chosen = (self.expires_in != DEFAULT_LIFETIME).then_some(self.expires_in.0);
        Terms::new("hold", Kind::Hold)
            .with_account("account", &self.account)
            .with_amount(Some(self.amount))
            .with_currency(&self.currency)
            .with_shown("expires_in", chosen, |it| {
                Some(it.expires_at?.since(it.created_at).as_secs().to_string())
            })
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let amount = self.amount.minor();
        let movement = Movement {
            balance_change: Minor::ZERO,
            held_change: amount,
            ..Movement::debit(&self.account, amount, &self.currency)
        };
        let entry = Entry {
            status: Status::Held,
            expires_at: Some(stamp.at.plus(Duration::from_secs(self.expires_in.0.into()))),
            ..stamp.entry(Kind::Hold, movement)
        };
        Ok(Posting::new(entry, Rule::Spend).funded(Funding::GrantsFirst))
    }
}

pub(super) fn has_expired(hold: &Record, stamp: &Stamp<'_>) -> bool {
    hold.entry.expires_at.is_some_and(|expiry| expiry <= stamp.at)
}

/// Declines an attempt to end a hold that is not open, and notes why it is not.
pub(super) fn not_open(Record { entry, progress }: &Record, mut attempt: Entry) -> Posting {
    let at = match progress.status {
        Status::Held | Status::Expired => entry.expires_at,
        Status::Declined => Some(entry.created_at),
        _ => progress.closed_at,
    };
    attempt.details.hold_end = Some(HoldEnd { status: progress.status, at });
    Posting::decline(attempt, DeclineCode::HoldNotOpen)
}

/// The record that gives back all that a hold reserved.
pub(super) fn freeing(held: &Movement, stamp: &Stamp<'_>) -> Entry {
    stamp.entry(Kind::Release, Movement { held_change: -held.amount, ..held.clone() })
}

/// Ends an open hold and takes nothing, which nothing about the account can stop.
pub(super) fn releasing(hold: &Record, by: Entry, status: Status) -> Posting {
    ending(hold, Posting::new(by, Rule::Always), status)
}

/// Makes `by` the posting that ends an open hold.
pub(super) fn ending(hold: &Record, by: Posting, status: Status) -> Posting {
    let closed_at = Some(by.keyed.entry.created_at);
    by.funded(Funding::EndsHold(hold.entry.details.grant_changes.clone()))
        .updating(hold, |hold| (hold.status, hold.closed_at) = (status, closed_at))
}
