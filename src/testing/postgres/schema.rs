//! A schema for one test. The tests of the programs use this file too, so it imports no `crate`.

use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

/// A throwaway server, as `postgres://USER@HOST:PORT/DATABASE`. Tests leave their schemas in it.
const SERVER: &str = "PAYONCE_TEST_POSTGRES";

pub(crate) struct Schema {
    /// A value for `PAYONCE_STORE`.
    pub(crate) url: String,
    /// An operator's session, behind the store's back.
    pub(crate) client: Client,
}

impl Schema {
    pub(crate) async fn empty() -> Self {
        let server = std::env::var(SERVER)
            .unwrap_or_else(|_| panic!("{SERVER} names no server; run `.ci/run postgres`"));
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        let url = format!("{server}?options=-csearch_path%3D{name}&application_name={name}");
        let schema = Self::at(&url).await;
        schema.sql(&format!("CREATE SCHEMA {name}")).await;
        schema
    }

    /// A new session.
    pub(crate) async fn at(url: &str) -> Self {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
        tokio::spawn(connection);
        Self { url: url.to_owned(), client }
    }

    /// The first column of every row, as text.
    pub(crate) async fn sql(&self, sql: &str) -> Vec<String> {
        let replies = self.client.simple_query(sql).await;
        let replies = replies.unwrap_or_else(|error| panic!("{sql}: {error:?}"));
        let first_column = |reply| match reply {
            SimpleQueryMessage::Row(row) => Some(row.get(0).unwrap_or("NULL").to_owned()),
            _ => None,
        };
        replies.into_iter().filter_map(first_column).collect()
    }
}
