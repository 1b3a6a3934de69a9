//! Holds, and the three ways in which one ends.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::clock::Timestamp;
use crate::jobs::sweep::sweep;
use crate::testing::{Answer, COMMIT, Fault, TestApp, on_every_store, usd};

const MINUTE: Duration = Duration::from_secs(60);

async fn hold_for_a_minute(app: &TestApp, key: &str, amount: i64) -> Answer {
    let body = json!({"account": "alice", "amount": amount, "currency": "USD", "expires_in": 60});
    app.settle("/api/holds", key, body).await
}

async fn end(app: &TestApp, hold: &Answer, how: &str, key: &str, body: Value) -> Answer {
    app.settle(&format!("/api/holds/{}/{how}", hold.id()), key, body).await
}

async fn status(app: &TestApp, hold: &Answer) -> Value {
    app.get(&format!("/api/payments/{}", hold.id())).await.body["status"].clone()
}

/// Balance, held and available.
async fn funds(app: &TestApp) -> [i64; 3] {
    let account = app.account("alice").await;
    ["balance", "held", "available"].map(|field| account[field].as_i64().unwrap())
}

async fn a_balance_of_5000_takes_five_holds_of_1000_and_then_nothing(app: TestApp) {
    app.fund("alice", 5_000).await;

    let keys = ["a", "b", "c", "d", "e", "f"];
    let holds = join_all(keys.map(|key| hold_for_a_minute(&app, key, 1_000))).await;

    assert_eq!(holds.iter().filter(|hold| hold.body["status"] == "held").count(), 5);
    assert_eq!(holds.iter().filter(|hold| hold.body["code"] == "insufficient_funds").count(), 1);
    app.pay("order-1", "alice", 1).await.expect_problem(402, "insufficient_funds");
    assert_eq!(funds(&app).await, [5_000, 5_000, 0]);
}

async fn a_hold_lasts_seven_days_unless_it_says_otherwise(app: TestApp) {
    app.fund("alice", 100).await;
    let hold = app.post("/api/holds", "a", usd("alice", 10)).await.expect(201);

    let time = |field: &str| hold.body[field].as_str().unwrap().parse::<Timestamp>().unwrap();
    assert_eq!(time("expires_at").since(time("created_at")), 7 * 24 * 60 * MINUTE);
    let mut spelt_out = usd("alice", 10);
    spelt_out["expires_in"] = json!(604_800);
    assert!(app.post("/api/holds", "a", spelt_out).await.expect(201).is_replay());
    assert_eq!(hold_for_a_minute(&app, "a", 10).await.expect(422).body["field"], "expires_in");
}

async fn a_partial_capture_frees_the_rest_and_can_be_refunded(app: TestApp) {
    app.fund("alice", 1_000).await;
    let hold = hold_for_a_minute(&app, "hold", 400).await;

    let debit = end(&app, &hold, "capture", "take", json!({"amount": 250})).await.expect(201);

    assert_eq!((&debit.body["kind"], &debit.body["parent"]), (&json!("debit"), &hold.body["id"]));
    assert_eq!([&debit.body["balance_change"], &debit.body["held_change"]], [-250, -400]);
    assert_eq!((status(&app, &hold).await, funds(&app).await), (json!("captured"), [750, 0, 750]));
    assert_eq!(hold_for_a_minute(&app, "hold", 400).await.body["status"], "held");
    end(&app, &hold, "release", "late", json!({})).await.expect_problem(402, "hold_not_open");
    end(&app, &debit, "release", "wrong", json!({})).await.expect_problem(404, "not_found");
    app.post(&format!("/api/payments/{}/refunds", debit.id()), "back", json!({})).await.expect(201);
    assert_eq!(funds(&app).await, [1_000, 0, 1_000]);
}

async fn a_capture_exceeds_its_hold_only_with_overdraw(app: TestApp) {
    app.fund("alice", 400).await;
    let hold = hold_for_a_minute(&app, "hold", 400).await;

    let over = end(&app, &hold, "capture", "a", json!({"amount": 401})).await;
    over.expect_problem(402, "capture_exceeds_hold");
    assert_eq!((status(&app, &hold).await, funds(&app).await), (json!("held"), [400, 400, 0]));

    end(&app, &hold, "capture", "b", json!({"amount": 450, "overdraw": true})).await.expect(201);
    assert_eq!(funds(&app).await, [-50, 0, -50]);
}

async fn an_open_hold_can_be_ended_whatever_has_happened_to_its_account(app: TestApp) {
    const MAX: i64 = 999_999_999_999_999;
    app.fund("alice", 800).await;
    let first = hold_for_a_minute(&app, "first", 400).await;
    let second = hold_for_a_minute(&app, "second", 400).await;
    let correct = |amount: i64| json!({"account": "alice", "amount": amount, "currency": "USD", "description": "x"});
    app.post("/api/adjustments", "a", correct(-MAX)).await.expect(201);
    // One more would leave a hold that no capture could fit under the limit.
    app.post("/api/adjustments", "b", correct(-1)).await.expect_problem(402, "balance_limit");
    app.amend("alice", json!({"frozen": true})).await.expect(200);

    end(&app, &first, "capture", "c", json!({})).await.expect(201);
    let released = end(&app, &second, "release", "d", json!({})).await.expect(201);

    assert_eq!(
        (&released.body["kind"], status(&app, &second).await),
        (&json!("release"), json!("released"))
    );
    assert_eq!(funds(&app).await, [400 - MAX, 0, 400 - MAX]);
}

async fn a_hold_past_its_time_cannot_be_captured_and_a_sweep_frees_it(app: TestApp) {
    app.fund("alice", 1_000).await;
    let hold = hold_for_a_minute(&app, "short", 400).await;
    app.post("/api/holds", "long", usd("alice", 100)).await.expect(201);
    assert_eq!(sweep(&app.service).await.holds_expired, 0);

    app.clock.advance(MINUTE);
    end(&app, &hold, "capture", "late", json!({})).await.expect_problem(402, "hold_not_open");

    let report = sweep(&app.service).await;
    assert_eq!((report.holds_expired, report.errors), (1, 0));
    assert_eq!(
        (status(&app, &hold).await, funds(&app).await),
        (json!("expired"), [1_000, 100, 900])
    );
    assert_eq!(sweep(&app.service).await.holds_expired, 0);
}

async fn a_decline_says_how_and_when_the_hold_ended_and_its_replay_says_the_same(app: TestApp) {
    app.fund("alice", 1_000).await;
    let why = async |hold: &Answer, how: &str, key: &str| {
        let declined = end(&app, hold, how, key, json!({})).await;
        declined.expect_problem(402, "hold_not_open").body["detail"].as_str().unwrap().to_owned()
    };
    let starts = |detail: &str, words: &str, time: &Value| {
        let start = format!("The hold {words} at {}", time.as_str().unwrap());
        assert!(detail.starts_with(&start), "{detail}");
    };
    let mut refused = hold_for_a_minute(&app, "too-much", 9_000).await;
    refused.body = refused.body["payment"].take();
    starts(&why(&refused, "capture", "a").await, "was declined", &refused.body["created_at"]);

    for (how, words) in [("capture", "was captured"), ("release", "was released")] {
        let hold = hold_for_a_minute(&app, &format!("to-{how}"), 10).await;
        app.clock.advance(MINUTE / 2);
        let ended = end(&app, &hold, how, how, json!({})).await.expect(201);
        app.clock.advance(MINUTE);
        for again in ["capture", "release"] {
            let detail = why(&hold, again, &format!("{again}-after-{how}")).await;
            starts(&detail, words, &ended.body["created_at"]);
        }
    }

    let hold = hold_for_a_minute(&app, "short", 10).await;
    app.clock.advance(2 * MINUTE);
    let before_the_sweep = why(&hold, "capture", "late").await;
    assert_eq!(sweep(&app.service).await.holds_expired, 1);
    let after_it = why(&hold, "capture", "later").await;
    for (detail, reads_held) in [(&before_the_sweep, true), (&after_it, false)] {
        starts(detail, "expired", &hold.body["expires_at"]);
        assert_eq!(detail.contains("`held`"), reads_held, "{detail}");
    }
    assert_eq!(why(&hold, "capture", "late").await, before_the_sweep);
}

async fn due_holds_are_listed_in_order_through_any_size_of_page(app: TestApp) {
    app.fund("alice", 1_000).await;
    let mut made = Vec::new();
    for n in 0..20 {
        made.push(hold_for_a_minute(&app, &n.to_string(), 1).await.id().to_owned());
    }

    for limit in [1, 7] {
        let (mut listed, mut after) = (Vec::new(), None);
        loop {
            let page = app.protocol.store.due_holds(Timestamp::MAX, after, limit).await.unwrap();
            listed.extend(page.items.iter().map(ToString::to_string));
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        assert_eq!(listed, made);
    }
}

async fn a_capture_and_a_release_race_and_one_wins(app: TestApp) {
    app.fund("alice", 1_000).await;
    let hold = hold_for_a_minute(&app, "hold", 400).await;

    let (capture, release) = tokio::join!(
        end(&app, &hold, "capture", "take", json!({})),
        end(&app, &hold, "release", "free", json!({})),
    );

    let (loser, left) = if capture.status == 201 { (release, 600) } else { (capture, 1_000) };
    loser.expect_problem(402, "hold_not_open");
    assert_eq!(funds(&app).await, [left, 0, left]);
}

async fn a_freeze_declines_a_capture_that_exceeds_its_hold(app: TestApp) {
    app.fund("alice", 800).await;
    let hold = hold_for_a_minute(&app, "hold", 1).await;
    app.amend("alice", json!({"frozen": true})).await.expect(200);

    for (key, amount) in [("a", 1_000_000), ("b", 2)] {
        let excess = json!({"amount": amount, "overdraw": true});
        end(&app, &hold, "capture", key, excess).await.expect_problem(402, "account_frozen");
    }
    assert_eq!((funds(&app).await, status(&app, &hold).await), ([800, 1, 799], json!("held")));

    end(&app, &hold, "capture", "c", json!({"amount": 1, "overdraw": true})).await.expect(201);
    assert_eq!(funds(&app).await, [799, 0, 799]);
}

async fn a_capture_of_nothing_frees_the_whole_hold(app: TestApp) {
    app.fund("alice", 800).await;
    let hold = hold_for_a_minute(&app, "hold", 300).await;
    end(&app, &hold, "capture", "a", json!({"amount": -1})).await.expect(400);

    let debit = end(&app, &hold, "capture", "a", json!({"amount": 0})).await.expect(201).body;

    assert_eq!([&debit["amount"], &debit["balance_change"], &debit["held_change"]], [0, 0, -300]);
    assert_eq!((funds(&app).await, status(&app, &hold).await), ([800, 0, 800], json!("captured")));
    assert!(crate::jobs::audit::audit(&app.service, &|_| ()).await.unwrap().is_clean());
}

async fn a_capture_takes_from_its_hold_whatever_note_it_leaves_out(app: TestApp) {
    app.fund("alice", 800).await;
    let mut asked = usd("alice", 100);
    (asked["description"], asked["metadata"]) = (json!("A ride"), json!({"trip": "7"}));
    for (key, body, description, metadata) in [
        ("a", json!({}), "A ride", json!({"trip": "7"})),
        ("b", json!({"description": "A detour"}), "A detour", json!({"trip": "7"})),
        ("c", json!({"metadata": {"tip": "2"}}), "A ride", json!({"tip": "2", "trip": "7"})),
        ("d", json!({"metadata": {"trip": "8"}}), "A ride", json!({"trip": "8"})),
    ] {
        let hold = app.post("/api/holds", &format!("hold-{key}"), asked.clone()).await.expect(201);
        let path = format!("/api/holds/{}/capture", hold.id());

        let debit = app.post(&path, key, body.clone()).await.expect(201).body;

        assert_eq!((&debit["description"], &debit["metadata"]), (&json!(description), &metadata));
        assert_eq!(app.post(&path, key, body).await.expect(201).body, debit);
    }
}

async fn a_declined_capture_shows_nothing_of_its_hold_s_note(app: TestApp) {
    app.fund("alice", 800).await;
    let mut asked = usd("alice", 100);
    (asked["description"], asked["metadata"]) = (json!("hush"), json!({"trip": "hush"}));
    let hold = app.post("/api/holds", "hold", asked).await.expect(201);
    let is_declined = async |code, body| {
        let declined = end(&app, &hold, "capture", code, body).await.expect_problem(402, code);
        assert!(!declined.body.to_string().contains("hush"), "{}", declined.body);
    };

    is_declined("capture_exceeds_hold", json!({"amount": 101})).await;
    app.amend("alice", json!({"frozen": true})).await.expect(200);
    is_declined("account_frozen", json!({"amount": 101, "overdraw": true})).await;
    end(&app, &hold, "release", "release", json!({})).await.expect(201);
    is_declined("hold_not_open", json!({})).await;
}

on_every_store!(
    a_decline_says_how_and_when_the_hold_ended_and_its_replay_says_the_same,
    a_declined_capture_shows_nothing_of_its_hold_s_note,
    a_freeze_declines_a_capture_that_exceeds_its_hold,
    a_capture_of_nothing_frees_the_whole_hold,
    a_capture_takes_from_its_hold_whatever_note_it_leaves_out,
    a_balance_of_5000_takes_five_holds_of_1000_and_then_nothing,
    a_hold_lasts_seven_days_unless_it_says_otherwise,
    a_partial_capture_frees_the_rest_and_can_be_refunded,
    a_capture_exceeds_its_hold_only_with_overdraw,
    an_open_hold_can_be_ended_whatever_has_happened_to_its_account,
    a_hold_past_its_time_cannot_be_captured_and_a_sweep_frees_it,
    due_holds_are_listed_in_order_through_any_size_of_page,
    a_capture_and_a_release_race_and_one_wins,
);

/// The capture and the release decide just before the hold's time is up, and the sweep just after.
/// All three commits are then in flight at once, and each lands first in turn.
#[tokio::test(start_paused = true)]
async fn of_a_capture_a_release_and_the_expiry_exactly_one_wins() {
    let races = [
        ([300, 600, 600], "captured"),
        ([600, 300, 600], "released"),
        ([600, 600, 100], "expired"),
    ];
    for (delays, winner) in races {
        let (app, tap) = TestApp::tapped().await;
        app.fund("alice", 1_000).await;
        let hold = hold_for_a_minute(&app, "hold", 400).await;
        for delay in delays {
            tap.once(COMMIT, Fault::Delay(Duration::from_millis(delay)));
        }
        let pause = |millis| tokio::time::sleep(Duration::from_millis(millis));

        let (capture, release, swept) = tokio::join!(
            end(&app, &hold, "capture", "take", json!({})),
            async {
                pause(10).await;
                end(&app, &hold, "release", "free", json!({})).await
            },
            async {
                pause(20).await;
                app.clock.advance(MINUTE);
                sweep(&app.service).await
            },
        );

        let won = [capture.status == 201, release.status == 201, swept.holds_expired == 1];
        assert_eq!(won, ["captured", "released", "expired"].map(|way| way == winner));
        assert_eq!((status(&app, &hold).await, swept.errors), (json!(winner), 0));
        let left = if winner == "captured" { 600 } else { 1_000 };
        assert_eq!(funds(&app).await, [left, 0, left]);
    }
}
