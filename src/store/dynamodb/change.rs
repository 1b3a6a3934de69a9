//! [`Change::apply`] as an update expression, so that a commit need not read the account first.

use std::cmp::Ordering;

use aws_sdk_dynamodb::types::ReturnValuesOnConditionCheckFailure::AllOld;
use aws_sdk_dynamodb::types::{AttributeValue, Update};

use super::expression::{names_in, values};
use super::items::{ID, number, text};
use crate::ledger::{Change, Minor, Rule};
use crate::store::{FORMAT_VERSION, StoreError};

const MOVE: &str = "SET #last_posted = :position \
    ADD #balance :balance, #held :held, #unheld :unheld, #available :unheld, #posted :one";

/// This also fails on a missing account, which an update would otherwise create.
const FITS: &str = "#format <= :format AND #currency = :currency";

pub(super) fn account_update(table: &str, change: &Change) -> Result<Update, StoreError> {
    let (balance, held, unheld) = (change.balance.get(), change.held.get(), change.unheld());
    let max = Minor::MAX.get();
    let mut condition = FITS.to_owned();
    let mut bound = vec![
        (":position", text(change.position)),
        (":balance", number(balance)),
        (":held", number(held)),
        (":unheld", number(unheld)),
        (":one", number(1)),
        (":format", number(FORMAT_VERSION)),
        (":currency", text(change.currency.with_scale())),
    ];
    // A condition cannot add, so each sum is compared with its limit less the change. Only the
    // limit that it moves towards can stop it.
    for (sum, by, edge) in [
        ("balance", balance, ":balance_edge"),
        ("held", held, ":held_edge"),
        ("unheld", unheld, ":unheld_edge"),
    ] {
        let (stays, limit) = match by.cmp(&0) {
            Ordering::Less => (">=", -max),
            Ordering::Equal => continue,
            Ordering::Greater => ("<=", max),
        };
        condition.extend([" AND #", sum, " ", stays, " ", edge]);
        bound.push((edge, number(limit - by)));
    }
    if change.rule.minds_freeze() {
        condition.push_str(" AND #frozen = :no");
        bound.push((":no", AttributeValue::Bool(false)));
    }
    if change.rule == Rule::Spend {
        condition.push_str(" AND #available >= :needed");
        bound.push((":needed", number(-unheld)));
    }
    let update = Update::builder()
        .table_name(table)
        .key(ID, text(&change.account))
        .update_expression(MOVE)
        .set_expression_attribute_names(names_in(&[MOVE, &condition]))
        .condition_expression(condition)
        .set_expression_attribute_values(values(bound))
        .return_values_on_condition_check_failure(AllOld);
    Ok(update.build()?)
}
