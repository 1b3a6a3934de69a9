//! An account and its history from one snapshot.
//!
//! They are read in one transaction, for which a pooler keeps one session. Each page is a statement
//! of its own, so no length of history runs into a timeout.

use deadpool_postgres::Pool;
use futures_util::{StreamExt, stream};

use super::positions::of_history;
use super::statement::Statement;
use super::transaction::Transaction;
use super::{rows, sql};
use crate::clock::Timestamp;
use crate::ledger::{AccountId, Position, Record};
use crate::store::{AccountAtInstant, StoreError};

pub(super) async fn of_account(
    pool: &Pool,
    id: &AccountId,
    page_size: usize,
) -> Result<Option<AccountAtInstant>, StoreError> {
    let mut transaction = Transaction::begin(pool, sql::BEGIN_SNAPSHOT).await?;
    let found = transaction.query(Statement::new(sql::ACCOUNT).text(id)).await?;
    let Some(account) = found.first().map(rows::account).transpose()? else {
        transaction.roll_back().await?;
        return Ok(None);
    };
    let from = Some(Position::first_at(Timestamp::EPOCH));
    let reader = Reader { transaction, account: id.clone(), from, page_size };
    Ok(Some(AccountAtInstant { account, pages: stream::try_unfold(reader, Reader::page).boxed() }))
}

struct Reader {
    transaction: Transaction,
    account: AccountId,
    /// `None` once the history has ended.
    from: Option<Position>,
    page_size: usize,
}

impl Reader {
    async fn page(mut self) -> Result<Option<(Vec<Record>, Self)>, StoreError> {
        let Some(from) = self.from else {
            self.transaction.roll_back().await?;
            return Ok(None);
        };
        let rest = from..=Position::last_at(Timestamp::MAX);
        let query = of_history(sql::HISTORY_OLDEST_FIRST, &self.account, rest);
        let found = self.transaction.query(query.count(self.page_size)).await?;
        let records: Vec<_> = found.iter().map(rows::record).collect::<Result<_, _>>()?;
        self.from = records.last().and_then(|last| last.entry.position().next());
        Ok(Some((records, self)))
    }
}
