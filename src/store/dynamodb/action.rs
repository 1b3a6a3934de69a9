//! One part of a transaction: something done to an item, provided that it is as expected.

use aws_sdk_dynamodb::types::ReturnValuesOnConditionCheckFailure::AllOld;
use aws_sdk_dynamodb::types::{AttributeValue, ConditionCheck, Delete, Put, TransactWriteItem};

use super::expression::names_in;
use super::items::{ID, Item};
use super::reads::Address;
use crate::store::StoreError;

/// Attributes, each with the value that it must have, or `None` where it must be absent.
pub(super) type Expected = Vec<(&'static str, Option<AttributeValue>)>;

pub(super) fn no_item() -> Expected {
    vec![(ID, None)]
}

/// Expects these attributes to be as they are in `item`.
pub(super) fn as_in(mut item: Item, names: &[&'static str]) -> Expected {
    names.iter().map(|name| (*name, item.remove(*name))).collect()
}

pub(super) enum ItemWrite {
    Put(Item),
    Delete,
    Check,
}

/// If the item is not as expected, the cancelled transaction returns it.
pub(super) fn action(
    (table, key): Address<'_>,
    expected: Expected,
    write: ItemWrite,
) -> Result<TransactWriteItem, StoreError> {
    let clause = |(name, value): &(&str, Option<AttributeValue>)| match value {
        Some(_) => format!("#{name} = :{name}"),
        None => format!("attribute_not_exists(#{name})"),
    };
    let condition = expected.iter().map(clause).collect::<Vec<_>>().join(" AND ");
    let values =
        expected.into_iter().filter_map(|(name, value)| Some((format!(":{name}"), value?)));
    // DynamoDB refuses any of the three if it is empty.
    let values = Some(values.collect::<Item>()).filter(|values| !values.is_empty());
    let names = names_in(&[&condition]).filter(|names| !names.is_empty());
    let condition = Some(condition).filter(|condition| !condition.is_empty());

    // The SDK's three builders share these methods, and no trait.
    macro_rules! conditional {
        ($builder:expr) => {
            $builder
                .table_name(table)
                .set_condition_expression(condition)
                .set_expression_attribute_names(names)
                .set_expression_attribute_values(values)
                .return_values_on_condition_check_failure(AllOld)
                .build()?
        };
    }
    let action = TransactWriteItem::builder();
    let action = match write {
        ItemWrite::Put(mut item) => {
            item.extend(key);
            action.put(conditional!(Put::builder().set_item(Some(item))))
        }
        ItemWrite::Delete => action.delete(conditional!(Delete::builder().set_key(Some(key)))),
        ItemWrite::Check => {
            action.condition_check(conditional!(ConditionCheck::builder().set_key(Some(key))))
        }
    };
    Ok(action.build())
}
