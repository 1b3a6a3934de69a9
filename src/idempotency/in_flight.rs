//! The groups that are in the store.
//!
//! Each has a task of its own, so that a busy server uses every core. A request that has the store
//! to itself does without: waking another core would add a tenth to its time.

use std::any::Any;
use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture};
use tokio::task::{self, JoinSet};

use super::member::Member;
use super::queue::Running;

/// The members of a group that need another try.
type Unfinished = Vec<Member>;
type Panic = Box<dyn Any + Send>;

/// Dropping it ends its groups.
#[derive(Default)]
pub(super) struct InFlight {
    /// Runs only within `next_end`.
    lone: Option<(Running, BoxFuture<'static, Result<Unfinished, Panic>>)>,
    tasks: JoinSet<Unfinished>,
    in_tasks: BTreeMap<task::Id, Running>,
}

impl InFlight {
    pub(super) fn groups(&self) -> Vec<&Running> {
        self.lone.iter().map(|(running, _)| running).chain(self.in_tasks.values()).collect()
    }

    pub(super) fn start(
        &mut self,
        running: Running,
        size: usize,
        commit: impl Future<Output = Unfinished> + Send + 'static,
    ) {
        if size == 1 && self.lone.is_none() && self.in_tasks.is_empty() {
            self.lone = Some((running, AssertUnwindSafe(commit).catch_unwind().boxed()));
        } else {
            self.in_tasks.insert(self.tasks.spawn(commit).id(), running);
        }
    }

    /// Waits for a group to end, unless there is none. Cancelling the wait loses nothing.
    pub(super) async fn next_end(&mut self) -> Option<Unfinished> {
        let lone = OptionFuture::from(self.lone.as_mut().map(|(_, commit)| commit));
        let ended = tokio::select! {
            // In a fixed order, so that a simulation repeats exactly.
            biased;
            Some(ended) = lone => {
                self.lone = None;
                ended.map_err(|panic| message_of(&panic).to_owned())
            }
            Some(ended) = self.tasks.join_next_with_id() => {
                self.in_tasks.remove(&ended.as_ref().map_or_else(|it| it.id(), |(id, _)| *id));
                ended.map(|(_, unfinished)| unfinished).map_err(|error| error.to_string())
            }
            else => return None,
        };
        // Its members hear of it when their replies are dropped.
        let log = |error: &String| tracing::error!(?error, "a commit ended without a result");
        Some(ended.inspect_err(log).unwrap_or_default())
    }
}

fn message_of(panic: &Panic) -> &str {
    let formatted = panic.downcast_ref().map(String::as_str);
    formatted.or(panic.downcast_ref().copied()).unwrap_or("a panic")
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::sync::oneshot;
    use tokio::time::Instant;

    use super::*;
    use crate::store::dynamodb::LIMITS;

    fn running() -> Running {
        Running::new(&[], &LIMITS, Instant::now())
    }

    #[tokio::test]
    async fn a_commit_that_panics_frees_its_accounts_and_stops_no_other() {
        for size in [1, 2] {
            let mut in_flight = InFlight::default();
            in_flight.start(running(), size, async { panic!("a bug") });
            in_flight.start(running(), 1, pending());

            assert!(in_flight.next_end().await.unwrap().is_empty());
            assert_eq!(in_flight.groups().len(), 1);
        }
    }

    #[tokio::test]
    async fn a_lone_commit_outlives_a_cancelled_wait_and_holds_up_no_other() {
        let mut in_flight = InFlight::default();
        let (answer, answered) = oneshot::channel();
        in_flight.start(running(), 1, answered.map(Result::unwrap));
        assert!(in_flight.tasks.is_empty());
        assert!(in_flight.next_end().now_or_never().is_none());

        in_flight.start(running(), 1, async { Vec::new() });
        assert!(in_flight.next_end().await.is_some());
        assert!(answer.send(Vec::new()).is_ok());
        assert!(in_flight.next_end().await.is_some());
        assert!(in_flight.next_end().await.is_none());
    }
}
