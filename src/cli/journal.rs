//! The revenue of each day as a balanced journal entry, in a CSV that accounting programs import.

use std::io::{self, Write};

use clap::{Args, ValueEnum};
use strum::VariantArray;

use super::output::Column::{self, Number, Text};
use super::output::cell;
use crate::input::{Invalid, one_of};
use crate::jobs::revenue::{Figures, Row};
use crate::ledger::Currency;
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

/// Accounting programs take no fraction of a cent. `closing` follows from the others, so it still balances.
fn rounded(day: Figures, currency: &Currency) -> (Figures, Currency) {
    let iso = currency.in_iso_units().filter(|iso| iso.scale() < currency.scale());
    let Some(iso) = iso else { return (day, currency.clone()) };
    let unit = 10_i128.pow((currency.scale() - iso.scale()).into());
    let Figures { opening, sold, recognised, breakage, returned, moved, tax } = day;
    let [opening, sold, recognised, breakage, returned, moved, tax] =
        [opening, sold, recognised, breakage, returned, moved, tax]
            .map(|sum| (sum + unit / 2).div_euclid(unit));
    (Figures { opening, sold, recognised, breakage, returned, moved, tax }, iso)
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
        let is_xero = options.journal == Some(Layout::Xero);
        let is_named = |role: &&Role| options.journal_account.iter().any(|(its, _)| its == *role);
        if let Some(role) = Role::VARIANTS.iter().find(|role| is_xero && !is_named(role)) {
            tracing::warn!(
                "Xero takes only accounts' codes; give each, as in --journal-account {role}=CODE"
            );
        }
        let csv = Csv::new(out, if is_xero { XERO } else { QUICKBOOKS })?;
        Ok(Self { csv, options, entries: 0 })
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
        let (figures, currency) = rounded(*figures, currency);
        for (role, debit) in debits(&figures).into_iter().filter(|(_, debit)| *debit != 0) {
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
