//! Who may use the keys and secrets that the docs show: this machine, on a development ledger.

use std::sync::Arc;

use http::HeaderMap;
use http::header::HOST;

use super::invocation::Invocation;
use crate::input::is_local_host;
use crate::service::Service;
use crate::settings::{LiveSettings, Settings, UnreadableSettings};
use crate::store::LedgerState;

/// A proxy on this machine can make any request seem to come from it.
const PROXY_HEADERS: [&str; 5] =
    ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"];

/// No browser leaves `Host` out.
pub(crate) fn is_from_this_machine(headers: &HeaderMap) -> bool {
    headers.get_all(HOST).iter().all(|host| is_local_host(host.as_bytes()))
        && !PROXY_HEADERS.iter().any(|name| headers.contains_key(*name))
}

/// The settings that apply to one request.
pub(crate) async fn settings_for(
    service: &Service,
    settings: &LiveSettings,
    invocation: Option<&Invocation>,
    headers: &HeaderMap,
) -> Result<Arc<Settings>, UnreadableSettings> {
    let settings = settings.trusted(service.clock(), service.metrics()).await?;
    let Some(published) = &settings.published else {
        if service.was_in_development()
            && let Err(error) = service.enter_state(LedgerState::Live).await
        {
            tracing::warn!(%error, "the ledger could not be made live; the next request tries again");
        }
        return Ok(settings);
    };
    // A gateway adds a proxy's headers to every request, so on Lambda those say nothing.
    let is_local = invocation.map_or_else(|| is_from_this_machine(headers), |it| it.is_local);
    let may_use_them = is_local
        && match service.ledger_state().await {
            Ok(state) => state == LedgerState::Development,
            // The request will fail as the store has, which says more than a 401 would.
            Err(_) => service.was_in_development(),
        };
    Ok(Arc::clone(if may_use_them { &settings } else { &published.without }))
}
