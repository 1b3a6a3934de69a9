//! Many keys settled without claiming them.
//!
//! A record is only ever written where none exists, and that is all the guard a key needs. A single
//! request that races a batch finds the batch's record, and replays it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::admission::{Demand, Waiter};
use super::member::{Awaited, BatchId, Ending, Member, only_account, replay, weight_of};
use super::{Budget, Outcome, Protocol};
use crate::clock::Timestamp;
use crate::ledger::operations::{OwnedRequest, Stamp};
use crate::ledger::plan::accounts_of;
use crate::ledger::{AccountId, ReadSet, RecordId, RowKey};
use crate::store::StoreError;

pub(super) async fn settle(
    protocol: &Protocol,
    owned: Vec<OwnedRequest>,
    budget: Budget,
    waiter: Option<&Waiter>,
) -> Vec<Outcome> {
    let owned: Vec<_> = owned.into_iter().map(Arc::new).collect();
    let requests: Vec<_> = owned.iter().map(|request| request.borrowed()).collect();
    let arrived = protocol.clock.now();
    let mut stamps = Vec::from_iter(requests.iter().map(|request| Stamp::new(request, arrived)));
    let named = |stamp: &Stamp<'_>| accounts_of(stamp, &ReadSet::default());
    let demand = || stamps.iter().map(named).fold(Demand::default(), Demand::and);
    let prepared = async {
        let pass = protocol.admit(demand, budget, waiter).await?;
        let parents = requests.iter().filter_map(|request| request.operation.parent());
        // The groups find these accounts in the process's memory.
        let ahead = stamps.iter().filter(|stamp| protocol.reads_accounts_ahead(stamp));
        let keys = parents.map(RowKey::Record).chain(ahead.flat_map(named).map(RowKey::Account));
        Ok((pass, protocol.read_each(keys.collect(), budget).await?))
    };
    let (pass, (parents, unreadable)) = match prepared.await {
        Ok(prepared) => prepared,
        Err(error) => return vec![Outcome::Failed(error); requests.len()],
    };

    space_out(&mut stamps, protocol.clock.now());
    let batch = Some(BatchId(protocol.clock.random()));
    let (mut members, mut awaited) = (Vec::new(), Vec::new());
    for (index, accounts) in turns_of(&stamps, &parents).into_iter().enumerate() {
        let (stamp, parent) = (&stamps[index], requests[index].operation.parent());
        let (mut member, ending) = Member::new(Arc::clone(&owned[index]), stamp, budget);
        member.batch = batch;
        member.weight = weight_of(stamp, &parents);
        member.pass = pass.part_for(&accounts, parent.is_some());
        member.accounts = accounts;
        awaited.push(ending);
        match parent.and_then(|id| unreadable.get(&RowKey::Record(id))) {
            Some(error) => member.end(Ending::Failed(error.clone())),
            None => members.push(member),
        }
    }
    drop(pass);
    protocol.effort.note_account(only_account(&members));
    protocol.commit(members, outcomes(&stamps, awaited, budget)).await
}

/// A tick apart, so that an account's history shows the order given, over any number of commits.
fn space_out(stamps: &mut [Stamp<'_>], now: Timestamp) {
    let times = std::iter::successors(Some(now), |at| Some(at.plus(Timestamp::TICK)));
    std::iter::zip(stamps, times).for_each(|(stamp, at)| stamp.at = at);
}

/// The accounts on which each request takes its turn. One that repeats an earlier key, or needs
/// that key's record, also gets the earlier request's accounts, and so comes after it.
fn turns_of(stamps: &[Stamp<'_>], rows: &ReadSet) -> Vec<Vec<AccountId>> {
    let mut all: Vec<Vec<AccountId>> = Vec::with_capacity(stamps.len());
    let mut latest: BTreeMap<RecordId, usize> = BTreeMap::new();
    for (index, stamp) in stamps.iter().enumerate() {
        let mut accounts = accounts_of(stamp, rows);
        let follows = stamp.request.operation.reads(rows).into_iter().chain([stamp.id]);
        for earlier in follows.filter_map(|id| latest.get(&id)) {
            accounts.extend(all[*earlier].iter().cloned());
        }
        latest.insert(stamp.id, index);
        all.push(Vec::from_iter(accounts));
    }
    all
}

async fn outcomes(stamps: &[Stamp<'_>], awaited: Vec<Awaited>, budget: Budget) -> Vec<Outcome> {
    let (mut outcomes, mut stored) = (Vec::with_capacity(stamps.len()), BTreeSet::new());
    for (stamp, ending) in std::iter::zip(stamps, awaited) {
        outcomes.push(match ending.within(budget).await {
            // Operations that repeat a key share a request id, and only the first is not a replay.
            Ending::Committed(entry) | Ending::MetOwnCommit(entry) if stored.insert(stamp.id) => {
                Outcome::Stored(entry)
            }
            Ending::Committed(entry) | Ending::MetOwnCommit(entry) | Ending::Taken(entry) => {
                replay(stamp, entry)
            }
            Ending::KeyRunning => Outcome::Failed(StoreError::Busy),
            Ending::Rejected(why) => Outcome::Rejected(why),
            Ending::Failed(error) => Outcome::Failed(error),
        });
    }
    outcomes
}
