//! An account's spenders: their limits, and what they have used.

use crate::console::action::Action;
use crate::console::amount::shown;
use crate::console::calendar::relative;
use crate::console::lists::ROWS_PER_PAGE;
use crate::console::parts::Column::{Actions, Number, Text};
use crate::console::parts::{Cell, Heading, Link, Searchable, Table};
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::console::{paths, words};
use crate::ledger::{Account, Minor, Spender, Usage, Window, WindowUsage};
use crate::store::StoreError;

const ON_THE_ACCOUNT_PAGE: usize = 5;

pub(in crate::console) async fn list(visit: Visit) -> Result<Reply, Trouble> {
    let account = visit.account().await?;
    let (id, service) = (&account.id, &visit.service);
    let (table, status) = match visit.query.optional::<Spender>("spender") {
        Ok(Some(spender)) => {
            let usage = service.usage(id, &spender).await?;
            (table(&visit, &account, usage.as_slice()), http::StatusCode::OK)
        }
        Ok(None) => {
            let page = service.usages(&account, visit.cursor()?, ROWS_PER_PAGE).await?;
            let table =
                table(&visit, &account, &page.items).with_more(visit.other_pages(page.next));
            (table.or_saying("There are no spenders here."), http::StatusCode::OK)
        }
        Err(why) => {
            let table = table(&visit, &account, &[]).or_saying(&words::sentence(&why.to_string()));
            (table, http::StatusCode::BAD_REQUEST)
        }
    };
    let about = format!("What each spender has used, by the calendar in {}.", account.zone());
    let heading = Heading {
        actions: Vec::from_iter(visit.offer(Action::SetLimits, id)),
        ..Heading::new("Limits", about).under(Link::new(id, paths::account(id)))
    };
    let page = Searchable {
        action: &visit.path,
        name: "spender",
        label: "Spender",
        value: visit.query.text("spender"),
        table,
    };
    Ok(Reply::page(heading, &page).with_status(status, None))
}

pub(super) async fn first_few(visit: &Visit, account: &Account) -> Result<Table, StoreError> {
    let page = visit.service.usages(account, None, ON_THE_ACCOUNT_PAGE).await?;
    let all = Link::new("All spenders", paths::limits_of(&account.id));
    Ok(table(visit, account, &page.items).with_more(page.items.first().map(|_| all)))
}

/// A row for each limit. A spender without any has one, for this month.
fn table(visit: &Visit, account: &Account, usages: &[Usage]) -> Table {
    let sum = |sum: i64| shown(sum, &account.currency);
    let rows = usages.iter().flat_map(|usage| {
        let is_limited = usage.windows.iter().any(|it| it.limit.is_some());
        let is_shown = move |it: &&WindowUsage| match is_limited {
            true => it.limit.is_some(),
            false => it.window == Window::Month,
        };
        let name = usage.spender.to_string();
        let change = visit
            .offer(Action::SetLimits, &account.id)
            .map(|link| Link::new("Change", paths::with_query(&link.href, [("spender", &*name)])));
        let held =
            (usage.held != Minor::ZERO).then(|| format!("and {} held", sum(usage.held.get())));
        usage.windows.iter().filter(is_shown).map(move |it| {
            let limit = match it.limit {
                Some(limit) => Cell::text(words::limit(limit, it.window, &account.currency))
                    .with_detail(usage.uses_default.then_some("its type’s default")),
                None => Cell::styled("quiet", "None"),
            };
            let spent = match (&usage.spender, it.limit) {
                (Spender::Default(_), _) => Cell::default(),
                (Spender::Account, _) if account.details.limits.counter.is_none() => {
                    Cell::styled("quiet", "Not counted")
                }
                (_, Some(_)) => Cell::text(sum(it.spent)).with_detail(held.as_ref()),
                (_, None) => {
                    Cell::text(format!("{} this month", sum(it.spent))).with_detail(held.as_ref())
                }
            };
            let resets = it.resets_at.map(|at| format!("resets {}", relative(at, visit.now())));
            let left = it.remaining.map(|left| Cell::text(sum(left.get())).with_detail(resets));
            [
                Cell::text(&name),
                limit,
                spent,
                left.unwrap_or_default(),
                Cell::button(change.clone()),
            ]
        })
    });
    Table::new([Text("Spender"), Number("Limit"), Number("Spent"), Number("Left"), Actions], rows)
}
