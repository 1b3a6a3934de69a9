//! The totals of an account's records.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::ledger::{Group, Grouping, Total};

/// The records of one group that changed the balance.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Total)]
pub(crate) struct TotalView {
    /// A value for each name in `group_by`. Null where the records lack that key of metadata,
    /// or a spender of that type. For a spender it is the id.
    group: BTreeMap<String, Option<String>>,
    count: u64,
    /// In minor units. Unlike a balance it has no limit, and so no `format`: it is written with all
    /// its digits, and can pass both 2^53 and 64 bits.
    balance_change: i128,
}

impl TotalView {
    pub(crate) fn new(by: &Grouping, group: Group, Total { count, balance_change }: Total) -> Self {
        let names = by.dimensions().iter().map(ToString::to_string);
        Self { group: names.zip(group).collect(), count, balance_change }
    }
}

/// The totals of a part of the period. A group can be on several pages, so add them up.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TotalList {
    pub(crate) data: Vec<TotalView>,
    #[schema(required)]
    pub(crate) next_cursor: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::description::{DESCRIPTION, conforms};

    #[test]
    fn a_sum_past_64_bits_keeps_its_digits_and_fits_the_description() {
        let total = Total { count: 20_000, balance_change: -19_999_999_999_999_979_999 };

        let view = TotalView::new(&Grouping::default(), Group::default(), total);

        let written = serde_json::to_string(&view).unwrap();
        assert!(written.ends_with(r#""balance_change":-19999999999999979999}"#), "{written}");
        let schema = &DESCRIPTION["components"]["schemas"]["Total"];
        assert_eq!(conforms(schema, &serde_json::from_str(&written).unwrap()), Ok(()));
    }
}
