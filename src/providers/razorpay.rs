//! Razorpay: payments, refunds and disputes.

use http::HeaderMap;

use super::bill::Bill;
use super::catalogue::Catalogue;
use super::event::{quoted, unknown};
use super::json::{Id, Json};
use super::line::{Line, Role, Span};
use super::payments::{Payments, SUBSCRIPTIONS_ARE_OFF, Scales, Subject};
use super::reference::{AccountField, Reference};
use super::signature::{BodyHmac, Hmac, Scheme};
use super::{Effect, Event, Provider, Says, Way};
use crate::input::{Fields, Invalid, Text, one_of};
use crate::ledger::operations::Money;
use crate::ledger::{KeySpace, Minor};

/// A way of taking payments that keeps the notes on an object of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Product {
    PaymentLink,
    Invoice,
    QrCode,
    VirtualAccount,
}

impl Text for Product {}

#[derive(Debug)]
struct Razorpay {
    payments: Payments,
    account_field: AccountField,
    subscriptions: bool,
    catalogue: Catalogue,
    products: Vec<Product>,
    signature: BodyHmac,
}

pub(super) fn setup(name: &str, fields: &mut Fields<'_>) -> Result<Box<dyn Provider>, Invalid> {
    let razorpay = Razorpay {
        payments: Payments::read(name, fields)?,
        account_field: AccountField::read(fields, "notes")?,
        subscriptions: fields.or_default("subscriptions")?,
        catalogue: Catalogue::read(fields)?,
        products: fields.or_default("products")?,
        signature: BodyHmac::new("x-razorpay-signature", Hmac::HEX),
    };
    razorpay.catalogue.check_against(razorpay.subscriptions)?;
    Ok(Box::new(razorpay))
}

impl Provider for Razorpay {
    fn scheme(&self) -> &dyn Scheme {
        &self.signature
    }

    fn key_space(&self) -> &KeySpace {
        &self.payments.key_space
    }

    fn id_pointers(&self) -> &'static [&'static str] {
        &[
            "/payload/refund/entity/id",
            "/payload/dispute/entity/id",
            "/payload/payment/entity/id",
            "/payload/payment/entity/order_id",
            "/payload/payment/entity/invoice_id",
        ]
    }

    fn read(&self, event: &Json<'_>, _: &HeaderMap) -> Result<Event, Invalid> {
        let name: String = event.required("/event")?;
        match name.rsplit_once('.').unwrap_or_default() {
            ("payment", "captured") | ("order", "paid") => self.payment(event, None),
            (product, "charged" | "paid" | "partially_paid" | "credited") => {
                self.payment(event, Some(product))
            }
            ("refund", "created" | "processed" | "speed_changed") => self.refund(event, false),
            ("refund", "failed") => self.refund(event, true),
            ("payment.dispute", outcome @ ("lost" | "won" | "closed")) => {
                self.dispute(event, outcome)
            }
            // `payment.failed` too, since the same payment may still be captured.
            _ => Ok(Event::no_money("event", &name)),
        }
    }
}

impl Razorpay {
    /// `product` is the object that sent the event, such as a payment link. It is `None` for the
    /// events of a payment or an order.
    fn payment(&self, event: &Json<'_>, product: Option<&str>) -> Result<Event, Invalid> {
        let notes_of = |name| self.account_field.on(&entity(event, name)?);
        let own = notes_of("payment")?.or(notes_of("order")?);
        let by_product = product.filter(|_| !own.is_named());
        let reference = by_product.map_or(Ok(own), notes_of)?;
        let reference = match reference.is_named() {
            true => reference,
            false => self.account_field.on_or_in(&event.member("payload")?)?,
        };
        if product.is_some() && !reference.is_named() {
            return Ok(Event::Ignored("it repeats `payment.captured`".to_owned()));
        }
        let (subject, payment) = self.subject(event, "payment")?;
        let subject = subject.being_a_payment();
        let status = payment.optional::<String>("/status")?;
        if let Some(status) = status.filter(|it| !matches!(it.as_str(), "captured" | "refunded")) {
            return Ok(subject.unclear_payment(unknown("status", &status)));
        }
        let is_product_named = matches!(reference, Reference::Names(_));
        let collected = Scales::ISO.money(&payment, "/amount", "/currency")?;
        let fee = fee_of_customer(&payment, &entity(event, "order")?, collected.amount);
        let goes_by_plans = self.subscriptions && !self.catalogue.is_empty();
        if goes_by_plans && product == Some("subscription") {
            let price = fee
                .iter()
                .filter(|it| **it > Minor::ZERO)
                .find_map(|it| collected.amount.checked_sub(*it));
            let bill = bill_of(&entity(event, "subscription")?, collected, fee)?;
            let priced = |event: Event| event.with_sale(|sale| sale.details.price = price);
            return Ok(self.catalogue.sell(subject, reference, &bill, priced));
        }
        let paid = subject.paid_with_extra(reference, collected, ("fee", fee));
        let may_be_of_a_plan = match entity(event, "invoice")? {
            invoice if !invoice.is_absent() => invoice.has("/subscription_id")?,
            _ => product.is_none() && payment.has("/invoice_id")?,
        };
        if goes_by_plans && may_be_of_a_plan {
            return Ok(paid.awaiting_operator(
                "it pays an invoice; `subscription.charged` or `invoice.paid` says for what",
            ));
        }
        let Some(product) = by_product.filter(|_| is_product_named) else { return Ok(paid) };

        let is_of_subscription =
            product == "subscription" || entity(event, product)?.has("/subscription_id")?;
        Ok(match is_of_subscription {
            true if self.subscriptions => paid,
            true => paid.awaiting_operator(SUBSCRIPTIONS_ARE_OFF),
            false if self.products.iter().any(|listed| listed.into_str() == product) => paid,
            false => paid.awaiting_operator(format!(
                "only its {} names the account, and that is not in `products`",
                quoted(product)
            )),
        })
    }

    fn refund(&self, event: &Json<'_>, has_failed: bool) -> Result<Event, Invalid> {
        let (subject, refund) = self.returned(event, "refund")?;
        // Razorpay itself refunds a payment that is authorised and never captured.
        if entity(event, "payment")?.optional("/captured")? == Some(false) {
            return Ok(subject.fact(Effect::Uncollected));
        }
        let status: Option<String> = refund.optional("/status")?;
        let sum = Scales::ISO.money(&refund, "/amount", "/currency");
        Ok(match if has_failed { Some("failed") } else { status.as_deref() } {
            Some("failed") => subject.says(Way::Refund, Says::Undone { whole: sum.ok() }),
            None | Some("created" | "pending" | "processed") => {
                subject.says(Way::Refund, Says::taken(sum?))
            }
            Some(status) => subject.unclear_return(Way::Refund, unknown("status", status)),
        })
    }

    /// Razorpay takes a dispute's money only at its end.
    fn dispute(&self, event: &Json<'_>, outcome: &str) -> Result<Event, Invalid> {
        let (subject, dispute) = self.returned(event, "dispute")?;
        let deducted: Minor = dispute.or_default("/amount_deducted")?;
        let sum = || Scales::ISO.money(&dispute, "/amount_deducted", "/currency");
        Ok(match outcome {
            "lost" => subject.says(Way::Chargeback, Says::lost(sum()?)),
            "won" if deducted == Minor::ZERO => {
                subject.says(Way::Chargeback, Says::Undone { whole: None })
            }
            _ if deducted == Minor::ZERO => Event::no_money("outcome", outcome),
            _ => subject.says(Way::Chargeback, Says::taken(sum()?)).awaiting_operator(format!(
                "the dispute is {outcome}, yet has an `amount_deducted`; see whether that was taken"
            )),
        })
    }

    fn subject<'a>(
        &self,
        event: &Json<'a>,
        name: &str,
    ) -> Result<(Subject<'_>, Json<'a>), Invalid> {
        let entity = entity(event, name)?;
        Ok((self.payments.about(entity.required("/id")?, event.time("/created_at")), entity))
    }

    fn returned<'a>(
        &self,
        event: &Json<'a>,
        name: &str,
    ) -> Result<(Subject<'_>, Json<'a>), Invalid> {
        let (subject, entity) = self.subject(event, name)?;
        let reference = self.account_field.on_or_in(&event.member("payload")?)?;
        Ok((subject.of_payment(entity.optional("/payment_id")?).naming(reference), entity))
    }
}

fn bill_of(
    subscription: &Json<'_>,
    collected: Money,
    fee: Result<Minor, Invalid>,
) -> Result<Bill, Invalid> {
    let line = Line {
        role: Role::Recurring,
        price: subscription.optional("/plan_id")?.map(|Id(id)| id),
        quantity: subscription.optional("/quantity")?.map_or(Minor::clamped(1), Minor::abs),
        is_free: collected.amount == Minor::ZERO,
        money: collected.amount,
        total: collected.amount,
        tax: Minor::ZERO,
        period: Span::at(subscription, "/current_start", "/current_end"),
        bought_by: None,
    };
    Ok(Bill {
        subscription: subscription.required("/id").map(|Id(id)| Some(id))?,
        lines: vec![line],
        is_cut_short: false,
        likely_period: None,
        total: collected.amount.saturating_sub(fee.clone().unwrap_or_default()),
        tax: None,
        collected,
        from_balance: Minor::ZERO,
        withheld: Some(fee).filter(|fee| *fee != Ok(Minor::ZERO)),
    })
}

/// A fee that the customer bears is in the payment's amount, and not in its order's.
fn fee_of_customer(
    payment: &Json<'_>,
    order: &Json<'_>,
    collected: Minor,
) -> Result<Minor, Invalid> {
    if payment.optional::<String>("/fee_bearer")?.as_deref() == Some("customer") {
        return payment.required("/fee");
    }
    let (fee, price) = (payment.optional::<Minor>("/fee")?, order.optional::<Minor>("/amount")?);
    let is_added = |fee: &Minor| price.and_then(|price| price.checked_add(*fee)) == Some(collected);
    Ok(fee.filter(is_added).unwrap_or_default())
}

fn entity<'a>(event: &Json<'a>, name: &str) -> Result<Json<'a>, Invalid> {
    event.member("payload")?.member(name)?.member("entity")
}
