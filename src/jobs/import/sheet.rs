//! Reads a CSV file of balances as spreadsheets save it.

use std::collections::HashMap;

use csv::StringRecord;
use encoding_rs::UTF_8;

use super::accidents::{self, is_label_of_totals};
use super::fault::Fault;
use super::number::{self, DecimalMark};
use super::text::{LINE_ENDS, reader, records};
use crate::input::Invalid;
use crate::ledger::numeral::is_digits;
use crate::ledger::operations::Opening;
use crate::ledger::{AccountId, Currency, Minor};

/// The whole file is held in memory, so that all of it is checked before any of it is written.
pub(crate) const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_ROWS: usize = 5_000_000;
const MAX_ROWS_ABOVE_HEADER: usize = 100;
/// Keeps a message short when the cell at fault is junk.
const MAX_QUOTED_CHARS: usize = 48;

const DELIMITERS: [u8; 3] = *b",;\t";
const COLUMNS: [&str; 3] = ["account", "currency", "balance"];
const FROZEN: &str = "frozen";
const OVERDRAFT_LIMIT: &str = "overdraft_limit";
/// How a zip file starts, as .xlsx, .ods and .numbers do, and how an .xls file does.
const WORKBOOKS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];
/// As spreadsheets and databases write them, in several languages.
const YES: [&str; 9] = ["true", "yes", "y", "t", "1", "wahr", "vrai", "verdadero", "vero"];
const NO: [&str; 9] = ["false", "no", "n", "f", "0", "falsch", "faux", "falso", ""];

#[derive(Debug, thiserror::Error)]
pub(crate) enum UnusableFile {
    #[error("it is larger than {} MiB; split it, and import each part", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("it has more than {MAX_ROWS} rows; split it, and import each part")]
    TooManyRows,
    #[error(
        "it has no header with the columns `account`, `currency` and `balance`; add one, and \
         save the file as CSV in UTF-8"
    )]
    NoHeader,
    #[error("the header on line {line} has no column `{column}`; add it, or rename one")]
    MissingColumn { line: usize, column: &'static str },
    #[error("the header on line {line} has the column `{column}` twice; rename one")]
    RepeatedColumn { line: usize, column: &'static str },
    #[error(
        "it is a workbook, such as Excel's or LibreOffice's, or a zip file. Open it, and save the \
         sheet as CSV UTF-8"
    )]
    Workbook,
    #[error("it has no accounts below its header")]
    NoRows,
    #[error("it is not CSV: {0}")]
    NotCsv(#[from] csv::Error),
}

#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) line: usize,
    pub(crate) opening: Opening,
}

/// Every line below the header that is not empty has given a row or a fault.
#[derive(Debug, Default)]
pub(crate) struct Sheet {
    pub(crate) rows: Vec<Row>,
    pub(crate) faults: Vec<Fault>,
    /// The headings of the columns that the import does not read, each in backquotes.
    pub(crate) ignored_columns: Vec<String>,
}

/// What the file cannot say for itself.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reading {
    pub(crate) mark: Option<DecimalMark>,
    /// Even rows that look like a spreadsheet's accidents are taken as accounts.
    pub(crate) is_as_written: bool,
}

impl Sheet {
    pub(crate) fn read(bytes: &[u8], reading: Reading) -> Result<Self, UnusableFile> {
        Self::read_at_most(MAX_ROWS, bytes, reading)
    }

    pub(crate) fn read_at_most(
        most_rows: usize,
        bytes: &[u8],
        Reading { mark, is_as_written }: Reading,
    ) -> Result<Self, UnusableFile> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(UnusableFile::TooLarge);
        }
        if WORKBOOKS.iter().any(|start| bytes.starts_with(start)) {
            return Err(UnusableFile::Workbook);
        }
        // A byte-order mark overrides the encoding. A byte that is not UTF-8 becomes U+FFFD, which
        // none of the three columns accepts.
        let (text, ..) = UTF_8.decode(bytes);
        let header = Header::find(&text)?;
        // Rows take many times the memory of their text, so they are counted before any is kept.
        if header.has_more_rows_than(most_rows, &text)? {
            return Err(UnusableFile::TooManyRows);
        }

        let mut sheet = Self { ignored_columns: header.ignored_columns(), ..Self::default() };
        let mut first_lines = HashMap::new();
        for record in records(&text, header.delimiter) {
            let (line, cells) = record?;
            // Files that were pasted together repeat their header.
            if cells == header.cells {
                let quoting = header.misalignment(&cells);
                sheet.faults.extend(quoting.map(|cause| Fault::plain(line, cause)));
                continue;
            }
            if line < header.line {
                if header.looks_like_an_account(&cells) {
                    let cause = "an account is above the header; move the header to the top";
                    sheet.faults.push(Fault::plain(line, cause));
                }
                continue;
            }
            match header.read_row(line, &cells, mark, &mut first_lines) {
                Ok(opening) => sheet.rows.push(Row { line, opening }),
                Err(faults) => sheet.faults.extend(faults),
            }
        }
        if !is_as_written {
            sheet.faults.extend(accidents::refuse(&mut sheet.rows));
        }
        if sheet.rows.is_empty() && sheet.faults.is_empty() {
            return Err(UnusableFile::NoRows);
        }
        Ok(sheet)
    }
}

/// A row of totals that cannot be an account either. Naming its faulty cells would only invite
/// someone to fill them in.
fn is_plainly_totals([account, currency, balance]: [&str; 3]) -> bool {
    if account.is_empty() {
        return is_label_of_totals(currency)
            || (currency.is_empty() && balance.contains(|c: char| c.is_ascii_digit()));
    }
    is_label_of_totals(account)
        && (account.parse::<AccountId>().is_err() || currency.parse::<Currency>().is_err())
}

struct Header {
    line: usize,
    delimiter: u8,
    cells: StringRecord,
    /// Where each of [`COLUMNS`] is.
    places: [usize; 3],
    frozen: Option<usize>,
    overdraft_limit: Option<usize>,
}

impl Header {
    /// The first row that names the most columns, under whichever delimiter makes it do so.
    fn find(text: &str) -> Result<Self, UnusableFile> {
        let mut candidates = Vec::new();
        for delimiter in DELIMITERS {
            for record in records(text, delimiter).take(MAX_ROWS_ABOVE_HEADER + 1) {
                let (line, cells) = record?;
                let missing = COLUMNS.iter().filter(|name| places(&cells, name).is_empty()).count();
                if missing < COLUMNS.len() {
                    candidates.push((missing, line, delimiter, cells));
                }
            }
        }
        let best = candidates.into_iter().min_by_key(|(missing, line, ..)| (*missing, *line));
        let (_, line, delimiter, cells) = best.ok_or(UnusableFile::NoHeader)?;
        let [account, currency, balance] = COLUMNS.map(|column| match places(&cells, column)[..] {
            [place] => Ok(place),
            [] => Err(UnusableFile::MissingColumn { line, column }),
            _ => Err(UnusableFile::RepeatedColumn { line, column }),
        });
        let [frozen, overdraft_limit] =
            [FROZEN, OVERDRAFT_LIMIT].map(|column| match places(&cells, column)[..] {
                [_, _, ..] => Err(UnusableFile::RepeatedColumn { line, column }),
                ref place => Ok(place.first().copied()),
            });
        let (places, frozen, overdraft_limit) =
            ([account?, currency?, balance?], frozen?, overdraft_limit?);
        Ok(Self { line, delimiter, cells, places, frozen, overdraft_limit })
    }

    /// Counts the rows below the header that are not empty, and keeps none.
    fn has_more_rows_than(&self, most: usize, text: &str) -> csv::Result<bool> {
        let is_not_below =
            |row: &csv::Result<(usize, _)>| matches!(row, Ok((line, _)) if *line <= self.line);
        let most = most + records(text, self.delimiter).take_while(is_not_below).count();
        let mut reader = reader(self.delimiter).from_reader(text.as_bytes());
        let (mut cells, mut count) = (StringRecord::new(), 0);
        while count <= most && reader.read_record(&mut cells)? {
            count += usize::from(cells.iter().any(|cell| !cell.trim().is_empty()));
        }
        Ok(count > most)
    }

    fn read_row(
        &self,
        line: usize,
        cells: &StringRecord,
        mark: Option<DecimalMark>,
        first_lines: &mut HashMap<AccountId, usize>,
    ) -> Result<Opening, Vec<Fault>> {
        if let Some(cause) = self.misalignment(cells) {
            return Err(vec![Fault::plain(line, cause)]);
        }
        let [account, currency, balance] = self.columns_of(cells);
        if is_plainly_totals([account, currency, balance]) {
            return Err(vec![Fault::plain(line, "this looks like a row of totals; delete it")]);
        }
        let account = read_cell(line, "account", account, str::parse::<AccountId>);
        let account = account.and_then(|id| match *first_lines.entry(id.clone()).or_insert(line) {
            first if first == line => Ok(id),
            first => Err(Fault::new(
                line,
                "appears twice",
                format!("the account `{id}` appears twice, first on line {first}; keep one"),
            )),
        });
        let optional =
            |place: Option<usize>| place.and_then(|place| cells.get(place)).unwrap_or("");
        let currency = read_cell(line, "currency", currency, str::parse::<Currency>);
        let money = currency.and_then(|currency| {
            let read = |text: &str| number::read(text, &currency, mark);
            let balance = read_cell(line, "balance", balance, read)?;
            let limit = match optional(self.overdraft_limit) {
                "" => Minor::ZERO,
                text => read_cell(line, OVERDRAFT_LIMIT, text, |text| {
                    read(text).and_then(not_negative)
                })?,
            };
            Ok((balance, limit, currency))
        });
        let frozen = match optional(self.frozen).to_lowercase() {
            text if NO.contains(&&*text) => Ok(false),
            text if YES.contains(&&*text) => Ok(true),
            text => read_cell(line, FROZEN, &text, |_| {
                Err(Invalid::new("is neither `true` nor `false`"))
            }),
        };
        match (account, money, frozen) {
            (Ok(account), Ok((balance, overdraft_limit, currency)), Ok(frozen)) => {
                Ok(Opening { account, currency, balance, frozen, overdraft_limit })
            }
            (account, money, frozen) => {
                Err([account.err(), money.err(), frozen.err()].into_iter().flatten().collect())
            }
        }
    }

    /// The row's cell for each of [`COLUMNS`]. One that a short row lacks is empty.
    fn columns_of<'a>(&self, cells: &'a StringRecord) -> [&'a str; 3] {
        self.places.map(|place| cells.get(place).unwrap_or(""))
    }

    fn ignored_columns(&self) -> Vec<String> {
        let is_read = |place: usize| {
            self.places.contains(&place)
                || [self.frozen, self.overdraft_limit].contains(&Some(place))
        };
        let others = self.cells.iter().enumerate().filter(|(place, _)| !is_read(*place));
        others.filter(|(_, name)| !name.is_empty()).map(|(_, name)| quoted(name)).collect()
    }

    /// Tells a title from a row that sorting has put above the header.
    fn looks_like_an_account(&self, cells: &StringRecord) -> bool {
        let [_, currency, balance] = self.columns_of(cells);
        currency.parse::<Currency>().is_ok() && balance.contains(|c: char| c.is_ascii_digit())
    }

    /// Quoting mistakes that would otherwise cut a balance short, or lose an account, in silence.
    fn misalignment(&self, cells: &StringRecord) -> Option<&'static str> {
        let [_, currency, balance] = self.places;
        let is_a_row = |line: &str| {
            let cell = line.split(char::from(self.delimiter)).nth(currency);
            cell.is_some_and(|cell| cell.trim().trim_matches('"').parse::<Currency>().is_ok())
        };
        if cells.iter().any(|cell| cell.split(LINE_ENDS).skip(1).any(is_a_row)) {
            return Some("a quote opens here and takes in the rows below; close it or remove it");
        }
        // Without quotes, `1,234.50` is read as a balance of `1` and a cell of `234.50`.
        let next = cells.get(balance + 1).unwrap_or("");
        let is_out_of_place =
            cells.len() != self.cells.len() || self.cells.get(balance + 1) == Some("");
        let ends_a_sum = next.find('.') == Some(3)
            && self.overdraft_limit != Some(balance + 1)
            && cells.get(balance).is_some_and(|cell| cell.trim_start_matches('-').len() <= 3);
        let may_be_split = self.delimiter == b','
            && (is_out_of_place || ends_a_sum)
            && cells.get(balance).is_some_and(|cell| !cell.contains(['.', ',']))
            && next.split('.').all(is_digits);
        let overflows = cells.iter().skip(self.cells.len()).any(|cell| !cell.is_empty());
        (may_be_split || overflows).then_some(
            "its cells do not line up with the header; put quotes around any value that holds \
             the separator, as in \"1,234.50\"",
        )
    }
}

fn places(header: &StringRecord, column: &str) -> Vec<usize> {
    let named = header
        .iter()
        .enumerate()
        .filter(|(_, name)| name.replace([' ', '-'], "_").eq_ignore_ascii_case(column));
    named.map(|(place, _)| place).collect()
}

fn not_negative(sum: Minor) -> Result<Minor, Invalid> {
    if sum < Minor::ZERO { Err(Invalid::new("must not be negative")) } else { Ok(sum) }
}

fn read_cell<T>(
    line: usize,
    column: &str,
    text: &str,
    read: impl FnOnce(&str) -> Result<T, Invalid>,
) -> Result<T, Fault> {
    if text.is_empty() {
        let cause = format!("the {column} is empty; fill it in, or delete the row");
        return Err(Fault::plain(line, &cause));
    }
    read(text).map_err(|invalid| {
        let why = match text.contains(char::REPLACEMENT_CHARACTER) {
            true => "is not UTF-8; save the file as CSV UTF-8",
            false => &invalid.cause,
        };
        // What follows a semicolon is advice, which may quote the cell.
        let kind = why.split_once(';').map_or(why, |(fault, _)| fault);
        Fault::new(line, format!("{column} {kind}"), format!("the {column} {} {why}", quoted(text)))
    })
}

fn quoted(cell: &str) -> String {
    let start: String = cell.chars().take(MAX_QUOTED_CHARS).collect();
    let cut = if start.len() < cell.len() { "…" } else { "" };
    format!("`{start}{cut}`")
}
