//! What Lambda knows about a request.

use crate::clock::Timestamp;

/// Travels as a request extension. Outside Lambda there is none.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub(crate) deadline: Option<Timestamp>,
    /// Joins our log line to the gateway's access log.
    pub(crate) gateway_request_id: Option<String>,
    /// The function runs on a developer's machine, and was called from there.
    pub(crate) is_local: bool,
}
