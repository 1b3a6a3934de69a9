//! The report of a period: opening balances, movements by kind, and closing balances.
//!
//! Every figure is a sum of records, whose money never changes, so a period that has ended always
//! gives the same ones. Accounts are added up one by one, since only an account's own closing
//! balance says whether it is owed or overdrawn. Memory grows only with the groups.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use tokio::time::sleep;

use super::{Tick, USUAL_INDEX_LAG, concurrently, is_posted};
use crate::clock::Timestamp;
use crate::input::Invalid;
use crate::ledger::{Account, AccountId, Currency, Entry, Kind, MetadataKey, Minor};
use crate::service::{Pages, Service, listed_kinds};
use crate::store::{Direction, History, StoreError};

/// A record is dated just before its commit, which may take ten seconds, and indexed just after.
const TIME_TO_SETTLE: Duration = Duration::from_secs(15);
const READS_PER_ACCOUNT: usize = 3;
/// Rows that are summed over accounts stay in memory until the end.
pub(crate) const MOST_GROUPS: usize = if cfg!(test) { 25 } else { 10_000 };

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReportError {
    #[error(
        "only {found} of the {posted} movements of `{account}` can be read; the index may be \
         behind, so run it again, and run `payonce audit` if that does not help"
    )]
    Incomplete { account: AccountId, found: u64, posted: u64 },
    #[error("the records of `{0}` do not add up to its balance; run `payonce audit`")]
    Unbalanced(AccountId),
    #[error("there are more than {MOST_GROUPS} groups; `--by account` has no such limit")]
    TooManyGroups,
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What has a row of its own within each currency.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum GroupBy {
    Account,
    /// Of the accounts, as it is now. The ledger does not keep its earlier values.
    Metadata(MetadataKey),
}

impl FromStr for GroupBy {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text {
            "account" => Ok(Self::Account),
            _ if text.starts_with(MetadataKey::PREFIX) => text.parse().map(Self::Metadata),
            _ => Err(Invalid::new("must be account or metadata.KEY")),
        }
    }
}

/// The kinds of record that can change a balance.
pub(crate) fn moving_kinds() -> impl Iterator<Item = Kind> {
    listed_kinds().filter(|kind| !matches!(kind, Kind::Hold | Kind::HoldExtension | Kind::Release))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    pub(crate) currency: Currency,
    /// `None` without a grouping, and for the accounts that lack the key.
    pub(crate) group: Option<String>,
    pub(crate) figures: Figures,
}

/// In minor units.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Figures {
    pub(crate) opening: i128,
    /// Only the kinds that changed a balance in the period.
    pub(crate) movements: BTreeMap<Kind, i128>,
    pub(crate) closing: i128,
    /// The closing balances above zero, and those below. Together they are `closing`.
    pub(crate) owed: i128,
    pub(crate) overdrawn: i128,
    /// The part of `owed` that is in grants.
    pub(crate) granted: i128,
}

impl Figures {
    fn add(&mut self, other: Self) {
        self.opening += other.opening;
        for (kind, sum) in other.movements {
            *self.movements.entry(kind).or_default() += sum;
        }
        self.closing += other.closing;
        self.owed += other.owed;
        self.overdrawn += other.overdrawn;
        self.granted += other.granted;
    }
}

pub(crate) struct Report<'a> {
    /// Otherwise it runs only up to now, and its figures will change.
    pub(crate) has_ended: bool,
    service: &'a Service,
    accounts: Pages<Account, AccountId>,
    from: Timestamp,
    to: Timestamp,
    by: Option<GroupBy>,
    /// By the currency's name, and then by group.
    sums: BTreeMap<(String, Option<String>), Row>,
}

impl<'a> Report<'a> {
    /// From `from` up to but not including `to`. It waits for a period that has only just ended.
    pub(crate) async fn start(
        service: &'a Service,
        from: Timestamp,
        to: Timestamp,
        by: Option<GroupBy>,
    ) -> Self {
        let now = service.clock().now();
        let has_ended = to <= now;
        if has_ended {
            sleep(TIME_TO_SETTLE.saturating_sub(now.since(to))).await;
        }
        let (accounts, sums) = (service.accounts(), BTreeMap::new());
        Self { has_ended, service, accounts, from, to: to.min(now), by, sums }
    }

    /// Some more rows, perhaps none. Only `None` ends the report. Rows of single accounts come in
    /// the store's order, and any others come last, sorted.
    pub(crate) async fn next(&mut self, tick: Tick<'_>) -> Result<Option<Vec<Row>>, ReportError> {
        let Some(accounts) = self.accounts.next().await? else {
            let rows = Vec::from_iter(std::mem::take(&mut self.sums).into_values());
            return Ok(Some(rows).filter(|rows| !rows.is_empty()));
        };
        let figures = concurrently::each(&accounts, |it| self.figures_of(it, tick)).await?;
        let mut rows = Vec::new();
        for (account, figures) in accounts.into_iter().zip(figures) {
            // An account that was opened later must not add a row to a period that has ended.
            if account.created_at >= self.to && figures == Figures::default() {
                continue;
            }
            let group = self.by.as_ref().and_then(|by| match by {
                GroupBy::Account => Some(account.id.to_string()),
                GroupBy::Metadata(key) => account.metadata.get(key.as_str()).map(str::to_owned),
            });
            let row = Row { currency: account.currency, group, figures };
            match self.by {
                Some(GroupBy::Account) => rows.push(row),
                _ => self.add(row)?,
            }
        }
        Ok(Some(rows))
    }

    fn add(&mut self, Row { currency, group, figures }: Row) -> Result<(), ReportError> {
        let sum = self.sums.entry((currency.to_string(), group.clone()));
        sum.or_insert(Row { currency, group, figures: Figures::default() }).figures.add(figures);
        if self.sums.len() > MOST_GROUPS { Err(ReportError::TooManyGroups) } else { Ok(()) }
    }

    /// An index that lags would give wrong figures in silence, so they count only once the records
    /// agree with the account.
    async fn figures_of(&self, account: &Account, tick: Tick<'_>) -> Result<Figures, ReportError> {
        let mut reads = 1;
        loop {
            let tally = self.tally(account, tick).await?;
            let Some(fault) = self.fault_in(&tally, account).await? else {
                return Ok(tally.into_figures());
            };
            if reads == READS_PER_ACCOUNT {
                return Err(fault);
            }
            reads += 1;
            sleep(USUAL_INDEX_LAG).await;
        }
    }

    /// Reads on past the period until it has seen as many records as the account counts, and no
    /// further, so that it never chases a busy account.
    async fn tally(&self, account: &Account, tick: Tick<'_>) -> Result<Tally, StoreError> {
        let mut tally = Tally::default();
        if account.posted == 0 {
            return Ok(tally);
        }
        let history = History::whole(account.id.clone(), Direction::OldestFirst);
        let mut pages = self.service.history(history);
        while let Some(records) = pages.next().await? {
            tick(records.len());
            records.iter().for_each(|record| tally.add(&record.entry, self.from, self.to));
            let is_past_the_period =
                records.last().is_some_and(|it| it.entry.created_at >= self.to);
            if is_past_the_period && tally.posted >= account.posted {
                break;
            }
        }
        Ok(tally)
    }

    async fn fault_in(
        &self,
        tally: &Tally,
        before: &Account,
    ) -> Result<Option<ReportError>, StoreError> {
        let (account, found, posted) = (before.id.clone(), tally.posted, before.posted);
        if found < posted {
            return Ok(Some(ReportError::Incomplete { account, found, posted }));
        }
        if found == posted && tally.balance == i128::from(before.balance.get()) {
            return Ok(None);
        }
        // Later payments explain a difference, and nothing else does.
        let has_moved = self.service.account(&account).await?.is_some_and(|it| it.posted > posted);
        Ok((!has_moved).then_some(ReportError::Unbalanced(account)))
    }
}

/// The sums of one account's records.
#[derive(Default)]
struct Tally {
    opening: i128,
    movements: BTreeMap<Kind, i128>,
    /// At the end of the period.
    in_grants: i128,
    overage: i128,
    /// Of all that were read, to compare with the account.
    posted: u64,
    balance: i128,
}

impl Tally {
    fn add(&mut self, entry: &Entry, from: Timestamp, to: Timestamp) {
        let Some(moved) = entry.movement.as_ref().filter(|_| is_posted(entry)) else { return };
        let change = i128::from(moved.balance_change.get());
        self.posted += 1;
        self.balance += change;
        if entry.created_at >= to {
            return;
        }
        self.in_grants += entry.details.grant_balance_change();
        self.overage += i128::from(entry.details.overage_change.get());
        if entry.created_at < from {
            self.opening += change;
        } else if moved.balance_change != Minor::ZERO {
            *self.movements.entry(entry.kind).or_default() += change;
        }
    }

    fn into_figures(self) -> Figures {
        let Self { opening, movements, in_grants, overage, .. } = self;
        let closing = opening + movements.values().sum::<i128>();
        // No grant will pay a cash debt, so the two are not netted.
        let cash_debt = (in_grants - closing - overage).max(0);
        let owed = (closing + cash_debt).max(0);
        let (overdrawn, granted) = (closing - owed, in_grants.clamp(0, owed));
        Figures { opening, movements, closing, owed, overdrawn, granted }
    }
}
