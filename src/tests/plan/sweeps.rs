//! What an account can spend is the same whether the sweep is on time, late or never runs.
//!
//! `PAYONCE_HISTORIES` sets how many histories to run.

use std::collections::BTreeSet;
use std::time::Duration;

use super::books::{Books, is_of_an_allowance};
use super::dice::{DAY, Dice};
use crate::clock::Timestamp;
use crate::ledger::operations::{Expiration, Request, Stamp};
use crate::ledger::plan::Verdict;
use crate::ledger::{Account, Entry, Kind, Note};

const HISTORIES: u64 = 60;
const REQUESTS: usize = 100;

/// Renews allowances and expires grants. Holds stay, since expiring one does free its funds.
fn sweep(books: &mut Books, now: Timestamp) {
    for id in Vec::from_iter(books.accounts.keys().cloned()) {
        books.keep_up(&id, now);
        for grant in books.accounts[&id].grants.clone().due_by(now) {
            let (expiration, key) = Expiration::due(&books.accounts[&id], grant);
            let (operation, note) = (&expiration, Note::default());
            let request = Request {
                key,
                operation,
                note,
                created_by: "sweep",
                request_id: "",
                max_amount: None,
            };
            assert!(books.run(Stamp::new(&request, now)).new_record().is_some());
        }
    }
}

/// Sweeps at each moment between these two at which anything falls due.
fn sweep_on_time(books: &mut Books, mut now: Timestamp, until: Timestamp) {
    while let Some(due) = books.accounts.values().filter_map(Account::next_due).min()
        && due.at.max(now) <= until
    {
        now = now.max(due.at);
        sweep(books, now);
    }
}

/// What a client learns from its answer. What it takes to end a grant is left to the sweep's timing.
fn answer(verdict: &Verdict) -> impl PartialEq + std::fmt::Debug + use<> {
    let entry = verdict.new_record().filter(|entry| entry.kind != Kind::Expiration);
    entry.map(|it| (it.kind, it.decline_code, it.expires_at.map(Timestamp::seconds)))
}

fn funds(books: &Books, now: Timestamp) -> impl PartialEq + std::fmt::Debug + use<> {
    Vec::from_iter(books.accounts.values().map(|account| {
        let renewed = account.renewed(now);
        let renewals = renewed.schedules().map(|it| it.renews_at().map(Timestamp::seconds));
        (account.available_at(now), renewed.withdrawable(), Vec::from_iter(renewals))
    }))
}

/// The cases in which a late renewal has more to do than to give a grant.
fn hard_cases(books: &Books) -> BTreeSet<&'static str> {
    let mut cases = BTreeSet::new();
    for entry @ Entry { kind, details, .. } in books.records.values().map(|it| &it.entry) {
        let is_of_an_ended_period = |grant| {
            let rules = books.records[grant].entry.details.grant.as_ref();
            rules.and_then(|it| it.period).is_some_and(|it| it.ends_at <= entry.created_at)
        };
        if details.grant_changes.iter().any(|change| is_of_an_ended_period(&change.id)) {
            cases.extend(match kind {
                Kind::Deposit if is_of_an_allowance(entry) => Some("missed periods are given"),
                Kind::Debit if entry.parent.is_some() => Some("earlier credit is captured"),
                Kind::HoldExtension => Some("earlier credit is added to a hold"),
                Kind::Release => Some("earlier credit is released"),
                Kind::Refund => Some("earlier credit is refunded"),
                _ => None,
            });
        }
        let pays_overage = is_of_an_allowance(entry) && details.overage_change.get() < 0;
        cases.extend(pays_overage.then_some("a renewal pays overage"));
    }
    cases
}

#[test]
fn what_an_account_can_spend_does_not_depend_on_when_sweeps_run() {
    let histories = std::env::var("PAYONCE_HISTORIES").map_or(HISTORIES, |it| it.parse().unwrap());
    let mut reached = BTreeSet::new();
    for seed in 0..histories {
        let dice = &mut Dice::new(3 * seed + 1);
        (dice.gives_allowances, dice.is_blind_to_sweeps) = (true, true);
        dice.is_reckless = seed % 4 == 0;
        let mut never = dice.books();
        let (mut on_time, mut late) = (never.clone(), never.clone());
        for number in 0..REQUESTS {
            let before = dice.now.plus(Duration::from_millis(500));
            if dice.rng.u16(..600) == 0 {
                dice.now = dice.now.plus(Duration::from_secs(dice.rng.u64(365..1_100) * DAY));
            }
            let request = dice.request(&never);
            let just_before = request.at.minus(Duration::from_millis(200));
            sweep_on_time(&mut on_time, before, just_before);
            if dice.rng.u8(..3) == 0 {
                sweep(&mut late, before.plus(just_before.since(before) / dice.rng.u32(1..4)));
            }

            let [unswept, swept @ ..] = [&mut never, &mut on_time, &mut late].map(|books| {
                let found = funds(books, request.at);
                (found, answer(&books.run(request)), funds(books, request.at))
            });
            for (swept, when) in std::iter::zip(swept, ["on time", "late"]) {
                assert_eq!(swept, unswept, "seed {seed}, request {number}, swept {when}");
            }
        }
        reached.append(&mut hard_cases(&never));
    }
    let all = [
        "a renewal pays overage",
        "earlier credit is added to a hold",
        "earlier credit is captured",
        "earlier credit is refunded",
        "earlier credit is released",
        "missed periods are given",
    ];
    assert_eq!(Vec::from_iter(reached), all);
}
