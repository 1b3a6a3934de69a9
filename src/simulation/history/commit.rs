//! The order in which the checker is told of the writes of one commit.

use serde_json::Value;

use super::record::Record;
use super::write::Write;

/// In microseconds. A commit's records are a tick apart, unless one follows a parent from a faster clock.
const MOMENT: i64 = 1_000;

/// Each request's records stay together, and the lists of allowances and the events come last.
pub(crate) fn in_commit_order(
    to_claims_and_accounts: Vec<Write>,
    records: Vec<Record>,
    last: impl IntoIterator<Item = Write>,
) -> Vec<Write> {
    let (upkeep, asked) = records.into_iter().partition(Record::is_by_an_allowance);
    let records = with_upkeep(by_request(asked), upkeep).into_iter().map(Write::Records);
    to_claims_and_accounts.into_iter().chain(records).chain(last).collect()
}

/// From an account's row, as plain JSON.
pub(crate) fn allowances_in(account: &Value) -> Write {
    let id = |it: &Value| it["id"].as_str().unwrap().to_owned();
    let allowances = account["details"]["allowances"].as_array().into_iter().flatten();
    let (allowances, version) =
        (allowances.map(id).collect(), account["version"].as_i64().unwrap());
    Write::Listed { account: id(account), allowances, version }
}

/// A commit puts its renewals and cuts last. Each belongs right after the amendment that caused it, or
/// before the record that follows it in time.
fn with_upkeep(mut requests: Vec<Vec<Record>>, upkeep: Vec<Record>) -> Vec<Vec<Record>> {
    let mut place = requests.len();
    for record in upkeep.into_iter().rev() {
        let (earlier, at) = (&requests[..place], record.created_at);
        let follows = |it: &Vec<Record>| (at + 1..at + MOMENT).contains(&it[0].created_at);
        let causes = |it: &Vec<Record>| it[0].kind == "amendment" && it[0].created_at == at - 1;
        let after_its_cause = earlier.iter().position(causes).map(|cause| cause + 1);
        place = earlier.iter().position(follows).or(after_its_cause).unwrap_or(place);
        requests.insert(place, vec![record]);
    }
    requests
}

/// A commit puts each key's outcome first. A record without a key is a leg, and has its request's id
/// and time. A slow clock gives several operations of a batch one time, so their legs go in order.
fn by_request(records: Vec<Record>) -> Vec<Vec<Record>> {
    let mut requests: Vec<Vec<Record>> = Vec::new();
    for record in records {
        let is_its_request = |others: &&mut Vec<Record>| {
            let sum: i64 = others.iter().map(|it| it.movement.balance_change).sum();
            let lacks_legs = others[0].kind.starts_with("transfer") && sum != 0;
            record.key.is_none()
                && lacks_legs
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
