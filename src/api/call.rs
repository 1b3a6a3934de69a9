//! A request from a client that may call its route, and reading its parts.

use std::collections::BTreeMap;
use std::str::FromStr;

use axum::body::Bytes;
use axum::extract::{FromRequestParts, Path, Request};
use http::request::Parts;

use super::access::{Needs, require};
use super::arrival::Arrival;
use super::body::read_body;
use super::problem::Problem;
use crate::input::{Fields, Invalid};
use crate::ledger::Permission;
use crate::service::Service;
use crate::settings::Caller;

pub(super) const MAX_BODY_BYTES: usize = 64 * 1024;

pub(super) struct ApiCall {
    pub(super) service: Service,
    pub(super) caller: Caller,
    pub(super) request_id: String,
    pub(super) parts: Parts,
    body: Bytes,
    path: BTreeMap<String, String>,
}

impl ApiCall {
    /// The only way to make one. A client that lacks the permission is refused before its body is read.
    pub(super) async fn admit(
        request: Request,
        needs: Option<Needs>,
        max_body_bytes: usize,
    ) -> Result<Self, Problem> {
        let (mut parts, body) = request.into_parts();
        let Some(Arrival { request_id, service, caller: Some(caller), .. }) =
            parts.extensions.remove()
        else {
            return Err(Problem::internal(&"a route for clients is outside /api"));
        };
        needs.map_or(Ok(()), |needs| require(&caller.client, needs))?;
        let path = Path::from_request_parts(&mut parts, &()).await;
        let path = path.map(|Path(values)| values).unwrap_or_default();
        let body = read_body(body, max_body_bytes, service.budget()).await?;
        Ok(Self { service, caller, request_id, parts, body, path })
    }

    pub(super) fn may(&self, permission: Permission) -> bool {
        self.caller.client.may(permission)
    }

    /// For permissions that depend on what the body asks for. The route table has the others.
    pub(super) fn require(&self, all: impl IntoIterator<Item = Permission>) -> Result<(), Problem> {
        all.into_iter().try_for_each(|permission| require(&self.caller.client, permission))
    }

    /// The `{id}` in the path. `None` if there is none, or it is malformed.
    pub(super) fn path_id<Id: FromStr>(&self) -> Option<Id> {
        self.path.get("id")?.parse().ok()
    }

    /// Another part of the path, such as `{name}`.
    pub(super) fn path_part<T: FromStr<Err = Invalid>>(&self, name: &str) -> Result<T, Invalid> {
        self.path
            .get(name)
            .map_or("", String::as_str)
            .parse()
            .map_err(|why: Invalid| why.within(name))
    }

    /// An empty body has no fields.
    pub(super) fn fields(&self) -> Result<Fields<'_>, Invalid> {
        if self.body.trim_ascii().is_empty() {
            return Ok(Fields::default());
        }
        self.required_fields()
    }

    pub(super) fn required_fields(&self) -> Result<Fields<'_>, Invalid> {
        Fields::parse(&self.body)
    }
}
