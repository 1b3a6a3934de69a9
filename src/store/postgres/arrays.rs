//! Many rows as the parameters of one statement: an array for each column, for `unnest`.

use serde::Serialize;
use time::OffsetDateTime;
use tokio_postgres::types::{Json, ToSql, Type};

use super::statement::Statement;
use crate::clock::Timestamp;
use crate::ledger::{Currency, Minor};

/// Each method binds the next parameter, with one value from each row. `None` is NULL.
pub(super) struct Arrays<'a, Row> {
    statement: Statement,
    rows: &'a [Row],
}

impl<'a, Row> Arrays<'a, Row> {
    pub(super) fn new(statement: Statement, rows: &'a [Row]) -> Self {
        Self { statement, rows }
    }

    /// Goes on with the columns of other rows.
    pub(super) fn then<Other>(self, rows: &[Other]) -> Arrays<'_, Other> {
        Arrays::new(self.statement, rows)
    }

    pub(super) fn end(self) -> Statement {
        self.statement
    }

    fn column<T>(self, array: Type, value: impl Fn(&'a Row) -> Option<T>) -> Self
    where
        T: ToSql + Send + Sync + 'static,
    {
        let values = Vec::from_iter(self.rows.iter().map(value));
        Self { statement: self.statement.bind(values, array), ..self }
    }

    pub(super) fn text<T: ToString>(self, value: impl Fn(&'a Row) -> T) -> Self {
        self.text_or_null(|row| Some(value(row)))
    }

    pub(super) fn text_or_null<T: ToString>(self, value: impl Fn(&'a Row) -> Option<T>) -> Self {
        self.column(Type::TEXT_ARRAY, |row| value(row).map(|value| value.to_string()))
    }

    pub(super) fn count<T: Into<Option<u64>>>(self, value: impl Fn(&'a Row) -> T) -> Self {
        self.column(Type::INT8_ARRAY, |row| {
            value(row).into().map(|count| i64::try_from(count).unwrap_or(i64::MAX))
        })
    }

    pub(super) fn money<T: Into<Option<Minor>>>(self, value: impl Fn(&'a Row) -> T) -> Self {
        self.column(Type::INT8_ARRAY, |row| value(row).into().map(Minor::get))
    }

    /// Two parameters: the codes and the scales.
    pub(super) fn currency(self, value: impl Fn(&'a Row) -> Option<&'a Currency>) -> Self {
        self.text_or_null(|row| value(row).map(Currency::code))
            .column(Type::INT2_ARRAY, |row| value(row).map(|it| i16::from(it.scale())))
    }

    pub(super) fn time<T: Into<Option<Timestamp>>>(self, value: impl Fn(&'a Row) -> T) -> Self {
        self.column(Type::TIMESTAMPTZ_ARRAY, |row| value(row).into().map(OffsetDateTime::from))
    }

    pub(super) fn flag(self, value: impl Fn(&'a Row) -> bool) -> Self {
        self.column(Type::BOOL_ARRAY, |row| Some(value(row)))
    }

    pub(super) fn json<T>(self, value: impl Fn(&'a Row) -> Option<&'a T>) -> Self
    where
        T: Serialize + Clone + std::fmt::Debug + Send + Sync + 'static,
    {
        self.column(Type::JSONB_ARRAY, |row| value(row).cloned().map(Json))
    }
}
