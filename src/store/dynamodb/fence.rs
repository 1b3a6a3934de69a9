//! Stopping the commits of a process that takes a closed ledger for a live one, however late they come.
//!
//! Each account gets a mark that fails every commit to it.

use futures_util::stream::{self, StreamExt, TryStreamExt};

use super::DynamoStore;
use super::expression::{names_in, values};
use super::items::{FENCE_MARK, ID, Item, number, read_attribute, text};
use super::tables::LOCK_ID;
use crate::store::copy::Fence;
use crate::store::{Page, StoreError};

const PUT_UP: &str = "SET #fenced = :one";
const TAKE_DOWN: &str = "REMOVE #fenced";
const ACCOUNTS_PER_CALL: usize = 200;

impl DynamoStore {
    pub(super) async fn fence_accounts(
        &self,
        fence: Fence,
        after: Option<&str>,
    ) -> Result<Option<String>, StoreError> {
        let read =
            |item: Item| Ok((read_attribute::<String>(&item, ID)?, item.contains_key(FENCE_MARK)));
        let Page { items, next } = self
            .scan(&self.tables.accounts, after.map(str::to_owned), ACCOUNTS_PER_CALL, read)
            .await?;
        let to_change = items
            .into_iter()
            .filter(|(id, is_marked)| id != LOCK_ID && *is_marked != (fence == Fence::Up));
        let expression = if fence == Fence::Up { PUT_UP } else { TAKE_DOWN };
        let change = |(id, _): (String, bool)| {
            self.client
                .update_item()
                .table_name(&self.tables.accounts)
                .key(ID, text(id))
                .update_expression(expression)
                .set_expression_attribute_names(names_in(&[expression]))
                .set_expression_attribute_values(
                    values([(":one", number(1))]).filter(|_| fence == Fence::Up),
                )
                .send()
        };
        let changes = stream::iter(to_change).map(change).buffer_unordered(self.limits.spare_calls);
        changes.map_ok(drop).try_collect::<()>().await?;
        Ok(next)
    }
}
