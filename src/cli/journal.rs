//! The revenue of each day as a balanced journal entry, in a CSV that accounting programs import.

use std::io::{self, Write};

use clap::{Args, ValueEnum};

use super::output::Column::{self, Number, Text};
use super::output::cell;
use crate::input::{Invalid, one_of};
use crate::jobs::revenue::{Figures, Row};
use crate::tabular::Csv;

const QUICKBOOKS: &[Column] = &[
    Text("Journal No."),
    Text("Journal Date"),
    Text("Account Name"),
    Number("Debits"),
    Number("Credits"),
    Text("Description"),
    Text("Currency"),
];
const XERO: &[Column] = &[
    Text("*Narration"),
    Text("*Date"),
    Text("Description"),
    Text("*AccountCode"),
    Text("*TaxRate"),
    Number("*Amount"),
];

#[derive(Args)]
pub(super) struct JournalOptions {
    /// Print CSV with a balanced journal entry for each day. Xero's columns need --currency
    #[arg(long, value_name = "COLUMNS", num_args = 0..=1, default_missing_value = "quickbooks")]
    journal: Option<Layout>,

    /// Your name or code for clearing, deferred, revenue, breakage, moved or tax. Repeat it for each
    #[arg(long, value_name = "ROLE=NAME", requires = "journal", value_parser = role_and_name)]
    journal_account: Vec<(Role, String)>,

    /// The name of a tax rate of 0% in Xero. The tax has a line of its own
    #[arg(long, value_name = "NAME", default_value = "Tax Exempt")]
    xero_tax_rate: String,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Layout {
    Quickbooks,
    Xero,
}

/// What an account of the general ledger is for.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
enum Role {
    Clearing,
    Deferred,
    Revenue,
    Breakage,
    Moved,
    Tax,
}

fn role_and_name(text: &str) -> Result<(Role, String), Invalid> {
    let pair = text.split_once('=').filter(|(_, name)| !name.trim().is_empty());
    let (role, name) =
        pair.ok_or_else(|| Invalid::new("must be a role and a name, such as revenue=4000"))?;
    Ok((role.trim().parse()?, name.trim().to_owned()))
}

impl Role {
    /// Its default name, and what its lines say.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Clearing => ("Payments Clearing", "Credit sold, less returns, with tax"),
            Self::Deferred => ("Deferred Revenue", "Change in unused credit"),
            Self::Revenue => ("Revenue", "Credit used"),
            Self::Breakage => ("Breakage Revenue", "Credit expired"),
            Self::Moved => ("Transfers and Adjustments", "Transfers, withdrawals and adjustments"),
            Self::Tax => ("Sales Tax Payable", "Tax collected, less returns"),
        }
    }
}

/// A credit is negative. One net line for each account keeps a month within Xero's 300 lines.
fn debits(day: &Figures) -> [(Role, i128); 6] {
    [
        (Role::Clearing, day.sold - day.returned + day.tax),
        (Role::Moved, day.moved),
        (Role::Deferred, day.opening - day.closing()),
        (Role::Revenue, -day.recognised),
        (Role::Breakage, -day.breakage),
        (Role::Tax, -day.tax),
    ]
}

impl JournalOptions {
    pub(super) fn is_wanted(&self) -> bool {
        self.journal.is_some()
    }
}

pub(super) struct Journal<'a, W: Write> {
    csv: Csv<W>,
    options: &'a JournalOptions,
    entries: u64,
}

impl<'a, W: Write> Journal<'a, W> {
    pub(super) fn new(out: W, options: &'a JournalOptions) -> io::Result<Self> {
        let columns = if options.journal == Some(Layout::Xero) { XERO } else { QUICKBOOKS };
        Ok(Self { csv: Csv::new(out, columns)?, options, entries: 0 })
    }

    pub(super) fn add(&mut self, Row { account, day, currency, figures }: &Row) -> io::Result<()> {
        let JournalOptions { journal, journal_account, xero_tax_rate } = self.options;
        let date = |layout: &str| cell(day.map(|day| day.strftime(layout).to_string()));
        self.entries += 1;
        // The same for a day in any period, so that importing it twice can be noticed.
        let number = format!("{}-{currency}", date("%Y%m%d"));
        let (number, whose) = match account {
            Some(account) => (format!("{number}-{}", self.entries), format!(" ({account})")),
            None => (number, String::new()),
        };
        for (role, debit) in debits(figures).into_iter().filter(|(_, debit)| *debit != 0) {
            let (default, about) = role.words();
            let own = journal_account.iter().rfind(|(its, _)| *its == role);
            let (name, about) =
                (own.map_or(default, |(_, name)| name).to_owned(), format!("{about}{whose}"));
            let side = |sum: i128| cell((sum > 0).then(|| currency.in_major_units(sum)));
            match journal {
                Some(Layout::Xero) => self.csv.row([
                    format!("Prepaid credit {number}"),
                    date("%-d %b %Y"),
                    about,
                    name,
                    xero_tax_rate.clone(),
                    currency.in_major_units(debit),
                ]),
                _ => self.csv.row([
                    number.clone(),
                    date("%Y-%m-%d"),
                    name,
                    side(debit),
                    side(-debit),
                    about,
                    currency.code().to_owned(),
                ]),
            }?;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.csv.finish()
    }
}
