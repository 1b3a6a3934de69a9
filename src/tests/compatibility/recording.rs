//! Records the fixtures of the current format.

#![cfg(feature = "postgres")]

use std::fs;
use std::path::Path;

use serde::Serialize;

use super::story::Story;
use super::{fixture, format_3, on_dynamodb, on_postgres};
use crate::store::FORMAT;
use crate::testing::TestApp;
use crate::testing::postgres::Schema;

/// With `PAYONCE_KEEP_RECORDING` set, the recording becomes the fixtures of a format that has none.
#[tokio::test]
#[ignore = "needs PAYONCE_TEST_POSTGRES and pg_dump"]
async fn a_fresh_recording_carries_on() {
    let recording = tempfile::tempdir().unwrap();
    record_dynamodb(recording.path()).await;
    record_postgres(recording.path()).await;

    format_3::carries_on(on_dynamodb(recording.path()).await).await;
    format_3::carries_on(on_postgres(recording.path()).await).await;

    let kept = fixture(FORMAT, "");
    if std::env::var_os("PAYONCE_KEEP_RECORDING").is_some() && !kept.exists() {
        fs::create_dir(&kept).unwrap();
        for file in fs::read_dir(&recording).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), kept.join(file.file_name())).unwrap();
        }
    }
}

async fn record_dynamodb(folder: &Path) {
    let (app, tap) = TestApp::tapped().await;
    write_lines(&folder.join("dynamodb-requests.jsonl"), Story::told_to(app).await);
    let tables = ["accounts", "payments", "side-rows", "idempotency", "parked", "events"];
    let items = tables.map(|table| tap.items(table).into_iter().map(move |item| (table, item)));
    write_lines(&folder.join("dynamodb.jsonl"), items.into_iter().flatten());
}

async fn record_postgres(folder: &Path) {
    let schema = Schema::applied().await;
    write_lines(&folder.join("postgres-requests.jsonl"), Story::told_to(schema.app()).await);
    let name = schema.sql("SELECT current_schema()").await.remove(0);
    let options = ["--no-owner", "--column-inserts", "--rows-per-insert=100", "--schema", &name];
    let dump = std::process::Command::new("pg_dump").args(options).arg(&schema.url).output();
    let dump = String::from_utf8(dump.unwrap().stdout).unwrap().replace(&format!("{name}."), "");
    // What is left loads into whichever schema is current.
    let framing = ["--", "\\", "SET ", "SELECT pg_catalog.set_config", "CREATE SCHEMA"];
    let kept = |line: &&str| !line.is_empty() && !framing.iter().any(|it| line.starts_with(it));
    write(&folder.join("postgres.sql"), dump.lines().filter(kept).map(str::to_owned));
}

fn write_lines(file: &Path, values: impl IntoIterator<Item = impl Serialize>) {
    write(file, values.into_iter().map(|value| serde_json::to_string(&value).unwrap()));
}

fn write(file: &Path, lines: impl Iterator<Item = String>) {
    fs::write(file, lines.map(|line| line + "\n").collect::<String>()).unwrap();
}
