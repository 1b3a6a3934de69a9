//! A commit's writes as statements. Each takes any number of rows, so statements do not multiply
//! with postings.

use super::arrays::Arrays;
use super::{Statement, sql};
use crate::ledger::plan::{GrantsChange, NetChange};
use crate::ledger::{Account, Entry, Event, Format, RecordId, RecordUpdate};
use crate::store::Claim;

pub(super) fn complete_keys<'a>(claims: impl IntoIterator<Item = &'a Claim>) -> Option<Statement> {
    Arrays::new(sql::COMPLETE_KEYS, claims)
        .text(|claim| claim.id)
        .text(|claim| &claim.owner.0)
        .statement()
}

pub(super) fn insert_accounts<'a>(
    accounts: impl IntoIterator<Item = &'a Account>,
) -> Option<Statement> {
    Arrays::new(sql::INSERT_ACCOUNTS, accounts)
        .text(|account| &account.id)
        .currency(|account| Some(&account.currency))
        .sums_and_settings()
        .time(|account| account.created_at)
        .text_or_null(|account| account.created_by.as_ref())
        .grants_and_threshold()
        .statement()
}

/// The columns of an account that can change. A copy replaces them in the order of the insert.
impl Arrays<'_, Account> {
    /// From `balance` to `metadata`.
    pub(super) fn sums_and_settings(self) -> Self {
        self.money(|account| account.balance)
            .money(|account| account.held)
            .count(|account| account.posted)
            .time(|account| account.last_posted.map(|position| position.at))
            .text_or_null(|account| account.last_posted.map(RecordId::from))
            .flag(|account| account.frozen)
            .money(|account| account.overdraft_limit)
            .json(|account| Some(&account.metadata))
    }

    /// From `grants` to `format`.
    pub(super) fn grants_and_threshold(self) -> Self {
        self.json(|account| Some(&account.grants))
            .time(|account| account.grants.next_due().map(|due| due.at))
            .text_or_null(|account| account.grants.next_due().map(RecordId::from))
            .money(|account| account.low_balance)
            .format(Account::format)
    }
}

pub(super) fn change_accounts(changes: &[NetChange]) -> Option<Statement> {
    Arrays::or_one(sql::CHANGE_ACCOUNTS, sql::CHANGE_ONE_ACCOUNT, changes)
        .text(|change| &change.account)
        .integer(|change| change.by.balance)
        .integer(|change| change.by.held)
        .count(|change| change.posted)
        .time(|change| change.last_posted.map(|position| position.at))
        .text_or_null(|change| change.last_posted.map(RecordId::from))
        .statement()
}

pub(super) fn amend_accounts(changes: &[NetChange]) -> Option<Statement> {
    Arrays::new(sql::AMEND_ACCOUNTS, changes.iter().filter(|change| change.amendment.is_some()))
        .text(|change| &change.account)
        .flag(|change| change.amendment.as_ref()?.frozen)
        .money(|change| Some(change.amendment.as_ref()?.overdraft_limit?.0))
        .json(|change| change.amendment.as_ref()?.metadata.as_ref())
        .statement()
}

/// The plan was made under the accounts' locks, so what it left is simply written.
pub(super) fn change_grants_and_thresholds(changes: &[NetChange]) -> Option<Statement> {
    let grants_after = |change: &NetChange| match &change.grants {
        GrantsChange::InPlace { seen, touch: None, .. } => {
            change.changes_low_balance().then(|| seen.clone())
        }
        changed => changed.result(),
    };
    let changed: Vec<_> = changes.iter().filter_map(|it| Some((it, grants_after(it)?))).collect();
    Arrays::new(sql::CHANGE_GRANTS_AND_THRESHOLDS, &changed)
        .text(|(change, _)| &change.account)
        .json(|(_, grants)| Some(grants))
        .time(|(_, grants)| grants.next_due().map(|due| due.at))
        .text_or_null(|(_, grants)| grants.next_due().map(RecordId::from))
        .money(|(change, _)| change.low_balance_after())
        .format(|(change, _)| change.format_after())
        .statement()
}

pub(super) fn update_records(updates: &[RecordUpdate]) -> Option<Statement> {
    Arrays::new(sql::UPDATE_RECORDS, updates.iter().filter(|update| update.changes_anything()))
        .text(|update| update.id)
        .text(|update| update.to.status)
        .money(|update| update.to.amount_refunded)
        .money(|update| update.to.amount_expired)
        .time(|update| update.to.expired_at)
        .time(|update| update.to.closed_at)
        .count(|update| update.to.version)
        .statement()
}

pub(super) fn insert_records<'a>(
    entries: impl IntoIterator<Item = &'a Entry>,
) -> Option<Statement> {
    Arrays::or_one(sql::INSERT_RECORDS, sql::INSERT_ONE_RECORD, entries)
        .text(|entry| entry.id)
        .text_or_null(|entry| Some(entry.key.as_ref()?.space.as_str()))
        .text_or_null(|entry| Some(&entry.key.as_ref()?.name))
        .text_or_null(|entry| entry.fingerprint)
        .text(|entry| entry.kind)
        .text(|entry| entry.status)
        .text(|entry| entry.status)
        .text_or_null(|entry| entry.decline_code)
        .text_or_null(|entry| Some(&entry.movement.as_ref()?.account))
        .money(|entry| Some(entry.movement.as_ref()?.amount))
        .currency(|entry| Some(&entry.movement.as_ref()?.currency))
        .money(|entry| Some(entry.movement.as_ref()?.balance_change))
        .money(|entry| Some(entry.movement.as_ref()?.held_change))
        .text_or_null(|entry| entry.parent)
        .text_or_null(|entry| entry.counterparty.as_ref())
        .time(|entry| entry.expires_at)
        .text_or_null(|entry| Some(&entry.provider.as_ref()?.id))
        .money(|entry| entry.provider.as_ref()?.amount)
        .currency(|entry| entry.provider.as_ref()?.currency.as_ref())
        .time(|entry| entry.provider.as_ref()?.occurred_at)
        .text(|entry| &entry.created_by)
        .text(|entry| &entry.request_id)
        .text_or_null(|entry| entry.description.as_ref())
        .json(|entry| Some(&entry.metadata))
        .json(|entry| Some(&entry.details).filter(|details| !details.is_empty()))
        .text_or_null(|entry| Some(&entry.details.amended.as_ref()?.account))
        .time(|entry| entry.created_at)
        .format(Entry::format)
        .statement()
}

pub(super) fn insert_events(events: &[Event]) -> Option<Statement> {
    Arrays::new(sql::INSERT_EVENTS, events)
        .text(|event| event.id)
        .text(|event| &event.account)
        .time(|event| event.created_at)
        .json(Some)
        .format(|_| Format::Second)
        .statement()
}
