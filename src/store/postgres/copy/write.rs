//! Writing rows. While the receipt is unfinished, triggers stop every other writer, so a row needs
//! no condition of its own.

use async_trait::async_trait;

use super::sql;
use crate::ledger::SideRow;
use crate::ledger::plan::Commit;
use crate::store::copy::{CopyStep, Fence, Receipt, Row, RowWrite, WriteRows};
use crate::store::postgres::arrays::Arrays;
use crate::store::postgres::pool::PostgresStore;
use crate::store::postgres::sql::BEGIN_WRITE;
use crate::store::postgres::statement::Statement;
use crate::store::postgres::transaction::Transaction;
use crate::store::postgres::writes::Writes;
use crate::store::{Dispatch, Outgoing, Parked, Proposal, StoreError};

const WRITES_PER_STEP: usize = 1_000;

#[async_trait]
impl WriteRows for PostgresStore {
    fn writes_per_step(&self) -> usize {
        WRITES_PER_STEP
    }

    async fn write_rows(&self, step: CopyStep<'_>) -> Result<bool, StoreError> {
        let mut first = vec![Statement::script(sql::AS_THE_COPY)];
        let stored = |receipt: Option<&Receipt>| receipt.map(Receipt::to_text).transpose();
        first.extend(match (stored(step.old_receipt)?, stored(step.new_receipt)?) {
            (Some(old), Some(new)) => {
                vec![Statement::new(sql::REPLACE_RECEIPT).text(old).text(new)]
            }
            (Some(old), None) => vec![Statement::new(sql::DELETE_RECEIPT).text(old)],
            (None, Some(new)) => vec![
                Statement::script(sql::CREATE_RECEIPT_TABLE),
                Statement::new(sql::INSERT_RECEIPT).text(new),
            ],
            (None, None) => return Ok(false),
        });
        let lock = step.locks().map(|locks| if locks { sql::LOCK } else { sql::UNLOCK });
        let rest = lock.map(Statement::script).into_iter().chain(statements_of(step.writes));
        let rest = rest.collect();

        let mut transaction = Transaction::begin(&self.pool, BEGIN_WRITE).await?;
        if transaction.send(first).await?.pop().unwrap_or_default().is_empty() {
            transaction.roll_back().await?;
            return Ok(false);
        }
        transaction.commit(rest).await?;
        Ok(true)
    }

    async fn put_state(&self, row: &SideRow) -> Result<(), StoreError> {
        let writes = Writes { side_rows: vec![row], ..Writes::default() };
        self.as_the_copy(writes.call(Proposal::of(&Commit::default()))).await
    }

    fn fences_at_once(&self) -> bool {
        true
    }

    async fn fence(&self, fence: Fence, _: Option<&str>) -> Result<Option<String>, StoreError> {
        let script = if fence == Fence::Up { sql::PUT_UP_FENCE } else { sql::TAKE_DOWN_FENCE };
        self.as_the_copy(Statement::script(script)).await.map(|()| None)
    }
}

impl PostgresStore {
    async fn as_the_copy(&self, only: Statement) -> Result<(), StoreError> {
        let transaction = Transaction::begin(&self.pool, BEGIN_WRITE).await?;
        Ok(transaction.commit(vec![Statement::script(sql::AS_THE_COPY), only]).await.map(drop)?)
    }
}

/// The rows of one step, by what is done with them. A parked or outgoing event is replaced by
/// deleting and inserting it.
#[derive(Default)]
struct StepRows<'a> {
    of_commits: Writes<'a>,
    old_parked: Vec<&'a Parked>,
    new_parked: Vec<&'a Parked>,
    old_events: Vec<&'a Outgoing>,
    new_events: Vec<&'a Outgoing>,
}

impl<'a> StepRows<'a> {
    fn add(&mut self, write: &'a RowWrite) {
        let (old, new) = (write.old_row(), write.new_row());
        match old {
            Some(Row::Parked(parked)) => self.old_parked.push(parked),
            Some(Row::Event(outgoing)) => self.old_events.push(outgoing),
            Some(Row::Account(_) | Row::Record(_) | Row::Side(_)) | None => {}
        }
        match new {
            Some(Row::Account(account)) => self.of_commits.accounts.push((old.is_none(), account)),
            Some(Row::Record(record)) => {
                // A record goes in as it was first written, and then moves on if it ever has.
                self.of_commits.new_records.extend(old.is_none().then_some(&record.entry));
                self.of_commits.progress.extend((record.progress.version > 0).then_some(&**record));
            }
            Some(Row::Side(row)) => self.of_commits.side_rows.push(row),
            Some(Row::Parked(parked)) => self.new_parked.push(parked),
            Some(Row::Event(outgoing)) => self.new_events.push(outgoing),
            None => {}
        }
    }
}

fn statements_of(writes: &[RowWrite]) -> Vec<Statement> {
    let mut rows = StepRows::default();
    writes.iter().for_each(|write| rows.add(write));
    vec![
        rows.of_commits.call(Proposal::of(&Commit::default())),
        Statement::new(sql::DELETE_PARKED).texts(rows.old_parked.iter().map(|it| it.id)),
        insert_parked(&rows.new_parked),
        Statement::new(sql::DELETE_EVENTS).texts(rows.old_events.iter().map(|it| it.event.id)),
        insert_events(&rows.new_events),
    ]
}

fn insert_parked(parked: &[&Parked]) -> Statement {
    Arrays::new(Statement::new(sql::INSERT_PARKED), parked)
        .text(|parked| parked.id)
        .text(|parked| &parked.source)
        .text(|parked| &parked.reason)
        .text(|parked| &parked.event)
        .text(|parked| &parked.body)
        .time(|parked| parked.parked_at)
        .time(|parked| parked.next_try)
        .count(|parked| u64::from(parked.tries))
        .text_or_null(|parked| parked.account.as_ref())
        .end()
        .format()
}

fn insert_events(events: &[&Outgoing]) -> Statement {
    Arrays::new(Statement::new(sql::INSERT_EVENTS), events)
        .text(|it| it.event.id)
        .text(|it| &it.event.account)
        .time(|it| it.event.created_at)
        .json(|it| Some(&it.event))
        .json(|it| Some(&it.dispatch).filter(|dispatch| **dispatch != Dispatch::default()))
        .time(|it| it.due_at())
        .count(|it| it.version)
        .end()
        .format()
}
