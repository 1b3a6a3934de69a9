//! Why a page cannot be shown, as a page of its own.

use http::StatusCode;

use super::parts::{Heading, Link};
use super::reply::Reply;
use super::{paths, words};
use crate::input::Invalid;
use crate::ledger::Permission;
use crate::store::StoreError;

#[derive(Debug)]
pub(super) enum Trouble {
    /// Says what was not found.
    NotFound(&'static str),
    /// Says where it is now.
    Moved(String),
    Lacks(Permission),
    OverMaxAmount(String),
    ForeignPost,
    Invalid(Invalid),
    Store(StoreError),
}

impl From<Invalid> for Trouble {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(invalid)
    }
}

impl From<StoreError> for Trouble {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

pub(super) fn status_of(error: &StoreError) -> StatusCode {
    match error {
        StoreError::Fatal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl Trouble {
    pub(super) fn into_reply(self, request_id: &str) -> Reply {
        let (status, title, text) = match &self {
            Self::Moved(href) => return Reply::see(href),
            Self::NotFound(text) => (StatusCode::NOT_FOUND, "Not found", (*text).to_owned()),
            Self::Lacks(permission) => (
                StatusCode::FORBIDDEN,
                "Not allowed",
                format!("Your key needs the permission “{permission}” for this. Nothing was done."),
            ),
            Self::OverMaxAmount(why) => (
                StatusCode::FORBIDDEN,
                "Not allowed",
                format!(
                    "{} Nothing was done. Go back, and the form has your entries.",
                    words::sentence(why)
                ),
            ),
            Self::ForeignPost => (
                StatusCode::FORBIDDEN,
                "Not allowed",
                "This form was not sent from the console’s own pages. Nothing was done.".to_owned(),
            ),
            Self::Invalid(why) => {
                (StatusCode::BAD_REQUEST, "That cannot be shown", words::sentence(&why.to_string()))
            }
            Self::Store(error) => (
                status_of(error),
                "The ledger cannot be read",
                format!(
                    "Reload the page in a moment. If this goes on, give whoever runs payonce the \
                     request id {request_id}."
                ),
            ),
        };
        let cause = if let Self::Store(error) = self { Some(error.to_string()) } else { None };
        let heading = Heading::new(title, text).under(Link::new("Overview", paths::HOME));
        Reply::message(heading).with_status(status, cause)
    }
}
