//! Positions in a list, as the parameters of its query.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::statement::Statement;
use crate::clock::Timestamp;
use crate::ledger::{AccountId, Position, RecordId};

/// A query that starts with an account, and the first and the last position to read.
pub(super) fn of_history(
    sql: &'static str,
    account: &AccountId,
    positions: RangeInclusive<Position>,
) -> Statement {
    let query = at::<RecordId>(Statement::new(sql).text(account), Some(*positions.start()));
    at::<RecordId>(query, Some(*positions.end()))
}

/// Binds a position as its time and its id. `None` lies before every row.
pub(super) fn at<Id: Display + From<Position>>(
    query: Statement,
    position: Option<Position>,
) -> Statement {
    let time = position.map_or(Timestamp::EPOCH, |position| position.at);
    query.time(time).after(position.map(Id::from))
}
