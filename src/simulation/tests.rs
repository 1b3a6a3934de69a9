//! The simulator's runs, and the proof that its checker can fail.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

use super::checker::{
    Promise, Violation, check_cash, check_deliveries, check_facts, check_plans, check_writes,
};
use super::history::{
    CAPPED_CLIENT, Deed, Fact, History, News, Post, Record, Request, Return, Sale, Write,
};
use super::runs::{Run, SHORT_HISTORIES, Tally, run, seeds, storm_without};
use super::simulated::Guard;

const FIXED_SEEDS: usize = 4;
/// A change to the product shifts every history, so a test goes on until it has what it needs.
const MOST_SEEDS: usize = SHORT_HISTORIES as usize;
/// A removed guard that so many histories miss is as good as unwatched.
const SEEDS_TO_CATCH: Range<u64> = 0..60;
/// Fewer may miss a rare outcome by chance.
const SEEDS_THAT_REACH_EVERYTHING: u64 = 100;

const UNASKED: (Promise, &str) = (Promise::Balanced, "no request should have written this");

/// The histories of the first seeds. Each is played once, for whichever test asks first.
fn finished_runs() -> impl Iterator<Item = &'static Run> {
    static RUNS: [OnceLock<Run>; MOST_SEEDS] = [const { OnceLock::new() }; MOST_SEEDS];
    (0..).zip(&RUNS).map(|(seed, slot)| slot.get_or_init(|| run(seed)))
}

#[track_caller]
fn assert_reached_everything(tally: &Tally) {
    let missed = tally.missed();
    assert!(missed.is_empty(), "{tally}\nthese seeds never reached {missed:?}; run more of them");
}

#[test]
fn the_fixed_seeds_keep_every_promise_and_reach_every_fault_exit_and_outcome() {
    let mut tally = Tally::default();
    for (played, run) in (1..).zip(finished_runs()) {
        assert!(run.verdict.is_ok(), "\n{run}");
        tally = tally.plus(run.tally.clone());
        if played >= FIXED_SEEDS && tally.missed().is_empty() {
            break;
        }
    }
    println!("{tally}");
    assert_reached_everything(&tally);
}

#[test]
#[ignore = "runs the seeds in PAYONCE_SEEDS, as docs/simulation.md shows"]
fn chosen_seeds_keep_every_promise() {
    let chosen = seeds::chosen().expect(seeds::USAGE);
    if chosen.end == chosen.start + 1 {
        let run = run(chosen.start);
        println!("{run}");
        return assert_eq!(run.verdict, Ok(()));
    }
    let started = Instant::now();
    let tally = seeds::run_all(chosen.clone(), 1, run);
    println!("seeds {chosen:?} kept every promise, in {:.0?}\n{tally}", started.elapsed());
    if chosen.end - chosen.start >= SEEDS_THAT_REACH_EVERYTHING {
        assert_reached_everything(&tally);
    }
}

#[test]
fn one_seed_gives_the_same_history_twice() {
    let [first, second] = [&run(1), finished_runs().nth(1).unwrap()].map(Run::to_string);
    assert!(first.lines().count() > 100);
    assert_eq!(first.lines().zip(second.lines()).find(|(one, other)| one != other), None);
    assert_eq!(first.len(), second.len());
}

/// Finds a history that the guard's removal spoils in each expected way. A removal may spoil others
/// in other ways, and those show less clearly that it was the cause.
#[track_caller]
fn assert_caught_as(guard: Guard, mut expected: Vec<(Promise, &str)>) {
    let mut findings = Vec::new();
    for seed in SEEDS_TO_CATCH {
        let Err(violation) = storm_without(guard, seed) else { continue };
        expected.retain(|(promise, because)| {
            violation.promise != *promise || !violation.detail.contains(because)
        });
        findings.push((seed, violation));
        if expected.is_empty() {
            return println!("{findings:#?}");
        }
    }
    panic!("no history showed the removal as {expected:?}; the findings: {findings:#?}");
}

#[track_caller]
fn assert_caught(guard: Guard, promise: Promise, because: &str) {
    assert_caught_as(guard, vec![(promise, because)]);
}

#[test]
fn without_the_records_condition_a_key_pays_twice() {
    assert_caught(Guard::RecordIsAbsent, Promise::Once, "the key had a record");
}

/// No money moves twice. What the checker sees is a claim deleted by someone who does not hold it.
#[test]
fn without_the_owner_check_in_the_release_a_replaced_owner_frees_the_new_claim() {
    assert_caught(Guard::OwnerInRelease, Promise::Fenced, "freed by");
}

#[test]
fn without_the_shortcuts_condition_a_payment_passes_over_a_rule() {
    assert_caught(Guard::PlainFunds, Promise::Balanced, "no request should have written this");
}

#[test]
fn without_the_accounts_version_balances_grants_and_crossings_are_stale() {
    let stale_grants = (Promise::AccountedFor, "moves the wrong grants");
    let stale_crossing = (Promise::Announced, "balance");
    assert_caught_as(Guard::AccountVersion, vec![UNASKED, stale_grants, stale_crossing]);
}

#[test]
fn without_the_parents_version_racing_children_both_win() {
    assert_caught(Guard::ParentVersion, Promise::Balanced, "no request should have written this");
}

#[test]
fn without_the_versions_of_its_legs_a_transfer_is_refunded_twice() {
    assert_caught(Guard::LegVersions, Promise::Balanced, "transfer_refund_in");
}

#[test]
fn without_the_versions_of_its_counters_a_spender_passes_its_limit() {
    assert_caught(Guard::CounterVersions, Promise::WithinLimits, "it passes");
}

/// This is how the retry of an unfreeze, after a lost reply, would undo someone else's freeze.
#[test]
fn without_a_key_of_its_own_the_servers_retry_applies_a_patch_again() {
    assert_caught(Guard::KeyOfUnkeyedAmendment, Promise::Once, "more often than it was sent");
}

#[test]
fn without_atomicity_a_record_is_stored_that_its_account_refused() {
    assert_caught(Guard::Atomicity, Promise::Balanced, "no request should have written this");
}

#[test]
fn an_event_that_is_written_after_its_commit_is_caught() {
    assert_caught(Guard::EventInCommit, Promise::Announced, "is stored without its");
}

#[test]
fn without_the_events_version_a_sender_undoes_what_another_has_noted() {
    assert_caught(Guard::DispatchVersion, Promise::Fenced, "undoes another sender's");
}

/// No condition guards what the tests below are about. So they change what is said to have happened,
/// in one finished history after another, until the check objects for the expected reason.
#[track_caller]
fn assert_objects(
    check: fn(&History) -> Result<(), Violation>,
    (promise, because): (Promise, &str),
    spoil: impl Fn(&mut History),
) {
    let mut others = Vec::new();
    for run in finished_runs() {
        assert_eq!(run.verdict, Ok(()), "seed {}", run.seed);
        let mut history = run.history.clone();
        spoil(&mut history);
        match check(&history) {
            Err(it) if it.promise == promise && it.detail.contains(because) => return,
            verdict => others.extend(verdict.err()),
        }
    }
    panic!("no history showed it as {promise:?}; other findings: {others:#?}");
}

fn in_each_record(change: impl Fn(&mut Record)) -> impl Fn(&mut History) {
    move |history| {
        for write in &mut history.writes {
            if let Write::Records(records) = write {
                records.iter_mut().for_each(&change);
            }
        }
    }
}

fn in_each_fact(change: fn(&mut Fact)) -> impl Fn(&mut History) {
    move |history| {
        for exchange in &mut history.exchanges {
            if let Request::Deliver(fact) = &mut exchange.request {
                change(fact);
            }
        }
    }
}

#[test]
fn a_batch_that_takes_effect_backwards_is_caught() {
    assert_objects(check_writes, (Promise::InOrder, "out of its turn"), |history| {
        let batches = history.exchanges.iter().filter_map(|exchange| exchange.batch.clone());
        for batch in HashSet::<_>::from_iter(batches) {
            history.exchanges[batch].reverse();
        }
    });
}

#[test]
fn a_refund_that_turns_credit_into_cash_or_cash_into_credit_is_caught() {
    let assert_caught = |because, spoil: fn(&mut Record)| {
        let of_refunds = in_each_record(|record| {
            if record.kind == "refund" {
                spoil(record);
            }
        });
        assert_objects(check_cash, (Promise::NotCash, because), of_refunds);
    };
    assert_caught("more cash than came in", |refund| refund.details.grant_changes.clear());
    assert_caught("not its net cash", |refund| {
        let of_grants = refund.details.grant_changes.iter().map(|change| change.balance_change);
        refund.movement.balance_change = of_grants.sum();
    });
}

#[test]
fn a_record_that_loses_its_reference_or_passes_a_max_amount_is_caught() {
    let without_reference = in_each_record(|record| record.details.reference = None);
    assert_objects(check_writes, (Promise::Balanced, "its reference"), without_reference);
    let by_capped_client = in_each_record(|record| record.created_by = CAPPED_CLIENT.to_owned());
    assert_objects(check_writes, (Promise::Balanced, "max_amount"), by_capped_client);
}

#[test]
fn a_delivery_that_never_ends_or_is_given_up_at_once_is_caught() {
    for (status, because) in [("pending", "neither delivered nor failed"), ("failed", "too soon")] {
        assert_objects(check_deliveries, (Promise::Announced, because), |history| {
            history.listings.clear();
            history.writes.retain(|write| !matches!(write, Write::Deleted { .. }));
            for write in &mut history.writes {
                if let Write::Dispatched { deliveries, .. } = write {
                    deliveries.iter_mut().for_each(|delivery| delivery.status = status.to_owned());
                }
            }
        });
    }
}

#[test]
fn a_post_that_is_refused_untrue_early_or_wrongly_signed_is_caught() {
    let assert_caught = |spoil: fn(&mut Post), because| {
        let of_posts = |history: &mut History| history.posts.iter_mut().for_each(spoil);
        assert_objects(check_writes, (Promise::Announced, because), of_posts);
    };
    assert_caught(|post| post.is_acknowledged = false, "it got no 2xx");
    assert_caught(|post| post.body = b"{}".into(), "it misstates");
    assert_caught(|post| post.writes_before = 0, "no stored event has its id");
    assert_caught(|post| post.sent_at += 3_600_000_000, "not signed");
    assert_caught(|post| post.body.push(b' '), "not signed");
}

#[test]
fn a_record_that_is_not_what_its_provider_said_is_caught() {
    let assert_caught =
        |expected, spoil| assert_objects(check_facts, expected, in_each_fact(spoil));
    assert_caught(UNASKED, |fact| {
        if let Sale::Subscription { period_end, .. } = &mut fact.payment.sale {
            *period_end += 1;
        }
    });
    assert_caught(UNASKED, |fact| {
        if let Sale::Paddle { tax } = &mut fact.payment.sale {
            *tax += 1;
        }
    });
    // Before the import. An operator's acts are about the same payments.
    assert_objects(check_facts, UNASKED, |history| {
        in_each_fact(|fact| fact.payment.paid_at = 0)(history);
        history.acts.iter_mut().for_each(|act| act.fact.payment.paid_at = 0);
    });
    assert_caught((Promise::FollowsProvider, "no choice of"), |fact| {
        if let News::Regained { part, .. } = &mut fact.news {
            *part /= 2;
        }
    });
    assert_caught((Promise::FollowsProvider, ""), |fact| {
        if fact.news == News::Appealed {
            fact.news = News::Undone(Return::Dispute);
        }
    });
}

#[test]
fn a_record_that_is_not_what_its_operator_said_is_caught() {
    for deed in [Deed::Dismiss, Deed::AS_IT_IS] {
        let of_acts = |history: &mut History| history.acts.iter_mut().for_each(|it| it.deed = deed);
        assert_objects(check_facts, UNASKED, of_acts);
    }
}

#[test]
fn a_plan_that_gives_or_takes_other_than_its_invoices_say_is_caught() {
    let an_earlier_upgrade = in_each_fact(|fact| {
        if let Sale::Plan { plan, .. } = &mut fact.payment.sale {
            plan.upgraded_at.iter_mut().for_each(|at| *at -= 12 * 60 * 60);
        }
    });
    assert_objects(check_plans, (Promise::FollowsProvider, "its line gives"), an_earlier_upgrade);

    let assert_caught = |expected, spoil: fn(&mut Record)| {
        assert_objects(check_plans, expected, in_each_record(spoil));
    };
    assert_caught((Promise::FollowsProvider, "taken, and not"), |record| {
        if record.is_for_unused_time() && record.share() > 0 {
            record.movement.amount += 1;
            record.movement.balance_change -= 1;
        }
    });
    assert_caught((Promise::AccountedFor, "has not ended"), |record| {
        if record.kind == "expiration" {
            record.created_at = 0;
        }
    });
    assert_caught((Promise::Renewed, "is not due"), |record| {
        if record.is_renewal() {
            record.movement.amount *= 12;
            record.movement.balance_change *= 12;
        }
    });
}
