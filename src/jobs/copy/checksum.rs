//! One value for all the rows of a ledger, whichever store holds them and in whatever order.
//! It lets two ledgers be compared in full, in constant memory.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::clock::Timestamp;
use crate::jobs::Tick;
use crate::service::Rows;
use crate::store::copy::Row;
use crate::store::{Parked, StoreError};

/// A SHA-256 hash, or a sum of them, in two halves.
type Sum = [u128; 2];

/// Sums of a hash of each row, so that a row can also be taken out again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Checksum {
    exact: Sum,
    without_tries: Sum,
}

impl Checksum {
    pub(super) fn of_row(row: &Row) -> Result<Self, StoreError> {
        let exact = hash_of(row)?;
        let Row::Parked(parked) = row else { return Ok(Self { exact, without_tries: exact }) };
        let (reason, next_try) = (String::new(), Timestamp::EPOCH);
        let untried = Parked { reason, next_try, tries: 0, ..Parked::clone(parked) };
        Ok(Self { exact, without_tries: hash_of(&untried.into())? })
    }

    pub(super) async fn of_ledger(rows: &Rows, tick: Tick<'_>) -> Result<Self, StoreError> {
        let (mut sum, mut scan) = (Self::default(), rows.scan());
        while let Some(page) = scan.next().await? {
            sum = sum.with_rows(&page)?;
            tick(page.len());
        }
        Ok(sum)
    }

    pub(super) fn with_rows(self, rows: &[Row]) -> Result<Self, StoreError> {
        rows.iter().try_fold(self, |sum, row| Ok(sum.plus(Self::of_row(row)?)))
    }

    pub(super) fn plus(self, other: Self) -> Self {
        self.combined(other, u128::wrapping_add)
    }

    pub(super) fn minus(self, other: Self) -> Self {
        self.combined(other, u128::wrapping_sub)
    }

    /// Leaves out the tries of parked events, which a sweep changes even when it settles nothing.
    /// So a backup that was served for a moment can still be brought up to date.
    pub(super) fn for_a_receipt(self) -> String {
        format!("{:032x}{:032x}", self.without_tries[0], self.without_tries[1])
    }

    fn combined(self, other: Self, by: fn(u128, u128) -> u128) -> Self {
        let each = |one: Sum, other: Sum| [by(one[0], other[0]), by(one[1], other[1])];
        Self {
            exact: each(self.exact, other.exact),
            without_tries: each(self.without_tries, other.without_tries),
        }
    }
}

fn hash_of(row: &Row) -> Result<Sum, StoreError> {
    let hash = Sha256::digest(bytes_of(row)?);
    Ok([0, 16].map(|start| u128::from_be_bytes(std::array::from_fn(|at| hash[start + at]))))
}

/// Every field of the row.
pub(super) fn bytes_of(row: &Row) -> Result<Vec<u8>, StoreError> {
    serde_json::to_vec(row).map_err(|cause| StoreError::unreadable(&row.id().to_string(), cause))
}
