//! The copy: makes one store hold just what another does.
//!
//! 1. Every row of the destination is judged against the source. If any holds something that the
//!    source lacks, nothing is written.
//! 2. The destination is locked, its outdated rows are replaced, and the missing ones are added.
//! 3. It is read back in full, unlocked and audited, and the source is read once more.
//!
//! Rows move in the ledger's own types, so the destination derives its indexes anew, in today's
//! format. Claims are left out. Stores list rows in different orders, so a page of one side is read
//! and its ids are looked up in the other.
//!
//! A run keeps nothing but the destination's [`Receipt`], so the next one carries on from wherever
//! it stopped. It holds a few pages of rows at a time.

mod checksum;
mod missing;
mod moving;
mod report;
mod standing;
mod survey;
mod writer;

use sha2::{Digest, Sha256};

use self::checksum::Checksum;
pub(crate) use self::moving::{Ends, Moved, move_ledger, promote};
pub(crate) use self::report::{CopyError, CopyReport, Counts, Likeness, OnSide, Written};
use self::survey::{Outdated, Survey, survey};
use self::writer::Writer;
use super::Tick;
use super::audit::audit;
use crate::clock::Timestamp;
use crate::service::{Rows, WritableRows};
use crate::store::copy::{CopyStep, Receipt, Row, RowWrite};
use crate::store::{LedgerState, StateRow, StoreError};

const OUTDATED_ROWS_AT_ONCE: usize = 500;

pub(crate) struct Source {
    /// Tells this ledger from others, and holds no secret.
    pub(crate) identity: String,
    pub(crate) live: Rows,
    /// `None` for a store that has no snapshots.
    pub(crate) snapshot: Option<Rows>,
    /// Before any row was read.
    pub(crate) opened_at: Timestamp,
}

impl Source {
    pub(crate) async fn state(&self) -> Result<LedgerState, StoreError> {
        let row = self.snapshot.as_ref().unwrap_or(&self.live).state_row().await?;
        Ok(StateRow::state_of(row.as_ref()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Surveying,
    Updating,
    Adding,
    Verifying,
    Auditing,
    Rereading,
    Retiring,
}

/// Is told what a copy is doing.
pub(crate) trait Watcher: Sync {
    /// With the number of rows that the stage should go through, if that is known.
    fn begin(&self, stage: Stage, rows: Option<u64>);
    fn advance(&self, rows: usize);
}

pub(crate) async fn copy(
    Source { identity, live, snapshot, opened_at }: Source,
    destination: &WritableRows,
    watcher: &dyn Watcher,
) -> Result<CopyReport, CopyError> {
    let tick = &|rows| watcher.advance(rows);
    let (source, has_snapshot) = (snapshot.as_ref().unwrap_or(&live), snapshot.is_some());

    watcher.begin(Stage::Surveying, None);
    let state = state_of_copy(source, destination, opened_at).await?;
    let (mut writer, outdated) = approve(&identity, source, destination, state, tick).await?;
    watcher.begin(Stage::Updating, Some(outdated.count));
    update(outdated, source, &destination.rows, &mut writer, tick).await?;
    watcher.begin(Stage::Adding, None);
    let (read, rows) = add(source, &destination.rows, &mut writer, tick).await?;
    // An open snapshot holds back PostgreSQL's vacuum.
    drop(snapshot);

    let total = Some(rows.in_order().iter().sum());
    watcher.begin(Stage::Verifying, total);
    let copied = Checksum::of_ledger(&destination.rows, tick).await.at_destination()?;
    if copied != writer.checksum || (has_snapshot && copied != read) {
        return Err(CopyError::Unequal);
    }
    let is_equal = async || {
        watcher.begin(Stage::Rereading, total);
        Ok::<_, CopyError>(Checksum::of_ledger(&live, tick).await.at_source()? == copied)
    };
    // Rows only move forward. So if each is the same at a second reading, they were all so at once.
    if !has_snapshot && writer.is_locked() && !is_equal().await? {
        let (result, written) = (Likeness::Unfinished, writer.written);
        return Ok(CopyReport { result, rows, written, audit: None });
    }
    writer.finish().await?;

    watcher.begin(Stage::Auditing, None);
    let audit = audit(destination.rows.service(), tick).await.at_destination()?;
    let result = if is_equal().await? { Likeness::Equal } else { Likeness::Behind };
    Ok(CopyReport { result, rows, written: writer.written, audit: Some(audit) })
}

/// Lets a destination be used although its copy is unfinished. Says whether it was locked.
pub(crate) async fn unlock(destination: &WritableRows) -> Result<bool, CopyError> {
    let receipt = destination.rows.receipt().await.at_destination()?;
    if !Receipt::is_unfinished(receipt.as_ref()) {
        return Ok(false);
    }
    let step = CopyStep { old_receipt: receipt.as_ref(), new_receipt: None, writes: &[] };
    destination.write(step).await.at_destination()?.then_some(true).ok_or(CopyError::Disturbed)
}

/// Refuses to leave no ledger live, as a copy in the wrong direction would. A new destination gets its
/// state at once, or it would count as a live ledger if the copy stopped early.
async fn state_of_copy(
    source: &Rows,
    destination: &WritableRows,
    opened_at: Timestamp,
) -> Result<StateRow, CopyError> {
    let closed = source.state_row().await.at_source()?.filter(|row| !row.state.takes_writes());
    let old = destination.rows.service().state_row().await.at_destination()?;
    let receipt = destination.rows.receipt().await.at_destination()?;
    // A locked store cannot be listed.
    let is_empty = !Receipt::is_unfinished(receipt.as_ref())
        && destination.rows.service().is_empty().await.at_destination()?;
    let is_live = match &old {
        Some(row) => row.state == LedgerState::Live,
        // A backup by an earlier release has a receipt and no state.
        None => receipt.is_none(),
    };
    if closed.is_some() && is_live && !is_empty {
        return Err(CopyError::OntoLive);
    }
    let is_new = old.is_none() && is_empty;
    let state = StateRow {
        state: LedgerState::Copy,
        since: closed.map_or(opened_at, |row| row.since),
        move_id: old.filter(|row| row.state == LedgerState::Copy).and_then(|row| row.move_id),
    };
    if is_new {
        destination.put_state(&state).await.at_destination()?;
    }
    Ok(state)
}

/// Gives a writer only if the destination has nothing that the source lacks.
async fn approve<'a>(
    identity: &str,
    source: &Rows,
    destination: &'a WritableRows,
    state: StateRow,
    tick: Tick<'_>,
) -> Result<(Writer<'a>, Outdated), CopyError> {
    let at_source = source.receipt().await.at_source()?;
    if Receipt::is_unfinished(at_source.as_ref()) {
        return Err(CopyError::Source(StoreError::unfinished_copy()));
    }
    // A source that has been restored since, in the same place, counts as another one.
    let restored_by = at_source.as_ref().map_or("", |receipt| &receipt.run);
    let origin = hex::encode(Sha256::digest(format!("{identity} {restored_by}")));
    let receipt = destination.rows.receipt().await.at_destination()?;
    let Survey { checksum, in_doubt, outdated } = survey(source, &destination.rows, tick).await?;

    // Rows in doubt may be replaced if a receipt shows that the source has had them. Either the
    // destination is just as a copy from this source left it, or the source was itself copied from
    // these very rows, as when a move is undone.
    let vouching = [receipt.as_ref().filter(|it| it.source == origin), at_source.as_ref()];
    let is_vouched_for =
        vouching.iter().flatten().any(|it| it.checksum == checksum.for_a_receipt());
    if !in_doubt.is_empty() && !is_vouched_for {
        return Err(CopyError::InDoubt(in_doubt));
    }
    Ok((Writer::new(destination, receipt, origin, state, checksum), outdated))
}

/// Replaces a row only if it is still as the survey judged it, so a destination that has gone live
/// meanwhile loses nothing.
async fn update(
    mut outdated: Outdated,
    source: &Rows,
    destination: &Rows,
    writer: &mut Writer<'_>,
    tick: Tick<'_>,
) -> Result<(), CopyError> {
    loop {
        let page = outdated.take(OUTDATED_ROWS_AT_ONCE)?;
        if page.is_empty() {
            return Ok(());
        }
        let ids = || page.iter().map(|seen| seen.row.clone());
        let mut old_rows = destination.find(ids()).await.at_destination()?;
        let mut new_rows = source.find(ids()).await.at_source()?;
        let mut writes = Vec::new();
        for seen in &page {
            let is_as_seen = |row: &Row| Checksum::of_row(row) == Ok(seen.checksum);
            let Some(old) = old_rows.remove(&seen.row).filter(is_as_seen) else {
                return Err(if writer.is_locked() {
                    CopyError::Disturbed
                } else {
                    CopyError::InUse
                });
            };
            writes.push(match new_rows.remove(&seen.row) {
                Some(new) => RowWrite::Replace { old, new },
                None if matches!(old, Row::Parked(_) | Row::Event(_)) => RowWrite::Delete(old),
                // Only damage takes any other row from the source.
                None => return Err(CopyError::Unequal),
            });
        }
        writer.write(&writes).await?;
        tick(page.len());
    }
}

/// Returns the checksum and the count of all that the source has.
async fn add(
    source: &Rows,
    destination: &Rows,
    writer: &mut Writer<'_>,
    tick: Tick<'_>,
) -> Result<(Checksum, Counts), CopyError> {
    let (mut checksum, mut counts, mut scan) =
        (Checksum::default(), Counts::default(), source.scan());
    while let Some(mut page) = scan.next().await.at_source()? {
        checksum = checksum.with_rows(&page).at_source()?;
        page.iter().for_each(|row| counts.count(row));
        let read = page.len();

        let present = destination.find(page.iter().map(Row::id)).await.at_destination()?;
        page.retain(|row| !present.contains_key(&row.id()));
        let missing = missing::with_their_needs(page, source, destination).await?;
        writer.write(&Vec::from_iter(missing.into_iter().map(RowWrite::Insert))).await?;
        tick(read);
    }
    Ok((checksum, counts))
}
