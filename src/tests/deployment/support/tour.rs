//! Takes each function down every path that makes a call or a metric of its own.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Functions, Gateway, SecretState, development_settings};
use crate::clock::Clock;
use crate::ledger::plan::{Change, Commit};
use crate::ledger::{Key, KeySpace, ParkedId, RowKey, SideRow};
use crate::store::dynamodb::TablePrefix;
use crate::store::embedded::store_over;
use crate::store::{Direction, History, Parked, Proposal};
use crate::testing::counting::side_key;
use crate::testing::{COMMIT, Fault, Mood, TestApp, usd};
use crate::tests::webhooks::payloads::stripe;
use crate::tests::webhooks::support::{signed, source};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// It leaves work behind for [`of_the_sweeper`].
pub(crate) async fn of_the_api(functions: &Functions) {
    start_up(functions).await;
    accounts(functions).await;
    movements(functions).await;
    webhooks(functions).await;
    parked(functions).await;
    events(functions).await;
    failures(functions).await;
}

/// Between [`of_the_api`] and [`of_the_sweeper`].
pub(crate) async fn of_the_console(functions: &Functions) {
    start_up(functions).await;
    functions.add_destination();
    let signed_in =
        functions.browse("POST /console/sign-in", &json!([]), "key=local-dev-key").await;
    let (cookie, flags) = signed_in["cookies"][0].as_str().unwrap().split_once(';').unwrap();
    assert!(flags.contains("Secure"), "{flags}");
    let send = async |method: &str, target: &str, form: &str, status: u16| {
        let reply = functions.browse(&format!("{method} {target}"), &json!([cookie]), form).await;
        assert_eq!(reply["statusCode"], status, "{target}: {}", reply["body"]);
        reply["headers"]["location"].as_str().unwrap_or_default().to_owned()
    };
    let confirm = async |form: String, typed: &str| {
        let form = send("GET", &form, "", 303).await;
        send("POST", &form, &format!("{typed}&reason=Test&step=review"), 200).await;
        send("POST", &form, &format!("{typed}&reason=Test&step=confirm"), 303).await
    };

    for page in [
        "",
        "/accounts/alice",
        "/accounts/bob/statement",
        "/events?account=alice",
        "/search?q=nothing",
    ] {
        send("GET", &format!("/console{page}"), "", 200).await;
    }
    let parked = send("GET", "/console/search?q=pi_for_the_console", "", 303).await;
    // A provider's deposit also writes an event.
    let deposit = confirm(format!("{parked}/retry"), "account=bob").await;
    send("GET", &deposit, "", 200).await;
    confirm("/console/accounts/bob/adjust".to_owned(), "direction=add&amount=1").await;
    let debit = send("GET", "/console/search?q=throttled", "", 303).await;
    confirm(format!("{debit}/refund"), "amount=0.01").await;
    let event = functions.tap.items("events").remove(0);
    confirm(format!("/console/events/{}/resend", event["id"]["S"].as_str().unwrap()), "to-app=yes")
        .await;

    // A commit that fails must free its key.
    let form = send("GET", "/console/accounts/bob/freeze", "", 303).await;
    functions.tap.always(COMMIT, Fault::LoseRequest);
    send("POST", &form, "reason=Test&step=confirm", 503).await;
    functions.tap.heal();
}

pub(crate) async fn of_the_sweeper(functions: &Functions) {
    start_up(functions).await;
    functions.add_destination();
    functions.receiver.set("app", Mood::Refuses);
    functions.app.clock.advance(8 * DAY);
    functions.tap.always(COMMIT, Fault::error(500, "InternalServerError"));
    let failed = functions.sweep().await;
    assert_eq!((&failed["holds_expired"], &failed["unfinished"]), (&json!(0), &json!(true)));

    functions.tap.heal();
    functions.app.clock.advance(DAY);
    let swept = functions.sweep().await;
    assert_eq!((&swept["holds_expired"], &swept["errors"]), (&json!(OPEN_HOLDS), &json!(0)));
    assert_eq!(swept["grants_expired"], 1);
    assert_eq!((&swept["events_cleared"], &swept["events_stuck"]), (&json!(2), &json!(1)));

    // The API's events were over three days old when a sender first saw them.
    let has = |report: &Value, count: &str| report[count].as_u64().unwrap() > 0;
    assert!(has(&failed, "outgoing_failed") || has(&swept, "outgoing_failed"), "{failed} {swept}");

    functions.receiver.set("app", Mood::Accepts);
    functions.app.clock.advance(30 * DAY);
    let swept = functions.sweep().await;
    assert!(has(&swept, "outgoing_delivered") && has(&swept, "outgoing_deleted"), "{swept}");
    assert_eq!(functions.nudge(&json!(format!("msg_{:032}", 0))).await["errors"], 0);
}

/// Enough that failing to expire each of them takes a sweep all its time.
const OPEN_HOLDS: usize = 20;

async fn start_up(functions: &Functions) {
    store_over(functions.tap.clone(), &TablePrefix::default()).probe().await.unwrap();
    any_commit(functions).await;
    any_try_at_an_event(functions).await;
    // The console and the sweeper can post a parked debit, and any debit may try the shortcut.
    let process = TestApp::on(functions.tap.store());
    process.pay("tour", "nobody", 1).await.expect(404);
}

/// Whoever tries a provider's event may wake a parked one, or read what an earlier release posted.
async fn any_try_at_an_event(functions: &Functions) {
    let (service, now) = (TestApp::on(functions.tap.store()).service, functions.app.clock.now());
    let [source, reason, event, body] = Default::default();
    let id = ParkedId::of(&[]);
    let gone = Parked {
        id,
        source,
        reason,
        account: None,
        event,
        body,
        parked_at: now,
        next_try: now,
        tries: 0,
    };
    service.repark(gone).await.unwrap();
    service.children(KeySpace::system().key("unused").record_id()).next().await.unwrap();
    service
        .history(History::whole("nobody".parse().unwrap(), Direction::OldestFirst))
        .next()
        .await
        .unwrap();
}

/// Any operation can have the core read each kind of row, alone or with others, and check or write it.
async fn any_commit(functions: &Functions) {
    let (store, side_row) = (functions.tap.store(), side_key("tour", "count"));
    let keys = [
        RowKey::Account("nobody".parse().unwrap()),
        RowKey::Record(Key { space: KeySpace::system(), name: "unused".to_owned() }.record_id()),
        RowKey::Side(side_row.clone()),
    ];
    for key in keys.chunks(1) {
        store.read(key).await.unwrap();
    }
    let rows = store.read(&keys).await.unwrap();
    let check = |key: RowKey| Change { read: rows.row(&key).cloned(), key, written: None };
    let mut commit = Commit { changes: keys.map(check).into(), ..Commit::default() };
    assert!(store.commit(Proposal::of(&commit)).await.unwrap().is_ok());

    let row = SideRow { key: side_row, version: 0, body: json!({}) };
    let read = commit.changes[2].read.clone();
    commit.changes[2] = Change::writing(read, row.into(), functions.app.clock.now());
    assert!(store.commit(Proposal::of(&commit)).await.unwrap().is_ok());
}

async fn accounts(functions: &Functions) {
    for id in ["alice", "bob"] {
        let account = json!({"id": id, "currency": "USD"});
        functions.call("POST /api/accounts", None, account).await.expect(201);
    }
    let amendment = json!({"overdraft_limit": 10});
    functions.call("PATCH /api/accounts/bob", None, amendment).await.expect(200);
    functions
        .call("PUT /api/accounts/alice/limits/key:a", None, json!({"day": 9}))
        .await
        .expect(200);
    for read in ["", "/bob", "/bob/changes", "/alice/limits"] {
        functions.call(&format!("GET /api/accounts{read}"), None, Value::Null).await.expect(200);
    }
}

async fn movements(functions: &Functions) {
    let post = async |path: &str, key: &str, body| {
        functions.call(&format!("POST /api/{path}"), Some(key), body).await
    };
    post("deposits", "deposit", usd("alice", 5_000)).await.expect(201);
    let paid = post("payments", "payment", usd("alice", 300)).await.expect(201);
    assert!(post("payments", "payment", usd("alice", 300)).await.is_replay());
    post("payments", "payment", usd("alice", 301)).await.expect(422);
    post("payments", "decline", usd("alice", 9_000)).await.expect(402);
    post("payments", "stranger", usd("nobody", 1)).await.expect(404);
    post(&format!("payments/{}/refunds", paid.id()), "refund", Value::Null).await.expect(201);
    let transfer = json!({"from": "alice", "to": "bob", "amount": 5, "currency": "USD"});
    post("transfers", "transfer", transfer).await.expect(201);
    let correction = json!({"account": "bob", "amount": -1, "currency": "USD", "description": "x"});
    post("adjustments", "adjustment", correction).await.expect(201);

    for end in ["capture", "release"] {
        let hold = post("holds", &format!("to-{end}"), usd("alice", 100)).await.expect(201);
        post(&format!("holds/{}/{end}", hold.id()), end, Value::Null).await.expect(201);
    }
    for hold in 0..OPEN_HOLDS {
        post("holds", &format!("to-expire-{hold}"), usd("alice", 100)).await.expect(201);
    }
    let mut promotion = usd("bob", 50);
    promotion["grant"] = json!({"expires_in": 3_600});
    post("deposits", "grant-to-expire", promotion).await.expect(201);

    let by_id = format!("/{}", paid.id());
    for read in [&by_id, "?account=alice", "?idempotency_key=payment", "?idempotency_key=unused"] {
        functions.call(&format!("GET /api/payments{read}"), None, Value::Null).await.expect(200);
    }
    let children = format!("payments?parent={}", paid.id());
    for read in [
        &children,
        "payments?provider_id=pi_1",
        "payments?reference=7",
        "accounts/alice/totals?group_by=day",
    ] {
        functions.call(&format!("GET /api/{read}"), None, Value::Null).await.expect(200);
    }
}

/// Parks a refund ahead of its payment, a payment ahead of its account, and one for nobody.
async fn webhooks(functions: &Functions) {
    let mut settings = development_settings();
    settings["webhooks"]["stripe"] = source("stripe", json!({}));
    functions.secret.set([SecretState::holding(&settings)]);
    functions.app.clock.advance(Duration::from_secs(60));

    let too_much = json!({"type": "payment.requested", "data": usd("alice", 9_000)});
    for (name, event, result) in [
        ("stripe", stripe::refund("re_1", "pi_1", 100, "succeeded"), "parked"),
        ("stripe", stripe::payment("pi_1", Some("alice"), 1_000), "applied"),
        ("stripe", stripe::payment("pi_1", Some("alice"), 1_000), "duplicate"),
        ("stripe", stripe::dispute("dp_1", "pi_1", 200, "withdrawn"), "applied"),
        ("stripe", stripe::partly_reinstated("dp_1", "pi_1", 200, &[50]), "applied"),
        ("stripe", stripe::dispute("dp_1", "pi_1", 200, "reinstated"), "applied"),
        ("stripe", stripe::refund("re_2", "pi_1", 100, "failed"), "applied"),
        ("stripe", stripe::payment("pi_2", Some("carol"), 1_000), "parked"),
        ("stripe", stripe::payment("pi_3", None, 1_000), "parked"),
        ("stripe", stripe::payment("pi_to_retry", None, 10), "parked"),
        ("stripe", stripe::payment("pi_to_dismiss", None, 10), "parked"),
        ("stripe", stripe::payment("pi_for_the_console", None, 10), "parked"),
        ("demo", too_much, "declined"),
    ] {
        let (body, now) = (event.to_string(), functions.app.clock.now());
        let draft = signed(&settings["webhooks"][name], "msg_1", body.as_bytes(), now);
        let headers = draft.headers.iter();
        let headers: Vec<_> = headers.map(|(n, v)| (n.as_str(), v.to_str().unwrap())).collect();
        let request = format!("POST /webhooks/{name}");
        let delivery = Gateway::Http { stage: "$default" }.event(&request, &headers, &body);
        assert_eq!(functions.invoke(&delivery).await.expect(200).body["result"], result, "{event}");
    }
    functions.call("POST /webhooks/stripe", None, json!({})).await.expect(401);
    let carol = json!({"id": "carol", "currency": "USD"});
    functions.call("POST /api/accounts", None, carol).await.expect(201);
}

async fn parked(functions: &Functions) {
    for list in ["GET /api/parked", "GET /api/parked?account=alice"] {
        functions.call(list, None, Value::Null).await.expect(200);
    }
    for (action, body, result) in [
        ("retry", json!({"account": "bob"}), "applied"),
        ("dismiss", json!({"description": "Noise"}), "dismissed"),
    ] {
        let find = format!("GET /api/parked?provider_id=pi_to_{action}");
        let listed = functions.call(&find, None, Value::Null).await.expect(200).body;
        let event = format!("/api/parked/{}", listed["data"][0]["id"].as_str().unwrap());
        functions.call(&format!("GET {event}"), None, Value::Null).await.expect(200);
        let settled = functions.call(&format!("POST {event}/{action}"), None, body).await;
        assert_eq!(settled.expect(200).body["result"], result);
    }
}

/// The webhooks have made some.
async fn events(functions: &Functions) {
    functions.call("GET /api/events?account=alice", None, Value::Null).await.expect(200);
    let listed = functions.call("GET /api/events", None, Value::Null).await.expect(200).body;
    let event = format!("/api/events/{}", listed["data"][0]["id"].as_str().unwrap());
    functions.call(&format!("GET {event}"), None, Value::Null).await.expect(200);
    // A resend writes only to an event that a sender has had.
    let mut item = functions.tap.items("events").remove(0);
    item["dispatch"]["M"]["is_routed"] = json!({"BOOL": true});
    functions.tap.put("events", &item);
    let resend = format!("POST /api/events/{}/resend", item["id"]["S"].as_str().unwrap());
    functions.call(&resend, None, Value::Null).await.expect(202);
}

async fn failures(functions: &Functions) {
    let Functions { tap, secret, app, .. } = functions;
    let pay = |key| functions.call("POST /api/payments", Some(key), usd("alice", 1));

    tap.once(COMMIT, Fault::error(400, "ThrottlingException"));
    pay("throttled").await.expect(201);

    tap.always(COMMIT, Fault::LoseRequest);
    tap.always("DeleteItem", Fault::LoseRequest);
    pay("lost").await.expect(503);
    tap.heal();
    pay("lost").await.expect(409);

    secret.set([SecretState::Refuses("AccessDeniedException")]);
    app.clock.advance(DAY);
    pay("lost").await.expect(201);
}
