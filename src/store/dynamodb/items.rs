//! The stored shape of each item. These attribute names are permanent.

use std::collections::HashMap;
use std::time::Duration;

use aws_sdk_dynamodb::types::AttributeValue;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;
use crate::ledger::{
    Account, AccountDetails, AccountId, Currency, Entry, Grants, Key, Metadata, Minor, Position,
    Progress, ProgressDetails, Record, RecordId, Reference, RowKey, SideKey, SideRow, Status,
    Versioned, is_default,
};
use crate::store::{self, Claim, Inspected, Lease, Outgoing, Owner, Parked, StoreError};

pub(super) type Item = HashMap<String, AttributeValue>;

/// An account that has it takes no commit.
pub(super) const FENCE_MARK: &str = "fenced";
/// The partition key of every table.
pub(super) const ID: &str = "id";
/// The sort key of the side rows.
pub(super) const SORT: &str = "sort";
const FORMAT: &str = "format";
pub(super) const VERSION: &str = "version";
/// When a claim's row expires, in epoch seconds.
pub(super) const TTL: &str = "ttl";

/// While its claim is kept, a key's replay needs no transaction.
const CLAIM_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(super) fn key(id: impl ToString) -> Item {
    Item::from([(ID.to_owned(), text(id))])
}

pub(super) fn side_key(SideKey { partition, sort }: &SideKey) -> Item {
    Item::from([(ID.to_owned(), text(partition)), (SORT.to_owned(), text(sort))])
}

pub(super) fn text(value: impl ToString) -> AttributeValue {
    AttributeValue::S(value.to_string())
}

pub(super) fn number(value: impl ToString) -> AttributeValue {
    AttributeValue::N(value.to_string())
}

pub(super) fn attribute(value: impl Serialize) -> Result<AttributeValue, StoreError> {
    serde_dynamo::to_attribute_value(value).map_err(unwritable)
}

fn unwritable(error: serde_dynamo::Error) -> StoreError {
    StoreError::Fatal(format!("cannot encode an item: {error}"))
}

fn encode(shape: impl Serialize) -> Result<Item, StoreError> {
    let mut item: Item = serde_dynamo::to_item(shape).map_err(unwritable)?;
    item.insert(FORMAT.to_owned(), number(store::FORMAT));
    Ok(item)
}

/// Checks the format first, since a newer item may have any shape.
fn decode<T: DeserializeOwned>(what: &str, item: Item) -> Result<T, StoreError> {
    let id = item.get(ID).and_then(|id| id.as_s().ok()).cloned().unwrap_or_default();
    let what = format!("{what} ({})", id.escape_debug());
    let format = item.get(FORMAT).and_then(|format| format.as_n().ok()?.parse().ok());
    let missing = || StoreError::unreadable(&what, "it has no format version");
    StoreError::check_format(&what, format.ok_or_else(missing)?)?;
    serde_dynamo::from_item(item).map_err(|cause| StoreError::unreadable(&what, cause))
}

pub(super) fn read_attribute<T: DeserializeOwned>(
    item: &Item,
    name: &str,
) -> Result<T, StoreError> {
    let value = item.get(name).cloned().unwrap_or(AttributeValue::Null(true));
    serde_dynamo::from_attribute_value(value)
        .map_err(|cause| StoreError::unreadable(&format!("item's `{name}`"), cause))
}

pub(super) fn versioned_item(row: &Versioned) -> Result<Item, StoreError> {
    match row {
        Versioned::Account(account) => account_item(account),
        Versioned::Record(record) => record_item(&record.entry, record.progress.clone()),
        Versioned::Side(row) => side_item(row),
    }
}

pub(super) fn read_versioned(key: &RowKey, item: Item) -> Result<Versioned, StoreError> {
    match key {
        RowKey::Account(_) => read_account(item).map(Versioned::from),
        RowKey::Record(_) => read_record(item).map(Versioned::from),
        RowKey::Side(_) => read_side_row(item).map(Versioned::from),
    }
}

/// It is a type of its own so that a change to [`Account`] cannot change what is stored.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Account")]
struct AccountShape {
    id: AccountId,
    currency: Currency,
    balance: Minor,
    held: Minor,
    overdraft_limit: Minor,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    grants: Grants,
    #[serde(skip_serializing_if = "Option::is_none")]
    low_balance: Option<Minor>,
    frozen: bool,
    metadata: Metadata,
    created_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    created_by: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    version: u64,
    posted: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_posted: Option<Position>,
    #[serde(default, skip_serializing_if = "is_default")]
    details: AccountDetails,
}

#[derive(Serialize, Deserialize)]
struct AccountItem(#[serde(with = "AccountShape")] Account);

pub(super) fn account_item(account: &Account) -> Result<Item, StoreError> {
    let mut item = encode(AccountItem(account.clone()))?;
    let derived = derived_from(account).into_iter();
    item.extend(derived.filter_map(|(name, value)| Some((name.to_owned(), value?))));
    Ok(item)
}

/// The funds that the shortcut takes from, and the account's keys in the sweep's index.
fn derived_from(account: &Account) -> [(&'static str, Option<AttributeValue>); 3] {
    let due = account.next_due();
    [
        ("plain_funds", account.plain_funds().map(number)),
        ("shard", due.map(|due| number(due.shard()))),
        ("due", due.map(text)),
    ]
}

pub(super) fn read_account(item: Item) -> Result<Account, StoreError> {
    decode("account", item).map(|AccountItem(account)| account)
}

pub(super) fn inspect_account(item: Item) -> Result<Inspected, StoreError> {
    let account = read_account(item.clone())?;
    // Earlier formats lack `plain_funds`, which only costs the next payment a read.
    let is_wrong = |(name, derived): &(&str, Option<AttributeValue>)| match item.get(*name) {
        None if *name == "plain_funds" => false,
        stored => stored != derived.as_ref(),
    };
    let misfits = derived_from(&account).into_iter().filter(is_wrong).map(|(name, _)| name);
    Ok(Inspected { misfits: misfits.collect(), account })
}

/// `entry` never changes. Beside it lie its progress and the keys of the sparse indexes.
#[derive(Serialize)]
struct WrittenRecord<'a> {
    id: RecordId,
    entry: &'a Entry,
    status: Status,
    amount_refunded: Minor,
    #[serde(skip_serializing_if = "Option::is_none")]
    amount_expired: Option<Minor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expired_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    closed_at: Option<Timestamp>,
    version: u64,
    #[serde(skip_serializing_if = "is_default")]
    progress_details: ProgressDetails,
    position: Position,
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<RecordId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<&'a Reference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    due: Option<Position>,
}

#[derive(Deserialize)]
struct ReadRecord {
    entry: Entry,
    status: Status,
    amount_refunded: Minor,
    #[serde(default)]
    amount_expired: Minor,
    expired_at: Option<Timestamp>,
    closed_at: Option<Timestamp>,
    version: u64,
    #[serde(default)]
    progress_details: ProgressDetails,
}

/// Amendments share the index of the accounts' histories, under a name that no account can have.
pub(super) fn amendments_partition(account: &AccountId) -> String {
    format!("amendments#{account}")
}

pub(super) fn record_item(entry: &Entry, progress: Progress) -> Result<Item, StoreError> {
    let expires_at = progress.extended_expiry().or(entry.expires_at);
    let Progress {
        status,
        amount_refunded,
        amount_expired,
        expired_at,
        closed_at,
        version,
        details,
    } = progress;
    let due = expires_at.filter(|_| status == Status::Held).map(|at| entry.id.at(at));
    let moved_on = entry.movement.as_ref().map(|moved| moved.account.to_string());
    let amended = entry.details.amended.as_ref().map(|it| amendments_partition(&it.account));
    encode(WrittenRecord {
        id: entry.id,
        entry,
        status,
        amount_refunded,
        amount_expired: Some(amount_expired)
            .filter(|sum| expired_at.is_some() || *sum != Minor::ZERO),
        expired_at,
        closed_at,
        version,
        progress_details: details,
        position: entry.position(),
        account: moved_on.or(amended),
        parent: entry.parent,
        provider_id: entry.provider.as_ref().map(|said| said.id.as_str()),
        reference: entry.details.reference.as_ref(),
        shard: due.map(Position::shard),
        due,
    })
}

pub(super) fn read_record(item: Item) -> Result<Record, StoreError> {
    let stored: ReadRecord = decode("record", item)?;
    let progress = Progress {
        status: stored.status,
        amount_refunded: stored.amount_refunded,
        amount_expired: stored.amount_expired,
        expired_at: stored.expired_at,
        closed_at: stored.closed_at,
        version: stored.version,
        details: stored.progress_details,
    };
    Ok(Record { entry: stored.entry, progress })
}

#[derive(Serialize, Deserialize)]
struct SideItem {
    version: u64,
    /// JSON.
    body: String,
}

pub(super) fn side_item(SideRow { key, version, body }: &SideRow) -> Result<Item, StoreError> {
    let mut item = encode(SideItem { version: *version, body: body.to_string() })?;
    item.extend(side_key(key));
    Ok(item)
}

pub(super) fn read_side_key(item: &Item) -> Result<SideKey, StoreError> {
    Ok(SideKey { partition: read_attribute(item, ID)?, sort: read_attribute(item, SORT)? })
}

pub(super) fn read_side_row(item: Item) -> Result<SideRow, StoreError> {
    let (key, SideItem { version, body }) = (read_side_key(&item)?, decode("side row", item)?);
    let body = serde_json::from_str(&body)
        .map_err(|cause| StoreError::unreadable(&format!("side row ({key})"), cause))?;
    Ok(SideRow { key, version, body })
}

#[derive(Serialize)]
struct WrittenClaim<'a> {
    id: RecordId,
    owner: &'a Owner,
    lease_until: Timestamp,
    ttl: i64,
    /// These two are for whoever looks into the table. The state holds only until the lease ends,
    /// or the key has a record.
    key: &'a Key,
    state: &'static str,
}

#[derive(Deserialize)]
struct ReadClaim {
    owner: Owner,
    /// Earlier formats removed it when the key got its record.
    lease_until: Option<Timestamp>,
}

pub(super) fn claim_item(
    Claim { key, id, owner }: &Claim,
    now: Timestamp,
) -> Result<Item, StoreError> {
    let (lease_until, ttl) = (now.plus(Lease::LENGTH), now.plus(CLAIM_LIFETIME).seconds());
    encode(WrittenClaim { id: *id, owner, lease_until, ttl, key, state: "processing" })
}

pub(super) fn read_lease(item: Item) -> Result<Lease, StoreError> {
    let ReadClaim { owner, lease_until } = decode("claim", item)?;
    Ok(Lease { owner, until: lease_until.unwrap_or(Timestamp::EPOCH) })
}

pub(super) fn parked_item(parked: &Parked) -> Result<Item, StoreError> {
    let due = parked.id.at(parked.next_try);
    let mut item = encode(parked)?;
    let position =
        parked.account.as_ref().map(|_| ("position", text(parked.id.at(Timestamp::EPOCH))));
    let keys = [("shard", number(due.shard())), ("due", text(due))].into_iter().chain(position);
    item.extend(keys.map(|(name, value)| (name.to_owned(), value)));
    Ok(item)
}

pub(super) fn read_parked(item: Item) -> Result<Parked, StoreError> {
    decode("parked event", item)
}

/// Beside the event lie the keys of its indexes. It has a `due` only while a sender is needed.
pub(super) fn event_item(outgoing: &Outgoing) -> Result<Item, StoreError> {
    let (event, mut item) = (&outgoing.event, encode(outgoing)?);
    let keys = [
        (ID, text(event.id)),
        ("account", text(&event.account)),
        ("position", text(event.position())),
        ("shard", number(event.position().shard())),
    ];
    let due = outgoing.due_at().map(|at| ("due", text(event.id.at(at))));
    item.extend(keys.into_iter().chain(due).map(|(name, value)| (name.to_owned(), value)));
    Ok(item)
}

pub(super) fn read_event(item: Item) -> Result<Outgoing, StoreError> {
    decode("event", item)
}
