//! What a split or a transfer's refund should do: the rules of `docs/transfers.md`, written a second
//! time.

use std::collections::BTreeMap;

use super::ledger::Model;
use super::line::{Line, Verdict};
use crate::simulation::history::{AccountId, Extent, GREATEST_BALANCE, Record};

/// The reasons for which an account declines, foremost first.
const DECLINES: [&str; 3] = ["account_frozen", "insufficient_funds", "balance_limit"];

impl<'a> Model<'a> {
    pub(crate) fn split(
        &self,
        from: &str,
        legs: &[(AccountId, i64)],
        overdraw: bool,
        now: i64,
    ) -> Verdict {
        let total = legs.iter().map(|(_, amount)| amount).sum();
        self.pay_legs(Line::new("transfer_out", from, total, -total, 0), legs, overdraw, now)
    }

    pub(crate) fn pay_legs(
        &self,
        payer: Line<'static>,
        legs: &[(AccountId, i64)],
        overdraw: bool,
        now: i64,
    ) -> Verdict {
        let mut lines = vec![payer];
        lines.extend(
            legs.iter().map(|(to, amount)| Line::new("transfer_in", to, *amount, *amount, 0)),
        );
        self.post_together(lines, overdraw, now)
    }

    pub(crate) fn refund_transfer(
        &self,
        id: &str,
        extent: &Extent,
        overdraw: bool,
        now: i64,
    ) -> Verdict {
        let transfer = self.find(id, "transfer_out")?;
        let to_payer = |total| Line::new("transfer_refund_in", transfer.account(), total, total, 0);
        let legs = Vec::from_iter(self.children(transfer).filter(|it| it.kind == "transfer_in"));
        let left = |leg: &'a Record| leg.movement.amount - self.refunded(leg);
        let stated = match extent {
            Extent::AllThatIsLeft => 0,
            Extent::Shared(amount) => *amount,
            Extent::Legs(named) => named.iter().filter_map(|(_, amount)| *amount).sum(),
        };
        if transfer.decline_code.is_some() {
            return Ok(to_payer(stated).declined("not_refundable"));
        }

        let all_left = Vec::from_iter(legs.iter().map(|leg| left(leg)));
        let mut parts = Vec::new();
        match extent {
            Extent::AllThatIsLeft => parts.extend(legs.into_iter().zip(all_left)),
            Extent::Shared(_) if stated > all_left.iter().sum() => {
                return Ok(to_payer(stated).declined("refund_exceeds_payment"));
            }
            Extent::Shared(_) => parts.extend(legs.into_iter().zip(shares(stated, &all_left))),
            Extent::Legs(named) => {
                for (id, amount) in named {
                    let leg = *legs.iter().find(|leg| leg.id == *id).ok_or("invalid_request")?;
                    parts.push((leg, amount.unwrap_or(left(leg))));
                }
            }
        }
        parts.retain(|(_, amount)| *amount > 0 || matches!(extent, Extent::Legs(_)));
        let mut lines = vec![to_payer(parts.iter().map(|(_, amount)| amount).sum())];
        if parts.is_empty() || parts.iter().any(|(leg, amount)| !(1..=left(leg)).contains(amount)) {
            return Ok(lines[0].declined("refund_exceeds_payment"));
        }
        for (leg, amount) in parts {
            let mut line = Line::new("transfer_refund_out", leg.account(), amount, -amount, 0);
            line.refunded_leg = Some(leg.id.clone());
            lines.push(line);
        }
        self.post_together(lines, overdraw, now)
    }

    /// What `amount_refunded` should be.
    pub(crate) fn refunded(&self, record: &'a Record) -> i64 {
        let kinds = ["refund", "transfer_refund_in", "transfer_refund_out", "withdrawal_refund"];
        kinds.iter().map(|kind| self.total_of(kind, record)).sum()
    }

    /// Each line meets its account as the earlier ones left it.
    fn post_together(&self, lines: Vec<Line<'static>>, overdraw: bool, now: i64) -> Verdict {
        let mut accounts = BTreeMap::new();
        for id in lines.iter().map(|line| &*line.movement.account) {
            accounts.insert(id, self.accounts.get(id).ok_or("account_not_found")?.clone());
        }
        if accounts.values().any(|account| account.foreign) {
            return Err("currency_mismatch");
        }
        let mut refusals = Vec::new();
        for moved in lines.iter().map(|line| &line.movement) {
            let account = accounts.get_mut(&*moved.account).unwrap();
            let pays = moved.balance_change < 0;
            let applies = [
                pays && account.frozen,
                pays && !overdraw && account.transferable() < moved.amount,
                (account.balance + moved.balance_change).abs() > GREATEST_BALANCE,
            ];
            match applies.iter().position(|applies| *applies) {
                Some(rank) => refusals.push((rank, moved.account.clone())),
                None => account.balance += moved.balance_change,
            }
        }
        let Some((rank, account)) = refusals.into_iter().min_by_key(|(rank, _)| *rank) else {
            return Ok(lines.into_iter().map(|it| self.funded(it, None, now)).collect());
        };
        let mut declined = lines[0].declined(DECLINES[rank]);
        declined[0].declined_by = Some(account);
        Ok(declined)
    }
}

/// Hands out one unit at a time, to whichever leg is furthest below its exact share.
fn shares(amount: i64, left: &[i64]) -> Vec<i64> {
    let (whole, mut shares) = (left.iter().sum::<i64>(), vec![0; left.len()]);
    for _ in 0..amount {
        let surplus = |place: &usize| shares[*place] * whole - amount * left[*place];
        let neediest = (0..left.len()).min_by_key(surplus).unwrap();
        shares[neediest] += 1;
    }
    shares
}
