//! What a try would move in all. It can write many records, and the first commits it to the rest.

use super::apply::next_record;
use super::case::Case;
use super::earlier;
use super::merge::{Merged, merge};
use super::rows::Rows;
use super::state::Payment;
use crate::ledger::MaxAmount;
use crate::ledger::operations::Rejection;

/// No payment has this many, so it only bounds the loop.
const MOST_RECORDS: usize = 1_000;

/// Plays the try on a copy of the rows. If that is stopped, the real try will be too, and says why.
pub(super) fn check(case: &Case<'_>, rows: &Rows, most: &MaxAmount) -> Result<(), Rejection> {
    if earlier::settlement_of(rows, case.fact).is_some() {
        return Ok(());
    }
    let mut after = rows.clone();
    for _ in 0..MOST_RECORDS {
        let has_written = match merge(case, &mut after) {
            Ok(Merged::Post(_)) => true,
            Ok(_) => matches!(next_record(case, &mut after), Ok(Some(_))),
            Err(_) => false,
        };
        if !has_written {
            break;
        }
    }
    let Some(holder) = after.first_payment().and_then(|payment| payment.holder()) else {
        return Ok(());
    };
    [Payment::deposited, Payment::returned].into_iter().try_for_each(|posted| {
        let sum_in = |rows: &Rows| rows.payments().map(posted).sum::<i128>();
        most.check_sum((sum_in(&after) - sum_in(rows)).abs(), &holder.currency)
    })
}
