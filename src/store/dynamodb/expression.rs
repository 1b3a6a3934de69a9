//! Placeholders for DynamoDB expressions.
//!
//! Many attribute names are reserved words, and an unused placeholder is an error. So expressions
//! write every attribute as `#name`, and the names are collected from the text.

use std::collections::HashMap;

use aws_sdk_dynamodb::types::AttributeValue;

use super::items::Item;

pub(super) const IS_ABSENT: &str = "attribute_not_exists(#id)";

pub(super) fn names_in(expressions: &[&str]) -> Option<HashMap<String, String>> {
    let after_hashes = expressions.iter().flat_map(|expression| expression.split('#').skip(1));
    let names = after_hashes
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_lowercase() && c != '_').next());
    Some(names.map(|name| (format!("#{name}"), name.to_owned())).collect())
}

pub(super) fn values<'a>(
    pairs: impl IntoIterator<Item = (&'a str, AttributeValue)>,
) -> Option<Item> {
    Some(pairs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}
