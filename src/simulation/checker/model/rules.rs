//! What each request and each job should write.

use super::ledger::{Model, Needs};
use super::line::{Line, Verdict, change};
use super::purse::Purse;
use crate::simulation::history::{
    AllowanceChange, AllowanceSetting, Amended, Ask, Expiry, GrantRules, IMPORTED_BALANCE,
    OldAndNew, Patch, Record,
};

impl<'a> Model<'a> {
    /// What `ask` should do now, by a clock that reads `now`.
    pub(crate) fn judge(&self, ask: &Ask, now: i64) -> Verdict {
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
            Ask::Grant { account, amount, priority, expiry, remind_at, .. } => {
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
            Ask::Transfer { from, to, amount, overdraw } => {
                self.split(from, &[(to, amount)], overdraw, now)
            }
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
    pub(crate) fn judge_job(&self, key: &str, now: i64) -> Option<Vec<Line<'static>>> {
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

    /// The deposit that an allowance owes, if the key is that allowance's.
    fn renewal(&self, allowance: &str, now: i64) -> Option<Line<'static>> {
        self.accounts.iter().find_map(|(id, account)| {
            let mut allowances = account.purse.allowances.iter();
            let owing = allowances.find(|it| it.id == allowance && it.owed > 0)?;
            Some(self.funded(owing.renewal(id), None, now))
        })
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
}

/// What an amendment's record should say of it. `None` if it changes nothing.
fn change_by(setting: &AllowanceSetting, purse: &Purse<'_>, now: i64) -> Option<AllowanceChange> {
    let mut after = purse.clone();
    after.set_allowance("", setting, now);
    let (old, new) = (purse.terms_of(setting.name), after.terms_of(setting.name));
    let name = setting.name.to_owned();
    (old != new).then_some(AllowanceChange { name, terms: OldAndNew { old, new } })
}
