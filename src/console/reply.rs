//! What a handler answers, and the frame around every page.

use std::sync::LazyLock;

use askama::Template;
use axum::response::{Html, IntoResponse, Redirect, Response};
use http::StatusCode;
use http::header::REFRESH;
use sha2::{Digest, Sha256};

use super::parts::{Heading, Link};
use super::paths;
use crate::api::Trail;
use crate::ledger::Permission;
use crate::settings::Client;

pub(super) const STYLESHEET: &str = include_str!("../../templates/console/style.css");
/// In the stylesheet's address, so that browsers can keep it and still see each release's.
static STYLESHEET_VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{:.12}", hex::encode(Sha256::digest(STYLESHEET))));

pub(super) enum Reply {
    Page(Box<Page>),
    Other(Response),
}

pub(super) struct Page {
    status: StatusCode,
    heading: Heading,
    body: askama::Result<String>,
    /// For the log line.
    cause: Option<String>,
    /// An address that the browser fetches once it has shown the page.
    then: Option<String>,
}

/// What the frame needs to know of a request.
#[derive(Clone, Copy, Default)]
pub(super) struct Surroundings<'a> {
    pub(super) client: Option<&'a Client>,
    pub(super) path: &'a str,
    pub(super) searched: &'a str,
}

#[derive(Template)]
#[template(path = "console/frame.html")]
struct Frame<'a> {
    around: Surroundings<'a>,
    /// Each with whether the page is in it.
    sections: Vec<(Link, bool)>,
    version: &'a str,
    heading: &'a Heading,
    body: &'a str,
}

impl Reply {
    pub(super) fn page(heading: Heading, body: &impl Template) -> Self {
        Self::of(heading, body.render())
    }

    /// A page that has only its heading.
    pub(super) fn message(heading: Heading) -> Self {
        Self::of(heading, Ok(String::new()))
    }

    fn of(heading: Heading, body: askama::Result<String>) -> Self {
        Self::Page(Box::new(Page {
            status: StatusCode::OK,
            heading,
            body,
            cause: None,
            then: None,
        }))
    }

    pub(super) fn see(href: &str) -> Self {
        Self::Other(Redirect::to(href).into_response())
    }

    pub(super) fn with_status(mut self, status: StatusCode, cause: Option<String>) -> Self {
        if let Self::Page(page) = &mut self {
            (page.status, page.cause) = (status, cause);
        }
        self
    }

    pub(super) fn and_then_fetching(mut self, href: Option<String>) -> Self {
        if let Self::Page(page) = &mut self {
            page.then = href;
        }
        self
    }

    pub(super) fn framed(self, around: Surroundings<'_>) -> Response {
        let Page { status, heading, body, cause, then } = match self {
            Self::Page(page) => *page,
            Self::Other(response) => return response,
        };
        let (sections, version) = (sections(around), STYLESHEET_VERSION.as_str());
        let html = body.and_then(|body| {
            Frame { around, sections, version, heading: &heading, body: &body }.render()
        });
        let refresh = then.map(|href| [(REFRESH, format!("0; url={href}"))]);
        let (mut response, cause) = match html {
            Ok(html) => ((status, refresh, Html(html)).into_response(), cause),
            Err(why) => (StatusCode::INTERNAL_SERVER_ERROR.into_response(), Some(why.to_string())),
        };
        Trail::of(&mut response).note = cause;
        response
    }
}

fn sections(Surroundings { client, path, .. }: Surroundings<'_>) -> Vec<(Link, bool)> {
    let path = if path.starts_with(paths::RECORDS) { paths::ACCOUNTS } else { path };
    let all = [
        ("Overview", paths::HOME, Permission::Console),
        ("Accounts", paths::ACCOUNTS, Permission::Read),
        ("Parked events", paths::PARKED, Permission::Operate),
        ("Outgoing events", paths::EVENTS, Permission::Read),
    ];
    let allowed = all.into_iter().filter(|(.., needs)| client.is_some_and(|it| it.may(*needs)));
    let is_in = |href| if href == paths::HOME { path == href } else { path.starts_with(href) };
    allowed.map(|(label, href, _)| (Link::new(label, href), is_in(href))).collect()
}
