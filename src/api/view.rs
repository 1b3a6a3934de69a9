//! Records and accounts as users see them, in replies and under `--json`.

use serde::Serialize;

use crate::ledger::{
    Account, AccountId, DeclineCode, KeySpace, Kind, Metadata, Minor, Payment, PaymentId, Status,
};

#[derive(Debug, Serialize)]
pub(crate) struct PaymentView {
    id: PaymentId,
    kind: Kind,
    status: Status,
    account: Option<AccountId>,
    amount: Option<Minor>,
    currency: Option<String>,
    balance_change: Minor,
    held_change: Minor,
    amount_refunded: Minor,
    parent: Option<PaymentId>,
    decline_code: Option<DeclineCode>,
    key_space: Option<KeySpace>,
    idempotency_key: Option<String>,
    created_by: String,
    request_id: String,
    description: Option<String>,
    metadata: Metadata,
    created_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counterparty: Option<AccountId>,
    #[serde(flatten)]
    provider: Option<ProviderView>,
}

#[derive(Debug, Serialize)]
struct ProviderView {
    provider_id: String,
    provider_amount: Option<Minor>,
    provider_currency: Option<String>,
    occurred_at: Option<String>,
}

impl From<Payment> for PaymentView {
    fn from(Payment { entry, progress }: Payment) -> Self {
        let movement = entry.movement.as_ref();
        let (key_space, idempotency_key) = entry.key.map(|key| (key.space, key.name)).unzip();
        Self {
            id: entry.id,
            kind: entry.kind,
            status: progress.status,
            account: movement.map(|moved| moved.account.clone()),
            amount: movement.map(|moved| moved.amount),
            currency: movement.map(|moved| moved.currency.to_string()),
            balance_change: movement.map_or(Minor::ZERO, |moved| moved.balance_change),
            held_change: movement.map_or(Minor::ZERO, |moved| moved.held_change),
            amount_refunded: progress.amount_refunded,
            parent: entry.parent,
            decline_code: entry.decline_code,
            key_space,
            idempotency_key,
            created_by: entry.created_by,
            request_id: entry.request_id,
            description: entry.description,
            metadata: entry.metadata,
            created_at: entry.created_at.to_string(),
            expires_at: entry.expires_at.map(|at| at.to_string()),
            counterparty: entry.counterparty,
            provider: entry.provider.map(|provider| ProviderView {
                provider_id: provider.id,
                provider_amount: provider.amount,
                provider_currency: provider.currency.map(|currency| currency.to_string()),
                occurred_at: provider.occurred_at.map(|at| at.to_string()),
            }),
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct AccountView {
    id: AccountId,
    currency: String,
    balance: Minor,
    held: Minor,
    available: i64,
    overdraft_limit: Minor,
    frozen: bool,
    metadata: Metadata,
    created_at: String,
}

impl From<Account> for AccountView {
    fn from(account: Account) -> Self {
        Self {
            id: account.id,
            currency: account.currency.to_string(),
            balance: account.balance,
            held: account.held,
            available: account.available,
            overdraft_limit: account.overdraft_limit,
            frozen: account.frozen,
            metadata: account.metadata,
            created_at: account.created_at.to_string(),
        }
    }
}

#[derive(Debug, Serialize)]
pub(super) struct ListView<T> {
    pub(super) data: Vec<T>,
    pub(super) next_cursor: Option<String>,
}
