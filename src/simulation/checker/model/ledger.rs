//! The model's accounts and records, and what it takes to post one more.

use std::collections::BTreeMap;

use super::account::Account;
use super::grants::NEW_GRANT;
use super::line::{Line, Verdict};
use super::purse::Lineage;
use crate::simulation::history::{Amended, GREATEST_BALANCE, Record};

#[derive(Clone, Default)]
pub(crate) struct Model<'a> {
    pub(crate) accounts: BTreeMap<&'a str, Account<'a>>,
    /// In the order of their writing.
    pub(crate) records: Vec<&'a Record>,
    /// The ids of those that left their holds open, which a record does not say.
    pub(crate) partial_captures: Vec<&'a str>,
}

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
    /// The line with its effect on the grants of its account, and without any part that has expired.
    pub(crate) fn funded(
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
        } else if (account.balance + line.movement.balance_change).abs() > GREATEST_BALANCE {
            line.declined("balance_limit")
        } else {
            vec![self.funded(line, parent, now)]
        })
    }

    pub(crate) fn add(&mut self, record: &'a Record) {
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
            if record.is_of_a_subscriber() {
                return;
            }
            account.count(record);
            account.purse.post(&record.id, &Line::of(record), lineage, record.created_at);
            account.purse.grants.note_time_of(record);
            account.purse.update_periods();
        }
    }

    pub(crate) fn under_key(&self, key: &str) -> Option<&'a Record> {
        self.records.iter().copied().find(|record| record.key() == key)
    }

    /// What its children of one kind add up to.
    pub(crate) fn total_of(&self, kind: &str, parent: &'a Record) -> i64 {
        let children = self.children(parent).filter(|child| child.kind == kind);
        children.map(|child| child.movement.amount).sum()
    }

    /// Those that moved something.
    pub(crate) fn children(&self, parent: &'a Record) -> impl Iterator<Item = &'a Record> {
        let posted = self.records.iter().copied().filter(|record| record.decline_code.is_none());
        posted.filter(|record| record.parent.as_ref() == Some(&parent.id))
    }

    pub(crate) fn find(&self, id: &str, kind: &str) -> Result<&'a Record, &'static str> {
        let mut records = self.records.iter().copied();
        records.find(|record| record.id == id && record.kind == kind).ok_or("not_found")
    }

    /// What a hold reserves, or once it has ended, what it reserved last.
    pub(crate) fn reserved_by(&self, hold: &'a Record) -> i64 {
        let while_open = self.children(hold).filter(|child| !self.ends_its_hold(child));
        hold.movement.amount + while_open.map(|child| child.movement.held_change).sum::<i64>()
    }

    pub(super) fn ends_its_hold(&self, child: &Record) -> bool {
        child.kind != "hold_extension" && !self.partial_captures.contains(&&*child.id)
    }
}
