//! The console's routes. A page or a form takes a [`Visit`], which exists only once the session
//! and the route's permissions have been checked.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, Request};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodFilter, MethodRouter, any, get, on, post};
use axum::{Extension, Router};
use http::Method;
use http::header::SET_COOKIE;
use http::request::Parts;
use strum::VariantArray;

use super::action::Action;
use super::envelope::{self, Envelope};
use super::pages::{
    account, assets, events, history, limits, overview, parked, record, search, sign_in, statement,
};
use super::reply::{Reply, Surroundings};
use super::trouble::Trouble;
use super::values::Values;
use super::visit::{Arrival, FORM_KEY, Visit};
use super::{draft, forms, paths};
use crate::api::{PARKED_EVENTS_NEED, Running};
use crate::ledger::Permission;
use crate::ledger::Permission::Read;
use crate::service::Service;
use crate::settings::{Client, LiveSettings};

#[derive(Clone)]
pub(crate) struct Console(Arc<Envelope>);

impl Console {
    pub(crate) fn new(service: Service, settings: LiveSettings) -> Self {
        Self(Arc::new(Envelope { service, settings, running: Running::default() }))
    }

    /// It has routes only under `/console`, and so can be merged with the API's.
    pub(crate) fn router(&self) -> Router {
        let page = MethodFilter::GET;
        let pages = Router::new()
            .route(paths::HOME, guarded(page, &[], overview::show))
            .route(paths::SEARCH, guarded(page, &[], search::show))
            .route(paths::ACCOUNTS, guarded(page, &[Read], overview::accounts))
            .route("/console/accounts/{id}", guarded(page, &[Read], account::show))
            .route("/console/accounts/{id}/records", guarded(page, &[Read], history::records))
            .route("/console/accounts/{id}/changes", guarded(page, &[Read], history::changes))
            .route("/console/accounts/{id}/limits", guarded(page, &[Read], limits::list))
            .route("/console/accounts/{id}/statement", guarded(page, &[Read], statement::download))
            .route(paths::RECORDS, guarded(page, &[Read], search::everywhere))
            .route("/console/records/{id}", guarded(page, &[Read], record::show))
            .route(paths::PARKED, guarded(page, &[PARKED_EVENTS_NEED], parked::list))
            .route("/console/parked/{id}", guarded(page, &[PARKED_EVENTS_NEED], parked::show))
            .route(paths::EVENTS, guarded(page, &[Read], events::list))
            .route("/console/events/{id}", guarded(page, &[Read], events::show));
        let with_forms = Action::VARIANTS.iter().fold(pages, |router, &action| {
            let form = move |visit| forms::serve(action, visit);
            router
                .route(&action.route(), guarded(page.or(MethodFilter::POST), &action.needs(), form))
        });
        with_forms
            .route(paths::SIGN_IN, get(sign_in::show).post(sign_in::sign_in))
            .route("/console/sign-out", post(sign_in::sign_out))
            .route(paths::STYLESHEET, get(assets::stylesheet))
            .route(paths::ICON, get(assets::icon))
            .route("/console/", get(async || Redirect::to(paths::HOME)))
            .route("/console/{*rest}", any(no_page))
            .layer(from_fn_with_state(Arc::clone(&self.0), envelope::around))
    }

    /// Waits for the requests that are running now.
    #[cfg(feature = "cli")]
    pub(crate) async fn drained(&self) {
        self.0.running.drained().await;
    }
}

async fn no_page(Extension(arrival): Extension<Arrival>) -> Response {
    let reply = Trouble::NotFound("No page has this address.").into_reply(&arrival.request_id);
    reply.framed(Surroundings { client: arrival.client().as_deref(), ..Surroundings::default() })
}

/// A route for people who are signed in, and have all of `needs`.
fn guarded<H, F>(methods: MethodFilter, needs: &[Permission], handler: H) -> MethodRouter
where
    H: Fn(Visit) -> F + Clone + Send + Sync + 'static,
    F: Future<Output = Result<Reply, Trouble>> + Send,
{
    let needs: Arc<[Permission]> = needs.into();
    on(methods, move |Extension(arrival): Extension<Arrival>, request: Request| async move {
        let (mut parts, body) = request.into_parts();
        let (client, path) = (arrival.client(), parts.uri.path().to_owned());
        let request_id = arrival.request_id.clone();
        let query = Values::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let readable_query = query.clone().unwrap_or_default();
        // It is read even without a session, so that it is still there after signing in again.
        let posted = match parts.method {
            Method::POST => arrival.read_form(body).await.map(Some),
            _ => Ok(None),
        };
        let typed = posted.as_ref().ok().and_then(Option::as_ref);
        let draft_cookie = typed.map(|it| {
            [(SET_COOKIE, draft::keep(readable_query.text(FORM_KEY), it, &parts.headers))]
        });
        let Some(client) = client else {
            let sign_in = Reply::see(&sign_in::leading_to(&parts.uri, &parts.headers));
            return (draft_cookie, sign_in.framed(Surroundings::default())).into_response();
        };
        let reply = async {
            if let Some(lacking) = needs.iter().find(|permission| !client.may(**permission)) {
                return Err(Trouble::Lacks(*lacking));
            }
            handler(admit(arrival, Arc::clone(&client), &mut parts, query?, posted?).await).await
        };
        let reply = reply.await.unwrap_or_else(|trouble| trouble.into_reply(&request_id));
        let around =
            Surroundings { client: Some(&client), path: &path, searched: readable_query.text("q") };
        (draft_cookie, reply.framed(around)).into_response()
    })
}

async fn admit(
    arrival: Arrival,
    client: Arc<Client>,
    parts: &mut Parts,
    query: Values,
    posted: Option<Values>,
) -> Visit {
    let path_id = Path::from_request_parts(parts, &()).await.ok().map(|Path(id)| id);
    let Arrival { request_id, service, long_budget, settings, .. } = arrival;
    let (path, draft) =
        (parts.uri.path().to_owned(), draft::of(query.text(FORM_KEY), &parts.headers));
    Visit {
        request_id,
        service,
        long_budget,
        settings,
        client,
        path,
        path_id,
        query,
        posted,
        draft,
    }
}
