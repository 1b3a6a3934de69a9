//! What a client or a webhook source may be allowed to do.

use super::names;

names! {
    Permission {
        Read = "read",
        /// Payments and holds.
        Pay = "pay",
        Overdraw = "overdraw",
        Refund = "refund",
        Deposit = "deposit",
        Transfer = "transfer",
        /// Opening accounts that have no overdraft.
        Open = "open",
        /// Overdrafts, changes to accounts, and adjustments.
        Manage = "manage",
    }
}
