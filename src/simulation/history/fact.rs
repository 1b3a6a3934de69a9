//! What happens to a payment at a provider, told as signed Stripe or Paddle events.

use axum::body::Body;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use super::accounts::AccountId;
use super::plan::{Invoice, PLANS_SOURCE, Plan, plan_settings};

const SECRET: &str = "whsec_of_the_simulated_providers";
pub(crate) const ALLOWANCE_PRIORITY: u8 = 10;

/// The `webhooks` section of the settings.
pub(crate) fn webhook_settings() -> Value {
    json!({
        "stripe": {"provider": "stripe", "secrets": [SECRET], "subscriptions": true,
            "subscription_grant": {"priority": ALLOWANCE_PRIORITY}},
        "paddle": {"provider": "paddle", "secrets": [SECRET], "amount": "before_tax"},
        PLANS_SOURCE: plan_settings(SECRET),
    })
}

/// It has at most one refund and one dispute. Times are in epoch seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Payment {
    pub(crate) number: u64,
    pub(crate) account: AccountId,
    pub(crate) sale: Sale,
    pub(crate) collected: i64,
    pub(crate) paid_at: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sale {
    Stripe,
    /// A period of a Stripe subscription. Under an older API version, its invoice names its payment.
    Subscription {
        period_end: i64,
        is_older: bool,
    },
    /// The same, at the source that goes by an invoice's lines.
    Plan {
        plan: Plan,
        invoice: Invoice,
        is_older: bool,
    },
    Paddle {
        tax: i64,
    },
}

/// The two ways in which money goes back to the payer. A dispute is for the whole payment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Return {
    Refund(i64),
    Dispute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum News {
    /// A subscription's names no account.
    Paid,
    /// The same payment, as a Checkout Session or a completed transaction reports it.
    CheckedOut,
    Invoiced,
    /// Which payment paid the invoice.
    Linked,
    Returned(Return),
    /// Paddle has refunded a payment to head off its dispute.
    Warned,
    /// A Stripe refund failed, or a Stripe dispute was won.
    Undone(Return),
    /// All that Stripe has refunded, before any of it failed.
    RefundedSoFar(i64),
    /// A Stripe dispute that was won is withdrawn again.
    Appealed,
    /// A part of a dispute came back, after an earlier one or 0.
    Regained {
        earlier: i64,
        part: i64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fact {
    pub(crate) payment: Payment,
    pub(crate) news: News,
}

impl Payment {
    pub(crate) fn source(&self) -> &'static str {
        match self.sale {
            Sale::Paddle { .. } => "paddle",
            Sale::Plan { .. } => PLANS_SOURCE,
            Sale::Stripe | Sale::Subscription { .. } => "stripe",
        }
    }

    pub(crate) fn is_of_a_plan(&self) -> bool {
        matches!(self.sale, Sale::Plan { .. })
    }

    pub(crate) fn id(&self) -> String {
        format!("{}_{}", if self.source() == "paddle" { "txn" } else { "pi" }, self.number)
    }

    pub(crate) fn invoice(&self) -> String {
        format!("in_{}", self.number)
    }

    pub(crate) fn returned(&self, way: Return) -> i64 {
        if let Return::Refund(amount) = way { amount } else { self.collected }
    }

    /// The part of a sum that is not tax. A refund gives the tax back first.
    pub(crate) fn before_tax(&self, sum: i64) -> i64 {
        if let Sale::Paddle { tax } = self.sale { (sum - tax).max(0) } else { sum }
    }
}

impl News {
    /// Whether it says that the payment was made, and not that money has gone back.
    pub(crate) fn is_of_sale(self) -> bool {
        matches!(self, Self::Paid | Self::CheckedOut | Self::Invoiced | Self::Linked)
    }
}

impl Fact {
    /// The provider's id of the payment, return or reversal.
    pub(crate) fn id(&self) -> String {
        let number = self.payment.number;
        match self.news {
            News::Paid | News::CheckedOut | News::Invoiced | News::Linked => self.payment.id(),
            News::Returned(Return::Refund(_)) | News::Undone(Return::Refund(_)) => {
                format!("re_{number}")
            }
            News::RefundedSoFar(_) => format!("ch_{number}"),
            News::Warned => format!("warning_{number}"),
            News::Regained { earlier, .. } if self.payment.source() == "paddle" => {
                format!("reverse_{number}_{earlier}")
            }
            _ => format!("dp_{number}"),
        }
    }

    /// Every delivery of it has this same time.
    fn occurred_at(&self) -> i64 {
        let later = match self.news {
            News::Paid | News::CheckedOut | News::Invoiced | News::Linked => 0,
            News::Returned(_) | News::RefundedSoFar(_) | News::Warned => 1,
            News::Undone(_) | News::Regained { .. } => 2,
            News::Appealed => 3,
        };
        self.payment.paid_at + later
    }

    pub(crate) fn to_http(self, now: i64) -> http::Request<Body> {
        let sign = |message: String| {
            let mac = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes()).unwrap();
            hex::encode(mac.chain_update(message).finalize().into_bytes())
        };
        let (source, at) = (self.payment.source(), self.occurred_at());
        let (signature, body) = if let Sale::Paddle { tax } = self.payment.sale {
            let (kind, data) = self.by_paddle(tax);
            let at = crate::clock::Timestamp::try_from(at * 1_000_000).unwrap().to_string();
            let body = json!({"event_type": kind, "occurred_at": at, "data": data,
                "notification_id": format!("ntf_{now}")});
            (format!("ts={now};h1={}", sign(format!("{now}:{body}"))), body)
        } else {
            let (kind, object) = self.by_stripe();
            let body = json!({"id": format!("evt_{}_{:?}", self.payment.number, self.news), "type": kind,
                "pending_webhooks": now, "livemode": true,
                "created": at, "data": {"object": object}});
            (format!("t={now},v1={}", sign(format!("{now}.{body}"))), body)
        };
        let provider = if self.payment.is_of_a_plan() { "stripe" } else { source };
        http::Request::post(format!("/webhooks/{source}"))
            .header(format!("{provider}-signature"), signature)
            .body(body.to_string().into())
            .unwrap()
    }

    fn by_stripe(&self) -> (&'static str, Value) {
        let Payment { number, account, sale, collected, .. } = self.payment;
        let (intent, invoice) = (self.payment.id(), self.payment.invoice());
        let metadata = json!({"account": account});
        let returned = |way, status: &str| {
            json!({"id": self.id(), "payment_intent": intent, "currency": "usd",
                "amount": self.payment.returned(way), "status": status})
        };
        let paid_invoice = |mut paid: Value, subscription: Option<String>, is_older| {
            (paid["id"], paid["status"]) = (json!(invoice), json!("paid"));
            (paid["amount_paid"], paid["currency"]) = (json!(collected), json!("usd"));
            if is_older {
                (paid["payment_intent"], paid["subscription"]) =
                    (json!(intent), json!(subscription));
                paid["subscription_details"] = json!({"metadata": metadata});
            } else {
                let details = json!({"metadata": metadata, "subscription": subscription});
                paid["parent"] = json!({"subscription_details": details});
            }
            ("invoice.paid", paid)
        };
        match (self.news, sale) {
            (News::Paid, _) => (
                "payment_intent.succeeded",
                json!({"id": intent, "amount_received": collected, "currency": "usd",
                    "metadata": (sale == Sale::Stripe).then_some(&metadata)}),
            ),
            (News::CheckedOut, _) => {
                let mut session = json!({"id": format!("cs_{number}"), "payment_status": "paid",
                    "amount_total": collected, "currency": "usd", "metadata": metadata});
                if sale == Sale::Stripe {
                    session["payment_intent"] = json!(intent);
                } else {
                    (session["mode"], session["invoice"]) = (json!("subscription"), json!(invoice));
                }
                ("checkout.session.completed", session)
            }
            (News::Invoiced, Sale::Subscription { period_end, is_older }) => {
                let reason = if number % 3 == 0 { "create" } else { "cycle" };
                let period = json!({"start": period_end - 30 * 24 * 60 * 60, "end": period_end});
                let fields = json!({"billing_reason": format!("subscription_{reason}"),
                    "lines": {"data": [{"amount": collected, "period": period}]}});
                paid_invoice(fields, None, is_older)
            }
            (News::Invoiced, Sale::Plan { plan, invoice, is_older }) => {
                let subscription = format!("sub_{account}");
                paid_invoice(plan.fields_of(invoice, is_older), Some(subscription), is_older)
            }
            (News::Linked, _) => (
                "invoice_payment.paid",
                json!({"id": format!("inpay_{number}"), "invoice": invoice, "status": "paid",
                    "amount_paid": collected, "currency": "usd",
                    "payment": {"payment_intent": intent}}),
            ),
            (News::Returned(way @ Return::Refund(_)), _) => {
                ("refund.created", returned(way, "succeeded"))
            }
            (News::Undone(way @ Return::Refund(_)), _) => {
                ("refund.failed", returned(way, "failed"))
            }
            (News::Returned(way), _) => {
                ("charge.dispute.funds_withdrawn", returned(way, "needs_response"))
            }
            (News::Undone(way), _) => ("charge.dispute.funds_reinstated", returned(way, "won")),
            (News::Regained { earlier, part }, _) => {
                let mut dispute = returned(Return::Dispute, "lost");
                let moved = [-collected, earlier, part].into_iter().filter(|sum| *sum != 0);
                dispute["balance_transactions"] =
                    moved.map(|sum| json!({"amount": sum, "currency": "usd"})).collect();
                ("charge.dispute.funds_reinstated", dispute)
            }
            (News::Appealed, _) => {
                let mut dispute = returned(Return::Dispute, "lost");
                let moved = [-collected, collected, -collected];
                dispute["balance_transactions"] =
                    moved.map(|sum| json!({"amount": sum, "currency": "usd"})).into();
                ("charge.dispute.funds_withdrawn", dispute)
            }
            (News::RefundedSoFar(total), _) => (
                "charge.refunded",
                json!({"id": self.id(), "payment_intent": intent, "currency": "usd", "amount_refunded": total}),
            ),
            (News::Invoiced | News::Warned, _) => panic!("Stripe cannot tell {self:?}"),
        }
    }

    fn by_paddle(&self, tax: i64) -> (&'static str, Value) {
        let Payment { account, collected, .. } = self.payment;
        let transaction = || {
            let totals =
                json!({"grand_total": collected.to_string(), "grand_total_tax": tax.to_string()});
            json!({"id": self.id(), "currency_code": "USD", "custom_data": {"account": account},
                "details": {"totals": totals}})
        };
        let (action, total) = match self.news {
            News::Paid => return ("transaction.paid", transaction()),
            News::CheckedOut => return ("transaction.completed", transaction()),
            News::Returned(Return::Refund(amount)) => ("refund", amount),
            News::Returned(Return::Dispute) => ("chargeback", collected),
            News::Warned => ("chargeback_warning", collected),
            News::Regained { part, .. } => ("chargeback_reverse", part),
            _ => {
                panic!("Paddle cannot tell {self:?}")
            }
        };
        let subtotal = self.payment.before_tax(total);
        let adjustment = json!({"id": self.id(), "transaction_id": self.payment.id(),
            "action": action, "status": "approved", "currency_code": "USD",
            "totals": {"total": total.to_string(), "subtotal": subtotal.to_string()}});
        ("adjustment.updated", adjustment)
    }
}
