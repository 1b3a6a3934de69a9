//! Adds up grant changes in bounded memory, however many grants an account has had.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::ledger::{Currency, GrantChange, Grants, RecordId};

/// Read oldest first, a sound history has no more unfinished grants than its account had at once.
/// A scan is in no order, and may have more. A discrepancy then names only the account.
const MOST_NAMED: usize = 10 * Grants::MOST;

/// The sums of all grants, each multiplied by a hash of its grant's id. A grant whose changes add
/// up to nothing leaves no trace. So an account and its records have one checksum if they agree on
/// every grant, those that have left the account included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::jobs::audit) struct Checksum {
    balance: i128,
    held: i128,
}

impl Checksum {
    pub(in crate::jobs::audit) fn of(grants: &Grants) -> Self {
        let mut checksum = Self::default();
        for grant in grants.iter() {
            checksum.add_sums(grant.id, grant.balance(), grant.held.get());
        }
        checksum
    }

    pub(in crate::jobs::audit) fn add(&mut self, change: &GrantChange) {
        self.add_sums(change.id, change.balance_change.get(), change.held_change.get());
    }

    pub(in crate::jobs::audit) fn plus(self, other: Self) -> Self {
        let balance = self.balance.wrapping_add(other.balance);
        Self { balance, held: self.held.wrapping_add(other.held) }
    }

    pub(in crate::jobs::audit) fn add_sums(&mut self, grant: RecordId, balance: i64, held: i64) {
        let mut hasher = DefaultHasher::new();
        grant.hash(&mut hasher);
        // An odd weight cannot turn a wrong sum into zero, even when the product wraps.
        let weight = i128::from(hasher.finish() | 1);
        self.balance = self.balance.wrapping_add(weight.wrapping_mul(balance.into()));
        self.held = self.held.wrapping_add(weight.wrapping_mul(held.into()));
    }
}

/// The balance and held part of each grant that has either, to name the grant when checksums
/// differ. It gives up when there are too many.
#[derive(Debug, Default)]
pub(in crate::jobs::audit) struct ByGrant {
    sums: BTreeMap<RecordId, (i128, i128)>,
    has_given_up: bool,
}

impl ByGrant {
    pub(in crate::jobs::audit) fn unknown() -> Self {
        Self { sums: BTreeMap::new(), has_given_up: true }
    }

    pub(in crate::jobs::audit) fn add(&mut self, change: &GrantChange) {
        if self.has_given_up {
            return;
        }
        let sums = self.sums.entry(change.id).or_default();
        sums.0 += i128::from(change.balance_change.get());
        sums.1 += i128::from(change.held_change.get());
        if *sums == (0, 0) {
            self.sums.remove(&change.id);
        } else if self.sums.len() > MOST_NAMED {
            *self = Self::unknown();
        }
    }

    /// For grants whose checksum differs from their records', and so never empty.
    pub(in crate::jobs::audit) fn differences_from(
        &self,
        stored: &Grants,
        currency: &Currency,
    ) -> Vec<String> {
        let listed = stored.iter().map(|grant| grant.id);
        let ids: BTreeSet<_> = listed.chain(self.sums.keys().copied()).collect();
        let mut problems = Vec::new();
        for id in ids.into_iter().filter(|_| !self.has_given_up) {
            let (balance, held) =
                stored.find(id).map_or((0, 0), |grant| (grant.balance(), grant.held.get()));
            let found = self.sums.get(&id).copied().unwrap_or_default();
            for (verb, stored, found) in [("has", balance, found.0), ("holds", held, found.1)] {
                if i128::from(stored) != found {
                    problems.push(format!(
                        "the grant {id} {verb} {}, but its records add up to {}",
                        currency.in_major_units(stored),
                        currency.in_major_units(found),
                    ));
                }
            }
        }
        if problems.is_empty() {
            problems.push("its grants differ from the sums of their records".to_owned());
        }
        problems
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::KeySpace;

    fn change(grant: usize, balance: i64) -> GrantChange {
        GrantChange {
            id: KeySpace::system().key(grant.to_string()).record_id(),
            balance_change: balance.try_into().unwrap(),
            held_change: 0.try_into().unwrap(),
        }
    }

    #[test]
    fn a_wrong_grant_among_too_many_to_name_is_still_found() {
        let (mut checksum, mut by_grant) = (Checksum::default(), ByGrant::default());
        for balance in [5, -5] {
            for grant in 0..2 * MOST_NAMED {
                checksum.add(&change(grant, balance));
                by_grant.add(&change(grant, balance));
                assert!(by_grant.sums.len() <= MOST_NAMED);
            }
        }
        assert_eq!(checksum, Checksum::of(&Grants::default()));

        checksum.add(&change(1, 1));
        checksum.add(&change(2, -1));

        assert_ne!(checksum, Checksum::of(&Grants::default()));
        assert_eq!(
            by_grant.differences_from(&Grants::default(), &"USD/2".parse().unwrap()),
            ["its grants differ from the sums of their records"]
        );
    }
}
