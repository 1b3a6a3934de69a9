//! Looking through an account's records for one that may be the same money as an event.

use crate::ledger::Entry;
use crate::service::Service;
use crate::store::{History, StoreError};

/// A try has no time to search more of an account's history.
const MOST_PAGES: usize = 10;

pub(super) async fn search<T>(
    service: &Service,
    history: History,
    find: impl Fn(&Entry) -> Option<T>,
    if_too_long: impl Into<T>,
) -> Result<Option<T>, StoreError> {
    let mut pages = service.history(history);
    for _ in 0..MOST_PAGES {
        let found = pages.next().await?.iter().flatten().find_map(|record| find(&record.entry));
        if found.is_some() || pages.has_ended() {
            return Ok(found);
        }
    }
    Ok(Some(if_too_long.into()))
}
