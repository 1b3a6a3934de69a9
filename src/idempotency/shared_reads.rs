//! One read for all the requests that need rows at the same time.
//!
//! None waits for others to come. Whoever arrives during a read shares the next, so every row is still
//! read after its request has arrived.

use std::collections::BTreeSet;
use std::future::pending;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

use super::Protocol;
use crate::ledger::{ReadSet, RowKey};
use crate::store::StoreError;

type Reader = (Vec<RowKey>, oneshot::Sender<ReadSet>);

#[derive(Default)]
pub(super) struct SharedReads {
    waiting: Mutex<Vec<Reader>>,
    /// Whoever has it reads for all that are waiting.
    turn: tokio::sync::Mutex<()>,
}

impl SharedReads {
    fn waiting(&self) -> MutexGuard<'_, Vec<Reader>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn read_for_all(&self, protocol: &Protocol) {
        let _turn = self.turn.lock().await;
        let readers = std::mem::take(&mut *self.waiting());
        let keys = BTreeSet::from_iter(readers.iter().flat_map(|(keys, _)| keys).cloned());
        // After a failure each reads by itself, which shows whose error that is.
        let Ok(rows) = protocol.read(&Vec::from_iter(keys)).await else { return };
        for (keys, reply) in readers {
            let found = keys.iter().filter_map(|key| rows.row(key)).cloned();
            drop(reply.send(ReadSet::of(&keys, found)));
        }
    }
}

impl Protocol {
    /// One try.
    pub(super) async fn read_with_others(&self, keys: &[RowKey]) -> Result<ReadSet, StoreError> {
        let shared = self.shared.as_ref().filter(|_| self.store.limits().prefers_few_calls);
        let Some(reads) = shared.map(|shared| &shared.reads) else { return self.read(keys).await };
        let (reply, answer) = oneshot::channel();
        reads.waiting().push((keys.to_vec(), reply));
        // Boxed, to keep the future of every request small.
        let reading = Box::pin(async {
            reads.read_for_all(self).await;
            pending().await
        });
        let answer = tokio::select! {
            biased;
            answer = answer => answer,
            never = reading => never,
        };
        match answer {
            Ok(rows) => Ok(rows),
            Err(_) => self.read(keys).await,
        }
    }
}
