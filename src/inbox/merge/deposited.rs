//! Merging a sale whose money has a deposit already: it repeats that, corrects it or contradicts it.

use super::sale::{Share, disagreement, worth};
use super::{Merge, Merged};
use crate::inbox::obstacle::Stop;
use crate::inbox::state::{Deposit, NewRecord, Payment, less};
use crate::ledger::operations::{Change, Money};
use crate::ledger::{Kind, Minor, RecordId};
use crate::providers::{Credit, Effect, Fact, Lot, ReturnId, Sale, Way, keys};

impl Merge<'_, '_> {
    pub(super) fn against_deposit(
        &mut self,
        sale: Option<&Sale>,
        share: &Share,
        place: usize,
    ) -> Result<Merged, Stop> {
        let (fact, mut payment) =
            (self.case.fact, self.rows.state_mut(&share.payment).payment.clone());
        let (whole, has_returns) = (payment.collected(), !payment.returns.is_empty());
        let Some(deposit) = payment.deposits.get_mut(place) else { return Err(Stop::Outdated) };
        let record = deposit.record;
        let Some((sale, paid)) = sale.zip(share.paid.as_ref()) else {
            return self.repeats(record).map(|record| Merged::Known(Some(record)));
        };
        self.refuse_if_dismissed_apart(&share.payment, record)?;

        let is_for_a_period =
            sale.details.is_invoice && deposit.is_provisional && ends_otherwise(sale, deposit);
        let is_all_of_it = is_the_same_sum(deposit, sale, paid)
            || fact.invoice.is_none() && whole.as_ref() == Some(paid);
        // An operator may have posted a whole payment, before the invoices that it pays came.
        let is_a_part = fact.invoice.is_some()
            && deposit.invoice.is_none()
            && deposit.is_provisional
            && !is_for_a_period
            && deposit
                .collected
                .as_ref()
                .is_some_and(|sum| sum.currency == paid.currency && paid.amount < sum.amount);
        let worth = self.rows.account(&deposit.holder.account).and_then(|it| worth(sale, it).ok());
        let worth = worth.map(|worth| share.of(worth));
        let is_worth_the_same = match sale.credit {
            _ if deposit.collected.is_none() => {
                fact.needs_amount || worth.is_none_or(|worth| worth == deposit.amount)
            }
            // `prices` may have changed since.
            _ if !deposit.is_provisional && !sale.details.lots.is_empty() => true,
            Credit::Nothing => deposit.is_by_hand || fact.needs_amount,
            Credit::Named(credit) => {
                deposit.is_by_hand || is_a_part || share.of(credit.minor()) == deposit.amount
            }
            Credit::Whole | Credit::Part(_) => true,
        };
        let is_same_account =
            fact.account.as_ref().is_none_or(|named| *named == deposit.holder.account);
        if is_for_a_period && is_all_of_it && is_same_account {
            let is_exact = worth == Some(deposit.amount);
            return self.take_back(sale, &share.payment, place, is_exact).map(Merged::Post);
        }
        if !posted_for(deposit, fact)
            && !(is_same_account && is_worth_the_same && (is_all_of_it || is_a_part))
        {
            return Err(disagreement(deposit));
        }

        if is_all_of_it {
            deposit.collected.get_or_insert(paid.clone());
            deposit.invoice = deposit.invoice.take().or(fact.invoice.clone());
            deposit.is_provisional &= !sale.details.is_invoice;
        }
        // Returns come in the currency of the payment itself, and a session can show another.
        if deposit.converted.as_ref() == Some(paid)
            && sale.details.converted.is_none()
            && !has_returns
        {
            std::mem::swap(&mut deposit.collected, &mut deposit.converted);
        }
        let is_as_reported = !deposit.is_by_hand && !deposit.is_adopted && deposit.price.is_none();
        let shows_a_fee = is_as_reported && sale.details.price.is_some();
        if let Some(worth) = worth.filter(|worth| shows_a_fee && *worth < deposit.amount) {
            (deposit.price, deposit.fee) = (sale.details.price, less(deposit.amount, worth));
            payment.entry(&ReturnId { way: Way::Fee, id: share.payment.clone() });
        }
        payment.uncaptured = payment.uncaptured.max(sale.details.uncaptured);
        self.rows.state_mut(&share.payment).payment = payment;
        self.note_credited(record);
        Ok(Merged::Known(Some(record)))
    }

    /// For the first event to show that a dismissed one was about the money of this deposit.
    fn refuse_if_dismissed_apart(&self, payment: &str, deposit: RecordId) -> Result<(), Stop> {
        let others =
            self.case.ids().filter(|id| *id != payment).filter_map(|id| self.rows.state(id));
        match others.flat_map(|it| &it.closures).find(|it| it.is_of_unknown_sale()) {
            Some(closure) => Err(Stop::conflict(format!(
                "it was dismissed as {}, and its payment posted as {deposit}; see whether both credited it",
                closure.record
            ))),
            None => Ok(()),
        }
    }

    /// Undoes a deposit that turns out to be for a period, so that it can be posted as that, and its
    /// returns after it. It is done unasked only while nobody can have spent any of it.
    fn take_back(
        &mut self,
        sale: &Sale,
        id: &str,
        place: usize,
        is_exact: bool,
    ) -> Result<NewRecord, Stop> {
        let mut payment = self.rows.state_mut(id).payment.clone();
        let Deposit { record, holder, amount, collected, grant, .. } =
            payment.deposits.remove(place);
        self.admit_sale(None)?;
        let account = self.account(Some(&holder.account))?;
        let reason = format!(
            "it pays for a period, but was credited as {record}, which does not end with it"
        );
        let is_there = |left: &Minor| match grant {
            Some(_) => *left == amount,
            None => (0..=account.withdrawable()).contains(&left.get()),
        };
        let left = payment.unpost_returns().map(|taken| less(amount, taken));
        let Some(left) = left.filter(is_there) else {
            return Err(Stop::waiting(format!(
                "{reason}; some of that is spent or returned, so dismiss this"
            )));
        };
        let is_untouched =
            account.last_posted.map(RecordId::from) == payment.records.last().copied();
        self.case.doubt(
            (!is_untouched || !is_exact).then(|| format!("{reason}; retry this to replace that")),
        )?;

        let key = payment.use_key(keys::paid(&self.rows.space, id), id);
        self.rows.state_mut(id).payment = Payment { awaits_replacement: true, ..payment };
        // Nothing is taken unless the new deposit can follow.
        let next = Merge { case: self.case, rows: &mut self.rows.clone() }.sale(Some(sale))?;
        if !matches!(next, Merged::Post(_)) {
            return Err(Stop::waiting(format!(
                "{reason}; its invoice was settled by hand, so dismiss this"
            )));
        }
        let change = Change::Return { kind: Kind::ProviderRefund, deposit: record, share: left };
        let money = collected.filter(|_| left == amount);
        Ok(NewRecord { key, account: Some(holder.account), money, change })
    }
}

/// Whether the sale's credit should end at another time than the deposit's does.
fn ends_otherwise(sale: &Sale, deposit: &Deposit) -> bool {
    let grant_of = |lot: &Lot| match &lot.period {
        Some(period) => Some(period.grant.clone().or_expiring_at(period.ends_at)),
        None => sale.grant.clone(),
    };
    let grants = sale
        .details
        .lots
        .iter()
        .map(grant_of)
        .chain(sale.details.lots.is_empty().then(|| sale.grant.clone()));
    grants.flatten().any(|grant| Some(grant) != deposit.grant)
}

fn is_the_same_sum(deposit: &Deposit, sale: &Sale, paid: &Money) -> bool {
    let mut known = [&deposit.collected, &deposit.converted].into_iter().flatten();
    deposit.collected.is_none()
        || known.any(|sum| sum == paid || sale.details.converted.as_ref() == Some(sum))
}

/// Whether it was posted for an event that says the same, also by a release that credited a tip.
fn posted_for(deposit: &Deposit, fact: &Fact) -> bool {
    let mut with_tip = fact.clone();
    if let Effect::Paid(sale @ Sale { credit: Credit::Part(_), .. }) = &mut with_tip.effect {
        sale.credit = Credit::Whole;
    }
    [fact, &with_tip].iter().any(|it| deposit.fingerprint == Some(it.fingerprint()))
}
