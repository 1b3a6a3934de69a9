//! Claims: the leases by which processes tell each other that a key is `processing`.
//!
//! A claim only saves work. Whatever becomes of it, the key's record is written at most once.

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::StoreError;
use crate::clock::Timestamp;
use crate::ledger::{Key, RecordId};

/// Marks one request's claim, so that it recognises that after a lost reply, and so that nobody
/// frees a claim that is not their own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Owner(pub(crate) String);

#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(crate) key: Key,
    /// The id of the key's record, which is also the id of its claim's row.
    pub(crate) id: RecordId,
    pub(crate) owner: Owner,
}

/// Who has claimed a key, and until when by their own clock. It stays once the key has its record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Lease {
    pub(crate) owner: Owner,
    pub(crate) until: Timestamp,
}

impl Lease {
    /// Longer than a request's budget, and shorter than the 1 + 2 + 4 s of a client's retries.
    pub(crate) const LENGTH: Duration = Duration::from_secs(5);

    /// One that ends more than two lengths from now was written by a clock far ahead of ours.
    /// Honouring it could block the key for minutes, and taking over a claim is always safe.
    pub(crate) fn is_live(&self, now: Timestamp) -> bool {
        now < self.until && self.until <= now.plus(2 * Self::LENGTH)
    }
}

#[async_trait]
pub(crate) trait Claims: Send + Sync {
    /// Takes the key from `now`, if it has no claim or that of `replacing`. Otherwise returns the
    /// lease that is in the way.
    async fn claim(
        &self,
        claim: &Claim,
        now: Timestamp,
        replacing: Option<&Owner>,
    ) -> Result<Option<Lease>, StoreError>;

    /// Deletes the claim, if it is still ours.
    async fn release(&self, claim: &Claim) -> Result<(), StoreError>;

    /// A consistent read.
    async fn lease(&self, id: RecordId) -> Result<Option<Lease>, StoreError>;
}
