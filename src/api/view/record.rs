//! Records, which users know as payments whatever their kind.

use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use utoipa::openapi::Ref;

use super::{GrantChangeView, GrantRulesView, LegView, PriceView, ReachedLimitView};
use crate::ledger::{
    AccountId, Currency, DeclineCode, Kind, Metadata, Minor, Record, RecordId, Reference, Spenders,
    Status,
};

/// The schema of any record but a void.
pub(crate) const MOVEMENT: &str = "Movement";

pub(crate) fn movement() -> Ref {
    Ref::from_schema_name(MOVEMENT)
}

/// Has the fields of every kind. `openapi::records` says which kind has which.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Payment)]
pub(crate) struct RecordView {
    id: RecordId,
    kind: Kind,
    status: Status,
    /// Null, as `amount` and `currency` are, only on a void.
    #[schema(required)]
    account: Option<AccountId>,
    /// Negative only on an adjustment or an opening.
    #[schema(required)]
    amount: Option<Minor>,
    #[schema(required, value_type = Option<Currency>)]
    currency: Option<String>,
    balance_change: Minor,
    held_change: Minor,
    /// Its effect on each grant that it touched. The rest of its changes are cash.
    grant_changes: Vec<GrantChangeView>,
    /// The total of its refunds. Of a grant, how much of `amount_expired` a
    /// provider's refunds and chargebacks have counted as taken already.
    amount_refunded: Minor,
    /// What this refunds, extends, captures, releases, expires, reverses or is the `transfer_in` of.
    #[schema(required)]
    parent: Option<RecordId>,
    #[schema(required)]
    decline_code: Option<DeclineCode>,
    /// Null, as `idempotency_key` is, only on a leg.
    #[schema(required, examples("api:default"))]
    key_space: Option<String>,
    #[schema(required)]
    idempotency_key: Option<String>,
    /// The client, webhook source or command that asked for it.
    created_by: String,
    request_id: String,
    #[schema(required)]
    description: Option<String>,
    metadata: Metadata,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    reference: Option<Reference>,
    #[schema(format = DateTime, examples("2026-12-25T09:30:00.000Z"))]
    created_at: String,
    /// On a deposit that is a grant.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    grant: Option<GrantRulesView>,
    /// On a deposit that has one: the caller's, its allowance's, or its part of a provider's payment.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    price: Option<PriceView>,
    /// On a deposit: the total of its expirations. On a provider's refund, chargeback or reversal:
    /// what it did not move because that had expired, if anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    amount_expired: Option<Minor>,
    /// On a provider's deposit: what it gives later, a period at a time. On its refund, chargeback or
    /// reversal: what that takes off those periods, or gives back to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    amount_scheduled: Option<Minor>,
    /// On a hold: what it reserves now, which is 0 once it has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    amount_held: Option<Minor>,
    /// On a hold: whether it is escrow.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    cash_only: Option<bool>,
    /// On a hold: when it expires, with its extensions. On an extension: that time just after it,
    /// or if it is declined, the one that it asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(format = DateTime, nullable = false)]
    expires_at: Option<String>,
    /// On a leg: the payer. On a transfer or its refund that has one leg: that payee.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    counterparty: Option<AccountId>,
    /// On a `transfer_out` and a `transfer_refund_in`, in the order asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    legs: Option<Vec<LegView>>,
    /// On a `transfer_refund_out`: the `transfer_refund_in` that it is a leg of.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    refund: Option<RecordId>,
    /// On a transfer or its refund that an account has declined: that account.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub(in crate::api) declined_by: Option<AccountId>,
    /// On a payment or a hold that names any, and on its children.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    spenders: Option<Spenders>,
    /// On a decline by a limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub(in crate::api) limit: Option<ReachedLimitView>,
    /// From a provider's event: the provider's id for the payment, refund or dispute.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    provider_id: Option<String>,
    /// What the provider collected or returned, in minor units of `provider_currency`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    provider_amount: Option<Minor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Currency>, nullable = false)]
    provider_currency: Option<String>,
    /// The tax on the provider's payment or return, once one of its events has shown that.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    provider_tax: Option<Minor>,
    /// When the provider says that it happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(format = DateTime, nullable = false)]
    occurred_at: Option<String>,
}

impl From<Record> for RecordView {
    fn from(record: Record) -> Self {
        let (amount_held, expires_at) = (record.amount_held(), record.expires_at());
        let (price, provider_tax) = (record.price().map(Into::into), record.provider_tax());
        let Record { entry, progress } = record;
        let is_hold = entry.kind == Kind::Hold;
        let legs = LegView::all_of(&entry);
        let (movement, provider) = (entry.movement.as_ref(), entry.provider.as_ref());
        let key = entry.key.map(|key| (key.space.as_str().to_owned(), key.name));
        let (key_space, idempotency_key) = key.unzip();
        Self {
            id: entry.id,
            kind: entry.kind,
            status: progress.status,
            account: movement.map(|moved| moved.account.clone()),
            amount: movement.map(|moved| moved.amount),
            currency: movement.map(|moved| moved.currency.to_string()),
            balance_change: movement.map_or(Minor::ZERO, |moved| moved.balance_change),
            held_change: movement.map_or(Minor::ZERO, |moved| moved.held_change),
            grant_changes: entry.details.grant_changes.into_iter().map(Into::into).collect(),
            grant: entry.details.grant.map(|rules| GrantRulesView::new(*rules, &progress)),
            amount_expired: (entry.kind == Kind::Deposit)
                .then_some(progress.amount_expired)
                .or(entry.details.expired_part.map(|part| part.amount)),
            amount_scheduled: Some(entry.details.amount_scheduled).filter(|it| *it != Minor::ZERO),
            price,
            provider_tax,
            amount_refunded: progress.amount_refunded,
            parent: entry.parent,
            decline_code: entry.decline_code,
            key_space,
            idempotency_key,
            created_by: entry.created_by,
            request_id: entry.request_id,
            description: entry.description,
            metadata: entry.metadata,
            reference: entry.details.reference,
            created_at: entry.created_at.to_string(),
            amount_held: is_hold.then_some(amount_held),
            cash_only: is_hold.then_some(entry.details.cash_only),
            expires_at: expires_at.map(|at| at.to_string()),
            counterparty: entry.counterparty,
            legs,
            refund: entry.details.refund,
            declined_by: entry.details.declined_by,
            spenders: Some(entry.details.spenders).filter(|spenders| !spenders.is_empty()),
            limit: entry.details.limit.map(|limit| (*limit).into()),
            provider_id: provider.map(|said| said.id.clone()),
            provider_amount: provider.and_then(|said| said.amount),
            provider_currency: provider.and_then(|said| Some(said.currency.as_ref()?.to_string())),
            occurred_at: provider.and_then(|said| Some(said.occurred_at?.to_string())),
        }
    }
}

/// A page of records. Only a null `next_cursor` ends the list.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = PaymentList)]
pub(crate) struct RecordList {
    #[schema(value_type = Vec<RecordView>)]
    pub(crate) data: Vec<Box<RawValue>>,
    #[schema(required)]
    pub(crate) next_cursor: Option<String>,
}
