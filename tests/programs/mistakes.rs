//! Ordinary mistakes, which must not open a real ledger to the wrong key, the wrong user or a web page.

use std::fs;

use serde_json::json;

use crate::support::{Answer, DEV_KEY, KEY, Sandbox, client, usd};

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

fn refusal(sandbox: &Sandbox, more: &[&str]) -> String {
    sandbox.run(&[&SERVE, more].concat()).expect(2).stderr
}

#[tokio::test]
async fn a_store_that_has_been_served_with_a_real_key_never_takes_a_published_one() {
    let sandbox = Sandbox::new();
    sandbox.write("real.json", json!({"api_key": KEY}).to_string());
    drop(sandbox.start(&["serve"]));
    drop(sandbox.start(&["serve", "--settings", "real.json"]));

    assert!(refusal(&sandbox, &[]).contains("not one for development"));
    for option in ["--demo", "--sample"] {
        assert!(sandbox.run(&["init", option]).expect(2).stderr.contains("not for development"));
    }
    let source = json!({"provider": "stripe", "secrets": ["whsec_real", "whsec_local-dev-secret"]});
    for (settings, field) in [
        (json!({"api_key": DEV_KEY}), "`api_key`"),
        (json!({"api_key": "$PAYONCE_API_KEY"}), "`api_key`"),
        (json!({"api_key": KEY, "webhooks": {"cards": source}}), "`webhooks.cards.secrets`"),
    ] {
        sandbox.write("guide.json", settings.to_string());
        assert!(refusal(&sandbox, &["--settings", "guide.json"]).contains(field));
    }
}

#[test]
fn init_makes_a_development_store_live_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--demo"]).expect(0);

    assert!(sandbox.run(&["init"]).expect(0).stdout.contains("now live"));
    assert!(refusal(&sandbox, &[]).contains("not one for development"));
}

#[test]
fn inits_that_start_at_once_all_succeed() {
    for _ in 0..3 {
        let sandbox = Sandbox::new();
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| sandbox.run(&["init"]).expect(0));
            }
        });
        sandbox.run(&["audit"]).expect(0);
    }
}

#[test]
fn a_server_with_settings_makes_no_ledger_and_names_a_damaged_one() {
    let sandbox = Sandbox::with_settings();
    assert!(refusal(&sandbox, &[]).contains("payonce init"));
    assert!(!sandbox.path().join(".payonce").exists());

    sandbox.run(&["init"]).expect(0);
    assert!(refusal(&sandbox, &["--table-prefix", "mistyped"]).contains("`mistyped`"));
    let whole = fs::read(sandbox.path().join(".payonce/ledger.sqlite")).unwrap();
    let overwritten = [&whole[..4_096], &vec![0xff; whole.len() - 4_096]].concat();
    for (contents, cause) in
        [(vec![], "is empty"), (vec![b'x'; 8_192], "no database"), (overwritten, "malformed")]
    {
        sandbox.write(".payonce/ledger.sqlite", contents);
        for command in [&SERVE[..], &["audit"], &["init"]] {
            let said = sandbox.run(command).expect(2).stderr;
            assert!(said.contains("ledger.sqlite") && said.contains(cause), "{said}");
            assert!(!said.contains("DynamoDB") && !said.contains("feature"), "{said}");
        }
    }
}

#[tokio::test]
async fn the_development_key_works_under_no_other_host_and_through_no_proxy() {
    let sandbox = Sandbox::new();
    let server = sandbox.start(&["serve"]);
    for (name, value, status) in [
        ("host", "localhost:3000", 200),
        ("host", "pay.example.com", 401),
        ("host", "localhost.example.com", 401),
        ("x-forwarded-for", "192.0.2.1", 401),
    ] {
        let request = server.api().request("GET", "/api/accounts").header(name, value);
        Answer::to(request).await.unwrap().expect(status);
    }
}

#[tokio::test]
async fn the_local_dynamodb_answers_no_browser() {
    let sandbox = Sandbox::new();
    let engine = sandbox.start(&["dynamodb"]);
    for (name, value, status) in [
        ("accept", "*/*", 200),
        ("origin", "https://example.com", 403),
        ("host", "example.com", 403),
    ] {
        let request =
            client().post(&engine.url).header("x-amz-target", "DynamoDB_20120810.ListTables");
        assert_eq!(request.header(name, value).body("{}").send().await.unwrap().status(), status);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_a_store_or_its_backup() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--demo"]).expect(0);
    // As an earlier release left it.
    let file = sandbox.path().join(".payonce/ledger.sqlite");
    fs::set_permissions(file, fs::Permissions::from_mode(0o644)).unwrap();
    let server = sandbox.start(&["serve"]);
    server.api().post("/api/payments", "k", usd("demo", 1)).await.expect(201);
    sandbox.run(&["copy", "--to", "embedded:backup"]).expect(0);

    for directory in [".payonce", "backup"].map(|name| sandbox.path().join(name)) {
        let files = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path());
        for path in files.chain([directory.clone()]) {
            assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}

#[test]
fn a_move_that_is_refused_creates_no_store() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--demo"]).expect(0);
    sandbox.run(&["copy", "--to", "embedded:backup"]).expect(0);
    sandbox.run(&["move", "--to", "embedded:new"]).expect(0);

    for source in ["embedded:backup", "embedded:.payonce"] {
        sandbox.run(&["move", "--store", source, "--to", "embedded:typo"]).expect(2);
        assert!(!sandbox.path().join("typo").exists());
    }
}

#[test]
fn a_retired_store_is_read_with_a_warning_and_is_not_backed_up() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--demo"]).expect(0);
    sandbox.run(&["move", "--to", "embedded:new"]).expect(0);

    assert!(sandbox.run(&["audit"]).expect(0).stderr.contains("retired"));
    let refused = sandbox.run(&["copy", "--to", "embedded:backup"]).expect(2);
    assert!(refused.stderr.contains("retired"), "{}", refused.stderr);
    assert!(!sandbox.path().join("backup").exists());
}
