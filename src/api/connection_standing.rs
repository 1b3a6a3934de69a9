//! Tells a server which of its connections belong to someone that it knows.

use std::sync::{Arc, Mutex, PoisonError};

use http::Extensions;
use tokio::time::Instant;

/// When a connection last carried a valid key, signature or session. A server that wants to know
/// puts it among the extensions of each of the connection's requests.
#[derive(Clone, Default)]
pub(crate) struct ConnectionStanding(Arc<Mutex<Option<Instant>>>);

impl ConnectionStanding {
    /// Notes that this request's key, signature or session is valid.
    pub(crate) fn vouch_for(request: &Extensions) {
        if let Some(Self(verified)) = request.get() {
            *verified.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
        }
    }

    pub(crate) fn last_verified(&self) -> Option<Instant> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
