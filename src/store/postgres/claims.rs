//! Claims that are waiting are inserted together, by one statement.
//!
//! No claim waits for others to arrive. It goes at once if a turn is free. Otherwise it goes with
//! whatever else has queued up by the time that one is.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use deadpool_postgres::Pool;
use futures_util::stream::{self, StreamExt};
use tokio::sync::{Semaphore, oneshot};

use super::arrays::Arrays;
use super::rows::{self, KeyRow};
use super::{Statement, Transaction, sql};
use crate::ledger::{Format, RecordId};
use crate::store::{Claim, Lease, StoreError};

/// Two, so that one dead connection does not hold up every claim.
const INSERTS_AT_ONCE: usize = 2;
/// When claims must go one by one: enough to get past a locked row, and too few to fill the pool.
const LONE_INSERTS_AT_ONCE: usize = 4;

/// `None` if the claim's row was inserted, and otherwise the row that is in its way.
type Inserted = Result<Option<KeyRow>, StoreError>;

pub(super) struct Claims {
    waiting: Mutex<Vec<(Asked, oneshot::Sender<Inserted>)>>,
    turns: Arc<Semaphore>,
}

struct Asked {
    claim: Claim,
    lease: Lease,
}

impl Claims {
    pub(super) fn new() -> Self {
        Self { waiting: Mutex::default(), turns: Arc::new(Semaphore::new(INSERTS_AT_ONCE)) }
    }

    pub(super) async fn insert(&self, pool: &Pool, claim: &Claim, lease: Lease) -> Inserted {
        let asked = Asked { claim: claim.clone(), lease };
        let answer = match self.turns.try_acquire() {
            // No claim waits while a turn is free, so this one needs no task to share with others.
            Ok(turn) => insert_all(pool, &[asked], turn).await.pop(),
            Err(_) => self.wait_for_turn(pool, asked).await,
        };
        answer.unwrap_or_else(|| Err(StoreError::Unknown("a claim was cut short".to_owned())))
    }

    async fn wait_for_turn(&self, pool: &Pool, asked: Asked) -> Option<Inserted> {
        let waiting = || self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let (reply, mut answer) = oneshot::channel();
        waiting().push((asked, reply));
        let answer = tokio::select! {
            biased;
            answer = &mut answer => answer,
            turn = Arc::clone(&self.turns).acquire_owned() => {
                let (pool, together) = (pool.clone(), std::mem::take(&mut *waiting()));
                // In its own task, so that this caller's timeout is not the others'.
                tokio::spawn(async move {
                    answer_all(&pool, together, turn).await;
                });
                answer.await
            }
        };
        answer.ok()
    }
}

async fn answer_all(
    pool: &Pool,
    mut together: Vec<(Asked, oneshot::Sender<Inserted>)>,
    turn: impl Send,
) {
    together.retain(|(_, reply)| !reply.is_closed());
    // In the order of their ids, so that two inserts cannot deadlock.
    together.sort_by_key(|(asked, _)| asked.claim.id);
    let (asked, mut replies): (Vec<_>, Vec<_>) = together.into_iter().unzip();
    let all_have_left = async {
        for reply in &mut replies {
            reply.closed().await;
        }
    };
    let answers = tokio::select! {
        biased;
        () = all_have_left => return,
        answers = insert_all(pool, &asked, turn) => answers,
    };
    for (reply, answer) in std::iter::zip(replies, answers) {
        // A caller that has left treats its claim's fate as unknown.
        drop(reply.send(answer));
    }
}

async fn insert_all(pool: &Pool, asked: &[Asked], turn: impl Send) -> Vec<Inserted> {
    let together = insert(pool, asked).await;
    drop(turn);
    match together {
        Ok(answers) => answers,
        // One key's row is locked, which is no reason for the others to fail.
        Err(StoreError::Busy) if asked.len() > 1 => {
            let inserts = Vec::from_iter(asked.chunks(1).map(|alone| insert(pool, alone)));
            let alone: Vec<_> =
                stream::iter(inserts).buffered(LONE_INSERTS_AT_ONCE).collect().await;
            alone.into_iter().flat_map(|it| it.unwrap_or_else(|error| vec![Err(error)])).collect()
        }
        Err(error) => asked.iter().map(|_| Err(error.clone())).collect(),
    }
}

async fn insert(pool: &Pool, asked: &[Asked]) -> Result<Vec<Inserted>, StoreError> {
    let insert = Arrays::new(sql::CLAIM_KEYS, asked)
        .text(|asked| asked.claim.id)
        .text(|asked| &asked.claim.owner.0)
        .time(|asked| asked.lease.until())
        .time(|asked| Lease::row_expiry(asked.lease.now))
        .format(|_| Format::First)
        .text(|asked| asked.claim.key.space.as_str())
        .text(|asked| &asked.claim.key.name);
    let Some(insert) = insert.statement() else { return Ok(Vec::new()) };
    let inserted = Transaction::implicit(pool, insert).await?;
    let owners: BTreeMap<_, _> = inserted.iter().map(rows::owner).collect::<Result<_, _>>()?;
    let is_ours = |asked: &Asked| owners.get(&asked.claim.id) == Some(&asked.claim.owner.0);

    // A new statement, because the insert's snapshot may be older than the rows in its way.
    let refused: BTreeSet<_> =
        asked.iter().filter(|it| !is_ours(it)).map(|it| it.claim.id).collect();
    let in_the_way = match refused.is_empty() {
        true => Ok(Vec::new()),
        false => {
            Transaction::only(pool, sql::BEGIN_READ, Statement::new(sql::KEYS).texts(refused)).await
        }
    };
    let by_id: Result<BTreeMap<RecordId, _>, StoreError> = match &in_the_way {
        Ok(found) => found.iter().map(|row| Ok((rows::key_id(row)?, row))).collect(),
        Err(error) => Err(error.clone()),
    };
    let answer = |asked: &Asked| match (is_ours(asked), &by_id) {
        (true, _) => Ok(None),
        // A row that has gone again was released meanwhile, and the next try can have the key.
        (false, Ok(rows)) => {
            rows::key(rows.get(&asked.claim.id).ok_or(StoreError::Busy)?).map(Some)
        }
        (false, Err(error)) => Err(error.clone()),
    };
    Ok(asked.iter().map(answer).collect())
}
