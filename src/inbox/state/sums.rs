//! Arithmetic on a payment's sums that cannot panic.

use crate::ledger::Minor;

/// No payment comes near the limit, and a share of more would be refused.
pub(in crate::inbox) fn total(sums: impl IntoIterator<Item = Minor>) -> Minor {
    sums.into_iter().try_fold(Minor::ZERO, Minor::checked_add).unwrap_or(Minor::MAX)
}

pub(in crate::inbox) fn less(sum: Minor, part: Minor) -> Minor {
    sum.checked_sub(part).unwrap_or_default()
}

/// The way back from [`wide`](crate::ledger::wide). `None` if it is out of range.
pub(in crate::inbox) fn narrow(sum: i128) -> Option<Minor> {
    i64::try_from(sum).ok()?.try_into().ok()
}
