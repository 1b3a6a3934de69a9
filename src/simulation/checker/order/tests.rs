//! A case of order that a history seldom meets, written out by hand.

use serde_json::json;

use crate::simulation::checker::{Promise, check_writes};
use crate::simulation::history::{Ask, Exchange, History, Request, Write};

/// A batch of a deposit to `cat` and then these, in which the key `second` was written first.
fn verdict(later: &[Ask], second_went_to: &str) -> Result<(), Promise> {
    let mut history = History::default();
    let sent = |request, batch| Exchange {
        request,
        batch,
        is_capped: false,
        instance: 0,
        writes_before: 0,
        answer: None,
    };
    for account in ["bob", "cat"] {
        let (currency, low_balance) = ("USD", None);
        history.exchanges.push(sent(Request::Open { account, currency, low_balance }, None));
        let (account, currency) = (account.to_owned(), currency.to_owned());
        history.writes.push(Write::Opened { account, currency, low_balance });
    }
    let first = ("first", Ask::Deposit { account: "cat", amount: 1 });
    for (key, ask) in [first].into_iter().chain(later.iter().map(|it| ("second", it.clone()))) {
        let request = Request::Keyed { key: key.to_owned(), ask };
        history.exchanges.push(sent(request, Some(2..3 + later.len())));
    }
    for (key, account) in [("second", second_went_to), ("first", "cat")] {
        let deposit = json!({
            "id": key, "kind": "deposit", "status": "succeeded", "key": {"name": key},
            "created_by": "default", "request_id": "batch", "created_at": 0,
            "movement": {"account": account, "amount": 1, "balance_change": 1, "held_change": 0},
        });
        history.writes.push(Write::Records(vec![serde_json::from_value(deposit).unwrap()]));
    }
    check_writes(&history).map_err(|violation| violation.promise)
}

#[test]
fn an_operation_that_only_repeats_a_key_has_not_gone_ahead() {
    let deposit = |account| Ask::Deposit { account, amount: 1 };
    let transfer = Ask::Transfer { from: "cat", to: "bob", amount: 1, overdraw: false };
    assert_eq!(verdict(&[deposit("bob"), transfer], "bob"), Ok(()));
    assert_eq!(verdict(&[deposit("cat")], "cat"), Err(Promise::InOrder));
}
