//! The lines of a Stripe invoice. Before API version 2025-03-31, what is now under a line's `parent` was
//! on the line itself.

use crate::clock::Timestamp;
use crate::input::{FromJson, Invalid};
use crate::ledger::Minor;
use crate::providers::json::{Id, Json};
use crate::providers::line::{Line, Role, Span};
use crate::providers::payments::Basis;

const DETAILS: [&str; 3] =
    ["/parent/subscription_item_details", "/parent/invoice_item_details", ""];

/// Without those that only lower the total, as a discount does.
pub(super) fn lines_of(invoice: &Json<'_>, basis: Basis) -> Result<Vec<Line>, Invalid> {
    let lines = invoice.at("/lines/data")?.items_if_any()?;
    let read = |line| read_line(line, invoice.time("/period_end"), basis).transpose();
    lines.iter().filter_map(read).collect()
}

fn read_line(
    line: &Json<'_>,
    billed_until: Option<Timestamp>,
    basis: Basis,
) -> Result<Option<Line>, Invalid> {
    let amount: Minor = line.required("/amount")?;
    let kind = line.optional::<String>("/parent/type")?.or(line.optional("/type")?);
    let bought_by = detail(line, "/proration_details/credited_items/invoice")?.map(|Id(id)| id);
    let role = match detail(line, "/proration")? {
        Some(true) if amount < Minor::ZERO || bought_by.is_some() => Role::Unused,
        Some(true) => Role::Proration,
        _ if amount < Minor::ZERO => return Ok(None),
        _ if matches!(kind.as_deref(), Some("invoice_item_details" | "invoiceitem")) => {
            Role::OneOff
        }
        _ if line.time("/period/end").is_some_and(|end| Some(end) <= billed_until) => Role::Usage,
        _ => Role::Recurring,
    };
    let discount = total(line, "/discount_amounts", |_| Ok(true))?;
    let is_inclusive = |tax: &Json<'_>| {
        Ok(tax.optional("/inclusive")? == Some(true)
            || tax.optional::<String>("/tax_behavior")?.as_deref() == Some("inclusive"))
    };
    let taxes = if line.member("taxes")?.is_absent() { "/tax_amounts" } else { "/taxes" };
    let included = total(line, taxes, is_inclusive)?;
    let added = total(line, taxes, |tax| is_inclusive(tax).map(|is_so| !is_so))?;
    let with_tax = amount.saturating_sub(discount).saturating_add(added);
    let tax = included.saturating_add(added);
    let price = [
        "/pricing/price_details/price/id",
        "/pricing/price_details/price",
        "/price/id",
        "/plan/id",
    ];
    Ok(Some(Line {
        role,
        price: line.first_of(price)?.map(|Id(id)| id),
        quantity: line.optional("/quantity")?.map_or(Minor::clamped(1), Minor::abs),
        is_free: amount == Minor::ZERO && discount == Minor::ZERO,
        money: basis.part_of(with_tax, tax).abs(),
        total: with_tax.abs(),
        tax: tax.abs(),
        period: Span::at(line, "/period/start", "/period/end"),
        bought_by,
    }))
}

fn detail<'a, T: FromJson<'a>>(line: &Json<'a>, pointer: &str) -> Result<Option<T>, Invalid> {
    line.first_of(DETAILS.map(|place| format!("{place}{pointer}")))
}

/// Of the amounts in a list.
fn total(
    line: &Json<'_>,
    list: &str,
    counts: impl Fn(&Json<'_>) -> Result<bool, Invalid>,
) -> Result<Minor, Invalid> {
    line.at(list)?.items_if_any()?.iter().try_fold(Minor::ZERO, |sum, item| {
        Ok(if counts(item)? { sum.saturating_add(item.required("/amount")?) } else { sum })
    })
}
