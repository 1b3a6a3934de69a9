//! Tables, JSON lines and progress bars. Nothing that passes through here can steer a terminal.

use std::io::{self, IsTerminal, Write, stdout};

use comfy_table::CellAlignment;
use comfy_table::presets::NOTHING;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::Value;

pub(super) use crate::tabular::{Column, cell, escaping, steers_a_terminal};

/// A longer table is written in parts, each under its own heading, so that it needs no more memory.
const ROWS_PER_PART: usize = 500;

/// One line of text, with an escape such as `\n` or `\u{1b}` for whatever would steer a terminal.
pub(super) fn printable(text: &str) -> String {
    escaping(text, steers_a_terminal)
}

/// Writes one line of JSON, which parses back to exactly the value.
pub(super) fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = String::new();
    // JSON itself requires an escape only below U+0020.
    for character in serde_json::to_string(value)?.chars() {
        if steers_a_terminal(character) {
            line.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            line.push(character);
        }
    }
    writeln!(out, "{line}")
}

/// A string without its quotes, nothing for `null`, `{}` or `[]`, and anything else as JSON.
pub(super) fn json_cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        Value::Object(fields) if fields.is_empty() => String::new(),
        Value::Array(items) if items.is_empty() => String::new(),
        other => other.to_string(),
    }
}

/// Replaces a record's `grant` and `price` with a field for each of their parts, such as `grant_label`.
pub(super) fn spread_parts(record: &mut Value) {
    for whole in ["grant", "price"] {
        if let Some(fields) = record.as_object_mut()
            && let Some(Value::Object(parts)) = fields.remove(whole)
        {
            fields.extend(parts.into_iter().map(|(name, part)| (format!("{whole}_{name}"), part)));
        }
    }
}

/// Aligned columns of printable text. One without rows writes nothing.
pub(super) struct Table<W> {
    out: W,
    columns: &'static [Column],
    rows: Vec<Vec<String>>,
}

impl<W: Write> Table<W> {
    pub(super) fn new(out: W, columns: &'static [Column]) -> Self {
        Self { out, columns, rows: Vec::new() }
    }

    pub(super) fn row(&mut self, cells: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
        if self.rows.len() == ROWS_PER_PART {
            self.write_part()?;
            writeln!(self.out)?;
        }
        self.rows.push(cells.into_iter().map(|cell| printable(cell.as_ref())).collect());
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        if !self.rows.is_empty() {
            self.write_part()?;
        }
        self.out.flush()
    }

    fn write_part(&mut self) -> io::Result<()> {
        let mut table = comfy_table::Table::new();
        table.load_style(NOTHING).set_header(self.columns.iter().map(|column| column.heading()));
        table.add_rows(self.rows.drain(..));
        for (drawn, column) in table.column_iter_mut().zip(self.columns) {
            drawn.set_padding((0, 2));
            if let Column::Number(_) = column {
                drawn.set_cell_alignment(CellAlignment::Right);
            }
        }
        writeln!(self.out, "{}", table.trim_fmt())
    }
}

/// A bar on standard error, or a counter where the total is unknown. It shows only on a terminal,
/// and clears itself when dropped.
pub(super) fn progress(label: &'static str, total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{msg} {wide_bar} {human_pos}/{human_len} {eta}"),
        None => (ProgressBar::no_length(), "{spinner} {msg} {human_pos} {elapsed}"),
    };
    let style = ProgressStyle::with_template(template);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(label)
        .with_finish(ProgressFinish::AndClear)
}

/// A counter for a command that prints as it reads. On one terminal the two would garble each other.
pub(super) fn progress_beside_output() -> ProgressBar {
    if stdout().is_terminal() { ProgressBar::hidden() } else { progress("records read:", None) }
}

/// Why a request got no reply. reqwest's own message only repeats the URL.
pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error: &dyn std::error::Error = &error.without_url();
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use indicatif::{ProgressDrawTarget, TermLike};

    use super::*;

    const HOSTILE: &str = "a\u{1b}[2J\r\n\u{7f}\u{9b}\u{202e}é";

    #[test]
    fn a_table_aligns_its_columns_and_escapes_control_characters() {
        let mut out = Vec::new();
        let mut table = Table::new(&mut out, &[Column::Number("sum"), Column::Text("note")]);
        table.row(["-12.50", HOSTILE]).unwrap();
        table.row(["1.00", ""]).unwrap();
        table.finish().unwrap();

        let lines = ["   sum  note", r"-12.50  a\u{1b}[2J\r\n\u{7f}\u{9b}\u{202e}é", "  1.00"];
        assert_eq!(String::from_utf8(out).unwrap().lines().collect::<Vec<_>>(), lines);
    }

    #[test]
    fn a_long_table_loses_no_row_between_its_parts() {
        let numbers: Vec<_> = (0..2 * ROWS_PER_PART + 1).map(|n| n.to_string()).collect();
        let mut out = Vec::new();
        let mut table = Table::new(&mut out, &[Column::Text("n")]);
        numbers.iter().for_each(|number| table.row([number]).unwrap());
        table.finish().unwrap();

        let text = String::from_utf8(out).unwrap();
        let rows: Vec<_> = text.lines().filter(|line| !["n", ""].contains(line)).collect();
        assert_eq!(rows, numbers);
    }

    /// The one line that a bar draws on.
    #[derive(Clone, Debug, Default)]
    struct Line(Arc<Mutex<String>>);

    impl TermLike for Line {
        fn width(&self) -> u16 {
            60
        }
        fn write_str(&self, text: &str) -> io::Result<()> {
            self.0.lock().unwrap().push_str(text);
            Ok(())
        }
        fn write_line(&self, text: &str) -> io::Result<()> {
            self.write_str(text)
        }
        fn clear_line(&self) -> io::Result<()> {
            self.0.lock().unwrap().clear();
            Ok(())
        }
        fn move_cursor_up(&self, _: usize) -> io::Result<()> {
            Ok(())
        }
        fn move_cursor_down(&self, _: usize) -> io::Result<()> {
            Ok(())
        }
        fn move_cursor_right(&self, _: usize) -> io::Result<()> {
            Ok(())
        }
        fn move_cursor_left(&self, _: usize) -> io::Result<()> {
            Ok(())
        }
        fn flush(&self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_bar_shows_its_label_and_count_and_leaves_nothing_behind() {
        for (total, count) in [(Some(5_000), " 1,250/5,000 "), (None, " 1,250 ")] {
            let (bar, line) = (progress("opening", total), Line::default());
            bar.set_draw_target(ProgressDrawTarget::term_like(Box::new(line.clone())));
            bar.inc(1_250);
            bar.tick();

            let drawn = line.0.lock().unwrap().clone();
            assert!(drawn.contains("opening") && drawn.contains(count), "{drawn:?}");
            drop(bar);
            assert_eq!(line.0.lock().unwrap().trim(), "");
        }
    }

    #[test]
    fn a_json_line_holds_no_control_character_and_loses_none() {
        let mut out = Vec::new();
        json_line(&mut out, &HOSTILE).unwrap();

        let line = String::from_utf8(out).unwrap();
        assert!(!line.strip_suffix('\n').unwrap().contains(steers_a_terminal));
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), HOSTILE);
    }
}
