//! What a person can do. A button and its route both come from here, so they need the same
//! permissions.

use std::fmt::Display;

use super::parts::Link;
use super::paths;
use crate::ledger::{Kind, Record, Status};
use crate::settings::{Client, Permission};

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
    /// A person needs all of these: the permission of the API's route for the same action, and
    /// that of the page which offers it.
    pub(super) fn needs(self) -> &'static [Permission] {
        use Permission as P;
        match self {
            Self::Refund => &[P::Read, P::Refund],
            Self::RefundTransfer => &[P::Read, P::Transfer],
            Self::Release => &[P::Read, P::Pay],
            Self::GiveGrant | Self::EndGrant => &[P::Read, P::Deposit],
            Self::Adjust => &[P::Read, P::Adjust],
            Self::Freeze | Self::Unfreeze => &[P::Read, P::Freeze],
            Self::SetOverdraft | Self::SetThreshold => &[P::Read, P::Manage],
            Self::Retry | Self::Dismiss => &[P::Operate],
            Self::Resend => &[P::Read, P::Operate],
        }
    }

    /// The address of the list that holds what it acts on. Its form's address starts with that.
    pub(super) fn list(self) -> &'static str {
        match self {
            Self::Refund | Self::RefundTransfer | Self::Release | Self::EndGrant => paths::RECORDS,
            Self::Adjust
            | Self::GiveGrant
            | Self::Freeze
            | Self::Unfreeze
            | Self::SetOverdraft
            | Self::SetThreshold => paths::ACCOUNTS,
            Self::Retry | Self::Dismiss => paths::PARKED,
            Self::Resend => paths::EVENTS,
        }
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Refund | Self::RefundTransfer => "Refund",
            Self::Release => "Release hold",
            Self::EndGrant => "End grant",
            Self::Adjust => "Adjust balance",
            Self::GiveGrant => "Give grant",
            Self::Freeze => "Freeze",
            Self::Unfreeze => "Unfreeze",
            Self::SetOverdraft => "Set overdraft",
            Self::SetThreshold => "Set threshold",
            Self::Retry => "Retry",
            Self::Dismiss => "Dismiss",
            Self::Resend => "Resend",
        }
    }

    /// The link to its form, if the client may use that.
    pub(super) fn offered_to(self, client: &Client, id: &impl Display) -> Option<Link> {
        let href = format!("{}/{self}", paths::within(self.list(), id));
        self.needs().iter().all(|it| client.may(*it)).then(|| Link::new(self.label(), href))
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
