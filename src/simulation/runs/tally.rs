//! Counts of what histories reached, and what they should have.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::idempotency::Exit;
use crate::simulation::history::{
    CAPPED_CLIENT, Fault, History, Record, Request, WHOLE_ACCOUNT, Write, reference_under,
};

/// Lists the exits, and stops compiling when the protocol gains one.
macro_rules! every_exit {
    ($($exit:ident),+ $(,)?) => {{
        let _ = |exit| match exit { $(Exit::$exit)|+ => () };
        [$(Exit::$exit),+]
    }};
}

const EXITS: &[Exit] = &every_exit![
    NotAdmitted,
    KeyCompleted,
    KeyProcessing,
    ClaimFailed,
    Committed,
    MetOwnCommit,
    PaymentExists,
    Rejected,
    CompletedBeforeRelease,
    Released,
    LeftToLease,
];

/// Every kind of record, every reason for a decline but `grant_limit`, and the cases that have
/// rules of their own.
const OUTCOMES: &[&str] = &[
    "debit",
    "deposit",
    "adjustment",
    "transfer_out",
    "transfer_in",
    "split",
    "transfer_refund_in",
    "transfer_refund_out",
    "insufficient_funds for a transfer's refund",
    "refund_exceeds_payment for a transfer's refund",
    "refund",
    "hold",
    "capture",
    "capture of 0",
    "hold_extension",
    "escrow",
    "capture of escrow",
    "withdrawal",
    "withdrawal_refund",
    "release",
    "expiry",
    "opening",
    "amendment",
    "amendment without a key",
    "provider payment",
    "provider_refund",
    "chargeback",
    "reversal",
    "void",
    "insufficient_funds",
    "account_frozen",
    "account_frozen for a capture",
    "limit_exceeded",
    "balance_limit",
    "refund_exceeds_payment",
    "not_refundable",
    "hold_not_open",
    "capture_exceeds_hold",
    "grant",
    "early end",
    "expiration",
    "grant_not_open",
    "debit, on grants",
    "hold, on grants",
    "hold_extension, on grants",
    "capture, on grants",
    "release, on grants",
    "expiry, on grants",
    "refund, on grants",
    // It reaches a grant only through the overage that it leaves.
    "adjustment, on grants",
    OF_A_GROUP,
    OF_A_BATCH,
    "split, in a batch",
    "transfer_refund_in, in a batch",
    AFTER_A_403,
];
const AFTER_A_403: &str = "any, under a key that had got 403";
const OF_A_GROUP: &str = "any, in a commit of several requests";
const OF_A_BATCH: &str = "any, in a commit of several operations of a batch";

type Case = (&'static str, fn(&Record) -> bool);

/// The records that have rules of their own.
const CASES: &[Case] = &[
    ("a grant that pays overage", |it| it.details.grant.is_some() && it.details.overage_change < 0),
    ("a refund that cancels overage", |it| it.kind == "refund" && it.details.overage_change < 0),
    ("a record that keeps its account's repayments", |it| it.details.repayments.is_some()),
    ("a grant with a price", |it| it.provider.is_none() && it.price() > Some(0)),
    ("a record by the capped client", |it| it.created_by == CAPPED_CLIENT),
    ("an inherited reference", |it| {
        it.details.reference.is_some() && reference_under(it.key()).is_none()
    }),
    ("a spender's capture", |it| it.outcome() == "capture" && !it.details.spenders.is_empty()),
    ("a spender's refund", |it| it.outcome() == "refund" && !it.details.spenders.is_empty()),
    ("a spender's expired hold", |it| it.outcome() == "expiry" && !it.details.spenders.is_empty()),
    ("a decline by the whole account's limit", |it| {
        it.details.limit.as_ref().is_some_and(|limit| limit.spender == WHOLE_ACCOUNT)
    }),
    ("a subscription's period", |it| it.provider.is_some() && it.details.grant.is_some()),
    ("a payment through Paddle", |it| it.is_posted() && it.key().starts_with("paid:txn_")),
    ("a refund of tax alone", |it| {
        it.is_posted()
            && it.created_by == "paddle"
            && it.kind == "provider_refund"
            && it.share() == 0
    }),
    ("a later part of a reversal", |it| it.kind == "reversal" && it.key().starts_with("later:")),
    ("a dispute that is lost after it was won", |it| {
        it.kind == "chargeback" && it.key().starts_with("later:")
    }),
    ("a refund that only its charge has reported", |it| it.key().starts_with("refunded:")),
    ("a return from its own grant", |it| {
        let mut changes = it.details.grant_changes.iter();
        it.is_return() && changes.any(|change| it.parent.as_ref() == Some(&change.id))
    }),
    ("a return of expired credit", |it| it.is_return() && it.expired_part() > 0),
    ("a reversal into a grant", |it| it.kind == "reversal" && !it.details.grant_changes.is_empty()),
    ("an operator's dismissal", Record::is_dismissal),
    ("an operator's deposit", |it| it.is_posted() && it.kind == "deposit" && it.act().is_some()),
    ("an operator's return without a payment", |it| {
        it.is_posted() && it.is_return() && it.parent.is_none()
    }),
];

/// The same for subscribers, whose records count as nothing else.
const PLAN_CASES: &[Case] = &[
    ("a plan's month", |it| it.provider.is_some() && it.kind == "deposit" && !schedules(it)),
    ("a plan's year", |it| it.kind == "deposit" && schedules(it)),
    ("a plan's instalment", Record::is_renewal),
    ("a plan's expired credit", |it| it.kind == "expiration"),
    ("a payment from a plan", |it| it.kind == "debit" && it.is_posted()),
    ("a plan's unused time", Record::is_for_unused_time),
    ("a plan's refund", |it| it.kind == "provider_refund" && !it.is_for_unused_time()),
    ("a plan's chargeback", |it| it.kind == "chargeback"),
    ("a return of a plan's expired credit", |it| it.is_return() && it.expired_part() > 0),
    ("a return of a plan's spent credit", |it| it.is_return() && it.details.overage_change > 0),
    ("a return of a plan's later months", |it| it.is_return() && schedules(it)),
    ("a reversal into a plan's later months", |it| it.kind == "reversal" && schedules(it)),
];

fn schedules(record: &Record) -> bool {
    record.details.amount_scheduled > 0
}

/// Every type of event, the crossings that are hard to get right, and each fate of a delivery.
const EVENTS: &[&str] = &[
    "balance.low",
    "balance.recovered",
    "grant.expiring",
    "grant.expired",
    "hold.expired",
    "provider.deposited",
    "provider.returned",
    "provider.reversed",
    "top_up.due",
    "limit.reached",
    CROSSING_IN_A_GROUP,
    CROSSING_IN_A_BATCH,
    CROSSING_BY_A_LEG,
    CROSSING_BACK,
    "delivered",
    "failed",
    ACCEPTED_AGAIN,
    RESENT,
    DELETED,
];
const CROSSING_IN_A_GROUP: &str = "a crossing in a commit of several requests";
const CROSSING_IN_A_BATCH: &str = "a crossing in a commit of several operations of a batch";
const CROSSING_BY_A_LEG: &str = "a crossing by a leg of a split or of a transfer's refund";
const CROSSING_BACK: &str = "a crossing that follows another of its account in one commit";
const ACCEPTED_AGAIN: &str = "accepted again by the same destination";
const RESENT: &str = "resent";
const DELETED: &str = "deleted";

#[derive(Clone, Default)]
pub(crate) struct Tally {
    histories: u64,
    requests: usize,
    fewest_requests: Option<usize>,
    faults: BTreeMap<Fault, u64>,
    exits: BTreeMap<Exit, u64>,
    outcomes: BTreeMap<String, u64>,
    events: BTreeMap<String, u64>,
    /// `None` is a request that got no answer.
    statuses: BTreeMap<Option<u16>, u64>,
}

impl Tally {
    pub(super) fn of(history: &History, exits: BTreeMap<Exit, u64>) -> Self {
        let requests = history.exchanges.len();
        let mut tally = Self {
            histories: 1,
            requests,
            fewest_requests: Some(requests),
            exits,
            ..Self::default()
        };
        add_to(&mut tally.faults, history.faults().map(|fault| (fault, 1)));
        tally.count_answers_and_outcomes(history);
        tally.count_events(history);
        for call in &history.calls {
            tally.count_commit(&history.writes[call.clone()]);
        }
        tally
    }

    fn count_answers_and_outcomes(&mut self, history: &History) {
        let answers = history.exchanges.iter().map(|exchange| exchange.answer.as_ref());
        add_to(&mut self.statuses, answers.map(|answer| (answer.map(|a| a.status), 1)));
        let refused = history.exchanges.iter().filter_map(|it| match (&it.request, &it.answer) {
            (Request::Keyed { key, .. }, Some(answer)) if answer.status == 403 => Some(&**key),
            _ => None,
        });
        let refused = BTreeSet::from_iter(refused);
        for write in &history.writes {
            if let Write::Records(records) = write {
                let (keyed, outcome) = (&records[0], records[0].outcome());
                let cases = if keyed.is_of_a_subscriber() { PLAN_CASES } else { CASES };
                let met = cases.iter().filter(|(_, is_it)| is_it(keyed));
                add_to(&mut self.outcomes, met.map(|(name, _)| (name.to_string(), 1)));
                if keyed.is_of_a_subscriber() {
                    continue;
                }
                let mut authors = history.possible_authors(keyed);
                let has_legs = outcome.starts_with("transfer_refund") || outcome == "split";
                if has_legs && authors.any(|it| it.batch.is_some() && it.answer.is_some()) {
                    add_to(&mut self.outcomes, [(format!("{outcome}, in a batch"), 1)]);
                }
                if refused.contains(keyed.key()) {
                    add_to(&mut self.outcomes, [(AFTER_A_403.to_owned(), 1)]);
                }
                add_to(&mut self.outcomes, records.iter().map(|record| (record.outcome(), 1)));
                let on_grants = records.iter().filter(|it| !it.details.grant_changes.is_empty());
                let names = on_grants.map(|record| format!("{}, on grants", record.outcome()));
                add_to(&mut self.outcomes, names.map(|name| (name, 1)));
            }
        }
    }

    fn count_events(&mut self, history: &History) {
        let mut names = Vec::from_iter(history.events().map(|event| &*event.kind));
        let mut last_deliveries = BTreeMap::new();
        for write in &history.writes {
            match write {
                Write::Dispatched { event, deliveries, .. } => {
                    last_deliveries.insert(event, deliveries);
                }
                Write::Deleted { .. } => names.push(DELETED),
                _ => {}
            }
        }
        names.extend(last_deliveries.into_values().flatten().map(|delivery| &*delivery.status));
        let mut accepted = BTreeSet::new();
        let posts = history.posts.iter().filter(|post| post.is_acknowledged);
        let repeats = posts.filter(|post| !accepted.insert((post.event(), post.destination)));
        names.extend(repeats.map(|_| ACCEPTED_AGAIN));
        let answers = history.exchanges.iter().flat_map(|exchange| &exchange.answer);
        names.extend(answers.filter(|answer| answer.status == 202).map(|_| RESENT));
        add_to(&mut self.events, names.into_iter().map(|name| (name.to_owned(), 1)));
    }

    /// Counts the outcomes and the crossings that share one call.
    fn count_commit(&mut self, writes: &[Write]) {
        let request_ids = Vec::from_iter(writes.iter().filter_map(|write| match write {
            Write::Records(records) => Some(&records[0].request_id),
            _ => None,
        }));
        let outcomes = request_ids.len();
        let (of_many, crossing_among_many) = if request_ids.iter().any(|id| *id != request_ids[0]) {
            (OF_A_GROUP, CROSSING_IN_A_GROUP)
        } else {
            (OF_A_BATCH, CROSSING_IN_A_BATCH)
        };
        if outcomes > 1 {
            add_to(&mut self.outcomes, [(of_many.to_owned(), outcomes as u64)]);
        }

        let has_several_legs = |write: &Write| matches!(write, Write::Records(it) if it.len() > 2);
        let mut crossed = BTreeSet::new();
        for write in writes {
            let Write::Announced(event) = write else { continue };
            let Some(record) = event.crossing.and(event.record.as_ref()) else { continue };
            let cases = [
                (crossing_among_many, outcomes > 1),
                (CROSSING_BY_A_LEG, record.key.is_none() && writes.iter().any(has_several_legs)),
                (CROSSING_BACK, !crossed.insert(&event.account)),
            ];
            let met = cases.into_iter().filter(|(_, applies)| *applies);
            add_to(&mut self.events, met.map(|(name, _)| (name.to_owned(), 1)));
        }
    }

    pub(crate) fn plus(mut self, other: Self) -> Self {
        self.histories += other.histories;
        self.requests += other.requests;
        self.fewest_requests = self.fewest_requests.into_iter().chain(other.fewest_requests).min();
        add_to(&mut self.faults, other.faults);
        add_to(&mut self.exits, other.exits);
        add_to(&mut self.outcomes, other.outcomes);
        add_to(&mut self.events, other.events);
        add_to(&mut self.statuses, other.statuses);
        self
    }

    /// Whatever the simulator can reach, and these histories have not.
    pub(crate) fn missed(&self) -> Vec<String> {
        let exits = EXITS.iter().filter(|exit| !self.exits.contains_key(exit));
        let exits = exits.map(|exit| format!("{exit:?}")).collect();
        [self.missed_faults(Fault::SIMULATED), exits, self.missed_outcomes()].concat()
    }

    pub(crate) fn missed_faults(&self, possible: &[Fault]) -> Vec<String> {
        let missed = possible.iter().filter(|fault| !self.faults.contains_key(fault));
        missed.map(|fault| format!("{fault:?}")).collect()
    }

    /// The records and the events that were never stored.
    pub(crate) fn missed_outcomes(&self) -> Vec<String> {
        let outcomes = OUTCOMES.iter().chain(CASES.iter().chain(PLAN_CASES).map(|(name, _)| name));
        let outcomes = outcomes.filter(|outcome| !self.outcomes.contains_key(**outcome));
        let events = EVENTS.iter().filter(|event| !self.events.contains_key(**event));
        outcomes.chain(events).map(ToString::to_string).collect()
    }
}

fn add_to<K: Ord>(counts: &mut BTreeMap<K, u64>, more: impl IntoIterator<Item = (K, u64)>) {
    more.into_iter().for_each(|(name, count)| *counts.entry(name).or_default() += count);
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { histories, requests, .. } = self;
        let fewest = self.fewest_requests.unwrap_or(0);
        writeln!(f, "{requests} requests in {histories} histories of at least {fewest} each")?;
        section(f, "faults", &self.faults, |fault| format!("{fault:?}"))?;
        section(f, "exits", &self.exits, |exit| format!("{exit:?}"))?;
        section(f, "outcomes", &self.outcomes, String::clone)?;
        section(f, "events and deliveries", &self.events, String::clone)?;
        section(f, "requests by answer", &self.statuses, |status| {
            status.map_or("none".to_owned(), |status| status.to_string())
        })
    }
}

fn section<K>(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    counts: &BTreeMap<K, u64>,
    name: impl Fn(&K) -> String,
) -> fmt::Result {
    writeln!(f, "\n{} {title}", counts.values().sum::<u64>())?;
    counts.iter().try_for_each(|(key, count)| writeln!(f, "{count:>10}  {}", name(key)))
}
