//! An account's grants, by the rules of `docs/credit.md`, written a second time.

use crate::simulation::history::{GrantChange, GrantRules, Record};

/// Stands for the id of the grant that a deposit makes, which the rules do not decide.
pub(crate) const NEW_GRANT: &str = "new";

/// Every grant that an account has had, in spending order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grants<'a>(Vec<Grant<'a>>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Grant<'a> {
    pub(crate) id: &'a str,
    pub(crate) priority: u8,
    pub(crate) expires_at: Option<i64>,
    remind_at: Option<i64>,
    pub(crate) granted_at: i64,
    pub(crate) balance: i64,
    pub(crate) held: i64,
    /// Some record has found it expired, so it is for a slower clock too.
    found_expired: bool,
    has_expiration: bool,
    pub(crate) expired: i64,
    /// How much of that its returns have counted as taken.
    pub(crate) counted: i64,
    /// What its returns have spent in its place.
    pub(crate) returned_cash: i64,
    pub(crate) returned_overage: i64,
    /// For the credit of a period: its allowance's id, and what its deposit says.
    pub(crate) allowance: Option<&'a str>,
    as_given: Option<GrantRules>,
    /// How many of its allowance's boundaries it has passed.
    pub(crate) boundaries: u32,
    /// What has been cut, and is still to expire.
    pub(crate) lapsed: i64,
}

impl Grant<'_> {
    pub(crate) fn unheld(&self) -> i64 {
        self.balance - self.held
    }

    /// The clock alone never expires the credit of a period.
    pub(crate) fn has_expired(&self, now: i64) -> bool {
        let is_past = self.allowance.is_none() && self.expires_at.is_some_and(|it| it <= now);
        self.found_expired || is_past
    }

    pub(crate) fn usable(&self, now: i64) -> i64 {
        if self.has_expired(now) { 0 } else { self.unheld() - self.lapsed }
    }

    pub(crate) fn period_ends_at(&self) -> Option<i64> {
        Some(self.as_given?.period?.ends_at)
    }

    /// Its reminder's time has come, and there is still something to use.
    pub(crate) fn is_expiring(&self, now: i64) -> bool {
        self.remind_at.is_some_and(|at| at <= now) && self.balance > 0 && !self.has_expired(now)
    }
}

impl<'a> Grants<'a> {
    pub(crate) fn find(&self, id: &str) -> Option<&Grant<'a>> {
        self.0.iter().find(|grant| grant.id == id)
    }

    pub(crate) fn get(&mut self, id: &str) -> &mut Grant<'a> {
        self.0.iter_mut().find(|grant| grant.id == id).unwrap()
    }

    /// Those that an account shows.
    pub(crate) fn listed(&self) -> impl Iterator<Item = &Grant<'a>> {
        self.0.iter().filter(|grant| grant.balance != 0)
    }

    pub(crate) fn usable(&self, now: i64) -> i64 {
        self.0.iter().map(|grant| grant.usable(now)).sum()
    }

    pub(crate) fn unheld(&self) -> i64 {
        self.0.iter().map(Grant::unheld).sum()
    }

    /// How much of an amount falls on each usable grant. It keeps the rest.
    pub(crate) fn shares_of(&self, amount: &mut i64, now: i64) -> Vec<(&'a str, i64)> {
        let shares = self.0.iter().map(|grant| (grant.id, take(amount, grant.usable(now))));
        shares.filter(|(_, share)| *share > 0).collect()
    }

    pub(crate) fn open(
        &mut self,
        id: &'a str,
        rules: GrantRules,
        allowance: Option<&'a str>,
        balance: i64,
        granted_at: i64,
    ) {
        let GrantRules { priority, expires_at, remind_at, .. } = rules;
        self.0.push(Grant {
            id,
            priority,
            expires_at,
            remind_at,
            granted_at,
            balance,
            allowance,
            as_given: allowance.and(Some(rules)),
            ..Grant::default()
        });
        self.sort();
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn of_allowance(&mut self, id: &str) -> impl Iterator<Item = &mut Grant<'a>> {
        self.0.iter_mut().filter(move |grant| grant.allowance == Some(id))
    }

    /// `current` gives the priority and the end of an allowance's current period, unless it has ended.
    pub(crate) fn update_periods(&mut self, current: impl Fn(&str) -> Option<(u8, i64)>) {
        for grant in &mut self.0 {
            let Some((allowance, given)) = grant.allowance.zip(grant.as_given) else { continue };
            match current(allowance).filter(|_| !grant.found_expired) {
                Some((priority, end)) => (grant.priority, grant.expires_at) = (priority, Some(end)),
                // An account keeps nothing of an empty grant, so it comes back as its deposit has it.
                None if grant.balance == 0 => {
                    grant.priority = given.priority;
                    grant.expires_at =
                        if grant.found_expired { grant.expires_at } else { given.expires_at };
                }
                None => {}
            }
        }
        self.sort();
    }

    /// In the order of their ids.
    pub(crate) fn changes_since(&self, before: &Self) -> Vec<GrantChange> {
        let change = |grant: &Grant<'_>| {
            let (balance, held) = before.find(grant.id).map_or((0, 0), |it| (it.balance, it.held));
            let (balance_change, held_change) = (grant.balance - balance, grant.held - held);
            let id = grant.id.to_owned();
            ((balance_change, held_change) != (0, 0)).then_some(GrantChange {
                id,
                balance_change,
                held_change,
            })
        };
        let mut changes = Vec::from_iter(self.0.iter().filter_map(change));
        changes.sort_by(|one, other| one.id.cmp(&other.id));
        changes
    }

    /// Takes in the time of a posted record of the account, whose money has been moved.
    pub(crate) fn note_time_of(&mut self, record: &Record) {
        let now = record.created_at;
        for grant in &mut self.0 {
            let is_ending = record.kind == "expiration" && !record.is_by_an_allowance();
            if is_ending && record.parent.as_deref() == Some(grant.id) {
                // Ending a grant early moves its expiry to that moment.
                grant.expires_at =
                    if grant.has_expired(now) { grant.expires_at } else { Some(now) };
                (grant.has_expiration, grant.found_expired) = (true, true);
            }
            // An account keeps nothing of an empty grant, so then only an expiration is remembered.
            let is_remembered = grant.balance != 0 || grant.has_expiration;
            grant.found_expired = is_remembered && grant.has_expired(now);
        }
        self.sort();
    }

    fn sort(&mut self) {
        self.0.sort_by_key(|it| {
            let period = (it.allowance, it.period_ends_at());
            (it.priority, it.expires_at.unwrap_or(i64::MAX), period, it.granted_at, it.id)
        });
    }
}

/// Takes as much as it can, up to `most`.
pub(crate) fn take(from: &mut i64, most: i64) -> i64 {
    let taken = most.min(*from);
    *from -= taken;
    taken
}
