//! What the clients ask for. They share their keys and accounts, so that they get in each other's
//! way.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::allowances::{self, NAMES};
use super::dynamo::Guard;
use super::fact::Fact;
use super::history::Answer;
use super::holds::{Holds, extension, whole_capture};
use super::limits;
use super::request::{Account, Ask, Expiry, Extent, Patch, Request, Taking};
use super::splits::Transfers;
use super::stories;
use super::thresholds::{Balances, small_hold, to_and_fro};
use super::world::World;

/// Open from the start, with balances that a few payments exhaust.
pub(super) const ORDINARY: [Account; 3] = ["ann", "bob", "cat"];
/// Most grants go to these, so that the others mostly stay plain.
pub(super) const WITH_GRANTS: [Account; 3] = ["ann", "ann", "bob"];
/// Its balance starts just under the limit, and it is mostly paid into.
pub(super) const FULL: Account = "full";
/// Every request is in USD, and so is refused.
pub(super) const IN_EUROS: Account = "euro";
/// Opened at some point during the history, by the API or by an import.
pub(super) const LATE: Account = "late";

/// Before a burst that tests a removed guard is given up.
const DRAWS_FOR_A_GUARD: usize = 40;

pub(super) struct Workload {
    world: Arc<World>,
    removed: Option<Guard>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    serial: u64,
    /// Everything that may be sent again.
    repeatable: Vec<Request>,
    /// Provider events that have happened and are still to be sent for the first time.
    untold: Vec<Fact>,
    /// And adjustments.
    debits: Vec<String>,
    withdrawals: Vec<String>,
    holds: Holds,
    transfers: Transfers,
    balances: Balances,
    /// Grants, and now and then a deposit that is none.
    deposits: Vec<String>,
    /// Open holds that are kept for [`Workload::capture_during_a_freeze`], with their accounts.
    to_exceed: Vec<(Account, String)>,
}

impl State {
    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn remember(&mut self, request: Request) -> Request {
        self.repeatable.push(request.clone());
        request
    }

    fn under_new_key(&mut self, ask: Ask) -> Request {
        let key = format!("k{}", self.next_serial());
        self.remember(Request::Keyed { key, ask })
    }
}

impl Workload {
    pub(super) fn new(world: Arc<World>, removed: Option<Guard>) -> Self {
        Self { world, removed, state: Mutex::default() }
    }

    /// Grants, allowances and limits, since a short history would seldom build up several on one account.
    pub(super) fn first_requests(&self) -> Vec<Request> {
        let (world, state) = (&self.world, &mut *self.state.lock().unwrap());
        let grant = |_| state.under_new_key(self.grant(world.pick(&WITH_GRANTS).unwrap()));
        let mut first = Vec::from_iter((0..world.number(..=6)).map(grant));
        for name in NAMES.into_iter().filter(|_| world.percent(75)) {
            let (account, serial) = (world.pick(&WITH_GRANTS).unwrap(), state.next_serial());
            let patch =
                allowances::patch(account, serial.to_string(), allowances::setting(name, world));
            first.push(state.under_new_key(Ask::Amend(patch)));
        }
        for account in ORDINARY.into_iter().filter(|_| world.percent(60)) {
            let (serial, zone) = (state.next_serial().to_string(), world.pick(&limits::ZONES));
            first.push(Request::Amend(Patch { account, serial, zone, ..Patch::default() }));
            first.push(self.change_of_limits(account, state));
        }
        first
    }

    /// A request, and any that are meant to collide with it, each with its delay. With a guard
    /// removed most are races that it matters to, since chance alone would need many histories.
    pub(super) fn next_burst(&self) -> Vec<(Duration, Request)> {
        let chosen = self.removed.filter(|_| self.world.percent(60)).and_then(|guard| {
            let mut bursts = std::iter::repeat_with(|| self.any_burst()).take(DRAWS_FOR_A_GUARD);
            bursts.find(|burst| burst.len() > 1 && burst.iter().any(|it| guard.matters_to(&it.1)))
        });
        chosen.unwrap_or_else(|| self.any_burst())
    }

    fn any_burst(&self) -> Vec<(Duration, Request)> {
        let (world, state) = (&self.world, &mut *self.state.lock().unwrap());
        if let Some((account, hold)) = state.to_exceed.pop() {
            return self.capture_during_a_freeze(account, hold, state);
        }
        if world.percent(12) {
            return self.batch_and_rivals(state);
        }
        if world.percent(8) {
            return self.race_at_a_threshold(state);
        }
        if world.percent(3) {
            return self.overage_paid_in_parts(state);
        }
        if world.percent(4) {
            let (default, asks) = limits::race_of_a_new_member(state.next_serial(), world);
            let race = asks.into_iter().map(|it| (world.millis(300..340), state.under_new_key(it)));
            return race.chain([(Duration::ZERO, Request::Amend(default))]).collect();
        }
        let first = self.request(state);
        let mut burst = vec![(Duration::ZERO, first.clone())];
        if let Some(patch) = first.patch() {
            let rival = match patch.allowance {
                Some(_) if world.percent(60) => self.change_of_allowance(patch.account, state),
                _ => self.amendment(patch.account, state),
            };
            burst.push((world.millis(..2_500), rival));
        } else if let Request::Keyed { ask, .. } = &first
            && world.percent(70)
        {
            let rival = self.rival(ask, state).map(|ask| state.under_new_key(ask));
            burst.extend(rival.map(|rival| (world.millis(..100), rival)));
        }
        if matches!(first, Request::Keyed { .. } | Request::Deliver(_)) && world.percent(45) {
            let within_ms = world.pick(&[20, 300, 2_000]).unwrap();
            let copies = 0..world.number(1..=5);
            burst.extend(copies.map(|_| (world.millis(..within_ms), first.clone())));
        }
        burst
    }

    /// A batch, beside others that share some of its keys, and beside its operations sent alone.
    fn batch_and_rivals(&self, state: &mut State) -> Vec<(Duration, Request)> {
        let world = &self.world;
        let mut operations = Vec::new();
        for _ in 0..world.number(2..=7) {
            self.add_operation(&mut operations, state);
        }
        let within_ms = world.pick(&[20, 300, 2_000]).unwrap();
        let mut burst = vec![(Duration::ZERO, Request::Batch(operations.clone()))];
        for _ in 0..world.number(..=2) {
            let (key, ask) = world.pick(&operations).unwrap();
            let rival = if world.percent(50) {
                Request::Keyed { key, ask }
            } else {
                let shared = operations.iter().filter(|_| world.percent(60)).cloned();
                let mut overlapping = Vec::from_iter([(key, ask)].into_iter().chain(shared));
                self.add_operation(&mut overlapping, state);
                Request::Batch(overlapping)
            };
            burst.push((world.millis(..within_ms), rival));
        }
        burst
    }

    /// Mostly under a new key. Otherwise it repeats or reuses a key, of this batch or from earlier.
    fn add_operation(&self, batch: &mut Vec<(String, Ask)>, state: &mut State) {
        let world = &self.world;
        let fits = |ask: &Ask| ask.in_batch("").is_some();
        let earlier = match self.mostly_recent(&state.repeatable) {
            Some(Request::Keyed { key, ask }) if fits(&ask) && world.percent(50) => {
                Some((key, ask))
            }
            _ => world.pick(batch),
        };
        // A child of the same parent as the one before, whose order shows in who wins.
        let rival = batch.last().and_then(|(_, ask)| self.rival(ask, state));
        let rival = rival.filter(|_| world.percent(40));
        let ask = rival.into_iter().chain(std::iter::repeat_with(|| self.ask(state))).find(fits);
        let (key, ask) = match (world.number(..100), earlier) {
            (0..15, Some(earlier)) => return batch.push(earlier),
            (15..22, Some((key, _))) => (key, ask.unwrap()),
            _ => (format!("k{}", state.next_serial()), ask.unwrap()),
        };
        state.remember(Request::Keyed { key: key.clone(), ask: ask.clone() });
        batch.push((key, ask));
    }

    /// A capture of more than its hold, between a freeze and an unfreeze. Chance alone would
    /// rarely bring these together.
    fn capture_during_a_freeze(
        &self,
        account: Account,
        hold: String,
        state: &mut State,
    ) -> Vec<(Duration, Request)> {
        let [freeze, unfreeze] = [true, false].map(|frozen| {
            let serial = state.next_serial().to_string();
            Request::Amend(Patch { account, serial, frozen: Some(frozen), ..Patch::default() })
        });
        let taking = Taking::Amount(Some(50 + self.amount()));
        let capture = Ask::Capture { hold, taking, is_final: true, overdraw: true };
        vec![
            (Duration::ZERO, freeze),
            (self.world.millis(..600), state.under_new_key(capture)),
            (self.world.millis(600..1_200), unfreeze),
        ]
    }

    /// Grants and cash take turns to pay a debt, until the account cannot keep them all.
    fn overage_paid_in_parts(&self, state: &mut State) -> Vec<(Duration, Request)> {
        let (world, account) = (&self.world, WITH_GRANTS[0]);
        let overdraft = Ask::pay(account, 150 + self.amount(), true);
        let (priority, expiry, remind_at) = (50, Expiry::InSeconds(10), None);
        let grant = Ask::Grant { account, amount: 5, priority, expiry, remind_at };
        let repayments = [grant, Ask::Deposit { account, amount: 40 }].into_iter().cycle().take(6);
        let later = repayments.map(|ask| (world.millis(200..900), ask));
        let asks = [(Duration::ZERO, overdraft)].into_iter().chain(later);
        asks.map(|(delay, ask)| (delay, state.under_new_key(ask))).collect()
    }

    /// A new threshold, beside records that move the balance to and fro, alone or in one batch.
    fn race_at_a_threshold(&self, state: &mut State) -> Vec<(Duration, Request)> {
        let (world, serial) = (&self.world, state.next_serial().to_string());
        let account = world.pick(&ORDINARY).unwrap();
        let (amount, in_batch) = (20 + self.amount(), world.percent(35));
        let low_balance = Some(state.balances.threshold(account, amount, world));
        let patch = Patch { account, serial, frozen: Some(false), low_balance, ..Patch::default() };
        let asks = to_and_fro(account, amount, in_batch, world);
        let with_key = |ask| (format!("k{}", state.next_serial()), ask);
        let batch = Request::Batch(asks.into_iter().map(with_key).collect());
        let alone = Vec::from_iter(batch.parts().into_iter().map(|part| state.remember(part)));
        let moves = if in_batch { vec![batch] } else { alone };
        let within_ms = world.pick(&[20, 300]).unwrap();
        let moves = moves.into_iter().map(|it| (world.millis(50..50 + within_ms), it));
        moves.chain([(Duration::ZERO, Request::Amend(patch))]).collect()
    }

    fn request(&self, state: &mut State) -> Request {
        let world = &self.world;
        match (world.number(..100), self.mostly_recent(&state.repeatable)) {
            (0..18, Some(earlier)) => earlier,
            (18..23, Some(Request::Keyed { key, .. })) => {
                let ask = self.ask(state);
                state.remember(Request::Keyed { key, ask })
            }
            (23..27, Some(Request::Keyed { key, .. })) => Request::Find { key },
            (27..33, _) => Request::Read { account: self.account() },
            (33..34, _) => Request::Open {
                account: LATE,
                currency: "USD",
                low_balance: world.percent(50).then_some(0),
            },
            (34..40, _) => self.amendment(self.account(), state),
            (56..61, _) => {
                let account = world.pick(&WITH_GRANTS).filter(|_| world.percent(90));
                self.change_of_allowance(account.unwrap_or(LATE), state)
            }
            (61..64, _) => self.change_of_limits(self.account(), state),
            (64..67, _) => {
                Request::ReadLimits { account: self.account(), spender: limits::spender(world) }
            }
            (40..56, _) => {
                let fact = self.fact(state);
                state.remember(Request::Deliver(fact))
            }
            _ => {
                let ask = self.ask(state);
                state.under_new_key(ask)
            }
        }
    }

    /// Another child of the same parent, which cannot succeed as well, or a request that may move
    /// the grant that is being made or ended, or the account that is paying.
    fn rival(&self, ask: &Ask, state: &State) -> Option<Ask> {
        let pay = |account| Ask::pay(account, self.amount() / 2 + 1, false);
        Some(match ask.clone() {
            Ask::Grant { account, .. } => match self.world.number(..3) {
                0 => Ask::Adjust { account, amount: -2 * self.amount() },
                1 if account != "cat" => {
                    Ask::Transfer { from: account, to: "cat", amount: self.amount() }
                }
                _ => pay(account),
            },
            Ask::End { .. } => match self.mostly_recent(&state.debits) {
                Some(debit) if self.world.percent(50) => Ask::Refund { debit, amount: None },
                _ => pay(self.world.pick(&WITH_GRANTS)?),
            },
            // If the payment crosses a threshold, this changes its sequence and not its balance.
            Ask::Pay { account, .. } if self.world.percent(50) => small_hold(account),
            Ask::Refund { debit, .. } => Ask::Refund { debit, amount: None },
            Ask::RefundTransfer { transfer, overdraw, .. } => {
                Ask::RefundTransfer { transfer, extent: Extent::AllThatIsLeft, overdraw }
            }
            Ask::RefundWithdrawal { withdrawal, .. } => {
                Ask::RefundWithdrawal { withdrawal, amount: None }
            }
            Ask::Capture { hold, .. } if self.world.percent(30) => extension(hold, &self.world),
            Ask::Capture { hold, .. } => Ask::Release { hold },
            Ask::Release { hold } | Ask::Extend { hold, .. } => whole_capture(hold),
            _ => return None,
        })
    }

    /// Remembers a record, so that later requests can name it as their parent.
    pub(super) fn learn(&self, answer: &Answer) {
        let (record, state) = (answer.record(), &mut *self.state.lock().unwrap());
        state.transfers.learn(record, &self.world);
        state.balances.learn(answer);
        // Only its account shows the grant of a period.
        let listed = record["grants"].as_array().and_then(|grants| self.world.pick(grants));
        let listed = listed.filter(|grant| grant["label"].is_string() && self.world.percent(15));
        state.deposits.extend(listed.map(|grant| grant["id"].as_str().unwrap().to_owned()));
        let account = ORDINARY.into_iter().find(|account| record["account"] == *account);
        let is_new_hold =
            record["status"] == "held" && !answer.replayed && record["cash_only"] == false;
        if let Some(account) = account.filter(|_| is_new_hold && self.world.percent(25)) {
            return state.to_exceed.push((account, record["id"].as_str().unwrap().to_owned()));
        }
        if answer.replayed || answer.status != 201 && self.world.percent(70) {
            return;
        }
        let ids = match record["kind"].as_str() {
            Some("debit" | "adjustment") => &mut state.debits,
            Some("withdrawal") => &mut state.withdrawals,
            Some("hold") => return state.holds.learn(record),
            Some("deposit") if record["grant"].is_object() || self.world.percent(20) => {
                &mut state.deposits
            }
            _ => return,
        };
        ids.push(record["id"].as_str().unwrap().to_owned());
    }

    /// Every keyed request that was sent, and every provider event, sent or not.
    pub(super) fn into_repeatable(self) -> Vec<Request> {
        let State { repeatable, untold, .. } = self.state.into_inner().unwrap();
        repeatable.into_iter().chain(untold.into_iter().map(Request::Deliver)).collect()
    }

    fn ask(&self, state: &mut State) -> Ask {
        let world = &self.world;
        if world.percent(15) {
            return state.transfers.ask(world);
        }
        let (account, amount, overdraw) = (self.account(), self.amount(), world.percent(15));
        let part = world.percent(65).then(|| self.amount());
        let payee = if world.percent(25) { FULL } else { self.account() };
        match world.number(..145) {
            0..15 if !state.debits.is_empty() => Ask::Refund {
                debit: self.parent(&mut state.debits, &state.holds.ids()),
                amount: part,
            },
            15..55 | 125..135 => state.holds.ask(account, &state.debits, world),
            135..139 if !state.withdrawals.is_empty() => {
                let withdrawal = self.parent(&mut state.withdrawals, &state.debits);
                Ask::RefundWithdrawal { withdrawal, amount: part.map(|part| part / 4 + 1) }
            }
            135..145 => Ask::Withdraw { account, amount: amount / 3 + 1 },
            55..63 => Ask::Deposit { account: payee, amount },
            63..68 => Ask::Adjust { account: payee, amount: amount * 2 - 101 },
            68..80 if payee != account => Ask::Transfer { from: account, to: payee, amount },
            114..120 if !state.deposits.is_empty() => {
                Ask::End { grant: self.parent(&mut state.deposits, &state.debits) }
            }
            100..103 => self.grant(payee),
            103..120 => self.grant(world.pick(&WITH_GRANTS).unwrap()),
            _ => Ask::Pay { account, amount, overdraw, spenders: limits::spenders(world) },
        }
    }

    /// Priorities and times are few, so that every part of the spending order decides some ties.
    fn grant(&self, account: Account) -> Ask {
        let world = &self.world;
        let after_start = |seconds| world.start.plus(Duration::from_secs(seconds));
        let expiries = [
            Expiry::Never,
            Expiry::Never,
            Expiry::InSeconds(2),
            Expiry::InSeconds(10),
            Expiry::InSeconds(900),
            Expiry::At(after_start(20)),
            Expiry::At(after_start(900)),
        ];
        let expiry = world.pick(&expiries).unwrap();
        // Even a slow clock has passed the first. The second is too late for some expiries.
        let reminders = [world.start.minus(Duration::from_secs(300)), after_start(15)];
        let has_reminder = expiry != Expiry::Never && world.percent(60);
        Ask::Grant {
            account,
            amount: self.amount() * world.pick(&[1, 1, 3]).unwrap(),
            priority: world.pick(&[10, 50, 50]).unwrap(),
            expiry,
            remind_at: world.pick(&reminders).filter(|_| has_reminder),
        }
    }

    /// Mostly one that has no children yet, and now and then a record of the wrong kind.
    fn parent(&self, right: &mut Vec<String>, wrong: &[String]) -> String {
        let mistake = self.world.pick(wrong).filter(|_| self.world.percent(4));
        let chosen = if self.world.percent(75) { right.pop() } else { self.world.pick(right) };
        mistake.or(chosen).unwrap()
    }

    fn amendment(&self, account: Account, state: &mut State) -> Request {
        let world = &self.world;
        let patch = Patch {
            account,
            serial: state.next_serial().to_string(),
            frozen: world.percent(80).then(|| world.percent(35)),
            limit: world.percent(50).then(|| self.amount() - 1),
            low_balance: world.percent(40).then(|| state.balances.threshold(account, 50, world)),
            zone: allowances::zone(world),
            ..Patch::default()
        };
        self.with_or_without_a_key(patch, state)
    }

    fn change_of_allowance(&self, account: Account, state: &mut State) -> Request {
        let patch = allowances::any_patch(account, state.next_serial(), &self.world);
        self.with_or_without_a_key(patch, state)
    }

    fn change_of_limits(&self, account: Account, state: &mut State) -> Request {
        let patch = limits::any_patch(account, state.next_serial(), &self.world);
        self.with_or_without_a_key(patch, state)
    }

    fn with_or_without_a_key(&self, patch: Patch, state: &mut State) -> Request {
        if self.world.percent(50) {
            state.under_new_key(Ask::Amend(patch))
        } else {
            Request::Amend(patch)
        }
    }

    fn fact(&self, state: &mut State) -> Fact {
        let world = &self.world;
        if state.untold.len() < 2 {
            let story = stories::invent(state.next_serial(), world);
            state.untold.extend(story);
        }
        state.untold.swap_remove(world.number(..state.untold.len() as u64).try_into().unwrap())
    }

    fn account(&self) -> Account {
        match self.world.number(..100) {
            0..8 => LATE,
            8..11 => IN_EUROS,
            _ => self.world.pick(&ORDINARY).unwrap(),
        }
    }

    fn amount(&self) -> i64 {
        self.world.number(1..=100).cast_signed()
    }

    fn mostly_recent<T: Clone>(&self, all: &[T]) -> Option<T> {
        let from = if self.world.percent(75) { all.len().saturating_sub(2) } else { 0 };
        self.world.pick(&all[from..])
    }
}
