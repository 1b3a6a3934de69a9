//! Adding up a stretch of an account's history in the database.

use tokio_postgres::Row;
use tokio_postgres::types::{FromSqlOwned, Type};

use super::pool::PostgresStore;
use super::positions::of_history;
use super::sql;
use crate::clock::Timestamp;
use crate::ledger::{Dimension, Group, Grouping, MetadataKey, Position, RecordId, Total};
use crate::store::{History, Page, StoreError};

/// Few enough to read from a cold disk within a call's second. Tests get short stretches, so that
/// each of them crosses a few.
const RECORDS_PER_STRETCH: usize = if cfg!(test) { 7 } else { 5_000 };
/// From 1970 until after 2150.
const MOST_CLOCK_CHANGES: usize = 400;

impl PostgresStore {
    pub(super) async fn add_up(
        &self,
        history: &History,
        by: &Grouping,
        after: Option<Position>,
    ) -> Result<Page<(Group, Total), Position>, StoreError> {
        let Some(positions) = history.remaining(after) else {
            return Ok(Page::empty());
        };
        // The query needs the first offset even if it uses no date.
        let most_offsets = if by.has_dates() { MOST_CLOCK_CHANGES } else { 1 };
        let offsets = by.zone.offsets_from(positions.start().at).take(most_offsets);
        let (changes, offsets): (Vec<_>, Vec<_>) = offsets
            .map(|(at, seconds)| (time::OffsetDateTime::from(at), i64::from(seconds)))
            .unzip();
        let mut query =
            of_history(sql::TOTALS, &history.account, positions).count(RECORDS_PER_STRETCH);
        for dimension in [Dimension::Day, Dimension::Month, Dimension::Kind] {
            query = query.bind(by.dimensions().contains(&dimension), Type::BOOL);
        }
        let query = query
            .texts(by.metadata_keys().map(MetadataKey::as_str))
            .texts(by.spender_types())
            .bind(changes, Type::TIMESTAMPTZ_ARRAY)
            .bind(offsets, Type::INT8_ARRAY);
        let rows = self.run(sql::BEGIN_READ, query).await?;

        let next = rows.first().map(end_of_full_stretch).transpose()?.flatten();
        let items = rows.iter().filter_map(|row| total_in(row, by).transpose());
        Ok(Page { items: items.collect::<Result<_, _>>()?, next })
    }
}

/// `None` if the stretch was short, and so was the last.
fn end_of_full_stretch(row: &Row) -> Result<Option<Position>, StoreError> {
    let format = get::<i16>(row, "format")?.try_into().map_err(unreadable)?;
    StoreError::check_format("record", format)?;
    let id: RecordId = get::<String>(row, "last_id")?.parse().map_err(unreadable)?;
    let at = Timestamp::from(get::<time::OffsetDateTime>(row, "last_at")?);
    let is_full = usize::try_from(get::<i64>(row, "records")?) == Ok(RECORDS_PER_STRETCH);
    Ok(is_full.then(|| id.at(at)))
}

/// `None` in the one row of a stretch in which nothing changed the balance.
fn total_in(row: &Row, by: &Grouping) -> Result<Option<(Group, Total)>, StoreError> {
    let Some(count) = get::<Option<i64>>(row, "count")? else { return Ok(None) };
    let mut metadata = get::<Vec<Option<String>>>(row, "metadata")?.into_iter();
    let mut spenders = get::<Vec<Option<String>>>(row, "spenders")?.into_iter();
    let value = |dimension: &Dimension| match dimension {
        Dimension::Day => get(row, "day"),
        Dimension::Month => get(row, "month"),
        Dimension::Kind => get(row, "kind"),
        Dimension::Metadata(_) => Ok(metadata.next().flatten()),
        Dimension::Spender(_) => Ok(spenders.next().flatten()),
    };
    let group = by.dimensions().iter().map(value).collect::<Result<_, _>>()?;
    let balance_change = get::<String>(row, "balance_change")?.parse().map_err(unreadable)?;
    Ok(Some((group, Total { count: count.unsigned_abs(), balance_change })))
}

fn get<T: FromSqlOwned>(row: &Row, column: &str) -> Result<T, StoreError> {
    row.try_get(column).map_err(unreadable)
}

fn unreadable(cause: impl std::fmt::Display) -> StoreError {
    StoreError::unreadable("total", cause)
}
