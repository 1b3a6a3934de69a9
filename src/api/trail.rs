//! What a handler adds to its request's log line.

use axum::response::Response;

use crate::idempotency::Exit;
use crate::ledger::RecordId;

/// Travels as a response extension, so the client never sees it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trail {
    pub(crate) code: Option<&'static str>,
    pub(crate) payment: Option<RecordId>,
    pub(crate) exit: Option<Exit>,
    /// The cause of a failure, or what was changed. It never holds a value from metadata.
    pub(crate) note: Option<String>,
}

impl Trail {
    pub(crate) fn of(response: &mut Response) -> &mut Self {
        response.extensions_mut().get_or_insert_default()
    }
}
