//! `payonce report`.

use serde_json::json;

use super::{columns, json_lines, with_a_refunded_payment};
use crate::support::Sandbox;
use crate::support::stores::on_every_store;

async fn a_report_prints_the_same_figures_in_every_form(sandbox: Sandbox) {
    with_a_refunded_payment(&sandbox).await;
    sandbox.write("more.csv", "account,currency,balance\ndemo,USD,100");
    sandbox.run(&["import", "more.csv"]).expect(0);
    let now = super::now();
    let run = |more: &[&str]| {
        sandbox.run(&[&["report", "--from", "2000-01-01", "--to", &now], more].concat()).expect(0)
    };

    let table = sandbox.run(&["report", "--from", "2000-01-01", "--to", "9000-01-01"]).expect(0);
    assert!(table.stderr.contains("the period has not ended"), "{}", table.stderr);
    assert_eq!(
        table.stdout,
        "currency  figure      amount\n\
         USD       opening       0.00\n\
         USD       debit       -12.50\n\
         USD       refund        2.50\n\
         USD       imported   1264.50\n\
         USD       closing    1254.50\n\
         USD       owed       1324.50\n\
         USD       overdrawn   -70.00\n\
         USD       granted       0.00\n"
    );
    let row = json!({"currency": "USD", "group": null, "opening": 0,
        "movements": {"debit": -1_250, "refund": 250, "opening": 126_450},
        "closing": 125_450, "owed": 132_450, "overdrawn": -7_000, "granted": 0});
    assert_eq!(json_lines(&run(&["--json"]).stdout), [row]);

    let names = ["group", "opening", "imported", "debit", "chargeback", "closing", "overdrawn"];
    let mut rows = columns(&run(&["--by", "account", "--csv"]).stdout, &names);
    rows.sort();
    assert_eq!(
        rows,
        [
            "alice|0.00|1234.50|-12.50|0.00|1224.50|0.00",
            "bob|0.00|-70.00|0.00|0.00|-70.00|-70.00",
            "demo|0.00|100.00|0.00|0.00|100.00|0.00"
        ]
    );
    let earlier = sandbox.run(&["report", "--from", "2000-01-01", "--to", "2000-02-01"]).expect(0);
    assert_eq!(earlier.stdout, "No account was open in this period.\n");
}

on_every_store!(a_report_prints_the_same_figures_in_every_form);

#[tokio::test]
async fn a_group_that_a_spreadsheet_would_run_stays_text() {
    let sandbox = Sandbox::new();
    let server = sandbox.start(&["serve"]);
    let account = json!({"id": "eve", "currency": "EUR", "metadata": {"plan": super::HOSTILE}});
    server.api().post("/api/accounts", "unused", account).await.expect(201);

    let report = format!("report --from 2000-01-01 --to {} --by metadata.plan", super::now());
    let run = |form: &str| sandbox.run(&Vec::from_iter(format!("{report}{form}").split(' ')));

    let rows = columns(&run(" --csv").expect(0).stdout, &["currency", "group"]);
    assert_eq!(rows, [r"EUR|'=1+1\u{1b}[2J\u{9b}", "USD|"]);
    assert!(run("").expect(0).stdout.contains(r"=1+1\u{1b}[2J\u{9b}  closing"));
}
