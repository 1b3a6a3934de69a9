//! What a hold's extensions, captures and release should do: the rules of `docs/holds.md`, written a second
//! time.

use super::ledger::{Model, Needs};
use super::line::{Line, Verdict};
use crate::simulation::history::{AccountId, DAY, Record, SECOND, Taking};

const LONGEST: i64 = 30 * DAY;

impl<'a> Model<'a> {
    pub(crate) fn hold(
        &self,
        account: &str,
        amount: i64,
        seconds: i64,
        cash_only: bool,
        spenders: &[String],
        now: i64,
    ) -> Verdict {
        let expires_at = Some(now + seconds * SECOND);
        let line = Line {
            cash_only,
            expires_at,
            ..Line::new("hold", account, amount, 0, amount).by(spenders)
        };
        self.post(line, None, if cash_only { Needs::Transferable } else { Needs::Funds }, now)
    }

    pub(crate) fn extend(
        &self,
        id: &str,
        more: Option<i64>,
        seconds: Option<i64>,
        now: i64,
    ) -> Verdict {
        let hold = self.find(id, "hold")?;
        let (amount, cash_only, until) =
            (more.unwrap_or(0), hold.details.cash_only, self.expiry(hold));
        let expires_at = seconds.map(|seconds| now + seconds * SECOND).max(until);
        let line = Line::new("hold_extension", hold.account(), amount, 0, amount);
        let line = Line { cash_only, expires_at, ..line.by(&hold.details.spenders) };
        if !self.is_open(hold, now) {
            return Ok(line.declined("hold_not_open"));
        }
        let needs = match (more, cash_only) {
            (None, _) => Needs::Nothing,
            (_, true) => Needs::Transferable,
            (_, false) => Needs::Funds,
        };
        let mut lines = self.post(line, Some(hold), needs, now)?;
        if lines[0].decline.is_none() {
            let purse = &self.accounts[hold.account()].purse;
            let newly = lines[0].grant_changes.iter().map(|change| &*change.id);
            let expiry_of = |grant: &str| purse.grants.find(grant).unwrap().expires_at;
            let expiries = purse.expiries_in(id).chain(newly.map(expiry_of));
            let latest = expiries.flatten().min().map_or(i64::MAX, |first| first + LONGEST);
            lines[0].expires_at = expires_at.min(Some(latest)).max(until);
        }
        Ok(lines)
    }

    pub(crate) fn capture(
        &self,
        id: &str,
        taking: &Taking,
        is_final: bool,
        overdraw: bool,
        now: i64,
    ) -> Verdict {
        let hold = self.find(id, "hold")?;
        let (account, held) = (hold.account(), self.reserved_by(hold));
        let is_payee = |legs: &[(AccountId, i64)]| legs.iter().any(|(to, _)| *to == account);
        let (kind, amount) = match (taking, hold.details.cash_only) {
            (Taking::Amount(amount), false) => ("debit", amount.unwrap_or(held)),
            (Taking::Legs(legs), true) if !is_payee(legs) => {
                ("transfer_out", legs.iter().map(|(_, amount)| amount).sum())
            }
            _ => return Err("invalid_request"),
        };
        let line =
            Line::new(kind, account, amount, -amount, if is_final { -held } else { -amount });
        let line = Line { cash_only: hold.details.cash_only, ..line.by(&hold.details.spenders) };
        if !self.is_open(hold, now) {
            return Ok(line.declined("hold_not_open"));
        }
        if amount > held && !(is_final && overdraw) {
            return Ok(line.declined("capture_exceeds_hold"));
        }
        match taking {
            Taking::Legs(legs) => self.pay_legs(line, legs, true, now),
            // The hold covers no part of the excess, so a freeze stops it.
            Taking::Amount(_) if amount > held => self.post(line, Some(hold), Needs::NoFreeze, now),
            Taking::Amount(_) => self.post(line, Some(hold), Needs::Nothing, now),
        }
    }

    pub(crate) fn release(&self, id: &str, now: i64) -> Verdict {
        let hold = self.find(id, "hold")?;
        let held = self.reserved_by(hold);
        let line = Line::new("release", hold.account(), held, 0, -held);
        let line = Line { cash_only: hold.details.cash_only, ..line.by(&hold.details.spenders) };
        if self.status(hold) != "held" {
            return Ok(line.declined("hold_not_open"));
        }
        self.post(line, Some(hold), Needs::Nothing, now)
    }

    pub(crate) fn is_open(&self, hold: &'a Record, now: i64) -> bool {
        self.status(hold) == "held" && self.expiry(hold) > Some(now)
    }

    fn expiry(&self, hold: &'a Record) -> Option<i64> {
        self.children(hold).map(|child| child.expires_at).fold(hold.expires_at, Option::max)
    }

    pub(crate) fn status(&self, record: &'a Record) -> &'a str {
        let ending = self.children(record).find(|child| self.ends_its_hold(child));
        match ending.filter(|_| record.kind == "hold") {
            Some(child) if child.kind != "release" => "captured",
            Some(child) if child.key().starts_with("expire:") => "expired",
            Some(_) => "released",
            None => &record.status,
        }
    }
}
