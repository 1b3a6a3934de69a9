//! The order in which the checker is told of the writes of one commit.

use super::history::{Record, Write};

/// Each request's records stay together, and the events come last.
pub(super) fn in_order(
    to_claims_and_accounts: Vec<Write>,
    records: Vec<Record>,
    to_events: impl IntoIterator<Item = Write>,
) -> Vec<Write> {
    let records = by_request(records).into_iter().map(Write::Records);
    to_claims_and_accounts.into_iter().chain(records).chain(to_events).collect()
}

/// A commit puts each key's outcome first. A record without a key has its request's id and time.
fn by_request(records: Vec<Record>) -> Vec<Vec<Record>> {
    let mut requests: Vec<Vec<Record>> = Vec::new();
    for record in records {
        let is_its_request = |others: &&mut Vec<Record>| {
            record.key.is_none()
                && (&others[0].request_id, others[0].created_at)
                    == (&record.request_id, record.created_at)
        };
        match requests.iter_mut().find(is_its_request) {
            Some(others) => others.push(record),
            None => requests.push(vec![record]),
        }
    }
    requests
}
