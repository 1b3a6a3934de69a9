//! Each event reaches every destination that takes it, or is shown as failed.
//!
//! A delivery is `delivered` only after a 2xx, and `failed` only when its event is three days old.
//! After a resend it goes again or fails. `GET /api/events` shows every event as it is, and one is
//! deleted only after 30 days, with nothing pending.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::posts;
use super::promise::{CLOCKS_DIFFER, Judgement, Promise, Violation};
use crate::simulation::history::{
    DAY, Delivery, Event, Exchange, History, Listing, Post, Request, Write, short,
};

/// Every event that has been stored, by its id.
type Outbox<'a> = BTreeMap<&'a str, Progress<'a>>;

struct Progress<'a> {
    event: &'a Event,
    deliveries: &'a [Delivery],
    is_deleted: bool,
}

impl Progress<'_> {
    /// Every event has some destination, so one with no deliveries has not been routed.
    fn is_settled(&self) -> bool {
        !self.deliveries.is_empty() && self.deliveries.iter().all(|it| it.status != "pending")
    }

    fn is_older_than(&self, days: i64, now: i64) -> bool {
        now + CLOCKS_DIFFER >= self.event.created_at + days * DAY
    }
}

/// What holds of an unfinished history too.
pub(super) fn check_writes(history: &History) -> Judgement {
    replay(history).map(drop)
}

pub(crate) fn check_deliveries(history: &History) -> Judgement {
    let outbox = replay(history)?;
    for progress @ Progress { event, deliveries, .. } in outbox.values() {
        Promise::Announced.demands(progress.is_settled(), || {
            format!("{event} is neither delivered nor failed: {deliveries:?}")
        })?;
        let was_accepted = |it: &&Exchange| it.answer.as_ref().is_some_and(|it| it.status == 202);
        let Some(resend) = resends(history, &event.id).filter(was_accepted).last() else {
            continue;
        };
        for Delivery { destination, status, .. } in *deliveries {
            let mut posts = acknowledged(history, &event.id, destination);
            let went_again = posts.any(|post| post.writes_before >= resend.writes_before);
            Promise::Announced.demands(went_again || status == "failed", || {
                format!("{event} was to be resent, and never reached {destination} again")
            })?;
        }
    }
    Ok(())
}

fn replay(history: &History) -> Result<Outbox<'_>, Violation> {
    let (mut outbox, mut listings) = (Outbox::new(), history.listings.iter().peekable());
    for (index, write) in history.writes.iter().enumerate() {
        step(history, &mut outbox, index).map_err(|Violation { promise, detail }| {
            promise.broken(format!("write {index} ({write}): {detail}"))
        })?;
        while let Some(listing) = listings.next_if(|it| it.writes_before == index + 1) {
            check_listing(listing, &outbox)?;
        }
    }
    Ok(outbox)
}

fn step<'a>(history: &'a History, outbox: &mut Outbox<'a>, index: usize) -> Judgement {
    let unknown = || Promise::Announced.broken("there is no such event".to_owned());
    match &history.writes[index] {
        Write::Announced(event) => {
            outbox.insert(&event.id, Progress { event, deliveries: &[], is_deleted: false });
        }
        Write::Dispatched { event, deliveries, at } => {
            let progress = outbox.get_mut(&**event).ok_or_else(unknown)?;
            let named = deliveries.iter().map(|delivery| &*delivery.destination);
            let is_routed_right =
                named.eq(posts::destinations_of(progress.event).map(|it| it.name));
            let resends_unrouted = deliveries.is_empty()
                && progress.deliveries.is_empty()
                && resends(history, event).any(|resend| resend.writes_before <= index);
            announced(is_routed_right || resends_unrouted, "other destinations take this type")?;
            for delivery in deliveries {
                check_change(history, progress, delivery, index, *at)?;
            }
            progress.deliveries = deliveries;
        }
        Write::Deleted { event, at } => {
            let progress = outbox.get_mut(&**event).ok_or_else(unknown)?;
            announced(progress.is_settled(), "it had yet to be sent")?;
            announced(progress.is_older_than(30, *at), "it was not 30 days old")?;
            progress.is_deleted = true;
        }
        _ => {}
    }
    Ok(())
}

/// The write with this index, at the true time `at`, gives a delivery its `new` state.
fn check_change(
    history: &History,
    progress: &Progress<'_>,
    new: &Delivery,
    index: usize,
    at: i64,
) -> Judgement {
    let (id, destination) = (&*progress.event.id, &*new.destination);
    let old = progress.deliveries.iter().find(|old| old.destination == destination);
    if old == Some(new) {
        return Ok(());
    }
    if let Some(old) = old {
        let was_resent = resends(history, id).any(|resend| resend.writes_before <= index);
        let may_change = old.status == "pending" || (was_resent && new.status == "pending");
        let goes_on = may_change && new.attempts >= old.attempts;
        Promise::Fenced.demands(goes_on, || format!("it undoes another sender's \"{old}\""))?;
    }
    let is_earlier = |post: &Post| post.writes_before <= index;
    match &*new.status {
        "delivered" => {
            announced(acknowledged(history, id, destination).any(is_earlier), "it got no 2xx")
        }
        "failed" => {
            // It may be another event's post that kept this one from its turn.
            let mut posts = history.posts.iter().filter(|post| is_earlier(post));
            let has_failed = posts.any(|it| it.destination == destination && !it.is_acknowledged);
            // The first sender to see an old event fails it without a try.
            let has_cause = has_failed || (old.is_none() && new.attempts == 0);
            announced(has_cause && progress.is_older_than(3, at), "it is given up too soon")
        }
        _ => Ok(()),
    }
}

fn check_listing(listing: &Listing, outbox: &Outbox<'_>) -> Judgement {
    let mut kept = BTreeSet::from_iter(outbox.keys().copied().filter(|id| !outbox[id].is_deleted));
    for shown in &listing.events {
        let id = shown["id"].as_str().unwrap();
        let deliveries = Vec::<Delivery>::deserialize(&shown["deliveries"]).unwrap();
        let is_true = kept.remove(id)
            && deliveries == outbox[id].deliveries
            && posts::tells_of(shown, outbox[id].event);
        Promise::Announced.demands(is_true, || format!("the list misstates an event: {shown}"))?;
    }
    let left_out = Vec::from_iter(kept.into_iter().map(short));
    Promise::Announced.demands(left_out.is_empty(), || format!("the list lacks {left_out:?}"))
}

fn announced(holds: bool, otherwise: &str) -> Judgement {
    Promise::Announced.demands(holds, || otherwise.to_owned())
}

fn resends<'a>(history: &'a History, id: &str) -> impl Iterator<Item = &'a Exchange> {
    let is_its =
        move |it: &&Exchange| matches!(&it.request, Request::Resend { event } if event == id);
    history.exchanges.iter().filter(is_its)
}

fn acknowledged<'a>(
    history: &'a History,
    id: &str,
    destination: &str,
) -> impl Iterator<Item = &'a Post> {
    let is_its = move |post: &&Post| post.destination == destination && post.event() == id;
    history.posts.iter().filter(|post| post.is_acknowledged).filter(is_its)
}
