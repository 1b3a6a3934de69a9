//! How long a request may take, and how it spaces its retries. All by our own monotonic clock.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use crate::clock::{Clock, Timestamp};
use crate::store::StoreError;

/// Webhook providers wait 5 s for a reply, and a lease must outlast its request.
const REQUEST: Duration = Duration::from_secs(4);
/// A healthy call takes milliseconds. This leaves room to try again after a dead connection.
const CALL: Duration = Duration::from_secs(1);
/// Kept back from the claim and the commit, so that the key can still be freed.
const RELEASE_RESERVE: Duration = Duration::from_millis(750);
/// A call with less time than this would only end with its fate unknown.
const SHORTEST_CALL: Duration = Duration::from_millis(25);
/// A try that starts later than this before the end would be cut short.
const SHORTEST_TRY: Duration = Duration::from_millis(50);
/// Lets a call that times out at the very end of its budget still report why.
const GRACE: Duration = Duration::from_millis(2);
/// Time to send the reply before Lambda ends the invocation.
const REPLY_MARGIN: Duration = Duration::from_millis(150);
/// A deadline further in the past is not a real one: `cargo lambda watch` sends one in 1970.
const PLAUSIBLE_LATENESS: Duration = Duration::from_secs(60);
/// Commands read pages of up to a megabyte, and nobody's timeout is running.
const JOB_STEP: Duration = Duration::from_secs(30);
const JOB_CALL: Duration = Duration::from_secs(10);

/// About as long as a transaction holds its items.
const FIRST_PAUSE: Duration = Duration::from_millis(10);
/// Low, because on a busy account longer pauses would starve whoever has waited longest.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    end: Instant,
    per_call: Duration,
    /// Until when a duplicate waits for the request that holds its key.
    patient_until: Instant,
}

impl Budget {
    /// For one request, or one operation of a job, from now.
    pub(crate) fn request() -> Self {
        Self::lasting(REQUEST, CALL)
    }

    /// For one read of a job, from now.
    pub(crate) fn job_step() -> Self {
        Self::lasting(JOB_STEP, JOB_CALL)
    }

    /// No call is sent within it.
    pub(crate) fn spent() -> Self {
        Self::lasting(Duration::ZERO, Duration::ZERO)
    }

    fn lasting(total: Duration, per_call: Duration) -> Self {
        let now = Instant::now();
        Self { end: now + total, per_call, patient_until: now }
    }

    /// Ends in time for a Lambda deadline, if that is plausible. Never lengthens the budget.
    pub(crate) fn before_deadline(self, deadline: Timestamp, now: Timestamp) -> Self {
        if now.since(deadline) > PLAUSIBLE_LATENESS {
            return self;
        }
        let left = deadline.since(now).saturating_sub(REPLY_MARGIN).min(self.left());
        Self { end: Instant::now() + left, ..self }
    }

    /// Lets a duplicate wait this long for the first request's outcome.
    pub(crate) fn waiting(self, patience: Duration) -> Self {
        Self { patient_until: Instant::now() + patience.min(self.left()), ..self }
    }

    pub(crate) fn left(self) -> Duration {
        self.end.saturating_duration_since(Instant::now())
    }

    pub(super) fn left_with_grace(self) -> Duration {
        (self.end + GRACE).saturating_duration_since(Instant::now())
    }

    /// From this instant, it is too late to start a try.
    pub(super) fn last_start(self) -> Instant {
        self.end.checked_sub(SHORTEST_TRY).unwrap_or(self.end)
    }

    pub(super) fn longer(self, other: Self) -> Self {
        if other.end > self.end { other } else { self }
    }

    pub(super) fn is_patient(self) -> bool {
        Instant::now() < self.patient_until
    }

    pub(super) fn before_release(self) -> Self {
        Self { end: self.end - RELEASE_RESERVE.min(self.left() / 3), ..self }
    }

    /// Runs one call within its share of the budget. With no time left, it is never sent.
    pub(crate) async fn limit<T>(
        self,
        call: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        let allowed = self.left().min(self.per_call);
        if allowed < SHORTEST_CALL {
            return Err(StoreError::no_time_left());
        }
        let timed_out = |_| StoreError::Unknown(format!("timed out after {allowed:.1?}"));
        timeout(allowed, call).await.map_err(timed_out)?
    }

    pub(super) fn backoff(self, clock: &dyn Clock) -> Backoff<'_> {
        Backoff { budget: self, clock, pauses: 0 }
    }
}

/// A random time, under a ceiling that doubles with each earlier pause.
pub(super) fn pause(clock: &dyn Clock, earlier_pauses: u32) -> Duration {
    let ceiling = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(earlier_pauses));
    let jitter = clock.random().to_le_bytes()[0];
    ceiling.min(LONGEST_PAUSE) * (u32::from(jitter) + 1) / 256
}

/// The pauses between tries. Every loop that uses one is bounded by it.
pub(super) struct Backoff<'a> {
    budget: Budget,
    clock: &'a dyn Clock,
    pauses: u32,
}

impl Backoff<'_> {
    /// Waits, or returns `false` at once if no time would be left for another try.
    pub(super) async fn pause(&mut self) -> bool {
        let pause = pause(self.clock, self.pauses);
        if self.budget.left() < pause + SHORTEST_TRY {
            return false;
        }
        self.pauses += 1;
        sleep(pause).await;
        true
    }
}
