//! `payonce revenue`.

use serde_json::json;

use super::{columns, created, json_lines, now};
use crate::support::Sandbox;

#[tokio::test]
async fn revenue_prints_the_same_figures_in_every_form_and_its_journals_balance() {
    let sandbox = Sandbox::new();
    let server = sandbox.start(&["serve"]);
    let api = server.api();
    let credits = |amount: i64| json!({"account": "eve", "amount": amount, "currency": "CREDIT/0"});
    created(&api, "/api/accounts", "eve", json!({"id": "eve", "currency": "CREDIT/0"})).await;
    let mut pack = credits(300);
    (pack["price"], pack["grant"]) =
        (json!({"amount": 1_200, "currency": "EUR", "tax": 200}), json!({}));
    created(&api, "/api/deposits", "pack", pack).await;
    created(&api, "/api/payments", "call", credits(100)).await;
    created(&api, "/api/deposits", "unpriced", credits(5)).await;
    // It is about noon there, so all of that is on one day.
    let hour = jiff::Timestamp::now().as_second() / 3_600 % 24;
    let (zone, now) = (format!("Etc/GMT{:+}", hour - 12), now());
    let today = now.parse::<jiff::Timestamp>().unwrap().in_tz(&zone).unwrap().date();
    let run = |more: &str| {
        let line =
            format!("revenue --from {today} --to {now} --time-zone {zone} --currency EUR {more}");
        sandbox.run(&Vec::from_iter(line.split_whitespace())).expect(0)
    };

    let table = run("");
    assert_eq!(
        table.stdout,
        "currency  opening   sold  recognised  breakage  returned  moved  closing   tax\n\
         EUR          0.00  10.00        3.33      0.00      0.00   0.00     6.67  2.00\n"
    );
    assert!(
        table.stderr.contains("1 deposit(s) in a unit of your own have no price"),
        "{}",
        table.stderr
    );
    let row = json!({"account": "eve", "currency": "EUR", "opening": 0, "sold": 1_000, "recognised": 333,
        "breakage": 0, "returned": 0, "moved": 0, "closing": 667, "tax": 200});
    assert_eq!(json_lines(&run("--json --by account").stdout), [row]);
    assert_eq!(columns(&run("--csv").stdout, &["currency", "sold", "closing"]), ["EUR|10.00|6.67"]);

    let journal = run("--journal --journal-account revenue==Sales").stdout;
    let lines = [
        "Payments Clearing|12.00|",
        "Deferred Revenue||6.67",
        "'=Sales||3.33",
        "Sales Tax Payable||2.00",
    ];
    assert_eq!(
        columns(&journal, &["Journal Date", "Account Name", "Debits", "Credits"]),
        lines.map(|line| format!("{today}|{line}"))
    );
    let journal = run("--journal xero --journal-account clearing=610 --xero-tax-rate None").stdout;
    let lines = columns(&journal, &["*Date", "*AccountCode", "*TaxRate", "*Amount"]);
    assert_eq!(lines[0], format!("{}|610|None|12.00", today.strftime("%-d %b %Y")));
    assert_eq!(columns(&journal, &["*Amount"]), ["12.00", "-6.67", "-3.33", "-2.00"]);
}

#[tokio::test]
async fn show_prints_a_price_in_its_own_currency() {
    let sandbox = Sandbox::new();
    let server = sandbox.start(&["serve"]);
    let pack = json!({"account": "demo", "amount": 300, "currency": "USD",
        "price": {"amount": 1_200, "currency": "JPY", "tax": 200}});
    created(&server.api(), "/api/deposits", "pack", pack).await;

    let shown = sandbox.run(&["show", "pack"]).expect(0).stdout;

    let words = Vec::from_iter(shown.split_whitespace()).join(" ");
    for field in [" amount 3.00 USD", "price_amount 1200 JPY", "price_tax 200 JPY"] {
        assert!(words.contains(field), "{shown}");
    }
}
