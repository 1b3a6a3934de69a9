//! The audit: recomputes every stored total from the records, while payments go on.
//!
//! 1. Each account is compared with its history and its net cash, its grants with their deposits, and
//!    its spenders' counters with their records.
//! 2. One scan checks each record by itself, against its account, and against its relatives.
//! 3. Whatever did not match is looked at again, since a live ledger explains most mismatches.
//!
//! The first two steps can only clear what they see, unless a single item contradicts itself.
//! Time is linear: each record is read at least twice, and records are scanned at most three times.
//! Memory grows only with what fails to match, and with the spenders of a few accounts at a time.
//!
//! It compares sums and does not replay the history, so it cannot see:
//!
//! - damage that cancels out, or whether a payment chose the right grant;
//! - the loss of a decline or a void, which changed no account;
//! - a lost record for which a new one of the same amount stands in, until the account is idle.

// Each module imports only from the groups above its own.
mod relatives;
mod report;

mod cash;
mod counters;
mod grants;
mod legs;

mod links;
mod shape;
mod totals;

mod watch;

mod completeness;
mod tally;

mod confirm;

use std::collections::HashMap;

use tokio::time::sleep;

use self::cash::NetCash;
pub(super) use self::completeness::Completeness;
pub(crate) use self::completeness::Gap;
use self::confirm::Doubt;
use self::grants::deposits::{self, Suspect};
use self::relatives::Relatives;
pub(crate) use self::report::{AuditReport, Discrepancy};
use self::tally::{Tally, Verdict};
use self::totals::{Snapshot, Subject};
use super::{HALF_VISIBLE_FOR, Tick, concurrently};
use crate::inbox::audit::problem_of;
use crate::ledger::{
    Account, AccountId, Currency, Record, RecordId, RowKey, Versioned, is_default,
};
use crate::service::{Service, is_listed};
use crate::store::{Inspected, StoreError};

/// How many accounts' currencies are kept in memory. The others are read again for each page of records.
const REMEMBERED_ACCOUNTS: usize = 10_000;
/// How many of an account's deposits are read with its page. It bounds that page's memory.
const GRANTS_READ_AHEAD: usize = 10;

pub(crate) async fn audit(service: &Service, tick: Tick<'_>) -> Result<AuditReport, StoreError> {
    let mut audit = Audit {
        service,
        tick,
        report: AuditReport::default(),
        currencies: HashMap::new(),
        doubts: Vec::new(),
        badly_linked: Vec::new(),
        suspect_grants: Vec::new(),
        suspect_counters: Vec::new(),
    };
    audit.check_accounts().await?;
    audit.check_records().await?;
    audit.check_side_rows().await?;
    audit.confirm_links().await?;
    let of_grants = deposits::confirm(service, &audit.suspect_grants).await?;
    let of_counters = counters::confirm(service, &audit.suspect_counters, tick).await?;
    audit.report.discrepancies.extend(of_grants.into_iter().chain(of_counters));
    confirm::resolve(service, audit.doubts, &mut audit.report, tick).await?;
    Ok(audit.report)
}

struct Audit<'a> {
    service: &'a Service,
    tick: Tick<'a>,
    report: AuditReport,
    currencies: HashMap<AccountId, Currency>,
    doubts: Vec<Doubt>,
    badly_linked: Vec<RecordId>,
    suspect_grants: Vec<Suspect>,
    suspect_counters: Vec<AccountId>,
}

/// What the first look at an account has found.
struct AccountCheck {
    suspect_grants: Vec<Suspect>,
    has_suspect_counters: bool,
    doubt: Option<Doubt>,
    excess_cash: Option<Discrepancy>,
}

impl Audit<'_> {
    async fn check_accounts(&mut self) -> Result<(), StoreError> {
        let mut pages = self.service.inspected_accounts();
        while let Some(accounts) = pages.next().await? {
            let all = Vec::from_iter(accounts.iter().map(|it| &it.account));
            let histories = self.service.short_histories(&all).await?;
            let grants =
                all.iter().flat_map(|it| it.grants.iter().take(GRANTS_READ_AHEAD)).map(|it| it.id);
            let deposits = Relatives::read(self.service, grants).await?;
            let checks = concurrently::each(&all, |it| {
                self.check_account(it, histories.get(&it.id), &deposits)
            })
            .await?;
            for (inspected, check) in accounts.into_iter().zip(checks) {
                self.report.accounts += 1;
                self.report.discrepancies.extend(shape::of_account(&inspected));
                self.report.discrepancies.extend(check.excess_cash);
                self.suspect_grants.extend(check.suspect_grants);
                self.doubts.extend(check.doubt);
                let Inspected { account, .. } = inspected;
                self.suspect_counters
                    .extend(check.has_suspect_counters.then(|| account.id.clone()));
                if self.currencies.len() < REMEMBERED_ACCOUNTS {
                    self.currencies.insert(account.id, account.currency);
                }
            }
        }
        Ok(())
    }

    /// `history` is all its records, if they have been read since the account was.
    async fn check_account(
        &self,
        account: &Account,
        history: Option<&Vec<Record>>,
        deposits: &Relatives<'_>,
    ) -> Result<AccountCheck, StoreError> {
        let suspect_grants = deposits::suspects(deposits, account).await?;
        let subject = Subject::Account(account.id.clone());
        let mut tally = Tally::new(subject, vec![Snapshot::of_account(account)]);
        tally.net_cash = Some(NetCash::of(account));
        match history {
            Some(records) => {
                records.iter().for_each(|record| tally.add(&record.entry));
                (self.tick)(records.len());
            }
            None => tally.add_from_index(self.service, self.tick).await?,
        }
        let net_cash = tally.net_cash.as_ref();
        let excess_cash = net_cash.and_then(|it| it.discrepancy(account, tally.matches_outright()));
        let doubt = self.doubt(&account.id, &tally).await?;
        let has_counters = tally.is_in_a_counter || !is_default(&account.details.limits);
        let has_suspect_counters = has_counters
            && !counters::agree_with_the_index(self.service, &account.id, self.tick).await?;
        Ok(AccountCheck { suspect_grants, has_suspect_counters, doubt, excess_cash })
    }

    async fn check_records(&mut self) -> Result<(), StoreError> {
        let mut pages = self.service.records_and_amendments();
        while let Some(records) = pages.next().await? {
            self.check_links(&records).await?;
            self.check_parents(&records).await?;
            for record in &records {
                self.report.records += u64::from(is_listed(record));
                self.report.discrepancies.extend(shape::of_record(record));
            }
            (self.tick)(records.len());
        }
        Ok(())
    }

    async fn check_links(&mut self, records: &[Record]) -> Result<(), StoreError> {
        let for_this_page = self.learn_currencies(records).await?;
        let relatives = records.iter().flat_map(links::relatives_of);
        let relatives = Relatives::read(self.service, relatives).await?;
        let check = |record| links::check(&relatives, &self.currencies, record);
        for (record, problems) in records.iter().zip(concurrently::each(records, check).await?) {
            self.badly_linked.extend((!problems.is_empty()).then_some(record.entry.id));
        }
        for id in for_this_page {
            self.currencies.remove(&id);
        }
        Ok(())
    }

    /// Reads the records' accounts that are not remembered, and returns their ids.
    async fn learn_currencies(&mut self, records: &[Record]) -> Result<Vec<AccountId>, StoreError> {
        let named =
            records.iter().filter_map(|record| Some(&record.entry.movement.as_ref()?.account));
        let unknown = Vec::from_iter(named.filter(|id| !self.currencies.contains_key(id)).cloned());
        let rows = self.service.read(unknown.iter().cloned().map(RowKey::Account)).await?;
        let found = rows.found().filter_map(Versioned::account);
        self.currencies.extend(found.map(|it| (it.id.clone(), it.currency.clone())));
        Ok(unknown)
    }

    /// A side row that is damaged or too new ends the audit, as any unreadable row does.
    async fn check_side_rows(&mut self) -> Result<(), StoreError> {
        let mut pages = self.service.side_rows();
        while let Some(rows) = pages.next().await? {
            let problems = concurrently::each(&rows, |row| problem_of(self.service, row)).await?;
            let in_no_record = |problem| Discrepancy { account: None, record: None, problem };
            self.report.discrepancies.extend(problems.into_iter().flatten().map(in_no_record));
        }
        Ok(())
    }

    /// A parent that claims no children is checked from the side of any that it has.
    async fn check_parents(&mut self, records: &[Record]) -> Result<(), StoreError> {
        let parents = Vec::from_iter(records.iter().filter_map(|record| {
            Some((record.entry.id, Snapshot::of_parent(record).filter(Snapshot::claims_children)?))
        }));
        let ids = parents.iter().map(|(id, _)| *id).collect();
        let children = self.service.few_children(ids).await?;
        let doubts = concurrently::each(&parents, |(id, snapshot)| {
            self.check_parent(*id, snapshot, children.get(id))
        })
        .await?;
        self.doubts.extend(doubts.into_iter().flatten());
        Ok(())
    }

    /// `children` are all that it has, if they have been read since it was.
    async fn check_parent(
        &self,
        id: RecordId,
        snapshot: &Snapshot,
        children: Option<&Vec<Record>>,
    ) -> Result<Option<Doubt>, StoreError> {
        let mut tally = Tally::new(Subject::Parent(id), vec![snapshot.clone()]);
        match children {
            Some(children) => drop(tally.add_listed(self.service, children.clone()).await?),
            None => tally.add_from_index(self.service, self.tick).await?,
        }
        self.doubt(&snapshot.account, &tally).await
    }

    async fn doubt(&self, account: &AccountId, tally: &Tally) -> Result<Option<Doubt>, StoreError> {
        if tally.matches_outright() {
            return Ok(None);
        }
        let (subject, account) = (tally.subject.clone(), account.clone());
        let after = subject.snapshot(self.service).await?;
        let is_sound = tally.judge(after.as_ref()) == Verdict::Sound;
        let is_busy = tally.has_moved(after.as_ref());
        Ok((!is_sound).then_some(Doubt { subject, account, is_busy, watched: None }))
    }

    async fn confirm_links(&mut self) -> Result<(), StoreError> {
        if !self.badly_linked.is_empty() {
            sleep(HALF_VISIBLE_FOR).await;
        }
        let (service, currencies) = (self.service, &self.currencies);
        let confirmed = concurrently::each(&self.badly_linked, |id| async move {
            match service.record(*id).await? {
                Some(record) => {
                    links::check(&Relatives::unread(service), currencies, &record).await
                }
                None => Ok(vec![Discrepancy::vanished(None, Some(*id))]),
            }
        });
        self.report.discrepancies.extend(confirmed.await?.into_iter().flatten());
        Ok(())
    }
}
