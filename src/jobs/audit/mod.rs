//! The audit: recomputes every stored total from the records, while payments go on.
//!
//! 1. Each account is compared with its history and its net cash, its grants with their deposits, and
//!    its spenders' counters with their records.
//! 2. One scan checks each record by itself, against its account, and against its relatives.
//! 3. Whatever did not match is looked at again, since a live ledger explains most mismatches.
//!
//! The first two steps can only clear what they see, unless a single item contradicts itself.
//! Time is linear, with at most three scans. Memory grows only with what fails to match, and with the
//! spenders of a few accounts at a time.

// Each imports only from the groups above its own.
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
/// Of each account. It bounds the memory of a page.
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
    audit.report.discrepancies.extend(deposits::confirm(service, &audit.suspect_grants).await?);
    audit
        .report
        .discrepancies
        .extend(counters::confirm(service, &audit.suspect_counters, tick).await?);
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
        let mut tally = Tally::new(vec![Snapshot::of_account(account)]);
        tally.net_cash = Some(NetCash::of(account));
        match history {
            Some(records) => {
                records.iter().for_each(|record| tally.add(&subject, &record.entry));
                (self.tick)(records.len());
            }
            None => tally = tally.add_from_index(self.service, &subject, self.tick).await?,
        }
        let net_cash = tally.net_cash.as_ref();
        let excess_cash = net_cash.and_then(|it| it.discrepancy(account, tally.matches_outright()));
        let doubt = self.doubt(subject, account.id.clone(), &tally).await?;
        let has_counters = tally.has_counted || !is_default(&account.details.limits);
        let has_suspect_counters = has_counters
            && !counters::match_the_index(self.service, &account.id, self.tick).await?;
        Ok(AccountCheck { suspect_grants, has_suspect_counters, doubt, excess_cash })
    }

    async fn check_records(&mut self) -> Result<(), StoreError> {
        let mut pages = self.service.records_and_amendments();
        while let Some(records) = pages.next().await? {
            let for_this_page = self.learn_currencies(&records).await?;
            let relatives = records.iter().flat_map(links::relatives_of);
            let relatives = Relatives::read(self.service, relatives).await?;
            let parents = records
                .iter()
                .filter(|it| Snapshot::of_parent(it).is_some_and(|it| it.claims_any()));
            let children =
                self.service.few_children(parents.map(|it| it.entry.id).collect()).await?;
            let checks = concurrently::each(&records, |it| {
                self.check_record(it, &relatives, children.get(&it.entry.id))
            })
            .await?;
            for_this_page.iter().for_each(|id| drop(self.currencies.remove(id)));
            for (record, (is_linked, doubt)) in records.iter().zip(checks) {
                self.report.records += u64::from(is_listed(record));
                self.report.discrepancies.extend(shape::of_record(record));
                self.badly_linked.extend((!is_linked).then_some(record.entry.id));
                self.doubts.extend(doubt);
            }
            (self.tick)(records.len());
        }
        Ok(())
    }

    /// Of the records' accounts that are not remembered, in one read. Returns those accounts.
    async fn learn_currencies(&mut self, records: &[Record]) -> Result<Vec<AccountId>, StoreError> {
        let named =
            records.iter().filter_map(|record| Some(&record.entry.movement.as_ref()?.account));
        let unknown = Vec::from_iter(named.filter(|id| !self.currencies.contains_key(id)).cloned());
        let rows = self.service.read(unknown.iter().cloned().map(RowKey::Account)).await?;
        let found = rows.found().filter_map(Versioned::account);
        self.currencies.extend(found.map(|it| (it.id.clone(), it.currency.clone())));
        Ok(unknown)
    }

    /// One that is damaged or too new ends the audit, as any unreadable row does.
    async fn check_side_rows(&mut self) -> Result<(), StoreError> {
        let mut pages = self.service.side_rows();
        while let Some(rows) = pages.next().await? {
            let problems = concurrently::each(&rows, |row| problem_of(self.service, row)).await?;
            let in_no_record = |problem| Discrepancy { account: None, record: None, problem };
            self.report.discrepancies.extend(problems.into_iter().flatten().map(in_no_record));
        }
        Ok(())
    }

    /// `children` are all that it has, if they have been read since it was.
    async fn check_record(
        &self,
        record: &Record,
        relatives: &Relatives<'_>,
        children: Option<&Vec<Record>>,
    ) -> Result<(bool, Option<Doubt>), StoreError> {
        let is_linked = links::check(relatives, &self.currencies, record).await?.is_empty();
        // A parent that claims no children is checked from the side of any that it has.
        let Some(snapshot) = Snapshot::of_parent(record).filter(Snapshot::claims_any) else {
            return Ok((is_linked, None));
        };
        let (subject, account) = (Subject::Parent(record.entry.id), snapshot.account.clone());
        let mut tally = Tally::new(vec![snapshot]);
        match children {
            Some(children) => {
                tally.add_listed(self.service, &subject, children.clone()).await.map(drop)?
            }
            None => tally = tally.add_from_index(self.service, &subject, self.tick).await?,
        }
        Ok((is_linked, self.doubt(subject, account, &tally).await?))
    }

    async fn doubt(
        &self,
        subject: Subject,
        account: AccountId,
        tally: &Tally,
    ) -> Result<Option<Doubt>, StoreError> {
        if tally.matches_outright() {
            return Ok(None);
        }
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
