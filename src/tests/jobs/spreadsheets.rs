//! What spreadsheets and exports do to a file of balances.

use crate::jobs::import::{Reading, Sheet, plan};
use crate::testing::{TestApp, on_every_store};

const AS_WRITTEN: Reading = Reading { mark: None, is_as_written: true };

fn read(rows: &str, reading: Reading) -> Sheet {
    Sheet::read(format!("account;currency;balance\n{rows}").as_bytes(), reading).unwrap()
}

#[test]
fn an_accident_is_refused_by_its_line_unless_the_file_is_taken_as_written() {
    for (row, looks_like) in [
        ("4.41234E+11;EUR;1", "taken for a number"),
        ("1001.0;EUR;1", "taken for a number"),
        ("4.41234E11;EUR;1", "taken for a number"),
        ("1001.00;EUR;1", "taken for a number"),
        ("3-Mar;EUR;1", "taken for a date"),
        ("Mar-26;EUR;1", "taken for a date"),
        ("3-Mar-26;EUR;1", "taken for a date"),
        ("NA;EUR;1", "a missing value"),
        ("Total_EUR;EUR;15,50", "totals"),
        ("NULL;EUR;1", "a missing value"),
        ("nan;EUR;1", "a missing value"),
        ("Gesamtergebnis;EUR;1", "totals"),
        ("Yhteensa;EUR;15,50", "totals"),
    ] {
        let rows = format!("u1;EUR;12,50\nu2;EUR;3,00\n{row}\nu3;USD;1");
        let faults =
            Vec::from_iter(read(&rows, Reading::default()).faults.iter().map(ToString::to_string));
        assert!(
            matches!(&faults[..], [it] if it.starts_with("line 4") && it.contains(looks_like)),
            "{faults:?}"
        );
        let taken = read(&rows, AS_WRITTEN);
        assert_eq!((taken.rows.len(), taken.faults), (4, vec![]));
    }
}

#[test]
fn a_total_above_its_accounts_is_refused_if_it_is_their_sum() {
    let faults =
        |total| read(&format!("Total;EUR;{total}\nu1;EUR;2\nu2;EUR;3"), Reading::default());
    assert!(faults(5).faults[0].to_string().starts_with("line 2: `Total` looks like a row"));
    assert_eq!(faults(4).faults, []);
}

#[test]
fn ids_and_sums_that_only_resemble_those_are_accounts() {
    for rows in [
        "12e45;EUR;1\nmay-flower;EUR;2\nu3;EUR;3",
        "ann;EUR;5\nbob;EUR;5",
        "a;EUR;1\nb;EUR;2\nc;EUR;3\nd;EUR;1",
    ] {
        assert_eq!(read(rows, Reading::default()).faults, [], "{rows}");
    }
}

#[test]
fn a_dash_is_zero_and_an_apostrophe_is_no_part_of_a_sum() {
    let sheet =
        read("u1;USD; $-   \nu2;EUR;- €\nu3;USD;'-70.00\nu4;USD;$(70.00)", Reading::default());
    assert_eq!(
        Vec::from_iter(sheet.rows.iter().map(|row| row.opening.balance.get())),
        [0, 0, -7_000, -7_000]
    );
}

#[test]
fn a_workbook_is_named_with_the_way_to_save_it() {
    for start in [&b"PK\x03\x04\x14\0"[..], b"\xd0\xcf\x11\xe0\xa1\xb1"] {
        let cause = Sheet::read(start, Reading::default()).unwrap_err().to_string();
        assert!(cause.contains("workbook") && cause.contains("CSV"), "{cause}");
    }
}

async fn an_import_obeys_the_columns_frozen_and_overdraft_limit(app: TestApp) {
    let planned = async |rows: &str| {
        let file = format!("account,currency,balance,Overdraft limit,Frozen\n{rows}");
        plan(&app.service, Sheet::read(file.as_bytes(), Reading::default()).unwrap(), &|_| ())
            .await
            .unwrap()
    };
    let rows = "u1,USD,50,,TRUE\nu2,USD,100,500.00,false\n";
    planned(rows).await.unwrap().carry_out(&app.service, &|_| ()).await.unwrap();

    app.pay("order-1", "u1", 1).await.expect_problem(402, "account_frozen");
    app.pay("order-2", "u2", 60_000).await.expect(201);
    assert_eq!(planned(rows).await.unwrap().already_open, 2);
    for (row, cause) in [
        ("u2,USD,100,,yes", "imported before"),
        ("u3,USD,1,,maybe", "neither"),
        ("u3,USD,1,-5,", "negative"),
    ] {
        assert!(planned(row).await.unwrap_err()[0].cause.contains(cause), "{row}");
    }
    app.expect_clean_audit().await;
}

on_every_store!(an_import_obeys_the_columns_frozen_and_overdraft_limit);
