//! A recorded ledger carries on in a copy too, which is in today's format.

use std::path::Path;

use serde_json::Value;

use super::{Recorded, fixture, format_1, format_2, format_3, tap_holding};
use crate::testing::Tap;
use crate::tests::copy::End;

/// Without what each format keeps beside a row's own values.
fn items_in(tap: &Tap) -> Vec<Value> {
    let mut items =
        ["accounts", "payments", "parked", "events"].map(|table| tap.items(table)).concat();
    let beside = "format revision unheld available grants_shape plain_funds provider_id";
    for item in items.iter_mut().map(|item| item.as_object_mut().unwrap()) {
        item.retain(|name, _| !beside.split(' ').any(|it| it == name));
        // Each store gives an account a version of its own.
        if item.contains_key("balance") {
            item.remove("version");
        }
    }
    items.sort_by_key(|item| item["id"].to_string());
    items
}

async fn copied_between_dynamodb_tables(folder: &Path) -> Recorded {
    let (source, destination) = (tap_holding(folder).await, Tap::new().await);
    let to = End::on_tap(&destination);
    End::on_tap(&source).copy_to(&to).await;
    assert_eq!(items_in(&destination), items_in(&source));
    Recorded::new(to.app, &folder.join("dynamodb-requests.jsonl"))
}

#[tokio::test(start_paused = true)]
async fn a_copy_of_format_1_has_the_same_items_and_carries_on() {
    format_1::carries_on(copied_between_dynamodb_tables(&fixture(1, "")).await).await;
}

#[tokio::test(start_paused = true)]
async fn a_copy_of_format_2_has_the_same_items_and_carries_on() {
    format_2::carries_on(copied_between_dynamodb_tables(&fixture(2, "")).await).await;
}

#[tokio::test(start_paused = true)]
async fn a_copy_of_format_3_has_the_same_items_and_carries_on() {
    format_3::carries_on(copied_between_dynamodb_tables(&fixture(3, "")).await).await;
}

#[cfg(feature = "postgres")]
mod on_postgres {
    use super::*;
    use crate::testing::postgres::{Schema, store_at};

    /// Otherwise no copy that a release made could be caught up by the next.
    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn format_2_has_the_checksum_that_its_own_release_gave_it() {
        let (source, copy) = (Schema::empty().await, Schema::applied().await);
        source.sql(&std::fs::read_to_string(fixture(2, "postgres.sql")).unwrap()).await;
        store_at(&source.url).apply_schema().await.unwrap();

        End::in_schema(&source).copy_to(&End::in_schema(&copy)).await;

        assert_eq!(
            copy.sql("SELECT receipt::jsonb ->> 'checksum' FROM payonce_copy").await,
            ["cd902f08a0eb040fe1a96af292d2b5e655cd2e0b529d66aa915d75cefb4ae043"]
        );
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn format_1_loses_nothing_on_its_way_through_and_carries_on() {
        let (folder, schema, back) = (fixture(1, ""), Schema::applied().await, Tap::new().await);
        let (source, postgres) = (tap_holding(&folder).await, End::in_schema(&schema));
        End::on_tap(&source).copy_to(&postgres).await;
        postgres.copy_to(&End::on_tap(&back)).await;

        let formats = "SELECT format FROM accounts UNION SELECT format FROM payments
            UNION SELECT format FROM parked";
        assert_eq!(schema.sql(formats).await, ["3"]);
        assert_eq!(items_in(&back), items_in(&source));
        format_1::carries_on(Recorded::new(postgres.app, &folder.join("dynamodb-requests.jsonl")))
            .await;
    }
}
