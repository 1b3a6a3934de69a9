//! Guards of the PostgreSQL store, which a history can take out of the schema's functions.

use crate::testing::postgres::Schema;

#[derive(Clone, Copy, Debug)]
pub(super) enum Guard {
    /// An account is written only if it is as it was read. Without it, a record is planned on a stale
    /// account, which breaks `Balanced` or a promise about whatever else the row held.
    AccountVersion,
    /// A commit waits for the disk, whatever the database's default. Without it, a crash loses an
    /// outcome and its key pays again, which breaks `Once`.
    Durability,
}

impl Guard {
    pub(super) async fn remove_from(self, url: &str) {
        let (function, old, new) = match self {
            Self::AccountVersion => (
                "payonce_commit",
                "(SELECT version FROM accounts WHERE id = was.id)",
                "was.version",
            ),
            Self::Durability => ("payonce_wait_for_disk", "commit = on", "commit = off"),
        };
        let database = Schema::at(url).await;
        let definition = format!("SELECT pg_get_functiondef('{function}'::regproc)");
        let definition = database.sql(&definition).await.remove(0);
        assert!(definition.contains(old), "{function} no longer has this guard");
        let without = definition.replace(old, new);
        database.sql(&format!("SET synchronous_commit = on; {without}")).await;
    }
}
