//! Signing in with an API key, and out.

use askama::Template;
use axum::Extension;
use axum::body::Body;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use http::header::{REFRESH, SET_COOKIE};
use http::{HeaderMap, StatusCode, Uri};

use crate::console::parts::Heading;
use crate::console::reply::{Reply, Surroundings};
use crate::console::trouble::status_of;
use crate::console::values::Values;
use crate::console::visit::Arrival;
use crate::console::{draft, origin, paths, session, words};
use crate::ledger::Permission;
use crate::settings::Caller;

/// Says that a link on another site led here, which Firefox no longer does after a redirect.
const LINKED: &str = "linked";

#[derive(Template)]
#[template(path = "console/sign_in.html")]
struct SignIn<'a> {
    next: &'a str,
    error: Option<&'a str>,
}

/// The address of the page, for someone who was on their way to `target`.
pub(in crate::console) fn leading_to(target: &Uri, headers: &HeaderMap) -> String {
    // A download replaces no page, so it starts from its account's.
    let target = match target.path().strip_suffix(paths::STATEMENT) {
        Some(account) if account != paths::ACCOUNTS => {
            format!("{account}?{}=yes&{}", paths::DOWNLOAD, target.query().unwrap_or_default())
        }
        _ => target.path_and_query().map(ToString::to_string).unwrap_or_default(),
    };
    let next = Some(paths::own_or_home(&target)).filter(|next| *next != paths::HOME);
    let linked = origin::is_link_from_elsewhere(headers).then_some((LINKED, "yes"));
    paths::with_query(paths::SIGN_IN, next.map(|next| ("next", next)).into_iter().chain(linked))
}

fn page(next: &str, status: StatusCode, error: Option<&str>) -> Response {
    let heading =
        Heading::new("Sign in", "Use your own API key. What you do here carries its name.");
    let reply = Reply::page(heading, &SignIn { next, error });
    reply.with_status(status, error.map(str::to_owned)).framed(Surroundings::default())
}

pub(in crate::console) async fn show(
    Extension(arrival): Extension<Arrival>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let query = Values::parse(uri.query().unwrap_or_default().as_bytes()).unwrap_or_default();
    let next = paths::own_or_home(query.text("next"));
    if arrival.session.is_some() {
        return Redirect::to(next).into_response();
    }
    // Asking again from a page of our own brings the cookie, so a link in a ticket just works.
    let is_linked = query.has(LINKED) || origin::is_link_from_elsewhere(&headers);
    let again = is_linked.then(|| format!("0; url={next}"));
    (again.map(|again| [(REFRESH, again)]), page(next, StatusCode::OK, None)).into_response()
}

pub(in crate::console) async fn sign_in(
    Extension(arrival): Extension<Arrival>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let form = match arrival.read_form(body).await {
        Ok(form) => form,
        Err(why) => {
            return page(paths::HOME, StatusCode::BAD_REQUEST, Some(&words::sentence(&why.cause)));
        }
    };
    let (key, next) = (form.text("key"), paths::own_or_home(form.text("next")));
    let refuse = |status, why| page(next, status, Some(why));
    let Some(Caller { client, key_index }) = arrival.settings.authenticate(key) else {
        return refuse(StatusCode::FORBIDDEN, "No client has this key.");
    };
    if !client.may(Permission::Console) {
        return refuse(StatusCode::FORBIDDEN, "This key lacks the permission “console”.");
    }
    let Some(cookie) = session::start(&client.name, key, arrival.service.clock().now(), &headers)
    else {
        return refuse(StatusCode::INTERNAL_SERVER_ERROR, "No session could be made. Try again.");
    };
    tracing::info!(request_id = arrival.request_id, client = client.name, key_index, "signed in");
    // Chrome forgets the pages that it keeps for the back button when their cookie is removed, except
    // one that a redirect with that cookie led to.
    let page = Reply::message(Heading::new("Signed in", "The console is opening."))
        .and_then_fetching(Some(next.to_owned()));
    ([(SET_COOKIE, cookie)], page.framed(Surroundings::default())).into_response()
}

pub(in crate::console) async fn sign_out(
    Extension(arrival): Extension<Arrival>,
    headers: HeaderMap,
) -> Response {
    let ended = match &arrival.session {
        Some(session) => session.sign_out(&arrival.service).await,
        None => Ok(()),
    };
    let reply = match ended {
        Ok(()) => Redirect::to(paths::SIGN_IN).into_response(),
        Err(error) => {
            let text = "The ledger could not note it, so a copy of this session’s cookie would still work.";
            let heading = Heading::new("Signed out in this browser only", text);
            let reply =
                Reply::message(heading).with_status(status_of(&error), Some(error.to_string()));
            reply.framed(Surroundings::default())
        }
    };
    (
        AppendHeaders([session::end(&headers), draft::forget(&headers)].map(|it| (SET_COOKIE, it))),
        reply,
    )
        .into_response()
}
