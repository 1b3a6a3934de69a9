//! What one request has asked of the store, for its log line.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::ledger::AccountId;

/// Clones share their figures. The default, which is for work outside a request, keeps none.
#[derive(Clone, Default)]
pub(crate) struct Effort(Option<Arc<Mutex<Figures>>>);

#[derive(Clone, Default)]
pub(crate) struct Figures {
    pub(crate) account: Option<AccountId>,
    /// The most that any of its operations took to commit.
    pub(crate) tries: Option<u32>,
    /// While it waited for the store, or for its turn at it. Waits that overlap count once.
    pub(crate) in_store: Duration,
    waits: u32,
    waiting_since: Option<Instant>,
}

/// Ends when it is dropped, so that a call which is cut short counts too.
pub(super) struct Wait<'a>(&'a Effort);

impl Effort {
    pub(crate) fn counted() -> Self {
        Self(Some(Arc::default()))
    }

    pub(crate) fn figures(&self) -> Figures {
        self.lock().map(|figures| figures.clone()).unwrap_or_default()
    }

    pub(super) fn wait(&self) -> Wait<'_> {
        if let Some(mut figures) = self.lock() {
            figures.waits += 1;
            figures.waiting_since.get_or_insert_with(Instant::now);
        }
        Wait(self)
    }

    pub(super) fn note_try(&self, number: u32) {
        if let Some(mut figures) = self.lock() {
            figures.tries = figures.tries.max(Some(number));
        }
    }

    pub(super) fn note_account(&self, account: Option<&AccountId>) {
        if let Some((mut figures, account)) = self.lock().zip(account) {
            figures.account = Some(account.clone());
        }
    }

    fn lock(&self) -> Option<MutexGuard<'_, Figures>> {
        Some(self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let Some(mut figures) = self.0.lock() else { return };
        figures.waits -= 1;
        if figures.waits == 0 {
            let waited = figures.waiting_since.take().map(|since| since.elapsed());
            figures.in_store += waited.unwrap_or_default();
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn waits_that_overlap_count_once_and_the_time_between_waits_not_at_all() {
        let effort = Effort::counted();
        let wait = async |ms| {
            let _wait = effort.wait();
            sleep(Duration::from_millis(ms)).await;
        };
        tokio::join!(wait(1_000), wait(1_500));
        sleep(Duration::from_secs(9)).await;
        wait(200).await;
        assert_eq!(effort.figures().in_store, Duration::from_millis(1_700));
    }
}
