//! The rows of a copy.
//!
//! A process that already has these tables open may not know of the copy yet. So each account arrives
//! behind [the fence](super::fence), and no write undoes a change to the row that it replaces.

use async_trait::async_trait;
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::{CancellationReason, TransactWriteItem};

use super::DynamoStore;
use super::action::{Expected, ItemWrite, action, as_in, no_item};
use super::items::{
    self, FENCE_MARK, ID, Item, VERSION, key, number, read_attribute, side_key, text,
};
use super::reads::Address;
use super::tables::LOCK_ID;
use crate::ledger::SideRow;
use crate::store::copy::Fence;
use crate::store::copy::{
    CopyStep, ReadRows, Receipt, Row, RowWrite, Table, WriteRows, side_key_of,
};
use crate::store::formats::ACCOUNT_STATE;
use crate::store::{Lists, Page, StoreError};

/// A finished copy's receipt is in the idempotency table, where no release lists the items. It has
/// no TTL.
const FINISHED_ID: &str = "copy";
const RECEIPT: &str = "receipt";

/// A transaction holds 100 items, of which one is the receipt.
const WRITES_PER_STEP: usize = 99;

impl DynamoStore {
    fn name_of(&self, table: Table) -> &str {
        match table {
            Table::Accounts => &self.tables.accounts,
            Table::Records => &self.tables.payments,
            Table::SideRows => &self.tables.side_rows,
            Table::Parked => &self.tables.parked,
            Table::Events => &self.tables.events,
        }
    }

    fn address_in(&self, table: Table, id: &str) -> Result<Address<'_>, StoreError> {
        let key = if table == Table::SideRows { side_key(&side_key_of(id)?) } else { key(id) };
        Ok((self.name_of(table), key))
    }

    fn actions_of(&self, step: CopyStep<'_>) -> Result<Vec<TransactWriteItem>, StoreError> {
        let text_if = |receipt: Option<&Receipt>, is_finished| {
            let receipt = receipt.filter(|receipt| receipt.is_finished == is_finished);
            receipt.map(|receipt| receipt.to_text().map(text)).transpose()
        };
        let keep = |receipt| ItemWrite::Put(Item::from([(RECEIPT.to_owned(), receipt)]));
        let (old, new) = (text_if(step.old_receipt, false)?, text_if(step.new_receipt, false)?);
        let lock = self.address_in(Table::Accounts, LOCK_ID)?;
        let mut actions =
            vec![action(lock, vec![(RECEIPT, old)], new.map_or(ItemWrite::Delete, keep))?];
        if let Some(locks) = step.locks() {
            let (old, new) = (text_if(step.old_receipt, true)?, text_if(step.new_receipt, true)?);
            // Whoever holds the lock may replace whatever is here.
            let expected = Vec::from_iter(locks.then_some((RECEIPT, old)));
            let finished = (self.tables.idempotency.as_str(), key(FINISHED_ID));
            actions.push(action(finished, expected, new.map_or(ItemWrite::Delete, keep))?);
        }
        for write in step.writes {
            let (RowWrite::Insert(row)
            | RowWrite::Replace { old: row, .. }
            | RowWrite::Delete(row)) = write;
            let expected = write.old_row().map_or(Ok(no_item()), unchanged)?;
            let (row, mut item) = (row.id(), write.new_row().map(item_of).transpose()?);
            if let Some(account) = &mut item
                && row.table == Table::Accounts
                && !self.fences_at_once()
            {
                account.insert(FENCE_MARK.to_owned(), number(1));
            }
            let write = item.map_or(ItemWrite::Delete, ItemWrite::Put);
            actions.push(action(self.address_in(row.table, &row.id)?, expected, write)?);
        }
        Ok(actions)
    }
}

#[async_trait]
impl ReadRows for DynamoStore {
    async fn rows(
        &self,
        table: Table,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<Row, String>, StoreError> {
        if table == Table::SideRows {
            let after = after.map(side_key_of).transpose()?;
            let Page { items, next } = self.all_side_rows(after.as_ref(), limit).await?;
            let items = items.into_iter().map(Row::from).collect();
            return Ok(Page { items, next: next.map(|key| key.to_string()) });
        }
        let read = |item: Item| match item.get(ID) == Some(&text(LOCK_ID)) {
            true => Ok(None),
            false => row_of(table, item).map(Some),
        };
        let page = self.scan(self.name_of(table), after.map(str::to_owned), limit, read).await?;
        Ok(Page { items: page.items.into_iter().flatten().collect(), next: page.next })
    }

    async fn rows_with_ids(&self, table: Table, ids: &[&str]) -> Result<Vec<Row>, StoreError> {
        let addresses = ids.iter().map(|id| self.address_in(table, id));
        let found = self.get_all(&addresses.collect::<Result<Vec<_>, _>>()?).await?;
        found.into_iter().flatten().map(|item| row_of(table, item)).collect()
    }

    async fn receipt(&self) -> Result<Option<Receipt>, StoreError> {
        let item = match self.get(&self.tables.accounts, LOCK_ID).await? {
            Some(lock) => Some(lock),
            None => match self.get(&self.tables.idempotency, FINISHED_ID).await {
                // A point-in-time recovery leaves that table out.
                Err(_) if self.has_table(&self.tables.idempotency).await == Ok(false) => None,
                found => found?,
            },
        };
        item.map(|item| Receipt::from_text(&read_attribute::<String>(&item, RECEIPT)?)).transpose()
    }
}

#[async_trait]
impl WriteRows for DynamoStore {
    fn writes_per_step(&self) -> usize {
        WRITES_PER_STEP
    }

    async fn write_rows(&self, step: CopyStep<'_>) -> Result<bool, StoreError> {
        let actions = self.actions_of(step)?;
        let transaction = self.client.transact_write_items().set_transact_items(Some(actions));
        let Err(error) = transaction.send().await else { return Ok(true) };
        match error.as_service_error() {
            Some(TransactWriteItemsError::TransactionCanceledException(cancelled)) => {
                read_cancellation(cancelled.cancellation_reasons())
            }
            _ => Err(error.into()),
        }
    }

    async fn put_state(&self, row: &SideRow) -> Result<(), StoreError> {
        let put = self.client.put_item().table_name(&self.tables.side_rows);
        Ok(put.set_item(Some(items::side_item(row)?)).send().await.map(drop)?)
    }

    fn fences_at_once(&self) -> bool {
        self.files.is_some()
    }

    async fn fence(&self, fence: Fence, after: Option<&str>) -> Result<Option<String>, StoreError> {
        if let Some(files) = &self.files {
            files.fence(fence).await?;
        }
        // Even an embedded store has marks if it was moved through `payonce dynamodb`.
        if fence == Fence::Up && self.fences_at_once() {
            Ok(None)
        } else {
            self.fence_accounts(fence, after).await
        }
    }
}

fn read_cancellation(reasons: &[CancellationReason]) -> Result<bool, StoreError> {
    let with = |code| reasons.iter().find(|reason| reason.code() == Some(code));
    if let Some(invalid) = with("ValidationError") {
        let message = invalid.message().unwrap_or_default();
        return Err(StoreError::Fatal(format!("DynamoDB refused a row: {message}")));
    }
    with("ConditionalCheckFailed").map(|_| false).ok_or(StoreError::Busy)
}

fn row_of(table: Table, item: Item) -> Result<Row, StoreError> {
    match table {
        Table::Accounts => items::read_account(item).map(Row::from),
        Table::Records => items::read_record(item).map(Row::from),
        Table::SideRows => items::read_side_row(item).map(Row::from),
        Table::Parked => items::read_parked(item).map(Row::from),
        Table::Events => items::read_event(item).map(Row::from),
    }
}

fn item_of(row: &Row) -> Result<Item, StoreError> {
    match row {
        Row::Account(account) => items::account_item(account),
        Row::Record(record) => items::record_item(&record.entry, record.progress.clone()),
        Row::Side(row) => items::side_item(row),
        Row::Parked(parked) => items::parked_item(parked),
        Row::Event(outgoing) => items::event_item(outgoing),
    }
}

/// Any change to the row changes one of these attributes, whichever release makes it.
fn unchanged(row: &Row) -> Result<Expected, StoreError> {
    let names: &[&'static str] = match row {
        Row::Account(_) => ACCOUNT_STATE,
        Row::Record(_) | Row::Side(_) | Row::Event(_) => &[VERSION],
        Row::Parked(_) => &["parked_at", "tries"],
    };
    Ok(as_in(item_of(row)?, names))
}
