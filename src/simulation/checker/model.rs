//! A ledger in memory, with no keys, leases or retries: what each operation should do.

use std::collections::BTreeMap;

use super::grants::{Grants, Money, NEW_GRANT};
use crate::simulation::history::{Amended, GrantChange, GrantRules, Movement, OldAndNew, Record};
use crate::simulation::request::{Ask, Expiry, Patch};

/// The greatest balance, in either direction.
pub(in crate::simulation) const LIMIT: i64 = 999_999_999_999_999;
pub(in crate::simulation) const IMPORTED_BALANCE: i64 = 70;

#[derive(Clone, Default)]
pub(super) struct Model<'a> {
    pub(super) accounts: BTreeMap<&'a str, Account<'a>>,
    /// In the order of their writing.
    pub(super) records: Vec<&'a Record>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Account<'a> {
    pub(super) foreign: bool,
    pub(super) balance: i64,
    pub(super) held: i64,
    pub(super) overdraft_limit: i64,
    pub(super) frozen: bool,
    pub(super) low_balance: Option<i64>,
    /// How many records have been posted to it.
    pub(super) posted: u64,
    /// Of the last patch, which is all that the workload puts in an account's metadata.
    pub(super) serial: Option<&'a str>,
    pub(super) grants: Grants<'a>,
}

impl Account<'_> {
    pub(super) fn available(&self, now: i64) -> i64 {
        self.balance - self.held + self.overdraft_limit - self.grants.lapsed(now)
    }

    /// A transfer spends no grant, and runs up no debt that one would pay.
    pub(super) fn transferable(&self, now: i64) -> i64 {
        match self.grants.usable(now) {
            0 => self.available(now),
            usable => self.available(now) - usable - self.overdraft_limit,
        }
    }
}

/// The part of a record that the rules decide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Line<'a> {
    pub(super) kind: &'a str,
    pub(super) movement: Movement,
    pub(super) decline: Option<&'a str>,
    amended: Option<Amended>,
    pub(super) grant: Option<GrantRules>,
    pub(super) expired_part: i64,
    pub(super) grant_changes: Vec<GrantChange>,
    pub(super) declined_by: Option<String>,
    pub(super) refunded_leg: Option<String>,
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
            expired_part: 0,
            grant_changes: Vec::new(),
            declined_by: None,
            refunded_leg: None,
        }
    }

    pub(super) fn of(record: &'a Record) -> Self {
        let kind = if record.status == "void" { "void" } else { &record.kind };
        let mut grant_changes = record.details.grant_changes.clone();
        for own in grant_changes.iter_mut().filter(|change| change.id == record.id) {
            NEW_GRANT.clone_into(&mut own.id);
        }
        Self {
            kind,
            movement: record.movement.clone(),
            decline: record.decline_code.as_deref(),
            amended: record.details.amended.clone(),
            grant: record.details.grant,
            expired_part: record.expired_part(),
            declined_by: record.details.declined_by.clone(),
            refunded_leg: record.parent.clone().filter(|_| kind == "transfer_refund_out"),
            grant_changes,
        }
    }

    pub(super) fn declined(&self, code: &'a str) -> Vec<Self> {
        let Movement { account, amount, .. } = &self.movement;
        let unmoved = Self::new(self.kind, account, *amount, 0, 0);
        vec![Self { decline: Some(code), grant: self.grant, ..unmoved }]
    }
}

/// The records to store, or the code of an error that stores nothing.
pub(super) type Verdict = Result<Vec<Line<'static>>, &'static str>;

/// What the first line's account must allow.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    Nothing,
    NoFreeze,
    Funds,
}

impl<'a> Model<'a> {
    /// What `ask` should do now, by a clock that reads `now`.
    pub(super) fn judge(&self, ask: &Ask, now: i64) -> Verdict {
        let post = |line, money, needs| self.post(vec![self.funded(line, money, now)], needs, now);
        match *ask {
            Ask::Pay { account, amount, overdraw } => {
                let needs = if overdraw { Needs::NoFreeze } else { Needs::Funds };
                post(Line::new("debit", account, amount, -amount, 0), Money::InSpendingOrder, needs)
            }
            Ask::Deposit { account, amount } => post(
                Line::new("deposit", account, amount, amount, 0),
                Money::Ordinary,
                Needs::Nothing,
            ),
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
                let rules = GrantRules { priority, expires_at, remind_at };
                let deposit = Line::new("deposit", account, amount, amount, 0);
                post(Line { grant: Some(rules), ..deposit }, Money::NewGrant(rules), Needs::Nothing)
            }
            Ask::End { ref grant } => {
                let (line, has_expired) = self.expiration(grant, now)?;
                let nothing = Line::new("expiration", &line.movement.account, 0, 0, 0);
                Ok(if has_expired { nothing.declined("grant_not_open") } else { vec![line] })
            }
            Ask::Adjust { account, amount } => {
                let line = Line::new("adjustment", account, amount, amount, 0);
                post(line, Money::Ordinary, Needs::Nothing)
            }
            Ask::Transfer { from, to, amount } => self.split(from, &[(to, amount)], false, now),
            Ask::Split { from, ref legs, overdraw } => self.split(from, legs, overdraw, now),
            Ask::RefundTransfer { ref transfer, ref extent, overdraw } => {
                self.refund_transfer(transfer, extent, overdraw, now)
            }
            Ask::Hold { account, amount, .. } => {
                let line = Line::new("hold", account, amount, 0, amount);
                post(line, Money::InSpendingOrder, Needs::Funds)
            }
            Ask::Refund { ref debit, amount } => {
                let debit = self.find(debit, "debit")?;
                let left = debit.movement.amount - self.total_of("refund", debit);
                let amount = amount.unwrap_or(left);
                let line = Line::new("refund", &debit.movement.account, amount, amount, 0);
                if debit.decline_code.is_some() {
                    Ok(line.declined("not_refundable"))
                } else if amount == 0 || amount > left {
                    Ok(line.declined("refund_exceeds_payment"))
                } else {
                    post(line, Money::SpentBy(debit, left), Needs::Nothing)
                }
            }
            Ask::Capture { ref hold, amount, overdraw } => {
                let hold = self.find(hold, "hold")?;
                let Movement { ref account, amount: held, .. } = hold.movement;
                let amount = amount.unwrap_or(held);
                let line = Line::new("debit", account, amount, -amount, -held);
                if self.status(hold) != "held" || hold.expires_at <= Some(now) {
                    Ok(line.declined("hold_not_open"))
                } else if amount > held && !overdraw {
                    Ok(line.declined("capture_exceeds_hold"))
                } else if amount > held {
                    // The hold covers no part of the excess, so a freeze stops it.
                    post(line, Money::ReservedBy(hold), Needs::NoFreeze)
                } else {
                    Ok(vec![self.funded(line, Money::ReservedBy(hold), now)])
                }
            }
            Ask::Release { ref hold } => {
                let hold = self.find(hold, "hold")?;
                let Movement { ref account, amount, .. } = hold.movement;
                let line = Line::new("release", account, amount, 0, -amount);
                if self.status(hold) == "held" {
                    Ok(vec![self.funded(line, Money::ReservedBy(hold), now)])
                } else {
                    Ok(line.declined("hold_not_open"))
                }
            }
            Ask::Amend(ref patch) => self.amend(patch),
        }
    }

    /// What a job may write under a key of the system's.
    pub(super) fn judge_job(&self, key: &str, now: i64) -> Option<Vec<Line<'static>>> {
        match key.split_once(':')? {
            // A grant can need many expirations, so a number follows its id.
            ("expire", rest) if rest.contains(':') => {
                let (line, has_expired) = self.expiration(rest.split_once(':')?.0, now).ok()?;
                (has_expired && line.movement.amount > 0).then(|| vec![line])
            }
            ("expire", id) => {
                let hold = self.find(id, "hold").ok()?;
                let due = self.status(hold) == "held" && hold.expires_at <= Some(now);
                self.judge(&Ask::Release { hold: id.to_owned() }, now).ok().filter(|_| due)
            }
            ("open", account) if !self.accounts.contains_key(account) => {
                Some(vec![Line::new("opening", account, IMPORTED_BALANCE, IMPORTED_BALANCE, 0)])
            }
            _ => None,
        }
    }

    /// The line that takes what is unheld of a grant, and whether that grant has expired.
    fn expiration(&self, id: &str, now: i64) -> Result<(Line<'static>, bool), &'static str> {
        let account = self.find(id, "deposit")?.account();
        let grant = self.accounts[account].grants.find(id).ok_or("not_found")?;
        let line = Line::new("expiration", account, grant.unheld(), -grant.unheld(), 0);
        Ok((self.funded(line, Money::LeftOf(id), now), grant.has_expired(now)))
    }

    /// The line with its effect on the grants of its account.
    pub(super) fn funded(&self, line: Line<'static>, money: Money<'_>, now: i64) -> Line<'static> {
        let Some(account) = self.accounts.get(&*line.movement.account) else { return line };
        let grant_changes = account.grants.changes(account.balance, &line.movement, money, now);
        Line { grant_changes, ..line }
    }

    fn amend(&self, patch: &Patch) -> Verdict {
        let Patch { account: id, serial, frozen, limit, low_balance } = patch;
        let account = self.accounts.get(id).ok_or("account_not_found")?;
        let changes_serial = account.serial != Some(serial);
        let amended = Amended {
            account: (*id).to_owned(),
            frozen: change(account.frozen, *frozen),
            overdraft_limit: change(account.overdraft_limit, *limit),
            low_balance: change(account.low_balance, *low_balance),
            metadata_keys: Vec::from_iter(changes_serial.then(|| "serial".to_owned())),
        };
        Ok(vec![Line { amended: Some(amended), ..Line::new("amendment", "", 0, 0, 0) }])
    }

    fn post(&self, lines: Vec<Line<'static>>, needs: Needs, now: i64) -> Verdict {
        let accounts = lines.iter().map(|line| self.accounts.get(&*line.movement.account));
        let accounts: Vec<_> = accounts.collect::<Option<_>>().ok_or("account_not_found")?;
        if accounts.iter().any(|account| account.foreign) {
            return Err("currency_mismatch");
        }
        let overflows = |(line, account): (&Line<'_>, &&Account<'_>)| {
            (account.balance + line.movement.balance_change).abs() > LIMIT
        };
        let (first, payer) = (&lines[0], accounts[0]);
        let is_short = match needs {
            Needs::Nothing | Needs::NoFreeze => false,
            Needs::Funds => payer.available(now) < first.movement.amount,
        };
        Ok(if needs != Needs::Nothing && payer.frozen {
            first.declined("account_frozen")
        } else if is_short {
            first.declined("insufficient_funds")
        } else if lines.iter().zip(&accounts).any(overflows) {
            first.declined("balance_limit")
        } else {
            lines
        })
    }

    pub(super) fn add(&mut self, record: &'a Record) {
        self.records.push(record);
        if record.status == "void" {
            return;
        }
        let account = self.accounts.entry(record.account()).or_default();
        account.balance += record.movement.balance_change;
        account.held += record.movement.held_change;
        if let Some(Amended { frozen, overdraft_limit, low_balance, .. }) = record.details.amended {
            account.frozen = frozen.map_or(account.frozen, |it| it.new);
            account.overdraft_limit = overdraft_limit.map_or(account.overdraft_limit, |it| it.new);
            account.low_balance = low_balance.map_or(account.low_balance, |it| it.new);
            account.serial = record.serial();
        } else if record.decline_code.is_none() {
            account.posted += 1;
            account.grants.add(record);
        }
    }

    pub(super) fn under_key(&self, key: &str) -> Option<&'a Record> {
        self.records.iter().copied().find(|record| record.key() == key)
    }

    pub(super) fn status(&self, record: &'a Record) -> &'a str {
        match self.children(record).next().filter(|_| record.kind == "hold") {
            Some(child) if child.kind == "debit" => "captured",
            Some(child) if child.key().starts_with("expire:") => "expired",
            Some(_) => "released",
            None => &record.status,
        }
    }

    /// What its children of one kind add up to.
    pub(super) fn total_of(&self, kind: &str, parent: &'a Record) -> i64 {
        let children = self.children(parent).filter(|child| child.kind == kind);
        children.map(|child| child.movement.amount).sum()
    }

    /// How much of what has expired of a grant stands in for a provider's returns.
    pub(super) fn expired_and_returned(&self, grant: &Record) -> i64 {
        let is_of_grant =
            |it: &&&Record| it.details.expired_part.as_ref().is_some_and(|it| it.grant == grant.id);
        let signed =
            |it: &&Record| if it.is_return() { it.expired_part() } else { -it.expired_part() };
        self.records.iter().filter(is_of_grant).map(signed).sum()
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

fn change<T: PartialEq>(old: T, asked: Option<T>) -> Option<OldAndNew<T>> {
    asked.filter(|new| *new != old).map(|new| OldAndNew { old, new })
}
