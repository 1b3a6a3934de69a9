//! Settings that follow their origin, so that keys rotate without a restart.
//!
//! A request does the re-reading, because nothing can run between Lambda invocations.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard};

use super::credentials::Document;
use super::{Origin, Settings, SettingsError};
use crate::clock::{Clock, Timestamp};
use crate::telemetry::{Metric, Metrics};

/// Under the minute that the docs promise, and rare enough to cost next to nothing.
const MAX_AGE: Duration = Duration::from_secs(50);
/// Lambda allows start-up 10 s.
const FIRST_READ: Duration = Duration::from_secs(6);
/// Short, because a request waits for it and it comes out of that request's budget.
const LATER_READ: Duration = Duration::from_secs(1);

/// Long enough to ride out a blip, and for an operator to answer the alarm.
const LONGEST_UNREADABLE: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, thiserror::Error)]
#[error("the settings have been unreadable for too long to trust any key in them")]
pub(crate) struct UnreadableSettings;

/// Clones share what has been read.
#[derive(Clone)]
pub(crate) struct LiveSettings(Arc<Mutex<Reading>>);

struct Reading {
    settings: Arc<Settings>,
    at: Timestamp,
    /// `None` for settings that never change.
    followed: Option<Followed>,
}

struct Followed {
    origin: Origin,
    last_valid: Document,
    /// How many that document has.
    destinations: usize,
    unreadable_since: Option<Timestamp>,
}

impl LiveSettings {
    pub(crate) async fn follow(origin: Origin, clock: &dyn Clock) -> Result<Self, SettingsError> {
        let at = clock.now();
        let (settings, last_valid) = origin.parse(&origin.document(FIRST_READ).await?)?;
        let destinations = settings.destinations.len();
        let followed = Followed { origin, last_valid, destinations, unreadable_since: None };
        Ok(Self(
            Mutex::new(Reading { settings: settings.into(), at, followed: Some(followed) }).into(),
        ))
    }

    #[cfg(feature = "cli")]
    pub(crate) fn fixed(settings: Settings) -> Self {
        Self(
            Mutex::new(Reading { settings: settings.into(), at: Timestamp::EPOCH, followed: None })
                .into(),
        )
    }

    pub(crate) async fn current(&self, clock: &dyn Clock, metrics: &Metrics) -> Arc<Settings> {
        Arc::clone(&self.refreshed(clock, metrics).await.settings)
    }

    /// For checking a credential, which may have been removed from settings that cannot be read.
    pub(crate) async fn trusted(
        &self,
        clock: &dyn Clock,
        metrics: &Metrics,
    ) -> Result<Arc<Settings>, UnreadableSettings> {
        let Reading { settings, at, followed } = &*self.refreshed(clock, metrics).await;
        match followed.as_ref().and_then(|followed| followed.unreadable_since) {
            Some(since) if at.since(since) >= LONGEST_UNREADABLE => Err(UnreadableSettings),
            _ => Ok(Arc::clone(settings)),
        }
    }

    /// Requests wait for a re-read that is under way, since it may revoke their key.
    async fn refreshed(&self, clock: &dyn Clock, metrics: &Metrics) -> MutexGuard<'_, Reading> {
        let mut reading = self.0.lock().await;
        let Reading { settings, at, followed } = &mut *reading;
        // This uses the wall clock, which keeps running while a sandbox is frozen. It can be set
        // back, so the age is the distance in either direction.
        let now = clock.now();
        let age = now.since(*at).max(at.since(now));
        if let Some(followed) = followed.as_mut().filter(|_| age >= MAX_AGE) {
            if let Some(fresh) = followed.read_again(now, metrics).await {
                *settings = Arc::new(fresh);
            }
            *at = now;
        }
        reading
    }
}

impl Followed {
    /// `None` if the settings in use must stay.
    async fn read_again(&mut self, now: Timestamp, metrics: &Metrics) -> Option<Settings> {
        let read = self.origin.document(LATER_READ).await;
        self.unreadable_since = read.is_err().then(|| self.unreadable_since.unwrap_or(now));
        let (error, left) = match read {
            Ok(text) => match self.origin.parse(&text) {
                Ok((settings, document)) => {
                    (self.last_valid, self.destinations) = (document, settings.destinations.len());
                    return Some(settings);
                }
                // A mistake in the edit must not keep alive a key that it has removed.
                Err(error) => (error, Some(self.last_valid.without_those_gone_from(&text))),
            },
            Err(error) => (error, None),
        };
        // Someone must look, because no new process would start.
        metrics.count(Metric::SettingsErrors);
        tracing::error!(%error, "keeping the last good settings, less any credential that is gone");
        let left = Settings::read(&left?).inspect_err(|error| tracing::error!(%error)).ok()?;
        Some(Settings { lacks_a_destination: left.destinations.len() < self.destinations, ..left })
    }
}
