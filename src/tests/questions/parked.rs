//! Parked events, through the API.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::store::Parked;
use crate::testing::{Answer, COMMIT, Fault, TestApp, on_every_store};
use crate::tests::webhooks::payloads::stripe::{
    in_older_shape, invoice, invoice_payment, payment, refund, session,
};
use crate::tests::webhooks::payloads::{adyen, instruction, paddle, with};
use crate::tests::webhooks::support::Hook;

const ALICE: Option<&str> = Some("alice");

async fn ask(app: &TestApp, row: &Parked, action: &str, body: Value) -> Answer {
    app.call("POST", &format!("/api/parked/{}/{action}", row.id), &[], body.to_string()).await
}

/// Sends again after a 409 or a 503, as a client should.
async fn settle(app: &TestApp, row: &Parked, action: &str, body: Value) -> Answer {
    for _ in 0..10 {
        let answer = ask(app, row, action, body.clone()).await;
        if ![409, 503].contains(&answer.status) {
            return answer;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    panic!("the {action} never settled");
}

async fn record_in(app: &TestApp, answer: &Answer) -> Value {
    let id = answer.body["payment"].as_str().unwrap();
    app.get(&format!("/api/payments/{id}")).await.expect(200).body
}

async fn ids(app: &TestApp, query: &str) -> Vec<String> {
    let events = app.list(&format!("/api/parked?{query}")).await;
    let mut ids =
        Vec::from_iter(events.iter().map(|it| it["provider_id"].as_str().unwrap().into()));
    ids.sort();
    ids
}

async fn a_payment_for_an_account_that_was_missing_is_found_and_credited_once(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({}));
    let event = with(payment("pi_1", ALICE, 1_000), "/data/object/receipt_email", "a@example.com");
    let row = hook.expect_parked(&event, "").await;
    let support = app.allowing(&["operate"]);

    let listed = support.list("/api/parked?provider_id=pi_1").await;
    let mut expected = json!({"id": row.id, "source": "hook", "reason": "there is no account `alice`",
        "kind": "deposit", "account": "alice", "provider_id": "pi_1", "payment": "pi_1", "amount": 1_000,
        "currency": "USD", "key_space": "provider:stripe", "idempotency_key": "paid:pi_1",
        "event": "payment of 10.00 USD to alice", "parked_at": row.parked_at.to_string(), "tries": 0});
    assert_eq!(listed, [expected.clone()]);
    expected["body"] = event.to_string().into();
    assert_eq!(support.get(&format!("/api/parked/{}", row.id)).await.body, expected);

    let early = settle(&support, &row, "retry", json!({})).await.expect(200).body;
    assert_eq!(early, json!({"result": "parked", "parked": row.id, "reason": row.reason}));
    app.fund("alice", 0).await;
    let retried = settle(&support, &row, "retry", json!({"description": "Ticket 812"})).await;

    assert_eq!(retried.body["result"], "applied");
    let record = record_in(&app, &retried).await;
    assert_eq!([&record["created_by"], &record["description"]], ["operator:limited", "Ticket 812"]);
    assert_eq!(app.list("/api/payments?provider_id=pi_1").await, [record]);
    for action in ["retry", "dismiss"] {
        let again = ask(&support, &row, action, json!({"description": "Ticket 812"})).await;
        again.expect_problem(404, "not_found");
    }
    hook.expect(&event, "duplicate").await;
    hook.sweep().await;
    assert_eq!((hook.balance().await, ids(&app, "").await), (1_000, vec![]));
    hook.expect_clean_audit().await;
}

async fn a_list_finds_an_accounts_events_through_any_size_of_page(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    hook.expect(&payment("pi_paid", ALICE, 1_000), "applied").await;
    let in_euros = |event| with(event, "/data/object/currency", "eur");
    hook.expect(&in_euros(refund("re_1", "pi_paid", 5, "succeeded")), "parked").await;
    hook.expect(&in_euros(payment("pi_euro", ALICE, 5)), "parked").await;
    for number in 0..43 {
        hook.expect(&payment(&format!("pi_{number}"), Some("a+b"), 5), "parked").await;
    }

    for limit in [1, 7, 200] {
        let all = ids(&app, &format!("limit={limit}")).await;
        assert_eq!((all.len(), BTreeSet::from_iter(&all).len()), (45, 45));
        assert_eq!(ids(&app, &format!("limit={limit}&account=alice")).await, ["pi_euro", "re_1"]);
    }
    assert_eq!(ids(&app, "account=a+b").await.len(), 43);
    assert_eq!(ids(&app, "account=a+b&provider_id=pi_4").await, ["pi_4"]);
    assert_eq!(ids(&app, "account=alice&provider_id=pi_4").await, [""; 0]);
    let nothing = app.get("/api/parked?account=nobody").await.expect(200).body;
    assert_eq!(nothing, json!({"data": [], "next_cursor": null}));
}

/// Support that found nothing would adjust the account, and the sweep would then credit it again.
async fn a_parked_invoice_is_found_by_its_payment_whichever_event_names_that(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({"subscriptions": true}));
    let period = |id| invoice(id, json!({"account": "bob"}), 900, 1_900_000_000);
    hook.expect(&in_older_shape(period("in_1"), "pi_1"), "parked").await;
    hook.expect(&period("in_2"), "parked").await;
    hook.expect(&invoice_payment("in_2", "pi_2", 900), "applied").await;

    for (id, found) in [("pi_1", "in_1"), ("pi_2", "in_2"), ("in_2", "in_2")] {
        assert_eq!(ids(&app, &format!("provider_id={id}")).await, [found], "{id}");
    }
    assert_eq!(ids(&app, "provider_id=pi_3").await, [""; 0]);
}

async fn an_event_that_cannot_be_read_is_listed_and_left_alone(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({}));
    let row = hook.expect_parked(&payment("pi_1", ALICE, 5), "").await;
    let event = json!({"version": 99, "fact": {}}).to_string();
    app.service.unpark(row.id).await.unwrap();
    app.service.park(&Parked { event, ..row.clone() }).await.unwrap();

    let listed = &app.list("/api/parked?").await[0];
    assert_eq!((&listed["id"], &listed["kind"]), (&json!(row.id), &Value::Null));
    ask(&app, &row, "retry", json!({})).await.expect_problem(500, "internal");
    assert_eq!(hook.parked().await.len(), 1);
}

async fn a_correction_needs_the_permission_to_adjust_and_must_fit(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let row = hook.expect_parked(&payment("pi_1", Some("alcie"), 1_000), "").await;

    for body in [json!({"account": "alice"}), json!({"amount": 5})] {
        let refused = ask(&app.allowing(&["operate", "deposit"]), &row, "retry", body).await;
        assert!(refused.expect_problem(403, "forbidden").body.to_string().contains("`adjust`"));
    }
    for (action, body) in [
        ("retry", json!({"account": "alice", "amount": 0})),
        ("retry", json!({"account": "alice", "amount": -5})),
        ("retry", json!({"account": "alice", "amount": 1.5})),
        ("retry", json!({"account": "alice", "despite_conflict": true})),
        ("retry", json!({"account": "alice", "description": " "})),
        ("retry", json!({"acount": "alice"})),
        ("dismiss", json!({})),
        ("dismiss", json!({"description": "x".repeat(501)})),
    ] {
        ask(&app, &row, action, body).await.expect_problem(400, "invalid_request");
    }
    assert_eq!((hook.balance().await, hook.parked().await), (0, vec![row.clone()]));

    let body = json!({"account": "alice", "amount": 900});
    settle(&app.allowing(&["operate", "adjust"]), &row, "retry", body).await.expect(200);
    assert_eq!(hook.balance().await, 900);
}

async fn a_dismissal_is_final_and_says_if_the_money_has_moved(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let why = json!({"description": "Credited by hand"});
    let row = hook.expect_parked(&payment("pi_1", Some("bob"), 1_000), "").await;

    let dismissed = settle(&app, &row, "dismiss", why.clone()).await.expect(200);

    assert_eq!(dismissed.body["result"], "dismissed");
    let void = record_in(&app, &dismissed).await;
    assert_eq!(
        [&void["created_by"], &void["description"]],
        ["operator:default", "Credited by hand"]
    );
    app.fund("bob", 0).await;
    hook.expect(&payment("pi_1", Some("bob"), 1_000), "duplicate").await;
    assert_eq!(app.balance("bob").await, 0);

    let row = hook.expect_parked(&payment("pi_2", None, 500), "").await;
    hook.expect(&session("pi_2", ALICE, 500), "applied").await;
    let too_late = settle(&app, &row, "dismiss", why.clone()).await.expect(200);
    assert_eq!(too_late.body["result"], "duplicate");
    assert_eq!(record_in(&app, &too_late).await["balance_change"], 500);

    let row = hook.expect_parked(&payment("pi_3", Some("carol"), 700), "").await;
    app.fund("carol", 0).await;
    hook.sweep().await;
    let swept = settle(&app, &row, "dismiss", why).await.expect_problem(404, "not_found").body;
    assert!(swept["detail"].as_str().unwrap().contains("money may have moved"), "{swept}");
    assert_eq!(app.balance("carol").await, 700);
}

async fn an_instruction_that_is_retried_can_be_declined(app: TestApp) {
    let hook = Hook::on(&app, "standard", json!({}));
    let row = hook.expect_parked(&instruction("payment", "order", "alice", 500), "").await;
    app.fund("alice", 100).await;

    let body = settle(&app, &row, "retry", json!({})).await.expect(200).body;

    assert_eq!([&body["result"], &body["reason"]], ["declined", "insufficient_funds"]);
    assert_eq!((hook.balance().await, hook.parked().await), (100, vec![]));
}

/// A sibling event pays the account after the operator has looked. Neither a client that repeats
/// its request, nor a sweep in between, may turn the refusal into a second credit.
async fn repeating_a_retry_never_posts_beside_a_record_that_disagrees(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let row = hook.expect_parked(&payment("pi_1", Some("alcie"), 1_000), "no account").await;
    hook.expect(&session("pi_1", ALICE, 1_000), "applied").await;
    let correction = json!({"account": "alice", "amount": 50});

    for _ in 0..3 {
        let body = settle(&app, &row, "retry", correction.clone()).await.expect(200).body;
        assert!(body["reason"].as_str().unwrap().contains("disagrees"), "{body}");
        hook.sweep().await;
    }
    assert_eq!(hook.balance().await, 1_000);

    let insisting = with(correction, "/despite_conflict", true);
    join_all((0..4).map(|_| settle(&app, &row, "retry", insisting.clone()))).await;
    assert_eq!((hook.balance().await, hook.parked().await), (1_050, vec![]));
    assert_eq!(app.list("/api/payments?provider_id=pi_1").await.len(), 2);
    hook.expect_clean_audit().await;
}

/// Operators send one payment to different accounts and dismiss it, while the sweep and a
/// redelivery try to apply it as it is. Each round starts them in another order.
async fn of_operators_the_sweep_and_a_redelivery_at_once_only_one_settles_it(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let mut requests = [
        ("retry", json!({})),
        ("retry", json!({"account": "alice"})),
        ("retry", json!({"account": "alice", "amount": 70})),
        ("dismiss", json!({"description": "Noise"})),
    ];
    for round in 0..2 * requests.len() {
        let (id, named) = (format!("pi_{round}"), format!("late-{round}"));
        let event = payment(&id, Some(&named), 1_000);
        let row = hook.expect_parked(&event, "no account").await;
        app.fund(&named, 0).await;
        let before = hook.balance().await;
        requests.rotate_left(1);

        let operators = requests.iter().map(|(action, it)| settle(&app, &row, action, it.clone()));
        let (answers, ..) = tokio::join!(join_all(operators), async {
            if round >= requests.len() {
                tokio::join!(hook.sweep(), hook.outcome(&event));
            }
        });

        let records = app.list(&format!("/api/payments?provider_id={id}")).await;
        let [record] = &records[..] else { panic!("{records:?}") };
        let moved = hook.balance().await - before + app.balance(&named).await;
        assert_eq!(record["balance_change"], moved);
        for answer in answers.iter().filter(|answer| answer.status != 404) {
            assert_eq!(
                (answer.status, &answer.body["payment"]),
                (200, &record["id"]),
                "{answer:?}"
            );
        }
        assert!(answers.iter().filter(|it| it.body["result"] == "applied").count() <= 1);
        assert_eq!(hook.parked().await, []);
    }
    hook.expect_clean_audit().await;
}

/// The row is put back between rounds, as when a reply is lost before the row is removed.
async fn an_event_of_any_shape_is_posted_once_however_often_an_operator_insists(app: TestApp) {
    app.fund("alice", 10_000).await;
    let insisting = json!({"account": "alice", "amount": 70, "despite_conflict": true});
    let paid = payment("pi_1", ALICE, 1_000);
    Hook::on(&app, "stripe", json!({})).expect(&paid, "applied").await;
    for (provider, event, change) in [
        ("stripe", payment("pi_1", ALICE, 900), 70),
        ("stripe", payment("pi_2", None, 900), 70),
        ("stripe", refund("re_1", "pi_old", 300, "succeeded"), -70),
        ("stripe", refund("re_1", "pi_old", 200, "succeeded"), -70),
        ("stripe", refund("re_2", "pi_1", 300, "clawed_back"), -70),
        ("stripe", json!({"type": "refund.created"}), 70),
        ("adyen", adyen::event("CHARGEBACK_REVERSED", "D1", "", 300), 70),
        ("paddle", paddle::adjustment("chargeback", "adj_1", "txn_1", 300, "approved"), -70),
        ("standard", instruction("payment", "bad", "alice", 0), -70),
    ] {
        let hook = Hook::on(&app, provider, json!({}));
        let (before, row) = (hook.balance().await, hook.expect_parked(&event, "").await);
        let payment = row.reason.contains("`provider_id`").then(|| format!("of_{}", row.id));
        let insisting = with(insisting.clone(), "/provider_id", payment);

        for applied in [1, 0] {
            app.service.park(&row).await.unwrap();
            let answers = join_all((0..3).map(|_| settle(&app, &row, "retry", insisting.clone())));
            let results = answers.await.into_iter().map(|answer| answer.body["result"].clone());
            assert_eq!(results.filter(|result| result == "applied").count(), applied, "{event}");
        }
        assert_eq!((hook.balance().await - before, hook.parked().await), (change, vec![]));
    }
    Hook::on(&app, "stripe", json!({})).expect_clean_audit().await;
}

on_every_store!(
    an_event_of_any_shape_is_posted_once_however_often_an_operator_insists,
    a_payment_for_an_account_that_was_missing_is_found_and_credited_once,
    a_list_finds_an_accounts_events_through_any_size_of_page,
    a_parked_invoice_is_found_by_its_payment_whichever_event_names_that,
    an_event_that_cannot_be_read_is_listed_and_left_alone,
    a_correction_needs_the_permission_to_adjust_and_must_fit,
    a_dismissal_is_final_and_says_if_the_money_has_moved,
    an_instruction_that_is_retried_can_be_declined,
    repeating_a_retry_never_posts_beside_a_record_that_disagrees,
    of_operators_the_sweep_and_a_redelivery_at_once_only_one_settles_it,
);

#[tokio::test(start_paused = true)]
async fn a_retry_that_fails_at_any_step_ends_in_time_and_its_repeat_credits_once() {
    for (operation, table, fault, then) in [
        ("GetItem", "payonce-parked", Fault::LoseRequest, Some("applied")),
        (COMMIT, "", Fault::LoseRequest, Some("applied")),
        (COMMIT, "", Fault::LoseReply, None),
        ("DeleteItem", "payonce-parked", Fault::LoseRequest, Some("duplicate")),
        ("DeleteItem", "payonce-parked", Fault::LoseReply, None),
        ("*", "", Fault::Delay(Duration::from_millis(1_300)), Some("applied")),
    ] {
        let (app, tap) = TestApp::tapped().await;
        let hook = Hook::for_alice(&app, "stripe", json!({})).await;
        let row = hook.expect_parked(&payment("pi_1", Some("alcie"), 1_000), "").await;
        let (body, started) = (json!({"account": "alice"}), tokio::time::Instant::now());

        tap.always_with(operation, table, fault.clone());
        ask(&app, &row, "retry", body.clone()).await;
        assert!(started.elapsed() < Duration::from_millis(4_100), "{operation} {fault:?}");
        tap.heal();
        let again = settle(&app, &row, "retry", body).await;

        let status = if then.is_some() { 200 } else { 404 };
        assert_eq!(
            (again.status, again.body["result"].as_str()),
            (status, then),
            "{operation} {fault:?}"
        );
        assert_eq!((hook.balance().await, hook.parked().await), (1_000, vec![]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_payment_that_names_its_account_and_not_its_worth_says_just_that() {
    let (app, _) = TestApp::tapped().await;
    let hook = Hook::for_alice(&app, "stripe", json!({"credit_field": "credits"})).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "parked").await;

    let event = &app.list("/api/parked?account=alice").await[0];

    assert_eq!(event["reason"], "it has no `credits` to say what it is worth");
}
