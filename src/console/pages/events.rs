//! Outgoing events, and how far each has got.

use askama::Template;

use crate::api::view::EventBody;
use crate::console::action::Action;
use crate::console::calendar::{relative, second};
use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parts::Column::{Labelled, Number, Text};
use crate::console::parts::{Cell, Facts, Heading, Link, Notice, Table, Tone};
use crate::console::reply::Reply;
use crate::console::sent::Sent;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::console::{paths, words};
use crate::service::EventFilter;
use crate::store::{Delivery, DeliveryStatus, Outgoing, StoreError};

#[derive(Template)]
#[template(path = "console/events.html")]
struct EventList {
    /// Each with whether it is the one shown.
    tabs: [(Link, bool); 2],
    table: Table,
}

#[derive(Template)]
#[template(path = "console/event.html")]
struct EventPage {
    deliveries: Table,
    facts: Facts,
    body: String,
}

pub(in crate::console) async fn list(visit: Visit) -> Result<Reply, Trouble> {
    let (service, after) = (&visit.service, visit.cursor()?);
    let only_failing = visit.query.text("show") == "failing";
    let filter = EventFilter { account: visit.query.optional("account")?, ..Default::default() };
    let page = match only_failing {
        true => Some(service.failing_events(after, ROWS_PER_PAGE).await?),
        false => service.events(&filter, after, ROWS_PER_PAGE).await?,
    };
    let page = page.ok_or(Trouble::NotFound("No account has this id."))?;
    let none = match (page.next, after, only_failing) {
        (Some(_), ..) => "The time ran out before any was found. The next page looks further back.",
        (None, Some(_), _) => "There are no more.",
        (None, None, true) => "No delivery is failing.",
        (None, None, false) => "There has been no event in the last 30 days.",
    };
    let table = lists::events(&page.items).with_more(visit.other_pages(page.next)).or_saying(none);
    let account = filter.account.filter(|_| !only_failing);
    let about = account.as_ref().map(|id| format!(" about {id}")).unwrap_or_default();
    let tabs = [
        (Link::new("All", paths::EVENTS), !only_failing && account.is_none()),
        (Link::new("Failing", paths::failing_events()), only_failing),
    ];
    let summary = format!("What payonce has told your application{about}, over the last 30 days.");
    Ok(Reply::page(Heading::new("Outgoing events", summary), &EventList { tabs, table }))
}

pub(in crate::console) async fn show(visit: Visit) -> Result<Reply, Trouble> {
    let outgoing = visit.event().await?;
    let (event, dispatch) = (&outgoing.event, &outgoing.dispatch);
    let row = |delivery: &Delivery| {
        let is_pending = delivery.status == DeliveryStatus::Pending;
        let next = match delivery.next_try > visit.now() {
            true => relative(delivery.next_try, visit.now()),
            false => "due now".to_owned(),
        };
        [
            Cell::text(&delivery.destination).with_detail(delivery.last_error.as_ref()),
            lists::delivery_badge(delivery),
            if is_pending { Cell::text(next) } else { Cell::default() },
            Cell::text(delivery.attempts),
        ]
    };
    let columns = [Text("Destination"), Text("Status"), Labelled("Next try"), Number("Tries")];
    let deliveries = Table::new(columns, dispatch.deliveries.iter().map(row));
    let deliveries = deliveries.or_saying(match dispatch.is_routed {
        true => "No destination takes events of this type.",
        false => "No sender has picked it up yet.",
    });

    let cause = event.record.as_ref().map(|it| (words::title_of(it), it.id));
    let grant = event.grant.as_ref().map(|it| (words::grant(it.rules.label.as_ref()), it.id));
    let about = cause.or(grant).map(|(text, id)| Cell::text(text).to(paths::record(id)));
    let facts = Facts::default()
        .with("Account", lists::account_link(&event.account))
        .with("About", about)
        .with("Happened on", Cell::text(second(event.created_at)))
        .with("Last resent on", dispatch.resent_at.map(second).map(Cell::text))
        .with("Type", Cell::code(event.kind))
        .with("Event id", Cell::code(event.id));
    let body = serde_json::to_string_pretty(&EventBody::from(event.clone()));
    let body = body.map_err(|why| StoreError::unreadable("event", why))?;
    let heading = Heading {
        badges: vec![lists::event_badge(&outgoing)],
        actions: Vec::from_iter(visit.offer(Action::Resend, &event.id)),
        notices: Vec::from_iter(Sent::in_query(&visit.query).map(|_| after_resend(&outgoing))),
        ..Heading::new(words::event_type(event.kind), "")
    };
    let heading = heading.under(Link::new("Outgoing events", paths::EVENTS));
    Ok(Reply::page(heading, &EventPage { deliveries, facts, body }))
}

/// A resend only makes the event due, so what came of it shows later.
fn after_resend(outgoing: &Outgoing) -> Notice {
    let deliveries = outgoing.dispatch.deliveries.iter();
    let resent =
        Vec::from_iter(deliveries.filter(|it| Some(it.since) >= outgoing.dispatch.resent_at));
    if resent.iter().any(|it| it.is_failing()) {
        Notice::new(Tone::Bad, "It has failed again", "The destination’s answer is below.")
    } else if !resent.is_empty() && resent.iter().all(|it| it.status == DeliveryStatus::Delivered) {
        Notice::new(Tone::Good, "Delivered", "")
    } else {
        Notice::new(
            Tone::Neutral,
            "Queued, and not delivered yet",
            "Reload this page to see what comes of it.",
        )
    }
}
