//! A subscription at the Stripe source that has `prices`, and the lines of its invoices.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

pub(super) const PLANS_SOURCE: &str = "plans";
pub(crate) const ROLLOVER: i64 = 60;
/// What each price gives a month.
const SMALL: i64 = 100;
const LARGE: i64 = 310;

pub(super) fn plan_settings(secret: &str) -> Value {
    let price = |credits| (format!("price_{credits}"), json!({"credits": credits, "per": "month"}));
    json!({"provider": "stripe", "secrets": [secret], "subscriptions": true,
        "prices": Value::from_iter([SMALL, LARGE].map(price)),
        "subscription_grant": {"rollover": ROLLOVER}})
}

/// It begins on the small price. Times are in epoch seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    pub(crate) starts_at: i64,
    /// How many each invoice is for.
    pub(crate) months: i64,
    pub(crate) upgraded_at: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Invoice {
    First,
    Upgrade,
    Renewal,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InvoiceLine {
    pub(crate) monthly_credits: i64,
    /// Negative for unused time.
    pub(crate) money: i64,
    pub(crate) start: i64,
    pub(crate) end: i64,
    pub(crate) is_proration: bool,
}

/// In UTC. Both times are in epoch seconds.
pub(crate) fn months_after(time: i64, months: i64) -> i64 {
    let time = Timestamp::from_second(time).unwrap().to_zoned(TimeZone::UTC);
    time.checked_add(months.months()).unwrap().timestamp().as_second()
}

impl Plan {
    /// The last is what the invoice buys.
    pub(crate) fn lines(&self, invoice: Invoice) -> Vec<InvoiceLine> {
        let [renews_at, ends_at] = [1, 2].map(|it| months_after(self.starts_at, it * self.months));
        let line = |monthly_credits, monthly_money: i64, start, end| {
            let (money, is_proration) = (monthly_money * self.months, invoice == Invoice::Upgrade);
            InvoiceLine { monthly_credits, money, start, end, is_proration }
        };
        match (invoice, self.upgraded_at) {
            (Invoice::First, _) => vec![line(SMALL, 70, self.starts_at, renews_at)],
            (Invoice::Upgrade, at) => {
                let at = at.unwrap();
                vec![line(SMALL, -30, at, renews_at), line(LARGE, 83, at, renews_at)]
            }
            (Invoice::Renewal, None) => vec![line(SMALL, 70, renews_at, ends_at)],
            (Invoice::Renewal, Some(_)) => vec![line(LARGE, 190, renews_at, ends_at)],
        }
    }

    pub(crate) fn total(&self, invoice: Invoice) -> i64 {
        self.lines(invoice).iter().map(|line| line.money).sum()
    }

    /// What its event has besides the fields of any subscription's invoice.
    pub(super) fn fields_of(&self, invoice: Invoice, is_older: bool) -> Value {
        let (lines, total) = (self.lines(invoice), self.total(invoice));
        let reason = match invoice {
            Invoice::First => "subscription_create",
            Invoice::Upgrade => "subscription_update",
            Invoice::Renewal => "subscription_cycle",
        };
        json!({"billing_reason": reason, "total": total, "amount_due": total,
            "period_end": lines[0].start,
            "lines": {"data": Vec::from_iter(lines.iter().map(|line| line.by_stripe(is_older)))}})
    }
}

impl InvoiceLine {
    fn by_stripe(&self, is_older: bool) -> Value {
        let price = format!("price_{}", self.monthly_credits);
        let mut line = match is_older {
            true => json!({"price": {"id": price}, "proration": self.is_proration,
                "type": if self.is_proration { "invoiceitem" } else { "subscription" }}),
            false => json!({"pricing": {"price_details": {"price": price}},
                "parent": {"type": "subscription_item_details",
                    "subscription_item_details": {"proration": self.is_proration}}}),
        };
        (line["amount"], line["quantity"]) = (json!(self.money), json!(1));
        line["period"] = json!({"start": self.start, "end": self.end});
        line
    }
}
