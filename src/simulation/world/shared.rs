//! The dice, the true time and the log of one history.

use std::collections::BTreeMap;
use std::ops::RangeBounds;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fastrand::Rng;
use tokio::time::Instant;

use super::weather::Weather;
use crate::clock::Timestamp;
use crate::idempotency::Exit;
use crate::simulation::history::{Fault, History, Logged, Post, Write};

const DAY_SECONDS: u64 = 24 * 60 * 60;

pub(crate) struct World {
    pub(crate) weather: Weather,
    /// When the history begins, by a true clock.
    pub(crate) start: Timestamp,
    started: Instant,
    days_skipped: AtomicU64,
    stormy: AtomicBool,
    rng: Mutex<Rng>,
    history: Mutex<History>,
    /// How often the protocol has ended in each way, which no client can see.
    exits: Mutex<BTreeMap<Exit, u64>>,
}

impl World {
    /// Calm, until [`Self::set_stormy`].
    pub(crate) fn new(rng: Rng, weather: Weather) -> Arc<Self> {
        Self::starting_at("2026-12-25T11:59:50Z".parse().unwrap(), rng, weather)
    }

    pub(crate) fn starting_at(start: Timestamp, rng: Rng, weather: Weather) -> Arc<Self> {
        Arc::new(Self {
            weather,
            start,
            started: Instant::now(),
            days_skipped: AtomicU64::new(0),
            stormy: AtomicBool::new(false),
            rng: Mutex::new(rng),
            history: Mutex::default(),
            exits: Mutex::default(),
        })
    }

    pub(crate) fn set_stormy(&self, stormy: bool) {
        self.stormy.store(stormy, Ordering::Relaxed);
        self.log(Logged::Note(if stormy { "faults begin" } else { "faults end" }.to_owned()));
    }

    /// Whether faults are on.
    pub(crate) fn is_stormy(&self) -> bool {
        self.stormy.load(Ordering::Relaxed)
    }

    /// Moves [`Self::true_time`] on, and returns by how much.
    pub(crate) fn skip_days(&self, days: u64) -> Duration {
        self.days_skipped.fetch_add(days, Ordering::Relaxed);
        self.log(Logged::Note(format!("{days} days pass")));
        Duration::from_secs(days * DAY_SECONDS)
    }

    /// What a clock without skew would read, in microseconds.
    pub(crate) fn true_time(&self) -> i64 {
        let skipped = Duration::from_secs(self.days_skipped.load(Ordering::Relaxed) * DAY_SECONDS);
        self.start.plus(skipped + self.started.elapsed()).micros()
    }

    pub(crate) fn number(&self, range: impl RangeBounds<u64>) -> u64 {
        self.rng.lock().unwrap().u64(range)
    }

    /// From 1 to `most`.
    pub(crate) fn amount(&self, most: u64) -> i64 {
        self.number(1..=most).cast_signed()
    }

    pub(crate) fn index(&self, length: usize) -> usize {
        self.number(..length as u64).try_into().unwrap()
    }

    pub(crate) fn percent(&self, chance: u32) -> bool {
        self.number(..100) < chance.into()
    }

    pub(crate) fn millis(&self, range: impl RangeBounds<u64>) -> Duration {
        Duration::from_millis(self.number(range))
    }

    pub(crate) fn pick<T: Clone>(&self, from: &[T]) -> Option<T> {
        self.rng.lock().unwrap().choice(from).cloned()
    }

    pub(crate) fn until_next_second(&self) -> Duration {
        Duration::from_secs(1) - Duration::from_nanos(self.started.elapsed().subsec_nanos().into())
    }

    /// Actors start just after each whole second, so that those who have drifted apart still collide.
    pub(crate) fn until_next_beat(&self) -> Duration {
        self.until_next_second() + self.millis(..40)
    }

    pub(crate) fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap()
    }

    pub(crate) fn exits(&self) -> MutexGuard<'_, BTreeMap<Exit, u64>> {
        self.exits.lock().unwrap()
    }

    pub(crate) fn log(&self, logged: Logged) {
        self.history().log.push((self.started.elapsed(), logged));
    }

    pub(crate) fn enter_write(&self, write: Write) {
        let index = self.history().writes.len();
        self.history().writes.push(write);
        self.log(Logged::Wrote(index));
    }

    /// Returns the post's index in the history.
    pub(crate) fn enter_post(&self, post: Post) -> usize {
        let index = self.history().posts.len();
        self.history().posts.push(post);
        self.log(Logged::Posted(index));
        index
    }

    pub(crate) fn acknowledge_post(&self, index: usize) {
        self.history().posts[index].is_acknowledged = true;
        self.log(Logged::Acknowledged(index));
    }

    /// Logs a fault that has fired, and what it struck.
    pub(crate) fn struck(&self, fault: Fault, target: impl Into<String>) {
        self.log(Logged::Fault(fault, target.into()));
    }
}
