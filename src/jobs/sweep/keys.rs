//! Deleting old claims, from a store that does not do so by itself.

use super::SweepReport;
use crate::service::Service;

/// Deletes some, and says whether more may be left.
pub(super) async fn delete_some(service: &Service, report: &mut SweepReport) -> bool {
    match service.delete_old_claims().await {
        Ok(deleted) => {
            report.keys_deleted += deleted.count;
            deleted.has_more
        }
        Err(error) => {
            tracing::error!(?error, "expired keys could not be deleted");
            report.errors += 1;
            false
        }
    }
}
