//! Stripe's refunds and disputes.

use super::{SCALES, Stripe};
use crate::input::Invalid;
use crate::ledger::operations::Money;
use crate::ledger::{Kind, Minor};
use crate::providers::event::unknown;
use crate::providers::json::{Id, Json};
use crate::providers::payments::Subject;
use crate::providers::{Effect, Event, Says, Way};

/// What a dispute's balance transactions add up to.
#[derive(Default)]
struct Transactions {
    withdrawals: u8,
    /// By the largest withdrawal.
    withdrawn: Minor,
    /// All that was withdrawn, less what has come back.
    still_out: Minor,
    /// They are in the settlement currency, which may be another than the dispute's.
    are_exchanged: bool,
}

impl Stripe {
    pub(super) fn refund(&self, subject: Subject<'_>, refund: &Json<'_>) -> Result<Event, Invalid> {
        // It frees an authorisation, of which nothing was collected.
        let reason: Option<String> = refund.optional("/reason")?;
        if let Some(reason @ "expired_uncaptured_charge") = reason.as_deref() {
            return Ok(Event::no_money("reason", reason));
        }
        let (subject, sum) = (self.of_its_payment(subject, refund, "/charge")?, amount_of(refund));
        Ok(match refund.required::<String>("/status")?.as_str() {
            "pending" | "succeeded" => subject.says(Way::Refund, Says::taken(sum?)),
            "failed" | "canceled" => subject.says(Way::Refund, Says::Undone { whole: sum.ok() }),
            status @ "requires_action" => Event::no_money("status", status),
            status => subject.unclear_return(Way::Refund, unknown("status", status)),
        })
    }

    /// Before API version 2024-10-28, this can be the only word of a refund.
    pub(super) fn refunded_charge(
        &self,
        subject: Subject<'_>,
        charge: &Json<'_>,
    ) -> Result<Event, Invalid> {
        let subject = self.of_its_payment(subject, charge, "/id")?.known_by_its_payment();
        if charge.optional("/captured")? == Some(false) {
            return Ok(subject.fact(Effect::Uncollected));
        }
        let total = SCALES.money(charge, "/amount_refunded", "/currency")?;
        Ok(subject.says(Way::RefundTotal, Says::Total(total)))
    }

    pub(super) fn withdrawal(
        &self,
        subject: Subject<'_>,
        dispute: &Json<'_>,
    ) -> Result<Event, Invalid> {
        let disputed = amount_of(dispute)?;
        let appeals = Transactions::of(dispute, &disputed)?.appeals();
        let is_lost =
            appeals > 0 || dispute.optional::<String>("/status")?.as_deref() == Some("lost");
        let says = if is_lost { Says::lost(disputed) } else { Says::taken(disputed) };
        let event = self.of_its_payment(subject, dispute, "/charge")?.says(Way::Chargeback, says);
        Ok(event.with_statement(|statement| statement.appeals = appeals))
    }

    /// Even a lost dispute can have one, for what had been refunded before it was raised.
    pub(super) fn reinstatement(
        &self,
        subject: Subject<'_>,
        dispute: &Json<'_>,
    ) -> Result<Event, Invalid> {
        let former_key = format!("unclear:reinstated:{}", subject.id());
        let subject = self.of_its_payment(subject, dispute, "/charge")?;
        let (is_won, disputed) =
            (dispute.required::<String>("/status")? == "won", amount_of(dispute)?);
        let moved = Transactions::of(dispute, &disputed)?;
        let part = moved.regained_of(disputed.amount);
        // After an exchange, even a dispute that came back whole does not add up to nothing.
        let is_whole =
            is_won && (moved.are_exchanged || part.is_none_or(|part| part >= disputed.amount));
        let event = match part {
            _ if is_whole => subject.says(Way::Chargeback, Says::Undone { whole: Some(disputed) }),
            Some(part) => {
                let regained = disputed.part(part.min(disputed.amount));
                let doubt =
                    moved.are_exchanged.then_some("only a part came back, and in another currency");
                let event = subject.says(Way::Chargeback, Says::SoFar(regained));
                doubt.into_iter().fold(event, Event::awaiting_amount)
            }
            None => {
                let reason = "the dispute is not won, so only a part of it came back, and its \
                              `balance_transactions` do not say which";
                let gist = subject.gist(Way::Chargeback, Kind::Reversal);
                subject.unclear(gist, reason.to_owned())
            }
        };
        Ok(event.with_statement(|it| it.appeals = moved.appeals()).formerly_under(former_key))
    }

    /// A payment without a PaymentIntent goes by its charge, whose id is at `charge`.
    fn of_its_payment<'a>(
        &self,
        subject: Subject<'a>,
        object: &Json<'_>,
        charge: &str,
    ) -> Result<Subject<'a>, Invalid> {
        let payment = match object.optional::<Id>("/payment_intent")? {
            None => object.optional(charge)?,
            intent => intent,
        };
        Ok(subject.of_payment(payment).naming(self.account_field.on_or_in(object)?))
    }
}

/// For an API version that reports the uncaptured rest of a payment as a refund. That moves no money,
/// and so has no balance transaction.
pub(super) fn without_releases(event: Event, object: &Json<'_>) -> Result<Event, Invalid> {
    let Event::Fact(mut fact) = event else { return Ok(event) };
    if let Effect::Returned(statement) = &mut fact.effect {
        statement.may_be_uncaptured =
            statement.of.way == Way::Refund && object.member("balance_transaction")?.is_absent();
        if let Says::Total(total) = &mut statement.says {
            let captured = object.optional::<Minor>("/amount_captured")?;
            let sums = object.optional::<Minor>("/amount")?.zip(captured);
            let released = sums.and_then(|(authorised, captured)| authorised.checked_sub(captured));
            let refunded = released.and_then(|released| total.amount.checked_sub(released));
            let is_possible = |sum: &Minor| (Minor::ZERO..=total.amount).contains(sum);
            if let Some((released, refunded)) = released.zip(refunded.filter(is_possible)) {
                (statement.uncaptured, total.amount) = (released, refunded);
            }
        }
    }
    Ok(Event::Fact(fact))
}

fn amount_of(object: &Json<'_>) -> Result<Money, Invalid> {
    SCALES.money(object, "/amount", "/currency")
}

impl Transactions {
    fn of(dispute: &Json<'_>, disputed: &Money) -> Result<Self, Invalid> {
        let mut sums = Self::default();
        for transaction in dispute.at("/balance_transactions")?.items_if_any()? {
            let amount: Minor = transaction.required("/amount")?;
            let currency = transaction.optional::<String>("/currency")?;
            let too_large = || transaction.fault("/amount", Invalid::new("is too large"));
            sums.are_exchanged |=
                currency.is_some_and(|it| !it.eq_ignore_ascii_case(disputed.currency.code()));
            sums.still_out = sums.still_out.checked_sub(amount).ok_or_else(too_large)?;
            sums.withdrawals = sums.withdrawals.saturating_add((amount < Minor::ZERO).into());
            sums.withdrawn = sums.withdrawn.max(-amount);
        }
        Ok(sums)
    }

    fn appeals(&self) -> u8 {
        self.withdrawals.saturating_sub(1)
    }

    /// In the dispute's currency. `None` if they show nothing as having come back.
    fn regained_of(&self, disputed: Minor) -> Option<Minor> {
        let regained = self.withdrawn.checked_sub(self.still_out)?;
        let part = match self.are_exchanged {
            true => disputed.times(regained, self.withdrawn)?,
            false => regained,
        };
        (part > Minor::ZERO).then_some(part)
    }
}
