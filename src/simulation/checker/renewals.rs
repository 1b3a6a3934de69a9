//! Each period is given once, before anything else that happens in it, and whoever renews the account.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::model::{Account, Model, Purse};
use super::promise::{Judgement, Promise};
use crate::simulation::history::{CalmSweep, History, Record, Terms};

impl<'a> Model<'a> {
    /// Passes the boundaries that come before these records, and demands that no renewal is left out.
    pub(super) fn pass_boundaries_before(&mut self, records: &[Record]) -> Judgement {
        // A decline changes nothing, and is judged by what its account would have once it is renewed.
        for record in records.iter().filter(|record| record.decline_code.is_none()) {
            let Some(Account { purse, .. }) = self.accounts.get_mut(record.account()) else {
                continue;
            };
            purse.end_allowances(record.created_at);
            if record.is_renewal() {
                pass_periods_of(record, purse)?;
            } else if let Some(place) = purse.first_due(record.created_at) {
                let due = &purse.allowances[place];
                return Err(Promise::Renewed.broken(format!("it comes before a renewal: {due:?}")));
            }
        }
        Ok(())
    }

    /// An allowance ends without a record, so only its account's row shows that a faster clock has
    /// ended it. That clock read at most `at`.
    pub(super) fn follow_row(&mut self, account: &str, listed: &[String], at: i64) -> Judgement {
        let purse = &mut self.accounts.get_mut(account).unwrap().purse;
        while let Some(gone) =
            purse.allowances.iter().position(|it| !listed.iter().any(|id| id == it.id))
        {
            let it = &purse.allowances[gone];
            let is_over = it.owed == 0 && it.renews_at().is_none() && it.next_boundary() <= at;
            Promise::Renewed.demands(is_over, || format!("{it:?} has not ended"))?;
            purse.pass_boundary(gone);
        }
        let due = Vec::from_iter(purse.allowances.iter().map(|it| it.id));
        Promise::Renewed.demands(due == listed, || format!("the account should list {due:?}"))
    }
}

/// A renewal gives the period that is due first. It may give later ones with it, if all have ended and
/// the account is left as it would be by one at a time.
fn pass_periods_of(renewal: &Record, purse: &mut Purse<'_>) -> Judgement {
    let (now, broken) = (renewal.created_at, |why: String| Promise::Renewed.broken(why));
    let place = purse.first_due(now).ok_or_else(|| broken("no period is due".to_owned()))?;
    let ends_at = renewal.details.grant.and_then(|rules| rules.expires_at).unwrap_or_default();
    if purse.allowances[place].owed == 0 {
        purse.pass_boundary(place);
    }
    while purse.allowances[place].renews_at().is_some_and(|next| next < ends_at && ends_at <= now) {
        purse.pass_boundary(place);
    }
    let due = purse.allowances[place].renewal(renewal.account());
    let is_due = (due.grant, &due.movement) == (renewal.details.grant, &renewal.movement);
    Promise::Renewed.demands(is_due, || format!("the period that is due gives {due:?}"))
}

/// Periods that were given as one must leave what they would have left one by one.
pub(super) fn check_missed_periods(
    record: &Record,
    before: &Model<'_>,
    after: &Model<'_>,
) -> Judgement {
    if !record.gives_missed_periods() {
        return Ok(());
    }
    let [due, left] = [before, after].map(|model| {
        let purse = model.accounts[record.account()].purse.renewed(record.created_at);
        let mut credit = BTreeMap::<_, i64>::new();
        for grant in purse.grants.listed().filter(|grant| grant.usable(record.created_at) > 0) {
            *credit.entry(grant.allowance).or_default() += grant.usable(record.created_at);
        }
        (credit, purse.overage)
    });
    Promise::Renewed.demands(due == left, || format!("it leaves {left:?}, and not {due:?}"))
}

/// A sweep that met no fault has renewed every account, however quiet.
pub(super) fn check_sweeps(history: &History, states: &[Rc<Model<'_>>]) -> Judgement {
    for CalmSweep { writes, began_at } in &history.calm_sweeps {
        for (id, Account { purse, .. }) in &states[*writes.end()].accounts {
            Promise::Renewed.demands(purse.first_due(*began_at).is_none(), || {
                format!("the sweep of writes {writes:?} left {id} with {:?}", purse.allowances)
            })?;
        }
    }
    Ok(())
}

/// The first of these times, and each until the last at which the clock alone changes what a read shows.
pub(super) fn moments(purse: &Purse<'_>, [first, last]: [i64; 2]) -> Vec<i64> {
    let expiries = purse.grants.listed().filter_map(|grant| grant.expires_at);
    let mut moments = Vec::from_iter(expiries.filter(|at| (first..=last).contains(at)));
    let (mut purse, mut next) = (purse.clone(), Some(first));
    while let Some(now) = next.filter(|now| *now <= last) {
        moments.push(now);
        purse = purse.renewed(now).into_owned();
        next = purse.allowances.iter().map(|it| it.next_boundary()).min();
    }
    moments
}

/// Whether a reply has the account's zone, and its allowances as a payment would find them.
pub(super) fn shows_allowances(body: &Value, purse: &Purse<'_>, now: i64) -> bool {
    let millis =
        |time: &Value| Some(time.as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond());
    let shown = body["allowances"].as_array().into_iter().flatten().map(|it| {
        let times = ["starts_at", "until", "renews_at"].map(|name| millis(&it[name]));
        json!([it["name"], it["amount"], it["every"], it["rollover"], it["priority"], times])
    });
    let renewed = purse.renewed(now);
    let due = renewed.allowances.iter().filter_map(|it| {
        let (name, Terms { amount, every, starts_at, until, rollover, priority }) = it.schedule?;
        let times = [Some(starts_at), until, it.renews_at()].map(|at| Some(at? / 1_000));
        Some(json!([name, amount, every, rollover, priority, times]))
    });
    body["time_zone"] == purse.zone() && shown.eq(due)
}
