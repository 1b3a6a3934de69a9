//! What a client may not do is not offered, and is refused if it is posted.

use strum::VariantArray;

use super::{ALICE, Ledger, Person, REASON};
use crate::ledger::Permission;
use crate::store::embedded::Call;
use crate::testing::{TestApp, usd};

fn all_but(left_out: &[&str]) -> Vec<&'static str> {
    Permission::VARIANTS
        .iter()
        .map(|it| it.into_str())
        .filter(|it| !left_out.contains(it))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn each_action_needs_the_permission_of_its_route_in_the_api() {
    let (app, tap) = TestApp::tapped().await;
    let ledger = Ledger::fill(&app).await;
    app.amend("bob", serde_json::json!({"frozen": true})).await.expect(200);
    let anyone = Person::with_everything(&app).await;
    let record = async |path, amount| {
        let mut body = usd("alice", amount);
        body["description"] = "By hand".into();
        format!("/console/records/{}", app.post(path, path, body).await.expect(201).id())
    };
    let (payout, fee) = (record("/api/withdrawals", 1).await, record("/api/adjustments", -1).await);
    for (page, action, sufficient) in [
        (&*ledger.payment, "refund", &["refund"][..]),
        (&ledger.split, "refund-transfer", &["transfer"]),
        (&fee, "refund-adjustment", &["adjust", "manage"]),
        (&payout, "refund-withdrawal", &["withdraw"]),
        (ALICE, "withdraw", &["withdraw"]),
        (&ledger.hold, "extend", &["pay"]),
        (&ledger.hold, "release", &["pay"]),
        (&ledger.grant, "end-grant", &["deposit"]),
        (ALICE, "grant", &["deposit"]),
        (ALICE, "adjust", &["adjust", "manage"]),
        (ALICE, "freeze", &["freeze", "manage"]),
        ("/console/accounts/bob", "unfreeze", &["freeze", "manage"]),
        (ALICE, "overdraft", &["manage"]),
        (ALICE, "threshold", &["manage"]),
        (&ledger.parked, "retry", &["operate"]),
        (&ledger.parked, "dismiss", &["operate"]),
        (&ledger.event, "resend", &["operate"]),
    ] {
        let link = format!("{page}/{action}");
        for permission in sufficient {
            let allowed = Person::allowed(&app, &["read", permission]).await;
            assert!(allowed.get(page).await.html().contains(&format!("\"{link}\"")), "{link}");
            allowed.visit(&link).await.expect(200);
        }
        let (form, refused) =
            (anyone.open(&link).await, Person::allowed(&app, &all_but(sufficient)).await);
        refused.get(page).await.lacks(&[&link]);
        tap.take_calls();
        refused.get(&form).await.expect(403);
        refused.post(&form, &[("step", "confirm"), REASON]).await.expect(403);
        let stranger = Person { cookie: String::new(), ..anyone.clone() };
        let answer = stranger.post(&form, &[("step", "confirm"), REASON]).await.expect(303);
        assert!(answer.header("location").starts_with("/console/sign-in"));
        let is_of_session =
            |call: &Call| String::from_utf8_lossy(&call.body).contains("signed out");
        assert!(tap.take_calls().iter().all(is_of_session), "{link}");
    }
}

#[tokio::test(start_paused = true)]
async fn without_read_nothing_of_an_account_is_shown() {
    let (app, _) = TestApp::tapped().await;
    let ledger = Ledger::fill(&app).await;
    let person = Person::allowed(&app, &all_but(&["read"])).await;
    let below =
        ["", "/records", "/changes", "/statement", "/adjust"].map(|it| format!("{ALICE}{it}"));
    let others = ["/console/accounts", "/console/events", &ledger.event, &ledger.payment];
    for page in below.iter().map(String::as_str).chain(others) {
        person.get(page).await.expect(403);
    }
    for page in ["/console", "/console/search?q=order-1", "/console/search?q=bob", &ledger.parked] {
        person.get(page).await.expect(200).lacks(&["/console/accounts", "/console/records"]);
    }
    let (review, result) =
        person.carry_out(&format!("{}/retry", ledger.parked), &[("amount", "21")]).await;
    review.says(&["alice gets 21.00 USD"]).lacks(&["89.00", "110.00"]);
    result.says(&["Done", "Nothing is parked"]);
}

#[tokio::test(start_paused = true)]
async fn without_operate_a_person_learns_only_that_money_is_parked() {
    let (app, _) = TestApp::tapped().await;
    let ledger = Ledger::fill(&app).await;
    let person = Person::allowed(&app, &all_but(&["operate"])).await;
    for page in ["/console/parked", &ledger.parked] {
        person.get(page).await.expect(403);
    }
    for page in [ALICE, &format!("{ALICE}/adjust")] {
        let page = person.visit(page).await.says(&["Parked money names this account"]);
        page.lacks(&["EUR", "evt_"]);
    }
    for page in ["/console", "/console/search?q=pi_euros"] {
        person.get(page).await.expect(200).lacks(&["EUR", "/console/parked"]);
    }
}

#[tokio::test(start_paused = true)]
async fn correcting_an_event_needs_adjust_and_overdrawing_a_payee_needs_overdraw() {
    let (app, _) = TestApp::tapped().await;
    let ledger = Ledger::fill(&app).await;
    let person = Person::allowed(&app, &all_but(&["adjust", "manage", "overdraw"])).await;
    let (retry, refund) =
        (format!("{}/retry", ledger.parked), format!("{}/refund-transfer", ledger.split));
    for (form, field, others) in [
        (&retry, ("amount", "21"), &[][..]),
        (&retry, ("account", "bob"), &[]),
        (&refund, ("overdraw", "yes"), &[("amount", "1")]),
    ] {
        let form = person.open(form).await;
        person.get(&form).await.expect(200).lacks(&[&format!("name=\"{}\"", field.0)]);
        for step in ["review", "confirm"] {
            let sent = [others, &[field, REASON, ("step", step)]].concat();
            person.post(&form, &sent).await.expect(403);
        }
    }
    assert_eq!(app.balance("alice").await, Ledger::BALANCE);
}
