//! What the processes that write to one embedded ledger must know of its files: whether a move has
//! fenced it, and whether the disk has room.
//!
//! The fence is a file whose length is odd while it is up. A write holds a shared lock on that file, so
//! whoever puts the fence up can wait for the writes that are under way.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;

use super::directory::Directory;
use crate::store::StoreError;
#[cfg(feature = "cli")]
use crate::store::copy::Fence;
use crate::store::dynamodb::{LocalFiles, TablePrefix};

/// About what one commit writes.
const ROOM_FOR_A_COMMIT: usize = 64 * 1024;
/// A server that is taken out of service gets no further write that could succeed.
const FAILURE_STANDS_FOR: Duration = Duration::from_secs(30);

pub(super) struct Files {
    directory: Directory,
    fence: File,
    /// A fence that was up by then is left to the ledger's state, which is read afterwards and travels
    /// with the database's file. `None` for the process that works the fence.
    length_at_opening: Option<u64>,
    last_failure: Mutex<Option<(Instant, String)>>,
}

impl Files {
    pub(super) fn behind_fence(
        directory: &Directory,
        prefix: &TablePrefix,
    ) -> Result<Self, StoreError> {
        let fence = directory.open_beside(&format!("{prefix}.fence"))?;
        let length = fence.metadata().map_err(|error| directory.cannot_open(error))?.len();
        Ok(Self {
            directory: directory.clone(),
            fence,
            length_at_opening: Some(length),
            last_failure: Mutex::default(),
        })
    }

    pub(super) fn keeping_fence(
        directory: &Directory,
        prefix: &TablePrefix,
    ) -> Result<Self, StoreError> {
        Ok(Self { length_at_opening: None, ..Self::behind_fence(directory, prefix)? })
    }

    /// `None` if the fence is up. Only one thread may call this at a time, since they share the lock.
    pub(super) fn unless_fenced<T>(&self, write: impl FnOnce() -> T) -> io::Result<Option<T>> {
        self.fence.lock_shared()?;
        let is_up =
            |length| length % 2 == 1 && self.length_at_opening.is_some_and(|then| then != length);
        let written = self.fence.metadata().map(|file| (!is_up(file.len())).then(write));
        self.fence.unlock().and(written)
    }

    /// `None` after a write that succeeded.
    pub(super) fn note_failure(&self, cause: Option<String>) {
        *self.last_failure.lock().unwrap_or_else(PoisonError::into_inner) =
            cause.map(|cause| (Instant::now(), cause));
    }

    fn set_fence(&self, fence: Fence) -> io::Result<()> {
        let length = self.fence.metadata()?.len();
        let is_already_set = (length % 2 == 1) == (fence == Fence::Up);
        // A process that opened the ledger behind this fence must see a new one. Setting a length
        // needs no room on the disk.
        self.fence.set_len(length + if is_already_set { 2 } else { 1 })?;
        self.fence.lock()?;
        self.fence.unlock()
    }

    fn try_a_write(&self) -> Result<(), StoreError> {
        let last = self.last_failure.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some((_, cause)) = last.filter(|(at, _)| at.elapsed() < FAILURE_STANDS_FOR) {
            return Err(StoreError::Fatal(cause));
        }
        let scratch = tempfile::tempfile_in(&self.directory.0);
        let written = scratch.and_then(|mut file| file.write_all(&[0; ROOM_FOR_A_COMMIT]));
        written.map_err(|error| StoreError::Fatal(self.directory.fault(error)))
    }
}

#[async_trait]
impl LocalFiles for Arc<Files> {
    async fn check_room(&self) -> Result<(), StoreError> {
        let files = Arc::clone(self);
        off_the_runtime(move || files.try_a_write()).await
    }

    #[cfg(feature = "cli")]
    async fn fence(&self, fence: Fence) -> Result<(), StoreError> {
        let files = Arc::clone(self);
        let set =
            move || files.set_fence(fence).map_err(|error| files.directory.cannot_open(error));
        off_the_runtime(set).await
    }
}

async fn off_the_runtime(
    work: impl FnOnce() -> Result<(), StoreError> + Send + 'static,
) -> Result<(), StoreError> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| StoreError::Unknown(error.to_string()))?
}
