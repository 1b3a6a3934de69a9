//! A batch's operations on one account take effect in the order given.

mod tests;

use std::rc::Rc;

use super::model::Model;
use super::promise::CLOCKS_DIFFER;
use crate::simulation::history::{Ask, Exchange, Extent, History, Record, Request, Taking};

/// Whether this operation of a batch may write `record` now. `states` ends with the present one.
pub(super) fn is_its_turn(
    history: &History,
    states: &[Rc<Model<'_>>],
    exchange: &Exchange,
    record: &Record,
) -> bool {
    let (model, batch) = (states.last().unwrap(), history.batch_of(exchange));
    let position = batch.iter().position(|other| std::ptr::eq(other, exchange)).unwrap();
    let own_accounts = accounts(model, keyed(exchange).1);
    let shares_an_account =
        |(_, ask): &(&str, &Ask)| accounts(model, ask).iter().any(|it| own_accounts.contains(it));
    let (earlier, later) = (&batch[..position], &batch[position + 1..]);

    // Some rejections go by the time. A record's can be later than its instance's, since it follows
    // its parent's, so it only bounds that of a batch which was never answered.
    let at_most = [record.created_at - CLOCKS_DIFFER, record.created_at];
    let times =
        exchange.answer.as_ref().map_or(at_most, |answer| [answer.clock[0], record.created_at]);
    let has_ended = |(key, ask): (&str, &Ask)| {
        let rejects = |then: &Rc<Model<'_>>| times.iter().any(|now| then.judge(ask, *now).is_err());
        model.under_key(key).is_some() || states[exchange.writes_before..].iter().any(rejects)
    };
    // An earlier operation that seemed to be rejected may have had a commit on its way.
    let went_ahead = |(key, _): (&str, &Ask)| {
        let written = model.under_key(key).filter(|its| its.request_id == record.request_id);
        // The batch may use the key more than once. The first operation that fits wrote the record.
        let author = written.and_then(|its| {
            let mut under_the_key = later.iter().map(keyed).filter(|other| other.0 == key);
            under_the_key.find(|(_, ask)| accounts(model, ask).contains(&its.account()))
        });
        author.is_some_and(|author| shares_an_account(&author))
            && earlier.iter().all(|other| keyed(other).0 != key)
    };
    let allowed = earlier.iter().filter(|it| !it.is_over_its_max_amount());
    allowed.map(keyed).filter(shares_an_account).all(has_ended)
        && !later.iter().map(keyed).any(went_ahead)
}

/// Whether the state has all that the record's batch has so far written on the record's account.
/// A decline may rest only on such a state.
pub(super) fn follows_its_batch(then: &Model<'_>, now: &Model<'_>, record: &Record) -> bool {
    let mut since = now.records[then.records.len()..].iter();
    !since.any(|other| {
        (&other.request_id, other.account()) == (&record.request_id, record.account())
            && other.decline_code.is_none()
    })
}

fn keyed(exchange: &Exchange) -> (&str, &Ask) {
    match &exchange.request {
        Request::Keyed { key, ask } => (key, ask),
        other => panic!("{other:?} cannot be in a batch"),
    }
}

fn accounts<'a>(model: &Model<'a>, ask: &Ask) -> Vec<&'a str> {
    match ask {
        Ask::Pay { account, .. }
        | Ask::Deposit { account, .. }
        | Ask::Grant { account, .. }
        | Ask::Withdraw { account, .. }
        | Ask::Hold { account, .. } => vec![account],
        Ask::Transfer { from, to, .. } => vec![from, to],
        Ask::Split { from, legs, .. } => legs.iter().map(|(to, _)| *to).chain([*from]).collect(),
        Ask::RefundTransfer { transfer, extent, .. } => {
            let Ok(transfer) = model.find(transfer, "transfer_out") else { return Vec::new() };
            let legs = model.children(transfer).filter(|leg| match extent {
                Extent::Legs(named) => named.iter().any(|(id, _)| *id == leg.id),
                _ => leg.kind == "transfer_in",
            });
            legs.chain([transfer]).map(Record::account).collect()
        }
        Ask::Refund { debit: parent, .. }
        | Ask::RefundWithdrawal { withdrawal: parent, .. }
        | Ask::Extend { hold: parent, .. }
        | Ask::Capture { hold: parent, .. }
        | Ask::Release { hold: parent } => {
            let parent = model.records.iter().copied().find(|record| record.id == *parent);
            let payees = match ask {
                Ask::Capture { taking: Taking::Legs(legs), .. } => &legs[..],
                _ => &[],
            };
            payees.iter().map(|(to, _)| *to).chain(parent.map(Record::account)).collect()
        }
        other => panic!("{other:?} cannot be in a batch"),
    }
}
