//! A reversal: a refund failed or a dispute was won, so the account gets back what it lost, or a
//! part of that. Each unit goes back where it came from.

use super::{Money, Operation, Rejection, Report, Stamp, never_declined};
use crate::ledger::{
    AccountRefusal, DeclineCode, Entry, EventType, Funding, Key, Kind, Leg, Minor, Movement, Part,
    Posting, ReadSet, RecordId, Rule, Source, Terms,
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

impl Giving {
    /// It undoes the return from its end, so that what stays taken is what a smaller one would have.
    fn funding(&self, undone: &Entry) -> Funding {
        let Portion { after, amount } = self.portion;
        let Some(deposit) = undone.parent.filter(|_| undone.details.returns_a_grant) else {
            return by_its_own_record(undone, after, amount);
        };
        Funding::Reverses { grant: deposit, amount, others: Vec::new() }
    }
}

/// A return of cash took only cash, unless it is of format 2. That took its own grant, then what had
/// expired of that, then cash, and last the other grants, which paid any debt.
fn by_its_own_record(undone: &Entry, after: Minor, amount: Minor) -> Funding {
    let is_own = |part: &Part| part.grant().is_some() && part.grant() == undone.parent;
    let expired = undone.details.expired_part;
    let mut taken = undone.spending();
    taken.extend(expired.map(|it| Part { source: Source::Grant(it.grant), amount: it.amount }));
    taken.sort_by_key(|part| (!is_own(part), part.source != Source::Cash));

    let (own, others): (Vec<_>, Vec<_>) =
        Part::undoing(&taken, after, amount).into_iter().partition(is_own);
    let of_own = Leg::total(own.iter().map(|part| part.amount));
    match own.first().and_then(Part::grant).zip(of_own) {
        Some((grant, amount)) => Funding::Reverses { grant, amount, others },
        None => Funding::Refunds(others),
    }
}

impl Operation for Giving {
    fn terms(&self) -> Terms {
        self.said.terms()
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.undone)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let (undone, lost) = stamp.parent(self.said.kind, rows)?;
        let movement = Movement::credit(&lost.account, self.portion.amount, &lost.currency);
        let entry = stamp.entry(Kind::Reversal, movement);
        let mut entry = self.said.report.added_to(entry, self.regained.as_ref());
        entry.details.returns_a_grant = undone.entry.details.returns_a_grant;
        let posting = Posting::new(entry, Rule::Always).funded(self.funding(&undone.entry));
        Ok(posting.announced_as(EventType::ProviderReversed))
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        Err(never_declined(why))
    }
}
