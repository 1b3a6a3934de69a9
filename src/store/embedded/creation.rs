//! Making a table whole or not at all.
//!
//! The engine makes one in several transactions. So a file names the table meanwhile, and whoever
//! finds a name there with no lock on it deletes what a killed process has left.

use std::fs::File;
use std::io::{self, Read, Write};

use dynoxide::Database;
use serde_json::json;

use super::directory::Directory;
use crate::store::StoreError;

const FILE_NAME: &str = "ledger.creating";

pub(super) fn while_creating<T>(
    directory: &Directory,
    table: &str,
    create: impl FnOnce() -> T,
) -> Result<T, StoreError> {
    let noted = |mut file: File| {
        file.lock()?;
        file.set_len(0)?;
        file.write_all(table.as_bytes())?;
        file.sync_all()?;
        let created = create();
        file.set_len(0).map(|()| created)
    };
    noted(directory.open_beside(FILE_NAME)?).map_err(|error| directory.cannot_open(error))
}

pub(super) fn undo_if_cut_short(
    directory: &Directory,
    database: &Database,
) -> Result<(), StoreError> {
    if !directory.0.join(FILE_NAME).metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(());
    }
    let undo = |mut file: File| {
        file.lock()?;
        let mut table = String::new();
        // The process that had the lock has finished its table.
        if file.read_to_string(&mut table)? == 0 {
            return Ok(());
        }
        let request = json!({"TableName": table, "Limit": 1});
        // The process may have died just after it had finished, and another may have used the table.
        let is_unused = match database.scan(serde_json::from_value(request.clone())?) {
            Ok(page) => page.count == 0,
            Err(error) => error.to_string().contains("no such table"),
        };
        if is_unused {
            database.delete_table(serde_json::from_value(request)?).map_err(io::Error::other)?;
        }
        file.set_len(0)
    };
    undo(directory.open_beside(FILE_NAME)?).map_err(|error| directory.cannot_open(error))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::store::dynamodb::{TablePrefix, Tables};
    use crate::store::embedded::{Engine, store_over};
    use crate::testing::TestApp;

    #[tokio::test]
    async fn a_table_that_was_being_made_is_made_again_unless_it_is_in_use() {
        let (directory, prefix) = (tempfile::tempdir().unwrap(), TablePrefix::default());
        let open =
            || store_over(Arc::new(Engine::in_directory(directory.path()).unwrap()), &prefix);
        let cut_short =
            || std::fs::write(directory.path().join(FILE_NAME), Tables::named(&prefix).accounts);
        open().create_tables().await.unwrap();

        cut_short().unwrap();
        assert_eq!(open().has_a_ledger().await, Ok(false));
        open().create_tables().await.unwrap();
        TestApp::on(Arc::new(open())).fund("alice", 5).await;

        cut_short().unwrap();
        assert_eq!(TestApp::on(Arc::new(open())).balance("alice").await, 5);
    }

    #[test]
    fn a_store_opens_while_another_process_is_making_a_table() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Engine::in_directory(folder.path()).map(drop);
        open().unwrap();

        std::thread::scope(|scope| {
            let other = while_creating(&Directory(folder.path().into()), "payonce-events", || {
                let other = scope.spawn(open);
                std::thread::sleep(std::time::Duration::from_millis(300));
                other
            });
            assert_eq!(other.unwrap().join().unwrap(), Ok(()));
        });
    }
}
