//! A ledger in memory, with no keys, leases or retries: what each operation should do.

use std::collections::BTreeMap;

use super::grants::NEW_GRANT;
use super::limits::Budgets;
use super::purse::{Lineage, Purse};
use super::renewals::change_by;
use crate::simulation::history::{Amended, GrantChange, GrantRules, Movement, OldAndNew, Record};
use crate::simulation::limits::ReachedLimit;
use crate::simulation::request::{Ask, Expiry, Patch};

/// The greatest balance, in either direction.
pub(in crate::simulation) const LIMIT: i64 = 999_999_999_999_999;
pub(in crate::simulation) const IMPORTED_BALANCE: i64 = 70;

#[derive(Clone, Default)]
pub(super) struct Model<'a> {
    pub(super) accounts: BTreeMap<&'a str, Account<'a>>,
    /// In the order of their writing.
    pub(super) records: Vec<&'a Record>,
    /// The ids of those that left their holds open, which a record does not say.
    pub(super) partial_captures: Vec<&'a str>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Account<'a> {
    pub(super) foreign: bool,
    pub(super) balance: i64,
    pub(super) held: i64,
    pub(super) escrow: i64,
    pub(super) overdraft_limit: i64,
    pub(super) frozen: bool,
    pub(super) low_balance: Option<i64>,
    /// How many records have been posted to it.
    pub(super) posted: u64,
    /// Of the last patch, which is all that the workload puts in an account's metadata.
    pub(super) serial: Option<&'a str>,
    pub(super) purse: Purse<'a>,
    pub(super) budgets: Budgets<'a>,
}

impl Account<'_> {
    pub(super) fn available(&self, now: i64) -> i64 {
        let purse = self.purse.renewed(now);
        let cash_debt = (self.escrow - purse.cash).max(0) - purse.overage;
        // The renewals that are due may pay overage.
        let transferable = self.transferable() + purse.cash - self.purse.cash;
        match purse.grants.usable(now) {
            0 => transferable,
            usable => usable + transferable + (cash_debt - self.overdraft_limit).max(0),
        }
    }

    pub(super) fn unheld_cash(&self) -> i64 {
        self.balance - self.held - self.purse.grants.unheld()
    }

    pub(super) fn transferable(&self) -> i64 {
        self.unheld_cash() + self.overdraft_limit
    }
}

/// The part of a record that the rules decide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Line<'a> {
    pub(super) kind: &'a str,
    pub(super) movement: Movement,
    pub(super) decline: Option<&'a str>,
    pub(super) amended: Option<Amended>,
    pub(super) grant: Option<GrantRules>,
    pub(super) cash_only: bool,
    pub(super) expires_at: Option<i64>,
    pub(super) expired_part: i64,
    /// In the order of their ids.
    pub(super) grant_changes: Vec<GrantChange>,
    pub(super) declined_by: Option<String>,
    pub(super) refunded_leg: Option<String>,
    pub(super) spenders: Vec<String>,
    pub(super) limit: Option<ReachedLimit>,
}

impl<'a> Line<'a> {
    pub(super) fn new(kind: &'a str, account: &str, amount: i64, balance: i64, held: i64) -> Self {
        let account = account.to_owned();
        let movement = Movement { account, amount, balance_change: balance, held_change: held };
        Self {
            kind,
            movement,
            decline: None,
            amended: None,
            grant: None,
            cash_only: false,
            expires_at: None,
            expired_part: 0,
            grant_changes: Vec::new(),
            declined_by: None,
            refunded_leg: None,
            spenders: Vec::new(),
            limit: None,
        }
    }

    pub(super) fn by(self, spenders: &[String]) -> Self {
        Self { spenders: spenders.to_vec(), ..self }
    }

    pub(super) fn of(record: &'a Record) -> Self {
        let kind = if record.status == "void" { "void" } else { &record.kind };
        let mut grant_changes = record.details.grant_changes.clone();
        for own in grant_changes.iter_mut().filter(|change| change.id == record.id) {
            NEW_GRANT.clone_into(&mut own.id);
        }
        grant_changes.sort_by(|one, other| one.id.cmp(&other.id));
        Self {
            kind,
            movement: record.movement.clone(),
            decline: record.decline_code.as_deref(),
            amended: record.details.amended.clone(),
            grant: record.details.grant,
            cash_only: record.details.cash_only,
            expires_at: record.expires_at,
            expired_part: record.expired_part(),
            declined_by: record.details.declined_by.clone(),
            refunded_leg: record.parent.clone().filter(|_| kind == "transfer_refund_out"),
            spenders: record.details.spenders.clone(),
            limit: record.details.limit.clone(),
            grant_changes,
        }
    }

    pub(super) fn declined(&self, code: &'a str) -> Vec<Self> {
        let Movement { account, amount, .. } = &self.movement;
        let unmoved = Self::new(self.kind, account, *amount, 0, 0).by(&self.spenders);
        let unmoved = Self { limit: self.limit.clone(), ..unmoved };
        let Self { grant, cash_only, expires_at, .. } = *self;
        vec![Self { decline: Some(code), grant, cash_only, expires_at, ..unmoved }]
    }
}

/// The records to store, or the code of an error that stores nothing.
pub(super) type Verdict = Result<Vec<Line<'static>>, &'static str>;

/// What a line's account must allow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Needs {
    Nothing,
    NoFreeze,
    Funds,
    Transferable,
    Withdrawable,
}

impl<'a> Model<'a> {
    /// What `ask` should do now, by a clock that reads `now`.
    pub(super) fn judge(&self, ask: &Ask, now: i64) -> Verdict {
        let post = |line, needs| self.post(line, None, needs, now);
        match *ask {
            Ask::Pay { account, amount, overdraw, ref spenders } => {
                let needs = if overdraw { Needs::NoFreeze } else { Needs::Funds };
                post(Line::new("debit", account, amount, -amount, 0).by(spenders), needs)
            }
            Ask::Deposit { account, amount } => {
                post(Line::new("deposit", account, amount, amount, 0), Needs::Nothing)
            }
            Ask::Withdraw { account, amount } => {
                post(Line::new("withdrawal", account, amount, -amount, 0), Needs::Withdrawable)
            }
            Ask::Grant { account, amount, priority, expiry, remind_at } => {
                let expires_at = match expiry {
                    Expiry::Never => None,
                    Expiry::InSeconds(seconds) => Some(now + seconds * 1_000_000),
                    Expiry::At(time) if time.micros() > now => Some(time.micros()),
                    Expiry::At(_) => return Err("invalid_request"),
                };
                let remind_at = remind_at.map(|time| time.micros());
                if remind_at.is_some() && remind_at >= expires_at {
                    return Err("invalid_request");
                }
                let rules = GrantRules { priority, expires_at, remind_at, period: None };
                let deposit = Line::new("deposit", account, amount, amount, 0);
                post(Line { grant: Some(rules), ..deposit }, Needs::Nothing)
            }
            Ask::End { ref grant } => {
                let (line, has_expired) = self.expiration(grant, true, now)?;
                let nothing = Line::new("expiration", &line.movement.account, 0, 0, 0);
                Ok(if has_expired { nothing.declined("grant_not_open") } else { vec![line] })
            }
            Ask::Adjust { account, amount } => {
                let line = Line::new("adjustment", account, amount, amount, 0);
                post(line, Needs::Nothing)
            }
            Ask::Transfer { from, to, amount } => self.split(from, &[(to, amount)], false, now),
            Ask::Split { from, ref legs, overdraw } => self.split(from, legs, overdraw, now),
            Ask::RefundTransfer { ref transfer, ref extent, overdraw } => {
                self.refund_transfer(transfer, extent, overdraw, now)
            }
            Ask::Hold { account, amount, seconds, cash_only, ref spenders } => {
                self.hold(account, amount, seconds, cash_only, spenders, now)
            }
            Ask::Extend { ref hold, amount, seconds } => self.extend(hold, amount, seconds, now),
            Ask::Capture { ref hold, ref taking, is_final, overdraw } => {
                self.capture(hold, taking, is_final, overdraw, now)
            }
            Ask::Release { ref hold } => self.release(hold, now),
            Ask::Refund { ref debit, amount } => {
                let negative =
                    self.find(debit, "adjustment").ok().filter(|it| it.movement.amount < 0);
                self.refund("refund", negative.map_or(self.find(debit, "debit"), Ok)?, amount, now)
            }
            Ask::RefundWithdrawal { ref withdrawal, amount } => {
                self.refund("withdrawal_refund", self.find(withdrawal, "withdrawal")?, amount, now)
            }
            Ask::Amend(ref patch) => self.amend(patch, now),
        }
    }

    fn refund(
        &self,
        kind: &'static str,
        parent: &'a Record,
        amount: Option<i64>,
        now: i64,
    ) -> Verdict {
        let left = parent.movement.amount.abs() - self.total_of(kind, parent);
        let amount = amount.unwrap_or(left);
        let line =
            Line::new(kind, parent.account(), amount, amount, 0).by(&parent.details.spenders);
        if parent.decline_code.is_some() {
            Ok(line.declined("not_refundable"))
        } else if amount == 0 || amount > left {
            Ok(line.declined("refund_exceeds_payment"))
        } else {
            self.post(line, Some(parent), Needs::Nothing, now)
        }
    }

    /// What a job may write under a key of the system's.
    pub(super) fn judge_job(&self, key: &str, now: i64) -> Option<Vec<Line<'static>>> {
        match key.split_once(':')? {
            // A grant can need many expirations, so a number follows its id.
            ("expire", rest) if rest.contains(':') => {
                let (line, _) = self.expiration(rest.split_once(':')?.0, false, now).ok()?;
                (line.movement.amount > 0).then(|| vec![line])
            }
            ("renew", rest) => Some(vec![self.renewal(rest.split_once(':')?.0, now)?]),
            ("expire", id) => {
                let hold = self.find(id, "hold").ok()?;
                let due = self.status(hold) == "held" && !self.is_open(hold, now);
                self.release(id, now).ok().filter(|_| due)
            }
            ("open", account) if !self.accounts.contains_key(account) => {
                Some(vec![Line::new("opening", account, IMPORTED_BALANCE, IMPORTED_BALANCE, 0)])
            }
            _ => None,
        }
    }

    /// The line that takes what is unheld of a grant, or unless it is early only what can pay nothing,
    /// and whether that grant has expired.
    fn expiration(
        &self,
        id: &str,
        is_early: bool,
        now: i64,
    ) -> Result<(Line<'static>, bool), &'static str> {
        let deposit = self.find(id, "deposit")?;
        let grant = self.accounts[deposit.account()].purse.grants.find(id).ok_or("not_found")?;
        let amount = grant.unheld() - if is_early { 0 } else { grant.usable(now) };
        let line = Line::new("expiration", deposit.account(), amount, -amount, 0);
        Ok((self.funded(line, Some(deposit), now), grant.has_expired(now)))
    }

    /// The line with its effect on the grants of its account, and without any part that has expired.
    pub(super) fn funded(
        &self,
        mut line: Line<'static>,
        parent: Option<&'a Record>,
        now: i64,
    ) -> Line<'static> {
        let Some(Account { purse, .. }) = self.accounts.get(&*line.movement.account) else {
            return line;
        };
        let mut after = purse.clone();
        line.expired_part = after.post(NEW_GRANT, &line, self.lineage(parent), now);
        line.movement.amount -= line.expired_part;
        line.movement.balance_change -= line.movement.balance_change.signum() * line.expired_part;
        Line { grant_changes: after.grants.changes_since(&purse.grants), ..line }
    }

    fn lineage(&self, parent: Option<&'a Record>) -> Lineage<'a> {
        let hold = parent.filter(|parent| parent.kind == "hold");
        Lineage { parent, amount_held: hold.map_or(0, |hold| self.reserved_by(hold)) }
    }

    fn amend(&self, patch: &Patch, now: i64) -> Verdict {
        let Patch { account: id, serial, frozen, limit, low_balance, zone, allowance, limits } =
            patch;
        let account = self.accounts.get(id).ok_or("account_not_found")?;
        let changes_serial =
            allowance.is_none() && limits.is_none() && account.serial != Some(serial);
        let amended = Amended {
            account: (*id).to_owned(),
            frozen: change(account.frozen, *frozen),
            overdraft_limit: change(account.overdraft_limit, *limit),
            low_balance: change(account.low_balance, *low_balance),
            time_zone: change(account.purse.zone().to_owned(), zone.map(str::to_owned)),
            allowance: allowance.and_then(|setting| change_by(&setting, &account.purse, now)),
            limits: limits.as_ref().and_then(|setting| account.budgets.change_by(setting)),
            metadata_keys: Vec::from_iter(changes_serial.then(|| "serial".to_owned())),
        };
        Ok(vec![Line { amended: Some(amended), ..Line::new("amendment", "", 0, 0, 0) }])
    }

    pub(super) fn post(
        &self,
        line: Line<'static>,
        parent: Option<&'a Record>,
        needs: Needs,
        now: i64,
    ) -> Verdict {
        let account = self.accounts.get(&*line.movement.account).ok_or("account_not_found")?;
        if account.foreign {
            return Err("currency_mismatch");
        }
        let funds = match needs {
            Needs::Nothing | Needs::NoFreeze => i64::MAX,
            Needs::Funds => account.available(now),
            Needs::Transferable => account.transferable(),
            Needs::Withdrawable => account.unheld_cash(),
        };
        let limit = account.limit_passed_by(line.movement.amount, &line.spenders, now);
        Ok(if needs != Needs::Nothing && account.frozen {
            line.declined("account_frozen")
        } else if needs == Needs::Funds && limit.is_some() {
            Line { limit, ..line }.declined("limit_exceeded")
        } else if funds < line.movement.amount {
            line.declined("insufficient_funds")
        } else if (account.balance + line.movement.balance_change).abs() > LIMIT {
            line.declined("balance_limit")
        } else {
            vec![self.funded(line, parent, now)]
        })
    }

    pub(super) fn add(&mut self, record: &'a Record) {
        let parent = self.records.iter().copied().find(|it| Some(&it.id) == record.parent.as_ref());
        let lineage = self.lineage(parent);
        self.records.push(record);
        if record.status == "void" {
            return;
        }
        let account = self.accounts.entry(record.account()).or_default();
        account.balance += record.movement.balance_change;
        account.held += record.movement.held_change;
        account.escrow += if record.details.cash_only { record.movement.held_change } else { 0 };
        if let Some(amended @ Amended { frozen, overdraft_limit, low_balance, .. }) =
            &record.details.amended
        {
            account.frozen = frozen.map_or(account.frozen, |it| it.new);
            account.overdraft_limit = overdraft_limit.map_or(account.overdraft_limit, |it| it.new);
            account.low_balance = low_balance.map_or(account.low_balance, |it| it.new);
            amended.time_zone.iter().for_each(|it| account.move_to(&it.new, record.created_at));
            amended.limits.iter().for_each(|change| account.set_limits(change));
            if !amended.metadata_keys.is_empty() {
                account.serial = record.serial();
            }
        } else if record.decline_code.is_none() {
            account.posted += 1;
            account.count(record);
            account.purse.post(&record.id, &Line::of(record), lineage, record.created_at);
            account.purse.grants.note_time_of(record);
            account.purse.update_periods();
        }
    }

    pub(super) fn under_key(&self, key: &str) -> Option<&'a Record> {
        self.records.iter().copied().find(|record| record.key() == key)
    }

    /// What its children of one kind add up to.
    pub(super) fn total_of(&self, kind: &str, parent: &'a Record) -> i64 {
        let children = self.children(parent).filter(|child| child.kind == kind);
        children.map(|child| child.movement.amount).sum()
    }

    /// Those that moved something.
    pub(super) fn children(&self, parent: &'a Record) -> impl Iterator<Item = &'a Record> {
        let posted = self.records.iter().copied().filter(|record| record.decline_code.is_none());
        posted.filter(|record| record.parent.as_ref() == Some(&parent.id))
    }

    pub(super) fn find(&self, id: &str, kind: &str) -> Result<&'a Record, &'static str> {
        let mut records = self.records.iter().copied();
        records.find(|record| record.id == id && record.kind == kind).ok_or("not_found")
    }
}

pub(super) fn change<T: PartialEq>(old: T, asked: Option<T>) -> Option<OldAndNew<T>> {
    asked.filter(|new| *new != old).map(|new| OldAndNew { old, new })
}
