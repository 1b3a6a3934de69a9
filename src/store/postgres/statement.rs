//! A statement and its parameters.
//!
//! Each parameter carries its type, so the statement is parsed, bound and run in one round trip
//! and under no name. A named one lives in a session, and behind a pooler the same name could be
//! another process's statement.

use time::OffsetDateTime;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row};

use crate::clock::Timestamp;
use crate::store::FORMAT;

pub(super) struct Statement {
    sql: &'static str,
    /// `None` for a script, which may be several statements and gives no rows.
    parameters: Option<Vec<(Box<dyn ToSql + Send + Sync>, Type)>>,
}

impl Statement {
    pub(super) fn new(sql: &'static str) -> Self {
        Self { sql, parameters: Some(Vec::new()) }
    }

    pub(super) fn script(sql: &'static str) -> Self {
        Self { sql, parameters: None }
    }

    pub(super) async fn send(self, client: &Client) -> Result<Vec<Row>, Error> {
        let Some(parameters) = &self.parameters else {
            return client.batch_execute(self.sql).await.map(|()| Vec::new());
        };
        let borrowed: Vec<(&(dyn ToSql + Sync), Type)> =
            parameters.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect();
        client.query_typed(self.sql, &borrowed).await
    }

    pub(super) fn bind(mut self, value: impl ToSql + Send + Sync + 'static, kind: Type) -> Self {
        self.parameters.get_or_insert_default().push((Box::new(value), kind));
        self
    }

    pub(super) fn text(self, value: impl ToString) -> Self {
        self.bind(value.to_string(), Type::TEXT)
    }

    /// The id that a list continues after. Every id follows the empty text.
    pub(super) fn after(self, id: Option<impl ToString>) -> Self {
        self.text(id.map(|id| id.to_string()).unwrap_or_default())
    }

    pub(super) fn count(self, count: impl TryInto<i64>) -> Self {
        self.bind(count.try_into().unwrap_or(i64::MAX), Type::INT8)
    }

    pub(super) fn time(self, at: Timestamp) -> Self {
        self.bind(OffsetDateTime::from(at), Type::TIMESTAMPTZ)
    }

    pub(super) fn format(self) -> Self {
        self.count(FORMAT)
    }

    /// One parameter, an array of text.
    pub(super) fn texts(self, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
        self.bind(values, Type::TEXT_ARRAY)
    }
}
