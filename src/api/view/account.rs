//! Accounts, whole and for a client that may not read them.

use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{AllowanceView, GrantView};
use crate::clock::Timestamp;
use crate::ledger::{Account, AccountId, Currency, Metadata, Minor, Permission, Zone};
use crate::settings::Client;

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Account)]
pub(crate) struct AccountView {
    id: AccountId,
    #[schema(value_type = Currency)]
    currency: String,
    balance: Minor,
    /// The total of its open holds.
    held: Minor,
    /// What a payment can take: `balance` − `held` + `overdraft_limit`, less any credit that has
    /// expired, and with any renewal that is due. A cash debt beyond the overdraft does not lower what grants can pay.
    available: i64,
    /// Its unheld cash, which is what a withdrawal can take.
    withdrawable: i64,
    /// The part of a debt that a grant would pay.
    overage: Minor,
    /// In spending order. A grant with nothing left is left out.
    grants: Vec<GrantView>,
    /// One that has ended stays until its last period has.
    allowances: Vec<AllowanceView>,
    overdraft_limit: Minor,
    /// The threshold for `balance.low` and `top_up.due`. Null if there is none.
    #[schema(required)]
    low_balance: Option<Minor>,
    frozen: bool,
    time_zone: Zone,
    metadata: Metadata,
    /// The client or command that opened it, or null if that is not known.
    #[schema(required)]
    created_by: Option<String>,
    #[schema(format = DateTime)]
    created_at: String,
}

impl AccountView {
    pub(crate) fn new(account: Account, now: Timestamp) -> Self {
        let renewed = account.renewed(now);
        Self {
            available: renewed.available_at(now),
            allowances: renewed.schedules().map(AllowanceView::from).collect(),
            time_zone: account.zone(),
            withdrawable: account.withdrawable(),
            overage: account.details.overage,
            grants: account.grants.iter().map(GrantView::from).collect(),
            id: account.id,
            currency: account.currency.to_string(),
            balance: account.balance,
            held: account.held,
            overdraft_limit: account.overdraft_limit,
            low_balance: account.low_balance,
            frozen: account.frozen,
            metadata: account.metadata,
            created_by: account.created_by,
            created_at: account.created_at.to_string(),
        }
    }
}

/// An account for a client without the permission `read`. It never has a sum or a grant.
// Only what is listed here is shown, so a field that `Account` gains later stays hidden.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = RestrictedAccount)]
pub(crate) struct RestrictedAccountView {
    id: AccountId,
    #[schema(value_type = Currency)]
    currency: String,
    /// When opening the account, or changing it with `manage`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    overdraft_limit: Option<Minor>,
    /// When opening the account with one, or changing with `manage` an account that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    low_balance: Option<Minor>,
    /// When changing the account.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    frozen: Option<bool>,
    /// When opening the account with one, or changing it with `manage`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    time_zone: Option<Zone>,
    /// When opening the account, or changing it with `manage`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    metadata: Option<Metadata>,
    /// The client or command that opened it, or null if that is not known.
    #[schema(required)]
    created_by: Option<String>,
    #[schema(format = DateTime)]
    created_at: String,
}

/// One of the things about an account that a client can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub(crate) enum Setting {
    Frozen,
    OverdraftLimit,
    LowBalance,
    TimeZone,
    Metadata,
}

/// The whole account for a client with the permission `read`, and otherwise a restricted one.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum VisibleAccount {
    Whole(AccountView),
    Restricted(RestrictedAccountView),
}

impl VisibleAccount {
    /// A client without `read` sees what identifies the account, and the settings in `known`.
    pub(crate) fn to(client: &Client, account: Account, known: &[Setting], now: Timestamp) -> Self {
        if client.may(Permission::Read) {
            return Self::Whole(AccountView::new(account, now));
        }
        let shows = |setting| known.contains(&setting);
        Self::Restricted(RestrictedAccountView {
            time_zone: shows(Setting::TimeZone).then(|| account.zone()),
            id: account.id,
            currency: account.currency.to_string(),
            overdraft_limit: shows(Setting::OverdraftLimit).then_some(account.overdraft_limit),
            low_balance: account.low_balance.filter(|_| shows(Setting::LowBalance)),
            frozen: shows(Setting::Frozen).then_some(account.frozen),
            metadata: shows(Setting::Metadata).then_some(account.metadata),
            created_by: account.created_by,
            created_at: account.created_at.to_string(),
        })
    }
}

/// A page of accounts. Only a null `next_cursor` ends the list.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct AccountList {
    #[schema(value_type = Vec<AccountView>)]
    pub(crate) data: Vec<Box<RawValue>>,
    #[schema(required)]
    pub(crate) next_cursor: Option<String>,
}
