//! Waiting out a commit that is half visible.

use std::time::Duration;

/// DynamoDB shows a transaction's items one by one, and its indexes follow a moment later.
pub(super) const TIME_TO_SETTLE: Duration = Duration::from_millis(250);
