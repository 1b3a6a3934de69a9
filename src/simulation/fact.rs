//! What happens to a card payment, told as signed Stripe events.

use axum::body::Body;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use super::request::Account;

const SECRET: &str = "whsec_of_the_simulated_stripe";

/// The `webhooks` section of the settings.
pub(super) fn sources() -> Value {
    json!({"stripe": {"provider": "stripe", "secrets": [SECRET]}})
}

/// The two ways in which money goes back to the payer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Return {
    Refund,
    Dispute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum News {
    Paid,
    /// The same payment, as its Checkout Session reports it.
    CheckedOut,
    Returned(Return),
    /// The refund failed, or the dispute was won.
    Undone(Return),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Fact {
    /// Numbers the payment, and its one refund and one dispute.
    pub(super) payment: u64,
    pub(super) account: Account,
    pub(super) news: News,
    /// Of the payment, or of the return.
    pub(super) amount: i64,
}

impl Fact {
    pub(super) fn to_http(&self, now: i64) -> http::Request<Body> {
        let (kind, object) = self.kind_and_object();
        let event = json!({
            "id": format!("evt_{}_{now}", self.payment),
            "type": kind,
            "livemode": true,
            "created": now,
            "data": {"object": object},
        });
        let body = event.to_string();
        let mac = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes()).unwrap();
        let signature = mac.chain_update(format!("{now}.{body}")).finalize().into_bytes();
        http::Request::post("/webhooks/stripe")
            .header("stripe-signature", format!("t={now},v1={}", hex::encode(signature)))
            .body(body.into())
            .unwrap()
    }

    fn kind_and_object(&self) -> (&'static str, Value) {
        let Self { payment, account, amount, .. } = self;
        let (intent, metadata) = (format!("pi_{payment}"), json!({"account": account}));
        let returned = |prefix: &str, status: &str| {
            json!({"id": format!("{prefix}_{payment}"), "payment_intent": intent,
                "amount": amount, "currency": "usd", "status": status})
        };
        match self.news {
            News::Paid => (
                "payment_intent.succeeded",
                json!({"id": intent, "amount_received": amount, "currency": "usd",
                    "metadata": metadata}),
            ),
            News::CheckedOut => (
                "checkout.session.completed",
                json!({"id": format!("cs_{payment}"), "payment_intent": intent,
                    "payment_status": "paid", "amount_total": amount, "currency": "usd",
                    "metadata": metadata}),
            ),
            News::Returned(Return::Refund) => ("refund.created", returned("re", "succeeded")),
            News::Undone(Return::Refund) => ("refund.failed", returned("re", "failed")),
            News::Returned(Return::Dispute) => {
                ("charge.dispute.funds_withdrawn", returned("dp", "needs_response"))
            }
            News::Undone(Return::Dispute) => {
                ("charge.dispute.funds_reinstated", returned("dp", "won"))
            }
        }
    }
}
