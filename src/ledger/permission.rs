//! What a client may be allowed to do.

use crate::input::{Invalid, Text, one_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Permission {
    Read,
    /// Payments and holds.
    Pay,
    Overdraw,
    Refund,
    Deposit,
    Transfer,
    /// Withdrawals, and their refunds.
    Withdraw,
    /// Opening accounts that have no overdraft.
    Open,
    /// Freezing and unfreezing accounts.
    Freeze,
    Adjust,
    /// Setting spending limits.
    Limit,
    /// Opening any account, and every change to one.
    Manage,
    /// Parked events, and resending outgoing ones.
    Operate,
    /// Signing in to the console, where the client's other permissions apply.
    Console,
}

impl Text for Permission {}

impl Permission {
    /// Whether a client that has this permission may do what `other` allows.
    pub(crate) fn includes(self, other: Self) -> bool {
        self == other
            || (self == Self::Manage
                && matches!(other, Self::Open | Self::Freeze | Self::Adjust | Self::Limit))
    }
}
