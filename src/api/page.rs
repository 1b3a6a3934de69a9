//! Ending a page by its size, as well as by its number of items.

use serde::Serialize;

use super::problem::Problem;
use super::query::cursor;
use crate::store::Page;

/// Of the records in one reply. Lambda fails a reply of 6 MB, and its escaping can double the size.
pub(super) const MAX_ITEM_BYTES: usize = 2_500_000;

/// The views of as many items as fit, and the cursor of the next page of `list`.
pub(super) fn fitting<Item, Cursor: std::fmt::Display, View: Serialize>(
    Page { items, mut next }: Page<Item, Cursor>,
    list: &str,
    cursor_of: impl Fn(&Item) -> Cursor,
    view_of: impl Fn(Item) -> Result<View, Problem>,
) -> Result<(Vec<View>, Option<String>), Problem> {
    let (mut views, mut last, mut bytes, mut text) = (Vec::new(), None, 0, Vec::new());
    for item in items {
        if bytes > MAX_ITEM_BYTES {
            next = last;
            break;
        }
        last = Some(cursor_of(&item));
        let view = view_of(item)?;
        text.clear();
        serde_json::to_writer(&mut text, &view).map_err(|error| Problem::internal(&error))?;
        bytes += text.len();
        views.push(view);
    }
    Ok((views, next.map(|after| cursor(list, after))))
}
