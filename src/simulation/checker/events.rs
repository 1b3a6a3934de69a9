//! An event is stored if and only if its cause is, by the same call.
//!
//! - Each crossing, each expiry and each provider's movement has one event.
//! - A crossing has the model's balance, threshold, record and sequence, also in the middle of a
//!   group, a batch or a split.
//! - A top-up is asked for just when `top_ups` says, with the model's `available`.
//! - A reminder is due, states what is left of its grant, and is that grant's only one. A calm sweep
//!   leaves none unwritten.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use super::facts;
use super::limits::LIMIT_REACHED;
use super::model::Model;
use super::promise::{CLOCKS_DIFFER, Judgement, Promise, Violation};
use super::top_ups::TopUps;
use crate::simulation::history::{
    CalmSweep, Crossing, Event, GrantLeft, History, Record, Write, short,
};

const REMINDER: &str = "grant.expiring";
const TOP_UP: &str = "top_up.due";

/// An event that a record calls for.
struct Due<'a> {
    kind: &'static str,
    record: &'a Record,
    crossing: Option<Crossing>,
}

/// `states` has the model after each number of writes.
pub(super) fn check(history: &History, states: &[Rc<Model<'_>>]) -> Judgement {
    let mut ids = BTreeSet::new();
    for event in history.events() {
        Promise::Announced
            .demands(ids.insert(&event.id), || format!("{event}: its id is taken"))?;
    }
    // The index of the write that reminded of each grant.
    let mut reminded = BTreeMap::new();
    for call in &history.calls {
        check_call(history, states, call.clone(), &mut reminded)?;
    }
    check_top_ups(history, states)?;
    history.calm_sweeps.iter().try_for_each(|sweep| check_sweep(sweep, states, &reminded))
}

fn check_call<'a>(
    history: &'a History,
    states: &[Rc<Model<'_>>],
    call: Range<usize>,
    reminded: &mut BTreeMap<&'a str, usize>,
) -> Judgement {
    let (mut due, mut stored) = (Vec::new(), Vec::new());
    for index in call.clone() {
        match &history.writes[index] {
            Write::Records(records) => due.extend(caused_by(records, &states[index])),
            Write::Announced(event) if event.kind == REMINDER => {
                let grant = check_reminder(event, &states[index])?;
                let is_first = reminded.insert(grant, index).is_none();
                Promise::Announced.demands(is_first, || format!("{event}: it is the second"))?;
            }
            Write::Announced(event) if ![TOP_UP, LIMIT_REACHED].contains(&&*event.kind) => {
                stored.push(&**event)
            }
            _ => {}
        }
    }

    let broken = |detail: String| Promise::Announced.broken(format!("writes {call:?}: {detail}"));
    for Due { kind, record, crossing } in due {
        let is_it = |event: &&Event| event.kind == kind && event.record.as_ref() == Some(record);
        let missing = || broken(format!("{record} is stored without its {kind}"));
        let event = stored.remove(stored.iter().position(is_it).ok_or_else(missing)?);
        let sums = |it: Option<Crossing>| it.map(|it| (it.balance, it.low_balance));
        let wrong = if sums(event.crossing) != sums(crossing) {
            "balance or threshold"
        } else if event.crossing != crossing {
            "sequence"
        } else if (&*event.account, event.created_at) != (record.account(), record.created_at) {
            "account or time"
        } else {
            continue;
        };
        return Err(broken(format!("{event} has the wrong {wrong}; {crossing:?} is due")));
    }
    stored.first().map_or(Ok(()), |event| Err(broken(format!("{event} has no cause"))))
}

fn check_top_ups(history: &History, states: &[Rc<Model<'_>>]) -> Judgement {
    // Each account's state, after each write that has changed it.
    let mut accounts = BTreeMap::<&str, Vec<(usize, TopUps)>>::new();
    let mut explained = 0;
    for call in &history.calls {
        for (index, write) in call.clone().zip(&history.writes[call.clone()]) {
            let Some(record) = write.records().first() else { continue };
            let Some(account) = states[index + 1].accounts.get(record.account()) else { continue };
            let asking = history.writes[call.clone()].iter().find_map(|write| match write {
                Write::Announced(it) if it.kind == TOP_UP && it.record.as_ref() == Some(record) => {
                    it.shortfall
                }
                _ => None,
            });
            let past = accounts.entry(record.account()).or_insert_with(|| vec![Default::default()]);
            let mut top_ups = past[past.len() - 1].1.clone();
            let due = top_ups.due(record, account);

            // A decline that asks for nothing may rest on any moment of its request.
            let sent = history.possible_authors(record).map(|author| author.writes_before).min();
            let was_quiet = |writes: usize| {
                let (_, then) = past.iter().rfind(|(after, _)| *after <= writes).unwrap();
                states[writes]
                    .accounts
                    .get(record.account())
                    .is_some_and(|it| then.due(record, it).is_none())
            };
            let is_excused = asking.is_none()
                && !record.is_posted()
                && (sent.unwrap_or(index)..=index).any(was_quiet);
            Promise::Announced.demands(asking == due || is_excused, || {
                format!(
                    "write {index}: {record} is stored without its {due:?}, and with {asking:?}"
                )
            })?;
            if record.is_posted() {
                top_ups.note(record);
            }
            asking.into_iter().for_each(|shortfall| top_ups.asked(shortfall, record.created_at));
            past.push((index + 1, top_ups));
            explained += usize::from(asking.is_some());
        }
    }
    let stored = history.events().filter(|event| event.kind == TOP_UP).count();
    Promise::Announced.demands(stored == explained, || format!("a {TOP_UP} has no cause"))
}

/// Each record meets its account as the earlier ones left it, so one split can cross and recross.
fn caused_by<'a>(records: &'a [Record], before: &Model<'_>) -> Vec<Due<'a>> {
    let (mut due, mut sums) = (Vec::new(), BTreeMap::new());
    for record in records.iter().filter(|record| record.is_posted()) {
        due.extend(news_in(record).map(|kind| Due { kind, record, crossing: None }));
        // An import opens its account, with no threshold.
        let Some(account) = before.accounts.get(record.account()) else { continue };
        let (balance, sequence) =
            sums.entry(record.account()).or_insert((account.balance, account.posted));
        let old_balance = *balance;
        *balance += record.movement.balance_change;
        *sequence += 1;
        let Some(low_balance) = account.low_balance else { continue };
        let kind = match (old_balance > low_balance, *balance > low_balance) {
            (true, false) => "balance.low",
            (false, true) => "balance.recovered",
            _ => continue,
        };
        let crossing = Some(Crossing { balance: *balance, low_balance, sequence: *sequence });
        due.push(Due { kind, record, crossing });
    }
    due
}

/// The type of event for a record that the application did not ask for.
fn news_in(record: &Record) -> Option<&'static str> {
    match (&*record.kind, record.key().starts_with("expire:")) {
        ("release", true) => Some("hold.expired"),
        ("expiration", true) => Some("grant.expired"),
        _ => facts::event_type(record),
    }
}

/// Returns the grant's id.
fn check_reminder<'a>(event: &'a Event, model: &Model<'_>) -> Result<&'a str, Violation> {
    let broken = |why: &str| Promise::Announced.broken(format!("{event}: {why}"));
    let GrantLeft { id, unheld, held } = event.grant.as_ref().ok_or_else(|| broken("no grant"))?;
    let grant =
        model.accounts.get(&*event.account).and_then(|account| account.purse.grants.find(id));
    let grant = grant.ok_or_else(|| broken("the account has no such grant"))?;
    if !grant.is_expiring(event.created_at) {
        return Err(broken(&format!("no reminder is due for {grant:?}")));
    }
    if (*unheld, *held) != (grant.unheld(), grant.held) {
        return Err(broken(&format!("it misstates {grant:?}")));
    }
    Ok(id)
}

/// A reminder has no record, so only a sweep that should have written it shows that it is missing.
fn check_sweep(
    CalmSweep { writes, began_at }: &CalmSweep,
    states: &[Rc<Model<'_>>],
    reminded: &BTreeMap<&str, usize>,
) -> Judgement {
    let (before, after) = (&states[*writes.start()], &states[*writes.end()]);
    for (id, account) in &before.accounts {
        for grant in account.purse.grants.listed().filter(|grant| grant.is_expiring(*began_at)) {
            // A sweep whose clock is ahead may have found that the time for a reminder was over.
            let later = after.accounts[id].purse.grants.find(grant.id).unwrap();
            let is_owed = later.is_expiring(began_at + CLOCKS_DIFFER);
            let was_written = reminded.get(grant.id).is_some_and(|index| index < writes.end());
            Promise::Announced.demands(was_written || !is_owed, || {
                format!("the sweep of writes {writes:?} left {} unreminded", short(grant.id))
            })?;
        }
    }
    Ok(())
}
