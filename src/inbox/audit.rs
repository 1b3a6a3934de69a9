//! Checking a payment's row against its records.

use super::state::State;
use crate::ledger::{Entry, Kind, SideRow, wide};
use crate::service::Service;
use crate::store::StoreError;

/// What is wrong with it, if anything. Its records were written with it or before it, and never
/// change, so no payment in flight can explain a fault.
pub(crate) async fn problem_of(
    service: &Service,
    row: &SideRow,
) -> Result<Option<String>, StoreError> {
    let Some(State { payment, .. }) = State::of(row)? else { return Ok(None) };
    let records = service.some_records(&payment.records).await?;
    let name = &row.key.partition;
    if let Some(id) = payment.records.iter().find(|id| records.iter().all(|it| it.entry.id != **id))
    {
        return Ok(Some(format!("the payment `{name}` lists the record {id}, which is missing")));
    }
    let gives = |entry: &Entry| {
        let share = wide(entry.share().unwrap_or_default());
        if matches!(entry.kind, Kind::Deposit | Kind::Reversal) { share } else { -share }
    };
    let by_records: i128 = records.iter().map(|record| gives(&record.entry)).sum();
    let by_row = payment.deposited() - payment.returned();
    Ok((by_row != by_records).then(|| {
        format!(
            "the payment `{name}` shows {by_row} as posted, and its records come to {by_records}"
        )
    }))
}
