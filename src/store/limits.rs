//! How much work a store should be given at once, by one process.

use std::time::Duration;

use crate::ledger::plan::Capacity;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// How many requests a server lets in at once.
    pub(crate) requests: u32,
    /// How many more may wait to be let in.
    pub(crate) waiting: usize,
    /// Calls at once that background work may make, and still leave the store to payments.
    pub(crate) spare_calls: usize,
    /// Commits at once. Fewer make larger groups, which cost less for each request.
    pub(crate) groups: usize,
    /// The most payments worth proposing in one commit. Heavier requests count as several.
    pub(crate) group_size: usize,
    /// A commit that takes this long is probably stuck, so another may start beside it. `None` for
    /// a store that works through its calls one by one, where another would only wait too.
    pub(crate) slow_group: Option<Duration>,
    pub(crate) capacity: Capacity,
    /// Whether it takes the commits of [`crate::ledger::plan::shortcut`].
    pub(crate) has_shortcut: bool,
    /// A call costs far more than a row in it, so unrelated work should share one.
    pub(crate) prefers_few_calls: bool,
    /// A list may lack what has just been committed.
    pub(crate) lists_lag: bool,
    /// How often to read a contended account, in wait for the commit that holds it. Zero for a store
    /// that can wait for a lock.
    pub(crate) reads_after_a_conflict: u32,
}
