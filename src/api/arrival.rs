//! What is known about a request before it is routed.

use std::sync::Arc;

use super::body::UnverifiedBytes;
use super::store_check::StoreCheck;
use crate::service::Service;
use crate::settings::{Caller, Settings};

/// Travels to the handler as a request extension.
#[derive(Clone)]
pub(super) struct Arrival {
    pub(super) request_id: String,
    /// All its calls share the request's budget.
    pub(super) service: Service,
    pub(super) settings: Arc<Settings>,
    pub(super) unverified: UnverifiedBytes,
    pub(super) store_check: StoreCheck,
    /// `None` outside `/api`, where API keys are not read.
    pub(super) caller: Option<Caller>,
}
