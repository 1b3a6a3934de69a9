//! One request, from the envelope to its handler.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use axum::body::Body;
use tokio::time::timeout;

use super::action::Action;
use super::parts::Link;
use super::paths;
use super::session::Session;
use super::trouble::Trouble;
use super::values::Values;
use crate::api::body::{UNVERIFIED_BYTES_FOR_EACH, gather};
use crate::clock::Timestamp;
use crate::idempotency::Budget;
use crate::inbox::operator::Operator;
use crate::input::Invalid;
use crate::ledger::{Account, Permission, Record};
use crate::service::Service;
use crate::settings::{Client, Settings};
use crate::store::Outgoing;

const MAX_FORM_BYTES: usize = 64 * 1024;
/// The parameter that holds a list's cursor.
const AFTER: &str = "after";
/// The parameter that holds a form's key.
pub(super) const FORM_KEY: &str = "key";

/// What is known before a request is routed. It travels as a request extension.
#[derive(Clone)]
pub(super) struct Arrival {
    pub(super) request_id: String,
    /// All its calls share the request's budget.
    pub(super) service: Service,
    /// For work that reads a whole history.
    pub(super) long_budget: Budget,
    pub(super) settings: Arc<Settings>,
    pub(super) session: Option<Session>,
}

impl Arrival {
    /// Whoever is signed in.
    pub(super) fn client(&self) -> Option<Arc<Client>> {
        self.session.as_ref().map(|session| Arc::clone(&session.caller.client))
    }

    pub(super) async fn read_form(&self, body: Body) -> Result<Values, Invalid> {
        let limit = if self.session.is_some() { MAX_FORM_BYTES } else { UNVERIFIED_BYTES_FOR_EACH };
        let bytes = timeout(self.service.budget().left(), gather(body, limit)).await;
        let lost = || Invalid::new("the form was too large, or did not arrive; nothing was done");
        Values::parse(&bytes.ok().and_then(Result::ok).ok_or_else(lost)?)
    }
}

/// A request from a person who is signed in, and may use its route.
pub(super) struct Visit {
    pub(super) request_id: String,
    pub(super) service: Service,
    pub(super) long_budget: Budget,
    pub(super) settings: Arc<Settings>,
    pub(super) client: Arc<Client>,
    pub(super) path: String,
    pub(super) path_id: Option<String>,
    pub(super) query: Values,
    /// `None` unless it is a post.
    pub(super) posted: Option<Values>,
    /// What was last posted to this very form, if the browser has kept that.
    pub(super) draft: Option<Values>,
}

impl Visit {
    pub(super) fn now(&self) -> Timestamp {
        self.service.clock().now()
    }

    /// What a form should show as typed.
    pub(super) fn entries(&self) -> Option<&Values> {
        self.posted.as_ref().or(self.draft.as_ref())
    }

    pub(super) fn may(&self, permission: Permission) -> bool {
        self.client.may(permission)
    }

    pub(super) fn as_operator(&self, is_rehearsing: bool) -> Operator<'_> {
        Operator { is_rehearsing, ..Operator::of(&self.client, &self.request_id) }
    }

    pub(super) fn offer(&self, action: Action, id: &impl Display) -> Option<Link> {
        action.offered_to(&self.client, id)
    }

    /// The `{id}` in the path. `None` if there is none, or it is malformed.
    pub(super) fn id<Id: FromStr>(&self) -> Option<Id> {
        self.path_id.as_deref()?.parse().ok()
    }

    pub(super) async fn account(&self) -> Result<Account, Trouble> {
        let missing = || Trouble::NotFound("No account has this id. Ids are case-sensitive.");
        self.service.account(&self.id().ok_or_else(missing)?).await?.ok_or_else(missing)
    }

    pub(super) async fn record(&self) -> Result<Record, Trouble> {
        let missing = || Trouble::NotFound("No record has this id.");
        self.service.record(self.id().ok_or_else(missing)?).await?.ok_or_else(missing)
    }

    pub(super) async fn event(&self) -> Result<Outgoing, Trouble> {
        let missing = || Trouble::NotFound("No event has this id. Events are kept for 30 days.");
        self.service.event(self.id().ok_or_else(missing)?).await?.ok_or_else(missing)
    }

    pub(super) fn cursor<T: FromStr<Err = Invalid>>(&self) -> Result<Option<T>, Invalid> {
        self.query.optional(AFTER)
    }

    /// The links to the next page of the same list, and back to its first.
    pub(super) fn other_pages(&self, next: Option<impl Display>) -> Vec<Link> {
        let page = |label, cursor: &str| {
            let query = self.query.without(AFTER);
            Link::new(label, paths::with_query(&self.path, query.pairs().chain([(AFTER, cursor)])))
        };
        let next = next.map(|cursor| page("Next page", &cursor.to_string()));
        next.into_iter().chain(self.query.has(AFTER).then(|| page("First page", ""))).collect()
    }
}
