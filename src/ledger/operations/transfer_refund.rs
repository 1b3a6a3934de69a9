//! A transfer's refund: takes part or all of its legs back from the payees, and gives the sum to the
//! payer. No leg is ever refunded beyond its amount.
//!
//! The payer's record is a child of the transfer, and each payee's is a child of the leg that it
//! refunds. So every refunded total is the sum of one record's children.

use std::cmp::Reverse;

use super::legs::{Legs, beside_legs, total_of_legs};
use super::{Declared, Operation, Rejection, Stamp};
use crate::input::{Invalid, request};
use crate::ledger::DeclineCode::{
    AccountFrozen, BalanceLimit, InsufficientFunds, NotRefundable, RefundExceedsPayment,
};
use crate::ledger::{
    AccountId, Amount, DeclineCode, Entry, Kind, Leg, Minor, Movement, Permission, Posting,
    ReadSet, Record, RecordId, Rule, Status, Terms, wide,
};

request! {
    /// Without `amount` or `legs`, all that is left.
    #[schema(as = NewTransferRefund, examples(json!({"amount": 250})))]
    pub(crate) struct TransferRefund {
        pub(crate) transfer: RecordId,
        /// Shared in proportion to what is left of each leg. Not together with `legs`.
        pub(crate) amount: Option<Amount>,
        #[schema(inline)]
        pub(crate) legs: Option<RefundedLegs>,
        /// The cost is incurred, so this skips the funds check of each payee. Needs the permission `overdraw`.
        pub(crate) overdraw: bool = false,
    }
}

type RefundedLegs = Legs<RefundedLeg>;

request! {
    /// One of the transfer's legs.
    #[schema(examples(json!({"id": "pay_e891f6cfb930d7135df0f7e21dc74ea3"})))]
    pub(crate) struct RefundedLeg {
        pub(crate) id: RecordId,
        /// By default all that is left of it.
        pub(crate) amount: Option<Amount>,
    }
}

impl Declared for TransferRefund {
    const NAME: &str = "refundTransfer";
    const SUMMARY: &str = "Take back part or all of a transfer's legs";
    const PATH: &str = "/api/transfers/{id}/refunds";
    const PARENT: Option<&str> = Some("transfer");
    const BATCH_TYPES: &[&str] = &["refund"];
    const NEEDS: Permission = Permission::Transfer;
    const DECLINES: &[DeclineCode] =
        &[RefundExceedsPayment, NotRefundable, InsufficientFunds, AccountFrozen, BalanceLimit];

    fn also_needs(&self) -> impl IntoIterator<Item = Permission> {
        self.overdraw.then_some(Permission::Overdraw)
    }

    fn check(&self) -> Result<(), Invalid> {
        let Some(Legs(legs)) = &self.legs else { return Ok(()) };
        if self.amount.is_some() {
            return Err(beside_legs("amount"));
        }
        total_of_legs(legs.iter().filter_map(|leg| leg.amount))?;
        let is_repeat = |at: &usize| legs[..*at].iter().any(|it| it.id == legs[*at].id);
        match (0..legs.len()).find(is_repeat) {
            Some(place) => Err(invalid_id(place, "names a leg again; give each leg once")),
            None => Ok(()),
        }
    }
}

/// One leg of the transfer as it is now, and what this refund takes of it.
struct LegPart<'a> {
    record: &'a Record,
    payee: AccountId,
    left: Minor,
    amount: Minor,
}

impl TransferRefund {
    /// The legs that it may take from, in the order asked.
    fn legs_of(&self, transfer: &Entry) -> Result<Vec<(RecordId, Leg)>, Invalid> {
        let all = transfer.legs();
        let Some(Legs(named)) = &self.legs else { return Ok(all) };
        let find = |(place, named): (usize, &RefundedLeg)| {
            let found = all.iter().find(|(id, _)| *id == named.id).cloned();
            found.ok_or_else(|| invalid_id(place, "must be the id of one of this transfer's legs"))
        };
        named.iter().enumerate().map(find).collect()
    }

    /// Empty for a request that `decide` turns down without looking at any leg.
    fn legs_in(&self, rows: &ReadSet) -> Vec<(RecordId, Leg)> {
        let transfer = rows.record(self.transfer).map(|record| &record.entry);
        let paid =
            transfer.filter(|it| (it.kind, it.status) == (Kind::TransferOut, Status::Succeeded));
        paid.and_then(|transfer| self.legs_of(transfer).ok()).unwrap_or_default()
    }

    fn parts<'a>(
        &self,
        transfer: &Entry,
        rows: &'a ReadSet,
    ) -> Result<Vec<LegPart<'a>>, Rejection> {
        let mut parts = Vec::new();
        for (id, leg) in self.legs_of(transfer).map_err(Rejection::Invalid)? {
            let damaged =
                || Rejection::Damaged(format!("the leg {id} does not match its transfer"));
            let record = rows.record(id).ok_or_else(damaged)?;
            let moved = record.entry.movement.as_ref().ok_or_else(damaged)?;
            let left =
                leg.amount.checked_sub(record.progress.amount_refunded).ok_or_else(damaged)?;
            if (&moved.account, moved.amount) != (&leg.account, leg.amount) || left < Minor::ZERO {
                return Err(damaged());
            }
            parts.push(LegPart { record, payee: leg.account, left, amount: left });
        }
        if let Some(Legs(named)) = &self.legs {
            for (part, named) in parts.iter_mut().zip(named) {
                part.amount = named.amount.map_or(part.left, Amount::minor);
            }
        } else if let Some(shared) = self.amount {
            let left = Vec::from_iter(parts.iter().map(|part| part.left));
            for (part, share) in parts.iter_mut().zip(shares(shared.minor(), &left)) {
                part.amount = share;
            }
        }
        Ok(parts)
    }

    /// What the payer asks to get back. A sum beyond the largest amount is capped, since such a
    /// refund is declined anyway.
    fn total(&self, parts: &[LegPart<'_>]) -> Minor {
        let total = match (self.amount, &self.legs) {
            (Some(shared), _) => Some(shared.minor()),
            (None, Some(Legs(named))) if parts.is_empty() => {
                Minor::checked_sum(named.iter().filter_map(|leg| Some(leg.amount?.minor())))
            }
            _ => Minor::checked_sum(parts.iter().map(|part| part.amount)),
        };
        total.unwrap_or(Minor::MAX)
    }

    fn exceeds_what_is_left(&self, parts: &[LegPart<'_>]) -> bool {
        let is_empty = |part: &LegPart<'_>| part.amount == Minor::ZERO;
        parts.iter().all(is_empty)
            || parts.iter().any(|part| part.amount > part.left)
            || (self.legs.is_some() && parts.iter().any(is_empty))
    }
}

fn invalid_id(place: usize, cause: &str) -> Invalid {
    Invalid::new(cause).within(&format!("legs.{place}.id"))
}

/// Divides `amount` in proportion to `weights`, none of which is negative. Each share is rounded
/// down, and the spare units go to the largest remainders, the earlier first.
fn shares(amount: Minor, weights: &[Minor]) -> Vec<Minor> {
    let whole: i128 = weights.iter().copied().map(wide).sum();
    if whole == 0 {
        return vec![Minor::ZERO; weights.len()];
    }
    let scaled: Vec<_> = weights.iter().map(|weight| wide(amount) * wide(*weight)).collect();
    let mut shares: Vec<_> = scaled.iter().map(|it| it / whole).collect();
    let spare = wide(amount) - shares.iter().sum::<i128>();

    let mut places = Vec::from_iter(0..weights.len());
    places.sort_by_key(|place| (Reverse(scaled[*place] % whole), *place));
    std::iter::zip(places, 0..spare).for_each(|(place, _)| shares[place] += 1);
    // No share is more than `amount`, so each one fits.
    let narrow = |share| i64::try_from(share).ok().and_then(|share| Minor::try_from(share).ok());
    shares.into_iter().map(|share| narrow(share).unwrap_or(amount)).collect()
}

/// A record's refunded total with `amount` added, which is never more than its own amount.
fn refunded_after(record: &Record, amount: Minor) -> Result<Minor, Rejection> {
    let most = record.entry.movement.as_ref().map_or(Minor::ZERO, |moved| moved.amount);
    let total = record.progress.amount_refunded.checked_add(amount).filter(|total| *total <= most);
    total.ok_or_else(|| {
        Rejection::Damaged(format!("{} shows more refunded than its legs do", record.entry.id))
    })
}

impl Operation for TransferRefund {
    fn terms(&self) -> Terms {
        let as_text = |RefundedLeg { id, amount }: &RefundedLeg| match amount {
            Some(amount) => format!("{id}={amount};"),
            None => format!("{id};"),
        };
        let legs = self.legs.as_ref().map(|legs| String::from_iter(legs.0.iter().map(as_text)));
        Terms::new("transfer_refund", Kind::TransferRefundIn)
            .with_parent(self.transfer)
            .with_amount(self.amount)
            .with_some("refunded_legs", legs)
            .with_flag("overdraw", self.overdraw)
            .inheriting_note()
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.transfer)
    }

    fn reads(&self, known: &ReadSet) -> Vec<RecordId> {
        self.legs_in(known).into_iter().map(|(id, _)| id).chain([self.transfer]).collect()
    }

    fn may_touch(&self, rows: &ReadSet) -> Vec<AccountId> {
        let payer = rows.record(self.transfer).and_then(|it| it.entry.movement.as_ref());
        let payees = self.legs_in(rows).into_iter().map(|(_, leg)| leg.account);
        payees.chain(payer.map(|paid| paid.account.clone())).collect()
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let (transfer, paid) = stamp.parent(Kind::TransferOut, rows)?;
        let to_payer = |total| {
            let received = Movement::credit(&paid.account, total, &paid.currency);
            stamp.entry(Kind::TransferRefundIn, received)
        };
        if transfer.progress.status != Status::Succeeded {
            return Ok(Posting::decline(to_payer(self.total(&[])), NotRefundable));
        }
        let parts = self.parts(&transfer.entry, rows)?;
        let total = self.total(&parts);
        if self.exceeds_what_is_left(&parts) {
            return Ok(Posting::decline(to_payer(total), RefundExceedsPayment));
        }

        let taken = Vec::from_iter(parts.into_iter().filter(|part| part.amount > Minor::ZERO));
        let legs =
            taken.iter().map(|part| Leg { account: part.payee.clone(), amount: part.amount });
        let refunded = refunded_after(transfer, total)?;
        let mut posting = Posting::new(to_payer(total).with_legs(legs.collect()), Rule::Always)
            .inheriting_metadata_of(&transfer.entry)
            .updating(transfer, |it| it.amount_refunded = refunded);

        let rule = if self.overdraw { Rule::Overdraw } else { Rule::Spend };
        for (place, LegPart { record, payee, amount, .. }) in taken.into_iter().enumerate() {
            let returned = Movement::debit(&payee, amount, &paid.currency);
            let mut entry = Entry {
                parent: Some(record.entry.id),
                counterparty: Some(paid.account.clone()),
                ..stamp.leg(place, Kind::TransferRefundOut, returned)
            };
            entry.details.refund = Some(stamp.id);
            let refunded = refunded_after(record, amount)?;
            posting = posting
                .and(entry, rule.clone())
                .inheriting_metadata_of(&record.entry)
                .updating(record, |it| it.amount_refunded = refunded);
        }
        Ok(posting)
    }

    fn names_who_declines(&self) -> bool {
        true
    }
}
