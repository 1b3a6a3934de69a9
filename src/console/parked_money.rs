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

const MOST_IN_A_WARNING: usize = 5;

/// One page, newest first.
pub(super) async fn matching(
    visit: &Visit,
    filter: &ParkedFilter,
    after: Option<ParkedId>,
    limit: usize,
) -> Result<Page<ParkedEvent, ParkedId>, StoreError> {
    let mut found = listing::list(&visit.service, filter, after, limit).await?;
    found.items.sort_by_key(|event| Reverse(event.row.parked_at));
    Ok(found)
}

/// Warns against making up by hand for money that may still be posted.
///
/// Without `operate` a person learns only that there is some. They could otherwise pay it twice.
pub(super) async fn warning(visit: &Visit, id: &AccountId) -> Result<Option<Notice>, StoreError> {
    let filter = ParkedFilter { account: Some(id.clone()), provider_id: None };
    let Page { items, next } = matching(visit, &filter, None, MOST_IN_A_WARNING).await?;
    if items.is_empty() {
        return Ok(None);
    }
    let title = "Parked money names this account";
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

pub(super) fn way_out(ParkedEvent { row, fact, .. }: &ParkedEvent) -> &'static str {
    let account = &row.account;
    let Some(fact) = fact else {
        return "A newer payonce parked it, or it is damaged. Ask whoever runs payonce.";
    };
    let lacks_account = |id: &AccountId| Rejection::AccountNotFound(id.clone()).to_string();
    match &fact.effect {
        _ if account.as_ref().map(lacks_account).as_ref() == Some(&row.reason) => {
            "Retry it with the right account, or have that account opened."
        }
        _ if row.reason.contains("`provider_id`") => {
            "It clears when another event shows its payment. If none will, retry it with that \
             payment’s id, or dismiss it."
        }
        Effect::Unclear { .. } => {
            "Look at the provider. If money moved, retry it with an account and an amount. If \
             not, dismiss it."
        }
        _ if fact.needs_amount => "Retry it with the amount that it is worth.",
        Effect::Instructed { .. } => {
            "Retry it, unless its sender has settled it in another way. Then dismiss it."
        }
        Effect::Paid(_) if account.is_none() => {
            "Find out at the provider who paid, and retry it with their account."
        }
        Effect::Returned(_) if account.is_none() => {
            "It clears when its payment is posted. If that will never come, retry it with an \
             account, or dismiss it."
        }
        _ => "Retry it if money is due, with an amount if need be. If not, dismiss it.",
    }
}
