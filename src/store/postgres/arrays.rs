//! Many rows as the parameters of one statement: an array for each column, for `unnest`.

use serde::Serialize;
use time::OffsetDateTime;
use tokio_postgres::types::{Json, ToSql, Type};

use super::Statement;
use crate::clock::Timestamp;
use crate::ledger::{Currency, Format, Minor};

/// Each method binds the next parameter, with one value from each row. `None` is NULL.
pub(super) struct Arrays<'a, Row> {
    statement: Statement,
    rows: Vec<&'a Row>,
    /// The statement takes its one row as plain values.
    is_plain: bool,
}

impl<'a, Row> Arrays<'a, Row> {
    pub(super) fn new(sql: &'static str, rows: impl IntoIterator<Item = &'a Row>) -> Self {
        Self { statement: Statement::new(sql), rows: rows.into_iter().collect(), is_plain: false }
    }

    /// Sends `one`, which has the same parameters as plain values, if there is only one row.
    pub(super) fn or_one(
        many: &'static str,
        one: &'static str,
        rows: impl IntoIterator<Item = &'a Row>,
    ) -> Self {
        let rows = Vec::from_iter(rows);
        let is_plain = rows.len() == 1;
        Self { statement: Statement::new(if is_plain { one } else { many }), rows, is_plain }
    }

    /// `None` if there are no rows, and so nothing to send.
    pub(super) fn statement(self) -> Option<Statement> {
        (!self.rows.is_empty()).then_some(self.statement)
    }

    fn column<T>(self, [plain, array]: [Type; 2], value: impl Fn(&'a Row) -> Option<T>) -> Self
    where
        T: ToSql + Send + Sync + 'static,
    {
        let statement = match self.rows.as_slice() {
            [] => self.statement,
            [only] if self.is_plain => self.statement.bind(value(only), plain),
            rows => self.statement.bind(Vec::from_iter(rows.iter().map(|row| value(row))), array),
        };
        Self { statement, ..self }
    }

    pub(super) fn text<T: ToString>(self, value: impl Fn(&'a Row) -> T) -> Self {
        self.text_or_null(|row| Some(value(row)))
    }

    pub(super) fn text_or_null<T: ToString>(self, value: impl Fn(&'a Row) -> Option<T>) -> Self {
        self.column([Type::TEXT, Type::TEXT_ARRAY], |row| value(row).map(|value| value.to_string()))
    }

    pub(super) fn integer(self, value: impl Fn(&'a Row) -> i64) -> Self {
        self.column([Type::INT8, Type::INT8_ARRAY], |row| Some(value(row)))
    }

    pub(super) fn count(self, value: impl Fn(&'a Row) -> u64) -> Self {
        self.integer(|row| value(row).try_into().unwrap_or(i64::MAX))
    }

    pub(super) fn money<T: Into<Option<Minor>>>(self, value: impl Fn(&'a Row) -> T) -> Self {
        self.column([Type::INT8, Type::INT8_ARRAY], |row| value(row).into().map(Minor::get))
    }

    /// Two parameters: the codes and the scales.
    pub(super) fn currency(self, value: impl Fn(&'a Row) -> Option<&'a Currency>) -> Self {
        self.text_or_null(|row| value(row).map(Currency::code))
            .column([Type::INT2, Type::INT2_ARRAY], |row| {
                value(row).map(|it| i16::from(it.scale()))
            })
    }

    pub(super) fn time<T: Into<Option<Timestamp>>>(self, value: impl Fn(&'a Row) -> T) -> Self {
        self.column([Type::TIMESTAMPTZ, Type::TIMESTAMPTZ_ARRAY], |row| {
            value(row).into().map(OffsetDateTime::from)
        })
    }

    pub(super) fn flag<T: Into<Option<bool>>>(self, value: impl Fn(&'a Row) -> T) -> Self {
        self.column([Type::BOOL, Type::BOOL_ARRAY], |row| value(row).into())
    }

    pub(super) fn json<T>(self, value: impl Fn(&'a Row) -> Option<&'a T>) -> Self
    where
        T: Serialize + Clone + std::fmt::Debug + Send + Sync + 'static,
    {
        self.column([Type::JSONB, Type::JSONB_ARRAY], |row| value(row).cloned().map(Json))
    }

    pub(super) fn format<T: Into<Option<Format>>>(self, value: impl Fn(&'a Row) -> T) -> Self {
        self.column([Type::INT8, Type::INT8_ARRAY], |row| {
            value(row).into().map(|it| i64::from(it.number()))
        })
    }
}
