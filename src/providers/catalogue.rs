//! The settings by which a source sells credit: `prices` and `subscription_grant`.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::input::{Fields, FromJson, Invalid};
use crate::ledger::{AmountOrZero, Every, GrantRequest, Minor};

const DAY_IN_SECONDS: u32 = 24 * 60 * 60;
/// Stripe holds a renewal back for this long while a webhook fails.
const DEFAULT_GRACE: u32 = 3 * DAY_IN_SECONDS;
const LONGEST_GRACE: u32 = 365 * DAY_IN_SECONDS;

#[derive(Debug)]
pub(super) struct Catalogue {
    /// `None` if a line is worth its money.
    pub(super) prices: Option<BTreeMap<String, ListedPrice>>,
    pub(super) period_grant: Option<PeriodGrant>,
}

/// What one of the provider's prices gives, by `prices`.
#[derive(Clone, Copy, Debug)]
pub(super) struct ListedPrice {
    pub(super) credits: Minor,
    pub(super) per: Option<Every>,
    /// It gives its credits even on a line that cost nothing.
    pub(super) is_free: bool,
}

#[derive(Debug)]
pub(super) struct PeriodGrant {
    pub(super) grant: GrantRequest,
    pub(super) rollover: Minor,
    pub(super) grace_seconds: u32,
}

impl Catalogue {
    pub(super) fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let prices = fields.optional("prices")?;
        Ok(Self { prices, period_grant: fields.object("subscription_grant", PeriodGrant::read)? })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.prices.is_none() && self.period_grant.is_none()
    }

    /// For a provider that has the setting `subscriptions`.
    pub(super) fn check_against(&self, subscriptions: bool) -> Result<(), Invalid> {
        if self.period_grant.is_some() && !subscriptions {
            return Err(
                Invalid::new("needs `subscriptions` to be true").within("subscription_grant")
            );
        }
        Ok(())
    }
}

impl FromJson<'_> for ListedPrice {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let mut fields = Fields::from_json(json)?;
        let AmountOrZero(credits) = fields.required("credits")?;
        let (per, is_free) = (fields.optional("per")?, fields.or_default("free")?);
        fields.finish().map(|()| Self { credits, per, is_free })
    }
}

impl PeriodGrant {
    fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let grant = GrantRequest::read_setting(fields)?;
        let has_lifetime = grant.lifetime_seconds().is_some();
        if let Some(name) =
            ["rollover", "grace"].into_iter().find(|it| has_lifetime && fields.has(it))
        {
            return Err(Invalid::new("cannot be given together with `expires_in`").within(name));
        }
        let rollover = fields.optional("rollover")?.map_or(Minor::ZERO, |AmountOrZero(most)| most);
        let grace = fields.optional::<&RawValue>("grace")?;
        let grace_seconds = grace.map_or(Some(DEFAULT_GRACE), |it| it.get().parse().ok());
        let grace_seconds = grace_seconds.filter(|it| *it <= LONGEST_GRACE).ok_or_else(|| {
            Invalid::new(format!("must be a whole number of seconds, 0 to {LONGEST_GRACE}"))
                .within("grace")
        })?;
        Ok(Self { grant, rollover, grace_seconds })
    }
}
