//! Further looks at the totals that did not match at first.
//!
//! On PostgreSQL one snapshot of an account and its history decides, however busy the account is.
//! That locks no row, but delays vacuum. Any other doubt gets up to three more looks, each after a
//! [`Watch`] if its account is busy. The last is a consistent scan, which clears even an account that
//! takes batches without pause, if its writers' clocks are within about a second of each other.
//!
//! A mismatch is damage only if the totals stood still, the number of records fits no count that
//! they had meanwhile, or the last two looks were out by the same amount without finding too many
//! records. What is neither cleared nor damaged is reported as too busy.
//!
//! All doubts share each pause and the one scan, so that many of them cost no more than a few.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::sleep;

use super::report::{AuditReport, Discrepancy};
use super::tally::{Tally, Verdict};
use super::totals::{Snapshot, Subject};
use super::watch::{Comparison, Watch};
use crate::jobs::{HALF_VISIBLE_FOR, Tick, concurrently};
use crate::ledger::{AccountId, Record};
use crate::service::Service;
use crate::store::StoreError;

/// The scan comes last, because it reads the whole table.
const ROUNDS: [Source; 3] = [Source::Index, Source::Index, Source::Scan];
/// On a busy account, a snapshot matches only if no commit around it was out of order.
const SNAPSHOTS_PER_ROUND: usize = 6;
const BETWEEN_SNAPSHOTS: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
enum Source {
    Index,
    Scan,
}

pub(super) struct Doubt {
    pub(super) subject: Subject,
    pub(super) account: AccountId,
    /// It moved during the last look.
    pub(super) is_busy: bool,
    /// What the last watch of it showed.
    pub(super) watched: Option<Comparison>,
}

impl Doubt {
    async fn watch(&self, service: &Service) -> Result<Option<Watch>, StoreError> {
        match &self.subject {
            Subject::Account(id) if self.is_busy => Watch::of(service, id).await,
            _ => Ok(None),
        }
    }

    fn judge(&mut self, tally: &Tally, after: Option<&Snapshot>) -> Verdict {
        self.is_busy = tally.has_moved(after);
        let earlier = self.watched.take();
        self.watched = tally.watch.as_ref().and_then(Watch::compare);
        match (tally.judge(after), &self.watched, earlier) {
            (Verdict::Undecided, Some(now), _) if now.matches() => Verdict::Sound,
            (Verdict::Undecided, Some(now), Some(earlier)) if tally.is_consistent => {
                now.damage(&earlier).map_or(Verdict::Undecided, Verdict::Damaged)
            }
            (verdict, ..) => verdict,
        }
    }

    /// Enters the verdict in the report, and gives the doubt back if it is still open.
    fn close(self, verdict: Verdict, report: &mut AuditReport) -> Option<Self> {
        let account = Some(self.account.clone());
        let record = match self.subject {
            Subject::Account(_) => None,
            Subject::Parent(id) => Some(id),
        };
        match verdict {
            Verdict::Sound => {}
            Verdict::Undecided => return Some(self),
            Verdict::Vanished => {
                report.discrepancies.insert(Discrepancy::vanished(account, record));
            }
            Verdict::Damaged(problems) => {
                let named = |problem| Discrepancy { account: account.clone(), record, problem };
                report.discrepancies.extend(problems.into_iter().map(named));
            }
        }
        None
    }
}

pub(super) async fn resolve(
    service: &Service,
    first_doubts: Vec<Doubt>,
    report: &mut AuditReport,
    tick: Tick<'_>,
) -> Result<(), StoreError> {
    let mut doubts = Vec::new();
    // One at a time, since each holds a connection.
    for doubt in first_doubts {
        let verdict = at_one_instant(service, &doubt.subject, tick).await?;
        doubts.extend(doubt.close(verdict, report));
    }
    for source in ROUNDS {
        if doubts.is_empty() {
            break;
        }
        let verdicts = round(service, &mut doubts, source, tick).await?;
        let judged = std::iter::zip(doubts, verdicts);
        doubts = judged.filter_map(|(doubt, verdict)| doubt.close(verdict, report)).collect();
    }
    report.too_busy.extend(doubts.into_iter().map(|doubt| doubt.account));
    Ok(())
}

/// Decides on an account, however busy, if the store can show it and its records at one instant.
async fn at_one_instant(
    service: &Service,
    subject: &Subject,
    tick: Tick<'_>,
) -> Result<Verdict, StoreError> {
    let Subject::Account(id) = subject else { return Ok(Verdict::Undecided) };
    let Some(mut instant) = service.account_at_instant(id).await? else {
        return Ok(Verdict::Undecided);
    };
    let snapshot = Snapshot::of_account(&instant.account);
    let mut tally = Tally::new(subject.clone(), vec![snapshot.clone()]);
    tally.is_consistent = true;
    while let Some(records) = service.next_page_of(&mut instant).await? {
        records.iter().for_each(|record| tally.add(&record.entry));
        tick(records.len());
    }
    Ok(tally.judge(Some(&snapshot)))
}

async fn round(
    service: &Service,
    open: &mut [Doubt],
    source: Source,
    tick: Tick<'_>,
) -> Result<Vec<Verdict>, StoreError> {
    let doubts = &*open;
    let watches = concurrently::each(doubts, |doubt| doubt.watch(service)).await?;
    let snapshot_all = || concurrently::each(doubts, |doubt| doubt.subject.snapshot(service));
    let mut before = vec![Vec::new(); doubts.len()];
    for _ in 0..SNAPSHOTS_PER_ROUND {
        sleep(BETWEEN_SNAPSHOTS).await;
        for (taken, snapshot) in before.iter_mut().zip(snapshot_all().await?) {
            taken.extend(snapshot);
        }
    }
    let mut tallies = Vec::new();
    for ((doubt, snapshots), watch) in doubts.iter().zip(before).zip(watches) {
        let mut tally = Tally::new(doubt.subject.clone(), snapshots);
        tally.watch = watch;
        tallies.push(tally);
    }

    // With a pause on each side, no commit is half visible across a snapshot and the list.
    sleep(HALF_VISIBLE_FOR).await;
    match source {
        Source::Index => {
            for tally in &mut tallies {
                tally.add_from_index(service, tick).await?;
            }
        }
        Source::Scan => add_from_scan(service, &mut tallies, tick).await?,
    }
    sleep(HALF_VISIBLE_FOR).await;

    let after = snapshot_all().await?;
    let looks = open.iter_mut().zip(tallies).zip(after);
    Ok(looks.map(|((doubt, tally), after)| doubt.judge(&tally, after.as_ref())).collect())
}

async fn add_from_scan(
    service: &Service,
    tallies: &mut [Tally],
    tick: Tick<'_>,
) -> Result<(), StoreError> {
    let mut by_subject = HashMap::new();
    for tally in tallies {
        tally.is_consistent = true;
        by_subject.insert(tally.subject.clone(), tally);
    }
    let mut pages = service.records();
    while let Some(records) = pages.next().await? {
        for Record { entry, .. } in &records {
            for subject in Subject::counting(entry) {
                if let Some(tally) = by_subject.get_mut(&subject) {
                    tally.add(entry);
                }
            }
        }
        tick(records.len());
    }
    Ok(())
}
