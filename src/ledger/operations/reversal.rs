//! A reversal: a refund failed or a dispute was won, so the account gets back what it lost, or a
//! part of that. Each unit goes back where it came from.

use super::refund::{MOST_GRANTS, back_into_grants};
use super::{Money, Operation, Rejection, Report, Stamp, never_declined};
use crate::ledger::{
    AccountRefusal, DeclineCode, Entry, EventType, ExpiredPart, Key, Kind, Minor, Movement,
    Posting, ReadSet, RecordId, Rule, Terms,
};

#[derive(Clone, Debug)]
pub(crate) struct Reversal {
    pub(crate) report: Report,
    /// The key and kind of the return.
    pub(crate) undoes: Key,
    pub(crate) kind: Kind,
    pub(crate) regained: Regained,
}

/// How much of a return an event says has come back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Regained {
    All,
    /// This much, beside whatever other events report.
    Part(Money),
    /// This much, including whatever earlier events reported.
    SoFar(Money),
}

/// What one reversal gives back, of its return's share and in the account's units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Portion {
    /// What earlier reversals gave.
    pub(crate) after: Minor,
    pub(crate) amount: Minor,
}

impl Regained {
    pub(crate) fn money(&self) -> Option<&Money> {
        match self {
            Self::All => None,
            Self::Part(money) | Self::SoFar(money) => Some(money),
        }
    }
}

impl Reversal {
    pub(crate) fn terms(&self) -> Terms {
        let terms = Terms::new("reversal", Kind::Reversal)
            .with("id", self.undoes.record_id())
            .with("provider_id", &self.report.id);
        match &self.regained {
            Regained::SoFar(money) => money.added_to(terms),
            // Format 1 had these without their amount, and a fingerprint never changes.
            Regained::All | Regained::Part(_) => terms,
        }
    }

    /// `regained` is the same portion in the provider's units.
    pub(crate) fn giving(
        &self,
        portion: Portion,
        regained: Option<Money>,
        undone: RecordId,
    ) -> impl Operation + use<> {
        Giving { said: self.clone(), undone, portion, regained }
    }
}

#[derive(Clone)]
struct Giving {
    said: Reversal,
    undone: RecordId,
    portion: Portion,
    regained: Option<Money>,
}

/// Where a part of a return's share came from.
#[derive(Clone, Copy)]
enum Origin {
    Grant(RecordId),
    Ordinary,
    /// It had expired of this grant, and so was not taken.
    Expired(RecordId),
}

impl Giving {
    /// Undoes the return from its end, so that what stays taken is what a smaller return would
    /// have taken. A return takes its own grant, then what has expired of that, then ordinary
    /// money, and last the other grants that pay the debt which it leaves.
    fn parts(&self, undone: &Entry) -> Vec<(Origin, Minor)> {
        let Some(lost) = &undone.movement else { return Vec::new() };
        let from_grants = undone.details.grant_changes.iter().rev();
        let (own, others): (Vec<_>, Vec<_>) = from_grants
            .map(|change| (Origin::Grant(change.id), -change.balance_change.get()))
            .partition(|(from, _)| matches!(from, Origin::Grant(id) if Some(*id) == undone.parent));
        let granted = own.iter().chain(&others).map(|(_, taken)| *taken);
        let ordinary = (Origin::Ordinary, granted.fold(lost.amount.get(), i64::saturating_sub));
        let expired = undone.details.expired_part;
        let expired = expired.map(|part| (Origin::Expired(part.grant), part.amount.get()));

        let first = self.portion.after.get();
        let last = first + self.portion.amount.get();
        let (mut parts, mut start) = (Vec::new(), 0_i64);
        for (origin, taken) in others.into_iter().chain([ordinary]).chain(expired).chain(own) {
            let end = start.saturating_add(taken.max(0));
            let part = Minor::try_from(end.min(last) - start.max(first)).ok();
            parts.extend(part.filter(|part| *part > Minor::ZERO).map(|part| (origin, part)));
            start = end;
        }
        parts
    }
}

impl Operation for Giving {
    fn terms(&self) -> Terms {
        self.said.terms()
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.undone)
    }

    fn reads(&self, known: &ReadSet) -> Vec<RecordId> {
        let parts = known.record(self.undone).map(|it| self.parts(&it.entry)).unwrap_or_default();
        let grants = parts.into_iter().filter_map(|(origin, _)| match origin {
            Origin::Grant(id) | Origin::Expired(id) => Some(id),
            Origin::Ordinary => None,
        });
        grants.chain([self.undone]).collect()
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let (undone, lost) = stamp.parent(self.said.kind, rows)?;
        let (mut grants, mut expired_part) = (Vec::new(), None);
        for (origin, amount) in self.parts(&undone.entry) {
            match origin {
                Origin::Grant(id) => grants.push((id, amount)),
                Origin::Ordinary => {}
                Origin::Expired(grant) => expired_part = Some(ExpiredPart { grant, amount }),
            }
        }
        if grants.len() > MOST_GRANTS {
            let cause = format!("it would go back into more than {MOST_GRANTS} grants");
            return Err(Rejection::NotApplicable(cause));
        }
        let damaged = || Rejection::Damaged(format!("{} does not fit its grant", self.undone));
        let not_taken = expired_part.map_or(Minor::ZERO, |part| part.amount);
        let amount = self.portion.amount.checked_sub(not_taken).ok_or_else(damaged)?;

        let movement = Movement::credit(&lost.account, amount, &lost.currency);
        let entry = stamp.entry(Kind::Reversal, movement);
        let mut entry = self.said.report.added_to(entry, self.regained.as_ref());
        entry.details.expired_part = expired_part;
        let posting = Posting::new(entry, Rule::Always).announced_as(EventType::ProviderReversed);
        let posting = back_into_grants(posting, grants, rows)?;
        let Some(ExpiredPart { grant, amount }) = expired_part else { return Ok(posting) };

        // This return no longer counts that expired credit as taken, so a later return may.
        let deposit = rows.record(grant).ok_or_else(damaged)?;
        let rest = deposit.progress.amount_refunded.checked_sub(amount);
        let rest = rest.filter(|rest| *rest >= Minor::ZERO).ok_or_else(damaged)?;
        Ok(posting.updating(deposit, |deposit| deposit.amount_refunded = rest))
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        Err(never_declined(why))
    }
}
