//! What every part of one history shares: its dice, its weather and its log.

use std::ops::RangeBounds;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fastrand::Rng;
use tokio::time::Instant;

use super::fault::{Fault, Weather};
use super::history::{History, Logged, Write};
use super::outgoing::Post;
use super::tally::Tally;
use crate::clock::Timestamp;

const DAY_SECONDS: u64 = 24 * 60 * 60;

pub(super) struct World {
    pub(super) weather: Weather,
    /// When the history begins, by a true clock.
    pub(super) start: Timestamp,
    started: Instant,
    days_skipped: AtomicU64,
    stormy: AtomicBool,
    rng: Mutex<Rng>,
    history: Mutex<History>,
    tally: Mutex<Tally>,
}

impl World {
    /// Calm, until [`Self::set_stormy`].
    pub(super) fn new(rng: Rng, weather: Weather) -> Arc<Self> {
        Self::starting_at("2026-12-25T11:59:50Z".parse().unwrap(), rng, weather)
    }

    pub(super) fn starting_at(start: Timestamp, rng: Rng, weather: Weather) -> Arc<Self> {
        Arc::new(Self {
            weather,
            start,
            started: Instant::now(),
            days_skipped: AtomicU64::new(0),
            stormy: AtomicBool::new(false),
            rng: Mutex::new(rng),
            history: Mutex::default(),
            tally: Mutex::default(),
        })
    }

    pub(super) fn set_stormy(&self, stormy: bool) {
        self.stormy.store(stormy, Ordering::Relaxed);
        self.log(Logged::Note(if stormy { "faults begin" } else { "faults end" }.to_owned()));
    }

    pub(super) fn is_stormy(&self) -> bool {
        self.stormy.load(Ordering::Relaxed)
    }

    /// Moves [`Self::true_time`] on, and returns by how much.
    pub(super) fn skip_days(&self, days: u64) -> Duration {
        self.days_skipped.fetch_add(days, Ordering::Relaxed);
        self.log(Logged::Note(format!("{days} days pass")));
        Duration::from_secs(days * DAY_SECONDS)
    }

    /// What a clock without skew would read, in microseconds.
    pub(super) fn true_time(&self) -> i64 {
        let skipped = Duration::from_secs(self.days_skipped.load(Ordering::Relaxed) * DAY_SECONDS);
        self.start.plus(skipped + self.started.elapsed()).micros()
    }

    pub(super) fn number(&self, range: impl RangeBounds<u64>) -> u64 {
        self.rng.lock().unwrap().u64(range)
    }

    pub(super) fn percent(&self, chance: u32) -> bool {
        self.number(..100) < chance.into()
    }

    pub(super) fn millis(&self, range: impl RangeBounds<u64>) -> Duration {
        Duration::from_millis(self.number(range))
    }

    pub(super) fn pick<T: Clone>(&self, from: &[T]) -> Option<T> {
        self.rng.lock().unwrap().choice(from).cloned()
    }

    pub(super) fn until_next_second(&self) -> Duration {
        Duration::from_secs(1) - Duration::from_nanos(self.started.elapsed().subsec_nanos().into())
    }

    pub(super) fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap()
    }

    pub(super) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap()
    }

    pub(super) fn log(&self, logged: Logged) {
        self.history().log.push((self.started.elapsed(), logged));
    }

    pub(super) fn enter_write(&self, write: Write) {
        let index = self.history().writes.len();
        self.history().writes.push(write);
        self.log(Logged::Wrote(index));
    }

    /// Returns the post's index in the history.
    pub(super) fn enter_post(&self, post: Post) -> usize {
        let index = self.history().posts.len();
        self.history().posts.push(post);
        self.log(Logged::Posted(index));
        index
    }

    pub(super) fn acknowledge_post(&self, index: usize) {
        self.history().posts[index].is_acknowledged = true;
        self.log(Logged::Acknowledged(index));
    }

    /// Counts a fault that has fired, and logs what it struck.
    pub(super) fn struck(&self, fault: Fault, target: impl Into<String>) {
        *self.tally().faults.entry(fault).or_default() += 1;
        self.log(Logged::Fault(fault, target.into()));
    }
}
