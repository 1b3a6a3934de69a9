//! The import's CSV files.

use std::collections::BTreeSet;

use super::fuzz;
use super::mutator::Mutator;
use crate::jobs::import::{DecimalMark, Reading, Sheet, summary};
use crate::ledger::operations::Opening;
use crate::ledger::{Currency, Minor};

fn invent(mutator: &mut Mutator, index: u8) -> Opening {
    let account = format!("{}{index}", mutator.one_of("alice 00 a@example.com auth0|x", ' '));
    let currency = mutator.one_of("USD EUR JPY KWD CREDIT/0 USD/6", ' ').parse().unwrap();
    let [balance, limit] = [(); 2].map(|()| {
        let most = 10_i64.pow(mutator.rng.u32(..16)) - 1;
        Minor::clamped(mutator.rng.i64(-most..=most))
    });
    let opening = Opening::new(account.parse().unwrap(), currency, balance);
    Opening { frozen: mutator.rng.bool(), overdraft_limit: limit.abs(), ..opening }
}

/// The file in some spreadsheet's dialect, and its decimal mark.
fn written(mutator: &mut Mutator, openings: &[Opening]) -> (Vec<u8>, DecimalMark) {
    let (mark, other) = *mutator.pick(&[(".", ","), (",", ".")]);
    let group = *mutator.pick(&["", other, " ", "\u{a0}", "\u{202f}", "'"]);
    let negative = mutator.one_of("-N (N) N- \u{2212}N '-N", ' ');
    let number = |sum: Minor, currency: &Currency| {
        let plain = currency.in_major_units(sum.abs().get());
        let (whole, fraction) = plain.split_at(plain.find('.').unwrap_or(plain.len()));
        let groups = whole.as_bytes().rchunks(3).rev().map(|it| str::from_utf8(it).unwrap());
        let size = Vec::from_iter(groups).join(group) + &fraction.replace('.', mark);
        if sum < Minor::ZERO { negative.replace('N', &size) } else { size }
    };
    let header = ["Account", "currency", "BALANCE", "frozen", "Overdraft limit", "note"];
    let mut rows = vec![header.map(str::to_owned)];
    for Opening { account, currency, balance, frozen, overdraft_limit } in openings {
        let frozen = mutator.one_of(if *frozen { "TRUE|yes|1" } else { "FALSE|0|" }, '|');
        let note = mutator.one_of("|Café|a, b; c|say \"hi\"|two\nlines", '|');
        let [balance, limit] = [balance, overdraft_limit].map(|sum| number(*sum, currency));
        rows.push([
            account.to_string(),
            currency.with_scale(),
            balance,
            frozen.into(),
            limit,
            note.into(),
        ]);
    }

    let (separator, end) = (mutator.one_of(", ; \t", ' '), mutator.one_of("\n \r\n \r \n\n", ' '));
    let (quotes_all, mut order) = (mutator.rng.bool(), [0, 1, 2, 3, 4, 5]);
    mutator.rng.shuffle(&mut order);
    let quoted = |cell: &String| match quotes_all
        || cell.contains(separator)
        || cell.contains(['"', '\n'])
    {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.clone(),
    };
    let lines = rows.iter().map(|row| order.map(|place| quoted(&row[place])).join(separator) + end);
    let text = mutator.pick(&["", "Balances\n\n"]).to_string() + &String::from_iter(lines);
    let marked = format!("\u{feff}{text}");
    let bytes = match mutator.rng.u8(..6) {
        0 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        2 => marked.into_bytes(),
        _ => text.into_bytes(),
    };
    (mutator.noted(bytes), mark.parse().unwrap())
}

#[test]
fn a_sheet_reads_back_exactly_in_any_dialect_and_a_damaged_one_opens_no_account_twice() {
    fuzz(|round| {
        round.run(50, async |mutator| {
            let openings = Vec::from_iter((0..mutator.rng.u8(1..6)).map(|it| invent(mutator, it)));
            let (file, mark) = written(mutator, &openings);
            let sheet =
                Sheet::read(&file, Reading { mark: Some(mark), is_as_written: true }).unwrap();
            assert_eq!(sheet.faults, []);
            let read = Vec::from_iter(sheet.rows.iter().map(|row| &row.opening));
            assert_eq!(format!("{read:?}"), format!("{openings:?}"));

            // Without the mark a number may be refused, but never read as another.
            for row in Sheet::read(&file, Reading::default()).unwrap().rows {
                assert!(format!("{openings:?}").contains(&format!("{:?}", row.opening)));
            }

            let reading = Reading { mark: Some(mark), is_as_written: mutator.rng.bool() };
            let Ok(mut sheet) = Sheet::read(&mutator.bytes(file), reading) else { return false };
            let accounts = BTreeSet::from_iter(sheet.rows.iter().map(|row| &row.opening.account));
            assert_eq!(accounts.len(), sheet.rows.len());
            assert!(sheet.rows.is_sorted_by(|one, next| one.line < next.line));
            assert!(sheet.rows.iter().all(|row| row.opening.overdraft_limit >= Minor::ZERO));
            sheet.faults.sort_by_key(|fault| fault.line);
            assert_eq!(summary(&sheet.faults).is_empty(), sheet.faults.is_empty());
            !sheet.rows.is_empty()
        });
    });
}
