//! The audit finds a counter that differs from its records.

use super::*;
use crate::jobs::audit::audit;
use crate::testing::Tap;

async fn problems(app: &TestApp) -> Vec<String> {
    let report = audit(&app.service, &|_| ()).await.unwrap();
    report.discrepancies.into_iter().map(|it| it.problem).collect()
}

fn counter_item(tap: &Tap) -> Value {
    tap.items("side-rows").into_iter().find(|item| item["sort"]["S"] == MEMBER).unwrap()
}

/// Puts the item back with one value of its body changed.
fn spoil(tap: &Tap, mut item: Value, pointer: &str, value: Value) {
    let mut body: Value = serde_json::from_str(item["body"]["S"].as_str().unwrap()).unwrap();
    *body.pointer_mut(pointer).unwrap() = value;
    item["body"]["S"] = body.to_string().into();
    tap.put("side-rows", &item);
}

#[tokio::test(start_paused = true)]
async fn a_counter_that_is_wrong_outdated_or_missing_is_found() {
    let (app, tap) = TestApp::tapped().await;
    let org = Org::new(&app).await;
    org.pay(&[MEMBER], 100).await.expect(201);
    let outdated = counter_item(&tap);
    org.hold(&[MEMBER], 50).await.expect(201);
    let sound = counter_item(&tap);

    for (pointer, problem) in [
        ("/spent/week", "shows 0.07 as spent (week), and its records come to 1.00"),
        ("/held", "shows 0.07 as held, and its records come to 0.50"),
        ("/records", "has counted 7 records, and has 2"),
    ] {
        spoil(&tap, sound.clone(), pointer, 7.into());
        assert_eq!(problems(&app).await, [format!("the spender `member:7` {problem}")]);
    }
    let behind = ["the spender `member:7` has not counted its latest records"];
    tap.put("side-rows", &outdated);
    assert_eq!(problems(&app).await, behind);
    let key = json!({"id": sound["id"], "sort": sound["sort"]});
    tap.direct("DeleteItem", json!({"TableName": "payonce-side-rows", "Key": key}));
    assert_eq!(problems(&app).await, behind);

    tap.put("side-rows", &sound);
    app.expect_clean_audit().await;
}

#[tokio::test(start_paused = true)]
async fn the_whole_accounts_counter_is_recomputed_too() {
    let (app, tap) = TestApp::tapped().await;
    let org = Org::limiting(&app, "account", json!({"day": 900})).await;
    org.pay(&[], 123).await.expect(201);
    let item = tap.items("accounts").remove(0).to_string();
    let spoilt = item.replace(r#""total":{"N":"123"}"#, r#""total":{"N":"23"}"#);
    tap.put("accounts", &serde_json::from_str(&spoilt).unwrap());
    assert_eq!(
        problems(&app).await,
        ["the spender `account` shows 0.23 as spent (total), and its records come to 1.23"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_counter_that_cannot_be_read_lets_nothing_through() {
    let (app, tap) = TestApp::tapped().await;
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    spoil(&tap, counter_item(&tap), "/limits", "none".into());

    let other = org.other_process();
    other.pay(&[MEMBER], 1).await.expect(500);
    other.pay(&["member:8"], 1).await.expect(201);
    app.get(&path_of(MEMBER)).await.expect(500);
    assert!(audit(&app.service, &|_| ()).await.is_err());
}
