//! Providers' events that could not be applied.

use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::inbox::listing::ParkedEvent;
use crate::ledger::{AccountId, Currency, Kind, Minor, ParkedId};
use crate::providers::Fact;

/// A provider's event that waits. What it does not say is null.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ParkedEvent)]
pub(crate) struct ParkedView {
    pub(crate) id: ParkedId,
    /// The webhook source's name in the settings.
    pub(crate) source: String,
    /// Why its last try failed. The wording may change.
    pub(crate) reason: String,
    /// Of the record that it would write.
    #[schema(required)]
    kind: Option<Kind>,
    #[schema(required, examples("provider:stripe"))]
    key_space: Option<String>,
    #[schema(required, examples("paid:pi_1"))]
    pub(crate) idempotency_key: Option<String>,
    /// What it would post, in words.
    #[schema(required)]
    pub(crate) event: Option<String>,
    #[schema(required)]
    provider_id: Option<String>,
    /// The same for all events of one payment: the provider's id for that, once it is known.
    #[schema(required, examples("pi_1"))]
    payment: Option<String>,
    /// The account that it would change, which need not exist.
    #[schema(required)]
    account: Option<AccountId>,
    /// The sum that it states, in minor units of `currency`. That need not be the account's.
    #[schema(required)]
    amount: Option<Minor>,
    #[schema(required, value_type = Option<Currency>)]
    currency: Option<String>,
    #[schema(format = DateTime)]
    pub(crate) parked_at: String,
    /// How many of the sweep's tries have changed it, such as its reason.
    tries: u32,
    /// The first 8 KiB of the delivery. It can hold a customer's details, so lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    body: Option<String>,
}

impl ParkedView {
    pub(crate) fn with_body(event: ParkedEvent) -> Self {
        Self { body: Some(event.row.body.clone()), ..Self::without_body(event) }
    }

    pub(crate) fn without_body(ParkedEvent { row, fact, payment }: ParkedEvent) -> Self {
        let fact = fact.as_ref();
        let money = fact.and_then(Fact::money);
        Self {
            id: row.id,
            source: row.source,
            reason: row.reason,
            kind: fact.map(Fact::kind),
            key_space: fact.map(|fact| fact.key().space.as_str().to_owned()),
            idempotency_key: fact.map(|fact| fact.key().name),
            event: fact.map(Fact::to_string),
            provider_id: fact.and_then(|fact| fact.report.as_ref()).map(|report| report.id.clone()),
            payment,
            account: row.account,
            amount: money.as_ref().map(|money| money.amount),
            currency: money.map(|money| money.currency.to_string()),
            parked_at: row.parked_at.to_string(),
            tries: row.tries,
            body: None,
        }
    }
}

/// A page of parked events. Only a null `next_cursor` ends the list.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ParkedEventList)]
pub(crate) struct ParkedList {
    #[schema(value_type = Vec<ParkedView>)]
    pub(crate) data: Vec<Box<RawValue>>,
    #[schema(required)]
    pub(crate) next_cursor: Option<String>,
}
