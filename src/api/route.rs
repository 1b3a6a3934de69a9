//! What is declared about one route.
//!
//! Each constructor says who may call, and the same value is enforced, described in OpenAPI and
//! walked by the tests. A client's handler takes an [`ApiCall`], which exists only once the
//! route's permission has been checked.

use axum::extract::Request;
use axum::handler::Handler;
use axum::response::Response;
use axum::routing::{MethodFilter, MethodRouter, on};
use utoipa::openapi::HttpMethod;

use super::access::Needs;
use super::actions::Action;
use super::batches;
use super::call::{self, ApiCall};
use super::meta::Description;
use super::problem::{Code, Problem};
use crate::input::schema::Body;
use crate::ledger::operations::{Capture, Declared};

pub(crate) struct Route {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    access: Access,
    handler: MethodRouter<Description>,
    /// The `operationId`, which generated clients turn into a function's name.
    pub(crate) name: &'static str,
    pub(super) summary: &'static str,
    pub(super) input: Input,
    /// Each status of success, with the name of its schema.
    pub(super) replies: &'static [(u16, &'static str)],
    /// The problems beyond those that follow from the access and the input.
    pub(super) problems: &'static [Code],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Method {
    Delete,
    Get,
    Patch,
    Post,
    Put,
}

/// Who may call a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// A client with this permission. What its body asks for may need another.
    Clients(Needs),
    /// Any client. Each operation in its body needs the permission of its own route.
    Batches,
    /// A webhook source, whose signature the handler verifies.
    Sources,
    Anyone,
}

#[derive(Clone, Copy)]
pub(super) enum Input {
    Nothing,
    Query(&'static [&'static str]),
    Body(fn() -> Body),
    /// An operation with an idempotency key.
    Keyed(&'static Action),
    /// A body that may have an idempotency key and a description, and that is never declined.
    OptionallyKeyed(fn() -> Body),
    /// An idempotency key, if the client likes.
    OptionalKey,
    /// Many operations, each with its idempotency key.
    Batch,
    /// A provider's own payload.
    Delivery,
}

impl Route {
    pub(super) fn for_clients<Reply>(
        needs: impl Into<Needs>,
        method: Method,
        path: &'static str,
        handler: impl Fn(ApiCall) -> Reply + Copy + Send + Sync + 'static,
    ) -> Self
    where
        Reply: Future<Output = Result<Response, Problem>> + Send,
    {
        let needs = needs.into();
        let guarded = move |request: Request| async move {
            handler(ApiCall::admit(request, Some(needs), call::MAX_BODY_BYTES).await?).await
        };
        Self::new(Access::Clients(needs), method, path, guarded)
    }

    pub(super) fn for_action(action: &'static Action) -> Self {
        Self::for_clients(action.needs, Method::Post, action.path, move |call| call.settle(action))
            .named(action.name, action.summary)
            .takes(Input::Keyed(action))
            .replies(&[(201, "Payment")])
            .problems(match action.parent {
                // Its legs name accounts.
                Some(_) if action.name == Capture::NAME => {
                    &[Code::NotFound, Code::CurrencyMismatch, Code::AccountNotFound]
                }
                Some(_) => &[Code::NotFound],
                None => &[Code::CurrencyMismatch, Code::AccountNotFound],
            })
    }

    pub(super) fn for_batches(path: &'static str) -> Self {
        let guarded = |request: Request| async move {
            let call = ApiCall::admit(request, None, batches::MAX_BODY_BYTES).await?;
            batches::settle(call).await
        };
        Self::new(Access::Batches, Method::Post, path, guarded).takes(Input::Batch)
    }

    pub(super) fn for_sources<T: 'static>(
        path: &'static str,
        handler: impl Handler<T, Description>,
    ) -> Self {
        Self::new(Access::Sources, Method::Post, path, handler).takes(Input::Delivery)
    }

    pub(super) fn for_anyone<T: 'static>(
        path: &'static str,
        handler: impl Handler<T, Description>,
    ) -> Self {
        Self::new(Access::Anyone, Method::Get, path, handler)
    }

    fn new<T: 'static>(
        access: Access,
        method: Method,
        path: &'static str,
        handler: impl Handler<T, Description>,
    ) -> Self {
        Self {
            method,
            path,
            access,
            handler: on(method.into(), handler),
            name: "",
            summary: "",
            input: Input::Nothing,
            replies: &[],
            problems: &[],
        }
    }

    pub(super) fn named(self, name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, ..self }
    }

    pub(super) fn takes(self, input: Input) -> Self {
        Self { input, ..self }
    }

    pub(super) fn replies(self, replies: &'static [(u16, &'static str)]) -> Self {
        Self { replies, ..self }
    }

    pub(super) fn problems(self, problems: &'static [Code]) -> Self {
        Self { problems, ..self }
    }

    pub(crate) fn access(&self) -> Access {
        self.access
    }

    pub(super) fn into_handler(self) -> MethodRouter<Description> {
        self.handler
    }
}

impl From<Method> for MethodFilter {
    fn from(method: Method) -> Self {
        match method {
            Method::Delete => Self::DELETE,
            Method::Put => Self::PUT,
            Method::Get => Self::GET,
            Method::Patch => Self::PATCH,
            Method::Post => Self::POST,
        }
    }
}

impl From<Method> for HttpMethod {
    fn from(method: Method) -> Self {
        match method {
            Method::Delete => Self::Delete,
            Method::Put => Self::Put,
            Method::Get => Self::Get,
            Method::Patch => Self::Patch,
            Method::Post => Self::Post,
        }
    }
}
