//! The open connections, and which of them gives way when there is no room for another.
//!
//! A *stranger's* connection has not lately carried a valid key, signature or session. Strangers
//! give way first, so that holding connections open keeps no client out.

use std::collections::HashMap;
use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::{Instant, timeout};

use crate::api::ConnectionStanding;
use crate::telemetry::ConnectionMetrics;

/// A new connection has this long to show a key, before it can be made to give way.
const TIME_TO_SHOW_A_KEY: Duration = Duration::from_secs(1);
/// How long a valid key keeps a connection from being a stranger's, so that a revoked key stops
/// counting. It is also how long one may be idle, which must exceed a load balancer's 60 s.
pub(super) const KNOWN_FOR: Duration = Duration::from_secs(75);
/// How long to wait for a connection to end, before choosing again.
const PATIENCE: Duration = Duration::from_millis(50);

pub(super) struct Connections {
    limit: usize,
    open: HashMap<task::Id, Connection>,
    tasks: JoinSet<()>,
    metrics: ConnectionMetrics,
}

struct Connection {
    opened: Instant,
    standing: ConnectionStanding,
    task: AbortHandle,
    /// `None` once it has been told to close.
    closer: Option<GracefulShutdown>,
}

impl Connection {
    /// `None` for a stranger's.
    fn last_showed_a_key(&self, now: Instant) -> Option<Instant> {
        self.standing.last_verified().filter(|&at| now.duration_since(at) < KNOWN_FOR)
    }

    /// At once if it is idle, and otherwise after the reply that it owes.
    fn close_when_idle(&mut self) {
        if let Some(closer) = self.closer.take() {
            // The first poll gives the signal. The task's end tells us the rest.
            closer.shutdown().now_or_never();
        }
    }
}

impl Connections {
    pub(super) fn new(limit: usize, metrics: ConnectionMetrics) -> Self {
        Self { limit, open: HashMap::new(), tasks: JoinSet::new(), metrics }
    }

    pub(super) fn add<Served>(&mut self, serve: impl FnOnce(ConnectionStanding, Watcher) -> Served)
    where
        Served: Future<Output = ()> + Send + 'static,
    {
        let (standing, closer) = (ConnectionStanding::default(), GracefulShutdown::new());
        let task = self.tasks.spawn(serve(standing.clone(), closer.watcher()));
        let (id, opened) = (task.id(), Instant::now());
        self.open.insert(id, Connection { opened, standing, task, closer: Some(closer) });
        self.metrics.open.inc();
    }

    /// Awaits something else, and forgets the connections that end in that time.
    pub(super) async fn meanwhile<T>(&mut self, other: impl Future<Output = T>) -> T {
        let mut other = pin!(other);
        loop {
            tokio::select! {
                biased;
                Some(()) = self.next_end() => {}
                result = &mut other => return result,
            }
        }
    }

    /// Returns once there is room for one more.
    pub(super) async fn make_room(&mut self) {
        while self.open.len() >= self.limit {
            self.displace_one();
            // If it is still busy after that, another is chosen as well.
            let _ = timeout(PATIENCE, self.next_end()).await;
        }
    }

    pub(super) async fn close_all(&mut self) {
        self.open.values_mut().for_each(Connection::close_when_idle);
        while self.next_end().await.is_some() {}
    }

    /// Cuts off the oldest stranger, if it has had its time to show a key. If not, the client that
    /// has been quiet for longest is asked to close, which costs it no reply. That happens only
    /// while clients outnumber strangers, so that a flood of strangers waits in the backlog.
    fn displace_one(&mut self) {
        let now = Instant::now();
        let (strangers, mut clients): (Vec<_>, Vec<_>) =
            self.open.values_mut().partition(|open| open.last_showed_a_key(now).is_none());
        let oldest = strangers.iter().min_by_key(|stranger| stranger.opened);
        if let Some(stranger) = oldest.filter(|it| now - it.opened >= TIME_TO_SHOW_A_KEY) {
            stranger.task.abort();
            self.metrics.displaced.inc();
        } else if clients.len() > strangers.len() {
            clients.retain(|client| client.closer.is_some());
            if let Some(client) = clients.into_iter().min_by_key(|it| it.last_showed_a_key(now)) {
                client.close_when_idle();
                self.metrics.displaced.inc();
            }
        }
    }

    /// `None` if no connection is open.
    async fn next_end(&mut self) -> Option<()> {
        let id = match self.tasks.join_next_with_id().await? {
            Ok((id, ())) => id,
            Err(cut_off) => cut_off.id(),
        };
        self.open.remove(&id);
        self.metrics.open.dec();
        Some(())
    }
}
