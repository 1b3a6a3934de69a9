//! What a person can do. A button and its route both come from here, so they need the same
//! permissions.

use std::fmt::Display;

use super::parts::Link;
use super::paths::{self, ACCOUNTS, EVENTS, PARKED, RECORDS};
use crate::api::{PARKED_EVENTS_NEED, RESENDING_NEEDS};
use crate::clock::Timestamp;
use crate::ledger::operations::{
    Adjustment, Declared, Deposit, Expiration, Extension, Refund, Release, SetAllowance, SetLimits,
    TransferRefund, Withdrawal, WithdrawalRefund,
};
use crate::ledger::{Amendment, Kind, Permission, Record, Status};
use crate::settings::Client;

/// Each name ends its form's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Action {
    Refund,
    RefundAdjustment,
    RefundTransfer,
    RefundWithdrawal,
    Extend,
    Release,
    EndGrant,
    Adjust,
    Withdraw,
    #[strum(serialize = "grant")]
    GiveGrant,
    Freeze,
    Unfreeze,
    #[strum(serialize = "overdraft")]
    SetOverdraft,
    #[strum(serialize = "threshold")]
    SetThreshold,
    #[strum(serialize = "time-zone")]
    SetTimeZone,
    #[strum(serialize = "allowance")]
    SetAllowance,
    RemoveAllowance,
    SetLimits,
    Retry,
    Dismiss,
    Resend,
}

impl Action {
    /// Its button's words, the list that holds what it acts on, and its request's permission.
    fn parts(self) -> (&'static str, &'static str, Permission) {
        match self {
            Self::Refund => ("Refund", RECORDS, Refund::NEEDS),
            Self::RefundTransfer => ("Refund", RECORDS, TransferRefund::NEEDS),
            Self::RefundAdjustment => ("Undo", RECORDS, Refund::OF_ADJUSTMENT_NEEDS),
            Self::RefundWithdrawal => ("Put back", RECORDS, WithdrawalRefund::NEEDS),
            Self::Extend => ("Extend hold", RECORDS, Extension::NEEDS),
            Self::Release => ("Release hold", RECORDS, Release::NEEDS),
            Self::EndGrant => ("End grant", RECORDS, Expiration::NEEDS),
            Self::Adjust => ("Adjust balance", ACCOUNTS, Adjustment::NEEDS),
            Self::Withdraw => ("Withdraw", ACCOUNTS, Withdrawal::NEEDS),
            Self::GiveGrant => ("Give grant", ACCOUNTS, Deposit::NEEDS),
            Self::Freeze => ("Freeze", ACCOUNTS, Amendment::NEEDS),
            Self::Unfreeze => ("Unfreeze", ACCOUNTS, Amendment::NEEDS),
            Self::SetOverdraft => ("Set overdraft", ACCOUNTS, Amendment::SETTINGS_NEED),
            Self::SetThreshold => ("Set threshold", ACCOUNTS, Amendment::SETTINGS_NEED),
            Self::SetTimeZone => ("Set time zone", ACCOUNTS, Amendment::SETTINGS_NEED),
            Self::SetAllowance => ("Set allowance", ACCOUNTS, SetAllowance::NEEDS),
            Self::RemoveAllowance => ("Remove", ACCOUNTS, SetAllowance::NEEDS),
            Self::SetLimits => ("Set limits", ACCOUNTS, SetLimits::NEEDS),
            Self::Retry => ("Retry", PARKED, PARKED_EVENTS_NEED),
            Self::Dismiss => ("Dismiss", PARKED, PARKED_EVENTS_NEED),
            Self::Resend => ("Resend", EVENTS, RESENDING_NEEDS),
        }
    }

    /// A person needs both: the permission of the page that offers it, and that of its request.
    pub(super) fn needs(self) -> [Permission; 2] {
        let (_, list, request) = self.parts();
        [if list == PARKED { PARKED_EVENTS_NEED } else { Permission::Read }, request]
    }

    /// The address of its form, as the router takes it.
    pub(super) fn route(self) -> String {
        let (_, list, _) = self.parts();
        format!("{list}/{{id}}/{self}")
    }

    /// The link to its form, if the client may use that.
    pub(super) fn offered_to(self, client: &Client, id: &impl Display) -> Option<Link> {
        let (label, list, _) = self.parts();
        let href = format!("{}/{self}", paths::within(list, id));
        let is_barred = self == Self::SetAllowance && client.max_amount.is_some();
        (self.needs().iter().all(|it| client.may(*it)) && !is_barred)
            .then(|| Link::new(label, href))
    }

    /// What can still be done to a record, other than a grant.
    pub(super) fn open_to(record: &Record, now: Timestamp) -> &'static [Self] {
        let Record { entry, progress } = record;
        let has_some_left = Some(progress.amount_refunded) < entry.refundable();
        match (entry.kind, progress.status) {
            (Kind::Hold, Status::Held) if record.expires_at() > Some(now) => {
                &[Self::Extend, Self::Release]
            }
            (Kind::Hold, Status::Held) => &[Self::Release],
            (kind, Status::Succeeded) if has_some_left => match kind {
                Kind::Debit => &[Self::Refund],
                Kind::Adjustment => &[Self::RefundAdjustment],
                Kind::TransferOut => &[Self::RefundTransfer],
                Kind::Withdrawal => &[Self::RefundWithdrawal],
                _ => &[],
            },
            _ => &[],
        }
    }
}
