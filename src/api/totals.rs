//! The route that adds up an account's records.

use axum::response::Response;
use http::StatusCode;

use super::call::ApiCall;
use super::problem::Problem;
use super::query::{Query, cursor};
use super::reply;
use super::view::{TotalList, TotalView};
use crate::clock::Timestamp;
use crate::input::Invalid;
use crate::ledger::{Grouping, Moment};
use crate::service::TotalsError;
use crate::store::{Direction, History};

pub(super) const PARAMETERS: &[&str] = &["from", "to", "group_by", "time_zone", "cursor"];

pub(super) async fn of_account(call: ApiCall) -> Result<Response, Problem> {
    let account = call.path_id().ok_or_else(Problem::no_such_account)?;
    let mut query = Query::of(&call.parts.uri)?;
    let ends: [Option<Moment>; 2] = [query.optional("from")?, query.optional("to")?];
    let mut by: Grouping = query.optional("group_by")?.unwrap_or_default();
    let has_dates = by.has_dates() || ends.iter().any(|end| matches!(end, Some(Moment::Date(_))));
    by.zone = match query.optional("time_zone")? {
        None if has_dates => {
            call.service.account(&account).await?.ok_or_else(Problem::no_such_account)?.zone()
        }
        zone => zone.unwrap_or_default(),
    };
    let [from, to] = ends.map(|end| end.map(|end| end.in_zone(&by.zone)));
    let history = History { account, direction: Direction::OldestFirst, from, to };
    // Pages add up only if they answer one question, so the cursor names all of it.
    let period = [from, to].map(|time| time.map(Timestamp::micros));
    let list = format!("totals of {} in {period:?} by {by} in {}", history.account, by.zone);
    let after = query.cursor(&list)?;
    query.finish()?;
    // An empty result would read as "nothing was used".
    if from.zip(to).is_some_and(|(from, to)| to <= from) {
        let cause = "must be later than `from`; for one day, give the day after it";
        return Err(Invalid::new(cause).within("to").into());
    }

    let page = call.service.totals(&history, &by, after).await?;
    let page = page.ok_or_else(Problem::no_such_account)?;
    let data = page.items.into_iter().map(|(group, total)| TotalView::new(&by, group, total));
    let next_cursor = page.next.map(|position| cursor(&list, position));
    Ok(reply::json(StatusCode::OK, &TotalList { data: data.collect(), next_cursor }))
}

impl From<TotalsError> for Problem {
    fn from(error: TotalsError) -> Self {
        match error {
            TotalsError::Store(error) => error.into(),
            too_large => Invalid::new(too_large.to_string()).within("group_by").into(),
        }
    }
}
