//! A `PATCH` applies once and in its turn. These checks look at no key, because a client may send
//! none, and then the server must not be trusted to have made a good one.

use super::promise::{Judgement, Promise};
use crate::simulation::history::{Exchange, History, Record, Write};

pub(super) fn check(history: &History) -> Judgement {
    let mut earlier = Vec::new();
    for (index, write) in history.writes.iter().enumerate() {
        let Write::Records(records) = write else { continue };
        for record in records.iter().filter(|record| record.details.amended.is_some()) {
            check_one(history, &earlier, index, record)?;
            earlier.push((index, record));
        }
    }
    Ok(())
}

/// `earlier` holds the amendments that landed before this one, each with the index of its write.
fn check_one(
    history: &History,
    earlier: &[(usize, &Record)],
    index: usize,
    record: &Record,
) -> Judgement {
    let asks_for_it = |exchange: &&Exchange| {
        exchange.writes_before <= index
            && exchange.request.patch().is_some_and(|patch| record.serial() == Some(&patch.serial))
    };
    let sent: Vec<_> = history.exchanges.iter().filter(asks_for_it).collect();
    let (copies, others): (Vec<_>, Vec<_>) =
        earlier.iter().copied().partition(|(_, other)| other.serial() == record.serial());

    let is_repeat = copies.iter().any(|(_, copy)| copy.request_id == record.request_id);
    Promise::Once.demands(!is_repeat && copies.len() < sent.len(), || {
        format!("write {index} ({record}): it was applied more often than it was sent")
    })?;

    // Whoever changes the account after this client's last answer must have the last word.
    let answered = |exchange: &&Exchange| {
        exchange.answer.as_ref().map_or(usize::MAX, |answer| answer.writes_before)
    };
    let last_answer = sent.iter().map(answered).max().unwrap_or_default();
    // One in the same commit was asked for before that answer, however late the two have landed.
    let own_commit = history.calls.iter().find(|call| call.contains(&index));
    let later = last_answer..own_commit.map_or(index, |call| call.start);
    let overwrites =
        others.iter().any(|(at, other)| later.contains(at) && other.account() == record.account());
    Promise::Fenced
        .demands(!overwrites, || format!("write {index} ({record}): it undoes a later amendment"))
}
