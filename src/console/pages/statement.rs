//! A statement to download: the same CSV as `payonce statement --csv` prints.

use std::fmt::Display;

use axum::response::IntoResponse;
use http::StatusCode;
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};

use super::history::period;
use crate::console::calendar::Day;
use crate::console::parts::{Heading, Link};
use crate::console::paths;
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::jobs::Period;
use crate::jobs::statement::{Statement, StatementError};
use crate::ledger::Account;
use crate::store::StoreError;
use crate::tabular::Csv;
use crate::tabular::statement::{COLUMNS, cells};

/// A running balance needs every movement since the first, whatever the period.
const MOST_MOVEMENTS: u64 = if cfg!(test) { 60 } else { 50_000 };
/// With every escape, a reply then still fits the 6 MB that Lambda allows.
const MOST_BYTES: usize = if cfg!(test) { 6_000 } else { 2_500_000 };

pub(in crate::console) async fn download(visit: Visit) -> Result<Reply, Trouble> {
    let (account, period) = (visit.account().await?, period(&visit.query)?);
    let refuse = |status, text: &str, cause| {
        let up = Link::new(&account.id, paths::account(&account.id));
        let heading = Heading::new("No statement was made", text).under(up);
        Ok(Reply::message(heading).with_status(status, cause))
    };
    if account.posted > MOST_MOVEMENTS {
        let text = "This account has too many movements for a statement from the console. Ask \
            whoever runs payonce for one from “payonce statement”.";
        return refuse(StatusCode::UNPROCESSABLE_ENTITY, text, None);
    }
    match write(&visit, &account, period).await {
        Ok(Some(csv)) => {
            let attachment = format!("attachment; filename=\"{}\"", file_name(&visit, &account));
            let headers =
                [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &attachment)];
            Ok(Reply::Other((headers, csv).into_response()))
        }
        Ok(None) => {
            let text = "It would be too large for one file. Choose a shorter period.";
            refuse(StatusCode::UNPROCESSABLE_ENTITY, text, None)
        }
        Err(StatementError::Store(error)) => Err(error.into()),
        Err(error) => {
            let text = "Its lines did not add up to the balance. Try again in a moment, and if \
                this goes on, ask whoever runs payonce for an audit.";
            refuse(StatusCode::SERVICE_UNAVAILABLE, text, Some(error.to_string()))
        }
    }
}

/// Whole or not at all, so that nobody is given a file that stops early. `None` if it is too large.
async fn write(
    visit: &Visit,
    account: &Account,
    period: Period,
) -> Result<Option<Vec<u8>>, StatementError> {
    let unwritten = |why: &dyn Display| StoreError::Fatal(format!("cannot write CSV: {why}"));
    let service = visit.service.within(visit.long_budget);
    let mut statement = Statement::start(&service, &account.id, period).await?;
    let (mut file, mut bytes) = (Vec::new(), 0);
    let mut csv = Csv::new(&mut file, COLUMNS).map_err(|why| unwritten(&why))?;
    while let Some(lines) = statement.next(&|_| ()).await? {
        for row in lines.into_iter().map(|line| cells(line, &account.currency)) {
            bytes += row.iter().map(String::len).sum::<usize>();
            csv.row(row).map_err(|why| unwritten(&why))?;
        }
        if bytes > MOST_BYTES {
            return Ok(None);
        }
    }
    csv.finish().map_err(|why| unwritten(&why))?;
    Ok((file.len() <= MOST_BYTES).then_some(file))
}

fn file_name(visit: &Visit, account: &Account) -> String {
    let id = account.id.as_str().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    let day = |name, word| {
        let day = visit.query.text(name).parse::<Day>();
        day.map(|day| format!("-{word}-{}", day.iso())).unwrap_or_default()
    };
    // The last day is included, which a command's `--to` is not.
    format!("statement-{id}{}{}.csv", day("from", "from"), day("to", "through"))
}
