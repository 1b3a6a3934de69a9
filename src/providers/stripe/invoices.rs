//! Stripe's invoices, which pay for the periods of a subscription.
//!
//! Refunds and disputes name only the PaymentIntent, so an invoice's deposit gets that key. Before
//! API version 2025-03-31 the invoice names it. Since then only `invoice_payment.paid` does.

use super::payments::Purchase;
use super::{SCALES, Stripe};
use crate::clock::Timestamp;
use crate::input::Invalid;
use crate::ledger::Minor;
use crate::providers::event::{quoted, unknown};
use crate::providers::json::{Id, Json};
use crate::providers::payments::{SUBSCRIPTIONS_ARE_OFF, Subject};
use crate::providers::{Effect, Event};

/// What an invoice is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Billing {
    Period,
    /// A change of plan within a period.
    Proration,
    Other,
}

/// A line that bills a subscription's item.
struct Line {
    amount: Option<Minor>,
    is_proration: bool,
    period_end: Option<Timestamp>,
}

impl Stripe {
    pub(super) fn invoice(&self, own: Subject<'_>, invoice: &Json<'_>) -> Result<Event, Invalid> {
        let reason = invoice.optional::<String>("/billing_reason")?.unwrap_or_default();
        let billing = match reason.as_str() {
            "subscription_create" | "subscription_cycle" => Billing::Period,
            "subscription_update" => Billing::Proration,
            _ => Billing::Other,
        };
        let is_credited = self.subscriptions && billing != Billing::Other;
        let mut purchase = self.purchase_of(invoice)?;
        if !is_credited && !purchase.reference.is_named() {
            return Ok(Event::Ignored("the invoice names no account".to_owned()));
        }
        let (id, status) = (Some(own.id().to_owned()), invoice.optional::<String>("/status")?);
        if let Some(status) = status.filter(|status| status != "paid") {
            return Ok(own
                .unclear_payment(unknown("status", &status))
                .changed(|fact| fact.invoice = id));
        }

        let due = invoice.optional("/amount_due")?.unwrap_or(purchase.collected.amount);
        let is_paid_outside =
            invoice.optional("/paid_out_of_band")? == Some(true) || purchase.collected.amount < due;
        purchase.collected.amount = purchase.collected.amount.max(due);
        let (lines, is_free) = (lines_of(invoice)?, purchase.collected.amount == Minor::ZERO);
        if is_free && (!is_credited || billing == Billing::Proration || is_trial(invoice, &lines)?)
        {
            return Ok(Event::Ignored("nothing was collected".to_owned()));
        }
        let paid_by = match is_free || is_paid_outside {
            true => Some(invoice.required("/id")?),
            false => invoice.optional("/payment_intent")?,
        };

        let own = own.of_payment(paid_by).dated(invoice.time("/status_transitions/paid_at"));
        let event = self.paid(own, purchase)?.changed(|fact| fact.invoice = id);
        let mut event = event.with_sale(|sale| sale.details.is_invoice = true);
        if is_paid_outside {
            event = event.awaiting_operator("it was paid outside Stripe, wholly or in part");
        }
        Ok(match billing {
            Billing::Other => event.awaiting_operator(format!(
                "an invoice with the `billing_reason` {} pays for no period of a subscription",
                quoted(&reason)
            )),
            _ if !self.subscriptions => event.awaiting_operator(SUBSCRIPTIONS_ARE_OFF),
            _ => self.for_its_period(event, billing, &lines, has_discounted_lines(invoice)?),
        })
    }

    fn purchase_of<'a>(&self, invoice: &Json<'a>) -> Result<Purchase<'a>, Invalid> {
        let (mut described_by, mut reference) = (invoice.clone(), None);
        for pointer in ["/parent/subscription_details", "/subscription_details"] {
            let subscription = invoice.at(pointer)?;
            let named = self.account_field.on(&subscription)?;
            if named.is_named() {
                (described_by, reference) = (subscription, Some(named));
                break;
            }
        }
        let reference = reference.map_or_else(|| self.account_field.on_or_in(invoice), Ok)?;
        let collected = SCALES.money(invoice, "/amount_paid", "/currency")?;
        Ok(Purchase { described_by, reference, tax: tax_of(invoice), collected })
    }

    fn for_its_period(
        &self,
        event: Event,
        billing: Billing,
        lines: &[Line],
        has_discounted_lines: bool,
    ) -> Event {
        let is_proration = billing == Billing::Proration;
        let paying = || lines.iter().filter(|line| is_proration || !line.is_proration);
        // A metered line is for the period that has just ended, and so is the invoice's own
        // `period_end`.
        let end = paying().filter_map(|line| line.period_end).max();
        let mut event = self.granted_until(end, event);
        if end.is_none() && self.subscription_grant.as_ref().is_some_and(|it| !it.has_expiry()) {
            let reason = "no line says when its period ends, so its grant would never expire";
            event = event.awaiting_operator(reason);
        }
        let Some(field) = self.credit_field.as_deref().map(quoted) else { return event };
        let is_unpriced = |line: &Line| line.amount == Some(Minor::ZERO);
        if is_proration {
            event.awaiting_amount(format!("it is a proration, and {field} is for a whole period"))
        } else if !has_discounted_lines && paying().next().is_some() && paying().all(is_unpriced) {
            event.awaiting_amount("its period has no price, so it may be a free trial")
        } else {
            event
        }
    }

    pub(super) fn granted_until(&self, period_end: Option<Timestamp>, event: Event) -> Event {
        let Some(grant) = self.subscription_grant.clone() else { return event };
        event.with_sale(|sale| sale.grant = Some(grant.or_expiring_at(period_end)))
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
                own.renamed(intent).being_a_payment().fact(Effect::Linked(sum))
            }
        };
        Ok(event.changed(|fact| fact.invoice = Some(invoice)))
    }
}

fn lines_of(invoice: &Json<'_>) -> Result<Vec<Line>, Invalid> {
    let mut lines = Vec::new();
    for line in invoice.at("/lines/data")?.items_if_any()? {
        // Before API version 2025-03-31, a line has these two fields itself.
        let kind = line.optional::<String>("/parent/type")?.or(line.optional("/type")?);
        let is_proration = [
            "/parent/subscription_item_details/proration",
            "/parent/invoice_item_details/proration",
            "/proration",
        ];
        let is_proration = is_proration
            .into_iter()
            .try_fold(false, |so_far, at| Ok(so_far || line.optional(at)? == Some(true)))?;
        let is_one_off = matches!(kind.as_deref(), Some("invoice_item_details" | "invoiceitem"));
        if is_proration || !is_one_off {
            let (amount, period_end) = (line.optional("/amount")?, line.time("/period/end"));
            lines.push(Line { amount, is_proration, period_end });
        }
    }
    Ok(lines)
}

/// Whether an invoice that cost nothing is a free trial. One that a coupon or an earlier credit
/// paid for is not.
fn is_trial(invoice: &Json<'_>, lines: &[Line]) -> Result<bool, Invalid> {
    let is_offset = |line: &Line| line.is_proration && line.amount < Some(Minor::ZERO);
    Ok(invoice.required::<Minor>("/subtotal")? <= Minor::ZERO
        && !has_discount(invoice)?
        && !lines.iter().any(is_offset))
}

/// A coupon is listed on a trial's invoice too, but takes nothing off.
fn has_discount(invoice: &Json<'_>) -> Result<bool, Invalid> {
    let discounts = invoice.at("/total_discount_amounts")?.items_if_any()?;
    discounts.iter().try_fold(false, |so_far, discount| {
        Ok(so_far || discount.required::<Minor>("/amount")? > Minor::ZERO)
    })
}

/// Whether a discount can be why its lines come to nothing. If they come to more, as with a set-up
/// fee, the discount may be for that alone.
fn has_discounted_lines(invoice: &Json<'_>) -> Result<bool, Invalid> {
    Ok(has_discount(invoice)? && invoice.optional("/subtotal")? == Some(Minor::ZERO))
}

fn tax_of(invoice: &Json<'_>) -> Result<Minor, Invalid> {
    let total: Minor = invoice.required("/total")?;
    let tax = total.checked_sub(invoice.required("/total_excluding_tax")?);
    let is_all_paid_now = invoice.required::<Minor>("/amount_paid")? == total;
    let tax = tax.filter(|tax| is_all_paid_now || *tax == Minor::ZERO);
    tax.ok_or_else(|| Invalid::new("what was paid is not the invoice's total"))
}
