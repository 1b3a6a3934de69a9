//! Checking a client's permissions.

use strum::VariantArray;

use super::problem::{Code, Problem};
use crate::ledger::Permission;
use crate::settings::Client;

/// Each permission that is `needed`, or includes it.
pub(super) fn sufficient(needed: Permission) -> impl Iterator<Item = Permission> {
    Permission::VARIANTS.iter().copied().filter(move |held| held.includes(needed))
}

pub(super) fn require(client: &Client, needed: Permission) -> Result<(), Problem> {
    if client.may(needed) {
        return Ok(());
    }
    let names: Vec<_> = sufficient(needed).map(|permission| format!("`{permission}`")).collect();
    let detail = format!(
        "The client `{}` needs the permission {} for this.",
        client.name,
        names.join(" or ")
    );
    Err(Problem::new(Code::Forbidden, detail))
}
