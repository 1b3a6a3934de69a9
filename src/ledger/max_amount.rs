//! The most that one operation of a client may move.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::operations::Rejection;
use super::{Amount, Currency, Kind, Minor, Posting, Rule};
use crate::input::{FromJson, Invalid};

/// By currency. In one that is not listed, nothing may move.
#[derive(Clone, Debug)]
pub(crate) struct MaxAmount(Arc<BTreeMap<Currency, Amount>>);

impl MaxAmount {
    /// The key's record has the whole sum, also of a split.
    pub(super) fn check(&self, posting: &Posting) -> Result<(), Rejection> {
        let (entry, rule) = (&posting.keyed.entry, &posting.keyed.rule);
        if matches!(rule, Some(Rule::SetAllowance(change)) if change.asked.is_some()) {
            return Err(Rejection::OverMaxAmount(
                "a key with a `max_amount` may not set an allowance, which gives credit without end"
                    .to_owned(),
            ));
        }
        // A release moves nothing, and refusing one would only keep a customer's money set aside.
        let Some(moved) = entry.movement.as_ref().filter(|_| entry.kind != Kind::Release) else {
            return Ok(());
        };
        // Credit for later periods, or that has expired, is part of what the record stands for.
        let expired = entry.details.expired_part.map_or(Minor::ZERO, |part| part.amount);
        let parts = [moved.amount, entry.details.amount_scheduled, expired];
        let sum: i128 = parts.iter().map(|part| i128::from(part.get()).abs()).sum();
        let currency = &moved.currency;
        let most = self.0.get(currency).map(|most| most.minor().get());
        if sum <= most.unwrap_or(0).into() {
            return Ok(());
        }
        Err(Rejection::OverMaxAmount(match most {
            Some(most) => format!(
                "this key's `max_amount` lets one operation move at most {} {currency}",
                currency.in_major_units(most)
            ),
            None => format!("this key's `max_amount` does not list {currency}"),
        }))
    }
}

impl FromJson<'_> for MaxAmount {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let mut sums = BTreeMap::new();
        for (code, most) in BTreeMap::<String, Amount>::from_json(json)? {
            let currency = code.parse().map_err(|why: Invalid| why.within(&code))?;
            if sums.insert(currency, most).is_some() {
                return Err(Invalid::new("is listed twice, in different spellings").within(&code));
            }
        }
        Ok(Self(Arc::new(sums)))
    }
}
