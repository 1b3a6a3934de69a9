//! The tables that several pages share.

use super::amount::shown;
use super::calendar::{minute, relative};
use super::parked_money::ParkedPayment;
use super::parts::Column::{Labelled, Number, Sum, Text};
use super::parts::{Cell, Table, Tone};
use super::{paths, story, words};
use crate::clock::Timestamp;
use crate::ledger::{Account, AccountId, Currency, Entry, Record};
use crate::store::{Delivery, DeliveryStatus, Outgoing};

pub(super) const ROWS_PER_PAGE: usize = 50;
/// Starts the idempotency key of every record that a form has made.
pub(super) const FORM_KEY_PREFIX: &str = "console-";

pub(super) fn account_link(id: &AccountId) -> Cell {
    Cell::text(id).to(paths::account(id))
}

pub(super) fn time(at: Timestamp) -> Cell {
    Cell::styled("quiet whole", minute(at))
}

pub(super) fn account_badges(account: &Account) -> Vec<Cell> {
    let is_low = account.low_balance.is_some_and(|threshold| account.balance <= threshold);
    let states = [
        (account.frozen, Tone::Bad, "Frozen"),
        (account.cash() < 0, Tone::Warning, "Overdrawn"),
        (is_low, Tone::Warning, "Low balance"),
    ];
    states.into_iter().filter(|it| it.0).map(|(_, tone, text)| Cell::badge(tone, text)).collect()
}

pub(super) fn accounts(accounts: &[Account], now: Timestamp) -> Table {
    let row = |account: &Account| {
        let sum = |minor: i64| Cell::text(shown(minor, &account.currency));
        [
            account_link(&account.id),
            account_badges(account).into_iter().next().unwrap_or_default(),
            account.last_posted.map(|last| time(last.at)).unwrap_or_default(),
            sum(account.available_at(now)),
            sum(account.balance.get()),
        ]
    };
    let columns = [
        Text("Account"),
        Text("State"),
        Labelled("Last movement"),
        Number("Available"),
        Sum("Balance"),
    ];
    Table::new(columns, accounts.iter().map(row))
}

/// Names the account of any record that is not on `own`.
pub(super) fn records(records: &[Record], own: Option<&AccountId>, now: Timestamp) -> Table {
    let row = |record: &Record| {
        let entry = &record.entry;
        let account = entry.movement.as_ref().map(|it| &it.account).filter(|it| Some(*it) != own);
        [
            record_link(entry),
            words::badge(record, now),
            account.map(account_link).unwrap_or_default(),
            Cell::styled("quiet", words::author(entry)),
            time(entry.created_at),
            words::amount_of(entry),
        ]
    };
    let columns = [
        Text("Record"),
        Text("Status"),
        Text("Account"),
        Labelled("By"),
        Text("Time"),
        Sum("Amount"),
    ];
    Table::new(columns, records.iter().map(row))
}

pub(super) fn record_link(entry: &Entry) -> Cell {
    // The keys that payonce makes up mean nothing to a customer.
    let key = entry
        .key
        .as_ref()
        .filter(|key| key.space.is_of_api() && !key.name.starts_with(FORM_KEY_PREFIX));
    let names = [
        entry.details.reference.as_ref().map(|it| format!("Reference {it}")),
        key.map(|key| format!("Key {}", key.name)),
        entry.provider.as_ref().map(|it| it.id.clone()),
    ];
    let names = Vec::from_iter(names.into_iter().flatten()).join(" · ");
    Cell::text(words::name_of(entry))
        .to(paths::record(entry.id))
        .with_detail(entry.description.as_ref())
        .with_detail(story::why_declined(entry))
        .with_detail(Some(names).filter(|it| !it.is_empty()))
}

pub(super) fn changes(records: &[Record], currency: &Currency) -> Table {
    let row = |Record { entry, .. }: &Record| {
        let what = entry.details.amended.as_ref().map(|it| words::changes(it, currency));
        let what = Cell::text(what.unwrap_or_else(|| words::name_of(entry).to_owned()));
        [
            what.to(paths::record(entry.id)).with_detail(entry.description.as_ref()),
            Cell::styled("quiet", words::author(entry)),
            time(entry.created_at),
        ]
    };
    Table::new([Text("Change"), Labelled("By"), Text("Time")], records.iter().map(row))
}

pub(super) fn parked(payments: &[ParkedPayment], now: Timestamp) -> Table {
    let row = |ParkedPayment { lead, other_events, last_parked }: &ParkedPayment| {
        let others = (*other_events > 0)
            .then(|| format!("And {} of this payment.", words::count(*other_events, "more event")));
        [
            Cell::text(words::parked(lead))
                .to(paths::parked(lead.row.id))
                .with_detail(Some(words::sentence(words::why_parked(&lead.row.reason))))
                .with_detail(others),
            lead.provider_id().map(Cell::code).unwrap_or_default(),
            lead.row.account.as_ref().map(Cell::text).unwrap_or_default(),
            Cell::styled("quiet whole", relative(last_parked.at, now)),
        ]
    };
    let columns = [Text("Event"), Text("Provider’s id"), Labelled("Account"), Labelled("Parked")];
    Table::new(columns, payments.iter().map(row))
}

pub(super) fn delivery_badge(delivery: &Delivery) -> Cell {
    match delivery.status {
        DeliveryStatus::Failed => Cell::badge(Tone::Bad, "Failed"),
        DeliveryStatus::Pending if delivery.is_failing() => Cell::badge(Tone::Warning, "Retrying"),
        DeliveryStatus::Pending => Cell::badge(Tone::Neutral, "Pending"),
        DeliveryStatus::Delivered => Cell::badge(Tone::Good, "Delivered"),
    }
}

/// The one that is furthest from done.
fn worst_delivery(Outgoing { dispatch, .. }: &Outgoing) -> Option<&Delivery> {
    let is = |delivery: &Delivery, status| delivery.status == status;
    dispatch.deliveries.iter().max_by_key(|it| {
        (is(it, DeliveryStatus::Failed), it.is_failing(), is(it, DeliveryStatus::Pending))
    })
}

pub(super) fn event_badge(outgoing: &Outgoing) -> Cell {
    match worst_delivery(outgoing) {
        Some(delivery) => delivery_badge(delivery),
        None if outgoing.dispatch.is_routed => Cell::badge(Tone::Neutral, "No destination"),
        None => Cell::badge(Tone::Neutral, "Pending"),
    }
}

pub(super) fn events(events: &[Outgoing]) -> Table {
    let row = |outgoing: &Outgoing| {
        let (event, worst) = (&outgoing.event, worst_delivery(outgoing));
        let error =
            worst.and_then(|it| Some(format!("{}: {}", it.destination, it.last_error.as_ref()?)));
        [
            Cell::text(words::event_type(event.kind)).to(paths::event(event.id)).with_detail(error),
            event_badge(outgoing),
            account_link(&event.account),
            time(event.created_at),
            worst.map(|it| Cell::text(it.attempts)).unwrap_or_default(),
        ]
    };
    let columns = [Text("Event"), Text("Delivery"), Text("Account"), Text("Time"), Number("Tries")];
    Table::new(columns, events.iter().map(row))
}
