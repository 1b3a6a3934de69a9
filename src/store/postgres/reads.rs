//! Reading rows by their keys.

use tokio_postgres::Row;

use super::arrays::Arrays;
use super::statement::Statement;
use super::{rows, sql};
use crate::ledger::{ReadSet, RowKey, SideKey, Versioned};
use crate::store::StoreError;

type Reader = fn(&Row) -> Result<Versioned, StoreError>;

/// The queries for some keys, one for each table that has any.
pub(super) struct Reads<'a> {
    keys: &'a [RowKey],
    readers: Vec<Reader>,
}

impl<'a> Reads<'a> {
    pub(super) fn of(keys: &'a [RowKey]) -> (Self, Vec<Statement>) {
        let (mut accounts, mut records, mut side_keys) = (Vec::new(), Vec::new(), Vec::new());
        for key in keys {
            match key {
                RowKey::Account(id) => accounts.push(id),
                RowKey::Record(id) => records.push(id),
                RowKey::Side(key) => side_keys.push(key),
            }
        }
        let mut queries: Vec<(Reader, Statement)> = Vec::new();
        if !accounts.is_empty() {
            let query = Statement::new(sql::SOME_ACCOUNTS).texts(accounts);
            queries.push((|row| rows::account(row).map(Versioned::from), query));
        }
        if !records.is_empty() {
            let query = Statement::new(sql::SOME_RECORDS).texts(records);
            queries.push((|row| rows::record(row).map(Versioned::from), query));
        }
        if !side_keys.is_empty() {
            let query = some_side_rows(&side_keys);
            queries.push((|row| rows::side_row(row).map(Versioned::from), query));
        }
        let (readers, statements) = queries.into_iter().unzip();
        (Self { keys, readers }, statements)
    }

    /// `replies` are those of its statements.
    pub(super) fn read(self, replies: &[Vec<Row>]) -> Result<ReadSet, StoreError> {
        let of_tables = std::iter::zip(self.readers, replies);
        let found = of_tables.flat_map(|(read, rows)| rows.iter().map(read));
        Ok(ReadSet::of(self.keys, found.collect::<Result<Vec<_>, _>>()?))
    }
}

pub(super) fn some_side_rows(keys: &[&SideKey]) -> Statement {
    Arrays::new(Statement::new(sql::SOME_SIDE_ROWS), keys)
        .text(|key| &key.partition)
        .text(|key| &key.sort)
        .end()
}

/// It lacks only its last parameter, the limit.
pub(super) fn side_rows_after(after: Option<&SideKey>) -> Statement {
    let (partition, sort) = after.map(|key| (&key.partition, &key.sort)).unzip();
    Statement::new(sql::ALL_SIDE_ROWS).after(partition).after(sort)
}
