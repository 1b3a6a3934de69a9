//! The commit: one transaction that puts whole items, each on condition of the version that was read.

use async_trait::async_trait;
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::ReturnValuesOnConditionCheckFailure::AllOld;
use aws_sdk_dynamodb::types::{TransactWriteItem, Update};

use super::DynamoStore;
use super::action::{Expected, ItemWrite, action, as_in, no_item};
use super::cancellation::{Part, read_cancellation};
use super::expression::{names_in, values};
use super::items::{self, FENCE_MARK, ID, VERSION, key, number, text};
use crate::ledger::plan::{Change, Commit, PlainPayments};
use crate::ledger::{Entry, Progress, ReadSet, RowKey, Versioned};
use crate::store::formats::ACCOUNT_STATE;
use crate::store::{Claims, Commits, Committed, FORMAT, Limits, Outgoing, Proposal, StoreError};

const TAKE_PLAIN_PAYMENTS: &str = "SET #last_posted = :last_posted \
    ADD #balance :change, #plain_funds :change, #posted :count, #version :count";
/// It also fails on a missing account, which an update would otherwise create.
const HAS_PLAIN_FUNDS: &str = "#format = :format AND #currency = :currency AND #plain_funds >= :total \
     AND attribute_not_exists(#fenced)";

#[async_trait]
impl Commits for DynamoStore {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn claims(&self) -> Option<&dyn Claims> {
        self.keeps_claims.then_some(self)
    }

    async fn read(&self, keys: &[RowKey]) -> Result<ReadSet, StoreError> {
        self.read_rows(keys).await
    }

    async fn check_room(&self) -> Result<(), StoreError> {
        match &self.files {
            Some(files) => files.check_room().await,
            None => Ok(()),
        }
    }

    async fn commit<'s>(&'s self, Proposal { commit, .. }: Proposal<'_>) -> Committed<'s> {
        let (parts, actions): (Vec<_>, Vec<_>) = self.actions(commit)?.into_iter().unzip();
        let transaction = self.client.transact_write_items().set_transact_items(Some(actions));
        let Err(error) = transaction.send().await else { return Ok(Ok(())) };
        match error.as_service_error() {
            Some(TransactWriteItemsError::TransactionCanceledException(cancelled)) => {
                read_cancellation(&parts, cancelled.cancellation_reasons()).map(Err)
            }
            _ => Err(error.into()),
        }
    }
}

impl DynamoStore {
    fn actions<'a>(
        &self,
        commit: &'a Commit,
    ) -> Result<Vec<(Part<'a>, TransactWriteItem)>, StoreError> {
        let mut actions = Vec::new();
        for outcome in commit.outcomes() {
            actions.push((Part::Outcome(outcome.id), self.new_record(outcome)?));
        }
        for keyless in &commit.keyless {
            actions.push((Part::LegOrEvent, self.new_record(keyless)?));
        }
        for change @ Change { key, read, written } in &commit.changes {
            let written = written.as_ref().map(items::versioned_item).transpose()?;
            let write = written.map_or(ItemWrite::Check, ItemWrite::Put);
            let expected = read.as_ref().map_or(Ok(no_item()), unchanged)?;
            actions.push((Part::Change(change), action(self.address_of(key), expected, write)?));
        }
        for payments in &commit.plain_payments {
            actions.push((Part::PlainPayments(&payments.account), self.shortcut_update(payments)?));
        }
        for event in &commit.events {
            let write = ItemWrite::Put(items::event_item(&Outgoing::new(event.clone()))?);
            let address = (self.tables.events.as_str(), key(event.id));
            actions.push((Part::LegOrEvent, action(address, no_item(), write)?));
        }
        Ok(actions)
    }

    fn new_record(&self, entry: &Entry) -> Result<TransactWriteItem, StoreError> {
        let item = items::record_item(entry, Progress::of_new(entry))?;
        action(self.address_of(&RowKey::Record(entry.id)), no_item(), ItemWrite::Put(item))
    }

    fn shortcut_update(&self, payments: &PlainPayments) -> Result<TransactWriteItem, StoreError> {
        let PlainPayments { account, currency, total, count, last_posted } = payments;
        let update = Update::builder()
            .table_name(&self.tables.accounts)
            .key(ID, text(account))
            .update_expression(TAKE_PLAIN_PAYMENTS)
            .condition_expression(HAS_PLAIN_FUNDS)
            .set_expression_attribute_names(names_in(&[TAKE_PLAIN_PAYMENTS, HAS_PLAIN_FUNDS]))
            .set_expression_attribute_values(values([
                (":change", number(-*total)),
                (":count", number(count)),
                (":currency", text(currency.with_scale())),
                (":format", number(FORMAT)),
                (":last_posted", text(last_posted)),
                (":total", number(total)),
            ]))
            .return_values_on_condition_check_failure(AllOld);
        Ok(TransactWriteItem::builder().update(update.build()?).build())
    }
}

fn unchanged(read: &Versioned) -> Result<Expected, StoreError> {
    Ok(match read {
        // An earlier release may have changed it, and would have left it without a version.
        Versioned::Account(account) if account.version == 0 => [
            as_in(items::account_item(account)?, ACCOUNT_STATE),
            vec![(VERSION, None), (FENCE_MARK, None)],
        ]
        .concat(),
        // The shortcut only counts versions up, so after a restore one could come again.
        Versioned::Account(account) => {
            vec![
                (VERSION, Some(number(account.version))),
                ("last_posted", account.last_posted.map(text)),
                (FENCE_MARK, None),
            ]
        }
        _ => vec![(VERSION, Some(number(read.version())))],
    })
}
