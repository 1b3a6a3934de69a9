//! The records of what a provider has reported: a deposit, a return, a reversal, or a dismissal.
//!
//! The inbox works out how much is due. It has already happened at the provider, so it is never
//! declined, and a return may overdraw the account.

use std::time::Duration;

use super::adjustment::adjusting;
use super::{Money, Operation, ProviderReport, Rejection, Stamp, declined_or_rejected};
use crate::ledger::{
    Account, AccountRefusal, DeclineCode, Entry, EventType, Funding, Grant, GrantRequest, Grants,
    Kind, Minor, Movement, PaidPeriod, Part, Posting, Prepaid, Price, ReadSet, RecordId, Rule,
    Source, Status, Terms,
};

/// How long a grant lasts, if an earlier release parked it with an expiry that has passed.
const GRACE: Duration = Duration::from_secs(3 * 24 * 60 * 60);

#[derive(Clone)]
pub(crate) struct Reported {
    /// The event's, whatever an operator has corrected.
    pub(crate) terms: Terms,
    pub(crate) report: Option<ProviderReport>,
    /// The provider's sum that the record stands for.
    pub(crate) money: Option<Money>,
    /// On that sum.
    pub(crate) tax: Option<Minor>,
    pub(crate) change: Change,
    pub(crate) is_for_unused_time: bool,
    pub(crate) is_correction: bool,
}

#[derive(Clone)]
pub(crate) enum Change {
    Deposit {
        movement: Movement,
        grant: Option<GrantRequest>,
        price: Option<Price>,
    },
    /// A deposit that pays for a period. `movement` has the first instalment.
    Period {
        movement: Movement,
        period: PaidPeriod,
        price: Option<Price>,
    },
    /// A return that takes `share` off a deposit's last instalments, which have made `grants` so far.
    Withholding {
        kind: Kind,
        deposit: RecordId,
        grants: u32,
        share: Minor,
    },
    /// A reversal of that, by `prepaid.left`.
    Restoring {
        kind: Kind,
        undone: RecordId,
        prepaid: Prepaid,
    },
    /// A refund or a chargeback, which takes `share` of a deposit.
    Return {
        kind: Kind,
        deposit: RecordId,
        share: Minor,
    },
    /// Gives back `amount` of a return of this kind, of which earlier reversals gave `after`.
    Reversal {
        kind: Kind,
        undone: RecordId,
        after: Minor,
        amount: Minor,
    },
    /// It follows from no record, as the refund of a payment from before an import does.
    Alone {
        kind: Kind,
        movement: Movement,
    },
    /// A void, in place of a record of this kind.
    Dismissal(Kind),
}

impl Change {
    /// `amount` has a sign only for an adjustment. Otherwise the kind gives the direction.
    pub(crate) fn alone(kind: Kind, account: &Account, amount: Minor) -> Self {
        let takes = matches!(kind, Kind::Debit | Kind::ProviderRefund | Kind::Chargeback);
        let movement = if takes { Movement::debit } else { Movement::credit };
        Self::Alone { kind, movement: movement(&account.id, amount, &account.currency) }
    }

    /// What it credits at once, if it is a payment's deposit.
    pub(crate) fn deposited(&self) -> Option<Minor> {
        match self {
            Self::Deposit { movement, .. } | Self::Period { movement, .. } => Some(movement.amount),
            _ => None,
        }
    }
}

pub(crate) fn is_dismissal(entry: &Entry) -> bool {
    entry.status == Status::Void && entry.provider.is_none()
}

impl Reported {
    fn entry(&self, stamp: &Stamp<'_>, kind: Kind, movement: Movement) -> Entry {
        let mut entry = stamp.entry(kind, movement);
        entry.details.is_for_unused_time = self.is_for_unused_time && kind == Kind::ProviderRefund;
        (entry.details.provider_tax, entry.details.is_correction) = (self.tax, self.is_correction);
        if let Change::Deposit { price, .. } | Change::Period { price, .. } = &self.change {
            entry = entry.priced(price.as_ref());
        }
        match &self.report {
            Some(report) => report.added_to(entry, self.money.as_ref()),
            None => entry,
        }
    }

    /// A record that changes only what is still to come.
    fn rescheduling(&self, stamp: &Stamp<'_>, kind: Kind, on: &Movement, amount: Minor) -> Posting {
        let mut entry =
            self.entry(stamp, kind, Movement::credit(&on.account, Minor::ZERO, &on.currency));
        (entry.details.amount_scheduled, entry.details.returns_a_grant) = (amount, true);
        Posting::new(entry, Rule::Always)
    }

    /// The change was worked out for a payment that has not made this grant yet.
    fn next_instalment(&self) -> Option<RecordId> {
        let (Change::Withholding { deposit, grants, .. }
        | Change::Restoring { prepaid: Prepaid { deposit, grants, .. }, .. }) = self.change
        else {
            return None;
        };
        Some(Prepaid::key_of(deposit, grants.saturating_add(1)).record_id())
    }

    fn posting(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        Ok(match &self.change {
            Change::Deposit { movement, grant: Some(grant), .. } => {
                let mut rules = grant.rules_at(stamp.at);
                let lasting = |end| if end <= stamp.at { stamp.at.plus(GRACE) } else { end };
                rules.expires_at = rules.expires_at.map(lasting);
                Posting::granting(self.entry(stamp, Kind::Deposit, movement.clone()), rules)
            }
            Change::Deposit { movement, grant: None, .. } => {
                Posting::new(self.entry(stamp, Kind::Deposit, movement.clone()), Rule::Always)
            }
            Change::Period { movement, period, .. } => {
                let mut entry = self.entry(stamp, Kind::Deposit, movement.clone());
                entry.details.amount_scheduled = period.later();
                Posting::new(entry, Rule::Always)
                    .funded(Funding::NewPeriod(Box::new(period.clone())))
            }
            Change::Withholding { kind, deposit, share, .. } => {
                let (_, got) = stamp.parent(Kind::Deposit, rows)?;
                self.rescheduling(stamp, *kind, got, *share).funded(Funding::Withholds(*deposit))
            }
            Change::Restoring { kind, prepaid, .. } => {
                let (_, lost) = stamp.parent(*kind, rows)?;
                let restored = Box::new(Prepaid { credited_at: stamp.at, ..prepaid.clone() });
                self.rescheduling(stamp, Kind::Reversal, lost, prepaid.left)
                    .funded(Funding::Restores(restored))
            }
            Change::Return { kind, share, .. } => {
                let (deposit, got) = stamp.parent(Kind::Deposit, rows)?;
                let movement = Movement::debit(&got.account, *share, &got.currency);
                let (mut entry, grant) =
                    (self.entry(stamp, *kind, movement), Grant::made_by(deposit));
                entry.details.returns_a_grant = grant.is_some();
                let funding = grant.map_or(Funding::Cash, |grant| Funding::Returns(grant.id));
                Posting::new(entry, Rule::Always).funded(funding)
            }
            Change::Reversal { kind, after, amount, .. } => {
                let (undone, lost) = stamp.parent(*kind, rows)?;
                let movement = Movement::credit(&lost.account, *amount, &lost.currency);
                let mut entry = self.entry(stamp, Kind::Reversal, movement);
                entry.details.returns_a_grant = undone.entry.details.returns_a_grant;
                Posting::new(entry, Rule::Always).funded(undoing(&undone.entry, *after, *amount))
            }
            Change::Alone { kind, movement } => {
                let entry = self.entry(stamp, *kind, movement.clone());
                match kind {
                    Kind::Debit => Posting::new(entry, Rule::Spend).funded(Funding::GrantsFirst),
                    Kind::Adjustment => adjusting(entry),
                    _ => Posting::new(entry, Rule::Always),
                }
            }
            Change::Dismissal(kind) => Posting::record_only(stamp.entry(*kind, None)),
        })
    }
}

impl Operation for Reported {
    fn terms(&self) -> Terms {
        match self.change {
            Change::Dismissal(kind) => Terms::new("void", kind),
            _ => self.terms.clone(),
        }
    }

    fn parent(&self) -> Option<RecordId> {
        match self.change {
            Change::Return { deposit, .. } | Change::Withholding { deposit, .. } => Some(deposit),
            Change::Reversal { undone, .. } | Change::Restoring { undone, .. } => Some(undone),
            _ => None,
        }
    }

    fn reads(&self, _: &ReadSet) -> Vec<RecordId> {
        self.parent().into_iter().chain(self.next_instalment()).collect()
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        if self.next_instalment().is_some_and(|id| rows.record(id).is_some()) {
            return Err(Rejection::Outdated);
        }
        let posting = self.posting(stamp, rows)?;
        Ok(match posting.keyed.entry.kind {
            _ if posting.keyed.entry.provider.is_none() => posting,
            Kind::Deposit => posting.announced_as(EventType::ProviderDeposited),
            Kind::Reversal => posting.announced_as(EventType::ProviderReversed),
            Kind::ProviderRefund | Kind::Chargeback => {
                posting.announced_as(EventType::ProviderReturned)
            }
            _ => posting,
        })
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        match self.change {
            Change::Alone { kind: Kind::Debit, .. } => declined_or_rejected(why),
            _ => Err(never_declined(why)),
        }
    }
}

/// What a provider has already done cannot be declined. It waits until the account can take it.
fn never_declined(why: AccountRefusal) -> Rejection {
    match why {
        AccountRefusal::BalanceLimit => {
            Rejection::NotApplicable("the balance would pass 999999999999999 in size".to_owned())
        }
        AccountRefusal::GrantLimit => {
            Rejection::NotApplicable("the account has as many grants as it can".to_owned())
        }
        AccountRefusal::RefundTooWide => Rejection::NotApplicable(format!(
            "it would go back into more than {} grants",
            Grants::MOST_REFUNDED
        )),
        why => Rejection::Damaged(format!("an account refused a provider's event: {why:?}")),
    }
}

/// A reversal undoes its return from the end, so that what stays taken is what a smaller one would have.
fn undoing(undone: &Entry, after: Minor, amount: Minor) -> Funding {
    if let Some(grant) = undone.parent.filter(|_| undone.details.returns_a_grant) {
        return Funding::Reverses { grant, amount, others: Vec::new() };
    }
    // A return of cash took only cash, unless it is of format 2. That took its own grant, then what had
    // expired of that, then cash, and last the other grants, which paid any debt.
    let is_own = |part: &Part| part.grant().is_some() && part.grant() == undone.parent;
    let expired = undone.details.expired_part;
    let mut taken = undone.spending();
    taken.extend(expired.and_then(|it| Part::of(Source::Grant(it.grant), it.amount.get())));
    taken.sort_by_key(|part| (!is_own(part), part.source != Source::Cash));

    let (own, others): (Vec<_>, Vec<_>) =
        Part::undoing(&taken, after, amount).into_iter().partition(is_own);
    let of_own = Minor::checked_sum(own.iter().map(|part| part.amount));
    match own.first().and_then(Part::grant).zip(of_own) {
        Some((grant, amount)) => Funding::Reverses { grant, amount, others },
        None => Funding::Refunds(others),
    }
}
