//! The one way to follow a list of the store.

use futures_util::future::BoxFuture;

use super::Service;
use crate::store::{Page, Store, StoreError};

/// With records of ordinary size, this is about half of the megabyte at which DynamoDB ends a
/// page. Tests get small pages, so that each of them crosses a few.
pub(crate) const ITEMS_PER_PAGE: usize = if cfg!(test) { 20 } else { 500 };
/// Ids are small, and a sweep lists a queue before it starts to work on it.
pub(super) const DUE_IDS_PER_PAGE: usize = 1_000;
const READS_PER_GLANCE: usize = 2;
/// A filter that matches little reads more and more at once, up to this.
const MOST_ITEMS_PER_READ: usize = 1_000;

type Reply<'a, T, Cursor> = BoxFuture<'a, Result<Page<T, Cursor>, StoreError>>;
type Read<T, Cursor> =
    dyn for<'a> Fn(&'a dyn Store, Option<Cursor>, usize) -> Reply<'a, T, Cursor> + Send + Sync;

/// A list that is read a page at a time. Nothing is read until a page is asked for.
pub(crate) struct Pages<T, Cursor> {
    service: Service,
    read: Box<Read<T, Cursor>>,
    size: usize,
    after: Option<Cursor>,
    has_ended: bool,
}

impl<T, Cursor: Clone> Pages<T, Cursor> {
    /// `read` is given the store, the cursor and the size of the page.
    pub(super) fn new<R>(service: &Service, read: R) -> Self
    where
        R: for<'a> Fn(&'a dyn Store, Option<Cursor>, usize) -> Reply<'a, T, Cursor>,
        R: Send + Sync + 'static,
    {
        let (service, read) = (service.clone(), Box::new(read));
        Self { service, read, size: ITEMS_PER_PAGE, after: None, has_ended: false }
    }

    pub(super) fn of_size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    /// Starts after the cursor of an earlier page.
    pub(crate) fn after(self, after: Option<Cursor>) -> Self {
        Self { after, ..self }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The next page's items. A page may be empty, so only `None` ends the list.
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<T>>, StoreError> {
        if self.has_ended {
            return Ok(None);
        }
        let page = self.service.ask(|store| (self.read)(store, self.after.clone(), self.size));
        let page = page.await?;
        self.has_ended = page.next.is_none();
        self.after = page.next;
        Ok(Some(page.items))
    }

    /// Every item, for a list that is known to fit in memory.
    pub(crate) async fn collect(mut self) -> Result<Vec<T>, StoreError> {
        let mut items = Vec::new();
        while let Some(page) = self.next().await? {
            items.extend(page);
        }
        Ok(items)
    }

    /// Up to `limit` items from one read, for a client that follows the cursor itself.
    pub(crate) async fn page(self, limit: usize) -> Result<Page<T, Cursor>, StoreError> {
        let mut pages = self.of_size(limit);
        let items = pages.next().await?.unwrap_or_default();
        Ok(Page { items, next: pages.after })
    }

    /// Up to `limit` items that are wanted, or as many as it finds before its time is up.
    pub(super) async fn filtered_page(
        mut self,
        limit: usize,
        is_wanted: impl Fn(&T) -> bool,
        cursor_of: impl Fn(&T) -> Cursor,
    ) -> Result<Page<T, Cursor>, StoreError> {
        let mut items = Vec::new();
        let most_reads = if self.service.is_glancing { READS_PER_GLANCE } else { usize::MAX };
        for _ in 0..most_reads {
            let Some(page) = self.next().await? else { break };
            items.extend(page.into_iter().filter(&is_wanted));
            if items.len() >= limit || self.service.is_short_of_time() {
                break;
            }
            self.size = self.size.saturating_mul(2).min(MOST_ITEMS_PER_READ);
        }
        if items.len() > limit {
            items.truncate(limit);
            self.after = items.last().map(cursor_of);
        }
        Ok(Page { items, next: self.after })
    }
}
