//! What a person can do. A button and its route both come from here, so they need the same
//! permissions.

use std::fmt::Display;

use super::parts::Link;
use super::paths::{self, ACCOUNTS, EVENTS, PARKED, RECORDS};
use crate::api::{PARKED_EVENTS_NEED, RESENDING_NEEDS};
use crate::ledger::operations::{
    Adjustment, Declared, Deposit, Expiration, Refund, Release, TransferRefund,
};
use crate::ledger::{Amendment, Kind, Permission, Record, Status};
use crate::settings::Client;

/// Each name ends its form's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Action {
    Refund,
    RefundTransfer,
    Release,
    EndGrant,
    Adjust,
    #[strum(serialize = "grant")]
    GiveGrant,
    Freeze,
    Unfreeze,
    #[strum(serialize = "overdraft")]
    SetOverdraft,
    #[strum(serialize = "threshold")]
    SetThreshold,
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
            Self::Release => ("Release hold", RECORDS, Release::NEEDS),
            Self::EndGrant => ("End grant", RECORDS, Expiration::NEEDS),
            Self::Adjust => ("Adjust balance", ACCOUNTS, Adjustment::NEEDS),
            Self::GiveGrant => ("Give grant", ACCOUNTS, Deposit::NEEDS),
            Self::Freeze => ("Freeze", ACCOUNTS, Amendment::NEEDS),
            Self::Unfreeze => ("Unfreeze", ACCOUNTS, Amendment::NEEDS),
            Self::SetOverdraft => ("Set overdraft", ACCOUNTS, Amendment::SETTINGS_NEED),
            Self::SetThreshold => ("Set threshold", ACCOUNTS, Amendment::SETTINGS_NEED),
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
        self.needs().iter().all(|it| client.may(*it)).then(|| Link::new(label, href))
    }

    /// The refund or release that is still open to a record.
    pub(super) fn undoing(Record { entry, progress }: &Record) -> Option<Self> {
        let has_some_left = progress.amount_refunded < entry.movement.as_ref()?.amount;
        match (entry.kind, progress.status) {
            (Kind::Debit, Status::Succeeded) if has_some_left => Some(Self::Refund),
            (Kind::TransferOut, Status::Succeeded) if has_some_left => Some(Self::RefundTransfer),
            (Kind::Hold, Status::Held) => Some(Self::Release),
            _ => None,
        }
    }
}
