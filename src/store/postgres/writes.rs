//! A commit as one call of `payonce_commit`, whose parameters `schema.sql` lists in this order.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use tokio_postgres::types::Type;

use super::arrays::Arrays;
use super::statement::Statement;
use crate::ledger::plan::{Change, Commit};
use crate::ledger::{
    Account, AccountId, Entry, Event, Record, RecordId, RowKey, SideRow, Versioned, is_default,
};
use crate::store::Proposal;

const PARAMETERS: usize = 77;
/// PostgreSQL's table of locks has room for 64 a connection, by default. A duplicate of a key beyond
/// these waits for its account, and is then replayed.
const MOST_KEY_LOCKS: usize = 50;

static CALL: LazyLock<String> = LazyLock::new(|| {
    let parameters = Vec::from_iter((1..=PARAMETERS).map(|number| format!("${number}")));
    format!("SELECT * FROM payonce_commit({})", parameters.join(","))
});

/// The rows that one call writes.
#[derive(Default)]
pub(super) struct Writes<'a> {
    /// Each with whether it is new.
    pub(super) accounts: Vec<(bool, &'a Account)>,
    pub(super) new_records: Vec<&'a Entry>,
    pub(super) progress: Vec<&'a Record>,
    pub(super) side_rows: Vec<&'a SideRow>,
    pub(super) events: &'a [Event],
}

impl<'a> Writes<'a> {
    pub(super) fn of(commit: &'a Commit) -> Self {
        let account = |it: &'a Change| Some((it.read.is_none(), it.written.as_ref()?.account()?));
        Self {
            accounts: commit.changes.iter().filter_map(account).collect(),
            new_records: commit.new_records().collect(),
            progress: commit.written().filter_map(Versioned::record).collect(),
            side_rows: commit.written().filter_map(Versioned::side_row).collect(),
            events: &commit.events,
        }
    }

    /// Writes these rows, if what `proposal` has read is unchanged.
    pub(super) fn call(&self, proposal: Proposal<'_>) -> Statement {
        let call = conditions(Statement::new(&CALL), proposal);
        let call = new_records(accounts(call, &self.accounts), &self.new_records);
        Arrays::new(call, &self.progress)
            .text(|record| record.entry.id)
            .text(|record| record.progress.status)
            .money(|record| record.progress.amount_refunded)
            .money(|record| record.progress.amount_expired)
            .time(|record| record.progress.expired_at)
            .time(|record| record.progress.closed_at)
            .count(|record| record.progress.version)
            .json(|record| Some(&record.progress.details).filter(|details| !is_default(*details)))
            .time(|record| record.expires_at())
            .then(&self.side_rows)
            .text(|row| &row.key.partition)
            .text(|row| &row.key.sort)
            .count(|row| row.version)
            .json(|row| Some(&row.body))
            .then(self.events)
            .text(|event| event.id)
            .text(|event| &event.account)
            .time(|event| event.created_at)
            .json(Some)
            .end()
            .format()
    }
}

/// The ids under which a commit must find no record.
pub(super) fn free_ids(commit: &Commit) -> impl Iterator<Item = RecordId> {
    let absent = commit.changes.iter().filter_map(|change| match (&change.key, &change.read) {
        (RowKey::Record(id), None) => Some(*id),
        _ => None,
    });
    commit.outcomes().map(|entry| entry.id).chain(absent)
}

/// A decline may use no account, and its foreign key would still wait for one that is held.
pub(super) fn accounts_to_lock(commit: &Commit) -> BTreeSet<AccountId> {
    let used = commit.changes.iter().filter_map(|change| match &change.key {
        RowKey::Account(id) => Some(id),
        _ => None,
    });
    let moved = commit.outcomes().filter_map(|entry| Some(&entry.movement.as_ref()?.account));
    used.chain(moved).cloned().collect()
}

fn conditions(
    call: Statement,
    Proposal { commit, single_keys, wait_for }: Proposal<'_>,
) -> Statement {
    let (mut accounts, mut records, mut side_rows) = (Vec::new(), Vec::new(), Vec::new());
    for Change { key, read, .. } in &commit.changes {
        let version = read.as_ref().map(Versioned::version);
        match key {
            RowKey::Account(id) => accounts.push((id, version)),
            RowKey::Record(id) => records.extend(version.map(|version| (id, version))),
            RowKey::Side(key) => side_rows.push((key, version)),
        }
    }
    let call = call
        .texts(free_ids(commit))
        .texts(single_keys.iter().take(MOST_KEY_LOCKS))
        .texts(accounts_to_lock(commit))
        .bind(wait_for.map(AccountId::to_string), Type::TEXT);
    Arrays::new(call, &accounts)
        .text(|(id, _)| id)
        .count(|(_, version)| *version)
        .then(&records)
        .text(|(id, _)| id)
        .count(|(_, version)| *version)
        .then(&side_rows)
        .text(|(key, _)| &key.partition)
        .text(|(key, _)| &key.sort)
        .count(|(_, version)| *version)
        .end()
}

fn accounts(call: Statement, accounts: &[(bool, &Account)]) -> Statement {
    let rows = Vec::from_iter(accounts.iter().map(|(_, account)| *account));
    Arrays::new(call, accounts)
        .flag(|(is_new, _)| *is_new)
        .then(&rows)
        .text(|account| &account.id)
        .currency(|account| Some(&account.currency))
        .time(|account| account.created_at)
        .text_or_null(|account| account.created_by.as_ref())
        .money(|account| account.balance)
        .money(|account| account.held)
        .count(|account| account.posted)
        .time(|account| account.last_posted.map(|position| position.at))
        .text_or_null(|account| account.last_posted.map(RecordId::from))
        .flag(|account| account.frozen)
        .money(|account| account.overdraft_limit)
        .json(|account| Some(&account.metadata))
        .json(|account| Some(&account.grants))
        .time(|account| account.next_due().map(|due| due.at))
        .text_or_null(|account| account.next_due().map(RecordId::from))
        .money(|account| account.low_balance)
        .count(|account| account.version)
        .json(|account| Some(&account.details).filter(|details| !is_default(*details)))
        .end()
}

fn new_records(call: Statement, entries: &[&Entry]) -> Statement {
    Arrays::new(call, entries)
        .text(|entry| entry.id)
        .text_or_null(|entry| Some(entry.key.as_ref()?.space.as_str()))
        .text_or_null(|entry| Some(&entry.key.as_ref()?.name))
        .text_or_null(|entry| entry.fingerprint)
        .text(|entry| entry.kind)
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
        .json(|entry| Some(&entry.details).filter(|details| !is_default(*details)))
        .text_or_null(|entry| Some(&entry.details.amended.as_ref()?.account))
        .time(|entry| entry.created_at)
        .end()
}
