//! A preview, in words and figures.

use super::task::Review;
use crate::clock::Timestamp;
use crate::console::amount::{shown, signed};
use crate::console::calendar::{DAY, minute, relative};
use crate::console::parts::Column::{Number, Text};
use crate::console::parts::{Cell, Link, Notice, Table, Tone};
use crate::console::visit::Visit;
use crate::console::{paths, story, words};
use crate::input::Invalid;
use crate::ledger::{
    Account, AllowanceChange, Entry, Kind, Minor, Movement, Permission, Record, Status,
};
use crate::service::{Preview, Search};
use crate::store::StoreError;

/// How far back a record counts as one that a colleague may have made for the same cause.
const DAYS_COMPARED: u32 = 7;
const RECORDS_COMPARED: usize = 500;

impl Review {
    /// An action that changes no account.
    pub(super) fn without_figures(summary: impl ToString, confirm: &str) -> Self {
        Self {
            summary: summary.to_string(),
            changes: Table::new([], []),
            notices: Vec::new(),
            confirm: confirm.to_owned(),
            expected: String::new(),
        }
    }

    /// `verb` goes on the button if the record moves no money.
    pub(super) async fn of(
        visit: &Visit,
        Preview { record, accounts }: &Preview,
        verb: &str,
    ) -> Result<Self, StoreError> {
        // What pays a debt, or has expired, would tell of the account's sums.
        let may_read = visit.may(Permission::Read);
        let mut review =
            Self::without_figures(outline(record, if may_read { accounts } else { &[] }), verb);
        let allowance = record.details.amended.as_ref().and_then(|it| it.allowance.as_ref());
        if let (Some(change), Some((old, new))) = (allowance, accounts.first()) {
            review.summary = outline_allowance(change, old, new);
        }
        let limits = record.details.amended.as_ref().and_then(|it| it.limits.as_ref());
        if let (Some(change), Some((_, new))) = (limits, accounts.first()) {
            let default = new.details.limits.default_for(&change.spender);
            review.summary = format!("{}.", words::limits_change(change, default, &new.currency));
        }
        if let Some(moved) = record.movement.as_ref().filter(|_| record.kind != Kind::HoldExtension)
        {
            review.confirm = format!("Confirm: {}", lower_first(&words::title_of(record)));
            if may_read {
                review.notices.extend(done_already(visit, record, moved).await?);
            }
        }
        if may_read {
            let rows = accounts
                .iter()
                .flat_map(|(old, new)| changes(old, new, visit.now(), accounts.len() > 1));
            let columns = [Text("What changes"), Number("Now"), Number("Afterwards")];
            review.changes = Table::new(columns, rows);
            review.notices.extend(accounts.iter().filter_map(|(old, new)| debt_warning(old, new)));
        }
        Ok(review)
    }
}

/// A decline is final for its key, so one that can be foreseen is not sent at all.
pub(super) fn refuse_decline(record: &Entry) -> Result<(), Invalid> {
    match story::why_declined(record) {
        Some(cause) => Err(Invalid::new(format!("it would be declined: {}", lower_first(&cause)))),
        None => Ok(()),
    }
}

fn lower_first(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

/// What the plan did, which can be less than was asked.
fn outline(record: &Entry, accounts: &[(Account, Account)]) -> String {
    let Some(Movement { account, amount, currency, balance_change, .. }) = &record.movement else {
        return "No money moves.".to_owned();
    };
    let (sum, all, now) =
        (|minor: i64| shown(minor, currency), amount.get().abs(), record.created_at);
    let own = accounts.iter().find(|(old, _)| old.id == *account);
    let repaid = own.map_or(0, |(old, new)| debt_paid(old, new));
    let expired =
        own.map_or(0, |(old, new)| new.expired_credit_at(now) - old.expired_credit_at(now));
    let usable = all - expired.max(0);
    let effect = match (record.kind, record.details.grant.as_deref()) {
        (_, Some(_)) if repaid == all && all > 0 => {
            format!("{account} gets no credit: all {} pays what it owes.", sum(all))
        }
        (_, Some(grant)) => {
            let ends = grant.expires_at.map(|at| format!("ends on {} UTC", minute(at)));
            let ends = ends.unwrap_or_else(|| "never ends".to_owned());
            let label = grant.label.as_ref().map(|it| format!(" as “{it}”")).unwrap_or_default();
            let rest = if_any(repaid, || format!(" Another {} pays what it owes.", sum(repaid)));
            format!("{account} gets {} of credit{label}, which {ends}.{rest}", sum(all - repaid))
        }
        (Kind::HoldExtension, _) => {
            format!(
                "The hold lasts until {} UTC.",
                record.expires_at.map(minute).unwrap_or_default()
            )
        }
        (Kind::Expiration, _) => {
            format!("The grant ends now, and {account} loses its {}.", sum(all))
        }
        _ if *balance_change < Minor::ZERO => format!("{account} loses {}.", sum(all)),
        (kind, _) => {
            let gets = match (kind, usable) {
                (Kind::Release, ..=0) => {
                    format!("The hold ends, and frees nothing that {account} can spend.")
                }
                (Kind::Release, _) => {
                    format!("The hold ends, and frees {} on {account}.", sum(usable))
                }
                (_, ..=0) => format!("{account} gets nothing that it can spend."),
                _ => format!("{account} gets {}.", sum(usable)),
            };
            gets + &if_any(repaid, || format!(" {} of that pays what it owes.", sum(repaid)))
                + &if_any(expired, || {
                    format!(" {} goes back into credit that has expired.", sum(expired))
                })
        }
    };
    let later = record.details.amount_scheduled.get();
    effect
        + &if_any(later, || format!(" Another {} is of periods that have not begun.", sum(later)))
}

fn if_any(minor: i64, sentence: impl FnOnce() -> String) -> String {
    if minor > 0 { sentence() } else { String::new() }
}

fn debt_paid(old: &Account, new: &Account) -> i64 {
    (new.cash().min(0) - old.cash().min(0)).max(0)
}

fn outline_allowance(change: &AllowanceChange, old: &Account, new: &Account) -> String {
    let (change, sum) =
        (words::allowance_change(change, &new.currency), |minor| shown(minor, &new.currency));
    let (given, repaid) = (new.balance.get() - old.balance.get(), debt_paid(old, new));
    let rest = if_any(repaid, || format!(" {} of that pays what it owes.", sum(repaid)));
    match given {
        0 => format!("{change}. No money moves now."),
        _ => format!("{change}. {} gets {} of credit now.{rest}", new.id, sum(given)),
    }
}

/// A row for each figure or setting of the account that differs.
fn changes(
    old: &Account,
    new: &Account,
    now: Timestamp,
    is_one_of_several: bool,
) -> Vec<[Cell; 3]> {
    let sum = |minor: i64| shown(minor, &old.currency);
    let figures = |it: &Account| {
        let granted = it.grants.iter().map(|grant| grant.balance()).sum();
        [
            ("Balance", it.balance.get()),
            ("In grants", granted),
            ("Held", it.held.get()),
            ("Overdraft", it.overdraft_limit.get()),
            ("Available", it.available_at(now)),
        ]
    };
    let settings = |it: &Account| {
        let threshold = it.low_balance.map_or("None".to_owned(), |it| sum(it.get()));
        [
            ("State", (if it.frozen { "Frozen" } else { "Active" }).to_owned()),
            ("Threshold", threshold),
            ("Time zone", it.zone().to_string()),
        ]
    };
    let name = |name: &str| Cell::text(name).with_detail(is_one_of_several.then_some(&old.id));
    let figures = std::iter::zip(figures(old), figures(new)).filter(|(was, is)| was != is);
    let figures = figures.map(|((what, was), (_, is))| {
        let change = signed(i128::from(is) - i128::from(was), &old.currency);
        [
            name(what),
            Cell::text(sum(was)),
            Cell::styled("strong", sum(is)).with_detail(Some(change)),
        ]
    });
    let settings = std::iter::zip(settings(old), settings(new)).filter(|(was, is)| was != is);
    let settings = settings
        .map(|((what, was), (_, is))| [name(what), Cell::text(was), Cell::styled("strong", is)]);
    figures.chain(settings).collect()
}

fn debt_warning(old: &Account, new: &Account) -> Option<Notice> {
    (new.cash() < old.cash().min(0)).then(|| {
        let owed = shown(-new.cash(), &new.currency);
        Notice::new(
            Tone::Warning,
            "This overdraws an account",
            format!("{} will owe {owed}.", new.id),
        )
    })
}

/// Warns of a recent record that moved the same sum. A key only keeps one form from being posted
/// twice, and two people who answer the same customer each open a form of their own.
async fn done_already(
    visit: &Visit,
    record: &Entry,
    moved: &Movement,
) -> Result<Option<Notice>, StoreError> {
    // A colleague may have settled the same cause with a record of another kind.
    let alike: &[Kind] = match moved.balance_change {
        Minor::ZERO => return Ok(None),
        gain if gain > Minor::ZERO => &[
            Kind::Deposit,
            Kind::Refund,
            Kind::TransferRefundIn,
            Kind::WithdrawalRefund,
            Kind::Reversal,
        ],
        _ => &[
            Kind::Withdrawal,
            Kind::Expiration,
            Kind::TransferRefundOut,
            Kind::ProviderRefund,
            Kind::Chargeback,
        ],
    };
    let mut search = Search {
        kinds: Some([alike, &[Kind::Adjustment, record.kind]].concat()),
        statuses: Some(vec![Status::Succeeded]),
        ..Search::of(&moved.account)
    };
    search.history.from = Some(visit.now().minus(DAY * DAYS_COMPARED));
    let page = visit.service.search(&search, None, RECORDS_COMPARED).await?;
    let is_same_sum = |Record { entry, .. }: &Record| {
        entry.movement.as_ref().is_some_and(|it| it.balance_change == moved.balance_change)
    };
    let same = page.into_iter().flat_map(|page| page.items).find(is_same_sum);
    Ok(same.map(|Record { entry, .. }| {
        let (by, when) = (words::author(&entry), relative(entry.created_at, visit.now()));
        let link = format!("{}, by {by}, {when}", words::title_of(&entry));
        let text =
            "The same sum has moved on this account lately. Check that it had another cause.";
        Notice::new(Tone::Warning, "Has this been done already?", text)
            .with_links([Link::new(link, paths::record(entry.id))])
    }))
}
