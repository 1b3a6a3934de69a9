//! Money that a provider has reported and no account has got yet, and what to do about it.

use std::cmp::Reverse;

use super::parts::{Link, Notice, Tone};
use super::visit::Visit;
use super::{paths, words};
use crate::inbox::listing::{self, ParkedEvent, ParkedFilter};
use crate::ledger::operations::Rejection;
use crate::ledger::{AccountId, ParkedId, Permission};
use crate::providers::Effect;
use crate::store::{Page, StoreError};

pub(super) const GONE: &str = "This event is not parked. If it was, it has been posted or \
    dismissed since, so its money may have moved. Search for its provider’s id before you adjust \
    an account.";

/// The most pages that one search asks for. Each page looks through about 500 events.
const MOST_READS: usize = 10;
const MOST_IN_A_WARNING: usize = 5;

/// Goes on past empty pages while there is time, since a person takes one for "nothing is parked".
pub(super) async fn matching(
    visit: &Visit,
    filter: &ParkedFilter,
    after: Option<ParkedId>,
    limit: usize,
) -> Result<Page<ParkedEvent, ParkedId>, StoreError> {
    let mut found = Page { items: Vec::new(), next: after };
    for _ in 0..MOST_READS {
        let wanted = limit.saturating_sub(found.items.len());
        let page = listing::list(&visit.service, filter, found.next, wanted).await?;
        found.items.extend(page.items);
        found.next = page.next;
        if found.next.is_none() || found.items.len() >= limit || visit.service.is_short_of_time() {
            break;
        }
    }
    found.items.sort_by_key(|event| Reverse(event.row.parked_at));
    Ok(found)
}

/// Warns against making up by hand for money that may still be posted.
///
/// Without `operate` a person learns only that there is some. They could otherwise pay it twice.
pub(super) async fn warning(visit: &Visit, id: &AccountId) -> Result<Option<Notice>, StoreError> {
    let filter = ParkedFilter { account: Some(id.clone()), provider_id: None };
    let Page { items, next } = matching(visit, &filter, None, MOST_IN_A_WARNING).await?;
    let title = match (items.is_empty(), next) {
        (true, None) => return Ok(None),
        (true, Some(_)) => "Too many events are parked to tell whether one names this account",
        (false, _) => "Parked money names this account",
    };
    let risk = "A parked event is not in the balance yet, and may still be posted. Making up for \
        it by hand would move the money twice";
    if !visit.may(Permission::Operate) {
        let text = format!("{risk}, so first ask someone who can see parked events.");
        return Ok(Some(Notice::new(Tone::Warning, title, text)));
    }
    let link = |event: &ParkedEvent| {
        let label = format!("{} from {}", words::parked(event), event.row.source);
        Link::new(label, paths::parked(event.row.id))
    };
    let all = paths::with_query(paths::PARKED, [("account", id.as_str())]);
    let links = items.iter().map(link).chain(next.map(|_| Link::new("Look for more", all)));
    let text = format!("{risk}, so retry or dismiss it first.");
    Ok(Some(Notice::new(Tone::Warning, title, text).with_links(links)))
}

pub(super) fn way_out(ParkedEvent { row, fact, account }: &ParkedEvent) -> &'static str {
    let Some(fact) = fact else {
        return "A newer payonce parked it, or it is damaged. Ask whoever runs payonce.";
    };
    let lacks_account = |id: &AccountId| Rejection::AccountNotFound(id.clone()).to_string();
    match &fact.effect {
        _ if account.as_ref().map(lacks_account).as_ref() == Some(&row.reason) => {
            "Retry it with the right account, or have that account opened."
        }
        Effect::Unclear { .. } => {
            "Look at the provider. If money moved, retry it with an account and an amount. If \
             not, dismiss it."
        }
        _ if fact.needs_amount => "Retry it with the amount that it is worth.",
        Effect::Instructed { .. } => {
            "Retry it, unless its sender has settled it in another way. Then dismiss it."
        }
        Effect::Paid(_) | Effect::Invoiced { .. } if account.is_none() => {
            "Find out at the provider who paid, and retry it with their account."
        }
        Effect::Returned { .. } | Effect::Undone { .. } if account.is_none() => {
            "It clears when its payment is posted. If that will never come, retry it with an \
             account, or dismiss it."
        }
        _ => "Retry it if money is due, with an amount if need be. If not, dismiss it.",
    }
}
