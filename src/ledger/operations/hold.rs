//! A hold: reserves funds until it is captured, released or expires.

use std::time::Duration;

use super::{Declared, LIMITED_SPENDING, Operation, Rejection, Stamp};
use crate::input::{Invalid, Seconds, request};
use crate::ledger::{
    AccountId, Amount, Counter, Currency, DeclineCode, Entry, Funding, HoldEnd, Kind, Minor,
    Movement, Permission, Posting, ReadSet, Record, Reservation, Rule, SideKey, Spenders, Status,
    Terms,
};

const DEFAULT_LIFETIME: Lifetime = Seconds(7 * 24 * 60 * 60);

pub(super) type Lifetime = Seconds<{ Reservation::LONGEST_SECONDS }>;

request! {
    #[schema(as = NewHold, examples(json!({"account": "demo", "amount": 500, "currency": "USD"})))]
    pub(crate) struct Hold {
        account: AccountId,
        amount: Amount,
        currency: Currency,
        /// Seconds until the hold expires.
        #[schema(inline)]
        expires_in: Lifetime = DEFAULT_LIFETIME,
        /// Makes it escrow: it reserves no grant, and is captured into `legs`. Needs the permission
        /// `transfer`.
        cash_only: bool = false,
        spenders: Option<Spenders>,
    }
}

impl Declared for Hold {
    const NAME: &str = "hold";
    const SUMMARY: &str = "Reserve money";
    const PATH: &str = "/api/holds";
    const BATCH_TYPES: &[&str] = &["hold"];
    const NEEDS: Permission = Permission::Pay;
    const DECLINES: &[DeclineCode] = LIMITED_SPENDING;

    fn also_needs(&self) -> impl IntoIterator<Item = Permission> {
        self.cash_only.then_some(Permission::Transfer)
    }

    fn check(&self) -> Result<(), Invalid> {
        if self.cash_only && self.spenders.as_ref().is_some_and(|spenders| !spenders.is_empty()) {
            let cause = "is not for a `cash_only` hold, which no limit counts; remove one of them";
            return Err(Invalid::new(cause).within("spenders"));
        }
        Ok(())
    }
}

impl Operation for Hold {
    fn terms(&self) -> Terms {
        let chosen = (self.expires_in != DEFAULT_LIFETIME).then_some(self.expires_in.0);
        Terms::new("hold", Kind::Hold)
            .with_account("account", &self.account)
            .with_amount(Some(self.amount))
            .with_currency(&self.currency)
            .with_flag("cash_only", self.cash_only)
            .with_spenders(self.spenders.as_ref())
            .with_shown("expires_in", chosen, |it| {
                Some(it.expires_at?.since(it.created_at).as_secs().to_string())
            })
    }

    fn counters(&self) -> Vec<SideKey> {
        self.spenders.iter().flat_map(|spenders| Counter::keys(&self.account, spenders)).collect()
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let movement = reserving(&self.account, self.amount.minor(), &self.currency);
        let mut entry = Entry {
            status: Status::Held,
            expires_at: Some(stamp.at.plus(Duration::from_secs(self.expires_in.0.into()))),
            ..stamp.entry(Kind::Hold, movement)
        };
        entry.details.cash_only = self.cash_only;
        entry.details.spenders = self.spenders.clone().unwrap_or_default();
        let funding = if self.cash_only { Funding::Cash } else { Funding::GrantsFirst };
        Ok(Posting::new(entry, Rule::Spend).funded(funding))
    }
}

pub(super) fn reserving(account: &AccountId, amount: Minor, currency: &Currency) -> Movement {
    let debit = Movement::debit(account, amount, currency);
    Movement { balance_change: Minor::ZERO, held_change: amount, ..debit }
}

/// The hold that an operation names, in whatever state it is.
pub(super) struct NamedHold<'a> {
    pub(super) record: &'a Record,
    pub(super) account: &'a AccountId,
    pub(super) currency: &'a Currency,
    pub(super) reserved: Reservation,
}

impl<'a> NamedHold<'a> {
    pub(super) fn by(stamp: &Stamp<'_>, rows: &'a ReadSet) -> Result<Self, Rejection> {
        let (record, Movement { account, currency, .. }) = stamp.parent(Kind::Hold, rows)?;
        let damaged = || Rejection::Damaged(format!("the hold {} has no expiry", record.entry.id));
        Ok(Self { record, account, currency, reserved: record.reservation().ok_or_else(damaged)? })
    }

    pub(super) fn is_escrow(&self) -> bool {
        self.record.entry.details.cash_only
    }

    pub(super) fn is_held(&self) -> bool {
        self.record.progress.status == Status::Held
    }

    /// Past its time it can still be released, and nothing else.
    pub(super) fn is_open(&self, stamp: &Stamp<'_>) -> bool {
        self.is_held() && stamp.at < self.reserved.expires_at
    }

    pub(super) fn child(&self, mut entry: Entry) -> Entry {
        entry.details.cash_only = self.is_escrow();
        entry.details.spenders = self.record.entry.details.spenders.clone();
        entry
    }

    /// Declines an attempt on a hold that is not open, and notes why it is not.
    pub(super) fn not_open(&self, mut attempt: Entry) -> Posting {
        let Record { entry, progress } = self.record;
        let at = match progress.status {
            Status::Held | Status::Expired => Some(self.reserved.expires_at),
            Status::Declined => Some(entry.created_at),
            _ => progress.closed_at,
        };
        attempt.details.hold_end = Some(HoldEnd { status: progress.status, at });
        Posting::decline(attempt, DeclineCode::HoldNotOpen)
    }

    /// The record that gives back all that it reserves.
    pub(super) fn freeing(&self, stamp: &Stamp<'_>) -> Entry {
        let held = reserving(self.account, self.reserved.amount, self.currency);
        self.child(stamp.entry(Kind::Release, Movement { held_change: -held.amount, ..held }))
    }

    /// Ends it and takes nothing, which nothing about the account can stop.
    pub(super) fn releasing(&self, by: Entry, status: Status) -> Posting {
        let posting =
            Posting::new(by, Rule::Always).funded(Funding::FromHold(self.reserved.clone()));
        self.ended_by(posting, status)
    }

    pub(super) fn ended_by(&self, posting: Posting, status: Status) -> Posting {
        let closed_at = Some(posting.keyed.entry.created_at);
        posting.updating(self.record, |hold| (hold.status, hold.closed_at) = (status, closed_at))
    }

    /// Only the account knows which grants a record reaches, so [`note_reservation`] finishes this.
    pub(super) fn changed_by(&self, posting: Posting) -> Posting {
        posting.updating(self.record, |_| ())
    }
}

/// Adds the key's record to what its hold reserves, if that stays open.
pub(super) fn note_reservation(accepted: &mut Posting) -> Result<(), Rejection> {
    for hold in accepted.updates.iter_mut().filter(|it| it.progress.status == Status::Held) {
        let after = hold.reservation().and_then(|before| before.after(&accepted.keyed.entry));
        let damaged =
            || Rejection::Damaged(format!("{} does not match its account", hold.entry.id));
        hold.progress.details.reservation = Some(Box::new(after.ok_or_else(damaged)?));
    }
    Ok(())
}
