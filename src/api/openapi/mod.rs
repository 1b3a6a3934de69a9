//! The OpenAPI description, built from the route list, the reply types and the parsers' limits.

mod batches;
mod bodies;
mod parameters;
mod replies;
mod values;

use utoipa::openapi::path::{Operation, OperationBuilder};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{
    ComponentsBuilder, InfoBuilder, License, Object, OpenApi, OpenApiBuilder, Paths, Server,
};

use super::meta::Health;
use super::problem::ProblemBody;
use super::route::{Access, Route};
use super::view::{
    AccountList, AccountView, ChangeList, ChangeView, DeliveryView, EventBody, EventList,
    EventView, GrantChangeView, GrantRulesView, GrantView, LegView, ParkedList, ParkedView,
    RecordList, RecordView, Resent, RestrictedAccountView, TotalList, TotalView,
};
use super::webhooks::WebhookResult;
use super::{access, routes};

const SECURITY_SCHEME: &str = "apiKey";

const INTRODUCTION: &str = "Prepaid balances that move exactly once.\n\n\
    A 201 or a 402 is an idempotency key's stored outcome, and every retry gets it again. After \
    no answer, a 409, a 429 or a 5xx, send the same request with the same key, waiting 1, 2 and \
    4 seconds.\n\n\
    Kinds, statuses, problem codes and the fields of replies can grow: ignore what you do not \
    know. A method that a path does not have gets 405 `method_not_allowed`. API Gateway's own 429 \
    and 5xx replies have a body of its own.";

pub(super) fn describe() -> OpenApi {
    let mut paths = Paths::new();
    for route in routes::all() {
        paths.add_path_operation(route.path, vec![route.method.into()], operation(&route));
    }
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let components = ComponentsBuilder::new()
        .security_scheme(SECURITY_SCHEME, bearer)
        .schemas_from_iter(values::schemas())
        .schemas_from_iter(bodies::schemas())
        .schemas_from_iter(batches::schemas())
        .schema_from::<RecordView>()
        .schema_from::<RecordList>()
        .schema_from::<AccountView>()
        .schema_from::<GrantView>()
        .schema_from::<GrantRulesView>()
        .schema_from::<GrantChangeView>()
        .schema_from::<LegView>()
        .schema_from::<RestrictedAccountView>()
        .schema("VisibleAccount", replies::visible_account())
        .schema_from::<AccountList>()
        .schema_from::<ChangeView>()
        .schema_from::<ChangeList>()
        .schema_from::<TotalView>()
        .schema_from::<TotalList>()
        .schema_from::<EventBody>()
        .schema_from::<EventView>()
        .schema_from::<EventList>()
        .schema_from::<DeliveryView>()
        .schema_from::<Resent>()
        .schema_from::<ParkedView>()
        .schema_from::<ParkedList>()
        .schema_from::<WebhookResult>()
        .schema_from::<ProblemBody<'_>>()
        .schema_from::<Health>()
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
        .paths(paths)
        .components(Some(replies::with_headers(components).build()))
        .build()
}

fn operation(route: &Route) -> Operation {
    // OpenAPI reads a list of requirements as alternatives.
    let needs: Vec<_> = match route.access() {
        Access::Clients(any_of) => access::sufficient(any_of)
            .map(|permission| SecurityRequirement::new(SECURITY_SCHEME, [permission.into_str()]))
            .collect(),
        Access::Batches => vec![SecurityRequirement::new(SECURITY_SCHEME, [""; 0])],
        Access::Sources | Access::Anyone => Vec::new(),
    };
    let parameters = parameters::of(route);
    OperationBuilder::new()
        .operation_id(Some(route.name))
        .summary(Some(route.summary))
        .securities(Some(needs))
        .parameters((!parameters.is_empty()).then_some(parameters))
        .request_body(bodies::of(route.input))
        .responses(replies::of(route))
        .build()
}
