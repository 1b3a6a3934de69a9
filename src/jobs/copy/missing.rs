//! Finding the rows that the destination lacks, in an order in which they can be written.
//!
//! A record's account and ancestors go first, so PostgreSQL's foreign keys hold after every commit.

use std::collections::{BTreeMap, BTreeSet};

use super::report::{CopyError, OnSide};
use crate::ledger::Entry;
use crate::service::Rows;
use crate::store::copy::{Row, RowId, Table};

/// Longer than any real chain, such as a refund's leg, the leg that it refunds, and their transfer.
const MOST_GENERATIONS: usize = 16;

/// Adds whatever these rows refer to that the destination lacks too, and puts that first. A store
/// lists records by id, so a child often comes before its parent. And a source that has no
/// snapshots may have opened an account since its accounts were read.
pub(super) async fn with_their_needs(
    mut newest: Vec<Row>,
    source: &Rows,
    destination: &Rows,
) -> Result<Vec<Row>, CopyError> {
    let mut missing = BTreeMap::new();
    for _ in 0..MOST_GENERATIONS {
        let mut needs: BTreeSet<_> = newest.iter().flat_map(needs_of).collect();
        missing.extend(newest.into_iter().map(|row| (row.id(), row)));
        needs.retain(|need| !missing.contains_key(need));
        let present = destination.find(needs.iter().cloned()).await.at_destination()?;
        needs.retain(|need| !present.contains_key(need));
        newest = source.find(needs).await.at_source()?.into_values().collect();
        if newest.is_empty() {
            break;
        }
    }
    let places: Vec<_> = missing.iter().map(|(id, row)| (id.table, depth(row, &missing))).collect();
    let mut placed: Vec<_> = std::iter::zip(places, missing.into_values()).collect();
    placed.sort_by_key(|(place, _)| *place);
    Ok(placed.into_iter().map(|(_, row)| row).collect())
}

/// How many of its ancestors are missing too.
fn depth(row: &Row, missing: &BTreeMap<RowId, Row>) -> usize {
    let parent = |row: &&Row| missing.get(&parent_of(row)?);
    std::iter::successors(parent(&row), parent).take(MOST_GENERATIONS).count()
}

fn parent_of(row: &Row) -> Option<RowId> {
    let Row::Record(record) = row else { return None };
    Some(RowId { table: Table::Records, id: record.entry.parent?.to_string() })
}

fn needs_of(row: &Row) -> Vec<RowId> {
    let Row::Record(record) = row else { return Vec::new() };
    let Entry { movement, counterparty, details, .. } = &record.entry;
    let accounts = [
        movement.as_ref().map(|moved| &moved.account),
        counterparty.as_ref(),
        details.amended.as_ref().map(|amended| &amended.account),
    ];
    let accounts = accounts.into_iter().flatten();
    let accounts = accounts.map(|id| RowId { table: Table::Accounts, id: id.to_string() });
    accounts.chain(parent_of(row)).collect()
}
