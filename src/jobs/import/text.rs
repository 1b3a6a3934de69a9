//! Turns a file's text into rows of cells, with the line numbers that an editor shows.

use csv::{ReaderBuilder, StringRecord, Trim};

pub(super) const LINE_ENDS: [char; 2] = ['\r', '\n'];

pub(super) fn reader(delimiter: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter);
    builder
}

/// The rows that are not empty, each with the line that it starts on.
pub(super) fn records(
    text: &str,
    delimiter: u8,
) -> impl Iterator<Item = csv::Result<(usize, StringRecord)>> {
    let records = reader(delimiter).trim(Trim::All).from_reader(text.as_bytes()).into_records();
    let is_empty = |cells: &StringRecord| cells.iter().all(str::is_empty);
    let (mut line, mut counted) = (1, 0);
    records.filter(move |cells| !cells.as_ref().is_ok_and(is_empty)).map(move |cells| {
        let cells = cells?;
        // The reader's own count misses lines that end in CR alone. It also places a row where the
        // last one ended, which is before any blank lines.
        let placed = cells.position().map_or(counted, |at| at.byte() as usize);
        let start = text.len() - text[placed..].trim_start_matches(LINE_ENDS).len();
        let passed = &text[std::mem::replace(&mut counted, start)..start];
        line += passed.matches(LINE_ENDS).count() - passed.matches("\r\n").count();
        Ok((line, cells))
    })
}
