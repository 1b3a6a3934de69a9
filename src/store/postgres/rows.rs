//! Reading rows back into the ledger's types. No stored value can cause a panic.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Display;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use time::OffsetDateTime;
use tokio_postgres::Row;
use tokio_postgres::types::{FromSql, FromSqlOwned, Json, Type};

use super::errors::Failure;
use crate::clock::Timestamp;
use crate::ledger::{
    Account, AccountId, Currency, Entry, EventId, Key, Minor, Movement, ParkedId, Position,
    Progress, ProviderDetails, Record, RecordId, SideKey, SideRow,
};
use crate::store::{FORMAT, Inspected, Outgoing, Parked, StoreError};

type Read<T> = Result<T, StoreError>;

/// A row, and what to call it in an error.
struct Columns<'a> {
    row: &'a Row,
    what: &'static str,
    id_column: &'static str,
}

impl<'a> Columns<'a> {
    fn of(what: &'static str, row: &'a Row) -> Read<Self> {
        Self { row, what, id_column: "id" }.in_known_format()
    }

    fn in_known_format(self) -> Read<Self> {
        let format = self.converted::<i16, u32>("format")?;
        // Naming every row would cost more than reading several of its columns.
        if format > FORMAT {
            StoreError::check_format(&self.name(), format)?;
        }
        Ok(self)
    }

    fn name(&self) -> String {
        let id: &str = self.row.try_get(self.id_column).unwrap_or_default();
        format!("{} ({})", self.what, id.escape_debug())
    }

    fn unreadable(&self, column: &str, cause: impl Display) -> StoreError {
        StoreError::unreadable(&self.name(), format!("`{column}`: {cause}"))
    }

    fn get<T: FromSql<'a>>(&self, column: &str) -> Read<T> {
        self.row.try_get(column).map_err(|cause| self.unreadable(column, cause))
    }

    fn converted<S: FromSql<'a>, T: TryFrom<S, Error: Display>>(&self, column: &str) -> Read<T> {
        T::try_from(self.get(column)?).map_err(|cause| self.unreadable(column, cause))
    }

    fn text<T: FromStr<Err: Display>>(&self, column: &str) -> Read<T> {
        self.get::<&str>(column)?.parse().map_err(|cause| self.unreadable(column, cause))
    }

    /// For a type that has no `FromStr`, and is read through its `serde` form.
    fn newtype<T: DeserializeOwned>(&self, column: &str) -> Read<T> {
        let text = serde_json::Value::String(self.get(column)?);
        T::deserialize(text).map_err(|cause| self.unreadable(column, cause))
    }

    fn money(&self, column: &str) -> Read<Minor> {
        self.converted::<i64, _>(column)
    }

    fn time(&self, column: &str) -> Read<Timestamp> {
        self.converted::<OffsetDateTime, _>(column)
    }

    fn currency(&self, code: &str, scale: &str) -> Read<Currency> {
        let text = format!("{}/{}", self.get::<&str>(code)?, self.get::<i16>(scale)?);
        text.parse().map_err(|cause| self.unreadable(code, cause))
    }

    fn json_or_default<T: DeserializeOwned + Default>(&self, column: &str) -> Read<T> {
        Ok(self.get::<Option<Json<_>>>(column)?.map(|json| json.0).unwrap_or_default())
    }

    /// Reads a value only if this column is not NULL.
    fn optional<T>(
        &self,
        column: &str,
        read: impl FnOnce(&Self, &str) -> Read<T>,
    ) -> Read<Option<T>> {
        self.get::<Option<Anything>>(column)?.map(|_| read(self, column)).transpose()
    }
}

/// A value of any type, to tell it from NULL.
struct Anything;

impl FromSql<'_> for Anything {
    fn from_sql(_: &Type, _: &[u8]) -> Result<Self, Box<dyn Error + Send + Sync>> {
        Ok(Self)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// The first column of the first row.
pub(super) fn first_value<T: FromSqlOwned>(rows: &[Row]) -> Read<Option<T>> {
    Ok(rows.first().map(|row| row.try_get(0)).transpose().map_err(Failure::from)?)
}

pub(super) fn account(row: &Row) -> Read<Account> {
    let row = Columns::of("account", row)?;
    Ok(Account {
        id: row.text("id")?,
        currency: row.currency("currency", "scale")?,
        balance: row.money("balance")?,
        held: row.money("held")?,
        overdraft_limit: row.money("overdraft_limit")?,
        grants: row.get::<Json<_>>("grants")?.0,
        low_balance: row.optional("low_balance", Columns::money)?,
        frozen: row.get("frozen")?,
        metadata: row.get::<Json<_>>("metadata")?.0,
        created_at: row.time("created_at")?,
        created_by: row.get("created_by")?,
        version: row.converted::<i64, _>("version")?,
        posted: row.converted::<i64, _>("posted")?,
        last_posted: row.optional("last_posted_id", |row, id| {
            Ok(row.text::<RecordId>(id)?.at(row.time("last_posted_at")?))
        })?,
        details: row.json_or_default("details")?,
    })
}

pub(super) fn inspected_account(row: &Row) -> Read<Inspected> {
    let (account, row) = (account(row)?, Columns::of("account", row)?);
    let due = account.next_due();
    let derived = [
        ("due_at", row.optional("due_at", Columns::time)? == due.map(|due| due.at)),
        ("due_grant", row.optional("due_grant", Columns::text)? == due.map(RecordId::from)),
    ];
    let misfits = derived.into_iter().filter(|(_, fits)| !fits).map(|(name, _)| name).collect();
    Ok(Inspected { account, misfits })
}

pub(super) fn record(row: &Row) -> Read<Record> {
    let row = Columns::of("record", row)?;
    let progress = Progress {
        status: row.text("status")?,
        amount_refunded: row.money("amount_refunded")?,
        amount_expired: row.money("amount_expired")?,
        expired_at: row.optional("expired_at", Columns::time)?,
        closed_at: row.optional("closed_at", Columns::time)?,
        version: row.converted::<i64, _>("version")?,
        details: row.json_or_default("progress_details")?,
    };
    Ok(Record { entry: entry(&row)?, progress })
}

fn entry(row: &Columns<'_>) -> Read<Entry> {
    Ok(Entry {
        id: row.text("id")?,
        kind: row.text("kind")?,
        status: row.text("first_status")?,
        movement: row.optional("account", |row, account| {
            Ok(Movement {
                account: row.text(account)?,
                amount: row.money("amount")?,
                currency: row.currency("currency", "scale")?,
                balance_change: row.money("balance_change")?,
                held_change: row.money("held_change")?,
            })
        })?,
        parent: row.optional("parent", Columns::text)?,
        decline_code: row.optional("decline_code", Columns::text)?,
        key: row.optional("idempotency_key", |row, name| {
            Ok(Key { space: row.newtype("key_space")?, name: row.get(name)? })
        })?,
        fingerprint: row.optional("fingerprint", Columns::text)?,
        created_by: row.get("created_by")?,
        request_id: row.get("request_id")?,
        description: row.get("description")?,
        metadata: row.get::<Json<_>>("metadata")?.0,
        created_at: row.time("created_at")?,
        expires_at: row
            .optional("first_expires_at", Columns::time)?
            .or(row.optional("expires_at", Columns::time)?),
        counterparty: row.optional("counterparty", Columns::text)?,
        provider: row.optional("provider_id", |row, id| {
            Ok(ProviderDetails {
                id: row.get(id)?,
                amount: row.optional("provider_amount", Columns::money)?,
                currency: row.optional("provider_currency", |row, code| {
                    row.currency(code, "provider_scale")
                })?,
                occurred_at: row.optional("occurred_at", Columns::time)?,
            })
        })?,
        details: row.json_or_default("details")?,
    })
}

pub(super) fn side_row(row: &Row) -> Read<SideRow> {
    let row = Columns { row, what: "side row", id_column: "partition" }.in_known_format()?;
    Ok(SideRow {
        key: SideKey { partition: row.get("partition")?, sort: row.get("sort")? },
        version: row.converted::<i64, _>("version")?,
        body: row.get("body")?,
    })
}

/// Why `payonce_commit` wrote nothing.
pub(super) fn refusal(row: &Row) -> Read<&str> {
    Columns { row, what: "refusal", id_column: "refusal" }.get("refusal")
}

/// The rows that a refusal is about.
pub(super) fn ids<Id: Ord + FromStr<Err: Display>>(row: &Row) -> Read<BTreeSet<Id>> {
    let row = Columns { row, what: "refusal", id_column: "refusal" };
    let parse = |id: &str| id.parse().map_err(|cause| row.unreadable("ids", cause));
    row.get::<Vec<&str>>("ids")?.into_iter().map(parse).collect()
}

pub(super) fn parked_id(row: &Row) -> Read<ParkedId> {
    Columns { row, what: "parked event", id_column: "id" }.text("id")
}

pub(super) fn parked(row: &Row) -> Read<Parked> {
    let row = Columns::of("parked event", row)?;
    Ok(Parked {
        id: row.text("id")?,
        source: row.get("source")?,
        reason: row.get("reason")?,
        account: row.optional("account", Columns::text)?,
        event: row.get("event")?,
        body: row.get("body")?,
        parked_at: row.time("parked_at")?,
        next_try: row.time("next_try")?,
        tries: row.converted::<i64, _>("tries")?,
    })
}

pub(super) fn event_id(row: &Row) -> Read<EventId> {
    Columns { row, what: "event", id_column: "id" }.text("id")
}

pub(super) fn event(row: &Row) -> Read<Outgoing> {
    let row = Columns::of("event", row)?;
    Ok(Outgoing {
        event: row.get::<Json<_>>("event")?.0,
        dispatch: row.json_or_default("dispatch")?,
        version: row.converted::<i64, _>("version")?,
    })
}

/// An id in a queue, and when it falls due.
pub(super) fn due<Id: FromStr<Err: Display>>(row: &Row) -> Read<(Id, Timestamp)> {
    let row = Columns { row, what: "row", id_column: "id" };
    Ok((row.text("id")?, row.time("due")?))
}

/// An account in the sweep's queue, and its place there.
pub(super) fn due_account(row: &Row) -> Read<(AccountId, Position)> {
    let row = Columns { row, what: "account", id_column: "id" };
    Ok((row.text("id")?, row.text::<RecordId>("due_grant")?.at(row.time("due_at")?)))
}
