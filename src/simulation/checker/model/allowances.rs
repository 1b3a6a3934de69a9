//! One allowance, and the period that it is in. Times are in microseconds.

use super::line::Line;
use crate::simulation::history::{Every, GrantRules, Period, Terms};

#[derive(Clone, Debug)]
pub(crate) struct Allowance<'a> {
    /// Of the record that started it.
    pub(crate) id: &'a str,
    /// Its name and its terms as they were last set. `None` for a period of a subscription, which is
    /// an allowance that is never renewed.
    pub(crate) schedule: Option<(&'a str, Terms)>,
    pub(super) current: Option<Current>,
    /// What it must give before anything else happens to its account.
    pub(crate) owed: i64,
    pub(super) room: i64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Current {
    pub(super) ends_at: i64,
    pub(super) priority: u8,
    /// What it began with, and the highest amount that has been set during it.
    pub(super) gives: Option<(Every, i64)>,
}

impl Allowance<'_> {
    /// Its next boundary, which may be its first or its last.
    pub(crate) fn next_boundary(&self) -> i64 {
        self.current.map_or_else(|| self.schedule.unwrap().1.starts_at, |current| current.ends_at)
    }

    pub(crate) fn renews_at(&self) -> Option<i64> {
        let (_, terms) = self.schedule?;
        Some(self.next_boundary()).filter(|next| terms.is_in_force(*next))
    }

    pub(super) fn begin(&mut self, terms: Terms, ends_at: i64) {
        let gives = Some((terms.every, terms.amount));
        self.current = Some(Current { ends_at, priority: terms.priority, gives });
        self.owed += terms.amount;
    }

    /// The deposit of what it owes.
    pub(crate) fn renewal(&self, account: &str) -> Line<'static> {
        let Current { ends_at, priority, .. } = self.current.unwrap();
        let (expires_at, period) = (Some(ends_at), Some(Period { ends_at }));
        let grant = Some(GrantRules { priority, expires_at, remind_at: None, period });
        Line { grant, ..Line::new("deposit", account, self.owed, self.owed, 0) }
    }
}

impl Terms {
    pub(super) fn is_in_force(&self, at: i64) -> bool {
        self.until.is_none_or(|until| at < until)
    }
}
