//! Providers' events: as facts, and on through the inbox.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::fuzz;
use crate::clock::{Clock, Timestamp};
use crate::jobs::sweep::sweep_under;
use crate::ledger::Minor;
use crate::providers::{Delivery, Draft, Event, Fact, Source};
use crate::settings::Settings;
use crate::testing::{API_KEY, TestApp};
use crate::tests::webhooks::payloads::*;
use crate::tests::webhooks::support::{parse, request, sample, source};

/// Half an hour before the tests' clock starts, and a month later.
const MONTH: [i64; 2] = [1_798_189_200, 1_800_867_600];

#[rustfmt::skip]
pub(super) fn sources() -> Vec<Value> {
    let prices = json!({"price_plan": {"credits": 3100, "per": "month"}, "pack": {"credits": 500, "free": true}});
    let (daily, grant) = (json!({"price_plan": {"credits": 10, "per": "day"}}), json!({"rollover": 100, "grace": 60}));
    vec![
        source("standard", json!({"allow": ["pay", "deposit"], "overdraw": true})),
        source("custom", json!({})),
        source("custom", json!({"amounts": "major", "auth": {"scheme": "bearer"}})),
        source("adyen", json!({"unreferenced": "ignore"})),
        source("square", json!({"grant": {"expires_in": 600, "label": "bought"}})),
        source("stripe", json!({"subscriptions": true})),
        source("stripe", json!({"credit_field": "credits"})),
        source("stripe", json!({"subscriptions": true, "amount": "before_tax", "subscription_grant": {}})),
        source("stripe", json!({"subscriptions": true, "prices": prices, "subscription_grant": grant})),
        source("stripe", json!({"subscriptions": true, "prices": daily, "subscription_grant": grant})),
        source("razorpay", json!({"subscriptions": true})),
        source("razorpay", json!({"subscriptions": true, "prices": prices, "subscription_grant": grant})),
        source("paddle", json!({"amount": "before_tax"})),
        source("paddle", json!({"prices": prices, "subscription_grant": grant})),
    ]
}

/// Events that belong together. Each `#` stands for what makes a telling's ids its own.
#[rustfmt::skip]
fn stories(provider: &str) -> Vec<Vec<Value>> {
    let alice = Some("alice#");
    let mut stories = match provider {
        "stripe" => {
            let metadata = json!({"account": alice, "credits": "70"});
            let invoice = with(stripe::invoice("in_#", metadata.clone(), 3100, MONTH[1]), "/data/object/parent/subscription_details/subscription", "sub_#");
            let invoice = with(invoice, "/data/object/lines/data/0/period/start", MONTH[0]);
            let line = |amount: i64, quantity: i64| json!({"amount": amount, "quantity": quantity, "proration": true, "price": {"id": "price_plan"}, "period": {"start": MONTH[0] + 600, "end": MONTH[1]}, "taxes": [{"amount": amount / 10, "inclusive": true}], "discount_amounts": [{"amount": 0}]});
            let upgrade = with(stripe::in_older_shape(invoice.clone(), "pi_b#"), "/data/object/lines/data", json!([line(-3000, 1), line(6100, 2)]));
            let upgrade = with(with(upgrade, "/data/object/id", "in_b#"), "/data/object/subscription", "sub_#");
            let upgrade = with(with(upgrade, "/data/object/starting_balance", 0), "/data/object/ending_balance", 0);
            let session = with(stripe::session("pi_#", alice, 3100), "/data/object/metadata", metadata.clone());
            let note = json!({"id": "cn_#", "invoice": "in_#", "amount": 900, "currency": "usd", "refunds": [{"amount_refunded": 100}]});
            let (link, refund) = (stripe::invoice_payment("in_#", "pi_#", 3100), stripe::refund("re_#", "pi_#", 500, "succeeded"));
            vec![
                vec![with(session, "/data/object/total_details", json!({"amount_tax": 100})), refund.clone(), stripe::refunded("pi_#", 700)],
                vec![stripe::payment("pi_#", alice, 3100), stripe::appealed("dp_#", "pi_#", &[-900, 900, -900]), stripe::partly_reinstated("dp_b#", "pi_#", 900, &[300])],
                vec![link.clone(), invoice.clone(), upgrade, refund],
                vec![stripe::subscribed("cs_#", "in_#", metadata, 3100), link, invoice, stripe::event("credit_note.created", note), stripe::thin("evt_#", "refund.created", "re_#")],
            ]
        }
        "adyen" => {
            let paid = with(adyen::item("AUTHORISATION", "p#", "", 3100), "/merchantReference", "alice#/7");
            let then = |codes: [&str; 2], sum| Vec::from_iter([adyen::batch([paid.clone()])].into_iter().chain(codes.map(|code| adyen::event(code, "r#", "p#", sum))));
            vec![then(["REFUND", "REFUND_FAILED"], 500), then(["CHARGEBACK", "CHARGEBACK_REVERSED"], 900), then(["CAPTURE_FAILED", "CAPTURE"], 3100)]
        }
        "square" => {
            let paid = with(square::payment("p#", alice, 3100, "COMPLETED"), "/data/object/payment/tip_money", json!({"amount": 100}));
            vec![vec![paid, square::refund("r#", "p#", 500, "COMPLETED"), square::dispute("d#", "p#", 900, "LOST")]]
        }
        "razorpay" => {
            let plan = json!({"id": "sub_#", "plan_id": "price_plan", "quantity": 2, "current_start": MONTH[0], "current_end": MONTH[1], "notes": {"account": alice}});
            let charged = with(razorpay::payment("subscription.charged", "p#", None, 3100), "/payload/subscription", json!({"entity": plan}));
            let returns = [razorpay::refund("r#", "p#", 500, "processed"), razorpay::dispute("d#", "p#", 900, "lost")];
            [charged, razorpay::order("p#", "alice#", 3100)].map(|paid| [&[paid], &returns[..]].concat()).into()
        }
        "paddle" => {
            let paid = with(paddle::transaction("completed", "t#", 3100, 100), "/data/custom_data/account", alice);
            let period = json!({"starts_at": "2026-12-25T09:00:00Z", "ends_at": "2027-01-25T09:00:00Z"});
            let line = |quantity: i64, proration: Value| json!({"price_id": "price_plan", "quantity": quantity, "proration": proration, "totals": {"subtotal": (3000 * quantity).to_string(), "tax": (100 * quantity).to_string(), "total": (3100 * quantity).to_string()}});
            let bill = with(with(paid.clone(), "/data/subscription_id", "sub_#"), "/data/billing_period", period.clone());
            let bill = with(bill, "/data/items", json!([{"quantity": 1, "price": {"id": "price_plan", "billing_cycle": {"interval": "month"}}}]));
            let prorated = json!({"rate": "1", "billing_period": period});
            let upgrade = with(with(bill.clone(), "/data/id", "u#"), "/data/details/line_items", json!([line(-1, prorated.clone()), line(2, prorated)]));
            let back = |action| paddle::adjustment(action, &format!("{action}#"), "t#", 500, "approved");
            vec![vec![paid, back("chargeback"), back("chargeback_reverse")], vec![with(bill, "/data/details/line_items", json!([line(1, Value::Null)])), upgrade, back("refund")]]
        }
        "standard" => vec![vec![with(instruction("deposit", "d#", "alice#", 900), "/data/grant", json!({"expires_in": 60})), instruction("payment", "p#", "alice#", 500)]],
        _ => vec![[("wallet.topped_up", 900), ("invoice.due", 500)].map(|(kind, total)| json!({"event_type": kind, "timestamp": MONTH[0], "data": {"id": "#", "customer": alice, "total": total}})).into()],
    };
    let sample = String::from_utf8(sample(provider)).unwrap().replace("demo", "alice#");
    stories.push(vec![sample.replace("ample", "#").replace("AMPLE", "#").replace("2002", "\"#\"").parse().unwrap()]);
    stories
}

/// Each source with its stories.
fn tellers() -> Vec<(Source, Vec<Vec<Value>>)> {
    sources().iter().map(|it| (parse(it), stories(it["provider"].as_str().unwrap()))).collect()
}

/// `None` if the provider could not have signed it. Adyen signs fields, and not bytes.
pub(super) fn signed(source: &Source, body: Vec<u8>, now: Timestamp) -> Option<Draft> {
    let message_id = format!("msg_{}", now.micros());
    let mut draft = Draft { headers: Default::default(), body, message_id, now };
    source.sign(&mut draft).ok()?;
    Some(draft)
}

#[test]
fn a_fact_is_the_same_after_it_is_parked_and_states_no_negative_sum() {
    let (tellers, now) = (tellers(), Timestamp::EPOCH);
    fuzz(|round| {
        round.run(300, async |mutator| {
            let (source, stories) = mutator.pick(&tellers);
            let (story, other) = (mutator.pick(stories), mutator.pick(stories));
            let (event, donor) = (mutator.pick(story), mutator.pick(other));
            let tagged = |event: &Value| event.to_string().replace('#', "1").parse().unwrap();
            let body = mutator.json(&tagged(event), &tagged(donor));
            let Some(Draft { headers, body, .. }) = &signed(source, body, now) else {
                return false;
            };
            let Ok(readings) = source.open(&Delivery { headers, body, now }) else {
                assert_eq!(source.provider_name, "adyen");
                return false;
            };
            let mut is_clear = false;
            for event in readings.into_iter().flat_map(|reading| reading.event.into_parts()) {
                let Event::Fact(fact) = event else { continue };
                let stored = serde_json::to_string(&fact).unwrap();
                let read: Fact = serde_json::from_str(&stored).unwrap();
                assert_eq!(format!("{read} {read:?}"), format!("{fact} {fact:?}"));
                assert_eq!((read.key(), read.fingerprint()), (fact.key(), fact.fingerprint()));
                assert!(fact.money().is_none_or(|money| money.amount >= Minor::ZERO), "{stored}");
                // PostgreSQL could not park it.
                assert!(!stored.replace("\\\\", "").contains("\\u0000"), "{stored}");
                is_clear |= fact.awaits_operator.is_none();
            }
            is_clear
        });
    });
}

#[test]
fn a_signed_event_is_settled_or_parked_and_moves_money_once() {
    let tellers = tellers();
    let named = sources().into_iter().enumerate().map(|(place, it)| (place.to_string(), it));
    let settings = json!({"api_key": API_KEY, "webhooks": Map::from_iter(named)});
    fuzz(|round| {
        let app = round.wait(async { TestApp::tapped().await.0.with_settings(&settings) });
        round.run(6, async |mutator| {
            let (place, tag) =
                (mutator.rng.usize(..tellers.len()), mutator.rng.u32(..).to_string());
            let ((source, stories), account) = (&tellers[place], format!("alice{tag}"));
            let story = json!(mutator.pick(stories)).to_string().replace('#', &tag);
            let mut story: Vec<Value> = serde_json::from_str(&story).unwrap();
            if mutator.rng.u8(..3) == 0 {
                mutator.rng.shuffle(&mut story);
            }
            app.fund(&account, 0).await;
            let (damaged, mut has_moved) = (mutator.rng.usize(..story.len()), false);
            for (index, event) in story.iter().enumerate() {
                let donor = mutator.pick(&story);
                let body = match index == damaged || mutator.rng.u8(..4) == 0 {
                    true => mutator.json(event, donor),
                    false => mutator.noted(event.to_string().into_bytes()),
                };
                let Some(draft) = signed(source, body, app.clock.now()) else { continue };
                let mut balances = Vec::new();
                for draft in [draft.clone(), draft] {
                    let answer = app.send(request(&place.to_string(), draft)).await;
                    let is_unsigned = answer.status == 401 && source.provider_name == "adyen";
                    assert!(answer.status == 200 || is_unsigned, "source {place}: {answer:?}");
                    balances.push(app.balance(&account).await);
                }
                assert_eq!(balances[0], balances[1], "source {place}");
                has_moved |= balances[0] != 0;
            }
            has_moved
        });
        round.wait(async {
            app.clock.advance(Duration::from_secs(2 * 86_400));
            let settings = Settings::parse(settings.to_string().as_bytes()).unwrap();
            assert_eq!(sweep_under(&app.service, Some(settings.into())).await.errors, 0);
            app.expect_clean_audit().await;
        });
    });
}
