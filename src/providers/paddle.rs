//! Paddle Billing: transactions and their adjustments.

use http::HeaderMap;

use super::bill::Bill;
use super::catalogue::Catalogue;
use super::event::unknown;
use super::json::{Id, Json};
use super::line::{Line, Role, Span};
use super::payments::{Basis, Payments, Scales, Subject};
use super::reference::{AccountField, Reference};
use super::signature::{Scheme, TimedHmac};
use super::{Credit, Event, Gist, Provider, Sale, Says, Way};
use crate::input::{Fields, Invalid};
use crate::ledger::operations::Money;
use crate::ledger::{KeySpace, Kind, Minor};

const SIGNATURE: TimedHmac = TimedHmac {
    header: "paddle-signature",
    separator: ';',
    time_label: "ts",
    signature_label: "h1",
    joint: b":",
};

/// Such a transaction lists the subscription's items, and bills none of them.
const CHANGE_OF_CARD: &str = "subscription_payment_method_change";

#[derive(Debug)]
struct Paddle {
    payments: Payments,
    account_field: AccountField,
    basis: Basis,
    catalogue: Catalogue,
}

pub(super) fn setup(name: &str, fields: &mut Fields<'_>) -> Result<Box<dyn Provider>, Invalid> {
    Ok(Box::new(Paddle {
        payments: Payments::read(name, fields)?,
        account_field: AccountField::read(fields, "custom_data")?,
        basis: fields.required("amount")?,
        catalogue: Catalogue::read(fields)?,
    }))
}

impl Provider for Paddle {
    fn scheme(&self) -> &dyn Scheme {
        &SIGNATURE
    }

    fn key_space(&self) -> &KeySpace {
        &self.payments.key_space
    }

    fn id_pointers(&self) -> &'static [&'static str] {
        &["/event_id", "/data/id", "/data/transaction_id", "/data/invoice_id"]
    }

    fn read(&self, event: &Json<'_>, _: &HeaderMap) -> Result<Event, Invalid> {
        let data = event.member("data")?;
        let subject =
            || data.required("/id").map(|id| self.payments.about(id, event.time("/occurred_at")));
        match event.required::<String>("/event_type")?.as_str() {
            "transaction.paid" | "transaction.completed" => self.transaction(subject()?, &data),
            "adjustment.created" | "adjustment.updated" => self.adjustment(subject()?, &data),
            other => Ok(Event::no_money("type", other)),
        }
    }
}

impl Paddle {
    fn transaction(&self, subject: Subject<'_>, data: &Json<'_>) -> Result<Event, Invalid> {
        let attempts = data.member("payments")?.items_if_any()?;
        let paid_at = attempts.iter().filter_map(|it| it.time("/captured_at")).max();
        let subject = subject.being_a_payment().dated(paid_at);
        let status = data.optional::<String>("/status")?;
        if let Some(status) = status.filter(|it| !matches!(it.as_str(), "paid" | "completed")) {
            return Ok(subject.unclear_payment(unknown("status", &status)));
        }
        let collected = Scales::ISO.money(data, "/details/totals/grand_total", "/currency_code")?;
        let reference = self.account_field.on_or_in(data)?;
        if !self.catalogue.is_empty() {
            return self.by_lines(subject, reference, collected, data);
        }
        let tax = tax(&data.at("/details/totals")?);
        let event = subject.paid_on_basis(self.basis, reference, collected, tax.clone());
        let event = event.showing_tax(tax.ok());
        Ok(event.with_sale(|sale| sale.details.converted = in_sellers_currency(sale, data)))
    }

    fn by_lines(
        &self,
        subject: Subject<'_>,
        reference: Reference,
        collected: Money,
        data: &Json<'_>,
    ) -> Result<Event, Invalid> {
        if let Some(origin @ CHANGE_OF_CARD) = data.optional::<String>("/origin")?.as_deref() {
            return Ok(Event::no_money("origin", origin));
        }
        let (totals, items) = (data.at("/details/totals")?, data.member("items")?.items_if_any()?);
        let total = |name| totals.or_default::<Minor>(name);
        let lines = match data.at("/details/line_items")? {
            absent if absent.is_absent() => items.clone(),
            line_items => line_items.items()?,
        };
        let from_balance = total("/credit")?.saturating_sub(total("/credit_to_balance")?);
        let bill = Bill {
            subscription: data.optional("/subscription_id")?.map(|Id(id)| id),
            lines: lines
                .iter()
                .map(|line| self.line(line, &items, data))
                .collect::<Result<_, _>>()?,
            is_cut_short: false,
            likely_period: None,
            total: collected.amount.saturating_add(from_balance),
            tax: totals.required("/tax").ok(),
            collected,
            from_balance,
            withheld: (self.basis == Basis::BeforeTax).then(|| totals.required("/tax")),
        };
        let is_early = |line: &Line| {
            line.role != Role::OneOff
                && !line.is_trial(self.catalogue.price_of(line))
                && (line.period.is_none() || bill.subscription.is_none())
        };
        if bill.lines.iter().any(is_early) {
            let reason =
                "it does not show its subscription and period; `transaction.completed` will";
            return Ok(subject
                .paid(reference, bill.collected, Credit::Whole)
                .awaiting_amount(reason));
        }
        Ok(self.catalogue.sell(subject, reference, &bill, |event| {
            event.with_sale(|sale| sale.details.converted = in_sellers_currency(sale, data))
        }))
    }

    /// `line` is one of `items`, or of the line items that have the totals for those.
    fn line(&self, line: &Json<'_>, items: &[Json<'_>], data: &Json<'_>) -> Result<Line, Invalid> {
        let price_of = |it: &Json<'_>| {
            Ok::<_, Invalid>(
                it.optional("/price_id")?.or(it.optional("/price/id")?).map(|Id(id)| id),
            )
        };
        let (price, quantity) = (price_of(line)?, line.required::<Minor>("/quantity")?);
        let item = items.iter().find(|item| price_of(item).is_ok_and(|its| its == price));
        let (prorated, billed) =
            (line.at("/proration/billing_period")?, data.member("billing_period")?);
        let cost = line
            .optional::<Minor>("/totals/subtotal")?
            .or(data.optional("/details/totals/subtotal")?);
        let is_whole = line.optional::<String>("/proration/rate")?.as_deref() == Some("1");
        let role = match item.map(|item| item.at("/price/billing_cycle")).transpose()? {
            _ if quantity < Minor::ZERO => Role::Unused,
            Some(cycle) if cycle.is_absent() => Role::OneOff,
            _ if prorated.is_absent() || is_whole => Role::Recurring,
            _ => Role::Proration,
        };
        let (total, tax): (Minor, Minor) =
            (line.or_default("/totals/total")?, line.or_default("/totals/tax")?);
        // An item has no totals of its own.
        let listed = line.optional::<Minor>("/price/unit_price/amount").ok().flatten();
        let listed = listed
            .and_then(|each| each.times(quantity, Minor::clamped(1)))
            .unwrap_or_default()
            .abs();
        let period = if prorated.is_absent() { billed } else { prorated };
        Ok(Line {
            role,
            price,
            quantity: quantity.abs(),
            is_free: cost == Some(Minor::ZERO),
            money: self.basis.part_of(total, tax).abs(),
            total: if line.member("totals")?.is_absent() { listed } else { total.abs() },
            tax: tax.abs(),
            period: Span::at(&period, "/starts_at", "/ends_at"),
            bought_by: None,
        })
    }

    fn adjustment(&self, own: Subject<'_>, data: &Json<'_>) -> Result<Event, Invalid> {
        let action: String = data.required("/action")?;
        let status: String = data.required("/status")?;
        let transaction: Id = data.required("/transaction_id")?;
        let former_key = format!("unclear:warning:{}", own.id());
        let own = own.of_payment(Some(transaction)).naming(self.account_field.on_or_in(data)?);
        let (taking, is_reversal) = action
            .strip_suffix("_reverse")
            .map_or((action.as_str(), false), |taking| (taking, true));
        // A reversal is a new adjustment, which names the transaction and not what it reverses.
        let (own, way) = match taking {
            // What the balance later pays for is credited only by a source that goes by lines.
            "credit"
                if self.catalogue.is_empty()
                    || data.optional("/credit_applied_to_balance")? != Some(true) =>
            {
                return Ok(Event::no_money("action", &action));
            }
            _ if matches!(status.as_str(), "pending_approval" | "rejected") => {
                return Ok(Event::no_money("status", &status));
            }
            "refund" if !is_reversal => (own, Way::Refund),
            "credit" if !is_reversal => (own, Way::Credit),
            "chargeback" => (own.known_by_its_payment(), Way::Chargeback),
            "chargeback_warning" => (own.known_by_its_payment(), Way::Warning),
            _ => {
                return Ok(own.unclear(Gist::of_kind(Kind::Adjustment), unknown("action", &action)));
            }
        };
        let total = || Scales::ISO.money(data, "/totals/total", "/currency_code");
        let event = match status.as_str() {
            "approved" if is_reversal => own.says(way, Says::Part(total()?)),
            "approved" => own.says(way, self.taken(total()?, data)?),
            "reversed" if !is_reversal && way != Way::Refund => {
                own.says(way, self.taken(total()?, data)?)
            }
            _ => {
                let kind = if is_reversal { Kind::Reversal } else { way.kind() };
                let gist = Gist { is_part: true, ..own.gist(way, kind) };
                own.unclear(gist, unknown("status", &status))
            }
        };
        let event = event.showing_tax(data.required("/totals/tax").ok());
        Ok(if way == Way::Warning { event.formerly_under(former_key) } else { event })
    }

    fn taken(&self, sum: Money, data: &Json<'_>) -> Result<Says, Invalid> {
        let before_tax = match self.basis {
            Basis::Total => None,
            Basis::BeforeTax => data.optional::<Minor>("/totals/subtotal")?,
        };
        if before_tax.is_some_and(|part| part < Minor::ZERO) {
            return Err(data.fault("/totals/subtotal", Invalid::new("must not be negative")));
        }
        Ok(Says::Taken {
            before_tax: before_tax.map(|part| part.min(sum.amount)),
            sum,
            is_lost: false,
        })
    }
}

/// Under automatic conversion only the items' prices are in the seller's currency. The account gets
/// the same share of those as it would of the subtotal. `None` if anything leaves that in doubt.
fn in_sellers_currency(sale: &Sale, data: &Json<'_>) -> Option<Money> {
    let (mut listed, mut tax_modes) = (None::<Money>, Vec::new());
    for item in data.member("items").ok()?.items().ok()? {
        let overrides = item.at("/price/unit_price_overrides").ok()?.items_if_any().ok()?;
        let price = item.at("/price/unit_price").ok()?;
        let price = Scales::ISO.money(&price, "/amount", "/currency_code").ok()?;
        let sum = listed.get_or_insert(price.part(Minor::ZERO));
        let is_plain = overrides.is_empty() && item.member("proration").ok()?.is_absent();
        if !is_plain || price.currency != sum.currency {
            return None;
        }
        let quantity: Minor = item.required("/quantity").ok()?;
        sum.amount = sum
            .amount
            .checked_add(price.amount.get().checked_mul(quantity.get())?.try_into().ok()?)?;
        tax_modes.push(item.optional::<String>("/price/tax_mode").ok()?);
    }
    let listed = listed.filter(|listed| listed.currency != sale.collected.currency)?;
    let total = |name| data.at("/details/totals").ok()?.required::<Minor>(name).ok();
    let part =
        if let Credit::Part(part) = sale.credit { part.minor() } else { sale.collected.amount };
    let all_are = |mode| tax_modes.iter().all(|it| it.as_deref().unwrap_or("external") == mode);
    let base = match all_are("internal") {
        true => total("/subtotal")?.checked_add(total("/tax")?)?,
        false => total("/subtotal")?,
    };
    let gets = listed.amount.times(part, base)?;
    // Where the prices may include the tax, adding it would credit it twice.
    let gets = if all_are("external") { gets } else { gets.min(listed.amount) };
    (gets > Minor::ZERO).then(|| listed.part(gets))
}

fn tax(totals: &Json<'_>) -> Result<Minor, Invalid> {
    match totals.optional::<Minor>("/grand_total_tax")? {
        // `tax` is on the total before credits, so it will do only if there were none.
        None if totals.optional::<Minor>("/credit")? == Some(Minor::ZERO) => {
            totals.required("/tax")
        }
        _ => totals.required("/grand_total_tax"),
    }
}
