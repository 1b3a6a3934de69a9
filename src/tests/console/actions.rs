//! Each action does what its review said, and a refused form keeps what was typed.

use serde_json::json;

use super::{ALICE, Ledger, Person, REASON};
use crate::testing::{TestApp, on_every_store};
use crate::tests::webhooks::payloads::stripe;
use crate::tests::webhooks::support::Hook;

on_every_store!(each_movement_is_shown_first_and_then_made_in_the_persons_name);

async fn each_movement_is_shown_first_and_then_made_in_the_persons_name(app: TestApp) {
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let on = |page: &str, action: &str| format!("{page}/{action}");
    let split = on(&ledger.split, "refund-transfer");
    let grant = [("amount", "2"), ("grant.label", "sorry"), ("grant.expires_at", "2027-01-31")];
    for (form, typed, effect, balance) in [
        (on(&ledger.payment, "refund"), &[("amount", "8")][..], "In grants 4.00 USD 5.00", 9_700),
        (split.clone(), &[("amount", "4")], "Balance fees 2.00 USD 1.00 USD", 10_100),
        (split, &[("how", "legs"), ("leg-0", "0,50")], "Balance bob 3.00 USD 2.50 USD", 10_150),
        (on(&ledger.hold, "release"), &[], "Held 3.00 USD 0.00 USD", 10_150),
        (on(&ledger.grant, "end-grant"), &[], "alice loses its 4.00 USD", 9_750),
        (on(ALICE, "grant"), &grant, "as “sorry”, which ends on 1 Feb 2027, 00:00", 9_950),
        (on(&ledger.parked, "retry"), &[("amount", "21.5")], "99.50 USD 121.00 USD", 12_100),
        (on(ALICE, "adjust"), &[("direction", "take"), ("amount", "122")], "will owe 1.00", -100),
    ] {
        let (review, result) = person.carry_out(&form, typed).await;
        review.says(&[effect]);
        result.says(&["Done", "Description Ticket 812", "Made by support"]);
        assert_eq!(app.balance("alice").await, balance, "{form}");
    }
    assert_eq!(app.account("alice").await["held"], 0);
    ledger.hook.expect_clean_audit().await;
}

#[tokio::test(start_paused = true)]
async fn settings_change_with_a_reason_and_only_if_they_differ() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let person = Person::with_everything(&app).await;
    for (action, typed, effect, field, value) in [
        ("freeze", "", "Active Frozen", "frozen", json!(true)),
        ("unfreeze", "", "Frozen Active", "frozen", json!(false)),
        ("overdraft", "50", "Available 0.00 USD 50.00", "overdraft_limit", json!(5_000)),
        ("threshold", "-1.5", "None −1.50 USD", "low_balance", json!(-150)),
        ("threshold", "", "−1.50 USD None", "low_balance", json!(null)),
    ] {
        let form = format!("{ALICE}/{action}");
        person.carry_out(&form, &[(action, typed)]).await.0.says(&[effect]);
        assert_eq!(app.account("alice").await[field], value);
        let again = person.review(&person.open(&form).await, &[(action, typed), REASON]).await;
        again.expect(422).says(&["like that already"]);
    }
    let changes = person.get(&format!("{ALICE}/changes")).await;
    changes.says(&["Overdraft 0.00 USD → 50.00 USD Ticket 812 support"]);
}

#[tokio::test(start_paused = true)]
async fn an_allowance_is_set_changed_and_removed_by_the_accounts_own_days() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let person = Person::with_everything(&app).await;
    let zone = [("time_zone", "Asia/Kolkata")];
    person.carry_out(&format!("{ALICE}/time-zone"), &zone).await.0.says(&["UTC Asia/Kolkata"]);
    let (form, plan) =
        (format!("{ALICE}/allowance"), [("name", "plan"), ("every", "month"), ("rollover", "5")]);

    let typed = [&plan[..], &[("amount", "10"), ("starts_at", "2026-12-01")]].concat();
    let (review, _) = person.carry_out(&form, &typed).await;
    review.says(&[
        "none → 10.00 USD a month, carrying over up to 5.00 USD",
        "gets 10.00 USD of credit now",
    ]);
    person.get(ALICE).await.says(&["plan 10.00 USD a month", "31 Dec 2026, 18:30"]);

    // The renewal that is due is no part of the change.
    app.clock.advance(std::time::Duration::from_secs(10 * 86_400));
    let person = Person::with_everything(&app).await;
    let lowered = [&plan[..], &[("amount", "4")]].concat();
    person.carry_out(&form, &lowered).await.0.says(&["→ 4.00 USD a month", "No money moves now"]);
    let again = person.review(&person.open(&form).await, &[&lowered[..], &[REASON]].concat()).await;
    again.expect(422).says(&["like that already"]);

    person
        .carry_out(&format!("{ALICE}/remove-allowance"), &plan[..1])
        .await
        .0
        .says(&["until 4 Jan 2027"]);
    let account = app.account("alice").await;
    assert_eq!(
        json!([account["available"], account["allowances"][0]["renews_at"]]),
        json!([1_500, null])
    );
}

#[tokio::test(start_paused = true)]
async fn limits_are_set_shown_with_their_use_and_removed() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 5_000).await;
    let (person, form) = (Person::with_everything(&app).await, format!("{ALICE}/set-limits"));
    let typed = [("spender", "member:*"), ("day", "5"), ("total", "20,00")];
    let (review, _) = person.carry_out(&form, &typed).await;
    review.says(&["Limits of member:*: none → 5.00 USD a day, 20.00 USD in total"]);
    let again = person.review(&person.open(&form).await, &[&typed[..], &[REASON]].concat()).await;
    again.expect(422).says(&["like that already"]);

    let body =
        json!({"account": "alice", "amount": 300, "currency": "USD", "spenders": ["member:7"]});
    app.post("/api/payments", "first", body.clone()).await.expect(201);
    let declined = app.post("/api/payments", "second", body).await.expect(402).body;
    let record = format!("/console/records/{}", declined["payment"]["id"].as_str().unwrap());
    person.get(&record).await.says(&["member:7 had 2.00 USD left of its limit of 5.00 USD a day"]);
    let row = "member:7 5.00 USD a day its type’s default 3.00 USD 2.00 USD";
    for page in ["", "/limits", "/limits?spender=member:7"] {
        person.get(&format!("{ALICE}{page}")).await.says(&[row]);
    }
    person.get(&format!("{ALICE}/limits?spender=7")).await.expect(400).says(&["such as member:7"]);

    let own = person.open(&format!("{form}?spender=member:7")).await;
    assert!(person.get(&own).await.html().contains(r#"value="20.00""#));
    let review = person.review(&own, &[("spender", "member:7"), ("week", "9"), REASON]).await;
    review.says(&["its type’s default of 5.00 USD a day, 20.00 USD in total → 9.00 USD a week"]);

    person.carry_out(&form, &typed[..1]).await.0.says(&["20.00 USD in total → none"]);
    person.get(ALICE).await.says(&["member:7 None 3.00 USD this month"]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_form_names_the_cause_keeps_what_was_typed_and_leaves_its_key_free() {
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let (refund, grant) = (format!("{}/refund", ledger.payment), format!("{ALICE}/grant"));
    let (split, long) = (format!("{}/refund-transfer", ledger.split), "x".repeat(501));
    for (form, (name, text), cause) in [
        (&refund, ("amount", "1,200"), "Amount can be read in two ways"),
        (&refund, ("amount", "1.2345"), "Amount must have at most 2 decimals"),
        (&refund, ("amount", "-1"), "Amount must be more than zero"),
        (&refund, ("reason", ""), "Reason is required"),
        (&refund, ("reason", &long), "Reason may be at most 500 characters"),
        (&grant, ("grant.expires_at", "2020-01-01"), "Last day has passed"),
        (&grant, ("grant.priority", "101"), "Priority must be a whole number, 0 to 100"),
        (&grant, ("grant.label", "a\0b"), "Label must not contain the NUL character"),
        (&format!("{ALICE}/overdraft"), ("overdraft", "-1"), "Overdraft must not be negative"),
        (&split, ("leg-1", "1"), "leave the payees’ amounts empty"),
        (&format!("{ALICE}/adjust"), ("amount", "2"), "Direction must be chosen"),
    ] {
        let (form, mut typed) = (person.open(form).await, vec![("amount", "1"), REASON]);
        typed.retain(|(other, _)| *other != name && (name, *other) != ("overdraft", "amount"));
        typed.push((name, text));
        for step in ["review", "confirm"] {
            let page = person.post(&form, &[&typed[..], &[("step", step)]].concat()).await;
            let page = page.expect(422).says(&["Nothing was done", cause]);
            for (name, text) in &typed {
                assert!(
                    page.html().contains(&format!("name=\"{name}\" value=\"{text}\"")),
                    "{name}"
                );
            }
        }
        person.get(&form).await.lacks(&["has been sent"]);
    }
    let too_much = person.review(&person.open(&refund).await, &[("amount", "12.01"), REASON]).await;
    too_much.expect(422).says(&["It would be declined"]);
    assert_eq!(app.balance("alice").await, Ledger::BALANCE);
}

#[tokio::test(start_paused = true)]
async fn an_amount_is_typed_at_its_accounts_scale() {
    let (app, _) = TestApp::tapped().await;
    let person = Person::with_everything(&app).await;
    for (id, currency, minor, shown) in [
        ("yen", "JPY", 12, "12 JPY"),
        ("dinars", "KWD", 12_000, "12.000 KWD"),
        ("auth0|a+b", "USD/6", 12_000_000, "12.000000 USD"),
    ] {
        app.open(json!({"id": id, "currency": currency})).await.expect(201);
        let id = id.replace('|', "%7C").replace('+', "%2B");
        let form = format!("/console/accounts/{id}/adjust");
        person.carry_out(&form, &[("direction", "add"), ("amount", "12")]).await.1.says(&[shown]);
        assert_eq!(app.balance(&id).await, minor);
    }
}

#[tokio::test(start_paused = true)]
async fn reviewing_a_parked_event_writes_nothing() {
    let (app, tap) = TestApp::tapped().await;
    let hook = Hook::for_alice(&app, "stripe", json!({"subscriptions": true})).await;
    let invoice = stripe::invoice("in_1", json!({"account": "alice"}), 900, 1_900_000_000);
    let page = format!("/console/parked/{}", hook.expect_parked(&invoice, "").await.id);
    let person = Person::with_everything(&app).await;

    tap.take_calls();
    for (action, effect) in [("retry", "alice gets 9.00 USD"), ("dismiss", "No money moves")] {
        let form = person.open(&format!("{page}/{action}")).await;
        person.review(&form, &[("provider_id", "pi_1"), REASON]).await.expect(200).says(&[effect]);
    }
    let reads = ["BatchGetItem", "GetItem", "Query", "Scan"];
    assert!(tap.take_operations().iter().all(|call| reads.contains(&call.as_str())));

    person.carry_out(&format!("{page}/dismiss"), &[]).await.1.says(&["Dismissal", "Ticket 812"]);
    assert_eq!((hook.balance().await, hook.parked().await.len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn an_event_that_disagrees_with_a_record_is_posted_only_with_the_box_ticked() {
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let other = stripe::payment("pi_paid", Some("bob"), 10_000);
    let page = format!("/console/parked/{}", ledger.hook.expect_parked(&other, "").await.id);
    person.get(&page).await.says(&["What is posted already", "+100.00 USD"]);

    let (form, typed) = (format!("{page}/retry"), [("account", "bob"), ("amount", "1")]);
    let refused = person.review(&person.open(&form).await, &[typed[0], typed[1], REASON]).await;
    refused.expect(422).says(&["It would stay parked", "tick the box"]).lacks(&["--despite"]);
    let (review, _) = person.carry_out(&form, &[typed[0], typed[1], ("despite", "yes")]).await;
    review.says(&[
        "This may count the money twice",
        "Deposit of 100.00 USD on alice, by",
        "despite the conflict",
    ]);
    assert_eq!(app.balance("bob").await, 700);
}

#[tokio::test(start_paused = true)]
async fn a_withdrawal_and_an_adjustment_can_be_undone_and_a_hold_given_more_time() {
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let last = async |kind| {
        let newest = app.list(&format!("/api/payments?account=alice&kind={kind}")).await.remove(0);
        format!("/console/records/{}", newest["id"].as_str().unwrap())
    };
    let withdraw = format!("{ALICE}/withdraw");
    let with_credit = [("amount", "82.01"), REASON];
    let refused = person.review(&person.open(&withdraw).await, &with_credit).await;
    refused.expect(422).says(&["Up to 82.00 USD", "grants cannot leave"]);

    person.carry_out(&withdraw, &[("amount", "82")]).await.1.says(&["82.00 USD was paid out"]);
    person.carry_out(&format!("{ALICE}/adjust"), &[("direction", "take"), ("amount", "7")]).await;
    let undo = format!("{}/refund-adjustment", last("adjustment").await);
    person.carry_out(&undo, &[("amount", "7")]).await.0.says(&["In grants 0.00 USD 4.00 USD"]);
    let put_back = format!("{}/refund-withdrawal", last("withdrawal").await);
    person.carry_out(&put_back, &[("amount", "82")]).await;
    assert_eq!(app.balance("alice").await, Ledger::BALANCE);

    let (review, _) = person.carry_out(&format!("{}/extend", ledger.hold), &[("days", "30")]).await;
    review.says(&["lasts until 24 Jan 2027"]);
    person.get(&ledger.hold).await.says(&["Held now 3.00 USD", "Held until 24 Jan 2027"]);
    app.expect_clean_audit().await;
}
