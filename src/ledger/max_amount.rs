//! The most that one operation of a client may move.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::operations::Rejection;
use super::{Amount, Currency, Funding, Kind, Minor, Posting, ReadSet, Record, Rule, wide};
use crate::input::{FromJson, Invalid};

/// By currency. In one that is not listed, nothing may move.
#[derive(Clone, Debug)]
pub(crate) struct MaxAmount(Arc<BTreeMap<Currency, Amount>>);

impl MaxAmount {
    /// The key's record has the whole sum, also of a split.
    pub(super) fn check(&self, posting: &Posting, rows: &ReadSet) -> Result<(), Rejection> {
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
        let size = |part: Minor| wide(part).abs();
        let sum = if entry.kind == Kind::HoldExtension && moved.amount > Minor::ZERO {
            // Work goes on while its hold grows, so a hold must not outgrow what its maker may capture.
            size(posting.updates.iter().map(Record::amount_held).fold(moved.amount, Ord::max))
        } else if let Funding::Expires { grant, .. } = posting.keyed.funding {
            // What is held of an ended grant expires as soon as it is freed.
            let grant = rows.account(&moved.account).and_then(|it| it.grants.find(grant));
            size(moved.amount) + grant.map_or(0, |it| size(it.held))
        } else {
            // Credit for later periods, or that has expired, is part of what the record stands for.
            let expired = entry.details.expired_part.map_or(0, |part| size(part.amount));
            size(moved.amount) + size(entry.details.amount_scheduled) + expired
        };
        self.check_sum(sum, &moved.currency)
    }

    pub(crate) fn check_sum(&self, sum: i128, currency: &Currency) -> Result<(), Rejection> {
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

impl fmt::Display for MaxAmount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sum = |(currency, most): (&Currency, &Amount)| {
            format!("{} {currency}", currency.in_major_units(most.minor().get()))
        };
        let sums = Vec::from_iter(self.0.iter().map(sum)).join(" or ");
        f.write_str(if sums.is_empty() { "nothing" } else { &sums })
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
