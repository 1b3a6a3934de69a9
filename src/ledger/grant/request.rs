//! The `grant` of a deposit, as a request gives it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::GrantRules;
use crate::clock::Timestamp;
use crate::input::{Fields, FromJson, Invalid, Seconds, Text, refuse_nul, request};
use crate::ledger::{Entry, Terms};

request! {
    /// Makes the deposit credit that is spent before cash. Without `expires_at` or
    /// `expires_in` it never expires.
    #[derive(Default)]
    #[schema(examples(json!({"label": "promo", "expires_in": 2_592_000})))]
    pub(crate) struct NewGrant {
        /// When it expires, which must be in the future.
        pub(crate) expires_at: Option<Instant>,
        /// Seconds until it expires. Not together with `expires_at`.
        #[schema(inline)]
        pub(crate) expires_in: Option<Lifetime>,
        pub(crate) label: Option<Label>,
        pub(crate) priority: Priority = Priority::default(),
        /// When to send `grant.expiring`. It must be before the expiry.
        pub(crate) remind_at: Option<Instant>,
    }
}

/// Up to a hundred years.
type Lifetime = Seconds<{ 100 * 365 * 24 * 60 * 60 }>;

/// The inbox keeps it in its `serde` form, so these names are permanent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GrantRequest {
    pub(in crate::ledger) label: Option<Label>,
    pub(in crate::ledger) priority: Priority,
    expiry: Option<Deadline>,
    remind_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Deadline {
    At(Timestamp),
    /// Counted from the deposit, so that a retry which comes later is still the same request.
    InSeconds(u32),
}

impl GrantRequest {
    pub(in crate::ledger) fn added_to(&self, terms: Terms) -> Terms {
        fn rules(stored: &Entry) -> Option<&GrantRules> {
            stored.details.grant.as_deref()
        }
        let chosen_priority = Some(self.priority).filter(|chosen| *chosen != Priority::default());
        let terms = terms
            .with_shown("grant", Some(true), |it| Some(rules(it).is_some().to_string()))
            .with_shown("grant.label", self.label.as_ref(), |it| {
                Some(rules(it)?.label.as_ref()?.to_string())
            })
            .with_shown("grant.priority", chosen_priority, |it| {
                Some(rules(it)?.priority.to_string())
            })
            .with_shown("grant.remind_at", self.remind_at.map(Timestamp::micros), |it| {
                Some(rules(it)?.remind_at?.micros().to_string())
            });
        match self.expiry {
            Some(Deadline::At(at)) => {
                terms.with_shown("grant.expires_at", Some(at.micros()), |it| {
                    Some(rules(it)?.expires_at?.micros().to_string())
                })
            }
            Some(Deadline::InSeconds(seconds)) => {
                terms.with_shown("grant.expires_in", Some(seconds), |it| {
                    Some(rules(it)?.expires_at?.since(it.created_at).as_secs().to_string())
                })
            }
            None => terms,
        }
    }

    /// The rules of the grant, if a client asks for it at `now`.
    pub(in crate::ledger) fn made_at(&self, now: Timestamp) -> Result<GrantRules, Invalid> {
        let rules = self.rules_at(now);
        let GrantRules { expires_at, remind_at, .. } = rules;
        if expires_at.is_some_and(|expiry| expiry <= now) {
            return Err(Invalid::new("has passed; give a time in the future").within("expires_at"));
        }
        if remind_at.is_some_and(|reminder| expires_at.is_none_or(|expiry| expiry <= reminder)) {
            let cause = "must be before the expiry that `expires_at` or `expires_in` gives";
            return Err(Invalid::new(cause).within("remind_at"));
        }
        Ok(rules)
    }

    /// The same, even if the expiry has passed.
    pub(in crate::ledger) fn rules_at(&self, now: Timestamp) -> GrantRules {
        let expires_at = self.expiry.map(|deadline| match deadline {
            Deadline::At(at) => at,
            Deadline::InSeconds(seconds) => now.plus(Duration::from_secs(seconds.into())),
        });
        let Self { label, priority, remind_at, .. } = self.clone();
        GrantRules { label, priority, expires_at, remind_at, period: None }
    }

    /// Reads a setting that shapes many grants, and so can name no fixed time.
    pub(crate) fn read_setting(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let expiry = fields.optional("expires_in")?.map(|it: Lifetime| Deadline::InSeconds(it.0));
        let (label, priority) = (fields.optional("label")?, fields.or_default("priority")?);
        Ok(Self { label, priority, expiry, remind_at: None })
    }

    pub(crate) fn lifetime_seconds(&self) -> Option<u32> {
        if let Some(Deadline::InSeconds(seconds)) = self.expiry { Some(seconds) } else { None }
    }

    /// Leaves it as it is if it has an expiry.
    pub(crate) fn or_expiring_at(self, end: Timestamp) -> Self {
        Self { expiry: self.expiry.or(Some(Deadline::At(end))), ..self }
    }
}

impl TryFrom<NewGrant> for GrantRequest {
    type Error = Invalid;

    fn try_from(asked: NewGrant) -> Result<Self, Invalid> {
        let NewGrant { expires_at, expires_in, label, priority, remind_at } = asked;
        let expiry = match (expires_at, expires_in) {
            (Some(Instant(at)), None) => Some(Deadline::At(at)),
            (None, Some(Seconds(seconds))) => Some(Deadline::InSeconds(seconds)),
            (None, None) => None,
            (Some(_), Some(_)) => {
                let cause = "cannot be given together with `expires_at`; choose one";
                return Err(Invalid::new(cause).within("expires_in"));
            }
        };
        Ok(Self { label, priority, expiry, remind_at: remind_at.map(|Instant(at)| at) })
    }
}

impl FromJson<'_> for GrantRequest {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        NewGrant::from_json(json)?.try_into()
    }
}

/// A date alone is refused, since it does not say whether that day is included, or in which zone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instant(pub(crate) Timestamp);

impl FromJson<'_> for Instant {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let time = OffsetDateTime::parse(&String::from_json(json)?, &Rfc3339);
        time.map(|time| Self(time.into()))
            .map_err(|_| Invalid::new("must be an RFC 3339 time such as 2027-01-31T23:00:00Z"))
    }
}

/// The grant with the lowest is spent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Priority(u8);

impl Priority {
    pub(crate) const LAST: u8 = 100;
}

impl Default for Priority {
    fn default() -> Self {
        Self(50)
    }
}

impl FromStr for Priority {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.parse() {
            Ok(priority) if priority <= Self::LAST => Ok(Self(priority)),
            _ => Err(Invalid::new(format!("must be a whole number, 0 to {}", Self::LAST))),
        }
    }
}

impl FromJson<'_> for Priority {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        json.get().parse()
    }
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The user's own name for a kind of grant, such as `promo`. It may hold any text.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct Label(String);

impl Label {
    pub(crate) const MAX_CHARS: usize = 40;
}

impl FromStr for Label {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if text.chars().count() > Self::MAX_CHARS {
            return Err(Invalid::new(format!("must be at most {} characters", Self::MAX_CHARS)));
        }
        refuse_nul(text).map(|()| Self(text.to_owned()))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Text for Label {}
