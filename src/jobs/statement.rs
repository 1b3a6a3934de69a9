//! A statement: one account's movements, oldest first, between its opening and closing balances.

use tokio::time::sleep;

use super::audit::{Completeness, Gap};
use super::labels::{Labelled, Labels};
use super::{Period, Tick, USUAL_INDEX_LAG, is_posted};
use crate::clock::Timestamp;
use crate::ledger::{Account, AccountId, Position, Record};
use crate::service::{Pages, Service};
use crate::store::{Direction, History, StoreError};

#[derive(Debug, thiserror::Error)]
pub(crate) enum StatementError {
    #[error("there is no account `{0}`; ids are case-sensitive")]
    NoAccount(AccountId),
    #[error(transparent)]
    Gap(#[from] Gap),
    #[error(transparent)]
    Store(#[from] StoreError),
}

#[derive(Debug)]
pub(crate) struct Line {
    pub(crate) subject: Subject,
    pub(crate) balances: Balances,
}

#[derive(Debug)]
pub(crate) enum Subject {
    Movement(Box<Record>, Vec<Labelled>),
    /// One end of the period, which moves nothing.
    End(End, Timestamp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum End {
    OpeningBalance,
    ClosingBalance,
}

/// In minor units, counted from the account's first record whatever the period.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct Balances {
    pub(crate) balance: i128,
    pub(crate) held: i128,
    /// The part of `balance` that is in grants.
    pub(crate) grant_balance: i128,
}

pub(crate) struct Statement<'a> {
    /// As it was at the start.
    pub(crate) account: Account,
    service: &'a Service,
    pages: Pages<Record, Position>,
    period: Period,
    labels: Labels<'a>,
    /// `None` once the statement has ended.
    completeness: Option<Completeness>,
    balances: Balances,
    /// The time of its last line, once it has one.
    reached: Option<Timestamp>,
}

impl<'a> Statement<'a> {
    pub(crate) async fn start(
        service: &'a Service,
        id: &AccountId,
        period: Period,
    ) -> Result<Self, StatementError> {
        let asked_at = service.clock().now();
        let account = service.account(id).await?;
        let account = account.ok_or_else(|| StatementError::NoAccount(id.clone()))?;
        if let Some(last) = account.last_posted.filter(|_| service.lists_lag()) {
            sleep(USUAL_INDEX_LAG.saturating_sub(service.clock().now().since(last.at))).await;
        }
        Ok(Self {
            completeness: Some(Completeness::of(&account, asked_at)),
            account,
            service,
            pages: service.history(History::whole(id.clone(), Direction::OldestFirst)),
            period,
            labels: Labels::new(service),
            balances: Balances::default(),
            reached: None,
        })
    }

    /// Some more lines, perhaps none. The closing balance comes only if the records match the account.
    pub(crate) async fn next(
        &mut self,
        tick: Tick<'_>,
    ) -> Result<Option<Vec<Line>>, StatementError> {
        let Some(mut completeness) = self.completeness.take() else { return Ok(None) };
        let Some(records) = self.pages.next().await? else {
            let now = self.service.clock().now();
            completeness.check(self.service).await??;
            let opening = self.open(now);
            let at = self.period.to.map_or(now, |to| to.min(now));
            let closing =
                self.end(End::ClosingBalance, self.reached.map_or(at, |last| last.max(at)));
            return Ok(Some(opening.into_iter().chain([closing]).collect()));
        };
        tick(records.len());
        let mut lines = Vec::new();
        for record in records.into_iter().filter(|record| is_posted(&record.entry)) {
            let (entry, at) = (&record.entry, record.entry.created_at);
            completeness.add(entry);
            let is_in_time = self.period.to.is_none_or(|to| at < to);
            let Some(moved) = entry.movement.as_ref().filter(|_| is_in_time) else { continue };
            let is_shown = self.period.includes(at);
            lines.extend(is_shown.then(|| self.open(at)).flatten());
            self.balances.balance += i128::from(moved.balance_change.get());
            self.balances.held += i128::from(moved.held_change.get());
            self.balances.grant_balance += entry.details.grant_balance_change();
            if is_shown {
                self.reached = Some(at);
                let grants = self.labels.of(entry).await?;
                let subject = Subject::Movement(Box::new(record), grants);
                lines.push(Line { subject, balances: self.balances });
            }
        }
        self.completeness = Some(completeness);
        Ok(Some(lines))
    }

    /// The opening balance, unless it has been given. It comes no later than `next`.
    fn open(&mut self, next: Timestamp) -> Option<Line> {
        let start = [Some(self.account.created_at), self.period.to, Some(next)];
        let at = self.period.from.or(start.into_iter().flatten().min())?;
        self.reached.is_none().then(|| {
            self.reached = Some(at);
            self.end(End::OpeningBalance, at)
        })
    }

    fn end(&self, end: End, at: Timestamp) -> Line {
        Line { subject: Subject::End(end, at), balances: self.balances }
    }
}
