//! The import: opens accounts with the balances that they had elsewhere.
//!
//! The whole file is checked, by itself and against the ledger, before anything is written. Each
//! account then opens under a key of its own, so a second run finishes what the first began.

mod accidents;
mod fault;
mod number;
mod sheet;
mod text;

use std::collections::BTreeMap;

pub(crate) use self::fault::{Fault, summary};
pub(crate) use self::number::DecimalMark;
pub(crate) use self::sheet::{MAX_FILE_BYTES, Reading, Row, Sheet, UnusableFile};
use super::Tick;
use crate::idempotency::Outcome;
use crate::ledger::operations::{Opening, Operation, OwnedRequest};
use crate::ledger::{Account, Currency, Entry, Minor, Movement, Note};
use crate::service::Service;
use crate::store::StoreError;

const ROWS_PER_READ: usize = 100;
const ROWS_PER_BATCH: usize = 1000;

/// A file without faults. Only this can be written.
#[derive(Debug)]
pub(crate) struct Plan {
    to_open: Vec<Row>,
    /// By an earlier import, with the same balance.
    pub(crate) already_open: usize,
    /// Of the whole file, by the currency's name, to compare with the system that it came from.
    pub(crate) totals: BTreeMap<String, Total>,
}

#[derive(Debug)]
pub(crate) struct Total {
    pub(crate) currency: Currency,
    pub(crate) accounts: usize,
    pub(crate) balance: i128,
}

/// What the ledger has of a row's account.
enum InLedger {
    Absent,
    Imported,
    Conflict { kind: &'static str, cause: String },
}

/// Writes nothing. The inner error holds every fault, in the order of the file.
pub(crate) async fn plan(
    service: &Service,
    Sheet { mut rows, mut faults, .. }: Sheet,
    tick: Tick<'_>,
) -> Result<Result<Plan, Vec<Fault>>, StoreError> {
    let (mut is_new, mut totals) = (Vec::with_capacity(rows.len()), BTreeMap::new());
    for rows in rows.chunks(ROWS_PER_READ) {
        for (row, in_ledger) in std::iter::zip(rows, look_up(service, rows).await?) {
            let Opening { currency, balance, .. } = &row.opening;
            let empty = || Total { currency: currency.clone(), accounts: 0, balance: 0 };
            let total = totals.entry(currency.to_string()).or_insert_with(empty);
            total.accounts += 1;
            total.balance += i128::from(balance.get());
            is_new.push(matches!(in_ledger, InLedger::Absent));
            if let InLedger::Conflict { kind, cause } = in_ledger {
                faults.push(Fault::new(row.line, kind, cause));
            }
        }
        tick(rows.len());
    }
    if !faults.is_empty() {
        faults.sort_by_key(|fault| fault.line);
        return Ok(Err(faults));
    }
    // In place, since a second list of millions of rows would double the memory.
    let (in_file, mut is_new) = (rows.len(), is_new.into_iter());
    rows.retain(|_| is_new.next() == Some(true));
    Ok(Ok(Plan { already_open: in_file - rows.len(), to_open: rows, totals }))
}

async fn look_up(service: &Service, rows: &[Row]) -> Result<Vec<InLedger>, StoreError> {
    let openings = || rows.iter().map(|row| &row.opening);
    let ids: Vec<_> = openings().map(|opening| opening.account.clone()).collect();
    let existing: BTreeMap<_, _> =
        service.some_accounts(&ids).await?.into_iter().map(|it| (it.id.clone(), it)).collect();

    let taken = openings().filter(|opening| existing.contains_key(&opening.account));
    let keys: Vec<_> = taken.map(|opening| opening.key().record_id()).collect();
    let mut earlier: BTreeMap<_, _> =
        service.some_records(&keys).await?.into_iter().map(|it| (it.entry.id, it.entry)).collect();
    let in_ledger = |opening: &Opening| match existing.get(&opening.account) {
        Some(it) => compare(opening, it, earlier.remove(&opening.key().record_id())),
        None => InLedger::Absent,
    };
    Ok(openings().map(in_ledger).collect())
}

/// `earlier` is the record under the opening's key.
fn compare(opening: &Opening, existing: &Account, earlier: Option<Entry>) -> InLedger {
    let Opening { account, currency, balance, frozen, overdraft_limit } = opening;
    let is_the_same =
        earlier.as_ref().is_some_and(|it| it.fingerprint == Some(opening.terms().fingerprint()));
    let lacks_a_setting = *frozen && !existing.frozen
        || *overdraft_limit != Minor::ZERO && *overdraft_limit != existing.overdraft_limit;
    match earlier.and_then(|entry| entry.movement) {
        Some(moved) if moved == Movement::credit(account, *balance, currency) => {
            if is_the_same || !lacks_a_setting {
                return InLedger::Imported;
            }
            let cause = format!(
                "the account `{account}` was imported before, without this `frozen` or \
                 `overdraft_limit`; set that with PATCH /api/accounts/{{id}}"
            );
            InLedger::Conflict { kind: "other settings", cause }
        }
        Some(Movement { amount, currency, .. }) => InLedger::Conflict {
            kind: "imported before",
            cause: format!(
                "the account `{account}` was imported before, with {} {currency}; correct its \
                 balance with an adjustment",
                currency.in_major_units(amount.get()),
            ),
        },
        None => InLedger::Conflict {
            kind: "exists",
            cause: format!(
                "the account `{account}` exists, and no import opened it; remove the line, and \
                 bring its balance in with an adjustment"
            ),
        },
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the import stopped at {fault}. It had opened {opened} account(s). Run it again to carry on: \
     no account is opened twice"
)]
pub(crate) struct Interrupted {
    fault: Fault,
    opened: usize,
}

impl Plan {
    pub(crate) fn new_accounts(&self) -> usize {
        self.to_open.len()
    }

    /// Counts the accounts that this run opened. Another run may have been quicker with some.
    pub(crate) async fn carry_out(
        &self,
        service: &Service,
        tick: Tick<'_>,
    ) -> Result<usize, Interrupted> {
        let request_id = service.new_request_id("import");
        let mut opened = 0;
        for batch in self.to_open.chunks(ROWS_PER_BATCH) {
            let requests = batch.iter().map(|row| request(row, &request_id)).collect();
            let outcomes = service.settle_batch(requests).await;
            let results: Vec<_> = std::iter::zip(batch, outcomes).map(was_opened).collect();
            opened += results.iter().filter(|result| matches!(result, Ok(true))).count();
            if let Some(fault) = results.into_iter().find_map(Result::err) {
                return Err(Interrupted { fault, opened });
            }
            tick(batch.len());
        }
        Ok(opened)
    }
}

fn request(row: &Row, request_id: &str) -> OwnedRequest {
    OwnedRequest {
        key: row.opening.key(),
        operation: Box::new(row.opening.clone()),
        note: Note::default(),
        created_by: Opening::BY_IMPORT.to_owned(),
        request_id: request_id.to_owned(),
        max_amount: None,
    }
}

/// Whether this run was the one that opened the account.
fn was_opened((row, outcome): (&Row, Outcome)) -> Result<bool, Fault> {
    let cause = match outcome {
        Outcome::Stored(_) => return Ok(true),
        Outcome::Replayed(_) => return Ok(false),
        Outcome::Reused { .. } => "another import gave this account another balance".to_owned(),
        Outcome::InProgress => "another import is opening this account".to_owned(),
        Outcome::Rejected(rejection) => rejection.to_string(),
        Outcome::Failed(error) => error.to_string(),
    };
    Err(Fault::plain(row.line, &cause))
}
