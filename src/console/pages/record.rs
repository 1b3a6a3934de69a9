//! One record, in plain words, with links to all that it is related to.

use askama::Template;

use crate::clock::Timestamp;
use crate::console::action::Action;
use crate::console::amount::shown;
use crate::console::calendar::second;
use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parts::Column::{Number, Sum, Text};
use crate::console::parts::{Cell, Facts, Heading, Link, Table};
use crate::console::reply::Reply;
use crate::console::sent::Sent;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::console::{paths, story, words};
use crate::jobs::find::{Family, family_with};
use crate::ledger::{Account, Entry, Grant, GrantChange, Kind, Minor, Record, RecordId};

#[derive(Template)]
#[template(path = "console/record.html")]
struct RecordPage {
    facts: Facts,
    /// Each under its title, and none of them empty.
    tables: Vec<(&'static str, Table)>,
    metadata: Facts,
    references: Facts,
}

pub(in crate::console) async fn show(visit: Visit) -> Result<Reply, Trouble> {
    let (record, service) = (visit.record().await?, &visit.service);
    let children = service.children(record.entry.id).after(visit.cursor()?);
    let children = children.page(ROWS_PER_PAGE).await?;
    let family = family_with(service, record, children.items).await?;
    let (record, entry) = (&family.record, &family.record.entry);
    let id = entry.movement.as_ref().map(|moved| &moved.account);
    let id = id.or(entry.details.amended.as_ref().map(|amended| &amended.account));
    let account = match id {
        Some(id) => service.account(id).await?,
        None => None,
    };

    let now = visit.now();
    let touched = Vec::from_iter(entry.details.grant_changes.iter().map(|change| change.id));
    let deposits = service.some_records(&touched).await?;
    let has_expired = |deposit: &&Record| {
        let listed = account.as_ref().and_then(|it| it.grants.find(deposit.entry.id));
        listed.is_some_and(|it| it.lapsed == it.unheld && it.lapsed > Minor::ZERO)
            || Grant::made_by(deposit).is_some_and(|it| it.has_expired(now))
    };
    let expired = Vec::from_iter(deposits.iter().filter(has_expired).map(|it| it.entry.id));

    let is_open_grant = family.grant.as_ref().is_some_and(|it| !it.has_expired(now));
    let actions = if is_open_grant { &[Action::EndGrant] } else { Action::open_to(record, now) };
    let heading = Heading {
        up: id.map(|id| Link::new(id, paths::account(id))),
        badges: vec![words::badge(record, now)],
        actions: actions
            .iter()
            .filter_map(|action| visit.offer(*action, &entry.id))
            .chain(refund_of_leg(&visit, &family))
            .collect(),
        notices: Vec::from_iter(Sent::in_query(&visit.query).map(|sent| sent.notice_on(entry))),
        ..Heading::new(
            words::title_of(entry),
            story::of(record) + &story::into_expired_credit(entry, &expired),
        )
    };
    let is_leg = |it: &&Record| family.legs.iter().any(|leg| leg.entry.id == it.entry.id);
    let later: Vec<_> = family.children.iter().filter(|it| !is_leg(it)).cloned().collect();
    let mut tables = vec![
        (
            if entry.kind == Kind::Debit { "Paid from" } else { "Effect on grants" },
            funding(&family, &expired),
        ),
        ("Legs", legs(&family, now)),
        ("Follows from", lists::records(family.parent.as_slice(), id, now)),
        (
            "What followed",
            lists::records(&later, id, now).with_more(visit.other_pages(children.next)),
        ),
    ];
    tables.retain(|(_, table)| !table.is_empty());
    let page = RecordPage {
        facts: facts(&family, account.as_ref(), now),
        tables,
        metadata: Facts::of(entry.metadata.pairs()),
        references: references(entry),
    };
    Ok(Reply::page(heading, &page))
}

/// A leg is refunded through its transfer, whose form then starts with that leg.
fn refund_of_leg(visit: &Visit, Family { record, parent, .. }: &Family) -> Option<Link> {
    let has_some_left = Some(record.progress.amount_refunded) < record.entry.refundable();
    let transfer =
        parent.as_ref().filter(|_| record.entry.kind == Kind::TransferIn && has_some_left)?;
    let Link { label, href } = visit.offer(Action::RefundTransfer, &transfer.entry.id)?;
    Some(Link::new(label, paths::with_query(&href, [("leg", &*record.entry.id.to_string())])))
}

fn record_link(id: RecordId) -> Cell {
    Cell::code(id).to(paths::record(id))
}

fn facts(
    Family { record, grant, .. }: &Family,
    account: Option<&Account>,
    now: Timestamp,
) -> Facts {
    let Record { entry, progress } = record;
    let (moved, grant, details) = (entry.movement.as_ref(), grant.as_ref(), &entry.details);
    let sum = |sum: i64| moved.map(|moved| Cell::text(shown(sum, &moved.currency)));
    let unless_zero = |it: Minor| sum(it.get()).filter(|_| it != Minor::ZERO);
    let time = |at| Cell::text(second(at));
    let of_account = account.map(|account| {
        let sum = |minor: i64| shown(minor, &account.currency);
        let (balance, available) = (account.balance.get(), account.available_at(now));
        let mut sums = format!("Balance now {}", sum(balance));
        if account.held > Minor::ZERO {
            sums += &format!(", with {} held", sum(account.held.get()));
        }
        let available = (available != balance).then(|| format!("Available now {}", sum(available)));
        lists::account_link(&account.id).with_detail(Some(sums)).with_detail(available)
    });
    // The sweep comes some time after a hold has ended.
    let held_until = progress.closed_at.into_iter().chain(record.expires_at()).min();
    let changed = details.amended.as_ref().zip(account);
    let left =
        entry.refundable().zip(words::refunded(record)).map(|(all, it)| all.get() - it.get());
    Facts::default()
        .with("Account", of_account)
        .with("Other account", entry.counterparty.as_ref().map(lists::account_link))
        .with("Change", changed.map(|(it, on)| Cell::text(words::changes(it, &on.currency))))
        .with("Spenders", (!details.spenders.is_empty()).then(|| Cell::text(&details.spenders)))
        .with("Description", entry.description.as_ref().map(Cell::text))
        .with("Made by", Cell::text(words::author(entry)))
        .with("Made on", time(entry.created_at))
        .with("Price", record.price().map(Cell::text))
        .with("Left to refund", left.and_then(sum))
        .with("Held now", unless_zero(record.amount_held()))
        .with("Held until", held_until.map(time))
        .with("Label", grant.and_then(|it| it.rules.label.as_ref()).map(Cell::text))
        .with("Left of the grant", grant.and_then(|it| sum(it.balance())))
        .with("Ends", grant.map(|it| it.rules.expires_at.map_or(Cell::text("Never"), time)))
        .with("Priority", grant.map(|it| Cell::text(it.rules.priority)))
        .with("Expired unspent", unless_zero(progress.amount_expired))
        .with("For later periods", unless_zero(details.amount_scheduled))
        .with("Had expired already", details.expired_part.and_then(|it| unless_zero(it.amount)))
        .with("Part of the refund", details.refund.map(record_link))
        .with("Covered by", details.covered_by.map(record_link))
}

fn references(entry: &Entry) -> Facts {
    let provider = entry.provider.as_ref();
    let reported = provider.and_then(|it| Some(shown(it.amount?.get(), it.currency.as_ref()?)));
    let key = entry.key.as_ref();
    Facts::default()
        .with("Reference", entry.details.reference.as_ref().map(Cell::code))
        .with("Record id", Cell::code(entry.id))
        .with("Idempotency key", key.map(|key| Cell::code(&key.name)))
        .with("Key space", key.map(|key| Cell::code(key.space.as_str())))
        .with("Decline code", entry.decline_code.map(Cell::code))
        .with("Provider’s id", provider.map(|it| Cell::code(&it.id)))
        .with("Provider’s amount", reported.map(Cell::text))
        .with("Provider’s time", provider.and_then(|it| it.occurred_at).map(second).map(Cell::text))
        .with("Request id", Cell::code(&entry.request_id))
}

/// What fell on each grant, and the rest. Empty for a record that touched no grant.
fn funding(
    Family { record: Record { entry, .. }, grants, .. }: &Family,
    expired: &[RecordId],
) -> Table {
    let changes = &entry.details.grant_changes;
    let mut rows = Vec::new();
    if let Some(moved) = entry.movement.as_ref().filter(|_| !changes.is_empty()) {
        let cell = |change| match change {
            0 => Cell::default(),
            _ => words::change_of(change, &moved.currency),
        };
        let (mut balance, mut held) = (moved.balance_change.get(), moved.held_change.get());
        for GrantChange { id, balance_change, held_change } in changes {
            let label = grants.iter().find(|it| it.id == *id).and_then(|it| it.label.as_ref());
            let grant = Cell::text(words::grant(label)).to(paths::record(*id));
            let grant = grant.with_detail(expired.contains(id).then_some("It has expired."));
            rows.push([grant, cell(held_change.get()), cell(balance_change.get())]);
            balance = balance.saturating_sub(balance_change.get());
            held = held.saturating_sub(held_change.get());
        }
        if (balance, held) != (0, 0) {
            rows.push([Cell::text("The account’s own money"), cell(held), cell(balance)]);
        }
    }
    Table::new([Text("Source"), Number("Held"), Sum("Amount")], rows)
}

/// A decline has written no legs, so those that it asked for are shown without links.
fn legs(Family { record: Record { entry, .. }, legs, .. }: &Family, now: Timestamp) -> Table {
    match entry.movement.as_ref().filter(|_| legs.is_empty()) {
        Some(moved) => {
            let rows = entry.legs().into_iter().map(|(_, leg)| {
                let sum = Cell::styled("quiet", shown(leg.amount.get(), &moved.currency));
                [lists::account_link(&leg.account), sum]
            });
            Table::new([Text("Account"), Sum("Amount")], rows)
        }
        None => lists::records(legs, None, now),
    }
}
