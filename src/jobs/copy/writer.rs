//! Writing to the destination, and keeping its receipt true.
//!
//! The first write locks the destination, so a copy that has nothing to do changes no row.
//!
//! Each write also updates the receipt's checksum, unless another copy has changed the receipt. So the
//! next copy knows whether anything else has written since, and of two at once, one gives way.

use super::checksum::{Checksum, bytes_of};
use super::report::{CopyError, OnSide, Written};
use crate::service::WritableRows;
use crate::store::copy::Fence;
use crate::store::copy::{CopyStep, Receipt, Row, RowWrite};
use crate::store::{StateRow, StoreError};

/// Of the rows as JSON. It leaves room for DynamoDB's own form in a transaction's 4 MB.
const MOST_BYTES_PER_STEP: usize = 1_500_000;

pub(super) struct Writer<'a> {
    destination: &'a WritableRows,
    /// What the destination has now.
    stored: Option<Receipt>,
    run: String,
    source: String,
    /// The destination's, once the copy has finished.
    state: StateRow,
    /// Of the rows that the survey found, with this writer's changes.
    pub(super) checksum: Checksum,
    pub(super) written: Written,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        destination: &'a WritableRows,
        stored: Option<Receipt>,
        source: String,
        state: StateRow,
        checksum: Checksum,
    ) -> Self {
        let run = destination.rows.service().new_request_id("copy");
        Self { destination, stored, run, source, state, checksum, written: Written::default() }
    }

    pub(super) fn is_locked(&self) -> bool {
        Receipt::is_unfinished(self.stored.as_ref())
    }

    /// In order, in as few transactions as they fit.
    pub(super) async fn write(&mut self, mut writes: &[RowWrite]) -> Result<(), CopyError> {
        while !writes.is_empty() {
            if self.stored.as_ref().is_none_or(|receipt| receipt.run != self.run) {
                self.lock().await?;
            }
            let count = count_that_fit(writes, self.destination.writes_per_step()).at_source()?;
            let (now, later) = writes.split_at(count);
            let checksum = now.iter().try_fold(self.checksum, after).at_source()?;
            self.step(Some(self.receipt(checksum, false)), now).await?;
            now.iter().for_each(|write| self.written.count(write));
            (self.checksum, writes) = (checksum, later);
        }
        Ok(())
    }

    /// Unlocks the destination, which is from then on a copy. It is marked here too, since nothing may
    /// have been written, or a server may have opened an account meanwhile.
    pub(super) async fn finish(&mut self) -> Result<(), CopyError> {
        self.mark_as_a_copy().await?;
        if self.is_locked() {
            self.step(Some(self.receipt(self.checksum, true)), &[]).await?;
        }
        Ok(())
    }

    /// The destination may have gone live during the survey, so it is read again behind the lock.
    async fn lock(&mut self) -> Result<(), CopyError> {
        let before = self.stored.clone();
        self.step(Some(self.receipt(self.checksum, false)), &[]).await?;
        let found = Checksum::of_ledger(&self.destination.rows, &|_| ()).await.at_destination()?;
        if found != self.checksum {
            self.step(before, &[]).await?;
            return Err(CopyError::InUse);
        }
        self.mark_as_a_copy().await
    }

    /// The fence shuts out a server that has not read the state yet.
    async fn mark_as_a_copy(&self) -> Result<(), CopyError> {
        self.destination.put_state(&self.state).await.at_destination()?;
        self.destination.fence(Fence::Up).await.at_destination()
    }

    fn receipt(&self, checksum: Checksum, is_finished: bool) -> Receipt {
        let (run, source) = (self.run.clone(), self.source.clone());
        Receipt { run, source, checksum: checksum.for_a_receipt(), is_finished }
    }

    async fn step(&mut self, new: Option<Receipt>, writes: &[RowWrite]) -> Result<(), CopyError> {
        let (old_receipt, new_receipt) = (self.stored.as_ref(), new.as_ref());
        let step = CopyStep { old_receipt, new_receipt, writes };
        if !self.destination.write(step).await.at_destination()? {
            return Err(CopyError::Disturbed);
        }
        self.stored = new;
        Ok(())
    }
}

/// At least one, if there is any.
fn count_that_fit(writes: &[RowWrite], most: usize) -> Result<usize, StoreError> {
    let (mut count, mut bytes) = (0, 0);
    for write in writes.iter().take(most) {
        if bytes >= MOST_BYTES_PER_STEP {
            break;
        }
        for row in write.old_row().into_iter().chain(write.new_row()) {
            bytes += bytes_of(row)?.len();
        }
        count += 1;
    }
    Ok(count)
}

fn after(checksum: Checksum, write: &RowWrite) -> Result<Checksum, StoreError> {
    let of = |row: Option<&Row>| row.map_or(Ok(Checksum::default()), Checksum::of_row);
    Ok(checksum.minus(of(write.old_row())?).plus(of(write.new_row())?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::Timestamp;
    use crate::ledger::ParkedId;
    use crate::store::Parked;

    fn insert_of(bytes: usize) -> RowWrite {
        RowWrite::Insert(Row::from(Parked {
            id: ParkedId::of(&[]),
            source: String::new(),
            reason: String::new(),
            account: None,
            event: String::new(),
            body: "x".repeat(bytes),
            parked_at: Timestamp::EPOCH,
            next_try: Timestamp::EPOCH,
            tries: 0,
        }))
    }

    #[test]
    fn a_step_is_bounded_in_rows_and_in_bytes() {
        assert_eq!(count_that_fit(&vec![insert_of(1); 100], 99), Ok(99));
        assert_eq!(count_that_fit(&vec![insert_of(50_000); 100], 99), Ok(30));
    }
}
