//! `payonce copy`, and the commands around a backup.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{call_engine, created, imported};
use crate::support::stores::on_every_store;
use crate::support::{Sandbox, usd};

const TO_THE_BACKUP: [&str; 3] = ["copy", "--to", "embedded:backup"];

fn records_in(sandbox: &Sandbox, store: &[&str]) -> Vec<String> {
    let export = sandbox.run(&[&["export", "--json"], store].concat()).expect(0).stdout;
    let mut lines: Vec<_> = export.lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

async fn a_backup_catches_up_and_is_restored_with_its_keys(sandbox: Sandbox) {
    imported(&sandbox);
    let first = sandbox.run(&TO_THE_BACKUP).expect(0);
    assert_eq!(
        first.stdout,
        "rows       source  added  updated  deleted\n\
         accounts        2      2        0        0\n\
         records         2      2        0        0\n\
         changes         0      0        0        0\n\
         side rows       0      0        0        0\n\
         parked          0      0        0        0\n\
         events          0      0        0        0\n\
         Audited 2 account(s) and 2 record(s): the ledger is clean.\n\
         The two ledgers are equal.\n"
    );
    // Where nobody watches, progress is plain lines.
    assert!(first.stderr.contains("verifying\n") && !first.stderr.contains(['\r', '\u{1b}']));

    let server = sandbox.start(&["serve"]);
    let paid = created(&server.api(), "/api/payments", "order-1", usd("alice", 1_250)).await;
    let second = sandbox.run(&[&TO_THE_BACKUP[..], &["--json"]].concat()).expect(0);
    let report: Value = serde_json::from_str(&second.stdout).unwrap();
    assert_eq!(
        (&report["result"], &report["written"]["updated"]["accounts"]),
        (&json!("equal"), &json!(1))
    );

    sandbox.run(&["copy", "--store", "embedded:backup", "--to", "embedded:restored"]).expect(0);
    assert_eq!(records_in(&sandbox, &["--store", "embedded:restored"]), records_in(&sandbox, &[]));
    let too_early =
        sandbox.run(&["serve", "--store", "embedded:restored", "--listen", "127.0.0.1:0"]);
    assert!(too_early.expect(2).stderr.contains("is a copy"));
    let promoted = sandbox.run(&["promote", "--store", "embedded:restored"]).expect(0).stdout;
    assert!(promoted.contains("a copy that was taken at 2"), "{promoted}");
    let restored = sandbox.start(&["serve", "--store", "embedded:restored"]);
    let again = restored.api().post("/api/payments", "order-1", usd("alice", 1_250)).await;
    assert!(again.is_replay() && again.body == paid, "{again:?}");

    let onto_restored = ["copy", "--to", "embedded:restored"];
    assert!(
        sandbox.run(&onto_restored).expect(2).stderr.contains("another payonce is writing to it")
    );
    created(&restored.api(), "/api/payments", "order-2", usd("alice", 1)).await;
    drop(restored);
    let refused = sandbox.run(&onto_restored).expect(2).stderr;
    assert!(refused.contains("the destination has what the source lacks"), "{refused}");
    assert!(!refused.contains("--unlock"), "{refused}");
}

async fn a_move_under_load_loses_no_payment_and_the_old_server_takes_no_more(sandbox: Sandbox) {
    imported(&sandbox);
    let old = sandbox.start(&["serve"]);
    let mut moving = sandbox.payonce(&["move", "--to", "embedded:new"]);
    let mut moving = moving.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut paid = Vec::new();
    for key in (0..).map(|number| format!("order-{number}")) {
        let has_ended = moving.try_wait().unwrap().is_some();
        let status = old.api().post("/api/payments", &key, usd("alice", 1)).await.status;
        paid.extend((status == 201).then_some(key));
        if has_ended {
            assert_eq!(status, 503);
            break;
        }
    }
    assert!(moving.wait().unwrap().success() && !paid.is_empty());

    let new = sandbox.start(&["serve", "--store", "embedded:new"]);
    for key in &paid {
        assert!(new.api().post("/api/payments", key, usd("alice", 1)).await.is_replay(), "{key}");
    }
    assert_eq!(new.api().balance("alice").await, 123_450 - i64::try_from(paid.len()).unwrap());
    assert!(sandbox.run(&["move", "--to", "embedded:new"]).expect(0).stdout.contains("already"));
    assert!(sandbox.run(&["sweep"]).expect(2).stderr.contains("retired"));

    sandbox.run(&["promote"]).expect(0);
    created(&old.api(), "/api/payments", "after", usd("alice", 1)).await;
}

on_every_store!(
    a_backup_catches_up_and_is_restored_with_its_keys,
    a_move_under_load_loses_no_payment_and_the_old_server_takes_no_more,
);

#[test]
fn a_mistaken_store_is_named_and_creates_nothing() {
    let sandbox = Sandbox::with_settings();
    let missing = sandbox.run(&TO_THE_BACKUP).expect(2).stderr;
    assert!(missing.contains("the source: there is no store at embedded:.payonce"), "{missing}");
    sandbox.run(&[&TO_THE_BACKUP[..], &["--unlock"]].concat()).expect(2);
    assert!(!sandbox.path().join("backup").exists());

    sandbox.run(&["init"]).expect(0);
    let itself = sandbox.run(&["copy", "--to", "embedded:./.payonce/"]).expect(2).stderr;
    assert!(itself.contains("are the same ledger"), "{itself}");
    let invalid =
        sandbox.run(&["copy", "--to", "mysql://user:hunter2@127.0.0.1/db"]).expect(2).stderr;
    assert!(invalid.contains("--to must be") && !invalid.contains("hunter2"), "{invalid}");
}

#[tokio::test]
async fn nothing_but_a_copy_opens_an_unfinished_one() {
    let sandbox = Sandbox::with_settings();
    imported(&sandbox);
    // The accounts are copied, and then an unreadable record stops the run.
    let engine = sandbox.start(&["dynamodb", "--data", ".payonce"]);
    let key = json!({"id": {"S": "unreadable"}});
    call_engine(&engine, "PutItem", json!({"TableName": "payonce-payments", "Item": key})).await;
    let sandbox = sandbox.with("AWS_ENDPOINT_URL", &engine.url);
    let to_tables = ["copy", "--to", "dynamodb", "--to-table-prefix", "moved"];
    for copy in [&TO_THE_BACKUP[..], &to_tables] {
        let stopped = sandbox.run(copy).expect(2).stderr;
        assert!(stopped.contains("the source: a stored record"), "{stopped}");
        assert!(stopped.contains("is locked") && stopped.contains("--unlock"), "{stopped}");
    }

    let on_tables = ["--store", "dynamodb", "--table-prefix", "moved"];
    for store in [&["--store", "embedded:backup"][..], &on_tables] {
        for command in ["init", "audit", "export", "sweep"] {
            let refused = sandbox.run(&[&[command], store].concat()).expect(2).stderr;
            assert!(refused.contains("holds an unfinished copy"), "{command}: {refused}");
        }
    }
    let serve = ["serve", "--store", "embedded:backup", "--listen", "127.0.0.1:0"];
    assert!(sandbox.run(&serve).expect(2).stderr.contains("holds an unfinished copy"));
    let mut sweeper = sandbox.command(env!("CARGO_BIN_EXE_payonce-sweeper"));
    sweeper.env("AWS_LAMBDA_RUNTIME_API", "127.0.0.1:9").env("PAYONCE_TABLE_PREFIX", "moved");
    let logged = String::from_utf8(sweeper.output().unwrap().stdout).unwrap();
    assert!(logged.contains("holds an unfinished copy"), "{logged}");

    let unlocked = sandbox.run(&[&TO_THE_BACKUP[..], &["--unlock"]].concat()).expect(0).stdout;
    assert!(unlocked.contains("is unlocked"), "{unlocked}");
    sandbox.run(&["audit", "--store", "embedded:backup"]).expect(1);

    call_engine(&engine, "DeleteItem", json!({"TableName": "payonce-payments", "Key": key})).await;
    sandbox.run(&to_tables).expect(0);
    assert_eq!(records_in(&sandbox, &on_tables), records_in(&sandbox, &[]));
    let itself = ["copy", "--store", "dynamodb", "--to", "dynamodb"];
    assert!(sandbox.run(&itself).expect(2).stderr.contains("are the same ledger"));
}

#[cfg(feature = "postgres")]
mod to_postgres {
    use super::*;
    use crate::support::stores::Schema;

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn the_schema_is_created_and_another_url_of_the_source_is_recognised() {
        let (sandbox, schema) = (Sandbox::with_settings(), Schema::empty().await);
        imported(&sandbox);
        let store = ["--store", schema.url.as_str()];

        sandbox.run(&["copy", "--to", &schema.url]).expect(0);

        assert_eq!(records_in(&sandbox, &store), records_in(&sandbox, &[]));
        let alias = format!("{}&pool_size=1", schema.url);
        let itself = sandbox.run(&["copy", "--store", &schema.url, "--to", &alias]).expect(2);
        assert!(itself.stderr.contains("are the same ledger"), "{}", itself.stderr);
        sandbox.run(&["copy", "--store", &alias, "--to", "embedded:backup"]).expect(0);

        schema.sql("UPDATE payonce_copy SET receipt = replace(receipt, 'true', 'false')").await;
        let refused = sandbox.run(&[&["sweep"], &store[..]].concat()).expect(2).stderr;
        assert!(refused.contains("holds an unfinished copy"), "{refused}");
    }
}

#[cfg(unix)]
mod read_only {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    use std::path::Path;

    use super::*;

    const NOBODY: u32 = 65_534;
    /// It has characters that mean something in SQLite's URIs.
    const DIRECTORY: &str = "100% #1?";

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    /// Makes a read-only store from these files of the sandbox's own, and runs the commands on it.
    fn read_with(sandbox: &Sandbox, files: &[&str], commands: &[&str]) -> Vec<String> {
        let (store, program) = (sandbox.path().join(DIRECTORY), sandbox.path().join("payonce"));
        fs::create_dir(&store).unwrap();
        for name in files {
            fs::copy(sandbox.path().join(".payonce").join(name), store.join(name)).unwrap();
            set_mode(&store.join(name), 0o444);
        }
        set_mode(&store, 0o555);
        // Root may write anywhere, so it becomes nobody, who may not reach the build directory.
        let is_root = fs::metadata(sandbox.path()).unwrap().uid() == 0;
        let built = env!("CARGO_BIN_EXE_payonce");
        fs::hard_link(built, &program).or_else(|_| fs::copy(built, &program).map(drop)).unwrap();
        set_mode(sandbox.path(), 0o777);

        let run = |arguments: &&str| {
            let mut command = sandbox.command(program.to_str().unwrap());
            command.args(arguments.split(' ')).args(["--store", &format!("embedded:{DIRECTORY}")]);
            if is_root {
                command.uid(NOBODY).gid(NOBODY);
            }
            let output = command.output().unwrap();
            let printed = if output.status.success() { output.stdout } else { output.stderr };
            format!("{:?} {}", output.status.code(), String::from_utf8(printed).unwrap())
        };
        let printed = commands.iter().map(run).collect();
        assert_eq!(fs::read_dir(&store).unwrap().count(), files.len());
        set_mode(&store, 0o755);
        printed
    }

    #[test]
    fn every_command_that_only_reads_opens_it() {
        let sandbox = Sandbox::with_settings();
        imported(&sandbox);
        let commands = [
            "audit",
            "export",
            "statement alice",
            "show open:alice",
            "report --from 2020-01-01 --to 2020-02-01",
            "parked list",
            "events list",
            "copy --to embedded:restored",
            "sweep",
        ];

        let mut printed = read_with(&sandbox, &["ledger.sqlite"], &commands);

        assert!(printed.pop().unwrap().contains("Permission denied"));
        assert!(printed.iter().all(|printed| printed.starts_with("Some(0)")), "{printed:#?}");
        assert_eq!(
            records_in(&sandbox, &["--store", "embedded:restored"]),
            records_in(&sandbox, &[])
        );
    }

    #[tokio::test]
    async fn a_payment_that_is_only_in_the_log_of_a_killed_server_is_read() {
        for files in [
            &["ledger.sqlite", "ledger.sqlite-wal"][..],
            &["ledger.sqlite", "ledger.sqlite-wal", "ledger.sqlite-shm"],
        ] {
            let sandbox = Sandbox::with_settings();
            imported(&sandbox);
            let server = sandbox.start(&["serve"]);
            created(&server.api(), "/api/payments", "order-1", usd("alice", 1_250)).await;
            drop(server);

            let printed = read_with(&sandbox, files, &["export", "copy --to embedded:restored"]);

            assert!(printed[0].contains("order-1"), "{printed:?}");
            assert!(printed[1].contains("3 record(s): the ledger is clean"), "{printed:?}");
        }
    }
}
