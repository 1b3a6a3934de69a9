//! The query string and the cursor of every list.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::fuzz;
use super::mutator::{AGAIN, RAW};
use super::requests::ledger;
use crate::ledger::KeySpace;
use crate::tests::webhooks::payloads::stripe;
use crate::tests::webhooks::support::Hook;

#[rustfmt::skip]
fn lists() -> Vec<(&'static str, Value)> {
    let transfer = KeySpace::api_default().key("transfer").record_id();
    vec![
        ("payments", json!({"limit": 1, "account": "alice", "kind": "deposit,hold", "status": "succeeded", "from": "2026-01-01", "to": "2027-01-01T00:00:00Z"})),
        ("payments", json!({"limit": 1, "account": "alice", "search": "café"})),
        ("payments", json!({"limit": 1, "idempotency_key": "hold"})),
        ("payments", json!({"limit": 1, "reference": "order-7"})),
        ("payments", json!({"limit": 1, "provider_id": "pi_1"})),
        ("payments", json!({"limit": 1, "parent": transfer})),
        ("accounts", json!({"limit": 1})),
        ("accounts", json!({"limit": 1, "search": "a"})),
        ("accounts/alice/limits", json!({"limit": 1})),
        ("accounts/alice/changes", json!({"limit": 1})),
        ("accounts/alice/totals", json!({"from": "2026-01-01", "to": "2027-01-01", "group_by": "day,kind,metadata.model,spender.member", "time_zone": "Europe/Paris"})),
        ("events", json!({"limit": 1})),
        ("events", json!({"limit": 1, "account": "alice", "type": "balance.low", "delivery": "pending"})),
        ("parked", json!({"limit": 1})),
        ("parked", json!({"limit": 1, "account": "nobody", "provider_id": "pi_2"})),
    ]
}

/// A cursor is damaged as the text that it stands for, and so is encoded here.
fn encoded(parameters: &Value) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (name, value) in parameters.as_object().into_iter().flatten() {
        let text = value.as_str().map_or(value.to_string(), str::to_owned).replace(RAW, "");
        let text = if name == "cursor" { URL_SAFE_NO_PAD.encode(text) } else { text };
        query.append_pair(&name.replace(AGAIN, ""), &text);
    }
    query.finish()
}

#[test]
fn an_accepted_query_keeps_to_its_limit_and_gives_a_cursor_that_leads_on() {
    fuzz(|round| {
        let (app, mut lists) = (round.wait(ledger()), lists());
        round.wait(async {
            let hook = Hook::on(&app, "stripe", json!({}));
            for (id, account) in [("pi_1", "alice"), ("pi_2", "nobody"), ("pi_3", "nobody")] {
                hook.outcome(&stripe::payment(id, Some(account), 100)).await;
            }
            for threshold in [5_000_000, 5] {
                app.amend("alice", json!({"low_balance": threshold})).await.expect(200);
            }
            for (list, parameters) in lists.clone() {
                let page = app.get(&format!("/api/{list}?{}", encoded(&parameters))).await;
                if let Some(cursor) = page.expect(200).body["next_cursor"].as_str() {
                    let mut next = parameters;
                    next["cursor"] =
                        String::from_utf8(URL_SAFE_NO_PAD.decode(cursor).unwrap()).unwrap().into();
                    lists.push((list, next));
                }
            }
        });
        round.run(60, async |mutator| {
            let (list, mut parameters) = mutator.pick(&lists).clone();
            let donor = &mutator.pick(&lists).1;
            mutator.change_a_node(&mut parameters, donor);
            let query = encoded(&parameters).into_bytes();
            let query =
                if mutator.rng.u8(..6) == 0 { mutator.bytes(query) } else { mutator.noted(query) };
            let path = format!("/api/{list}?{}", String::from_utf8_lossy(&query));
            let Ok(uri) = path.parse::<http::Uri>() else { return false };
            let page = app.get(&path).await;
            if page.status != 200 {
                assert!([400, 404].contains(&page.status), "{list} {page:?}");
                return false;
            }

            let pairs = || form_urlencoded::parse(uri.query().unwrap().as_bytes());
            let limit = pairs().find(|(name, _)| name == "limit").and_then(|it| it.1.parse().ok());
            let items = page.body["data"].as_array().unwrap();
            assert!(items.len() <= limit.unwrap_or(50));
            if let Some(cursor) = page.body["next_cursor"].as_str() {
                let mut next = form_urlencoded::Serializer::new(String::new());
                next.extend_pairs(pairs().filter(|(name, _)| name != "cursor"));
                let next = format!("/api/{list}?{}", next.append_pair("cursor", cursor).finish());
                let next = app.get(&next).await.expect(200).body;
                assert_ne!(next["next_cursor"], cursor);
                assert!(next["data"].as_array().unwrap().iter().all(|it| !items.contains(it)));
            }
            true
        });
    });
}
