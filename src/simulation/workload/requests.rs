//! Single requests of every kind, each with its share of the draws.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::allowances::{self, ALLOWANCE_NAMES, allowance_patch};
use super::memory::Memory;
use super::{limits, stories};
use crate::simulation::history::{
    AccountId, Answer, Ask, Expiry, FULL, Fact, IN_EUROS, LATE, ORDINARY, Patch, Request,
    WITH_GRANTS,
};
use crate::simulation::simulated::Guard;
use crate::simulation::world::World;

pub(crate) struct Workload {
    pub(super) world: Arc<World>,
    pub(super) removed: Option<Guard>,
    pub(super) memory: Mutex<Memory>,
}

impl Workload {
    pub(crate) fn new(world: Arc<World>, removed: Option<Guard>) -> Self {
        Self { world, removed, memory: Mutex::default() }
    }

    /// Grants, allowances and limits, since a short history would seldom build up several on one account.
    pub(crate) fn first_requests(&self) -> Vec<Request> {
        let (world, memory) = (&self.world, &mut *self.memory.lock().unwrap());
        let grant = |_| memory.under_new_key(self.grant(world.pick(&WITH_GRANTS).unwrap()));
        let mut first = Vec::from_iter((0..world.number(..=6)).map(grant));
        for name in ALLOWANCE_NAMES.into_iter().filter(|_| world.percent(75)) {
            let (account, serial) = (world.pick(&WITH_GRANTS).unwrap(), memory.next_serial());
            let patch =
                allowance_patch(account, serial.to_string(), allowances::setting(name, world));
            first.push(memory.under_new_key(Ask::Amend(patch)));
        }
        for account in ORDINARY.into_iter().filter(|_| world.percent(60)) {
            let (serial, zone) = (memory.next_serial().to_string(), world.pick(&limits::ZONES));
            first.push(Request::Amend(Patch { account, serial, zone, ..Patch::default() }));
            first.push(self.change_of_limits(account, memory));
        }
        first
    }

    pub(super) fn request(&self, memory: &mut Memory) -> Request {
        let world = &self.world;
        match (world.number(..100), self.mostly_recent(&memory.repeatable)) {
            (0..18, Some(earlier)) => earlier,
            (18..23, Some(Request::Keyed { key, .. })) => {
                let ask = self.ask(memory);
                memory.remember(Request::Keyed { key, ask })
            }
            (23..27, Some(Request::Keyed { key, .. })) => Request::Find { key },
            (27..33, _) => Request::Read { account: self.account() },
            (33..34, _) => Request::Open {
                account: LATE,
                currency: "USD",
                low_balance: world.percent(50).then_some(0),
            },
            (34..40, _) => self.amendment(self.account(), memory),
            (56..61, _) => {
                let account = world.pick(&WITH_GRANTS).filter(|_| world.percent(90));
                self.change_of_allowance(account.unwrap_or(LATE), memory)
            }
            (61..64, _) => self.change_of_limits(self.account(), memory),
            (64..67, _) => {
                Request::ReadLimits { account: self.account(), spender: limits::spender(world) }
            }
            (40..56, _) => {
                let fact = self.fact(memory);
                memory.remember(Request::Deliver(fact))
            }
            _ => {
                let ask = self.ask(memory);
                memory.under_new_key(ask)
            }
        }
    }

    pub(crate) fn next_serial(&self) -> u64 {
        self.memory.lock().unwrap().next_serial()
    }

    /// Any client may then repeat it, and it is sent again when the faults have stopped.
    pub(crate) fn remember(&self, request: Request) -> Request {
        self.memory.lock().unwrap().remember(request)
    }

    pub(crate) fn under_new_key(&self, ask: Ask) -> Request {
        self.memory.lock().unwrap().under_new_key(ask)
    }

    pub(crate) fn learn(&self, answer: &Answer) {
        self.memory.lock().unwrap().learn(answer, &self.world);
    }

    /// Every keyed request that was sent, and every provider event, sent or not.
    pub(crate) fn into_repeatable(self) -> Vec<Request> {
        let Memory { repeatable, untold, .. } = self.memory.into_inner().unwrap();
        repeatable.into_iter().chain(untold.into_iter().map(Request::Deliver)).collect()
    }

    pub(super) fn ask(&self, memory: &mut Memory) -> Ask {
        let world = &self.world;
        if world.percent(15) {
            return memory.transfers.ask(world);
        }
        let (account, amount, overdraw) = (self.account(), self.amount(), world.percent(15));
        let part = world.percent(65).then(|| self.amount());
        let payee = if world.percent(25) { FULL } else { self.account() };
        match world.number(..145) {
            0..15 if !memory.debits.is_empty() => Ask::Refund {
                debit: self.parent(&mut memory.debits, &memory.holds.ids()),
                amount: part,
            },
            15..55 | 125..135 => memory.holds.ask(account, &memory.debits, world),
            135..139 if !memory.withdrawals.is_empty() => {
                let withdrawal = self.parent(&mut memory.withdrawals, &memory.debits);
                Ask::RefundWithdrawal { withdrawal, amount: part.map(|part| part / 4 + 1) }
            }
            135..145 => Ask::Withdraw { account, amount: amount / 3 + 1 },
            55..63 => Ask::Deposit { account: payee, amount },
            63..68 => Ask::Adjust { account: payee, amount: amount * 2 - 101 },
            68..80 if payee != account => {
                Ask::Transfer { from: account, to: payee, amount, overdraw }
            }
            114..120 if !memory.deposits.is_empty() => {
                Ask::End { grant: self.parent(&mut memory.deposits, &memory.debits) }
            }
            100..103 => self.grant(payee),
            103..120 => self.grant(world.pick(&WITH_GRANTS).unwrap()),
            _ => Ask::Pay { account, amount, overdraw, spenders: limits::spenders(world) },
        }
    }

    /// Priorities and times are few, so that every part of the spending order decides some ties.
    fn grant(&self, account: AccountId) -> Ask {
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
            price: world.pick(&[0, 25]).filter(|_| world.percent(50)),
        }
    }

    /// Mostly one that has no children yet, and now and then a record of the wrong kind.
    fn parent(&self, right: &mut Vec<String>, wrong: &[String]) -> String {
        let mistake = self.world.pick(wrong).filter(|_| self.world.percent(4));
        let chosen = if self.world.percent(75) { right.pop() } else { self.world.pick(right) };
        mistake.or(chosen).unwrap()
    }

    pub(super) fn amendment(&self, account: AccountId, memory: &mut Memory) -> Request {
        let world = &self.world;
        let patch = Patch {
            account,
            serial: memory.next_serial().to_string(),
            frozen: world.percent(80).then(|| world.percent(35)),
            limit: world.percent(50).then(|| self.amount() - 1),
            low_balance: world.percent(40).then(|| memory.balances.threshold(account, 50, world)),
            zone: allowances::zone(world),
            ..Patch::default()
        };
        self.with_or_without_a_key(patch, memory)
    }

    pub(super) fn change_of_allowance(&self, account: AccountId, memory: &mut Memory) -> Request {
        let patch = allowances::any_patch(account, memory.next_serial(), &self.world);
        self.with_or_without_a_key(patch, memory)
    }

    fn change_of_limits(&self, account: AccountId, memory: &mut Memory) -> Request {
        let patch = limits::any_patch(account, memory.next_serial(), &self.world);
        self.with_or_without_a_key(patch, memory)
    }

    fn with_or_without_a_key(&self, patch: Patch, memory: &mut Memory) -> Request {
        if self.world.percent(50) {
            memory.under_new_key(Ask::Amend(patch))
        } else {
            Request::Amend(patch)
        }
    }

    fn fact(&self, memory: &mut Memory) -> Fact {
        let world = &self.world;
        if memory.untold.len() < 2 {
            let story = stories::invent(memory.next_serial(), world);
            memory.untold.extend(story);
        }
        memory.untold.swap_remove(world.index(memory.untold.len()))
    }

    fn account(&self) -> AccountId {
        match self.world.number(..100) {
            0..8 => LATE,
            8..11 => IN_EUROS,
            _ => self.world.pick(&ORDINARY).unwrap(),
        }
    }

    pub(super) fn amount(&self) -> i64 {
        self.world.amount(100)
    }

    pub(super) fn mostly_recent<T: Clone>(&self, all: &[T]) -> Option<T> {
        let from = if self.world.percent(75) { all.len().saturating_sub(2) } else { 0 };
        self.world.pick(&all[from..])
    }
}
