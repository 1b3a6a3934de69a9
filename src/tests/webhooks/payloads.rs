//! Events in each provider's own shape, in USD, with the fields that payonce reads.

pub(crate) mod stripe {
    use serde_json::{Value, json};

    pub(crate) fn event(kind: &str, object: Value) -> Value {
        let id = format!("evt_{kind}_{}", object["id"].as_str().unwrap_or_default());
        json!({"id": id, "type": kind, "livemode": true, "created": 1_700_000_000,
            "data": {"object": object}})
    }

    pub(crate) fn payment(id: &str, account: Option<&str>, amount: i64) -> Value {
        let intent = json!({"id": id, "amount_received": amount, "currency": "usd",
            "metadata": {"account": account}});
        event("payment_intent.succeeded", intent)
    }

    pub(crate) fn session(payment: &str, account: Option<&str>, amount: i64) -> Value {
        let session = json!({"id": "cs_1", "payment_intent": payment, "payment_status": "paid",
            "amount_total": amount, "currency": "usd", "metadata": {"account": account}});
        event("checkout.session.completed", session)
    }

    pub(crate) fn refund(id: &str, payment: &str, amount: i64, status: &str) -> Value {
        event("refund.updated", returned(id, payment, amount, status))
    }

    pub(crate) fn refunded(payment: &str, total: i64) -> Value {
        let charge = json!({"id": format!("ch_{payment}"), "payment_intent": payment, "currency": "usd",
            "amount_refunded": total});
        event("charge.refunded", charge)
    }

    /// A dispute whose money has moved by each of these sums, of which this event reports the last.
    pub(crate) fn appealed(id: &str, payment: &str, moves: &[i64]) -> Value {
        let mut dispute = returned(id, payment, -moves[0], "appeal_under_review");
        dispute["balance_transactions"] =
            moves.iter().map(|sum| json!({"amount": sum, "currency": "usd"})).collect();
        let funds = if moves.last() < Some(&0) { "withdrawn" } else { "reinstated" };
        event(&format!("charge.dispute.funds_{funds}"), dispute)
    }

    /// `funds` is `withdrawn` or `reinstated`.
    pub(crate) fn dispute(id: &str, payment: &str, amount: i64, funds: &str) -> Value {
        let status = if funds == "reinstated" { "won" } else { "needs_response" };
        event(&format!("charge.dispute.funds_{funds}"), returned(id, payment, amount, status))
    }

    /// A lost dispute, of which these parts have come back so far.
    pub(crate) fn partly_reinstated(id: &str, payment: &str, amount: i64, parts: &[i64]) -> Value {
        let mut dispute = returned(id, payment, amount, "lost");
        let moved = [-amount].into_iter().chain(parts.iter().copied());
        dispute["balance_transactions"] =
            moved.map(|amount| json!({"amount": amount, "currency": "usd"})).collect();
        event("charge.dispute.funds_reinstated", dispute)
    }

    /// A period of a subscription that ends at `end`, in the shape of API version 2025-03-31.
    pub(crate) fn invoice(id: &str, metadata: Value, amount: i64, end: i64) -> Value {
        let parent = json!({"type": "subscription_item_details",
            "subscription_item_details": {"proration": false}});
        let line = json!({"amount": amount, "period": {"start": end - 30 * 86_400, "end": end},
            "price": {"id": "price_plan"}, "parent": parent});
        let invoice = json!({"id": id, "status": "paid", "billing_reason": "subscription_cycle",
            "currency": "usd", "subtotal": amount, "total": amount, "total_excluding_tax": amount,
            "amount_due": amount, "amount_paid": amount, "period_end": 1_700_000_000,
            "lines": {"data": [line]}, "parent": {"subscription_details": {"metadata": metadata}}});
        event("invoice.paid", invoice)
    }

    /// The same invoice, as earlier API versions send it.
    pub(crate) fn in_older_shape(mut event: Value, payment: &str) -> Value {
        let invoice = &mut event["data"]["object"];
        invoice["subscription_details"] = invoice["parent"].take()["subscription_details"].take();
        invoice["payment_intent"] = payment.into();
        let line = &mut invoice["lines"]["data"][0];
        line["proration"] = line["parent"].take()["subscription_item_details"]["proration"].take();
        line["type"] = "subscription".into();
        event
    }

    pub(crate) fn invoice_payment(invoice: &str, payment: &str, amount: i64) -> Value {
        let paid = json!({"id": "inpay_1", "invoice": invoice, "status": "paid", "currency": "usd",
            "amount_paid": amount, "payment": {"type": "payment_intent", "payment_intent": payment}});
        event("invoice_payment.paid", paid)
    }

    /// The Checkout Session that starts a subscription.
    pub(crate) fn subscribed(id: &str, invoice: &str, metadata: Value, amount: i64) -> Value {
        let status = if amount == 0 { "no_payment_required" } else { "paid" };
        let session = json!({"id": id, "mode": "subscription", "invoice": invoice,
            "payment_status": status, "amount_subtotal": amount, "amount_total": amount,
            "currency": "usd", "metadata": metadata});
        event("checkout.session.completed", session)
    }

    pub(crate) fn thin(id: &str, kind: &str, object: &str) -> Value {
        json!({"id": id, "object": "v2.core.event", "type": format!("v1.{kind}"), "livemode": true,
            "created": "2026-12-25T09:00:00.000Z", "related_object": {"id": object}})
    }

    fn returned(id: &str, payment: &str, amount: i64, status: &str) -> Value {
        json!({"id": id, "payment_intent": payment, "amount": amount, "currency": "usd",
            "status": status})
    }
}

pub(crate) mod adyen {
    use serde_json::{Value, json};

    pub(crate) fn item(code: &str, id: &str, original: &str, amount: i64) -> Value {
        json!({"eventCode": code, "pspReference": id, "originalReference": original,
            "merchantAccountCode": "Shop", "merchantReference": "alice/order:7", "success": "true",
            "amount": {"value": amount, "currency": "USD"}, "eventDate": "2026-12-25T10:00:00+01:00"})
    }

    pub(crate) fn batch(items: impl IntoIterator<Item = Value>) -> Value {
        let wrapped = items.into_iter().map(|item| json!({"NotificationRequestItem": item}));
        json!({"live": "true", "notificationItems": wrapped.collect::<Vec<_>>()})
    }

    pub(crate) fn event(code: &str, id: &str, original: &str, amount: i64) -> Value {
        batch([item(code, id, original, amount)])
    }
}

pub(crate) mod square {
    use serde_json::{Value, json};

    fn event(kind: &str, name: &str, object: Value) -> Value {
        json!({"type": kind, "created_at": "2026-12-25T09:00:00.000Z",
            "data": {"id": "not-the-object", "object": {name: object}}})
    }

    fn usd(amount: i64) -> Value {
        json!({"amount": amount, "currency": "USD"})
    }

    pub(crate) fn payment(id: &str, account: Option<&str>, amount: i64, status: &str) -> Value {
        let payment = json!({"id": id, "reference_id": account, "status": status,
            "source_type": "CARD", "amount_money": usd(amount), "total_money": usd(amount)});
        event("payment.updated", "payment", payment)
    }

    pub(crate) fn refund(id: &str, payment: &str, amount: i64, status: &str) -> Value {
        let refund =
            json!({"id": id, "payment_id": payment, "amount_money": usd(amount), "status": status});
        event("refund.updated", "refund", refund)
    }

    pub(crate) fn dispute(id: &str, payment: &str, amount: i64, state: &str) -> Value {
        let dispute = json!({"id": id, "disputed_payment": {"payment_id": payment},
            "amount_money": usd(amount), "state": state});
        event("dispute.state.updated", "dispute", dispute)
    }
}

pub(crate) mod razorpay {
    use serde_json::{Value, json};

    fn event(kind: &str, name: &str, entity: Value) -> Value {
        json!({"event": kind, "created_at": 1_700_000_000, "payload": {name: {"entity": entity}}})
    }

    pub(crate) fn payment(kind: &str, id: &str, account: Option<&str>, amount: i64) -> Value {
        let notes = account.map_or(json!([]), |account| json!({"account": account}));
        event(
            kind,
            "payment",
            json!({"id": id, "amount": amount, "currency": "USD", "notes": notes}),
        )
    }

    /// Only the order names the account.
    pub(crate) fn order(payment_id: &str, account: &str, amount: i64) -> Value {
        let mut event = payment("order.paid", payment_id, None, amount);
        event["payload"]["order"] = json!({"entity": {"notes": {"account": account}}});
        event
    }

    /// Only the product's own object, such as a subscription, names the account.
    pub(crate) fn of_product(kind: &str, payment_id: &str, account: &str, amount: i64) -> Value {
        let mut event = payment(kind, payment_id, None, amount);
        let (product, _) = kind.split_once('.').unwrap();
        event["payload"][product] = json!({"entity": {"notes": {"account": account}}});
        event
    }

    pub(crate) fn refund(id: &str, payment: &str, amount: i64, stage: &str) -> Value {
        let status = if stage == "created" { "pending" } else { stage };
        let refund = json!({"id": id, "payment_id": payment, "amount": amount, "currency": "USD",
            "status": status});
        event(&format!("refund.{stage}"), "refund", refund)
    }

    pub(crate) fn dispute(id: &str, payment: &str, amount: i64, stage: &str) -> Value {
        let dispute = json!({"id": id, "payment_id": payment, "amount": amount + 1,
            "amount_deducted": if stage == "lost" { amount } else { 0 }, "currency": "USD"});
        event(&format!("payment.dispute.{stage}"), "dispute", dispute)
    }
}

pub(crate) mod paddle {
    use serde_json::{Value, json};

    fn event(kind: &str, data: Value) -> Value {
        json!({"event_type": kind, "occurred_at": "2026-12-25T09:00:00.123456Z", "data": data})
    }

    pub(crate) fn transaction(stage: &str, id: &str, total: i64, tax: i64) -> Value {
        let totals = json!({"grand_total": total.to_string(), "grand_total_tax": tax.to_string()});
        let data = json!({"id": id, "currency_code": "USD", "custom_data": {"account": "alice"},
            "details": {"totals": totals}});
        event(&format!("transaction.{stage}"), data)
    }

    pub(crate) fn adjustment(action: &str, id: &str, of: &str, total: i64, status: &str) -> Value {
        let data = json!({"id": id, "transaction_id": of, "action": action, "status": status,
            "currency_code": "USD", "totals": {"total": total.to_string()}});
        event("adjustment.updated", data)
    }
}

/// `event` with `value` at `pointer`, whose parent must exist.
pub(crate) fn with(
    mut event: serde_json::Value,
    pointer: &str,
    value: impl Into<serde_json::Value>,
) -> serde_json::Value {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    event.pointer_mut(parent).unwrap()[name] = value.into();
    event
}

/// Any provider's event, as sent this many seconds after the tests' clock starts.
pub(crate) fn dated(mut event: serde_json::Value, seconds: i64) -> serde_json::Value {
    let at = crate::clock::Timestamp::try_from((1_798_191_000 + seconds) * 1_000_000).unwrap();
    let adyen = "/notificationItems/0/NotificationRequestItem/eventDate";
    let pointers = ["/created", "/created_at", "/occurred_at", adyen];
    assert!(pointers.iter().any(|pointer| event.pointer(pointer).is_some()), "no time in {event}");
    for pointer in pointers {
        if let Some(time) = event.pointer_mut(pointer) {
            *time = if time.is_number() { at.seconds().into() } else { at.to_string().into() };
        }
    }
    event
}

/// A Standard Webhooks instruction. `action` is `payment` or `deposit`.
pub(crate) fn instruction(
    action: &str,
    key: &str,
    account: &str,
    amount: i64,
) -> serde_json::Value {
    let data = with(crate::testing::usd(account, amount), "/idempotency_key", key);
    serde_json::json!({"type": format!("{action}.requested"), "data": data})
}
