//! Merging an event that says that a payment, or its part for an invoice, was collected.

use super::{Merge, Merged, settled_by_hand};
use crate::inbox::obstacle::Stop;
use crate::inbox::state::{
    Closure, Deposit, Holder, NewRecord, Payment, Purchase, Return, Scope, less, owed_lots, total,
};
use crate::ledger::operations::{Money, Rejection};
use crate::ledger::{Account, Minor, Price, RecordId};
use crate::providers::{Credit, Effect, Fact, Item, Sale, keys};

const UNLINKED: &str =
    "no `invoice_payment.paid` has named its PaymentIntent; subscribe the endpoint to that event";

/// One payment's part of what the event says: the stretch `from..to` of `whole`.
pub(super) struct Share {
    pub(super) payment: String,
    from: Minor,
    to: Minor,
    whole: Minor,
    /// In the provider's units, if the event states a sum.
    pub(super) paid: Option<Money>,
}

impl Share {
    /// Rounds the running total, so that the shares add up to `sum`.
    pub(super) fn of(&self, sum: Minor) -> Minor {
        let up_to = |end| sum.times(end, self.whole).unwrap_or(sum);
        let before = if self.from == Minor::ZERO { Minor::ZERO } else { up_to(self.from) };
        less(up_to(self.to), before)
    }
}

impl Merge<'_, '_> {
    /// `sale` is `None` for an unclear event.
    pub(super) fn sale(&mut self, sale: Option<&Sale>) -> Result<Merged, Stop> {
        let (shares, shortfall) = self.shares(sale.map(|sale| &sale.collected));
        let mut known = None;
        for share in shares {
            match self.share_of_sale(sale, share, shortfall.as_deref())? {
                Merged::Known(record) => known = known.or(record),
                merged => return Ok(merged),
            }
        }
        let known = known.or(self.closures_of_sale().find(|it| it.is_firm).map(|it| it.record));
        let reason =
            if self.case.fact.invoice.is_some() { UNLINKED } else { "it names no payment" };
        Ok(Merged::Known(Some(known.ok_or_else(|| self.without_payment(reason))?)))
    }

    /// The link has been noted already. It can only show that the money was credited twice.
    pub(super) fn check_link(&mut self) -> Result<Merged, Stop> {
        let Fact { payment, invoice, .. } = self.case.fact;
        let deposits =
            payment.iter().filter_map(|id| self.rows.state(id)).flat_map(|it| &it.payment.deposits);
        let mut deposits = deposits.filter(|it| it.invoice.is_none() || it.invoice == *invoice);
        match (self.closures_of_sale().find(|it| it.is_firm), deposits.next()) {
            (Some(closure), Some(deposit)) if deposit.invoice.is_none() => {
                Err(Stop::conflict(format!(
                    "its invoice was settled as {}, and its payment as {}; see whether both credited it",
                    closure.record, deposit.record
                )))
            }
            (closure, deposit) => {
                Ok(Merged::Known(deposit.map(|it| it.record).or(closure.map(|it| it.record))))
            }
        }
    }

    /// Also says why the payments that are known do not cover an invoice, if they do not.
    fn shares(&self, stated: Option<&Money>) -> (Vec<Share>, Option<String>) {
        let invoice = self.case.fact.invoice.as_deref().and_then(|id| self.rows.state(id));
        let paid_by =
            |id: &String| invoice.and_then(|it| it.leads.get(id)?.as_ref()).map(|it| it.amount);
        let mut left = stated.map_or(Minor::MAX, |sum| sum.amount);
        let mut payments = self.rows.payment_ids.clone();
        // One that does not say what it paid has paid the rest.
        payments.sort_by_key(|id| paid_by(id).is_none());
        let (mut shares, mut whole) = (Vec::<Share>::new(), Minor::ZERO);
        for payment in payments {
            let paid = paid_by(&payment).map_or(left, |paid| paid.min(left));
            if paid > Minor::ZERO || shares.is_empty() {
                let (from, to) = (whole, total([whole, paid]));
                (whole, left) = (to, less(left, paid));
                shares.push(Share {
                    payment,
                    from,
                    to,
                    whole,
                    paid: stated.map(|sum| sum.part(paid)),
                });
            }
        }
        shares.iter_mut().for_each(|share| share.whole = whole);
        let short = stated.filter(|_| left > Minor::ZERO);
        let reason = |sum: &Money| {
            format!(
                "it was paid in parts, and those that are known come to {} of its {sum}",
                sum.part(whole)
            )
        };
        (shares, short.map(reason))
    }

    /// The closures that bear on the fact's own money.
    fn closures_of_sale(&self) -> impl Iterator<Item = &Closure> {
        let own = &self.case.fact.invoice;
        self.rows.closures().filter(move |closure| match &closure.scope {
            Scope::Anything | Scope::Sale { invoice: None, .. } => true,
            Scope::Sale { invoice, .. } => invoice == own || own.is_none() && !closure.is_firm,
            Scope::Return { .. } => false,
        })
    }

    fn share_of_sale(
        &mut self,
        sale: Option<&Sale>,
        mut share: Share,
        shortfall: Option<&str>,
    ) -> Result<Merged, Stop> {
        let (case, invoice) = (self.case, &self.case.fact.invoice);
        let payment = self.rows.state_mut(&share.payment).payment.clone();
        let place = payment.deposits.iter().position(|it| it.invoice == *invoice);
        let place = place.or(payment.deposits.iter().position(|it| it.invoice.is_none()));
        if let Some(place) = place {
            let is_credited =
                invoice.as_ref().and_then(|id| self.rows.state(id)?.credited).is_some();
            case.doubt(shortfall.filter(|_| !is_credited))?;
            return self.against_deposit(sale, &share, place);
        }
        if let Some(closure) = self.closures_of_sale().find(|closure| closure.is_firm) {
            return Ok(Merged::Known(Some(closure.record)));
        }
        if invoice.is_none()
            && let Some(record) = self.against_invoices(&payment, &mut share)?
        {
            return Ok(Merged::Known(Some(record)));
        }
        self.admit_sale(shortfall)?;
        case.doubt(
            payment.is_uncollected.then_some("another event says that it was never captured"),
        )?;
        self.deposit(sale, share, &payment).map(Merged::Post)
    }

    pub(super) fn admit_sale(&self, shortfall: Option<&str>) -> Result<(), Stop> {
        self.case.admit()?;
        self.case
            .doubt(self.closures_of_sale().next().map(|closure| settled_by_hand(closure.record)))?;
        self.case.doubt(shortfall)
    }

    /// For an event about a whole payment. Gives a record if invoices account for all of it, and
    /// otherwise leaves `share` with the rest.
    fn against_invoices(
        &mut self,
        payment: &Payment,
        share: &mut Share,
    ) -> Result<Option<RecordId>, Stop> {
        let closed =
            self.rows.closures().filter(|it| it.is_firm).filter_map(|it| match &it.scope {
                Scope::Sale { invoice: Some(_), paid } => Some((it.record, *paid)),
                _ => None,
            });
        let posted = payment
            .deposits
            .iter()
            .map(|it| (it.record, it.collected.as_ref().map(|sum| sum.amount)));
        let parts = Vec::from_iter(posted.chain(closed));
        let Some(&(first, _)) = parts.first() else { return Ok(None) };
        let Some(stated) = share.paid.clone() else { return self.repeats(first).map(Some) };
        let named = self.case.fact.account.as_ref();
        if let Some(other) = payment
            .deposits
            .iter()
            .find(|it| named.is_some_and(|named| *named != it.holder.account))
        {
            return Err(disagreement(other));
        }
        let invoiced =
            parts.iter().try_fold(Minor::ZERO, |sum, (_, paid)| sum.checked_add((*paid)?));
        let Some(invoiced) = invoiced.filter(|sum| *sum < stated.amount) else {
            return Ok(Some(first));
        };
        let reason = format!(
            "only {} of its {stated} is for invoices that have come",
            stated.part(invoiced)
        );
        self.case.doubt(Some(reason))?;
        (share.from, share.paid) =
            (invoiced, stated.amount.checked_sub(invoiced).map(|rest| stated.part(rest)));
        Ok(None)
    }

    /// For an unclear event, whose money this record may have moved.
    pub(super) fn repeats(&self, record: RecordId) -> Result<RecordId, Stop> {
        match &self.case.fact.effect {
            Effect::Unclear { gist, .. } if gist.is_repeat => Ok(record),
            _ => Err(self.may_repeat(Some(record))),
        }
    }

    fn deposit(
        &mut self,
        sale: Option<&Sale>,
        share: Share,
        payment: &Payment,
    ) -> Result<NewRecord, Stop> {
        let (case, fact) = (self.case, self.case.fact);
        let account = self.account(case.given_account().or(self.rows.named_account(fact)))?;
        if let Some(other) = payment.stand_in.as_ref().filter(|it| it.account != account.id) {
            return Err(Stop::conflict(format!("its returns were posted to `{}`", other.account)));
        }
        let given = case.given_amount()?;
        let amount = match (sale, given) {
            (Some(sale), None) => share.of(worth(sale, account)?),
            (_, Some(given)) if fact.invoice.is_some() => share.of(given),
            _ => case.required_amount()?,
        };
        let (grant, mut details) =
            sale.map(|it| (it.grant.clone(), it.details.clone())).unwrap_or_default();
        let part_of = |cost: &Price| cost.scaled(|sum| share.of(sum));
        let cost = sale.map(|sale| part_of(&sale.cost(fact.tax)));
        details.lots.iter_mut().for_each(|lot| lot.cost = lot.cost.as_ref().map(part_of));
        let (holder, is_shared) = (Holder::from(account), self.rows.payment_ids.len() > 1);
        for &Item { ref name, starts_at, rate, .. } in &details.items {
            let (payment, invoice) = (share.payment.clone(), fact.invoice.clone());
            if self.rows.state(name).is_some() {
                let purchase =
                    Purchase { payment, invoice, starts_at, rate, is_shared, returned_by: None };
                self.rows.state_mut(name).note_purchase(purchase);
            }
        }

        let key = keys::paid(&self.rows.space, &share.payment);
        // Whoever posts it has seen those dismissals.
        for id in self.case.ids().filter(|id| *id != share.payment) {
            if self.rows.state(id).is_some() {
                self.rows.state_mut(id).closures.retain(|closure| !closure.is_of_unknown_sale());
            }
        }
        let payment = &mut self.rows.state_mut(&share.payment).payment;
        let is_a_share =
            |it: &&mut Return| it.currency.as_ref() == share.paid.as_ref().map(|sum| &sum.currency);
        for it in payment.returns.values_mut().filter(is_a_share) {
            it.pin.take_if(|pin| pin.is_provisional);
        }
        let key = payment.use_key(key, &share.payment);
        payment.uncaptured = payment.uncaptured.max(details.uncaptured);
        let mut deposit = Deposit {
            record: key.record_id(),
            holder,
            amount,
            collected: share.paid.clone(),
            converted: details.converted,
            price: details.price,
            fee: Minor::ZERO,
            invoice: fact.invoice.clone(),
            grant: grant.filter(|_| amount > Minor::ZERO),
            lots: owed_lots(&details.lots, amount),
            paid_otherwise: share.of(details.paid_otherwise),
            fingerprint: Some(fact.fingerprint()),
            is_by_hand: given.is_some(),
            is_provisional: !details.is_invoice,
            is_adopted: false,
        };
        let (account, change) =
            (Some(deposit.holder.account.clone()), deposit.post(key.record_id(), cost));
        payment.deposits.push(deposit);
        payment.awaits_replacement = false;
        self.note_credited(key.record_id());
        if sale.is_none() && self.rows.payment_ids.len() == 1 {
            self.mark_settled(Some(key.record_id()));
        }
        Ok(NewRecord { key, account, money: share.paid, change })
    }

    pub(super) fn note_credited(&mut self, record: RecordId) {
        if let Some(invoice) = &self.case.fact.invoice {
            self.rows.state_mut(invoice).credited.get_or_insert(record);
        }
    }
}

/// What the account gets for the whole of it.
pub(crate) fn worth(sale: &Sale, account: &Account) -> Result<Minor, Rejection> {
    let is_converted = |sum: &&Money| sum.currency.code() == account.currency.code();
    match (sale.credit, sale.details.converted.as_ref().filter(is_converted)) {
        (Credit::Named(credit), _) => Ok(credit.minor()),
        (Credit::Nothing, _) => Ok(Minor::ZERO),
        (_, Some(converted)) => converted.in_units_of(account),
        (Credit::Whole, None) => sale.collected.in_units_of(account),
        (Credit::Part(part), None) => sale.collected.part(part.minor()).in_units_of(account),
    }
}

pub(super) fn disagreement(Deposit { record, holder, amount, .. }: &Deposit) -> Stop {
    let (sum, currency) = (holder.currency.in_major_units(amount.get()), &holder.currency);
    Stop::conflict(format!(
        "it disagrees with {record}, a deposit of {sum} {currency} on `{}`",
        holder.account
    ))
}
