//! The simulator's runs, and the proof that its checker can fail.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Instant;

use super::checker::{Promise, check_cash, check_deliveries, check_facts, check_writes};
use super::history::{Deed, Fact, History, News, Post, Record, Request, Return, Sale, Write};
use super::runs::{Run, Tally, run, run_storm, seeds};
use super::simulated::Guard;

const FIXED_SEEDS: Range<u64> = 16..20;
/// A change to the product shifts every history, so a few more may be needed to reach everything.
const SPARE_SEEDS: Range<u64> = 20..60;
/// A removed guard that so many histories miss is as good as unwatched.
const SEEDS_TO_CATCH: Range<u64> = 0..60;

fn run_all(seeds: Range<u64>) -> Tally {
    seeds::run_all(seeds, 1, run)
}

#[track_caller]
fn assert_reached_everything(tally: &Tally) {
    let missed = tally.missed();
    assert!(missed.is_empty(), "{tally}\nthese seeds never reached {missed:?}; run more of them");
}

#[test]
fn the_fixed_seeds_keep_every_promise_and_reach_every_fault_exit_and_outcome() {
    let mut tally = run_all(FIXED_SEEDS);
    for seed in SPARE_SEEDS {
        if !tally.missed().is_empty() {
            tally = tally.plus(run_all(seed..seed + 1));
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
    let tally = run_all(chosen.clone());
    println!("seeds {chosen:?} kept every promise, in {:.0?}\n{tally}", started.elapsed());
    assert_reached_everything(&tally);
}

#[test]
fn one_seed_gives_the_same_history_twice() {
    let [first, second] = [run(1), run(1)].map(|run| run.to_string());
    assert!(first.lines().count() > 100);
    assert_eq!(first.lines().zip(second.lines()).find(|(one, other)| one != other), None);
    assert_eq!(first.len(), second.len());
}

/// Finds a history that the guard's removal spoils in the expected way. A removal may spoil others
/// in other ways, and those show less clearly that it was the cause.
#[track_caller]
fn assert_caught(guard: Guard, promise: Promise, because: &str) {
    let mut others = Vec::new();
    for seed in SEEDS_TO_CATCH {
        let Err(violation) = run_storm(seed, Some(guard)).verdict else { continue };
        if violation.promise == promise && violation.detail.contains(because) {
            return println!("seed {seed}: {violation:?}\nother findings: {others:#?}");
        }
        others.push((seed, violation));
    }
    panic!("no history showed the removal as {promise:?}; other findings: {others:#?}");
}

#[test]
fn without_the_records_condition_a_key_pays_twice() {
    assert_caught(Guard::RecordIsAbsent, Promise::Once, "the key had a record");
}

/// No condition keeps a batch in order, so this changes what the clients are said to have sent.
#[test]
fn a_batch_that_takes_effect_backwards_is_caught() {
    let caught = SEEDS_TO_CATCH.into_iter().find_map(|seed| {
        let mut history = run_storm(seed, None).history;
        let batches = history.exchanges.iter().filter_map(|exchange| exchange.batch.clone());
        for batch in HashSet::<_>::from_iter(batches) {
            history.exchanges[batch].reverse();
        }
        check_writes(&history).err()
    });
    assert_eq!(caught.map(|violation| violation.promise), Some(Promise::InOrder));
}

/// No condition keeps credit from becoming cash, so this changes what the refunds are said to have done.
#[test]
fn a_refund_that_turns_credit_into_cash_or_cash_into_credit_is_caught() {
    type Spoil = fn(&mut Record);
    let into_cash: Spoil = |refund| refund.details.grant_changes.clear();
    let into_nothing: Spoil = |refund| {
        let of_grants = refund.details.grant_changes.iter().map(|change| change.balance_change);
        refund.movement.balance_change = of_grants.sum();
    };
    let mut uncaught =
        vec![(into_cash, "more cash than came in"), (into_nothing, "not its net cash")];
    for seed in SEEDS_TO_CATCH {
        let mut history = run(seed).history;
        let writes = history.writes.clone();
        uncaught.retain(|(spoil, because)| {
            history.writes.clone_from(&writes);
            for write in &mut history.writes {
                if let Write::Records(records) = write {
                    records.iter_mut().filter(|it| it.kind == "refund").for_each(spoil);
                }
            }
            !check_cash(&history).is_err_and(|violation| violation.detail.contains(because))
        });
        if uncaught.is_empty() {
            return;
        }
    }
    panic!("{} spoiled histories were never caught", uncaught.len());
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
fn without_the_accounts_version_a_record_is_planned_on_a_stale_balance() {
    assert_caught(Guard::AccountVersion, Promise::Balanced, "no request should have written this");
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
fn without_the_accounts_version_a_record_takes_from_stale_grants() {
    assert_caught(Guard::AccountVersion, Promise::AccountedFor, "moves the wrong grants");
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
fn without_the_accounts_version_a_crossing_is_missed_or_misstated() {
    assert_caught(Guard::AccountVersion, Promise::Announced, "balance");
}

#[test]
fn without_the_events_version_a_sender_undoes_what_another_has_noted() {
    assert_caught(Guard::DispatchVersion, Promise::Fenced, "undoes another sender's");
}

/// This changes what the senders are said to have noted.
#[test]
fn a_delivery_that_never_ends_or_is_given_up_at_once_is_caught() {
    let mut history = run_storm(FIXED_SEEDS.start, None).history;
    history.writes.retain(|write| !matches!(write, Write::Deleted { .. }));
    for (status, because) in [("pending", "neither delivered nor failed"), ("failed", "too soon")] {
        for write in &mut history.writes {
            if let Write::Dispatched { deliveries, .. } = write {
                deliveries.iter_mut().for_each(|delivery| delivery.status = status.to_owned());
            }
        }
        let violation = check_deliveries(&history).unwrap_err();
        assert!(violation.detail.contains(because), "{violation:?}");
    }
}

/// No condition guards a post, so this changes what the destinations are said to have seen.
#[test]
fn a_post_that_is_refused_untrue_early_or_wrongly_signed_is_caught() {
    let mut history = run_storm(FIXED_SEEDS.start, None).history;
    let posts = history.posts.clone();
    let mut assert_caught = |spoil: fn(&mut Post), because: &str| {
        history.posts.clone_from(&posts);
        history.posts.iter_mut().for_each(spoil);
        let violation = check_writes(&history).unwrap_err();
        assert_eq!(violation.promise, Promise::Announced);
        assert!(violation.detail.contains(because), "{violation:?}");
    };
    assert_caught(|post| post.is_acknowledged = false, "it got no 2xx");
    assert_caught(|post| post.body = b"{}".into(), "it misstates");
    assert_caught(|post| post.writes_before = 0, "no stored event has its id");
    assert_caught(|post| post.sent_at += 3_600_000_000, "not signed");
    assert_caught(|post| post.body.push(b' '), "not signed");
}

/// No condition guards the reading of an event, so this changes what was said to be sent and asked.
#[test]
fn a_record_that_is_not_what_its_provider_or_operator_said_is_caught() {
    fn in_each_fact(history: &mut History, change: fn(&mut Fact)) {
        for exchange in &mut history.exchanges {
            if let Request::Deliver(fact) = &mut exchange.request {
                change(fact);
            }
        }
    }
    type Spoil = fn(&mut History);
    let mut uncaught: Vec<(&str, Spoil)> = vec![
        ("a longer period", |history| {
            in_each_fact(history, |fact| {
                if let Sale::Subscription { period_end, .. } = &mut fact.payment.sale {
                    *period_end += 1;
                }
            })
        }),
        ("more tax", |history| {
            in_each_fact(history, |fact| {
                if let Sale::Paddle { tax } = &mut fact.payment.sale {
                    *tax += 1;
                }
            })
        }),
        ("a smaller part", |history| {
            in_each_fact(history, |fact| {
                if let News::Regained { part, .. } = &mut fact.news {
                    *part /= 2;
                }
            })
        }),
        ("an appeal that was never made", |history| {
            in_each_fact(history, |fact| {
                if fact.news == News::Appealed {
                    fact.news = News::Undone(Return::Dispute);
                }
            })
        }),
        ("paid before the import", |history| {
            in_each_fact(history, |fact| fact.payment.paid_at = 0)
        }),
        ("only dismissals", |history| {
            history.acts.iter_mut().for_each(|act| act.deed = Deed::Dismiss)
        }),
        ("no dismissals", |history| {
            history.acts.iter_mut().for_each(|act| act.deed = Deed::AS_IT_IS)
        }),
    ];
    for seed in SEEDS_TO_CATCH {
        let Run { mut history, verdict, .. } = run(seed);
        assert_eq!(verdict, Ok(()), "seed {seed}");
        let requests = Vec::from_iter(history.exchanges.iter().map(|it| it.request.clone()));
        let deeds = Vec::from_iter(history.acts.iter().map(|act| act.deed));
        uncaught.retain(|(_, spoil)| {
            history
                .exchanges
                .iter_mut()
                .zip(&requests)
                .for_each(|(it, was)| it.request = was.clone());
            history.acts.iter_mut().zip(&deeds).for_each(|(act, was)| act.deed = *was);
            spoil(&mut history);
            check_facts(&history).is_ok()
        });
        if uncaught.is_empty() {
            return;
        }
    }
    panic!("never caught: {:?}", Vec::from_iter(uncaught.iter().map(|(name, _)| name)));
}
