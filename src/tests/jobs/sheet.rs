//! Reading a file of balances, in the forms that spreadsheets save.

use crate::jobs::import::{DecimalMark, Reading, Sheet, UnusableFile, summary};
use crate::ledger::{Currency, Minor};

const HEADER: &str = "account,currency,balance\n";

fn accounts_in(file: impl AsRef<[u8]>) -> Vec<String> {
    let sheet = Sheet::read(file.as_ref(), Default::default()).unwrap();
    assert_eq!(sheet.faults, []);
    let openings = sheet.rows.into_iter().map(|row| row.opening);
    openings.map(|row| format!("{} {} {}", row.account, row.currency, row.balance)).collect()
}

fn faults_in(file: impl AsRef<[u8]>) -> Vec<String> {
    Sheet::read(file.as_ref(), Default::default())
        .unwrap()
        .faults
        .iter()
        .map(ToString::to_string)
        .collect()
}

fn read_sum(text: &str, currency: &str, mark: Option<DecimalMark>) -> Result<i64, String> {
    let file = format!("{HEADER}a,{currency},\"{text}\"");
    let mut sheet = Sheet::read(file.as_bytes(), Reading { mark, is_as_written: false }).unwrap();
    sheet.rows.pop().map(|row| row.opening.balance.get()).ok_or_else(|| sheet.faults[0].to_string())
}

#[test]
fn every_layout_of_one_table_gives_the_same_accounts() {
    let layouts = [
        "account,currency,balance\nalice,USD,\"1,234.50\"\n007,EUR,-70\n",
        "account;currency;balance\r\nalice;USD;1.234,50\r\n007;EUR;-70",
        "account\tcurrency\tbalance\ralice\tusd\t1,234.50\r007\teur\t-70,00\r",
        "\u{feff}\"Account\",\"Currency\",\"Balance\"\nalice,USD,1234.5\n007,EUR,-70\n",
        "Balances; by account, 2026\n\n;;\n BALANCE ;Note;Account;Currency;\n\
         1234,5;\"a;\nb\";alice;USD;\n;;;;\n\n -70 ;; 007 ; EUR\n \n",
        "sep=;\nBalance\naccount;currency;balance\nalice;USD;1234.50\n\
         account;currency;balance\n007;EUR;-70\n",
    ];
    for layout in layouts {
        assert_eq!(accounts_in(layout), ["alice USD 123450", "007 EUR -7000"], "{layout:?}");
    }
}

#[test]
fn a_byte_order_mark_names_the_encoding_and_other_bytes_matter_only_where_they_are_read() {
    let unicode_text = "\u{feff}account\tcurrency\tbalance\r\nalice\tEUR\t1 €\r\n".encode_utf16();
    let unicode_text: Vec<u8> = unicode_text.flat_map(u16::to_le_bytes).collect();
    assert_eq!(accounts_in(unicode_text), ["alice EUR 100"]);
    assert_eq!(accounts_in(b"name,account,currency,balance\nZo\xeb,zoe,EUR,1"), ["zoe EUR 100"]);
    assert_eq!(
        faults_in(b"account,currency,balance\nzoe,EUR,1\xa0234"),
        ["line 2: the balance `1\u{fffd}234` is not UTF-8; save the file as CSV UTF-8"]
    );
}

#[test]
fn a_number_with_one_reading_needs_no_option_and_ignores_it() {
    let cases = [
        ("1,234.50", "USD", 123_450),
        ("1.234,50", "USD", 123_450),
        ("1,234,567", "JPY", 1_234_567),
        ("1.234.567", "JPY", 1_234_567),
        ("12,34,567.8", "INR", 123_456_780),
        ("1\u{202f}234,5", "EUR", 123_450),
        ("1 234", "EUR", 123_400),
        ("1'234.50", "CHF", 123_450),
        ("0,125", "KWD", 125),
        ("1234.567", "KWD", 1_234_567),
        ("12.5000", "USD", 1_250),
        (".5", "USD", 50),
        ("1.23450E+03", "USD", 123_450),
        ("-7,000E+01", "EUR", -7_000),
        ("1.5000E+04", "JPY", 15_000),
        ("1e-06", "USD/6", 1),
        ("-0", "USD", 0),
        ("+70", "USD", 7_000),
        ("-70", "USD", -7_000),
        ("\u{2212}70", "USD", -7_000),
        ("70-", "USD", -7_000),
        ("($70.00)", "USD", -7_000),
        ("-$70", "USD", -7_000),
        ("$-70", "USD", -7_000),
        ("-70,00 €", "EUR", -7_000),
        ("70 USD", "USD", 7_000),
        ("0.000001", "USD/6", 1),
        ("9,999,999,999,999.99", "USD", Minor::MAX.get()),
    ];
    for (text, currency, minor) in cases {
        for mark in [None, Some(DecimalMark::Point), Some(DecimalMark::Comma)] {
            assert_eq!(read_sum(text, currency, mark), Ok(minor), "{text} with {mark:?}");
        }
    }
}

#[test]
fn a_number_with_two_readings_is_refused_until_the_mark_is_given() {
    for (text, currency) in [("1,234", "USD"), ("1.234", "KWD"), ("-1,000", "JPY")] {
        assert!(read_sum(text, currency, None).unwrap_err().contains("--decimal-mark"), "{text}");
    }
    assert_eq!(read_sum("1,234", "KWD", Some(DecimalMark::Point)), Ok(1_234_000));
    assert_eq!(read_sum("1,234", "KWD", Some(DecimalMark::Comma)), Ok(1_234));
    assert_eq!(read_sum("1.234", "KWD", Some(DecimalMark::Comma)), Ok(1_234_000));
    let rounded = read_sum("1,234", "USD", Some(DecimalMark::Comma));
    assert!(rounded.unwrap_err().contains("more decimals"));
}

#[test]
fn a_number_that_would_take_a_guess_is_refused_with_its_cause() {
    let malformed =
        ["1,23,4", "1.2.3", "1,234.567,8", "12 34", "5.", "--5", "(-5)", "()", "€5", "5 EUR", "5%"];
    let others = [
        ("0.001", "more decimals than the 2 of USD"),
        ("1.23457E+11", "scientific notation"),
        ("1.2345E+03", "scientific notation"),
        ("5E-03", "more decimals"),
        ("10000000000000", "too large"),
        ("999999999999999999999999999999999999999999", "too large"),
        ("", "is empty"),
    ];
    for (text, cause) in malformed.map(|text| (text, "is not a sum in USD")).iter().chain(&others) {
        let fault = read_sum(text, "USD", None).unwrap_err();
        assert!(fault.contains(cause), "{fault}");
    }
}

#[test]
fn every_sum_that_a_statement_prints_reads_back_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let unit = format!("UNIT/{}", random.u8(0..=9));
        let minor = random.i64(-Minor::MAX.get()..=Minor::MAX.get()) >> random.u8(0..50);
        let text = unit.parse::<Currency>().unwrap().in_major_units(minor);
        assert_eq!(read_sum(&text, &unit, Some(DecimalMark::Point)), Ok(minor));
        assert_eq!(read_sum(&text.replace('.', ","), &unit, Some(DecimalMark::Comma)), Ok(minor));
    }
}

#[test]
fn every_fault_is_reported_at_once_by_the_line_that_an_editor_shows() {
    let file = "Title\n\naccount;currency;balance;note\nalice;USD;1,234;\"two\nlines\"\n\n\n\
                bob;JPY;0.5\n;;\nalice;USD;1\nno spaces;DOLLARS;1\n";
    for line_end in ["\n", "\r\n", "\r"] {
        let faults = faults_in(file.replace('\n', line_end));
        let starts = [
            "line 4: the balance `1,234` can be read in two ways; pass `--decimal-mark .` for 1234 \
             or `--decimal-mark ,` for 1.234 (more decimals than USD has)",
            "line 8: the balance `0.5` has more decimals than the 0 of JPY",
            "line 10: the account `alice` appears twice, first on line 4",
            "line 11: the account `no spaces` must be",
            "line 11: the currency `DOLLARS` is not",
        ];
        assert_eq!(faults.len(), starts.len(), "{faults:?}");
        for (fault, start) in faults.iter().zip(starts) {
            assert!(fault.starts_with(start), "{fault}");
        }
    }
}

#[test]
fn mistakes_that_would_silently_change_the_money_are_refused() {
    let cases = [
        ("account,currency,balance\na,USD,1,234.50", "line 2: its cells do not line up"),
        ("account,currency,balance,,\na,USD,12,50,", "line 2: its cells do not line up"),
        ("account,currency,balance,note\na,USD,1,234.50,", "line 2: its cells do not line up"),
        ("account,currency,balance,note\na,USD,1,\"oops\nb,USD,2,", "line 2: a quote opens here"),
        ("account,currency,balance\na,USD,1\nTotal,USD,1", "line 3: `Total` looks like a row of"),
    ];
    for (file, start) in cases {
        for line_end in ["\n", "\r\n", "\r"] {
            let faults = faults_in(file.replace('\n', line_end));
            assert!(faults.len() == 1 && faults[0].starts_with(start), "{faults:?}");
        }
    }
    assert_eq!(accounts_in("account,currency,balance,age\ntotal,USD,1,234\na,USD,2,\n").len(), 2);
}

#[test]
fn a_file_without_a_usable_header_or_rows_is_refused_whole() {
    let cases: [(&[u8], &str); 5] = [
        (b"", "it has no header"),
        (b"%PDF\xff\x00", "it has no header"),
        (b"\naccount;currency;amount\na;USD;1", "the header on line 2 has no column `balance`"),
        (
            b"account,currency,balance,Balance",
            "the header on line 1 has the column `balance` twice",
        ),
        (HEADER.as_bytes(), "it has no accounts"),
    ];
    for (file, start) in cases {
        let cause = Sheet::read(file, Default::default()).unwrap_err().to_string();
        assert!(cause.starts_with(start), "{cause}");
    }
}

#[test]
fn no_account_is_lost_and_no_total_is_gained_in_silence() {
    let with_note = "account,currency,balance,note\n";
    for (file, fault) in [
        (format!("1001,USD,500\n{HEADER}bob,USD,5"), "line 1: an account is above the header"),
        (format!("{HEADER}a,USD,5\nb,USD,6\nTotal:,USD,11"), "line 4: `Total:` looks like"),
        (format!("{HEADER}a,USD,5\nSubtotal,USD,5\nb,EUR,6"), "line 3: `Subtotal` looks like"),
        (format!("{with_note}a,USD,1,234.50\nb,USD,5"), "line 2: its cells do not line up"),
        (
            "account,currency,balance,\"note\na,USD,5,x\nb,USD,6,\"y\"\nc,USD,7,z".to_owned(),
            "line 1: a quote opens here",
        ),
    ] {
        let faults = faults_in(&file);
        assert!(faults.len() == 1 && faults[0].starts_with(fault), "{file}: {faults:?}");
    }
}

#[test]
fn a_dot_after_a_currency_s_symbol_is_never_a_decimal_mark() {
    for (text, currency) in
        [("kr.500", "DKK"), ("kr.50", "DKK"), ("S/.50", "PEN"), ("-$.50", "USD")]
    {
        assert!(read_sum(text, currency, None).is_err(), "{text}");
    }
}

/// Whatever is read has the digits that were written, in their order.
#[test]
fn a_hostile_number_is_refused_or_keeps_its_digits() {
    let alphabet: Vec<char> = "0011223456789..,, '-()+$\u{a0}é".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    let significant =
        |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "").trim_matches('0').to_owned();
    let mut accepted = 0;
    for _ in 0..2_000 {
        let length = random.usize(1..12);
        let text: String = (0..length).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
        let mark =
            random.choice([None, Some(DecimalMark::Point), Some(DecimalMark::Comma)]).unwrap();
        if let Ok(minor) = read_sum(&text, "USD", mark) {
            assert_eq!(significant(&minor.to_string()), significant(&text), "{text}");
            assert!(minor == 0 || (minor < 0) == text.contains(['-', '(']), "{text}");
            accepted += 1;
        }
    }
    assert!(accepted > 100);
}

#[test]
fn a_row_of_totals_is_named_as_one_whatever_cells_it_lacks() {
    for totals in ["Total,,11", "TOTAL:,mixed,11", "Grand total,USD,11", ",Total,11", ",,11", "Sum"]
    {
        let faults = faults_in(format!("{HEADER}a,USD,5\nb,USD,6\n{totals}\n{totals}"));
        let cause = "this looks like a row of totals; delete it";
        assert_eq!(faults, [format!("line 4: {cause}"), format!("line 5: {cause}")], "{totals}");
    }
    assert!(faults_in(format!("{HEADER}a,,5"))[0].contains("the currency is empty"));
}

#[test]
fn the_columns_that_are_not_read_are_named() {
    let file = "Notes,Account,,Currency,Balance,Credit limit\nyes,a,,USD,1.00,50";
    let ignored = Sheet::read(file.as_bytes(), Default::default()).unwrap().ignored_columns;
    assert_eq!(ignored, ["`Notes`", "`Credit limit`"]);
}

#[test]
fn faults_of_one_kind_are_grouped_and_bury_no_other() {
    let row = |number: usize| match number {
        100 => "no spaces,USD,1\n".to_owned(),
        102 => "b,JPY,0.5\n".to_owned(),
        _ => format!("a{number},USD,\"1,{:03}\"\n", number % 1_000),
    };
    let file = format!("{HEADER}{}", String::from_iter((2..=5_012).map(row)));

    let lines = summary(&Sheet::read(file.as_bytes(), Default::default()).unwrap().faults);

    assert_eq!(lines.len(), 8, "{lines:#?}");
    assert!(lines[4].starts_with("line 6: the balance `1,006` can be read in two ways"));
    assert_eq!(lines[5], "and 5004 more of that kind, on lines 7-99, 101, 103-5012");
    assert!(lines[6].starts_with("line 100: the account") && lines[7].starts_with("line 102: "));
}

#[test]
fn the_limit_counts_the_rows_below_the_header_that_are_not_empty() {
    let read = |rows: &str| {
        Sheet::read_at_most(2, format!("A title\n\n{HEADER}{rows}").as_bytes(), Default::default())
    };
    let two = "a,USD,1\r\n\r\n , ,\r\n\"b\n\",USD,1\r\n";

    assert_eq!(read(two).unwrap().rows.len(), 2);
    for third in ["c,USD,1", "a faulty row"] {
        assert!(matches!(read(&format!("{two}{third}")), Err(UnusableFile::TooManyRows)));
    }
}
