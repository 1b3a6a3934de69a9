//! Merging an event about a refund, a dispute or a capture.

use super::{Merge, Merged, NEEDS_AN_AMOUNT, PAYMENT_DISMISSED, settled_by_hand};
use crate::inbox::case::Will;
use crate::inbox::obstacle::Stop;
use crate::inbox::state::{Closure, Heard, Holder, Payment, Pin, Return, Scope, less};
use crate::ledger::operations::Money;
use crate::ledger::{Kind, Minor, RecordId};
use crate::providers::{Credited, Gist, ReturnId, Says, Statement, Way, quoted};

/// The most refunds, disputes and parts of them for one payment, so that its row stays small.
const MOST_SUMS: usize = 200;

impl Merge<'_, '_> {
    /// `is_guess` if the statement is worked out from an operator's amount.
    pub(super) fn statement(&mut self, said: &Statement, is_guess: bool) -> Result<Merged, Stop> {
        let (case, id) = (self.case, &said.of);
        if let Some(record) = self.dismissal_of(said).filter(|_| !is_guess) {
            return Ok(Merged::Known(Some(record)));
        }
        let dismissed = self.rows.closures().find_map(|closure| match closure.scope {
            Scope::Sale { paid, .. } => paid,
            _ => None,
        });
        let before = Payment { dismissed, ..self.payment()?.clone() };
        if before.is_uncollected && before.deposits.is_empty() {
            return Ok(Merged::Known(None));
        }
        self.refuse_if_of_another_payment(id)?;
        let mut payment = self.after_hearing(said, &before, is_guess)?;

        let (was, it) = (before.find(id), payment.entry(id).clone());
        let is_news = was.is_none_or(|was| was.sums() < it.sums());
        if is_news {
            refuse_if_too_much(said, &before, &payment)?;
            self.refuse_if_captured_after_all(said)?;
        }
        // Later totals leave out a dismissed refund, which must not be one that a total has taken.
        if matches!(case.will, Will::Dismiss(_)) && is_taken_by_total(said, &before, &payment) {
            *self.payment()? = payment;
            return Ok(Merged::Known(None));
        }
        let dismissal = self.dismissal_beside(said, &it);
        let is_repeat = was.is_some_and(|was| *was == it || was.is_undone());
        let lacks_its_return = said.is_reversal()
            && it.claims.is_empty()
            && !it.is_presumed
            && !is_repeat
            && (said.needs_its_return || before.deposits.is_empty() || dismissal.is_some());
        let moves_nothing = match id.way {
            Way::Uncaptured | Way::RefundTotal => payment.out_by(id.way) == before.out_by(id.way),
            _ => was.is_some() && payment.out_of(id) == before.out_of(id),
        };
        let is_replacing_a_guess = was.is_some_and(|was| was.pin != it.pin);
        if is_replacing_a_guess || moves_nothing && !lacks_its_return {
            *self.payment()? = payment;
            let is_news = is_news && !was.is_some_and(Return::is_undone);
            return Ok(if is_news { Merged::Heard { is_news } } else { Merged::Known(None) });
        }

        case.admit()?;
        case.doubt(dismissal.as_ref())?;
        case.doubt(doubt_of_history(&before, &it))?;
        if lacks_its_return {
            let unmatched = format!("it matches no {}: {}", id.way.kind(), quoted(&id.id));
            let reason = if before.deposits.is_empty() { self.why_no_deposit() } else { unmatched };
            self.hold_by_hand(&mut payment, dismissal.unwrap_or(reason), true)?;
            let it = payment.entry(id);
            it.is_presumed = true;
            if it.is_undone() && it.whole.is_none() {
                it.whole = Some(case.required_amount()?.abs());
            }
        }
        self.note_what_is_credited(said, &mut payment)?;
        self.work_out_share(said, &before, &mut payment)?;
        *self.payment()? = payment;
        Ok(Merged::Heard { is_news })
    }

    fn note_what_is_credited(&self, said: &Statement, payment: &mut Payment) -> Result<(), Stop> {
        let Some(Credited { invoice, unused }) = &said.credited else { return Ok(()) };
        let purchase = self.rows.purchase_of(self.case.fact);
        let is_shared = self.rows.payment_ids.len() > 1 || purchase.is_some_and(|it| it.is_shared);
        if is_shared && self.case.given_amount()?.is_none() {
            return Err(needs_amount("its invoice was paid in parts"));
        }
        let money = payment
            .holder()
            .zip(said.says.money())
            .and_then(|(it, sum)| sum.exactly_in(&it.currency));
        let (has_deposit, it) = (!payment.deposits.is_empty(), payment.entry(&said.of));
        it.invoice = purchase.map_or(invoice, |purchase| &purchase.invoice).clone();
        if let Some(unused) = unused.as_ref().filter(|_| has_deposit) {
            it.price = unused.item.as_ref().map(|item| item.price.clone());
            let as_bought = purchase.and_then(|it| it.rate?.over(unused.item.as_ref()?));
            let worth = self.case.given_amount()?.or(as_bought).or(unused.credits).or(money);
            let worth = worth
                .ok_or_else(|| needs_amount("it has no exact equal in the account's currency"))?;
            let part = said.says.money().and_then(|sum| worth.times(unused.reinvested, sum.amount));
            (it.worth, it.reinvested) = (Some(worth), part.unwrap_or_default());
        }
        Ok(())
    }

    fn after_hearing(
        &self,
        said: &Statement,
        before: &Payment,
        is_guess: bool,
    ) -> Result<Payment, Stop> {
        let (fact, was) = (self.case.fact, before.find(&said.of));
        let at = if is_guess { was.and_then(|it| it.last_heard().0) } else { fact.occurred_at() };
        let (mut said, mut payment, object) = (said.clone(), before.clone(), fact.object_id());
        if was.is_some_and(|it| it.is_contradicted_by(&Heard { said: &said, object, at, is_guess }))
        {
            self.case.doubt(Some("it says that the dispute is lost, and another event of the same time that it is won"))?;
            said.appeals = said.appeals.saturating_add(1);
        }
        if let Says::Total(total) = &mut said.says {
            total.amount = less(total.amount, self.refunded_by_hand(before)).max(Minor::ZERO);
        }
        payment.hear(&Heard { said: &said, object, at, is_guess }).map_err(Stop::conflict)?;
        Ok(payment)
    }

    /// The dismissal of another event that reported this very movement.
    fn dismissal_of(&self, said: &Statement) -> Option<RecordId> {
        let fact = self.case.fact;
        let of_its_return = |wanted: bool| {
            self.rows.closures().filter_map(move |closure| match &closure.scope {
                Scope::Return { of, is_reversal, only }
                    if of.is_same_as(&said.of) && *is_reversal == wanted =>
                {
                    Some((closure, only))
                }
                _ => None,
            })
        };
        // Money that has come back can go again, which is another movement.
        let heard =
            Heard { said, object: fact.object_id(), at: fact.occurred_at(), is_guess: false };
        let was = self.rows.first_payment().and_then(|payment| payment.find(&said.of));
        if let Says::Taken { is_lost, .. } = said.says
            && (was.is_some_and(|it| it.was_reversed_before(&heard))
                || is_lost && of_its_return(true).next().is_some())
        {
            return None;
        }
        let mark = Scope::mark_of(said, fact);
        of_its_return(said.is_reversal())
            .find(|(closure, only)| closure.is_firm && only.as_ref().is_none_or(|it| *it == mark))
            .map(|(closure, _)| closure.record)
    }

    /// A failed capture that was settled by hand is in no sum here, so a later capture seems to change nothing.
    fn refuse_if_captured_after_all(&self, said: &Statement) -> Result<(), Stop> {
        let is_of_capture = |it: &&Closure| matches!(&it.scope, Scope::Return { of, .. } if of.way == Way::Uncaptured);
        match (&said.says, self.rows.closures().find(is_of_capture)) {
            (Says::Captured(_), Some(Closure { record, .. })) => Err(Stop::conflict(format!(
                "an earlier capture may have been settled by hand, as {record}; see whether money is due back"
            ))),
            _ => Ok(()),
        }
    }

    fn refuse_if_of_another_payment(&self, id: &ReturnId) -> Result<(), Stop> {
        match self.rows.payment_of(&id.id).filter(|other| !self.rows.payment_ids.contains(other)) {
            Some(other) => Err(Stop::conflict(format!(
                "{} is of another payment, {}",
                quoted(&id.id),
                quoted(&other)
            ))),
            None => Ok(()),
        }
    }

    /// Why only an operator may post it, if an event that bears on it was dismissed.
    fn dismissal_beside(&self, said: &Statement, it: &Return) -> Option<String> {
        let bears_on_it = |closure: &&Closure| match &closure.scope {
            Scope::Anything => true,
            Scope::Sale { .. } => false,
            Scope::Return { of, is_reversal, .. } => {
                let may_be_its_taking = !is_reversal && (closure.is_firm || it.claims.is_empty());
                of.may_be_same_money_as(&said.of)
                    && (*is_reversal == said.is_reversal() || may_be_its_taking)
            }
        };
        self.rows.closures().find(bears_on_it).map(|closure| settled_by_hand(closure.record))
    }

    fn why_no_deposit(&self) -> String {
        match self.rows.closures().find(|closure| matches!(closure.scope, Scope::Sale { .. })) {
            Some(closure) => {
                format!("{PAYMENT_DISMISSED}, or settled under another id, as {}", closure.record)
            }
            None => "its payment has not been applied".to_owned(),
        }
    }

    /// Takes an operator's word for whose money it is. Without that, it waits for `reason`.
    fn hold_by_hand(
        &self,
        payment: &mut Payment,
        reason: String,
        needs_account: bool,
    ) -> Result<(), Stop> {
        self.case.doubt(Some(&reason))?;
        match (self.case.given_account(), payment.holder()) {
            (Some(_), Some(_)) => {}
            (None, Some(_)) if !needs_account => {}
            (None, _) => return Err(Stop::waiting(reason)),
            (account, None) => payment.stand_in = Some(self.account(account)?.into()),
        }
        Ok(())
    }

    /// Makes sure that the return's share can be worked out, or takes an operator's amount for it.
    fn work_out_share(
        &self,
        said: &Statement,
        before: &Payment,
        payment: &mut Payment,
    ) -> Result<(), Stop> {
        let (id, out) = (&said.of, payment.out_of(&said.of));
        let (it, given) = (payment.entry(id).clone(), self.case.given_amount()?);
        let lacks_a_pin = out != Minor::ZERO && it.pin_for(out).is_none();
        if payment.deposits.is_empty() && (lacks_a_pin || given.is_some()) {
            self.hold_by_hand(payment, self.why_no_deposit(), false)?;
        }
        let Some(Holder { account, currency }) = payment.holder().cloned() else { return Ok(()) };
        if self.case.given_account().is_some_and(|given| *given != account) {
            return Err(Stop::Unfit(format!(
                "its payment is on `{account}`; give that account or none"
            )));
        }
        let sum = it.currency.clone().map(|currency| Money { amount: out, currency });
        let amount = match given.map(Minor::abs) {
            Some(given) if out < before.out_of(id) => {
                let left = it.posted();
                if given > left && !(it.is_presumed && it.claims.is_empty()) {
                    return Err(Stop::Unfit(format!("only {left} is left to give back")));
                }
                left.checked_sub(given)
            }
            // The records of a total may stand for refunds that have been itemised since.
            Some(given) if id.way == Way::RefundTotal => {
                before.worth_of(id).and_then(|so_far| so_far.checked_add(given))
            }
            Some(given) => it.posted().checked_add(given),
            None if !lacks_a_pin || it.worth.is_some() => return Ok(()),
            None if payment.deposits.is_empty() => {
                let untaxed =
                    if let Says::Taken { before_tax, .. } = said.says { before_tax } else { None };
                sum.and_then(|sum| sum.part(untaxed.unwrap_or(out)).exactly_in(&currency))
            }
            None => {
                return doubt_of_share(sum, payment).map_or(Ok(()), |why| Err(needs_amount(&why)));
            }
        };
        let amount =
            amount.ok_or_else(|| needs_amount(&format!("it has no exact equal in {currency}")))?;
        payment.entry(id).pin = Some(Pin { out, amount, is_provisional: given.is_none() });
        Ok(())
    }

    /// An operator's amount stands for the sum that the event does not state.
    pub(super) fn unclear_return(&mut self, gist: &Gist, id: &ReturnId) -> Result<Merged, Stop> {
        let (case, object) = (self.case, self.case.fact.object_id());
        let mut payment = self.payment()?.clone();
        let (out, it) = (payment.out_of(id), payment.entry(id).clone());
        let (heard_at, appeals) = it.last_heard();
        let age = heard_at
            .zip(case.fact.occurred_at())
            .map(|(last, own)| last.seconds().cmp(&own.seconds()));
        let is_outdated = age.is_some_and(|age| age.is_ge());
        let has_claim = it.claims.iter().any(|claim| claim.object == object);
        let is_told = match gist.kind {
            Kind::Reversal => {
                it.is_undone() && id.way == Way::Refund || it.is_reversed() && is_outdated
            }
            _ => has_claim && (out > Minor::ZERO || id.way == Way::Refund || is_outdated),
        };
        if gist.is_repeat && is_told {
            return Ok(Merged::Known(None));
        }
        let given = case.correction().and_then(|correction| correction.amount);
        let is_reversal = gist.kind == Kind::Reversal
            || gist.kind == Kind::Adjustment && given > Some(Minor::ZERO);
        let may_repeat = match is_reversal {
            true => {
                !it.claims.is_empty() && out == Minor::ZERO
                    || it.is_reversed() && age.is_some_and(|age| age.is_gt())
            }
            false => has_claim,
        };
        if may_repeat {
            return Err(self.may_repeat(payment.record_of(id, is_reversal)));
        }
        case.admit()?;
        let currency = match payment.holder() {
            Some(holder) => holder.currency.clone(),
            None => self.account(case.given_account())?.currency.clone(),
        };
        let given = case.required_amount()?.abs();
        let sum = |amount| Money { amount, currency: currency.clone() };
        // The same share of what is out, as the amount is of what the account has lost.
        let regained =
            out.times(given, it.posted()).filter(|sum| *sum > Minor::ZERO).unwrap_or(given);
        let says = match is_reversal {
            false => Says::taken(sum(given)),
            true if gist.is_part => Says::Part(sum(regained)),
            true if given == it.posted() => Says::Undone { whole: None },
            true => {
                let so_far =
                    it.claimed().checked_sub(out).and_then(|before| before.checked_add(regained));
                Says::SoFar(sum(so_far.unwrap_or(Minor::MAX)))
            }
        };
        let merged =
            self.statement(&Statement { appeals, ..Statement::new(id.clone(), says) }, true)?;
        self.mark_settled(None);
        Ok(merged)
    }
}

/// Whether a refund only itemises what the payment's total of refunds has taken from its deposit.
fn is_taken_by_total(said: &Statement, before: &Payment, after: &Payment) -> bool {
    said.of.way == Way::Refund
        && !before.deposits.is_empty()
        && before.returns.values().all(|it| it.pin.is_none())
        && after.out_of(&said.of) > before.out_of(&said.of)
        && after.out_by(Way::Refund) == before.out_by(Way::Refund)
}

fn refuse_if_too_much(said: &Statement, before: &Payment, after: &Payment) -> Result<(), Stop> {
    if after.returns.values().map(|it| it.sums().max(1)).sum::<usize>() > MOST_SUMS {
        return Err(Stop::conflict(format!(
            "its payment has had {MOST_SUMS} refunds and disputes, or parts of them"
        )));
    }
    match (&said.says, after.find(&said.of)) {
        (Says::Part(sum), Some(it))
            if !it.claims.is_empty() && it.regained_in_parts() > it.claimed() =>
        {
            let left = sum.part(before.out_of(&said.of));
            Err(Stop::conflict(format!("{sum} came back of the {left} that is left")))
        }
        _ => Ok(()),
    }
}

/// Why the money of `it`, as it now is, may have been settled where this payment does not show it.
fn doubt_of_history(before: &Payment, it: &Return) -> Option<&'static str> {
    if it.id.way == Way::RefundTotal && before.adopted_deposit().is_some() {
        return Some(
            "its total is more than the refunds that are known, and may include one that was settled \
             before the upgrade; retry it if it does not",
        );
    }
    let is_claimed_now = before.find(&it.id).map_or(0, |was| was.claims.len()) < it.claims.len();
    if it.id.way == Way::Uncaptured && is_claimed_now && before.adopted_deposit().is_some() {
        return Some(
            "another capture may have followed before the upgrade, when those were ignored; retry \
             it to take the money back",
        );
    }
    let is_the_presumed_one = it.is_presumed && is_claimed_now && it.taken_elsewhere == Minor::ZERO;
    (before.deposits.is_empty() && is_the_presumed_one)
        .then_some("an operator has given it back as taken elsewhere; retry this if it was not")
}

fn doubt_of_share(returned: Option<Money>, payment: &Payment) -> Option<String> {
    let (Some(returned), Some(collected)) = (returned, payment.cost()) else {
        return Some("its deposit does not say what was collected".to_owned());
    };
    if returned.currency != collected.currency {
        return Some(format!("{returned} is no share of the {collected} collected"));
    }
    (returned.amount > collected.amount)
        .then(|| format!("{returned} is more than the {collected} collected"))
}

fn needs_amount(why: &str) -> Stop {
    Stop::waiting(format!("{why}{NEEDS_AN_AMOUNT}"))
}
