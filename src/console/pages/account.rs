//! One account: its money, what holds it, what has happened to it, and who has changed it.

use askama::Template;

use super::chart::Chart;
use super::history::Filters;
use super::limits;
use crate::clock::Timestamp;
use crate::console::action::Action;
use crate::console::amount::{figure, shown};
use crate::console::calendar::{Day, minute, relative};
use crate::console::parts::Column::{Actions, Labelled, Number, Sum, Text};
use crate::console::parts::{Cell, Facts, Heading, Link, Notice, Table, Tone};
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::console::{lists, parked_money, paths, words};
use crate::ledger::{Account, Allowance, Grant, Kind, Minor, Prepaid, Record, Schedule, Status};
use crate::service::Search;
use crate::store::StoreError;

const LATEST_RECORDS: usize = 10;
const LATEST_CHANGES: usize = 5;
const MOST_HOLDS: usize = 10;

#[derive(Template)]
#[template(path = "console/account.html")]
struct AccountPage<'a> {
    path: String,
    events: String,
    unit: &'a str,
    /// Each as its name, its sum and what it means.
    figures: [(&'static str, String, String); 3],
    chart: Chart,
    grants: Table,
    allowances: Table,
    limits: Table,
    holds: Table,
    filters: Filters<'a>,
    records: Table,
    changes: Table,
    settings: Facts,
    setting_actions: Vec<Link>,
    metadata: Facts,
}

pub(in crate::console) async fn show(visit: Visit) -> Result<Reply, Trouble> {
    let (visit, account) = (&visit, &visit.account().await?);
    let id = &account.id;
    let (frozen, parked, chart, limits, holds, records, changes) = tokio::try_join!(
        why_frozen(visit, account),
        parked_money::warning(visit, id),
        Chart::of(visit, account),
        limits::first_few(visit, account),
        open_holds(visit, account),
        latest_records(visit, account),
        latest_changes(visit, account),
    )?;
    let offered =
        |actions: &[Action]| actions.iter().filter_map(|it| visit.offer(*it, id)).collect();
    let freezing = if account.frozen { Action::Unfreeze } else { Action::Freeze };
    let by = account.created_by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
    let opened = format!("Opened on {}{by}.", Day::of(account.created_at).long());
    let heading = Heading {
        badges: lists::account_badges(account),
        actions: offered(&[Action::Adjust, Action::GiveGrant, Action::Withdraw, freezing]),
        notices: frozen.into_iter().chain(parked).collect(),
        ..Heading::new(id, opened).under(Link::new("Accounts", paths::ACCOUNTS))
    };
    let page = AccountPage {
        path: paths::account(id),
        events: paths::with_query(paths::EVENTS, [("account", id.as_str())]),
        unit: account.currency.code(),
        figures: figures(visit, account),
        chart,
        grants: grants(visit, account),
        allowances: allowances(visit, account),
        limits,
        holds,
        filters: Filters::of(id, &visit.query),
        records,
        changes,
        settings: settings(account),
        setting_actions: offered(&[
            Action::SetOverdraft,
            Action::SetThreshold,
            Action::SetTimeZone,
            Action::SetAllowance,
            Action::SetLimits,
        ]),
        metadata: Facts::of(account.metadata.pairs()),
    };
    let download = visit.query.has(paths::DOWNLOAD).then(|| {
        let period = ["from", "to"].map(|name| (name, visit.query.text(name)));
        paths::with_query(&(paths::account(id) + paths::STATEMENT), period)
    });
    Ok(Reply::page(heading, &page).and_then_fetching(download))
}

async fn why_frozen(visit: &Visit, account: &Account) -> Result<Option<Notice>, StoreError> {
    if !account.frozen {
        return Ok(None);
    }
    let effect = "It can receive money, but not pay.";
    Ok(Some(match visit.service.last_freeze(&account.id).await? {
        Some(Record { entry, .. }) => {
            let title =
                format!("Frozen by {} on {}", words::author(&entry), minute(entry.created_at));
            let why = entry
                .description
                .map_or("No reason was given.".to_owned(), |it| format!("The reason: “{it}”."));
            let link = Link::new("See the change", paths::record(entry.id));
            Notice::new(Tone::Bad, title, format!("{why} {effect}")).with_links([link])
        }
        None => Notice::new(
            Tone::Bad,
            "Frozen",
            format!("No change on record says by whom. It may have been imported so. {effect}"),
        ),
    }))
}

fn figures(visit: &Visit, account: &Account) -> [(&'static str, String, String); 3] {
    let currency = &account.currency;
    let balance = match account.grants.iter().map(Grant::balance).sum::<i64>() {
        0 => "All that the account has".to_owned(),
        granted if account.cash() < 0 => {
            format!(
                "{} in grants, less {} owed",
                shown(granted, currency),
                shown(-account.cash(), currency)
            )
        }
        granted => format!("Includes {} in grants", shown(granted, currency)),
    };
    let balance = match account.renewed(visit.now()).expired_credit_at(visit.now()) {
        0 => balance,
        expired => format!("{balance}. {} of that has expired", shown(expired, currency)),
    };
    let available = match account.overdraft_limit.get() {
        0 => "What a payment can take".to_owned(),
        limit => format!("Includes {} of overdraft", shown(limit, currency)),
    };
    [
        ("Balance", figure(account.balance.get(), currency), balance),
        ("Held", figure(account.held.get(), currency), "Set aside by open holds".to_owned()),
        ("Available", figure(account.available_at(visit.now()), currency), available),
    ]
}

fn settings(account: &Account) -> Facts {
    let sum = |sum: Minor| Cell::text(shown(sum.get(), &account.currency));
    let unless_zero = |it: Minor| (it != Minor::ZERO).then(|| sum(it));
    Facts::default()
        .with("Currency", Cell::text(&account.currency))
        .with("Can be withdrawn", Cell::text(shown(account.withdrawable(), &account.currency)))
        .with("Debt that a grant would pay", unless_zero(account.details.overage))
        .with("Overdraft", unless_zero(account.overdraft_limit).unwrap_or(Cell::text("None")))
        .with("Low-balance threshold", account.low_balance.map_or(Cell::text("None"), sum))
        .with("Time zone", Cell::text(account.zone()))
}

/// A time, and below it how far off that is.
fn when(at: Timestamp, now: Timestamp) -> Cell {
    Cell::styled("whole", minute(at)).with_detail(Some(relative(at, now)))
}

fn grants(visit: &Visit, account: &Account) -> Table {
    let (now, sum) = (visit.now(), |sum: Minor| Cell::text(shown(sum.get(), &account.currency)));
    let renewed = account.renewed(now);
    let row = |grant: &Grant| {
        let lapsed = renewed.grants.find(grant.id).map_or(Minor::ZERO, |it| it.lapsed);
        let state = match lapsed {
            _ if grant.has_expired(now) || lapsed.get() == grant.balance() => {
                Cell::badge(Tone::Neutral, "Expired")
            }
            Minor::ZERO => Cell::default(),
            _ => Cell::badge(Tone::Neutral, "Partly expired"),
        };
        let ends = match grant.rules.expires_at {
            Some(at) => when(at, now),
            None => Cell::styled("quiet", "Never"),
        };
        let end = visit.offer(Action::EndGrant, &grant.id).filter(|_| !grant.has_expired(now));
        [
            Cell::text(words::grant(grant.rules.label.as_ref())).to(paths::record(grant.id)),
            state,
            ends,
            if grant.held == Minor::ZERO { Cell::default() } else { sum(grant.held) },
            Cell::text(shown(grant.balance(), &account.currency)),
            Cell::button(end),
        ]
    };
    let columns =
        [Text("Grant"), Text("State"), Labelled("Ends"), Number("Held"), Sum("Left"), Actions];
    Table::new(columns, account.grants.iter().map(row))
}

fn allowances(visit: &Visit, account: &Account) -> Table {
    let (now, currency) = (visit.now(), &account.currency);
    let set = |schedule: &Schedule| {
        let name = schedule.name.to_string();
        let button = |action, label| {
            let link = visit.offer(action, &account.id);
            let named =
                |it: Link| Link::new(label, paths::with_query(&it.href, [("name", &*name)]));
            Cell::button(link.map(named))
        };
        let renews_at = schedule.renews_at();
        [
            Cell::text(&name).with_detail(Some(words::allowance(&schedule.terms, currency))),
            renews_at.map_or(Cell::styled("quiet", "Never"), |at| when(at, now)),
            button(Action::SetAllowance, "Change"),
            renews_at.map(|_| button(Action::RemoveAllowance, "Remove")).unwrap_or_default(),
        ]
    };
    let paid = |it: &Prepaid| {
        let left = format!("Paid in advance, with {} to come", shown(it.left.get(), currency));
        let name = Cell::text(&it.period.subscription).to(paths::record(it.deposit));
        [name.with_detail(Some(left)), when(it.due_at(), now), Cell::default(), Cell::default()]
    };
    let account = account.renewed(now);
    let subscriptions = account.details.allowances.iter().filter_map(Allowance::subscription);
    let prepaid = subscriptions.flat_map(|subscription| &subscription.prepaid);
    let columns = [Text("Allowance"), Labelled("Renews"), Actions, Actions];
    Table::new(columns, account.schedules().map(set).chain(prepaid.map(paid)))
}

async fn open_holds(visit: &Visit, account: &Account) -> Result<Table, StoreError> {
    let (kinds, statuses) = (Some(vec![Kind::Hold]), Some(vec![Status::Held]));
    let search = Search { kinds, statuses, ..Search::of(&account.id) };
    let page = match account.held {
        Minor::ZERO => None,
        _ => visit.service.glancing().search(&search, None, MOST_HOLDS).await?,
    };
    let holds = page.map(|page| page.items).unwrap_or_default();
    let amount = |hold: &Record| hold.amount_held().get();
    let unlisted = account.held.get().saturating_sub(holds.iter().map(amount).sum());
    let more = (unlisted > 0).then(|| {
        let label = format!("Other holds have {}", shown(unlisted, &account.currency));
        Link::new(label, format!("{}?status=held", paths::records_of(&account.id)))
    });
    let row = |hold: &Record| {
        [
            lists::record_link(&hold.entry),
            hold.expires_at().map(|at| when(at, visit.now())).unwrap_or_default(),
            Cell::text(shown(amount(hold), &account.currency)),
            Cell::button(visit.offer(Action::Release, &hold.entry.id)),
        ]
    };
    let columns = [Text("Hold"), Labelled("Ends"), Sum("Amount"), Actions];
    Ok(Table::new(columns, holds.iter().map(row)).with_more(more))
}

async fn latest_records(visit: &Visit, account: &Account) -> Result<Table, StoreError> {
    let page = visit.service.search(&Search::of(&account.id), None, LATEST_RECORDS).await?;
    let (records, next) = page.map(|page| (page.items, page.next)).unwrap_or_default();
    let all = paths::records_of(&account.id);
    let table = lists::records(&records, Some(&account.id), visit.now());
    let table = table.with_more(next.map(|_| Link::new("All records", all)));
    Ok(table.or_saying("Nothing has happened on this account yet."))
}

async fn latest_changes(visit: &Visit, account: &Account) -> Result<Table, StoreError> {
    let page = visit.service.amendments(&account.id, None, LATEST_CHANGES).await?;
    let (records, next) = page.map(|page| (page.items, page.next)).unwrap_or_default();
    let all = format!("{}/changes", paths::account(&account.id));
    let table = lists::changes(&records, &account.currency);
    let table = table.with_more(next.map(|_| Link::new("All changes", all)));
    Ok(table.or_saying("No change to its settings is on record."))
}
