//! `payonce import`

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write, stderr, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::output::{Column, Table, printable, progress};
use super::{FOUND_A_FAULT, Finished, Options, ending_with};
use crate::app::Readiness;
use crate::jobs::import::{
    DecimalMark, MAX_FILE_BYTES, Plan, Reading, Sheet, UnusableFile, plan, summary,
};

const TOTALS: &[Column] =
    &[Column::Text("currency"), Column::Number("accounts"), Column::Number("balance")];

/// Open accounts with their balances from a CSV file. Safe to repeat
#[derive(Args)]
#[command(after_help = "Exits 1, with nothing written, if the file is refused.\n\n\
    Example:\n  payonce import balances.csv --dry-run")]
pub(super) struct Import {
    /// A CSV file with the columns account, currency and balance (in major units), and perhaps frozen and overdraft_limit
    file: PathBuf,

    /// Check the file and show its totals, but write nothing
    #[arg(long)]
    dry_run: bool,

    /// The decimal mark of numbers such as 1,234, which can be read in two ways
    #[arg(long, value_name = ".|,")]
    decimal_mark: Option<DecimalMark>,

    /// Take ids and rows that look like a spreadsheet's accidents, such as NULL or a row of totals
    #[arg(long)]
    as_written: bool,

    /// List every fault, and not just the first few of each kind
    #[arg(long)]
    all_faults: bool,
}

impl Import {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let bytes = read_within_limit(&self.file).map_err(|error| {
            format!("cannot read {}: {error}; check the path", self.file.display())
        })?;
        let reading = Reading { mark: self.decimal_mark, is_as_written: self.as_written };
        let sheet = bytes.ok_or(UnusableFile::TooLarge);
        let sheet = match sheet.and_then(|bytes| Sheet::read(&bytes, reading)) {
            Ok(sheet) => sheet,
            Err(cause) => return self.refuse(&[cause], 1),
        };
        if !sheet.ignored_columns.is_empty() {
            let names = printable(&sheet.ignored_columns.join(", "));
            tracing::warn!(
                "these columns are ignored: {names}. An import reads only `account`, `currency`, \
                 `balance`, `frozen` and `overdraft_limit`; set the rest with PATCH /api/accounts/{{id}}"
            );
        }

        let service = options.open(Readiness::Write).await?;
        let bar = progress("checking", Some(sheet.rows.len() as u64));
        let checked = plan(&service, sheet, &|count| bar.inc(count as u64)).await?;
        drop(bar);
        let plan = match checked {
            Ok(plan) => plan,
            Err(faults) if self.all_faults => return self.refuse(&faults, faults.len()),
            Err(faults) => return self.refuse(&summary(&faults), faults.len()),
        };

        let (new, old) = (plan.new_accounts(), plan.already_open);
        let outcome = if self.dry_run {
            format!("Would open {new} account(s); {old} imported before. Nothing was written.")
        } else {
            let bar = progress("opening", Some(new as u64));
            let opened = plan.carry_out(&service, &|count| bar.inc(count as u64)).await?;
            format!("Opened {opened} account(s); {} imported before.", old + new - opened)
        };
        write_totals(&plan)?;
        writeln!(stdout(), "{outcome}")?;
        Ok(ExitCode::SUCCESS)
    }

    fn refuse(&self, faults: &[impl Display], count: usize) -> Finished {
        let write = || {
            let mut out = BufWriter::new(stderr());
            for fault in faults {
                writeln!(out, "{}", printable(&format!("{}: {fault}", self.file.display())))?;
            }
            writeln!(out, "error: the file has {count} fault(s), so nothing was written")?;
            out.flush()
        };
        ending_with(FOUND_A_FAULT, write())
    }
}

/// `None` for a file that says it is too large. A pipe cannot say, and is cut off past the limit.
fn read_within_limit(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE_BYTES {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn write_totals(plan: &Plan) -> io::Result<()> {
    let mut table = Table::new(stdout(), TOTALS);
    for (name, total) in &plan.totals {
        let balance = total.currency.in_major_units(total.balance);
        table.row([name, &total.accounts.to_string(), &balance])?;
    }
    table.finish()
}
