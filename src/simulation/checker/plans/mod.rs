//! Subscriptions that go by their lines: `docs/webhooks/subscriptions.md`, as far as it can be
//! stated without a model of each grant.
//!
//! - A payment is deposited once, with its first month, and schedules the rest.
//! - No month is given or expires early, and a calm sweep leaves none due.
//! - A return takes what is scheduled first, and in the end each payment has had just its share taken.
//! - Spending takes only credit. A subscriber owes at most what it has spent, and whatever returns
//!   have taken beyond their payments.
//! - Ended periods keep at most the rollover, and the table has the grants that the records add up to.
//!
//! Which grant a payment takes, whether a decline is deserved and how little rolls over are not judged.

mod due;

use std::collections::BTreeMap;

use serde_json::Value;

use self::due::{Month, months_bought_by, taken_from};
use super::promise::{CLOCKS_DIFFER, GRACE, Judgement, Promise, Violation};
use crate::simulation::history::{History, News, Payment, ROLLOVER, Record, SUBSCRIBERS, Write};

/// What the records of one subscriber add up to.
#[derive(Default)]
struct Books<'a> {
    purchases: Vec<Purchase<'a>>,
    grants: BTreeMap<&'a str, Grant>,
    cash: i64,
    spent: i64,
}

struct Purchase<'a> {
    payment: Payment,
    months: Vec<Month>,
    /// The ids of its deposit, and of the instalments, returns and reversals that follow from that.
    records: Vec<&'a str>,
    given: i64,
    scheduled: i64,
    /// With what had expired or was still scheduled.
    taken: i64,
}

struct Grant {
    balance: i64,
    /// By its invoice.
    month_ends_at: i64,
    /// By its record. That is later for a month that was credited after its end.
    period_ends_at: i64,
}

/// What holds of an unfinished history too.
pub(super) fn check_writes(history: &History) -> Judgement {
    SUBSCRIBERS.into_iter().try_for_each(|account| replay(history, account).map(drop))
}

pub(crate) fn check_plans(history: &History) -> Judgement {
    let swept_at = history.calm_sweeps.last().unwrap().began_at;
    for account in SUBSCRIBERS {
        let books = replay(history, account)?;
        for fact in history.facts_sent(usize::MAX).filter(|it| it.payment.account == account) {
            let is_posted = books.purchases.iter().any(|it| it.payment == fact.payment);
            Promise::FollowsProvider.demands(is_posted, || format!("{fact:?} is lost"))?;
        }
        let mut most_owed = books.spent;
        for purchase @ Purchase { payment, taken, given, scheduled, .. } in &books.purchases {
            let due = taken_from(payment, history);
            Promise::FollowsProvider.demands(*taken == due, || {
                format!("{payment:?} has had {taken} taken, and not {due}")
            })?;
            Promise::Renewed
                .demands(*scheduled == 0 || *given >= purchase.begun_by(swept_at), || {
                    format!("{payment:?} has given only {given}")
                })?;
            most_owed += (taken - purchase.begun_by(i64::MAX)).max(0);
        }
        Promise::NotCash.demands((0..=most_owed).contains(&-books.cash), || {
            format!("{account} has {} in cash, and may owe {most_owed}", books.cash)
        })?;
        let ended = books.grants.values().filter(|it| it.period_ends_at + GRACE <= swept_at);
        let carried: i64 = ended.map(|grant| grant.balance).sum();
        Promise::AccountedFor
            .demands(carried <= ROLLOVER, || format!("{account} carries {carried} over"))?;
    }
    Ok(())
}

/// A subscriber's row has the grants, the overage and the instalments to come that its records leave.
pub(super) fn check_row(history: &History, item: &Value) -> Judgement {
    let books = replay(history, item["id"].as_str().unwrap())?;
    let each = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let stored = each(&item["grants"]);
    let stored =
        stored.iter().map(|it| (it["id"].as_str().unwrap(), it["unheld"].as_i64().unwrap()));
    let due = books.grants.iter().map(|(id, grant)| (*id, grant.balance));
    let is_left = |(_, balance): &(&str, i64)| *balance != 0;
    let allowances = each(&item["details"]["allowances"]);
    let prepaid = allowances.iter().flat_map(|it| each(&it["giver"]["subscription"]["prepaid"]));
    let scheduled: i64 = prepaid.map(|it| it["left"].as_i64().unwrap()).sum();
    let is_right = BTreeMap::from_iter(stored.filter(is_left)).into_iter().eq(due.filter(is_left))
        && item["details"]["overage"].as_i64().unwrap_or(0) == -books.cash
        && scheduled == books.purchases.iter().map(|it| it.scheduled).sum::<i64>();
    Promise::AccountedFor.demands(is_right, || format!("its records do not add up to {item}"))
}

fn replay<'a>(history: &'a History, account: &str) -> Result<Books<'a>, Violation> {
    let mut books = Books::default();
    for call in &history.calls {
        let records = history.writes[call.clone()].iter().flat_map(Write::records);
        let mut records =
            Vec::from_iter(records.filter(|it| it.account() == account && it.is_posted()));
        records.sort_by_key(|record| record.created_at);
        for record in records {
            books.post(record, history, call.start).map_err(|Violation { promise, detail }| {
                promise.broken(format!("writes {call:?} ({record}): {detail}"))
            })?;
        }
    }
    Ok(books)
}

fn follows(holds: bool, otherwise: &str) -> Judgement {
    Promise::FollowsProvider.demands(holds, || otherwise.to_owned())
}

impl<'a> Books<'a> {
    fn post(&mut self, record: &'a Record, history: &History, writes_before: usize) -> Judgement {
        let (amount, changes) = (record.movement.amount, &record.details.grant_changes);
        let of_grants: i64 = changes.iter().map(|change| change.balance_change).sum();
        let of_cash = record.movement.balance_change - of_grants;
        let sign = if ["deposit", "reversal"].contains(&&*record.kind) { 1 } else { -1 };
        let adds_up = record.movement.balance_change == sign * amount;
        Promise::Balanced.demands(adds_up, || "it does not move its amount".to_owned())?;
        match &*record.kind {
            "deposit" if record.is_renewal() => self.give_instalment(record)?,
            "deposit" => self.deposit(record, history, writes_before)?,
            "provider_refund" | "chargeback" | "reversal" => {
                self.take_or_give_back(record, -sign)?
            }
            "debit" if of_cash == 0 => self.spent += amount,
            "expiration" if of_cash == 0 => {
                let is_over = |id: &str| {
                    let grant = self.grants.get(id);
                    grant.is_some_and(|it| it.month_ends_at <= record.created_at + CLOCKS_DIFFER)
                };
                let is_due = changes.iter().all(|change| is_over(&change.id));
                Promise::AccountedFor.demands(is_due, || "its month has not ended".to_owned())?;
            }
            _ => return Err(Promise::Balanced.broken("nothing calls for this".to_owned())),
        }
        self.cash += of_cash;
        for change in changes {
            let is_covered = self.grants.get_mut(&*change.id).is_some_and(|grant| {
                grant.balance += change.balance_change;
                grant.balance >= 0
            });
            Promise::AccountedFor.demands(is_covered, || "it overdraws a grant".to_owned())?;
        }
        Ok(())
    }

    fn deposit(
        &mut self,
        record: &'a Record,
        history: &History,
        writes_before: usize,
    ) -> Judgement {
        let invoice = history.facts_sent(writes_before).find(|fact| {
            (fact.news, fact.payment.account) == (News::Invoiced, record.account())
                && record.key() == format!("paid:{}", fact.payment.id())
        });
        let unknown = || Promise::FollowsProvider.broken("no invoice has that payment".to_owned());
        let payment = invoice.ok_or_else(unknown)?.payment;
        follows(self.purchases.iter().all(|it| it.payment != payment), "it is credited again")?;
        let (months, records) = (months_bought_by(&payment), vec![&*record.id]);
        let (given, scheduled) = (months[0].credits, months[1..].iter().map(|it| it.credits).sum());
        let stated = (record.movement.amount, record.details.amount_scheduled);
        follows(stated == (given, scheduled), &format!("its line gives {given} and {scheduled}"))?;
        self.open_grant(record, months[0].ends_at)?;
        self.purchases.push(Purchase { payment, months, records, given, scheduled, taken: 0 });
        Ok(())
    }

    fn give_instalment(&mut self, record: &'a Record) -> Judgement {
        let purchase = self.join_purchase(record, record.key().split(':').nth(1))?;
        purchase.given += record.movement.amount;
        purchase.scheduled -= record.movement.amount;
        let begun = purchase.begun_by(record.created_at + CLOCKS_DIFFER);
        let is_due = purchase.scheduled >= 0 && purchase.given <= begun;
        Promise::Renewed.demands(is_due, || "that much is not due".to_owned())?;
        let mut months = purchase.months.iter();
        let last = months.find(|it| purchase.begun_by(it.starts_at) >= purchase.given);
        let month_ends_at = last.unwrap().ends_at;
        self.open_grant(record, month_ends_at)
    }

    /// `sign` is 1 for a return, and -1 for a reversal.
    fn take_or_give_back(&mut self, record: &'a Record, sign: i64) -> Judgement {
        let purchase = self.join_purchase(record, record.parent.as_deref())?;
        purchase.taken += sign * (record.share() + record.details.amount_scheduled);
        purchase.scheduled -= sign * record.details.amount_scheduled;
        follows(purchase.scheduled >= 0 && purchase.taken >= 0, "there is not that much")?;
        let takes_a_grant = record.is_return() && record.share() > 0;
        follows(!takes_a_grant || purchase.scheduled == 0, "it passes over what is scheduled")
    }

    /// Counts the record to the purchase that has `origin`.
    fn join_purchase(
        &mut self,
        record: &'a Record,
        origin: Option<&str>,
    ) -> Result<&mut Purchase<'a>, Violation> {
        let has_origin = |it: &&mut Purchase<'_>| it.records.iter().any(|id| Some(*id) == origin);
        let unknown = || Promise::FollowsProvider.broken("it follows from no payment".to_owned());
        let purchase = self.purchases.iter_mut().find(has_origin).ok_or_else(unknown)?;
        purchase.records.push(&record.id);
        Ok(purchase)
    }

    fn open_grant(&mut self, deposit: &'a Record, month_ends_at: i64) -> Judgement {
        let period = deposit.details.grant.and_then(|rules| rules.period);
        let period_ends_at = period.map_or(0, |period| period.ends_at);
        let latest = month_ends_at.max(deposit.created_at + GRACE + CLOCKS_DIFFER);
        self.grants.insert(&deposit.id, Grant { balance: 0, month_ends_at, period_ends_at });
        let ends_in_time = (month_ends_at..=latest).contains(&period_ends_at);
        follows(ends_in_time, &format!("its month ends at {month_ends_at}, not {period_ends_at}"))
    }
}

impl Purchase<'_> {
    /// The credits of the months that have begun. The first is given at once.
    fn begun_by(&self, time: i64) -> i64 {
        let later = self.months[1..].iter().filter(|month| month.starts_at <= time);
        self.months[0].credits + later.map(|month| month.credits).sum::<i64>()
    }
}
