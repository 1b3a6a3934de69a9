//! `import`, `statement`, `export`, `report`, `revenue`, `show`, `audit` and `sweep`, as an operator runs them.

mod copy;
mod grants;
mod report;
mod revenue;
mod splits;

use std::fs::File;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::stores::on_every_store;
use crate::support::{Answer, Api, Sandbox, Server, client, usd};

const BALANCES: &str =
    "Balances\r\nAccount;Currency;Balance\r\nalice;USD;1.234,50\r\nbob;USD;-70\r\n";
const HOSTILE: &str = "=1+1\u{1b}[2J\u{9b}";

/// As the end of a period. Only the first command after it waits for the period to settle.
fn now() -> String {
    jiff::Timestamp::now().to_string()
}

fn imported(sandbox: &Sandbox) {
    sandbox.run(&["init"]).expect(0);
    sandbox.write("balances.csv", BALANCES);
    sandbox.run(&["import", "balances.csv"]).expect(0);
}

/// Retries as a client should, since a loaded machine can outlast a request's budget.
async fn created(api: &Api, path: &str, key: &str, body: Value) -> Value {
    for _ in 0..10 {
        let answer = api.post(path, key, body.clone()).await;
        if ![409, 503].contains(&answer.status) {
            return answer.expect(201).body;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    panic!("{key} never settled");
}

/// Alice pays 12.50 under the key `@sum`, and gets 2.50 back. Returns the payment's id.
async fn with_a_refunded_payment(sandbox: &Sandbox) -> String {
    imported(sandbox);
    let server = sandbox.start(&["serve"]);
    let mut payment = usd("alice", 1_250);
    payment["description"] = HOSTILE.into();
    let paid = created(&server.api(), "/api/payments", "@sum", payment).await;
    let id = paid["id"].as_str().unwrap().to_owned();
    let refunds = format!("/api/payments/{id}/refunds");
    created(&server.api(), &refunds, "refund-1", json!({"amount": 250})).await;
    id
}

/// The named columns of each row.
fn columns(csv: &str, names: &[&str]) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let header = reader.headers().unwrap().clone();
    let place = |name: &&str| header.iter().position(|heading| heading == *name).unwrap();
    let pick = |row: csv::StringRecord| {
        names.iter().map(|name| &row[place(name)]).collect::<Vec<_>>().join("|")
    };
    reader.records().map(|row| pick(row.unwrap())).collect()
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Calls a `payonce dynamodb` directly, as an operator's console would.
async fn call_engine(engine: &Server, operation: &str, body: Value) {
    let signature = "AWS4-HMAC-SHA256 Credential=local/20260101/us-east-1/dynamodb/aws4_request, \
                     SignedHeaders=host, Signature=0";
    let request = client()
        .post(&engine.url)
        .header("authorization", signature)
        .header("x-amz-date", "20260101T000000Z")
        .header("x-amz-target", format!("DynamoDB_20120810.{operation}"))
        .header("content-type", "application/x-amz-json-1.0");
    Answer::to(request.body(body.to_string())).await.unwrap().expect(200);
}

/// The exit status and standard error, when nobody reads standard output.
fn run_into_a_closed_pipe(sandbox: &Sandbox, arguments: &[&str]) -> (Option<i32>, String) {
    let (_, writer) = std::io::pipe().unwrap();
    let output = sandbox.payonce(arguments).stdout(writer).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

async fn an_import_writes_nothing_on_a_dry_run_or_a_fault_and_nothing_twice(sandbox: Sandbox) {
    sandbox.run(&["init"]).expect(0);
    sandbox.write("balances.csv", format!("{BALANCES}carol;USD;1,234\r\n\u{1b}c;USD;1\r\n"));
    let refused = sandbox.run(&["import", "balances.csv"]).expect(1).stderr;
    assert!(refused.contains("balances.csv: line 5: the balance `1,234`"), "{refused}");
    assert!(refused.contains(r"line 6: the account `\u{1b}c`"), "{refused}");

    sandbox.write("balances.csv", format!("{BALANCES}carol;USD;1,234\r\n"));
    let import = ["import", "balances.csv", "--decimal-mark", "."];
    assert_eq!(
        sandbox.run(&[&import[..], &["--dry-run"]].concat()).expect(0).stdout,
        "currency  accounts  balance\n\
         USD              3  2398.50\n\
         Would open 3 account(s); 0 imported before. Nothing was written.\n"
    );
    assert_eq!(sandbox.run(&["export", "--json"]).expect(0).stdout, "");

    assert!(sandbox.run(&import).expect(0).stdout.contains("Opened 3 account(s); 0 imported"));
    assert!(sandbox.run(&import).expect(0).stdout.contains("Opened 0 account(s); 3 imported"));
    assert_eq!(
        sandbox.run(&["audit"]).expect(0).stdout,
        "Audited 3 account(s) and 3 record(s): the ledger is clean.\n"
    );
}

async fn statements_and_exports_keep_text_as_text_and_sums_as_numbers(sandbox: Sandbox) {
    with_a_refunded_payment(&sandbox).await;
    let run = |arguments: &[&str]| {
        let printed = sandbox.run(arguments).expect(0).stdout;
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
        printed
    };

    let names = ["kind", "balance_change", "balance", "idempotency_key", "description"];
    assert_eq!(
        columns(&run(&["statement", "alice", "--csv"]), &names),
        [
            "opening_balance|0.00|0.00||",
            "opening|1234.50|1234.50|open:alice|",
            r"debit|-12.50|1222.00|'@sum|'=1+1\u{1b}[2J\u{9b}",
            "refund|2.50|1224.50|refund-1|",
            "closing_balance|0.00|1224.50||",
        ]
    );
    assert!(run(&["statement", "alice"]).contains("-12.50  1222.00"));
    let quiet = run(&[
        "statement",
        "alice",
        "--csv",
        "--from",
        "2999-01-01",
        "--time-zone",
        "Asia/Kolkata",
    ]);
    assert_eq!(
        columns(&quiet, &["created_at", "kind", "balance"]),
        ["opening", "closing"].map(|end| format!("2998-12-31T18:30:00.000Z|{end}_balance|1224.50"))
    );
    let line = &json_lines(&run(&["statement", "alice", "--json"]))[2];
    assert_eq!((&line["balance"], &line["description"]), (&json!(122_200), &json!(HOSTILE)));

    let names = ["account", "balance_change", "balance_change_major", "idempotency_key"];
    let exported = columns(&run(&["export", "--from", "2000-01-01"]), &names);
    for row in ["alice|-1250|-12.50|'@sum", "bob|-7000|-70.00|open:bob"] {
        assert!(exported.contains(&row.to_owned()), "{exported:?}");
    }
    assert_eq!(run(&["export", "--to", "2000-01-01"]).lines().count(), 1);

    let (header, records) = (run(&["export"]), json_lines(&run(&["export", "--json"])));
    let header: Vec<_> = header.lines().next().unwrap().split(',').collect();
    assert_eq!(records.len(), exported.len());
    assert!(records[0].as_object().unwrap().keys().all(|field| header.contains(&field.as_str())));
}

async fn show_finds_a_record_by_its_id_or_its_key(sandbox: Sandbox) {
    let id = with_a_refunded_payment(&sandbox).await;

    let shown = sandbox.run(&["show", "@sum"]).expect(0).stdout;
    assert_eq!(shown, sandbox.run(&["show", &id]).expect(0).stdout);
    for part in [&id, "12.50 USD", r"=1+1\u{1b}[2J", "\nchild "] {
        assert!(shown.contains(part), "{shown}");
    }
    let refund = &json_lines(&sandbox.run(&["show", "refund-1", "--json"]).expect(0).stdout)[0];
    assert_eq!((&refund["payment"]["amount"], &refund["parent"]["id"]), (&json!(250), &json!(id)));
    assert!(sandbox.run(&["show", "open:bob"]).expect(0).stdout.contains("-70.00 USD"));

    let missing = sandbox.run(&["show", "@sum", "--key-space", "shop"]).expect(1);
    assert!(missing.stderr.contains("No record matches `@sum` in api:shop."), "{}", missing.stderr);
}

async fn sweep_releases_a_hold_that_has_expired(sandbox: Sandbox) {
    imported(&sandbox);
    let server = sandbox.start(&["serve"]);
    let mut hold = usd("alice", 500);
    hold["expires_in"] = 3.into();
    created(&server.api(), "/api/holds", "ride-1", hold).await;
    drop(server);
    tokio::time::sleep(Duration::from_secs(3)).await;

    let report = json_lines(&sandbox.run(&["sweep", "--json"]).expect(0).stdout);

    assert_eq!(report[0]["holds_expired"], 1);
    let hold = json_lines(&sandbox.run(&["show", "ride-1", "--json"]).expect(0).stdout);
    assert_eq!(hold[0]["payment"]["status"], "expired");
    assert!(sandbox.run(&["sweep"]).expect(0).stdout.contains("holds expired"));
}

on_every_store!(
    an_import_writes_nothing_on_a_dry_run_or_a_fault_and_nothing_twice,
    statements_and_exports_keep_text_as_text_and_sums_as_numbers,
    show_finds_a_record_by_its_id_or_its_key,
    sweep_releases_a_hold_that_has_expired,
);

#[tokio::test]
async fn show_looks_in_every_key_space_that_the_settings_name() {
    let sandbox = Sandbox::with_settings();
    imported(&sandbox);
    let shop = json!({"keys": [crate::support::KEY], "allow": ["pay"], "key_space": "shop"});
    sandbox.write("settings.json", json!({"clients": {"shop": shop}}).to_string());
    let server = sandbox.start(&["serve", "--settings", "settings.json"]);
    created(&server.api(), "/api/payments", "order-1", usd("alice", 1)).await;

    sandbox.run(&["show", "order-1"]).expect(1);
    for option in ["--settings=settings.json", "--key-space=shop", "--key-space=api:shop"] {
        assert!(sandbox.run(&["show", "order-1", option]).expect(0).stdout.contains("api:shop"));
    }
}

#[tokio::test]
async fn a_providers_id_finds_its_record_and_reaches_the_export() {
    let sandbox = Sandbox::with_settings();
    // A payment from before an import would be parked, so this account is not from one.
    sandbox.run(&["init"]).expect(0);
    let source = json!({"provider": "stripe", "secrets": ["whsec_test"]});
    let settings = json!({"api_key": crate::support::KEY, "webhooks": {"cards": source}});
    sandbox.write("settings.json", settings.to_string());
    let intent = json!({"id": "pi_1", "amount_received": 900, "currency": "usd",
        "metadata": {"account": "bob"}});
    let event = json!({"id": "evt_1", "type": "payment_intent.succeeded", "livemode": true,
        "created": 1_700_000_000, "data": {"object": intent}});
    sandbox.write("event.json", event.to_string());
    let server = sandbox.start(&["serve", "--settings=settings.json"]);
    created(&server.api(), "/api/accounts", "unused", json!({"id": "bob", "currency": "USD"}))
        .await;
    let send = [
        "webhook",
        "send",
        "cards",
        "event.json",
        "--settings=settings.json",
        "--url",
        &server.url,
    ];
    assert!((0..10).any(|_| sandbox.run(&send).code == Some(0)), "{}", server.log());

    let shown = sandbox.run(&["show", "pi_1"]).expect(0).stdout;
    assert!(shown.contains("paid:pi_1") && shown.contains("9.00 USD"), "{shown}");
    sandbox.run(&["show", "pi_1", "--key-space=provider:stripe"]).expect(0);
    sandbox.run(&["show", "pi_1", "--key-space=provider:adyen"]).expect(1);
    let names = ["provider_id", "provider_amount", "provider_currency", "occurred_at"];
    let exported = columns(&sandbox.run(&["export"]).expect(0).stdout, &names);
    assert!(exported.contains(&"pi_1|900|USD|2023-11-14T22:13:20.000Z".to_owned()), "{exported:?}");
    for (time, rows) in [("created", 0), ("occurred", 1)] {
        let exported = sandbox.run(&["export", "--to=2023-12-01", "--time", time, "--json"]);
        assert_eq!(exported.expect(0).stdout.lines().count(), rows);
    }
}

#[test]
fn an_import_names_what_it_ignores_and_groups_its_faults() {
    let sandbox = Sandbox::with_settings();
    sandbox.run(&["init"]).expect(0);
    let rows = String::from_iter((0..50).map(|number| format!("a{number};USD;1,234;no\n")));
    sandbox.write("balances.csv", format!("account;currency;balance;VIP\n{rows}"));
    let import = |option| sandbox.run(&["import", "balances.csv", option]);

    let brief = import("--dry-run").expect(1).stderr;
    assert!(brief.contains("45 more of that kind") && brief.contains("has 50 fault(s)"), "{brief}");
    assert_eq!(import("--all-faults").expect(1).stderr.matches("in two ways").count(), 50);
    let imported = import("--decimal-mark=.").expect(0).stderr;
    assert!(imported.contains("these columns are ignored: `VIP`"), "{imported}");
}

#[tokio::test]
async fn a_discrepancy_exits_1_even_when_nobody_reads_the_report() {
    let sandbox = Sandbox::with_settings();
    let engine = sandbox.start(&["dynamodb"]);
    let sandbox =
        sandbox.with("PAYONCE_STORE", "dynamodb").with("AWS_ENDPOINT_URL_DYNAMODB", &engine.url);
    imported(&sandbox);
    let bob = json!({"TableName": "payonce-accounts", "Key": {"id": {"S": "bob"}}});
    call_engine(&engine, "DeleteItem", bob).await;

    let report = sandbox.run(&["audit"]).expect(1).stdout;
    assert!(report.contains("\nbob ") && report.ends_with("1 discrepancy.\n"), "{report}");
    let report = json_lines(&sandbox.run(&["audit", "--json"]).expect(1).stdout);
    assert_eq!(report[0]["discrepancies"][0]["account"], "bob");
    assert_eq!(run_into_a_closed_pipe(&sandbox, &["audit"]).0, Some(1));
}

#[test]
fn a_closed_pipe_ends_every_command_cleanly() {
    let sandbox = Sandbox::with_settings();
    imported(&sandbox);
    // More than any buffer holds, so that the pipe breaks in the middle of the export.
    let rows: String = (0..100).map(|number| format!("{number:0100},USD,1\n")).collect();
    sandbox.write("more.csv", format!("account,currency,balance\n{rows}"));

    for command in [
        "import more.csv",
        "export",
        "export --json",
        "statement bob",
        "statement bob --csv",
        "report --from 2000-01-01 --to 2001-01-01 --by account --csv",
        "revenue --from 2000-01-01 --to 2001-01-01 --journal",
        "show open:bob",
        "audit",
        "sweep",
    ] {
        let arguments: Vec<_> = command.split(' ').collect();
        let (code, stderr) = run_into_a_closed_pipe(&sandbox, &arguments);
        assert!(code == Some(0) && !stderr.contains("error"), "{command}: {code:?} {stderr}");
    }
}

#[test]
fn no_job_creates_a_store_and_each_has_an_example() {
    let sandbox = Sandbox::with_settings();
    sandbox.write("balances.csv", BALANCES);
    let report = "report --from 2026-12-01 --to 2027-01-01";
    let revenue = report.replace("report", "revenue");
    for command in [
        "audit",
        "export",
        report,
        &revenue,
        "import balances.csv",
        "show x",
        "statement x",
        "sweep",
    ] {
        let arguments: Vec<_> = command.split(' ').collect();
        assert!(sandbox.run(&arguments).expect(2).stderr.contains("payonce init"));
        let help = sandbox.run(&[arguments[0], "--help"]).expect(0).stdout;
        assert!(help.contains(&format!("Example:\n  payonce {}", arguments[0])), "{help}");
    }
    assert!(!sandbox.path().join(".payonce").exists());
}

#[test]
fn bad_arguments_are_refused_with_their_cause() {
    let sandbox = Sandbox::with_settings();
    imported(&sandbox);
    File::create(sandbox.path().join("huge.csv")).unwrap().set_len(1 << 30).unwrap();
    let cases = [
        ("import huge.csv", 1, "larger than 256 MiB"),
        ("import absent.csv", 2, "cannot read absent.csv"),
        ("import balances.csv --decimal-mark ;", 2, "must be . or ,"),
        ("export --from 25/12/2026", 2, "must be a date such as"),
        ("export --from 2026-12-25 --to 2026-12-25", 2, "--to must be later"),
        ("export --time paid", 2, "must be one of: created, occurred"),
        ("report --from 2026-12-25", 2, "--to <DATE>"),
        ("report --from 2026-12-25 --to 2026-12-25", 2, "--to must be later"),
        ("report --from 2026-12-01 --to 2027-01-01 --by kind", 2, "must be account or metadata"),
        ("export --time-zone CET+1", 2, "must be an IANA time zone"),
        ("revenue --from 2026-12-01 --to 2027-01-01 --journal xero", 2, "--currency"),
        ("revenue --from 2026-12-01 --to 2027-01-01 --journal --csv", 2, "cannot be used with"),
        (
            "revenue --from 2026-12-01 --to 2027-01-01 --journal --journal-account sales=1",
            2,
            "must be one of",
        ),
        ("statement nobody", 2, "there is no account `nobody`"),
    ];
    for (command, code, cause) in cases {
        let refused = sandbox.run(&command.split(' ').collect::<Vec<_>>()).expect(code);
        assert!(refused.stderr.contains(cause) && refused.stdout.is_empty(), "{}", refused.stderr);
    }
}
