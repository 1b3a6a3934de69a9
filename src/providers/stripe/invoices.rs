//! Stripe's invoices, and the credit notes that give them back.
//!
//! Refunds and disputes name only the PaymentIntent, so an invoice's deposit gets that key. Before
//! API version 2025-03-31 the invoice names it. Since then only `invoice_payment.paid` does.

use super::lines::lines_of;
use super::payments::Collection;
use super::{SCALES, Stripe};
use crate::input::Invalid;
use crate::ledger::Minor;
use crate::providers::bill::Bill;
use crate::providers::event::unknown;
use crate::providers::json::{Id, Json};
use crate::providers::line::Span;
use crate::providers::payments::{Basis, SUBSCRIPTIONS_ARE_OFF, Subject};
use crate::providers::reference::Reference;
use crate::providers::{Credited, Effect, Event, Says, Way};

impl Stripe {
    pub(super) fn invoice(&self, own: Subject<'_>, invoice: &Json<'_>) -> Result<Event, Invalid> {
        let (id, subscription) = (own.id().to_owned(), subscription_of(invoice)?);
        let (reference, is_off) =
            (self.named_by(invoice)?, subscription.is_some() && !self.subscriptions);
        if !reference.is_named() && (subscription.is_none() || is_off) {
            return Ok(Event::Ignored("the invoice names no account".to_owned()));
        }
        if let Some(status) = invoice.optional::<String>("/status")?.filter(|it| it != "paid") {
            let unclear = own.unclear_payment(unknown("status", &status));
            return Ok(unclear.changed(|fact| fact.invoice = Some(id)));
        }

        let paid = SCALES.money(invoice, "/amount_paid", "/currency")?;
        let collected =
            paid.part(invoice.optional("/amount_due")?.unwrap_or(paid.amount).max(paid.amount));
        let is_paid_outside =
            invoice.optional("/paid_out_of_band")? == Some(true) || paid != collected;
        let paid_by = match collected.amount == Minor::ZERO || is_paid_outside {
            true => Some(Id(id.clone())),
            false => invoice.optional("/payment_intent")?,
        };
        let own = own.of_payment(paid_by).dated(invoice.time("/status_transitions/paid_at"));
        // Its money is less by that already, and its lines are not.
        let written_off = invoice.optional::<Minor>("/pre_payment_credit_notes_amount")?;
        let is_written_off = written_off > Some(Minor::ZERO) && self.catalogue.prices.is_some();
        let finish = |event: Event| {
            let event = event
                .changed(|fact| fact.invoice = Some(id))
                .with_sale(|it| it.details.is_invoice = true);
            let doubts = [
                is_paid_outside.then_some("it was paid outside Stripe, wholly or in part"),
                is_written_off
                    .then_some("a credit note wrote off some or all of it before it was paid"),
            ];
            doubts.into_iter().flatten().fold(event, Event::awaiting_operator)
        };
        let from_balance = paid_from_balance(invoice)?;
        let total = collected.amount.saturating_add(from_balance);
        let tax = tax_of(invoice, total);
        let is_a_pack = match &self.credit_field {
            Some(field) => !invoice.member("metadata")?.member(field)?.is_absent(),
            None => false,
        };
        if is_a_pack && subscription.is_none() {
            let collection =
                Collection { described_by: invoice.clone(), reference, collected, tax };
            return self.paid(own, collection).map(finish);
        }
        let bill = Bill {
            subscription: subscription.clone(),
            lines: lines_of(invoice, self.basis)?,
            // All of a one-off invoice is bought, whatever its lines are.
            is_cut_short: invoice.optional("/lines/has_more")? == Some(true)
                && (subscription.is_some() || self.catalogue.prices.is_some()),
            likely_period: Span::at(invoice, "/period_start", "/period_end").map(Span::next),
            collected,
            from_balance,
            total,
            tax: tax.clone().ok(),
            withheld: (self.basis == Basis::BeforeTax).then_some(tax),
        };
        let event =
            self.catalogue.sell(own.of_subscription(subscription), reference, &bill, finish);
        Ok(if is_off { event.awaiting_operator(SUBSCRIPTIONS_ARE_OFF) } else { event })
    }

    fn named_by(&self, invoice: &Json<'_>) -> Result<Reference, Invalid> {
        let on = |pointer| self.account_field.on(&invoice.at(pointer)?);
        let by_subscription = on("/parent/subscription_details")?.or(on("/subscription_details")?);
        if by_subscription.is_named() {
            Ok(by_subscription)
        } else {
            self.account_field.on_or_in(invoice)
        }
    }

    /// Takes the part that goes to the customer's balance or outside Stripe. A refund has its own event.
    pub(super) fn credit_note(&self, own: Subject<'_>, note: &Json<'_>) -> Result<Event, Invalid> {
        let (Id(invoice), whole) =
            (note.required("/invoice")?, SCALES.money(note, "/amount", "/currency")?);
        let was_paid = note.optional::<String>("/type")?.as_deref() != Some("pre_payment");
        let after_payment =
            note.optional("/post_payment_amount")?.or(was_paid.then_some(whole.amount));
        let mut refunds = note.member("refunds")?.items_if_any()?.into_iter();
        let unrefunded = refunds.try_fold(after_payment.unwrap_or_default(), |rest, refund| {
            refund.required("/amount_refunded").map(|part| rest.saturating_sub(part))
        })?;
        // Before API version 2025-03-31 it names its refund, and does not say how much that is.
        let has_unstated_refund = note.has("/refund")? && !note.has("/refunds")?;
        let sum = match (has_unstated_refund, note.has("/customer_balance_transaction")?) {
            (false, _) => Some(unrefunded),
            (true, false) => Some(note.or_default("/out_of_band_amount")?),
            (true, true) => None,
        };
        let own = own.naming(self.account_field.on(note)?);
        let event = match sum {
            None => own.unclear_return(
                Way::Credit,
                "it does not say how much of it was no refund".to_owned(),
            ),
            Some(sum) if sum > Minor::ZERO => own.says(Way::Credit, Says::taken(whole.part(sum))),
            Some(_) => Event::Ignored("it gives nothing back but by a refund".to_owned()),
        };
        let credited = Credited { invoice: Some(invoice.clone()), unused: None };
        Ok(event
            .with_statement(|it| it.credited = Some(credited))
            .changed(|it| it.invoice = Some(invoice)))
    }

    pub(super) fn invoice_payment(
        &self,
        own: Subject<'_>,
        paid: &Json<'_>,
    ) -> Result<Event, Invalid> {
        let Id(invoice) = paid.required("/invoice")?;
        let intent: Option<Id> = paid.optional("/payment/payment_intent")?;
        let status = paid.optional::<String>("/status")?.filter(|status| status != "paid");
        let event = match (status, intent) {
            (Some(status), intent) => {
                own.of_payment(intent).unclear_payment(unknown("status", &status))
            }
            // Its invoice then stays parked.
            (None, None) => Event::Ignored("it names no PaymentIntent".to_owned()),
            (None, Some(intent)) => {
                let sum = SCALES.money(paid, "/amount_paid", "/currency")?;
                own.other_object(intent).being_a_payment().fact(Effect::Linked(sum))
            }
        };
        Ok(event.changed(|fact| fact.invoice = Some(invoice)))
    }
}

/// An invoice that shows none, yet says that it is a subscription's, stands for one of its own.
fn subscription_of(invoice: &Json<'_>) -> Result<Option<String>, Invalid> {
    let reason = invoice.or_default::<String>("/billing_reason")?;
    let own = reason.starts_with("subscription").then_some("/id");
    let places = ["/parent/subscription_details/subscription", "/subscription/id", "/subscription"];
    Ok(invoice.first_of(places.into_iter().chain(own))?.map(|Id(id)| id))
}

/// Stripe counts what it owes a customer as a negative balance.
fn paid_from_balance(invoice: &Json<'_>) -> Result<Minor, Invalid> {
    let (before, after) =
        (invoice.optional("/starting_balance")?, invoice.optional::<Minor>("/ending_balance")?);
    Ok(before.zip(after).map_or(Minor::ZERO, |(before, after)| after.saturating_sub(before)))
}

fn tax_of(invoice: &Json<'_>, paid: Minor) -> Result<Minor, Invalid> {
    let total: Minor = invoice.required("/total")?;
    let tax = total.checked_sub(invoice.required("/total_excluding_tax")?);
    let tax = tax.filter(|tax| paid == total || *tax == Minor::ZERO);
    tax.ok_or_else(|| Invalid::new("what was paid is not the invoice's total"))
}
