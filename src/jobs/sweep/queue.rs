//! What the sweep needs to know of a queue of things that fall due.

use std::fmt::Display;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::bulk::{self, Bulk};
use super::turn::Task;
use super::{Sweep, SweepReport};
use crate::ledger::{AccountId, ReadSet, RowKey};
use crate::service::{Pages, Service};
use crate::store::StoreError;

/// Bounds a sweep's memory. It is more than a sweep gets through at DynamoDB's latency.
const MAX_ITEMS: usize = 50_000;
/// So that a slow index leaves time to work on what it has given.
const LISTING_TIME: Duration = Duration::from_secs(15);

/// Lists what is due now, by calling [`Listing::of`].
pub(super) type Queue = for<'a> fn(&'a Sweep) -> BoxFuture<'a, Listing>;

/// One item of a queue. It is displayed in the log, as in "hold pay_…".
#[async_trait]
pub(super) trait Due: Display + Send + Sync {
    /// The row that says what there is to do, if one does.
    fn row(&self) -> Option<RowKey>;

    /// What there is to do, which an index of ids cannot say. `rows` has its row. It writes nothing.
    async fn look_up(&self, service: &Service, rows: &ReadSet) -> Result<Work, StoreError>;
}

pub(super) enum Work {
    /// The index lagged, or someone else got there first.
    Nothing,
    Tasks(AccountId, Vec<Task>),
    /// Its account is not known, but may be once the rest of its queue is done.
    WithoutAccount(Task),
}

pub(super) struct Listing {
    pub(super) items: Vec<Box<dyn Due>>,
    pub(super) report: SweepReport,
}

impl Listing {
    /// Lists the items that it cannot finish in bulk. If a page fails, the earlier ones still count.
    pub(super) async fn of<Id, Cursor: Clone, Item: Due + 'static>(
        sweep: &Sweep,
        mut due: Pages<Id, Cursor>,
        item: fn(Id) -> Item,
    ) -> Self {
        let mut stop = Instant::now() + LISTING_TIME;
        let (mut items, mut report) = (Vec::<Box<dyn Due>>::new(), SweepReport::default());
        let mut bulk = Bulk::default();
        while !due.has_ended() {
            if items.len() >= MAX_ITEMS || Instant::now() >= stop.min(sweep.stop) {
                report.unfinished = true;
                break;
            }
            match due.next().await {
                Ok(ids) => {
                    let started = Instant::now();
                    let mut page = ids.unwrap_or_default();
                    while !page.is_empty() {
                        let some = page.drain(..page.len().min(bulk::MOST_ITEMS));
                        let some = some.map(|id| Box::new(item(id)) as _).collect();
                        items.extend(bulk.finish(sweep, some, &mut report).await);
                    }
                    // The time for work in bulk does not count as listing.
                    stop += started.elapsed();
                }
                Err(error) => {
                    tracing::error!(?error, "the sweep could not list what is due");
                    report.errors += 1;
                    break;
                }
            }
        }
        // Items that hang stay due, and so gather at the front of a queue. In that order, enough of
        // them would use up every sweep. In a new random order each time, every item gets its try.
        items.sort_by_cached_key(|_| sweep.service.clock().random());
        Self { items, report }
    }
}
