//! The OpenAPI description, built from the route list, the declared requests and the reply types.

mod events;
mod parameters;
mod records;
mod replies;
mod requests;
mod tags;
mod unions;

use utoipa::openapi::path::OperationBuilder;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{
    ComponentsBuilder, InfoBuilder, License, Object, OpenApi, OpenApiBuilder, Paths, Server,
};

use super::batches::BatchResults;
use super::explanations::Explanation;
use super::meta::Health;
use super::problem::ProblemBody;
use super::route::{Access, Route};
use super::routes;
use super::view::{
    AccountList, AccountView, ChangeList, EventList, LimitsList, LimitsView, ParkedList,
    RecordList, Resent, RestrictedAccountView, RestrictedLimits, TotalList,
};
use super::webhooks::WebhookResult;
use crate::ledger::{IdempotencyKey, ProviderId};

const SECURITY_SCHEME: &str = "apiKey";

const INTRODUCTION: &str = "Prepaid balances that move exactly once.\n\n\
    A 201 or a 402 is an idempotency key's stored outcome, and every retry gets it again. After \
    no answer, a 409, a 429 or a 5xx, send the same request with the same key, waiting 1, 2 and \
    4 seconds.\n\n\
    Kinds, statuses, problem codes and the fields of replies can grow: ignore what you do not \
    know. A method that a path does not have gets 405 `method_not_allowed`. API Gateway's own 429 \
    and 5xx replies have a body of its own.";

/// The types of replies and parameters. Those that they use come with them.
#[derive(utoipa::OpenApi)]
#[openapi(components(schemas(
    AccountList, BatchResults, ChangeList, EventList, Explanation, Health, IdempotencyKey,
    LimitsList, ParkedList, ProblemBody<'_>, ProviderId, RecordList, Resent, RestrictedAccountView,
    RestrictedLimits, TotalList, WebhookResult,
)))]
struct Types;

pub(super) fn describe() -> OpenApi {
    let (mut paths, mut bodies) = (Paths::new(), Vec::new());
    for route in routes::all() {
        let operation = operation(&route).request_body(requests::of(route.input, &mut bodies));
        paths.add_path_operation(route.path, vec![route.method.into()], operation);
    }
    let types = <Types as utoipa::OpenApi>::openapi().components.unwrap_or_default();
    let components = ComponentsBuilder::from(types)
        .security_scheme(SECURITY_SCHEME, SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)))
        .schemas_from_iter(bodies)
        .schemas_from_iter(replies::known_values())
        // These replace the views' own schemas, which have the fields of every case at once.
        .schemas_from_iter(records::schemas())
        .schemas_from_iter(events::schemas())
        .schema("VisibleAccount", replies::visible::<AccountView, RestrictedAccountView>())
        .schema("VisibleLimits", replies::visible::<LimitsView, RestrictedLimits>())
        .schema("OpenApi", Object::new());
    let info = InfoBuilder::new()
        .title("payonce")
        .version(env!("CARGO_PKG_VERSION"))
        .description(Some(INTRODUCTION))
        .license(Some(License::new(env!("CARGO_PKG_LICENSE"))));
    OpenApiBuilder::new()
        .info(info)
        // Relative to the description itself, so that it holds under a gateway's stage too.
        .servers(Some([Server::new(".")]))
        .tags(Some(tags::all()))
        .paths(paths)
        .webhooks(Some(events::webhooks()))
        .components(Some(replies::with_headers(components).build()))
        .build()
}

fn operation(route: &Route) -> OperationBuilder {
    // OpenAPI reads a list of requirements as alternatives.
    let needs: Vec<_> = match route.access() {
        Access::Clients(needs) => needs
            .sufficient()
            .map(|permission| SecurityRequirement::new(SECURITY_SCHEME, [permission.into_str()]))
            .collect(),
        Access::Batches => vec![SecurityRequirement::new(SECURITY_SCHEME, [""; 0])],
        Access::Sources | Access::Anyone => Vec::new(),
    };
    let parameters = parameters::of(route);
    OperationBuilder::new()
        .operation_id(Some(route.name))
        .tag(tags::of(route.path))
        .summary(Some(route.summary))
        .securities(Some(needs))
        .parameters((!parameters.is_empty()).then_some(parameters))
        .responses(replies::of(route))
}
