//! Ending a page by its size, as well as by its number of items.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::problem::Problem;
use super::query::cursor;
use crate::store::Page;

/// Of the records in one reply. Lambda fails a reply of 6 MB, and its escaping can double the size.
pub(super) const MAX_ITEM_BYTES: usize = 2_500_000;

/// Views as JSON, and the cursor of the next page.
pub(super) type Fitted = (Vec<Box<RawValue>>, Option<String>);

/// As many items of `list` as fit.
pub(super) fn fitting<Item, Cursor: std::fmt::Display, View: Serialize>(
    Page { items, mut next }: Page<Item, Cursor>,
    list: &str,
    cursor_of: impl Fn(&Item) -> Cursor,
    view_of: impl Fn(Item) -> Result<View, Problem>,
) -> Result<Fitted, Problem> {
    let (mut views, mut last, mut bytes) = (Vec::new(), None, 0);
    for item in items {
        if bytes > MAX_ITEM_BYTES {
            next = last;
            break;
        }
        last = Some(cursor_of(&item));
        let view = to_raw_value(&view_of(item)?).map_err(|error| Problem::internal(&error))?;
        bytes += view.get().len();
        views.push(view);
    }
    Ok((views, next.map(|after| cursor(list, after))))
}
